"""Whether the triples and the pairs of sets that discovery found interact in the new cohort."""

from dataclasses import replace
from functools import partial
from math import log
from operator import attrgetter
from typing import Any

import numpy as np

from pyfut.cohort.cohort import adjust, with_markers
from pyfut.errors import MatchError
from pyfut.inference.loci import genotype_columns
from pyfut.inference.set_sides import distinct_markers
from pyfut.inference.set_tests import set_record, set_test
from pyfut.inference.tested_pairs import smallest
from pyfut.inference.triple_tests import fixed_triple_test, triple_record
from pyfut.methods.disclosure import discreet
from pyfut.methods.run import Run
from pyfut.methods.scan.result import ScanFindings
from pyfut.results.records import SetPair, Triple


def replicated_beyond_pairs(run: Run, model: object) -> dict[str, Any]:
    """The replication's fields. Each kind is adjusted for the number retested."""
    if not isinstance(model, ScanFindings):
        return {}
    strength = attrgetter("unadjusted_p_value")
    triples = sorted(_triples(run, model), key=strength) if model.found_triples else []
    set_pairs = sorted(_set_pairs(run, model), key=strength) if model.found_set_pairs else []
    return {
        "triples": triples,
        "triple_p_value": smallest(one.p_value for one in triples),
        "set_pairs": set_pairs,
        "set_pair_p_value": smallest(one.p_value for one in set_pairs),
    }


def _triples(run: Run, model: ScanFindings) -> list[Triple]:
    """One-sided, with discovery's contrasts."""
    cohort, factors, records = run.cohort, run.cohort.factors, []
    columns = genotype_columns(factors, np.arange(len(factors.panel)))
    regression = cohort.trait.null.given(columns, cohort.trait.relatedness.has_relatives).regression
    for earlier in model.found_triples:
        triple = np.array(factors.named(earlier.factors))
        test = partial(fixed_triple_test, cohort, earlier=earlier, log_tests=log(len(model.found_triples)))
        record = triple_record(cohort, regression, test(regression, triple), test)
        records.append(replace(discreet(cohort, triple, replace(record, test="trend")), test=earlier.test))
    return records


def _set_pairs(run: Run, model: ScanFindings) -> list[SetPair]:
    """Each set is those of its markers that this cohort has. The test needs no matching of alleles."""
    given, found = run.options.given, model.found_set_pairs
    wanted = {name for pair in found for members in pair.members for name in members}
    present = [name for name in given["data"].markers.names if name in wanted or name in given["markers"]]
    widened: dict[str, Any] = given | {"markers": present}
    options = type(run.options)(**widened)
    cohort = with_markers(adjust(options, isolates_markers=True), options)
    factors, panel = cohort.factors, cohort.factors.panel
    usable = np.flatnonzero(panel.usable[panel.first_copy]).tolist()
    number_of = {factors.name(number): number for number in [*usable, *range(len(panel), len(factors))]}
    loci = [panel.first_copy[number_of[locus.marker]] for locus in model.loci if locus.marker in number_of]
    null = cohort.trait.null.given(genotype_columns(factors, loci), cohort.trait.relatedness.has_relatives)

    def side(name: str, members: list[str]) -> np.ndarray:
        if not (numbers := [number_of[member] for member in members if member in number_of]):
            raise MatchError(
                f"These data have no usable marker of the set {name!r}. Rename or impute them here, or "
                "refit with `markers` limited to those that both cohorts have."
            )
        return (
            distinct_markers(panel, np.array(numbers)) if factors.is_marker(numbers[0]) else np.array(numbers)
        )

    def retested(pair: SetPair) -> SetPair:
        first, second = map(side, pair.factors, pair.members)
        test = set_test(cohort, null.regression, (first, second), log(len(found)))
        return set_record(cohort, null.regression, pair.factors, test, test.is_correlated)

    return list(map(retested, found))
