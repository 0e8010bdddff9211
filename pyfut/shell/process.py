"""The process's streams and its end, which is prompt whatever its threads are doing."""

import atexit
import io
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from typing import Any, NoReturn

_BY_SIGNAL = 128
INTERRUPTED = _BY_SIGNAL + signal.SIGINT
_SECONDS_TO_UNWIND = 0.5
_SECONDS_TO_TIDY = 0.3
_tidying = threading.Lock()


class _Pipe(io.FileIO):
    """Its reader, like `head`, may leave early; the run goes on to write its files."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def make_streams_forgiving() -> None:
    """Neither a closed pipe nor a character that the console lacks ends the run."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream.isatty():
            stream.reconfigure(errors="backslashreplace")
        else:
            pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
            setattr(
                sys, name, io.TextIOWrapper(pipe, stream.encoding, "backslashreplace", line_buffering=True)
            )


def leave(status: int) -> NoReturn:
    """Remove temporary files and exit, without waiting for worker threads or the interpreter's teardown."""
    if _tidying.acquire(timeout=_SECONDS_TO_TIDY):
        atexit._run_exitfuncs()
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError):
                stream.flush()
    os._exit(status)


def leave_soon_after_signals() -> None:
    """Python handles a signal only between calls into compiled code, so a thread keeps watch too."""
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.fileno())

    def unwind(number: int, _: object) -> NoReturn:
        # Libraries turn the exception into others, or print and drop it. Neither is news now.
        sys.unraisablehook = lambda _: None
        sys.excepthook = lambda *_: leave(_BY_SIGNAL + number)
        raise KeyboardInterrupt

    def watch() -> None:
        with reader, writer:
            while (number := reader.recv(1)[0]) not in (signal.SIGINT, signal.SIGTERM):
                pass
            time.sleep(_SECONDS_TO_UNWIND)
            leave(_BY_SIGNAL + number)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, unwind)
    threading.Thread(target=watch, name="pyfut-signals", daemon=True).start()
