"""Where chunks run: in this thread, on a thread pool, on any executor, or on a Dask cluster."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from pyfut.execution.blas import serial_blas
from pyfut.execution.cluster import Cluster

Task = Callable[..., np.ndarray]
_FEWEST_SLOTS = 16
_current = threading.local()


def available_cores() -> int:
    """The cores allowed to this process, which on a cluster node are fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def inside_task() -> bool:
    """Whether this code runs within a chunk of a larger job, which then does the talking."""
    return bool(getattr(_current, "tasks", ()))


def check_cancelled() -> None:
    """Long tasks call this between kernels, so that they end soon after Ctrl-C or an early stop."""
    if any(cancelled is not None and cancelled.is_set() for cancelled in getattr(_current, "tasks", ())):
        raise CancelledError


def _run(task: Task, shared: Any, arguments: tuple, cancelled: threading.Event | None = None) -> np.ndarray:
    outer = getattr(_current, "tasks", ())
    _current.tasks = (*outer, cancelled)
    try:
        check_cancelled()
        with serial_blas():
            return task(shared, *arguments)
    finally:
        _current.tasks = outer


def _in_order(
    submit: Callable[[tuple], Any], chunks: Iterable[tuple], ahead: Callable[[], int]
) -> Generator[np.ndarray, None, None]:
    """Keep only a few chunks in flight, so that memory does not grow with their number."""
    remaining, futures = iter(chunks), deque[Any]()

    def top_up() -> None:
        futures.extend(map(submit, islice(remaining, max(0, ahead() - len(futures)))))

    try:
        top_up()
        while futures:
            # A timeout on the result itself would cancel the gathering that a Dask client's futures share.
            finished = threading.Event()
            futures[0].add_done_callback(partial(_announce, finished))
            # Waking now and then lets Ctrl-C through on Windows and inside R.
            while not (futures[0].done() or finished.wait(0.2)):
                top_up()
            result = futures.popleft().result()
            top_up()
            yield result
    finally:
        for future in futures:
            future.cancel()


def _announce(finished: threading.Event, _: Any) -> None:
    finished.set()


class Workers:
    """Runs `task(shared, *chunk)` for each chunk and yields the results in the chunks' order."""

    def __init__(self, threads: int, executor: Any) -> None:
        self._threads = threads
        self._executor = executor
        self._pool: ThreadPoolExecutor | None = None
        self._cluster: Cluster | None = None

    def results(
        self, task: Task, shared: Any, chunks: Iterable[tuple], local: bool
    ) -> Generator[np.ndarray, None, None]:
        remaining = iter(chunks)
        first = list(islice(remaining, 2))
        chunks = chain(first, remaining)
        if self._executor is not None and not local:
            yield from self._on_executor(task, shared, chunks)
        elif self._threads > 1 and len(first) > 1:
            yield from self._on_threads(task, shared, chunks)
        else:
            yield from (_run(task, shared, chunk) for chunk in chunks)

    def _on_threads(self, task: Task, shared: Any, chunks: Iterable[tuple]) -> Iterable[np.ndarray]:
        # A pool per run, never a global one: threads do not survive a fork.
        pool = self._pool = self._pool or ThreadPoolExecutor(self._threads, thread_name_prefix="pyfut")
        cancelled = threading.Event()
        try:
            yield from _in_order(
                lambda chunk: pool.submit(_run, task, shared, chunk, cancelled),
                chunks,
                lambda: 4 * self._threads,
            )
        finally:
            cancelled.set()

    def _on_executor(self, task: Task, shared: Any, chunks: Iterable[tuple]) -> Iterable[np.ndarray]:
        executor, slots = self._executor, max(self._threads, _FEWEST_SLOTS)
        if not hasattr(executor, "scatter"):
            yield from _in_order(partial(executor.submit, _run, task, shared), chunks, lambda: 4 * slots)
            return
        cluster = self._cluster = self._cluster or Cluster(executor)
        submit = partial(executor.submit, _run, task, cluster.held(shared), pure=False)
        with cluster.explaining():
            yield from _in_order(submit, chunks, lambda: 4 * max(slots, cluster.n_threads()))

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait=False, cancel_futures=True)
        self._cluster = None
