"""Folds for cross-validation. They never look at the trait: a permuted trait must meet the same folds."""

import heapq

import numpy as np

from pyfut.cohort.options import MOST_FOLDS
from pyfut.errors import OptionError, counted


def check_fold_count(n_folds: int, n_subjects: int) -> None:
    if not 2 <= n_folds <= MOST_FOLDS:
        raise OptionError(f"`folds` gives {counted(n_folds, 'fold')}; it must give 2 to {MOST_FOLDS}.")
    if n_subjects < 2 * n_folds:
        raise OptionError(
            f"{counted(n_subjects, 'subject')} with complete data are too few for {n_folds} folds, which "
            f"need at least {2 * n_folds}. Lower `folds`, or add subjects."
        )


def draw_folds(
    n_subjects: int, n_folds: int, clusters: np.ndarray | None, seed: int, repeat: int
) -> np.ndarray:
    """A fold for each subject, with folds as equal in size as whole clusters allow."""
    generator = np.random.default_rng([seed, repeat, *b"folds"])
    if clusters is None:
        return generator.permutation(n_subjects) % n_folds
    sizes = np.bincount(clusters)
    shuffled = generator.permutation(len(sizes))
    fold_of_cluster = np.empty(len(sizes), np.int64)
    emptiest = [(0, fold) for fold in range(n_folds)]
    for cluster in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        filled, fold = emptiest[0]
        heapq.heapreplace(emptiest, (filled + sizes[cluster], fold))
        fold_of_cluster[cluster] = fold
    return fold_of_cluster[clusters]
