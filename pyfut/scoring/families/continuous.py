"""Measurements: gaussian and gamma traits, and scores that were made elsewhere."""

from typing import ClassVar

import numpy as np

from pyfut.scoring.columns import Columns
from pyfut.scoring.families.base import Family
from pyfut.scoring.links import IDENTITY, LOG


class Gaussian(Family):
    name, link = "gaussian", IDENTITY
    regression: ClassVar[str | None] = "linear"

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return np.ones_like(mean)

    def deviance(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return (y - mean) ** 2


class ReadyMade(Gaussian):
    name, regression = "score", None


class Gamma(Family):
    name, regression, link = "gamma", "gamma", LOG

    @classmethod
    def check(cls, y: np.ndarray, trait: str) -> None:
        cls.refuse(y <= 0, trait, "zero or negative", "positive values")

    def fit(self, y: np.ndarray, basis: Columns, engine: str) -> tuple[Family, np.ndarray | None]:
        # The fit is the same in any unit, but its arithmetic is not.
        family, means = super().fit(y / y.mean(), basis, engine)
        return family, None if means is None else means * y.mean()

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean**2

    def deviance(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return 2 * (y / mean - 1 - np.log(y / mean))

    def curvature(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return y / mean
