"""Whether `estimate_power` can be believed at genome-wide levels."""

from math import ceil
from typing import Any

from pyfut.errors import counted
from pyfut.simulation.pooled_null import POOL, pooled_p_values, tail_doubt
from validation.measures.planning import GENOME_WIDE, closed_form, processor_seconds, tilted, verdicts
from validation.rows import Estimate, Outcome, Row, mean, rate
from validation.studies.calibration import LABELS
from validation.trials import Suite

REPLICATES, TILTED, MARGIN = 500, 2_000, 0.05
_TREND_SHARE = 0.35
_NORMAL = {"n_samples": 2000, "frequencies": 0.3}
_CASES = {"n_cases": 1000, "frequencies": 0.3, "prevalence": 0.05}
_DESIGNS: dict[str, dict[str, Any]] = {
    **{f"effect {size}": _NORMAL | {"effects": [size]} for size in (0.16, 0.19, 0.23)},
    **{f"odds ratio {size}": _CASES | {"odds_ratios": [size]} for size in (1.36, 1.45, 1.56)},
    **{
        f"product, effect {size}": _NORMAL | {"effects": [0.1, 0.1], "interaction_effect": size}
        for size in (0.25, 0.3, 0.36)
    },
    **{
        f"product, odds ratio {size}": _CASES | {"odds_ratios": [1.1, 1.1], "interaction_ratio": size}
        for size in (1.65, 1.8, 2.05)
    },
}


def against_closed_forms(suite: Suite) -> Outcome:
    """Power at 5e-8 per test, from 500 replicates of 2,000 subjects, or of 1,000 cases and 1,000 controls
    at a prevalence of 0.05. Allele frequencies are 0.3. It must be within 0.05 of the closed form of the 1-df
    test. `scan` gives a product only 35% of the level, and the rest to other patterns, so there the lower
    limit is from the closed form at that share.
    """
    rows = []
    for name, design in suite.scenarios(_DESIGNS.items()):
        column = "interaction_power" if name.startswith("product") else "power"
        found, expected = suite.run(verdicts, design, REPLICATES, column=column), closed_form(design)
        for method in ("single_snp", "scan"):
            share = _TREND_SHARE if (method, column) == ("scan", "interaction_power") else 1
            low, high = closed_form(design, share * GENOME_WIDE) - MARGIN, expected + MARGIN
            note = f"closed form {expected:.3f}"
            rows.append(
                Row(name, LABELS[method], "power", rate(found[method]), low=low, high=high, note=note)
            )
    return Outcome(rows)


def extrapolated_levels(suite: Suite) -> Outcome:
    """Forward U and GMDR on one or two markers of 1,000 subjects. The permutations of 2,000 replicates are
    pooled as `estimate_power` pools them, and their fitted tail says which replicates reach 5e-8. The traits
    are drawn far into the tail and weighted back (importance sampling), which gives the real level. It must
    be within the factor of 30 that the intervals allow. That factor was set from another run of this study.
    """
    rows = []
    for n_markers in suite.scenarios((1, 2)):
        for method in ("forward_u", "gmdr"):
            simulation = {"model": "null", "n_markers": n_markers, "noise_frequencies": 0.3}
            found = suite.run(tilted, simulation, TILTED, method=method, permutations=POOL // TILTED)
            pool = found.filter(like="draw").stack().dropna().to_numpy()
            p_values = pooled_p_values(found["observed"].to_numpy(), pool, GENOME_WIDE)
            ratio = mean(found["weight"] * (p_values <= GENOME_WIDE) / GENOME_WIDE)
            limits = 1 / tail_doubt(len(pool)), tail_doubt(len(pool))
            rows.append(
                Row(
                    counted(n_markers, "marker"),
                    LABELS[method],
                    "real / stated",
                    ratio,
                    low=limits[0],
                    high=limits[1],
                )
            )
    return Outcome(rows)


def costs(suite: Suite) -> Outcome:
    """The processor time of 100 replicates at 5e-8 over that at 0.05, with every other option at its default,
    for an odds ratio of 1.45 in 1,000 cases and 1,000 controls. It may not exceed 1.
    """
    rows, size = [], ceil(100 * suite.fraction)
    for method in suite.scenarios(("single_snp", "scan", "forward_u", "gmdr")):
        found = suite.run(processor_seconds, _DESIGNS["odds ratio 1.45"], 1, method=method, size=size).iloc[0]
        ratio = Estimate(found["genome-wide"] / found["usual"])
        # A few replicates take too short a time to judge.
        rows.append(
            Row("odds ratio 1.45", LABELS[method], "time", ratio, high=1 if size == 100 else float("inf"))
        )
    return Outcome(rows)
