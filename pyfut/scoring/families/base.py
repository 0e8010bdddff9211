"""What a family of traits must say about itself."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pyfut.errors import ModelError
from pyfut.notices import Note
from pyfut.rcalls.session import fit_in_r
from pyfut.scoring.baseline import Baseline
from pyfut.scoring.columns import Columns, as_matrix
from pyfut.scoring.solver import FOR_SCORES, Likelihood, Slopes, solve


@dataclass(frozen=True, eq=False)
class Family(Likelihood):
    """A kind of trait. An instance holds the parameters that were fitted beside the mean.

    Attributes:
        regression: Its model's name in a methods paragraph; None if nothing is fitted.
        edges: The values at which the mean's range ends, by what a group that has only those is called.
        r_package: What R needs to fit it, beyond its own packages.
    """

    name: ClassVar[str]
    regression: ClassVar[str | None]
    edges: ClassVar[Mapping[str, int]] = {}
    is_binary: ClassVar[bool] = False
    is_glm: ClassVar[bool] = True
    has_baseline: ClassVar[bool] = False
    r_package: ClassVar[str | None] = None

    @classmethod
    def check(cls, y: np.ndarray, trait: str) -> None:
        """Refuse a trait that the family cannot model."""

    def fit(self, y: np.ndarray, basis: Columns, engine: str) -> tuple["Family", np.ndarray | None]:
        """The fitted family, and the means unless the fit failed.

        `basis` has orthogonal columns of unit mean square, the intercept first.
        """
        if engine == "r":
            return self, fit_in_r("fit_glm", y, as_matrix(basis), self.name).get("fitted")
        if basis.shape[1] == 1:
            return self, np.full(len(y), y.mean())
        return self, solve(self, y, basis, FOR_SCORES).mean[0]

    def expected(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """Each subject's expected response."""
        return mean

    def ends(self, y: np.ndarray) -> Mapping[str, float]:
        """The `edges`, where the trait has a say in them."""
        return self.edges

    @property
    def times(self) -> np.ndarray | None:
        """Each subject's, where the response is an event."""
        return None

    def notes(self, trait: str) -> list[Note]:
        return []

    @classmethod
    def refuse(cls, outside: np.ndarray, trait: str, what: str, needs: str) -> None:
        if outside.any():
            raise ModelError(
                f"The trait {trait!r} is {what} for {outside.sum():,} of {len(outside):,} subjects, and "
                f'`family="{cls.name}"` needs {needs}. Correct the values, or use `family="gaussian"`.'
            )


class WithBaseline(Family):
    """A family that fits a baseline anew with every model. An instance belongs to one response.

    Its means are relative to the baseline, its residuals are the contributions to the score equations, and
    its variance is their expected one.
    """

    is_glm, has_baseline = False, True

    @abstractmethod
    def baseline(self, y: np.ndarray, mean: np.ndarray, counted: np.ndarray | None = None) -> Baseline: ...

    @abstractmethod
    def in_r(self, y: np.ndarray, basis: Columns) -> dict[str, np.ndarray]:
        """R's linear `predictor` and its own `residuals`; nothing if it gives up."""

    def fit(self, y: np.ndarray, basis: Columns, engine: str) -> tuple[Family, np.ndarray | None]:
        if engine != "r":
            return self, solve(self, y, basis, FOR_SCORES).mean[0]
        fit = self.in_r(y, basis)
        return self, self.mean(fit["predictor"]) if fit else None

    def intercept(self, y: np.ndarray) -> float:
        return 0.0

    def slope(self, mean: np.ndarray) -> np.ndarray:
        return self.variance(mean)

    def gain(self, mean: np.ndarray) -> np.ndarray:
        return np.ones_like(mean)

    def residuals(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return self.baseline(y, np.atleast_2d(mean)).contributions.reshape(mean.shape)

    def slopes(
        self, y: np.ndarray, mean: np.ndarray, counted: np.ndarray | None, is_observed: bool
    ) -> Slopes:
        """The information is always the observed one."""
        baseline = self.baseline(y, mean, counted)
        gain = np.broadcast_to(1.0 if counted is None else counted, baseline.weights.shape)
        return Slopes(gain, baseline.contributions, baseline.weights, baseline)

    def deviance(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return self.deviances(y, np.atleast_2d(mean), None).reshape(mean.shape)

    def deviances(self, y: np.ndarray, mean: np.ndarray, counted: np.ndarray | None) -> np.ndarray:
        return self.baseline(y, mean, counted).deviances()
