"""Where chunks run: in this thread, on a thread pool, on any executor, or on a Dask cluster."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np

from pyfut.execution.blas import serial_blas

Task = Callable[..., np.ndarray]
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
    submit: Callable[[tuple], Any], chunks: Iterable[tuple], ahead: int
) -> Generator[np.ndarray, None, None]:
    """Keep only a few chunks in flight, so that memory does not grow with their number."""
    remaining = iter(chunks)
    futures = deque(submit(chunk) for chunk in islice(remaining, ahead))
    try:
        while futures:
            # Waking now and then lets Ctrl-C through on Windows and inside R.
            while not futures[0].done():
                with suppress(TimeoutError):
                    futures[0].result(timeout=0.2)
            result = futures.popleft().result()
            futures.extend(submit(chunk) for chunk in islice(remaining, 1))
            yield result
    finally:
        for future in futures:
            future.cancel()


class Workers:
    """Runs `task(shared, *chunk)` for each chunk and yields the results in the chunks' order."""

    def __init__(self, threads: int, executor: Any) -> None:
        self._threads = threads
        self._executor = executor
        self._pool: ThreadPoolExecutor | None = None
        self._scattered: dict[int, tuple[Any, Any]] = {}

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
                lambda chunk: pool.submit(_run, task, shared, chunk, cancelled), chunks, 4 * self._threads
            )
        finally:
            cancelled.set()

    def _on_executor(self, task: Task, shared: Any, chunks: Iterable[tuple]) -> Iterable[np.ndarray]:
        executor, options, slots = self._executor, {}, max(self._threads, 16)
        if hasattr(executor, "scatter"):
            shared = self._scatter(shared)
            options, slots = {"pure": False}, max(slots, sum(executor.nthreads().values()))
        return _in_order(
            lambda chunk: executor.submit(_run, task, shared, chunk, **options), chunks, 4 * slots
        )

    def _scatter(self, shared: Any) -> Any:
        """Send the data to every Dask worker once; a copy on each also outlives the loss of one."""
        if id(shared) not in self._scattered:
            self._executor.wait_for_workers(1)
            [future] = self._executor.scatter([shared], broadcast=True, hash=False)
            self._scattered[id(shared)] = shared, future
        return self._scattered[id(shared)][1]

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait=False, cancel_futures=True)
        self._scattered.clear()
