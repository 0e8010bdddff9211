"""GMDR's test within families, which goes by the training accuracy, as MDR-PDT does (Martin et al. 2006).

A test fold holds few informative families, and among linked markers its accuracy falls whenever it changes
the winner. The null draws repeat the search, and so allow for the overfitting.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyfut.execution import Runner
from pyfut.execution.progress import Forecast
from pyfut.inference.permutation import Shared, p_value
from pyfut.methods.gmdr.accuracy import TRAIN
from pyfut.methods.gmdr.search import CellSearch, permuted_winners
from pyfut.methods.run import Run, permutation_fields


def pedigree_test(
    run: Run, runner: Runner, search: CellSearch, rankings: np.ndarray, forecast: Forecast
) -> tuple[dict[str, Any], list[float | None]]:
    """The result's fields, and each order's p-value. Orders compete in standard deviations of their draws."""
    observed, shared = (
        rankings[:, :-1, 0, TRAIN].mean(axis=1),
        Shared(_permuted, permuted_winners, _accuracies),
    )
    null = run.permute(
        runner, shared.whole if search.screen else shared, search, observed, search.work(), forecast
    )
    # The observed row counts as one of the draws, so that its rank among them is an exact p-value.
    rows = np.vstack([observed, null])
    rows = ((rows - rows.mean(axis=0)) / np.maximum(rows.std(axis=0), 1e-6)).round(6)
    own, largest = rows[0], rows[1:].max(axis=1)
    fields = permutation_fields("best standardised training accuracy", own.max(), largest)
    return fields, [p_value(largest, one) if len(null) else None for one in own]


def _accuracies(parts: Sequence[np.ndarray]) -> np.ndarray:
    """By draw and order, the mean over the folds of their winners in any part."""
    return np.max([part[..., 0, TRAIN] for part in parts], axis=0).mean(axis=2)


def _permuted(search: CellSearch, start: int, stop: int) -> np.ndarray:
    return _accuracies([permuted_winners(search, start, stop, slice(None))])
