"""The options of a report."""

from typing import Any

from pyfut.files import PathLike
from pyfut.methods.replication.result import ReplicationFindings
from pyfut.methods.traits.result import TraitsFindings
from pyfut.options.declaration import Options, option
from pyfut.options.kinds import FILE, TEXT, Kind, of_type


def _replications(name: str, given: Any) -> list[Any]:
    kind = of_type(
        ReplicationFindings | TraitsFindings, "the result of replicating this fit, or a list of them", None
    )
    return [kind.check(name, one) for one in (given if isinstance(given, list | tuple) else [given])]


class _Written(Options, kw_only=False):
    path: PathLike = option(FILE, "the HTML file to write", "")


class ReportOptions(_Written):
    replication: ReplicationFindings | TraitsFindings | list[ReplicationFindings | TraitsFindings] | None = (
        option(Kind(_replications, None), "one replication of this fit or several, to report with it")
    )
    title: str | None = option(TEXT, "the heading; if none, the method and the trait")
    command: str | None = option(TEXT, "the command that made the result, if not the one rebuilt from it")
    replication_command: str | None = option(TEXT, "the same for the replication")
