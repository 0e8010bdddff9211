"""Tables that have a subject in each column: HapMap, PLINK's .traw, and any other with markers in rows."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from pyfut.errors import counted
from pyfut.readers.codings import DOSAGE
from pyfut.readers.combined import TableRules, read_combined
from pyfut.readers.formats.plink import with_genetic_map
from pyfut.readers.maps import CHROMOSOME_COLUMN, MAP_COLUMNS, MARKER_COLUMN, positions, read_map
from pyfut.readers.names import MARKER_NAME, matching
from pyfut.readers.table import BLANK, FRACTION, NUMBER, Table
from pyfut.readers.variants import described
from pyfut.study import Markers, Study

_OF_A_MARKER = re.compile(
    rf"{MAP_COLUMNS}|alleles?|allele[ _.]?[12ab]|a[012]|ref|alt|major|minor|counted|strand|gene|maf|info"
    r"|assembly\W?|center|(prot|assay|panel)(lsid)?|qccode",
    re.IGNORECASE,
)
_BASES = re.compile("[ACGT]/?[ACGT]")
_TRAW = ["CHR", "SNP", "(C)M", "POS", "COUNTED", "ALT"]
_SAMPLED_ROWS = 200


def turned(table: Table, names: np.ndarray, lead: int, *, with_ids: bool = False) -> Table:
    """The columns after the first `lead` as rows, under `names`. Their own names may become the IDs."""
    cells, words, first = table.cells[:, lead:].T, table.words, int(with_ids)
    has_numbers = np.flatnonzero(
        ((cells == FRACTION) | (cells == NUMBER)).any(axis=0) if table.measured else []
    )
    numbers = np.empty((len(has_numbers), len(cells)))
    for subject in range(len(cells) if len(has_numbers) else 0):
        numbers[:, subject] = table.numbers(lead + subject)[has_numbers]
    turned_cells = np.empty((len(cells), first + len(table)), np.int32, order="F")
    turned_cells[:, first:] = cells
    if with_ids:
        turned_cells[:, 0] = len(words.text) + np.arange(len(cells))
        words, names = words.extended(table.columns[lead:]), np.append(np.array(["ID"], dtype=object), names)
    places = np.arange(lead, len(table.columns)) + 1
    measured = dict(zip((has_numbers + first).tolist(), numbers, strict=True))
    return Table(table.name, names, turned_cells, words, places, "column", measured, notes=table.notes)


def has_markers_in_rows(table: Table, subjects: Collection[str], markers: Collection[str]) -> bool:
    """By what the first columns are called or hold, or by what the call's other tables name."""
    lead = _leading(table)
    if len(table.columns) <= lead or matching(MARKER_NAME, table.columns[lead:]).mean() > 0.5 > _in(
        table.columns, subjects
    ):
        return False
    about = table.take_columns(slice(lead))
    # After the subjects' IDs, a column called snp is one marker.
    is_listed = about.find(MARKER_COLUMN) == 0 or None not in map(
        about.find, (MARKER_COLUMN, CHROMOSOME_COLUMN)
    )
    if is_listed and _is_distinct(_names(table, lead)):
        return True
    first = table.labels(0)[:_SAMPLED_ROWS]
    if not _is_distinct(first) or _in(first, subjects):
        return False
    # Subjects too can be called S1_01.
    is_named = matching(MARKER_NAME, first).all() and not re.match(r"S\d", first[0], re.IGNORECASE)
    is_mapped = _in(first, markers) > 0 and not _in(table.columns[lead:], markers)
    return bool(is_named or is_mapped or sum(name in subjects for name in table.columns[lead:]) > 2)


def read_turned(table: Table, rules: TableRules) -> Study:
    lead = _leading(table)
    about, names = table.take_columns(slice(lead)), _names(table, lead)
    markers, note = Markers.unmapped(names), ""
    if is_traw := [name.upper() for name in about.columns] == _TRAW:
        alleles = about.text(4), about.text(5)
        markers = described(
            names, alleles, about.labels(0), positions(about, "POS"), positions(about, r"\(C\)M")
        )
        (markers, note), rules = with_genetic_map(markers, table.name), rules._replace(coding=DOSAGE)
    elif about.find(CHROMOSOME_COLUMN) is not None:
        markers = replace(read_map(about), names=names)
    if (declared := about.find("alleles")) is not None:
        table = _with_declared_alleles(table, declared, lead)
    study = read_combined(turned(table, names, lead, with_ids=True), rules._replace(id_column=None), markers)
    if is_traw and study.ids is not None:
        study = _with_families(study, study.ids)
    return study.noting(f"{table.name} has a marker in each row.", note)


def _with_declared_alleles(table: Table, declared: int, lead: int) -> Table:
    """HapMap names each marker's two alleles. Where a third occurs, its calls are taken for missing."""
    bases = np.array(
        [
            sum(1 << at for at, base in enumerate("ACGT") if base in word) if _BASES.fullmatch(word) else 0
            for word in table.words.text
        ],
        np.uint8,
    )
    shown = np.bitwise_or.reduce(bases[table.cells[:, lead:]], axis=1)
    allowed = bases[table.cells[:, declared]]
    rows = np.flatnonzero(
        (np.bitwise_count(shown) > 2) & (np.bitwise_count(allowed) == 2) & (shown & allowed == allowed)
    )
    if not len(rows):
        return table
    cells = table.cells.copy(order="K")
    is_foreign = (bases[cells[rows, lead:]] & ~allowed[rows, None]) > 0
    cells[rows, lead:] = np.where(is_foreign, BLANK, cells[rows, lead:])
    note = (
        f"Took {counted(int(is_foreign.sum()), 'call')} for missing, in {counted(len(rows), 'marker')} "
        "with other alleles than the two that the file declares."
    )
    return replace(table, cells=cells, notes=(*table.notes, note))


def _with_families(study: Study, ids: Any) -> Study:
    """PLINK heads each column FID_IID. Where either part may hold the mark, the whole is the ID."""
    halves = [(one[: len(one) // 2], one[len(one) // 2 + 1 :]) for one in ids]
    parts = [
        same if "_".join(same[:1] * 2) == one else one.split("_")
        for one, same in zip(ids, halves, strict=True)
    ]
    if any(len(part) != 2 for part in parts):
        return study
    families, own = np.array(parts, dtype=object).T
    return replace(study, ids=own if len(set(own)) == len(own) else ids, family_ids=families)


def _leading(table: Table) -> int:
    """How many columns describe the marker."""
    described = [bool(_OF_A_MARKER.fullmatch(name)) for name in table.columns[1:20]]
    if table.find("qccode") == 10:  # HapMap, whose subjects may be called anything
        return 11
    return 1 + [*described, False].index(False)


def _names(table: Table, lead: int) -> np.ndarray:
    about = table.take_columns(slice(lead))
    return table.text(about.find(MARKER_COLUMN) or 0)


def _in(names: Any, known: Collection[str]) -> float:
    return sum(name in known for name in names) / len(names)


def _is_distinct(names: np.ndarray) -> bool:
    named = names[(names != "") & (names != ".")]
    return 2 * len(set(named)) > len(named) or not len(named)
