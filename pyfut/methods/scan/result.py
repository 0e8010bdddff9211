"""What a scan found."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from pyfut.methods.model import Model
from pyfut.results.base import Grouped, frame
from pyfut.results.records import Factor, Pair, Record

if TYPE_CHECKING:
    from pyfut.methods.fixed_tests import FixedTest


@dataclass(frozen=True, kw_only=True)
class MarkerTest(Record):
    """A marker on its own, under its best coding. `p_value` is adjusted for all markers and codings."""

    marker: str
    coding: str
    statistic: float
    p_value: float | None


@dataclass(frozen=True, kw_only=True, repr=False)
class ScanFindings(Model):
    """A scan: `p_value` is for any marker's association, `interaction_p_value` for any pair's interaction.

    Attributes:
        inference: "permutation" or "analytic": how `p_value` was found.
        model: "main effects" or "pair": which described the trait best.
        scale: The link scale of the interaction test: "identity", "logit" or "log".
        interaction_p_value: None when there is no unlinked pair to test.
        additive_interaction_p_value: The same on the trait's own scale, where that is another.
        gene_environment_p_value: The same for the gene-environment pairs as a set of their own.
        pairs: The best unlinked pairs, best first; `pair_details` describes their factors.
        linked_pairs: The best pairs of linked markers, which may only tag a third variant.
        markers: The best single markers.
        relatedness_corrected: Whether a mixed model was fitted.
    """

    inference: str
    model: str
    scale: str
    n_pairs: int
    interaction_p_value: float | None
    additive_interaction_p_value: float | None
    gene_environment_p_value: float | None
    pairs: list[Pair]
    linked_pairs: list[Pair]
    pair_details: list[Factor]
    markers: list[MarkerTest]
    relatedness_corrected: bool

    environment_in_null = True
    table_makers: ClassVar = {
        "pairs": lambda fit: frame(fit.pairs),
        "linked_pairs": lambda fit: frame(fit.linked_pairs),
        "markers": lambda fit: frame(fit.markers),
        "groups": Grouped.group_table,
    }

    def test_fixed(self, test: "FixedTest") -> dict[str, Any]:
        return test.of_predictions()
