"""The estimate from a few permutations' tail, against the count among very many."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import pyfut
from pyfut.inference.tail_fit import USUAL_BENDS, tail_p_values
from pyfut.methods.scan.association import statistic_weights
from validation.trials import Figures, Replicate

SET_SIZE = 999
LOWEST, HIGHEST = 1 / 3, 2
_CONTENDERS = 2_000


def real_over_estimated(
    replicate: Replicate, method: str, replicated: bool, pool: int, level: float
) -> Figures:
    """The real p-value is the share of the pool that one set's tail puts at `level` or less."""
    null = _permuted(replicate, method, replicated, pool).reshape(pool, -1)
    weights = statistic_weights(null.shape[1]) if null.shape[1] > 1 else 1.0
    contenders = null[np.unique(np.argsort(null, axis=0)[-_CONTENDERS:])]
    bend, ratios = USUAL_BENDS["replicate" if replicated else method.replace("_", "-")], []
    for some in np.split(null[: pool - pool % SET_SIZE], pool // SET_SIZE):
        estimates = tail_p_values(some, contenders, bend, weights)
        assert estimates is not None
        ratios.append((estimates <= level).sum() / pool / level)
    low, median, high = np.quantile(ratios, [0.1, 0.5, 0.9])
    found = np.array(ratios)
    shares = {"within": (found >= LOWEST) & (found <= HIGHEST), "above": found > HIGHEST}
    return {"low": low, "median": median, "high": high} | {name: one.mean() for name, one in shares.items()}


def _permuted(replicate: Replicate, method: str, replicated: bool, pool: int) -> np.ndarray:
    """A result keeps only a histogram, and its checkpoint every statistic."""
    study, analyse = replicate.study(), getattr(pyfut, method)
    options: dict[str, Any] = {"covariates": list(study.covariates), "seed": replicate.seed, "threads": 1}
    own = {"gmdr": {"orders": [1, 2]}, "scan": {"inference": "permutation"}}.get(method, {})
    with tempfile.TemporaryDirectory() as folder:
        permuting = {"permutations": pool, "checkpoint": Path(folder, "pool.npz")}
        if replicated:
            fit = analyse(study, "trait", permutations=0, **options, **own)
            # With strata, no model's test is left to the normal distribution.
            fit.replicate(
                replicate.study(cohort=2), strata=np.arange(study.n_samples) % 2, threads=1, **permuting
            )
        else:
            analyse(study, "trait", **options, **own, **permuting)
        with np.load(Path(folder, "pool.npz")) as saved:
            return np.array(saved["permutations result"])
