"""Several rows for one subject: visits, plots or environments."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pyfut.errors import InputError, MatchError, counted, listing
from pyfut.notices import Note
from pyfut.readers.columns import Place
from pyfut.readers.names import fold
from pyfut.readers.table import spelt
from pyfut.study import Study, blocks


def records_note(name: str, ids: np.ndarray, columns: pd.DataFrame) -> str:
    """Counts the repeats, so that a row entered twice by mistake is seen."""
    subjects = pd.factorize(ids)[0]
    sizes = np.bincount(subjects)
    if not (several := int((sizes > 1).sum())):
        return ""
    rows = pd.concat([pd.Series(subjects), columns], axis=1, ignore_index=True)
    copies = int(rows.duplicated().sum()) if columns.shape[1] else 0
    return Note(
        f"{name} has {len(ids):,} records of {counted(len(sizes), 'subject')}: {several:,} "
        f"{'has' if several == 1 else 'have'} several rows (up to {sizes.max():,}), taken for repeats."
        + (f" {counted(copies, 'row')} cannot be told from another: delete any duplicate." if copies else ""),
        "repeated-records",
    )


def require_same_genotypes(study: Study, place: Place) -> None:
    """Rows under one ID are one subject's records only if their genotypes agree."""
    if not study.has_repeats:
        return
    first = study.first_rows[study.subject_numbers]
    for block in blocks(study.n_markers, study.n_samples):
        calls = np.maximum(study.genotypes.read(np.arange(block.start, block.stop)), -1)
        if (differs := calls != calls[:, first]).any():
            row, marker = np.argwhere(differs.T)[0]
            raise InputError(
                f"{place(row)}: the ID {study.ids[row]!r} is a duplicate, with another genotype at "  # type: ignore[index]
                f"{study.markers.names[block][marker]!r} than in its first row. Give each subject its own "
                "ID, or name the right column in `id_column`. If that is no marker, move it to `pheno`."
            )


def with_ids(study: Study, ids: np.ndarray, name: str) -> Study:
    """A study that was read without IDs, with these."""
    study = replace(study, ids=ids)
    require_same_genotypes(study, lambda row: f"{name}, row {row + 1}")
    return study.noting(records_note(name, ids, study.phenotypes))


def varying(columns: pd.DataFrame, subjects: np.ndarray) -> list[str]:
    """The columns that differ between the records of some subject."""
    if len(np.unique(subjects)) == len(subjects):
        return []
    return list(columns.columns[(columns.groupby(subjects).nunique(dropna=False) > 1).any()])


def expanded(study: Study, ours: np.ndarray, theirs: np.ndarray) -> tuple[Study, np.ndarray]:
    """The study with a row for each record of a table, and the table's row for each, or -1.

    `ours` and `theirs` give the table's number for the subject of each row. Subjects keep their order.
    """
    pairs = pd.merge(
        pd.DataFrame({"subject": ours}).reset_index(names="ours"),
        pd.DataFrame({"subject": theirs}).reset_index(names="theirs"),
        how="left",
    ).sort_values(["ours", "theirs"])
    rows = pairs["theirs"].fillna(-1).to_numpy(int)
    if len(rows) > study.n_samples:
        is_regrouped = not np.array_equal(rows, np.arange(len(theirs)))
        study = replace(study.take_subjects(pairs["ours"].to_numpy()), is_regrouped=is_regrouped)
    return study, rows


def paired(
    study: Study, ours: np.ndarray, theirs: np.ndarray, columns: pd.DataFrame, name: str
) -> tuple[np.ndarray, str]:
    """For each record of the study, the row of a table that also has records, or -1; and a note.

    They are matched by subject, numbered as for `expanded`, and by shared columns that tell records apart.
    """
    keys = [key for key in varying(study.phenotypes, study.subject_numbers) if key in columns]
    wanted, offered = (
        pd.MultiIndex.from_arrays([subjects, *(list(map(fold, spelt(frame[key]))) for key in keys)])
        for subjects, frame in ((ours, study.phenotypes), (theirs, columns))
    )
    candidates = np.flatnonzero(np.isin(theirs, ours))
    if not offered[candidates].is_unique:
        cause = f"the ID and {listing(map(repr, keys))} do not" if keys else "no shared column can"
        raise MatchError(
            f"The data and {name} both have several rows for a subject, and {cause} tell which belong "
            "together. Give both a column of the same name, such as the visit, or merge them into one table."
        )
    found = offered[candidates].get_indexer(wanted)
    rows, by = np.where(found < 0, -1, candidates[found]), listing(["ID", *keys])
    unused = len(candidates) - len(np.unique(found[found >= 0]))
    if 2 * (rows >= 0).sum() < min(len(candidates), (ours >= 0).sum()):
        raise MatchError(
            f"Most records of {name} agree with none of the data's in {by}. Write those columns alike in "
            "both, and rename any that does not identify a record."
        )
    left_out = f"; {unused:,} in it match none and are left out" if unused else ""
    return rows, f"Matched {counted(int((rows >= 0).sum()), 'record')} of {name} by {by}{left_out}."


def by_position(study: Study, length: int, what: str) -> np.ndarray | None:
    """For each row, its place among values that have no IDs; None if they are in the rows' order."""
    if length == study.n_samples:
        if study.is_regrouped:
            raise MatchError(
                f"{what} has a value for each record, but the records of `pheno` are now in the genotypes' "
                "order. Make the values a column of that table, or read the study first and follow its order."
            )
        return None
    if length == study.n_subjects:
        return study.subject_numbers
    raise MatchError(
        f"{what} has {counted(length, 'value')}, but the data have {study.size}. "
        "Give one for each, or a Series indexed by ID."
    )
