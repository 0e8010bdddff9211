"""Terms that pyfut itself adds to the user's covariates."""

import numpy as np
import pandas as pd

from pyfut.cohort.environment import Exposures
from pyfut.results.records import Factor
from pyfut.study import Variables

_SEX_NAMES = ("sex", "gender")
_MOST_KNOTS = 5
_SUBJECTS_PER_KNOT = 60


def sex_covariate(variables: Variables, rows: np.ndarray) -> pd.Series | None:
    """Markers on the sex chromosomes would otherwise stand in for sex."""
    study, used = variables.study, [*variables.covariates, getattr(variables.trait, "name", "")]
    # Adjusting needs only to tell the sexes apart, so a column will do whose coding is unknown.
    columns = [study.phenotypes[name] for name in study.phenotypes if str(name).casefold() in _SEX_NAMES]
    known = pd.Series(study.sex) if study.sex is not None else columns[0] if columns else None
    if known is None or any(str(name).casefold() in _SEX_NAMES for name in used):
        return None
    sex, chromosomes = pd.factorize(known.iloc[rows], sort=True)[0], study.markers.chromosomes
    if not 1 <= sex.max() <= 3 or not ((chromosomes == "X") | (chromosomes == "Y")).any():
        return None
    return pd.Series(pd.Categorical(sex))


def exposure_curves(
    environment: list[Factor], exposures: dict[str, pd.Series], covariates: pd.DataFrame
) -> dict[str, np.ndarray]:
    """A linear spline of each binned exposure.

    Bins leave part of its effect over, which a marker that goes with the exposure would take for its own.
    """
    curves: dict[str, np.ndarray] = {}
    for name in (factor.name for factor in environment if factor.kind == "binned"):
        values = exposures[name].to_numpy()
        n_knots = min(_MOST_KNOTS, len(values) // _SUBJECTS_PER_KNOT)
        knots = np.unique(np.quantile(values, (np.arange(n_knots) + 0.5) / max(n_knots, 1)))
        inner = knots[(knots > values.min()) & (knots < values.max())]
        curves |= {} if name in covariates else {f"{name} (slope)": values}
        curves |= {f"{name} (bend {n + 1})": np.maximum(values - knot, 0) for n, knot in enumerate(inner)}
    return curves


def exposure_levels(exposures: Exposures, covariates: pd.DataFrame) -> dict[str, pd.Categorical]:
    """Each exposure's levels, unless a covariate already holds them."""
    return {
        f"{factor.name} (levels)": pd.Categorical(np.array(factor.labels)[levels])
        for factor, levels in zip(*exposures, strict=True)
        if factor.name not in covariates
        or (covariates[factor.name].dtype == float and covariates[factor.name].nunique() > 2)
    }
