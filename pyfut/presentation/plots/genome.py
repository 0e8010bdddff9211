"""Figures of a whole search: the Manhattan and QQ plots, the heat map, and graphs of pairs."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from pyfut.presentation.plots import style
from pyfut.presentation.plots.data import PlotData
from pyfut.presentation.plots.style import FONT_SIZE, extent, wrapped

_SHADES = ("#1f4e79", "#7fb2d6")
_FEW_POINTS = 300
_ALIGNMENTS = {0.0: "left", 0.5: "center", 1.0: "right"}


def _named_ticks(axes: Axes, data: PlotData, sides: str = "x") -> None:
    ticks = data.layers["ticks"]
    size = FONT_SIZE - (2.5 if len(ticks) > 30 else 1)
    for side in sides:
        axis = axes.xaxis if side == "x" else axes.yaxis
        axis.set_ticks(ticks["x"], [wrapped(label, 24, 1) for label in ticks["label"]], size=size)
    for label, angle in zip(axes.get_xticklabels(), ticks["angle"], strict=True):
        label.set_rotation(angle)


def _room_for_ticks(data: PlotData) -> float:
    ticks = data.layers["ticks"]
    return 0.8 * extent(["", *(label[:24] for label in ticks["label"][ticks["angle"] > 0])])[0]


def manhattan(data: PlotData) -> Figure:
    bands, loci, is_sparse = data.layers["bands"], data.layers["loci"], len(data.rows) <= _FEW_POINTS
    figure = style.new_figure(7.2 if len(data.rows) > 25 else 5, 3 + _room_for_ticks(data))
    style.finish(axes := figure.subplots(), data.x_label, data.y_label)
    for shade, colour in enumerate(_SHADES):
        points, bars = (table[table["shade"] == shade] for table in (data.rows, bands))
        look: dict[str, Any] = {"color": colour, "rasterized": not is_sparse}
        axes.vlines(bars["x"], bars["low"], bars["high"], lw=1.6, capstyle="round", **look)
        axes.plot(
            points["x"], points["y"], "o", ms=4 if is_sparse else 2.4, mew=0, clip_on=not is_sparse, **look
        )
    axes.axhline(data.reference or 0, color=style.VERMILION, lw=0.8, ls="--")
    axes.plot(loci["x"], loci["y"], "D", ms=4.5, color=style.VERMILION, mec="white", mew=0.5)
    for x, y, label in loci[["label_x", "y", "label"]].itertuples(index=False):
        axes.annotate(label, (x, y), (0, 5), textcoords="offset points", ha="center", size=FONT_SIZE - 2)
    _named_ticks(axes, data)
    axes.set(xlim=(-0.02, 1.02), ylim=data.limits)
    return figure


def quantiles(data: PlotData) -> Figure:
    figure, rows = style.new_figure(3.6, 3.5), data.rows
    style.finish(axes := figure.subplots(), data.x_label, data.y_label)
    axes.fill_between(rows["x"], rows["low"], rows["high"], color=style.GREY, alpha=0.22, lw=0)
    axes.plot(*[[0, rows["x"].max()]] * 2, color=style.GREY, lw=0.9)
    axes.plot(rows["x"], rows["y"], "o", ms=3.2, mew=0, color=_SHADES[0], clip_on=False)
    axes.set(xlim=(0, None), ylim=(0, None))
    axes.set_title(data.note, loc="left", size=FONT_SIZE)
    return figure


def heat_map(data: PlotData) -> Figure:
    edges, found, room = data.layers["edges"]["x"].to_numpy(), data.layers["found"], _room_for_ticks(data)
    side = 5.2 if edges[-1] > 25 else 3.4
    figure = style.new_figure(side + 0.9 + room, side + room)
    style.finish(axes := figure.subplots(), data.x_label, data.y_label)
    values = np.full((round(edges[-1] + 0.5),) * 2, np.nan)
    values[data.rows["y"], data.rows["x"]] = data.rows["value"]
    colours = ListedColormap(colormaps["YlGnBu"](np.linspace(0.1, 1, 256)))
    image = axes.imshow(values, colours, origin="lower", interpolation="none", clim=data.limits)
    for draw_lines in (axes.vlines, axes.hlines):
        draw_lines(edges, edges[0], edges[-1], color=style.GREY, lw=0.35, clip_on=False)
    axes.plot(found["x"], found["y"], "o", ms=8, mfc="none", mec=style.VERMILION, mew=1)
    _named_ticks(axes, data, "xy")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    key = figure.colorbar(image, shrink=0.7, aspect=28)
    key.set_label(data.legend_title, size=FONT_SIZE)
    key.ax.tick_params(labelsize=FONT_SIZE)
    return figure


def graph(data: PlotData) -> Figure:
    labels, nodes = data.layers["labels"], data.layers["nodes"]
    names = ["\n".join(wrapped(line, 24, 2) for line in label.split("\n")) for label in labels["label"]]
    radius, (width, height) = 1.75, extent(names)
    reach = 1.14 + width / radius, 1.14 + height / radius
    figure = style.new_figure(max(5.4, 2 * radius * reach[0]), 2 * radius * reach[1] + 0.35)
    axes, key = figure.subplots(), {}
    for _, edge in data.rows.groupby("edge", sort=False):
        grade, series, thickness = edge[["grade", "series", "width"]].iloc[0]
        look = style.GRADES[grade] | {"marker": ""}
        axes.plot(edge["x"], edge["y"], lw=thickness, alpha=0.85, **look)
        key[series] = Line2D([], [], lw=1.8, **look)
    for number, arc in data.layers["arcs"].groupby("arc"):
        axes.plot(arc["x"], arc["y"], lw=6, color=_SHADES[int(number) % 2], solid_capstyle="butt")
    axes.plot(nodes["x"], nodes["y"], "o", color=style.INK, ms=3 if len(data.layers["arcs"]) else 7)
    for name, label in zip(names, labels.itertuples(), strict=True):
        middle = label.y + (0.5 - label.up) * extent([name])[1] / radius
        axes.text(
            label.x, middle, name, ha=_ALIGNMENTS[label.across], va="center", size=FONT_SIZE, in_layout=False
        )
    backing = {"fc": "white", "ec": "none", "pad": 1}
    for text in data.layers["texts"].itertuples():
        axes.text(text.x, text.y, text.label, size=FONT_SIZE - 1.5, bbox=backing, **style.CENTRED)
    axes.set(xlim=(-reach[0], reach[0]), ylim=(-reach[1], reach[1]), aspect="equal")
    axes.set_axis_off()
    style.legend(figure, list(key.values())[::-1], list(key)[::-1])
    return figure
