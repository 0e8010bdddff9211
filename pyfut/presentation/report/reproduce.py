"""The shell command for a result that may have come from Python or R."""

from pathlib import PurePath
from typing import Any

from pyfut.options.kinds import VALUES
from pyfut.presentation.presenters.base import AnalysisPresenter
from pyfut.presentation.presenters.traits import TraitsPresenter
from pyfut.presentation.spelling import PLACEHOLDER, command_line
from pyfut.readers.formats.catalogue import SET_ENDINGS


def command(presenter: AnalysisPresenter | TraitsPresenter) -> str:
    """PLACEHOLDER stands for whatever was given as data and not as a file or a name."""
    shown = presenter.each[0] if isinstance(presenter, TraitsPresenter) else presenter
    result, declared = presenter.result, shown.options.declared
    explained = {name: result[name] for name in ("trait", "traits") if getattr(result, name, None)}
    explained = {} if getattr(result, "is_joint", False) else explained
    # A replication takes what is not given from its fit, so none of its options goes without saying.
    defaults = {} if shown.inputs else {name: one.default for name, one in declared.items() if name != "seed"}
    options = explained | {
        name: PLACEHOLDER if value == VALUES else value
        for name, value in result.provenance["options"].items()
        if name not in defaults or value != defaults[name]
    }
    first, *others = result.provenance["inputs"] or [PLACEHOLDER]
    data = [PLACEHOLDER if name == VALUES else name for name in options.get("data", [first])]
    others = [name for name in others if not any(_goes_with(name, file) for file in data)]
    others = [name for name in others if name not in _named(options)]
    maps = [name for name in others if PurePath(name).suffix.lower() in (".map", ".bim")]
    tables = [name for name in others if name not in maps]
    options = {"pheno": tables, "map": maps[:1]} | options
    return command_line(shown.result.method, [*shown.inputs, *data], options, declared)


def _named(options: dict[str, Any]) -> list[Any]:
    return [item for value in options.values() for item in (value if isinstance(value, list) else [value])]


def _goes_with(name: str, data: str) -> bool:
    """Whether two files belong to one PLINK set."""
    return all(PurePath(file).suffix.lower() in SET_ENDINGS for file in (name, data)) and (
        PurePath(name).stem == PurePath(data).stem
    )
