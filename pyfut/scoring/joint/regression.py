"""Several regressions whose tests are independent, standing where one is expected."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pyfut.scoring.columns import Columns
from pyfut.scoring.families.continuous import Gaussian
from pyfut.scoring.regression import Regression


@dataclass(frozen=True, eq=False, kw_only=True)
class JointRegression(Regression):
    """Its own fields are those of a linear regression on the same base.

    Attributes:
        own: By name, the regression of each trait or class, without random effects.
        spreads, loadings: The standard deviation of each one's scores, and how those follow from the
            residuals of the `parts`.
        link_name: The scale on which effects add.
        correlations: Of the parts' statistics, where relatives may leave any.
        expected: An effect on each part's residuals. With it, a contrast is tested in that direction alone.
    """

    parts: list[Regression]
    own: dict[str, Regression]
    spreads: np.ndarray
    loadings: np.ndarray
    link_name: str
    correlations: np.ndarray | None = None
    expected: np.ndarray | None = None

    def with_covariates(self, columns: Columns) -> "JointRegression":
        parts = [part.with_covariates(columns) for part in self.parts]
        return replace(self, base=super().with_covariates(columns).base, parts=parts)

    def along(self, effects: np.ndarray) -> "JointRegression":
        """For a test of whether a contrast has these effects, each in its standard deviations."""
        return replace(self, expected=np.linalg.lstsq(self.loadings / self.spreads[:, None], effects)[0])

    @property
    def has_classes(self) -> bool:
        return self.parts[0].is_bernoulli

    def for_effects(self) -> "JointRegression":
        """Large effects on a class's share do not follow from those on the parts, so each gets a line."""
        if not self.has_classes:
            return self
        family, nothing = Gaussian(), np.zeros(len(self.response))
        parts = [
            Regression(
                one.response - one.fitted, self.base, family, family, self.strata, None, nothing, nothing
            )
            for one in self.own.values()
        ]
        return replace(self, parts=parts, loadings=np.eye(len(parts)), correlations=None)

    @cached_property
    def unrelated(self) -> list[Regression]:
        """The parts without their random effects."""
        return [replace(part, mixed=None) for part in self.parts]

    @cached_property
    def slopes(self) -> np.ndarray:
        """From a coefficient of each part to its effect on that part's residuals."""
        return np.array([part.scale.link.slope(part.fitted).mean() for part in self.parts])

    def halves(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The scores are by row and part. Where the parts' covariances differ, the first stands for all."""
        first, *others = self.parts
        if self.mixed is None and isinstance(first.scale, Gaussian):
            residuals = np.array([part.alone.contributions[0] for part in self.parts])
            return rows @ (residuals.T / residuals.std(axis=1)).astype(np.float32), *first.halves(rows)[1:]
        deviates = [_deviates(*part.halves(rows.copy())) for part in others]
        scores, left, right = first.halves(rows)
        spreads = np.sqrt(np.maximum(np.vecdot(left, right), 0))
        return np.column_stack([scores, *(spreads * row for row in deviates)]), left, right


def _deviates(scores: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return scores / np.sqrt(np.maximum(np.vecdot(left, right), 1e-2))


def regressions_in(regression: Regression) -> list[Regression]:
    return regression.parts if isinstance(regression, JointRegression) else [regression]


def link_name(regression: Regression) -> str:
    return regression.link_name if isinstance(regression, JointRegression) else regression.scale.link.name
