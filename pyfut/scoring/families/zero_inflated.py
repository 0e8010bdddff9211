"""Counts with extra zeros. The covariates enter both parts of the model, and `mean` is the overall mean."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyfut.errors import ModelError
from pyfut.rcalls.session import fit_in_r
from pyfut.scoring.columns import Columns, as_matrix
from pyfut.scoring.families.base import Family
from pyfut.scoring.families.binomial import Binomial
from pyfut.scoring.families.counts import Poisson
from pyfut.scoring.solver import FOR_SCORES, solve

_RUNAWAY_LOGIT = 10.0
_TILTS = 8
# A level that holds only zeros would otherwise have no finite variance.
_LARGEST_SHARE = 0.99


@dataclass(frozen=True, eq=False)
class ZeroInflated(Poisson):
    """Tests keep each subject's chance of an extra zero, and let the factors multiply the count's mean."""

    name, regression, r_package, is_glm = "zip", "zero-inflated Poisson", "pscl", False
    extra_zeros: np.ndarray | float = 0.0

    @classmethod
    def check(cls, y: np.ndarray, trait: str) -> None:
        super().check(y, trait)
        if y.min() > 0:
            raise ModelError(
                f'The trait {trait!r} has no zeros, and `family="zip"` models an excess of them. '
                'Use `family="poisson"` or `family="negbin"`.'
            )

    def fit(self, y: np.ndarray, basis: Columns, engine: str) -> tuple[Family, np.ndarray | None]:
        matrix = as_matrix(basis)
        fit = fit_in_r("fit_zip", y, matrix, package=self.r_package) if engine == "r" else _fit(y, matrix)
        return ZeroInflated(np.clip(fit.get("extra_zeros", 0.0), 0, _LARGEST_SHARE)), fit.get("fitted")

    def mean(self, predictor: np.ndarray) -> np.ndarray:
        return (1 - self.extra_zeros) * super().mean(predictor)

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean + mean**2 * self.extra_zeros / (1 - self.extra_zeros)


def _fit(y: np.ndarray, basis: np.ndarray) -> dict[str, Any]:
    """The overall means and the chances of an extra zero; nothing if the fit does not converge."""
    if basis.shape[1] == 1:
        # The positive counts have the mean rate / (1 - exp(-rate)).
        rate = positive_mean = y[y > 0].mean()
        for _ in range(1_000):
            rate = positive_mean * -np.expm1(-rate)
        return {"fitted": np.full(len(y), y.mean()), "extra_zeros": 1 - y.mean() / rate}
    # Imported first, since statsmodels switches its own warnings on when it loads.
    from statsmodels.discrete.count_model import ZeroInflatedPoisson

    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        fit = _highest_peak(ZeroInflatedPoisson(y, basis, exog_infl=basis), y, basis)
        return {"fitted": fit.predict(), "extra_zeros": 1 - fit.predict(which="prob-main")} if fit else {}


def _highest_peak(model: Any, y: np.ndarray, basis: np.ndarray) -> Any:
    width = basis.shape[1]
    counts = solve(Poisson(), y, basis.T[None], FOR_SCORES).coefficients[0]

    def climb(zeros: np.ndarray) -> Any:
        start = np.concatenate([zeros, counts])
        fit = model.fit(start, method="bfgs", maxiter=2_000, gtol=1e-10, disp=False, skip_hessian=True)
        return fit if np.abs(model.score(fit.params)).max() < 1e-5 * len(y) * max(1.0, y.std()) else None

    # pscl::zeroinfl starts here too.
    best = climb(solve(Binomial(), (y == 0).astype(float), basis.T[None], FOR_SCORES).coefficients[0])
    if best is None or np.abs(best.params[:width]).max() > _RUNAWAY_LOGIT:
        # With few extra zeros the climb can run out onto a plateau, so start in other places too.
        axes = np.eye(width)
        for tilt in (0 * axes[0], *(2 * axes[1:_TILTS]), *(-2 * axes[1:_TILTS])):
            fit = climb(tilt - 5 * axes[0])
            if fit is not None and (best is None or fit.llf > best.llf + 1e-6):
                best = fit
    return best
