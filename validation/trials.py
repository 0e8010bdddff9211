"""Seeded replicates of one scenario, run in worker processes and kept so that none is run twice."""

import hashlib
import json
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

import pyfut
from pyfut.execution import Runner
from pyfut.simulation.simulate import SimulatedStudy

HERE = Path(__file__).parent
LIBRARIES = ("numpy", "pandas", "scipy", "statsmodels", "numba")
# Fewer could not form a shared null distribution that rejects at 0.05.
FEWEST_REPLICATES = 20
_CHUNKS = 50
_NO_NUMBERS = ("presentation", "shell", "bridge")

Figures = dict[str, float | None]
Item = TypeVar("Item")


@dataclass(frozen=True)
class Replicate:
    """One draw of a scenario. `seed` is for its analyses: folds, permutations and missing calls."""

    simulation: dict[str, Any]
    study_seed: int
    seed: int

    def study(self, **changes: Any) -> SimulatedStudy:
        return pyfut.simulate_study(seed=self.study_seed, **(self.simulation | changes))


@dataclass(frozen=True)
class Trial:
    """`measure(replicate, **options)` on each replicate. Trials of one `simulation` see the same studies."""

    measure: Callable[..., Figures]
    simulation: dict[str, Any]
    options: dict[str, Any]
    seed: int

    def replicate(self, number: int) -> Replicate:
        entropy = [self.seed, int(_digest(self.simulation), 16)]
        seeds = np.random.SeedSequence(entropy, spawn_key=(number,)).generate_state(2, np.uint64)
        return Replicate(self.simulation, *(int(seed) // 2 for seed in seeds))


def run_replicates(trial: Trial, start: int, stop: int) -> np.ndarray:
    found = []
    for number in range(start, stop):
        began, replicate = time.perf_counter(), trial.replicate(number)
        try:
            figures = trial.measure(replicate, **trial.options)
        except Exception as error:
            error.add_note(f"In {replicate}, with {trial.options}")
            raise
        found.append(figures | {"seconds": time.perf_counter() - began})
    return pd.DataFrame(found, dtype=float).to_records(index=False).view(np.ndarray)


@dataclass
class Suite:
    """What a study needs to run.

    Attributes:
        state: The folder of finished chunks.
        fraction: The share of each study's replicates to run.
        quick: Whether to run only the first scenario of each study.
        r_version: Of R and its packages; empty without them.
        worker_seconds: The time that the replicates handed out so far took, now or when they first ran.
    """

    executor: Executor
    state: Path
    seed: int
    fraction: float
    quick: bool
    mice: Path | None
    r_version: str
    yeast: Path | None = None
    worker_seconds: float = field(default=0.0, init=False)

    def scenarios(self, items: Iterable[Item]) -> list[Item]:
        return list(items)[: 1 if self.quick else None]

    def few(self, replicates: int) -> int:
        """Of slow replicates, the quick form can afford only two."""
        return 20 if self.quick else replicates

    def run(
        self, measure: Callable[..., Figures], simulation: dict[str, Any], replicates: int, **options: Any
    ) -> pd.DataFrame:
        """A row of figures per replicate."""
        count = max(1, min(FEWEST_REPLICATES, replicates // 10), round(replicates * self.fraction))
        what = [measure.__module__, measure.__name__, simulation, options, count, self.seed]
        key = _digest([*what, code_digest(), self.r_version])
        trial = Trial(measure, simulation, options, self.seed)
        with Runner(executor=self.executor, checkpoint=self.state / f"{key}.npz", fingerprint=key) as runner:
            rows = runner.collect("replicates", run_replicates, trial, count, -(-count // _CHUNKS))
        self.worker_seconds += rows["seconds"].sum()
        return pd.DataFrame(rows)


@cache
def code_digest() -> str:
    """Identifies all that decides a replicate's figures. Wording, plots and criteria do not."""
    package = Path(pyfut.__file__).parent
    files = [path for path in package.rglob("*") if path.relative_to(package).parts[0] not in _NO_NUMBERS]
    files += [Path(__file__), *(HERE / "measures").iterdir()]
    sources = [path.read_text(encoding="utf-8") for path in sorted(files) if path.suffix in (".py", ".R")]
    return _digest([sorted(sources), [version(name) for name in LIBRARIES]])


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
