"""Who is analysed, in which order, and who belongs with whom."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pyfut.cohort.background import Background
from pyfut.cohort.folds import check_fold_count, draw_folds
from pyfut.cohort.options import CohortOptions
from pyfut.cohort.structure import same_genotypes
from pyfut.errors import InputError, LimitError, counted, listing
from pyfut.notices import Note
from pyfut.study import Study, Variables
from pyfut.study.labels import cross
from pyfut.study.study import GivenKinship

MOST_SUBJECTS = 5_000_000
FEWEST_SUBJECTS = 4
FEWEST_CLUSTERS = 10
_FEWEST_TO_IDENTIFY = 16


@dataclass(frozen=True, eq=False)
class Subjects:
    """The complete rows. Their order follows their IDs, so that no draw depends on the order of rows.

    Attributes:
        rows: Each one's row in the study.
        individuals: Equal for the records of one subject.
        strata: The groups that the user declared; all 0 for none.
        shared: By name, the labels of whatever some rows share: a family, a cage, or the subject.
        clusters: The groups that stay in one fold, if any has two members.
        folds: Each one's fold in each repeat, as (repeats, subjects).
    """

    rows: np.ndarray
    individuals: np.ndarray
    strata: np.ndarray
    shared: dict[str, np.ndarray]
    clusters: np.ndarray | None
    folds: np.ndarray
    notes: tuple[Note, ...]

    def by_fold(self) -> "Subjects":
        """The same subjects sorted by their first fold, which the kernels then read in one sweep."""
        return self.take(np.argsort(self.folds[0], kind="stable"))

    def take(self, order: np.ndarray) -> "Subjects":
        return replace(
            self,
            **{name: getattr(self, name)[order] for name in ("rows", "individuals", "strata")},
            shared={name: labels[order] for name, labels in self.shared.items()},
            clusters=None if self.clusters is None else self.clusters[order],
            folds=self.folds[:, order],
        )


def choose_subjects(
    variables: Variables, background: Background, options: CohortOptions, n_folds: int, repeats: int
) -> Subjects:
    """Drop incomplete subjects, and draw `n_folds` folds unless there are fold labels or it is 0."""
    rows, notes = complete_rows(variables)
    labels = {name: _codes(variables.labels[name], rows) for name in variables.labels}
    strata = labels.get("strata", np.zeros(len(rows), np.int64))
    declared = {str(name): _codes(column, rows) for name, column in variables.clusters.items()}
    if options.clusters is None and (families := _families(variables.study, rows)) is not None:
        declared["families"] = families
    individuals, on_repeats = _individuals(background, rows)
    shared = {}
    for name, codes in declared.items():
        n_clusters = int(codes.max()) + 1
        if (
            n_clusters == 1
            or n_clusters == len(rows)
            or cross(codes, individuals).max() == codes.max() == individuals.max()
        ):
            continue
        if n_clusters < max(FEWEST_CLUSTERS, n_folds):
            text = f"The {n_clusters} families or clusters are too few to exchange and serve as strata."
            notes.append(Note(text, "clusters-as-strata"))
            strata = cross(strata, codes)
        else:
            notes.append(
                Note(f"Folds and permutations respect {n_clusters:,} families or clusters.", "clusters")
            )
            shared[name] = codes
    if individuals.max() + 1 < len(rows):
        shared["subject"] = individuals
    # A subject's records stay together even where they lie in different clusters.
    nested = (codes for codes in shared.values() if cross(codes, individuals).max() == individuals.max())
    clusters, no_folds = next(nested, None), np.empty((0, len(rows)), np.int64)
    subjects = Subjects(rows, individuals, strata, shared, clusters, no_folds, (*notes, *on_repeats))
    return with_folds(subjects, variables, n_folds, repeats, options.seed)


def with_folds(subjects: Subjects, variables: Variables, n_folds: int, repeats: int, seed: int) -> Subjects:
    rows, clusters = subjects.rows, subjects.clusters
    if "folds" in variables.labels:
        labels = _codes(variables.labels["folds"], rows)
        check_fold_count(int(labels.max()) + 1, len(rows))
        return replace(subjects, folds=labels[None]).by_fold()
    if not n_folds:
        return subjects
    check_fold_count(n_folds, len(rows) if clusters is None else min(len(rows), 2 * int(clusters.max() + 1)))
    folds = [draw_folds(len(rows), n_folds, clusters, seed, repeat) for repeat in range(repeats)]
    return replace(subjects, folds=np.array(folds)).by_fold()


def complete_rows(variables: Variables, among: np.ndarray | bool = True) -> tuple[np.ndarray, list[Note]]:
    study, among = variables.study, np.broadcast_to(among, variables.study.n_samples)
    if study.n_samples > MOST_SUBJECTS:
        raise LimitError(f"The study has {study.n_samples:,} subjects, and the limit is {MOST_SUBJECTS:,}.")
    frames = (variables.covariates, variables.environment, variables.labels)
    columns = [*variables.explained, *(frame[name] for frame in frames for name in frame)]
    absent = {column.name: np.asarray(pd.isna(column.array)) for column in columns}
    if isinstance(variables.kinship, GivenKinship):
        absent["kinship"] = variables.kinship.rows < 0
    rows = _in_id_order(variables)
    rows = rows[(among & ~np.any(list(absent.values()), axis=0))[rows]]
    absent = {name: missing[among] for name, missing in absent.items()}
    causes = listing(f"{name!r} ({missing.sum():,})" for name, missing in absent.items() if missing.any())
    if len(rows) < FEWEST_SUBJECTS:
        raise InputError(
            f"{counted(len(rows), 'subject')} with complete data are too few."
            + (f" Values are missing for {causes}." if causes else "")
        )
    dropped = int(among.sum()) - len(rows)
    text = (
        f"{counted(dropped, 'record' if study.has_repeats else 'subject')} left out for a missing "
        f"value: {causes}."
    )
    return rows, [Note(text, "incomplete-subjects")] if dropped else []


def _in_id_order(variables: Variables) -> np.ndarray:
    """A subject's records follow their values: those that tie are alike to the analysis."""
    study = variables.study
    frames = (variables.clusters, variables.labels, variables.environment, variables.covariates)
    columns = [*variables.explained, *(frame[name] for frame in frames for name in frame)]
    values = [pd.factorize(one, sort=True)[0] for one in columns if study.has_repeats]
    return study.id_order(*values)


def _individuals(background: Background, rows: np.ndarray) -> tuple[np.ndarray, list[Note]]:
    """Rows with one ID are one subject's, and so are rows with the same genotypes throughout."""
    ids = background.study.ids
    by_id = np.arange(len(rows)) if ids is None else pd.factorize(ids[rows])[0]
    firsts = rows[np.unique(by_id, return_index=True)[1]]
    if (
        len(background.markers) < _FEWEST_TO_IDENTIFY
        or (same := same_genotypes(background.sample[0], firsts)) is None
    ):
        return by_id, []
    text = (
        f"{len(firsts):,} subjects have only {same.max() + 1:,} distinct genotypes, and count as "
        "repeats of them."
    )
    return same[by_id], [Note(text, "repeats")]


def _codes(column: pd.Series, rows: np.ndarray) -> np.ndarray:
    """A subject without a label, as of a cluster, has one of its own."""
    return _singletons_apart(pd.factorize(column.iloc[rows], sort=True)[0])


def family_codes(variables: Variables) -> np.ndarray:
    """For every row, by the first of the `clusters` or else the family IDs. Anyone without is alone."""
    study, rows = variables.study, np.arange(variables.study.n_samples)
    if variables.clusters.shape[1]:
        return _codes(variables.clusters.iloc[:, 0], rows)
    return study.subject_numbers if (codes := _families(study, rows)) is None else codes


def _families(study: Study, rows: np.ndarray) -> np.ndarray | None:
    if study.family_ids is None:
        return None
    families = study.family_ids[rows]
    return _singletons_apart(pd.factorize(np.where((families == "0") | (families == ""), None, families))[0])


def _singletons_apart(codes: np.ndarray) -> np.ndarray:
    unlabelled = codes < 0
    codes[unlabelled] = codes.max() + 1 + np.arange(unlabelled.sum())
    return codes.astype(np.int64)
