"""`qc`: one pass over the calls, and the tables of markers, subjects and relatives."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyfut.cohort.background import FEWEST_FOR_KINSHIP
from pyfut.errors import InputError
from pyfut.execution import Runner, spans
from pyfut.execution.blas import serial_blas
from pyfut.inference.tails import log_p_values
from pyfut.methods.qc.counts import NOT_AUTOSOMES, TESTED, TYPABLE, CallCounts, groups_on, share
from pyfut.methods.qc.mendel import Mendel, has_many_errors
from pyfut.methods.qc.options import QCOptions
from pyfut.methods.qc.population import Genotyped
from pyfut.methods.qc.relatives import FIRST_DEGREE, Relatives, find_relatives
from pyfut.methods.qc.result import MarkerQuality, QCFindings, RelatedPair, SubjectQuality
from pyfut.notices import Note
from pyfut.readers.quality import imputation_quality
from pyfut.readers.variables import gather
from pyfut.results.provenance import digest, provenance
from pyfut.results.records import Record
from pyfut.study import Study

_BLOCK_CALLS, _MOST_IN_BLOCK = 4_000_000, 60_000
_MOST_PAIRS = 10_000
_FAR = 4
_WIDESPREAD = 0.05


class _Counted(NamedTuple):
    """`imputed` has such markers' quality and frequency. The others are as their makers give them."""

    tally: CallCounts
    imputed: np.ndarray
    by_subject: np.ndarray
    mendel: Mendel


@serial_blas()
def check_quality(options: QCOptions) -> QCFindings:
    variables = gather(options, options.trait)
    population = Genotyped(variables)
    study = population.study
    if not study.n_markers:
        raise InputError("There is no marker to check. Check `markers`, and that genotypes are 0/1/2 or AG.")
    found = _count(population, options.threads)
    relatives = None if options.skip_relatives else find_relatives(population, options.threads)
    markers = _marker_columns(population, found, options)
    names = np.arange(1, study.n_samples + 1).astype(str) if study.ids is None else study.ids
    subjects = _subject_columns(population, names, found, relatives, options)
    pairs = {} if relatives is None else _pair_columns(study, names, relatives)
    is_tested = bool(np.isfinite(markers["hwe_p_value"]).any())
    notes = [*study.notes, *_notes(population, markers, relatives, options)]
    recorded = options.record() | ({"data": [part.name for part in study.parts]} if study.parts else {})
    return QCFindings(
        method="qc",
        trait=None if variables.trait is None else str(variables.trait.name),
        n_samples=study.n_samples,
        n_markers=study.n_markers,
        factors=[],
        p_value=None,
        mating=population.mating,
        tested_in=population.tested[1] if is_tested else None,
        n_tested=int(population.tested[0].sum()) if is_tested else 0,
        n_trios=population.trios.shape[1],
        markers=_records(MarkerQuality, markers),
        subjects=_records(SubjectQuality, subjects),
        failed_markers=markers["marker"][markers["flags"] != ""].tolist(),
        failed_subjects=names[subjects["flags"] != ""].tolist(),
        relatives=_records(RelatedPair, {name: column[:_MOST_PAIRS] for name, column in pairs.items()}),
        relations=None if relatives is None else dict(Counter(pairs["relation"].tolist())),
        least_kinship=None if relatives is None else relatives.least_kinship,
        notes=list(map(str, notes)),
        note_codes=[note.code for note in notes],
        provenance=provenance(recorded, study.sources, digest(found.tally.counts, found.by_subject[:3])),
        sources=study.sources,
    )


def _count(population: Genotyped, threads: int | None) -> _Counted:
    study = population.study
    counts, imputed = np.empty((study.n_markers, 6, 4), np.int32), np.full((2, study.n_markers), np.nan)
    mendel_by_marker = np.empty((2, study.n_markers), int)

    def count_block(_: None, start: int, stop: int) -> np.ndarray:
        loaded, chromosomes = (
            study.genotypes.load(np.arange(start, stop)),
            study.markers.chromosomes[start:stop],
        )
        counts[start:stop] = (tally := CallCounts.of(loaded.calls, chromosomes, population)).counts
        if loaded.expected is not None:
            rows = np.flatnonzero((np.abs(loaded.expected - loaded.calls) > 0).any(axis=1))
            some = loaded.take(rows, axis=0)
            imputed[:, start + rows] = imputation_quality(some), np.nanmean(some.dosages(), axis=1) / 2
        mendel_by_marker[:, start:stop], by_trio = Mendel.of(loaded, chromosomes, population)
        by_child = np.zeros((2, study.n_samples))
        by_child[:, population.trios[0]] = by_trio
        return np.vstack([_by_subject(loaded.calls, chromosomes, tally.frequencies, population), by_child])

    size = max(1, min(_MOST_IN_BLOCK, _BLOCK_CALLS // study.n_samples))
    with Runner(threads) as runner:
        chunks = spans(study.n_markers, size)
        totals = runner.reduce("counting calls", count_block, None, chunks, study.n_markers, _added)
    mendel = Mendel(mendel_by_marker, totals[-2:, population.trios[0]].astype(int))
    return _Counted(CallCounts(counts), imputed, totals[:-2], mendel)


def _added(parts: list[np.ndarray]) -> np.ndarray:
    return np.sum(parts, axis=0)


def _by_subject(
    calls: np.ndarray, chromosomes: np.ndarray, frequencies: np.ndarray, population: Genotyped
) -> np.ndarray:
    """Calls that could be made and were; and on the autosomes, calls, heterozygotes and those expected."""

    def total(truths: np.ndarray) -> np.ndarray:
        return truths.view(np.uint8).sum(axis=0, dtype=np.uint16).astype(float)

    is_called, on_y = calls >= 0, chromosomes == "Y"
    has_y = groups_on("Y", population)[TYPABLE] if on_y.any() else True
    possible = np.full(calls.shape[1], (~on_y).sum()) + on_y.sum() * has_y
    made = total(is_called) - total(is_called[on_y]) * np.logical_not(has_y)
    rows = ~np.isin(chromosomes, NOT_AUTOSOMES)
    if not rows.all():
        calls, is_called = calls[rows], is_called[rows]
    expected = np.nan_to_num(2 * frequencies * (1 - frequencies))[rows]
    markers, subjects = np.divmod(np.flatnonzero(~is_called), calls.shape[1])
    lost = np.bincount(subjects, expected[markers], calls.shape[1])
    return np.array([possible, made, total(is_called), total(calls == 1), expected.sum() - lost])


def _marker_columns(population: Genotyped, found: _Counted, options: QCOptions) -> dict[str, np.ndarray]:
    markers, tally, (info, from_dosages) = population.study.markers, found.tally, found.imputed
    frequencies = np.where(np.isnan(info), tally.frequencies, from_dosages)
    is_minor, genotypes = ~(frequencies > 0.5), tally.counts[:, TESTED, :3]
    is_tested = population.in_equilibrium(markers.chromosomes) & np.isnan(info)
    hwe, missing = np.where(is_tested, tally.equilibrium_p_values(), np.nan), tally.missing_p_values()
    failures = {
        "call rate": tally.call_rates < options.min_call_rate,
        "Hardy-Weinberg": hwe < options.min_p_value,
        "missing by status": missing < options.min_p_value,
        "Mendelian errors": has_many_errors(found.mendel.by_marker),
    }
    return {
        "marker": markers.names,
        "chromosome": _known(markers.chromosomes),
        "minor": _known(np.where(is_minor, markers.counted, markers.other)),
        "major": _known(np.where(is_minor, markers.other, markers.counted)),
        "call_rate": tally.call_rates,
        "maf": np.minimum(frequencies, 1 - frequencies),
        "n_major": np.where(is_minor, genotypes[:, 0], genotypes[:, 2]),
        "n_heterozygous": genotypes[:, 1],
        "n_minor": np.where(is_minor, genotypes[:, 2], genotypes[:, 0]),
        "hwe_p_value": hwe,
        "missing_p_value": missing,
        "segregation_p_value": _segregation(population, tally.counts[:, TYPABLE, :3]),
        "info": info,
        "mendelian_errors": _none_where(np.array(not population.trios.size), found.mendel.by_marker[0]),
        "flags": _flags(failures),
    }


def _segregation(population: Genotyped, counts: np.ndarray) -> np.ndarray:
    """Distortion is often real, so it is no ground for a flag."""
    if population.mating == "outbred" or not population.is_cross:
        return np.full(len(counts), np.nan)
    observed, shares = counts, np.array([0.25, 0.5, 0.25])
    if population.mating != "intercross":
        classes = [counts[:, 0], counts[:, 2]]
        if population.mating == "backcross":
            classes = [counts[:, 0] + counts[:, 2], counts[:, 1]]
        observed, shares = np.column_stack(classes), np.array([0.5, 0.5])
    expected = observed.sum(axis=1, keepdims=True) * shares
    statistics = share((observed - expected) ** 2, expected).sum(axis=1)
    p_values = np.maximum(np.exp(log_p_values(statistics, len(shares) - 1)), 1e-300)
    return np.where(np.isin(population.study.markers.chromosomes, NOT_AUTOSOMES), np.nan, p_values)


def _subject_columns(
    population: Genotyped,
    names: np.ndarray,
    found: _Counted,
    relatives: Relatives | None,
    options: QCOptions,
) -> dict[str, np.ndarray]:
    study, (possible, made, autosomal, heterozygous, expected) = population.study, found.by_subject
    rates, heterozygosity = np.nan_to_num(share(made, possible), nan=1), share(heterozygous, autosomal)
    is_far, is_copy = np.zeros((2, len(names)), bool)
    if (is_judged := autosomal >= FEWEST_FOR_KINSHIP).any():
        values = heterozygosity[is_judged]
        is_far[is_judged] = np.abs(values - values.mean()) > _FAR * values.std()
    n_relatives = np.full(len(names), np.nan)
    if relatives is not None:
        first, second = relatives.pairs[relatives.is_duplicate].T
        is_copy[np.where(rates[first] < rates[second], first, second)] = True
        n_relatives = np.bincount(relatives.pairs.ravel(), minlength=len(names))
    n_errors, has_errors = np.full(len(names), None), np.zeros(len(names), bool)
    n_errors[population.trios[0]] = found.mendel.by_trio[0].tolist()
    has_errors[population.trios[0]] = has_many_errors(found.mendel.by_trio)
    failures = {
        "call rate": rates < options.min_call_rate,
        "heterozygosity": is_far,
        "sex": np.abs(population.sex - population.sex_by_x) > 0,
        "duplicate": is_copy,
        "Mendelian errors": has_errors,
    }
    return {
        "subject": names,
        "family": _families(study),
        "call_rate": rates,
        "heterozygosity": heterozygosity,
        "inbreeding": 1 - share(heterozygous, expected.round(9)),
        "relatives": n_relatives,
        "mendelian_errors": n_errors,
        "flags": _flags(failures),
    }


def _pair_columns(study: Study, names: np.ndarray, relatives: Relatives) -> dict[str, np.ndarray]:
    (first, second), families = relatives.pairs.T, _families(study)
    is_closer = [relatives.is_duplicate, relatives.kinship >= FIRST_DEGREE]
    relations = np.select(is_closer, ["duplicate", "first degree"], "second degree")
    same_family = (families[first] == families[second]) & pd.notna(families[first])
    return {
        "first": names[first],
        "second": names[second],
        "relation": relations,
        "kinship": relatives.kinship,
        "concordance": relatives.concordance,
        "opposite": relatives.opposite,
        "same_family": same_family if pd.notna(families).any() else families[first],
    }


def _families(study: Study) -> np.ndarray:
    """None where the ID is absent, or only repeats the subject's."""
    ids: Any = np.full(study.n_samples, "0") if study.family_ids is None else study.family_ids
    return _known(
        np.where((ids == "0") | (study.ids is not None and np.array_equal(ids, study.ids)), "", ids)
    )


def _notes(
    population: Genotyped, markers: dict[str, np.ndarray], relatives: Relatives | None, options: QCOptions
) -> Iterator[Note]:
    trait, p_values = population.variables.trait, markers["hwe_p_value"][np.isfinite(markers["hwe_p_value"])]
    if trait is not None and np.isnan(population.status).all():
        yield Note(f"{trait.name!r} does not have two values, so it played no part.", "no-status")
    if population.mating in ("inbred", "backcross"):
        kind = (
            "inbred or haploid" if population.mating == "inbred" else "a backcross, or coded as two classes"
        )
        yield Note(
            f"The subjects are {kind}, so Hardy-Weinberg equilibrium does not apply.", "no-equilibrium"
        )
    elif population.mating == "outbred" and (population.study.markers.chromosomes == "X").any():
        yield Note("On X, equilibrium was tested in those known to be female.", "equilibrium-on-x")
    if np.isfinite(markers["info"]).any():
        yield Note("Imputed markers have their r² in place of a test of equilibrium.", "dosages")
    if (
        len(p_values) >= FEWEST_FOR_KINSHIP
        and (failing := (p_values < options.min_p_value).mean()) > _WIDESPREAD
    ):
        text = (
            f"{failing:.0%} of the markers depart from equilibrium. So many point to relatives or mixed "
            "ancestry, and not to genotyping error."
        )
        yield Note(text, "widespread-disequilibrium")
    if relatives is None and not options.skip_relatives:
        yield Note("The markers are too few, or too closely linked, to tell duplicates.", "no-duplicates")


def _known(texts: np.ndarray) -> np.ndarray:
    return _none_where(texts == "", texts)


def _none_where(is_absent: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.where(is_absent, np.array(None), values)


def _flags(failures: dict[str, np.ndarray]) -> np.ndarray:
    texts = [
        ", ".join(name for at, name in enumerate(failures) if code >> at & 1)
        for code in range(2 ** len(failures))
    ]
    return np.array(texts, object)[sum(failed << at for at, failed in enumerate(failures.values()))]


def _records(kind: type[Record], columns: dict[str, np.ndarray]) -> list[Any]:
    """NaN becomes None. Filled as pickle fills them, a million records take a third of the time."""
    lists = (
        (_none_where(np.isnan(column), column) if column.dtype == float else column).tolist()
        for column in columns.values()
    )
    records: list[Any] = []
    for row in zip(*lists, strict=True):
        records.append(record := object.__new__(kind))
        vars(record).update(zip(columns, row, strict=True))
    return records
