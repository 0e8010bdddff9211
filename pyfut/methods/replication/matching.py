"""Finding a model's markers in another cohort, and reading their genotypes the same way round."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyfut.errors import MatchError, listing, suggestion
from pyfut.methods.model import Model
from pyfut.methods.replication.options import Orienting
from pyfut.notices import Note
from pyfut.options.kinds import name_list
from pyfut.results.records import Factor
from pyfut.study import Study

_COMPLEMENT = {"A": "T", "T": "A", "C": "G", "G": "C"}
# Standard errors by which two frequencies must differ to suggest a swap: p = 0.001.
_SWAP_EVIDENCE = 3.29


def marker_names(factors: Sequence[Factor], study: Study) -> list[str]:
    """The model's markers, all of which the study must have."""
    wanted = [factor for factor in factors if factor.kind == "marker"]
    available = {*study.markers.names, *study.phenotypes, *(study.table.faulty if study.table else ())}
    absent = [factor for factor in wanted if factor.name not in available]
    if absent:
        stand_ins = [name for name in absent[0].identical if name in available]
        hint = f" In the discovery cohort {stand_ins[0]!r} had the same calls." if stand_ins else ""
        raise MatchError(
            f"These data lack the model's marker {listing(repr(factor.name) for factor in absent)}."
            f"{hint or suggestion(absent[0].name, map(str, available))} Rename or impute it here, or "
            "refit the model with `markers` limited to those that both cohorts have."
        )
    return [factor.name for factor in wanted]


@dataclass(frozen=True)
class Orientation:
    """The user's word on markers whose homozygotes are in doubt, and the size of the discovery cohort."""

    flip: list[str]
    keep: list[str]
    n_discovery: int

    @classmethod
    def parse(cls, options: Orienting, model: Model) -> "Orientation":
        flip, keep = options.flip, options.keep
        names = [factor.name for factor in model.factor_details if factor.kind == "marker"]
        for option, given in (("flip", flip), ("keep", keep)):
            for name in sorted(set(name_list(given)) - set(names)):
                raise MatchError(
                    f"`{option}` names {name!r}, which is not a marker of the model ({listing(names)})."
                )
        for name in sorted(set(name_list(flip)) & set(name_list(keep))):
            raise MatchError(f"{name!r} is in both `flip` and `keep`. Choose one.")
        return cls(name_list(flip), name_list(keep), model.n_samples)

    def applied(
        self, factors: Sequence[Factor], study: Study, judges: Any = slice(None)
    ) -> tuple[Study, list[Note]]:
        """The model's markers, counted and labelled as in it. Frequencies are judged in the `judges`."""
        genotypes, notes = study.genotypes.load(np.arange(study.n_markers)), []
        dosages, is_swapped = genotypes.dosages()[:, judges].astype(float), np.zeros(study.n_markers, bool)
        markers = replace(
            study.markers, counted=study.markers.counted.copy(), other=study.markers.other.copy()
        )
        for factor in (factor for factor in factors if factor.kind == "marker"):
            [row] = np.flatnonzero(markers.names == factor.name).tolist()
            alleles = study.markers.counted[row], study.markers.other[row]
            is_swapped[row], note = self.aligned(factor, alleles, dosages[row])
            markers.counted[row], markers.other[row] = factor.counted or "", factor.other or ""
            notes += [Note(note, "alleles-matched")] if note else []
        return replace(study, genotypes=genotypes.flipped(is_swapped), markers=markers), notes

    def aligned(
        self, factor: Factor, alleles: tuple[str, str], dosages: np.ndarray
    ) -> tuple[bool, str | None]:
        """Whether the model counts the other allele, and a note on what it took to tell."""
        name, here = factor.name, (alleles[0].upper() or None, alleles[1].upper() or None)
        there = (factor.counted and factor.counted.upper(), factor.other and factor.other.upper())
        is_settled = name in self.flip or name in self.keep
        swapped, strand = _swapped(there, here), ""
        if swapped is None and all(allele in _COMPLEMENT for allele in filter(None, here)):
            swapped, strand = (
                _swapped(there, (_COMPLEMENT.get(here[0] or ""), _COMPLEMENT.get(here[1] or ""))),
                " and strand",
            )
        if swapped is None and not is_settled:
            raise MatchError(
                f"The alleles of {name!r} are {_written(there)} in the model and {_written(here)} here, "
                f"which match on neither strand. If it is the same variant, name it in `keep` if {here[0]} "
                f"stands for {there[0]}, and otherwise in `flip`."
            )
        swapped = bool(swapped) != (name in self.flip)
        if not is_settled and not letters_settle(there, here):
            known = dosages[~np.isnan(dosages)]
            self._check_frequency(factor, 2 - known if swapped else known)
        return swapped, f"{name!r} was matched to the model by allele{strand}." if swapped or strand else None

    def _check_frequency(self, factor: Factor, calls: np.ndarray) -> None:
        if not len(calls) or factor.frequency is None:
            return
        there, here = factor.frequency, calls.mean() / 2
        # Sized for inbred lines, in which a subject's two alleles are one draw.
        variance = max(calls.var() / 4, there * (1 - there) / 2)
        error = np.sqrt(variance * (1 / len(calls) + 1 / self.n_discovery))
        if abs(here - (1 - there)) < abs(here - there) > _SWAP_EVIDENCE * error:
            raise MatchError(
                f"The homozygotes of {factor.name!r} may be swapped: its alleles cannot tell, and the "
                f"counted one has frequency {there:.2f} in the model but {here:.2f} here. Name it in `flip` "
                "if these data count the other allele or use the other strand, or in `keep` if the "
                "populations really differ."
            )


Alleles = tuple[str | None, str | None]


def _swapped(there: Alleles, here: Alleles) -> bool | None:
    """Whether the other allele is counted here; None if there are more than two alleles in all."""
    if len({*there, *here} - {None}) > 2:
        return None
    if there[0] and here[0]:
        return there[0] != here[0]
    if there[1] and here[1]:
        return there[1] != here[1]
    return any(there) and any(here) and (there[0], there[1]) == (here[1], here[0])


def letters_settle(there: Alleles, here: Alleles) -> bool:
    """Bases settle the matter, unless they read the same on the other strand. A/B and 1/2 are mere labels."""
    complete = [alleles for alleles in (there, here) if all(alleles)]
    if not (complete and any(there) and any(here)):
        return False
    one, other = (str(allele) for allele in complete[0])
    return set(one + other) <= set(_COMPLEMENT) and _COMPLEMENT.get(one) != other


def _written(alleles: Alleles) -> str:
    return "/".join(allele or "?" for allele in alleles)
