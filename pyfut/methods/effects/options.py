"""The options of `effects`."""

from collections.abc import Iterable
from numbers import Real

from pyfut.cohort.options import CohortOptions, Transmitting
from pyfut.methods.replication.options import Orienting
from pyfut.options.declaration import option, redeclared
from pyfut.options.kinds import FILE, NAMES, SWITCH, Columns, Names, choice, of_type, several
from pyfut.readers.options import Selection

MOST_FACTORS = 4
CODINGS = ("additive", "genotypes", "dominant", "recessive", "levels")


class EffectsOptions(CohortOptions, Transmitting, section="model"):
    factors: Names | None = option(NAMES, f"the markers and exposures, up to {MOST_FACTORS}")
    coding: Names = option(
        several(choice(CODINGS), "NAMES"),
        f"{', '.join(CODINGS)}: one for all, or one for each factor",
        "additive",
    )
    reference: Names | float | None = option(
        of_type(Iterable | Real, "a level for each factor", "NAMES"),
        "a level for each factor, some as FACTOR=LEVEL, or lowest for the cell of lowest risk or mean",
    )
    environment: Columns | None = redeclared(
        CohortOptions, "environment", help="the exposures among the factors, if the data lack their columns"
    )
    show_small_cells: bool = option(
        SWITCH, "withhold nothing for privacy; the result may then give away a subject's trait", False
    )
    transmission: bool | None = redeclared(
        Transmitting, "transmission", help="there are no effects within families; false compares between them"
    )

    remedies = dict.fromkeys(Selection.declared, "`factors` decides which markers are used")


class FitEffectsOptions(EffectsOptions, Orienting, section="model"):
    independent: bool = option(SWITCH, "these subjects played no part in choosing the fit's model", False)


class SavedFitEffectsOptions(FitEffectsOptions, section="model"):
    fit: str | None = option(FILE, "a saved result, whose factors, trait and covariates serve unless given")
