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
from pyfut.tables.lanes import WIDTH, load, maximum, store
from pyfut.tables.marker_sweep import MarkerSweep, over_markers
from pyfut.tables.partitions import Job
from pyfut.tables.queue import Place, Queue, enqueue, propose
from pyfut.tables.sums import FoldedSums, Sums


class Tally(NamedTuple):
    """For one sweep of a job for each component.

    Attributes:
        own: Takes one component's statistics, whatever they are.
        totals: By prefix, tile from the job's first, statistic and lane.
        slots: Each factor's place among the prefixes.
    """

    context: Context
    own: Queue
    totals: np.ndarray
    slots: np.ndarray
    first_tile: int
    is_last: bool


@inlined
def _add(
    tally: Tally, queue: Queue, place: Place, scores: FoldedSums, second: FoldedSums, sizes: Sums
) -> None:
    own, totals = (
        tally.own,
        tally.totals[tally.slots[place.prefix[0]], place.marker // WIDTH - tally.first_tile],
    )
    own.sizes[0], lanes = 0, 0
    _associate(tally.context, own, place, scores, second, sizes)
    for statistic in range(R_SQUARED):
        store(totals[statistic], load(totals[statistic]) + load(own.lanes[statistic]))
        if tally.is_last:
            lanes |= propose(queue, place, statistic, load(totals[statistic])) * (statistic <= INTERACTION)
    store(queue.lanes[R_SQUARED], load(own.lanes[R_SQUARED]))
    enqueue(queue, place, lanes)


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
