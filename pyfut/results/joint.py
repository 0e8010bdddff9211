"""What a result says of each trait or class, where it explains several at once."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from pyfut.results.records import Record


@dataclass(frozen=True, kw_only=True)
class Outcome(Record):
    """One of the traits, or one class of a trait.

    Attributes:
        levels: Its grades from the lowest, if it is ordinal.
        weight: Of its standardised score in the one score on which the model's groups are shown.
        spread: The standard deviation of its score.
        r_squared: The share of that score's variance between the groups.
    """

    name: str
    trait: str
    family: str
    case: str | None
    levels: list[str] | None = None
    weight: float
    spread: float
    r_squared: float


def contribution_table(result: Any) -> pd.DataFrame:
    """A row for each trait or class in each of its pairs and loci."""
    findings = [("pair", " x ".join(pair.factors), pair) for pair in result.pairs]
    findings += [("locus", locus.marker, locus) for locus in getattr(result, "loci", ())]
    rows = [
        {"kind": kind, "finding": name, **one.to_dict()}
        for kind, name, record in findings
        for one in record.contributions or ()
    ]
    return pd.DataFrame(rows, columns=["kind", "finding", "outcome", "effect", "std_error", "p_value"])
