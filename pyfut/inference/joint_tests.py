"""Score tests of a vector of scores: the components' chi-squares add, and each trait has its share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import log

import numpy as np

from pyfut.inference.scales import other_scales
from pyfut.inference.score_test import ContrastTests, contrast_tests
from pyfut.inference.tails import log_p_values
from pyfut.scoring.columns import Columns, gram, joined, of_tests
from pyfut.scoring.cumulants import Cumulants, saddlepoint_roots
from pyfut.scoring.joint.regression import JointRegression
from pyfut.scoring.regression import Refit, Regression

# A sum is looked at more closely below this p-value; and its tail, if the parts' own took this much off.
_FAR, _HEAVY = 0.05, 0.95


def score_tests(
    regression: Regression,
    nuisance: Columns,
    contrasts: Columns,
    cells: Columns | None = None,
    classes: Sequence[np.ndarray] = (),
    counted: np.ndarray | None = None,
    n_sized: int | None = None,
) -> ContrastTests:
    """`contrast_tests` of any regression. A joint one's `z` has the tail of its sum, and no sign.

    Its `estimates` and `errors` are only that and 1, and `by_trait` holds each trait's or class's.
    """
    if not isinstance(regression, JointRegression):
        return contrast_tests(regression, nuisance, contrasts, cells, classes, counted, n_sized)
    parts, given = regression.parts, (nuisance, contrasts, cells, classes, counted, 0)
    each = _by_part([contrast_tests(part, *given) for part in parts])
    if regression.has_classes and regression.mixed is not None and nuisance.shape[1]:
        # Where loci nearly settle a class, a refit moves the weights far from those of its mixed model.
        alone = _by_part([contrast_tests(part, *given) for part in regression.unrelated])
        z = np.where(np.abs(alone.z) < np.abs(each.z), alone.z, each.z)
        each = each._replace(z=z, omnibus=np.minimum(alone.omnibus, each.omnibus))
    n_named, df, roots = contrasts.shape[1], (~np.isnan(each.errors)).sum(axis=1), each.z
    if cells is not None:
        roots, df = np.dstack([roots, np.sqrt(each.omnibus)]), np.column_stack([df, each.df.sum(axis=1)])
    sums, direction = (roots**2).sum(axis=1), each.direction[np.arange(len(df)), each.omnibus.argmax(axis=1)]
    is_far = log_p_values(sums, df) < log(_FAR)
    if len(tests := np.flatnonzero(is_far.any(axis=1))):
        fit = regression.refit(of_tests(nuisance, tests), None if counted is None else counted[tests])
        targets = fit.residualised(of_tests(contrasts if cells is None else joined(contrasts, cells), tests))
        precision = np.linalg.pinv(_correlations(regression, fit), hermitian=True)
        for place in np.flatnonzero(is_far.any(axis=0)):
            weights, plain = np.zeros((len(tests), len(parts), targets.shape[1])), each.plain[tests, :, place]
            if place < n_named:
                weights[..., place] = plain
            else:
                weights[..., n_named:] = each.direction[tests] * np.sqrt(regression.slopes)[:, None]
            rows, here = weights @ targets * fit.weights[:, None], is_far[tests, place]
            bounded, leading = _bounded(regression, precision, rows, roots[tests, :, place], plain, here)
            sums[tests[here], place] = bounded[here]
            if place == n_named:
                direction[tests] = (leading[:, None] @ weights[..., n_named:])[:, 0]
    # An error is never less than the tail makes it.
    errors = each.errors * np.maximum(np.abs(each.plain[..., :n_named]) / np.abs(each.z).clip(1.0), 1)
    estimates, errors = (np.nan_to_num(one) * regression.slopes[:, None] for one in (each.estimates, errors))
    if regression.expected is None:
        z = one_df_roots(sums[:, :n_named], df[:, :n_named])
    else:
        z = _along(regression, each.z, errors)
    units = np.where(df[:, :n_named] > 0, 1.0, np.nan)
    return ContrastTests(
        z=z,
        estimates=z * units,
        errors=units,
        is_rough=np.zeros(z.shape, bool),
        correlations=each.correlations.mean(axis=1),
        omnibus=sums[:, n_named:].sum(axis=1),
        df=each.df.sum(axis=1),
        direction=direction,
        plain=z,
        by_trait=(regression.loadings @ estimates, np.sqrt(regression.loadings**2 @ errors**2)),
    )


def _by_part(found: list[ContrastTests]) -> ContrastTests:
    """With the parts along a new second axis."""
    fields = (values for values in zip(*found, strict=True) if values[0] is not None)
    return ContrastTests._make([*(np.stack(values, axis=1) for values in fields), None])


def _correlations(regression: JointRegression, fit: Refit) -> np.ndarray:
    """Of the parts' statistics. Linear ones become correlated where a strong locus is fitted too."""
    if regression.has_classes:
        return np.eye(len(regression.parts)) if regression.correlations is None else regression.correlations
    residuals = np.array([[part.response for part in regression.parts]])
    products = gram(fit.residualised(residuals), fit.weights)
    lengths = np.sqrt(np.maximum(products.diagonal(axis1=1, axis2=2), 1e-300))
    return products / lengths[:, None] / lengths[..., None]


def one_df_roots(statistics: np.ndarray, df: np.ndarray | int) -> np.ndarray:
    """The normal deviates whose two tails are those of some chi-squares."""
    from scipy.special import ndtri_exp

    return np.abs(ndtri_exp(log_p_values(statistics, df) - log(2)))


def _bounded(
    regression: JointRegression,
    precision: np.ndarray,
    rows: np.ndarray,
    roots: np.ndarray,
    plain: np.ndarray,
    is_far: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The sum of the parts' chi-squares, with nothing counted twice; and the direction that holds most of it.

    `rows` are each part's weights of the subjects, by test.
    """
    products = rows @ rows.mT
    sizes, axes = np.linalg.eigh(products)
    lengths = np.abs(roots) / np.sqrt(np.maximum(products.diagonal(axis1=1, axis2=2), 1e-300))
    sums = np.minimum(
        (roots**2).sum(axis=1), np.vecdot(lengths, ((precision * products) @ lengths[..., None])[..., 0])
    )
    leading, totals = axes[..., -1], (plain**2).sum(axis=1)
    if regression.has_classes:
        return sums, leading
    # Components are uncorrelated but not independent: one odd subject may stand out in several.
    residuals = np.array([part.alone.contributions[0] for part in regression.parts])
    for test in np.flatnonzero(is_far & (sums < _HEAVY * totals)):
        along, most = leading[test], totals[test] * sizes[test, -1] / sizes[test].sum()
        weights, cumulants = (along @ rows[test])[None], Cumulants.of(along @ residuals)
        root = saddlepoint_roots(weights, np.sqrt([most]), cumulants)[0].item()
        sums[test] = min(sums[test], totals[test] - most + root**2)
    return sums, leading


def _along(regression: JointRegression, z: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The parts' deviates, each weighted by what it is expected to be."""
    assert regression.expected is not None
    weights = np.divide(regression.expected[:, None], errors, out=np.zeros_like(errors), where=errors > 0)
    variances = (weights**2).sum(axis=1)
    if regression.correlations is not None:
        variances = np.maximum(variances, (weights * (regression.correlations @ weights)).sum(axis=1))
    return (weights * z).sum(axis=1) / np.sqrt(np.maximum(variances, 1e-300))


def alternative_scales(regression: Regression) -> Iterator[Regression]:
    """`other_scales` of any regression. A joint one's measurements move together, and the rest stay."""
    if not isinstance(regression, JointRegression):
        yield from other_scales(regression)
        return
    own = list(regression.own.values())
    others = {at: list(other_scales(one)) for at, one in enumerate(own) if one.scale.is_linear}
    spreads = regression.spreads[:, None]
    for number in range(max(map(len, others.values()), default=0)):
        changes = np.zeros((len(own), len(regression.response)))
        for at, scales in others.items():
            there, here = scales[number % len(scales)], own[at]
            unit = np.cov(here.response, there.response)[0, 1] / there.response.var(ddof=1)
            changes[at] = (there.response - there.alone.mean[0]) * unit - (here.response - here.fitted)
        shifts = np.linalg.lstsq(regression.loadings / spreads, changes / spreads)[0]
        parts = [
            replace(part, response=part.response + shift)
            for part, shift in zip(regression.parts, shifts, strict=True)
        ]
        yield replace(regression, parts=parts, link_name=there.scale.link.name)
