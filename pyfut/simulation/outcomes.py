"""From what the model expects of each subject to their traits, and the intercepts that give stated shares."""

from typing import NamedTuple

import numpy as np

from pyfut.errors import OptionError
from pyfut.simulation.scenario import Scenario

MAX_COUNT = 1e15
_LARGEST_LOG = 300
_TOLERANCE, _MOST_STEPS = 1e-7, 500


class Expected(NamedTuple):
    """By subject.

    Attributes:
        means, sds: Of the subject's cell.
        effects: All else that is added on the link scale.
        censoring: The log hazard of being censored, but for its intercept.
    """

    means: np.ndarray
    sds: np.ndarray | None
    effects: np.ndarray
    censoring: np.ndarray | float

    def predictors(self, scenario: Scenario) -> np.ndarray:
        """As (loadings, subjects), from 0 in the first cell."""
        first, own = (
            scenario.scale.beyond_baseline(np.asarray(one)) for one in (scenario.means.flat[0], self.means)
        )
        return scenario.loadings[:, None] * (own - first) + self.effects


def needs_intercepts(scenario: Scenario) -> bool:
    return scenario.prevalence is not None or scenario.distribution in ("survival", "grades", "classes")


def find_intercepts(scenario: Scenario, people: Expected) -> np.ndarray:
    """Those at which these people have the prevalence or the shares that were asked for."""
    from scipy.special import logit

    predictors = people.predictors(scenario)
    if scenario.prevalence is not None:
        first = scenario.scale.beyond_baseline(np.asarray(scenario.means.flat[0])) + logit(
            scenario.scale.baseline
        )
        return np.array([_intercept(predictors[0] + first, scenario.prevalence)])
    if scenario.distribution == "survival":
        # Of two exponential times, the chance that one is the earlier is logistic in their log hazards.
        centre = predictors.mean()
        odds = people.censoring - (predictors[0] - centre)
        return np.array([-centre, _intercept(odds, scenario.censored) if scenario.censored else -np.inf])
    if scenario.distribution == "grades":
        return np.array([_intercept(predictors[0], above) for above in 1 - scenario.shares.cumsum()[:-1]])
    intercepts = np.zeros(len(predictors))
    for _ in range(_MOST_STEPS):
        steps = np.log(scenario.shares / _class_chances(predictors, intercepts).mean(axis=1).clip(1e-300))
        intercepts += steps[1:] - steps[0]
        if np.abs(steps).max() < 1e-4:
            break
    return intercepts


def _intercept(log_odds: np.ndarray, share: float) -> float:
    from scipy.optimize import brentq
    from scipy.special import expit, logit

    values, counts = np.unique(log_odds, return_counts=True)
    low, high = logit(share) - values[-1] - 1, logit(share) - values[0] + 1
    return float(
        brentq(lambda at: counts @ expit(values + at) - share * len(log_odds), low, high, xtol=_TOLERANCE)
    )


def _class_chances(predictors: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
    from scipy.special import softmax

    return softmax(np.pad(predictors + intercepts[:, None], ((1, 0), (0, 0))), axis=0)


def mean_traits(scenario: Scenario, intercepts: np.ndarray, people: Expected) -> np.ndarray:
    """Of a trait that has a mean; for a binary one, the risks."""
    means = scenario.scale.shift(people.means, people.effects + intercepts.sum())
    if not scenario.scale.is_continuous and means.max() > MAX_COUNT:
        raise OptionError(
            f"Some subjects' mean count is {means.max():.1g}. Effects on counts are on the log scale: "
            "give smaller ones."
        )
    return means


def draw_traits(
    scenario: Scenario, intercepts: np.ndarray, people: Expected, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """The traits' columns. Grades and classes are numbered from 0."""
    if scenario.distribution == "survival":
        return _times(scenario, intercepts, people, rng)
    if scenario.distribution == "grades":
        liabilities = people.predictors(scenario)[0] + rng.logistic(size=len(people.means))
        return {"trait": np.searchsorted(-intercepts, liabilities)}
    if scenario.distribution == "classes":
        below = _class_chances(people.predictors(scenario), intercepts).cumsum(axis=0)[:-1]
        return {"trait": (below < rng.random(len(people.means))).sum(axis=0)}
    if scenario.n_traits > 1 or scenario.loadings[0] != 1:
        return _correlated(scenario, people, rng)
    means = mean_traits(scenario, intercepts, people)
    trait = scenario.scale.draw(rng, means)
    return {"trait": trait if people.sds is None else means + people.sds * (trait - means)}


def _times(
    scenario: Scenario, intercepts: np.ndarray, people: Expected, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Exponential times to the event and to censoring. An average subject's mean time to the event is 1."""
    log_hazards = np.stack(np.broadcast_arrays(people.predictors(scenario)[0], people.censoring))
    log_hazards = np.clip(log_hazards + intercepts[:, None], -_LARGEST_LOG, _LARGEST_LOG)
    event, censoring = rng.standard_exponential(log_hazards.shape) * np.exp(-log_hazards)
    time, step = np.minimum(event, censoring), scenario.time_step
    return {"trait": (np.ceil(time / step) * step).round(12) if step else time, "event": event <= censoring}


def _correlated(scenario: Scenario, people: Expected, rng: np.random.Generator) -> dict[str, np.ndarray]:
    correlations = np.where(np.eye(scenario.n_traits), 1, scenario.trait_correlation)
    noise = np.linalg.cholesky(correlations) @ rng.standard_normal((scenario.n_traits, len(people.means)))
    traits = (
        scenario.means.flat[0]
        + people.predictors(scenario)
        + noise * (1 if people.sds is None else people.sds)
    )
    return dict(zip(scenario.traits, traits, strict=True))
