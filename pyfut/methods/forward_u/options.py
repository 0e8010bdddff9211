"""The options of `forward_u`."""

from pyfut.cohort.options import CrossValidated, Exhaustive
from pyfut.options.declaration import option, redeclared
from pyfut.options.kinds import whole


class ForwardUOptions(CrossValidated, section="search"):
    repeats: int = option(whole(1, 100), "fold draws over which the cross-validation curve is averaged", 1)
    max_steps: int = option(whole(1, 10), "the most splits that the model may have", 6)
    max_hours: float = redeclared(Exhaustive, "max_hours", 100)
