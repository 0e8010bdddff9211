"""A result's tables as people read them: named columns and rounded cells."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import floor, log10

from pyfut.presentation.within_families import family_counts, on_family_groups
from pyfut.presentation.wording import number
from pyfut.results.base import Grouped
from pyfut.results.joint import Outcome
from pyfut.results.records import Factor, Group

_WORD_COLUMNS = (
    *("Group", "Split", "Factors", "Pair", "Contrast", "Marker", "Coding", "Term", "Risk"),
    *("Factor", "Kind", "Levels", "Counted allele", "Chromosome", "Chromosomes", "Adds on", "Locus"),
    *("Trait name", "Confirmed", "Study", "Flags", "Class", "Finding"),
)
_FEW_FACTORS = 8


@dataclass(frozen=True)
class Exhibit:
    """The summary shows at most `summary_rows`, and the report every row.

    If it lists tests, the first `n_found` rows hold the findings: a report leads with them.
    """

    title: str
    rows: list[dict[str, str]]
    note: str = ""
    summary_rows: int = 20
    n_found: int | None = None

    @property
    def columns(self) -> list[str]:
        """Those that hold anything."""
        return [name for name in self.rows[0] if any(row[name] for row in self.rows)]


def holds_words(column: str) -> bool:
    return column in _WORD_COLUMNS


def _decimals(values: Iterable[float]) -> int:
    """The decimals that give the largest of a column's values three digits."""
    return max(0, 2 - floor(log10(max(map(abs, values), default=0) or 1)))


def _mean_text(outcome: Outcome, mean: float) -> str:
    is_share = outcome.case or outcome.family == "multinomial"
    return f"{mean:z.0%}" if is_share else f"{mean:z,.{_decimals([10 * outcome.spread])}f}"


def group_table(result: Grouped, discovery: Sequence[Group] = ()) -> Exhibit:
    places = _decimals(group.mean for group in result.groups)
    trait_places = max(places, _decimals(group.trait_mean for group in result.groups))
    share = "Cases" if result.case else "Events" if result.event else None
    earlier = {group.label: group.mean for group in discovery}
    cells = result.group_portrait.cells if result.group_portrait else []
    observed = {str(cell.levels): cell.size for cell in cells}
    is_short = bool(cells) and sum(observed.values()) < sum(group.size for group in result.groups)

    def score(value: float | None) -> str:
        return "" if value is None else f"{value:z,.{places}f}"

    def means(group: Group) -> dict[str, str]:
        if group.trait_means:
            # The space keeps a name apart from those of the other columns.
            each = zip(result.outcomes, group.trait_means, strict=True)
            return {f" {one.name}": _mean_text(one, mean) for one, mean in each}
        if share:
            return {share: f"{group.trait_mean:.1%}"}
        return {"Grade" if result.levels else "Trait": f"{group.trait_mean:z,.{trait_places}f}"}

    def row(group: Group) -> dict[str, str]:
        return {
            "Group": group.label,
            "Size": f"{group.size:,}",
            "Observed": f"{observed.get(str(group.levels), 0):,}" if is_short else "",
            **(family_counts(result, group) if result.transmission else means(group)),
            "Score": ("~" if group.pooled else "") + score(group.mean),
            "95% interval": ""
            if group.ci_low is None
            else f"{score(group.ci_low)} to {score(group.ci_high)}",
            "Discovery": score(earlier.get(group.label)),
            "Risk": {True: "high", False: "low", None: ""}[group.high_risk],
        }

    is_partial = result.groups and len(result.groups[0].levels) < len(result.factors)
    note = "Group means, over the first two factors." if is_partial else "Group means."
    note += on_family_groups(result) if result.transmission else ""
    if result.has_residual_scores:
        expected = "what the covariates predict" if result.covariates else "its mean"
        if result.scores_lack_exposures:
            sources = "covariates and the exposures" if result.covariates else "exposures"
            expected = f"what the {sources} predict"
        note += f" The score is the trait less {expected}."
    elif result.outcomes:
        note += " The score is the combined one, below."
    elif result.event:
        note += " A higher score means earlier events."
    elif result.levels:
        note += " A higher score means higher grades."
        note += "" if result.transmission else " Grades count from 0, for the lowest."
    if is_short and result.transmission:
        note += " Observed counts the offspring whose families have every call; the others add nothing."
    elif is_short:
        note += " Observed counts the subjects who have every call; the others' were drawn."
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
    return Exhibit(
        "The model's factors", rows, summary_rows=0, n_found=0 if len(rows) > _FEW_FACTORS else None
    )


def variance_explained(
    result: Grouped, caveat: str = ", in the data that chose the model"
) -> tuple[str, str]:
    of_what = ""
    if not result.has_residual_scores:
        of_what = " for the combined score" if result.outcomes else " for the scores"
    return "Variance explained", f"{result.r_squared:.1%}{of_what}{caveat}"
