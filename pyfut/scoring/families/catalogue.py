"""The families by name. Their classes load when they are used, so that the shell's help is quick."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyfut.scoring.families.base import Family

FAMILIES = {
    "gaussian": "pyfut.scoring.families.continuous:Gaussian",
    "binomial": "pyfut.scoring.families.binomial:Binomial",
    "poisson": "pyfut.scoring.families.counts:Poisson",
    "negbin": "pyfut.scoring.families.counts:NegativeBinomial",
    "gamma": "pyfut.scoring.families.continuous:Gamma",
    "zip": "pyfut.scoring.families.zero_inflated:ZeroInflated",
    "cox": "pyfut.scoring.families.cox:Cox",
    "ordinal": "pyfut.scoring.families.ordinal:Ordinal",
    "multinomial": "pyfut.scoring.families.multinomial:Multinomial",
    "score": "pyfut.scoring.families.continuous:ReadyMade",
}


def family_named(name: str) -> type["Family"]:
    return resolve_name(FAMILIES[name])
