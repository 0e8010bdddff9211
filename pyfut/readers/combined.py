"""One table that holds markers, and perhaps phenotypes beside them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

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
    width = len(table.columns)
    lead = width - (0 if stated is None else len(stated))
    subjects = find_subjects(table.take_columns(slice(lead)), rules.id_column, repeats=True)
    free, pairs = ~np.isin(np.arange(width), subjects.columns if subjects else []), np.array([], int)
    census = Census(table, np.flatnonzero(free), rules.coding)
    if stated is None and rules.coding is None:
        table, pairs = join_allele_columns(census, free)
        free[pairs + 1] = False
        census = Census(table, np.flatnonzero(free)) if len(pairs) else census
    roles = MarkerColumns(census, free, None if stated is None else np.arange(width) >= lead)
    chosen, readable = roles.is_marker & roles.is_readable, np.flatnonzero(roles.is_readable)
    usable, alleles = (roles.fit.calls[readable] != THIRD_ALLELE).all(axis=1), roles.fit.alleles[readable].T
    known = Markers.unmapped(table.columns[readable]) if stated is None else stated.take(readable - lead)
    if not any(known.counted):
        known = replace(known, counted=alleles[0], other=alleles[1])
    markers, renamed = with_unique_names(known)
    phenotypes = read_phenotypes(table, np.flatnonzero(free & ~chosen))
    frame, index = phenotypes.frame, None if table.frame is None else table.frame.index
    ids, families = (subjects.ids, subjects.families) if subjects else (None, None)
    everything = Study(_genotypes(roles), markers, frame, ids, families, plain_sex(frame), row_labels=index)
    reserve, searched = everything.take_markers(np.flatnonzero(usable)), chosen[readable]
    own = None if table.frame is None else table.frame.iloc[:, readable].set_axis(markers.names, axis=1)
    if own is not None:  # half an allele pair is no variable
        own = own.loc[:, searched & ~np.isin(readable, pairs)].select_dtypes("category")
    columns = TableColumns(reserve.genotypes, reserve.markers, _codes(roles), roles.objections(), own)
    study = everything.take_markers(np.flatnonzero(searched & usable))
    study = replace(study, table=columns, faults=phenotypes.faults)
    if not rules.selects_subjects:
        require_same_genotypes(study, table.place)
    names, lookalikes = study.markers.names, markers.names[~searched & usable]
    span = listing(names) if len(names) <= 3 else f"{names[0]} to {names[-1]}"
    found = span and f"{counted(len(names), 'marker')} coded {roles.codings[0].name} ({span})"
    half, partial = (census.counts[chosen][roles.fit.calls[chosen] == call].sum() for call in (HALF, PARTIAL))
    haploid = census.count(*"ACGTacgt")[chosen & roles.is_in(PAIRS)].sum()
    unlike = listing(table.columns[roles.unlike & chosen], 12)
    source = f"with IDs from {subjects.source}" if subjects else "without IDs"
    return study.noting(
        f"Read {study.size} from {table.name}, {source}: {found or 'no markers'} and {columns_note(frame)}.",
        records_note(table.name, subjects.ids, frame) if subjects and study.has_repeats else "",
        *table.notes,
        f"Joined {counted(len(pairs), 'pair')} of allele columns." if len(pairs) else "",
        unlike and f"Markers by their cells, unless `exclude` names them: {unlike}.",
        f"Not markers, unless `markers` selects them: {listing(lookalikes, 12)}." if len(lookalikes) else "",
        multiallelic_note(markers.names[searched & ~usable]),
        *renamed,
        *call_notes(half, haploid, partial),
        *phenotypes.notes,
    )


def _genotypes(roles: MarkerColumns) -> ArrayGenotypes:
    census, readable = roles.census, np.flatnonzero(roles.is_readable)
    calls, meanings = census.ranks[readable], np.maximum(roles.fit.calls[readable], MISSING)
    for own, meaning in zip(calls, meanings, strict=True):
        meaning.take(own, out=own, mode="clip")
    if not len(rows := np.flatnonzero((census.count(*FRACTIONS) * roles.is_in(DOSAGE))[readable])):
        return ArrayGenotypes(calls)
    dosages = ArrayGenotypes(calls).dosages()
    for row in rows:
        dosages[row] = as_dosages(census.table.numbers(readable[row]))
    return ArrayGenotypes.of_dosages(dosages)


def _codes(roles: MarkerColumns) -> tuple[float, float]:
    """The numbers that the table wrote for no copy and for two."""
    labels = next((one.labels for one in roles.codings if one.labels and not one.alleles[0]), DOSAGE.labels)
    return min(map(float, labels)), max(map(float, labels))
