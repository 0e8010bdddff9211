"""Records, and the ones that several results share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar

import numpy as np

_HISTOGRAM_BINS = 40


@dataclass(frozen=True, kw_only=True)
class Record:
    """Fields read as attributes, or by name as in the JSON."""

    def __getitem__(self, name: str) -> Any:
        if name not in self.keys():
            raise KeyError(name)
        return getattr(self, name)

    def __contains__(self, name: str) -> bool:
        return name in self.keys()

    def keys(self) -> list[str]:
        return [item.name for item in fields(self) if item.compare]

    def agreements(self) -> Iterator[tuple[str, bool]]:
        """Each field that must agree with others, and whether it does. Later ones may rely on that."""
        return iter(())

    def to_dict(self) -> dict[str, Any]:
        return {name: _plain(getattr(self, name)) for name in self.keys()}


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value


@dataclass(frozen=True, kw_only=True)
class Factor(Record):
    """A marker or an environment variable, with what it takes to recognise it in another cohort.

    Attributes:
        kind: "marker", "nominal", "ordered" or "binned".
        labels: One for each level. A marker's levels are 0, 1 and 2 copies of the counted allele.
        frequency: Of the counted allele.
        cuts: The upper end of each bin but the last.
        identical: Markers with the same calls, which were searched as this one.
    """

    name: str
    kind: str
    labels: list[str]
    counted: str | None = None
    other: str | None = None
    frequency: float | None = None
    chromosome: str | None = None
    base_pairs: float | None = None
    centimorgans: float | None = None
    cuts: list[float] = field(default_factory=list)
    identical: list[str] = field(default_factory=list)

    def agreements(self) -> Iterator[tuple[str, bool]]:
        wanted = {"marker": 3, "binned": len(self.cuts) + 1}.get(self.kind, len(self.labels) or 1)
        yield "labels", len(self.labels) == wanted


@dataclass(frozen=True, kw_only=True)
class Group(Record):
    """Subjects whom a model treats alike.

    Attributes:
        label: The group in words.
        levels: For each factor of the model, the levels that belong to the group.
        pooled: Whether its figures are blended with other groups', to give no subject's value away.
        mean: The mean score, which is the trait less what the covariates predict.
        ci_low, ci_high: Its 95% interval, which takes no account of the search. A group of one or two has
            none.
        trait_mean: The mean of the trait itself.
        trait_means: That of each of the result's `outcomes`, if it has any.
        prediction: What the model expects of the group's score, where that is not its mean.
        positive, negative: The sums of the scores of each sign; rough, but for a binary trait.
        high_risk: GMDR's label.
        rank: The place in the Forward U-Test's order, from 1; tied groups share it.
        transmitted, untransmitted: Within families, the offspring who are in the group where their
            pseudo-sibling is not, and the reverse. Of case status, only cases count.
    """

    label: str
    levels: list[list[int]]
    size: int
    pooled: bool = False
    mean: float
    ci_low: float | None
    ci_high: float | None
    trait_mean: float
    trait_means: list[float] | None = None
    positive: float
    negative: float
    prediction: float | None = None
    high_risk: bool | None = None
    rank: int | None = None
    transmitted: int | None = None
    untransmitted: int | None = None

    def agreements(self) -> Iterator[tuple[str, bool]]:
        yield (
            "size",
            self.size >= (self.transmitted is None) and (self.ci_low is None) == (self.ci_high is None),
        )


def divide(groups: Sequence[Group], factors: Sequence[Factor]) -> bool:
    """Whether the groups are made of levels that the same leading factors have."""
    depths = {len(group.levels) for group in groups}
    return (
        len(depths) <= 1
        and all(bool(factors) <= depth <= len(factors) for depth in depths)
        and all(
            levels and set(levels) <= set(range(len(factor.labels)))
            for group in groups
            for levels, factor in zip(group.levels, factors, strict=False)
        )
    )


@dataclass(frozen=True, kw_only=True)
class Contribution(Record):
    """A finding's effect on one trait's mean or one class's share, with its own unadjusted p-value."""

    outcome: str
    effect: float
    std_error: float
    p_value: float | None


@dataclass(frozen=True, kw_only=True)
class Pair(Record):
    """The test of two factors for departure from their main effects.

    Attributes:
        kind: "gene-gene", "gene-environment" or "environment-environment".
        interacting: "yes", "no", or "scale-dependent" if the effects add on the scale `additive_on`.
        p_value: On the link scale, adjusted for the search. `q_value` is the false discovery rate.
        statistic, df: The chi-square of the best test on the link scale.
        test, weights: The best test, and its contrast as a weight for each cell, which a replication repeats.
        product: The coefficient of the factors' product, per allele and per unit of an exposure.
        set_p_value: For a gene-environment pair, adjusted for those pairs alone.
        additive_p_value: On the scale of the trait itself, adjusted, where that is not the link scale.
        effect: The clearest difference of differences, on the link scale, which `contrast` spells out.
        corners: The two levels of each factor that it compares.
        ci_low, ci_high: Its 95% interval, allowing for the choice of contrast but not for that of the pair.
        changes_direction: Whether the pair is significant and one factor's effect clearly reverses
            between levels of the other.
        proxies: Weaker pairs that tag the same two loci.
    """

    factors: list[str]
    kind: str
    chromosomes: list[str | None]
    base_pairs: list[float | None]
    centimorgans: list[float | None]
    interacting: str | None
    additive_on: str | None
    p_value: float | None
    q_value: float | None = None
    unadjusted_p_value: float | None
    set_p_value: float | None = None
    statistic: float
    df: int
    test: str
    weights: list[list[float]]
    product: float | None
    product_std_error: float | None
    effect: float | None
    std_error: float | None
    ci_low: float | None
    ci_high: float | None
    contrast: str | None
    corners: list[list[int]] | None = None
    changes_direction: bool
    additive_p_value: float | None
    additive_unadjusted_p_value: float | None
    additive_effect: float | None
    additive_std_error: float | None
    additive_ci_low: float | None
    additive_ci_high: float | None
    additive_contrast: str | None
    additive_corners: list[list[int]] | None = None
    linked: bool
    proxies: list[list[str]] = field(default_factory=list)
    contributions: list[Contribution] | None = None
    for_programs: ClassVar = ("weights", "corners", "additive_corners", "contributions")
    order: ClassVar = 2

    def agreements(self) -> Iterator[tuple[str, bool]]:
        for name in ("factors", "chromosomes", "base_pairs", "centimorgans"):
            yield name, len(self[name]) == self.order


@dataclass(frozen=True, kw_only=True)
class Triple(Pair):
    """The test of three factors for departure from their main effects and pairs.

    Attributes:
        kind: "gene-gene-gene" or "gene-gene-environment".
        effect: The clearest change in a pair's difference of differences between two levels of the third.
    """

    weights: list[list[list[float]]]  # type: ignore[assignment]
    order: ClassVar = 3


@dataclass(frozen=True, kw_only=True)
class SetPair(Record):
    """The test of two sets of markers, or of a set and an exposure. Fields that a `Pair` has are as there.

    Attributes:
        factors: The sets' names.
        sizes, members: The distinct markers that each has in use.
        components: How many of each set's principal components were multiplied.
        statistic: The weighted mean of those products' chi-squares, which is about 1 by chance.
        test: The one that gave most evidence: "components", "burden" or "best pair". The p-value of each
            allows for the sets' sizes, but not for the number of sets.
        best_pair: The two markers, whose positions and `product` follow.
    """

    factors: list[str]
    kind: str
    sizes: list[int]
    interacting: str | None
    additive_on: str | None
    p_value: float | None
    q_value: float | None = None
    unadjusted_p_value: float | None
    additive_p_value: float | None
    additive_unadjusted_p_value: float | None
    test: str
    components: list[int]
    statistic: float
    components_p_value: float | None
    burden_p_value: float | None
    best_pair_p_value: float | None
    best_pair: list[str]
    chromosomes: list[str | None]
    base_pairs: list[float | None]
    centimorgans: list[float | None]
    product: float | None
    product_std_error: float | None
    linked: bool
    members: list[list[str]]
    for_programs: ClassVar = ("members",)

    def agreements(self) -> Iterator[tuple[str, bool]]:
        for name in ("factors", "sizes", "best_pair", "chromosomes", "base_pairs", "centimorgans"):
            yield name, len(self[name]) == 2
        yield "members", list(map(len, self.members)) == self.sizes


@dataclass(frozen=True, kw_only=True)
class Null(Record):
    """The permutation distribution of a statistic, as a histogram."""

    statistic: str
    observed: float
    edges: list[float]
    counts: list[int]

    def agreements(self) -> Iterator[tuple[str, bool]]:
        yield "counts", len(self.edges) == len(self.counts) + 1 > 1

    @classmethod
    def of(cls, statistic: str, observed: float, values: np.ndarray) -> "Null":
        low, high = (float(values.min()), float(values.max())) if len(values) else (observed, observed)
        # Statistics that are equal but for rounding would ask for bins of no width.
        least_width = 1e-6 * max(abs(low), abs(high)) or 1.0
        counts, edges = np.histogram(values, _HISTOGRAM_BINS, (low, max(high, low + least_width)))
        return cls(
            statistic=statistic, observed=float(observed), edges=edges.tolist(), counts=counts.tolist()
        )


@dataclass(frozen=True, kw_only=True)
class LeftOut(Record):
    """Counts of who and what was left out or filled in."""

    incomplete_subjects: int
    markers_too_often_missing: int
    constant_markers: int
    identical_markers: int
    drawn_calls: int


def without_p_values(value: Any) -> Any:
    """A record, or a list of them, with None for each p-value and what follows from it, at any depth."""
    if isinstance(value, list):
        return [without_p_values(item) for item in value]
    if not isinstance(value, Record):
        return value
    names, ends = value.keys(), ("p_value", "q_value", "interacting", "additive_on")
    changes = {name: None if name.endswith(ends) else without_p_values(value[name]) for name in names}
    return replace(value, **changes | ({"changes_direction": False} if "changes_direction" in value else {}))
