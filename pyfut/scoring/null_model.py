"""The null model: a trait explained by the intercept and the covariates alone."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pyfut.errors import ModelError, counted, listing
from pyfut.notices import Note
from pyfut.scoring.design import build_design, is_categorical
from pyfut.scoring.families.base import Family
from pyfut.scoring.regression import Regression
from pyfut.scoring.response import read_response
from pyfut.scoring.shuffling import Shuffler, fitted_strata
from pyfut.study.labels import cross, refined

# A residual below this share of the trait's standard deviation is what a perfect fit leaves behind.
_PERFECT = 1e-7
SMALLEST_MEAN_STRATUM = 10


@dataclass(frozen=True, eq=False)
class Draws:
    """Some values of the subjects, and those that the null hypothesis could as well have given."""

    observed: np.ndarray
    shuffler: Shuffler

    def rows(self, start: int, stop: int) -> np.ndarray:
        """Draws `start` to `stop`. Each depends only on the seed and its number."""
        return self.shuffler.shuffled(self.observed, start, stop)

    def centred(self) -> "Draws":
        return replace(self, observed=self.observed - self.observed.mean())

    def standardised(self) -> "Draws":
        return replace(self, observed=self.centred().observed / self.observed.std())


@dataclass(frozen=True, eq=False)
class NullModel:
    """A fitted null model.

    Attributes:
        response: The trait as modelled: 0 and 1 for case status, normal scores under `rank_normal`.
        fitted: Each subject's mean, exactly equal for equal covariates. Zeros for a ready-made score.
        design: The intercept, then the expanded covariates, centred and scaled; of full rank.
        case: The value that was coded 1, for case status.
        notes: What was decided, dropped or found. They name no subject.
        strata, clusters, seed: Who may exchange scores with whom, and in which order.
    """

    family: Family
    response: np.ndarray
    fitted: np.ndarray
    scores: np.ndarray
    design: np.ndarray
    case: str | None
    notes: list[Note]
    strata: np.ndarray
    clusters: np.ndarray | None = None
    seed: int = 0

    def stratified(
        self, groups: np.ndarray, exposures: np.ndarray, clusters: np.ndarray | None, seed: int
    ) -> "NullModel":
        """Divide the user's groups by exposures, which may change the variance, and by the fitted value."""
        strata = refined(groups, exposures, SMALLEST_MEAN_STRATUM)
        bands = fitted_strata(self.fitted, clusters, (strata.max() + 1) // (groups.max() + 1))
        return replace(self, strata=cross(strata, bands), clusters=clusters, seed=seed)

    @cached_property
    def draws(self) -> Draws:
        return Draws(self.scores, Shuffler.plan(self.strata, self.clusters, self.seed))

    def drawn_responses(self, start: int, stop: int) -> np.ndarray:
        """Whole traits. A drawn score added to the fit is a valid one only in a linear model."""
        if self.family.is_linear:
            return self.fitted + self.draws.rows(start, stop)
        return replace(self.draws, observed=self.response).rows(start, stop)

    @cached_property
    def regression(self) -> Regression:
        # The origin and unit of a plain quantity are arbitrary, so they must not meet the tolerances.
        response = self.response - self.response.mean() if self.family.is_linear else self.response
        base = np.ascontiguousarray(self.design.T)
        return Regression(response, base, self.family, self.family, self.clusters)


def fit_null(
    trait: pd.Series,
    covariates: pd.DataFrame,
    *,
    family: str | None = None,
    engine: str = "python",
    rank_normal: bool = False,
) -> NullModel:
    """Fit the null model. Each column is complete, and float64 or categorical."""
    response, name = read_response(trait, family, rank_normal), str(trait.name)
    y, design = response.values, build_design(covariates, len(trait))
    notes = [*response.notes, *design.notes]
    if response.family.regression is None:
        model, fitted = response.family(), np.zeros(len(y))
        if design.matrix.shape[1] > 1:
            text = f"{name!r} is a ready-made score, so it was not adjusted for the covariates."
            notes.append(Note(text, "not-adjusted"))
    else:
        model, means = response.family.fit(y, design.basis, engine)
        fitted = _checked(model, means, y, design.basis, name, engine)[design.first_alike]
        notes += [*_boundary_notes(y, fitted, covariates, model), *model.notes(name)]
    return NullModel(model, y, fitted, y - fitted, design.matrix, response.case, notes, np.zeros(len(y), int))


def _checked(
    family: Family, means: np.ndarray | None, y: np.ndarray, basis: np.ndarray, name: str, engine: str
) -> np.ndarray:
    """Refuse a perfect fit, and one that stopped short of the maximum, by the same rule for both engines."""
    if means is not None and np.isfinite(means).all():
        if np.abs(y - means).max() < _PERFECT * y.std():
            cause = "separate cases from controls completely in" if family.is_binary else "fully explain"
            raise ModelError(
                f"The covariates {cause} the trait {name!r}, which leaves nothing for the markers. "
                "Remove from `covariates` whichever one is the trait or is derived from it."
            )
        contributions = (y - means) * family.gain(means) if family.is_glm else 0 * y
        if np.abs(basis.T @ contributions).max() <= 1e-5 * len(y) * np.sqrt(np.mean(contributions**2)):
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
    decided = np.isin(y, list(family.edges.values())) & (np.abs(y - fitted) < _PERFECT)
    if not decided.any():
        return []
    notes = []
    for name, covariate in covariates.items():
        if is_categorical(covariate):
            codes, levels = covariate.cat.codes.to_numpy(), covariate.cat.categories
            sizes = np.bincount(codes, minlength=len(levels))
            for kind, value in family.edges.items():
                pure = (sizes > 0) & (np.bincount(codes, y == value, len(levels)) == sizes)
                if pure.any():
                    where = listing(repr(str(level)) for level in levels[pure])
                    notes.append(f"The covariate {name!r} has only {kind} at {where}.")
    subjects = counted(int(decided.sum()), "subject")
    notes.append(f"The covariates decide the trait of {subjects}, whose score is therefore zero.")
    return [Note(text, "decided-by-covariates") for text in notes]
