"""What a scan keeps of its pairs' tests, for the genome-by-genome heat map."""

from collections.abc import Collection
from math import log

import numpy as np

from pyfut.cohort.factors import Factors
from pyfut.inference.single_markers import best_few
from pyfut.inference.tails import log_p_values
from pyfut.inference.term_tests import interaction_tests
from pyfut.inference.tested_pairs import TestedPairs
from pyfut.methods.scan.genome import MOST_NAMED, GenomeAxis
from pyfut.methods.scan.kernels import INTERACTION, PRODUCT
from pyfut.methods.scan.profile import Profiler
from pyfut.methods.scan.search import LINKED, pairs_of
from pyfut.results.pictures import PairMap
from pyfut.results.pooling import FEWEST

_BINS, _MOST_CELLS, _MOST_RETESTED = 100, 1_500, 200
# A cell that outshines all but so many by chance gets the full test.
_BY_CHANCE = 10
_SCREENED = 10_000


def pair_map(
    profiler: Profiler,
    tested: TestedPairs,
    rows: np.ndarray,
    n_pairs: int,
    named: Collection[int],
    threads: int | None,
) -> PairMap:
    """From the unlinked pairs that were `tested` in full, and the screen's `rows` for the others."""
    factors, axis = tested.cohort.factors, profiler.axis
    bin_of, sizes = _bins(factors, axis)

    def cells_of(pairs: np.ndarray) -> np.ndarray:
        return np.sort(bin_of[pairs]) @ [sum(sizes), 1]

    def codes(pairs: np.ndarray) -> np.ndarray:
        return np.sort(pairs) @ [len(factors), 1]

    rows = rows[(rows[:, LINKED] == 0) & _may_be_shown(factors, pairs_of(rows))]
    pairs, log_p = pairs_of(rows), _quick_log_p(factors, rows, profiler.n_components)
    best = _best_of_each(cells_of(pairs), log_p)
    best = best[~np.isin(codes(pairs[best]), codes(tested.pairs))]
    pairs, log_p, bar = pairs[best], log_p[best], log(min(1, _BY_CHANCE / max(n_pairs, 1)))
    # The screen's scale is not the link's, and its tails are rough.
    strong, log_p = best_few(-log_p, min(_MOST_RETESTED, int((log_p < bar).sum()))), np.maximum(log_p, bar)
    if len(strong):
        again = interaction_tests(tested.cohort, tested.scales[0], pairs[strong], threads, is_sized=False)
        log_p[strong] = again.log_p.min(axis=1)
    is_shown = _may_be_shown(factors, tested.pairs) | np.isin(tested.pairs, list(named)).all(axis=1)
    cells = cells_of(np.vstack([pairs, tested.pairs[is_shown]]))
    log_p = np.minimum(np.append(log_p, tested.log_p[0][is_shown]), 0)
    best = _best_of_each(cells, log_p)
    # The screen lists no weaker pairs, so those that were tested all the same would stand out.
    best = best[log_p[best] <= log(_SCREENED / max(n_pairs, 1))]
    best = np.sort(best[best_few(-log_p[best].round(6), _MOST_CELLS)])
    first, second = np.divmod(cells[best], sum(sizes))
    placed = factors.searched if len(factors.searched) <= MOST_NAMED else sorted(named)
    return PairMap(
        blocks=[one.name for one in axis.chromosomes] + [one.name for one in factors.exposures.factors],
        sizes=sizes,
        bins={factors.name(number): int(bin_of[number]) for number in placed},
        first=first.tolist(),
        second=second.tolist(),
        strengths=((log_p[best] / -log(10)).round(1) + 0.0).tolist(),
    )


def _bins(factors: Factors, axis: GenomeAxis) -> tuple[np.ndarray, list[int]]:
    """Each factor's bin, and the number of bins in each chromosome and exposure."""
    bin_of, sizes, n_usable = np.zeros(len(factors), np.int64), list[int](), int(factors.panel.usable.sum())
    for number in range(len(axis.chromosomes)):
        markers = np.flatnonzero(axis.chromosome_of == number)
        markers = markers[np.argsort(axis.positions[markers], kind="stable")]
        size = min(len(markers), -(-_BINS * len(markers) // n_usable))
        bin_of[markers] = sum(sizes) + np.arange(len(markers)) * size // len(markers)
        sizes.append(size)
    n_exposures = len(factors.exposures.factors)
    bin_of[len(factors.panel) :] = sum(sizes) + np.arange(n_exposures)
    return bin_of, sizes + [1] * n_exposures


def _may_be_shown(factors: Factors, pairs: np.ndarray) -> np.ndarray:
    """Not where so few would carry both rarer levels that the test is their trait."""
    commonest = [np.bincount(codes).max() for codes in factors.exposures.codes]
    others = factors.n_subjects - np.append(factors.panel.counts.max(axis=0), commonest)
    return np.asarray(others[pairs].prod(axis=1) >= FEWEST * factors.n_subjects)


def _quick_log_p(factors: Factors, rows: np.ndarray, n_components: int) -> np.ndarray:
    """The better of the product and the cells, which share the error rate unless they are one test."""
    df = (factors.n_present(pairs_of(rows)) - 1).prod(axis=1)
    both = [
        log_p_values(rows[:, INTERACTION].astype(float), df * n_components),
        log_p_values(rows[:, PRODUCT].astype(float), n_components),
    ]
    return np.min(both, axis=0) + np.where(df > 1, log(2), 0)


def _best_of_each(cells: np.ndarray, log_p: np.ndarray) -> np.ndarray:
    order = np.argsort(log_p, kind="stable")
    return order[np.unique(cells[order], return_index=True)[1]]
