"""What a sample of markers shows of relatedness and ancestry.

Markers of different chromosomes are independent in unrelated subjects of one population, whatever the trait.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pyfut.cohort.background import FEWEST_CHROMOSOMES, Background
from pyfut.execution import in_threads
from pyfut.scoring.design import orthonormal
from pyfut.study import blocks
from pyfut.study.labels import cross

MEDIAN_CHI_SQUARE = 0.454936423119572
_LOWEST_FREQUENCY, _LEAST_SPREAD = 0.05, 0.1
_SUBJECTS_AT_A_TIME = 8_192
# Chance must hardly ever take the papers' methods from unrelated subjects.
_STANDARD_ERRORS = 4.5
_MOST_AXES = 10
_SAME_AXIS = 0.7
# Trend statistics are capped at their 1% point, so that a few true loci do not pass for many.
_CAP, _CAPPED_MEAN = 6.635, 0.982
_ENOUGH_TO_IDENTIFY = 100
_BAND, _BANDS = 16, 24
_FEWEST_REPEATS = 0.02
_FIRST_DEGREE = 0.3
_SCREENED_MARKERS = 128
_PAIRS_AT_A_TIME = 1_024
_LARGEST_FAMILY_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class MarkerSample:
    """Common markers, freed of the covariates and with unit mean square, and their chromosomes."""

    values: np.ndarray
    chromosomes: np.ndarray
    n_free: int
    gap: int
    threads: int | None

    @classmethod
    def of(
        cls,
        background: Background,
        rows: np.ndarray,
        design: np.ndarray,
        about: int | None = None,
        threads: int | None = 1,
    ) -> "MarkerSample":
        step = max(1, len(background.sample[0]) // about) if about else 1
        calls, chromosomes = (values[::step] for values in background.sample)
        basis, values = (
            orthonormal(design.T).astype(np.float32),
            np.empty((len(calls), len(rows)), np.float32),
        )

        def standardise(part: slice) -> np.ndarray:
            some, copies = calls[part].take(rows, axis=1), values[part]
            # Counted from the heterozygote, so that the other allele changes nothing but the sign.
            is_called = some >= 0
            copies[:] = (some - 1) * is_called
            means = copies.sum(axis=1) / np.maximum(np.count_nonzero(is_called, axis=1), 1)
            copies -= means.astype(np.float32)[:, None] * is_called
            copies -= np.dot(copies @ basis.T, basis)
            spread = np.sqrt(np.vecdot(copies, copies) / len(rows))
            copies /= np.maximum(spread, _LEAST_SPREAD)[:, None]
            return (np.abs(means) <= 1 - 2 * _LOWEST_FREQUENCY) & (spread > _LEAST_SPREAD)

        kept = np.flatnonzero(np.concatenate(in_threads(standardise, blocks(*values.shape), threads)))
        for part in blocks(len(kept) * (len(kept) < len(values)), len(rows)):
            values[part] = values[kept[part]]
        # Neighbouring stretches of an unmapped file may be linked.
        gap = 1 if background.is_mapped else 2
        return cls(values[: len(kept)], chromosomes[kept], len(rows) - len(basis), gap, threads)

    @cached_property
    def _squares(self) -> np.ndarray:
        """Squared correlations between the markers."""
        n_subjects = self.values.shape[1]
        parts = np.array_split(self.values, -(-n_subjects // _SUBJECTS_AT_A_TIME), axis=1)
        return (
            np.sum(in_threads(lambda part: part @ part.T, parts, self.threads), 0, float) / n_subjects
        ) ** 2

    @cached_property
    def _apart(self) -> np.ndarray:
        return np.abs(self.chromosomes[:, None] - self.chromosomes) >= self.gap

    @cached_property
    def _redundancy(self) -> np.ndarray:
        """For each marker, how many of the sample's it amounts to on its own chromosome."""
        return np.maximum(((self._squares - 1 / self.n_free) * ~self._apart).sum(axis=1), 1)

    @property
    def spans_the_genome(self) -> bool:
        """Without a map, most pairs of one region's markers would be linked."""
        is_region = self.gap > 1 and np.mean(self._squares > 0.2) > 0.5
        return len(np.unique(self.chromosomes)) >= FEWEST_CHROMOSOMES and not is_region

    def relatedness(self) -> float:
        """About the most by which it could inflate a test; 1 unless it lies beyond chance."""
        statistics = self.n_free * self._squares[np.triu(self._apart)]
        if not len(statistics):
            return 1.0
        n_independent = len(statistics) / self._redundancy.mean() ** 2
        excess = 2 * np.mean(statistics > MEDIAN_CHI_SQUARE) - 1
        is_clear = excess * np.sqrt(n_independent) > _STANDARD_ERRORS
        return float(np.median(statistics)) / MEDIAN_CHI_SQUARE if is_clear else 1.0

    def _halves(self) -> tuple[np.ndarray, np.ndarray]:
        """Which markers lie in each."""
        first = self.chromosomes < np.median(self.chromosomes) + 0.5
        first &= self.chromosomes < self.chromosomes.max()
        return first, ~first

    def confounds(self, residuals: np.ndarray) -> bool:
        """Whether the genome's two halves predict the same part of the trait, as only ancestry lets them."""
        unit = residuals / np.linalg.norm(residuals)
        one, other = (self.values @ unit.astype(np.float32) * self._halves()) @ self.values
        one, other = one - (one @ unit) * unit, other - (other @ unit) * unit
        return bool(
            one @ other * np.sqrt(self.n_free)
            > _STANDARD_ERRORS * np.linalg.norm(one) * np.linalg.norm(other)
        )

    def is_polygenic(self, residuals: np.ndarray) -> bool:
        """Whether markers are associated even off the chromosome on which most are."""
        unit = (residuals / np.linalg.norm(residuals)).astype(np.float32)
        excess = np.minimum((self.values @ unit) ** 2, _CAP) - _CAPPED_MEAN
        rest = self.chromosomes != np.bincount(self.chromosomes, excess).argmax()
        return bool(excess[rest].sum() > _STANDARD_ERRORS * np.sqrt(2 * self._redundancy[rest].sum()))

    def ancestry(self) -> np.ndarray:
        """The axes that both halves of the genome show, and most markers follow; as (axes, subjects)."""
        one, other = (_leading_components(self.values[half]) for half in self._halves())
        left, agreement, right = np.linalg.svd(one @ other.T, full_matrices=False)
        axes = (left.T @ one + right @ other)[agreement > _SAME_AXIS]
        axes /= np.linalg.norm(axes, axis=1, keepdims=True)
        return axes[np.median((axes @ self.values.T) ** 2, axis=1) > 3 * MEDIAN_CHI_SQUARE]

    def families(self) -> np.ndarray:
        """A label for each group of close relatives. Everyone else has their own."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        by_subject, n_subjects = np.ascontiguousarray(self.values.T), self.values.shape[1]
        by_subject /= np.maximum(np.linalg.norm(by_subject, axis=1, keepdims=True), 1e-6)
        some = by_subject[:: -(-n_subjects // 500)]
        least = max(_FIRST_DEGREE, 5.5 * np.median(np.abs(some @ some.T)) / 0.6745)
        screened = np.ascontiguousarray(by_subject[:, :: max(1, len(self.values) // _SCREENED_MARKERS)])
        screened /= np.maximum(np.linalg.norm(screened, axis=1, keepdims=True), 1e-6)
        starts = range(0, n_subjects, _PAIRS_AT_A_TIME)

        def close_pairs(start: int) -> np.ndarray:
            found, own = [np.empty((2, 0), int)], screened[start : start + _PAIRS_AT_A_TIME]
            for other in starts[start // _PAIRS_AT_A_TIME :]:
                alike = own @ screened[other : other + _PAIRS_AT_A_TIME].T
                rows, columns = np.divmod(np.flatnonzero(alike > np.float32(least)), alike.shape[1])
                pairs = np.array([start + rows, other + columns])
                for part in blocks(len(rows), len(self.values)):
                    found.append(pairs[:, part][:, np.vecdot(*by_subject[pairs[:, part]]) > least])
            return np.hstack(found)

        pairs = np.hstack(in_threads(close_pairs, starts, self.threads))
        labels = connected_components(coo_array((np.ones(pairs.shape[1]), pairs), (n_subjects,) * 2))[1]
        # A web that joins much of the study is no family, and is left to the kinship.
        is_web = np.bincount(labels)[labels] > _LARGEST_FAMILY_SHARE * n_subjects
        return cross(np.where(is_web, n_subjects + np.arange(n_subjects), labels))


def _leading_components(values: np.ndarray) -> np.ndarray:
    components = np.linalg.eigh(values @ values.T)[1].T[-_MOST_AXES:] @ values
    return components / np.maximum(np.linalg.norm(components, axis=1, keepdims=True), 1e-6)


def same_genotypes(calls: np.ndarray, rows: np.ndarray) -> np.ndarray | None:
    """Labels that join the `rows` whose calls are equal; None if there are none, or chance could have."""
    is_called = calls >= 0
    # Repeats may lack different calls, so markers that lack any serve only if the others are too few.
    if (is_complete := is_called.all(axis=1)).sum() >= _ENOUGH_TO_IDENTIFY:
        calls = calls if is_complete.all() else calls[is_complete]
    elif not is_complete.all() and len(calls) >= 2 * _BAND:
        calls = _filled_from_repeats(calls)
    probes, middle = np.random.default_rng(0).integers(-(2**62), 2**62, len(calls)), len(calls) // 2
    halves = slice(middle), slice(middle, None)
    first, second = (np.einsum("m,ms->s", probes[half], calls[half])[rows] for half in halves)
    # Subjects without calls are not thereby alike.
    own = np.where(2 * is_called.sum(axis=0, dtype=np.int32)[rows] < len(is_called), np.arange(len(rows)), 0)
    labels = pd.factorize(first + second + own)[0]
    # Where either half alone tells almost all of them apart, both cannot agree by chance.
    n_told_apart = min(len(pd.unique(first + own)), len(pd.unique(second + own)))
    # A stray duplicate or two neither mislead a test nor can give a variance.
    return (
        labels
        if labels.max() + 1 < (1 - _FEWEST_REPEATS) * len(labels) and n_told_apart >= 0.9 * (labels.max() + 1)
        else None
    )


def _filled_from_repeats(calls: np.ndarray) -> np.ndarray:
    """Rows that agree wherever both have a call lend each other theirs. Equal bands of markers find them."""
    generator, by_row = np.random.default_rng(0), calls.T.copy()
    for _ in range(_BANDS):
        keys = (by_row[:, generator.choice(len(calls), _BAND, replace=False)] + 1) @ 4 ** np.arange(_BAND)
        order = np.argsort(keys, kind="stable")
        pairs = np.array([order[:-1], order[1:]])[:, np.diff(keys[order]) == 0]
        one, other = by_row[pairs]
        both = (one >= 0) & (other >= 0)
        agree = ((one == other) | ~both).all(axis=1) & (2 * both.sum(axis=1) > len(calls))
        for rows in pairs[:, agree]:
            by_row[rows] = np.maximum(by_row[rows], np.maximum(one, other)[agree])
    return by_row.T
