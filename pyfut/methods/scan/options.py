"""The options of `scan`."""

from pyfut.cohort.options import Exhaustive
from pyfut.options.declaration import option
from pyfut.options.kinds import choice


class ScanOptions(Exhaustive, section="search"):
    inference: str = option(
        choice(("auto", "permutation", "analytic")),
        "how to find the p-value: permutation, analytic, or auto to permute where that is quick",
        "auto",
    )
