"""A model's groups: their means in one cohort or two, and GMDR's grid of cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from pyfut.presentation.plots import style
from pyfut.presentation.plots.data import PlotData
from pyfut.presentation.plots.style import FONT_SIZE, extent, wrapped
from pyfut.results.records import Factor

_PLOT_INCHES = 3.6
_GAP, _BAR_WIDTH, _TALLEST_BAR = 0.25, 0.3, 0.72
_SHADES = {True: "#c9c9c9", False: "#f3f3f3", None: "white"}


def groups(data: PlotData) -> Figure:
    """One row for each group: its levels, its mean with an interval, and its size."""
    rows, cohorts = data.rows.groupby("position").first(), data.rows.groupby("series", sort=False)
    levels = [
        [wrapped(factor.name, 16), *(wrapped(text, 22, 2) for text in rows[f"level_{at}"])]
        for at, factor in enumerate(data.factors)
    ]
    sizes = [["n", *rows["sizes"]]]
    left, right = (sum(_column_widths(columns)) for columns in (levels, sizes))
    text_height = max(extent(column[1:])[1] for column in levels)
    row_height = text_height + (0.2 if len(rows) <= 12 else 0.04) + 0.06 * (len(cohorts) - 1)
    margins = 0.7 + extent([column[0] for column in levels])[1] + 0.3 * (len(cohorts) - 1)
    figure = style.new_figure(left + _PLOT_INCHES + right + 0.2, row_height * len(rows) + margins)
    names, axes, counts = figure.subplots(1, 3, sharey=True, width_ratios=[left, _PLOT_INCHES, right])
    _write_columns(names, levels)
    _write_columns(counts, sizes)

    handles = []
    for index, (_, shown) in enumerate(cohorts):
        heights = shown["position"] + 0.36 * (index - (len(cohorts) - 1) / 2)
        look = style.series(index)
        handles.append(axes.errorbar(shown["value"], heights, xerr=_reach(shown), ls="", lw=1.3, **look))
        _hollow(axes, shown["value"], heights, shown["pooled"], look)
    axes.axvline(data.reference or 0, zorder=1, **style.REFERENCE)
    axes.set(xlim=data.limits)
    for panel in (names, axes, counts):
        style.stripe(panel, len(rows))
    style.finish(axes, f"{wrapped(data.x_label, 46)}\n{data.note}".rstrip())
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], prune="both"))
    if (ticks := data.layers.get("ticks")) is not None:
        axes.set_xticks(ticks["x"], ticks["label"])
    axes.set(yticks=[], ylim=(len(rows) - 0.5, -0.5))
    figure.set_layout_engine("constrained", wspace=0, w_pad=0)
    if len(cohorts) > 1:
        style.legend(figure, handles, [name for name, _ in cohorts])
    return figure


def _reach(rows: pd.DataFrame) -> np.ndarray:
    return np.abs([rows["value"] - rows["low"], rows["high"] - rows["value"]])


def _hollow(axes: Axes, xs: pd.Series, ys: pd.Series, is_pooled: pd.Series, look: dict[str, Any]) -> None:
    axes.plot(xs[is_pooled], ys[is_pooled], ls="", mfc="white", zorder=3, **look)


def _column_widths(columns: list[list[str]]) -> list[float]:
    return [extent(column)[0] + 0.25 for column in columns]


def _write_columns(axes: Axes, columns: list[list[str]]) -> None:
    widths = np.array(_column_widths(columns))
    for x, (heading, *cells) in zip(widths.cumsum() - widths / 2, columns, strict=True):
        font: dict[str, Any] = {"ha": "center", "fontsize": FONT_SIZE}
        place: dict[str, Any] = {"xytext": (0, 4), "textcoords": "offset points", "annotation_clip": False}
        axes.annotate(heading, (x, -0.5), va="bottom", fontweight="bold", **place, **font)
        for row, cell in enumerate(cells):
            axes.text(x, row, cell, va="center", in_layout=False, **font)
    axes.set_xlim(0, widths.sum())
    axes.set_axis_off()


def interaction(data: PlotData) -> Figure:
    """The means over one factor, with a line for each level of the other: parallel without interaction."""
    (on_axis, on_lines), cohorts = data.factors, data.rows.groupby("series", sort=False)
    ticks = [wrapped(label, 12) for label in on_axis.labels]
    title, names = wrapped(data.legend_title, 20), [wrapped(label, 16, 2) for label in on_lines.labels]
    width = len(cohorts) * max(2.9, len(ticks) * (extent(ticks)[0] + 0.1)) + 1.5 + extent([title, *names])[0]
    x_label = f"{wrapped(data.x_label, 36)}\n{data.note}".rstrip()
    figure = style.new_figure(width, 2.9 + 0.17 * len(names) + extent(ticks)[1] + extent([x_label])[1])
    panels = figure.subplots(1, len(cohorts), sharey=True, squeeze=False)[0]
    for axes, (cohort, rows) in zip(panels, cohorts, strict=True):
        handles = []
        for line in range(len(names)):
            cells, look = rows[rows["level_1"] == line].sort_values("level_0"), style.series(line)
            xs = cells["level_0"] + 0.24 * (line - (len(names) - 1) / 2) / len(names)
            handles += axes.plot([], [], **look)
            axes.errorbar(
                xs.to_numpy(), cells["value"].to_numpy(), _reach(cells), lw=1.5, elinewidth=1, **look
            )
            _hollow(axes, xs, cells["value"], cells["pooled"], look)
            for x, y, count in cells[["level_0", "count_at", "count"]].itertuples(index=False):
                axes.text(x, y, f"n = {count}", color=look["color"], size=FONT_SIZE - 1.5, **style.CENTRED)
        axes.set_xticks(range(len(ticks)), ticks)
        axes.set_xlim(-0.45, len(ticks) - 0.55)
        axes.set_title(cohort, fontsize=FONT_SIZE + 1, fontweight="bold")
        style.finish(axes, x_label, wrapped(data.y_label, 36) if axes is panels[0] else "")
    panels[0].set(yticks=data.layers["ticks"]["y"], ylim=data.limits)
    style.legend(figure, handles, names, title)
    return figure


def cells(data: PlotData) -> Figure:
    """Each cell's sums of positive and of negative scores, on a shade that shows its risk."""
    factors = data.factors
    sizes = [len(factor.labels) for factor in factors] + [1, 1, 1]
    # The first two factors run across and down within a block, and the next two do so between blocks.
    xs = [outer * (sizes[0] + _GAP) + inner for outer in range(sizes[2]) for inner in range(sizes[0])]
    ys = [outer * (sizes[1] + _GAP) + inner for outer in range(sizes[3]) for inner in range(sizes[1])]
    side = 1.0 if len(factors) <= 2 else 0.72
    figure = style.new_figure(max(5.2, side * (xs[-1] + 1) + 1.4), side * (ys[-1] + 1) + 1.4)
    axes = figure.subplots()
    filled = {}
    for cell in data.rows.itertuples(index=False):
        levels = [*cell[: len(factors)], 0, 0, 0]
        filled[xs[levels[2] * sizes[0] + levels[0]], ys[levels[3] * sizes[1] + levels[1]]] = cell
    shades = {(x, y): filled[x, y].high_risk if (x, y) in filled else None for x in xs for y in ys}
    boxes = [
        Rectangle(place, 1, 1, fc=_SHADES[risk], ec=style.GREY, lw=0.6) for place, risk in shades.items()
    ]
    bars = _bars(axes, filled, FONT_SIZE - (1 if len(factors) <= 2 else 2.5))
    axes.add_collection(PatchCollection(boxes + bars, match_original=True))
    axes.set(xlim=(-0.02, xs[-1] + 1.02), ylim=(ys[-1] + 1.02, -0.02))
    _label(axes, factors, xs, ys, int(side * 11))

    key = [Patch(fc=style.VERMILION), Patch(fc=style.BLUE)]
    key += [Patch(fc=_SHADES[risk], ec=style.GREY) for risk in (True, False)]
    style.legend(figure, key, ["Positive scores", "Negative scores", "High risk", "Low risk"])
    return figure


def _bars(axes: Axes, cells: dict[tuple[float, float], Any], font_size: float) -> list[Rectangle]:
    tallest = max(max(cell.positive, -cell.negative) for cell in cells.values()) or 1.0
    bars = []
    for (x, y), cell in cells.items():
        sides = (0.28, cell.positive, style.VERMILION), (0.72, cell.negative, style.BLUE)
        for middle, total, colour in sides:
            height = _TALLEST_BAR * abs(total) / tallest
            bars.append(Rectangle((x + middle - _BAR_WIDTH / 2, y + 1), _BAR_WIDTH, -height, fc=colour, lw=0))
            text = f"{total:z.{int(tallest < 100)}f}" if 1 <= tallest < 1e4 else f"{total:z.2g}"
            axes.text(
                x + middle, y + 0.98 - height, text, ha="center", va="bottom", size=font_size, in_layout=False
            )
    return bars


def _label(axes: Axes, factors: Sequence[Factor], xs: list[float], ys: list[float], characters: int) -> None:
    """The inner factors are named below and on the left, the outer ones above and on the right."""
    axes.set_yticks([])
    style.finish(axes)
    panels = [axes]
    for position, factor in enumerate(factors):
        direction, is_outer = position % 2, position >= 2
        starts, inner = (xs, ys)[direction], len(factors[direction].labels)
        labels = [wrapped(label, characters * (2 if is_outer else 1), 3) for label in factor.labels]
        if is_outer:
            panels.append(axes.secondary_yaxis("right") if direction else axes.secondary_xaxis("top"))  # type: ignore[arg-type]
            centres = [start + inner / 2 for start in starts[::inner]]
        else:
            centres, labels = [start + 0.5 for start in starts], labels * (len(starts) // inner)
        panel = panels[-1] if is_outer else axes
        axis = panel.yaxis if direction else panel.xaxis
        axis.set_ticks(centres, labels)
        axis.set_label_text(wrapped(factor.name, 32), fontsize=FONT_SIZE + 1, fontweight="bold")
    for panel in panels:
        panel.tick_params(length=0, labelsize=FONT_SIZE)
        panel.spines[:].set_visible(False)
