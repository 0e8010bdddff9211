"""Markers, and their calls and dosages served in blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Protocol

import numpy as np

MISSING = -1
BLOCK_CELLS = 1 << 20
_CACHED_PARTS = 32  # such a part of a block stays in the processor's cache
_ROUNDING_ERROR = 1e-6


def blocks(count: int, cells_each: int) -> Iterator[slice]:
    """Slices of `count` items, each small enough for its temporaries to cost little memory."""
    step = max(1, BLOCK_CELLS // max(1, cells_each))
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


class Genotypes(Protocol):
    """Calls that may stay on disk. Safe to read from several threads."""

    def read(self, markers: np.ndarray) -> np.ndarray:
        """Copies of the counted allele, as C-contiguous int8 (markers, subjects); negative where missing.

        `markers` holds increasing row numbers. The caller does not change the result.
        """

    def load(self, markers: np.ndarray) -> "ArrayGenotypes":
        """The same calls, with whatever is known of their uncertainty."""
        return ArrayGenotypes(self.read(markers))


@dataclass(frozen=True)
class ArrayGenotypes(Genotypes):
    """Calls held in memory, as int8. Every array is (markers, subjects).

    Attributes:
        expected: The dosages for which the calls stand, as float32 with NaN, if there are any.
        heterozygous: The chance of exactly one copy, if more is known than the dosages.
        remoteness: In a cross, a grade of the distance to the subject's nearest typed marker; 0 if typed.
    """

    calls: np.ndarray
    expected: np.ndarray | None = None
    heterozygous: np.ndarray | None = None
    remoteness: np.ndarray | None = None

    @classmethod
    def of_dosages(cls, dosages: np.ndarray) -> "ArrayGenotypes":
        """From expected copies between 0 and 2, as (markers, subjects) with NaN where missing."""
        dosages = np.ascontiguousarray(dosages, np.float32)
        calls, is_fractional = np.empty(dosages.shape, np.int8), False
        for block in blocks(len(dosages), _CACHED_PARTS * dosages.shape[1]):
            nearest = np.rint(dosages[block])
            is_fractional = is_fractional or bool((np.abs(dosages[block] - nearest) > 0).any())
            calls[block] = np.fmax(nearest, np.full_like(nearest, MISSING), out=nearest)
        return cls(calls, dosages if is_fractional else None)

    @classmethod
    def joined(cls, parts: Sequence["ArrayGenotypes"]) -> "ArrayGenotypes":
        """The markers of each part in turn, of a study as it was read."""
        calls = np.vstack([part.calls for part in parts])
        if all(part.expected is None for part in parts):
            return cls(calls)
        return cls(calls, np.vstack([part.dosages() for part in parts]))

    def read(self, markers: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(self.calls[markers])

    def load(self, markers: np.ndarray) -> "ArrayGenotypes":
        return self.take(markers, axis=0)

    def take(self, positions: np.ndarray, axis: int) -> "ArrayGenotypes":
        others = (self.expected, self.heterozygous, self.remoteness)
        return ArrayGenotypes(
            self.calls.take(positions, axis),
            *(None if values is None else values.take(positions, axis) for values in others),
        )

    def flipped(self, which: np.ndarray) -> "ArrayGenotypes":
        """With the other allele counted at the markers where `which` is true."""
        calls = np.where(which[:, None] & (self.calls >= 0), 2 - self.calls, self.calls)
        if self.expected is None:
            return replace(self, calls=calls)
        return replace(self, calls=calls, expected=np.where(which[:, None], 2 - self.expected, self.expected))

    def dosages(self) -> np.ndarray:
        """Expected copies, as float32 with NaN, whether or not the calls are certain."""
        return (
            np.where(self.calls < 0, np.float32("nan"), self.calls)
            if self.expected is None
            else self.expected
        )

    def copies(self) -> np.ndarray:
        """Each marker's total, among the subjects who have it."""
        if self.expected is None:
            return np.maximum(self.calls, 0).sum(axis=1, dtype=np.int32)
        return np.nansum(self.expected, axis=1, dtype=float)

    def probabilities(self) -> np.ndarray:
        """Of 0, 1 and 2 copies, as (markers, 3, subjects) with NaN.

        A dosage alone is shared between the two genotypes on either side of it.
        """
        dosages = self.dosages().astype(float)
        one = 1 - np.abs(dosages - 1) if self.heterozygous is None else self.heterozygous.astype(float)
        probabilities = np.stack([1 - (dosages + one) / 2, one, (dosages - one) / 2], axis=1)
        return probabilities * (probabilities > _ROUNDING_ERROR)


@dataclass(frozen=True)
class SelectedGenotypes(Genotypes):
    """Some markers (in increasing order) or some subjects of other genotypes, which stay where they are."""

    source: Genotypes
    markers: np.ndarray | None = None
    subjects: np.ndarray | None = None

    def read(self, markers: np.ndarray) -> np.ndarray:
        calls = self.source.read(markers if self.markers is None else self.markers[markers])
        return calls if self.subjects is None else calls.take(self.subjects, axis=1)

    def load(self, markers: np.ndarray) -> ArrayGenotypes:
        loaded = self.source.load(markers if self.markers is None else self.markers[markers])
        return loaded if self.subjects is None else loaded.take(self.subjects, axis=1)


@dataclass(frozen=True)
class JoinedGenotypes(Genotypes):
    """The markers of several sources in turn, `sizes` from each, for the same subjects."""

    sources: Sequence[Genotypes]
    sizes: Sequence[int]

    def read(self, markers: np.ndarray) -> np.ndarray:
        return np.vstack([source.read(own) for source, own in self._shares(markers)])

    def load(self, markers: np.ndarray) -> ArrayGenotypes:
        return ArrayGenotypes.joined([source.load(own) for source, own in self._shares(markers)])

    def _shares(self, markers: np.ndarray) -> list[tuple[Genotypes, np.ndarray]]:
        starts = np.cumsum([0, *self.sizes[:-1]])
        shares = zip(
            self.sources, starts, np.split(markers, np.searchsorted(markers, starts[1:])), strict=True
        )
        return [(source, own - start) for source, start, own in shares if len(own) or not len(markers)]


@dataclass(frozen=True)
class Markers:
    """What is known of each marker, as parallel arrays. Unknown text is "" and an unknown number NaN."""

    names: np.ndarray
    counted: np.ndarray
    other: np.ndarray
    chromosomes: np.ndarray
    base_pairs: np.ndarray
    centimorgans: np.ndarray

    @classmethod
    def unmapped(cls, names: np.ndarray) -> "Markers":
        """Markers of which only the names are known."""
        text, number = np.full(len(names), "", dtype=object), np.full(len(names), np.nan)
        return cls(np.asarray(names, dtype=object), text, text, text, number, number)

    @classmethod
    def joined(cls, parts: Sequence["Markers"]) -> "Markers":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.names)

    def take(self, rows: np.ndarray) -> "Markers":
        return Markers(*(getattr(self, field.name)[rows] for field in fields(self)))
