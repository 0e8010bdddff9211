"""Counts, with or without overdispersion."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pyfut.notices import Note
from pyfut.rcalls.session import fit_in_r
from pyfut.scoring.columns import Columns, as_matrix
from pyfut.scoring.families.base import Family
from pyfut.scoring.links import LOG
from pyfut.scoring.solver import FOR_SCORES, solve

_MOST_ALTERNATIONS = 200
_THETA_RANGE = (1e-6, 1e8)


class Poisson(Family):
    name, regression, link = "poisson", "Poisson", LOG
    edges: ClassVar = {"zeros": 0}

    @classmethod
    def check(cls, y: np.ndarray, trait: str) -> None:
        cls.refuse(y < 0, trait, "negative", "counts")
        cls.refuse(y != np.round(y), trait, "a fraction", "whole counts")

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean

    def deviance(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return 2 * (_y_log_ratio(y, mean) - (y - mean))


@dataclass(frozen=True, eq=False)
class NegativeBinomial(Poisson):
    """The shape `theta` is infinite where the counts are not overdispersed, so that the fit is Poisson's."""

    name, regression, r_package = "negbin", "negative binomial", "MASS"
    theta: float = np.inf

    def fit(self, y: np.ndarray, basis: Columns, engine: str) -> tuple[Family, np.ndarray | None]:
        """The means and theta are maximised in turn, as `MASS::glm.nb` does."""
        poisson = Poisson().fit(y, basis, engine)[1]
        # Unless the likelihood rises on leaving Poisson's, the best theta is infinite.
        if poisson is not None and ((y - poisson) ** 2).sum() <= y.sum() * (1 + 1e-6):
            return NegativeBinomial(), poisson
        if engine == "r":
            fit = fit_in_r("fit_negbin", y, as_matrix(basis), package=self.r_package)
            return NegativeBinomial(*fit.get("theta", ())), fit.get("fitted")
        mean, coefficients = np.full(len(y), y.mean()), None
        theta = _best_theta(y, mean)
        for _ in range(_MOST_ALTERNATIONS if basis.shape[1] > 1 else 0):
            coefficients, [mean], *_ = solve(
                NegativeBinomial(theta), y, basis, FOR_SCORES, start=coefficients
            )
            previous, theta = theta, _best_theta(y, mean)
            if abs(1 / theta - 1 / previous) < 1e-9 * (1 / theta + 1 / y.mean()):
                break
        return NegativeBinomial(theta), mean

    def notes(self, trait: str) -> list[Note]:
        text = f"{trait!r} is not overdispersed, so the negative binomial fit is the Poisson one."
        return [Note(text, "not-overdispersed")] if self.theta == np.inf else []

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean + mean**2 / self.theta

    def deviance(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        theta = min(self.theta, _THETA_RANGE[1])
        return 2 * (_y_log_ratio(y, mean) - (y + theta) * (np.log1p(y / theta) - np.log1p(mean / theta)))

    def curvature(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return mean * (1 + y / self.theta) / (1 + mean / self.theta) ** 2


def _y_log_ratio(y: np.ndarray, mean: np.ndarray) -> np.ndarray:
    return y * np.log(np.where(y > 0, y, 1.0) / mean)


def _best_theta(y: np.ndarray, mean: np.ndarray) -> float:
    """Bisect the likelihood's slope in theta."""
    # For a count, digamma(y + theta) - digamma(theta) is the sum of 1 / (theta + j) over j < y.
    # Past `exact` terms the midpoint rule gives the rest, which bounds the work for huge counts.
    exact = int(min(y.max(), 5_000))
    above = len(y) - np.cumsum(np.bincount(np.minimum(y, exact).astype(np.int64)))[:exact]
    terms, beyond = np.arange(exact), y[y > exact] - exact
    low, high = _THETA_RANGE
    while high / low > 1 + 1e-11:
        theta = float(np.sqrt(low * high))
        digammas = (above / (theta + terms)).sum() + np.log1p(beyond / (theta + exact - 0.5)).sum()
        slope = digammas + ((mean - y) / (mean + theta) - np.log1p(mean / theta)).sum()
        low, high = (theta, high) if slope > 0 else (low, theta)
    return low
