"""Each new subject's group under a fitted model."""

import numpy as np
import pandas as pd

from pyfut.cohort.environment import exposure, level_codes
from pyfut.methods.model import Model
from pyfut.methods.replication.matching import Orientation, marker_names
from pyfut.methods.replication.options import PredictOptions
from pyfut.readers.assemble import load_once
from pyfut.readers.options import Selection
from pyfut.readers.variables import gather
from pyfut.results import groups


class _Narrowed(PredictOptions, Selection):
    pass


def predict(model: Model, options: PredictOptions) -> pd.DataFrame:
    factors, orientation = model.factor_details, Orientation.parse(options, model)
    source, given = load_once(options)
    exposures = [factor.name for factor in factors if factor.kind != "marker"]
    narrowed = _Narrowed(**given, markers=marker_names(factors, source))
    variables = gather(narrowed, environment=given.get("environment", exposures))
    study, _ = orientation.applied(factors, variables.study)
    calls = dict(zip(study.markers.names, study.genotypes.read(np.arange(study.n_markers)), strict=True))
    codes = np.empty((len(factors), study.n_samples), np.int64)
    for row, factor in zip(codes, factors, strict=True):
        if factor.kind == "marker":
            row[:] = np.maximum(calls[factor.name], -1)
        else:
            row[:] = level_codes(factor, exposure(variables.environment, factor))

    group_of = groups.classify(model.groups, codes)
    table = pd.DataFrame(
        {"group": [group.label for group in model.groups], "mean": [group.mean for group in model.groups]}
    )
    if model.groups[0].high_risk is not None:
        table["high_risk"] = pd.array([group.high_risk for group in model.groups], dtype="boolean")
    table = table.join(model.outcome_means()).reindex(group_of).reset_index(drop=True)
    if model.predicts_beyond_groups:
        table["prediction"] = model.predictions(codes)
    if model.has_trait_scale:
        table["response"] = model.responses(codes)
    return table if study.ids is None else table.set_axis(pd.Index(study.ids, name="id"))
