"""The files that a run writes, when there is a run for each trait."""

import csv
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from pyfut.errors import FileError
from pyfut.files import atomic_output, check_output
from pyfut.results.provenance import digest
from pyfut.results.tsv import tsv_text

_TABLES = ("all_markers", "all_pairs")


@dataclass(frozen=True)
class TraitFiles:
    """Each trait gets a checkpoint of its own, and a part of each complete table."""

    paths: dict[str, Path]
    folders: dict[str, Path]

    def of(self, trait: str) -> dict[str, Any]:
        """Names may differ only in case, or in signs that a file's name cannot hold."""
        label = f"{re.sub(r'[^A-Za-z0-9]+', '_', trait)[:40]}-{digest(trait)[:8]}"
        files = {name: folder / label for name, folder in self.folders.items()}
        if checkpoint := self.paths.get("checkpoint"):
            files["checkpoint"] = checkpoint.with_name(f"{checkpoint.stem}-{label}{checkpoint.suffix}")
        return files

    def join(self, traits: list[str], inputs: tuple[Path, ...]) -> None:
        """A trait whose p-values are withheld has no part."""
        for name in self.folders:
            if parts := {trait: path for trait in traits if (path := self.of(trait)[name]).exists()}:
                with atomic_output(self.paths[name], inputs) as draft:
                    _join(parts, draft)


@contextmanager
def trait_files(given: Mapping[str, Any], inputs: tuple[Path, ...]) -> Iterator[TraitFiles]:
    paths = {name: check_output(given[name], inputs) for name in (*_TABLES, "checkpoint") if given.get(name)}
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise FileError("`all_markers`, `all_pairs` and `checkpoint` each need a file of their own.")
    with ExitStack() as stack:
        folders = {
            name: Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".pyfut-", dir=path.parent)))
            for name, path in paths.items()
            if name in _TABLES
        }
        yield TraitFiles(paths, folders)


def _join(parts: dict[str, Path], target: Path) -> None:
    """The cells pass through as text. An exposure may have other columns among other subjects."""
    columns = {"trait": None}
    for path in parts.values():
        with _reading(path) as rows:
            columns |= dict.fromkeys(rows.fieldnames or ())
    with target.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(columns), "NA", delimiter="\t", lineterminator="\n")
        writer.writeheader()
        for trait, path in parts.items():
            [label] = csv.DictReader(
                tsv_text(pd.DataFrame({"trait": [trait]})).splitlines(True), delimiter="\t"
            )
            with _reading(path) as rows:
                writer.writerows(label | row for row in rows)


@contextmanager
def _reading(path: Path) -> Iterator["csv.DictReader[str]"]:
    with path.open(encoding="utf-8", newline="") as file:
        yield csv.DictReader(file, delimiter="\t")
