"""Matching a Series or a DataFrame of values to the subjects of a study."""

import numpy as np
import pandas as pd

from pyfut.errors import MatchError, counted
from pyfut.readers.joining import match_note
from pyfut.readers.records import by_position, paired, varying
from pyfut.readers.subjects import SubjectIds, index_subjects, is_default, match
from pyfut.study import Study


class Aligner:
    """Gives, for each row of a study, its row among some values, or None if they are in order."""

    def __init__(self, study: Study) -> None:
        self._study, self._labels = study, study.row_labels
        self._saw_default = False
        self.notes: list[str] = []

    @property
    def subjects(self) -> SubjectIds | None:
        study = self._study
        if study.ids is not None:
            return SubjectIds(study.ids, study.family_ids)
        return None if self._labels is None else index_subjects(self._labels, "the data")

    def by_position(self, length: int, what: str) -> np.ndarray | None:
        return by_position(self._study, length, what)

    def by_id(
        self, subjects: SubjectIds, what: str, columns: pd.DataFrame | None = None
    ) -> np.ndarray | None:
        """`columns` come with the IDs, and may tell a subject's records apart."""
        study, (distinct, theirs) = self._study, subjects.distinct()
        ours = self.subject_rows(distinct, what)
        if len(distinct.ids) == len(theirs):
            return ours
        if not study.has_repeats:
            raise MatchError(
                f"{what} has several rows for the ID {subjects.ids[pd.Index(theirs).duplicated()][0]!r}, and "
                "the data have one. Delete the duplicate, or give repeated records as `pheno`."
            )
        columns = pd.DataFrame() if columns is None else columns
        if np.array_equal(ours, theirs) and not set(columns) & set(
            varying(study.phenotypes, study.subject_numbers)
        ):
            return None  # the study's own records, as `scores` gives them
        rows, note = paired(study, ours, theirs, columns, what)
        self.notes.append(note)
        return rows

    def subject_rows(self, subjects: SubjectIds, what: str) -> np.ndarray:
        ours = self.subjects
        if ours is None:
            raise MatchError(
                f"{what} has subject IDs but the data have none to match. Give the data IDs, or pass plain "
                "values if the order is the same."
            )
        rows, liberty = match(ours, subjects, what)
        self.notes += [match_note(what, rows[self._study.first_rows], len(subjects.ids)) + ".", liberty]
        return rows

    def by_index(self, index: pd.Index, what: str) -> np.ndarray | None:
        labels, study = self._labels, self._study
        if labels is not None and index.equals(labels) and index.names == labels.names:
            return None
        # A DataFrame's labels repeat along with its subjects when records are joined to it.
        if labels is not None and np.array_equal(labels.factorize()[0], study.subject_numbers):
            labels = labels[study.first_rows]
            if index.equals(labels) and index.names == labels.names:
                return study.subject_numbers
        numbered = (
            labels is not None and labels.dtype.kind in "iu" and labels.name is None and labels.is_unique
        )
        subjects = index_subjects(index, what, repeats=True)
        if subjects is None:
            rows = self.by_position(len(index), what)
            if labels is not None and is_default(index):
                _refuse_reordered(labels, what)
            self._saw_default = True
            return rows
        if labels is None and study.ids is None:
            # A bare array has nothing to match, so the first index names its rows for any later one.
            self.by_position(len(index), what)
            if self._saw_default:
                _refuse_reordered(index, what)
            self._labels = index
            return None
        if self._labels is not None and numbered and index.dtype.kind in "iu" and index.name is None:
            labels = self._labels
            rows = index.get_indexer(labels)
            as_labels = int((rows >= 0).sum())
            as_ids = (
                0 if study.ids is None else int(pd.Index(study.ids, dtype=object).isin(subjects.ids).sum())
            )
            if as_labels and as_labels == as_ids and (study.ids != labels.astype(str)).any():
                raise MatchError(
                    f"The index of {what} could be row numbers or subject IDs. Give the index a name if it "
                    "holds IDs, or make the values a column of the data."
                )
            if as_labels and as_labels >= as_ids:
                self.notes.append(
                    f"Matched {counted(as_labels, 'subject')} of {what} by the DataFrame's index."
                )
                return rows
        return self.by_id(subjects, what)


def _refuse_reordered(index: pd.Index, what: str) -> None:
    """Beside a default index, shuffled row numbers could mean a join or nothing at all."""
    if index.dtype.kind in "iu" and not is_default(index) and is_default(index.sort_values()):
        raise MatchError(
            f"The rows of {what} are in another order than those of the data or the other values. Take all "
            "from the same DataFrame, or pass plain arrays if they do line up."
        )
