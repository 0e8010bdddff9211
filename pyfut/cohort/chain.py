"""A cross's genotypes along one chromosome, as a hidden Markov chain (Lander and Green 1987).

States are 0, 1 and 2 copies of one founder's allele. Calls are (markers, subjects) in the map's order, and
negative where missing.
"""

from dataclasses import dataclass

import numpy as np

STATES = np.arange(3)
_ERROR_RATE = 1e-4
# The likelihood of each call under each state, with a missing call last.
_EMISSIONS = np.column_stack([np.eye(3) * (1 - 1.5 * _ERROR_RATE) + _ERROR_RATE / 2, np.ones(3)])


@dataclass(frozen=True)
class Chain:
    """`frequencies` are those of the states. Over a distance of `reach`, correlation falls by a factor e."""

    frequencies: np.ndarray
    reach: float

    def transitions(self, distances: np.ndarray) -> np.ndarray:
        """As (distances, from, to). Allele counts lose their correlation r, and dominance its r².

        That is Haldane's model for an intercross, and for any cross with two genotypes.
        """
        frequencies, trend = self.frequencies, STATES - self.frequencies @ STATES
        additive = np.outer(trend, trend * frequencies) / max(frequencies @ trend**2, 1e-12)
        dominance = np.eye(3) - frequencies - additive
        r = np.exp(-distances / self.reach)[:, None, None]
        # With more than half heterozygous, the chance of two crossovers would come out just below 0.
        transitions = np.maximum(frequencies + r * additive + r**2 * dominance, 0)
        return transitions / transitions.sum(axis=2, keepdims=True)

    def posterior(
        self, calls: np.ndarray, positions: np.ndarray, uniforms: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each state's probability, as (markers, 3, subjects), and a path drawn with the `uniforms`."""
        transitions = self.transitions(np.diff(positions, append=np.inf))
        probabilities, predicted = np.empty((len(calls), 3, calls.shape[1])), self.frequencies[:, None]
        for at, step in enumerate(transitions):
            probabilities[at] = _normalised(predicted * _EMISSIONS[:, calls[at]])
            predicted = step.T @ probabilities[at]
        path, later = np.zeros((len(calls) + 1, calls.shape[1]), np.int8), np.ones((3, calls.shape[1]))
        path[-1] = self.frequencies.argmax()  # beyond the end any state will do that can occur
        for at, step in reversed(list(enumerate(transitions))):
            shares = _normalised(probabilities[at] * step[:, path[at + 1]])
            path[at] = (uniforms[at] >= shares[0]).astype(np.int8) + (1 - uniforms[at] <= shares[2])
            later = _normalised(step @ later)
            probabilities[at] = _normalised(probabilities[at] * later)
            later *= _EMISSIONS[:, calls[at]]
        return probabilities, path[:-1]


def _normalised(values: np.ndarray) -> np.ndarray:
    return values / values.sum(axis=0)


def state_frequencies(calls: np.ndarray) -> np.ndarray:
    counts = np.array([np.count_nonzero(calls == state) for state in STATES])
    return counts / max(counts.sum(), 1)


def previous_typed(calls: np.ndarray) -> np.ndarray:
    """The last marker up to each at which the subject has a call; -1 for none."""
    return np.maximum.accumulate(np.where(calls >= 0, np.arange(len(calls), dtype=np.int32)[:, None], -1))


def distances_to_typed(calls: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """From each marker to the nearest at which the subject has a call; infinite if there is none."""
    before = positions[:, None] - np.append(positions, -np.inf)[previous_typed(calls)]
    after = np.append(positions[::-1], np.inf)[previous_typed(calls[::-1])][::-1] - positions[:, None]
    return np.minimum(before, after)


def fitted_reach(chromosomes: list[tuple[np.ndarray, np.ndarray]]) -> float:
    """From some chromosomes' calls and positions, by the likelihood of each subject's successive calls.

    It is 50 cM in a backcross or intercross, and less in inbred lines. Fitting it spares knowing the design,
    and the map's unit.
    """
    from scipy.optimize import minimize_scalar

    tallies = [(state_frequencies(calls), *_steps(calls, positions)) for calls, positions in chromosomes]

    def deviance(log_reach: float) -> float:
        return -sum(
            np.vdot(
                counts, np.log(Chain(frequencies, np.exp(log_reach)).transitions(distances) + _ERROR_RATE)
            )
            for frequencies, distances, counts in tallies
        )

    span = np.log(max(np.ptp(positions) for _, positions in chromosomes) or 1.0)
    # The deviance is flat wherever no two markers are within reach, so a grid finds the valley.
    grid = span + np.arange(-14.0, 8)
    start = grid[np.argmin(list(map(deviance, grid)))]
    return float(np.exp(round(minimize_scalar(deviance, bounds=(start - 1, start + 1)).x, 3)))


def _steps(calls: np.ndarray, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distances between successive calls, and for each how often one state followed another."""
    previous = previous_typed(calls)[:-1]
    marker, subject = np.nonzero((calls[1:] >= 0) & (previous >= 0))
    earlier = previous[marker, subject]
    distances, which = np.unique(positions[marker + 1] - positions[earlier], return_inverse=True)
    cells = 9 * which + 3 * calls[earlier, subject] + calls[marker + 1, subject]
    return distances, np.bincount(cells, minlength=9 * len(distances)).reshape(-1, 3, 3)
