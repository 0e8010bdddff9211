"""Which markers are linked, and which pairs tag the same loci."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyfut.cohort.factors import Factors
from pyfut.cohort.panel import Panel

NEAR_BASE_PAIRS = 1_000_000
NEAR_CENTIMORGANS = 5
PROXY_R_SQUARED = 0.5
# The least r² that makes a pair linked. Across chromosomes, ancestry and the sampling of cases cause some.
_SAME_CHROMOSOME, _UNMAPPED, _OTHER_CHROMOSOME = 0.01, 0.05, 0.2
_BEYOND_CHANCE = 15.1  # chi-square at p = 0.0001
_INDEPENDENT_R_SQUARED = 0.2
_PROXY_SUBJECTS = 2_000


@dataclass(frozen=True)
class Linkage:
    """Map positions by factor number; -1 and NaN where unknown, as for the environment."""

    chromosomes: np.ndarray
    base_pairs: np.ndarray
    centimorgans: np.ndarray
    n_markers: int
    n_subjects: int

    @classmethod
    def of(cls, factors: Factors) -> "Linkage":
        markers, spare = factors.panel.markers, (0, len(factors.exposures.factors))
        chromosomes = pd.factorize(markers.chromosomes)[0]
        chromosomes[(markers.chromosomes == "") | (markers.chromosomes == "0")] = -1
        # PLINK writes 0 for an unknown position, while a genetic map may start at 0.
        base_pairs = np.where(markers.base_pairs > 0, markers.base_pairs, np.nan)
        centimorgans = (
            markers.centimorgans if (markers.centimorgans > 0).any() else np.full(len(markers), np.nan)
        )
        base_pairs, centimorgans = (
            np.pad(values, spare, constant_values=np.nan) for values in (base_pairs, centimorgans)
        )
        chromosomes = np.pad(chromosomes, spare, constant_values=-1)
        return cls(chromosomes, base_pairs, centimorgans, len(markers), factors.n_subjects)

    def linked(self, pairs: np.ndarray, r_squared: np.ndarray) -> np.ndarray:
        """Two markers are linked when they are close or correlated."""
        first, second = pairs.T
        mapped = (self.chromosomes[first] >= 0) & (self.chromosomes[second] >= 0)
        together = mapped & (self.chromosomes[first] == self.chromosomes[second])
        near = np.abs(self.base_pairs[first] - self.base_pairs[second]) <= NEAR_BASE_PAIRS
        near |= np.abs(self.centimorgans[first] - self.centimorgans[second]) <= NEAR_CENTIMORGANS
        least = np.where(together, _SAME_CHROMOSOME, np.where(mapped, _OTHER_CHROMOSOME, _UNMAPPED))
        correlated = r_squared >= np.maximum(least, min(_BEYOND_CHANCE / self.n_subjects, 0.8))
        return (second < self.n_markers) & ((together & near) | correlated)


def _unit_rows(codes: np.ndarray) -> np.ndarray:
    centred = codes - codes.mean(axis=1, keepdims=True, dtype=np.float32)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), np.float32(1e-6))


def _sampled_unit_rows(panel: Panel, markers: np.ndarray) -> np.ndarray:
    return _unit_rows(
        panel.tiles.calls(markers, slice(None, None, -(-panel.tiles.shape[1] // _PROXY_SUBJECTS)))
    )


def independent(panel: Panel, markers: np.ndarray) -> np.ndarray:
    """The positions of the markers that remain once each has removed the later ones that it tags."""
    calls, kept = _sampled_unit_rows(panel, markers), np.ones(len(markers), bool)
    tags = (calls @ calls.T) ** 2 >= _INDEPENDENT_R_SQUARED
    for position in range(len(markers)):
        if kept[position]:
            kept[position + 1 :] &= ~tags[position, position + 1 :]
    return np.flatnonzero(kept)


def r_squared(factors: Factors, pairs: np.ndarray) -> np.ndarray:
    """Of the two factors' codes, for a modest number of pairs."""
    step = max(1, 2_000_000 // factors.n_subjects)
    parts = [np.empty(0)]
    for start in range(0, len(pairs), step):
        numbers, positions = np.unique(pairs[start : start + step], return_inverse=True)
        first, second = _unit_rows(factors.codes(numbers))[positions.reshape(-1, 2).T]
        parts.append(np.einsum("ps,ps->p", first, second) ** 2)
    return np.concatenate(parts)


def leaders(factors: Factors, pairs: np.ndarray, most: int) -> np.ndarray:
    """For pairs given best first, the row of the best pair that tags the same two loci.

    Pairs that follow none of the first `most` leaders get -1.
    """
    numbers, positions = np.unique(pairs, return_inverse=True)
    first, second = positions.reshape(-1, 2).T
    is_marker = factors.is_marker(numbers)
    calls = _sampled_unit_rows(factors.panel, numbers[is_marker])
    known: dict[int, np.ndarray] = {}

    def proxies(position: int) -> np.ndarray:
        if position not in known:
            known[position] = np.arange(len(numbers)) == position
            if is_marker[position]:
                known[position][is_marker] |= (calls @ calls[position]) ** 2 >= PROXY_R_SQUARED
        return known[position]

    leader_of, free = np.full(len(pairs), -1), np.arange(len(pairs))
    for _ in range(most):
        if not len(free):
            break
        one, other = proxies(first[free[0]]), proxies(second[free[0]])
        follows = (one[first[free]] & other[second[free]]) | (one[second[free]] & other[first[free]])
        leader_of[free[follows]] = free[0]
        free = free[~follows]
    return leader_of
