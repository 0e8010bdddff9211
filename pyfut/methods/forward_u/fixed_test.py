"""Li's replication test: U with the discovery order and the new sizes, which is linear in the scores."""

from typing import Any

import numpy as np

from pyfut.methods.fixed_tests import FixedTest
from pyfut.methods.forward_u.statistic import sum_weights
from pyfut.results.records import Group


def replicated_u(model: list[Group], test: FixedTest) -> dict[str, Any]:
    sizes = np.bincount(test.group_of[test.group_of >= 0], minlength=len(model))
    ranks, by_group = np.array([group.rank for group in model], float), np.zeros(len(model) + 1)
    by_group[np.flatnonzero(sizes)] = sum_weights(sizes[sizes > 0], -ranks[sizes > 0], 1.0)
    weights, draws = test.disclosed(by_group[test.group_of]), test.run.cohort.null.draws
    return test.of_weighted_sum("U", weights) | {"u": float(weights @ draws.centred().observed)}
