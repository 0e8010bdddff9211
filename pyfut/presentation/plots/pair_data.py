"""What the plots of many pairs show: their ranking, the heat map, the network and MDR's graph."""

from collections.abc import Sequence
from itertools import combinations
from math import log10, pi

import numpy as np
import pandas as pd

from pyfut.methods.gmdr.result import GMDRFindings
from pyfut.methods.scan.result import ScanFindings
from pyfut.presentation.plots.data import NothingToPlot, PlotData, lacking, on_combined_score
from pyfut.presentation.plots.profile_data import STRENGTH, axis_length, require_p_values, spaced
from pyfut.presentation.wording import ALPHA, p_text, place_text
from pyfut.results.records import Factor, Pair, SetPair

MOST_PAIRS, _FEWEST_PAIRS, _MOST_CHORDS = 20, 10, 200
_VERDICTS = ("yes", "scale-dependent", "no")
_EVIDENCE = ("Interacting", "Depends on the scale", "No evidence")
_GAINS = ("Synergy", "Redundancy", "Within chance")
_TICK_ROOM = 0.019
# An exposure's share of the circle, and the steps of a curve.
_SLOT, _STEPS = 0.04, 25


def _best_pairs(result: ScanFindings, most: int) -> list[Pair]:
    """Those that were found, and some of the others if they are few."""
    if not result.pairs:
        raise NothingToPlot("The scan had no unlinked pair to test.")
    require_p_values(result)
    found = [pair for pair in result.pairs if pair.interacting != "no"]
    rest = [pair for pair in result.pairs if pair.interacting == "no"]
    rest.sort(key=lambda pair: (pair.p_value, pair.unadjusted_p_value))
    return [*found, *rest[: max(0, _FEWEST_PAIRS - len(found))]][:most]


def _graded(pair: Pair | SetPair) -> dict[str, int | str]:
    return {"grade": (grade := _VERDICTS.index(pair.interacting or "no")), "series": _EVIDENCE[grade]}


def _on_scale(result: ScanFindings) -> str:
    return "" if result.scale == "identity" else f", {result.scale} scale"


def ranked(result: ScanFindings) -> PlotData:
    named = {factor.name: factor.name + place_text(factor) for factor in result.pair_details}
    best = _best_pairs(result, MOST_PAIRS)
    return ranking(result, best, [[named[name] for name in pair.factors] for pair in best])


def ranking(result: ScanFindings, tests: Sequence[Pair | SetPair], names: list[list[str]]) -> PlotData:
    """A row for each test, with a line for each of its `names`.

    Unadjusted p-values still tell the rows apart where every adjusted one is 1.
    """
    rows = pd.DataFrame(
        {
            "label": "\n".join(own),
            "value": -log10(test.unadjusted_p_value or 1) + 0.0,
            "p": f"{p_text(test.unadjusted_p_value)} ({p_text(test.p_value)})",
            **_graded(test),
        }
        for test, own in zip(tests, names, strict=True)
    )
    remark = "Pairs at known loci get more of the error rate, so the two p-values may rank pairs differently."
    return PlotData(
        "pairs",
        rows,
        f"{STRENGTH} of interaction, unadjusted{_on_scale(result)}",
        limits=(0.0, 1.06 * max(rows["value"].max(), 3)),
        legend_title="p (adjusted)",
        remark="" if rows["value"].is_monotonic_decreasing else remark,
    )


def heat_map(result: ScanFindings) -> PlotData:
    """Symmetric. Bins count from 0, and `edges` lie between the chromosomes."""
    require_p_values(result)
    if (held := result.pair_map) is None:
        raise (
            lacking("map of its pairs' tests")
            if result.trait_level is None
            else NothingToPlot("No map was kept.")
        )
    if not held.strengths:
        raise NothingToPlot("The scan had no unlinked pair to test.")
    rows = _mirrored(pd.DataFrame({"x": held.first, "y": held.second, "value": held.strengths}))
    found = [[held.bins[name] for name in pair.factors] for pair in result.pairs if pair.interacting != "no"]
    ends, is_mapped = np.cumsum(held.sizes), any(held.blocks[: -len(result.environment) or None])
    if len({*held.bins.values()}) == len(held.bins) == ends[-1]:
        ticks, name = pd.DataFrame({"x": list(held.bins.values()), "label": list(held.bins), "angle": 90}), ""
    else:
        middles = ends - (np.array(held.sizes) + 1) / 2
        names = spaced(
            middles / ends[-1], held.blocks[: len(held.blocks) - len(result.environment)], _TICK_ROOM
        )
        angles = [0] * len(names) + [90] * len(result.environment)
        ticks = pd.DataFrame({"x": middles, "label": names + result.environment, "angle": angles})
        name = "Chromosome" if is_mapped else "Markers, in the order of the data"
    remark = "A cell shows its best unlinked pair. A white one has none, or only weak ones."
    return PlotData(
        "heatmap",
        rows,
        name,
        name,
        # Only what could be significant gets the darkest colour.
        limits=(rows["value"].min(), max(rows["value"].max(), log10(max(result.n_pairs, 1) / ALPHA))),
        layers={
            "ticks": ticks,
            "edges": pd.DataFrame({"x": np.append(0, ends) - 0.5}),
            "found": _mirrored(pd.DataFrame(found, columns=["x", "y"], dtype=float)),
        },
        legend_title=f"{STRENGTH} of interaction, unadjusted{_on_scale(result)}",
        remark=f"{remark} Circles mark the significant pairs." if found else remark,
    )


def _mirrored(cells: pd.DataFrame) -> pd.DataFrame:
    both = pd.concat([cells, cells.rename(columns={"x": "y", "y": "x"})])
    return both.drop_duplicates(["x", "y"], ignore_index=True)


def network(result: ScanFindings) -> PlotData:
    """On a circle of the chromosomes or, without a map, of the pairs' factors."""
    pairs, profile = _best_pairs(result, _MOST_CHORDS), result.profile
    named = {name for pair in pairs for name in pair.factors}
    factors = sorted((factor for factor in result.pair_details if factor.name in named), key=_genome_order)
    if profile is None or len(profile.chromosomes) < 2:
        turns, arcs = {factor.name: at / len(factors) for at, factor in enumerate(factors)}, []
        labels = [(factor.name + place_text(factor), turns[factor.name]) for factor in factors]
    else:
        exposures = [factor.name for factor in factors if factor.kind != "marker"]
        slot = min(_SLOT, 0.3 / (len(exposures) + 1))
        share = (0.99 - slot * len(exposures)) / axis_length(profile)
        turns = {name: 1 - slot * (at + 0.6) for at, name in enumerate(exposures)}
        arcs = [share * (one.offset + np.array([0, one.end - one.start])) for one in profile.chromosomes]
        labels = [(one.name or "?", ends.mean()) for one, ends in zip(profile.chromosomes, arcs, strict=True)]
        labels += turns.items()
        turns |= {name: share * profile.places[name] for name in named - {*exposures}}
    strengths = np.array([-log10(pair.unadjusted_p_value or 1) for pair in pairs])
    widths = 0.9 + 2.1 * np.sqrt(strengths / max(strengths.max(), 5))
    rows = pd.concat(
        _chord(turns[pair.factors[0]], turns[pair.factors[1]], is_curved=True).assign(
            edge=at, width=width, **_graded(pair)
        )
        for at, (pair, width) in enumerate(zip(pairs, widths, strict=True))
    )
    nodes = _on_circle([turns[factor.name] for factor in factors])
    remark = "Wider lines have smaller p-values." + (" The arcs are the chromosomes." if arcs else "")
    return _graph(rows, nodes, labels, arcs, remark=remark)


def information(result: GMDRFindings) -> PlotData:
    if result.transmission:
        raise NothingToPlot(
            "The interaction graph is of independent subjects, and this analysis was within families."
        )
    if result.information is None:
        raise lacking("information gains")
    names, gains = result.information.factors, np.array(result.information.gains)
    if len(names) < 2:
        raise NothingToPlot("An interaction graph needs two or more factors. Search higher `orders`.")
    turns, pairs = (np.arange(len(names)) + 0.5) / len(names), list(combinations(range(len(names)), 2))
    largest, edges = max(abs(gains[pair]) for pair in pairs) or 1.0, []
    for at, (one, other) in enumerate(pairs):
        gain = gains[one, other]
        grade = int(gain < 0) if abs(gain) > result.information.by_chance[one][other] else 2
        look = {"grade": grade, "series": _GAINS[grade], "width": 0.5 + 4 * abs(gain) / largest}
        edges.append(_chord(turns[one], turns[other]).assign(edge=at, **look))
    # Diameters cross at their middles, so each figure stands off its own.
    texts = pd.DataFrame(
        {**edge[["x", "y"]].iloc[_STEPS // 2 if len(names) < 4 else 9], "label": f"{gains[pair]:z.2%}"}
        for edge, pair in zip(edges, pairs, strict=True)
    )
    labels = [(f"{name}\n{gains[at, at]:.2%}", turns[at]) for at, name in enumerate(names)]
    remark = "" if result.case else "The classes are the subjects with positive and with negative scores."
    remark = f"{remark} {on_combined_score(result)}".strip()
    return _graph(pd.concat(edges), _on_circle(turns), labels, [], texts, remark)


def _graph(
    edges: pd.DataFrame,
    nodes: pd.DataFrame,
    labels: list[tuple[str, float]],
    arcs: list[np.ndarray],
    texts: pd.DataFrame | None = None,
    remark: str = "",
) -> PlotData:
    """All lie about the unit circle. `across` and `up`, from 0 to 1, say which point of a label is placed."""
    outside = _on_circle([turn for _, turn in labels])
    outside = (outside * 1.1).assign(
        label=[label for label, _ in labels],
        across=0.5 - np.sign(outside["x"].round(1)) / 2,
        up=0.5 - outside["y"] / 2,
    )
    rims = [
        (_on_circle(np.linspace(ends[0], ends[1], _STEPS)) * 1.04).assign(arc=at)
        for at, ends in enumerate(arcs)
    ]
    nothing = pd.DataFrame({"x": [], "y": [], "arc": [], "label": []})
    layers = {"nodes": nodes, "labels": outside, "arcs": pd.concat(rims or [nothing], ignore_index=True)}
    layers["texts"] = nothing if texts is None else texts
    # The findings are drawn last, and so on top.
    edges = edges.sort_values("grade", ascending=False, kind="stable", ignore_index=True)
    return PlotData("graph", edges, layers=layers, remark=remark)


def _on_circle(turns: Sequence[float] | np.ndarray) -> pd.DataFrame:
    """Clockwise from the top."""
    angles = 2 * pi * np.asarray(turns, float)
    return pd.DataFrame({"x": np.sin(angles), "y": np.cos(angles)})


def _chord(one: float, other: float, is_curved: bool = False) -> pd.DataFrame:
    """A line between two points of the circle. A long curve passes near the centre."""
    (start, end), along = _on_circle([one, other]).to_numpy(), np.linspace(0, 1, _STEPS)[:, None]
    bend = max(0.15, 0.9 - 0.55 * float(np.linalg.norm(end - start))) if is_curved else 1
    points = (1 - along) ** 2 * start + along * (1 - along) * bend * (start + end) + along**2 * end
    return pd.DataFrame(points, columns=["x", "y"])


def _genome_order(factor: Factor) -> tuple[bool, str, float]:
    chromosome = factor.chromosome or ""
    padded = chromosome.zfill(4) if chromosome.isdigit() else chromosome
    return factor.kind != "marker", padded, factor.base_pairs or factor.centimorgans or 0
