"""The balanced accuracy of fixed cell labels in a new cohort, tested by permutation."""

from functools import partial
from typing import Any

import numpy as np

from pyfut.methods.fixed_tests import FixedTest
from pyfut.results.records import Group


def replicated_accuracy(model: list[Group], test: FixedTest, empty_cells_are_errors: bool) -> dict[str, Any]:
    high, known = np.array([group.high_risk for group in model] + [False])[test.group_of], test.group_of >= 0
    signs = test.disclosed(np.where(high, 1.0, -1.0) * known)
    accuracies = partial(_accuracies, np.array([signs > 0, signs < 0, known | empty_cells_are_errors], float))
    draws = test.run.cohort.null.draws
    accuracy = float(accuracies(draws.observed[None])[0])
    return test.by_permutation("balanced accuracy", accuracies, draws) | {"accuracy": accuracy}


def _accuracies(roles: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """`roles` marks the subjects labelled high, those labelled low, and those who count."""
    (hits, _, positives), (_, rejections, negatives) = (
        roles @ np.maximum(signed, 0).T for signed in (scores, -scores)
    )
    defined = (positives > 0) & (negatives > 0)
    return np.where(
        defined,
        (hits / np.where(defined, positives, 1) + rejections / np.where(defined, negatives, 1)) / 2,
        0.5,
    )
