"""Which random effects a study calls for."""

from dataclasses import dataclass, replace

import numpy as np

from pyfut.cohort.background import FEWEST_FOR_KINSHIP, Background
from pyfut.cohort.options import CohortOptions
from pyfut.cohort.structure import MarkerSample
from pyfut.cohort.subjects import Subjects
from pyfut.errors import OptionError, counted
from pyfut.notices import Note
from pyfut.scoring.joint.model import parts_of
from pyfut.scoring.mixed.effects import MarkerKinship, MatrixKinship, RandomEffect, SharedEffect
from pyfut.scoring.null_model import SMALLEST_MEAN_STRATUM, NullModel
from pyfut.study import Variables
from pyfut.study.study import GivenKinship

# Below this, relatedness could raise no statistic by more than a few percent.
_NOTICEABLE = 1.05
_STRONG = 1.5
_TYPICAL_MARKERS = 8
_FEWEST_RELATIVES = 20
# The kinship holds about 1 - 1 / (a marker's LD score) of the genetic variance.
_DENSE_LD_SCORE, _NEIGHBOURS = 5, 64
_WITHHELD = (
    "The p-values are withheld: markers of different chromosomes are correlated, as among "
    "relatives or across "
    "populations, and {} are too few to model that. Give `kinship` (a matrix, or genome-wide genotypes), the "
    "families as `clusters` or the populations as `covariates`; `kinship=False` takes the "
    "subjects as unrelated."
)


@dataclass(frozen=True, eq=False)
class Relatedness:
    """What was found, and what to do about it.

    Attributes:
        finding: "kinship", "unrelated", "unknown" (nothing could show it), "withheld", or "ignored".
        axes: Of ancestry, as (axes, subjects).
        background: Says on which of the kinship's chromosomes a marker lies.
        has_relatives: Whether some subjects are far closer than others.
    """

    finding: str
    effects: list[RandomEffect]
    typical: np.ndarray
    axes: np.ndarray
    background: Background
    notes: list[Note]
    has_relatives: bool = False


def n_markers_judged(background: Background, options: CohortOptions) -> int:
    """0 where relatedness is ignored, or nothing could show it."""
    can_show = len(background.markers) >= FEWEST_FOR_KINSHIP or background.is_mapped
    return background.n_sampled * (options.kinship is not False and (can_show or options.asks_for_kinship))


def judge_relatedness(
    variables: Variables,
    background: Background,
    subjects: Subjects,
    null: NullModel,
    options: CohortOptions,
    for_power: bool,
) -> Relatedness:
    """With `for_power`, unrelated subjects get a kinship too, to take many true loci out of the noise."""
    rows, given = subjects.rows, options.kinship
    shared: list[RandomEffect] = [SharedEffect(*pair) for pair in subjects.shared.items()]
    nothing = np.empty((0, len(rows)))
    typical = (
        MarkerSample.of(background, rows, np.ones((len(rows), 1)), _TYPICAL_MARKERS).values
        if shared or options.asks_for_kinship
        else nothing
    )
    plain = Relatedness("ignored", shared, typical, nothing, background, [])
    if given is False:
        return plain
    if isinstance(variables.kinship, GivenKinship):
        matrix = MatrixKinship(variables.kinship.matrix, variables.kinship.rows[rows])
        if len(background.markers) >= FEWEST_FOR_KINSHIP:
            sample = MarkerSample.of(background, rows, null.design)
            plain = replace(plain, axes=sample.ancestry() if sample.spans_the_genome else nothing)
        return replace(plain, finding="kinship", effects=[*shared, matrix], has_relatives=True)
    if variables.kinship is not None:
        background = Background(variables.kinship)
    is_enough = len(background.markers) >= FEWEST_FOR_KINSHIP
    if not n_markers_judged(background, options):
        return replace(plain, finding="unknown")

    design = np.column_stack([null.design, _indicators(subjects.strata)])

    def sample_of(who: np.ndarray, *more: np.ndarray) -> MarkerSample:
        columns = np.column_stack([design[who], *more])
        return MarkerSample.of(background, rows[who], columns, threads=options.threads)

    each = _one_of_each(subjects.individuals)
    sample = sample_of(each)

    def too_few(markers: str) -> Relatedness:
        if options.asks_for_kinship:
            raise OptionError(
                f"The genotypes in `kinship` need {FEWEST_FOR_KINSHIP} common markers across the genome."
            )
        apart = _one_of_each(subjects.clusters if subjects.clusters is not None else subjects.individuals)
        if (
            sample.spans_the_genome
            and (sample if len(apart) == len(each) else sample_of(apart)).relatedness() > _STRONG
        ):
            return replace(plain, finding="withheld", notes=[Note(_WITHHELD.format(markers), "withheld")])
        return replace(plain, finding="unknown")

    if not sample.spans_the_genome or not is_enough:
        return too_few(counted(len(background.markers), "marker"))

    sums = np.array([np.bincount(subjects.individuals, part.pearson) for part in parts_of(null)])
    residuals = (sums / np.bincount(subjects.individuals))[:, subjects.individuals[each]]
    is_related = sample.relatedness() > _NOTICEABLE or any(map(sample.confounds, residuals))
    if not (
        is_related or options.asks_for_kinship or (for_power and any(map(sample.is_polygenic, residuals)))
    ):
        return replace(plain, finding="unrelated")
    kinship, axes, notes = background.kinship(rows, subjects.individuals, options), nothing, []
    if len(kinship.markers) < FEWEST_FOR_KINSHIP // 2:
        return too_few(counted(len(kinship.markers), "common marker"))
    if is_related:
        place = np.searchsorted(subjects.individuals[each], subjects.individuals)
        axes = _sharpened(sample.ancestry()[:, place], kinship, design)
        apart = each if subjects.clusters is None else _one_of_each(subjects.clusters)
        # One relative from each declared cluster shows whether others remain.
        if _is_sparse(kinship) and sample_of(apart, *axes[:, apart]).relatedness() > _NOTICEABLE:
            families = sample_of(each, *axes[:, each]).families()
            if (n_related := int((np.bincount(families)[families] > 1).sum())) >= _FEWEST_RELATIVES:
                shared = [*shared, SharedEffect("close relatives", families[place])]
                text = f"The genotypes show close relatives for {counted(n_related, 'subject')}."
                notes.append(Note(text, "close-relatives"))
    typical = kinship.standardised(np.linspace(0, len(kinship.markers) - 1, _TYPICAL_MARKERS).astype(int))
    # In one large cross, the kinship's square would only absorb the pairs that are sought.
    has_relatives = sample.relatedness() > _STRONG
    return Relatedness("kinship", [*shared, kinship], typical, axes, background, notes, has_relatives)


def _is_sparse(kinship: MarkerKinship) -> bool:
    """Whether loci can hide between the markers, so that relatives are more alike than the kinship says."""
    scores = []
    for start in np.linspace(0, len(kinship.markers) - _NEIGHBOURS, 8).astype(int):
        rows = kinship.standardised(start + np.arange(_NEIGHBOURS))
        scores.append(((rows @ rows.T / rows.shape[1]) ** 2 - 1 / rows.shape[1]).sum(axis=1))
    return bool(np.median(scores) < _DENSE_LD_SCORE)


def _one_of_each(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_index=True)[1]


def _indicators(strata: np.ndarray) -> np.ndarray:
    """None where the strata are as small as matched sets."""
    count = strata.max() + 1 if (strata.max() + 1) * SMALLEST_MEAN_STRATUM <= min(len(strata), 1_000) else 1
    return strata[:, None] == np.arange(1, count)


def _sharpened(axes: np.ndarray, kinship: MarkerKinship, design: np.ndarray) -> np.ndarray:
    """Two steps of the power method bring all the markers to bear on axes that a sample showed."""
    for _ in range(2 if len(axes) else 0):
        spread = kinship.times(axes.astype(np.float32)).T
        axes = np.linalg.qr(spread - design @ np.linalg.lstsq(design, spread)[0]).Q.T
    return axes
