"""The combinations that a sweep could not rule out. They wait, since most are beaten before it ends."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pyfut.tables.compiler import inlined, kernel, scratch
from pyfut.tables.lanes import WIDTH, Lanes, load, store

_LIMIT = 256
# In each round, so many times the places of each statistic are settled; and after these rounds, all.
_ROUNDS = (1, 1, 2, 4, 8, 0)


class Place(NamedTuple):
    """What some lanes stand for: from one to the next, either the marker or the draw goes up by one.

    Attributes:
        n_cells, largest: Of the prefix.
        lanes: A bit for each lane that counts.
        draws: An index of their draws, from which `load` gives lanes.
    """

    prefix: np.ndarray
    n_cells: int
    largest: int
    marker: int
    draw: int
    by_draw: bool
    lanes: int
    draws: Any


class Queue(NamedTuple):
    """For each draw, some combinations with an upper bound on each of their statistics.

    Attributes:
        to_beat: By statistic and draw, what a bound must reach.
        lanes: The bounds in hand.
    """

    bounds: np.ndarray
    combinations: np.ndarray
    sizes: np.ndarray
    to_beat: np.ndarray
    lanes: np.ndarray

    @classmethod
    def allocate(cls, n_draws: int, n_statistics: int, order: int, n_prefixes: int) -> "Queue":
        """With room beyond its limit for all that one step of a sweep could add."""
        room = _LIMIT + 2 * WIDTH * n_prefixes
        return cls(
            bounds=np.empty((n_draws, room, n_statistics), np.float32),
            combinations=np.empty((n_draws, room, order), np.int64),
            sizes=np.zeros(n_draws, np.int64),
            to_beat=for_lanes(np.full((n_statistics, n_draws), -np.inf), np.float32),
            lanes=scratch((n_statistics, WIDTH), np.float32),
        )

    def thin(
        self, settle: Callable[[np.ndarray, np.ndarray], None], places: np.ndarray, is_last: bool
    ) -> None:
        """Settle the highest bounds first, until there is room again, or until none is left.

        Args:
            settle: Takes draws and their combinations, and raises `to_beat`.
            places: How many of the best are wanted, by statistic.
        """
        for times in _ROUNDS:
            if self.sizes.max() <= (0 if is_last else 3 * _LIMIT // 4):
                return
            taken = np.empty((2, self.sizes.sum()), np.int64)
            draws, slots = taken[:, : _take_highest(self, times * places, taken)]
            settle(draws, self.combinations[draws, slots])
            _drop_beaten(self)


def for_lanes(by_draw: np.ndarray, dtype: type) -> np.ndarray:
    """With the last axis padded, so that lanes can be loaded from any draw on."""
    padded = np.zeros((*by_draw.shape[:-1], by_draw.shape[-1] + WIDTH), dtype)
    padded[..., :-WIDTH] = by_draw
    return padded


@inlined
def is_full(queue: Queue) -> bool:
    most = 0
    for size in queue.sizes:
        most = max(most, size)
    return most > _LIMIT


@inlined
def propose(queue: Queue, place: Place, statistic: int, bounds: Lanes) -> int:
    """Take a statistic's bounds in hand, and return a bit for each that could win."""
    store(queue.lanes[statistic], bounds)
    return place.lanes & (bounds >= load(queue.to_beat[statistic, place.draws]))


@inlined
def enqueue(queue: Queue, place: Place, lanes: int) -> None:
    for lane in range(WIDTH if lanes else 0):
        if lanes >> lane & 1:
            draw = place.draw + lane * place.by_draw
            bounds, combination = (
                queue.bounds[draw, queue.sizes[draw]],
                queue.combinations[draw, queue.sizes[draw]],
            )
            for statistic in range(len(bounds)):
                bounds[statistic] = queue.lanes[statistic, lane]
            for factor in range(len(place.prefix)):
                combination[factor] = place.prefix[factor]
            combination[len(place.prefix)] = place.marker + lane * (not place.by_draw)
            queue.sizes[draw] += 1


@kernel
def _take_highest(queue: Queue, counts: np.ndarray, taken: np.ndarray) -> int:
    """List the draw and slot of so many for each statistic, or of all for 0. They get no bound any more."""
    n_taken = 0
    for draw, size in enumerate(queue.sizes):
        bounds = queue.bounds[draw]
        for statistic, count in enumerate(counts):
            for turn in range(count if count else size):
                best = turn * (count == 0)
                for slot in range(size if count else 0):
                    if bounds[slot, statistic] > bounds[best, statistic]:
                        best = slot
                if size and -np.inf < bounds[best, statistic] >= queue.to_beat[statistic, draw]:
                    taken[0, n_taken], taken[1, n_taken] = draw, best
                    n_taken += 1
                    for other in range(len(counts)):
                        bounds[best, other] = -np.inf
    return n_taken


@kernel
def _drop_beaten(queue: Queue) -> None:
    for draw, size in enumerate(queue.sizes):
        bounds, combinations, kept = queue.bounds[draw], queue.combinations[draw], 0
        for slot in range(size):
            could_win = False
            for statistic in range(bounds.shape[1]):
                bounds[kept, statistic] = bound = bounds[slot, statistic]
                could_win |= -np.inf < bound >= queue.to_beat[statistic, draw]
            for factor in range(combinations.shape[1]):
                combinations[kept, factor] = combinations[slot, factor]
            kept += could_win
        queue.sizes[draw] = kept
