"""The splits that the search may choose from, each a lane and a level of the tiles."""

from dataclasses import dataclass

import numpy as np

from pyfut.cohort.environment import Exposures
from pyfut.cohort.factors import Factors
from pyfut.results.records import Factor
from pyfut.tables.lanes import WIDTH
from pyfut.tables.partitions import LEVELS
from pyfut.tables.tiles import lane_bits, tiles_for


def environment_splits(environment: list[Factor]) -> list[tuple[int, list[int]]]:
    """Each factor's number with the levels set apart: one, or those up to a cut point if it is ordered."""
    splits = []
    for number, factor in enumerate(environment):
        n_levels = len(factor.labels)
        splits += [(number, [level]) for level in range(n_levels)]
        if factor.kind != "nominal":
            splits += [(number, list(range(size))) for size in range(2, n_levels - 1)]
    return splits


def environment_lanes(exposures: Exposures) -> list[np.ndarray]:
    return [
        np.isin(exposures.codes[number], levels) for number, levels in environment_splits(exposures.factors)
    ]


@dataclass(frozen=True)
class Candidates:
    """An environment split takes a lane after the markers', as a marker with one copy for those inside.

    Attributes:
        offered: For each tile and level, the lanes that may be chosen.
    """

    offered: np.ndarray
    n_markers: int
    environment: list[tuple[int, list[int]]]

    @classmethod
    def lay_out(cls, factors: Factors) -> "Candidates":
        """The panel must have been built with the `environment_lanes`."""
        panel, splits = factors.panel, environment_splits(factors.exposures.factors)
        first = tiles_for(len(panel))
        offered = np.zeros((len(panel.tiles), LEVELS), np.uint16)
        present = panel.usable & (panel.counts > 0)
        # With two genotypes, setting the higher apart only repeats the split of the lower.
        repeated = (np.cumsum(present, axis=0) == 2) & (present.sum(axis=0) == 2)
        offered[:first] = np.transpose([lane_bits(chosen) for chosen in present & ~repeated])
        offered[first:, 1] = lane_bits(np.ones(len(splits), bool))
        return cls(offered, len(panel), splits)

    def meaning(self, split: int) -> tuple[int, list[int]]:
        """The number of the split's factor in the cohort, and the levels that it sets apart."""
        lane, level = divmod(int(split), LEVELS)
        if lane < self.n_markers:
            return lane, [level]
        number, levels = self.environment[lane - tiles_for(self.n_markers) * WIDTH]
        return self.n_markers + number, levels
