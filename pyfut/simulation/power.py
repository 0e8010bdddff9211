"""Power against sample size, by simulating studies and analysing each as a user would."""

import json
import math
from itertools import product
from typing import Any

import numpy as np

from pyfut.errors import InputError, OptionError
from pyfut.execution import Runner, check_cancelled
from pyfut.results.groups import wilson_ends
from pyfut.simulation.distributions import FAMILY_TRAITS
from pyfut.simulation.genome import LD_BLOCK
from pyfut.simulation.options import METHODS, Population, PowerOptions, SimulateOptions
from pyfut.simulation.pooled_null import POOL, draws_of, is_countable, pooled_p_values, tail_doubt
from pyfut.simulation.result import PowerEstimate, PowerFindings
from pyfut.simulation.scenario import Scenario, check_scenario
from pyfut.simulation.trial import PowerTrial
from pyfut.version import __version__

REPLICATES_PER_CHUNK = 5
SMALLEST_FOR_A_SEARCH = 0.001
_P_VALUE, _INTERACTION, _SENSITIVITY, _SPECIFICITY, _IS_ANALYTIC, _OBSERVED, _DRAWS = range(7)
_FOR_SEVERAL_SCORES = ("scan", "gmdr")


def simulate_power(options: PowerOptions) -> PowerFindings:
    simulation = {name: getattr(options, name) for name in Population.declared}
    simulation["family"] = options.family if options.family in FAMILY_TRAITS else None
    sizes = _sizes(options)
    scenarios = [check_scenario(SimulateOptions(**simulation, **size)) for size in sizes]
    scenario, methods = scenarios[0], _methods(options, scenarios[0])
    is_reached = 1 / (options.permutations + 1) <= options.alpha
    alpha_for = options.alpha_for or (
        "search" if is_reached or options.alpha >= SMALLEST_FOR_A_SEARCH else "test"
    )
    if alpha_for == "test":
        simulation["n_markers"] = min(scenario.n_markers, _markers_beside_causal_ones(scenario))
    recorded = {name: getattr(options, name) for name, one in options.declared.items() if one.recorded}
    # Sizes and methods have stages of their own, so a later run may add some to the same checkpoint.
    fingerprint = json.dumps(recorded | dict.fromkeys(["n_samples", "n_cases", "n_controls", "methods"]))
    estimates = []
    with Runner(options.threads, options.executor, options.checkpoint, fingerprint) as runner:
        for method, sized in product(methods, scenarios):
            trial = _trial(method, options, sized, simulation, alpha_for == "test", is_reached)
            n_cases = None if options.n_cases is None else round(sized.n_samples * (sized.case_fraction or 0))
            stage = f"{method} with {sized.n_samples:,} subjects" + (
                f", {n_cases:,} of them cases" if n_cases else ""
            )
            rows = runner.collect(stage, run_replicates, trial, options.replicates, REPLICATES_PER_CHUNK)
            estimates.append(_summary(trial, rows, options.alpha, n_cases))
    recorded |= {"n_samples": None, "methods": methods} | {
        name: [size[name] for size in sizes] for name in sizes[0]
    }
    return PowerFindings(
        model=scenario.model,
        alpha=options.alpha,
        alpha_for=alpha_for,
        interaction=_interaction(options, scenario),
        replicates=options.replicates,
        permutations=options.permutations,
        estimates=estimates,
        provenance={"pyfut": __version__, "libraries": {"numpy": np.__version__}, "options": recorded},
    )


def _sizes(options: PowerOptions) -> list[dict[str, Any]]:
    """The simulator's options for each sample, smallest first."""
    if options.n_cases is None and options.n_controls is None:
        return [{"n_samples": size} for size in np.unique(options.n_samples).tolist()]
    if options.n_cases is None or "n_samples" in options.given:
        raise OptionError("Give either `n_samples`, or `n_cases` and perhaps `n_controls`.")
    cases, controls = np.ravel(options.n_cases), np.ravel(options.n_controls or options.n_cases)
    if len(cases) != len(controls) and 1 not in (len(cases), len(controls)):
        raise OptionError("`n_controls` needs one number, or one for each of `n_cases`.")
    pairs = set(zip(*(one.tolist() for one in np.broadcast_arrays(cases, controls)), strict=True))
    return [
        {"n_cases": pair[0], "n_controls": pair[1]}
        for pair in sorted(pairs, key=lambda pair: (sum(pair), pair))
    ]


def _methods(options: PowerOptions, scenario: Scenario) -> list[str]:
    has_several_scores = scenario.n_traits > 1 or _family(options, scenario) == "multinomial"
    able = _FOR_SEVERAL_SCORES if has_several_scores else METHODS
    methods = list(dict.fromkeys(options.given.get("methods", able)))
    if unable := [method for method in methods if method not in able]:
        raise OptionError(
            f"{unable[0]} cannot test classes or several traits at once. Leave it out of `methods`."
        )
    return methods


def _family(options: PowerOptions, scenario: Scenario) -> str | None:
    own = (family for family, trait in FAMILY_TRAITS.items() if trait == scenario.distribution)
    return options.family or next(own, None)


def _interaction(options: PowerOptions, scenario: Scenario) -> str:
    """What `interaction_power` is about."""
    if scenario.gene_size:
        return "sets"
    has_triples = 3 in np.ravel(options.given["orders"]) if options.orders else scenario.is_three_way
    return "triples" if has_triples else "pairs"


def _markers_beside_causal_ones(scenario: Scenario) -> int:
    """No others bear on a test of the causal factors, so a genome's worth need not be drawn."""
    if scenario.gene_size or scenario.ld:
        return scenario.fewest_blocks * (scenario.gene_size or LD_BLOCK)
    return max(scenario.order, 1)


def _trial(
    method: str,
    options: PowerOptions,
    scenario: Scenario,
    simulation: dict[str, Any],
    is_own: bool,
    is_reached: bool,
) -> PowerTrial:
    # A test ends early once it cannot be significant.
    analysis: dict[str, Any] = {
        "permutations": options.permutations,
        "early_stop": math.ceil(options.alpha * (options.permutations + 1)),
        "family": _family(options, scenario),
    }
    order, pooled_draws = 3 if _interaction(options, scenario) == "triples" else 2, 0
    if options.transmission or scenario.parents or scenario.affected_children:
        analysis["transmission"] = True
    if method == "scan":
        # Effect sizes of further pairs would take much of the time, and only the best pair counts.
        analysis |= {} if is_own else {"top": 1}
        if order == 3:
            analysis["orders"] = 3
        if is_own or not is_reached:
            analysis |= {"inference": "analytic", "permutations": 1}
    elif method == "single_snp":
        if not is_reached:
            analysis["permutations"] = 0
    elif not is_reached:
        if not options.permutations:
            raise OptionError(
                f"{method} has no p-value without `permutations`. Give some, or other `methods`."
            )
        pooled_draws = min(options.permutations, math.ceil(POOL / options.replicates))
        analysis |= {"permutations": pooled_draws, "early_stop": 0}
    if method == "gmdr" and options.orders:
        n_factors = max(scenario.order * scenario.causal_per_gene, 1) + (scenario.exposure is not None)
        orders = options.given["orders"]
        analysis["orders"] = [min(one, n_factors) for one in orders] if is_own else orders
    if options.n_cases is not None:
        simulation = simulation | {
            "case_fraction": scenario.case_fraction,
            "distribution": scenario.distribution,
        }
    own_level = options.alpha if is_own else None
    return PowerTrial(
        method,
        scenario.n_samples,
        options.seed,
        simulation,
        analysis,
        own_level,
        scenario.coding,
        order,
        pooled_draws,
    )


def run_replicates(trial: PowerTrial, start: int, stop: int) -> np.ndarray:
    """A row for each, with NaN where it has no such figure."""
    rows = np.full((stop - start, _DRAWS + trial.pooled_draws), np.nan)
    for row, replicate in zip(rows, range(start, stop), strict=True):
        check_cancelled()
        study, seed = trial.draw(replicate)
        try:
            found = trial.analyse(study, seed)
        except InputError:  # By chance a small study may have, say, no case. That is lost power.
            continue
        causal = np.isin(study.markers.names, study.causal_markers)
        chosen = np.isin(study.markers.names, found.markers)
        shares = _mean(chosen[causal]), None if trial.own_level else _mean(~chosen[~causal])
        row[:_OBSERVED] = found.p_value, found.interaction_p_value, *shares, found.is_analytic
        if trial.pooled_draws and found.null:
            draws = draws_of(found.null)
            row[_OBSERVED : _DRAWS + len(draws)] = found.null.observed, *draws
    return rows


def _mean(values: np.ndarray) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.mean()) if known.size else None


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """With its ends exactly at 0 and 1 where none or all succeed."""
    low, high = map(float, wilson_ends(np.array(successes / trials), trials))
    return low if successes else 0.0, high if successes < trials else 1.0


def _summary(trial: PowerTrial, rows: np.ndarray, alpha: float, n_cases: int | None) -> PowerEstimate:
    p_values = rows[:, _P_VALUE].copy()
    is_analysed = ~np.isnan(p_values)
    if not is_analysed.any():
        trial.analyse(*trial.draw(0))  # No chance event, then: let the method say what is wrong.
    doubt, inference = 1.0, "analytic" if (rows[:, _IS_ANALYTIC] == 1).any() else "permutation"
    if trial.pooled_draws and is_analysed.any():
        pool = rows[:, _DRAWS:][~np.isnan(rows[:, _DRAWS:])]
        p_values[is_analysed] = pooled_p_values(rows[is_analysed, _OBSERVED], pool, alpha)
        is_counted = is_countable(len(pool), alpha)
        doubt, inference = (1.0, "pooled") if is_counted else (tail_doubt(len(pool)), "extrapolated")

    def rate(name: str, values: np.ndarray) -> dict[str, Any]:
        fewest, found, most = (int((values <= alpha * factor).sum()) for factor in (1 / doubt, 1, doubt))
        low, high = wilson_interval(fewest, len(values))[0], wilson_interval(most, len(values))[1]
        return {name: found / len(values), f"{name}_low": low, f"{name}_high": high}

    interaction = rate("interaction_power", rows[:, _INTERACTION])
    return PowerEstimate(
        method=trial.method,
        n_samples=trial.n_samples,
        n_cases=n_cases,
        **rate("power", p_values),
        **(dict.fromkeys(interaction) if np.isnan(rows[:, _INTERACTION]).all() else interaction),
        sensitivity=_mean(rows[:, _SENSITIVITY]),
        specificity=_mean(rows[:, _SPECIFICITY]),
        refused=int((~is_analysed).sum()),
        inference=inference,
    )
