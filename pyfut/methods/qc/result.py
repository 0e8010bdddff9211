"""What `qc` found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import pandas as pd

from pyfut.results.base import Stored
from pyfut.results.records import Record


@dataclass(frozen=True, kw_only=True)
class _Row(Record):
    """Plain values alone, since there may be millions. `flags` names the checks that it fails, if any."""

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True, kw_only=True)
class MarkerQuality(_Row):
    """One marker.

    Attributes:
        maf: In founders, with one copy for a male's X. `minor` and `major` are the alleles.
        n_major, n_heterozygous, n_minor: The genotypes of those in whom equilibrium is tested.
        missing_p_value: Whether cases and controls differ in call rate.
        segregation_p_value: In a cross, against 1:2:1 or 1:1.
        info: An imputed marker's quality, MaCH's r-squared.
        mendelian_errors: The trios whose calls are impossible together, if the study has trios.
    """

    marker: str
    chromosome: str | None
    minor: str | None
    major: str | None
    call_rate: float
    maf: float | None
    n_major: int
    n_heterozygous: int
    n_minor: int
    hwe_p_value: float | None
    missing_p_value: float | None
    segregation_p_value: float | None
    info: float | None
    mendelian_errors: int | None
    flags: str


@dataclass(frozen=True, kw_only=True)
class SubjectQuality(_Row):
    """One subject, by ID or else by row from 1.

    Attributes:
        heterozygosity: The share of autosomal calls; `inbreeding` is 1 less that over the share expected.
        relatives: How many others are duplicates or close relatives.
        mendelian_errors: Of a child whose parents are both in the study.
    """

    subject: str
    family: str | None
    call_rate: float
    heterozygosity: float | None
    inbreeding: float | None
    relatives: int | None
    mendelian_errors: int | None
    flags: str


@dataclass(frozen=True, kw_only=True)
class RelatedPair(_Row):
    """Two subjects who are alike.

    Attributes:
        relation: "duplicate", "first degree" or "second degree".
        concordance, opposite: The shares of their calls that are equal, and opposite homozygotes. A parent
            and child have next to none of those.
        same_family: Whether their family IDs say so, if there are any.
    """

    first: str
    second: str
    relation: str
    kinship: float | None
    concordance: float
    opposite: float
    same_family: bool | None


def _table(kind: type[_Row], rows: Sequence[_Row]) -> pd.DataFrame:
    names = [item.name for item in fields(kind)]
    table = pd.DataFrame({name: [vars(row)[name] for row in rows] for name in names})
    lacking = [name for name in ("maf", "hwe_p_value") if name in table]
    table = table.astype(dict.fromkeys(lacking, float))
    return table.loc[:, table.notna().any() | table.columns.isin(lacking)] if rows else table


@dataclass(frozen=True, kw_only=True, repr=False)
class QCFindings(Stored):
    """The quality of the genotypes. Unlike other results it names subjects, but it holds nobody's trait.

    Attributes:
        mating: "outbred", "intercross", "backcross" or "inbred", which stands for haploid too.
        tested_in: In whom equilibrium was tested, in words; None if in nobody. They are `n_tested`.
        n_trios: The children whose parents are both in the study.
        failed_markers, failed_subjects: Those with any flag. Of duplicates, the one with most calls has none.
        relatives: The closest pairs; `relations` counts all, and is None if none could be told.
        least_kinship: From which a pair is listed; None if only duplicates could be told.
    """

    trait: str | None
    n_samples: int
    n_markers: int
    factors: list[str]
    p_value: float | None
    mating: str
    tested_in: str | None
    n_tested: int
    n_trios: int
    markers: list[MarkerQuality]
    subjects: list[SubjectQuality]
    failed_markers: list[str]
    failed_subjects: list[str]
    relatives: list[RelatedPair]
    relations: dict[str, int] | None
    least_kinship: float | None
    notes: list[str]
    note_codes: list[str]
    provenance: dict[str, Any]

    table_makers: ClassVar = {
        "markers": lambda found: _table(MarkerQuality, found.markers),
        "subjects": lambda found: _table(SubjectQuality, found.subjects),
        "relatives": lambda found: _table(RelatedPair, found.relatives),
    }

    def agreements(self) -> Iterator[tuple[str, bool]]:
        yield "markers", len(self.markers) == self.n_markers > 0
        yield "subjects", len(self.subjects) == self.n_samples > 0
        yield "provenance", {"min_call_rate", "min_p_value"} <= self.provenance["options"].keys()
