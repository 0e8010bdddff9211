"""A table with named columns, from a grid of cells or from a DataFrame."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import FileError, counted
from pyfut.readers.grid import Grid, Measured
from pyfut.readers.stand_ins import BLANK, STAND_INS, numbering, stand_ins
from pyfut.readers.words import MissingCodes, Words, spell
from pyfut.study import blocks

_MOST_TITLE_ROWS = 50
_SUMMARY_ROW = re.compile(r"(grand )?totals?:?|sum|mean|average", re.IGNORECASE)
_LETTER_GENOTYPE = re.compile(r"[ACGT][/|]?[ACGT]|[012][/|][012]", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """One row per subject. `cells` index `words`, and cell 0 is blank. `frame` is the DataFrame, if any.

    The cells of a DataFrame's numbers, and of a long file's `measured` columns, are stand-ins.
    """

    name: str
    columns: np.ndarray
    cells: np.ndarray
    words: Words
    lines: np.ndarray | None = None
    frame: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()
    measured: Mapping[int, Measured] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.cells)

    def place(self, row: int) -> str:
        return f"{self.name}, row {row + 1}" if self.lines is None else f"{self.name}, line {self.lines[row]}"

    def text(self, column: int) -> np.ndarray:
        """A column as it was written."""
        if measured := self.measured.get(column):
            return measured.text()[measured.rows(self.lines)]
        return (
            self.words.text[self.cells[:, column]]
            if self.frame is None
            else spelt(self.frame.iloc[:, column])
        )

    def take_columns(self, columns: Any) -> "Table":
        frame = None if self.frame is None else self.frame.iloc[:, columns]
        kept = np.arange(len(self.columns))[columns].tolist()
        measured = {new: self.measured[old] for new, old in enumerate(kept) if old in self.measured}
        return replace(
            self, columns=self.columns[columns], cells=self.cells[:, columns], frame=frame, measured=measured
        )

    def find(self, pattern: str) -> int | None:
        """The first column whose whole name matches, in any letter case."""
        match = re.compile(pattern, re.IGNORECASE).fullmatch
        return next((at for at, name in enumerate(self.columns) if match(name)), None)


def spelt(values: Any) -> np.ndarray:
    """Any values as trimmed text, with "" for the missing ones."""
    codes, distinct = pd.factorize(np.asarray(values, dtype=object))
    return np.array([*(spell(value).strip() for value in distinct), ""], dtype=object)[codes]


def labelled(grid: Grid, columns: Any) -> Table:
    """A grid that is all data, under the given names."""
    return Table(
        grid.name,
        np.array(columns, dtype=object),
        grid.cells,
        grid.words,
        grid.lines,
        None,
        grid.notes,
        grid.measured,
    )


def find_header(grid: Grid) -> int | None:
    """The row of column names, below any title; None if the data start without one."""
    top = grid.cells[:_MOST_TITLE_ROWS]
    filled = np.count_nonzero(top, axis=1)
    usual = np.median(grid.lengths[-_MOST_TITLE_ROWS:])
    fitting = np.abs(grid.lengths[: len(top)] - usual) <= 1
    # Two-allele columns may be named once for each pair, so a header can be half empty.
    wide = (2 * filled >= filled[fitting].max(initial=0)) & (filled >= min(2, filled.max()))
    row = int(np.argmax(fitting & wide))
    if _is_data(grid, row):
        # A header of the wrong width is still the header, and its width is then reported.
        return row - 1 if row and wide[row - 1] and not _is_data(grid, row - 1) else None
    while row + 2 < len(top) and _is_better_header(grid, row + 1):
        row += 1
    return row


def _is_data(grid: Grid, row: int) -> bool:
    cells = grid.cells[row][grid.cells[row] > 0]
    cells = cells[min(2, len(cells) - 1) :][:200]
    numbers = grid.words.numbers[cells]
    if len(cells) > 3 and (numbers == np.rint(numbers)).all() and (np.diff(numbers) > 0).all():
        return False  # markers named by number or position
    values = ~np.isnan(numbers) | grid.words.absent[cells]
    values |= [bool(_LETTER_GENOTYPE.fullmatch(word)) for word in grid.words.text[cells]]
    return bool(2 * values.sum() > len(cells) or (len(cells) > 8 and len(set(cells)) <= 4))


def _is_better_header(grid: Grid, row: int) -> bool:
    """Whether this row has more distinct names than the one above, which then only groups or titles them."""
    above, cells = (np.unique(line[line > 0]) for line in grid.cells[row - 1 : row + 1])
    is_text = np.isnan(grid.words.numbers[cells]).all() and not grid.words.absent[cells].any()
    is_text = is_text and not set("ACGT") & set(grid.words.text[cells])  # not alleles
    distinct = len(cells) == np.count_nonzero(grid.cells[row])
    over_row_names = int(grid.lengths[row] > grid.lengths[row - 1] or grid.cells[row - 1, 0] == 0)
    return bool(is_text and distinct and len(cells) > len(above) + over_row_names and not _is_data(grid, row))


def with_header(grid: Grid, row: int) -> Table:
    """The table under the header at `row`, without summary rows or columns that hold nothing."""
    names, body = list(grid.text(row)[: grid.lengths[row]]), grid.take(slice(row + 1, None))
    notes = [f"{grid.name}: skipped {counted(row, 'row')} above the header."] if row else []
    while len(body.cells) and _SUMMARY_ROW.fullmatch(body.text(-1, int(np.argmax(body.cells[-1] > 0)))):
        notes.append(f"{grid.name}: skipped the summary row at line {body.lines[-1]}.")
        body = body.take(slice(-1))
    if not len(body.cells):
        raise FileError(f"{grid.name} has a header but no rows of data. Check the export that made it.")
    if (body.lengths == len(names) + 1).all() and body.cells[:, len(names)].any():
        names.insert(0, "")  # R writes no name above its row names
    width = len(names)
    named = max(at for at, name in enumerate(names) if name) + 1
    spills = body.cells[:, width:].any(axis=1)
    short = body.lengths < named
    replace(body, lengths=np.where(spills | short, body.lengths, width)).require_width(
        width, "the header has"
    )
    table = labelled(replace(body, cells=body.cells[:, :width], notes=(*grid.notes, *notes)), names)
    unused = [at for at, name in enumerate(names) if not name and not table.cells[:, at].any()]
    return table.take_columns(np.delete(np.arange(width), unused)) if unused else table


def from_frame(frame: pd.DataFrame, name: str, missing: MissingCodes = None) -> Table:
    if not len(frame):
        raise FileError(f"{name} has no rows.")
    columns = np.array([spell(column).strip() for column in frame.columns.tolist()], dtype=object)
    numeric = np.array([dtype.kind in "iuf" for dtype in frame.dtypes.tolist()], dtype=bool)
    cells = np.empty(frame.shape, np.int32, order="F")
    vocabulary = numbering(STAND_INS)
    for is_numeric in (True, False):
        chosen = np.flatnonzero(numeric == is_numeric)
        for block in blocks(len(chosen), len(frame)):
            part = frame.iloc[:, chosen[block]]
            if is_numeric:
                found = stand_ins(part.to_numpy(dtype=float, na_value=np.nan), missing)
            else:
                codes, distinct = pd.factorize(part.to_numpy(dtype=object).ravel(order="F"))
                known = np.array([*(vocabulary[spell(value)] for value in distinct), BLANK])
                found = known[codes].reshape(part.shape, order="F")
            cells[:, chosen[block]] = found
    return Table(name, columns, cells, Words.of(vocabulary, missing), frame=frame)
