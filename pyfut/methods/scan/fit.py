"""`scan`: is any marker associated, and does any pair interact?"""

from dataclasses import replace
from typing import Any

import numpy as np

from pyfut.cohort.cohort import Cohort, adjust
from pyfut.errors import OptionError
from pyfut.execution import Runner
from pyfut.execution.blas import serial_blas
from pyfut.inference.term_tests import indicators
from pyfut.inference.tested_pairs import TestedPairs
from pyfut.methods.run import Run, permutation_fields
from pyfut.methods.scan.association import Association, assess, combined_statistics, single_markers
from pyfut.methods.scan.interactions import interaction_fields, pairs_to_test
from pyfut.methods.scan.options import ScanOptions
from pyfut.methods.scan.plan import Plan, count_pairs, plan_scan
from pyfut.methods.scan.result import ScanFindings
from pyfut.methods.scan.search import permuted_statistics, shortlist, statistics
from pyfut.notices import Note
from pyfut.results import groups
from pyfut.results.records import Group


@serial_blas()
def fit_scan(options: ScanOptions) -> ScanFindings:
    if options.screen and options.inference == "permutation":
        raise OptionError('A scan with `screen` has analytic p-values; leave out `inference="permutation"`.')
    run = Run.searching("scan", adjust(options, environment_in_null=True), options)
    run = replace(run, tests_by_chromosome=True)
    cohort, factors = run.cohort, run.cohort.factors
    singles = single_markers(cohort, options.top, options.threads)
    plan = plan_scan(cohort, singles.strengths, options)
    permutes = plan.permutes(options.inference, cohort.absorbs_markers)

    with run.runner(plan.whole.candidates) as runner:
        rows = shortlist(plan.scan, runner)
        significance = _permutation_test(run, runner, plan, permutes)
    # The screen looked at the trait, so association is adjusted for the pairs that it passed over too.
    association = assess(cohort, singles, rows, count_pairs(plan.whole)[0], options.top)
    if options.permutations and not permutes:
        significance["p_value"] = association.p_value

    pairs = pairs_to_test(factors, plan.scan.space, plan.scan.numbers, rows, plan.strengths, options.top)
    tested = TestedPairs.of(cohort, pairs, count_pairs(plan.scan.space), options.threads)
    notes = _notes(cohort, permutes, options.inference)
    findings = ScanFindings(
        **run.fields(association.numbers, _model(cohort, association), run.inflation(), notes),
        **significance,
        **interaction_fields(tested, rows, options.top),
        inference="permutation" if permutes else "analytic",
        model=association.model,
        markers=association.markers,
        relatedness_corrected=cohort.null.mixed is not None,
    )
    return run.published(findings)


def _permutation_test(run: Run, runner: Runner, plan: Plan, permutes: bool) -> dict[str, Any]:
    if not (permutes and run.options.permutations):
        return permutation_fields("", 0, np.empty(0))
    [observed] = statistics(plan.scan, plan.scan.draws.observed[None])
    combined = combined_statistics(
        observed, run.permute(runner, permuted_statistics, plan.scan, observed, plan.work)
    )
    return permutation_fields("-log10 of the smallest p-value", combined[0], combined[1:])


def _model(cohort: Cohort, association: Association) -> list[Group]:
    """The chosen factors' cells. Main effects predict by their sum, which is steadier than a cell's mean."""
    factors, null, codes = cohort.factors, cohort.null, cohort.factors.codes(association.numbers)
    cells = groups.cells(null, [factors.record(number) for number in association.numbers], codes)
    if association.model == "pair" or len(codes) == 1:
        return cells
    design = np.vstack([np.ones(factors.n_subjects), indicators(codes, 3).reshape(-1, factors.n_subjects)]).T
    examples = np.unique(groups.cell_numbers(codes), return_index=True)[1]
    fitted = design[examples] @ np.linalg.lstsq(design, null.scores)[0]
    return [replace(cell, prediction=float(value)) for cell, value in zip(cells, fitted, strict=True)]


def _notes(cohort: Cohort, permutes: bool, inference: str) -> list[Note]:
    if permutes or inference != "auto":
        return []
    reason = (
        "each chromosome has its own null model" if cohort.absorbs_markers else "permuting would take long"
    )
    return [Note(f"The association p-value is analytic, because {reason}.", "analytic")]
