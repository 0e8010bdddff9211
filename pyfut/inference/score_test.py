"""Score tests of contrasts, on many small regressions at once, with saddlepoint tails."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from pyfut.scoring.baseline import lost_to
from pyfut.scoring.columns import Columns, crossed, dense, gram, joined, of_tests
from pyfut.scoring.cumulants import modified_root, saddlepoint_roots
from pyfut.scoring.matched_regression import MatchedRegression
from pyfut.scoring.regression import LINK_RIDGE, Refit, Regression, variance_factors
from pyfut.scoring.solver import FOR_TESTS, Solution, solve
from pyfut.study import blocks
from pyfut.study.labels import cross

# A direction counts as a degree of freedom when it carries this much of one subject's variance.
_LEAST_INFORMATION = 0.01
# Nearer the centre than this, the normal distribution serves.
_CENTRAL = 1.5
# Beyond this, one step from the null fit no longer gives an effect and its standard error.
_LARGE = 3.0
# Keeps the likelihood of a cell without cases finite, and costs the test next to nothing.
_LIKELIHOOD_RIDGE = 0.03
_NUDGE = 1e-4
# What `variance_factors` allows a level covers so many columns of cells for each class, or contrasts.
_FEW_PER_CLASS, _FEW_CONTRASTS = 3, 8
_ROUGHLY = FOR_TESTS._replace(tolerance=1e-3)


class ContrastTests(NamedTuple):
    """By test, and where there is a second axis, by contrast.

    Attributes:
        z: The normal deviate with the contrast's tail; 0 where the data cannot show it.
        estimates, errors: Of its coefficient; NaN where z is 0 for that cause.
        is_rough: Where those are one step from the null fit, and too large for that to serve.
        correlations: Between the contrasts.
        omnibus, df: The chi-square of all the cells together.
        direction: The weights of the cells' columns along which that lies.
        plain: The contrasts' deviates and then the cells', before their tails were corrected.
        by_trait: For a vector of scores, the estimates and errors by test, trait and contrast.
    """

    z: np.ndarray
    estimates: np.ndarray
    errors: np.ndarray
    is_rough: np.ndarray
    correlations: np.ndarray
    omnibus: np.ndarray
    df: np.ndarray
    direction: np.ndarray
    plain: np.ndarray
    by_trait: tuple[np.ndarray, np.ndarray] | None = None


def contrast_tests(
    regression: Regression,
    nuisance: Columns,
    contrasts: Columns,
    cells: Columns | None = None,
    classes: Sequence[np.ndarray] = (),
    counted: np.ndarray | None = None,
    n_sized: int | None = None,
) -> ContrastTests:
    """Test each of the `contrasts`, and the `cells` together, given the base and the `nuisance`.

    Args:
        classes: Labels, as (tests, subjects), by which the variance may differ beyond the regression's
            strata.
        counted: The subjects who take part in each test, if not all do.
        n_sized: How many of the contrasts have their effects reported, if not all do.
    """
    if isinstance(regression, MatchedRegression):
        fields: dict[str, Any] = regression.contrast_tests(nuisance, contrasts, cells, counted, n_sized)
        return ContrastTests(**fields)
    fit, n_named = regression.refit(nuisance, counted), contrasts.shape[1]
    targets = fit.residualised(contrasts if cells is None else joined(contrasts, cells))
    scores = crossed(targets, fit.contributions[:, None])[..., 0]
    independent = related = unrelated = fit.covariances(targets)
    least = _LEAST_INFORMATION * fit.variances.mean(axis=1)
    variances, levels = np.broadcast_to(fit.variances, (len(scores), targets.shape[2])), Levels()
    strata = [regression.strata[None]] if regression.strata.any() else []
    is_crowded = cells is not None and 0 < _FEW_PER_CLASS * len(classes) < cells.shape[1]
    if (strata or len(classes)) and not regression.has_likelihood:
        explained = fit.variances * (_solved(independent, scores, least)[0][:, None] @ targets)[:, 0]
        spent = _spent(fit, classes) if is_crowded else 0.0
        if n_named > _FEW_CONTRASTS:
            spent = _leverages(fit, targets, independent)
        variances, levels = _by_class(fit, explained, [*strata, *classes], spent)
    robust = gram(targets, variances) if levels else independent
    if regression.mixed is not None:
        scores, related = _among_relatives(regression, fit, nuisance, targets, scores)
        dispersion = (fit.variances.sum(axis=1) / fit.weights.sum(axis=1))[:, None, None]
        related, unrelated = dispersion * related, dispersion * gram(targets, fit.weights)

    # Each contrast, and then the direction in which the cells depart most, as weights of the targets.
    spread = robust if regression.mixed is None else related
    direction, df = _solved(spread[:, n_named:, n_named:], scores[:, n_named:], least * _ratio(regression))
    weights = np.zeros((len(scores), n_named + (cells is not None), targets.shape[1]))
    weights[:, :n_named, :n_named] = np.eye(n_named)
    weights[:, n_named:, n_named:] = direction[:, None]
    alone, adjusted, above, below = (
        np.vecdot(weights @ one, weights) for one in (independent, robust, related, unrelated)
    )
    is_shown = (alone > least[:, None] * np.vecdot(weights, weights)) & (above > 1e-4 * below)
    ratio = np.divide(above, below, out=np.ones_like(alone), where=is_shown)
    sums, deviations = (
        (weights @ scores[..., None])[..., 0],
        np.sqrt(np.where(is_shown, adjusted * ratio, np.inf)),
    )
    plain = sums / deviations

    is_far = np.abs(plain) > np.where(np.arange(plain.shape[1]) < n_named, _CENTRAL, np.sqrt(df + 1)[:, None])
    roots, z, information = np.abs(plain), plain.copy(), np.empty_like(plain)
    if regression.has_likelihood and regression.mixed is None and cells is not None:
        if len(far := np.flatnonzero(is_far[:, -1])):
            roots[far, -1] = _likelihood_roots(regression, fit, cells, counted, far)
            if fit.baseline is not None:
                # The likelihood overstates a small cell's lack of events, and the score its excess.
                roots[far, -1] = np.minimum(roots[far, -1], np.abs(plain[far, -1]))
        is_far[:, -1] = False
    for part in blocks(plain.shape[1], variances.size):
        rows, here = weights[:, part] @ targets, is_far[:, part]
        information[:, part] = np.vecdot(rows**2, fit.weights[:, None])
        if here.any() and fit.baseline is not None:
            steps = (plain / deviations)[:, part][here]
            z[:, part][here] = _modified_roots(
                regression, fit, rows[here], steps, counted, np.nonzero(here)[0]
            )
        elif here.any():
            roots[:, part][here], z[:, part][here] = _calibrated(
                regression,
                fit,
                rows[here],
                variances,
                plain[:, part][here],
                np.nonzero(here)[0],
                levels,
                is_crowded,
            )
    omnibus = (roots[:, n_named:] ** 2).sum(axis=1)
    if regression.has_likelihood and regression.mixed is None:
        # Bartlett's factor: fitted means follow the trait, and no estimated dispersion makes up for that.
        z *= np.sqrt(regression.share_left(n_fitted := fit.n_fitted, counted))[:, None]
        omnibus *= regression.share_left(n_fitted + df / 2, counted)
    information = information if fit.baseline is None else alone.copy()
    information *= ratio * (regression.mixed.attenuation if regression.mixed else 1)
    information = np.where(is_shown, information, np.nan)[:, :n_named]
    lengths = np.sqrt(np.maximum(alone[:, :n_named], 1e-300))
    estimates, errors = sums[:, :n_named] / information, deviations[:, :n_named] / information
    is_rough = np.abs(plain[:, :n_named]) > _LARGE
    for place in np.flatnonzero(is_rough[:, :n_sized].any(axis=0)):
        tests = np.flatnonzero(is_rough[:, place])
        rows = (weights[tests, place][:, None] @ of_tests(targets, tests))[:, 0]
        further, wider = _refitted(regression, fit, rows, counted, tests)
        estimates[tests, place] *= further
        errors[tests, place] *= wider
    is_rough[:, :n_sized] = False
    return ContrastTests(
        z=z[:, :n_named],
        estimates=estimates,
        errors=errors,
        is_rough=is_rough,
        correlations=independent[:, :n_named, :n_named] / lengths[:, None] / lengths[..., None],
        omnibus=omnibus,
        df=df,
        direction=direction,
        plain=plain,
    )


def _extended(
    regression: Regression,
    fit: Refit,
    columns: Columns,
    counted: np.ndarray | None,
    tests: np.ndarray,
    ridge: float,
) -> Solution:
    """Some of the tests' fits, taken on with further columns."""
    regressors = joined(of_tests(fit.regressors, tests), columns)
    ridges = np.repeat([LINK_RIDGE, ridge], [fit.regressors.shape[1], columns.shape[1]])
    start = np.pad(_of(fit.coefficients, tests), ((0, 0), (0, columns.shape[1])))
    some = None if counted is None else counted[tests]
    return solve(regression.scale, regression.response, regressors, _ROUGHLY, ridges, start, some)


def _of(values: np.ndarray, tests: np.ndarray) -> np.ndarray:
    return values[tests if len(values) > 1 else 0 * tests]


def _likelihood_roots(
    regression: Regression, fit: Refit, cells: Columns, counted: np.ndarray | None, tests: np.ndarray
) -> np.ndarray:
    """Of all the cells. With few cases, no single direction holds what they show together."""
    full = _extended(regression, fit, of_tests(cells, tests), counted, tests, _LIKELIHOOD_RIDGE)
    means = _of(fit.mean, tests), full.mean
    some = None if counted is None else counted[tests]
    gains = np.subtract(*(regression.scale.deviances(regression.response, mean, some) for mean in means))
    return np.sqrt(np.maximum(gains.sum(axis=1), 0))


def _modified_roots(
    regression: Regression,
    fit: Refit,
    rows: np.ndarray,
    steps: np.ndarray,
    counted: np.ndarray | None,
    tests: np.ndarray,
) -> np.ndarray:
    """The normal deviates of residualised rows under a baseline, from the likelihood along each.

    This is the saddlepoint's `w + log(v / w) / w`, with Severini's (1999) empirical v. The `steps` are the
    rows' coefficients at one step from the null fit.
    """
    scale, y, some = regression.scale, regression.response, None if counted is None else counted[tests]
    rows = rows * (_of(fit.weights, tests) > 0)
    rows /= (sizes := np.abs(rows).max(axis=1))[:, None]
    mean, regressors = _of(fit.mean, tests), np.stack([np.ones_like(rows), rows], axis=1)
    start, offset = np.outer(np.clip(steps * sizes, -2, 2), [0, 1]), scale.link.predictor(mean)
    full = solve(scale, y, regressors, _ROUGHLY, LINK_RIDGE, start, some, offset)
    before, after, beyond = (
        scale.deviances(y, one, some) / 2 for one in (mean, full.mean, full.mean * (1 + _NUDGE * rows))
    )
    gains, scores = before - after, (after - beyond) / _NUDGE
    w = np.sqrt(np.maximum(2 * gains.sum(axis=1), 1e-6))
    v = np.abs(np.vecdot(gains, scores)) / np.maximum(np.vecdot(scores, scores), 1e-300)
    v /= np.sqrt(np.linalg.inv(full.information)[:, 1, 1])
    return np.sign(full.coefficients[:, 1]) * modified_root(w, v)


def _refitted(
    regression: Regression, fit: Refit, rows: np.ndarray, counted: np.ndarray | None, tests: np.ndarray
) -> tuple[np.ndarray | float, np.ndarray]:
    """By what factors a residualised row's coefficient and standard error change if it is fitted in full."""
    weights, scale = _of(fit.weights, tests), regression.scale
    information = np.vecdot(rows**2, weights)
    if scale.is_linear:
        residuals = _of(fit.contributions, tests)
        explained = np.vecdot(rows, residuals) ** 2 / information / np.vecdot(residuals, residuals)
        return 1.0, np.sqrt(np.maximum(1 - explained, 1e-12))
    full = _extended(regression, fit, rows[:, None], counted, tests, LINK_RIDGE)
    means, spread = np.array([_of(fit.mean, tests), full.mean]), np.linalg.inv(full.information)[:, -1, -1]
    at_null = scale.slopes(regression.response, means[0], None if counted is None else counted[tests], False)
    if fit.baseline is not None:
        information -= np.reshape(lost_to(at_null.baseline, rows[:, None]), -1)
    if not (scale.is_binary or scale.has_baseline):
        residuals = (regression.response - means) * (weights > 0)
        before, after = np.vecdot(residuals, residuals) / np.vecdot(scale.variance(means), weights > 0)
        spread *= after / before
    one_step = np.vecdot(rows, at_null.contributions) / information
    return full.coefficients[:, -1] / one_step, np.sqrt(spread * information)


def _ratio(regression: Regression) -> float:
    return 1.0 if regression.mixed is None else min(regression.mixed.variance_ratio, 1.0)


def _solved(covariance: np.ndarray, scores: np.ndarray, least: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inverse times the scores, over the directions with at least so much variance; and their number."""
    strengths, directions = np.linalg.eigh(covariance)
    is_informative = strengths > np.maximum(least[:, None], 1e-6 * strengths[:, -1:])
    along = (directions.mT @ scores[..., None])[..., 0]
    along = np.divide(along, strengths, out=np.zeros_like(along), where=is_informative)
    return (directions @ along[..., None])[..., 0], is_informative.sum(axis=1)


def _among_relatives(
    regression: Regression, fit: Refit, nuisance: Columns, targets: Columns, scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The scores given the nuisance as generalised least squares would fit it, and their information.

    All is taken at the refit's own weights, which are far from the null model's where a cell is decided.
    """
    if not (size := nuisance.shape[1]):
        return scores, regression.information(fit, dense(targets))
    nuisance = fit.residualised(nuisance, size)
    joint = regression.information(fit, dense(joined(nuisance, targets)))
    slopes = np.linalg.pinv(joint[:, :size, :size], 1e-4, hermitian=True) @ joint[:, :size, size:]
    fitted = (fit.coefficients[:, None, -size:] @ nuisance)[:, 0] * fit.weights
    own = crossed(nuisance, (fit.contributions + fitted)[:, None])
    return scores - (slopes.mT @ own)[..., 0], joint[:, size:, size:] - joint[:, size:, :size] @ slopes


Levels = list[tuple[np.ndarray, np.ndarray]]


def _spent(fit: Refit, classes: Sequence[np.ndarray]) -> np.ndarray:
    """The share of each subject's variance that goes into fitting its cell, where the cells are many.

    A rare genotype may have a cell for nearly every subject, and would seem to have no variance left.
    """
    is_counted, *labels = np.broadcast_arrays(fit.variances > 0, *classes)
    own = map(cross, is_counted, *labels)
    return np.array([1 / np.bincount(cell)[cell] for cell in own])


def _leverages(fit: Refit, targets: Columns, covariances: np.ndarray) -> np.ndarray:
    """As `_spent`, for many contrasts. Those of two sets can fit every carrier of a rare allele exactly."""
    by_regressors = _quadratic_forms(fit.regressors, np.linalg.inv(fit.information))
    by_targets = _quadratic_forms(targets, np.linalg.pinv(covariances, 1e-6, hermitian=True))
    return fit.weights * by_regressors + fit.variances * by_targets


def _quadratic_forms(columns: Columns, matrices: np.ndarray) -> np.ndarray:
    """By test and subject. A few rows at a time, since the columns may stand for many levels."""
    picks = np.broadcast_to(np.eye(columns.shape[1]), matrices.shape)
    parts = blocks(columns.shape[1], 4 * len(matrices) * columns.shape[2])
    products = ((matrices[:, part] @ columns) * (picks[:, part] @ columns) for part in parts)
    return reduce(np.add, (product.sum(axis=1) for product in products))


def _by_class(
    fit: Refit, explained: np.ndarray, classes: Sequence[np.ndarray], spent: np.ndarray | float
) -> tuple[np.ndarray, Levels]:
    """Variances with a factor for each class, and what each factor's uncertainty follows from.

    Margins show a locus that changes the variance as well as cells would, and from far more subjects.
    """
    variances, squares, levels = fit.variances, fit.squares(explained), []
    for labels in classes:
        factors, slots, errors = variance_factors(squares, fit.variances > 0, labels, spent)
        squares, variances = squares / factors, variances * factors
        levels.append((slots, errors))
    return variances, levels


def _calibrated(
    regression: Regression,
    fit: Refit,
    rows: np.ndarray,
    variances: np.ndarray,
    plain: np.ndarray,
    tests: np.ndarray,
    levels: Levels,
    is_crowded: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The likelihood roots and normal deviates of standardised sums, each of a row's weights in a test."""
    if regression.is_bernoulli:
        weights = rows * (variances[tests] > 0)
        return saddlepoint_roots(weights, plain, regression.cumulants, _of(fit.mean, tests))
    weights = rows * np.sqrt(variances[tests])
    found = np.array(saddlepoint_roots(weights, plain, regression.cumulants))
    # Satterthwaite's degrees of freedom, for the variances that the classes gave.
    shares, doubt = weights**2 / np.vecdot(weights, weights)[:, None], np.full(len(tests), 1e-12)
    for slots, errors in levels:
        places = slots[tests] + errors.shape[1] * (np.arange(len(tests)) - tests)[:, None]
        by_level = np.bincount(places.ravel(), shares.ravel(), errors[tests].size).reshape(len(tests), -1)
        doubt += np.maximum(np.vecdot(by_level**2, errors[tests]) - 1 / weights.shape[1], 0)
    # What many cells leave of a status is no longer two values, and varies as a normal trait does.
    kurtosis = max(regression.cumulants.kurtosis, 3 if is_crowded else 1)
    df = 2 / ((kurtosis - 1) * doubt + 1e-12)
    roots, z = np.sign(found) * np.sqrt(df * np.log1p(found**2 / df))
    return roots, z
