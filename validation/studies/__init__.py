"""The studies by name. The docstring of each one's function describes it on the results page."""

from collections.abc import Callable
from dataclasses import dataclass

from validation.rows import Outcome
from validation.studies import (
    beyond_pairs,
    calibration,
    effects,
    families,
    head_to_head,
    joint,
    li,
    lou,
    planning,
    power,
    realistic,
    tail_estimates,
    transmission,
    workflow,
)
from validation.trials import Suite


@dataclass(frozen=True)
class Study:
    group: str
    title: str
    run: Callable[[Suite], Outcome]
    needs_r: bool = False
    needs_mice: bool = False

    def obstacle(self, suite: Suite) -> str | None:
        if self.needs_r and not suite.r_version:
            return "it needs R, pscl and rpy2, which `python dev.py run python -m validation` sets up"
        if self.needs_mice and suite.mice is None:
            return "it needs third-party genotypes; give the folder that holds mice.bed with `--mice`"
        return None


STUDIES = {
    "reference-forward-u": Study(
        "head-to-head", "Forward U against its formulas", head_to_head.reference_forward_u
    ),
    "reference-gmdr": Study("head-to-head", "GMDR against the Java program", head_to_head.reference_gmdr),
    "against-r": Study("head-to-head", "Scores and stepwise against R", head_to_head.against_r, needs_r=True),
    "processors": Study("head-to-head", "The same results on every processor", head_to_head.processors),
    "li-table-2": Study("papers", "Li, Table 2", li.table_2, needs_r=True),
    "li-tables-3-4": Study("papers", "Li, Tables 3 and 4", li.tables_3_4, needs_r=True),
    "li-stepwise": Study("papers", "Li, the stepwise comparison", li.stepwise, needs_r=True),
    "li-workflow": Study(
        "papers", "Li, Tables 5 to 7, on simulated cohorts", workflow.workflow, needs_r=True
    ),
    "lou-tables": Study("papers", "Lou, Tables 1 and 2", lou.tables_1_2, needs_r=True),
    "gmdr-orders": Study("explanations", "Which orders did GMDR search?", li.gmdr_orders, needs_r=True),
    "gmdr-residuals": Study("explanations", "Which residuals did GMDR use?", li.gmdr_residuals, needs_r=True),
    "null-forward-u": Study("calibration", "Forward U and its replication test", calibration.forward_u),
    "null-gmdr": Study("calibration", "GMDR's permutation test", calibration.gmdr),
    "null-scan": Study("calibration", "scan without association", calibration.scan),
    "null-scan-analytic": Study("calibration", "scan's analytic p-values", calibration.scan_analytic),
    "null-interaction": Study("calibration", "Main effects without interaction", calibration.interaction),
    "null-mice": Study(
        "calibration", "Additive traits in related mice", calibration.interaction_mice, needs_mice=True
    ),
    "null-missing": Study("calibration", "Missing calls that depend on the trait", calibration.missing_calls),
    "null-trios": Study("calibration", "Tests within trios", transmission.trios),
    "null-siblings": Study("calibration", "Tests within larger families", transmission.other_families),
    "null-screen": Study("calibration", "Screened searches", calibration.screening),
    "null-tail": Study(
        "calibration", "Small p-values from the fitted tail", tail_estimates.against_permutations
    ),
    "null-families": Study("calibration", "Times to an event, and grades", families.times_and_grades),
    "null-families-loci": Study("calibration", "Times and grades beside two loci", families.beside_loci),
    "null-families-kin": Study("calibration", "Times and grades in relatives", families.relatives),
    "null-few-events": Study("calibration", "The pair test with few events", families.few_events),
    "effects-coverage": Study("calibration", "The intervals of effects", effects.coverage),
    "null-triples": Study("calibration", "Triples beside strong pairs", beyond_pairs.null_triples),
    "null-sets": Study("calibration", "Pairs of sets without interaction", beyond_pairs.null_sets),
    "null-sets-awkward": Study("calibration", "Sets with awkward traits", beyond_pairs.awkward_sets),
    "power-li": Study("power", "Power in Li's scenarios", power.on_li_scenarios, needs_r=True),
    "power-checkerboard": Study("power", "Power without main effects", power.on_checkerboard),
    "power-other": Study("power", "Power under other models", power.on_other_models),
    "power-genome-wide": Study("power", "Power at 5e-8 against closed forms", planning.against_closed_forms),
    "power-extrapolated": Study(
        "power", "The real level of an extrapolated 5e-8", planning.extrapolated_levels
    ),
    "power-cost": Study("power", "The time that power at 5e-8 takes", planning.costs),
    "power-triples": Study("power", "Three loci without pair effects", beyond_pairs.power_of_triples),
    "power-sets": Study("power", "Weak and strong pairs between two genes", beyond_pairs.power_of_sets),
    "real-relatives": Study("realistic", "Polygenic traits in relatives", realistic.relatives),
    "real-pitfalls": Study("realistic", "Confounding, linkage and scale", realistic.pitfalls),
    "real-signals": Study("realistic", "Power for awkward patterns and traits", realistic.signals),
    "real-genomes": Study("realistic", "False pairs on linked genomes", realistic.genomes),
    "joint-null": Study("calibration", "Several traits at once", joint.null),
    "joint-classes": Study("calibration", "Unordered classes", joint.classes),
    "joint-awkward": Study("calibration", "The same with loci and awkward traits", joint.awkward),
    "joint-power": Study("power", "Several traits at once, against each alone", joint.power),
    "joint-relatives": Study("realistic", "Several traits, and classes, in relatives", joint.relatives),
    "real-tails": Study("realistic", "The far tail of the pair test", realistic.tails),
}
GROUPS = list(dict.fromkeys(study.group for study in STUDIES.values()))
