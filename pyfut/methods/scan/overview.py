"""The fields from which a scan's figures of the whole genome are drawn."""

from typing import Any

import numpy as np

from pyfut.inference.loci import Loci
from pyfut.methods.run import Run
from pyfut.methods.scan.pair_map import pair_map
from pyfut.methods.scan.peaks import Peaks
from pyfut.methods.scan.profile import Profiler


def overview(
    run: Run, profiler: Profiler, loci: Loci, peaks: Peaks, rows: np.ndarray, n_pairs: int
) -> dict[str, Any]:
    """`peaks` are of the unlinked pairs, and `rows` are the screen's."""
    if run.is_withheld:
        return {}
    paired = set(peaks.tested.pairs.ravel().tolist())
    return {
        "profile": profiler.profile(loci, paired | {*loci.listed.tolist()}),
        "pair_map": pair_map(profiler, peaks.contenders, rows, n_pairs, paired, run.options.threads),
    }
