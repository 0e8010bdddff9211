"""Python's options in the shell's spelling."""

import csv
import io
import re
import shlex
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from pyfut.options.declaration import Option
from pyfut.options.kinds import VALUES, Kind

_OPTION_IN_MESSAGE = re.compile(r"`([a-z][a-z0-9_]*)(?:=([^`]+))?`")
_NOT_REPRODUCED = ("executor", "checkpoint", "all_markers", "all_pairs", "pairs_below")
PLACEHOLDER = "..."
SECTIONS = ("trait", "markers", "data", "alleles", "search", "cohort", "study", "model", "running", "output")
"""The order of the options in the help, and in a command."""


def flag(name: str) -> str:
    return "--scheduler" if name == "executor" else "--" + name.replace("_", "-")


def respelled(message: str) -> str:
    """A message with `max_missing` as --max-missing, and `family="poisson"` as --family poisson."""

    def option(match: re.Match[str]) -> str:
        name, value = match.groups()
        if value in (None, "True"):
            return flag(name)
        if value == "False":
            return flag(f"no_{name}")
        return f"{flag(name)} " + re.sub(r"""["'\[\]]|(?<=,) """, "", value)

    return _OPTION_IN_MESSAGE.sub(option, message)


def command_line(name: str, files: Sequence[str], options: dict[str, Any], known: dict[str, Option]) -> str:
    """A command for a POSIX shell, of the `known` options, without folders or subjects' IDs."""
    words = ["pyfut", name, *(re.sub("^-", "./-", PurePath(file).name) for file in files)]
    typed = [key for key in known if known[key].kind.word is not None and key not in _NOT_REPRODUCED]
    for key in sorted(typed, key=lambda key: SECTIONS.index(known[key].section)):
        value, kind, other = options.get(key, []), known[key].kind, known[key].flag
        if other and (isinstance(value, str) if other.word else value is False):
            key, value = other.name, value or True
        if value is True:
            words.append(flag(key))
        elif value is not False and value != []:
            text = _written(kind, value)
            words += [f"{flag(key)}={text}"] if text.startswith("-") else [flag(key), text]
    return shlex.join(words)


def _written(kind: Kind, value: Any) -> str:
    recorded = map(kind.recorded, value if isinstance(value, list) else [value])
    items = [PLACEHOLDER if item == VALUES else str(item) for item in recorded]
    if not kind.is_list or kind.word == "REGIONS":
        return ",".join(items)
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(dict.fromkeys(items))
    return line.getvalue()
