"""The usable markers in the genome's order, with the chromosomes laid end to end."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyfut.cohort.panel import Panel
from pyfut.results.pictures import Stretch

MOST_NAMED = 60
_MOST_CHROMOSOMES = 60
_GAPS = 0.12
_ROMAN = {"I": 1, "V": 5, "X": 10}


@dataclass(frozen=True, eq=False)
class GenomeAxis:
    """By marker of the panel: its number among the `chromosomes`, and its position along the axis."""

    unit: str
    chromosomes: list[Stretch]
    chromosome_of: np.ndarray
    positions: np.ndarray

    @classmethod
    def of(cls, panel: Panel) -> "GenomeAxis":
        """Markers without a place, and those of the least scaffolds, come last and are evenly spaced."""
        markers, usable = panel.markers, np.flatnonzero(panel.usable)
        known = {"bp": markers.base_pairs[usable], "cM": markers.centimorgans[usable]}
        unit = next((unit for unit, values in known.items() if (values > 0).mean() >= 0.5), "order")
        own = known.get(unit, np.zeros(len(usable))).astype(float)
        codes, names = pd.factorize(np.where(np.isnan(own), "", markers.chromosomes[usable]))
        kept = [names[code] for code in np.argsort(-np.bincount(codes), kind="stable")[:_MOST_CHROMOSOMES]]
        ordered = _in_order([name for name in kept if name])
        codes = np.array([ordered.index(name) if name in ordered else len(ordered) for name in names])[codes]
        members = [np.flatnonzero(codes == code) for code in range(codes.max() + 1)]
        unit = unit if ordered else "order"
        length = sum(np.ptp(own[rows]) for rows in members[: len(ordered)]) if unit != "order" else 0
        spacing = length / (codes < len(ordered)).sum() if length else 1.0
        for rows in members[0 if unit == "order" else len(ordered) :]:
            own[rows] = spacing * np.arange(1, len(rows) + 1)
        gap = max(_GAPS * sum(np.ptp(own[rows]) for rows in members) / len(members), spacing)
        chromosomes, offset = [], 0.0
        chromosome_of, positions = np.full(len(panel), -1), np.full(len(panel), np.nan)
        for name, rows in zip([*ordered, ""], members, strict=False):
            start, end = float(own[rows].min()), float(own[rows].max())
            chromosomes.append(Stretch(name=str(name), offset=offset, start=start, end=end))
            positions[usable[rows]] = own[rows] - start + offset
            offset += float(end - start + gap)
        chromosome_of[usable] = codes
        return cls(unit, chromosomes, chromosome_of, positions)


def _in_order(names: list[str]) -> list[str]:
    """2 before 10, and those before X; but IX before X where the numerals are Roman."""
    bare = {name: re.sub("^CHR", "", name.upper()) for name in names}
    is_roman = "II" in bare.values()

    def place(name: str) -> tuple[float, str]:
        if is_roman and re.fullmatch("[IVX]+", bare[name]):
            values = [_ROMAN[letter] for letter in bare[name]]
            return sum(
                -one if one < after else one for one, after in zip(values, [*values[1:], 0], strict=True)
            ), ""
        number = re.search(r"\d+", name)
        return int(number[0]) if number else np.inf, bare[name].replace("M", "Z")

    return sorted(names, key=place)
