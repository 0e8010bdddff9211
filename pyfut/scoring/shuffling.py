"""Which subjects may exchange scores under the null hypothesis, and the shuffles that follow."""

from typing import NamedTuple

import numpy as np

from pyfut.study.labels import cross
from pyfut.tables.compiler import inlined, kernel
from pyfut.tables.random import random_below, random_bits, stream_key

_MOST_BANDS = 10
_SMALLEST_MEAN_STRATUM = 20


def fitted_strata(fitted: np.ndarray, clusters: np.ndarray | None, divisions: int = 1) -> np.ndarray:
    """The levels of the null model's fitted value, or its deciles where it has many.

    Deciles are of the cluster's mean, since clusters whose members all lay in different bands could
    hardly ever be exchanged. Bands are fewer where other `divisions` leave few subjects to each.
    """
    levels, strata = np.unique(fitted, return_inverse=True)
    if len(levels) <= max(_MOST_BANDS, len(fitted) // _SMALLEST_MEAN_STRATUM if clusters is None else 0):
        return strata
    if clusters is not None:
        fitted = (np.bincount(clusters, fitted) / np.bincount(clusters))[clusters]
    bands = min(_MOST_BANDS, max(2, len(fitted) // divisions // 5))
    cuts = np.quantile(fitted, np.arange(1, bands) / bands, method="lower")
    return cross(np.searchsorted(cuts, fitted))


class Shuffler(NamedTuple):
    """Each row (start, count, size) of `pools` is a run of `members` in which blocks change places."""

    key: np.uint64
    members: np.ndarray
    pools: np.ndarray

    @classmethod
    def plan(cls, strata: np.ndarray, clusters: np.ndarray | None, seed: int) -> "Shuffler":
        """Shuffle within strata; or within clusters, and whole clusters of the same size and strata."""
        if clusters is None:
            members = np.argsort(strata, kind="stable")
            pools = _runs(strata[members])
        else:
            kinds = _cluster_kinds(strata, clusters)[clusters]
            members = np.lexsort((strata, clusters, kinds))
            whole = _runs(kinds[members])
            whole[:, 2] = np.bincount(clusters)[clusters[members[whole[:, 0]]]]
            whole[:, 1] //= whole[:, 2]
            pools = np.concatenate([_runs(cross(clusters, strata)[members]), whole])
        return cls(stream_key(seed, "permutations"), members.astype(np.uint32), pools[pools[:, 1] > 1])

    def shuffled(self, scores: np.ndarray, start: int, stop: int) -> np.ndarray:
        """Permutations `start` to `stop` of the scores, one in each row."""
        rows = np.empty((stop - start, len(scores)))
        rows[:] = scores
        _shuffle(self, start, rows)
        return rows

    @property
    def is_idle(self) -> bool:
        return not len(self.pools)


class Coins(NamedTuple):
    """One coin for each family reverses all its scores, as if the other alleles had been passed on."""

    key: np.uint64
    families: np.ndarray
    is_idle: bool = False

    @classmethod
    def plan(cls, families: np.ndarray, seed: int) -> "Coins":
        return cls(stream_key(seed, "transmissions"), families.astype(np.uint32))

    def shuffled(self, scores: np.ndarray, start: int, stop: int) -> np.ndarray:
        rows = np.empty((stop - start, len(scores)))
        rows[:] = scores
        _toss(self, start, rows)
        return rows


def _runs(labels: np.ndarray) -> np.ndarray:
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    return np.column_stack([starts, np.diff(starts, append=len(labels)), np.ones_like(starts)])


def _cluster_kinds(strata: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Clusters are of one kind when they have the same number of members in each stratum."""
    by_cluster = np.split(strata[np.lexsort((strata, clusters))], np.cumsum(np.bincount(clusters))[:-1])
    kinds: dict[bytes, int] = {}
    return np.array([kinds.setdefault(makeup.tobytes(), len(kinds)) for makeup in by_cluster])


@inlined
def _swap(row: np.ndarray, members: np.ndarray, first: int, second: int) -> None:
    one, other = members[np.uint32(first)], members[np.uint32(second)]
    row[one], row[other] = row[other], row[one]


@kernel
def _shuffle(shuffler: Shuffler, first_permutation: int, rows: np.ndarray) -> None:
    for index in range(len(rows)):
        key, row, draws = random_bits(shuffler.key, first_permutation + index), rows[index], 0
        for pool in range(len(shuffler.pools)):
            start, count, size = shuffler.pools[pool, 0], shuffler.pools[pool, 1], shuffler.pools[pool, 2]
            for block in range(1, count):
                partner = random_below(key, draws + block, block + 1)
                if size == 1:
                    _swap(row, shuffler.members, start + block, start + partner)
                    continue
                for offset in range(start, start + size):
                    _swap(row, shuffler.members, offset + block * size, offset + partner * size)
            draws += count


@kernel
def _toss(coins: Coins, first_draw: int, rows: np.ndarray) -> None:
    for index in range(len(rows)):
        key, row = random_bits(coins.key, first_draw + index), rows[index]
        for record in range(len(row)):
            row[record] *= 2 * random_below(key, coins.families[record], 2) - 1
