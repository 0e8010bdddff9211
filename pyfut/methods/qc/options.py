"""The options of `qc`."""

from pyfut.cohort.options import Explained, Threaded
from pyfut.options.declaration import option, redeclared
from pyfut.options.kinds import SWITCH, Values, real
from pyfut.readers.options import Reading, Selection

LEAST_CALL_RATE, LEAST_P_VALUE = 0.95, 1e-4


class _Status(Explained, kw_only=False):
    trait: str | Values | None = redeclared(
        Explained, "trait", help="case status, so that Hardy-Weinberg equilibrium is tested in controls"
    )


class QCOptions(_Status, Reading, Selection, section="cohort"):
    min_call_rate: float = option(real(0, 1), "flag markers and subjects with a lower one", LEAST_CALL_RATE)
    min_p_value: float = option(
        real(0, 1), "flag markers with a lower one, for Hardy-Weinberg or for missing calls", LEAST_P_VALUE
    )
    skip_relatives: bool = option(SWITCH, "do not look for duplicates and close relatives", False)
    threads: int | None = redeclared(Threaded, "threads")
