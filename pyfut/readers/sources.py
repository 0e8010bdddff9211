"""From whatever a user gives to the reader for it."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import FileError, InputError, MatchError, OptionError, suggestion
from pyfut.readers import rqtl
from pyfut.readers.arrays import default_names, read_array
from pyfut.readers.combined import read_combined
from pyfut.readers.formats.catalogue import format_of, locate_genotypes
from pyfut.readers.grid import Grid
from pyfut.readers.names import fold
from pyfut.readers.paths import locate
from pyfut.readers.raw import is_raw, read_raw
from pyfut.readers.records import with_ids
from pyfut.readers.subjects import SubjectIds, is_default
from pyfut.readers.table import Table, find_header, from_frame, labelled, spelt, with_header
from pyfut.readers.tall_tables import read_table_grid
from pyfut.readers.variants import with_unique_names
from pyfut.readers.words import MissingCodes
from pyfut.study import Markers, Study


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


@dataclass
class Opener:
    """Opens the inputs of one call, which share a name for the ID column and codes for missing values."""

    id_column: str | None = None
    missing: MissingCodes = None
    _headers: list[np.ndarray] = field(default_factory=list)

    def study(self, data: Any, marker_names: Any, ids: Any) -> Study:
        if isinstance(data, dict) or getattr(getattr(data, "dtype", None), "names", None):
            data = _as_frame(data, "data")
        if not (is_path(data) or isinstance(data, Study | pd.DataFrame)):
            return self._array(data, marker_names, ids)
        if marker_names is not None or ids is not None:
            raise OptionError("`marker_names` and `ids` label an array. Other data carry their own names.")
        if isinstance(data, Study):
            return data
        if isinstance(data, pd.DataFrame):
            if is_default(data.columns):
                data = data.set_axis(default_names(data.shape[1]), axis=1)
            return self._table(from_frame(data, "the DataFrame", self.missing))
        path, sheet = locate_genotypes(data)
        if not os.access(path, os.R_OK):
            raise FileError(f"Cannot read {path}: permission denied.")
        if known := format_of(path):
            return known.read(path, self.missing)
        grid = rqtl.unrotated(read_table_grid(path, self.missing, sheet))
        if (header := find_header(grid)) is None:
            raise FileError(
                f"{path.name} has no header: line {grid.lines[0]} should name the columns. Add one."
            )
        return replace(self._table(with_header(grid, header)), sources=(path,))

    def _table(self, table: Table) -> Study:
        self._headers.append(table.columns)
        if is_raw(table):
            return read_raw(table)
        table, stated = rqtl.split_map(table)
        return read_combined(table, self.id_column, stated)

    def _array(self, data: Any, marker_names: Any, ids: Any) -> Study:
        try:
            values = np.asarray(data)
        except ValueError:
            raise OptionError("The rows of `data` differ in length.") from None
        if values.ndim != 2 or not len(values):
            raise OptionError(
                "`data` must be a path, a DataFrame, a study, or an array of subjects by markers; "
                f"this is a {type(data).__name__} of shape {values.shape}."
            )
        if np.ma.is_masked(data):
            values = np.where(data.mask, np.nan if values.dtype.kind in "biuf" else "NA", values)
        notes: list[str] = []
        if marker_names is None:
            names = default_names(values.shape[1])
        else:
            markers, notes = with_unique_names(
                Markers.unmapped(_labels(marker_names, "marker_names", values, 1))
            )
            names = markers.names
        if values.dtype.kind in "biuf":
            study = read_array(values, names, self.missing)
        else:
            table = from_frame(pd.DataFrame(values, columns=names, dtype=object), "the array", self.missing)
            study = read_combined(table, None, Markers.unmapped(names))
            for message in study.table.faulty.values() if study.table else ():
                raise InputError(message)
            study = replace(study, table=None, row_labels=None)
        if ids is not None:
            labels = _labels(ids, "ids", values, 0)
            subjects = SubjectIds.checked(labels, None, lambda row: f"`ids`, row {row + 1}", repeats=True)
            study = with_ids(study, subjects.ids, "the array")
        return study.noting(*notes)

    def side_table(self, source: Any, option: str) -> tuple[Table, Path | None]:
        """A phenotype table or a map. One without a header gets PLINK's column names."""
        if is_path(source):
            path, sheet = locate(source)
            grid = read_table_grid(path, self.missing, sheet)
            header = find_header(grid)
            table = _without_header(grid, option) if header is None else with_header(grid, header)
        else:
            path, table = None, from_frame(_as_frame(source, option), f"the `{option}` table", self.missing)
        self._headers.append(table.columns)
        return table, path

    def check_id_column(self) -> None:
        if self.id_column is None:
            return
        names = [name for header in self._headers for name in header]
        if fold(self.id_column) not in map(fold, names):
            hint = suggestion(self.id_column, names[:5000])
            raise MatchError(f"No table has a column {self.id_column!r} for `id_column`.{hint}")


def _without_header(grid: Grid, option: str) -> Table:
    width = grid.cells.shape[1]
    grid.require_width(width, "the longest line has")
    if option == "map":
        raise FileError(f"{grid.name} has no header. Name its columns marker, chr, and bp or cM.")
    ids = ["FID", "IID"] if width > 2 else ["IID"] * (width - 1)
    names = [*ids, *(f"PHENO{number + 1}" for number in range(width - len(ids)))]
    shown = ", ".join([*names[:4], "..."][:width])
    note = f"{grid.name} has no header, so its columns are named {shown}."
    return labelled(replace(grid, notes=(*grid.notes, note)), names)


def _as_frame(source: Any, option: str) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    if not (isinstance(source, dict | pd.Series) or getattr(getattr(source, "dtype", None), "names", None)):
        raise OptionError(f"`{option}` must be a path or a DataFrame, not a {type(source).__name__}.")
    try:
        return pd.DataFrame(source)
    except ValueError as error:
        raise OptionError(f"`{option}` is not a table: {error}.") from None


def _labels(given: Any, option: str, values: np.ndarray, axis: int) -> np.ndarray:
    labels = spelt(np.atleast_1d(np.asarray(given, dtype=object)).ravel())
    if len(labels) != values.shape[axis]:
        raise OptionError(
            f"`{option}` has {len(labels):,} values, but the array has {values.shape[axis]:,} "
            f"{('rows', 'columns')[axis]}."
        )
    return labels
