"""The look that all figures share."""

import io
import textwrap
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours stay distinct in colour blindness; shapes repeat what they say.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
INK, GREY, _PALE = "#222222", "#8a8a8a", "#f1f1f1"
_COLOURS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, INK)
_SHAPES = "os^Dv"
REFERENCE: dict[str, Any] = {"color": GREY, "lw": 0.8, "ls": ":"}
CENTRED: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False}
# By the `grade` of a pair: a finding, one that depends on the scale, and none.
GRADES: list[dict[str, Any]] = [
    {"color": VERMILION, "ls": "-", "marker": "o"},
    {"color": BLUE, "ls": "--", "marker": "s"},
    {"color": GREY, "ls": ":", "marker": "o", "mfc": "white"},
]
FONT_SIZE = 9
CHARACTER_INCHES = 0.078
LINE_INCHES = 0.16


class NotebookFigure(Figure):
    """Jupyter shows a plain figure only once pyplot has set it up to."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


def new_figure(width: float, height: float) -> Figure:
    return NotebookFigure(figsize=(width, height), layout="constrained", facecolor="white")


def series(index: int) -> dict[str, Any]:
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _SHAPES[index % len(_SHAPES)], "ms": 5}


def finish(axes: Axes, x_label: str = "", y_label: str = "") -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.tick_params(labelsize=FONT_SIZE, color=GREY)
    axes.set_xlabel(x_label, fontsize=FONT_SIZE + 1)
    axes.set_ylabel(y_label, fontsize=FONT_SIZE + 1)


def stripe(axes: Axes, n_rows: int) -> None:
    for row in range(0, n_rows, 2):
        axes.axhspan(row - 0.5, row + 0.5, color=_PALE, lw=0, zorder=0)


def legend(figure: Figure, handles: list[Any], labels: list[str], title: str | None = None) -> None:
    """Beside the plot if it has a title, else in a row below it."""
    place: dict[str, Any] = {"loc": "outside right center"}
    if title is None:
        place = {"loc": "outside lower center", "ncols": len(labels), "columnspacing": 1.2}
    figure.legend(
        handles, labels, title=title, frameon=False, fontsize=FONT_SIZE, title_fontsize=FONT_SIZE + 1, **place
    )


def wrapped(text: str, width: int, most_lines: int = 4) -> str:
    """Text in short lines. If it is too long even so, it loses its middle: names often differ at the end."""
    lines = textwrap.wrap(text, width, break_on_hyphens=False) or [""]
    if len(lines) > most_lines:
        lines = [*lines[: most_lines - 1], "…" + text[1 - width :]]
    return "\n".join(lines)


def extent(texts: list[str]) -> tuple[float, float]:
    """About the width and height, in inches, that would hold any one of some texts."""
    blocks = [text.split("\n") for text in texts]
    width = max(len(line) for lines in blocks for line in lines)
    return width * CHARACTER_INCHES, max(map(len, blocks)) * LINE_INCHES
