"""Numba's options, set once.

Kernels are serial and release the GIL: Numba's own parallel loops break under fork and under concurrent
threads. They allocate nothing, so they run without reference counting, whose atomic operations would make
threads that share an array wait for each other.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from math import prod
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numba import config, njit
from numba.core import event
from numba.core.caching import FunctionCache

from pyfut.errors import OptionError
from pyfut.notices import say

if config.DISABLE_JIT:  # type: ignore[attr-defined]
    raise OptionError("pyfut's inner loops exist only compiled. Unset NUMBA_DISABLE_JIT, and start again.")

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INTERNAL: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
_CACHE_LINE = 64


@cache
def _source_digest(folder: Path) -> str:
    sources = (
        path.read_bytes() for home in (Path(__file__).parent, folder) for path in sorted(home.glob("*.py"))
    )
    compiled = b"".join(
        source for source in sources if re.search(rb"@(inlined|intrinsic|pasted|routine)", source)
    )
    return f"{crc32(compiled):08x}"


class _DispensableCache(FunctionCache):
    """A damaged or unwritable cache costs a compilation, and nothing more."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile, on first use, a function that Python calls."""
    # Numba renews a cached kernel when its own file changes, but not when a function that it calls does.
    function.__qualname__ += "_" + _source_digest(Path(function.__code__.co_filename).parent)
    compiled = njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable: compile in each process instead
        compiled._cache = _DispensableCache(function)
    return compiled


def routine(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return njit(**_INTERNAL)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a short function into its callers, so that its lanes stay in registers."""
    return njit(**_INTERNAL, forceinline=True)(function)


def pasted(function: Callable[..., Any]) -> Any:
    """For a long function with one caller, which would otherwise be compiled alone and again within it."""
    return njit(**_INTERNAL, inline="always")(function)


def scratch(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Uninitialised working space that starts on a cache line, as wide loads and stores prefer."""
    raw = np.empty(prod(shape) * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, raw, offset=-raw.ctypes.data % _CACHE_LINE)


class _CompilationNotice(event.Listener):
    given = False

    def on_start(self, happening: event.Event) -> None:
        if not self.given and happening.data["dispatcher"].py_func.__module__.startswith("pyfut."):
            self.given = True
            say("compiling the inner loops for this computer; this takes some seconds, on first use only.")

    def on_end(self, happening: event.Event) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
