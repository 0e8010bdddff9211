"""The pairs of sets that interact most."""

from dataclasses import replace
from math import log
from typing import NamedTuple

import numpy as np

from pyfut.execution import in_threads
from pyfut.inference.set_tests import SetTest, set_record, set_test
from pyfut.inference.settling import listed_rows, settled_in_turn
from pyfut.inference.tails import probability
from pyfut.methods.scan.options import ScanOptions
from pyfut.methods.scan.sets.plan import SetPlan
from pyfut.methods.scan.sets.screen import promising_set_pairs
from pyfut.results.records import SetPair
from pyfut.scoring.regression import Regression


class _Tested(NamedTuple):
    log_p: float
    log_adjusted: float
    names: list[str]
    test: SetTest


def set_pairs(
    plan: SetPlan, regression: Regression, scores: np.ndarray, options: ScanOptions
) -> tuple[list[SetPair], list[SetPair]]:
    """The unlinked ones and the linked ones, each best first. `scores` are for the screen."""

    def test(pair: np.ndarray) -> _Tested:
        first, second = pair[::-1] if plan.is_exposure[pair[0]] else pair
        members = plan.members[first], plan.members[second]
        found = set_test(plan.cohort, regression, members, log(plan.n_pairs))
        return _Tested(found.log_p, found.log_adjusted, [plan.names[first], plan.names[second]], found)

    def records(tested: list[_Tested], linked: bool) -> list[SetPair]:
        def record(listed: tuple[int, float]) -> SetPair:
            *_, names, found = tested[listed[0]]
            return replace(
                set_record(plan.cohort, regression, names, found, linked), q_value=probability(listed[1])
            )

        rows = listed_rows([one.log_adjusted for one in tested], options.top)
        return in_threads(record, rows, options.threads)

    apart, near = promising_set_pairs(plan, scores, options.threads)
    tested = settled_in_turn(apart, lambda pairs: in_threads(test, pairs, options.threads), options.top)
    linked = in_threads(test, near[: options.top], options.threads)
    linked += [one for one in tested if one.test.is_correlated]
    return records([one for one in tested if not one.test.is_correlated], False), records(linked, True)
