"""Who may lend a missing call to whom: subjects who are alike in all but the trait, which is never asked."""

import numpy as np
import pandas as pd

from pyfut.scoring.design import is_categorical
from pyfut.study.labels import refined

_MOST_DISCRETE_VALUES = 10
_SMALLEST_MEAN_GROUP = 10
_MOST_HALVINGS = 5


def alike_subjects(strata: np.ndarray, covariates: pd.DataFrame, exposures: np.ndarray) -> np.ndarray:
    """The user's strata, divided by discrete covariates and exposures, and then by continuous covariates."""
    levels = {name: pd.factorize(column, sort=True)[0] for name, column in covariates.items()}
    continuous = [
        name
        for name, column in covariates.items()
        if not is_categorical(column) and levels[name].max() >= _MOST_DISCRETE_VALUES
    ]
    discrete = [*(levels[name] for name in levels if name not in continuous), *exposures]
    groups = refined(strata, sorted(discrete, key=np.max), 2 * _SMALLEST_MEAN_GROUP)
    values = [covariates[name].to_numpy() / covariates[name].std() for name in continuous]
    for _ in range(_MOST_HALVINGS if values else 0):
        groups = refined(groups, [_upper_half(groups, values)], _SMALLEST_MEAN_GROUP)
    return groups


def _upper_half(groups: np.ndarray, covariates: list[np.ndarray]) -> np.ndarray:
    """Cut each group at its mean of the covariate that this parts most, as a component parts populations."""
    sizes, sides, explained = np.bincount(groups), [], []
    for values in covariates:
        excess = values - (np.bincount(groups, values) / sizes)[groups]
        sides.append(excess > 0)
        n_above = np.bincount(groups, sides[-1])
        explained.append(
            np.bincount(groups, np.abs(excess)) ** 2 / np.maximum(n_above * (sizes - n_above), 1)
        )
    return np.array(sides)[np.argmax(explained, axis=0)[groups], np.arange(len(groups))]
