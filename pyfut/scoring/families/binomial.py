"""Case status, coded 0 and 1."""

from typing import ClassVar

import numpy as np

from pyfut.scoring.families.base import Family
from pyfut.scoring.links import LOGIT


class Binomial(Family):
    name, regression, link, is_binary = "binomial", "logistic", LOGIT, True
    edges: ClassVar = {"cases": 1, "controls": 0}

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean * (1 - mean)

    def deviance(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return -2 * np.log(np.where(y > 0, mean, 1 - mean))
