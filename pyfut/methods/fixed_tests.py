"""One-sided tests of a model that was fixed before the cohort was seen."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from math import erfc, sqrt
from typing import Any

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.methods.disclosure import pooling_for
from pyfut.methods.run import Run, permutation_fields
from pyfut.scoring.draws import Draws

# The normal tail is judged at p = 0.0001 at the furthest, and may be off by this factor there.
_FURTHEST_Z = 3.72
_TAIL_ERROR = 1.25
_VARIANCE_ERROR = 0.1


@dataclass(frozen=True, eq=False)
class FixedTest:
    """A new cohort under a fixed model.

    Attributes:
        group_of: Each subject's group, or -1.
        predicted: The model's centred predictions; 0 where it has none.
        contrasts: The weights of each sum of scores that the test gave away.
    """

    run: Run
    group_of: np.ndarray
    predicted: np.ndarray
    contrasts: list[np.ndarray] = field(default_factory=list)

    def disclosed(self, weights: np.ndarray) -> np.ndarray:
        """The weights of a statistic; or zeros, if it would rest on one or two subjects."""
        if pooling_for(self.run.cohort, [weights]).changes(weights):
            return np.zeros_like(weights)
        self.contrasts.append(weights)
        return weights

    def by_permutation(
        self, name: str, statistics: Callable[[np.ndarray], np.ndarray], draws: Draws
    ) -> dict[str, Any]:
        """`statistics` gives one for each row of scores."""
        observed = float(statistics(draws.observed[None])[0])
        with self.run.runner() as runner:
            null = self.run.permute(runner, _permuted, (statistics, draws), observed, len(self.group_of))
        return self.run.with_tail(permutation_fields(name, observed, null), observed, null) | {
            "test": "permutation"
        }

    def of_weighted_sum(self, name: str, weights: np.ndarray) -> dict[str, Any]:
        """The test of the centred scores' sum under weights that add up to 0."""
        cohort, draws = self.run.cohort, self.run.cohort.null.draws.centred()
        variance = cohort.null.variance_of(weights)
        z = float(weights @ draws.observed) / sqrt(variance) if variance else 0.0
        if variance and self.run.options.permutations and not _is_normal(cohort, weights, draws.observed, z):
            return self.by_permutation(name, partial(_weighted_sums, weights), draws) | {"z": z}
        p_value = max(erfc(z / sqrt(2)) / 2, 1e-300) if variance else 1.0
        return {"z": z, "p_value": p_value, "permutations": 0, "null": None, "test": "normal"}

    def of_predictions(self) -> dict[str, Any]:
        return self.of_weighted_sum("covariance with the predictions", self.disclosed(self.predicted))


def _permuted(shared: tuple[Callable[[np.ndarray], np.ndarray], Draws], start: int, stop: int) -> np.ndarray:
    statistics, draws = shared
    return statistics(draws.rows(start, stop))


def _weighted_sums(weights: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.einsum("ps,s->p", scores, weights)


def _is_normal(cohort: Cohort, weights: np.ndarray, scores: np.ndarray, z: float) -> bool:
    """Whether the normal tail is near that of the permutations, by their variance, skewness and kurtosis."""
    is_mixed = cohort.null.mixed is not None
    if (cohort.subjects.clusters is not None and not is_mixed) or cohort.subjects.strata.any():
        return False
    strata, n = cohort.null.strata, len(scores)
    sizes = np.bincount(strata)
    weights, scores = (values / np.sqrt(np.mean(values**2)) for values in (weights, scores))
    spreads = [
        np.bincount(strata, values**2) - np.bincount(strata, values) ** 2 / sizes
        for values in (weights, scores)
    ]
    variance = (spreads[0] * spreads[1] / np.maximum(sizes - 1, 1)).sum() / (n - len(sizes) + 1)
    if len(sizes) > 1 and abs(variance - 1) > _VARIANCE_ERROR:
        return False
    skewness = np.mean(weights**3) * np.mean(scores**3) / sqrt(n)
    kurtosis = (np.mean(weights**4) - 3) * (np.mean(scores**4) - 3) / n
    z = min(max(z, 0.0), _FURTHEST_Z)
    return bool(abs(skewness * z**3 / 6 + kurtosis * z**4 / 24) <= np.log(_TAIL_ERROR))
