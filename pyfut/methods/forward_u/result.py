"""What a Forward U-Test found."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from pyfut.methods.model import Model
from pyfut.results.base import Grouped, frame
from pyfut.results.records import Record

if TYPE_CHECKING:
    from pyfut.methods.fixed_tests import FixedTest


@dataclass(frozen=True, kw_only=True)
class Step(Record):
    """One split of the forward search.

    Attributes:
        level: The genotype (copies of the counted allele) or the environment level that was set apart.
        label: The split in words.
        u: U on the whole data after this step.
        folds: How many folds chose the factor, at any step up to the stop.
    """

    factor: str
    level: int | str
    label: str
    u: float
    folds: int


@dataclass(frozen=True, kw_only=True, repr=False)
class ForwardUFindings(Model):
    """A Forward U-Test. `groups` run from the highest mean to the lowest.

    Attributes:
        cv_u: The mean test-fold U at the stopping step: the statistic that is permuted.
        cv_curve: That mean by step, ending with the first value that failed to rise, if any did.
        reached_max_steps: Whether `max_steps` ended the search.
        n_folds: The number of training sets, over all repeats.
        fold_counts: How many of them chose each factor, in the model or not.
    """

    steps: list[Step]
    u: float
    cv_u: float
    cv_curve: list[float]
    reached_max_steps: bool
    n_folds: int
    fold_counts: dict[str, int]

    table_makers: ClassVar = {
        "groups": Grouped.group_table,
        "steps": lambda fit: frame(fit.steps),
        "cv_curve": lambda fit: pd.DataFrame({"step": range(1, len(fit.cv_curve) + 1), "cv_u": fit.cv_curve}),
    }

    def agreements(self) -> Iterator[tuple[str, bool]]:
        yield from super().agreements()
        yield "steps", 0 < len(self.steps) <= len(self.cv_curve)
        yield "groups", all(group.rank for group in self.groups)

    def test_fixed(self, test: "FixedTest") -> dict[str, Any]:
        from pyfut.methods.forward_u.fixed_test import replicated_u

        return replicated_u(self.groups, test)
