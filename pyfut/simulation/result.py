"""Power by method and sample size."""

from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from pyfut.results.base import Stored
from pyfut.results.records import Record


@dataclass(frozen=True, kw_only=True)
class PowerEstimate(Record):
    """One method at one sample size. `low` and `high` bound a 95% Monte Carlo interval.

    Attributes:
        interaction_power: Of `scan`'s interaction test; None for the other methods.
        sensitivity: The mean share of causal markers that were chosen, significant or not; None without any.
        specificity: The mean share of the other markers that were not chosen; None without any.
        refused: Replicates that the method could not analyse. They count as not significant.
    """

    method: str
    n_samples: int
    power: float
    power_low: float
    power_high: float
    interaction_power: float | None
    interaction_power_low: float | None
    interaction_power_high: float | None
    sensitivity: float | None
    specificity: float | None
    refused: int


@dataclass(frozen=True, kw_only=True, repr=False)
class PowerFindings(Stored):
    """What `estimate_power` found, with all it takes to repeat the run in `provenance`."""

    method: str = "power"
    model: str
    alpha: float
    replicates: int
    permutations: int
    estimates: list[PowerEstimate]
    provenance: dict[str, Any]

    def power_table(self) -> pd.DataFrame:
        """One row per method and sample size."""
        frame = pd.DataFrame(row.to_dict() for row in self.estimates)
        return frame.astype(dict.fromkeys(frame.columns.drop(["method", "n_samples", "refused"]), float))

    table_makers: ClassVar = {"power": power_table}
