"""One method on one simulated study: what it is told of the design, and what counts as its finding."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pyfut.inference.tested_pairs import smallest
from pyfut.methods.forward_u.fit import fit_forward_u
from pyfut.methods.forward_u.options import ForwardUOptions
from pyfut.methods.gmdr.fit import fit_gmdr
from pyfut.methods.gmdr.options import GMDROptions
from pyfut.methods.scan.fit import fit_scan
from pyfut.methods.scan.options import ScanOptions
from pyfut.methods.single_snp import own_tests, single_snp
from pyfut.options.declaration import Options
from pyfut.results.records import Null
from pyfut.simulation.simulate import SimulatedStudy, simulate_study

_FITS: dict[str, tuple[Callable[[Any], Any], type[Options]]] = {
    "scan": (fit_scan, ScanOptions),
    "forward_u": (fit_forward_u, ForwardUOptions),
    "gmdr": (fit_gmdr, GMDROptions),
    "single_snp": (single_snp, ScanOptions),
}


class Finding(NamedTuple):
    """`markers` are those chosen or, in tests of their own, those that were significant."""

    p_value: float | None
    interaction_p_value: float | None
    markers: list[str]
    null: Null | None = None
    is_analytic: bool = False


@dataclass(frozen=True)
class PowerTrial:
    """What the replicates of one method at one sample size share.

    Attributes:
        analysis: The method's options, but for those that name the study's columns and markers.
        own_level: If set, the causal factors alone are analysed, and each test has this level.
        coding: That of each causal marker, or of each gene's.
        order: The number of factors in the interaction that is sought.
        pooled_draws: If above 0, the verdict waits for so many null draws from each replicate.
    """

    method: str
    n_samples: int
    seed: int
    simulation: dict[str, Any]
    analysis: dict[str, Any]
    own_level: float | None = None
    coding: tuple[str, ...] = ()
    order: int = 2
    pooled_draws: int = 0

    def draw(self, replicate: int) -> tuple[SimulatedStudy, int]:
        """The replicate's study and the seed of its analysis, the same for every method."""
        sequence = np.random.SeedSequence(self.seed, spawn_key=(self.n_samples, replicate))
        study_seed, analysis_seed = (sequence.generate_state(2, np.uint64) >> np.uint64(1)).tolist()
        return simulate_study(n_samples=self.n_samples, seed=study_seed, **self.simulation), analysis_seed

    def options(self, study: SimulatedStudy) -> dict[str, Any]:
        """The exposure is always in the null model, so that its own effect is never the finding."""
        exposures, is_scan = list(study.environment), self.method == "scan"
        given: dict[str, Any] = {"covariates": [*study.covariates, *([] if is_scan else exposures)]}
        given |= (
            {"trait": "trait"}
            if len(study.traits) == 1
            else {"traits": {name: name for name in study.traits}, "joint": True}
        )
        if study.event:
            given["event"] = study.event
        if exposures and not is_scan and not self.simulation.get("continuous_exposure"):
            given["categorical"] = exposures
        if self.method != "single_snp" or self.own_level:
            given["environment"] = exposures
        # Every marker has the planned share of missing calls, so a filter would only drop some at random.
        given["max_missing"] = 1
        sets = study.sets if is_scan else {}
        if self.own_level:
            # Without a causal marker or gene, the first stands for any.
            tested = study.causal_sets or list(sets)[:2]
            sets = {name: markers for name, markers in sets.items() if name in tested}
            given["markers"] = [name for names in sets.values() for name in names] or _tested_alone(study)
        if sets and len(sets) + len(exposures) > 1:
            given["sets"] = {name: list(markers) for name, markers in sets.items()}
        return given | self.analysis

    def analyse(self, study: SimulatedStudy, seed: int) -> Finding:
        fit_with, kind = _FITS[self.method]
        options: Any = kind(study, seed=seed, threads=1, **self.options(study))
        if self.method == "single_snp" and self.own_level:
            names, coding = _tested_alone(study), self.coding or ("additive",)
            codings = dict(zip(names, np.repeat(coding, len(names) // len(coding)), strict=True))
            return self._each_on_its_own(*own_tests(options, codings, self.order))
        options.is_shown = False
        fit = fit_with(options)
        if self.method == "scan":
            return self._of_scan(fit, bool(study.sets))
        if self.method == "single_snp":
            return Finding(fit.p_value, None, fit.factors, is_analytic=not options.permutations)
        return Finding(fit.p_value, None, fit.factors, fit.null)

    def _of_scan(self, fit: Any, has_sets: bool) -> Finding:
        terms = fit.set_pairs if has_sets else fit.triples if self.order == 3 else fit.pairs
        interaction = smallest(term.unadjusted_p_value if self.own_level else term.p_value for term in terms)
        if not self.own_level or has_sets or fit.p_value is None:
            return Finding(fit.p_value, interaction, fit.factors, is_analytic=fit.inference == "analytic")
        # Causal markers outside genes are independent, so the scan's adjustment of them is Bonferroni's.
        own = {one.marker: one.p_value / fit.n_markers if one.p_value < 1 else 1.0 for one in fit.markers}
        finding = self._each_on_its_own(own, interaction)
        return finding._replace(p_value=smallest([finding.p_value, fit.p_value]))

    def _each_on_its_own(self, markers: dict[str, float], interaction: float | None) -> Finding:
        found = [name for name, p_value in markers.items() if p_value <= (self.own_level or 0)]
        return Finding(smallest(markers.values()), interaction, found, is_analytic=True)


def _tested_alone(study: SimulatedStudy) -> list[str]:
    return list(study.nearest_markers or study.markers.names[:1])
