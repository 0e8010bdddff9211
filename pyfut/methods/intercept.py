"""The intercept that takes a regression's predictions from the link scale to the trait's own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.methods.model import Model
from pyfut.scoring.links import IDENTITY, Link

Fitted = TypeVar("Fitted", bound=Model)
_MOST_STEPS = 100


def with_intercept(regression: Fitted, cohort: Cohort, numbers: Sequence[int]) -> Fitted:
    """For a model whose predictions lie on the link scale."""
    if regression.trait_level is None or not regression.has_trait_scale:
        return regression
    predicted = regression.predictions(cohort.factors.codes(numbers))
    intercept = shift_to_mean(cohort.null.family.link, predicted, regression.trait_level.mean)
    return replace(regression, trait_level=replace(regression.trait_level, intercept=intercept))


def shift_to_mean(link: Link, predictors: np.ndarray, mean: float) -> float:
    """What must be added to some linear predictors for their means to average `mean`."""
    shift = float(link.predictor(mean) - np.median(predictors))
    for _ in range(_MOST_STEPS):
        means = link.mean(predictors + shift)
        if abs(excess := means.mean() - mean) <= 1e-12 * np.abs(means).max():
            break
        step = float(excess / link.slope(means).mean())
        # Newton's steps overshoot where a link is flat.
        shift -= step if link is IDENTITY else float(np.clip(step, -2, 2))
    return shift
