"""`estimate_power` at genome-wide levels, and the closed forms and far tails to set beside it."""

import time
from itertools import product
from typing import Any

import numpy as np
from scipy import stats
from scipy.optimize import brentq
from scipy.special import expit, hyp0f1, xlogy

import pyfut
from pyfut.simulation.pooled_null import draws_of
from validation.trials import Figures, Replicate

GENOME_WIDE = 5e-8
_RADII = np.array([4.0, 5.0, 6.0, 7.0, 8.0])


def _power(replicate: Replicate, **options: Any) -> Any:
    return pyfut.estimate_power(seed=replicate.seed, threads=1, **replicate.simulation, **options)


def verdicts(replicate: Replicate, column: str) -> Figures:
    found = _power(replicate, methods=["single_snp", "scan"], alpha=GENOME_WIDE, replicates=1)
    return {row.method: row[column] for row in found.estimates}


def processor_seconds(replicate: Replicate, method: str, size: int) -> Figures:
    """After a first run, which loads the kernels."""
    figures: Figures = {}
    for name, alpha in (("usual", 0.05), ("genome-wide", GENOME_WIDE)):
        _power(replicate, methods=method, alpha=alpha, replicates=1)
        began = time.process_time()
        _power(replicate, methods=method, alpha=alpha, replicates=size)
        figures[name] = time.process_time() - began
    return figures


def closed_form(design: dict[str, Any], alpha: float = GENOME_WIDE) -> float:
    """Of the last term: by the noncentral F, or for cases by the expected table's likelihood ratio."""
    own = design.get("effects") or np.log(design["odds_ratios"])
    copies = np.array(list(product(range(3), repeat=len(own))))
    shares = stats.binom.pmf(copies, 2, design["frequencies"]).prod(axis=1)
    terms = np.column_stack([np.ones(len(copies)), copies, *[copies.prod(axis=1)] * (len(own) - 1)])
    joint = design.get("interaction_effect") or np.log(design.get("interaction_ratio", 1))
    predictor, lower = copies @ own + joint * copies.prod(axis=1), terms[:, :-1]
    if "effects" in design:
        size, roots = design["n_samples"], np.sqrt(shares)
        left = roots * (predictor - lower @ np.linalg.lstsq(roots[:, None] * lower, roots * predictor)[0])
        df = size - terms.shape[1]
        return float(stats.ncf.sf(stats.f.isf(alpha, 1, df), 1, df, size * left @ left))
    prevalence = design["prevalence"]
    risks = expit(predictor + brentq(lambda at: shares @ expit(predictor + at) - prevalence, -30, 30))
    cases = design["n_cases"] * shares * risks / prevalence
    sizes = cases + design["n_cases"] * shares * (1 - risks) / (1 - prevalence)
    slopes = np.zeros(lower.shape[1])
    for _ in range(25):
        fitted = sizes * expit(lower @ slopes)
        slopes += np.linalg.solve(
            lower.T * (fitted * (1 - fitted / sizes)) @ lower, lower.T @ (cases - fitted)
        )
    ratio = (
        2 * (xlogy(cases, cases / fitted) + xlogy(sizes - cases, (sizes - cases) / (sizes - fitted))).sum()
    )
    return float(stats.ncx2.sf(stats.chi2.isf(alpha, 1), 1, ratio))


def tilted(replicate: Replicate, method: str, permutations: int) -> Figures:
    """A normal trait with its cells' means pushed in a random direction, and its weight as a null trait."""
    study, rng = replicate.study(), np.random.default_rng(replicate.seed)
    cells = np.unique(study.genotypes.read(np.arange(study.n_markers)), axis=1, return_inverse=True)[
        1
    ].ravel()
    columns = np.column_stack([np.ones(len(cells)), cells[:, None] == np.arange(1, cells.max() + 1)])
    basis = np.linalg.qr(columns).Q[:, 1:]
    direction = rng.standard_normal(basis.shape[1])
    trait = rng.standard_normal(len(cells)) + basis @ direction * rng.choice(_RADII) / np.linalg.norm(
        direction
    )
    ratios = np.exp(-(_RADII**2) / 2) * hyp0f1(
        len(direction) / 2, _RADII**2 * ((trait @ basis) ** 2).sum() / 4
    )
    null = getattr(pyfut, method)(
        study, trait, permutations=permutations, seed=replicate.seed, threads=1
    ).null
    draws = {f"draw {number}": draw for number, draw in enumerate(draws_of(null))}
    return {"weight": 1 / ratios.mean(), "observed": null.observed, **draws}
