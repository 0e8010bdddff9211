"""What `meta` pooled."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from pyfut.methods.effects.result import Term
from pyfut.results.base import Stored, frame
from pyfut.results.records import Factor, Record


@dataclass(frozen=True, kw_only=True)
class StudyEstimate(Record):
    """One study's estimate of a term, as the first study codes it, and its shares of the two weights."""

    study: str
    n_samples: int
    estimate: float | None
    std_error: float | None
    weight: float
    random_weight: float

    def agreements(self) -> Iterator[tuple[str, bool]]:
        yield "estimate", (self.estimate is None) == (self.std_error is None)


@dataclass(frozen=True, kw_only=True)
class PooledTerm(Term):
    """On the link scale. The fields that do not start with `random_` are those of a fixed effect.

    Attributes:
        order: How many factors it is the product of.
        n_studies: Those that have an estimate.
        q, i_squared, tau_squared: Cochran's statistic, and the between-study variance's share and size.
    """

    order: int
    n_studies: int
    random_estimate: float | None = None
    random_std_error: float | None = None
    random_ci_low: float | None = None
    random_ci_high: float | None = None
    random_p_value: float | None = None
    q: float | None = None
    heterogeneity_p_value: float | None = None
    i_squared: float | None = None
    tau_squared: float | None = None
    studies: list[StudyEstimate]


@dataclass(frozen=True, kw_only=True, repr=False)
class MetaFindings(Stored):
    """Several studies' terms, pooled. `p_value` is the fixed effect's of the `leading` one.

    Attributes:
        leading: The first of the products of most factors, among those that have an estimate.
        selected: The `studies` whose data may have chosen the factors.
    """

    trait: str
    measure: str
    n_samples: int
    factors: list[str]
    factor_details: list[Factor]
    p_value: float | None
    leading: str
    studies: list[str]
    selected: list[str]
    terms: list[PooledTerm]
    notes: list[str]
    note_codes: list[str]
    provenance: dict[str, Any]

    def term_table(self) -> pd.DataFrame:
        table = frame(self.terms, without=["studies"])
        return table[list(dict.fromkeys(["term", "contrast", "n_studies", "estimate", "std_error", *table]))]

    table_makers: ClassVar = {
        "terms": term_table,
        "studies": lambda fit: pd.DataFrame(
            {"term": term.term, **one} for term in fit.terms for one in term.studies
        ),
    }

    def agreements(self) -> Iterator[tuple[str, bool]]:
        yield "leading", self.leading in [term.term for term in self.terms if term.estimate is not None]
        yield "studies", all([one.study for one in term.studies] == self.studies for term in self.terms)
        yield "provenance", "between" in self.provenance["options"]
