"""Start R, or attach to the R that is hosting Python, and call the functions in models.R."""

import logging
import os
import shutil
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import resources
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from pyfut.errors import SetupError
from pyfut.rcalls.interrupts import handler_kept, passed_to_r

_MISSING_R = (
    "This needs R, and none was found on PATH or in R_HOME. Install it with: "
    "conda install -c conda-forge r-base rpy2 r-mass r-pscl (on Debian or Ubuntu: "
    "sudo apt-get install r-base r-cran-pscl, then pip install rpy2)"
)


class RFailure(Exception):
    """R stopped with an error, whose message this carries."""


def call(function: str, *arguments: np.ndarray | str | bool, package: str | None = None) -> dict[str, Any]:
    """Call a function of models.R that returns a named list of vectors, and give each as an array.

    Args:
        package: An R package that the function needs.
    """
    if threading.current_thread() is not threading.main_thread():
        raise SetupError(
            "R can be called only from the main thread. Make this call there or in a process of its own; "
            'for scores, `engine="python"` works on any thread.'
        )
    rinterface, functions = _start()
    if package and not call("has_package", package)["found"][0]:
        raise SetupError(
            f"The R package {package} is missing or cannot be loaded. Install it with: "
            f"Rscript -e 'install.packages(\"{package}\")' (under conda: "
            f"conda install -c conda-forge r-{package.lower()})"
        )
    converted = [_to_r(rinterface, value) for value in arguments]
    with passed_to_r(rinterface):
        result = _as_dict(functions["guarded"](functions[function], *converted))
    if "interrupted" in result:
        raise KeyboardInterrupt
    if "error" in result:
        raise RFailure(str(result["error"][0]))
    return result


def fit_in_r(function: str, *arguments: np.ndarray | str, package: str | None = None) -> dict[str, Any]:
    """As `call`, for a null model: a fit that R gives up on is empty."""
    try:
        return call(function, *arguments, package=package)
    except RFailure:
        return {}


@cache
def _start() -> tuple[Any, Any]:
    rinterface = _load_rpy2()
    base = rinterface.baseenv
    # A child of the stats namespace finds R's own functions before any that the user has redefined.
    functions = base["new.env"](parent=base["asNamespace"]("stats"))
    source = resources.files(__package__).joinpath("models.R").read_text(encoding="utf-8")
    base["eval"](rinterface.parse(source), functions)
    return rinterface, functions


def _load_rpy2() -> Any:
    if find_spec("rpy2") is None:
        if not (os.environ.get("R_HOME") or shutil.which("R")):
            raise SetupError(_MISSING_R, "rpy2")
        raise SetupError(
            "This needs rpy2, which connects Python to R. Install it with: pip install rpy2", "rpy2"
        )
    with _rpy2_silenced():
        from rpy2 import situation

        home = situation.get_r_home()
        if home is None:
            raise SetupError(_MISSING_R)
        # An R that cannot find its base package ends the whole process.
        if not Path(home, "library", "base").is_dir():
            raise SetupError(
                f"R_HOME is {home!r}, which holds no R. Correct it, or remove it with: unset R_HOME"
            )
        try:
            from rpy2 import rinterface

            if not rinterface.embedded.isinitialized():
                # A workspace that happens to lie in the working folder is none of ours to load.
                arguments: Any = (
                    "pyfut",
                    "--quiet",
                    "--no-save",
                    "--no-restore",
                )  # rpy2 annotates a tuple of one
                rinterface.embedded.set_initoptions(arguments)
            with handler_kept():
                rinterface.initr()
        except Exception as error:  # A mismatch shows as any of ImportError, OSError and cffi's own errors.
            raise SetupError(
                f"The installed rpy2 does not fit the R in {home!r} ({error}). Rebuild it for this R with: "
                "pip install --force-reinstall --no-cache-dir rpy2 rpy2-rinterface (for an older R, "
                "such as 4.2: pip uninstall -y rpy2-rinterface rpy2-robjects, then "
                "pip install rpy2==3.5.17)"
            ) from error
    return rinterface


@contextmanager
def _rpy2_silenced() -> Iterator[None]:
    logger = logging.getLogger("rpy2")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)


def _to_r(rinterface: Any, value: np.ndarray | str | bool) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    flat = np.ascontiguousarray(value.ravel(order="F"), dtype=np.float64)
    vector = rinterface.FloatSexpVector.from_memoryview(flat.data)
    if value.ndim > 1:
        vector.do_slot_assign("dim", rinterface.IntSexpVector(value.shape))
    return vector


def _as_dict(named_list: Any) -> dict[str, Any]:
    return {name: np.array(vector) for name, vector in zip(named_list.names, named_list, strict=True)}
