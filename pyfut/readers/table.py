"""A table with named columns, from delimited text or from a DataFrame."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, compress
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import FileError
from pyfut.readers.codings import ANY_FRACTION
from pyfut.readers.dosages import is_dosage
from pyfut.readers.grid import Grid
from pyfut.readers.words import R_MISSING_INTEGER, MissingCodes, Words, numeric_codes, spell
from pyfut.study import blocks

# Every table's first words: a blank, any other dosage, any other number, and the halves from -64 to 63.5.
BLANK, FRACTION, NUMBER, _ZERO = 0, 1, 2, 131
_FIRST_WORDS = ["", ANY_FRACTION, "+1e9", *(spell(twice / 2) for twice in range(-128, 128))]
_LARGE_BYTES, _MANY_COLUMNS, _SAMPLED_COLUMNS = 2**18, 300, 2000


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

    def numbers(self, column: int) -> np.ndarray:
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


def _added(words: Words, distinct: list[str]) -> tuple[Words, np.ndarray]:
    """With more words, and the cell of each and then of a blank. Genotypes are short, and so get low cells."""
    order = np.argsort(lengths := np.fromiter(map(len, distinct), np.int32), kind="stable")
    cells = np.zeros(len(order) + 1, np.int32)
    cells[order] = (len(words.text) + np.arange(len(order))) * (lengths[order] > 0)
    return words.extended(np.array(distinct, dtype=object)[order]), cells


def from_frame(frame: pd.DataFrame, name: str, missing: MissingCodes = None, mark: str = "") -> Table:
    if not len(frame):
        raise FileError(f"{name} has no rows.")
    cells, measured, words = np.empty(frame.shape, np.int32, "F"), {}, Words.of(_FIRST_WORDS, missing)
    kinds = np.array(["number" if one.kind in "iuf" else one.name for one in frame.dtypes.tolist()], object)
    numeric, words = np.flatnonzero(kinds == "number"), words._replace(mark=mark)
    for block in (numeric[part] for part in blocks(len(numeric), 8 * len(frame))):
        values = frame.iloc[:, block].to_numpy(dtype=float)
        if (coded := np.isin(values, [R_MISSING_INTEGER, *numeric_codes(missing)])).any():
            values = np.where(coded & (number_cells(values) < NUMBER + 1), np.nan, values)
        cells.T[block] = (found := number_cells(values)).T
        for at in np.flatnonzero(((found == FRACTION) | (found == NUMBER)).any(axis=0)).tolist():
            measured[int(block[at])] = np.where(coded[:, at], np.nan, values[:, at])
    for kind in sorted(set(kinds) - {"number"}):
        codes, distinct = pd.concat(column for _, column in frame.loc[:, kinds == kind].items()).factorize()
        words, own = _added(words, distinct.tolist() if kind == "str" else list(spelt(distinct)))
        cells.T[kinds == kind] = own[codes].reshape(-1, len(frame))
    columns = np.array([spell(column).strip() for column in frame.columns.tolist()], dtype=object)
    table = Table(name, columns, cells, words, np.arange(1, len(frame) + 1), "row", measured, frame)
    return replace(table, written=lambda at: spelt(frame.iloc[:, at]))


def labelled(
    grid: Grid,
    names: Sequence[str],
    start: int = 0,
    reason: str = "the first line has",
    as_text: bool = False,
) -> Table:
    """The rows from this one of the grid's top on, under these names. Unnamed last columns may be absent."""
    if not (top := grid.top[start:]):
        raise FileError(f"{grid.name} has a header but no rows of data. Check the export that made it.")
    columns, first, width = Words.of(names).text, grid.lines[start], len(names)
    sample = Words.of(set(chain(*(row[:: 1 + width // _SAMPLED_COLUMNS] for row in top))))
    # Semicolons separate fields where the comma is needed for decimals.
    joined = "".join(sample.text)
    mark = sample.mark or ("," if grid.separator == ";" and "," in joined and "." not in joined else "")

    @cache
    def in_words() -> Table:
        codes, distinct, starts, lengths, lines = grid.split(grid.data.split(b"\n", first - 1)[-1], first)
        words, own = _added(Words.of(_FIRST_WORDS, grid.missing)._replace(mark=mark), distinct.tolist())
        fields, least = (
            np.append(own[codes], np.zeros(width, np.int32)),
            len(np.trim_zeros(columns != "", "b")),
        )
        for row in np.flatnonzero(lengths != width).tolist():
            if lengths[row] < least or fields[starts[row] + width : starts[row] + lengths[row]].any():
                raise FileError(
                    f"{grid.name}, line {lines[row]}: found {lengths[row]:,} fields where {reason} {width:,}. "
                    "Is the file cut short, or is a value or a separator missing or extra?"
                )
        cells = np.lib.stride_tricks.sliding_window_view(fields, width)[starts]
        cells[:, least:] *= np.arange(least, width) < lengths[:, None]
        return Table(grid.name, columns, cells, words, lines, "line", notes=grid.notes)

    # Many columns of a few words are read best as words, and many distinct numbers best by column.
    is_repetitive = width > _MANY_COLUMNS and len(sample.text) < 2 * min(width, _SAMPLED_COLUMNS)
    if as_text or is_repetitive or len(grid.data) < _LARGE_BYTES or {len(row) for row in top} != {width}:
        return in_words()
    # IDs come first, and must keep their leading zeros. pandas would also respell TRUE.
    is_label = re.compile(r"(?i)true|false|\d{2,}|[^\W\d_]+\d+").fullmatch
    labels = [at for at, cell in enumerate(top[0]) if is_label(cell) and (at < 2 or cell.isalpha())]
    options = {
        "decimal": "," if mark == "," != grid.separator else ".",
        "skipinitialspace": b" " in grid.data,
    }
    if (frame := grid.by_column(start, width, dtype=dict.fromkeys(labels, str), **options)) is None:
        return in_words()
    table = from_frame(frame, grid.name, grid.missing, mark)
    table = replace(table, columns=columns, lines=table.lines + first - 1, unit="line", frame=None)
    table = table.take_columns(
        slice(None), slice(None) if table.cells[:, 0].all() else table.cells.any(axis=1)
    )
    return replace(table, written=lambda at: None if at in labels else in_words().text(at), notes=grid.notes)
