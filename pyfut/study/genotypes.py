"""Markers, and their calls served in blocks."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Protocol

import numpy as np

MISSING = -1
BLOCK_CELLS = 1 << 20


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


@dataclass(frozen=True)
class ArrayGenotypes:
    """Calls held in memory, as int8 (markers, subjects).

    Attributes:
        expected: The dosages from which the calls are best guesses, as float32 with NaN, if there are any.
    """

    calls: np.ndarray
    expected: np.ndarray | None = None

    @classmethod
    def of_dosages(cls, dosages: np.ndarray) -> "ArrayGenotypes":
        """From expected copies between 0 and 2, as (markers, subjects) with NaN where missing."""
        dosages = np.ascontiguousarray(dosages, np.float32)
        calls = np.rint(np.nan_to_num(dosages, nan=MISSING)).astype(np.int8)
        return cls(calls, dosages if (np.abs(dosages - calls) > 0).any() else None)

    def read(self, markers: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(self.calls[markers])


@dataclass(frozen=True)
class SelectedGenotypes:
    """Some markers (in increasing order) or some subjects of other genotypes, which stay where they are."""

    source: Genotypes
    markers: np.ndarray | None = None
    subjects: np.ndarray | None = None

    def read(self, markers: np.ndarray) -> np.ndarray:
        calls = self.source.read(markers if self.markers is None else self.markers[markers])
        return calls if self.subjects is None else calls.take(self.subjects, axis=1)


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

    def __len__(self) -> int:
        return len(self.names)

    def take(self, rows: np.ndarray) -> "Markers":
        return Markers(*(getattr(self, field.name)[rows] for field in fields(self)))
