"""Duplicates and close relatives: one product of matrices screens all pairs, and counts of bits settle them.

The kinship is 1/2 - sum((x - y)^2) / 2(Hx + Hy) over the markers that both have, where H counts
heterozygotes. That is KING's estimate, which needs no allele frequencies.
"""

from typing import NamedTuple

import numpy as np

from pyfut.cohort.background import FEWEST_FOR_KINSHIP
from pyfut.execution import Runner
from pyfut.methods.qc.counts import bits, ones, share
from pyfut.methods.qc.population import COMMON, Genotyped
from pyfut.study import blocks

FIRST_DEGREE, SECOND_DEGREE = 2**-2.5, 2**-3.5
_MOST_MARKERS, _SCREENED_MARKERS, _SUBJECTS_AT_A_TIME = 20_000, 2_048, 512
_FEWEST_MARKERS = 20
_SAME, _NEARLY_SAME = 0.98, 0.9
_SCREENED_FOR_DUPLICATES = 0.3
_SAMPLED_PAIRS, _TIMES_CHANCE = 20_000, 5


class Relatives(NamedTuple):
    """`pairs` of subjects, closest first. `least_kinship` is None if only duplicates could be told."""

    pairs: np.ndarray
    kinship: np.ndarray
    concordance: np.ndarray
    opposite: np.ndarray
    n_markers: int
    least_kinship: float | None

    @property
    def is_duplicate(self) -> np.ndarray:
        return self.concordance >= _SAME


def find_relatives(population: Genotyped, threads: int | None) -> Relatives | None:
    """None if the markers are too few to tell even a duplicate from chance."""
    calls = _common_calls(population)
    if len(calls) < _FEWEST_MARKERS or (n_subjects := calls.shape[1]) < 2:
        return None
    planes = _planes(calls)
    # Few markers, or linked ones, agree by chance in many pairs. A sample of those may show it at once.
    is_few, most_alike = len(calls) < FEWEST_FOR_KINSHIP, max(3, n_subjects / 10)
    sample = np.random.default_rng(0).integers(n_subjects, size=(_SAMPLED_PAIRS, 2))
    sample = np.unique(np.sort(sample[sample[:, 0] != sample[:, 1]], axis=1), axis=0)
    if is_few:
        n_alike = (_compared(planes, sample)[:, 1] >= _NEARLY_SAME).sum()
        if n_alike >= 3 and n_alike / len(sample) * n_subjects**2 / 2 > 4 * most_alike:
            return None
    least = _least_kinship(planes, sample) if population.mating == "outbred" and not is_few else None
    screened = calls[np.linspace(0, len(calls) - 1, min(len(calls), _SCREENED_MARKERS)).astype(int)]
    screen = _Screen.of(screened, least)

    def close_pairs(_: None, start: int, _stop: int) -> np.ndarray:
        pairs = screen.passing(start)
        found = np.column_stack([pairs, _compared(planes, pairs)])
        return found[(found[:, 2] >= (least or np.inf)) | (found[:, 3] >= _NEARLY_SAME)]

    with Runner(threads) as runner:
        found = runner.collect("comparing subjects", close_pairs, None, n_subjects, _SUBJECTS_AT_A_TIME)
    is_same = found[:, 3] >= _SAME
    if is_few and len(found) > most_alike:
        return None
    found = found[is_same | (found[:, 2] >= (least or np.inf))]
    found = found[np.lexsort((-found[:, 2], found[:, 3] < _SAME))]
    kinship = found[:, 2] if least else np.full(len(found), np.nan)
    return Relatives(found[:, :2].astype(int), kinship, found[:, 3], found[:, 4], len(calls), least)


def _common_calls(population: Genotyped) -> np.ndarray:
    study, chosen = population.background.study, population.background.spread(_MOST_MARKERS)
    parts = [np.empty((0, study.n_samples), np.int8)]
    for block in blocks(len(chosen), study.n_samples // 8):
        calls = study.genotypes.read(chosen[block])
        n_called = ones(bits(calls >= 0))
        frequencies = share(ones(bits(calls == 1)) / 2 + ones(bits(calls == 2)), n_called)
        parts.append(calls[(np.abs(frequencies - 0.5) <= 0.5 - COMMON) & (2 * n_called > study.n_samples)])
    return np.vstack(parts)


def _planes(calls: np.ndarray) -> np.ndarray:
    """By genotype, subject and word of markers."""
    parts = (np.ascontiguousarray(calls[:, some].T) for some in blocks(calls.shape[1], len(calls)))
    return np.hstack([[bits(part == copies) for copies in range(3)] for part in parts])


def _compared(planes: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Each pair's kinship, and its shares of equal calls and of opposite homozygotes."""
    found, fewest = np.empty((len(pairs), 3)), max(_FEWEST_MARKERS, ones(planes).sum(axis=0).max() / 4)
    for part in blocks(len(pairs), 8 * planes.shape[2]):
        one, other = planes[:, pairs[part, 0]], planes[:, pairs[part, 1]]
        both = (one[0] | one[1] | one[2]) & (other[0] | other[1] | other[2])
        n_both, opposite = ones(both), ones((one[0] & other[2]) | (one[2] & other[0]))
        shared, single = ones(one[1] & other[1]), ones((one[1] ^ other[1]) & both)
        n_both = np.where(n_both >= fewest, n_both, 0)
        kinship = share(shared - 2 * opposite, (2 * shared + single) * (n_both > 0))
        found[part] = np.column_stack(
            [kinship, 1 - share(single + opposite, n_both), share(opposite, n_both)]
        )
    return found


def _least_kinship(planes: np.ndarray, pairs: np.ndarray) -> float | None:
    """The lowest that chance gives hardly any pair, or few of those that reach it.

    What chance can do is judged from how the genome's halves disagree.
    """
    from scipy.special import ndtr

    first, second = (_compared(half, pairs)[:, 0] for half in np.array_split(planes, 2, axis=2))
    if not (is_known := np.isfinite(first - second)).any():
        return None
    error = max(np.median(np.abs(first - second)[is_known]) / 0.6745 / 2, 1e-6)
    beyond_chance = max(SECOND_DEGREE, float(error * np.sqrt(4 * np.log(planes.shape[1]))))
    for least in (SECOND_DEGREE, FIRST_DEGREE):
        n_reaching = ((first + second)[is_known] / 2 >= least).sum()
        by_chance = max(1, is_known.sum() * ndtr(-least / error))
        if least < beyond_chance and n_reaching >= _TIMES_CHANCE * by_chance:
            return least
    return beyond_chance if beyond_chance < 0.25 else None


class _Screen(NamedTuple):
    """The same estimate from fewer markers, as if each subject's missing calls were like the others."""

    calls: np.ndarray
    means: np.ndarray
    least: float
    by_heterozygotes: bool

    @classmethod
    def of(cls, calls: np.ndarray, least: float | None) -> "_Screen":
        means = np.maximum(calls, 0).sum(axis=1) / (calls >= 0).sum(axis=1)
        # About three standard errors, for the markers that it lacks.
        lowest = least - 2 / np.sqrt(len(calls)) if least else _SCREENED_FOR_DUPLICATES
        return cls(np.ascontiguousarray(calls.T), means.astype(np.float32), lowest, least is not None)

    def _rows(self, start: int) -> tuple[np.ndarray, np.ndarray]:
        """Centred calls, and each subject's part of the product with which a pair passes."""
        calls = self.calls[start : start + _SUBJECTS_AT_A_TIME]
        is_called = calls >= 0
        rates = np.maximum(is_called.mean(axis=1, dtype=np.float32), 1e-6)
        rows = (calls - self.means) * is_called
        squares = np.vecdot(rows, rows)
        sizes = np.count_nonzero(calls == 1, axis=1) if self.by_heterozygotes else squares
        return rows / rates[:, None], ((squares / 2 - (0.5 - self.least) * sizes) / rates).astype(np.float32)

    def passing(self, start: int) -> np.ndarray:
        (rows, own), found = self._rows(start), []
        for later in range(start, len(self.calls), _SUBJECTS_AT_A_TIME):
            others, theirs = self._rows(later)
            found.append(np.argwhere(rows @ others.T - theirs > own[:, None]) + np.array([start, later]))
        pairs = np.vstack(found)
        return pairs[pairs[:, 0] < pairs[:, 1]]
