"""Random effects, each known by the correlation that it gives the subjects."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple, Protocol

import numpy as np

from pyfut.execution import check_cancelled, in_threads
from pyfut.scoring.mixed.triangular import add_products
from pyfut.tables.tiles import Tiles

_MARKERS_AT_A_TIME = 512
_SUBJECTS_AT_A_TIME = 2_048
# With less of the genome than this, the rest no longer shows who is related.
_LEAST_SHARE_KEPT = 1 / 3
# Components are dropped while each is this weak beside the noise, and all are this share of the kinship.
_WEAK_COMPONENT, _MOST_DROPPED = 0.1, 0.02
_MOST_COMPONENTS_PER_SUBJECT = 0.5


class RandomEffect(Protocol):
    @property
    def name(self) -> str: ...

    def times(self, rows: np.ndarray) -> np.ndarray: ...

    def matrix(self) -> np.ndarray:
        """The correlations, in a new array."""


@dataclass(frozen=True, eq=False)
class SharedEffect:
    """One value for all who have the same label: a family, a cage, or a subject's records.

    With `values` of unit mean square, it is a slope on them.
    """

    name: str
    labels: np.ndarray
    values: np.ndarray | float = 1.0

    def times(self, rows: np.ndarray) -> np.ndarray:
        sums = (np.bincount(self.labels, row * self.values)[self.labels] for row in rows)
        return np.array([row * self.values for row in sums], np.float32)

    def matrix(self) -> np.ndarray:
        matrix = (self.labels[:, None] == self.labels).astype(np.float32)
        if np.ndim(self.values):
            matrix *= np.outer(self.values, self.values)
        return matrix


@dataclass(frozen=True, eq=False)
class MatrixKinship:
    """A kinship that the user gave; `rows` holds each subject's row of it."""

    values: np.ndarray
    rows: np.ndarray
    name: str = "kinship"

    @cached_property
    def _scale(self) -> np.float32:
        """Makes the mean variance 1 once the subjects' mean is taken out, as in GEMMA's heritability."""
        shares = np.bincount(self.rows, minlength=len(self.values)).astype(np.float32) / len(self.rows)
        return np.float32(1 / (shares @ self.values.diagonal() - shares @ self.values @ shares))

    def times(self, rows: np.ndarray) -> np.ndarray:
        gathered = np.array([np.bincount(self.rows, row, len(self.values)) for row in rows], np.float32)
        return (gathered @ self.values)[:, self.rows] * self._scale

    def matrix(self) -> np.ndarray:
        return self.values[np.ix_(self.rows, self.rows)] * self._scale


class Components(NamedTuple):
    """A kinship as `rows.T @ rows`, and a `remainder` that passes for noise.

    `markers` holds, for each row, one marker of the chromosome that it comes from.
    """

    rows: np.ndarray
    markers: np.ndarray
    remainder: float


@dataclass(frozen=True, eq=False)
class MarkerKinship:
    """The mean product of standardised genotypes, which stay packed.

    Attributes:
        values: Each marker's three genotypes, standardised.
        chromosomes: A number for each marker's chromosome.
    """

    tiles: Tiles
    markers: np.ndarray
    values: np.ndarray
    chromosomes: np.ndarray
    threads: int | None
    name: str = "kinship"

    def standardised(self, which: np.ndarray | slice, subjects: slice = slice(None)) -> np.ndarray:
        return self.tiles.valued(self.markers[which], self.values[which], subjects)

    def kept(self, left_out: Collection[int]) -> np.ndarray:
        """The markers off some chromosomes; or all, if those would be too few."""
        kept = ~np.isin(self.chromosomes, list(left_out))
        return kept | (kept.mean() < _LEAST_SHARE_KEPT)

    def times(self, rows: np.ndarray, kept: np.ndarray | None = None) -> np.ndarray:
        """`kept` marks the markers to use, for all rows or for each."""
        kept = np.ones((1, len(self.markers)), bool) if kept is None else np.atleast_2d(kept)
        groups, parts = (
            _slices(rows.shape[1], _SUBJECTS_AT_A_TIME),
            _slices(len(self.markers), _MARKERS_AT_A_TIME),
        )

        def gathered(markers: slice) -> np.ndarray:
            return reduce(
                np.add, (rows[:, subjects] @ self.standardised(markers, subjects).T for subjects in groups)
            )

        def spread(subjects: slice) -> np.ndarray:
            return reduce(
                np.add, (effects[:, markers] @ self.standardised(markers, subjects) for markers in parts)
            )

        effects = np.hstack(in_threads(gathered, parts, self.threads))
        effects *= kept / kept.sum(axis=1, keepdims=True)
        return np.hstack(in_threads(spread, groups, self.threads))

    def blocks(self, which: np.ndarray) -> Iterator[np.ndarray]:
        return (self.standardised(which[part]) for part in _slices(len(which), 4 * _MARKERS_AT_A_TIME))

    @cached_property
    def components(self) -> Components | None:
        """The principal ones of each stretch of a chromosome; None unless far fewer than the subjects."""
        by_chromosome = (np.flatnonzero(self.chromosomes == number) for number in np.unique(self.chromosomes))
        stretches = [
            part
            for some in by_chromosome
            for part in np.array_split(some, -(-len(some) // _MARKERS_AT_A_TIME))
        ]
        stretches.sort(key=len, reverse=True)
        most, first = _MOST_COMPONENTS_PER_SUBJECT * self.tiles.shape[1], self._principal(stretches[0])
        if len(first) / len(stretches[0]) * len(self.markers) > most:
            return None
        parts = [first, *in_threads(self._principal, stretches[1:], self.threads)]
        rows = np.vstack(parts)
        markers = np.repeat([stretch[0] for stretch in stretches], list(map(len, parts)))
        remainder = max(0.0, 1 - float(np.vecdot(rows, rows).sum(dtype=float)) / rows.shape[1])
        return Components(rows, markers, remainder) if len(rows) <= most else None

    def _principal(self, stretch: np.ndarray) -> np.ndarray:
        rows = self.standardised(stretch) / np.float32(len(self.markers) ** 0.5)
        strengths, directions = np.linalg.eigh(rows @ rows.T)
        is_dropped = (strengths < _WEAK_COMPONENT) & (strengths.cumsum() <= _MOST_DROPPED * strengths.sum())
        return directions[:, ~is_dropped].T @ rows

    @cached_property
    def _matrix(self) -> np.ndarray:
        def triangle(which: np.ndarray) -> np.ndarray:
            sums = np.zeros((self.tiles.shape[1],) * 2, np.float32)
            for block in self.blocks(which):
                check_cancelled()
                add_products(sums, 1 / len(self.markers), block)
            return sums

        upper, other = in_threads(triangle, np.array_split(np.arange(len(self.markers)), 2), self.threads)
        upper += other
        np.add(upper, upper.T, out=other)
        np.fill_diagonal(other, upper.diagonal())
        return other

    def matrix(self) -> np.ndarray:
        return self._matrix.copy()


@dataclass(frozen=True, eq=False)
class Epistasis:
    """What many small interactions give relatives in common: the square of their kinship.

    A subject's own part stays with the noise, from which it could not be told.
    """

    kinship: RandomEffect
    name: str = "epistasis"

    def times(self, rows: np.ndarray) -> np.ndarray:
        return rows @ self.matrix()

    def matrix(self) -> np.ndarray:
        matrix = self.kinship.matrix()
        matrix *= matrix
        np.fill_diagonal(matrix, 0)
        return matrix


def _slices(length: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, length, size)]
