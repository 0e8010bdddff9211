"""The scales on which effects add. All work element by element on arrays of any shape."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

# Means stay strictly inside their range, so that no variance is zero where a covariate decides the trait.
_LOGIT_LIMIT = 30.0
_LOG_LIMIT = 200.0


class Link(NamedTuple):
    """`slope` is the derivative of the mean by the linear predictor, as a function of the mean."""

    name: str
    predictor: Callable[[Any], np.ndarray]
    mean: Callable[[np.ndarray], np.ndarray]
    slope: Callable[[np.ndarray], np.ndarray]


IDENTITY = Link("identity", np.asarray, np.asarray, np.ones_like)
LOG = Link("log", np.log, lambda predictor: np.exp(np.clip(predictor, -_LOG_LIMIT, _LOG_LIMIT)), np.asarray)
LOGIT = Link(
    "logit",
    predictor=lambda mean: np.log(mean / (1 - mean)),
    mean=lambda predictor: 1 / (1 + np.exp(-np.clip(predictor, -_LOGIT_LIMIT, _LOGIT_LIMIT))),
    slope=lambda mean: mean * (1 - mean),
)
