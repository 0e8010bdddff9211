"""The warning that every analysis gives on a chosen marker of poor quality."""

from collections.abc import Sequence

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.inference.tails import SIGNIFICANT
from pyfut.methods.qc.counts import DIPLOID, CallCounts, hardy_weinberg
from pyfut.methods.qc.mendel import Mendel, has_many_errors
from pyfut.methods.qc.options import LEAST_CALL_RATE, LEAST_P_VALUE
from pyfut.methods.qc.population import Genotyped
from pyfut.notices import Note

_WIDESPREAD, _FEWEST_COMPARED = 0.05, 100


def quality_notes(cohort: Cohort, numbers: Sequence[int]) -> list[Note]:
    """On those of the factors that `qc` would flag. Calls that stand for dosages have no equilibrium."""
    markers = np.array(sorted(number for number in numbers if cohort.factors.is_marker(number)), int)
    if not len(markers):
        return []
    population = Genotyped(cohort.variables)
    described, loaded = population.study.markers.take(markers), population.study.genotypes.load(markers)
    tally = CallCounts.of(loaded.calls, described.chromosomes, population)
    mendel = Mendel.of(loaded, described.chromosomes, population).by_marker
    rates, in_equilibrium, alike = tally.call_rates, tally.equilibrium_p_values(), tally.missing_p_values()
    departs = (in_equilibrium < LEAST_P_VALUE) & ~cohort.factors.is_uncertain(markers)
    if departs.any():
        departs &= population.in_equilibrium(described.chromosomes)
    notes = []
    for at, name in enumerate(described.names):
        faults = [f"its call rate is {rates[at]:.1%}"] if rates[at] < LEAST_CALL_RATE else []
        if alike[at] < LEAST_P_VALUE:
            faults.append(f"cases and controls differ in missing calls (p = {alike[at]:.1g})")
        if departs[at]:
            faults.append(
                f"it departs from Hardy-Weinberg equilibrium in the {population.tested[1]} "
                f"(p = {in_equilibrium[at]:.1g}){_other_causes(population, tally.counts[at, DIPLOID, :3])}"
            )
        if has_many_errors(mendel)[at]:
            faults.append(f"it has {mendel[0, at]:,} Mendelian errors in {mendel[1, at]:,} trios")
        if faults:
            text = (
                f"{name!r} fails quality control: {'; '.join(faults)}. Genotyping error can feign an effect."
            )
            notes.append(Note(text, "marker-quality"))
    return notes


def _other_causes(population: Genotyped, in_founders: np.ndarray) -> str:
    if hardy_weinberg(in_founders[None])[0] > SIGNIFICANT:
        return ", though not with the cases included, as happens at a strong locus of a common trait"
    failing = hardy_weinberg(population.sample_counts) < LEAST_P_VALUE
    if len(failing) < _FEWEST_COMPARED or failing.mean() < _WIDESPREAD:
        return ""
    return f", as do {failing.mean():.0%} of the study's markers, which points to relatives or ancestry"
