"""Who is analysed, in which order, and who belongs with whom."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pyfut.cohort.folds import check_fold_count, draw_folds
from pyfut.errors import InputError, LimitError, counted, listing
from pyfut.notices import Note
from pyfut.study import Study, Variables
from pyfut.study.labels import cross

MOST_SUBJECTS = 5_000_000
FEWEST_SUBJECTS = 4
FEWEST_CLUSTERS = 10


@dataclass(frozen=True, eq=False)
class Subjects:
    """The complete subjects. Their order follows their IDs, so that no draw depends on the order of rows.

    Attributes:
        rows: Each subject's row in the study.
        strata: The groups that the user declared; all 0 for none.
        clusters: Families and the like, if any has two members.
        folds: Each subject's fold in each repeat, as (repeats, subjects).
    """

    rows: np.ndarray
    strata: np.ndarray
    clusters: np.ndarray | None
    folds: np.ndarray
    notes: tuple[Note, ...]

    def by_fold(self) -> "Subjects":
        """The same subjects sorted by their first fold, which the kernels then read in one sweep."""
        order = np.argsort(self.folds[0], kind="stable")
        clusters = None if self.clusters is None else self.clusters[order]
        return Subjects(self.rows[order], self.strata[order], clusters, self.folds[:, order], self.notes)


def choose_subjects(
    variables: Variables, use_families: bool, n_folds: int, repeats: int, seed: int
) -> Subjects:
    """Drop incomplete subjects, and draw `n_folds` folds unless there are fold labels or it is 0."""
    rows, notes = _complete_rows(variables)
    labels = {name: _codes(variables.labels[name], rows) for name in variables.labels}
    strata = labels.get("strata", np.zeros(len(rows), np.int64))
    clusters = labels.get("clusters")
    if clusters is None and use_families:
        clusters = _families(variables.study, rows)
    if clusters is not None:
        n_clusters = int(clusters.max()) + 1
        if n_clusters == len(rows) or n_clusters == 1:
            clusters = None
        elif n_clusters < max(FEWEST_CLUSTERS, n_folds):
            text = f"The {n_clusters} families or clusters are too few to exchange and serve as strata."
            notes.append(Note(text, "clusters-as-strata"))
            strata, clusters = cross(strata, clusters), None
        else:
            notes.append(
                Note(f"Folds and permutations respect {n_clusters:,} families or clusters.", "clusters")
            )
    subjects = Subjects(rows, strata, clusters, np.empty((0, len(rows)), np.int64), tuple(notes))
    if "folds" in labels:
        check_fold_count(int(labels["folds"].max()) + 1, len(rows))
        return replace(subjects, folds=labels["folds"][None]).by_fold()
    if not n_folds:
        return subjects
    check_fold_count(n_folds, len(rows))
    folds = [draw_folds(len(rows), n_folds, clusters, seed, repeat) for repeat in range(repeats)]
    return replace(subjects, folds=np.array(folds)).by_fold()


def _complete_rows(variables: Variables) -> tuple[np.ndarray, list[Note]]:
    study = variables.study
    if study.n_samples > MOST_SUBJECTS:
        raise LimitError(f"The study has {study.n_samples:,} subjects, and the limit is {MOST_SUBJECTS:,}.")
    frames = (variables.covariates, variables.environment, variables.labels)
    # A subject without a cluster is a cluster of one.
    columns = [variables.trait, *(frame[name] for frame in frames for name in frame if name != "clusters")]
    absent = {column.name: np.asarray(pd.isna(column.array)) for column in columns if column is not None}
    rows = _in_id_order(variables)
    rows = rows[~np.any(list(absent.values()), axis=0)[rows]]
    causes = listing(f"{name!r} ({missing.sum():,})" for name, missing in absent.items() if missing.any())
    if len(rows) < FEWEST_SUBJECTS:
        raise InputError(
            f"{counted(len(rows), 'subject')} with complete data are too few."
            + (f" Values are missing for {causes}." if causes else "")
        )
    dropped = study.n_samples - len(rows)
    text = f"{counted(dropped, 'subject')} left out for a missing value: {causes}."
    return rows, [Note(text, "incomplete-subjects")] if dropped else []


def _in_id_order(variables: Variables) -> np.ndarray:
    """Shorter IDs first, so that subjects numbered 1, 2, ... draw what they would draw without IDs.

    A subject's records follow their values: those that tie are alike to the analysis.
    """
    study = variables.study
    if study.ids is None:
        return np.arange(study.n_samples)
    ids = study.ids.astype(str)
    families = [] if study.family_ids is None else [study.family_ids.astype(str)]
    frames = (variables.labels, variables.environment, variables.covariates)
    columns = [variables.trait, *(frame[name] for frame in frames for name in frame)]
    values = [pd.factorize(one, sort=True)[0] for one in columns if one is not None and study.has_repeats]
    return np.lexsort((*values, *families, ids, np.strings.str_len(ids)))


def _codes(column: pd.Series, rows: np.ndarray) -> np.ndarray:
    return _singletons_apart(pd.factorize(column.iloc[rows], sort=True)[0])


def _families(study: Study, rows: np.ndarray) -> np.ndarray | None:
    if study.family_ids is None:
        return None
    families = study.family_ids[rows]
    return _singletons_apart(pd.factorize(np.where((families == "0") | (families == ""), None, families))[0])


def _singletons_apart(codes: np.ndarray) -> np.ndarray:
    unlabelled = codes < 0
    codes[unlabelled] = codes.max() + 1 + np.arange(unlabelled.sum())
    return codes.astype(np.int64)
