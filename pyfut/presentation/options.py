"""The options of figures and reports."""

from typing import Any

import numpy as np

from pyfut.files import PathLike
from pyfut.methods.replication.result import ReplicationFindings
from pyfut.methods.traits.result import TraitsFindings
from pyfut.options.declaration import Options, option
from pyfut.options.kinds import FILE, TEXT, Kind, of_type, real, refusal, whole


def _inches(name: str, size: Any) -> tuple[float, ...]:
    if np.shape(size) != (2,):
        raise refusal(name, size, "a width and a height")
    return tuple(real(0, 1_000, ends=False).check(name, side) for side in size)


def _replications(name: str, given: Any) -> list[Any]:
    kind = of_type(
        ReplicationFindings | TraitsFindings, "the result of replicating this fit, or a list of them", None
    )
    return [kind.check(name, one) for one in (given if isinstance(given, list | tuple) else [given])]


class _Drawn(Options, kw_only=False):
    kind: str | None = option(TEXT, "which figure; if none, the method's main one")


class PlotOptions(_Drawn):
    title: str | None = option(TEXT, "a heading")
    size: tuple[float, float] | None = option(Kind(_inches, None), "the width and height in inches")
    scale: str | None = option(TEXT, "trait or score, for groups and interaction")
    order: int | None = option(whole(1, 1_000), "a searched order other than the best, for cells")
    term: str | None = option(TEXT, "a term other than the leading one, for forest")


class _Written(Options, kw_only=False):
    path: PathLike = option(FILE, "the HTML file to write", "")


class ReportOptions(_Written):
    replication: ReplicationFindings | TraitsFindings | list[ReplicationFindings | TraitsFindings] | None = (
        option(Kind(_replications, None), "one replication of this fit or several, to report with it")
    )
    title: str | None = option(TEXT, "the heading; if none, the method and the trait")
    command: str | None = option(TEXT, "the command that made the result, if not the one rebuilt from it")
    replication_command: str | None = option(TEXT, "the same for the replication")
