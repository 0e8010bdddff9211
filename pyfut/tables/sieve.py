"""Lists where an array matches a pattern, eight places at a time and without a branch to mispredict."""

import numpy as np

from pyfut.tables.compiler import inlined
from pyfut.tables.lanes import load_at, store_at

MESH = 8
# For each byte, where its set bits are and how many.
_BITS = np.arange(256)[:, None] >> np.arange(MESH) & 1
_PLACES, _N_PLACES = np.argsort(-_BITS, kind="stable").astype(np.uint32), _BITS.sum(axis=1, dtype=np.uint8)


def with_room(*shape: int) -> np.ndarray:
    """A sieve reads and writes a little past the end. The result is longer by that along its last axis."""
    return np.empty((*shape[:-1], shape[-1] + MESH), np.uint32)


@inlined
def n_matching(values: np.ndarray, first: int, pattern: int) -> int:
    """Among the MESH values from `first` on."""
    return _N_PLACES[np.uint8(load_at(values, first, MESH) == pattern)]


@inlined
def _append(bits: int, first: int, places: np.ndarray, end: np.uint64) -> np.uint64:
    store_at(places, end, load_at(_PLACES, bits * MESH, MESH) + first)
    return end + _N_PLACES[np.uint8(bits)]


@inlined
def sift(
    values: np.ndarray, start: int, stop: int, mask: int, pattern: int, places: np.ndarray, end: np.uint64
) -> np.uint64:
    """Write the matching places from `end` on, and return their new end."""
    n_left = (np.int64(stop) - start) % MESH
    last = np.int64(stop) - n_left
    for first in range(np.int64(start), last, MESH):
        end = _append(load_at(values, first, MESH) & mask == pattern, first, places, end)
    return _append((load_at(values, last, MESH) & mask == pattern) & (1 << n_left) - 1, last, places, end)
