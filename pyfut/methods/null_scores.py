"""The scores that the searches work on, for users who want them."""

from typing import Any

import numpy as np
import pandas as pd

from pyfut.cohort.cohort import adjust
from pyfut.cohort.options import ScoresOptions
from pyfut.errors import OptionError
from pyfut.execution.blas import serial_blas
from pyfut.methods.traits.each import options_of_each
from pyfut.options.declaration import taking
from pyfut.scoring.joint.model import JointNull


@taking(ScoresOptions)
@serial_blas()
def scores(options: ScoresOptions) -> pd.Series | Any:
    """Each subject's trait less what the intercept and the covariates predict.

    The scores are in the study's order, indexed by ID, and NaN where the trait or a covariate is missing.
    Repeated records get one each, and under a mixed model all are decorrelated. `attrs` holds the family,
    the notes and any heritability. With `traits` they are a DataFrame, whose `attrs` hold those by trait.
    Unordered classes give a DataFrame too, with a column for each.
    """
    if options.joint:
        raise OptionError("`scores` gives each trait's own. Leave out `joint`.")
    if options.traits is None:
        return _of_one(options)
    columns = {name: _of_one(own) for name, own in options_of_each(options).items()}
    parts = (
        one.rename(name) if isinstance(one, pd.Series) else one.add_prefix(f"{name}=")
        for name, one in columns.items()
    )
    table = pd.concat([part.reset_index(drop=True) for part in parts], axis="columns")
    table.attrs = {}
    table.index = next(iter(columns.values())).index
    for name, column in columns.items():
        for key, value in column.attrs.items():
            table.attrs.setdefault(key, {})[name] = value
    return table


def _of_one(options: ScoresOptions) -> pd.Series | pd.DataFrame:
    adjusted = adjust(options, takes_vectors=True)
    study, trait = adjusted.variables.study, adjusted.trait
    null = trait.null.leaving_out([np.unique(trait.chromosomes_of(study.markers))])[0]()
    names, rows = (
        (list(null.each), null.decorrelated_scores)
        if isinstance(null, JointNull)
        else (["score"], null.scores[None])
    )
    values = np.full((study.n_samples, len(names)), np.nan)
    own = adjusted.families.matching.is_real if adjusted.families else slice(None)
    values[adjusted.subjects.rows[own]] = rows.T[own]
    table = pd.DataFrame(values, None if study.ids is None else pd.Index(study.ids, name="id"), names)
    result = table if isinstance(null, JointNull) else table["score"]
    result.attrs = {"family": null.family.name, "notes": adjusted.notes}
    if null.mixed is not None and not isinstance(null, JointNull):
        result.attrs |= {
            "heritability": null.mixed.shares.get("kinship"),
            "random_effects": null.mixed.shares,
        }
    return result
