"""Finding the inflation that undeclared relatives or ancestry cause, and correcting for it."""

from dataclasses import dataclass

import numpy as np

from pyfut.cohort.ancestry import Similarity, background_panel
from pyfut.cohort.cohort import Cohort
from pyfut.cohort.options import CohortOptions
from pyfut.inference.linkage import Linkage, independent, r_squared
from pyfut.inference.single_markers import FEWEST_MARKERS_FOR_INFLATION, SingleMarkers, inflation_factor
from pyfut.inference.term_tests import interaction_tests
from pyfut.notices import Note
from pyfut.scoring.regression import Regression

# Trend statistics are capped at their 1% point, so that a few true signals do not pass for inflation.
_CAP, _CAPPED_MEAN, _CAPPED_DEVIATION = 6.635, 0.982, 1.30
_LEAST_INFLATION = 1.05
_STANDARD_ERRORS = 2.5
_MOST_JUDGED, _FEWEST_INDEPENDENT = 2_000, 100
_CONTROL_PAIRS = 400
_HERITABILITIES = np.linspace(0, 0.95, 96)


@dataclass(frozen=True)
class Correction:
    """`control` divides the association statistics; `polygenic` is a covariate for the interaction test."""

    inflation: float | None
    control: float
    polygenic: np.ndarray

    @property
    def applies(self) -> bool:
        return self.control > 1

    def notes(self, tests: str) -> list[Note]:
        how = "a mixed model and genomic control" if len(self.polygenic) else "genomic control"
        found = "Single-marker statistics are inflated, as by relatives, ancestry or many true loci."
        return [Note(f"{found} {tests} were corrected by {how}.", "relatedness")] if self.applies else []


def find_correction(cohort: Cohort, singles: SingleMarkers, options: CohortOptions) -> Correction:
    """Judge by independent markers from the whole study: in one region, a true signal inflates them all."""
    study, null, panel = cohort.variables.background(), cohort.trait.null, singles.panel
    nothing = np.empty((0, len(null.scores)))
    if study.n_markers < FEWEST_MARKERS_FOR_INFLATION:
        return Correction(None, 1.0, nothing)
    if study.n_markers != len(panel):
        panel = background_panel(study, cohort.subjects.rows, options)
        singles = SingleMarkers(panel, null, options.threads)
    markers, trends = singles.trends()
    if not _is_inflated(trends):
        return Correction(inflation_factor(trends), 1.0, nothing)
    spread = np.linspace(0, len(markers) - 1, min(_MOST_JUDGED, len(markers))).astype(int)
    trends = trends[spread[independent(panel, markers[spread])]]
    if len(trends) < _FEWEST_INDEPENDENT:
        return Correction(None, 1.0, nothing)
    median = inflation_factor(trends)
    if median is None or not _is_inflated(trends):
        return Correction(median, 1.0, nothing)
    if panel is cohort.factors.panel:
        panel = background_panel(study, cohort.subjects.rows, options)
    predictor = polygenic_predictor(Similarity(panel), null.draws.standardised().observed)
    # The mean finds inflation sooner than the median, but the cap makes it fall short when that is large.
    return Correction(
        median, max(_capped_mean(trends), median), nothing if predictor is None else predictor[None]
    )


def _capped_mean(trends: np.ndarray) -> float:
    return float(np.minimum(trends, _CAP).mean() / _CAPPED_MEAN)


def _is_inflated(trends: np.ndarray) -> bool:
    if not len(trends):
        return False
    return bool(
        _capped_mean(trends)
        >= max(_LEAST_INFLATION, 1 + _STANDARD_ERRORS * _CAPPED_DEVIATION / np.sqrt(len(trends)))
    )


def polygenic_predictor(similarity: Similarity, scores: np.ndarray) -> np.ndarray | None:
    """Each subject's score as a mixed model predicts it from everyone else's; None if nothing is heritable.

    Leaving the subject out lets the predictor serve as an ordinary covariate, in any family.
    """
    rotated = sum(block.T @ scores[rows] for rows, block in similarity.vectors())
    n_others, others = len(scores) - len(similarity.values), max(scores @ scores - np.sum(rotated**2), 0)
    noise = 1 - _HERITABILITIES
    variances = _HERITABILITIES[:, None] * similarity.values + noise[:, None]
    squares = (rotated**2 / variances).sum(axis=1) + others / noise
    best = np.argmin(len(scores) * np.log(squares) + np.log(variances).sum(axis=1) + n_others * np.log(noise))
    if best == 0:
        return None
    shrinkage, predictor = 1 / variances[best] - 1 / noise[best], np.empty(len(scores))
    for rows, block in similarity.vectors():
        weighted = scores[rows] / noise[best] + block @ (shrinkage * rotated)
        predictor[rows] = scores[rows] - weighted / (1 / noise[best] + block**2 @ shrinkage)
    return (predictor - predictor.mean()) / predictor.std()


def pair_inflation(cohort: Cohort, regression: Regression, threads: int | None) -> float:
    """What remains of the inflation among unlinked pairs drawn at random; at least 1."""
    from scipy.special import chdtri

    usable = np.flatnonzero(cohort.factors.panel.usable)
    if len(usable) < FEWEST_MARKERS_FOR_INFLATION:
        return 1.0
    pairs = np.sort(np.random.default_rng(0).choice(usable, (_CONTROL_PAIRS, 2)), axis=1)
    pairs = pairs[~Linkage.of(cohort.factors).linked(pairs, r_squared(cohort.factors, pairs))]
    statistics, df = interaction_tests(cohort, regression, pairs, threads)
    ratios = statistics[df > 0] / chdtri(df[df > 0], 0.5)
    return max(1.0, float(np.median(ratios))) if len(ratios) else 1.0
