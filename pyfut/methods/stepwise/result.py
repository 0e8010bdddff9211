"""What forward selection found."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from pyfut.methods.model import Model
from pyfut.results.base import Grouped, frame
from pyfut.results.records import Record

if TYPE_CHECKING:
    from pyfut.methods.fixed_tests import FixedTest


@dataclass(frozen=True, kw_only=True)
class Coefficient(Record):
    """A factor's coefficient in the final regression. Its standard error takes no account of the selection.

    Attributes:
        factors: One name, or two for an interaction.
        levels: For each, the level that is compared with the lowest, or None for copies of an allele.
    """

    term: str
    factors: list[str]
    levels: list[int | None]
    estimate: float | None
    standard_error: float | None


@dataclass(frozen=True, kw_only=True, repr=False)
class StepwiseFindings(Model):
    """Forward selection by AIC in R. `groups` are the cells of the first two factors only.

    Attributes:
        terms: In order of entry; an interaction is written "a:b".
        aic: Of the final model. `aic_path` starts with the null model's and has one more for each term.
    """

    terms: list[str]
    aic: float
    aic_path: list[float]
    coefficients: list[Coefficient]

    table_makers: ClassVar = {
        "terms": lambda fit: pd.DataFrame({"term": fit.terms, "aic": fit.aic_path[1:]}),
        "coefficients": lambda fit: frame(fit.coefficients, without=["factors", "levels"]),
        "groups": Grouped.group_table,
    }

    def agreements(self) -> Iterator[tuple[str, bool]]:
        yield from super().agreements()
        yield "aic_path", len(self.aic_path) == len(self.terms) + 1
        for row in self.coefficients:
            yield (
                "coefficients",
                0 < len(row.factors) == len(row.levels) and {*row.factors} <= {*self.factors},
            )

    def test_fixed(self, test: "FixedTest") -> dict[str, Any]:
        return test.of_predictions()

    @property
    def predicts_beyond_groups(self) -> bool:
        return True

    def predictions(self, codes: np.ndarray) -> np.ndarray:
        total = np.where((codes < 0).any(axis=0), np.nan, 0.0)
        for coefficient in self.coefficients:
            rows = codes[[self.factors.index(name) for name in coefficient.factors]]
            levels = zip(rows, coefficient.levels, strict=True)
            parts = [row if level is None else row == level for row, level in levels]
            total += (coefficient.estimate or 0.0) * np.prod(parts, axis=0)
        return total
