"""Each factor's levels in the cells, its reference, and its columns in the terms."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyfut.cohort.environment import label_of
from pyfut.errors import MatchError, OptionError, counted, listing
from pyfut.methods.effects.result import FactorCoding
from pyfut.results.records import Factor

LOWEST = "lowest"
_MERGED = {"dominant": [0, 1, 1], "recessive": [0, 0, 1]}


@dataclass(frozen=True, eq=False)
class Scheme:
    """A factor as `coding` has it, before a reference is chosen. `is_present` is for its own levels."""

    factor: Factor
    coding: str
    is_number: bool
    is_present: np.ndarray

    @property
    def level_of(self) -> np.ndarray:
        """-1 for a level that nobody has, and that is not merged with another."""
        merged = np.array(_MERGED.get(self.coding, range(len(self.factor.labels))))
        used = np.unique(merged[self.is_present])
        return np.where(np.isin(merged, used), np.searchsorted(used, merged), -1)

    @property
    def labels(self) -> list[str]:
        own, level_of = np.array(self.factor.labels), self.level_of
        return [" or ".join(own[level_of == level]) for level in range(level_of.max() + 1)]

    def level_named(self, given: Any) -> int:
        """From a label, a genotype in any spelling, a number of copies, or a value within a bin."""
        factor, text, level_of = self.factor, _typed(given), self.level_of.tolist()
        names = dict(zip("012", level_of, strict=True)) if factor.kind == "marker" else {}
        names |= {name: level_of[own] for name, own in _spellings(factor).items()}
        names |= {label.casefold(): at for at, label in enumerate(self.labels)}
        if factor.kind == "binned" and text.removeprefix("-").replace(".", "", 1).isdecimal():
            return int(self.level_of[np.searchsorted(factor.cuts, float(text))])
        if names.get(text, -1) < 0:
            raise MatchError(
                f"`reference` gives {label_of(given)!r} for {factor.name!r}, which has "
                f"{listing(self.labels, 12)}."
            )
        return names[text]

    def against(self, reference: int) -> FactorCoding:
        name, labels, level_of = self.factor.name, self.labels, self.level_of
        terms, values = [name], []
        if self.coding == "additive" and self.factor.kind == "marker":
            copies = int(np.flatnonzero(level_of == reference)[0])
            allele = self.factor.other if copies == 2 else self.factor.counted
            contrasts = [
                f"per {allele} allele" if allele else "per copy fewer" if copies == 2 else "per copy"
            ]
            values = [[float(2 - own if copies == 2 else own - copies)] for own in range(3)]
        elif self.coding == "additive" and self.is_number and len(labels) > 2:
            contrasts = ["per unit"]
        else:
            others = [level for level in range(len(labels)) if level != reference]
            terms = [f"{name}[{labels[level]}]" for level in others] if len(others) > 1 else terms
            contrasts = [f"{labels[level]} against {labels[reference]}" for level in others]
            values = (level_of[:, None] == others).astype(float).tolist()
        return FactorCoding(
            factor=name,
            labels=labels,
            level_of=level_of.tolist(),
            reference=reference,
            terms=terms,
            contrasts=contrasts,
            values=values,
        )


def own_columns(coding: FactorCoding, codes: np.ndarray, environment: pd.DataFrame) -> np.ndarray:
    """A factor's columns, after one of ones, from its subjects' own levels or measurements."""
    own = np.array(coding.values).T[:, codes] if coding.values else environment[coding.factor].to_numpy(float)
    return np.vstack([np.ones(len(codes)), own])


def codings_of(given: Any, factors: list[Factor]) -> list[str]:
    """One coding is that of the markers, unless it is "levels"."""
    codings = [given] if isinstance(given, str) else list(given)
    if len(codings) == 1 and any(factor.kind == "marker" for factor in factors):
        [one] = codings
        return [one if factor.kind == "marker" or one == "levels" else "additive" for factor in factors]
    if len(codings) not in (1, len(factors)):
        raise OptionError(f"`coding` has {len(codings)} entries for {counted(len(factors), 'factor')}.")
    codings *= len(factors) // len(codings)
    for factor, coding in zip(factors, codings, strict=True):
        if coding in _MERGED and factor.kind != "marker":
            raise OptionError(
                f"{factor.name!r} was not read as a marker, so its `coding` is additive or levels."
            )
    return codings


def asks_for_lowest(given: Any) -> bool:
    return isinstance(given, str) and given.casefold() == LOWEST


def references_by_name(given: Any, names: list[str]) -> dict[str, Any]:
    """The levels that `reference` gives, as they were typed."""
    if given is None or asks_for_lowest(given):
        return {}
    if not isinstance(given, Mapping):
        items = given.split(",") if isinstance(given, str) else list(given) if np.iterable(given) else [given]
        parts = [str(item).partition("=") for item in items]
        if all(name and sign for name, sign, _ in parts):
            given = {name.strip(): level for name, _, level in parts}
        elif len(items) == len(names):
            given = dict(zip(names, items, strict=True))
        else:
            raise OptionError(
                f"`reference` needs a level for each of {listing(names)}, or entries such as "
                f"{names[0]}=LEVEL, or the word {LOWEST}."
            )
    for name in given.keys() - set(names):
        raise MatchError(f"`reference` names {name!r}, which is not among the `factors` ({listing(names)}).")
    return dict(given)


def counts_the_reference(marker: Factor, reference: Any) -> bool:
    """An effect is the minor allele's, or that of the one that the reference lacks. Numbers stay put."""
    if not (marker.counted and marker.other):
        return False
    copies = None if reference is None else _spellings(marker).get(_typed(reference))
    return (marker.frequency or 0) > 0.5 if copies in (None, 1) else copies == 2


def _typed(level: Any) -> str:
    return label_of(level).strip().casefold()


def _spellings(factor: Factor) -> dict[str, int]:
    """A genotype may have its alleles in either order, with or without the slash."""
    names: dict[str, int] = {}
    for level, label in enumerate(factor.labels):
        alleles = label.casefold().split("/") if factor.kind == "marker" else [label.casefold()]
        names |= {gap.join(some): level for gap in ("", "/") for some in (alleles, alleles[::-1])}
    return names
