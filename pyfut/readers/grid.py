"""Delimited text and spreadsheets as a rectangle of cells, before any row is taken for the header."""

import bz2
import csv
import gzip
import lzma
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from pyfut.errors import FileError, LimitError, listing, suggestion
from pyfut.readers.stand_ins import numbering
from pyfut.readers.words import MissingCodes, Words, spell

MAX_TEXT_BYTES = 2**31
MAX_CELLS = 10**9
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
TOO_LARGE = "Convert the genotypes to PLINK's .bed or .pgen, which are read from disk at any size."

_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_SEPARATORS = ("\t", ";", ",", "|")
_QUOTED = re.compile(r'"[^"]*"')
_REMARK = re.compile(r'##|# (?! *(FID|IID|ID)[\s,;])|#$|```|"?sep=.?"?\W*$')


@dataclass(frozen=True)
class Measured:
    """A column that was parsed straight to numbers, with the line of each. Its text is fetched on demand."""

    lines: np.ndarray
    numbers: np.ndarray
    text: Callable[[], np.ndarray]

    def rows(self, lines: Any) -> slice:
        """Where these lines are. A table only ever loses rows at its top and bottom."""
        first = int(np.searchsorted(self.lines, lines[0]))
        return slice(first, first + len(lines))


@dataclass(frozen=True)
class Grid:
    """The rows that hold anything. `cells` index `words`; `lengths` count fields before padding.

    In the `measured` columns, cells far from the top and bottom are stand-ins.
    """

    name: str
    cells: np.ndarray
    words: Words
    lengths: np.ndarray
    lines: np.ndarray
    notes: tuple[str, ...] = ()
    measured: Mapping[int, Measured] = field(default_factory=dict)

    def text(self, *where: Any) -> Any:
        return self.words.text[self.cells[where]]

    def take(self, rows: Any) -> "Grid":
        return replace(self, cells=self.cells[rows], lengths=self.lengths[rows], lines=self.lines[rows])

    def require_width(self, width: int, reason: str) -> None:
        if len(wrong := np.flatnonzero(self.lengths != width)):
            raise FileError(
                f"{self.name}, line {self.lines[wrong[0]]}: found {self.lengths[wrong[0]]:,} fields where "
                f"{reason} {width:,}. Is the file cut short, or is a value or a separator missing or extra?"
            )


def read_bytes(path: Path, most: int) -> bytes:
    """Up to `most` bytes of a file, unpacked if it is compressed."""
    try:
        with path.open("rb") as file:
            start = file.read(8)
        opener = next((opener for magic, opener in _UNPACKERS.items() if start.startswith(magic)), open)
        with opener(path, "rb") as file:
            parts = []
            while most > 0 and (part := file.read(min(most, 1 << 24))):
                parts.append(part)
                most -= len(part)
        return b"".join(parts)
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile):
        raise FileError(f"{path.name} is cut short or damaged. Copy or download it again.") from None
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror or error}.") from None


def read_lines(path: Path) -> list[str]:
    from charset_normalizer import from_bytes

    if (
        path.stat().st_size > MAX_TEXT_BYTES
        or len(data := read_bytes(path, MAX_TEXT_BYTES + 1)) > MAX_TEXT_BYTES
    ):
        raise LimitError(f"{path.name} holds more than {MAX_TEXT_BYTES >> 30} GiB of text. {TOO_LARGE}")
    matches = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    # A table has too little prose to rank the readings by, and valid UTF-8 is never an accident.
    match = next((match for match in matches if match.encoding == "utf_8"), matches.best())
    text = "" if match is None else str(match)
    if (
        match is None
        or len(re.findall(r"[\x00-\x08]", text[:2000])) > 4
        or text.startswith(("%PDF", "<", "{"))
    ):
        raise FileError(
            f"{path.name} is not a table in UTF-8, UTF-16 or Windows-1252 text, nor another known format. "
            "Give PLINK files, VCF, BCF, a spreadsheet, or a table saved as CSV in UTF-8."
        )
    return (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).split("\n")


def read_grid(path: Path, missing: MissingCodes = None, *, sheet: str = "", separator: str = "") -> Grid:
    """Read a spreadsheet, or text whose separator is found unless given; " " means any run of white space."""
    if path.suffix.lower() in SPREADSHEETS:
        return _read_sheet(path, sheet, missing)
    lines, separator = table_lines(path, separator)
    return pack(path.name, split(path.name, lines, separator), missing, separator == ";")


def table_lines(path: Path, separator: str = "") -> tuple[list[str], str]:
    """The lines, with remarks emptied, and their separator."""
    lines = ["" if line.isspace() or _REMARK.match(line) else line for line in read_lines(path)]
    return lines, separator or _find_separator(list(filter(None, lines)))


def _find_separator(lines: list[str]) -> str:
    """The separator that splits the most lines into equally many fields."""
    sample = [_QUOTED.sub("x", line) for line in lines[:15] + lines[15:][-15:]]

    def regularity(separator: str) -> tuple[int, int]:
        widths = Counter(
            len(line.split()) - 1 if separator == " " else line.count(separator) for line in sample
        )
        breaks, agreeing = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
        return agreeing if breaks else 0, breaks

    best = max(_SEPARATORS, key=lambda separator: regularity(separator)[0])
    # Labels hold spaces too, so white space must also give at least as many fields.
    (agreeing, breaks), (by_space, spaces) = regularity(best), regularity(" ")
    return " " if by_space > agreeing and spaces >= breaks else best


def split(name: str, lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    if not any('"' in line for line in lines):
        at = None if separator == " " else separator
        yield from ((number, line.split(at)) for number, line in enumerate(lines, 1) if line)
        return
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for row in reader:
            if row and row[-1].count("\n") > 20:
                raise csv.Error
            yield start, row
            start = reader.line_num + 1
    except csv.Error:
        raise FileError(
            f"{name}, line {start}: a quotation mark is never closed. Close or remove it."
        ) from None


def pack(
    name: str, rows: Iterable[tuple[int, Sequence[str]]], missing: MissingCodes, semicolons: bool
) -> Grid:
    vocabulary = numbering([""])
    shapes: list[tuple[int, int]] = []

    def fields() -> Iterator[Sequence[str]]:
        for line, row in rows:
            shapes.append((line, len(row)))
            yield row

    flat = np.fromiter(map(vocabulary.__getitem__, chain.from_iterable(fields())), np.int32)
    words = Words.of(vocabulary, missing, semicolons=semicolons)
    blank = words.text == ""
    if blank.all():
        raise FileError(f"{name} is empty. Check the export or the copy that made it.")
    lines, lengths = np.array(shapes).T
    width = lengths.max()
    if len(lengths) * width > MAX_CELLS:
        raise LimitError(f"{name} has more than {MAX_CELLS:,} cells. {TOO_LARGE}")
    if blank[1:].any():
        flat[blank[flat]] = 0
    if lengths.min() == width:
        cells = flat.reshape(-1, width)
    else:
        cells = np.zeros((len(lengths), width), np.int32)
        cells[np.arange(width) < lengths[:, None]] = flat
    grid, filled = Grid(name, cells, words, lengths, lines), cells.any(axis=1)
    return grid if filled.all() else grid.take(filled)


def _read_sheet(path: Path, sheet: str, missing: MissingCodes) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if sheet and sheet not in names:
                raise FileError(f"{path.name} has no sheet {sheet!r}.{suggestion(sheet, names)}")
            sheets = [
                book.get_sheet_by_name(name, load_merged_cells=False)
                for name in ([sheet] if sheet else names)
            ]
    except (CalamineError, OSError) as error:
        raise FileError(f"{path.name} is damaged or is not a spreadsheet ({error}). Save it again.") from None
    # A cover page or a few notes are no rival to the data.
    tables = [one for one in sheets if one.width > 1] or sheets
    tables = [one for one in tables if 2 * one.height >= max(other.height for other in tables)]
    if len(tables) > 1 and tables[0].height:
        raise FileError(
            f"{path.name} has tables on several sheets ({listing(one.name for one in tables)}). "
            f"Name one after the file, as in {path.name}#{tables[0].name}"
        )
    first_line = (tables[0].start or (0, 0))[0] + 1
    rows = ([spell(value) for value in row] for row in tables[0].to_python())
    grid = pack(path.name, enumerate(rows, first_line), missing, False)
    return replace(grid, notes=(f"{path.name}: read sheet {tables[0].name!r}.",)) if len(names) > 1 else grid
