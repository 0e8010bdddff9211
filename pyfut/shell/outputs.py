"""What a command prints and writes. Outputs are checked before the work, and fail one by one after it."""

import os
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from pyfut.api import Result, TraitsResult
from pyfut.errors import FileError, PyfutError
from pyfut.files import atomic_output, check_output
from pyfut.methods.traits.result import table_makers_for
from pyfut.notices import say
from pyfut.options.declaration import Option
from pyfut.options.kinds import first_or_chosen
from pyfut.presentation.spelling import flag, respelled
from pyfut.readers.formats.catalogue import SET_ENDINGS
from pyfut.readers.selection import as_list
from pyfut.shell.arguments import COMMANDS

_IMAGE_FORMATS = (".png", ".pdf", ".svg", ".eps", ".tif", ".tiff", ".jpg")
_WRITTEN_BY_THE_RUN = ("checkpoint", "all_markers", "all_pairs")
_FILES = ("out", "report", "tsv", "plot")


@dataclass
class Outputs:
    paths: dict[str, Path]
    inputs: list[Path]
    as_json: bool
    table: str | None
    kind: str | None
    drawing: dict[str, Any] = field(default_factory=dict)
    _failures: list[str] = field(default_factory=list)

    @classmethod
    def take(cls, command: str, options: dict[str, Any]) -> "Outputs":
        """Remove the options about output from `options`, and refuse any file that must not be written."""
        wanted = {name: options.pop(name) for name in _FILES if name in options}
        table, kind = options.pop("table", None), options.pop("kind", None)
        inputs = _possible_inputs(COMMANDS[command].declared(), options)
        paths = {name: check_output(path, inputs) for name, path in wanted.items()}
        claimed: dict[Path, str] = {}
        for name, path in (
            {name: check_output(options[name], inputs) for name in _WRITTEN_BY_THE_RUN if name in options}
            | paths
        ).items():
            if (first := claimed.setdefault(path.resolve(), name)) != name:
                raise FileError(f"`{first}` and `{name}` both name {path}. Give each a file of its own.")
        if "plot" in paths and paths["plot"].suffix.lower() not in _IMAGE_FORMATS:
            raise FileError(f"`plot` needs a file name that ends in one of {', '.join(_IMAGE_FORMATS)}.")
        return cls(paths, inputs, options.pop("json", False), table, kind)

    def check_choices(self, result: Result | type[Result], of_many: bool = False) -> None:
        """With `of_many`, there will be such a result for each of many traits."""
        tables = table_makers_for(result.table_makers) if of_many else result.table_makers
        first_or_chosen("table", self.table, tables)
        first_or_chosen("kind", self.kind, (TraitsResult if of_many else result).presenter.plots)

    def deliver(self, result: Result, text: str, write_report: Callable[[Path], None] | None = None) -> None:
        """Save first and print next, so that trouble with a figure or a report costs nothing."""
        self.inputs += result.sources
        saved = result.to_json() if self.as_json or "out" in self.paths else ""
        if not self.write("out", lambda draft: draft.write_text(saved + "\n", encoding="utf-8")):
            _rescue(saved)
        try:
            print(saved if self.as_json else text, flush=True)
        finally:
            self.write("tsv", lambda draft: result.to_tsv(draft, self.table))
            self.write("plot", lambda draft: result.plot(self.kind, **self.drawing).savefig(draft, dpi=300))
            if write_report:
                self.write("report", write_report)
        self.finish()

    def write(self, name: str, writer: Callable[[Path], object]) -> bool:
        """Write an output if it was asked for. False means that it failed."""
        if name not in self.paths:
            return True
        try:
            with atomic_output(self.paths[name], self.inputs) as draft:
                writer(draft)
        except (PyfutError, OSError) as error:
            self._failures.append(f"{flag(name)} {self.paths[name]} was not written: {error}")
            return False
        say(f"wrote {self.paths[name]}")
        return True

    def finish(self) -> None:
        if self._failures:
            raise FileError("\n".join(self._failures))


def say_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(respelled(note))


def unused_path(wanted: Path) -> Path:
    """The path itself or, if that is taken, the first free one with a number added."""
    numbered = (wanted.with_stem(f"{wanted.stem}-{number}") for number in count(2))
    return next(path for path in numbered if not os.path.lexists(path)) if os.path.lexists(wanted) else wanted


def _possible_inputs(declared: dict[str, Option], options: dict[str, Any]) -> list[Path]:
    """Every word that may name a file, and the files that go with a PLINK one."""
    files = [name for name, one in declared.items() if one.kind.is_file or one.kind.may_name_file]
    may_be_read = {"data", "fit", "results", *files} - set(_WRITTEN_BY_THE_RUN)
    values = [value for name, value in options.items() if name in may_be_read]
    words = [word for value in values for word in (value if isinstance(value, list) else [value])]
    words += [word.rpartition("#")[0] for word in words]  # book.xlsx#sheet
    stems = [stem for file in as_list(options.get("data", [])) for stem in (file, os.path.splitext(file)[0])]
    words += [stem + suffix for stem in stems for suffix in SET_ENDINGS]
    return [Path(os.path.expanduser(word)) for word in words]


def _rescue(saved: str) -> None:
    with suppress(OSError):
        with tempfile.NamedTemporaryFile("w", prefix="pyfut-", suffix=".json", delete=False) as spare:
            spare.write(saved + "\n")
        say(f"the result is saved in {spare.name} instead.")
