"""Runs a method's kernel over the jobs of one order, with markers or draws in the lanes."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyfut.execution import check_cancelled
from pyfut.methods.combinations import Space
from pyfut.study import blocks
from pyfut.tables.draw_sweep import DrawSweep
from pyfut.tables.marker_sweep import MarkerSweep
from pyfut.tables.partitions import Job, Partitions
from pyfut.tables.queue import Queue
from pyfut.tables.rounding import Blocks
from pyfut.tables.rows import ROW
from pyfut.tables.sums import Prefixes, arrange_all

_MOST_BYTES = 64_000_000


class Sweeping(NamedTuple):
    space: Space
    order: int
    blocks: Blocks

    @property
    def _n_slots(self) -> int:
        return self.space.prefixes_per_job(self.order, self.blocks.n_folds)

    def queue(self, n_draws: int, n_statistics: int) -> Queue:
        return Queue.allocate(n_draws, n_statistics, self.order, self._n_slots)

    @property
    def most_draws(self) -> int:
        """That can share a pass with a statistic for each fold. Many cells or folds leave room for few."""
        n_sets, queue = self.blocks.n_folds + 1, self.queue(1, self.blocks.n_folds)
        tables = 4 * (self._n_slots + 2) * n_sets * self.space.occupied_cells(self.order - 1)
        return ROW * max(1, _MOST_BYTES // (ROW * (tables + queue.bounds.nbytes + queue.combinations.nbytes)))

    def is_by_draw(self, n_draws: int) -> bool:
        """Whether so many draws fill the lanes better than the markers do."""
        return n_draws > max(1, min(ROW, len(self.space.usable)) // 2)

    def run(
        self,
        jobs: Iterable[Job],
        kinds: Sequence[np.ndarray],
        kernel: Callable[..., int],
        context: Any,
        queue: Queue,
        make_room: Callable[[], None],
    ) -> None:
        """Each of the `kinds` of rounded values is by draw and subject. The kernel must suit `is_by_draw`."""
        space, n_cells = self.space, self.space.occupied_cells(self.order - 1)
        by_draw = self.is_by_draw(len(kinds[-1]))
        partitions = Partitions.allocate(self._n_slots, n_cells, self.blocks.members, lists_largest=by_draw)
        prefixes = Prefixes(space.factors(), self.blocks, partitions, space.room_to_renumber(self.order))
        sweeps = (DrawSweep if by_draw else MarkerSweep).of(prefixes, kinds, n_cells)
        for job in jobs:
            arrange_all(prefixes, job)
            for sweep in sweeps:
                sweep.prepare(job)
                tile = job.start
                while tile < job.stop:
                    check_cancelled()
                    tile = kernel(sweep, job, tile, context, queue)
                    make_room()
            space.tiles.release()


Settle = Callable[[np.ndarray, np.ndarray], None]


def in_pieces(settle: Settle, n_subjects: int) -> Settle:
    """For any number of draws and their combinations, with no piece too long to be interrupted."""

    def settle_all(draws: np.ndarray, combinations: np.ndarray) -> None:
        for some in blocks(len(draws), n_subjects):
            check_cancelled()
            settle(draws[some], combinations[some])

    return settle_all
