"""What GMDR found."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from pyfut.methods.effects.result import HighRisk
from pyfut.methods.model import Model
from pyfut.results.base import Grouped, frame
from pyfut.results.pictures import InformationGains
from pyfut.results.records import Factor, Group, Record, divide

if TYPE_CHECKING:
    from pyfut.methods.fixed_tests import FixedTest


@dataclass(frozen=True, kw_only=True)
class FoldWinner(Record):
    """The combination that won a fold. `unclassified` test subjects fell in cells empty in training."""

    fold: int
    factors: list[str]
    train_accuracy: float
    test_accuracy: float
    unclassified: int


@dataclass(frozen=True, kw_only=True)
class RankedModel(Record):
    """A combination, its balanced accuracy on the whole data, and the folds that it won."""

    order: int
    rank: int
    factors: list[str]
    accuracy: float
    consistency: int


@dataclass(frozen=True, kw_only=True)
class OrderModel(Record):
    """GMDR's model of one size. The accuracies average every fold's winner, whichever it was.

    Attributes:
        sign_count: Folds whose plain test accuracy exceeds 0.5. It is no basis for a p-value.
        p_value: Judged against the null of the best order, and so adjusted for the choice of order.
        cells: Above order 4 and unless the order is the best, only those with at least five subjects.
        top: The best combinations on the whole data.
    """

    order: int
    factors: list[str]
    factor_details: list[Factor]
    train_accuracy: float
    test_accuracy: float
    consistency: int
    sign_count: int
    p_value: float | None
    folds: list[FoldWinner]
    cells: list[Group]
    top: list[RankedModel]


@dataclass(frozen=True, kw_only=True, repr=False)
class GMDRFindings(Model):
    """GMDR. `factors`, `groups` and `test_accuracy` are those of the best order."""

    models: list[OrderModel]
    best_order: int
    test_accuracy: float
    n_folds: int
    n_combinations: int
    information: InformationGains | None = None
    high_risk: HighRisk | None = None

    table_makers: ClassVar = {
        "models": lambda fit: frame(fit.models, without=["factor_details", "folds", "cells", "top"]),
        "groups": Grouped.group_table,
        "top": lambda fit: frame(ranked for model in fit.models for ranked in model.top),
        "folds": lambda fit: pd.concat(
            [frame(model.folds).assign(order=model.order) for model in fit.models], ignore_index=True
        ),
    }

    def agreements(self) -> Iterator[tuple[str, bool]]:
        yield from super().agreements()
        yield "best_order", self.best_order in [model.order for model in self.models]
        yield "groups", all(group.high_risk is not None for group in self.groups)
        for model in self.models:
            yield (
                "models",
                len(model.factors) == len(model.factor_details) == model.order and bool(model.folds),
            )
            yield "cells", divide(model.cells, model.factor_details)

    def test_fixed(self, test: "FixedTest") -> dict[str, Any]:
        from pyfut.methods.gmdr.fixed_test import replicated_accuracy

        return replicated_accuracy(self.groups, test, self.provenance["options"]["empty_cells"] == "error")
