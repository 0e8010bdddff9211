"""Each marker on its own: sums by genotype, the tests that they give, and genomic inflation."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyfut.cohort.panel import Panel
from pyfut.cohort.structure import MEDIAN_CHI_SQUARE
from pyfut.execution import Runner
from pyfut.scoring.null_model import NullModel
from pyfut.tables.cells import marker_tables
from pyfut.tables.lanes import WIDTH
from pyfut.tables.packing import CountedScores
from pyfut.tables.partitions import Folds
from pyfut.tables.tiles import Tiles

FEWEST_MARKERS_FOR_INFLATION = 200
CODING_SHARES = np.array([0.85, 0.05, 0.05, 0.05])
"""Of a marker's error rate, for each of CODINGS."""
CODINGS = {"additive": (0, 1, 2), "dominant": (0, 1, 1), "recessive": (0, 0, 1), "heterozygote": (0, 1, 0)}


def genotype_sums(
    tiles: Tiles, counted: CountedScores, threads: int | None = 1, some: slice = slice(None)
) -> np.ndarray:
    """Sums of each row of scores, as (row, genotype, lane), for `some` of the tiles."""
    words, everyone = tiles.words[some], Folds.single(tiles.shape[1])

    def block(_: None, start: int, stop: int) -> np.ndarray:
        tables = marker_tables(words[start:stop], counted.values, everyone)
        tiles.release()
        return counted.unpack(tables[:, 0])[1].T

    with Runner(threads) as runner:
        return runner.collect("single markers", block, None, len(words), tiles.block_size).T


def chi_squares(counts: np.ndarray, sums: np.ndarray, damping: float = 0.0) -> np.ndarray:
    """Score statistics of standardised scores under each coding, as (..., coding, marker).

    `damping` adds that many subjects' worth of variance, so that one outlier cannot make a rare genotype win.
    """
    weights = np.array(list(CODINGS.values()), float)
    spread = weights**2 @ counts - (weights @ counts) ** 2 / counts.sum(axis=0)
    return (weights @ sums) ** 2 / np.maximum(spread + damping, 1e-9)


def best_few(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of the largest values, best first, with ties going to the earlier."""
    contenders = np.arange(len(values))
    if len(values) > count > 0:
        contenders = np.flatnonzero(values >= np.partition(values, -count)[-count])
    return contenders[np.argsort(-values[contenders], kind="stable")[:count]]


@dataclass(frozen=True, eq=False)
class SingleMarkers:
    """One pass over a panel with a null model's standardised scores, and what follows from it."""

    panel: Panel
    null: NullModel
    threads: int | None

    @cached_property
    def _sums(self) -> np.ndarray:
        counted = CountedScores.of(self.null.draws.standardised().observed[None])
        return genotype_sums(self.panel.tiles, counted, self.threads)[0, :, : len(self.panel)]

    def statistics(self, damping: float = 0.0) -> np.ndarray:
        """Those of `chi_squares` for every marker, and 0 for the unusable."""
        return chi_squares(self.panel.counts, self._sums, damping) * self.panel.usable

    def trends(self) -> tuple[np.ndarray, np.ndarray]:
        """The markers that are not rare, and their statistics; none if they are too few to show inflation."""
        frequencies = self.panel.frequencies()
        copies = np.minimum(frequencies, 1 - frequencies) * 2 * self.panel.tiles.shape[1]
        common = np.flatnonzero(self.panel.usable & (copies >= 10))
        if len(common) < FEWEST_MARKERS_FOR_INFLATION:
            return common[:0], np.empty(0)
        return common, self.statistics()[0, common]


def inflation_factor(trends: np.ndarray) -> float | None:
    return float(np.median(trends) / MEDIAN_CHI_SQUARE) if len(trends) else None


def adjusted_trends(panel: Panel, null: NullModel) -> Callable[[np.ndarray], np.ndarray]:
    """From rows of scores to the size of each marker's trend in them, given the null model's covariates."""
    basis, copies = np.linalg.qr(null.design).Q.T, np.array(CODINGS["additive"], float)

    def products(rows: np.ndarray) -> np.ndarray:
        return copies @ genotype_sums(panel.tiles, CountedScores.of(rows))[..., : len(panel)]

    spread = copies**2 @ panel.counts - (products(basis) ** 2).sum(axis=0)
    lengths = np.sqrt(np.where(panel.usable & (spread > 1e-6), spread, np.inf))
    return lambda scores: np.abs(products(scores - scores @ basis.T @ basis)) / lengths


def marker_statistics(panel: Panel, markers: np.ndarray, null: NullModel, threads: int | None) -> np.ndarray:
    """Those of `chi_squares`, damped, for some markers in rising order."""
    scores, first = null.draws.standardised().observed, markers[0] // WIDTH
    some = slice(first, markers[-1] // WIDTH + 1)
    sums = genotype_sums(panel.tiles, CountedScores.of(scores[None]), threads, some)[0][
        :, markers - first * WIDTH
    ]
    return chi_squares(panel.counts[:, markers], sums, damping(scores))


def damping(scores: np.ndarray) -> float:
    """One subject for a normal trait, and more as its tails grow heavier."""
    return max(1.0, float(np.mean(scores**4) / np.mean(scores**2) ** 2) / 3)
