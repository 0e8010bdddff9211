"""One table that holds markers, and perhaps phenotypes beside them."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from pyfut.errors import InputError, counted, listing
from pyfut.readers.allele_columns import join_allele_columns
from pyfut.readers.codings import CODING_NAMES, FRACTION, Coding, Codings
from pyfut.readers.columns import columns_note, plain_sex, read_phenotypes
from pyfut.readers.marker_columns import MarkerColumns
from pyfut.readers.names import MARKER_NAME, matching
from pyfut.readers.records import records_note, require_same_genotypes
from pyfut.readers.subjects import find_subjects
from pyfut.readers.table import Table
from pyfut.readers.variants import multiallelic_note, with_unique_names
from pyfut.study import ArrayGenotypes, Markers, Study, TableColumns


def read_combined(table: Table, id_column: str | None = None, stated: Markers | None = None) -> Study:
    """Read a table. `stated` describes its last columns, if the format says that these are the markers."""
    width = len(table.columns)
    described = np.arange(width) >= width - (0 if stated is None else len(stated))
    _refuse_markers_in_rows(table)
    subjects = find_subjects(
        table if stated is None else table.take_columns(np.flatnonzero(~described)), id_column, repeats=True
    )
    free = np.ones(width, bool)
    free[subjects.columns if subjects else []] = False
    pairs, unjoined = 0, free
    if stated is None:
        table, free, pairs = join_allele_columns(table, free)
    judged = MarkerColumns(table, free, None if stated is None else described)

    readable = np.flatnonzero(judged.readable)
    decoded = judged.codings.decode(readable)
    known = Markers.unmapped(table.columns[readable])
    if stated is not None:
        places = readable[described[readable]] - (width - len(stated))
        chromosomes, centimorgans = known.chromosomes.copy(), known.centimorgans.copy()
        chromosomes[described[readable]] = stated.chromosomes[places]
        centimorgans[described[readable]] = stated.centimorgans[places]
        known = replace(known, chromosomes=chromosomes, centimorgans=centimorgans)
    markers, renamed = with_unique_names(replace(known, counted=decoded.counted, other=decoded.other))
    phenotypes = read_phenotypes(table, np.flatnonzero(free & ~judged.chosen))
    everything = Study(
        ArrayGenotypes(decoded.calls),
        markers,
        phenotypes.frame,
        ids=subjects.ids if subjects else None,
        family_ids=subjects.families if subjects else None,
        sex=plain_sex(phenotypes.frame),
        faults=phenotypes.faults,
        row_labels=None if table.frame is None else table.frame.index,
    )
    chosen, usable = judged.chosen[readable], ~decoded.multiallelic
    reserve = everything.take_markers(np.flatnonzero(usable))
    single = chosen & ~np.roll(unjoined & ~free, -1)[readable]  # half an allele pair is no variable
    factors = _factors(table, readable[single], markers.names[single])
    columns = TableColumns(
        reserve.genotypes, reserve.markers, -judged.codings.centred, judged.faulty(), factors
    )
    lookalikes = markers.names[~chosen & usable & ~judged.codings.shows(FRACTION)[readable]]
    study = replace(everything.take_markers(np.flatnonzero(chosen & usable)), table=columns)
    require_same_genotypes(study, table.place)
    return study.noting(
        f"Read {study.size} from {table.name}"
        + (f", with IDs from {subjects.source}: " if subjects else ", without IDs: ")
        + f"{_markers_note(judged.codings, readable[chosen], markers.names[chosen])} "
        + f"and {columns_note(phenotypes.frame)}.",
        records_note(table.name, subjects.ids, phenotypes.frame) if subjects else "",
        *table.notes,
        f"Joined {counted(pairs, 'pair')} of allele columns." if pairs else "",
        f"Not markers, unless `markers` selects them: {listing(lookalikes)}." if len(lookalikes) else "",
        multiallelic_note(markers.names[chosen & ~usable]),
        *renamed,
        *judged.codings.notes(readable[chosen]),
        *phenotypes.notes,
    )


def _factors(table: Table, columns: np.ndarray, names: np.ndarray) -> pd.DataFrame | None:
    """Those of these columns that a DataFrame declares categorical."""
    if table.frame is None:
        return None
    declared = np.array(
        [isinstance(dtype, pd.CategoricalDtype) for dtype in table.frame.dtypes.iloc[columns]], bool
    )
    return table.frame.iloc[:, columns[declared]].set_axis(names[declared], axis=1)


def _markers_note(codings: Codings, columns: np.ndarray, names: np.ndarray) -> str:
    if not len(columns):
        return "no markers"
    coding = Coding(int(np.bincount(codings.of[columns]).argmax()))
    how = CODING_NAMES[coding]
    if coding == Coding.COUNTS:
        if codings.centred:
            how = "-1/0/1"
        elif codings.minus_one_is_missing:
            how += " with -1 for missing"
    span = listing(names) if len(names) <= 3 else f"{names[0]} to {names[-1]}"
    return f"{counted(len(names), 'marker')} coded {how} ({span})"


def _refuse_markers_in_rows(table: Table) -> None:
    if not len(table.columns) or any(map(MARKER_NAME.fullmatch, table.columns)):
        return
    first = table.text(0)[:20]
    # Subjects too can be called S1_01.
    if matching(MARKER_NAME, first).all() and not re.match(r"S\d", first[0], re.IGNORECASE):
        raise InputError(
            f"{table.name} has markers in its rows ({listing(first[:3])}). "
            "Transpose it, so that each row is a subject, or convert it to VCF."
        )
