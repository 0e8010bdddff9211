"""`meta`: check that the studies can be pooled, align them with the first, and pool each term."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pyfut.errors import MatchError, OptionError, counted, listing
from pyfut.methods.effects.regression import measure_of, ratio, wald
from pyfut.methods.effects.result import DIFFERENCE, EffectsFindings, term_places, term_words
from pyfut.methods.meta.alignment import Poolable, TermSet, is_swapped, recoded, term_sets
from pyfut.methods.meta.options import MetaOptions
from pyfut.methods.meta.pooling import pool
from pyfut.methods.meta.result import MetaFindings, PooledTerm, StudyEstimate
from pyfut.methods.replication.matching import Orientation
from pyfut.methods.replication.replicate import check_trait
from pyfut.notices import Note
from pyfut.options.kinds import VALUES, name_list
from pyfut.readers.sources import is_path
from pyfut.results.provenance import digest, provenance
from pyfut.scoring.families.catalogue import family_named


def combine(options: MetaOptions, load: Callable[[Path], Any]) -> MetaFindings:
    given: Any = [options.results] if is_path(options.results) else options.results or []
    items = list(given.values() if isinstance(given, Mapping) else given)
    files = [Path(item) if is_path(item) else None for item in items]
    results = [load(file) if file else item for file, item in zip(files, items, strict=True)]
    names = list(map(str, given)) if isinstance(given, Mapping) else [file and file.stem for file in files]
    studies = dict(zip(_labels(names, options), results, strict=True))
    notes = list(_compared(studies))
    (first, *_), sets = results, {label: list(term_sets(one)) for label, one in studies.items()}
    targets = next(iter(sets.values()))
    factors = list({factor.name: factor for target in targets for factor in target.factors}.values())
    _check_markers_named(options, list(studies), [one.name for one in factors if one.kind == "marker"])
    aligned, said_of = {}, dict[Note, list[str]]()
    for label, result in studies.items():
        flip, keep = (
            [] if result is first else _meant_for(label, given) for given in (options.flip, options.keep)
        )
        try:
            aligned[label], on_alleles = _aligned(
                sets[label], targets, Orientation(flip, keep, first.n_subjects), result
            )
        except MatchError as error:
            text = str(error).replace("the model", "the first").replace("Name it", f"Name {label}:MARKER")
            raise MatchError(f"Study {label!r} does not match the first. {text}") from None
        for note in [] if result is first else on_alleles:
            said_of.setdefault(note, []).append(label)
    notes += [Note(f"{listing(labels, 12)}: {note}", note.code) for note, labels in said_of.items()]
    measure, terms = _measure(first), []
    for at, target in enumerate(targets):
        for place in term_places(target.codings):
            if isinstance(first, EffectsFindings) or all(place):
                found = np.array([[part[place] for part in own[at]] for own in aligned.values()])
                words = term_words(target.codings, place) | {"order": sum(map(bool, place))}
                terms.append(_pooled(words, found, studies, measure, options))
    if not any(orders := [term.order if term.n_studies else 0 for term in terms]):
        raise MatchError("No term has an estimate in any of the `results`.")
    leading, sources = terms[int(np.argmax(orders))], [file.expanduser() for file in files if file]
    recorded = options.record() | {"labels": list(studies)}
    recorded["data"] = [file.name if file else VALUES for file in files]
    return MetaFindings(
        method="meta",
        trait=first.trait,
        measure=measure,
        n_samples=sum(result.n_samples for result in results),
        factors=[factor.name for factor in factors],
        factor_details=factors,
        p_value=leading.p_value,
        leading=leading.term,
        studies=list(studies),
        selected=[label for label, result in studies.items() if getattr(result, "selected", False)],
        terms=terms,
        notes=list(map(str, notes)),
        note_codes=[note.code for note in notes],
        provenance=provenance(recorded, sources, digest(*(one.provenance["data_digest"] for one in results))),
        sources=(*sources, *(source for result in results for source in result.sources)),
    )


def _labels(names: list[Any], options: MetaOptions) -> list[str]:
    if len(names) < 2:
        raise OptionError("A meta-analysis needs two or more `results`.")
    labels = [name if name and names.count(name) == 1 else f"study {at}" for at, name in enumerate(names, 1)]
    labels = labels if options.labels is None else name_list(options.labels)
    if not len(labels) == len(set(labels)) == len(names):
        raise OptionError(f"`labels` needs {len(names)} different names, one for each result.")
    return labels


def _compared(studies: dict[str, Any]) -> Iterator[Note]:
    """Refuse what cannot be pooled, and remark on what may not be meant to be."""
    first, seen = next(iter(studies.values())), dict[str, str]()
    for label, result in studies.items():
        if not isinstance(result, Poolable):
            raise OptionError(
                f"{label!r} is neither a result of effects nor a replication. For a search, estimate the "
                "effects of its fit first."
            )
        if result.outcomes:
            raise MatchError(
                f"The replication {label!r} is of several traits or classes, and has no one product. "
                "Pool the effects on one trait."
            )
        if result.relatedness == "withheld":
            raise MatchError(f"The p-values of {label!r} were withheld, so its standard errors cannot serve.")
        if not isinstance(result, EffectsFindings) and not result.pairs:
            raise MatchError(
                f"The replication {label!r} tested no pair. Pool the fit's effects in each cohort."
            )
        if (twin := seen.setdefault(result.provenance["data_digest"], label)) != label:
            raise MatchError(f"{twin!r} and {label!r} come from the same data, which would count twice.")
        if _scale(result) != _scale(first):
            raise MatchError(f"{label!r} gives {_scale(result)}, and the first study {_scale(first)}.")
        check_trait(first, result.case, result.levels)
    if len(traits := dict.fromkeys(result.trait for result in studies.values())) > 1:
        yield Note(f"The trait has {counted(len(traits), 'name')}: {listing(traits)}.", "traits-differ")
    if len({frozenset(result.covariates) for result in studies.values()}) > 1:
        yield Note("The studies were adjusted for different covariates.", "covariates-differ")


def _measure(result: Poolable) -> str:
    """Cases compared with their pseudo-siblings give ratios of risks, and not of odds."""
    if result.case and result.transmission and result.transmission.n_with_parents:
        return "risk ratio"
    return measure_of(family_named(result.family))


def _scale(result: Poolable) -> str:
    is_ranked = result.provenance["options"].get("rank_normal")
    return f"the {_measure(result)}{' in normal scores' if is_ranked else ''}"


def _check_markers_named(options: MetaOptions, labels: list[str], markers: list[str]) -> None:
    known = {*markers, *(f"{label}:{name}" for label in labels[1:] for name in markers)}
    for option in ("flip", "keep"):
        for name in sorted(set(name_list(getattr(options, option))) - known):
            raise MatchError(
                f"`{option}` names {name!r}. Give a marker ({listing(markers)}), alone or after a later "
                f"study's label and a colon ({listing(labels[1:])})."
            )


def _meant_for(label: str, given: Any) -> list[str]:
    return [name.removeprefix(f"{label}:") for name in name_list(given)]


def _aligned(
    sets: list[TermSet], targets: list[TermSet], orientation: Orientation, result: Poolable
) -> tuple[list[tuple[np.ndarray, np.ndarray]], list[Note]]:
    by_factors, swapped, notes = {frozenset(one.names): one for one in sets}, {}, []
    if not by_factors.keys() & {frozenset(target.names) for target in targets}:
        raise MatchError(f"It has {listing(result.factors)}, and the first {listing(targets[0].names)}.")
    for name, factor in {one.name: one for target in targets for one in target.factors}.items():
        if name in result.factors:
            own = result.factor_details[result.factors.index(name)]
            swapped[name], said = is_swapped(factor, own, orientation, result.n_subjects)
            notes += said
    return [
        recoded(by_factors[frozenset(target.names)], target, swapped)
        if frozenset(target.names) in by_factors
        else (target.estimates * np.nan,) * 2
        for target in targets
    ], notes


def _pooled(
    words: dict[str, Any], found: np.ndarray, studies: dict[str, Poolable], measure: str, options: MetaOptions
) -> PooledTerm:
    """`found` has each study's estimate and variance."""
    has, weights = ~np.isnan(found[:, 0]), np.zeros((len(found), 2))
    fields: dict[str, Any] = wald(None, False) | {"std_error": None}
    if has.any():
        fields, tau_squared = pool(found[has, 0], found[has, 1], options.between)
        weights[has] = 1 / (found[has, 1:] + [0, tau_squared])
        weights /= weights.sum(axis=0)
    contributions = [
        StudyEstimate(
            study=label,
            n_samples=result.n_samples,
            estimate=float(found[at, 0]) if has[at] else None,
            std_error=float(found[at, 1] ** 0.5) if has[at] else None,
            weight=float(weights[at, 0]),
            random_weight=float(weights[at, 1]),
        )
        for at, (label, result) in enumerate(studies.items())
    ]
    as_ratio = ratio(fields["estimate"]) if has.any() and measure != DIFFERENCE else None
    return PooledTerm(**words, **fields, ratio=as_ratio, n_studies=int(has.sum()), studies=contributions)
