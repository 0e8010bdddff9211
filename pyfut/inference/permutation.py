"""The permutation test: the null distribution in chunks, early stopping, and the p-value."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pyfut.execution import Runner, spans
from pyfut.execution.progress import Forecast

TIE = 1e-9
"""Statistics this close, relative to their size, are equal."""

_CHUNK_WORK = 20_000_000
_CHUNK_SCORES = 500_000


def reaches(null: np.ndarray, observed: np.ndarray | float, scale: float = 0.0) -> np.ndarray:
    """Whether permuted statistics are at least the observed one; an undefined one is.

    `scale` is the statistic's usual size, against which rounding is judged when the observed one is near 0.
    """
    return ~(null < observed - TIE * np.maximum(np.abs(observed), scale))


def p_value(null: np.ndarray, observed: float) -> float:
    return float(1 + reaches(null, observed, _usual_size(null)).sum()) / (1 + len(null))


def _usual_size(null: np.ndarray) -> float:
    return float(np.abs(null[np.isfinite(null)]).max(initial=0.0))


def permutations_per_chunk(n_subjects: int, work: float) -> int:
    """Enough to make a chunk worth dispatching, given the subjects that one permutation visits."""
    return int(max(1, min(125, _CHUNK_SCORES // n_subjects, _CHUNK_WORK // work)))


def null_distribution(
    runner: Runner,
    task: Callable[[Any, int, int], np.ndarray],
    shared: Any,
    observed: np.ndarray | float,
    *,
    permutations: int,
    chunk_size: int,
    early_stop: int,
    local: bool = False,
    forecast: Forecast | None = None,
) -> np.ndarray:
    """The statistics of `task(shared, start, stop)` for each permutation, one row each.

    With `early_stop`, the rows end where every statistic has reached its observed value that many times
    (Besag and Clifford 1991). That point does not depend on the chunks.
    """
    reached = np.zeros(np.shape(observed), np.int64)

    def enough(part: np.ndarray) -> bool:
        reached[...] += reaches(part, observed).sum(axis=0)
        return bool(early_stop and reached.min() >= early_stop)

    chunks = spans(permutations, chunk_size)
    null = runner.reduce(
        "permutations", task, shared, chunks, permutations, enough=enough, local=local, forecast=forecast
    )
    if not early_stop:
        return null
    running = np.cumsum(reaches(null, observed), axis=0).reshape(len(null), -1).min(axis=1)
    return null[: np.searchsorted(running, early_stop) + 1]
