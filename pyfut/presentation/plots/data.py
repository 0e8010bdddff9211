"""What a plot shows, worked out once for matplotlib and for R's ggplot2."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from inspect import signature
from math import ceil, floor, prod
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import InputError, OptionError, counted, listing, suggestion
from pyfut.options.kinds import first_or_chosen
from pyfut.presentation.plots.facets import Facet, Recorded
from pyfut.presentation.wording import first_few, joined, p_text, place_text
from pyfut.results.base import Analysis, Grouped
from pyfut.results.records import Factor

MOST_GROUPS, MOST_LINES, MOST_POSITIONS = 81, 12, 40
HIGHEST_ORDER, MOST_CELLS = 4, 400
MOST_CURVES, _MOST_BANDS, _MOST_TIMES = 9, 4, 7
_ON_DRAWN_CALLS = "Missing calls were drawn at random, and are counted."
_COUNT_ROW = 0.065
Offered = dict[str, Callable[..., "PlotData"]]


class NothingToPlot(InputError):
    """The result does not hold what this kind of plot shows."""

    code = "nothing-to-plot"


@dataclass(frozen=True)
class PlotData:
    """`painter` names the function that draws `rows`, in either language. Positions count from 0."""

    painter: str
    rows: pd.DataFrame
    x_label: str = ""
    y_label: str = ""
    factors: Sequence[Factor] = ()  # The column `level_0` is about the first, and so on.
    limits: tuple[float, float] | None = None  # Of the axis of values.
    reference: float | None = None  # A line across that axis.
    reference_label: str = ""
    note: str = ""
    layers: dict[str, pd.DataFrame] = field(default_factory=dict)  # What is drawn beside the rows.
    legend_title: str = ""
    remark: str = ""  # What a caption must say of these data.


def lacking(what: str) -> NothingToPlot:
    return NothingToPlot(
        f"This result was saved by an earlier pyfut, which kept no {what}. Run the analysis again."
    )


def plot_data(result: Any, offered: Offered, kind: str | None = None, **options: Any) -> PlotData:
    """One of the `offered` kinds: by default the first or, if that has nothing to show, the groups."""
    compute = offered[first_or_chosen("kind", kind, offered)]
    known = list(signature(compute).parameters)[1:]
    for name in options.keys() - known:
        raise OptionError(f"This plot has no option `{name}`.{suggestion(name, [*known, 'title', 'size'])}")
    try:
        return compute(result, **options)
    except NothingToPlot:
        if kind is not None or options or "groups" not in offered:
            raise
        return offered["groups"](result)


def groups(result: Grouped, scale: str | None = None) -> PlotData:
    return groups_of_cohorts(result, {"": Recorded.of(result)}, scale)


def interaction(result: Grouped, scale: str | None = None, factors: list[str] | None = None) -> PlotData:
    return interaction_in_cohorts(result, {"": Recorded.of(result)}, scale, factors)


def groups_of_cohorts(result: Grouped, cohorts: dict[str, Recorded], scale: str | None) -> PlotData:
    """The first cohort decides which groups are shown, and the `position` of each."""
    if not result.factors:
        raise NothingToPlot("The model is empty, so it has no groups to plot.")
    on_trait = _is_on_trait(result, scale)
    facets = {name: cohort.group_facet(result, on_trait) for name, cohort in cohorts.items()}
    every = sorted(next(iter(facets.values())).portrait.cells, key=lambda cell: -cell.size)
    shown = sorted(every[:MOST_GROUPS], key=lambda cell: np.inf if cell.mean is None else -cell.mean)
    factors = result.factor_details[: len(shown[0].levels)]
    labels = {str(group.levels): group.label for group in next(iter(cohorts.values())).groups}
    size_of = [{str(cell.levels): cell.size for cell in facet.portrait.cells} for facet in facets.values()]
    table = pd.DataFrame({"key": [str(cell.levels) for cell in shown], "position": range(len(shown))})
    table["label"] = table["key"].map(labels)
    table["sizes"] = [" / ".join(f"{size.get(key, 0):,}" for size in size_of) for key in table["key"]]
    occurring = [{level for cell in every for level in cell.levels[at]} for at in range(len(factors))]
    for at, factor in enumerate(factors):
        table[f"level_{at}"] = [_levels_text(factor, cell.levels[at], occurring[at]) for cell in shown]
    points = _points(facets)
    rows = points.assign(key=points.pop("levels").map(str)).merge(table, on="key").drop(columns="key")
    return PlotData(
        "groups",
        rows,
        f"{_axis_name(result, facets, on_trait)} (95%\N{NO-BREAK SPACE}interval)",
        factors=factors,
        limits=_limits(rows),
        reference=points["offset"][0],
        note=f"The {len(shown)} largest of {len(every):,} groups" if len(shown) < len(every) else "",
        remark=_remark(result, facets),
    )


def interaction_in_cohorts(
    result: Grouped, cohorts: dict[str, Recorded], scale: str | None, names: list[str] | None
) -> PlotData:
    """The factor with more levels comes first, and runs along the axis. Empty levels are left out."""
    names, on_trait = names or result.factors[:2], _is_on_trait(result, scale)
    if len(names) < 2:
        raise NothingToPlot(
            "An interaction plot needs a model of two or more factors, or `factors` and `data`."
        )
    found = {name: cohort.pair_facet(result, on_trait, names) for name, cohort in cohorts.items()}
    if not (facets := {name: facet for name, facet in found.items() if facet and facet.portrait.cells}):
        held = listing(" x ".join(portrait.names) for portrait in result.pair_portraits)
        raise NothingToPlot(
            f"This result holds no means for {' x '.join(names)}{f' (it has {held})' if held else ''}. "
            "Give `data`, and leave out `scale`, to show any two factors."
        )
    rows, details = _points(facets), next(iter(facets.values())).portrait.factors
    levels = np.array(rows.pop("levels").tolist())[..., 0].T
    present = [np.unique(row, return_inverse=True) for row in levels]
    order, factors = sorted((0, 1), key=lambda at: -len(present[at][0])), []
    for place, at in enumerate(order):
        factors.append(replace(details[at], labels=[details[at].labels[level] for level in present[at][0]]))
        rows[f"level_{place}"] = present[at][1]
    if len(factors[0].labels) > MOST_POSITIONS or len(factors[1].labels) > MOST_LINES:
        raise NothingToPlot('These factors have too many levels for this plot. Try `kind="groups"`.')
    # The cells' sizes stand in rows below the means, one for each line.
    (low, high), n_lines = _limits(rows), len(factors[1].labels)
    step = (high - low) * _COUNT_ROW
    rows["count"], rows["count_at"] = rows["size"].map("{:,}".format), low - step * (rows["level_1"] + 0.5)
    return PlotData(
        "interaction",
        rows,
        factors[0].name + place_text(factors[0]),
        _axis_name(result, facets, on_trait),
        factors,
        (low - step * (n_lines + 0.3), high),
        layers={"ticks": pd.DataFrame({"y": round_numbers(low, high)})},
        note="(means rounded for privacy)"
        if any(facet.portrait.rounded for facet in facets.values())
        else "",
        legend_title=factors[1].name + place_text(factors[1]),
        remark=_remark(result, facets),
    )


def _is_on_trait(result: Grouped, scale: str | None) -> bool:
    scales = ("trait", "score") if result.has_residual_scores else ("score",)
    return first_or_chosen("scale", scale, scales) == "trait"


def _score_name(result: Grouped) -> str:
    if result.outcomes:
        return f"combined score for {'' if result.is_joint else 'the classes of '}{result.trait}"
    name = f"score for {result.trait}{' within families' if result.transmission else ''}"
    if result.event:
        return f"{name} (higher: earlier events)"
    return f"{name} (higher grades)" if result.levels else name


def on_combined_score(result: Grouped) -> str:
    if not result.outcomes:
        return ""
    weights = joined(first_few([f"{one.name} {one.weight:z.2f}" for one in result.outcomes]))
    return f"The combined score adds the standardised scores with these weights: {weights}."


def _axis_name(result: Grouped, facets: dict[str, Facet], on_trait: bool) -> str:
    if not on_trait:
        return f"Mean {_score_name(result)}"
    name = f"Share of cases ({result.trait})" if result.case else f"Mean {result.trait}"
    name += ", rank-normal" if result.provenance["options"].get("rank_normal") else ""
    return name + (", adjusted" if all(facet.is_adjusted for facet in facets.values()) else "")


def _remark(result: Grouped, facets: dict[str, Facet]) -> str:
    cells = [cell for facet in facets.values() for cell in facet.portrait.cells]
    remarks = {
        on_combined_score(result): bool(result.outcomes),
        "Sizes count the offspring, and means any pseudo-siblings too.": bool(result.transmission),
        _ON_DRAWN_CALLS: _counts_drawn_calls(result)
        and not all(facet.is_observed for facet in facets.values()),
        f"A group {'that rests on' if result.transmission else 'of'} one or two subjects has no mean.": any(
            cell.mean is None for cell in cells
        ),
        "Hollow points are blended with other groups, for privacy.": any(
            cell.pooled and cell.mean is not None for cell in cells
        ),
        "Exact means need the data.": any(one.portrait.rounded for one in facets.values()),
    }
    return " ".join(text for text, applies in remarks.items() if applies)


def _points(facets: dict[str, Facet]) -> pd.DataFrame:
    """A row for each cell of each cohort. `offset` was added to its figures."""
    every = pd.DataFrame(
        {**cell, "series": name, "offset": facet.offset}
        for name, facet in facets.items()
        for cell in facet.portrait.cells
    )
    rows = every[["series", "levels", "size", "pooled", "offset"]].copy()
    for column, own in (("value", "mean"), ("low", "ci_low"), ("high", "ci_high")):
        rows[column] = every[own].astype(float) + rows["offset"]
    return rows


def _limits(points: pd.DataFrame) -> tuple[float, float]:
    """The wide interval of three subjects may run off the plot, so that the others stay readable."""
    ends = np.append(points[["offset", "value"]], points.loc[points["size"] > 3, ["low", "high"]])
    low, high = np.nanmin(ends), np.nanmax(ends)
    margin = 0.07 * (high - low) or 1
    return float(low - margin), float(high + margin)


def round_numbers(low: float, high: float, most: int = 6) -> list[float]:
    """Ticks for an axis from `low` to `high`."""
    steps = 10 ** np.floor(np.log10((high - low) / most)) * np.array([1, 2, 5, 10])
    step = steps[(high - low) / steps <= most][0]
    return [float(f"{count * step:.12g}") for count in range(ceil(low / step), floor(high / step) + 1)]


def _levels_text(factor: Factor, levels: list[int], occurring: set[int]) -> str:
    labels = [factor.labels[level] for level in levels]
    rest = [factor.labels[level] for level in sorted(occurring - {*levels})]
    if not rest:
        return "any"
    return f"not {', '.join(rest)}" if len(labels) > max(2, len(rest)) else ", ".join(labels)


def cells(result: Grouped) -> PlotData:
    factors, filled = result.factor_details, result.groups
    if not filled or filled[0].high_risk is None:
        raise NothingToPlot("Only a GMDR model has a grid of cells.")
    if len(factors) > HIGHEST_ORDER or prod(len(factor.labels) for factor in factors) > MOST_CELLS:
        most = f"{HIGHEST_ORDER} factors and {MOST_CELLS} cells"
        raise NothingToPlot(f'The grid holds up to {most}. Try `kind="groups"`.')
    levels = pd.DataFrame([level for (level,) in cell.levels] for cell in filled).add_prefix("level_")
    rows = levels.join(pd.DataFrame(filled)[["positive", "negative", "high_risk"]])
    remark = "The sums include any missing calls, which were drawn." if result.left_out.drawn_calls else ""
    name = f"Summed {_score_name(result)}"
    if result.transmission:
        remark = "Within families only the difference of a cell's two bars is its own."
    remark = f"{remark} {on_combined_score(result)}".strip()
    return PlotData("cells", rows, y_label=name, factors=factors, remark=remark)


def survival(result: Grouped) -> PlotData:
    """The largest groups, the worst first. `at_risk` has their numbers at some of the times."""
    if not result.event:
        raise NothingToPlot("Only a time to an event has survival curves.")
    if result.transmission:
        raise NothingToPlot("Curves would compare between families, and this analysis was within them.")
    if not (every := [curve for curve in result.survival_curves if len(curve.times) > 1]):
        raise NothingToPlot("No group is large enough for a survival curve.")
    curves = sorted(every, key=lambda curve: -curve.size)[:MOST_CURVES]
    shortest = min(len(curve.times) for curve in curves)
    curves.sort(key=lambda curve: sum(curve.survival[:shortest]))
    rows = pd.concat(
        pd.DataFrame({"x": one.times, "y": one.survival, "low": one.ci_low, "high": one.ci_high}).assign(
            series=one.label, position=at, count=[f"{count:,}" for count in one.at_risk]
        )
        for at, one in enumerate(curves)
    ).reset_index(drop=True)
    times = np.unique(rows["x"])
    at_risk = rows[rows["x"].isin(times[:: -(-len(times) // _MOST_TIMES)])].reset_index(drop=True)
    remark = "Bands are 95% intervals that take no account of the search."
    if len(curves) > _MOST_BANDS:
        rows, remark = rows.assign(low=np.nan, high=np.nan), ""
    if len(curves) < len(result.groups):
        remark += f" These are {len(curves)} of {len(result.groups):,} groups: the largest that may be shown."
    if _counts_drawn_calls(result):
        remark += f" {_ON_DRAWN_CALLS}"
    name, layers = f"Share free of {result.event}", {"at_risk": at_risk}
    return PlotData(
        "survival", rows, result.trait, name, limits=(0, 1.02), layers=layers, remark=remark.strip()
    )


def _counts_drawn_calls(result: Grouped) -> bool:
    """Whether the model's groups hold any."""
    if result.group_portrait is None or result.transmission:
        return bool(result.left_out.drawn_calls)
    return sum(cell.size for cell in result.group_portrait.cells) < sum(one.size for one in result.groups)


def null(result: Analysis) -> PlotData:
    if (drawn := result.null) is None:
        raise NothingToPlot("This result's p-value, if any, did not come from `permutations`.")
    rows = pd.DataFrame({"low": drawn.edges[:-1], "high": drawn.edges[1:], "count": drawn.counts})
    rows["series"] = counted(result.permutations, "shuffle")
    name = drawn.statistic[:1].upper() + drawn.statistic[1:]
    label = f"Observed (p = {p_text(result.p_value)})"
    return PlotData("null", rows, name, "Permutations", reference=drawn.observed, reference_label=label)
