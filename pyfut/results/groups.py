"""Groups of subjects: who is in which, and their summaries."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pyfut.results.pooling import FEWEST, Pooling, subjects_in
from pyfut.results.records import Factor, Group
from pyfut.results.survival import FEWEST_FOR_CURVE, SurvivalCurve, kaplan_meier, round_times
from pyfut.study.labels import cross

if TYPE_CHECKING:  # A saved result opens without the compiler.
    from pyfut.scoring.null_model import NullModel

Z_95 = 1.959963984540054
_MAGNITUDE_STEP = 4


def describe(factor: Factor, levels: Sequence[int]) -> str:
    """Some levels of a factor in words."""
    labels = [factor.labels[level] for level in levels]
    rest = [label for label in factor.labels if label not in labels]
    if len(labels) > 2 and 0 < len(rest) < len(labels):
        return f"{factor.name} not {' or '.join(rest)}"
    return f"{factor.name} = {' or '.join(labels)}"


def summarise(
    null: "NullModel",
    pooling: Pooling,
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

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(group_of + 1, values, len(levels) + 1)[1:]

    sizes, is_pooled = total(np.ones(len(group_of))), pooling.changed(group_of, len(levels))
    present, scores = np.maximum(sizes, 1), null.scores if shown is None else shown

    response = null.impersonal_response

    def published(values: np.ndarray) -> np.ndarray:
        return np.where(is_pooled, total(pooling.pooled(values)), total(values))

    sums, trait_means, magnitudes = (
        published(scores),
        published(response) / present,
        published(abs(scores)),
    )
    each_mean = np.array([published(row) / present for row in getattr(null, "responses", ())])
    squares = total((null.scores - np.append(total(null.scores) / present, 0)[group_of]) ** 2)
    squares = np.where(is_pooled, (sizes - 1) * null.scores.var(), squares)
    if null.family.is_binary or null.family.times is not None:
        trait_means = np.clip(trait_means, 0, 1)
    if null.family.is_binary:
        squares = np.where(is_pooled, sizes * trait_means * (1 - trait_means), squares)
        # As in Wilson's interval: a group of controls alone is not known to have no risk.
        squares = squares + Z_95**2 / 4 * sizes / (sizes + Z_95**2)
    else:
        # The positive scores of a group may be a single subject's.
        magnitudes = np.rint(magnitudes / (step := _MAGNITUDE_STEP * scores.std() or 1.0)) * step
    magnitudes, means, degrees = np.maximum(magnitudes, abs(sums)), sums / present, np.maximum(sizes - 1, 1)
    margins = t_quantile(degrees.astype(int)) * np.sqrt(null.variance_ratio * squares / degrees / present)
    # Rounding must not decide the label of a group that pooling leaves on the threshold.
    is_high = means + is_pooled * 1e-9 * scores.std() >= (threshold or 0)
    is_pooled |= total(response != null.response) > 0
    found = [
        Group(
            label=" & ".join(map(describe, factors, levels[group])) or "everyone",
            levels=levels[group],
            size=int(sizes[group]),
            pooled=bool(is_pooled[group]),
            mean=float(means[group]),
            ci_low=float(means[group] - margins[group]) if sizes[group] >= FEWEST else None,
            ci_high=float(means[group] + margins[group]) if sizes[group] >= FEWEST else None,
            trait_mean=float(trait_means[group]),
            trait_means=each_mean[:, group].tolist() if len(each_mean) else None,
            positive=float(sums[group] + magnitudes[group]) / 2,
            negative=float(sums[group] - magnitudes[group]) / 2,
            high_risk=None if threshold is None else bool(is_high[group]),
        )
        for group in np.flatnonzero(sizes).tolist()
    ]
    return pooling.described(found, group_of)


def cells(
    null: "NullModel",
    pooling: Pooling,
    factors: Sequence[Factor],
    codes: np.ndarray,
    fewest: int = 1,
    threshold: float | None = None,
    shown: np.ndarray | None = None,
) -> list[Group]:
    """A group for each combination of levels that `fewest` subjects have. `codes` is (factors, subjects)."""
    group_of = cell_numbers(codes, fewest)
    numbers, examples = np.unique(group_of, return_index=True)
    return summarise(
        null,
        pooling,
        group_of,
        factors,
        codes[:, examples[numbers >= 0]].T[:, :, None].tolist(),
        threshold,
        shown,
    )


def cell_numbers(codes: np.ndarray, fewest: int = 1) -> np.ndarray:
    """Each subject's place in the list that `cells` gives, or -1."""
    cell_of = cross(*codes) if len(codes) else np.zeros(codes.shape[1], np.int64)
    kept = np.bincount(cell_of) >= fewest
    return np.where(kept, np.cumsum(kept) - 1, -1)[cell_of]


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


def survival_curves(
    null: "NullModel", individuals: np.ndarray, pooling: Pooling, model: Sequence[Group], codes: np.ndarray
) -> list[SurvivalCurve]:
    """Where the trait is a time. A curve cannot be pooled, so a group that is pooled or small has none."""
    if (times := null.family.times) is None or not model:
        return []
    group_of, grid = classify(model, codes), round_times(times)
    sizes = np.pad(subjects_in(group_of + 1, individuals)[1:], (0, len(model) - group_of.max() - 1))
    shown = np.flatnonzero((sizes >= FEWEST_FOR_CURVE) & ~pooling.changed(group_of, len(model)))
    members = ((model[group].label, group_of == group) for group in shown.tolist())
    return [kaplan_meier(label, times[own], null.response[own], grid, Z_95) for label, own in members]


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
    return explained(scores[group_of >= 0], expected(model)[group_of[group_of >= 0]])


def wilson_ends(shares: np.ndarray, sizes: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
    """Of the 95% intervals of some proportions. They stay sound near 0 and 1."""
    prior = Z_95**2 / sizes
    centres, margins = shares + prior / 2, np.sqrt(prior * (shares * (1 - shares) + prior / 4))
    return (centres - margins) / (1 + prior), (centres + margins) / (1 + prior)


def t_quantile(degrees: np.ndarray) -> np.ndarray:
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
