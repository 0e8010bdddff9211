"""The options of `scan`."""

from pyfut.cohort.options import Exhaustive
from pyfut.files import PathLike
from pyfut.options.declaration import Options, option
from pyfut.options.kinds import FILE, choice, real


class Tabulating(Options, section="output"):
    all_markers: PathLike | None = option(FILE, "write every marker's tests to this table", recorded=False)
    all_pairs: PathLike | None = option(
        FILE, "write every pair with a small enough p-value to this table", recorded=False
    )
    pairs_below: float = option(
        real(0, 1), "the unadjusted p-value up to which pairs are written", 1e-4, recorded=False
    )


class ScanOptions(Exhaustive, Tabulating, section="search"):
    inference: str = option(
        choice(("auto", "permutation", "analytic")),
        "how to find the p-value: permutation, analytic, or auto to permute where that is quick",
        "auto",
    )
