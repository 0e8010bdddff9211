"""The null model: a trait explained by the intercept and the covariates alone."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import ModelError, counted, listing
from pyfut.execution import available_cores
from pyfut.notices import Note
from pyfut.scoring.columns import Columns, as_matrix, crossed, joined
from pyfut.scoring.design import build_design, is_categorical
from pyfut.scoring.draws import Draws, MixedDraws
from pyfut.scoring.families.base import Family
from pyfut.scoring.families.continuous import Gaussian
from pyfut.scoring.mixed.effects import Epistasis, RandomEffect, SharedEffect
from pyfut.scoring.mixed.model import MixedModel
from pyfut.scoring.outliers import pulled_in
from pyfut.scoring.regression import LINK_RIDGE, Regression
from pyfut.scoring.response import read_response
from pyfut.scoring.shuffling import Shuffler, fitted_strata
from pyfut.scoring.solver import FOR_TESTS, solve
from pyfut.study.labels import cross, refined

# A residual below this share of the trait's standard deviation is what a perfect fit leaves behind.
_PERFECT = 1e-7
SMALLEST_MEAN_STRATUM = 10
# Naming a level with only cases gives the status of everyone in it.
_FEWEST_NAMED = 10
_MATRIX_CELLS = 150_000_000


@dataclass(frozen=True, eq=False)
class NullModel:
    """A fitted null model.

    Attributes:
        response: The trait as modelled: 0 and 1 for case status and for events, normal scores under
            `rank_normal`.
        fitted: Each subject's mean, exactly equal for equal covariates. Zeros for a ready-made score. Under a
            baseline it is the relative hazard or odds.
        base: The intercept, then the expanded covariates, centred and scaled; of full rank.
        case: The value that was coded 1, for case status.
        levels: The grades of an ordinal trait, lowest first.
        notes: What was decided, dropped or found. They name no subject.
        strata, clusters, seed: Who may exchange scores with whom, and in which order.
        mixed: The random effects, if there are any.
        target: What each score is multiplied by.
        untamed: The response as given, if gross outliers are pulled in.
        is_own_mean: Whose fitted value is the trait of one or two subjects, as in a level of their own.
    """

    family: Family
    response: np.ndarray
    fitted: np.ndarray
    base: Columns
    case: str | None
    notes: list[Note]
    strata: np.ndarray
    clusters: np.ndarray | None = None
    seed: int = 0
    mixed: MixedModel | None = None
    target: np.ndarray | float = 1.0
    untamed: np.ndarray | None = None
    is_own_mean: np.ndarray | None = None
    levels: list[str] | None = None

    @cached_property
    def residuals(self) -> np.ndarray:
        return self.family.residuals(self.response, self.fitted)

    @property
    def expected(self) -> np.ndarray:
        """Of the response."""
        return self.family.expected(self.response, self.fitted)

    @cached_property
    def scores(self) -> np.ndarray:
        if self.mixed is None:
            return self.residuals * self.target
        return self.mixed.weighted * self.mixed.units * self.target

    @property
    def impersonal_response(self) -> np.ndarray:
        """Means of the trait less those of the scores give each level's mean, which must be nobody's own."""
        if self.is_own_mean is None or not self.is_own_mean.any():
            return self.response
        expected = self.expected
        usual = expected.mean() if self.is_own_mean.all() else expected[~self.is_own_mean].mean()
        return self.response + self.is_own_mean * (usual - expected)

    @property
    def design(self) -> np.ndarray:
        """The `base` written out, as (subjects, columns)."""
        return as_matrix(self.base)

    @property
    def deviations(self) -> np.ndarray:
        """The family's standard deviation for each subject, up to a constant."""
        return np.sqrt(self.family.variance(self.fitted))

    @property
    def pearson(self) -> np.ndarray:
        return self.residuals / self.deviations

    @property
    def variance_ratio(self) -> float:
        return 1.0 if self.mixed is None else self.mixed.variance_ratio

    def variance_of(self, weights: np.ndarray) -> float:
        """Of the scores' sum under weights that add up to 0."""
        if self.mixed is None:
            return float(self.scores.var(ddof=1) * (weights @ weights))
        unit = np.sqrt(np.mean(self.mixed.weighted**2, dtype=float)) * self.mixed.units * self.target
        size = np.abs(weights * unit).max() or 1.0
        return float(self.mixed.squares(weights * unit / size) * size**2)

    def with_random_effects(self, effects: Sequence[RandomEffect], typical: np.ndarray) -> "NullModel":
        slopes, is_settled = self.family.slope(self.fitted), self.family.is_binary or self.family.has_baseline
        mixed = MixedModel.fitted(
            self.residuals, self.deviations, slopes, self.design, effects, typical, is_settled
        )
        # The mixed model takes the covariates out of ready-made scores too.
        notes = [note for note in self.notes if mixed is None or note.code != "not-adjusted"]
        return replace(self, mixed=mixed, notes=notes)

    def tamed(self) -> "NullModel":
        """The model with its gross outliers pulled in."""
        null = replace(self, untamed=self.response)
        if (
            self.family.is_binary
            or self.family.has_baseline
            or (response := pulled_in(self.response, self.fitted, self.deviations)) is self.response
        ):
            return null
        return replace(
            null._refitted(response, self.base), notes=[*self.notes, _on_outliers(response, self.response)]
        )

    def tamed_like(self, other: "NullModel") -> "NullModel":
        """The model with the outliers of one that knows more, such as a rare locus of large effect."""
        if np.array_equal(self.response, other.response):
            return self
        null, mixed = self._refitted(other.response, self.base), self.mixed
        return (
            null if mixed is None else null.with_random_effects(mixed.problem.effects, mixed.problem.typical)
        )

    def _refitted(self, response: np.ndarray, base: Columns) -> "NullModel":
        """The family's own parameters stay."""
        centre = response.mean() if self.family.is_linear else 0.0
        [fitted] = solve(self.family, response - centre, base, FOR_TESTS, LINK_RIDGE).mean
        return replace(self, response=response, fitted=fitted + centre, base=base, mixed=None)

    def given(self, columns: np.ndarray, has_relatives: bool = False) -> "NullModel":
        """The model for pairs: with further covariates, such as the loci found, and its variances refitted.

        Among relatives, every pair would otherwise borrow from the interactions of the others.
        """
        null, mixed, columns = self, self.mixed, columns[np.ptp(columns, axis=1) > 0]
        if len(columns):
            columns = (columns - columns.mean(axis=1, keepdims=True)) / columns.std(axis=1, keepdims=True)
            response = self.response if self.untamed is None else self.untamed
            null = self._refitted(response, joined(self.base, columns[None]))
            null = null if self.untamed is None else null.tamed()
        if mixed is None or null.is_exhausted:
            return null
        *others, last = mixed.problem.effects
        if has_relatives and mixed.covariance.is_exact:
            others.append(Epistasis(last))
        elif null is self:
            return null
        return null.with_random_effects([*others, last], mixed.problem.typical)

    @property
    def is_exhausted(self) -> bool:
        """Whether the covariates leave nothing of the trait to explain."""
        return bool(np.abs(self.residuals).max() < 1e-3 * _unit(self.family, self.response))

    def leaving_out(self, sets: Sequence[Collection[int]]) -> list[Callable[[], "NullModel"]]:
        """For each set of chromosomes, what gives the model with them out of its kinship, if they can be.

        The variances stay as they were fitted.
        """
        mixed = self.mixed
        if mixed is None or (kinship := mixed.problem.kinship) is None or not mixed.shares[kinship.name]:
            return [lambda: self] * len(sets)

        def without(make: Callable[[], Any]) -> "NullModel":
            covariance, weighted = make()
            return replace(self, mixed=replace(mixed, covariance=covariance, weighted=weighted))

        return [partial(without, make) for make in mixed.covariance.keeping(list(map(kinship.kept, sets)))]

    def most_at_once(self, threads: int | None) -> int:
        """How many of those to work on side by side, as each may hold a matrix."""
        is_dense = self.mixed is not None and self.mixed.covariance.is_exact
        return max(
            1, min(threads or available_cores(), _MATRIX_CELLS // len(self.fitted) ** 2 if is_dense else 64)
        )

    def stratified(
        self, groups: np.ndarray, varying: Iterable[np.ndarray], clusters: np.ndarray | None, seed: int
    ) -> "NullModel":
        """Divide the user's groups by labels with which the variance may change, and by the fitted value."""
        strata = refined(groups, varying, SMALLEST_MEAN_STRATUM)
        whole = clusters if self.mixed is None else None
        # Under a baseline, equal covariates give expectations that are equal only up to rounding.
        expected = self.expected.round(9) if self.family.has_baseline else self.fitted
        strata = cross(strata, fitted_strata(expected, whole, (strata.max() + 1) // (groups.max() + 1)))
        if self.mixed is not None:
            strata = cross(strata, self.mixed.problem.informative)
        return replace(self, strata=strata, clusters=clusters, seed=seed)

    @cached_property
    def draws(self) -> Draws:
        if self.mixed is None:
            return Draws(self.scores, Shuffler.plan(self.strata, self.clusters, self.seed))
        shuffler = Shuffler.plan(self.strata, None, self.seed)
        return MixedDraws(self.scores, shuffler, self.mixed, self.mixed.white, self.mixed.units * self.target)

    @property
    def draws_responses(self) -> bool:
        """Whole traits with a kinship's correlation can be drawn only in a linear model."""
        return (
            self.mixed is None
            or self.family.is_linear
            or isinstance(self.mixed.problem.effects[-1], SharedEffect)
        )

    def drawn_responses(self, start: int, stop: int) -> np.ndarray:
        """Whole traits. A drawn residual added to the fit is a valid one only in a linear model."""
        if not self.family.is_linear:
            return Shuffler.plan(self.strata, self.clusters, self.seed).shuffled(self.response, start, stop)
        if (mixed := self.mixed) is None:
            return self.fitted + self.draws.rows(start, stop)
        weighted = (self.draws.rows(start, stop) / mixed.units).astype(np.float32)
        return self.fitted + mixed.deviations * mixed.covariance.times(weighted)

    @cached_property
    def of_scores(self) -> Regression:
        """The regression of whatever the searches work on, which under a `target` is not the trait."""
        if not np.ndim(self.target):
            return self.regression
        family, nothing = Gaussian(), np.zeros(len(self.fitted))
        return Regression(
            self.scores, np.ones((1, 1, len(nothing))), family, family, self.strata, None, nothing, nothing
        )

    @cached_property
    def regression(self) -> Regression:
        predicted = np.zeros(len(self.fitted)) if self.mixed is None else self.mixed.predicted
        return Regression(
            self.response,
            self.base,
            self.family,
            self.family,
            self.strata,
            self.mixed,
            predicted,
            self.fitted,
        )


def fit_null(
    trait: pd.Series,
    covariates: pd.DataFrame,
    *,
    family: str | None = None,
    engine: str = "python",
    rank_normal: bool = False,
    event: pd.Series | None = None,
    strata: np.ndarray | None = None,
) -> NullModel:
    """Fit the null model. Each column is complete, and float64 or categorical.

    With an `event` the trait is a time, and each of the `strata` has its own baseline hazard.
    """
    response, name = read_response(trait, family, rank_normal, event, strata), str(trait.name)
    y, design = response.values, build_design(covariates, len(trait))
    notes = [*response.notes, *design.notes]
    if response.family.regression is None:
        model, fitted = response.family, np.zeros(len(y))
        if design.matrix.shape[1] > 1:
            text = f"{name!r} is a ready-made score, so it was not adjusted for the covariates."
            notes.append(Note(text, "not-adjusted"))
    else:
        model, means = response.family.fit(y, design.basis, engine)
        fitted = _checked(model, means, y, design.basis, name, engine)[design.first_alike]
        notes += [*_boundary_notes(y, fitted, covariates, model), *model.notes(name)]
    ungrouped = np.zeros(len(y), int)
    return NullModel(model, y, fitted, design.matrix, response.case, notes, ungrouped, levels=response.levels)


def _unit(family: Family, y: np.ndarray) -> float:
    """Against which a residual is small. Under a baseline, residuals have no unit."""
    return 1.0 if family.has_baseline else float(y.std())


def _on_outliers(response: np.ndarray, given: np.ndarray) -> Note:
    outliers = counted(int((response != given).sum()), "gross outlier")
    return Note(f"{outliers} pulled in to the range of the other residuals.", "outliers")


def _checked(
    family: Family, means: np.ndarray | None, y: np.ndarray, basis: Columns, name: str, engine: str
) -> np.ndarray:
    """Refuse a perfect fit, and one that stopped short of the maximum, by the same rule for both engines."""
    if means is not None and np.isfinite(means).all():
        residuals = family.residuals(y, means)
        if np.abs(residuals).max() < _PERFECT * _unit(family, y):
            cause = "separate cases from controls completely in" if family.is_binary else "fully explain"
            raise ModelError(
                f"The covariates {cause} the trait {name!r}, which leaves nothing for the markers. "
                "Remove from `covariates` whichever one is the trait or is derived from it."
            )
        contributions = residuals * family.gain(means) if family.is_glm or family.has_baseline else 0 * y
        if np.abs(crossed(basis, contributions[None, None])).max() <= 1e-5 * len(y) * np.sqrt(
            np.mean(contributions**2)
        ):
            return means
    other = ', `engine="python"`' if engine == "r" else ""
    raise ModelError(
        f"The {family.name} model of the trait {name!r} did not converge. Look for extreme values in the "
        f"trait and the covariates, or try fewer `covariates`{other} or another `family`."
    )


def _boundary_notes(
    y: np.ndarray, fitted: np.ndarray, covariates: pd.DataFrame, family: Family
) -> list[Note]:
    """Name the subjects' groups in which the covariates leave no doubt about the trait."""
    ends = family.ends(y)
    decided = np.isin(y, list(ends.values())) & (np.abs(family.residuals(y, fitted)) < _PERFECT)
    if family.has_baseline:
        # Whoever is censored before the first event scores zero too, and not for the covariates' sake.
        decided &= np.abs(family.residuals(y, np.ones(len(y)))) >= _PERFECT
    if not decided.any():
        return []
    notes = []
    for name, covariate in covariates.items():
        if is_categorical(covariate):
            codes, levels = covariate.cat.codes.to_numpy(), covariate.cat.categories
            sizes = np.bincount(codes, minlength=len(levels))
            for kind, value in ends.items():
                pure = (sizes > 0) & (np.bincount(codes, y == value, len(levels)) == sizes)
                if pure.any():
                    named = [repr(str(level)) for level in levels[pure & (sizes >= _FEWEST_NAMED)]]
                    small = counted(n_small := int(pure.sum()) - len(named), "small level")
                    where = " and ".join(filter(None, [listing(named), small if n_small else ""]))
                    notes.append(f"The covariate {name!r} has only {kind} at {where}.")
    subjects = counted(int(decided.sum()), "subject")
    notes.append(f"The covariates decide the trait of {subjects}, whose score is therefore zero.")
    return [Note(text, "decided-by-covariates") for text in notes]
