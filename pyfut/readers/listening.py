"""Handing over the notes on reading as they are made, long before there is a result to carry them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from pyfut.notices import Note
from pyfut.study import Study

_listener: ContextVar[Callable[[tuple[Note, ...]], object] | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Callable[[tuple[Note, ...]], object]) -> Iterator[None]:
    """Call `listener` with all of a study's notes so far, after each step of reading it."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def told(study: Study) -> Study:
    if listener := _listener.get():
        listener(study.notes)
    return study
