"""Power against sample size, by simulating studies and analysing each as a user would."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from pyfut.cohort.options import SearchOptions
from pyfut.errors import InputError, OptionError
from pyfut.execution import Runner, check_cancelled
from pyfut.methods.forward_u.fit import fit_forward_u
from pyfut.methods.forward_u.options import ForwardUOptions
from pyfut.methods.gmdr.fit import fit_gmdr
from pyfut.methods.gmdr.options import GMDROptions
from pyfut.methods.scan.fit import fit_scan
from pyfut.methods.scan.options import ScanOptions
from pyfut.methods.single_snp import single_snp
from pyfut.options.declaration import Options
from pyfut.results.groups import Z_95
from pyfut.simulation.options import Population, PowerOptions, SimulateOptions
from pyfut.simulation.result import PowerEstimate, PowerFindings
from pyfut.simulation.scenario import check_scenario
from pyfut.simulation.simulate import SimulatedStudy, simulate_study
from pyfut.version import __version__

REPLICATES_PER_CHUNK = 5
_FITS: dict[str, tuple[Callable[[Any], Any], type[Options]]] = {
    "scan": (fit_scan, ScanOptions),
    "forward_u": (fit_forward_u, ForwardUOptions),
    "gmdr": (fit_gmdr, GMDROptions),
    "single_snp": (single_snp, SearchOptions),
}


@dataclass(frozen=True)
class Trial:
    """What the replicates of one method at one sample size share."""

    method: str
    n_samples: int
    seed: int
    simulation: dict[str, Any]
    analysis: dict[str, Any]

    def draw(self, replicate: int) -> tuple[SimulatedStudy, int]:
        """The replicate's study and the seed of its analysis, the same for every method."""
        sequence = np.random.SeedSequence(self.seed, spawn_key=(self.n_samples, replicate))
        study_seed, analysis_seed = (sequence.generate_state(2, np.uint64) >> np.uint64(1)).tolist()
        return simulate_study(n_samples=self.n_samples, seed=study_seed, **self.simulation), analysis_seed

    def analyse(self, study: SimulatedStudy, seed: int) -> Any:
        fit, options = _FITS[self.method]
        columns: dict[str, Any] = {"covariates": list(study.covariates)}
        # The baseline tests every marker, and nothing else.
        columns |= {"max_missing": 1} if fit is single_snp else {"environment": list(study.environment)}
        return fit(options(study, "trait", seed=seed, threads=1, **columns, **self.analysis))


def simulate_power(options: PowerOptions) -> PowerFindings:
    sizes, methods = sorted(set(np.ravel(options.n_samples).tolist())), list(dict.fromkeys(options.methods))
    alpha, permutations = options.alpha, options.permutations
    if 1 / (permutations + 1) > alpha:
        raise OptionError(
            f"With {permutations:,} permutations no p-value can reach {alpha:g}. "
            f"Raise `permutations` to at least {math.ceil(1 / alpha - 1):,}."
        )
    simulation = {name: getattr(options, name) for name in Population.declared}
    scenario = check_scenario(SimulateOptions(**simulation, n_samples=sizes[0]))
    # A test ends early once it cannot be significant.
    analysis = {
        "permutations": permutations,
        "early_stop": math.ceil(alpha * (permutations + 1)),
        "family": options.family,
    }
    recorded = {name: getattr(options, name) for name, one in options.declared.items() if one.recorded}
    # Sizes and methods have stages of their own, so a later run may add some to the same checkpoint.
    fingerprint, estimates = json.dumps(recorded | {"n_samples": None, "methods": None}), []
    with Runner(options.threads, options.executor, options.checkpoint, fingerprint) as runner:
        for method, size in product(methods, sizes):
            own = {"orders": options.orders} if "orders" in _FITS[method][1].declared else {}
            trial = Trial(method, size, options.seed, simulation, analysis | own)
            stage = f"{method} with {size:,} subjects"
            rows = runner.collect(stage, run_replicates, trial, options.replicates, REPLICATES_PER_CHUNK)
            estimates.append(_summary(trial, rows, alpha))
    recorded |= {"n_samples": sizes, "methods": methods}
    return PowerFindings(
        model=scenario.model,
        alpha=alpha,
        replicates=options.replicates,
        permutations=permutations,
        estimates=estimates,
        provenance={"pyfut": __version__, "libraries": {"numpy": np.__version__}, "options": recorded},
    )


def run_replicates(trial: Trial, start: int, stop: int) -> np.ndarray:
    """Per replicate: the p-value, the interaction's, sensitivity and specificity; NaN where there is none."""
    rows = np.full((stop - start, 4), np.nan)
    for row, replicate in zip(rows, range(start, stop), strict=True):
        check_cancelled()
        study, seed = trial.draw(replicate)
        try:
            fit = trial.analyse(study, seed)
        except InputError:  # By chance a small study may have, say, no case. That is lost power.
            continue
        causal = np.isin(study.markers.names, study.causal_markers)
        chosen = np.isin(study.markers.names, fit.factors)
        interaction = fit.interaction_p_value if trial.method == "scan" else None
        row[:] = fit.p_value, interaction, _mean(chosen[causal]), _mean(~chosen[~causal])
    return rows


def _mean(values: np.ndarray) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.mean()) if known.size else None


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """A 95% interval for a proportion, which stays sound near 0 and 1."""
    z = Z_95
    centre = successes + z**2 / 2
    margin = z * (successes * (trials - successes) / trials + z**2 / 4) ** 0.5
    low, high = (centre - margin) / (trials + z**2), (centre + margin) / (trials + z**2)
    return low if successes else 0.0, high if successes < trials else 1.0


def _summary(trial: Trial, rows: np.ndarray, alpha: float) -> PowerEstimate:
    p_values, interaction_p_values, sensitivities, specificities = rows.T
    refused = int(np.isnan(p_values).sum())
    if refused == len(rows):
        trial.analyse(*trial.draw(0))  # No chance event, then: let the method say what is wrong.

    def rate(name: str, values: np.ndarray) -> dict[str, Any]:
        significant = int((values <= alpha).sum())
        low, high = wilson_interval(significant, len(values))
        return {name: significant / len(values), f"{name}_low": low, f"{name}_high": high}

    interaction = rate("interaction_power", interaction_p_values)
    return PowerEstimate(
        method=trial.method,
        n_samples=trial.n_samples,
        **rate("power", p_values),
        **(interaction if trial.method == "scan" else dict.fromkeys(interaction)),
        sensitivity=_mean(sensitivities),
        specificity=_mean(specificities),
        refused=refused,
    )
