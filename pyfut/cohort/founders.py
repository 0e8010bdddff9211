"""Which genotype of each marker of a cross stands for which founder, whatever allele the data count."""

from bisect import bisect
from collections.abc import Iterator

import numpy as np

from pyfut.cohort.chain import STATES, distances_to_typed


def genotypes_shown(calls: np.ndarray) -> np.ndarray:
    """Whether each marker has any call of 0, 1 and 2 copies."""
    return np.column_stack([(calls == copies).any(axis=1) for copies in STATES])


def founder_states(calls: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One chromosome's calls as states, and each marker's genotype for each state, as (markers, 3).

    Every marker shows two genotypes or more. `groups` of subjects may differ in which they can have.
    """
    shown, genotypes = genotypes_shown(calls), np.tile(STATES.astype(np.int8), (len(calls), 1))
    states = np.maximum(calls, -1)
    if not shown.all(axis=1).any():
        genotypes[:, 0], genotypes[:, 2] = shown.argmax(axis=1), 2 - shown[:, ::-1].argmax(axis=1)
        states = np.where(calls < 0, states, np.int8(2) * (calls == genotypes[:, 2:]))
    is_flipped = _signs(centred(states, groups), (calls >= 0).sum(axis=1))[:, None] < 0
    return (
        np.where(is_flipped & (states >= 0), 2 - states, states),
        np.where(is_flipped, genotypes[:, ::-1], genotypes),
    )


def centred(calls: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each call less its marker's mean in its group; 0 where missing."""
    values = np.zeros(calls.shape, np.float32)
    for group in np.unique(groups):
        own = calls[:, groups == group]
        n_typed, total = (part.sum(axis=1, keepdims=True) for part in (own >= 0, np.maximum(own, 0)))
        values[:, groups == group] = (own >= 0) * (own * n_typed - total) / np.maximum(n_typed, 1)
    return values


def _signs(values: np.ndarray, n_typed: np.ndarray) -> np.ndarray:
    """Each marker is turned to agree with the nearest on either side that have been."""
    signs, settled = np.ones(len(values), np.int8), list[int]()
    for marker in _best_typed_first(n_typed):
        row, place = values[marker], bisect(settled, marker)
        if flanks := settled[max(place - 1, 0) : place + 1]:
            # Those who recombined between the flanks cannot tell, and some markers are typed in no others.
            agreed = signs[flanks] @ np.sign(values[flanks])
            signs[marker] = np.sign(row @ agreed) or signs[flanks[0]]
        else:
            # The first subject decides, so that the counted allele does not.
            signs[marker] = np.sign(row[np.argmax(row != 0)]) or 1
        settled.insert(place, marker)
    return signs


def _best_typed_first(n_typed: np.ndarray) -> Iterator[int]:
    """Markers of about the same number of calls come together, spreading out from those that came before."""
    tiers, places = np.log2(n_typed.max() / n_typed).astype(int), np.arange(len(n_typed))
    for tier in np.unique(tiers):
        own = np.flatnonzero(tiers == tier)
        gaps = distances_to_typed(np.where(tiers < tier, 0, -1)[:, None], places)[own, 0]
        yield from own[np.argsort(gaps, kind="stable")].tolist()
