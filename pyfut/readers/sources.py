"""From whatever a user gives to the reader for it."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import FileError, InputError, MatchError, OptionError, suggestion
from pyfut.readers.arrays import default_names, read_array
from pyfut.readers.combined import TableRules, read_combined
from pyfut.readers.foreign import refuse_by_ending, refuse_by_start
from pyfut.readers.formats.catalogue import format_of, locate_genotypes
from pyfut.readers.formats.plink import without_excluded
from pyfut.readers.grid import Grid, read_grid
from pyfut.readers.headers import find_header, under_header
from pyfut.readers.names import fold
from pyfut.readers.paths import locate
from pyfut.readers.raw import is_raw, read_raw
from pyfut.readers.records import with_ids
from pyfut.readers.rqtl import read_cross
from pyfut.readers.side_tables import read_side_table
from pyfut.readers.subjects import SubjectIds, is_default
from pyfut.readers.table import Table, from_frame, spelt
from pyfut.readers.turning import has_markers_in_rows, read_turned
from pyfut.readers.variants import with_unique_names
from pyfut.readers.words import MissingCodes
from pyfut.study import Markers, Study

_SAMPLED_ROWS = 60


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


@dataclass
class Opener:
    """Opens the inputs of one call. Its `pheno` tables and `map` may show which way round a table is."""

    rules: TableRules = field(default_factory=TableRules)
    missing: MissingCodes = None
    pheno: Sequence[Any] = ()
    map: Any = None
    _grids: dict[tuple[Path, str], Grid] = field(default_factory=dict)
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
            return without_excluded(known.read(path, self.missing))
        if not (study := self._text(path, sheet)).n_markers:
            refuse_by_ending(path.name)
        return replace(study, sources=(path,))

    def _text(self, path: Path, sheet: str) -> Study:
        try:
            grid = read_grid(path, self.missing, sheet=sheet)
            refuse_by_start(grid)
            header = find_header(grid)
            if cross := read_cross(grid, header, self.rules):
                self._headers.append(
                    np.array([*grid.top[header or 0], *(row[0] for row in grid.top)], dtype=object)
                )
                return cross
            if header is None:
                line = grid.lines[0]
                raise FileError(f"{path.name} has no header: line {line} should name the columns. Add one.")
            table = under_header(grid, header)
        except FileError:
            refuse_by_ending(path.name)
            raise
        if table.columns[0] == "<Marker>":  # TASSEL's numbers, under the names of the markers
            return self._table(replace(table, columns=np.append(np.array(["ID"], object), table.columns[1:])))
        return self._table(table)

    def _table(self, table: Table) -> Study:
        self._headers.append(table.columns)
        if is_raw(table):
            return read_raw(table)
        subjects = set(chain(*(self._labels_in(source, table) for source in self.pheno)))
        if len(table.columns) and has_markers_in_rows(table, subjects, self._labels_in(self.map, table)):
            return read_turned(table, self.rules)
        return read_combined(table, self.rules)

    def _labels_in(self, source: Any, table: Table) -> set[str]:
        """The cells of another table's first rows; or its header, if it is rotated just as `table` is."""
        if isinstance(source, pd.DataFrame):
            first = source.head(_SAMPLED_ROWS).select_dtypes(exclude="float")
            return {
                *spelt(first.to_numpy(object).ravel()),
                *(() if is_default(source.index) else spelt(first.index)),
            }
        if not is_path(source):
            return set()
        header, *rows = self._grid(source)[0].top
        if header == list(table.columns) and not {row[0] for row in rows} & set(table.labels(0)):
            return set(header) - {""} if not header[0] else set()
        return set(chain(*(row[:_SAMPLED_ROWS] for row in rows))) - {""}

    def _grid(self, source: Any) -> tuple[Grid, Path]:
        if (place := locate(source)) not in self._grids:
            self._grids[place] = read_grid(place[0], self.missing, sheet=place[1])
        return self._grids[place], place[0]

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
            study = read_array(values, names, self.missing, self.rules.coding)
        else:
            table = from_frame(pd.DataFrame(values, columns=names, dtype=object), "the array", self.missing)
            study = read_combined(table, TableRules(coding=self.rules.coding), Markers.unmapped(names))
            for message in study.table.faulty.values() if study.table else ():
                raise InputError(message)
            study = replace(study, table=None, row_labels=None)
        if ids is not None:
            labels = _labels(ids, "ids", values, 0)
            subjects = SubjectIds.checked(labels, None, lambda row: f"`ids`, row {row + 1}", repeats=True)
            study = with_ids(study, subjects.ids, "the array")
        return study.noting(*notes)

    def side_table(self, source: Any, option: str, ids: Collection[str] = ()) -> tuple[Table, Path | None]:
        """A phenotype table, of subjects with these `ids`, or a map."""
        path: Path | None
        if is_path(source):
            grid, path = self._grid(source)
            table = read_side_table(grid, option, ids)
        else:
            path, table = None, from_frame(_as_frame(source, option), f"the `{option}` table", self.missing)
        self._headers.append(table.columns)
        return table, path

    def check_id_column(self) -> None:
        if (wanted := self.rules.id_column) is None:
            return
        names = [name for header in self._headers for name in header]
        if fold(wanted) not in map(fold, names):
            hint = suggestion(wanted, names[:5000])
            raise MatchError(f"No table has a column {wanted!r} for `id_column`.{hint}")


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
