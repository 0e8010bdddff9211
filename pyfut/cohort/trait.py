"""The trait of the analysed subjects, with its covariates and its null model."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pyfut.cohort.environment import Exposures
from pyfut.cohort.options import CohortOptions, Targeted
from pyfut.cohort.subjects import Subjects
from pyfut.cohort.terms import exposure_levels
from pyfut.errors import OptionError
from pyfut.scoring.design import build_design
from pyfut.scoring.null_model import SMALLEST_MEAN_STRATUM, NullModel, fit_null


@dataclass(frozen=True, eq=False)
class Trait:
    """All that a test knows of the trait.

    Attributes:
        covariates: Those of the user, and any that were added.
        curves: Splines of the binned exposures that the null model lacks, as (columns, subjects).
    """

    name: str
    covariates: pd.DataFrame
    null: NullModel
    curves: np.ndarray


def fit_trait(
    values: pd.Series,
    covariates: pd.DataFrame,
    subjects: Subjects,
    exposures: Exposures,
    curves: dict[str, np.ndarray],
    options: CohortOptions,
    environment_in_null: bool,
) -> Trait:
    terms, n_subjects = covariates, len(values)
    if environment_in_null:
        terms, curves = terms.assign(**exposure_levels(exposures, covariates), **curves), {}
        if 0 < subjects.strata.max() < n_subjects / SMALLEST_MEAN_STRATUM:
            terms["(strata)"] = pd.Categorical(subjects.strata)
    null = fit_null(
        values, terms, family=options.family, engine=options.engine, rank_normal=options.rank_normal
    )
    if isinstance(options, Targeted) and options.target_by is not None:
        null = replace(null, scores=null.scores * _centred_covariate(covariates, options.target_by))
    varying = exposures.codes if environment_in_null else exposures.codes[:0]
    null = null.stratified(subjects.strata, varying, subjects.clusters, options.seed)
    splines = (
        build_design(pd.DataFrame(curves), n_subjects).matrix.T[1:] if curves else np.empty((0, n_subjects))
    )
    return Trait(str(values.name), covariates, null, splines)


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
