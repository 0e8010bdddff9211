"""Delimited text, which pandas parses."""

import io
import re
import warnings
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import FileError, LimitError
from pyfut.readers.contents import SPREADSHEETS, TOO_LARGE, read_sheet, read_utf8, unpacker
from pyfut.readers.words import MissingCodes

MAX_CELLS = 10**9
_TOP_ROWS, _MOST_LINES_OF_A_CELL = 60, 20
_HEAD = re.compile(rb"(\s*.*){20}(?s:.{0,30000}).*")
_REMARK = re.compile(rb'^(##|# (?! *(FID|IID|ID)[\s,;])|#$|```|"?sep=.?"?[^\w\n]*$).*', re.MULTILINE)
# Before 3.1, pandas rounds decimals correctly only on request.
_EXACT = {"float_precision": "round_trip"} if np.lib.NumpyVersion(pd.__version__) < "3.1.0" else {}


class Grid:
    """Text in UTF-8. `top` has its first rows that hold anything, and `lines` says where they start.

    A `separator` of " " is any run of white space. pandas is faster with a `path` that holds the same bytes.
    """

    def __init__(self, name: str, data: bytes, missing: MissingCodes = None, separator: str = "") -> None:
        if (last := max(map(data.rfind, b"#`=\0"))) >= 0:  # remarks mostly end long before the text does
            end = data.find(b"\n", last) + 1 or len(data)
            data = _REMARK.sub(b"", data[:end].replace(b"\0", b"")) + data[end:]
        head = next(_HEAD.finditer(data))[0]
        self.name, self.data, self.missing, self.separator = (
            name,
            data,
            missing,
            separator or _separator(head),
        )
        self.path: Path | None = None
        self.notes: tuple[str, ...] = ()
        codes, words, starts, lengths, self.lines = self.split(head, is_whole=len(head) == len(data))
        if not len(starts):
            raise FileError(f"{name} is empty. Check the export or the copy that made it.")
        rows = islice(zip(starts, starts + lengths, strict=True), _TOP_ROWS)
        self.top: list[list[str]] = [words[codes[start:end]].tolist() for start, end in rows]

    def split(self, data: bytes, line: int = 1, is_whole: bool = True) -> tuple[np.ndarray, ...]:
        """Each field's position among the distinct words; those; and each filled row's start, length and line.

        The fields are read as one long column, line ends included: far faster than as a column each.
        """
        gap, is_spaced = self.separator, self.separator == " "
        # After many line ends and a quotation mark, a cell that is never closed shows by its length.
        text = (data.replace(b"\t", b" ") if is_spaced else data) + b"\n" * (_MOST_LINES_OF_A_CELL * is_whole)
        source = io.BytesIO((text + b'\n."').replace(b"\n", f"{gap}\n{gap}".encode()))
        layout = {"sep": "\r", "lineterminator": gap, "skip_blank_lines": is_spaced, "skipinitialspace": True}
        fields = pd.read_csv(source, names=[0], dtype="category", na_filter=False, **layout)[0].array
        codes, written = fields.codes, fields.categories.tolist()
        if len(codes) > MAX_CELLS:
            raise LimitError(f"{self.name} has more than {MAX_CELLS:,} cells. {TOO_LARGE}")
        words = np.array([word.replace(f"{gap}\n{gap}", " ").strip() for word in written], dtype=object)
        breaks = np.array([word.count("\n") for word in written], np.int32)
        at = np.flatnonzero((breaks > 0)[codes])
        lines, is_end = line + np.append(0, np.cumsum(breaks[codes[at]])), fields[at] == "\n"
        for start in lines[:-1][np.diff(lines) > _MOST_LINES_OF_A_CELL]:
            raise FileError(
                f"{self.name}, line {start}: a quotation mark is never closed. Close or remove it."
            )
        starts, lines = np.append(0, at[is_end] + 1), np.append(line, lines[1:][is_end])
        rows = np.flatnonzero(np.logical_or.reduceat((words != "")[codes], starts)[:-1])
        return codes, words, starts[rows], np.diff(starts)[rows] - 1, lines[rows]

    def by_column(self, start: int, width: int, **options: Any) -> pd.DataFrame | None:
        """The lines from this row of `top` on, with numbers parsed; None unless each is one whole row."""
        skipped = int(self.lines[start]) - 1
        options |= {"sep": r"\s+" if self.separator == " " else self.separator, "skip_blank_lines": False}
        options |= {"keep_default_na": False, "na_values": ["", "NA", "NaN", "nan", "."], "compression": None}
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                # pandas pads a short row and may cut a long one, so a spare column shows which rows to count.
                source, names = self.path or io.BytesIO(self.data), range(width + 1)
                frame = pd.read_csv(source, names=names, skiprows=skipped, **options, **_EXACT)
        except pd.errors.ParserError:
            return None
        if b'"' in self.data and skipped + len(frame) != self.data.count(b"\n", 0, -1) + 1:
            return None
        if len(odd := np.flatnonzero(frame.pop(width).notna() | frame[width - 1].isna())):
            lines = np.array(self.data.split(b"\n"), dtype=object)[skipped + odd]
            return frame if (self.split(b"\n".join(lines))[3] == width).all() else None
        return frame


def read_grid(path: Path, missing: MissingCodes = None, *, sheet: str = "", separator: str = "") -> Grid:
    """Read a spreadsheet, or text whose separator is found unless given."""
    is_sheet = path.suffix.lower() in SPREADSHEETS
    data, note = read_sheet(path, sheet) if is_sheet else (read_utf8(path), "")
    grid = Grid(path.name, data, missing, "\t" if is_sheet else separator)
    is_verbatim = path.stat().st_size == len(grid.data) and data.isascii() and unpacker(path) is open
    grid.path, grid.notes = path if is_verbatim and not is_sheet else None, (note,)
    return grid


def _separator(data: bytes) -> str:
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
