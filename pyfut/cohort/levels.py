"""Numbers that stand for levels, such as numbered sites, and groups that may differ in variance."""

import numpy as np
import pandas as pd

from pyfut.cohort.environment import label_of
from pyfut.results.pooling import FEWEST, subjects_in
from pyfut.scoring.design import is_categorical

_FEW_LEVELS, _MOST_LEVELS = 10, 100
_SMALLEST_MEAN_LEVEL = 10
_CLEAR = 3.09  # one-sided p = 0.001


def as_levels(column: pd.Series) -> pd.Series:
    if is_categorical(column):
        return column
    codes, values = pd.factorize(column, sort=True)
    labels = [label_of(value) for value in values]
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(labels)), column.index, name=column.name)


def numbered(covariates: pd.DataFrame, residuals: np.ndarray | None = None) -> list[str]:
    """The covariates of whole numbers that must enter as levels.

    Those of a few values always do. Given the `residuals` of a straight line, so do those that it fails.
    """
    names = []
    for name, column in covariates.items():
        if is_categorical(column) or (column.to_numpy() % 1).any():
            continue
        codes, values = pd.factorize(column)
        if not 2 < len(values) <= min(_MOST_LEVELS, len(column) / _SMALLEST_MEAN_LEVEL):
            continue
        if len(values) <= _FEW_LEVELS or (residuals is not None and _differs(residuals, codes)):
            names.append(str(name))
    return names


def variance_groups(covariates: pd.DataFrame, residuals: np.ndarray) -> list[np.ndarray]:
    """The levels of each discrete covariate, and the halves of a continuous one if their spread differs."""
    groups = []
    for _, column in covariates.items():
        codes = pd.factorize(column, sort=True)[0]
        if is_categorical(column) or codes.max() < 2:
            groups.append(codes)
        elif _differs(residuals**2, upper := (column > column.mean()).to_numpy(int)):
            groups.append(upper)
    return sorted(groups, key=np.max)


def discrete_codes(covariates: pd.DataFrame) -> list[np.ndarray]:
    """The levels of each covariate that has a mean of its own for each."""
    found = []
    for _, column in covariates.items():
        if is_categorical(column) or ((column == column.min()) | (column == column.max())).all():
            found.append(pd.factorize(column)[0].astype(np.int16))
    return found


def in_small_levels(levels: list[np.ndarray], individuals: np.ndarray) -> np.ndarray:
    """The records whose fitted value is one or two subjects' own trait, and could be solved for.

    Where such levels are very many, as with matched pairs, a result has too few figures for that.
    """
    found = np.zeros(len(individuals), bool)
    for codes in levels:
        if (is_small := subjects_in(codes, individuals) < FEWEST).sum() <= _MOST_LEVELS:
            found |= is_small[codes]
    return found


def _differs(values: np.ndarray, codes: np.ndarray) -> bool:
    """Whether the means differ between levels, by Wilson and Hilferty's approximation to the chi-square."""
    if values.ndim > 1:
        return any(_differs(row, codes) for row in values)
    df, centred = codes.max(), values - values.mean()
    statistic = (np.bincount(codes, centred) ** 2 / np.bincount(codes)).sum() / max(centred.var(), 1e-300)
    return bool(np.cbrt(statistic / df) > 1 - 2 / (9 * df) + _CLEAR * np.sqrt(2 / (9 * df)))
