"""Crosses that were typed for their trait values, and what that does to the tests.

Among a trait's extremes, effects that add no longer do, so a regression on probabilities finds interactions
between any two large loci. The likelihood of a mixture does not (Lander and Botstein 1989).
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyfut.scoring.regression import Regression

_BEYOND_CHANCE = 13.8  # chi-square on 2 degrees of freedom at p = 0.001
_TOLERANCE, _MOST_STEPS = 1e-5, 500


def is_typed_by_trait(remoteness: np.ndarray, trait: np.ndarray) -> np.ndarray:
    """Whether each row of grades goes with the trait's rank, or with being at either end."""
    basis = np.linalg.qr(np.vander(pd.Series(trait).rank(pct=True), 3, increasing=True)).Q[:, 1:]
    return ((remoteness @ basis) ** 2).sum(axis=1) > _BEYOND_CHANCE * remoteness.var(axis=1) + 1e-9


def typing_inflation(regression: Regression, rows: np.ndarray, is_inferred: np.ndarray) -> np.ndarray:
    """How much more each centred row's score varies than if the typed subjects were like the others."""
    inflation, squares = np.ones(len(rows)), rows[is_inferred] ** 2
    seen, modelled = squares @ regression.alone.contributions[0] ** 2, squares @ regression.alone.variances[0]
    inflation[is_inferred] = np.maximum(seen / np.maximum(modelled, 1e-300), 1)
    return inflation


def likelihood_ratios(
    trait: np.ndarray, prior: np.ndarray, null: np.ndarray, alternatives: Sequence[np.ndarray]
) -> np.ndarray:
    """The chi-square for adding each alternative's columns to the `null`'s, with normal residuals.

    Columns are (genotypes, columns, subjects), and `prior` gives each subject's chance of those genotypes.
    """
    trait = (trait - trait.mean()) / trait.std()
    least, weights = _fitted(trait, prior, null, prior)
    most = [_fitted(trait, prior, np.hstack([null, columns]), weights)[0] for columns in alternatives]
    return np.maximum(2 * (np.array(most) - least), 0)


def _fitted(
    trait: np.ndarray, prior: np.ndarray, columns: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The greatest log likelihood by the EM algorithm, and the genotypes' chances given the trait."""
    genotype, subject = np.nonzero(prior)
    design, response, log_prior = columns[genotype, :, subject], trait[subject], np.log(prior[prior > 0])
    shares, log_likelihood = weights[prior > 0], -np.inf
    for _ in range(_MOST_STEPS):
        weighted = design.T * shares
        squares = (response - design @ np.linalg.lstsq(weighted @ design, weighted @ response, 1e-10)[0]) ** 2
        variance = max(shares @ squares / len(trait), 1e-12)
        joint = np.maximum(np.exp(log_prior - squares / (2 * variance)), 1e-300) / np.sqrt(variance)
        totals = np.bincount(subject, joint)
        shares, earlier, log_likelihood = joint / totals[subject], log_likelihood, float(np.log(totals).sum())
        if log_likelihood - earlier < _TOLERANCE:
            break
    weights = np.zeros_like(prior)
    weights[prior > 0] = shares
    return log_likelihood, weights
