"""Phenotype tables and maps, which may lack a header, be rotated, or have a row of types."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from pyfut.errors import FileError
from pyfut.readers.grid import Grid
from pyfut.readers.headers import find_header, under_header, with_header
from pyfut.readers.subjects import ID_NAME
from pyfut.readers.table import Table, labelled
from pyfut.readers.turning import turned

_OXFORD_TYPES = set("0DCPB")


def read_side_table(grid: Grid, option: str, ids: Collection[str]) -> Table:
    """`ids` are those of the genotypes. A table without a header gets PLINK's column names."""
    top = grid.top
    if (row := _row_of_ids(grid, ids)) is not None:
        table = labelled(grid, ["field"] * len(top[0]))
        rotated = turned(table, np.where(np.arange(len(table)) == row, "ID", table.text(0)), 1)
        return replace(rotated, notes=(f"{grid.name} has a subject in each column.",))
    if (row := next((at for at, cells in enumerate(top) if cells[0] == "<Trait>"), None)) is not None:
        return with_header(grid, row, ["ID", *top[row][1:]])
    if (
        len(top) > 2
        and top[1][0] == "0"
        and set(top[1]) <= _OXFORD_TYPES
        and top[0][0].upper().startswith("ID")
    ):
        return _oxford(grid)
    header = find_header(grid)
    if header is not None and not any(
        name in ids and not ID_NAME.fullmatch(name) for name in top[header][:2]
    ):
        return under_header(grid, header)
    if option == "map":
        raise FileError(f"{grid.name} has no header. Name its columns marker, chr, and bp or cM.")
    width = max(map(len, top))
    leading = ["FID", "IID"] if width > 2 else ["IID"] * (width - 1)
    names = [*leading, *(f"PHENO{number + 1}" for number in range(width - len(leading)))]
    note = f"{grid.name} has no header, so its columns are named {', '.join([*names[:4], '...'][:width])}."
    return replace(labelled(grid, names, why="the longest line has"), notes=(*grid.notes, note))


def _row_of_ids(grid: Grid, ids: Collection[str]) -> int | None:
    """The row of a rotated table that names the subjects."""
    for row, (name, *cells) in enumerate(grid.top):
        is_header = ID_NAME.fullmatch(name) or (row == 0 and not re.search(r"\d", name) and name not in ids)
        if (
            is_header
            and len(set(cells)) == len(cells) > 3
            and 2 * sum(cell in ids for cell in cells) > len(cells)
        ):
            return row
    return None


def _oxford(grid: Grid) -> Table:
    """A .sample file. Its columns of type 0 are the IDs, and the share of missing calls."""
    names, kinds = grid.top[:2]
    labels = [at for at, kind in enumerate(kinds[: len(names)]) if kind == "0" and names[at] != "missing"]
    renamed = dict(zip(labels, ["FID", "IID"] if len(labels) > 1 else ["IID"], strict=False))
    table = with_header(grid, 0, [renamed.get(at, name) for at, name in enumerate(names)], skip=1)
    return table.take_columns(np.flatnonzero(table.columns != "missing"))
