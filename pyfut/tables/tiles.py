"""Calls at two bits each, in tiles of sixteen markers, held in memory or in a temporary file."""

import os
import tempfile
import weakref
from contextlib import suppress
from math import prod
from mmap import mmap
from pathlib import Path

import numpy as np

from pyfut.errors import LimitError
from pyfut.study import blocks
from pyfut.tables.compiler import kernel
from pyfut.tables.lanes import WIDTH
from pyfut.tables.partitions import lane_masks

BOTH_HALVES = 1 | 1 << WIDTH
"""Times some lanes' bits, this sets them in both halves of a word."""

_BLOCK_WORDS = 2_000_000


def _remove(path: str, owner: int) -> None:
    if os.getpid() == owner:  # a forked child must leave its parent's file alone
        with suppress(OSError):
            os.unlink(path)


class Tiles:
    """`words` is uint32 (tile, subject): the low half marks lanes with one copy, the high half two."""

    def __init__(self, n_tiles: int, n_subjects: int, budget: int) -> None:
        self.shape, self.budget = (n_tiles, n_subjects), budget
        self._path: str | None = None
        self._mapping: mmap | None = None
        if 4 * prod(self.shape) <= budget:
            self.words = np.empty(self.shape, np.uint32)
            return
        descriptor, self._path = tempfile.mkstemp(prefix="pyfut-", suffix=".tiles")
        try:
            with open(descriptor, "wb") as file:
                # Real zeros, not a sparse file: a full disk must fail here and not as a crash later.
                for _ in range(n_tiles):
                    file.write(bytes(4 * n_subjects))
            self._map()
        except OSError as error:
            raise LimitError(
                f"The genotypes exceed `memory`, and {Path(self._path).parent} cannot hold them: "
                f"{error.strerror}. Raise `memory`, or set TMPDIR to a larger folder."
            ) from None
        finally:
            # The mapping outlives these tiles in any view of them, and Windows removes no mapped file.
            weakref.finalize(
                self if self._mapping is None else self._mapping, _remove, self._path, os.getpid()
            )

    def _map(self) -> None:
        with open(str(self._path), "r+b") as file:
            self._mapping = mmap(file.fileno(), 0)
        self.words = np.frombuffer(self._mapping, np.uint32).reshape(self.shape)

    def __getstate__(self) -> dict[str, object]:
        """A worker gets the words themselves, or the name of their file."""
        return self.__dict__ | ({"_mapping": None, "words": None} if self._path else {})

    def __setstate__(self, state: dict[str, object]) -> None:
        self.__dict__.update(state)
        if self._path:
            self._map()
        else:
            self.words = np.require(self.words, requirements=["C", "A"])
        self.frozen()

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def block_size(self) -> int:
        """Tiles to take at a time: few enough that a kernel returns promptly and memory stays small."""
        in_words = _BLOCK_WORDS // self.shape[1]
        # Long tiles come in larger blocks, since each block sorts the subjects anew.
        return max(1, min(in_words, 1024), min(8 * in_words, 64))

    def release(self) -> None:
        """Hand the pages of the temporary file back to the system after a block of work."""
        if self._mapping is not None and hasattr(self._mapping, "madvise"):
            from mmap import MADV_DONTNEED

            self._mapping.madvise(MADV_DONTNEED)

    def calls(self, markers: np.ndarray, subjects: slice = slice(None)) -> np.ndarray:
        """Copies of the counted allele, as int8 (markers, subjects)."""
        calls = np.empty((len(markers), len(range(self.shape[1])[subjects])), np.int8)
        for rows in blocks(*calls.shape):
            tiles, lanes = np.divmod(markers[rows], WIDTH)
            bits = self.words[tiles, subjects] >> lanes.astype(np.uint32)[:, None]
            calls[rows] = bits & 1 | bits >> WIDTH - 1 & 2
            self.release()
        return calls

    def valued(self, markers: np.ndarray, values: np.ndarray, subjects: slice = slice(None)) -> np.ndarray:
        """Each call as its marker's value for that genotype, in single precision: (markers, subjects)."""
        start, stop, _ = subjects.indices(self.shape[1])
        valued = np.empty((len(markers), stop - start), np.float32)
        _look_up(
            self.words, np.ascontiguousarray(markers), np.ascontiguousarray(values, np.float32), start, valued
        )
        self.release()
        return valued

    def write(self, lane: int, calls: np.ndarray) -> None:
        """Fill an empty lane."""
        bits = np.array([0, 1, 1 << WIDTH], np.uint32) << lane % WIDTH
        self.words[lane // WIDTH] |= bits[calls.astype(np.int8)]

    def frozen(self) -> "Tiles":
        """These tiles, which nobody can change from now on."""
        self.words.flags.writeable = False
        return self

    def take(self, markers: np.ndarray) -> "Tiles":
        """New tiles that hold some markers side by side, within what these leave of the budget."""
        left = self.budget - (0 if self._path else self.words.nbytes)
        taken = Tiles(tiles_for(len(markers)), self.shape[1], left)
        taken.words[:] = 0
        _copy_lanes(self.words, markers, taken.words)
        self.release()
        return taken.frozen()


@kernel
def _copy_lanes(tiles: np.ndarray, markers: np.ndarray, copies: np.ndarray) -> None:
    for lane in range(len(markers)):
        source, target = tiles[markers[lane] // WIDTH], copies[lane // WIDTH]
        down, up = markers[lane] % WIDTH, lane % WIDTH
        for subject in range(len(source)):
            target[subject] |= (source[subject] >> down & BOTH_HALVES) << up


@kernel
def _look_up(
    tiles: np.ndarray, markers: np.ndarray, values: np.ndarray, start: int, valued: np.ndarray
) -> None:
    for row in range(len(markers)):
        words, target = tiles[markers[row] // WIDTH, start:], valued[row]
        one, two = lane_masks(markers[row])
        without, with_one, with_two = values[row, 0], values[row, 1], values[row, 2]
        for subject in range(len(target)):
            word = words[subject]
            target[subject] = (
                with_two if np.uint32(word & two) else with_one if np.uint32(word & one) else without
            )


def tiles_for(n_markers: int) -> int:
    return -(-n_markers // WIDTH)


def lane_bits(chosen: np.ndarray) -> np.ndarray:
    """One 16-bit word per tile, from one truth value per marker."""
    padded = np.zeros(tiles_for(len(chosen)) * WIDTH, bool)
    padded[: len(chosen)] = chosen
    return np.packbits(padded, bitorder="little").view("<u2")
