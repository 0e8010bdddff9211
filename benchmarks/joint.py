"""What a vector of scores costs, beside one gaussian trait."""

from collections.abc import Iterator

import numpy as np

import pyfut
from benchmarks.bench import Bench, arrays
from benchmarks.timing import THREADS, Row, call

_SIZE, _N_TRAITS = (5000, 2000), 3


def vectors(bench: Bench) -> Iterator[Row]:
    """Warm Python calls at 5,000 x 2,000, with a covariate and the null model. GMDR is of all pairs."""
    study, generator = pyfut.read(arrays(*_SIZE)[0]), np.random.default_rng(0)
    age, *traits = generator.normal(size=(1 + _N_TRAITS, _SIZE[0]))
    classes = np.array(["a", "b", "c"])[np.argmax(traits, axis=0)]
    for method, own in (("scan", {}), ("gmdr", {"orders": 2, "permutations": 0})):
        analysis, options = getattr(pyfut, method), own | {"covariates": {"age": age}, "threads": THREADS}
        gaussian, peer = call(analysis, study, traits[0], **options), "one gaussian trait"
        yield Row(f"`{method}`, 3 classes", call(analysis, study, classes, **options), peer, gaussian, 2)
        ours = call(analysis, study, traits=traits, joint=True, **options)
        yield Row(f"`{method}`, {_N_TRAITS} traits jointly", ours, peer, gaussian, 2 * _N_TRAITS)
