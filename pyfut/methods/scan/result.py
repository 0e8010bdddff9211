"""What a scan found."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import prod
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from pyfut.inference.tails import SIGNIFICANT
from pyfut.methods.model import Model
from pyfut.results.base import Grouped, frame
from pyfut.results.joint import contribution_table
from pyfut.results.pictures import MarkerProfile, PairMap
from pyfut.results.records import Contribution, Factor, Pair, Record, SetPair, Triple

if TYPE_CHECKING:
    from pyfut.methods.fixed_tests import FixedTest


@dataclass(frozen=True, kw_only=True)
class MarkerTest(Record):
    """A marker on its own, under its best coding. `p_value` is adjusted for all markers and codings."""

    marker: str
    coding: str
    statistic: float
    p_value: float | None


@dataclass(frozen=True, kw_only=True)
class Locus(Record):
    """An independent main effect, tested given the stronger ones of its chromosome.

    Attributes:
        effect: Of its `coding`, on the link scale: for the additive one, per counted allele.
        p_value: Adjusted for all markers and codings. `q_value` is the false discovery rate.
        proxies: Markers nearby that tag it.
    """

    marker: str
    chromosome: str | None
    base_pairs: float | None
    centimorgans: float | None
    counted: str | None
    coding: str
    effect: float | None
    std_error: float | None
    statistic: float
    p_value: float | None
    q_value: float | None
    proxies: list[str]
    contributions: list[Contribution] | None = None


@dataclass(frozen=True, kw_only=True)
class ModelTerm(Record):
    """What a factor's levels, or a term's cells with the last factor running fastest, add to a prediction."""

    factors: list[str]
    effects: list[float]


@dataclass(frozen=True, kw_only=True, repr=False)
class ScanFindings(Model):
    """A scan: `p_value` is for any marker's association, `interaction_p_value` for any pair's interaction.

    Attributes:
        inference: "permutation" or "analytic": how `p_value` was found.
        model: "triple" or "pair" if the model holds one, else "main effects". `terms` are its parts.
        interacting: "yes", "no", or "scale-dependent" if each significant pair adds on some scale.
        loci: The independent main effects, up to a false discovery rate of 0.1.
        scale: The link scale of the interaction test: "identity", "logit" or "log".
        interaction_p_value: None when there is no unlinked pair to test.
        additive_interaction_p_value: The same on the trait's own scale, where that is another.
        gene_environment_p_value: The same for the gene-environment pairs as a set of their own.
        pairs: The independent peaks among the unlinked pairs, best first; `pair_details` describes their
            factors.
        linked_pairs: The best pairs of linked markers, which may only tag a third variant.
        markers: The best single markers.
        relatedness_corrected: Whether a mixed model was fitted.
        triples, set_pairs: As `pairs`, if they were asked for. Each kind has an error rate of its own.
        triple_p_value, set_pair_p_value: The smallest of theirs.
        pairwise_p_value: What `p_value` is without their shares in it.
    """

    inference: str
    model: str
    scale: str
    n_pairs: int
    interacting: str | None
    interaction_p_value: float | None
    additive_interaction_p_value: float | None
    gene_environment_p_value: float | None
    pairs: list[Pair]
    linked_pairs: list[Pair]
    pair_details: list[Factor]
    markers: list[MarkerTest]
    loci: list[Locus]
    terms: list[ModelTerm]
    relatedness_corrected: bool
    profile: MarkerProfile | None = None
    pair_map: PairMap | None = None
    pairwise_p_value: float | None = None
    n_triples: int = 0
    triple_p_value: float | None = None
    triples: list[Triple] = field(default_factory=list)
    linked_triples: list[Triple] = field(default_factory=list)
    n_set_pairs: int = 0
    set_pair_p_value: float | None = None
    set_pairs: list[SetPair] = field(default_factory=list)
    linked_set_pairs: list[SetPair] = field(default_factory=list)

    isolates_markers = True
    table_makers: ClassVar = {
        "pairs": lambda fit: frame(fit.pairs, without=Pair.for_programs),
        "linked_pairs": lambda fit: frame(fit.linked_pairs, without=Pair.for_programs),
        "markers": lambda fit: frame(fit.markers),
        "groups": Grouped.group_table,
        "loci": lambda fit: frame(fit.loci, without=["contributions"]),
        "contributions": contribution_table,
        "triples": lambda fit: frame(fit.triples, without=Triple.for_programs),
        "linked_triples": lambda fit: frame(fit.linked_triples, without=Triple.for_programs),
        "set_pairs": lambda fit: frame(fit.set_pairs, without=SetPair.for_programs),
        "linked_set_pairs": lambda fit: frame(fit.linked_set_pairs, without=SetPair.for_programs),
    }

    def agreements(self) -> Iterator[tuple[str, bool]]:
        yield from super().agreements()
        sizes = {factor.name: len(factor.labels) for factor in (*self.pair_details, *self.factor_details)}
        for term in self.terms:
            yield "terms", bool(term.factors) and {*term.factors} <= {*self.factors}
            yield "terms", len(term.effects) == prod(sizes[name] for name in term.factors)
        for pair in (*self.pairs, *self.linked_pairs, *self.triples, *self.linked_triples):
            yield "pairs", {*pair.factors} <= sizes.keys()
            yield "weights", not pair.weights or np.shape(pair.weights) == tuple(map(sizes.get, pair.factors))
        yield "pairs", bool(self.pairs) or self.interaction_p_value is None
        yield "triples", bool(self.triples) or self.triple_p_value is None
        yield "set_pairs", bool(self.set_pairs) or self.set_pair_p_value is None

    def test_fixed(self, test: "FixedTest") -> dict[str, Any]:
        return test.of_predictions()

    @property
    def found_pairs(self) -> list[Pair]:
        held = [term.factors for term in self.terms]
        return [
            pair
            for pair in self.pairs
            if pair.interacting in ("yes", "scale-dependent") and pair.factors in held
        ]

    @property
    def found_triples(self) -> list[Triple]:
        held = [term.factors for term in self.terms]
        return [triple for triple in self.triples if triple.factors in held]

    @property
    def found_set_pairs(self) -> list[SetPair]:
        return [pair for pair in self.set_pairs if (pair.p_value or 1) <= SIGNIFICANT]

    @property
    def predicts_beyond_groups(self) -> bool:
        return len(self.factors) > len(self.groups[0].levels) or super().predicts_beyond_groups

    def predictions(self, codes: np.ndarray) -> np.ndarray:
        """Beyond the groups, a term with a missing call adds its average, which is nothing."""
        if len(self.factors) == len(self.groups[0].levels):
            return super().predictions(codes)
        total = np.zeros(codes.shape[1])
        for term in self.terms:
            rows = [self.factors.index(name) for name in term.factors]
            cell_of = np.ravel_multi_index(
                tuple(codes[rows]), [len(self.factor_details[row].labels) for row in rows], "clip"
            )
            total += np.where((codes[rows] >= 0).all(axis=0), np.take(term.effects, cell_of), 0)
        return np.where((codes >= 0).any(axis=0), total, np.nan)
