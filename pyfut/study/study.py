"""A study, and the variables that one analysis takes from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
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
        lowest_code: What the table wrote for no copy of the counted allele: 0, or -1.
        faulty: Columns that are plainly markers but hold a cell that is no genotype, each with its message.
        factors: The markers that a DataFrame declared categorical, as it gave them.
    """

    genotypes: Genotypes
    markers: Markers
    lowest_code: int = 0
    faulty: Mapping[str, str] = field(default_factory=dict)
    factors: pd.DataFrame | None = None


@dataclass(frozen=True, eq=False)
class Study:
    """Markers and phenotypes of the same subjects, in the same order.

    Attributes:
        phenotypes: One row per subject; each column is float64 with NaN, or categorical.
        ids: Subject IDs as text, if the data have any.
        family_ids: Family IDs as text, if the data have any; "0" means none.
        sex: 1 for male, 2 for female and NaN for unknown, if the data say.
        notes: What was read, matched, recoded and dropped. They name no subject and no folder.
        sources: The files that were read.
        faults: Phenotypes that cannot serve as a measurement, each with the message to give if one is used.
        parents: Each subject's father and mother as a pedigree file names them, "0" for none.
        table: Set if the markers are columns of a table, where a phenotype can look like a marker.
        row_labels: The index of the DataFrame that was read, by which its own columns are recognised.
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

    @property
    def n_samples(self) -> int:
        return len(self.phenotypes)

    @property
    def n_markers(self) -> int:
        return len(self.markers)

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
        """The study with only these subjects, in this order. No calls are copied."""
        table = self.table
        if table is not None:
            factors = None if table.factors is None else table.factors.take(rows)
            table = replace(
                table, genotypes=SelectedGenotypes(table.genotypes, subjects=rows), factors=factors
            )
        per_subject = {
            name: getattr(self, name) for name in ("ids", "family_ids", "sex", "row_labels", "parents")
        }
        return replace(
            self,
            genotypes=SelectedGenotypes(self.genotypes, subjects=rows),
            phenotypes=self.phenotypes.take(rows).reset_index(drop=True),
            table=table,
            **{name: values[rows] for name, values in per_subject.items() if values is not None},
        )

    def __repr__(self) -> str:
        sizes = (
            (self.n_samples, "subject"),
            (self.n_markers, "marker"),
            (self.phenotypes.shape[1], "phenotype"),
        )
        return "Study of " + ", ".join(counted(*size) for size in sizes)

    def __str__(self) -> str:
        return "\n".join([repr(self), *self.notes, *describe_columns(self.phenotypes, self.faults)])


class GivenKinship(NamedTuple):
    """`rows` holds each subject's row of the matrix, or -1."""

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
    """

    study: Study
    background: Callable[[], Study]
    trait: pd.Series | None
    covariates: pd.DataFrame
    environment: pd.DataFrame
    labels: pd.DataFrame
    clusters: pd.DataFrame
    kinship: "GivenKinship | Study | None" = None
