"""What a fixed model showed in a new cohort."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

import pandas as pd

from pyfut.results.base import Grouped, frame
from pyfut.results.joint import contribution_table
from pyfut.results.pictures import Earlier
from pyfut.results.records import Group, Pair, SetPair, Triple, divide


@dataclass(frozen=True, kw_only=True, repr=False)
class ReplicationFindings(Grouped):
    """A fixed model in a new cohort. `groups` and `pair_cells` are the new cohort's.

    Attributes:
        replicates: The method that found the model.
        test: "normal" or "permutation": how the one-sided `p_value` was found.
        r_squared: The squared correlation of the new scores with the model's predictions.
        u, z: For a Forward U model.
        accuracy: For a GMDR model, the balanced accuracy of its cells' labels.
        unclassified: Subjects in groups that the discovery cohort did not have.
        interaction_p_value: Whether the model's factors depart from their main effects; None for one factor.
    """

    replicates: str
    test: str
    u: float | None = None
    z: float | None = None
    accuracy: float | None = None
    unclassified: int
    discovery_n_samples: int
    discovery_groups: list[Group]
    discovery_pair_cells: list[Group]
    discovery: Earlier | None = None
    scale: str
    interacting: str | None
    interaction_p_value: float | None
    additive_interaction_p_value: float | None
    pairs: list[Pair]
    triple_p_value: float | None = None
    triples: list[Triple] = field(default_factory=list)
    set_pair_p_value: float | None = None
    set_pairs: list[SetPair] = field(default_factory=list)

    def agreements(self) -> Iterator[tuple[str, bool]]:
        yield from super().agreements()
        yield (
            "discovery_groups",
            bool(self.discovery_groups) and divide(self.discovery_groups, self.factor_details),
        )
        yield "pair_cells", bool(self.pair_cells and self.discovery_pair_cells)
        yield "discovery_pair_cells", divide(self.discovery_pair_cells, self.factor_details[:2])
        yield "pairs", bool(self.pairs) or self.interaction_p_value is None

    def group_table(self) -> pd.DataFrame:
        earlier = pd.DataFrame(
            [(group.label, group.size, group.mean) for group in self.discovery_groups],
            columns=["label", "discovery_size", "discovery_mean"],
        )
        return super().group_table().merge(earlier, how="left") if self.groups else earlier

    table_makers: ClassVar = {
        "groups": group_table,
        "pairs": lambda fit: frame(fit.pairs, without=Pair.for_programs),
        "contributions": contribution_table,
        "triples": lambda fit: frame(fit.triples, without=Triple.for_programs),
        "set_pairs": lambda fit: frame(fit.set_pairs, without=SetPair.for_programs),
    }
