"""Which loci and exposures act together on a trait, and do they really interact?

Names load on first use, so that importing pyfut costs nothing and compiles nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pyfut.errors import InputError, PyfutError, SetupError
from pyfut.version import __version__

if TYPE_CHECKING:
    from pyfut.api import effects, estimate_power, forward_u, gmdr, load, meta, qc, scan, stepwise
    from pyfut.methods.null_scores import scores
    from pyfut.readers.assemble import read
    from pyfut.simulation.simulate import simulate_study
    from pyfut.study import Study

__all__ = [
    "InputError",
    "PyfutError",
    "SetupError",
    "Study",
    "__version__",
    "effects",
    "estimate_power",
    "forward_u",
    "gmdr",
    "load",
    "meta",
    "qc",
    "read",
    "scan",
    "scores",
    "simulate_study",
    "stepwise",
]

_HOMES = {
    "Study": "pyfut.study",
    "read": "pyfut.readers.assemble",
    "scores": "pyfut.methods.null_scores",
    "simulate_study": "pyfut.simulation.simulate",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'pyfut' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "pyfut.api")), name)


def __dir__() -> list[str]:
    return __all__
