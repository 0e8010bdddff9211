"""Delimited text. pandas parses the data; the first rows are only looked at, to see where the data start."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import FileError, LimitError
from pyfut.readers.contents import SPREADSHEETS, TOO_LARGE, is_compressed, read_bytes, read_sheet, read_utf8
from pyfut.readers.words import MissingCodes, Words

__all__ = ["TOO_LARGE", "Grid", "read_bytes", "read_grid"]

MAX_CELLS = 10**9
_TOP_ROWS, _MOST_LINES_OF_A_ROW = 60, 20
_END = "\x03"  # follows the text, so that a quoted cell that runs on to its end shows
_REMARK = re.compile(rb'^(##|# (?! *(FID|IID|ID)[\s,;])|#$|```|"?sep=.?"?[^\w\n]*$).*', re.MULTILINE)
# Before 3.1, pandas rounds decimals correctly only on request.
_EXACT = {"float_precision": "round_trip"} if np.lib.NumpyVersion(pd.__version__) < "3.1.0" else {}


@dataclass(frozen=True)
class Grid:
    """Text in UTF-8, with its first rows that hold anything in `top`, and their line and row numbers.

    `path` is set if that file holds just these bytes, since pandas reads a file faster.
    """

    name: str
    data: bytes
    separator: str
    missing: MissingCodes
    path: Path | None = None
    notes: tuple[str, ...] = ()
    top: tuple[list[str], ...] = ()
    starts: tuple[tuple[int, int], ...] = ()

    def text(self, row: int, column: int) -> str:
        return "".join(self.top[row][column : column + 1])

    def rows(self, lines: Iterable[bytes] | None = None) -> Iterator[tuple[int, list[str]]]:
        """The line on which each row starts, and its fields."""
        text = (line.decode() for line in (io.BytesIO(self.data) if lines is None else lines))
        if self.separator == " ":
            text = (line.replace("\t", " ").strip() + "\n" for line in text)
        reader, start = csv.reader(chain(text, [_END]), delimiter=self.separator, skipinitialspace=True), 1
        try:
            for fields in reader:
                if fields == [_END]:
                    return
                if reader.line_num > start + _MOST_LINES_OF_A_ROW or (fields and fields[-1].endswith(_END)):
                    raise csv.Error
                yield start, fields
                start = reader.line_num + 1
        except csv.Error:
            place = f"{self.name}, line {start}"
            raise FileError(f"{place}: a quotation mark is never closed. Close or remove it.") from None

    def decimal_mark(self, start: int) -> str:
        cells = set(chain(*(row[:500] for row in self.top[start:])))
        # Semicolons separate fields where the comma is needed for decimals.
        by_custom = self.separator == ";" and not any(re.fullmatch(r"-?\d*\.\d+", cell) for cell in cells)
        return Words.of(cells).mark or ("," if by_custom and any("," in cell for cell in cells) else "")

    def read_csv(self, start: int, width: int, **options: Any) -> pd.DataFrame:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            return pd.read_csv(
                self.path or io.BytesIO(self.data),
                sep=r"\s+" if self.separator == " " else self.separator,
                names=range(width),
                skiprows=self.starts[start][1],
                skip_blank_lines=False,
                skipinitialspace=b" " in self.data,
                keep_default_na=False,
                na_values=["", "NA", "NaN", "nan", "."],
                compression=None,
                **_EXACT | options,
            )

    def wrong_width(self, line: int, found: int, wanted: int, reason: str) -> FileError:
        return FileError(
            f"{self.name}, line {line}: found {found:,} fields where {reason} {wanted:,}. "
            "Is the file cut short, or is a value or a separator missing or extra?"
        )

    def parse(
        self, start: int, widths: range, reason: str, **options: Any
    ) -> tuple[pd.DataFrame, np.ndarray]:
        """The rows from this one of `top` on, and the line of each. They must have one of these `widths`."""
        first, skipped = self.starts[start]

        def checked(line: int, fields: list[str]) -> int:
            if "".join(fields[widths[-1] :] if len(fields) >= widths[0] else fields).strip():
                raise self.wrong_width(line, len(fields), widths[-1], reason)
            return line

        width = widths[-1]
        if len(self.data) > MAX_CELLS / width and self.data.count(b"\n") * width > MAX_CELLS:
            raise LimitError(f"{self.name} has more than {MAX_CELLS:,} cells. {TOO_LARGE}")
        checked(first, self.top[start])
        try:
            # pandas pads a short row and may cut a long one, so a spare column shows which rows to count.
            frame = self.read_csv(start, max(width, len(self.top[start])) + 1, **options)
        except pd.errors.ParserError:
            widest = max(checked(*row) and len(row[1]) for row in islice(self.rows(), skipped, None))
            frame = self.read_csv(start, max(width, widest), **options)
        lines = np.arange(first, first + len(frame))
        spills = np.any([frame.pop(at).notna() for at in frame.columns[width:]], axis=0)
        if b'"' in self.data and lines[-1] < self.data.count(b"\n", 0, -1) + 1:  # a cell spans lines
            lines = np.array([checked(*row) for row in islice(self.rows(), skipped, None)])
        elif (odd := frame[widths[0] - 1].isin([np.nan, ""]).to_numpy() | spills).any():
            text = self.data.split(b"\n")
            for line, (_, fields) in zip(
                lines[odd], self.rows(text[at - 1] for at in lines[odd]), strict=True
            ):
                checked(line, fields)
        return frame, lines


def read_grid(path: Path, missing: MissingCodes = None, *, sheet: str = "", separator: str = "") -> Grid:
    """Read a spreadsheet, or text whose separator is found unless given; " " means any run of white space."""
    if path.suffix.lower() in SPREADSHEETS:
        text, note = read_sheet(path, sheet)
        return replace(grid_of(path.name, text.encode(), missing, "\t"), notes=(note,))
    grid = grid_of(path.name, read_utf8(path), missing, separator)
    is_verbatim = path.stat().st_size == len(grid.data) and grid.data.isascii() and not is_compressed(path)
    return replace(grid, path=path) if is_verbatim else grid


def grid_of(name: str, data: bytes, missing: MissingCodes = None, separator: str = "") -> Grid:
    if (last := max(map(data.rfind, b"#`=\0"))) >= 0:  # remarks mostly end long before the text does
        end = data.find(b"\n", last) + 1 or len(data)
        data = _REMARK.sub(b"", data[:end].replace(b"\0", b"")) + data[end:]
    grid = Grid(name, data, separator or _find_separator(data), missing)
    rows = (((line, row), list(map(str.strip, fields))) for row, (line, fields) in enumerate(grid.rows()))
    if not (filled := list(islice((row for row in rows if any(row[1])), _TOP_ROWS))):
        raise FileError(f"{name} is empty. Check the export or the copy that made it.")
    return replace(grid, top=tuple(row[1] for row in filled), starts=tuple(row[0] for row in filled))


def _find_separator(data: bytes) -> str:
    """The separator that splits the most lines into equally many fields."""
    sample = [re.sub(rb'"[^"]*"', b"x", line) for line in islice(filter(bytes.strip, io.BytesIO(data)), 30)]

    def regularity(separator: str) -> tuple[int, int]:
        counts = (len(one.split()) - 1 if separator == " " else one.count(ord(separator)) for one in sample)
        breaks, agreeing = max(Counter(counts).items(), key=lambda item: item[::-1], default=(0, 0))
        return agreeing if breaks else 0, breaks

    best = max("\t;,|", key=lambda separator: regularity(separator)[0])
    (agreeing, breaks), (by_space, spaces) = regularity(best), regularity(" ")
    # Labels hold spaces too, so white space must do better, except in PLINK's files, which may mix it.
    is_plink = best == "\t" and spaces > breaks and re.match(rb"#?[FI]ID\s", sample[0]) is not None
    return " " if by_space + is_plink > agreeing and spaces >= breaks else best
