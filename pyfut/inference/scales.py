"""Whether an interaction is a matter of scale: would the effects add on another?"""

from collections.abc import Iterator
from dataclasses import replace
from math import log

import numpy as np

from pyfut.inference.tails import SIGNIFICANT
from pyfut.scoring.families.counts import Poisson
from pyfut.scoring.links import Link
from pyfut.scoring.regression import Regression

SQUARE_ROOT = Link(
    "square root", np.sqrt, lambda predictor: np.maximum(predictor, 1e-3) ** 2, lambda mean: 2 * np.sqrt(mean)
)


class _RootScale(Poisson):
    link = SQUARE_ROOT


def other_scales(regression: Regression) -> Iterator[Regression]:
    """The square root and the logarithm of the mean, unless that is the link.

    A measurement has no natural zero, so it counts from the end of its range that its values crowd towards.
    """
    y, fitted, predicted = regression.response, regression.fitted, regression.predicted
    origin, sign = 0.0, 1.0
    if regression.scale.is_linear:
        sign = 1.0 if np.mean((y - y.mean()) ** 3) >= 0 else -1.0
        origin = y.min() if sign > 0 else y.max()
    unit = sign / abs(y.mean() - origin)
    moved = {
        "response": (y - origin) * unit,
        "predicted": predicted * unit,
        "fitted": np.maximum((fitted - origin) * unit, 0.01),
    }
    for scale in (_RootScale(), Poisson()):
        if scale.link is not regression.scale.link:
            yield replace(regression, scale=scale, family=scale, **moved)


def disappears(log_adjusted: np.ndarray, log_p: np.ndarray, log_p_elsewhere: np.ndarray) -> np.ndarray:
    """Whether a pair is not significant on another scale, and has lost half its evidence there."""
    return (log_adjusted - log_p + log_p_elsewhere > log(SIGNIFICANT)) & (log_p_elsewhere > log_p / 2)
