"""What a plot shows, worked out once for matplotlib and for R's ggplot2."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from inspect import signature
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import InputError, OptionError, counted, suggestion
from pyfut.options.kinds import first_or_chosen
from pyfut.presentation.wording import p_text
from pyfut.results.base import Analysis, Grouped
from pyfut.results.records import Factor, Group

MOST_GROUPS, MOST_LINES, MOST_POSITIONS = 81, 12, 40
HIGHEST_ORDER, MOST_CELLS = 4, 400
Cohorts = dict[str, list[Group]]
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
    return groups_of_cohorts(result, {"": result.groups}, {"": result.pair_cells}, scale)


def interaction(result: Grouped, scale: str | None = None) -> PlotData:
    return interaction_in_cohorts(result, {"": result.pair_cells}, scale)


def groups_of_cohorts(result: Grouped, cohorts: Cohorts, pair_cells: Cohorts, scale: str | None) -> PlotData:
    """The first cohort decides which groups are shown, and the `position` of each."""
    if not result.factors:
        raise NothingToPlot("The model is empty, so it has no groups to plot.")
    every = next(iter(cohorts.values()))
    shown = sorted(sorted(every, key=lambda group: -group.size)[:MOST_GROUPS], key=lambda group: -group.mean)
    factors = result.factor_details[: len(shown[0].levels)]
    size_of = [{group.label: group.size for group in some} for some in cohorts.values()]
    table = pd.DataFrame({"label": [group.label for group in shown], "position": range(len(shown))})
    table["sizes"] = [" / ".join(f"{size.get(group.label, 0):,}" for size in size_of) for group in shown]
    for at, factor in enumerate(factors):
        table[f"level_{at}"] = [_levels_text(factor, group.levels[at]) for group in shown]
    points, name = _points(result, cohorts, pair_cells, scale)
    note = f"The {len(shown)} largest of {len(every):,} groups" if len(shown) < len(every) else ""
    rows, name = points.merge(table, on="label"), f"{name} (95%\N{NO-BREAK SPACE}interval)"
    return PlotData("groups", rows, name, "", factors, _limits(points), points["offset"][0], note=note)


def interaction_in_cohorts(result: Grouped, cohorts: Cohorts, scale: str | None) -> PlotData:
    """The factor with more levels comes first, and runs along the axis."""
    if len(result.factor_details) < 2:
        raise NothingToPlot("An interaction plot needs a model of two or more factors.")
    order = sorted((0, 1), key=lambda at: -len(result.factor_details[at].labels))
    on_axis, on_lines = factors = [result.factor_details[at] for at in order]
    if len(on_axis.labels) > MOST_POSITIONS or len(on_lines.labels) > MOST_LINES:
        raise NothingToPlot('These factors have too many levels for this plot. Try `kind="groups"`.')
    rows, name = _points(result, cohorts, cohorts, scale)
    for place, at in enumerate(order):
        rows[f"level_{place}"] = [cell.levels[at][0] for cells in cohorts.values() for cell in cells]
    return PlotData("interaction", rows, on_axis.name, name, factors, _limits(rows))


def _points(result: Grouped, drawn: Cohorts, cells: Cohorts, scale: str | None) -> tuple[pd.DataFrame, str]:
    """A row for each group of each cohort, and the name of the axis. `offset` was added to the scores."""
    options, name = result.provenance["options"], f"Mean score for {result.trait}"
    scales = ("trait", "score") if result.has_residual_scores else ("score",)
    offsets = dict.fromkeys(drawn, 0.0)
    if first_or_chosen("scale", scale, scales) == "trait":
        for cohort, some in cells.items():
            expected = [cell.trait_mean - cell.mean for cell in some]
            offsets[cohort] = np.average(expected, weights=[cell.size for cell in some])
        name = f"Share of cases ({result.trait})" if result.case else f"Mean {result.trait}"
        name += ", rank-normal" if options.get("rank_normal") else ""
        name += ", adjusted" if result.is_adjusted else ""
    every = pd.DataFrame({**group, "series": cohort} for cohort in drawn for group in drawn[cohort])
    rows = every[["series", "label", "size"]].assign(offset=every["series"].map(offsets))
    for column, score in (("value", "mean"), ("low", "ci_low"), ("high", "ci_high")):
        rows[column] = every[score].astype(float) + rows["offset"]
    return rows, name


def _limits(points: pd.DataFrame) -> tuple[float, float] | None:
    """The wide interval of two or three subjects may run off the plot, so that the others stay readable."""
    ends = np.append(points[["offset", "value"]], points.loc[points["size"] > 3, ["low", "high"]])
    margin = 0.07 * np.ptp(ends)
    return (float(ends.min() - margin), float(ends.max() + margin)) if margin else None


def _levels_text(factor: Factor, levels: list[int]) -> str:
    labels = [factor.labels[level] for level in levels]
    rest = [label for label in factor.labels if label not in labels]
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
    return PlotData("cells", rows, y_label=f"Summed scores of {result.trait}", factors=factors)


def null(result: Analysis) -> PlotData:
    if (drawn := result.null) is None:
        raise NothingToPlot("This result's p-value, if any, did not come from `permutations`.")
    rows = pd.DataFrame({"low": drawn.edges[:-1], "high": drawn.edges[1:], "count": drawn.counts})
    rows["series"] = counted(result.permutations, "shuffle")
    name = drawn.statistic[:1].upper() + drawn.statistic[1:]
    label = f"Observed (p = {p_text(result.p_value)})"
    return PlotData("null", rows, name, "Permutations", reference=drawn.observed, reference_label=label)
