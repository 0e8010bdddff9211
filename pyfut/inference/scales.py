"""Whether an interaction is a matter of scale: would the effects add on another?"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from math import log

import numpy as np

from pyfut.inference.tails import SIGNIFICANT
from pyfut.scoring.families.counts import Poisson
from pyfut.scoring.links import Link
from pyfut.scoring.matched_regression import MatchedRegression
from pyfut.scoring.regression import Regression

SQUARE_ROOT = Link(
    "square root", np.sqrt, lambda predictor: np.maximum(predictor, 1e-3) ** 2, lambda mean: 2 * np.sqrt(mean)
)


class _RootScale(Poisson):
    link = SQUARE_ROOT


def other_scales(regression: Regression) -> Iterator[Regression]:
    """The square root and the logarithm of the mean, unless that is the link.

    A measurement counts from 0 if it is positive, and also from the end of its range that it crowds towards.
    Times and grades have no mean that another scale could be taken of.
    """
    if regression.scale.has_baseline:
        return
    if isinstance(regression, MatchedRegression):
        yield from regression.transformed((_RootScale(), Poisson()))
        return
    y, fitted, predicted = regression.response, regression.fitted, regression.predicted
    origins = [0.0] if y.min() > 0 or not regression.scale.is_linear else []
    if regression.scale.is_linear:
        origins.append(y.min() if np.mean((y - y.mean()) ** 3) >= 0 else y.max())
    for origin, scale in product(origins, (_RootScale(), Poisson())):
        unit = 1 / (y.mean() - origin)
        if scale.link is not regression.scale.link:
            yield replace(
                regression,
                scale=scale,
                family=scale,
                response=(y - origin) * unit,
                predicted=predicted * unit,
                fitted=np.maximum((fitted - origin) * unit, 0.01),
            )


def disappears(log_adjusted: np.ndarray, log_p: np.ndarray, log_p_elsewhere: np.ndarray) -> np.ndarray:
    """Whether a pair is not significant on another scale, and has lost half its evidence there."""
    return (log_adjusted - log_p + log_p_elsewhere > log(SIGNIFICANT)) & (log_p_elsewhere > log_p / 2)
