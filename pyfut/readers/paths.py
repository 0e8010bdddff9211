"""Finding the file that a user means."""

import os
from pathlib import Path

from pyfut.errors import FileError, suggestion
from pyfut.files import PathLike
from pyfut.readers.contents import SPREADSHEETS


def locate(given: PathLike) -> tuple[Path, str]:
    """An existing file, and the sheet if a workbook was given as book.xlsx#sheet."""
    path = Path(given).expanduser()
    if os.path.isfile(path):
        return path.absolute(), ""
    book, _, sheet = str(path).rpartition("#")
    if book.lower().endswith(SPREADSHEETS) and os.path.isfile(book):
        return Path(book).absolute(), sheet
    if os.path.isdir(path):
        raise FileError(f"{path} is a folder. Give a file in it.")
    neighbours = os.listdir(path.parent) if os.access(path.parent, os.R_OK) and path.parent.is_dir() else []
    raise FileError(f"There is no file {path}.{suggestion(path.name, neighbours[:5000])}")


def companion(path: Path, *endings: str) -> Path:
    found = beside(str(path.with_suffix("")), endings)
    if found is None:
        raise FileError(f"{path.name} needs {path.stem}{endings[0]} in the same folder, and it is not there.")
    return found


def beside(prefix: str, endings: tuple[str, ...]) -> Path | None:
    candidates = (prefix + spelt for ending in endings for spelt in (ending, ending.upper()))
    return next((Path(candidate) for candidate in candidates if os.path.isfile(candidate)), None)
