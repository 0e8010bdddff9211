"""What a scan may be asked for beyond markers and their pairs: triples, and pairs of sets."""

from dataclasses import dataclass
from math import log
from typing import Any

import numpy as np

from pyfut.cohort.factors import Factors
from pyfut.errors import OptionError
from pyfut.inference.loci import Loci, genotype_columns
from pyfut.inference.tails import SIGNIFICANT
from pyfut.inference.term_tests import cell_columns
from pyfut.inference.tested_pairs import smallest
from pyfut.methods.run import Run
from pyfut.methods.scan.peaks import Peaks
from pyfut.methods.scan.plan import Plan
from pyfut.methods.scan.screen import screened_scores
from pyfut.methods.scan.sets.plan import SetPlan
from pyfut.methods.scan.sets.search import set_pairs
from pyfut.methods.scan.triples.peaks import triple_peaks
from pyfut.methods.scan.triples.plan import TriplePlan
from pyfut.methods.scan.triples.screen import promising_triples
from pyfut.notices import Note
from pyfut.results.records import Pair, SetPair, Triple
from pyfut.scoring.columns import dense
from pyfut.scoring.joint.model import JointNull
from pyfut.scoring.null_model import NullModel

# In the test of association, markers and pairs weigh this much, and each further search 1.
_USUAL_WEIGHT = 2
_SUBJECTS_PER_PAIR = 200


@dataclass(frozen=True)
class Beyond:
    """`fields` and `notes` are the result's."""

    fields: dict[str, Any]
    notes: list[Note]

    @property
    def triples(self) -> list[Triple]:
        return [*self.fields.get("triples", ()), *self.fields.get("linked_triples", ())]

    def with_triples(self, factors: Factors, found: list[list[int]], pairs: list[Pair]) -> list[list[int]]:
        """The pairs `found` and the significant triples. The kind with the strongest finding comes first."""
        triples = _significant(self.fields.get("triples", []))
        numbers = [factors.named(triple.factors) for triple in triples]
        if triples and found and triples[0].p_value < pairs[0].p_value:
            return numbers + found
        return found + numbers

    def best_pair_in_sets(self, factors: Factors) -> list[int]:
        """Of the best pair of sets, if that is significant."""
        found = _significant(self.fields.get("set_pairs", []))
        return sorted(factors.named(found[0].best_pair)) if found else []

    def widened(self, significance: dict[str, Any]) -> dict[str, Any]:
        """The test of association, with the error rate shared among all the searches."""
        further = [
            self.fields[name] for name in ("triple_p_value", "set_pair_p_value") if self.fields.get(name)
        ]
        if not further or significance["p_value"] is None:
            return significance

        def shared(p_value: float) -> float:
            return min(1.0, (_USUAL_WEIGHT + len(further)) * min(p_value / _USUAL_WEIGHT, *further))

        changes = {"p_value": shared(significance["p_value"]), "pairwise_p_value": significance["p_value"]}
        if estimate := significance.get("tail_p_value"):
            changes["tail_p_value"] = shared(estimate) if shared(estimate) < changes["p_value"] else None
        return significance | changes


def _significant(found: list[Triple] | list[SetPair]) -> list[Any]:
    return [one for one in found if one.p_value is not None and one.p_value <= SIGNIFICANT]


@dataclass(frozen=True)
class BeyondPlan:
    triples: TriplePlan | None
    sets: SetPlan | None

    @classmethod
    def of(cls, plan: Plan, sets: dict[str, np.ndarray] | None) -> "BeyondPlan":
        is_asked, cohort = plan.options.has_triples or sets is not None, plan.cohort
        if is_asked and (cohort.families or isinstance(cohort.trait.null, JointNull)):
            raise OptionError(
                "`scan` tests triples and `sets` for one trait at a time, without classes, and not within "
                "families. `gmdr` searches triples there; for families, `transmission=False` fits a kinship."
            )
        return cls(
            TriplePlan.of(plan) if plan.options.has_triples else None,
            None if sets is None else SetPlan.of(plan.cohort, sets, plan.options),
        )

    def search(self, run: Run, plan: Plan, loci: Loci, null: NullModel, peaks: Peaks) -> Beyond:
        """`null` holds the loci, and `peaks` are the unlinked pairs."""
        fields: dict[str, Any] = {}
        notes = []
        if self.triples:
            pairs = peaks.tested.pairs[peaks.tested.log_adjusted[0] <= log(SIGNIFICANT)].tolist()
            triples = self.triples.given(loci)
            fields |= _triples(run, triples, loci, null, pairs)
            notes += triples.notes()
        if self.sets:
            apart, linked = set_pairs(
                self.sets, null.regression, screened_scores(null).observed, plan.options
            )
            fields |= {"set_pairs": apart, "linked_set_pairs": linked, "n_set_pairs": self.sets.n_pairs}
            fields["set_pair_p_value"] = smallest(pair.p_value for pair in apart)
            notes += self.sets.notes()
        return Beyond(fields, notes)


def _triples(
    run: Run, plan: TriplePlan, loci: Loci, null: NullModel, pairs: list[list[int]]
) -> dict[str, Any]:
    """The null model holds the pairs found too, so that no triple rebuilds one from its neighbours."""
    cohort, factors, options = run.cohort, run.cohort.factors, plan.pairs.options
    if held := pairs[: 1 + factors.n_subjects // _SUBJECTS_PER_PAIR]:
        cells = [dense(cell_columns(factors, pair))[0] for pair in held]
        columns = np.vstack([genotype_columns(factors, loci.listed), *cells])
        null = cohort.trait.null.given(columns, cohort.trait.relatedness.has_relatives)
    with run.runner(plan.pairs.whole.candidates) as runner:
        triples, is_linked = promising_triples(plan, screened_scores(null).observed, runner)
    log_tests = plan.log_tests(loci)
    apart, linked = (
        triple_peaks(cohort, null.regression, some, log_tests, options)
        for some in (triples[~is_linked], triples[is_linked])
    )
    best = smallest(triple.p_value for triple in apart)
    return {"triples": apart, "linked_triples": linked, "n_triples": plan.n_triples, "triple_p_value": best}
