"""Regressions of a cohort's trait on its covariates and a few more columns, by maximum likelihood.

Where some columns decide the trait, as a cell without cases does, those subjects say nothing of the rest.
A contrast then has an estimate only if the other subjects determine it.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from pyfut.errors import ModelError
from pyfut.methods.effects.result import DIFFERENCE
from pyfut.results.groups import Z_95
from pyfut.scoring.baseline import lost_to
from pyfut.scoring.columns import Columns, crossed, dense, gram, joined, mixed
from pyfut.scoring.families.base import Family
from pyfut.scoring.families.counts import NegativeBinomial, Poisson
from pyfut.scoring.mixed.model import MixedModel
from pyfut.scoring.null_model import NullModel

_NOTHING, _DECIDED = 1e-10, 1e-6
# Under a baseline nobody is set aside, so a coefficient that ran off keeps a trace of information.
_RUN_OFF = 1e-8
_CLEARLY_OVERDISPERSED = 0.01
_LARGEST_LOG = 700
_MEASURES = {
    "identity": DIFFERENCE,
    "logit": "odds ratio",
    "log odds": "odds ratio",
    "log hazard": "hazard ratio",
    "log": "ratio of means",
}


@dataclass(frozen=True, eq=False)
class Estimates:
    """Of the added columns. The data leave the `unknown` directions open. `df` is Student's, or infinite."""

    coefficients: np.ndarray
    covariance: np.ndarray
    unknown: np.ndarray
    df: float

    def of(self, weights: np.ndarray) -> tuple[float, float] | None:
        """A contrast and its standard error."""
        if not weights.any() or np.abs(self.unknown @ weights).max(initial=0) > 1e-6 * np.abs(weights).max():
            return None
        error = float(np.sqrt(max(weights @ self.covariance @ weights, 0)))
        return (float(weights @ self.coefficients), error) if error > 0 else None

    def fields(self, weights: np.ndarray, as_ratio: bool) -> dict[str, Any]:
        return wald(self.of(weights), as_ratio, self.df)


def wald(found: tuple[float, float] | None, as_ratio: bool, df: float = np.inf) -> dict[str, Any]:
    """The fields of an `EffectSize`, from a value and its standard error."""
    from scipy.special import stdtr, stdtrit

    if found is None:
        return dict.fromkeys(("estimate", "ci_low", "ci_high", "p_value"))
    value, error = found
    ends = value + np.array([0, -1, 1]) * error * (Z_95 if df == np.inf else stdtrit(df, 0.975))
    shown = map(ratio if as_ratio else float, ends)
    p_value = max(float(2 * stdtr(df, -abs(value) / error)), 1e-300)
    return dict(zip(("estimate", "ci_low", "ci_high"), shown, strict=True), p_value=p_value)


def ratio(logarithm: float) -> float:
    return float(np.exp(min(logarithm, _LARGEST_LOG)))


def measure_of(family: type[Family]) -> str:
    return "rate ratio" if issubclass(family, Poisson) else _MEASURES[family.link.name]


class Fitted(NamedTuple):
    """`regressors` end with the added columns, divided by their `units`."""

    family: Family
    mean: np.ndarray
    regressors: Columns
    units: np.ndarray
    is_open: np.ndarray


class _Step(NamedTuple):
    """One step of scoring from a fit, in which relatives count for what they add."""

    step: np.ndarray
    inverse: np.ndarray
    unknown: np.ndarray
    explained: float
    left: float
    n_free: int


@dataclass(frozen=True, eq=False)
class Regressor:
    """`has_dispersion` says whether the variance has a free factor, as in R's quasi families."""

    response: np.ndarray
    base: Columns
    family: Family
    mixed: MixedModel | None
    engine: str
    has_dispersion: bool

    @classmethod
    def of(cls, null: NullModel, engine: str = "python") -> "Regressor":
        # Extra zeros give the variance the same form as the negative binomial's.
        is_replaced = not (null.family.is_glm or null.family.has_baseline)
        family = NegativeBinomial() if is_replaced else null.family
        base = null.base if family.regression or null.mixed else np.ones((1, 1, len(null.response)))
        has_dispersion = is_replaced or null.mixed is not None or not family.ends(null.response)
        engine = engine if null.family.regression else "python"
        return cls(null.response, base, family, null.mixed, engine, has_dispersion)

    @property
    def measure(self) -> str:
        return measure_of(type(self.family))

    def allowing_for_spread(self, fit: Fitted) -> "Regressor":
        """Poisson's standard errors are too small for counts that vary more than it says."""
        from scipy.special import chdtrc

        if self.family.name != Poisson.name or self.has_dispersion:
            return self
        step = self._step(fit, fit.regressors)
        return replace(self, has_dispersion=bool(chdtrc(step.n_free, step.left) < _CLEARLY_OVERDISPERSED))

    def fit(self, columns: np.ndarray) -> Fitted:
        """`columns` are (columns, subjects), and may be collinear."""
        y, units = self.response, columns.std(axis=1)
        units[units == 0] = 1
        regressors = joined(
            self.base, ((columns - columns.mean(axis=1, keepdims=True)) / units[:, None])[None]
        )
        sizes, directions, _ = _spanned(gram(regressors)[0, 1:, 1:] / len(y))
        to_basis = np.zeros((len(sizes) + 1, regressors.shape[1]))
        to_basis[0, 0], to_basis[1:, 1:] = 1, directions / np.sqrt(sizes)[:, None]
        if len(to_basis) >= len(y):
            raise ModelError(
                "The `factors` and `covariates` need as many coefficients as there are subjects."
            )
        family, mean = self.family.fit(y, mixed(to_basis[None], regressors), self.engine)
        if mean is None or not np.isfinite(mean).all():
            raise ModelError(
                "The regression on the `factors` did not converge. Try fewer, or a coarser `coding`."
            )
        if not family.ends(y) and np.abs(y - mean).max() < _DECIDED * y.std():
            raise ModelError("The `factors` fully explain the trait. Is it derived from them?")
        is_decided = np.isin(y, list(family.ends(y).values())) & (
            np.abs(family.residuals(y, mean)) < _DECIDED
        )
        return Fitted(family, mean, regressors, units, ~is_decided)

    def estimates(self, fit: Fitted) -> Estimates:
        step, own = self._step(fit, fit.regressors), slice(-len(fit.units), None)
        predictor, counted = (
            fit.family.link.predictor(fit.mean),
            (fit.is_open | fit.family.has_baseline)[None] * 1.0,
        )
        # The origin of a plain quantity would only cost precision.
        sums = crossed(fit.regressors, (predictor - predictor.mean())[None, None], counted)[0, :, 0]
        coefficients = np.linalg.pinv(gram(fit.regressors, counted)[0], _NOTHING, hermitian=True) @ sums
        coefficients += 0 if self.mixed is None else step.step
        unknown = step.unknown[:, own] / fit.units * fit.units.min()
        return Estimates(
            coefficients[own] / fit.units,
            self._dispersion(step) * step.inverse[own, own] / np.outer(fit.units, fit.units),
            unknown / np.maximum(np.abs(unknown).max(axis=1, keepdims=True), 1e-4),
            max(step.n_free, 1) if self.has_dispersion else np.inf,
        )

    def p_value(self, smaller: Fitted, larger: Fitted) -> float | None:
        """Rao's score test, which needs no estimate to be finite. In a linear model it is the F test."""
        from scipy.special import chdtrc, fdtrc

        without, whole = (self._step(smaller, fit.regressors) for fit in (smaller, larger))
        df, dispersion = without.n_free - whole.n_free, self._dispersion(whole)
        if df <= 0 or dispersion <= 0:
            return None
        statistic = max(whole.explained - without.explained, 0) / dispersion
        tail = fdtrc(df, whole.n_free, statistic / df) if self.has_dispersion else chdtrc(df, statistic)
        return max(float(tail), 1e-300)

    def left_over(self, fit: Fitted, without: Fitted) -> float:
        """The share of the variance that a fit leaves. Times and grades have Cox and Snell's."""
        y, fits = self.response, (fit, without)
        if self.family.has_baseline:
            deviance, before = (one.family.deviance(y, one.mean).sum() for one in fits)
            return float(np.exp((deviance - before) / len(y)))
        squares, before = (np.sum((y - one.mean) ** 2) for one in fits)
        return float(squares / before)

    def _dispersion(self, step: _Step) -> float:
        return (step.left / step.n_free if step.n_free > 0 else 0.0) if self.has_dispersion else 1.0

    def _step(self, fit: Fitted, regressors: Columns) -> _Step:
        family, y, mean = fit.family, self.response, fit.mean
        slopes = family.slopes(y, mean[None], None if family.has_baseline else fit.is_open[None], False)
        whole = (gram(regressors, slopes.weights) - lost_to(slopes.baseline, regressors))[0]
        sizes, directions, unknown = _spanned(whole, _RUN_OFF if family.has_baseline else _NOTHING)
        deviations = np.sqrt(np.maximum(family.variance(mean), 1e-300))
        residuals = fit.is_open * family.residuals(y, mean) / deviations
        if self.mixed is None:
            information, total = np.diag(sizes), residuals @ residuals
            scores = directions @ crossed(regressors, slopes.contributions[:, None])[0, :, 0]
        else:
            loadings = fit.is_open * family.slope(mean) / deviations
            rows = np.vstack([directions @ dense(regressors)[0] * loadings, residuals])
            lengths = np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
            products = rows @ (self.mixed.covariance.solved((rows / lengths).astype(np.float32)) * lengths).T
            products = (products + products.T) / 2
            information, scores, total = products[:-1, :-1], products[-1, :-1], products[-1, -1]
        inverse = np.linalg.pinv(information, hermitian=True)
        explained = float(scores @ inverse @ scores)
        return _Step(
            inverse @ scores @ directions,
            directions.T @ inverse @ directions,
            unknown,
            explained,
            float(total - explained),
            int(fit.is_open.sum()) - len(directions),
        )


def _spanned(products: np.ndarray, least: float = _NOTHING) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sizes and directions that some columns span, and the directions that they do not."""
    sizes, directions = np.linalg.eigh(products)
    is_kept = sizes > least * sizes.max(initial=0)
    return sizes[is_kept], directions.T[is_kept], directions.T[~is_kept]
