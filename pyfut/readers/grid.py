"""Delimited text, which pandas parses."""

import re
import warnings
from collections import Counter
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import FileError
from pyfut.readers.contents import SPREADSHEETS, read_sheet, read_utf8, unpacker
from pyfut.readers.words import MissingCodes

_TOP_ROWS, _MOST_LINES_OF_A_CELL = 60, 20
_HEAD = re.compile(rb"(\s*.*){20}(?s:.{0,8000}).*")
_REMARK = re.compile(rb'^(##|# (?! *(FID|IID|ID)[\s,;])|#$|```|"?sep=.?"?[^\w\n]*$).*', re.MULTILINE)
_LABEL = re.compile(r"(?i)true|false|\d{2,}")
_PLAIN: dict = {"keep_default_na": False, "na_values": ["", "NA", "nan", "NaN", "."], "compression": None}
# Before 3.1, pandas rounds decimals correctly only on request.
_PLAIN |= {"float_precision": "round_trip"} if np.lib.NumpyVersion(pd.__version__) < "3.1.0" else {}


class Grid:
    """Text in UTF-8. `top` has its first rows that hold anything, and `lines` says where they start.

    A `separator` of " " is any run of white space. pandas is faster with a `path` that holds the same bytes.
    """

    def __init__(self, name: str, data: bytes, missing: MissingCodes = None, separator: str = "") -> None:
        if (last := max(map(data.rfind, b"#`=\0"))) >= 0:  # remarks mostly end long before the text does
            end = data.find(b"\n", last) + 1 or len(data)
            data = _REMARK.sub(b"", data[:end].replace(b"\0", b"")) + data[end:]
        head = next(_HEAD.finditer(data))[0]
        self.name, self.data, self.missing = name, data, missing
        self.separator = separator or _separator(head)
        self.path: Path | None = None
        self.notes: tuple[str, ...] = ()
        codes, words, starts, lengths, self.lines = self.split(head, is_whole=len(head) == len(data))
        if not len(starts):
            raise FileError(f"{name} is empty. Check the export or the copy that made it.")
        rows = islice(zip(starts, starts + lengths, strict=True), _TOP_ROWS)
        self.top: list[list[str]] = [words[codes[start:end]].tolist() for start, end in rows]

    def split(self, data: bytes, line: int = 1, is_whole: bool = True) -> tuple[np.ndarray, ...]:
        """Each field's number among the distinct words; those; and each filled row's start, length and line.

        The fields are read as one long column, line ends included: far faster than as a column each.
        """
        gap, end = self.separator, f"{self.separator}\n{self.separator}"
        # After many line ends and a quotation mark, a cell that is never closed shows by its length.
        data = data.replace(b"\t", b" ") if gap == " " else data
        data = (data + b"\n" * (_MOST_LINES_OF_A_CELL * is_whole) + b'\n."').replace(b"\n", end.encode())
        layout = {"lineterminator": gap, "skip_blank_lines": gap == " ", "skipinitialspace": b" " in data}
        frame = pd.read_csv(BytesIO(data), sep="\r", names=[0], dtype="category", na_filter=False, **layout)
        codes, written = frame[0].array.codes, frame[0].array.categories.to_numpy(object)
        words = np.array([word.replace(end, " ").strip() for word in written], dtype=object)
        breaks = np.array([word.count("\n") for word in written], np.int32)
        at = np.flatnonzero(np.isin(codes, np.flatnonzero(breaks), kind="sort"))
        lines, is_end = line + np.append(0, np.cumsum(breaks[codes[at]])), written[codes[at]] == "\n"
        for line in lines[:-1][np.diff(lines) > _MOST_LINES_OF_A_CELL]:
            raise FileError(f"{self.name}, line {line}: a quotation mark is never closed. Mend the cell.")
        starts, lines = np.append(0, at[is_end] + 1), np.append(line, lines[1:][is_end])
        is_blank = np.isin(codes, np.flatnonzero(words == ""), kind="sort")
        rows = np.flatnonzero(~np.logical_and.reduceat(is_blank, starts)[:-1])
        return codes, words, starts[rows], np.diff(starts)[rows] - 1, lines[rows]

    def by_column(self, start: int, width: int, mark: str, *labels: int) -> Any:
        """A DataFrame from this row of `top` on, with `labels` as text; None unless each line is one row."""
        gap, skipped, top = self.separator, int(self.lines[start]) - 1, map(enumerate, self.top[start:])
        # IDs come first, and must keep their leading zeros. pandas would also respell TRUE.
        labels += tuple(at for at, one in chain(*top) if (at < 2 or one.isalpha()) and _LABEL.fullmatch(one))
        options: dict = {"dtype": dict.fromkeys(labels, str), "decimal": "," if mark == "," != gap else "."}
        options |= {"sep": r"\s+" if gap == " " else gap, "skipinitialspace": b" " in self.data}
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                # pandas pads a short row and may cut a long one, so a spare column shows which rows to count.
                options |= {"names": range(width + 1), "skiprows": skipped, "skip_blank_lines": False}
                frame = pd.read_csv(self.path or BytesIO(self.data), **options, **_PLAIN)
        except pd.errors.ParserError:
            return None
        if b'"' in self.data and skipped + len(frame) != self.data.count(b"\n", 0, -1) + 1:
            return None  # a cell spans lines
        if not len(odd := np.flatnonzero(frame.pop(width).notna() | frame[width - 1].isna())):
            return frame
        lines = np.array(self.data.split(b"\n"), dtype=object)[skipped + odd]
        *_, lengths, filled = self.split(b"\n".join(lines), 0)
        return frame.drop(np.delete(odd, filled)) if (lengths == width).all() else None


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
    sample = [re.sub(rb'"[^"]*"', b"x", line) for line in islice(filter(bytes.strip, BytesIO(data)), 30)]

    def regularity(separator: str) -> tuple[int, int]:
        counts = (len(one.split()) - 1 if separator == " " else one.count(ord(separator)) for one in sample)
        breaks, agreeing = max(Counter(counts).items(), key=lambda item: item[::-1], default=(0, 0))
        return agreeing if breaks else 0, breaks

    best = max("\t;,|", key=lambda separator: regularity(separator)[0])
    (agreeing, breaks), (by_space, spaces) = regularity(best), regularity(" ")
    # Labels hold spaces too, so white space must do better, except in PLINK's files, which may mix it.
    is_plink = best == "\t" and spaces > breaks and re.match(rb"#?[FI]ID\s", sample[0]) is not None
    return " " if by_space + is_plink > agreeing and spaces >= breaks else best
