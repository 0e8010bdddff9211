"""Keep Ctrl-C working while R and Python share a process."""

import ctypes
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def handler_kept() -> Iterator[None]:
    """Undo rpy2's takeover of Ctrl-C, which would leave a host R session deaf to it for good."""
    # A host's handler is C code, which the signal module can neither see nor put back.
    address = ctypes.c_void_p
    get_handler = ctypes.PYFUNCTYPE(address, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
    set_handler = ctypes.PYFUNCTYPE(address, ctypes.c_int, address)(("PyOS_setsig", ctypes.pythonapi))
    python_handler, c_handler = signal.getsignal(signal.SIGINT), get_handler(signal.SIGINT)
    try:
        yield
    finally:
        if python_handler is not None:
            signal.signal(signal.SIGINT, python_handler)
        set_handler(signal.SIGINT, c_handler)


@contextmanager
def passed_to_r(rinterface: Any) -> Iterator[None]:
    """Let Ctrl-C or SIGTERM stop R. A Python handler would raise inside an rpy2 callback, and be lost."""
    hosted = rinterface.embedded.is_r_externally_initialized()
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    previous = {number: handler for number, handler in handlers.items() if callable(handler)}
    if hosted or not previous:
        yield
        return
    library, received = rinterface.openrlib.rlib, []
    flag = "R_interrupts_pending" if hasattr(library, "R_interrupts_pending") else "UserBreak"

    def stop_r(number: int, frame: object) -> None:
        received.append(number)
        setattr(library, flag, 1)

    for number in previous:
        signal.signal(number, stop_r)
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        if received:
            setattr(library, flag, 0)
            signal.raise_signal(received[0])
