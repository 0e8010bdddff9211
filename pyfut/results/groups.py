"""Groups of subjects: who is in which, and their summaries."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pyfut.results.records import Factor, Group
from pyfut.study.labels import cross

if TYPE_CHECKING:  # A saved result opens without the compiler.
    from pyfut.scoring.null_model import NullModel

Z_95 = 1.959963984540054
_TINY_GROUP = 2


def describe(factor: Factor, levels: Sequence[int]) -> str:
    """Some levels of a factor in words."""
    labels = [factor.labels[level] for level in levels]
    rest = [label for label in factor.labels if label not in labels]
    if len(labels) > 2 and 0 < len(rest) < len(labels):
        return f"{factor.name} not {' or '.join(rest)}"
    return f"{factor.name} = {' or '.join(labels)}"


def summarise(
    null: "NullModel",
    group_of: np.ndarray,
    factors: Sequence[Factor],
    levels: Sequence[list[list[int]]],
    threshold: float | None = None,
    shown: np.ndarray | None = None,
) -> list[Group]:
    """One record for each group that has subjects. `levels` defines the groups; -1 is in none.

    With a `threshold`, groups whose mean reaches it are labelled high-risk. The means are of the scores, or
    of other values `shown` in their place. The intervals are always as wide as the scores make them.
    """
    within = group_of >= 0
    group_of, scores = group_of[within], null.scores[within]

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(group_of, values, len(levels))

    sizes = np.bincount(group_of, minlength=len(levels))
    present = np.maximum(sizes, 1)
    means, trait_means = total(scores) / present, total(null.response[within]) / present
    squares = total((scores - means[group_of]) ** 2)
    if null.family.is_binary:
        # As in Wilson's interval: a group of controls alone is not known to have no risk.
        squares = squares + Z_95**2 / 4 * sizes / (sizes + Z_95**2)
    degrees = np.maximum(sizes - 1, 1)
    margins = _t_quantile(degrees) * np.sqrt(null.variance_ratio * squares / degrees / present)
    if shown is not None:
        scores = shown[within]
        means = total(scores) / present
    positive, negative = total(np.maximum(scores, 0)), total(np.minimum(scores, 0))
    is_high, tiny = means >= (threshold or 0), sizes <= _TINY_GROUP
    means = np.where(tiny, _blurred(means, 0.0, null.scores.std()), means)
    positive = np.where(tiny, sizes * np.maximum(means, 0), positive)
    negative = np.where(tiny, sizes * np.minimum(means, 0), negative)
    if not null.family.is_binary:
        trait_means = np.where(
            tiny, _blurred(trait_means, null.response.mean(), null.response.std()), trait_means
        )
    return [
        Group(
            label=" & ".join(map(describe, factors, levels[group])) or "everyone",
            levels=levels[group],
            size=int(sizes[group]),
            mean=float(means[group]),
            ci_low=float(means[group] - margins[group]) if not tiny[group] else None,
            ci_high=float(means[group] + margins[group]) if not tiny[group] else None,
            trait_mean=float(trait_means[group]),
            positive=float(positive[group]),
            negative=float(negative[group]),
            high_risk=None if threshold is None else bool(is_high[group]),
        )
        for group in np.flatnonzero(sizes).tolist()
    ]


def _blurred(values: np.ndarray, centre: float, deviation: float) -> np.ndarray:
    """The middle of each value's band, half a standard deviation wide and on its own side of the centre."""
    return centre + deviation / 2 * (np.floor((values - centre) / (deviation / 2) + 1e-9) + 0.5)


def cells(
    null: "NullModel",
    factors: Sequence[Factor],
    codes: np.ndarray,
    fewest: int = 1,
    threshold: float | None = None,
    shown: np.ndarray | None = None,
) -> list[Group]:
    """A group for each combination of levels that `fewest` subjects have. `codes` is (factors, subjects)."""
    cell_of = cell_numbers(codes)
    _, examples, sizes = np.unique(cell_of, return_index=True, return_counts=True)
    kept = sizes >= fewest
    group_of = np.where(kept, np.cumsum(kept) - 1, -1)[cell_of]
    return summarise(
        null, group_of, factors, codes[:, examples[kept]].T[:, :, None].tolist(), threshold, shown
    )


def cell_numbers(codes: np.ndarray) -> np.ndarray:
    """Each subject's place in the list that `cells` gives."""
    return cross(*codes) if len(codes) else np.zeros(codes.shape[1], np.int64)


def classify(groups: Sequence[Group], codes: np.ndarray) -> np.ndarray:
    """Each subject's group, or -1 for none. A negative code is a missing one."""
    codes = codes[: len(groups[0].levels)]
    if all(len(levels) == 1 for group in groups for levels in group.levels):
        known = np.array([group.levels for group in groups], np.int64).reshape(len(groups), len(codes))
        cell_of = cell_numbers(np.hstack([known.T, codes]) + 1)
        group_of_cell = np.full(cell_of.max() + 1, -1)
        group_of_cell[cell_of[: len(groups)]] = np.arange(len(groups))
        return group_of_cell[cell_of[len(groups) :]]
    group_of = np.full(codes.shape[1], -1)
    for index, group in enumerate(groups):
        group_of[np.all(list(map(np.isin, codes, group.levels)), axis=0)] = index
    return group_of


def expected(groups: Sequence[Group]) -> np.ndarray:
    """What the model predicts for each group's score."""
    return np.array([group.mean if group.prediction is None else group.prediction for group in groups])


def explained(scores: np.ndarray, predictions: np.ndarray) -> float:
    """The squared correlation; 0 where either is constant."""
    if len(scores) < 2 or np.ptp(predictions) == 0 or np.ptp(scores) == 0:
        return 0.0
    return float(np.corrcoef(scores, predictions)[0, 1] ** 2)


def explained_by(model: Sequence[Group], codes: np.ndarray, scores: np.ndarray) -> float:
    """The share of the variance that a model explains, among the subjects whom it classifies."""
    group_of = classify(model, codes)
    scores, group_of = scores[group_of >= 0], group_of[group_of >= 0]
    # A tiny group's mean is rounded in its record, so means are taken afresh.
    means = np.bincount(group_of, scores, len(model)) / np.maximum(np.bincount(group_of, None, len(model)), 1)
    return explained(scores, (means if model[0].prediction is None else expected(model))[group_of])


def _t_quantile(degrees: np.ndarray) -> np.ndarray:
    """Student's 97.5% point to four figures, by its Cornish-Fisher series: SciPy is slow to import."""
    terms = [
        (79 * Z_95**9 + 776 * Z_95**7 + 1482 * Z_95**5 - 1920 * Z_95**3 - 945 * Z_95) / 92160,
        (3 * Z_95**7 + 19 * Z_95**5 + 17 * Z_95**3 - 15 * Z_95) / 384,
        (5 * Z_95**5 + 16 * Z_95**3 + 3 * Z_95) / 96,
        (Z_95**3 + Z_95) / 4,
        Z_95,
    ]
    exact = [np.nan, 4.302652729749462, 3.182446305284263, 2.7764451051977987]
    return np.where(
        degrees <= len(exact), np.take(exact, degrees - 1, mode="clip"), np.polyval(terms, 1 / degrees)
    )
