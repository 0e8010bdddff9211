"""Uncorrelated combinations of some traits' residuals, whatever their order and their units."""

from collections.abc import Sequence

import numpy as np

from pyfut.scoring.mixed.effects import RandomEffect, SharedEffect
from pyfut.scoring.null_model import NullModel

# Of a trait's variance. Less is what rounding leaves of a trait that others determine.
_LEAST_VARIANCE = 1e-4


def standardised(rows: np.ndarray) -> np.ndarray:
    rows = rows - rows.mean(axis=-1, keepdims=True)
    return rows / np.maximum(rows.std(axis=-1, keepdims=True), 1e-300)


def canonical_order(rows: np.ndarray) -> np.ndarray:
    """An order that follows from the values, for the few steps that need one."""
    return np.argsort(np.abs(standardised(rows) @ np.sin(np.arange(rows.shape[1]))), kind="stable")


def evened(null: NullModel) -> np.ndarray:
    """Scores of about equal variance, in which a low-risk case does not count for many."""
    deviations = null.deviations
    return null.scores / np.sqrt(deviations**2 + np.mean(deviations**2) / 4)


def decorrelated(rows: np.ndarray, effects: Sequence[RandomEffect]) -> np.ndarray:
    """Rows of unit variance with the same span, each as near one of those given as can be.

    With random `effects` they are turned until what relatives share is uncorrelated too, so that each can
    have a mixed model of its own. Animal breeders call that the canonical transformation.
    """
    rows = standardised(rows[canonical_order(rows)])
    rows = rows[np.linalg.qr(rows.T).R.diagonal() ** 2 > _LEAST_VARIANCE * rows.shape[1]]
    variances, axes = np.linalg.eigh(rows @ rows.T / rows.shape[1])
    white = axes / np.sqrt(variances) @ axes.T @ rows
    return np.linalg.eigh(_shared(white, effects)).eigenvectors.T @ white if effects else white


def marker_correlations(scores: np.ndarray, effects: Sequence[RandomEffect]) -> np.ndarray:
    """Between the rows' statistics at a typical marker."""
    products = _shared(scores, effects) + isinstance(effects[-1], SharedEffect) * scores @ scores.T
    return products / np.sqrt(np.outer(products.diagonal(), products.diagonal()))


def _shared(rows: np.ndarray, effects: Sequence[RandomEffect]) -> np.ndarray:
    products = np.sum([effect.times(rows.astype(np.float32)) @ rows.T for effect in effects], axis=0)
    return (products + products.T) / 2
