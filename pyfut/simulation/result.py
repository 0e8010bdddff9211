"""Power by method and sample size."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from pyfut.results.base import Stored
from pyfut.results.records import Record


@dataclass(frozen=True, kw_only=True)
class PowerEstimate(Record):
    """One method at one sample size. `low` and `high` bound a 95% Monte Carlo interval.

    Attributes:
        interaction_power: None for a method that has no test of interaction, or nothing to test.
        sensitivity: The mean share of causal markers that were chosen, significant or not; None without any.
        specificity: The mean share of the other markers that were not chosen; None without any.
        refused: Replicates that the method could not analyse. They count as not significant.
        inference: "permutation", "analytic", "pooled" over the replicates' permutations, or "extrapolated"
            from the tail of those, in which case the interval allows for a level that is far off.
    """

    method: str
    n_samples: int
    n_cases: int | None = None
    power: float
    power_low: float
    power_high: float
    interaction_power: float | None
    interaction_power_low: float | None
    interaction_power_high: float | None
    sensitivity: float | None
    specificity: float | None
    refused: int
    inference: str | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class PowerFindings(Stored):
    """What `estimate_power` found, with all it takes to repeat the run in `provenance`.

    Attributes:
        alpha_for: "search" if `alpha` is for all the markers together, or "test" if for each on its own.
        interaction: Whether `interaction_power` is that of "pairs", "triples" or "sets".
    """

    method: str = "power"
    model: str
    alpha: float
    alpha_for: str = "search"
    interaction: str = "pairs"
    replicates: int
    permutations: int
    estimates: list[PowerEstimate]
    provenance: dict[str, Any]

    def agreements(self) -> Iterator[tuple[str, bool]]:
        yield "alpha_for", self.alpha_for in ("search", "test")

    def power_table(self) -> pd.DataFrame:
        """One row per method and sample size."""
        frame = pd.DataFrame(row.to_dict() for row in self.estimates)
        shares = frame.columns.drop(["method", "n_samples", "n_cases", "refused", "inference"])
        frame = frame.astype(dict.fromkeys(shares, float))
        return frame.drop(columns="n_cases") if frame["n_cases"].isna().all() else frame

    table_makers: ClassVar = {"power": power_table}
