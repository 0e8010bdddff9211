"""Where a result came from, told without naming a subject or a folder."""

import hashlib
import platform
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

import numba
import numpy as np
import pandas as pd

from pyfut.version import __version__


def provenance(options: dict[str, Any], sources: Iterable[PurePath], digest: str) -> dict[str, Any]:
    libraries = {"numpy": np.__version__, "pandas": pd.__version__, "numba": numba.__version__}
    return {
        "pyfut": __version__,
        "python": platform.python_version(),
        "libraries": libraries,
        "inputs": [source.name for source in sources],
        "data_digest": digest,
        "options": options,
    }


def digest(*parts: np.ndarray | str) -> str:
    summary = hashlib.sha256()
    for part in parts:
        summary.update(part.encode() if isinstance(part, str) else np.ascontiguousarray(part).tobytes())
    return summary.hexdigest()[:32]
