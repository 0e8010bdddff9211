"""Labels that divide the subjects into groups."""

from collections.abc import Iterable

import numpy as np


def cross(*labels: np.ndarray) -> np.ndarray:
    """Consecutive labels for the combinations that occur, of labels that are non-negative integers."""
    combined = np.zeros(len(labels[0]), np.int64)
    for label in labels:
        if combined.max() >= 2**31:
            combined = np.unique(combined, return_inverse=True)[1]
        combined = combined * (int(label.max()) + 1) + label
    return np.unique(combined, return_inverse=True)[1]


def refined(groups: np.ndarray, labels: Iterable[np.ndarray], smallest_mean_size: int) -> np.ndarray:
    """The groups divided by each of the labels in turn, where that leaves them large enough."""
    for label in labels:
        finer = cross(groups, label)
        groups = finer if (finer.max() + 1) * smallest_mean_size <= len(groups) else groups
    return groups
