"""pyfut against the stored outputs of other programs, and live against R."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import pyfut
from validation.measures import live_r
from validation.rows import Estimate, Outcome, Row
from validation.trials import HERE, Suite

REFERENCE = HERE / "reference"
EXACT, REFITTED = 1e-9, 1e-6
DATA_SETS = 50


def reference_forward_u(_: Suite) -> Outcome:
    """Four cases with fixed folds, against a literal evaluation of the paper's formulas, replication included
    (see `validation/reference/`). Every split must be the same, and every number within 1e-9, relatively.
    """
    rows = []
    for path in sorted((REFERENCE / "forward_u").glob("*.json")):
        expected = json.loads(path.read_text())
        fit = pyfut.forward_u(path.with_suffix(".csv"), "trait", markers="snp*", folds="fold", permutations=0)
        again = fit.replicate(path.with_name(f"{path.stem}_replication.csv"), permutations=0)
        # pyfut may prefer a permutation p-value to the normal one, which follows from z.
        replication = {name: expected["replication"][name] for name in ("u", "z")}
        del expected["replication"]
        rows += _agreement(path, "Forward U", expected, fit, EXACT)
        rows += _agreement(path, "replication", replication, again, EXACT)
    return Outcome(rows)


def reference_gmdr(suite: Suite) -> Outcome:
    """Four cases with fixed folds, against the stored output of the authors' Java GMDR, fold by fold (see
    `validation/reference/`). Every model and count must be the same, and every accuracy within 1e-9 from the
    stored score, or 1e-6 where the score is refitted. The R engine takes part where R is installed.
    """
    rows = []
    for path in sorted((REFERENCE / "gmdr").glob("*.json")):
        case, table = json.loads(path.read_text()), pd.read_csv(path.with_suffix(".csv"))
        markers = [name for name in case["factors"] if name.startswith("snp")]
        options: dict[str, Any] = {
            "markers": markers,
            "environment": [name for name in case["factors"] if name not in markers],
            "orders": [model["order"] for model in case["models"]],
            "folds": "fold",
            "permutations": 0,
        }
        expected = {"models": case["models"]}
        fit = pyfut.gmdr(table, table["score"].to_numpy(), family="score", **options)
        rows += _agreement(path, "stored score", expected, fit, EXACT)
        options |= {"family": case["family"], "covariates": case["covariates"]}
        for engine in ("python", "r") if suite.r_version else ("python",):
            fit = pyfut.gmdr(table, table["trait"].to_numpy(), engine=engine, **options)
            rows += _agreement(path, f"engine {engine}", expected, fit, REFITTED)
    return Outcome(rows)


def against_r(suite: Suite) -> Outcome:
    """A plain Rscript runs `glm`, `MASS::glm.nb`, `pscl::zeroinfl` and `step` on 50 simulated studies of 500
    subjects with two covariates. Both engines' scores must lie within 1e-5 of a standard deviation of its
    response residuals, and `stepwise` must pick the same terms in the same order.
    """
    simulation = {"model": "multiplicative_1", "n_samples": 500, "covariate_effects": [0.4, -0.2]}
    found = suite.run(live_r.beside_rscript, simulation, DATA_SETS)
    rows = [
        Row(
            family,
            f"engine {engine}",
            "largest score gap",
            Estimate(found[f"{family} {engine}"].max()),
            high=1e-5,
        )
        for family in live_r.DISTRIBUTIONS
        for engine in live_r.ENGINES
    ]
    for scope, interactions in live_r.SCOPES.items():
        scenario = "with interactions" if interactions else "main effects"
        rows.append(Row(scenario, "stepwise", "other choices", Estimate((found[scope] == 0).sum()), high=0))
    return Outcome(rows)


def processors(suite: Suite) -> Outcome:
    """Six seeded analyses, with permutations, in new processes. With one thread and with three, and with the
    inner loops compiled for a generic processor (on x86, without AVX), every number must be the same. With
    NumPy and BLAS held to old instructions too, choices must be the same and numbers within 1e-5.
    """

    def results(threads: int, **environment: str) -> Any:
        command = [sys.executable, "-m", "validation.measures.processors", str(threads)]
        printed = subprocess.check_output(command, env=os.environ | environment, cwd=HERE.parent)
        return json.loads(printed)

    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    libraries = {"OPENBLAS_CORETYPE": "Nehalem", "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4"}
    variants: dict[str, tuple[dict[str, str], float]] = {
        "three threads": ({}, 0),
        "generic loops": (generic, 0),
        "generic loops and libraries": (generic | libraries, 1e-5),
    }
    expected, rows = results(1), []
    for name, (environment, tolerance) in suite.scenarios(variants.items()):
        rows += _agreement(Path(name), "all", expected, results(3, **environment), tolerance)
    return Outcome(rows)


def _agreement(path: Path, method: str, expected: Any, found: Any, tolerance: float) -> list[Row]:
    pairs = list(_leaves(expected, found))
    numbers = np.array([pair for pair in pairs if isinstance(pair[0], float)], float).reshape(-1, 2)
    gap = np.abs(numbers[:, 1] - numbers[:, 0]) / np.where(numbers[:, 0] == 0, 1, np.abs(numbers[:, 0]))
    others = sum(theirs != ours for theirs, ours in pairs if not isinstance(theirs, float))
    return [
        Row(path.stem, method, "other choices or counts", Estimate(others), high=0),
        Row(path.stem, method, "largest relative gap", Estimate(gap.max()), high=tolerance),
    ]


def _leaves(expected: Any, found: Any) -> Iterator[tuple[Any, Any]]:
    """Each expected value beside the result's field of the same name."""
    if isinstance(expected, dict):
        for name, value in expected.items():
            yield from _leaves(value, found[name] if isinstance(found, dict) else getattr(found, name))
    elif isinstance(expected, list):
        yield len(expected), len(found)
        for pair in zip(expected, found, strict=False):
            yield from _leaves(*pair)
    else:
        yield expected, found
