"""The permutation test: the null distribution in chunks, early stopping, and the p-value."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from pyfut.execution import Runner, spans
from pyfut.execution.progress import Forecast
from pyfut.execution.workers import Task
from pyfut.tables.rows import ROW

TIE = 1e-9
"""Statistics this close, relative to their size, are equal."""

_CHUNK_WORK = 20_000_000
_CHUNK_SCORES = 2_000_000
_MOST_APART, _MOST_SHARED = 125, 256
_PART_WORK = 2_000_000_000
# Listing a combination's subjects costs as much as summing so many rows of draws for them.
_LISTING_ROWS = 1.6
_ENOUGH_CHUNKS = 256


def reaches(null: np.ndarray, observed: np.ndarray | float, scale: float = 0.0) -> np.ndarray:
    """Whether permuted statistics are at least the observed one; an undefined one is.

    `scale` is the statistic's usual size, against which rounding is judged when the observed one is near 0.
    """
    return ~(null < observed - TIE * np.maximum(np.abs(observed), scale))


def p_value(null: np.ndarray, observed: float) -> float:
    return float(1 + reaches(null, observed, _usual_size(null)).sum()) / (1 + len(null))


def _usual_size(null: np.ndarray) -> float:
    return float(np.abs(null[np.isfinite(null)]).max(initial=0.0))


def _division(
    permutations: int, n_subjects: int, work: float, is_shared: bool, may_stop: bool
) -> tuple[int, int]:
    """The permutations in a batch, and its parts, given the subjects that one permutation visits."""
    size = max(1, _CHUNK_SCORES // n_subjects)
    if not is_shared:
        return int(max(1, min(_MOST_APART, size // 4, _CHUNK_WORK // work))), 1
    size = min(size - size % ROW * (size > ROW), ROW if may_stop else _MOST_SHARED, permutations)
    return size, int(max(1, min(size * work // _PART_WORK, _ENOUGH_CHUNKS // -(-permutations // size))))


class Shared(NamedTuple):
    """For a search in which a batch of permutations shares one pass. A long pass is divided into parts.

    Attributes:
        part: Takes what the `whole` task does, and which part of how many, as a slice.
        joined: Gives the batch's statistics from all its parts.
    """

    whole: Callable[[Any, int, int], np.ndarray]
    part: Callable[[Any, int, int, slice], np.ndarray]
    joined: Callable[[Sequence[np.ndarray]], np.ndarray]


def shared_passes(permutations: int, n_subjects: int, row_passes: float) -> float:
    """As how many lone passes so many count, if each row of 64 draws in a batch counts as `row_passes`."""
    size = _division(max(permutations, 1), n_subjects, 1, True, False)[0]
    return permutations * (1 if 2 * size <= ROW else row_passes * (_LISTING_ROWS + ceil(size / ROW)) / size)


def null_distribution(
    runner: Runner,
    task: Callable[[Any, int, int], np.ndarray] | Shared,
    shared: Any,
    observed: np.ndarray | float,
    *,
    permutations: int,
    n_subjects: int,
    work: float,
    early_stop: int,
    local: bool = False,
    forecast: Forecast | None = None,
) -> np.ndarray:
    """The statistics of `task(shared, start, stop)` for each permutation, one row each.

    With `early_stop`, the rows end where every statistic has reached its observed value that many times
    (Besag and Clifford 1991). That point does not depend on the chunks.
    """
    size, n_parts = _division(permutations, n_subjects, work, isinstance(task, Shared), bool(early_stop))
    chunks = spans(permutations, size)
    joined: Callable[[Sequence[np.ndarray]], np.ndarray] = np.concatenate
    run: Task = task.whole if isinstance(task, Shared) else task
    if isinstance(task, Shared) and n_parts > 1:
        run, joined, parts = task.part, task.joined, [slice(part, None, n_parts) for part in range(n_parts)]
        chunks = ((count / n_parts, (*span, part)) for count, span in chunks for part in parts)
    batches: list[np.ndarray] = []
    waiting: list[np.ndarray] = []
    reached = np.zeros(np.shape(observed), np.int64)

    def enough(rows: np.ndarray) -> bool:
        """A checkpoint gives back many chunks' rows at once."""
        waiting[:] = [np.concatenate([*waiting, rows])]
        while 0 < (count := min(size, permutations - size * len(batches))) * n_parts <= len(waiting[0]):
            batches.append(joined(np.split(waiting[0][: count * n_parts], n_parts)))
            waiting[0] = waiting[0][count * n_parts :]
            reached[...] += reaches(batches[-1], observed).sum(axis=0)
        return bool(early_stop and reached.min() >= early_stop)

    runner.reduce(
        "permutations", run, shared, chunks, permutations, enough=enough, local=local, forecast=forecast
    )
    null = np.concatenate(batches)
    if not early_stop:
        return null
    running = np.cumsum(reaches(null, observed), axis=0).reshape(len(null), -1).min(axis=1)
    return null[: np.searchsorted(running, early_stop) + 1]
