"""One table that holds markers, and perhaps phenotypes beside them."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyfut.errors import counted, listing
from pyfut.readers.allele_columns import join_allele_columns
from pyfut.readers.census import Census
from pyfut.readers.codings import DOSAGE, FRACTIONS, HALF, PAIRS, PARTIAL, THIRD_ALLELE, Coding, call_notes
from pyfut.readers.columns import columns_note, plain_sex, read_phenotypes
from pyfut.readers.dosages import as_dosages
from pyfut.readers.marker_columns import MarkerColumns
from pyfut.readers.records import records_note, require_same_genotypes
from pyfut.readers.subjects import find_subjects
from pyfut.readers.table import Table
from pyfut.readers.variants import multiallelic_note, with_unique_names
from pyfut.study import MISSING, ArrayGenotypes, Markers, Study, TableColumns


class TableRules(NamedTuple):
    """What the call says of its tables. Where it selects subjects, those it leaves out may be duplicates."""

    id_column: str | None = None
    coding: Coding | None = None
    selects_subjects: bool = False


def read_combined(table: Table, rules: TableRules, stated: Markers | None = None) -> Study:
    """Read a table. `stated` describes its last columns, if the format says that these are the markers."""
    width, table = len(table.columns), replace(table, cells=np.asfortranarray(table.cells))
    lead = width - (0 if stated is None else len(stated))
    subjects = find_subjects(table.take_columns(slice(lead)), rules.id_column, repeats=True)
    free, pairs = ~np.isin(np.arange(width), subjects.columns if subjects else []), np.array([], int)
    if stated is None and rules.coding is None:
        table, pairs = join_allele_columns(table, free)
        free[pairs + 1] = False
    census = Census(table, np.flatnonzero(free), rules.coding)
    roles = MarkerColumns(census, free, None if stated is None else np.arange(width) >= lead)
    chosen, readable = roles.is_marker & roles.is_readable, np.flatnonzero(roles.is_readable)
    genotypes, alleles, usable, call_counts = _decode(roles)
    known = Markers.unmapped(table.columns[readable]) if stated is None else stated.take(readable - lead)
    if not any(known.counted):
        known = replace(known, counted=alleles[0], other=alleles[1])
    markers, renamed = with_unique_names(known)
    phenotypes = read_phenotypes(table, np.flatnonzero(free & ~chosen))
    frame, index = phenotypes.frame, None if table.frame is None else table.frame.index
    ids, families = (subjects.ids, subjects.families) if subjects else (None, None)
    everything = Study(genotypes, markers, frame, ids, families, plain_sex(frame), row_labels=index)
    reserve, searched = everything.take_markers(np.flatnonzero(usable)), chosen[readable]
    single = searched & ~np.isin(readable, pairs)  # half an allele pair is no variable
    own = _factors(table, readable[single], markers.names[single])
    columns = TableColumns(reserve.genotypes, reserve.markers, _codes(roles), roles.objections(), own)
    study = everything.take_markers(np.flatnonzero(searched & usable))
    study = replace(study, table=columns, faults=phenotypes.faults)
    if not rules.selects_subjects:
        require_same_genotypes(study, table.place)
    names, lookalikes = study.markers.names, markers.names[~searched & usable]
    span = f"({listing(names) if len(names) <= 3 else f'{names[0]} to {names[-1]}'})"
    found = (
        f"{counted(len(names), 'marker')} coded {roles.codings[0].name} {span}"
        if len(names)
        else "no markers"
    )
    unlike = listing(table.columns[roles.unlike & chosen], 12)
    return study.noting(
        f"Read {study.size} from {table.name}"
        + (f", with IDs from {subjects.source}: " if subjects else ", without IDs: ")
        + f"{found} and {columns_note(phenotypes.frame)}.",
        records_note(table.name, subjects.ids, frame) if subjects and study.has_repeats else "",
        *table.notes,
        f"Joined {counted(len(pairs), 'pair')} of allele columns." if len(pairs) else "",
        unlike and f"Markers by their cells, unless `exclude` names them: {unlike}.",
        f"Not markers, unless `markers` selects them: {listing(lookalikes, 12)}." if len(lookalikes) else "",
        multiallelic_note(markers.names[searched & ~usable]),
        *renamed,
        *call_notes(call_counts[HALF], call_counts["haploid"], call_counts[PARTIAL]),
        *phenotypes.notes,
    )


def _decode(roles: MarkerColumns) -> tuple[ArrayGenotypes, np.ndarray, np.ndarray, Counter[int | str]]:
    """The readable columns' calls and alleles, which are biallelic, and the markers' kinds of call."""
    census, table = roles.census, roles.census.table
    readable, tally = np.flatnonzero(roles.is_readable), Counter[int | str]()
    calls, biallelic = np.empty((len(readable), len(table)), np.int8), np.ones(len(readable), bool)
    alleles, lookup = np.full((2, len(readable)), "", dtype=object), np.zeros(len(census.same), np.int8)
    for number, group in enumerate(census.groups):
        if not roles.is_readable[first := group.columns[0]]:
            continue
        coding, rows = roles.codings[roles.coding[first]], np.searchsorted(readable, group.columns)
        meanings, pair = census.fit(coding).readings[number]
        alleles[:, rows], biallelic[rows] = (
            np.array(pair, dtype=object)[:, None],
            THIRD_ALLELE not in meanings,
        )
        lookup[group.cells] = np.maximum(meanings, MISSING)
        by_word = lookup[census.same]
        for row, at in zip(rows.tolist(), group.columns.tolist(), strict=True):
            by_word.take(table.cells[:, at], out=calls[row], mode="clip")
        counts = group.counts[roles.is_marker[group.columns]].sum(axis=0).tolist()
        for cell, call, count in zip(group.text, meanings, counts, strict=True):
            tally["haploid" if coding is PAIRS and len(cell) == 1 and call >= 0 else call] += count
    if DOSAGE not in roles.codings or not census.count(*FRACTIONS)[readable].any():
        return ArrayGenotypes(calls), alleles, biallelic, tally
    dosages = np.where(calls < 0, np.float32(np.nan), calls)
    for row in np.flatnonzero(roles.coding[readable] == roles.codings.index(DOSAGE)).tolist():
        dosages[row] = as_dosages(table.numbers(readable[row]))
    return ArrayGenotypes.of_dosages(dosages), alleles, biallelic, tally


def _codes(roles: MarkerColumns) -> tuple[float, float]:
    """The numbers that the table wrote for no copy and for two."""
    labels = next((one.labels for one in roles.codings if one.labels and not one.alleles[0]), DOSAGE.labels)
    return min(map(float, labels)), max(map(float, labels))


def _factors(table: Table, columns: np.ndarray, names: np.ndarray) -> pd.DataFrame | None:
    """Those of these columns that a DataFrame declares categorical."""
    if table.frame is None:
        return None
    declared = np.array(
        [isinstance(kind, pd.CategoricalDtype) for kind in table.frame.dtypes.iloc[columns]], bool
    )
    return table.frame.iloc[:, columns[declared]].set_axis(names[declared], axis=1)
