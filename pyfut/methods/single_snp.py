"""The baseline for power: the best single-marker trend test, adjusted for the search by permutation."""

from typing import NamedTuple

import numpy as np

from pyfut.cohort.cohort import adjust
from pyfut.cohort.options import SearchOptions
from pyfut.inference.permutation import p_value
from pyfut.inference.single_markers import adjusted_trends
from pyfut.methods.run import Run


class TrendTest(NamedTuple):
    p_value: float
    factors: list[str]


def single_snp(options: SearchOptions) -> TrendTest:
    run = Run.searching("single-snp", adjust(options), options)
    panel, null = run.cohort.factors.panel, run.cohort.null
    trends = adjusted_trends(panel, null)

    def best_permuted(_: None, start: int, stop: int) -> np.ndarray:
        return trends(null.draws.rows(start, stop)).max(axis=1)

    [observed] = trends(null.scores[None])
    with run.runner() as runner:
        work = len(null.scores) * len(panel.tiles)
        permuted = run.permute(runner, best_permuted, None, observed.max(), work, local=True)
    return TrendTest(p_value(permuted, observed.max()), [panel.markers.names[observed.argmax()]])
