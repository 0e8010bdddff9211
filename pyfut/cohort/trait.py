"""The trait of the analysed subjects, with its covariates and its null model."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyfut.cohort.budget import Budget
from pyfut.cohort.environment import Exposures
from pyfut.cohort.levels import as_levels, discrete_codes, in_small_levels, numbered, variance_groups
from pyfut.cohort.options import CohortOptions, Targeted
from pyfut.cohort.relatedness import Relatedness
from pyfut.cohort.subjects import Subjects
from pyfut.cohort.terms import exposure_levels
from pyfut.errors import OptionError
from pyfut.notices import Note
from pyfut.scoring.columns import Columns, crossed, mixed
from pyfut.scoring.design import Size, build_design, design_size
from pyfut.scoring.joint.fit import fit_traits
from pyfut.scoring.joint.model import JointNull, parts_of
from pyfut.scoring.mixed.effects import SharedEffect
from pyfut.scoring.null_model import SMALLEST_MEAN_STRATUM, NullModel
from pyfut.study import Markers
from pyfut.study.labels import cross
from pyfut.tables.partitions import LEVELS

_BEYOND_KINSHIP = 0.01


@dataclass(frozen=True, eq=False)
class Trait:
    """All that a test knows of the trait.

    Attributes:
        covariates: Those of the user, and any that were added.
        null: With the whole kinship, if there is one.
        curves: What the null model lacks of the strata and the binned exposures.
        levels: Of each discrete term of the null model. Scores add up to 0 within them.
        budget: With the null model and its tests taken from it.
    """

    name: str
    covariates: pd.DataFrame
    null: NullModel
    curves: Columns
    relatedness: Relatedness
    notes: list[Note]
    levels: list[np.ndarray]
    budget: Budget

    @property
    def adjusted_for(self) -> pd.DataFrame:
        return _with_axes(self.covariates, self.relatedness.axes)

    def expected(self, rows: np.ndarray, without: Collection[str]) -> np.ndarray:
        """What the covariates, but for those named, predict of some rows beyond their means."""
        basis = self._basis(frozenset(without).intersection(self.covariates))
        slopes = crossed(rows, basis) / rows.shape[-1]
        slopes[..., 0] = 0
        return slopes @ basis

    def has_covariates(self, without: Collection[str]) -> bool:
        return self._basis(frozenset(without).intersection(self.covariates)).shape[1] > 1

    @cached_property
    def _basis(self) -> Callable[[frozenset[str]], Columns]:
        covariates = self.adjusted_for
        return lru_cache(2)(
            lambda without: build_design(covariates.drop(columns=list(without)), len(covariates)).basis
        )

    def chromosomes_of(self, markers: Markers) -> np.ndarray:
        """The part of the kinship to leave out for each marker; all alike if none can be."""
        if self.null.mixed is None or self.null.mixed.problem.kinship is None:
            return np.full(len(markers), -1)
        return self.relatedness.background.chromosomes_of(markers)


def _with_axes(terms: pd.DataFrame, axes: np.ndarray) -> pd.DataFrame:
    if not len(axes):
        return terms
    return terms.assign(**{f"(ancestry {number})": axis for number, axis in enumerate(axes, 1)})


class TraitInputs(NamedTuple):
    """Of the analysed subjects. `isolates_markers` is as in `adjust`."""

    traits: list[pd.Series]
    event: pd.Series | None
    covariates: pd.DataFrame
    subjects: Subjects
    exposures: Exposures
    curves: dict[str, np.ndarray]
    options: CohortOptions
    isolates_markers: bool


def fit_trait(inputs: TraitInputs, judge: Callable[[NullModel], Relatedness], n_sampled: int = 0) -> Trait:
    """`n_sampled` is the number of markers by which the `judge` goes."""
    traits, event, covariates, subjects, exposures, curves, options, isolates_markers = inputs
    values, title = traits[0], ", ".join(str(one.name) for one in traits)
    further: dict[str, Any] = dict(curves)
    # Times have a baseline for each stratum instead.
    if event is None and 0 < subjects.strata.max() < len(values) / SMALLEST_MEAN_STRATUM:
        further["(strata)"] = pd.Categorical(subjects.strata)

    n_levels = max([LEVELS, *(len(factor.labels) for factor in exposures.factors)])

    def terms_of(covariates: pd.DataFrame) -> pd.DataFrame:
        if not isolates_markers:
            return covariates
        return covariates.assign(**exposure_levels(exposures, covariates), **further)

    def budget_for(terms: pd.DataFrame) -> Budget:
        size = design_size(terms, len(values))
        # Every column has a mean at each event.
        size = size if event is None else Size(size.width, size.width)
        budget = Budget(options.memory, len(values), n_levels).with_design(size)
        budget = budget.with_sample(n_sampled) if n_sampled else budget
        if options.engine == "r":
            return budget.with_engine("R")
        return budget.with_engine("statsmodels") if options.family == "zip" else budget

    def fit(covariates: pd.DataFrame) -> NullModel:
        budget_for(terms := terms_of(covariates))
        settings = {
            "family": options.trait_family,
            "engine": options.engine,
            "rank_normal": options.rank_normal,
        }
        return fit_traits(traits, terms, isolates_markers, **settings, event=event, strata=subjects.strata)

    target_by = options.target_by if isinstance(options, Targeted) else None
    target = 1.0 if target_by is None else _centred_covariate(covariates, target_by)
    names = numbered(covariates)
    null = fit(covariates := _with_levels(covariates, names))
    if more := numbered(covariates, null.pearson):
        null = fit(covariates := _with_levels(covariates, more))
    notes = [
        Note(f"The covariate {name!r} holds whole numbers that enter as levels.", "levels")
        for name in names + more
    ]

    relatedness = judge(null)
    relatedness = replace(relatedness, effects=[*_own_responses(subjects, exposures), *relatedness.effects])
    budget, levels = budget_for(terms := terms_of(covariates)), discrete_codes(terms)
    for _ in parts_of(null) if relatedness.effects else ():
        budget = budget.with_random_effects(relatedness.finding == "kinship")
    adjusted_for = _with_axes(covariates, relatedness.axes)
    null = _with_relatedness(null, relatedness, lambda: fit(adjusted_for))
    varying = [
        *(exposures.codes if isolates_markers else ()),
        *variance_groups(adjusted_for, null.pearson),
    ]
    null = replace(null, target=target, is_own_mean=in_small_levels(levels, subjects.individuals))
    null = null.stratified(subjects.strata, varying, subjects.clusters, options.seed)
    splines: Columns = np.empty((1, 0, len(values)))
    if further and not isolates_markers:
        matrix = build_design(pd.DataFrame(further), len(values)).matrix
        splines = mixed(np.eye(matrix.shape[1])[None, 1:], matrix)
    notes += [*null.notes, *relatedness.notes]
    return Trait(title, covariates, null, splines, relatedness, notes, levels, budget)


def _own_responses(subjects: Subjects, exposures: Exposures) -> Iterator[SharedEffect]:
    """Subjects differ in how they respond to an exposure, which their records would credit to a marker."""
    individuals = subjects.individuals
    if "subject" not in subjects.shared:
        return
    for factor, codes, values in zip(*exposures, strict=True):
        cells = cross(individuals, codes)
        if individuals.max() < cells.max() < len(cells) - 1:
            yield SharedEffect(f"subject by {factor.name}", cells)
        within = values - (np.bincount(individuals, values) / np.bincount(individuals))[individuals]
        if len(factor.labels) > 2 and within.std() > 1e-9 * values.std():
            yield SharedEffect(
                f"slope on {factor.name}", individuals, (values - values.mean()) / values.std()
            )


def _with_relatedness(
    null: NullModel, relatedness: Relatedness, with_axes: Callable[[], NullModel]
) -> NullModel:
    """The axes of ancestry are covariates unless the kinship does their work.

    Every chromosome shapes them, so they would take part of a strong locus with them.
    """
    effects, typical, axes = relatedness.effects, relatedness.typical, relatedness.axes
    if not len(axes):
        return null.with_random_effects(effects, typical) if effects else null
    # In other families the variance follows the mean, which a random effect does not tell it.
    if null.family.is_linear and not isinstance(null, JointNull):
        from scipy.special import chdtrc

        null = null.with_random_effects(effects, typical)
        scores, left, right = null.regression.halves(axes.astype(np.float32))
        statistic = scores @ np.linalg.pinv(left @ right.T, 1e-5) @ scores
        if chdtrc(len(axes), statistic) > _BEYOND_KINSHIP:
            return null
    return with_axes().with_random_effects(effects, typical)


def _with_levels(covariates: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    return covariates.assign(**{name: as_levels(covariates[name]) for name in names}) if names else covariates


def _centred_covariate(covariates: pd.DataFrame, name: str) -> np.ndarray:
    if name not in covariates:
        raise OptionError(f"`target_by` names {name!r}, which is not among the `covariates`. Add it there.")
    column = covariates[name]
    if column.dtype != float and column.nunique() == 2:
        column = column.cat.remove_unused_categories().cat.codes.astype(float)
    if column.dtype != float or column.nunique() < 2:
        raise OptionError(
            f"`target_by` needs a number that varies, or two levels; the covariate {name!r} is neither."
        )
    return column.to_numpy() - column.mean()
