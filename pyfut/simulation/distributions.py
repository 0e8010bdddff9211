"""How a trait scatters around its mean."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

Draw = Callable[[np.random.Generator, np.ndarray], np.ndarray]

EXCESS_ZEROS = 0.3


@dataclass(frozen=True)
class Distribution:
    """A kind of trait. Its link follows from the range of its mean: identity, log or logit.

    Attributes:
        draw: One value for each given mean.
        baseline: The mean of subjects without risk genotypes, unless the user gives another.
    """

    draw: Draw
    baseline: float
    lowest: float = 0.0
    highest: float = np.inf

    @property
    def is_continuous(self) -> bool:
        return self.lowest == -np.inf

    def shift(self, means: np.ndarray | float, effects: np.ndarray) -> np.ndarray:
        """The means after effects are added on the link scale."""
        if self.is_continuous:
            return means + effects
        scaled = means * np.exp(np.clip(effects, -100, 100))
        if self.highest == np.inf:
            return scaled
        return self.highest * (scaled / (scaled + (self.highest - means)))

    def beyond_baseline(self, means: np.ndarray) -> np.ndarray:
        """The effects that `shift` the baseline to these means."""
        if self.is_continuous:
            return means - self.baseline
        ratios = np.maximum(means, 1e-30) / self.baseline
        if self.highest < np.inf:
            ratios *= (self.highest - self.baseline) / np.maximum(self.highest - means, 1e-30)
        return np.log(ratios)


def _normal(rng: np.random.Generator, means: np.ndarray) -> np.ndarray:
    return means + rng.standard_normal(len(means))


def _skewed(rng: np.random.Generator, means: np.ndarray) -> np.ndarray:
    return means + rng.standard_exponential(len(means)) - 1


def _poisson(rng: np.random.Generator, means: np.ndarray) -> np.ndarray:
    return rng.poisson(means)


def _negative_binomial(rng: np.random.Generator, means: np.ndarray, size: float) -> np.ndarray:
    return rng.negative_binomial(size, size / (size + means))


def _binomial(rng: np.random.Generator, means: np.ndarray, trials: int) -> np.ndarray:
    return rng.binomial(trials, means / trials)


def _dependence_score(rng: np.random.Generator, means: np.ndarray) -> np.ndarray:
    share = np.clip(means / 10, 1e-12, 1 - 1e-12)
    return rng.binomial(10, rng.beta(6 * share, 6 * (1 - share)))


def _with_excess_zeros(draw: Draw) -> Draw:
    def inflated(rng: np.random.Generator, means: np.ndarray) -> np.ndarray:
        return draw(rng, means / (1 - EXCESS_ZEROS)) * (rng.random(len(means)) >= EXCESS_ZEROS)

    return inflated


DISTRIBUTIONS = {
    "normal": Distribution(_normal, 1.0, lowest=-np.inf),
    "skewed": Distribution(_skewed, 1.0, lowest=-np.inf),
    "poisson": Distribution(_poisson, 2.0),
    "negbin": Distribution(partial(_negative_binomial, size=2), 2.0),
    "zip": Distribution(_with_excess_zeros(_poisson), 2.0),
    "ordinal": Distribution(partial(_binomial, trials=3), 1.0, highest=3.0),
    "binary": Distribution(partial(_binomial, trials=1), 0.3, highest=1.0),
    # Stand-ins for two traits that Li et al. show only as a figure. They were chosen for plausibility
    # (smokers without risk alleles average 15 cigarettes and score 3.5 of 10), not to match any power.
    "cigarettes": Distribution(_with_excess_zeros(partial(_negative_binomial, size=3)), 10.5),
    "ftnd": Distribution(_with_excess_zeros(_dependence_score), 2.45, highest=7.0),
}
FAMILY_TRAITS = {"cox": "survival", "ordinal": "grades", "multinomial": "classes"}
"""The trait that follows each family's own model. It has no mean, so its cells are log hazards or odds."""
TRAITS = (*DISTRIBUTIONS, *FAMILY_TRAITS.values())


def scale_of(distribution: str) -> Distribution:
    """The one on whose scale a trait's cells lie."""
    return DISTRIBUTIONS.get(distribution, DISTRIBUTIONS["normal"])
