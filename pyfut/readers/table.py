"""A table with named columns, from delimited text or from a DataFrame."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from pyfut.errors import FileError
from pyfut.readers.codings import ANY_FRACTION
from pyfut.readers.dosages import is_dosage
from pyfut.readers.grid import Grid
from pyfut.readers.words import R_MISSING_INTEGER, MissingCodes, Words, numeric_codes, spell
from pyfut.study import blocks

# Every table's first words: a blank, any other dosage, any other number, and the halves from -64 to 63.5.
BLANK, FRACTION, NUMBER, _ZERO = 0, 1, 2, 131
_FIRST_WORDS = ["", ANY_FRACTION, "+1e9", *(spell(twice / 2) for twice in range(-128, 128))]
_LARGE_BYTES, _LONG_BYTES, _MANY_COLUMNS = 2**18, 2**13, 300


@dataclass(frozen=True)
class Table:
    """One row per subject. `cells` index `words`, and `frame` is the DataFrame that was given, if any.

    `measured` has the numbers of columns with a cell FRACTION or NUMBER, and `written` their own spelling.
    """

    name: str
    columns: np.ndarray
    cells: np.ndarray
    words: Words
    lines: np.ndarray
    unit: str = "row"
    measured: Mapping[int, np.ndarray] = field(default_factory=dict)
    frame: pd.DataFrame | None = None
    written: Callable[[int], np.ndarray | None] = lambda _: None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.cells)

    def place(self, row: int) -> str:
        return f"{self.name}, {self.unit} {self.lines[row]}"

    def numbers(self, column: Any) -> np.ndarray:
        return self.measured[column] if column in self.measured else self.words.numbers[self.cells[:, column]]

    def labels(self, at: int) -> np.ndarray:
        """A column as text, where numbers may have lost their spelling, such as that of 007."""
        return spelt(self.measured[at]) if at in self.measured else self.words.text[self.cells[:, at]]

    def text(self, column: int) -> np.ndarray:
        return self.labels(column) if (written := self.written(column)) is None else written

    def take_columns(self, columns: Any, rows: Any = slice(None)) -> "Table":
        kept = np.arange(len(self.columns))[columns].tolist()
        return replace(
            self,
            columns=self.columns[columns],
            cells=self.cells[:, columns][rows],
            lines=self.lines[rows],
            measured={new: self.measured[old][rows] for new, old in enumerate(kept) if old in self.measured},
            frame=None if self.frame is None else self.frame.iloc[rows, columns],
            written=lambda at: None if (text := self.written(kept[at])) is None else text[rows],
        )

    def find(self, pattern: str) -> int | None:
        """The first column whose whole name matches, in any letter case."""
        matches = map(re.compile(pattern, re.IGNORECASE).fullmatch, self.columns)
        return next(compress(range(len(self.columns)), matches), None)


def spelt(values: Any) -> np.ndarray:
    """Any values as trimmed text, with "" for the missing ones."""
    codes, distinct = pd.factorize(np.asarray(values, dtype=object))
    return np.array([*(spell(value).strip() for value in distinct), ""], dtype=object)[codes]


def number_cells(values: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore", over="ignore"):
        twice = (doubled := values * 2).astype(np.int8)
    cells = twice + np.int16(_ZERO)
    if (odd := twice != doubled).any():
        np.copyto(cells, (values == values) * (np.int8(NUMBER) - is_dosage(values)), where=odd)
    return cells


def _added(words: Words, distinct: Iterable[str]) -> tuple[Words, np.ndarray]:
    """With more words; and the cell of each, and last that of a blank."""
    more = words.extended(distinct)
    cells = np.arange(len(words.text), len(more.text) + 1, dtype=np.int32)
    return more, cells * np.append(more.text[len(words.text) :] != "", False)


def from_frame(frame: pd.DataFrame, name: str, missing: MissingCodes = None, mark: str = "") -> Table:
    if not len(frame):
        raise FileError(f"{name} has no rows.")
    cells, measured, words = np.empty(frame.shape, np.int32, "F"), {}, Words.of(_FIRST_WORDS, missing)
    kinds = np.array(["number" if one.kind in "iuf" else one.name for one in frame.dtypes.tolist()], object)
    numeric, words = np.flatnonzero(kinds == "number"), words._replace(mark=mark)
    for block in (numeric[part] for part in blocks(len(numeric), 8 * len(frame))):
        values = frame.iloc[:, block].to_numpy(dtype=float)
        cells.T[block] = (found := number_cells(values)).T
        for at in np.flatnonzero(((found == FRACTION) | (found == NUMBER)).any(axis=0)).tolist():
            measured[int(block[at])] = column = values[:, at]
            if (coded := np.isin(column, [R_MISSING_INTEGER, *numeric_codes(missing)])).any():
                measured[int(block[at])], cells[coded, block[at]] = np.where(coded, np.nan, column), BLANK
    for kind in sorted(set(kinds) - {"number"}):
        codes, distinct = pd.concat(column for _, column in frame.loc[:, kinds == kind].items()).factorize()
        words, own = _added(words, distinct.tolist() if kind == "str" else spelt(distinct))
        cells.T[kinds == kind] = own[codes].reshape(-1, len(frame))
    columns = np.array([spell(column).strip() for column in frame.columns.tolist()], dtype=object)
    table = Table(name, columns, cells, words, np.arange(1, len(frame) + 1), "row", measured, frame)
    return replace(table, written=lambda at: spelt(frame.iloc[:, at]))


def labelled(
    grid: Grid, names: Sequence[str], start: int = 0, why: str = "the first line has", as_text: bool = False
) -> Table:
    """The rows from this one of the grid's top on, under these names. Unnamed last columns may be absent."""
    if not (top := grid.top[start:]):
        raise FileError(f"{grid.name} has a header but no rows of data. Check the export that made it.")
    columns, line, width = Words.of(names).text, int(grid.lines[start]), len(names)
    sample = Words.of(set(chain(*(row[:_MANY_COLUMNS] for row in top))))
    # Semicolons separate fields where the comma is needed for decimals.
    by_custom = grid.separator == ";" and "," in "".join(sample.text) and not (sample.numbers % 1 > 0).any()
    mark = sample.mark or "," * by_custom
    # Many columns of a few words are read best as words; many distinct numbers, or long columns, by column.
    is_long = len(grid.data) > _LONG_BYTES * width and np.isnan(Words.of(top[0]).numbers).mean() < 0.5
    as_text |= len(grid.data) < _LARGE_BYTES or (len(sample.text) < _MANY_COLUMNS < width and not is_long)
    if not as_text and len(top[0]) == width and (frame := grid.by_column(start, width, mark)) is not None:

        def written(at: int) -> np.ndarray | None:
            return None if is_string_dtype(frame[at]) else spelt(grid.by_column(start, width, mark, at)[at])

        table = replace(from_frame(frame, grid.name, grid.missing, mark), columns=columns, frame=None)
        return replace(table, lines=frame.index.to_numpy() + line, unit="line", written=written)
    codes, distinct, starts, lengths, lines = grid.split(grid.data.split(b"\n", line - 1)[-1], line)
    words, own = _added(Words.of(_FIRST_WORDS, grid.missing)._replace(mark=mark), distinct)
    fields, least = own[np.pad(codes, (0, width))], len(np.trim_zeros(columns != "", "b"))
    for row in np.flatnonzero(lengths != width).tolist():
        if lengths[row] < least or fields[starts[row] + width : starts[row] + lengths[row]].any():
            raise FileError(
                f"{grid.name}, line {lines[row]}: found {lengths[row]:,} fields where {why} {width:,}. "
                "Is the file cut short, or is a value or a separator missing or extra?"
            )
    cells = np.lib.stride_tricks.sliding_window_view(fields, width)[starts]
    cells[:, least:] *= np.arange(least, width) < lengths[:, None]
    return Table(grid.name, columns, cells, words, lines, "line")
