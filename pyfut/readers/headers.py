"""Which of a file's first rows names the columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from pyfut.errors import counted
from pyfut.readers.grid import Grid
from pyfut.readers.names import matching
from pyfut.readers.table import Table, labelled
from pyfut.readers.words import Words

_SUMMARY_ROW = re.compile(r"(grand )?totals?:?|sum|mean|average", re.IGNORECASE)
_ALLELE_HEADING = re.compile(r"allele[\W_]?[12ab]", re.IGNORECASE)
_LETTER_GENOTYPE = re.compile(r"[ACGT][/|]?[ACGT]|[012][/|][012]", re.IGNORECASE)
_CORNER = re.compile(r"#?([fi]?id|markers?|snps?|taxa|chr(om)?|rs#?)|<\w+>", re.IGNORECASE)


def find_header(grid: Grid) -> int | None:
    """The row of column names, below any title; None if the data start without one."""
    top = grid.top
    lengths, filled = np.array([(len(row), len(row) - row.count("")) for row in top]).T
    fitting = np.abs(lengths - np.median(lengths[len(top) // 2 :])) <= 1
    # Two-allele columns may be named once for each pair, so a header can be half empty.
    wide = (2 * filled >= filled[fitting].max(initial=0)) & (filled >= min(2, filled.max()))
    row = int(np.argmax(fitting & wide))
    if _is_data(top[row]):
        # A header of the wrong width is still the header, and its width is then reported.
        return row - 1 if row and wide[row - 1] and not _is_data(top[row - 1]) else None
    while row + 2 < len(top) and _is_better_header(top[row], top[row + 1]):
        row += 1
    return row


def with_header(grid: Grid, row: int, names: Sequence[str] = (), skip: int = 0) -> Table:
    """The table under the header at `row` and `skip` further rows, without summary rows or empty columns."""
    names, body = list(names or grid.top[row]), grid.top[row + 1 + skip :]
    if body and all(len(fields) == len(names) + 1 for fields in body) and any(fields[-1] for fields in body):
        names.insert(0, "")  # R writes no name above its row names
    table = labelled(grid, names, row + 1 + skip, "the header has")
    notes, end = [f"{grid.name}: skipped {counted(row, 'row')} above the header."] if row else [], len(table)
    while end > 1 and _SUMMARY_ROW.fullmatch(table.words.text[next(filter(None, table.cells[end - 1]), 0)]):
        end -= 1
        notes.append(f"{grid.name}: skipped the summary row at line {table.lines[end]}.")
    is_used = table.columns != ""
    is_used[~is_used] = table.cells[:, ~is_used].any(axis=0)
    table = table.take_columns(slice(None) if is_used.all() else is_used, slice(end))
    return replace(table, notes=(*grid.notes, *notes))


def under_header(grid: Grid, row: int) -> Table:
    """The table, where the header may take two rows: groups above markers, or markers above their alleles."""
    above, names, below = ([], *grid.top, [])[row : row + 3]
    if len(below) == len(names) and any(map(_ALLELE_HEADING.fullmatch, set(below))):
        markers: Iterator[str] = accumulate(names, lambda earlier, name: name or earlier)
        names = [one if end in ("", one) else f"{one}_{end}" for one, end in zip(markers, below, strict=True)]
        return with_header(grid, row, names, skip=1)
    if len(above) == len(names) and sum(map(bool, above)) > 1:
        names = [name or group for name, group in zip(names, above, strict=True)]
    return with_header(grid, row, names)


def _is_data(row: list[str]) -> bool:
    cells = list(filter(None, row))
    words = Words.of(cells[min(2, len(cells) - 1) :][:200])
    are_rising = len(words.text) > 3 and (np.diff(words.numbers) > 0).all() and not (words.numbers % 1).any()
    if _CORNER.fullmatch(row[0]) or are_rising:  # the columns may be named by number or position
        return False
    values = ~np.isnan(words.numbers) | words.absent | matching(_LETTER_GENOTYPE, words.text)
    return bool(2 * values.sum() > len(values) or (len(values) > 8 and len(set(words.text)) <= 4))


def _is_better_header(above: list[str], row: list[str]) -> bool:
    """Whether this row has more distinct names than the one above, which then only groups or titles them."""
    names, over_row_names = set(row) - {""}, len(row) > len(above) or not above[0]
    if len(names) < len(row) - row.count("") or len(names) <= len(set(above) - {""}) + over_row_names:
        return False
    words = Words.of(names)
    return np.isnan(words.numbers).all() and not (words.absent.any() or names & set("ACGT") or _is_data(row))
