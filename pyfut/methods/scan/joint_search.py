"""The pass over all pairs for a vector of scores. A pair is judged by its sum, however weak each part is."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from pyfut.methods.combinations import part_of
from pyfut.methods.scan.joint_kernels import Highest, Tally, add_by_marker, highest_by_draw
from pyfut.methods.scan.kernels import FACTORS, R_SQUARED, Context
from pyfut.methods.scan.search import Scan
from pyfut.tables.lanes import WIDTH
from pyfut.tables.partitions import Job
from pyfut.tables.queue import Queue, for_lanes
from pyfut.tables.rounding import Rounded
from pyfut.tables.rows import ROW


@dataclass(frozen=True, eq=False)
class JointScan(Scan):
    """Each row of scores is by component and subject."""

    @cached_property
    def rounded(self) -> Rounded:
        return Rounded.of(self.draws.observed, self.sweeping.blocks)

    def _context(self, scales: np.ndarray) -> Context:
        return Context(self.table(), for_lanes(1 / scales, np.float32), len(self.space.usable))

    def list_pairs(self, job: Job, queue: Queue, make_room: Callable[[], None]) -> None:
        own, totals = (
            self.sweeping.queue(self.n_components, FACTORS),
            np.empty((R_SQUARED, WIDTH), np.float32),
        )
        tally = Tally(self._context(self.rounded.scales), own, totals)
        self.sweeping.run([job], self.rounded.with_counts(), add_by_marker, tally, queue, make_room)

    def best_pairs(self, scores: np.ndarray, part: slice) -> np.ndarray:
        """Of the rounded scores. The observed ones are rounded alike, so the test stays exact."""
        n_draws, n_components, n_subjects = scores.shape
        n_runs = max(-(-n_draws // WIDTH), -(-ROW // WIDTH // n_components))
        runs = np.pad(scores, ((0, n_runs * WIDTH - n_draws), (0, 0), (0, 0)))
        rows = runs.reshape(n_runs, WIDTH, -1, n_subjects).swapaxes(1, 2).reshape(-1, n_subjects)
        rounded, queue = Rounded.of(rows, self.sweeping.blocks), self.sweeping.queue(len(rows), 2)
        queue.to_beat[:] = np.inf
        running, found = np.zeros((WIDTH, 2, WIDTH), np.float32), np.zeros((n_runs, 2, WIDTH), np.float32)
        highest = Highest(self._context(rounded.scales), n_components, running, found)
        jobs = part_of(self.jobs(len(rows)), part)
        self.sweeping.run(jobs, [rounded.values], highest_by_draw, highest, queue, lambda: None)
        return found.swapaxes(1, 2).reshape(-1, 2)[:n_draws].astype(float)


def of_any_scores(scan: Scan) -> Scan:
    if scan.draws.observed.ndim == 1:
        return scan
    return JointScan(*(getattr(scan, one.name) for one in fields(scan)))
