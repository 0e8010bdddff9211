"""Whether the intervals of `effects` can be believed."""

from typing import Any

from validation.measures.effects import additive_measures, held_out_ratio, null_terms
from validation.rows import Outcome, Row, mean, rate
from validation.trials import Suite

REPLICATES, FEWER_REPLICATES = 2_000, 500
_CASE_CONTROL = {"distribution": "binary", "case_fraction": 0.5, "n_markers": 2}
_RISKS = {
    "synergy, 1,000 subjects": ((0.05, 0.08, 0.1, 0.25), 0.3, 1_000),
    "nearly additive, 500 subjects": ((0.05, 0.1, 0.1, 0.145), 0.2, 500),
}
_SIBSHIPS: dict[str, Any] = {"model": "null", "n_samples": 400, "n_markers": 2, "sibship_size": 4}


def coverage(suite: Suite) -> Outcome:
    """2,000 case-control studies of two dominant loci. The 95% intervals of the RERI, the attributable share
    and the product term must cover in 93% to 97%; the synergy index is reported, where it has a meaning. In
    500 studies of sibships with a strong shared effect, the terms' intervals must cover in 92% to 98%. In 500
    null studies of 10 markers, GMDR's held-out odds ratio is reported, which has no interval.
    """
    rows = []
    for name, ((none, second, first, both), frequency, size) in suite.scenarios(_RISKS.items()):
        cells = [[none, second, second], [first, both, both], [first, both, both]]
        design = _CASE_CONTROL | {"cells": cells, "frequencies": frequency, "n_samples": size}
        found = suite.run(additive_measures, design, REPLICATES).drop(columns="seconds")
        for measure, hits in found.items():
            limits = {} if measure == "synergy index" else {"low": 0.93, "high": 0.97}
            rows.append(Row(name, str(measure), "coverage", rate(hits.dropna()), **limits))
    if suite.quick:
        return Outcome(rows)
    binary = {"distribution": "binary", "baseline": 0.3, "family_sd": 2.0}
    for name, design in {"normal": {"family_sd": 1.0}, "binary": binary, "times": {"family_sd": 1.0}}.items():
        found = suite.run(null_terms, _SIBSHIPS | design, FEWER_REPLICATES, as_times=name == "times")
        rows += [
            Row(f"sibships, {name}", term, "coverage", rate(found[term]), low=0.92, high=0.98)
            for term in ("main effect", "product")
        ]
    design = {"model": "null", "distribution": "binary", "baseline": 0.4, "n_samples": 600}
    found = suite.run(held_out_ratio, design, FEWER_REPLICATES)
    rows.append(Row("null", "GMDR's held-out ratio", "mean logarithm", mean(found["log ratio"])))
    return Outcome(rows)
