"""What a model fits in place of an intercept: a baseline hazard, or the cut points between grades."""

from abc import ABC, abstractmethod

import numpy as np

from pyfut.scoring.columns import Columns, mapped

# Leaves some information where the baseline would take it all, as from a column that is constant in strata.
_NEARLY_ALL = 1 - 1e-12


class Baseline(ABC):
    """A baseline at its best for each fit's means. Arrays are by fit and subject.

    Attributes:
        contributions, weights: The first derivative of the log likelihood by the linear predictor, and
            minus the second, with the baseline held.
        level: What `_shared` gives for a column of ones.
    """

    contributions: np.ndarray
    weights: np.ndarray
    level: np.ndarray

    @abstractmethod
    def deviances(self) -> np.ndarray: ...

    @abstractmethod
    def _shared(self, rows: np.ndarray) -> np.ndarray:
        """For (fits, rows, subjects), the information shared with the baseline, on orthonormal axes of it."""

    def absorbed(self, first: Columns, second: Columns | None) -> np.ndarray:
        """Its overall level is left to the intercept, which so plays the same part as in any regression."""
        rows = mapped(self._shared, first)
        others = rows if second is None else mapped(self._shared, second)
        level = self.level / np.sqrt(np.maximum(np.vecdot(self.level, self.level), 1e-300))[:, None]
        return _NEARLY_ALL * (rows @ others.mT - (rows @ level[..., None]) * (others @ level[..., None]).mT)


def lost_to(baseline: Baseline | None, first: Columns, second: Columns | None = None) -> np.ndarray | float:
    """What the fitting of a baseline takes from the information of some columns, or between two sets."""
    return 0.0 if baseline is None else baseline.absorbed(first, second)


def by_fit(mean: np.ndarray, counted: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Both in full, so that a kernel is compiled once."""
    pair = np.broadcast_arrays(mean, True if counted is None else counted)
    return np.array(pair[0], float, order="C"), np.array(pair[1], bool, order="C")
