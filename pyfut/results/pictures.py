"""What results keep for their figures and predictions, in place of the subjects' data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pyfut.results.records import Factor, Record, divide


@dataclass(frozen=True, kw_only=True)
class PortraitCell(Record):
    """Subjects whose calls were observed, and put them at the same `levels`.

    Attributes:
        mean: Their trait less its overall mean, adjusted for all but the portrait's own factors. A cell of
            one or two subjects has none.
        pooled: Whether that is blended with other cells', to give no subject's value away.
    """

    levels: list[list[int]]
    size: int
    mean: float | None
    ci_low: float | None
    ci_high: float | None
    pooled: bool


@dataclass(frozen=True, kw_only=True)
class Portrait(Record):
    """The trait over some factors. If `rounded`, each cell's sum is rough, for privacy."""

    factors: list[Factor]
    cells: list[PortraitCell]
    rounded: bool

    @property
    def names(self) -> list[str]:
        return [factor.name for factor in self.factors]

    def agreements(self) -> Iterator[tuple[str, bool]]:
        yield "cells", divide(self.cells, self.factors)  # type: ignore[arg-type]


@dataclass(frozen=True, kw_only=True)
class TraitLevel(Record):
    """What takes a model's predictions to the trait's own scale, at the average of the covariates.

    Attributes:
        mean: Of the trait.
        exposures: By level, the effects that the null model took out of the scores.
        intercept: Of a regression, on the link scale.
    """

    mean: float
    exposures: dict[str, list[float]]
    intercept: float | None = None


@dataclass(frozen=True, kw_only=True)
class Earlier(Record):
    """What a replication keeps of the first cohort, to show beside its own."""

    trait_level: TraitLevel
    group_portrait: Portrait | None
    pair_portraits: list[Portrait]
    within_families: bool

    @classmethod
    def of(cls, model: Any) -> "Earlier | None":
        if model.trait_level is None:
            return None
        within = [portrait for portrait in model.pair_portraits if {*portrait.names} <= {*model.factors}]
        return cls(
            trait_level=model.trait_level,
            group_portrait=model.group_portrait,
            pair_portraits=within,
            within_families=model.transmission is not None,
        )


@dataclass(frozen=True, kw_only=True)
class Stretch(Record):
    """A chromosome, from `start` to `end` in its own positions, which lies from `offset` on a plot's axis."""

    name: str
    offset: float
    start: float
    end: float


@dataclass(frozen=True, kw_only=True)
class MarkerProfile(Record):
    """The markers' trend tests, thinned. Strengths are -log10 of unadjusted p-values.

    Attributes:
        unit: Of positions: "bp", "cM", or "order" without a map.
        positions, strengths: Of the markers that are kept one by one, along the plot's axis.
        bands: For the others, a position with the least and the greatest strength near it.
        places: The positions of the markers that the result names, or of all if they are few.
        threshold: The strength at which a trend is significant, the search allowed for.
        ranks, quantiles: Some places in the order of all `n_tests` strengths, from 1, and those strengths.
        inflation: Their median chi-square over that of chance, given enough markers.
    """

    unit: str
    chromosomes: list[Stretch]
    positions: list[float]
    strengths: list[float]
    bands: list[list[float]]
    places: dict[str, float]
    threshold: float
    n_tests: int
    ranks: list[int]
    quantiles: list[float]
    inflation: float | None

    def agreements(self) -> Iterator[tuple[str, bool]]:
        yield "unit", self.unit in ("bp", "cM", "order") and bool(self.chromosomes)
        yield "strengths", len(self.positions) == len(self.strengths) > 0
        yield "bands", all(len(band) == 3 for band in self.bands)
        yield "ranks", len(self.ranks) == len(self.quantiles) > 0
        yield "ranks", all(1 <= rank <= self.n_tests for rank in self.ranks)


@dataclass(frozen=True, kw_only=True)
class PairMap(Record):
    """The best unlinked pair between each two bins of neighbouring markers. An exposure is a bin of its own.

    Attributes:
        blocks, sizes: The chromosomes and then the exposures, and how many bins each has.
        bins: Of the factors that the result names, or of all if they are few.
        first, second, strengths: The bins of the strongest cells, and -log10 of their unadjusted p-values.
    """

    blocks: list[str]
    sizes: list[int]
    bins: dict[str, int]
    first: list[int]
    second: list[int]
    strengths: list[float]

    def agreements(self) -> Iterator[tuple[str, bool]]:
        yield "sizes", len(self.blocks) == len(self.sizes) and min(self.sizes, default=0) > 0
        yield "strengths", len(self.first) == len(self.second) == len(self.strengths)
        yield "bins", {*self.first, *self.second, *self.bins.values()} <= set(range(sum(self.sizes)))


@dataclass(frozen=True, kw_only=True)
class InformationGains(Record):
    """Shares of the trait's entropy: each factor's own on the diagonal, and what each pair adds to those.

    `by_chance` is about what 95% of pairs without effect stay below, if they were not chosen by a search.
    """

    factors: list[str]
    gains: list[list[float]]
    by_chance: list[list[float]]

    def agreements(self) -> Iterator[tuple[str, bool]]:
        for name in ("gains", "by_chance"):
            yield name, list(map(len, self[name])) == [len(self.factors)] * len(self.factors)
