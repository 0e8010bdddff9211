"""The analyses of the papers' simulations. Each null model is fitted once, in R, and its scores reused."""

from typing import Any

import numpy as np
import pandas as pd

import pyfut
from pyfut.scoring.null_model import NullModel, fit_null
from pyfut.simulation.simulate import SimulatedStudy
from validation.measures.methods import settled
from validation.trials import Figures, Replicate

LI_PERMUTATIONS = 1_000
ALL_ORDERS = range(1, 10)

# The order of the chosen model maximises test accuracy, or consistency and then test accuracy.
ORDER_RULES = {
    **{f"orders 1-{last}": (last, False) for last in (2, 3, 4, 5, 9)},
    "orders 1-9, by consistency": (9, True),
}

# The family, the residual, and how zeros enter.
RESIDUAL_RULES = {
    "Poisson, response": ("poisson", "response", "kept"),
    "Poisson, Pearson": ("poisson", "pearson", "kept"),
    "Poisson, deviance": ("poisson", "deviance", "kept"),
    "negative binomial, Pearson": ("negbin", "pearson", "kept"),
    "negative binomial, deviance": ("negbin", "deviance", "kept"),
    "gamma of trait + 1, Pearson": ("gamma", "pearson", "plus one"),
    "gamma of trait + 1, deviance": ("gamma", "deviance", "plus one"),
    "gamma with zeros as 0.001, deviance": ("gamma", "deviance", "tiny"),
    "gamma without the zeros, response": ("gamma", "response", "dropped"),
}


def li_table(replicate: Replicate, families: list[str]) -> Figures:
    """Forward U and GMDR on all markers, for power, and on the non-causal ones, for type I error."""
    study, seed = replicate.study(), replicate.seed
    noise = pyfut.read(
        study, markers=[name for name in study.markers.names if name not in study.causal_markers]
    )
    scores = {
        family: _scores(study, family, "response", "plus one" if family == "gamma" else "kept")
        for family in families
    }
    centred = (study.phenotypes["trait"] - study.phenotypes["trait"].mean()).to_numpy()
    figures: Figures = {
        "score gap": max(np.abs(own - centred).max() for own in scores.values()) / centred.std()
    }
    shuffled = _shuffled(scores[families[0]], seed)
    for searched, data in (("all", study), ("noise", noise)):
        fit = pyfut.forward_u(data, "trait", seed=seed, threads=1, **settled(LI_PERMUTATIONS))
        figures |= {
            f"forward_u {searched}": fit.p_value,
            f"null {searched}": _gmdr(data, shuffled, seed).test_accuracy,
        }
        if data is study:
            figures |= _selection("forward_u", study, fit.factors)
        for family in families:
            best = _gmdr(data, scores[family], seed)
            figures[f"gmdr_{family} {searched}"] = best.test_accuracy
            if data is study:
                figures |= _selection(f"gmdr_{family}", study, best.factors)
    return figures


def order_rules(replicate: Replicate) -> Figures:
    """One search of all orders serves every rule for choosing among them."""
    study, seed = replicate.study(), replicate.seed
    scores = _scores(study, "gaussian", "response", "kept")
    observed, null = (_gmdr(study, own, seed, orders=ALL_ORDERS) for own in (scores, _shuffled(scores, seed)))
    figures: Figures = {}
    for rule, (last, by_consistency) in ORDER_RULES.items():
        best, best_null = (_best(fit.models[:last], by_consistency) for fit in (observed, null))
        figures |= {f"{rule} all": best.test_accuracy, f"{rule} null": best_null.test_accuracy}
        figures |= _selection(rule, study, best.factors)
    return figures


def residual_rules(replicate: Replicate) -> Figures:
    study, seed = replicate.study(), replicate.seed
    figures: Figures = {}
    for rule, how in RESIDUAL_RULES.items():
        scores = _scores(study, *how)
        best, null = (_gmdr(study, own, seed) for own in (scores, _shuffled(scores, seed)))
        figures |= {f"{rule} all": best.test_accuracy, f"{rule} null": null.test_accuracy}
    return figures


def stepwise(replicate: Replicate, interactions: bool) -> Figures:
    study = replicate.study()
    trait = study.phenotypes["trait"].to_numpy()
    fit, null = (
        pyfut.stepwise(study, own, interactions=interactions, engine="r")
        for own in (trait, _shuffled(trait, replicate.seed))
    )
    return {
        "drop": fit.aic_path[0] - fit.aic,
        "null drop": null.aic_path[0] - null.aic,
        "terms": len(fit.terms),
        "null terms": len(null.terms),
        **_selection("stepwise", study, fit.factors),
    }


def lou_table(replicate: Replicate) -> Figures:
    study = replicate.study()
    figures: Figures = {}
    for adjusted, covariates in (("yes", list(study.covariates)), ("no", [])):
        options: dict[str, Any] = {
            "covariates": covariates,
            "engine": "r",
            "seed": replicate.seed,
            "threads": 1,
        }
        fit = pyfut.gmdr(study, "trait", orders=list(ALL_ORDERS), permutations=0, top=1, **options)
        for model in fit.models:
            figures[f"{adjusted} {model.order} accuracy"] = model.test_accuracy
            figures[f"{adjusted} {model.order} consistency"] = model.consistency
    return figures


def _scores(study: SimulatedStudy, family: str, residual: str, zeros: str) -> np.ndarray:
    trait = study.phenotypes["trait"]
    entered = {
        "kept": trait,
        "plus one": trait + 1,
        "tiny": trait.where(trait > 0, 0.001),
        "dropped": trait[trait > 0],
    }[zeros]
    null = fit_null(entered, pd.DataFrame(index=entered.index), family=family, engine="r")
    scores = np.full(len(trait), np.nan)
    scores[entered.index] = residuals(null, residual)
    return scores


def residuals(null: NullModel, kind: str) -> np.ndarray:
    """The kinds that the papers might have used, beside pyfut's response residuals."""
    if kind == "response":
        return null.scores
    if kind == "pearson":
        return null.scores / np.sqrt(null.family.variance(null.fitted))
    return np.sign(null.scores) * np.sqrt(np.maximum(null.family.deviance(null.response, null.fitted), 0))


def _shuffled(values: np.ndarray, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(values)


def _gmdr(study: pyfut.Study, scores: np.ndarray, seed: int, orders: range = range(1, 4)) -> Any:
    return pyfut.gmdr(
        study, scores, family="score", orders=list(orders), permutations=0, top=1, seed=seed, threads=1
    )


def _best(models: list[Any], by_consistency: bool) -> Any:
    return max(models, key=lambda model: (by_consistency * model.consistency, model.test_accuracy))


def _selection(method: str, study: SimulatedStudy, factors: list[str]) -> Figures:
    causal, chosen = (np.isin(study.markers.names, names) for names in (study.causal_markers, factors))
    return {
        f"{method} sensitivity": chosen[causal].mean(),
        f"{method} specificity": (~chosen[~causal]).mean(),
    }
