"""The `pyfut` command."""

import gc
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from pyfut.errors import PyfutError
from pyfut.notices import say
from pyfut.shell.arguments import parse
from pyfut.shell.process import (
    INTERRUPTED,
    leave,
    leave_soon_after_signals,
    make_streams_forgiving,
)

BAD_INPUT = 2
# The libraries' imports allocate much and leave no garbage, so frequent collections only delay the start.
_ALLOCATIONS_PER_COLLECTION = 500_000


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    try:
        command, options = parse(sys.argv[1:] if argv is None else argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    try:
        from pyfut.presentation.spelling import respelled
        from pyfut.shell.commands import execute

        execute(command, options)
    except (PyfutError, OSError) as error:
        say(f"error: {respelled(str(error))}")
        return BAD_INPUT
    except MemoryError:
        say("error: there is not enough memory. Lower --memory, or select fewer --markers.")
        return 1
    except KeyboardInterrupt:
        say("interrupted.")
        return INTERRUPTED
    return 0


def run() -> NoReturn:
    """The console's entry: `main`, in a process that is its alone."""
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    make_streams_forgiving()
    warnings.showwarning = _show_warning
    leave_soon_after_signals()
    leave(main())


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    say(f"warning: {message}")
