"""The options of `replicate` and `predict`."""

from pyfut.cohort.options import Explained, PermutationOptions, Targeted, Transmitting
from pyfut.options.declaration import Options, option, redeclared
from pyfut.options.kinds import NAMES, Columns, Names
from pyfut.readers.options import Reading, Selection

_MARKERS_ARE_FIXED = dict.fromkeys(Selection.declared, "the model decides which markers are used")


class Orienting(Options, section="alleles"):
    flip: Names | None = option(NAMES, "markers whose homozygotes are known to be swapped in this cohort")
    keep: Names | None = option(NAMES, "markers whose homozygotes are known not to be swapped")


class ReplicateOptions(PermutationOptions, Targeted, Transmitting, Orienting):
    permutations: int = redeclared(PermutationOptions, "permutations", 9_999)

    remedies = _MARKERS_ARE_FIXED


class PredictOptions(Reading, Orienting):
    environment: Columns | None = redeclared(
        PermutationOptions, "environment", help="the exposures, if the data lack their columns"
    )

    remedies = _MARKERS_ARE_FIXED


class RefitOptions(Explained, PredictOptions):
    covariates: Columns | None = redeclared(PermutationOptions, "covariates", help="if none, the fit's")
