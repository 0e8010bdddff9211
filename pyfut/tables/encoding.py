"""From a block of calls to tiles, with the missing calls drawn."""

from typing import NamedTuple

import numpy as np

from pyfut.tables.compiler import inlined, kernel, routine
from pyfut.tables.lanes import WIDTH, masked, store, zeros
from pyfut.tables.partitions import Folds
from pyfut.tables.random import random_below, random_bits
from pyfut.tables.tiles import BOTH_HALVES

_RANDOM_DONORS = 32


class Donors(NamedTuple):
    """Who may lend a call to whom: those of one's own stratum. A subject's records draw as its first."""

    key: np.uint64
    first_record: np.ndarray
    stratum_of: np.ndarray
    strata: Folds


@inlined
def _missing(word: int) -> int:
    """While a tile is being encoded, a missing call sets both of its bits."""
    return word & word >> WIDTH


@routine
def _drawn(source: np.ndarray, subject: int, wanted: int, donors: Donors) -> int:
    """Take each missing call from a random donor who has it: a draw from the stratum's genotype frequencies.

    A subject meets donors in the same order at every marker, so the draw keeps linkage disequilibrium and
    depends neither on which allele is counted nor on which other markers were selected.
    """
    record = donors.first_record[subject]
    key, stratum = random_bits(donors.key, record), donors.stratum_of[record]
    first, stop = np.int64(donors.strata.bounds[stratum]), np.int64(donors.strata.bounds[stratum + 1])
    attempt = word = 0
    while wanted:
        # A stratum that has next to no calls at a marker borrows from everyone.
        if attempt == _RANDOM_DONORS + 4 * (stop - first):
            first, stop = np.int64(0), np.int64(len(source))
        donor = donors.strata.order[first + random_below(key, attempt, stop - first)]
        lent = wanted & ~_missing(source[donor])
        word |= source[donor] & lent * BOTH_HALVES
        wanted, attempt = wanted ^ lent, attempt + 1
    return word


@routine
def _pack(calls: np.ndarray, planes: np.ndarray, words: np.ndarray) -> np.uint32:
    """Up to a tile's calls as words, and the lanes that lack any. Bytes are quicker to fill than words."""
    for plane in range(len(planes)):
        for column in range(len(words)):
            planes[plane, column] = 0
    for lane, marker in enumerate(calls):
        ones, twos, bit = planes[lane // 8], planes[2 + lane // 8], np.uint8(1 << lane % 8)
        for column in range(len(words)):
            call = marker[column]
            ones[column] |= bit if (call < 0) | (call == 1) else np.uint8(0)
            twos[column] |= bit if (call < 0) | (call > 1) else np.uint8(0)
    lacking = np.uint32(0)
    for column in range(len(words)):
        word = planes[0, column] | planes[1, column] << 8 | planes[2, column] << 16 | planes[3, column] << 24
        words[column], lacking = word, np.uint32(lacking | _missing(np.uint32(word)))
    return lacking


@kernel
def _encode(
    calls: np.ndarray,
    rows: np.ndarray,
    donors: Donors,
    most_missing: int,
    planes: np.ndarray,
    in_file_order: np.ndarray,
    source: np.ndarray,
    tiles: np.ndarray,
    n_missing: np.ndarray,
) -> None:
    for tile in range(len(tiles)):
        lacking, missing = (
            _pack(calls[tile * WIDTH : (tile + 1) * WIDTH], planes, in_file_order),
            zeros(np.int32),
        )
        for subject in range(len(rows)):
            source[subject] = in_file_order[rows[subject]]
        for subject in range(len(rows) if lacking else 0):
            missing += masked(_missing(source[subject]), zeros(np.int32) + 1)
        store(n_missing[tile], missing)
        words, kept = tiles[tile], (most_missing >= missing) & (missing > 0)
        for subject in range(len(rows)):
            words[subject] = source[subject] ^ _missing(source[subject]) * BOTH_HALVES
        for subject in range(len(rows) if kept else 0):
            if _missing(source[subject]) & kept:
                words[subject] |= _drawn(source, subject, _missing(source[subject]) & kept, donors)


def encode(
    calls: np.ndarray, rows: np.ndarray, donors: Donors, most_missing: int, tiles: np.ndarray
) -> np.ndarray:
    """Fill `tiles` from the given subjects' calls, and count each lane's missing calls.

    Calls are drawn only for markers that lack at most `most_missing`, which is below the number of subjects.
    """
    n_missing = np.empty((len(tiles), WIDTH), np.int32)
    in_file_order, source = np.empty(calls.shape[1], np.uint32), np.empty(len(rows), np.uint32)
    calls, planes = calls.view(), np.empty((4, calls.shape[1]), np.uint8)
    calls.flags.writeable = False  # one signature, hence one compilation, whatever the reader returns
    _encode(
        calls, rows.astype(np.uint32), donors, most_missing, planes, in_file_order, source, tiles, n_missing
    )
    return n_missing.reshape(-1)
