"""A result's tables as people read them: named columns and rounded cells."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import floor, log10

from pyfut.presentation.wording import number
from pyfut.results.base import Grouped
from pyfut.results.records import Factor, Group

_WORD_COLUMNS = (
    *("Group", "Split", "Factors", "Pair", "Contrast", "Marker", "Coding", "Term", "Risk"),
    *("Factor", "Kind", "Levels", "Counted allele", "Chromosome", "Chromosomes", "Adds on", "Locus"),
    *("Trait name", "Confirmed"),
)


@dataclass(frozen=True)
class Exhibit:
    """The report shows every row; the summary at most `summary_rows`."""

    title: str
    rows: list[dict[str, str]]
    note: str = ""
    summary_rows: int = 20

    @property
    def columns(self) -> list[str]:
        """Those that hold anything."""
        return [name for name in self.rows[0] if any(row[name] for row in self.rows)]


def holds_words(column: str) -> bool:
    return column in _WORD_COLUMNS


def _decimals(values: Iterable[float]) -> int:
    """The decimals that give the largest of a column's values three digits."""
    return max(0, 2 - floor(log10(max(map(abs, values), default=0) or 1)))


def group_table(result: Grouped, discovery: Sequence[Group] = ()) -> Exhibit:
    places = _decimals(group.mean for group in result.groups)
    trait_places = max(places, _decimals(group.trait_mean for group in result.groups))
    share = "Cases" if result.case else "Events" if result.event else None
    earlier = {group.label: group.mean for group in discovery}

    def score(value: float | None) -> str:
        return "" if value is None else f"{value:z,.{places}f}"

    def row(group: Group) -> dict[str, str]:
        return {
            "Group": group.label,
            "Size": f"{group.size:,}",
            share or "Trait": f"{group.trait_mean:.1%}"
            if share
            else f"{group.trait_mean:z,.{trait_places}f}",
            "Score": ("~" if group.pooled else "") + score(group.mean),
            "95% interval": ""
            if group.ci_low is None
            else f"{score(group.ci_low)} to {score(group.ci_high)}",
            "Discovery": score(earlier.get(group.label)),
            "Risk": {True: "high", False: "low", None: ""}[group.high_risk],
        }

    is_partial = result.groups and len(result.groups[0].levels) < len(result.factors)
    note = "Group means, over the first two factors." if is_partial else "Group means."
    if result.has_residual_scores:
        expected = "what the covariates predict" if result.covariates else "its mean"
        note += f" The score is the trait less {expected}."
    elif result.event or result.levels:
        note += f" A higher score means {'earlier events' if result.event else 'higher grades'}."
    if any(group.pooled for group in result.groups):
        note += (
            " Means marked ~ are blended with others, so that none of one or two subjects can be worked out."
        )
    if discovery:
        note += " Discovery is the score in the first cohort."
    else:
        note += " The intervals come from the data that chose the model, so they overstate the differences."
    return Exhibit("Groups", [row(group) for group in result.groups] if result.factors else [], note)


def factor_table(factors: list[Factor]) -> Exhibit:
    rows = [
        {
            "Factor": factor.name,
            "Kind": factor.kind,
            "Levels": ", ".join(factor.labels),
            "Counted allele": factor.counted or "",
            "Frequency": number(factor.frequency),
            "Chromosome": factor.chromosome or "",
            "Position": f"{factor.base_pairs:,.0f}" if factor.base_pairs else "",
            "cM": f"{factor.centimorgans:.1f}" if factor.centimorgans else "",
        }
        for factor in factors
    ]
    return Exhibit("The model's factors", rows, summary_rows=0)


def variance_explained(
    result: Grouped, caveat: str = ", in the data that chose the model"
) -> tuple[str, str]:
    return "Variance explained", f"{result.r_squared:.1%}{caveat}"
