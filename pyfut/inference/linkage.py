"""Which markers are linked, and which pairs tag the same loci."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from pyfut.cohort.factors import Factors
from pyfut.study import blocks

# Markers this near can tag one haplotype without being correlated.
NEAR_BASE_PAIRS = 25_000_000
NEAR_CENTIMORGANS = 25
PROXY_R_SQUARED = 0.5
# The least r² that makes a pair linked. Across chromosomes, ancestry and the sampling of cases cause some.
_SAME_CHROMOSOME, _UNMAPPED, _OTHER_CHROMOSOME = 0.01, 0.05, 0.2
_BEYOND_CHANCE = 15.1  # chi-square at p = 0.0001
_PROXY_SUBJECTS = 4_096
_NEIGHBOURS_SAMPLED, _FEWEST_NEIGHBOURS, _STRAY_NEIGHBOURS = 100, 50, 0.03
TAG_R_SQUARED = 0.97
_TAG_BLOCK, _TAG_REACH = 192, 64


@dataclass(frozen=True)
class Linkage:
    """Map positions by factor number; -1 and NaN where unknown, as for the environment.

    Attributes:
        is_cross: Whether there are two founders. Markers that lie near each other are then correlated.
    """

    chromosomes: np.ndarray
    base_pairs: np.ndarray
    centimorgans: np.ndarray
    n_markers: int
    n_subjects: int
    is_cross: bool

    @classmethod
    def of(cls, factors: Factors) -> "Linkage":
        if factors not in _KNOWN:
            _KNOWN[factors] = cls._judged(factors)
        return _KNOWN[factors]

    @classmethod
    def _judged(cls, factors: Factors) -> "Linkage":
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
        return cls(
            chromosomes,
            base_pairs,
            centimorgans,
            len(markers),
            factors.n_subjects,
            _is_cross(factors, chromosomes, base_pairs),
        )

    def linked(self, pairs: np.ndarray, r_squared: np.ndarray) -> np.ndarray:
        """Linked markers are correlated, or on one chromosome and not known to be far apart."""
        first, second = pairs.T
        mapped = (self.chromosomes[first] >= 0) & (self.chromosomes[second] >= 0)
        together = mapped & (self.chromosomes[first] == self.chromosomes[second])
        distances = np.fmin(
            np.inf
            if self.is_cross
            else np.abs(self.base_pairs[first] - self.base_pairs[second]) / NEAR_BASE_PAIRS,
            np.abs(self.centimorgans[first] - self.centimorgans[second]) / NEAR_CENTIMORGANS,
        )
        near = ~(distances > 1)
        least = np.where(together, _SAME_CHROMOSOME, np.where(mapped, _OTHER_CHROMOSOME, _UNMAPPED))
        correlated = _are_correlated(r_squared, least, self.n_subjects)
        return (second < self.n_markers) & ((together & near) | correlated)

    def holds_linked(self, factors: Factors, pairs: np.ndarray) -> np.ndarray:
        """Whether any of each term's pairs is linked. They are (terms, pairs, 2)."""
        distinct, positions = np.unique(pairs.reshape(-1, 2), axis=0, return_inverse=True)
        is_linked = self.linked(distinct, r_squared(factors, distinct))
        return np.logical_or.reduce(is_linked[positions.reshape(pairs.shape[:2])], axis=1)


_KNOWN: WeakKeyDictionary[Factors, Linkage] = WeakKeyDictionary()


def _are_correlated(squares: np.ndarray, least: np.ndarray | float, n_subjects: int) -> np.ndarray:
    return squares >= np.maximum(least, min(_BEYOND_CHANCE / n_subjects, 0.8))


def _is_cross(factors: Factors, chromosomes: np.ndarray, base_pairs: np.ndarray) -> bool:
    """With more than two founders, many neighbouring markers tell different ones apart, however near.

    Markers picked from a few haplotype blocks hide that, except across the gaps between the blocks.
    """
    markers = np.flatnonzero(factors.panel.usable & (chromosomes[: len(factors.panel)] >= 0))
    starts = np.flatnonzero(np.diff(chromosomes[markers]) == 0)
    if len(starts) < _FEWEST_NEIGHBOURS:
        return False
    neighbours = np.column_stack([markers[starts], markers[starts + 1]])
    squares = r_squared(factors, neighbours[:: -(-len(starts) // _NEIGHBOURS_SAMPLED)])
    if np.mean(squares < PROXY_R_SQUARED) > _STRAY_NEIGHBOURS:
        return False
    gaps = np.ptp(base_pairs[neighbours], axis=1)
    widest = neighbours[np.argsort(-gaps, kind="stable")[:_NEIGHBOURS_SAMPLED]]
    return bool(_are_correlated(r_squared(factors, widest), _SAME_CHROMOSOME, factors.n_subjects).all())


def unit_rows(
    factors: Factors, numbers: np.ndarray, values: Sequence[int] = (0, 1, 2), most: int = _PROXY_SUBJECTS
) -> np.ndarray:
    """Each factor's `values` by level, centred and of unit length, in up to `most` subjects spread evenly."""
    some = slice(None, None, -(-factors.n_subjects // most))
    is_marker, rows = (
        factors.is_marker(numbers),
        np.empty((len(numbers), len(range(factors.n_subjects)[some])), np.float32),
    )
    markers = np.flatnonzero(is_marker)
    for part in blocks(len(markers), factors.n_subjects):
        table = np.tile(values, (len(markers[part]), 1))
        rows[markers[part]] = factors.panel.tiles.valued(numbers[markers[part]], table)[:, some]
    rows[~is_marker] = factors.exposures.codes[numbers[~is_marker] - len(factors.panel), some]
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.maximum(np.sqrt(np.vecdot(rows, rows)), np.float32(1e-3))[:, None]
    return rows


def r_squared(factors: Factors, pairs: np.ndarray) -> np.ndarray:
    """Of the two factors' codes, for a modest number of pairs."""
    parts = [
        np.vecdot(*(unit_rows(factors, side) for side in pairs[part].T))
        for part in blocks(len(pairs), _PROXY_SUBJECTS)
    ]
    return np.concatenate([np.empty(0), *parts]) ** 2


class Overlaps:
    """How far some pairs tag the same two loci as one of them."""

    def __init__(self, factors: Factors, pairs: np.ndarray) -> None:
        numbers, positions = np.unique(pairs, return_inverse=True)
        self._positions, self._rows = (
            positions.reshape(-1, 2),
            unit_rows(factors, numbers, most=_PROXY_SUBJECTS // 4),
        )
        self._is_marker = factors.is_marker(numbers)

    def _squares(self, row: int) -> np.ndarray:
        own = self._positions[row]
        squares = (self._rows[own] @ self._rows.T) ** 2 * np.outer(self._is_marker[own], self._is_marker)
        squares[[0, 1], own] = 1
        return squares

    def near(self, row: int, least: float, among: np.ndarray) -> np.ndarray:
        """Whether each of some pairs has at least this r² with both of this one's factors."""
        (one, other), (first, second) = self._squares(row) >= least, self._positions[among].T
        return (one[first] & other[second]) | (one[second] & other[first])

    def with_pair(self, row: int) -> np.ndarray:
        """Each pair's two r² with this one's factors, the lower first, matched the way that fits better."""
        squares = self._squares(row)
        straight, crossed = (
            np.array([squares[0, first], squares[1, second]])
            for first, second in (self._positions.T, self._positions.T[::-1])
        )
        return np.sort(np.where(straight.prod(axis=0) >= crossed.prod(axis=0), straight, crossed), axis=0)


def leaders(factors: Factors, pairs: np.ndarray, most: int, least: float = PROXY_R_SQUARED) -> np.ndarray:
    """For pairs given best first, the row of the best pair that tags the same two loci.

    Pairs that follow none of the first `most` leaders get -1.
    """
    overlaps, leader_of = Overlaps(factors, pairs), np.full(len(pairs), -1)
    free = np.arange(len(pairs))
    for _ in range(most):
        if not len(free):
            break
        follows = overlaps.near(free[0], least, free)
        leader_of[free[follows]], free = free[0], free[~follows]
    return leader_of


def tags(factors: Factors) -> np.ndarray:
    """The usable markers, less each that a tag shortly before it nearly repeats."""
    markers = np.flatnonzero(factors.panel.usable)
    is_tag = np.ones(len(markers), bool)
    for start in range(0, len(markers), _TAG_BLOCK):
        first = max(0, start - _TAG_REACH)
        rows = unit_rows(factors, markers[first : start + _TAG_BLOCK])
        repeats = np.tril((rows @ rows.T) ** 2 >= TAG_R_SQUARED, -1)
        for place in start - first + np.flatnonzero(repeats[start - first :].any(axis=1)):
            is_tag[first + place] = not (repeats[place] & is_tag[first : first + len(rows)]).any()
    return markers[is_tag]
