"""What one method found for each of many traits."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import MatchError, suggestion
from pyfut.inference.tails import SIGNIFICANT
from pyfut.results.base import Analysis, Stored
from pyfut.results.records import Record

Makers = dict[str, Callable[[Any], pd.DataFrame]]
_ADJUSTED = ("p_value", "tail_p_value", "interaction_p_value", "triple_p_value", "set_pair_p_value")


@dataclass(frozen=True, kw_only=True)
class RefusedTrait(Record):
    """A trait that could not be analysed, with the error that it gives alone, less any subject's data."""

    trait: str
    code: str
    reason: str


@dataclass(frozen=True, kw_only=True, repr=False)
class TraitsFindings(Stored):
    """One analysis of each of the `traits`. A trait's name gives its result, as a field's gives the field.

    Attributes:
        analysis: The method of the `results`.
        p_value: The smallest of theirs, adjusted for their number.
        results, refused: Each trait is in one of these, in the order of `traits`.
    """

    analysis: str
    traits: list[str]
    p_value: float | None
    results: list[Analysis]
    refused: list[RefusedTrait]
    provenance: dict[str, Any]

    def agreements(self) -> Iterator[tuple[str, bool]]:
        yield "results", {result.method for result in self.results} == {self.analysis}
        names = [*(result.trait for result in self.results), *(one.trait for one in self.refused)]
        yield "traits", sorted(names) == sorted(set(self.traits))
        yield "provenance", self.provenance.keys() == self.results[0].provenance.keys()

    def __getitem__(self, name: str) -> Any:
        if name in self:
            return super().__getitem__(name)
        for result in self.results:
            if result.trait == name:
                return result
        for refusal in self.refused:
            if refusal.trait == name:
                raise MatchError(f"The trait {name!r} was not analysed. {refusal.reason}")
        raise KeyError(f"There is no trait or field {name!r}.{suggestion(str(name), self.traits)}")

    @property
    def shared_notes(self) -> list[str]:
        first, *others = self.results
        return [note for note in first.notes if all(note in other.notes for other in others)]

    @property
    def notes(self) -> list[str]:
        """Those that all traits share, and then each trait's own under its name."""
        shared = self.shared_notes
        own = [f"{one.trait}: {note}" for one in self.results for note in one.notes if note not in shared]
        return [*shared, *own, *(f"{one.trait} was not analysed. {one.reason}" for one in self.refused)]

    @property
    def table_makers(self) -> Makers:  # type: ignore[override]
        return table_makers_for(self.results[0].table_makers)

    def summary_rows(self) -> list[dict[str, Any]]:
        """For each trait that was analysed. What its method does not give is None."""
        given = {name: [getattr(result, name, None) for result in self.results] for name in _ADJUSTED}
        # An estimate competes with the other traits' exact p-values.
        pairs = zip(given["tail_p_value"], given["p_value"], strict=True)
        adjusted = {name: holm(values) for name, values in given.items()}
        adjusted["tail_p_value"] = holm([estimate or exact for estimate, exact in pairs])
        rows = []
        for at, result in enumerate(self.results):
            row: dict[str, Any] = {
                "trait": result.trait,
                "family": result.family,
                "n_samples": result.n_samples,
            }
            for name, values in given.items():
                row |= {name: values[at], f"adjusted_{name}": values[at] and adjusted[name][at]}
            loci, pairs_found = getattr(result, "loci", None), getattr(result, "pairs", None)
            rows.append(
                row
                | {
                    "interacting": getattr(result, "interacting", None),
                    "triples_interacting": _verdict(getattr(result, "triples", [])),
                    "sets_interacting": _verdict(getattr(result, "set_pairs", [])),
                    "n_loci": None if loci is None else _n_significant(loci),
                    "n_interacting_pairs": None if pairs_found is None else _n_significant(pairs_found),
                    "r_squared": getattr(result, "r_squared", None),
                    "heritability": result.heritability,
                    "factors": result.factors,
                    "confirmed_factors": result.confirmed_factors,
                }
            )
        return rows


def _verdict(findings: list[Any]) -> str | None:
    verdicts = {one.interacting for one in findings}
    return next((one for one in ("yes", "scale-dependent", "no") if one in verdicts), None)


def _n_significant(findings: list[Any]) -> int:
    return sum(one.p_value is not None and one.p_value <= SIGNIFICANT for one in findings)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's adjustment, which holds however the tests are correlated, over those that have a p-value."""
    tested = np.array([p_value for p_value in p_values if p_value is not None], float)
    order, adjusted = np.argsort(tested, kind="stable"), np.empty(len(tested))
    adjusted[order] = np.maximum.accumulate(tested[order] * np.arange(len(tested), 0, -1)).clip(max=1)
    each = iter(adjusted.tolist())
    return [None if p_value is None else next(each) for p_value in p_values]


def table_makers_for(own: Mapping[str, Any]) -> Makers:
    """The summary, and then each of a method's `own` tables for all traits."""
    return {"traits": _summary} | {name: partial(_stacked, name) for name in own}


def _summary(findings: TraitsFindings) -> pd.DataFrame:
    rows = [
        {name: ", ".join(value) if isinstance(value, list) else value for name, value in row.items()}
        for row in findings.summary_rows()
    ]
    rows += [{"trait": one.trait, "refused": one.reason} for one in findings.refused]
    table = pd.DataFrame(rows).set_index("trait").loc[findings.traits].reset_index()
    table = table.astype(dict.fromkeys(_counts(table), "Int64" if findings.refused else "int64"))
    is_kept = table.notna().any() | table.columns.isin(["p_value", "adjusted_p_value"])
    return table.loc[:, is_kept].astype({"p_value": float, "adjusted_p_value": float})


def _counts(table: pd.DataFrame) -> list[str]:
    return [
        str(name) for name, column in table.items() if str(name).startswith("n_") and column.notna().any()
    ]


def _stacked(name: str, findings: TraitsFindings) -> pd.DataFrame:
    parts = [result.to_frame(name) for result in findings.results]
    table = pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
    table.insert(0, "trait", np.repeat([one.trait for one in findings.results], list(map(len, parts))))
    return table
