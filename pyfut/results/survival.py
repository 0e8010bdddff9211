"""Kaplan-Meier curves, on a grid of round times that shows nobody's own."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pyfut.results.records import Record

FEWEST_FOR_CURVE, _FEWEST_AT_RISK = 10, 5
_MOST_TIMES = 20


@dataclass(frozen=True, kw_only=True)
class SurvivalCurve(Record):
    """One group's chance of being free of the event, without any adjustment.

    Attributes:
        label, size: Those of the group.
        times: The start of a grid that all groups share, from 0 for as long as five of this one are at risk.
        at_risk: How many have a time at least as long.
        ci_low, ci_high: Greenwood's 95% interval, on the log scale. It takes no account of the search.
    """

    label: str
    size: int
    times: list[float]
    at_risk: list[int]
    survival: list[float]
    ci_low: list[float]
    ci_high: list[float]

    def agreements(self) -> Iterator[tuple[str, bool]]:
        for name in ("at_risk", "survival", "ci_low", "ci_high"):
            yield name, len(self[name]) == len(self.times)


def round_times(times: np.ndarray) -> np.ndarray:
    """Multiples of 1, 2 or 5 times a power of ten, up to where few are at risk."""
    reach = np.sort(times)[-min(_FEWEST_AT_RISK, len(times))] or 1.0
    steps = 10 ** np.floor(np.log10(reach / _MOST_TIMES)) * np.array([1, 2, 5, 10, 20])
    step = steps[steps * _MOST_TIMES > reach][0]
    return np.array([float(f"{step * count:.6g}") for count in range(_MOST_TIMES)])


def kaplan_meier(
    label: str, times: np.ndarray, events: np.ndarray, grid: np.ndarray, z: float
) -> SurvivalCurve:
    """`z` is the normal deviate of the interval's ends."""
    ordered, (failures, counts) = np.sort(times), np.unique(times[events > 0], return_counts=True)
    exposed, at_risk = (len(times) - np.searchsorted(ordered, some) for some in (failures, grid))
    grid = grid[at_risk >= _FEWEST_AT_RISK]
    passed = np.searchsorted(failures, grid, "right")
    survival = np.append(1, np.cumprod(1 - counts / exposed))[passed]
    variances = np.append(0, np.cumsum(counts / exposed / np.maximum(exposed - counts, 1)))[passed]
    # Rounded, since exact figures would tell the order of a few subjects' events and censorings.
    middle, low, high = np.minimum(survival * np.exp(np.outer([0, -z, z], np.sqrt(variances))), 1).round(3)
    return SurvivalCurve(
        label=label,
        size=len(times),
        times=grid.tolist(),
        at_risk=at_risk[: len(grid)].tolist(),
        survival=middle.tolist(),
        ci_low=low.tolist(),
        ci_high=high.tolist(),
    )
