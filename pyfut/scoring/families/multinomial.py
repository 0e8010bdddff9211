"""Unordered classes: which traits are taken as such, and the multinomial logistic fit."""

from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from pyfut.errors import LimitError, ModelError, counted, listing
from pyfut.rcalls.session import fit_in_r
from pyfut.scoring.columns import Columns, as_matrix, crossed
from pyfut.scoring.design import MAX_COLUMNS, is_categorical
from pyfut.scoring.families.binomial import Binomial
from pyfut.scoring.grades import graded, labelled
from pyfut.scoring.solver import FOR_SCORES

MOST_CLASSES = 20
# A smaller class is mostly a slip of the pen, and its figures would give its subjects away.
_FEWEST_IN_CLASS = 3
_LEAST_CHANCE = 1e-13
_MOST_HALVINGS = 50


class Multinomial(Binomial):
    """Each class is a row of indicators, whose variance is a binomial's."""

    name, regression, r_package = "multinomial", "multinomial logistic", "nnet"


def has_classes(trait: pd.Series, named: str | None) -> bool:
    """Unasked, only over two labels without an order have, and not if they are numbers with stray words."""
    if named or not is_categorical(trait) or trait.cat.ordered or graded(trait, is_asked=False):
        return named == Multinomial.name
    codes, labels = _classes(trait)
    is_number = pd.to_numeric(pd.Series(labels).str.replace(",", "."), errors="coerce").notna().to_numpy()
    return len(labels) > 2 and bool(is_number.all() or is_number[codes].mean() < 0.5)


def _classes(trait: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Labels that differ only in case or padding are one."""
    codes, texts = labelled(trait, sort=False)
    labels = pd.Series(texts)
    merged = pd.factorize(labels.str.casefold())[0]
    return merged[codes], labels.groupby(merged).first().tolist()


def read_classes(trait: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Indicators by class and subject, and the labels. The commonest comes first, so names decide nothing."""
    (codes, labels), name = _classes(trait), str(trait.name)
    sizes = np.bincount(codes)
    if not 1 < len(labels) <= MOST_CLASSES:
        raise ModelError(
            f"The trait {name!r} has {counted(len(labels), 'value')} ({listing(map(repr, labels))}). A trait "
            f"must be numbers, or from 2 to {MOST_CLASSES} classes; leave missing values empty."
        )
    if small := [repr(label) for label, size in zip(labels, sizes, strict=True) if size < _FEWEST_IN_CLASS]:
        raise ModelError(
            f"The trait {name!r} has {len(labels)} classes, and fewer than {_FEWEST_IN_CLASS} subjects in "
            f"{listing(small)}. Correct such labels, merge them with another class, or leave them empty."
        )
    order = np.argsort(-sizes, kind="stable")
    return (codes == order[:, None]).astype(float), [labels[at] for at in order]


def class_chances(y: np.ndarray, basis: Columns, engine: str = "python", ridge: float = 0.0) -> np.ndarray:
    """Each subject's chance of each class; NaN if the fit failed. The `ridge` spares the intercepts."""
    if (size := (len(y) - 1) * basis.shape[1]) > MAX_COLUMNS:
        raise LimitError(
            f"{len(y)} classes need {size:,} coefficients for the `covariates`, and the limit is "
            f"{MAX_COLUMNS:,}. Use fewer covariates, or merge some classes."
        )
    if engine == "r":
        arguments = y.argmax(axis=0).astype(float), as_matrix(basis)
        found = fit_in_r("fit_multinomial", *arguments, package=Multinomial.r_package)
        return np.reshape(found.get("fitted", y * np.nan), y.shape).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
    return _newton(y, basis, ridge * (np.arange(basis.shape[1]) > 0)).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)


def _newton(y: np.ndarray, basis: Columns, penalty: np.ndarray) -> np.ndarray:
    """On the log odds of each class against the first."""

    def fit_at(coefficients: np.ndarray) -> tuple[np.ndarray, float]:
        odds = np.pad((coefficients[None] @ basis)[0], ((1, 0), (0, 0)))
        odds -= odds.max(axis=0)
        logs = odds - np.log(np.exp(odds).sum(axis=0))
        return np.exp(logs), float((penalty * coefficients**2).sum() - 2 * (y * logs).sum())

    n_odds, width = len(y) - 1, basis.shape[1]
    coefficients, information = np.zeros((n_odds, width)), np.empty((n_odds, width, n_odds, width))
    coefficients[:, 0] = np.log(y[1:].mean(axis=1) / y[0].mean())
    chances, deviance = fit_at(coefficients)
    for _ in range(FOR_SCORES.iterations):
        for one, other in combinations_with_replacement(range(n_odds), 2):
            weights = chances[1 + one] * ((one == other) - chances[1 + other])
            information[one, :, other] = information[other, :, one] = crossed(basis, basis, weights[None])[0]
        gradient = (crossed((y - chances)[None, 1:], basis)[0] - penalty * coefficients).ravel()
        square = information.reshape(len(gradient), -1)
        square = square + np.diag(np.tile(penalty, n_odds) + FOR_SCORES.jitter(square[None]))
        step = np.linalg.solve(square, gradient).reshape(n_odds, width)
        is_done = gradient @ step.ravel() < FOR_SCORES.tolerance * (deviance + 0.1)
        for _ in range(_MOST_HALVINGS):
            chances, reached = fit_at(coefficients + step)
            if is_done or reached <= deviance * (1 + 1e-12):
                break
            step /= 2
        coefficients, deviance = coefficients + step, reached
        if is_done:
            break
    return chances
