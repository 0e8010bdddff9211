"""A study, and the variables that one analysis takes from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyfut.errors import counted
from pyfut.notices import Note
from pyfut.study.genotypes import Genotypes, Markers, SelectedGenotypes
from pyfut.study.summary import describe_columns


@dataclass(frozen=True, eq=False)
class TableColumns:
    """Every column of a table that can be read as a marker, whether or not it was taken for one.

    Attributes:
        codes: The numbers that the table wrote for no copy of the counted allele, and for two.
        faulty: A message for each marker that holds a stray cell, and for each column of `markers` that is
            as likely to be a phenotype.
        factors: The markers that a DataFrame declared categorical, as it gave them.
    """

    genotypes: Genotypes
    markers: Markers
    codes: tuple[float, float] = (0, 2)
    faulty: Mapping[str, str] = field(default_factory=dict)
    factors: pd.DataFrame | None = None


@dataclass(frozen=True, eq=False)
class Study:
    """Markers and phenotypes of the same subjects, in the same order.

    A row is a subject, or one of a subject's repeated records: rows with equal `ids` are the same subject.

    Attributes:
        phenotypes: Each column is float64 with NaN, or categorical.
        ids: Subject IDs as text, if the data have any.
        family_ids: Family IDs as text, if the data have any; "0" means none.
        sex: 1 for male, 2 for female and NaN for unknown, if the data say.
        notes: What was read, matched, recoded and dropped. They name no subject and no folder.
        sources: The files that were read.
        faults: Phenotypes that cannot serve as a measurement, each with the message to give if one is used.
        parents: Each subject's father and mother as a pedigree file names them, "0" for none.
        table: Set if the markers are columns of a table, where a phenotype can look like a marker.
        row_labels: The index of the DataFrame that was read, by which its own columns are recognised.
        x_copies: If any calls on X are haploid: 1 where they are, 2 where diploid, NaN without calls.
        cross: The kind of experimental cross, if the data say: "f2", "bc", "riself", "risib" or "dh".
        parts: The genotype files, if they were several.
        is_regrouped: Whether the records are in an order that the user has not seen.
    """

    genotypes: Genotypes
    markers: Markers
    phenotypes: pd.DataFrame
    ids: np.ndarray | None = None
    family_ids: np.ndarray | None = None
    sex: np.ndarray | None = None
    notes: tuple[Note, ...] = ()
    sources: tuple[Path, ...] = ()
    faults: Mapping[str, str] = field(default_factory=dict)
    table: TableColumns | None = None
    row_labels: pd.Index | None = None
    parents: np.ndarray | None = None
    x_copies: np.ndarray | None = None
    cross: str | None = None
    parts: tuple[Path, ...] = ()
    is_regrouped: bool = False

    @property
    def n_samples(self) -> int:
        """The number of rows."""
        return len(self.phenotypes)

    @cached_property
    def subject_numbers(self) -> np.ndarray:
        """Each row's subject, numbered from 0 in order of appearance."""
        return np.arange(self.n_samples) if self.ids is None else pd.factorize(self.ids)[0]

    @cached_property
    def first_rows(self) -> np.ndarray:
        return np.unique(self.subject_numbers, return_index=True)[1]

    @property
    def n_subjects(self) -> int:
        return len(self.first_rows)

    @property
    def has_repeats(self) -> bool:
        return self.n_subjects < self.n_samples

    @property
    def size(self) -> str:
        """Such as "150 subjects" or "2,400 records of 150 subjects"."""
        records = f"{self.n_samples:,} records of " if self.has_repeats else ""
        return records + counted(self.n_subjects, "subject")

    @property
    def n_markers(self) -> int:
        return len(self.markers)

    def id_order(self, *ties: np.ndarray) -> np.ndarray:
        """The rows by ID, and then by the last of `ties` first. Random draws follow this order.

        Shorter IDs come first, so that subjects numbered 1, 2, ... draw what they would draw without IDs.
        """
        if self.ids is None:
            return np.arange(self.n_samples)
        ids = self.ids.astype(str)
        families = [] if self.family_ids is None else [self.family_ids.astype(str)]
        return np.lexsort((*ties, *families, ids, np.strings.str_len(ids)))

    def noting(self, *notes: str) -> "Study":
        """The same study with more notes; empty ones are skipped."""
        added = tuple(Note(note) for note in notes if note and note not in self.notes)
        return replace(self, notes=self.notes + added) if added else self

    def take_markers(self, rows: np.ndarray) -> "Study":
        """The study with only the markers at these increasing rows. No calls are copied."""
        if len(rows) == self.n_markers:
            return self
        return replace(
            self, genotypes=SelectedGenotypes(self.genotypes, rows), markers=self.markers.take(rows)
        )

    def take_subjects(self, rows: np.ndarray) -> "Study":
        """The study with only these rows, in this order; any may repeat. No calls are copied."""
        table = self.table
        if table is not None:
            factors = None if table.factors is None else table.factors.take(rows)
            table = replace(
                table, genotypes=SelectedGenotypes(table.genotypes, subjects=rows), factors=factors
            )
        per_subject = {
            name: getattr(self, name)
            for name in ("ids", "family_ids", "sex", "row_labels", "parents", "x_copies")
        }
        return replace(
            self,
            genotypes=SelectedGenotypes(self.genotypes, subjects=rows),
            phenotypes=self.phenotypes.take(rows).reset_index(drop=True),
            table=table,
            **{name: values[rows] for name, values in per_subject.items() if values is not None},
        )

    def one_per_subject(self) -> "Study":
        """Each subject's first record, for whatever must count a subject once."""
        return self.take_subjects(self.first_rows) if self.has_repeats else self

    def __repr__(self) -> str:
        phenotypes = counted(self.phenotypes.shape[1], "phenotype")
        return f"Study of {self.size}, {counted(self.n_markers, 'marker')}, {phenotypes}"

    def __str__(self) -> str:
        return "\n".join([repr(self), *self.notes, *describe_columns(self.phenotypes, self.faults)])


class GivenKinship(NamedTuple):
    """A square float32 `matrix`, and for each row of the study its row in that, or -1."""

    matrix: np.ndarray
    rows: np.ndarray
    sources: tuple[Path, ...]


@dataclass(frozen=True, eq=False)
class Variables:
    """The columns of one analysis, in the study's row order, each float64 with NaN or categorical.

    Attributes:
        study: The study, narrowed to the markers to search.
        background: Gives the same subjects with all markers that were not excluded, to judge ancestry by.
        labels: Whichever of the columns "folds" and "strata" were given.
        kinship: The matrix that was given, or the genotypes to estimate one from.
        event: Where the trait is a time, whether it ended in the event.
        other_traits: Those that are explained jointly with the `trait`.
    """

    study: Study
    background: Callable[[], Study]
    trait: pd.Series | None
    covariates: pd.DataFrame
    environment: pd.DataFrame
    labels: pd.DataFrame
    clusters: pd.DataFrame
    kinship: "GivenKinship | Study | None" = None
    event: pd.Series | None = None
    other_traits: tuple[pd.Series | None, ...] = ()

    @property
    def explained(self) -> list[pd.Series]:
        """The trait, its event and the other traits, as far as there are any."""
        return [one for one in (self.trait, self.event, *self.other_traits) if one is not None]
