"""Plot data as matplotlib figures."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, MaxNLocator

from pyfut.presentation.plots import style
from pyfut.presentation.plots.data import PlotData
from pyfut.presentation.plots.genome import graph, heat_map, manhattan, quantiles
from pyfut.presentation.plots.groups import cells, groups, interaction
from pyfut.presentation.plots.style import FONT_SIZE, REFERENCE, extent, wrapped


def draw(data: PlotData, title: str | None = None, size: tuple[float, float] | None = None) -> Figure:
    """`size` is in inches. There is no `title` by default, as a paper's figure has a caption."""
    painters = {"groups": groups, "interaction": interaction, "cells": cells, "pairs": _pairs}
    painters |= {"cv": _cross_validation, "terms": _terms, "null": _null, "power": _power}
    painters |= {"manhattan": manhattan, "qq": quantiles, "heatmap": heat_map, "graph": graph}
    painters["survival"] = _survival
    figure = painters[data.painter](data)
    if size is not None:
        figure.set_size_inches(*size)
    if title:
        figure.suptitle(wrapped(title, int(figure.get_figwidth() * 10)), fontsize=11, fontweight="bold")
    for text in figure.findobj(Text):
        # Users' names are never mathematics or TeX.
        text.set(parse_math=False, usetex=False)
    return figure


def _panel(
    data: PlotData, width: float = 4.2, height: float = 3.1, values_on: str = "x"
) -> tuple[Figure, Axes]:
    figure = style.new_figure(width, height)
    style.finish(axes := figure.subplots(), data.x_label, data.y_label)
    axis = axes.xaxis if values_on == "x" else axes.yaxis
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:z,.10g}"))
    return figure, axes


def _cross_validation(data: PlotData) -> Figure:
    figure, axes = _panel(data, values_on="y")
    if data.reference is not None:
        axes.axhline(data.reference, **REFERENCE)
    *curves, chosen = (rows for _, rows in data.rows.groupby("series", sort=False))
    lines = [axes.plot(rows["x"], rows["y"], **style.series(at))[0] for at, rows in enumerate(curves)]
    lines += axes.plot(chosen["x"], chosen["y"], "o", markersize=12, mfc="none", mec=style.INK)
    sizes = list(curves[0]["x"])
    axes.set(xticks=sizes, xlim=(sizes[0] - 0.4, sizes[-1] + 0.4), ymargin=0.12)
    style.legend(figure, lines, list(data.rows["series"].unique()))
    return figure


def _terms(data: PlotData) -> Figure:
    """A path from term to term or, with a reference, estimates and their intervals."""
    rows, names = data.rows, [wrapped(label, 32, 2) for label in data.rows["label"]]
    width, height = extent(names)
    figure, axes = _panel(data, 3.6 + width, 0.9 + (height + 0.14) * len(names))
    axes.plot(rows["value"], rows.index, ls="-" if data.reference is None else "", **style.series(0))
    if data.reference is not None:
        axes.axvline(data.reference, **REFERENCE)
        axes.hlines(rows.index, rows["low"], rows["high"], color=style.BLUE)
    axes.set(yticks=range(len(names)), yticklabels=names, ylim=(len(names) - 0.5, -0.5))
    return figure


def _null(data: PlotData) -> Figure:
    (figure, axes), bins = _panel(data), data.rows
    shuffled = axes.stairs(bins["count"], [bins["low"][0], *bins["high"]], fill=True, color=style.SKY)
    observed = axes.axvline(data.reference or 0, color=style.VERMILION, lw=2)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    style.legend(figure, [shuffled, observed], [bins["series"][0], data.reference_label])
    return figure


def _power(data: PlotData) -> Figure:
    figure, axes = _panel(data, 6.4, 3.5)
    methods, lines = list(data.rows["method"].unique()), {}
    for series, rows in data.rows.groupby("series", sort=False):
        look = style.series(methods.index(rows["method"].iloc[0]))
        look |= {"ls": "--", "mfc": "white"} if rows["is_interaction"].all() else {}
        [lines[series]] = axes.plot(rows["x"], rows["y"], clip_on=False, **look)
        # The edge keeps a single sample size's interval in view.
        axes.fill_between(rows["x"], rows["low"], rows["high"], color=look["color"], lw=2, alpha=0.12)
    lines[data.reference_label] = axes.axhline(data.reference or 0, **REFERENCE)
    axes.set(ylim=data.limits)
    style.legend(figure, list(lines.values()), list(lines), wrapped(data.note, 26))
    return figure


def _survival(data: PlotData) -> Figure:
    names = [wrapped(name, 30, 2) for name in data.rows["series"].unique()]
    (width, height), at_risk = extent(names), data.layers["at_risk"]
    table_height = (height + 0.05) * len(names)
    figure = style.new_figure(4.9 + width, 3.6 + table_height)
    axes, table = figure.subplots(2, height_ratios=[2.7, table_height])
    table.set_yticks(range(len(names)), names)
    for at, label in enumerate(table.get_yticklabels()):
        rows, counts = (some[some["position"] == at] for some in (data.rows, at_risk))
        look = style.series(at) | {"ms": 3.5}
        axes.plot(rows["x"], rows["y"], **look)
        axes.fill_between(rows["x"], rows["low"], rows["high"], color=look["color"], alpha=0.13, lw=0)
        label.set(color=look["color"], size=FONT_SIZE)
        # The table is the legend too.
        table.plot(-0.015, at, transform=table.get_yaxis_transform(), clip_on=False, **style.series(at))
        for x, count in zip(counts["x"], counts["count"], strict=True):
            table.text(x, at, count, size=FONT_SIZE - 1, **style.CENTRED)
    style.finish(axes, data.x_label, wrapped(data.y_label, 36))
    reach = data.rows["x"].max() * np.array([-0.06, 1.04])
    axes.set(xticks=at_risk["x"].unique(), xlim=reach, ylim=data.limits)
    table.set(xticks=[], xlim=reach, ylim=(len(names) - 0.5, -0.5), frame_on=False)
    table.tick_params(length=0, pad=12)
    table.set_title("At risk", loc="left", size=FONT_SIZE, weight="bold")
    return figure


def _pairs(data: PlotData) -> Figure:
    rows, lines = data.rows, {}
    names = ["\n".join(wrapped(end, 46, 1) for end in label.split("\n")) for label in rows["label"]]
    figure, axes = _panel(data, 4.9 + extent(names)[0], 1.25 + (extent(names)[1] + 0.04) * len(rows))
    for (grade, series), some in rows.groupby(["grade", "series"]):
        look = style.GRADES[grade] | {"ls": ""}
        axes.hlines(some.index, 0, some["value"], color=look["color"], lw=1)
        [lines[series]] = axes.plot(some["value"], some.index, **look)
    style.stripe(axes, len(rows))
    axes.set(yticks=rows.index, yticklabels=names, ylim=(len(rows) - 0.5, -0.5), xlim=data.limits)
    beside = axes.secondary_yaxis("right")
    beside.set_ticks(rows.index, rows["p"])
    beside.spines["right"].set_visible(False)
    place: dict[str, Any] = {"xytext": (3, 4), "textcoords": "offset points", "xycoords": "axes fraction"}
    axes.annotate(data.legend_title, (1, 1), size=FONT_SIZE - 1, weight="bold", **place)
    for side in (axes, beside):
        side.tick_params(axis="y", length=0, labelsize=FONT_SIZE - 1)
    style.legend(figure, list(lines.values()), list(lines))
    return figure
