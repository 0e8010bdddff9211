"""The test of two sets of markers, or of a set and an exposure, beyond their main effects.

Three tests are combined by Cauchy's rule. The products of the sides' components find many weak pairs of
either sign, the product of their burdens many of one sign, and the best pair of markers a single strong one.
"""

from math import log
from typing import NamedTuple

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.inference.linkage import Linkage
from pyfut.inference.multiplicity import log_chance_of_any
from pyfut.inference.score_test import contrast_tests
from pyfut.inference.set_sides import Side, standardised
from pyfut.inference.settling import overfitting, verdict
from pyfut.inference.single_markers import best_few
from pyfut.inference.tails import log_cauchy_combination, log_p_values, log_ratio_tail, probability
from pyfut.results.pooling import Pooling
from pyfut.results.records import SetPair
from pyfut.scoring.regression import Regression

SET_TESTS = ("components", "burden", "best pair")
SET_SHARES = np.array([0.45, 0.15, 0.4])
_PAIRS_TESTED = 4
# The lightest products are left out, for as long as the others give so much of the statistic's variance.
_KEPT_VARIANCE = 0.99
# A product's variance is raised by that of so many subjects, lest a few decide which pairs are tested.
_DAMPING = 2
_FEWEST_COPIES = 10


class SetTest(NamedTuple):
    """`parts` has the log p-value of each of SET_TESTS, and `best_pair` two factor numbers.

    Attributes:
        members: The factors of each side.
        product, error: Of the best pair, per allele and per standard deviation of an exposure; or NaN.
    """

    members: tuple[np.ndarray, np.ndarray]
    log_p: float
    log_adjusted: float
    parts: np.ndarray
    statistic: float
    n_components: list[int]
    best_pair: np.ndarray
    product: float
    error: float
    is_correlated: bool


def set_test(
    cohort: Cohort, regression: Regression, members: tuple[np.ndarray, np.ndarray], log_tests: float
) -> SetTest:
    """An exposure comes second."""
    one, other = sides = [Side.of(cohort, numbers) for numbers in members]
    nuisance = np.vstack([side.nuisance(cohort) for side in sides], dtype=float)
    rows, columns = _likely_pairs(regression, nuisance, one, other)
    own = [side.rows[np.unique(some)] for side, some in zip(sides, (rows, columns), strict=True)]
    nuisance = _spanning(np.vstack([nuisance, *map(standardised, own), one.burden, other.burden]))
    pairs = one.rows[rows] * other.rows[columns]
    crossed, weights = _weighty_products(one, other)
    contrasts = np.vstack([pairs, one.burden * other.burden, crossed], dtype=float)
    classes = [*one.classes(cohort, rows[0]), *other.classes(cohort, columns[0])]
    found = contrast_tests(regression, nuisance[None], contrasts[None], classes=classes, n_sized=len(pairs))

    squares, n_single = found.z[0] ** 2 * overfitting(regression, len(nuisance)), len(pairs) + 1
    weights = weights * ~np.isnan(found.errors[0, n_single:])
    statistic, best = float(weights @ squares[n_single:]), int(squares[: len(pairs)].argmax())
    covariance = found.correlations[0, n_single:, n_single:] * np.sqrt(np.outer(weights, weights))
    n_free = len(regression.response) - regression.base.shape[1] - len(nuisance)
    unit = [standardised(side.rows) / np.float32(side.rows.shape[1] ** 0.5) for side in sides]
    parts = np.array(
        [
            _log_tail(regression, statistic, covariance, one.leverages * other.leverages, n_free),
            log_p_values(squares[len(pairs)], 1),
            log_chance_of_any(unit[0], unit[1], squares[best]),
        ]
    )
    log_p = log_cauchy_combination(parts, SET_SHARES)
    is_told = not Pooling(cohort.subjects.individuals, [pairs[best]]).changes(pairs[best])
    is_told &= other.numbers[0] != other.numbers[-1] or len(other.numbers) == 1
    return SetTest(
        members,
        log_p,
        log_p + log_tests,
        parts,
        statistic,
        [len(side.components) for side in sides],
        np.array([one.numbers[rows[best]], other.numbers[columns[best]]]),
        found.estimates[0, best] if is_told else np.nan,
        found.errors[0, best],
        _are_correlated(cohort, one, other, (unit[0] @ unit[1].T) ** 2),
    )


def _weighty_products(one: Side, other: Side) -> tuple[np.ndarray, np.ndarray]:
    """Of the sides' standardised components, and their weights, which add up to 1."""
    weights = np.outer(one.components.var(axis=1), other.components.var(axis=1)).astype(float) + 1e-30
    order = best_few(weights.ravel(), weights.size)
    variances = np.cumsum(weights.ravel()[order] ** 2)
    kept = order[: np.searchsorted(variances, _KEPT_VARIANCE * variances[-1]) + 1]
    rows, columns = np.unravel_index(kept, weights.shape)
    crossed = standardised(one.components)[rows] * standardised(other.components)[columns]
    return crossed, weights[rows, columns] / weights[rows, columns].sum()


def _spanning(rows: np.ndarray) -> np.ndarray:
    """As many of unit variance as the rows have dimensions."""
    sizes, vectors = np.linalg.eigh(rows @ rows.T / rows.shape[1])
    return (vectors[:, sizes > 1e-4] / np.sqrt(sizes[sizes > 1e-4])).T @ rows


def _likely_pairs(
    regression: Regression, nuisance: np.ndarray, one: Side, other: Side
) -> tuple[np.ndarray, ...]:
    """The rows of each side whose products have the largest plain scores, best first."""
    fit = regression.refit(nuisance[None])
    scale = np.sqrt(fit.variances.mean()) or 1.0
    residuals, variances = (fit.contributions / scale).astype("f"), (fit.variances / scale**2).astype("f")
    scores = (one.rows * residuals) @ other.rows.T
    spreads = (one.rows**2 * variances) @ (other.rows**2).T + _DAMPING * other.rows.var(axis=1).max() + 1e-9
    return np.unravel_index(best_few((scores**2 / spreads).ravel(), _PAIRS_TESTED), scores.shape)


def _log_tail(
    regression: Regression, statistic: float, covariance: np.ndarray, leverages: np.ndarray, n_free: int
) -> float:
    """Of a weighted sum of squared scores. Heavy tails widen it as far as the subjects' leverages differ."""
    sizes = np.maximum(np.linalg.eigvalsh(covariance), 0)
    if (mean := sizes.sum()) < 1e-9:
        return 0.0
    # The scores' own saddlepoints already allow for what the tails do to each alone.
    shared = (mean**2 - sizes @ sizes) * leverages.var() / leverages.mean() ** 2 / len(leverages)
    widening = 1 + max(regression.cumulants.kurtosis - 3, 0) * shared / (2 * sizes @ sizes)
    return log_ratio_tail(mean + (statistic - mean) / widening**0.5, sizes, n_free)


def _are_correlated(cohort: Cohort, one: Side, other: Side, squares: np.ndarray) -> bool:
    """By the largest r² between their markers, less what chance gives the largest of so many."""
    if not cohort.factors.is_marker(other.numbers[0]):
        return False
    squares = squares * np.outer(*(_shows_linkage(cohort, side.numbers) for side in (one, other)))
    row, column = np.unravel_index(squares.argmax(), squares.shape)
    beyond = squares[row, column] - 2 * log(squares.size) / cohort.factors.n_subjects
    pair = np.array([[one.numbers[row], other.numbers[column]]])
    return bool(Linkage.of(cohort.factors).linked(pair, np.array([beyond]))[0])


def _shows_linkage(cohort: Cohort, markers: np.ndarray) -> np.ndarray:
    """Rare alleles meet in one subject by chance, which gives them any r² up to 1."""
    frequencies = cohort.factors.panel.frequencies(markers)
    return 2 * cohort.factors.n_subjects * np.minimum(frequencies, 1 - frequencies) >= _FEWEST_COPIES


def set_record(
    cohort: Cohort, regression: Regression, names: list[str], found: SetTest, linked: bool
) -> SetPair:
    factors, log_tests = cohort.factors, found.log_adjusted - found.log_p
    places, unit = list(map(factors.record, found.best_pair)), factors.trend_units(found.best_pair)
    is_sized = not np.isnan(found.product)
    return SetPair(
        factors=names,
        kind="gene-gene" if factors.is_marker(found.best_pair[1]) else "gene-environment",
        sizes=list(map(len, found.members)),
        components=found.n_components,
        statistic=found.statistic,
        test=SET_TESTS[int((found.parts - np.log(SET_SHARES)).argmin())],
        components_p_value=probability(found.parts[0]),
        burden_p_value=probability(found.parts[1]),
        best_pair_p_value=probability(found.parts[2]),
        best_pair=[place.name for place in places],
        chromosomes=[place.chromosome for place in places],
        base_pairs=[place.base_pairs for place in places],
        centimorgans=[place.centimorgans for place in places],
        product=float(found.product / unit) if is_sized else None,
        product_std_error=float(found.error / unit) if is_sized else None,
        linked=linked,
        members=[list(map(factors.name, numbers)) for numbers in found.members],
        **verdict(regression, found, lambda scale: set_test(cohort, scale, found.members, log_tests)),
    )
