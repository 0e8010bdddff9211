"""Whether the intervals of `effects` hold the values that were simulated."""

import numpy as np

import pyfut
from pyfut.methods.effects.result import EffectSize
from validation.trials import Figures, Replicate


def _covers(found: EffectSize | None, truth: float) -> float | None:
    if found is None or found.ci_low is None or found.ci_high is None:
        return None
    return found.ci_low <= truth <= found.ci_high


def additive_measures(replicate: Replicate) -> Figures:
    """The cells are the risks of two dominant loci, and the truth is that of their odds ratios."""
    study, risks = replicate.study(), np.array(replicate.simulation["cells"])[:2, :2]
    odds = risks / (1 - risks)
    (_, second), (first, both) = odds / odds[0, 0]
    fit = pyfut.effects(study, "trait", factors=study.causal_markers, coding="dominant", threads=1)
    reri = both - first - second + 1
    return {
        "RERI": _covers(fit.reri, reri),
        "attributable share": _covers(fit.attributable_share, reri / both),
        "synergy index": _covers(fit.synergy_index, (both - 1) / (first + second - 2)),
        "product": _covers(fit.terms[-1], np.log(both / first / second)),
    }


def null_terms(replicate: Replicate, as_times: bool) -> Figures:
    """A time is the trait's exponential, censored at its upper quartile."""
    study, options = replicate.study(), {}
    trait = study.phenotypes["trait"].to_numpy()
    if as_times:
        end = np.quantile(trait, 0.75)
        trait, options = np.exp(np.minimum(trait, end)), {"event": (trait < end) * 1.0}
    fit = pyfut.effects(study, trait, factors=list(study.markers.names[:2]), threads=1, **options)
    return {"main effect": _covers(fit.terms[0], 0), "product": _covers(fit.terms[-1], 0)}


def held_out_ratio(replicate: Replicate) -> Figures:
    fit = pyfut.gmdr(replicate.study(), "trait", orders=2, permutations=0, seed=replicate.seed, threads=1)
    return {"log ratio": np.log(fit.high_risk.estimate)}
