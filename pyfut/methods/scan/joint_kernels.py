"""A pair's statistics added up over the components of a vector of scores."""

from typing import NamedTuple

import numpy as np

from pyfut.methods.scan.kernels import (
    CARRIERS,
    INTERACTION,
    R_SQUARED,
    Context,
    _associate,
    _associate_draws,
)
from pyfut.tables.compiler import inlined, kernel
from pyfut.tables.draw_sweep import DrawSweep, over_draws
from pyfut.tables.lanes import WIDTH, load, maximum, store, zeros
from pyfut.tables.marker_sweep import MarkerSweep, over_markers
from pyfut.tables.partitions import Job
from pyfut.tables.queue import Place, Queue, enqueue, propose
from pyfut.tables.sums import ZERO, FoldedSums, Sums


class Tally(NamedTuple):
    """For a sweep whose draws are the components.

    Attributes:
        own: Takes one component's statistics, whatever they are.
        totals: Those of the components so far, by statistic and lane.
    """

    context: Context
    own: Queue
    totals: np.ndarray


@inlined
def _add(
    tally: Tally, queue: Queue, place: Place, scores: FoldedSums, second: FoldedSums, sizes: Sums
) -> None:
    own, totals, lanes = tally.own, tally.totals, 0
    own.sizes[place.draw] = 0
    _associate(tally.context, own, place, scores, second, sizes)
    for statistic in range(R_SQUARED):
        earlier = load(totals[statistic]) if place.draw else zeros(np.float32)
        store(totals[statistic], earlier + load(own.lanes[statistic]))
    if place.draw == len(own.sizes) - 1:
        pairs = Place(
            place.prefix, place.n_cells, place.largest, place.marker, ZERO, False, place.lanes, ZERO
        )
        for statistic in range(R_SQUARED):
            lanes |= propose(queue, pairs, statistic, load(totals[statistic])) * (statistic <= INTERACTION)
        store(queue.lanes[R_SQUARED], load(own.lanes[R_SQUARED]))
        enqueue(queue, pairs, lanes)


class Highest(NamedTuple):
    """For rows of scores in runs of sixteen draws, one run for each component in turn.

    Attributes:
        running: The sums in hand, by marker of the tile, statistic and lane.
        found: The largest sums, by sixteen draws, statistic and lane.
    """

    context: Context
    n_components: int
    running: np.ndarray
    found: np.ndarray


@inlined
def _raise(
    highest: Highest, queue: Queue, place: Place, scores: FoldedSums, second: FoldedSums, sizes: Sums
) -> None:
    _associate_draws(highest.context, queue, place, scores, second, sizes)
    draws, component = divmod(place.draw // WIDTH, highest.n_components)
    running = highest.running[place.marker % WIDTH]
    for statistic in range(CARRIERS + 1):
        total, found = load(queue.lanes[statistic]), highest.found[draws, statistic]
        if component:
            total += load(running[statistic])
        store(running[statistic], total)
        store(found, maximum(load(found), total))


_over_markers, _over_draws = over_markers(_add), over_draws(_raise)


@kernel
def add_by_marker(sweep: MarkerSweep, job: Job, tile: int, tally: Tally, queue: Queue) -> int:
    return _over_markers(sweep, job, tile, tally, queue)


@kernel
def highest_by_draw(sweep: DrawSweep, job: Job, tile: int, highest: Highest, queue: Queue) -> int:
    return _over_draws(sweep, job, tile, highest, queue)
