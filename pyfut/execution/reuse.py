"""Work on the genotypes alone, which the next trait of a call takes over if it has the same subjects."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Work = TypeVar("Work")
_latest: ContextVar[dict[str, tuple[str, Any]] | None] = ContextVar("latest", default=None)


@contextmanager
def reusing() -> Iterator[None]:
    """Within this, every analysis must be of one study, under the same options."""
    token = _latest.set({})
    try:
        yield
    finally:
        _latest.reset(token)


def reused(kind: str, key: Callable[[], str], make: Callable[[], Work]) -> Work:
    """Only the latest of each kind is kept, and it is let go before the next is made."""
    if (latest := _latest.get()) is None:
        return make()
    wanted = key()
    if kind not in latest or latest[kind][0] != wanted:
        latest.pop(kind, None)
        latest[kind] = wanted, make()
    return latest[kind][1]
