"""What each family costs, beside the gaussian one on the same study."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import pyfut
from benchmarks.bench import Bench, arrays
from benchmarks.timing import THREADS, Row, call

SIZE = 5_000, 2_000
SEARCHES: dict[str, dict[str, Any]] = {
    "scan": {},
    "gmdr": {"orders": [1, 2], "permutations": 0},
    "forward_u": {"permutations": 99},
}


def studies() -> dict[str, dict[str, Any]]:
    """By family. Age and two markers act on the trait."""
    (calls, noise), generator = arrays(*SIZE), np.random.default_rng(0)
    covariates = pd.DataFrame(
        {"age": generator.normal(size=SIZE[0]), "sex": generator.integers(2, size=SIZE[0])}
    )
    liability = noise + 0.3 * covariates["age"].to_numpy() + 0.2 * calls[:, :2].sum(axis=1)
    times, ends = np.exp(-liability), generator.exponential(2, SIZE[0])
    traits = {
        "gaussian": {"trait": liability},
        "cox": {"trait": np.minimum(times, ends), "event": times <= ends},
        "ordinal": {"trait": np.digitize(liability, [0, 1, 2, 3])},
    }
    return {
        name: own | {"data": calls, "covariates": covariates, "family": name} for name, own in traits.items()
    }


def families(bench: Bench) -> Iterator[Row]:
    """Warm Python calls at 5,000 x 2,000 with two covariates, the null model included."""
    given = studies()
    for method, options in SEARCHES.items():
        seconds = {
            name: call(getattr(pyfut, method), **own, **options, threads=THREADS)
            for name, own in given.items()
        }
        gaussian = seconds.pop("gaussian")
        for name, ours in seconds.items():
            yield Row(f"`{method}`, {name}", ours, "gaussian", gaussian, 2)
