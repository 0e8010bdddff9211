"""Libraries that only some formats need."""

from importlib import import_module
from typing import Any

from pyfut.errors import SetupError


def optional(module: str, what: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise SetupError(
            f"Reading {what} needs {module}: pip install {module}. Where it has no build, as on Windows, "
            "convert the file with plink2 --make-bed.",
            module,
        ) from None
