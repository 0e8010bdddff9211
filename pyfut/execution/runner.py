"""The stages of one run. Chunks never depend on the workers, so neither do results."""

from collections.abc import Callable, Iterable
from contextlib import closing
from itertools import islice, tee
from typing import Any, Self

import numpy as np

from pyfut.execution.checkpoint import Checkpoint
from pyfut.execution.progress import Forecast, Progress
from pyfut.execution.workers import Task, Workers, available_cores
from pyfut.files import PathLike

Chunk = tuple[float, tuple]
"""A share of the stage's work, and the task's arguments."""

_MOST_PARTS = 64


def spans(total: int, size: int) -> Iterable[Chunk]:
    """Chunks whose arguments are the start and stop of consecutive ranges."""
    for start in range(0, total, size):
        stop = min(start + size, total)
        yield stop - start, (start, stop)


class Runner:
    """Runs tasks of the form `task(shared, *arguments) -> array`; use it in a `with` block.

    Args:
        executor: A Dask client or a `concurrent.futures.Executor`. Tasks are then module-level functions.
        fingerprint: Identifies the data and options, so that a checkpoint of another run is refused.
    """

    def __init__(
        self,
        threads: int | None = None,
        executor: Any = None,
        checkpoint: PathLike | None = None,
        fingerprint: str = "",
    ) -> None:
        self._workers = Workers(threads or available_cores(), executor)
        self._checkpoint = None if checkpoint is None else Checkpoint(checkpoint, fingerprint)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._workers.close()

    def reduce(
        self,
        stage: str,
        task: Task,
        shared: Any,
        chunks: Iterable[Chunk],
        total: float,
        combine: Callable[[list[np.ndarray]], np.ndarray] = np.concatenate,
        *,
        enough: Callable[[np.ndarray], bool] = lambda _: False,
        local: bool = False,
        forecast: Forecast | None = None,
    ) -> np.ndarray:
        """Run the chunks and combine their results in order.

        Args:
            combine: Must give the same whether or not a leading run of its parts was combined before.
            enough: Sees each result once, and ends the stage by returning True.
            local: Keep to this process's threads, even when there is an executor.
            forecast: Of the search that this stage begins, whose time its pace then gives.
        """
        done, parts = self._checkpoint.restore(stage) if self._checkpoint else (0, [])
        if parts and enough(parts[0]):
            return parts[0]
        progress = Progress(stage, total, forecast)
        remaining = iter(chunks)
        progress.skip(sum(share for share, _ in islice(remaining, done)))
        to_run, to_count = tee(remaining)
        results = self._workers.results(task, shared, (arguments for _, arguments in to_run), local)
        with closing(progress), closing(results):
            for result, (share, _) in zip(results, to_count, strict=False):
                parts.append(result)
                done += 1
                if enough(result):
                    break
                progress.advance(share)
                if self._checkpoint and self._checkpoint.due():
                    parts = [combine(parts)]
                    self._checkpoint.save(stage, done, parts[0])
                elif len(parts) >= _MOST_PARTS:
                    parts = [combine(parts)]
        combined = combine(parts)
        if self._checkpoint:
            self._checkpoint.save(stage, done, combined)
        return combined

    def collect(
        self, stage: str, task: Task, shared: Any, total: int, chunk_size: int, *, local: bool = False
    ) -> np.ndarray:
        """Stack the rows that `task(shared, start, stop)` gives for items 0 to `total`."""
        return self.reduce(stage, task, shared, spans(total, chunk_size), total, local=local)


def in_threads(function: Callable[[Any], Any], items: Iterable[Any], threads: int | None) -> list[Any]:
    """The function's value for each item, in order."""
    with closing(Workers(threads or available_cores(), None)) as workers:
        return list(workers.results(lambda _, item: function(item), None, ((item,) for item in items), True))
