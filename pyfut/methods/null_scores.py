"""The scores that the searches work on, for users who want them."""

from typing import Any

import numpy as np
import pandas as pd

from pyfut.cohort.cohort import adjust
from pyfut.cohort.options import ScoresOptions
from pyfut.execution.blas import serial_blas
from pyfut.methods.traits.each import options_of_each
from pyfut.options.declaration import taking


@taking(ScoresOptions)
@serial_blas()
def scores(options: ScoresOptions) -> pd.Series | Any:
    """Each subject's trait less what the intercept and the covariates predict.

    The scores are in the study's order, indexed by ID, and NaN where the trait or a covariate is missing.
    Repeated records get one each, and under a mixed model all are decorrelated. `attrs` holds the family,
    the notes and any heritability. With `traits` they are a DataFrame, whose `attrs` hold those by trait.
    """
    if options.traits is None:
        return _of_one(options)
    columns = {name: _of_one(own) for name, own in options_of_each(options).items()}
    table = pd.DataFrame({name: column.to_numpy() for name, column in columns.items()})
    table.index = next(iter(columns.values())).index
    for name, column in columns.items():
        for key, value in column.attrs.items():
            table.attrs.setdefault(key, {})[name] = value
    return table


def _of_one(options: ScoresOptions) -> pd.Series:
    adjusted = adjust(options)
    study, trait = adjusted.variables.study, adjusted.trait
    null = trait.null.leaving_out([np.unique(trait.chromosomes_of(study.markers))])[0]()
    values = np.full(study.n_samples, np.nan)
    own = adjusted.families.matching.is_real if adjusted.families else slice(None)
    values[adjusted.subjects.rows[own]] = null.scores[own]
    result = pd.Series(values, None if study.ids is None else pd.Index(study.ids, name="id"), name="score")
    result.attrs = {"family": null.family.name, "notes": adjusted.notes}
    if null.mixed is not None:
        result.attrs |= {
            "heritability": null.mixed.shares.get("kinship"),
            "random_effects": null.mixed.shares,
        }
    return result
