"""Adding phenotype tables and a marker map to a study."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import InputError, MatchError, counted, listing
from pyfut.readers.columns import columns_note, plain_sex, read_phenotypes
from pyfut.readers.formats.plink import read_variants, with_genetic_map, without_excluded
from pyfut.readers.maps import read_map
from pyfut.readers.names import fold
from pyfut.readers.paths import locate
from pyfut.readers.records import expanded, paired, records_note, varying, with_ids
from pyfut.readers.sources import Opener, is_path
from pyfut.readers.subjects import (
    ID_NAME,
    ROW_NAMES,
    SubjectIds,
    find_known_subjects,
    find_subjects,
    match,
    overlap,
)
from pyfut.readers.table import Table, from_frame
from pyfut.study import Markers, Study

_PLINK_ENDINGS = (".phe", ".pheno", ".cov", ".covar", ".psam", ".eigenvec")
# The Java GMDR writes its scores without IDs, in the order of the genotype file.
_JAVA_SCORE_FILE = re.compile(r"_.*\.phe|.*\.(scr|score)", re.IGNORECASE)
_FROM_GENOTYPE_FILE = ("sex", "phenotype", "pheno1")


def spread(values: Any, rows: np.ndarray) -> Any:
    """An array's or a categorical's values at `rows`, and missing where the row is -1."""
    if isinstance(values, pd.Categorical):
        return values.take(rows, allow_fill=True).remove_unused_categories()
    return np.where(rows < 0, np.nan, values[rows])


def values_of(column: pd.Series) -> Any:
    return column.array if isinstance(column.dtype, pd.CategoricalDtype) else column.to_numpy()


def match_note(name: str, rows: np.ndarray, offered: int) -> str:
    """`rows` has an entry for each subject."""
    matched = int((rows >= 0).sum())
    lacking = f"; {len(rows) - matched:,} with genotypes are not in it" if matched < len(rows) else ""
    extra = f"; {offered - matched:,} in it have no genotypes" if matched < offered else ""
    return f"Matched {counted(matched, 'subject')} of {name} by ID{lacking}{extra}"


def join_phenotypes(study: Study, source: Any, opener: Opener) -> Study:
    table, path = opener.side_table(source, "pheno", set(() if study.ids is None else study.ids))
    study, subjects = _with_common_ids(study, table, opener.rules.id_column)
    chosen = [at for at in range(len(table.columns)) if not subjects or at not in subjects.columns]
    is_plinks = path is not None and path.suffix.lower() in _PLINK_ENDINGS
    read = read_phenotypes(table, chosen, plink=is_plinks)
    study, rows, how, notes = _rows(study, table, subjects, read.frame)
    columns = {name: values_of(column) for name, column in study.phenotypes.items()}
    faults, new_faults, replaced = dict(study.faults), dict(read.faults), []
    by_record = []
    shared = [name for name in read.frame if name in columns]
    earlier_varies = varying(study.phenotypes[shared], study.subject_numbers)
    varies = varying(read.frame[shared], pd.factorize(subjects.ids)[0]) if subjects else []
    present = {fold(name): name for name in columns}
    for name, column in read.frame.items():
        values = spread(values_of(column), rows)
        if study.table is None and fold(name) in _FROM_GENOTYPE_FILE and fold(name) in present:
            del columns[present[fold(name)]]
            faults.pop(present.pop(fold(name)), None)
            replaced.append(name)
        elif (name in varies) != (name in earlier_varies):
            # Beside the records' own values, one for each subject is a mean or a baseline.
            if name in varies:
                faults.pop(name, None)
            else:
                values = columns[name]
                new_faults.pop(name, None)
            by_record.append(name)
        elif name in columns:
            old, new = (pd.Series(np.asarray(one, dtype=object)) for one in (columns[name], values))
            if (old.notna() & new.notna() & (old != new)).any():
                faults[name] = (
                    f"{table.name} and an earlier table differ in column {name!r}. Rename one of them."
                )
            both = old.fillna(new)
            values = (
                both.to_numpy(float)
                if isinstance(values, np.ndarray) and name not in faults
                else pd.Categorical(both)
            )
        columns[name] = values
    frame = pd.DataFrame(columns, index=study.phenotypes.index)
    sex, families = plain_sex(frame), study.family_ids
    if study.sex is not None:
        sex = study.sex if sex is None else np.where(np.isnan(sex), study.sex, sex)
    if (
        subjects
        and subjects.families is not None
        and (families is None or ((families == "0") | (families == study.ids)).all())
    ):
        named = pd.Series(np.where(rows < 0, None, subjects.families[rows]), dtype=object)
        families = named.groupby(study.subject_numbers).transform("first").fillna("0").to_numpy(object)
    sources = study.sources + ((path,) if path else ())
    study = replace(
        study, phenotypes=frame, faults=faults | new_faults, sex=sex, family_ids=families, sources=sources
    )
    return study.noting(
        f"{how}: {columns_note(read.frame)}.",
        *notes,
        f"{table.name} and the earlier data both have {listing(by_record, 12)}: the records' own values are "
        "used, not the one value for each subject."
        if by_record
        else "",
        *table.notes,
        *read.notes,
        f"{listing(replaced)} from {table.name} replaces the earlier column." if replaced else "",
    )


def _with_common_ids(study: Study, table: Table, id_column: str | None) -> tuple[Study, SubjectIds | None]:
    """The table's IDs. Where either side has none by the usual signs, a column may hold the other's."""
    if study.ids is not None:
        known = SubjectIds(study.ids, study.family_ids)
        subjects = find_known_subjects(table, id_column, known)
        if study.table is None or id_column or subjects is None or overlap(known, subjects):
            return study, subjects
    else:
        subjects = find_subjects(table, id_column, repeats=True)
    if subjects is None or study.phenotypes.empty:
        return study, subjects
    ours = find_known_subjects(from_frame(study.phenotypes, "the genotype data"), None, subjects)
    if ours and (study.ids is None or overlap(ours, subjects)):
        phenotypes = study.phenotypes.drop(columns=study.phenotypes.columns[ours.columns])
        study = replace(study, phenotypes=phenotypes, family_ids=ours.families)
        study = with_ids(
            study.noting(f"Took the genotypes' IDs from {ours.source}."), ours.ids, "the genotype data"
        )
    return study, subjects


def _rows(
    study: Study, table: Table, subjects: SubjectIds | None, columns: pd.DataFrame
) -> tuple[Study, np.ndarray, str, list[str]]:
    """The study, with the table's records if it had none; the table's row for each; how; and other notes."""
    if study.ids is None or subjects is None:
        return study, *_rows_in_order(study, table, subjects), []
    _refuse_rival_ids(table, subjects, set(study.ids))
    distinct, theirs = subjects.distinct()
    ours, liberty = match(SubjectIds(study.ids, study.family_ids), distinct, table.name)
    how = match_note(table.name, ours[study.first_rows], len(distinct.ids))
    notes = [liberty, records_note(table.name, subjects.ids, columns)]
    if subjects.columns and not ID_NAME.fullmatch(table.columns[subjects.columns[0]]):
        notes.insert(0, f"Took the IDs of {table.name} from {subjects.source}.")
    if len(distinct.ids) == len(table):
        return study, ours, how, notes
    if not study.has_repeats:
        return *expanded(study, ours, theirs), how, notes
    rows, note = paired(study, ours, theirs, columns, table.name)
    return study, rows, how, [*notes, note]


def _rows_in_order(study: Study, table: Table, subjects: SubjectIds | None) -> tuple[np.ndarray, str]:
    if study.ids is not None and _JAVA_SCORE_FILE.fullmatch(table.name) and len(table) == study.n_subjects:
        return study.subject_numbers, f"Took the GMDR score file {table.name} in the genotypes' order"
    if study.ids is not None:
        raise InputError(
            f"{table.name} has no IDs: there is no ID column among {listing(table.columns)}, and subjects "
            "are never matched by position when they have IDs. Add one, or name it in `id_column`."
        )
    if subjects is not None:
        raise InputError(
            f"{table.name} has subject IDs but the genotype data have none to match. Add an ID column to the "
            "genotypes (`ids` for an array), or name theirs in `id_column`."
        )
    if len(table) != study.n_samples:
        raise InputError(
            f"{table.name} has {counted(len(table), 'row')} for {counted(study.n_samples, 'subject')}, and "
            "there are no IDs to match them by. Add an ID column to both."
        )
    return np.arange(len(table)), f"Neither table has IDs, so {table.name} was taken in row order"


def _refuse_rival_ids(table: Table, subjects: SubjectIds, known: set[str]) -> None:
    """Row names and an index are often mere row numbers, which would join numeric IDs by position."""
    index = None if table.frame is None or subjects.columns else table.frame.index
    if subjects.source != ROW_NAMES and (
        index is None or index.name is not None or index.dtype.kind not in "iu"
    ):
        return
    for at in range(len(table.columns)):
        text = table.labels(at)
        is_rival = (text != subjects.ids).any()
        if is_rival and len(known.intersection(text)) >= max(1, len(known.intersection(subjects.ids))):
            raise InputError(
                f"The IDs of {table.name} could be its row names or its column {table.columns[at]!r}. "
                "Name that column in `id_column`, or call the right one ID."
            )


def join_map(study: Study, source: Any, opener: Opener) -> Study:
    path: Path | None
    if is_path(source) and Path(source).suffix.lower() in (".map", ".bim"):
        path = locate(source)[0]
        name, (known, note) = path.name, with_genetic_map(read_variants(path), path.name)
        study = study.noting(note)
    else:
        table, path = opener.side_table(source, "map")
        name, known = table.name, read_map(table)
    places = pd.DataFrame(
        {"name": known.names, "on": known.chromosomes, "bp": known.base_pairs, "cm": known.centimorgans}
    )
    places = places.drop_duplicates()
    clashing = places["name"][places["name"].duplicated()]
    if len(clashing := clashing[clashing.isin(study.markers.names)]):
        raise InputError(f"{name} gives {clashing.iloc[0]!r} two positions. Keep one.")
    known = known.take(places.drop_duplicates("name").index.to_numpy())
    index = pd.Index(known.names, dtype=object)

    def placed(markers: Markers) -> Markers:
        rows = index.get_indexer(pd.Index(markers.names, dtype=object))
        changes = {}
        for part in ("chromosomes", "base_pairs", "centimorgans"):
            new = getattr(known, part)[rows]
            changes[part] = np.where((rows >= 0) & pd.notna(new), new, getattr(markers, part))
        return replace(markers, **changes)

    found = int(pd.Index(study.markers.names, dtype=object).isin(index).sum())
    if study.n_markers and not found:
        raise MatchError(
            f"No marker of {name} is in the data: it names {listing(known.names[:3])}, and the data have "
            f"{listing(study.markers.names[:3])}. Use the same names in both."
        )
    columns = study.table and replace(study.table, markers=placed(study.table.markers))
    study = replace(
        study, markers=placed(study.markers), table=columns, sources=study.sources + ((path,) if path else ())
    )
    study = study.noting(f"{name} places {found:,} of {counted(study.n_markers, 'marker')}.")
    return without_excluded(study) if path and path.suffix.lower() in (".map", ".bim") else study
