"""What the Manhattan and QQ plots of a scan show."""

import numpy as np
import pandas as pd

from pyfut.errors import counted
from pyfut.methods.scan.result import ScanFindings
from pyfut.presentation.plots.data import NothingToPlot, PlotData, lacking, round_numbers
from pyfut.presentation.wording import ALPHA, is_significant
from pyfut.results.pictures import MarkerProfile

STRENGTH = "\N{MINUS SIGN}log\N{SUBSCRIPT ONE}\N{SUBSCRIPT ZERO} p"
_MOST_LABELS = 6
# Shares of the axis: what a character of a locus's name takes, and of a chromosome's.
_LABEL_ROOM, _TICK_ROOM = 0.011, 0.0135
_UNITS = {"bp": ("Mb", 1e6), "cM": ("cM", 1.0)}


def require_p_values(result: ScanFindings) -> None:
    if result.relatedness == "withheld":
        raise NothingToPlot("This result's p-values are withheld.")


def _profile(result: ScanFindings) -> MarkerProfile:
    require_p_values(result)
    if result.profile is None and result.trait_level is None:
        raise lacking("profile of its markers' tests")
    if result.profile is None:
        raise NothingToPlot("This result keeps no profile of its markers' tests.")
    return result.profile


def axis_length(profile: MarkerProfile) -> float:
    last = profile.chromosomes[-1]
    return last.offset + last.end - last.start or 1.0


def manhattan(result: ScanFindings) -> PlotData:
    """`x` runs from 0 to 1, and `shade` alternates between the chromosomes."""
    profile = _profile(result)
    length, offsets = axis_length(profile), [chromosome.offset for chromosome in profile.chromosomes]

    def placed(table: pd.DataFrame) -> pd.DataFrame:
        shades = (np.searchsorted(offsets, table["x"] + 1e-3, "right") - 1) % 2
        return table.assign(x=table["x"] / length, shade=shades)

    rows = placed(pd.DataFrame({"x": profile.positions, "y": profile.strengths}))
    bands = placed(pd.DataFrame(profile.bands, columns=["x", "low", "high"], dtype=float))
    ticks, name = _ticks(profile)
    loci = _loci(result, profile)
    remark = "Diamonds mark the independent loci, each of which is judged in its best coding and given the "
    remark = f"{remark}stronger ones." if len(loci) else ""
    if len(bands):
        remark += " Bars span the weaker markers of each stretch."
    return PlotData(
        "manhattan",
        rows,
        name,
        STRENGTH,
        limits=(0.0, 1.12 * max(rows["y"].max(), profile.threshold)),
        reference=profile.threshold,
        reference_label=f"Adjusted p = {ALPHA}",
        layers={"bands": bands, "ticks": ticks, "loci": loci},
        remark=remark.strip(),
    )


def _ticks(profile: MarkerProfile) -> tuple[pd.DataFrame, str]:
    """With the name of the axis. `angle` turns the markers' own names upright."""
    [first, *others], length = profile.chromosomes, axis_length(profile)
    if others:
        middles = np.array([one.offset + (one.end - one.start) / 2 for one in profile.chromosomes]) / length
        names = spaced(middles, [one.name or "?" for one in profile.chromosomes], _TICK_ROOM)
        return pd.DataFrame({"x": middles, "label": names, "angle": 0}), "Chromosome"
    if profile.unit == "order" and len(profile.places) >= profile.n_tests:
        places = np.array(list(profile.places.values())) / length
        return pd.DataFrame({"x": places, "label": list(profile.places), "angle": 90}), ""
    unit, size = _UNITS.get(profile.unit, ("", 1.0))
    values = np.array(round_numbers(first.start / size, (first.start + length) / size))
    ticks = pd.DataFrame({"x": (values * size - first.start) / length, "angle": 0})
    name = f"Position on chromosome {first.name} ({unit})" if unit else "Marker, in the order of the data"
    return ticks.assign(label=[f"{value:,.10g}" for value in values]), name


def spaced(places: np.ndarray, labels: list[str], room: float, most: int | None = None) -> list[str]:
    """The labels, blank where one would touch an earlier one. A character takes this much `room`."""
    kept: list[int] = []
    for at, label in enumerate(labels):
        is_clear = (
            abs(places[at] - places[one]) >= room * (len(label + labels[one]) + 1) / 2 for one in kept
        )
        if len(kept) != most and all(is_clear):
            kept.append(at)
    return [label if at in kept else "" for at, label in enumerate(labels)]


def _loci(result: ScanFindings, profile: MarkerProfile) -> pd.DataFrame:
    names = [locus.marker for locus in result.loci if is_significant(locus.p_value)]
    points = pd.DataFrame({"x": profile.positions, "y": profile.strengths}).groupby("x")["y"].max()
    loci = pd.DataFrame({"label": names, "x": np.array([profile.places.get(name) for name in names], float)})
    loci = loci.assign(y=loci["x"].map(points), x=loci["x"] / axis_length(profile)).dropna()
    loci = loci.sort_values("y", ascending=False, ignore_index=True)
    # A name near an end of the axis moves inwards.
    reach = np.minimum([_LABEL_ROOM * len(name) / 2 for name in loci["label"]], 0.5)
    loci["label_x"] = np.clip(loci["x"], reach, 1 - reach)
    most = min(_MOST_LABELS, int((loci["y"] >= profile.threshold).sum()))
    return loci.assign(label=spaced(loci["label_x"].to_numpy(), list(loci["label"]), _LABEL_ROOM, most))


def quantiles(result: ScanFindings) -> PlotData:
    """Each rank's strength against its median under chance, between the limits of 95% of its values."""
    from scipy.special import betaincinv

    profile = _profile(result)
    ranks = np.array(profile.ranks)
    high, x, low = (
        -np.log10(betaincinv(ranks, profile.n_tests + 1 - ranks, at)) for at in (0.025, 0.5, 0.975)
    )
    note, remark = counted(profile.n_tests, "marker"), ""
    if profile.inflation is not None:
        note += f", \N{GREEK SMALL LETTER LAMDA} = {profile.inflation:.2f}"
        if result.heritability and result.inflation and profile.inflation > 1.1 * result.inflation:
            remark = (
                "Each chromosome is left out of the kinship here, so markers linked to true loci raise "
                "\N{GREEK SMALL LETTER LAMDA}. The inflation factor above is with the whole kinship."
            )
    rows = pd.DataFrame({"x": x, "y": profile.quantiles, "low": low, "high": high})
    return PlotData("qq", rows, f"Expected {STRENGTH}", f"Observed {STRENGTH}", note=note, remark=remark)
