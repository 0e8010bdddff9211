"""A model's groups are shown, and replicated, on one weighted sum of the scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyfut.errors import MatchError, listing
from pyfut.inference.term_tests import Coded
from pyfut.methods.run import Run
from pyfut.results.groups import cell_numbers, classify
from pyfut.results.joint import Outcome
from pyfut.results.records import Group
from pyfut.scoring.columns import as_matrix, joined
from pyfut.scoring.joint.components import decorrelated, standardised
from pyfut.scoring.joint.model import JointNull


@dataclass(frozen=True, eq=False, kw_only=True)
class CombinedRun(Run):
    """Its cohort's trait is the sum of the `joint` model's standardised scores under the `weights`."""

    joint: JointNull
    weights: np.ndarray

    @classmethod
    def of(cls, run: Run, joint: JointNull, weights: np.ndarray) -> "CombinedRun":
        cohort = replace(run.cohort, trait=replace(run.cohort.trait, null=joint.combined(weights)))
        context = run.context | ({} if joint.has_classes else {"traits": list(joint.sources)})
        own: dict[str, Any] = {"cohort": cohort, "context": context, "joint": joint, "weights": weights}
        return cls(run.method, options=run.options, tests_by_chromosome=run.tests_by_chromosome, **own)

    def fields(self, numbers: Sequence[int], model: list[Group], *more: Any, **named: Any) -> dict[str, Any]:
        group_of = classify(model, self.cohort.factors.codes(numbers)) + 1
        shares = _between(standardised(self.joint.scores), group_of).diagonal() / len(group_of)
        outcomes = [
            Outcome(
                name=name,
                trait=self.joint.trait_of[name],
                family=self.joint.sources[self.joint.trait_of[name]].family.name,
                case=one.case,
                levels=one.levels,
                weight=float(weight),
                spread=float(one.scores.std()),
                r_squared=float(share),
            )
            for (name, one), weight, share in zip(self.joint.each.items(), self.weights, shares, strict=True)
        ]
        fields = super().fields(numbers, model, *more, **named)
        return fields | {"family": self.joint.family.name, "outcomes": outcomes}


def _between(rows: np.ndarray, group_of: np.ndarray) -> np.ndarray:
    """The sums of squares and products of centred rows between some groups."""
    sums = np.array([np.bincount(group_of, row) for row in rows])
    return sums / np.maximum(np.bincount(group_of), 1) @ sums.T


def along_model(run: Run, terms: Sequence[Sequence[int]], interacting: Sequence[Sequence[int]] = ()) -> Run:
    """With the sum that varies most among the terms' cells, or that a first `interacting` pair moves most.

    The run itself, if it has one score.
    """
    if not isinstance(null := run.cohort.trait.null, JointNull):
        return run
    factors, rows = run.cohort.factors, decorrelated(null.scores, [])
    left = rows
    for pair in interacting[:1]:
        levels = (Coded.of(factors, np.array([number])).levels for number in pair)
        terms, margins = [pair], as_matrix(joined(np.ones((1, 1, factors.n_subjects)), *levels))
        left = rows - (margins @ np.linalg.lstsq(margins, rows.T)[0]).T
    products = np.sum([_between(left, cell_numbers(factors.codes(term))) for term in terms], axis=0)
    best = np.linalg.eigh(products).eigenvectors[:, -1] @ rows
    weights = np.linalg.lstsq(standardised(null.scores).T, best, 1e-4)[0]
    return CombinedRun.of(run, null, weights * np.sign(weights[np.abs(weights).round(9).argmax()]))


def along_discovery(run: Run, outcomes: list[Outcome]) -> Run:
    """With the weights of a fit. The run itself, if that had one score."""
    null = run.cohort.trait.null
    if not outcomes and not isinstance(null, JointNull):
        return run
    if not isinstance(null, JointNull) or not outcomes:
        raise MatchError("The fit and the replication must both be of one trait, of classes or of several.")
    weights = matched(outcomes, list(null.each), [one.weight for one in outcomes])
    return CombinedRun.of(run, null, weights)


def matched(outcomes: list[Outcome], names: list[str], values: Sequence[float]) -> np.ndarray:
    """A value for each of a fit's `outcomes`, in the order of a new cohort's `names`.

    Classes go by their labels, and one that the fit did not have gets 0. Renamed traits go by their order.
    """
    known = {one.name.casefold(): value for one, value in zip(outcomes, values, strict=True)}
    n_shared = len(known.keys() & {name.casefold() for name in names})
    if (any(one.name != one.trait for one in outcomes) and n_shared > 1) or n_shared == len(names) == len(
        known
    ):
        return np.array([known.get(name.casefold(), 0.0) for name in names])
    pairs = list(zip(outcomes, names, strict=False))
    if len(names) == len(outcomes) and all(
        one.name == one.trait and (name == one.name or name.casefold() not in known) for one, name in pairs
    ):
        return np.array(values)
    raise MatchError(
        f"The model is of {listing((one.name for one in outcomes), 12)}, and these data have "
        f"{listing(names, 12)}. Name the traits, and label the classes, alike in both cohorts."
    )
