"""In whom a study's markers should follow Hardy and Weinberg, if in anyone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pyfut.cohort.background import Background
from pyfut.cohort.crosses import FlankingMarkers
from pyfut.scoring.response import read_response
from pyfut.study import Study, Variables
from pyfut.study.pedigree import UNIPARENTAL, Pedigree
from pyfut.study.sex import sex_from_x

COMMON = 0.05
# As shares of the heterozygotes expected. Among a few markers, only their near absence is no fault.
_INBRED, _PLAINLY_INBRED, _FEWEST_TO_JUDGE = 0.6, 0.05, 5
_MISSED_HOMOZYGOTES = 5


@dataclass(frozen=True, eq=False)
class Genotyped:
    """A study's subjects, each once. Its arrays have a value for each."""

    variables: Variables

    @cached_property
    def study(self) -> Study:
        return self.variables.study.one_per_subject()

    @cached_property
    def background(self) -> Background:
        """With the markers that were not selected too."""
        whole = self.variables.background().one_per_subject()
        return Background(whole if whole.n_markers else self.study)

    @cached_property
    def status(self) -> np.ndarray:
        """1 for a case, 0 for a control, and NaN if unknown or the trait has not two values."""
        trait, study = self.variables.trait, self.variables.study
        status = np.full(study.n_samples, np.nan)
        if trait is not None:
            codes, values = trait.array.factorize()
            if len(values) == 2:
                status = np.append(read_response(pd.Series(values), "binomial", False).values, np.nan)[codes]
        if not study.has_repeats:
            return status
        return pd.Series(status).groupby(study.subject_numbers).max().to_numpy()

    @cached_property
    def pedigree(self) -> Pedigree | None:
        return Pedigree.of(self.study)

    @cached_property
    def trios(self) -> np.ndarray:
        """The children whose parents are both in the study, their fathers and their mothers."""
        if self.pedigree is None:
            return np.empty((3, 0), int)
        children = np.flatnonzero((self.pedigree.rows >= 0).all(axis=1))
        return np.vstack([children, self.pedigree.rows[children].T])

    @cached_property
    def controls(self) -> np.ndarray:
        """Where most cases have both parents, as in a study of trios, those parents are no controls."""
        is_control, is_case = self.status == 0, self.status == 1
        of_cases = self.trios[:, is_case[self.trios[0]]]
        if 2 * of_cases.shape[1] > is_case.sum():
            is_control[of_cases[1:]] = False
        return is_control

    @cached_property
    def founders(self) -> np.ndarray:
        """Those for whom no parent is named; everyone, if that is nobody."""
        if self.pedigree is None or not (founders := (self.pedigree.people < 0).all(axis=1)).any():
            return np.ones(self.study.n_samples, bool)
        return np.asarray(founders)

    @cached_property
    def tested(self) -> tuple[np.ndarray, str]:
        """A locus of the disease leaves equilibrium in cases. Parents in trios seldom have a status."""
        noun = "subjects" if self.founders.all() else "founders"
        controls, others = self.founders & self.controls, self.founders & (self.status != 1)
        if controls.any() and 2 * controls.sum() >= others.sum():
            return controls, "controls" if self.founders.all() else "controls who are founders"
        if others.any() and (others != self.founders).any():
            return others, f"{noun} who are not cases"
        return self.founders, noun

    @cached_property
    def sex_by_x(self) -> np.ndarray:
        whole = self.background.study
        if not (whole.markers.chromosomes == "X").any():
            return np.full(whole.n_samples, np.nan)
        return sex_from_x(whole, np.arange(whole.n_samples)).sex

    @cached_property
    def sex(self) -> np.ndarray:
        recorded = self.study.sex
        if recorded is not None and not np.isnan(recorded).any():
            return recorded
        return self.sex_by_x if recorded is None else np.where(np.isnan(recorded), self.sex_by_x, recorded)

    @cached_property
    def is_cross(self) -> bool:
        return bool(self.study.cross) or FlankingMarkers(self.background.study).is_cross()

    @cached_property
    def sample_counts(self) -> np.ndarray:
        """Of the genotypes in the founders, at some common autosomal markers, as (markers, 3)."""
        calls, chromosomes = self.background.sample[0], self.background.study.markers.chromosomes
        calls = calls[~np.isin(chromosomes[self.background.spread(len(calls))], ["X", "Y"])][:, self.founders]
        counts = np.column_stack([(calls == copies).sum(axis=1) for copies in range(3)])
        return counts[minor_frequencies(counts) >= COMMON]

    @cached_property
    def mating(self) -> str:
        """ "outbred", "intercross", "inbred" (or haploid), or "backcross" if markers have one homozygote."""
        if self.study.cross:
            return {"f2": "intercross", "bc": "backcross"}.get(self.study.cross, "inbred")
        if len(counts := self.sample_counts):
            rare, sizes = minor_frequencies(counts), counts.sum(axis=1)
            seen = np.median(counts[:, 1] / (2 * rare * (1 - rare) * sizes))
            if seen < (_INBRED if len(counts) >= _FEWEST_TO_JUDGE else _PLAINLY_INBRED):
                return "inbred"
            lacking = counts[rare**2 * sizes >= _MISSED_HOMOZYGOTES, ::2].min(axis=1) == 0
            if 2 * lacking.sum() > len(lacking):
                return "backcross"
        return "intercross" if self.is_cross else "outbred"

    def in_equilibrium(self, chromosomes: np.ndarray) -> np.ndarray:
        """Whether markers should be. The females of an intercross have one X from one grandparent."""
        if self.mating == "intercross":
            return ~np.isin(chromosomes, ["X", *UNIPARENTAL])
        return ~np.isin(chromosomes, UNIPARENTAL) & (self.mating == "outbred")


def minor_frequencies(counts: np.ndarray) -> np.ndarray:
    frequencies = counts @ np.arange(3) / np.maximum(2 * counts.sum(axis=1), 1)
    return np.minimum(frequencies, 1 - frequencies)
