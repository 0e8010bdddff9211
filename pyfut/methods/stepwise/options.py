"""The options of `stepwise`."""

from pyfut.cohort.options import Exhaustive, SearchOptions
from pyfut.options.declaration import option, redeclared
from pyfut.options.kinds import SWITCH, choice


class StepwiseOptions(SearchOptions, section="search"):
    interactions: bool = option(SWITCH, "also offer products of factors that have entered", False)
    coding: str = option(
        choice(("additive", "codominant")),
        "additive for copies of an allele, codominant for three genotypes",
        "additive",
    )
    permutations: int = redeclared(SearchOptions, "permutations", 0)
    max_hours: float = redeclared(Exhaustive, "max_hours", 100)
