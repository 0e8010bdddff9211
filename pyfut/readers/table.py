"""A table with named columns, from delimited text or from a DataFrame."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, islice
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import FileError, counted
from pyfut.readers.codings import ANY_FRACTION
from pyfut.readers.dosages import is_dosage
from pyfut.readers.grid import Grid
from pyfut.readers.words import R_MISSING_INTEGER, MissingCodes, Words, numeric_codes, spell
from pyfut.study import blocks

# Every table's first words: a blank, any other dosage, any other number, and the halves from -64 to 63.5.
BLANK, FRACTION, NUMBER, _ZERO = 0, 1, 2, 131
_FIRST_WORDS = ["", ANY_FRACTION, "+1e9", *(spell(twice / 2) for twice in range(-128, 128))]
_LEADING_LABELS = 6
_NUMBERED = re.compile(r"\d{2,}|PAT|MAT")
_SUMMARY_ROW = re.compile(r"(grand )?totals?:?|sum|mean|average", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """One row per subject. `cells` index `words`.

    Attributes:
        measured: The numbers of each column that has a cell FRACTION or NUMBER.
        frame: The DataFrame that was given, if any.
        written: Fetches a column's own spelling, such as 007, or None if the words have it.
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

    def labels(self, column: int) -> np.ndarray:
        """A column as text, with numbers in their shortest form."""
        is_measured = column in self.measured
        return spelt(self.measured[column]) if is_measured else self.words.text[self.cells[:, column]]

    def text(self, column: int) -> np.ndarray:
        """A column as it was written."""
        written = self.written(column) if self.frame is None else spelt(self.frame.iloc[:, column])
        return self.labels(column) if written is None else written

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
        match = re.compile(pattern, re.IGNORECASE).fullmatch
        return next((at for at, name in enumerate(self.columns) if match(name)), None)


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


def _kinds(frame: pd.DataFrame) -> np.ndarray:
    kinds = ("number" if one.kind in "iuf" else one.name for one in frame.dtypes.tolist())
    return np.array([kind if kind in ("number", "str") else "other" for kind in kinds], dtype=object)


def from_frame(frame: pd.DataFrame, name: str, missing: MissingCodes = None, mark: str = "") -> Table:
    if not len(frame):
        raise FileError(f"{name} has no rows.")
    cells, kinds, measured = np.empty(frame.shape, np.int32, order="F"), _kinds(frame), {}
    numeric, words = np.flatnonzero(kinds == "number"), replace(Words.of(_FIRST_WORDS, missing), mark=mark)
    for block in (numeric[part] for part in blocks(len(numeric), len(frame))):
        values = frame.iloc[:, block].to_numpy(dtype=float)
        cells.T[block] = (found := number_cells(values)).T
        for at in np.flatnonzero(((found == FRACTION) | (found == NUMBER)).any(axis=0)).tolist():
            measured[int(block[at])] = column = values[:, at]
            if (coded := np.isin(column, [R_MISSING_INTEGER, *numeric_codes(missing)])).any():
                measured[int(block[at])], cells[coded, block[at]] = np.where(coded, np.nan, column), BLANK
    for kind in sorted(set(kinds) - {"number"}):
        chosen, known = np.flatnonzero(kinds == kind), len(words.text)
        if kind == "str":  # pandas' own strings are compared without making a Python object of each
            arrays = [
                column.array for _, column in compress(islice(frame.items(), chosen[-1] + 1), kinds == kind)
            ]
            codes, distinct = arrays[0]._concat_same_type(arrays).factorize()
        else:
            codes, distinct = pd.factorize(frame.iloc[:, chosen].to_numpy(object).ravel("F"))
        words = words.extended(distinct.tolist() if kind == "str" else map(spell, distinct))
        numbers = np.append(np.arange(known, len(words.text)) * (words.text[known:] != ""), BLANK)
        cells.T[chosen] = numbers.astype(np.int32).take(codes).reshape(len(chosen), -1)
    columns = np.array([spell(column).strip() for column in frame.columns.tolist()], dtype=object)
    return Table(name, columns, cells, words, np.arange(1, len(frame) + 1), "row", measured, frame)


def labelled(
    grid: Grid,
    names: Sequence[str],
    start: int = 0,
    reason: str = "the first line has",
    as_text: bool = False,
) -> Table:
    """The rows from this one of the grid's top on, under these names. Unnamed last columns may be absent."""
    if start >= len(grid.top):
        raise FileError(f"{grid.name} has a header but no rows of data. Check the export that made it.")
    mark, width = grid.decimal_mark(start), len(names)
    # IDs come first, and must keep their leading zeros. pandas would also respell TRUE.
    labels = {at for at, cell in enumerate(grid.top[start]) if cell.casefold() in ("true", "false")}
    leading = zip(names[:_LEADING_LABELS], *grid.top[start:], strict=False)
    labels |= {at for at, cells in enumerate(leading) if any(map(_NUMBERED.fullmatch, cells))}
    options = {"dtype": object} if as_text else {"converters": dict.fromkeys(labels, str)}
    widths = range(max((at + 1 for at, name in enumerate(names) if name), default=width), width + 1)
    frame, lines = grid.parse(
        start, widths, reason, decimal="," if mark == "," != grid.separator else ".", **options
    )
    is_text = (_kinds(frame) == "str") | as_text

    def written(at: int) -> np.ndarray | None:
        if is_text[at] or at in labels:
            return None
        return spelt(grid.read_csv(start, len(grid.top[start]), usecols=[at], dtype=object)[at])

    table = replace(
        from_frame(frame, grid.name, grid.missing, mark), columns=Words.of(names).text, frame=None
    )
    table = replace(table, lines=lines, unit="line", written=written, notes=grid.notes)
    is_filled = table.cells[:, 0] > BLANK
    is_filled[~is_filled] = table.cells[~is_filled].any(axis=1)
    return table if is_filled.all() else table.take_columns(slice(None), is_filled)


def with_header(grid: Grid, row: int, names: Sequence[str] = (), skip: int = 0) -> Table:
    """The table under the header at `row` and `skip` further rows, without summary rows or empty columns."""
    names, body = list(names or grid.top[row]), grid.top[row + 1 + skip :]
    if body and all(len(fields) == len(names) + 1 for fields in body) and any(fields[-1] for fields in body):
        names.insert(0, "")  # R writes no name above its row names
    table = labelled(grid, names, row + 1 + skip, "the header has")
    notes = [f"{grid.name}: skipped {counted(row, 'row')} above the header."] if row else []
    end = len(table)
    while end > 1 and _SUMMARY_ROW.fullmatch(table.words.text[next(filter(None, table.cells[end - 1]))]):
        end -= 1
        notes.append(f"{grid.name}: skipped the summary row at line {table.lines[end]}.")
    unused = [at for at, name in enumerate(names) if not name and not table.cells[:, at].any()]
    table = table.take_columns(
        np.delete(np.arange(len(names)), unused) if unused else slice(None), slice(end)
    )
    return replace(table, notes=(*table.notes, *notes))
