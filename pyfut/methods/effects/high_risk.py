"""The effect of being high-risk by GMDR."""

from collections.abc import Sequence
from math import prod

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.errors import ModelError
from pyfut.methods.effects.regression import Regressor, wald
from pyfut.methods.effects.result import DIFFERENCE, HighRisk
from pyfut.results.groups import cell_numbers
from pyfut.results.pooling import FEWEST, subjects_in
from pyfut.scoring.joint.model import Combined

LOW, HIGH, NEITHER = range(3)


def held_out_risk(cohort: Cohort, winners: Sequence[Sequence[int]], threshold: float) -> HighRisk | None:
    """Each fold is labelled by the combination, and the cells' means, that the other folds gave.

    None where the scores are not one trait's residuals, in subjects who can be compared with any other.
    """
    if cohort.families or isinstance(cohort.null, Combined) or np.ndim(cohort.null.target):
        return None
    factors, scores, folds = cohort.factors, cohort.null.scores, cohort.subjects.folds[0].astype(int)
    labels, has_small_cells = np.full(len(folds), NEITHER), False
    for numbers in dict.fromkeys(map(tuple, winners)):
        cell_of, observed = cell_numbers(factors.codes(numbers)), factors.observed(np.array([numbers]))
        has_small_cells |= subjects_in(cell_of, cohort.subjects.individuals).min() < FEWEST
        shape, places = (len(winners), cell_of.max() + 1), folds * (cell_of.max() + 1) + cell_of
        by_fold = (np.bincount(places, values, prod(shape)).reshape(shape) for values in (None, scores))
        sizes, sums = (own.sum(axis=0) - own for own in by_fold)
        is_held = np.array([tuple(winner) == numbers for winner in winners])[folds]
        is_held &= True if observed is None else observed[0]
        labels[is_held] = np.where(sizes > 0, sums >= threshold * sizes, NEITHER).ravel()[places[is_held]]
    return risk_effect(Regressor.of(cohort.null), labels, held_out=True, is_rounded=has_small_cells)


def risk_effect(
    regressor: Regressor, labels: np.ndarray, held_out: bool, is_rounded: bool = False
) -> HighRisk | None:
    """Rounding keeps the estimate from undoing the pooling of small cells."""
    n_low, n_high, _ = np.bincount(labels, minlength=3).tolist()
    if min(n_low, n_high) < FEWEST:
        return None
    try:
        fit = regressor.fit(np.array([labels == HIGH, labels == NEITHER], float))
    except ModelError:  # The search stands without it.
        return None
    found = regressor.allowing_for_spread(fit).estimates(fit).of(np.array([1.0, 0.0]))
    if found and is_rounded:
        step = 2 ** np.floor(np.log2(found[1] / 8))
        found = round(found[0] / step) * step, np.ceil(found[1] / step) * step
    fields = wald(found, regressor.measure != DIFFERENCE)
    if held_out:
        fields |= dict.fromkeys(("ci_low", "ci_high", "p_value"))
    return HighRisk(**fields, measure=regressor.measure, n_high=n_high, n_low=n_low, held_out=held_out)
