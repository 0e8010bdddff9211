"""`scan`: is any marker associated, and does any pair interact?"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pyfut.cohort.cohort import adjust
from pyfut.cohort.factors import Factors
from pyfut.errors import FileError, OptionError
from pyfut.execution import Runner
from pyfut.execution.blas import serial_blas
from pyfut.files import check_output
from pyfut.inference.loci import Loci, find_loci, genotype_columns, proxies, resized
from pyfut.inference.single_markers import CODINGS
from pyfut.inference.tails import SIGNIFICANT, probability
from pyfut.inference.tested_pairs import headlines, smallest
from pyfut.methods.disclosure import pair_contrasts
from pyfut.methods.joint.combined import along_model
from pyfut.methods.joint.contributions import of_locus
from pyfut.methods.run import Run, permutation_fields
from pyfut.methods.scan.association import Association, assess, permutation_test
from pyfut.methods.scan.beyond_pairs import Beyond, BeyondPlan
from pyfut.methods.scan.complete import marker_columns, marker_rows, pair_rows
from pyfut.methods.scan.model import fit_model
from pyfut.methods.scan.options import ScanOptions
from pyfut.methods.scan.overview import overview
from pyfut.methods.scan.peaks import Peaks, find_peaks, pair_records
from pyfut.methods.scan.plan import PairCounts, Plan, count_pairs
from pyfut.methods.scan.profile import Profiler
from pyfut.methods.scan.result import Locus, MarkerTest, ScanFindings
from pyfut.methods.scan.screen import screen_pairs
from pyfut.notices import Note
from pyfut.readers.marker_sets import Sets, read_sets
from pyfut.results.tsv import write_tsv
from pyfut.scoring.joint.model import parts_of
from pyfut.scoring.null_model import NullModel


@serial_blas()
def fit_scan(options: ScanOptions) -> ScanFindings:
    run, sets = _started(options)
    cohort, plan = run.cohort, Plan.of(run.cohort, options)
    further = BeyondPlan.of(plan, sets)

    tabulate = partial(marker_columns, cohort) if options.all_markers and not run.is_withheld else None
    profiler = Profiler(cohort, len(parts_of(cohort.trait.null)))
    watch = profiler.watch if options.is_shown else lambda *_: None
    loci = find_loci(cohort, plan.tags, options.top, options.threads, tabulate, watch)
    plan, columns = plan.given(loci), genotype_columns(cohort.factors, loci.listed)
    null = cohort.trait.null.given(columns, cohort.trait.relatedness.has_relatives)

    counts, scales = plan.counts(loci), null.regression.on_each_scale()
    with run.runner(plan.whole.candidates) as runner:
        candidates, rows = screen_pairs(plan, null, counts, runner)
        association = assess(plan, loci, rows, counts)
        significance = _significance(run, runner, plan, association)
    unlinked, linked = (
        find_peaks(cohort, scales, candidates, counts, is_linked, options) for is_linked in (False, True)
    )
    beyond = further.search(run, plan, loci, null, unlinked)

    run, loci = _with_true_effects(run, loci, null)
    findings = _findings(
        run, plan, loci, unlinked, linked, counts, association, beyond.widened(significance), beyond
    )
    if options.is_shown:
        findings = replace(findings, **overview(run, profiler, loci, unlinked, rows, findings.n_pairs))
    if tabulate:
        write_tsv(marker_rows(cohort.factors, loci.extras), options.all_markers or "", findings.sources)
    if options.all_pairs and not run.is_withheld:
        write_tsv(pair_rows(plan, null, scales), options.all_pairs, findings.sources)
    return run.published(findings)


def _with_true_effects(run: Run, loci: Loci, given_loci: NullModel) -> tuple[Run, Loci]:
    """Carriers of a rare locus may have been taken for outliers. Its test stands, but not its effect."""
    cohort, null = run.cohort, run.cohort.trait.null.tamed_like(given_loci)
    if null is cohort.trait.null:
        return run, loci
    run = replace(run, cohort=replace(cohort, trait=replace(cohort.trait, null=null)))
    return run, replace(loci, leads=resized(run.cohort, loci.leads))


def _started(options: ScanOptions) -> tuple[Run, Sets | None]:
    if options.screen and options.inference == "permutation":
        raise OptionError('A scan with `screen` has analytic p-values; leave out `inference="permutation"`.')
    if options.flank and options.sets is None:
        raise OptionError("`flank` widens the ranges of `sets`. Give those, or leave it out.")
    adjusted, sets = adjust(options, isolates_markers=True, takes_vectors=True), None
    if options.sets is not None:
        sets, study = read_sets(options.sets, adjusted.variables.study, options.flank or 0)
        notes = [*adjusted.notes, *study.notes[len(adjusted.variables.study.notes) :]]
        adjusted = replace(adjusted, variables=replace(adjusted.variables, study=study), notes=notes)
    written = [
        check_output(path, adjusted.variables.study.sources).resolve()
        for path in (options.all_markers, options.all_pairs, options.checkpoint)
        if path
    ]
    if len(set(written)) < len(written):
        raise FileError("`all_markers`, `all_pairs` and `checkpoint` each need a file of their own.")
    return replace(Run.searching("scan", adjusted, options), tests_by_chromosome=True), sets


def _significance(run: Run, runner: Runner, plan: Plan, association: Association) -> dict[str, Any]:
    fields = permutation_fields("", 0, np.empty(0))
    if not run.options.permutations:
        return fields
    return permutation_test(run, runner, plan) if plan.permutes else fields | {"p_value": association.p_value}


def _findings(
    run: Run,
    plan: Plan,
    loci: Loci,
    unlinked: Peaks,
    linked: Peaks,
    counts: PairCounts,
    association: Association,
    significance: dict[str, Any],
    beyond: Beyond,
) -> ScanFindings:
    factors, threads = run.cohort.factors, run.options.threads
    pairs, linked_pairs = (pair_records(peaks, counts, threads) for peaks in (unlinked, linked))
    found = [
        numbers.tolist()
        for numbers, pair in zip(unlinked.tested.pairs, pairs, strict=True)
        if pair.interacting != "no"
    ]
    found = beyond.with_triples(factors, found, pairs)
    is_associated = bool(found) or (significance["p_value"] or 0) <= SIGNIFICANT
    is_confirmed = is_associated and bool(len(loci.significant) or found) and not run.is_withheld
    # Without a finding, the model is the best that there is.
    best = beyond.best_pair_in_sets(factors) or association.numbers
    best_pairs = [best] if len(best) == 2 else []
    held = found if is_confirmed else best_pairs

    def reported(numbers: list[int]) -> list[np.ndarray]:
        codings = loci.codings(factors, numbers, plan.options.top)
        return [*codings, *pair_contrasts(factors, numbers, [*pairs, *linked_pairs, *beyond.triples])]

    main_effects = loci.significant.tolist() if is_confirmed else best
    shown = along_model(run, [*([number] for number in main_effects), *held], found)
    model = fit_model(shown.cohort, main_effects, held, reported)
    shared = shown.fields(
        model.numbers,
        model.groups,
        model.pooling,
        shown.inflation(),
        _notes(plan) + beyond.notes,
        pairs + linked_pairs,
    )
    shared |= {"r_squared": model.r_squared, "pair_cells": model.pair_cells}
    in_triples = [number for triple in beyond.triples for number in factors.named(triple.factors)]
    described = np.union1d(np.append(unlinked.tested.pairs, linked.tested.pairs), np.array(in_triples, int))
    return ScanFindings(
        **shared,
        **beyond.fields,
        **significance,
        **headlines(unlinked.tested.scales, pairs),
        confirmed_factors=shared["factors"] if is_confirmed else [],
        inference="permutation" if plan.permutes else "analytic",
        model={1: "main effects", 2: "pair", 3: "triple"}[max(map(len, held), default=1)],
        terms=model.terms,
        n_pairs=count_pairs(plan.space)[0],
        gene_environment_p_value=smallest(pair.set_p_value for pair in pairs),
        pairs=pairs,
        linked_pairs=linked_pairs,
        pair_details=list(map(factors.record, described)),
        markers=[_marker(factors, loci, row) for row in range(min(plan.options.top, len(loci.best.markers)))],
        loci=[
            of_locus(run.cohort, loci.leads.markers[: row + 1], _locus(factors, loci, row))
            for row in range(0 if run.is_withheld else len(loci.listed))
        ],
        relatedness_corrected=run.cohort.trait.null.mixed is not None,
    )


def _marker(factors: Factors, loci: Loci, row: int) -> MarkerTest:
    coding = int(loci.best_codings(loci.best)[row])
    return MarkerTest(
        marker=factors.name(loci.best.markers[row]),
        coding=list(CODINGS)[coding],
        statistic=float(loci.best.z[row, coding] ** 2),
        p_value=probability(loci.best.log_p[row, coding] + loci.log_tests[coding]),
    )


def _locus(factors: Factors, loci: Loci, row: int) -> Locus:
    lead = loci.leads.take(row)
    coding, factor = int(loci.best_codings(lead)), factors.record(int(lead.markers))
    return Locus(
        marker=factor.name,
        **{name: factor[name] for name in ("chromosome", "base_pairs", "centimorgans", "counted")},
        coding=list(CODINGS)[coding],
        effect=float(lead.estimates[coding]),
        std_error=float(lead.errors[coding]),
        statistic=float(lead.z[coding] ** 2),
        p_value=probability(lead.log_p[coding] + loci.log_tests[coding]),
        q_value=probability(loci.log_q[row]),
        proxies=list(map(factors.name, proxies(factors, int(lead.markers)))),
    )


def _notes(plan: Plan) -> list[Note]:
    notes, options = [], plan.options
    if plan.cohort.trait.relatedness.finding == "withheld" and (options.all_markers or options.all_pairs):
        notes.append(
            Note("The complete tables were not written, since their p-values are withheld.", "no-tables")
        )
    if not plan.is_whole and not plan.options.screen:
        text = f"Pairs were scanned among {len(plan.markers):,} tags, which nearly repeat every other marker."
        notes.append(Note(text, "tags"))
    if not plan.permutes and plan.options.inference == "auto":
        reason = (
            "each chromosome has its own null model"
            if plan.cohort.has_own_chromosomes
            else "permuting would take long"
        )
        notes.append(Note(f"The association p-value is analytic, because {reason}.", "analytic"))
    return notes
