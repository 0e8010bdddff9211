"""The scores that the searches work on, for users who want them."""

import numpy as np
import pandas as pd

from pyfut.cohort.cohort import adjust
from pyfut.cohort.options import ScoreOptions
from pyfut.options.declaration import taking


@taking(ScoreOptions)
def scores(options: ScoreOptions) -> pd.Series:
    """Each subject's trait less what the intercept and the covariates predict.

    The scores are in the study's order, indexed by ID, and NaN where the trait or a covariate is missing.
    Repeated records get one each. `attrs` holds the family and the notes.
    """
    adjusted = adjust(options)
    study, null = adjusted.variables.study, adjusted.trait.null
    values = np.full(study.n_samples, np.nan)
    values[adjusted.subjects.rows] = null.scores
    result = pd.Series(values, None if study.ids is None else pd.Index(study.ids, name="id"), name="score")
    result.attrs = {"family": null.family.name, "notes": adjusted.notes}
    return result
