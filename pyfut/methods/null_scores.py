"""The scores that the searches work on, for users who want them."""

import numpy as np
import pandas as pd

from pyfut.cohort.cohort import adjust
from pyfut.cohort.options import ScoreOptions
from pyfut.execution.blas import serial_blas
from pyfut.options.declaration import taking


@taking(ScoreOptions)
@serial_blas()
def scores(options: ScoreOptions) -> pd.Series:
    """Each subject's trait less what the intercept and the covariates predict.

    The scores are in the study's order, indexed by ID, and NaN where the trait or a covariate is missing.
    Repeated records get one each, and under a mixed model all are decorrelated. `attrs` holds the family,
    the notes and any heritability.
    """
    adjusted = adjust(options)
    study, trait = adjusted.variables.study, adjusted.trait
    null = trait.null.leaving_out([np.unique(trait.chromosomes_of(study.markers))])[0]()
    values = np.full(study.n_samples, np.nan)
    values[adjusted.subjects.rows] = null.scores
    result = pd.Series(values, None if study.ids is None else pd.Index(study.ids, name="id"), name="score")
    result.attrs = {"family": null.family.name, "notes": adjusted.notes}
    if null.mixed is not None:
        result.attrs |= {
            "heritability": null.mixed.shares.get("kinship"),
            "random_effects": null.mixed.shares,
        }
    return result
