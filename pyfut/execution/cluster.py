"""A Dask cluster whose workers may come and go."""

import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any

from pyfut.errors import LimitError
from pyfut.notices import say

_RECOUNT_SECONDS = 1.0


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._held: dict[int, tuple[Any, Any]] = {}
        self._n_threads, self._counted_at = 1, -_RECOUNT_SECONDS

    def held(self, shared: Any) -> Any:
        """A future for the data, which each worker fetches when it first needs them.

        It is a task, so that the scheduler can make it again. Scattered data are lost with their workers,
        need a worker to start with, and are not kept on all even if broadcast.
        """
        import dask
        from distributed.protocol import deserialize, serialize

        if id(shared) not in self._held:
            header, frames = serialize(shared, serializers=["pickle"], on_error="raise")
            restore = partial(deserialize, header, list(map(bytes, frames)))
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
                self._held[id(shared)] = shared, self._client.submit(restore, pure=False)
        return self._held[id(shared)][1]

    def n_threads(self) -> int:
        if time.monotonic() - self._counted_at >= _RECOUNT_SECONDS:
            count = sum(self._client.nthreads().values())
            if self._n_threads and not count:
                say("waiting for a Dask worker.")
            self._n_threads, self._counted_at = count, time.monotonic()
        return self._n_threads

    @contextmanager
    def explaining(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker:
            raise LimitError(
                "Dask's workers died again and again on the same chunk. Give them more memory, and resume "
                "from a `checkpoint`."
            ) from None
        except CancelledError:
            raise LimitError(
                "The Dask scheduler cancelled the work, or was lost. With a `checkpoint`, a new run resumes."
            ) from None
