"""A result beside subjects' data again: their fitted values, and the trait over any two factors."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyfut.cohort.cohort import adjust, with_markers
from pyfut.errors import MatchError, OptionError, suggestion
from pyfut.execution.blas import serial_blas
from pyfut.methods.intercept import shift_to_mean
from pyfut.methods.model import Model
from pyfut.methods.portraits import factor_numbers, pair_fields
from pyfut.methods.replication.matching import Orientation
from pyfut.methods.replication.options import RefitOptions, ReplicateOptions
from pyfut.methods.replication.replicate import as_in_discovery, replication_cohort
from pyfut.readers.assemble import load_once


def _asked(model: Model, given: dict[str, Any]) -> ReplicateOptions:
    """A kinship is slow to fit, and moves no mean but through the axes of ancestry."""
    quicker: dict[str, Any] = {} if model.ancestry_axes else {"kinship": False}
    return ReplicateOptions(**quicker | given)


@serial_blas()
def fitted_values(model: Model, options: RefitOptions) -> pd.DataFrame:
    """The covariates are fitted in these subjects, as in a replication, and the model's effects added."""
    if not model.has_trait_scale:
        why = (
            "An earlier pyfut saved this result"
            if model.trait_level is None
            else "This model predicts scores"
        )
        raise OptionError(f"{why}, so it has no fitted values on the trait's scale. Use `predict`.")
    asked = _asked(model, options.given | {"max_missing": 1})
    cohort = replication_cohort(model, as_in_discovery(model, asked), Orientation.parse(asked, model))
    factors, null, study = cohort.factors, cohort.trait.null, cohort.variables.study
    number_of = factor_numbers(cohort, set(model.factors))
    numbers = np.array([number_of[name] for name in model.factors], np.int64)
    is_called = factors.observed(numbers[:, None])
    predicted = model.predictions(
        np.where(True if is_called is None else is_called, factors.codes(numbers), -1)
    )
    known, link = ~np.isnan(predicted), null.family.link
    fitted = null.fitted + predicted
    if known.any() and model.predicts_on_link_scale:
        predicted += link.predictor(null.fitted)
        fitted = link.mean(predicted + shift_to_mean(link, predicted[known], null.response[known].mean()))
    elif known.any():
        fitted = model.within_range(fitted + (null.response - fitted)[known].mean())
    trait = null.response if null.untamed is None else null.untamed
    table = pd.DataFrame({"trait": trait, "fitted": fitted, "residual": trait - fitted}, cohort.subjects.rows)
    table = table.reindex(pd.RangeIndex(study.n_samples))
    return table if study.ids is None else table.set_axis(pd.Index(study.ids, name="id"))


@serial_blas()
def with_pair(model: Any, names: list[str], given: dict[str, Any]) -> Any:
    """The result with a portrait of two factors from the data, in place of its own."""
    if not isinstance(model, Model):
        raise OptionError("`data` is for the fit of one trait, and this result holds no such model.")
    if model.outcomes:
        raise OptionError("`data` is for the fit of one score. Plot a pair that this fit lists, without it.")
    study, given = load_once(_asked(model, given))
    known = {*study.markers.names, *study.phenotypes, *model.environment}
    for name in (name for name in names if name not in known):
        raise MatchError(
            f"`factors` names {name!r}, which these data lack.{suggestion(name, map(str, known))}"
        )
    markers = [name for name in names if name in study.markers.names and name not in model.environment]
    exposures = [*(model.environment if model.isolates_markers else ()), *names]
    exposures = [name for name in dict.fromkeys(exposures) if name not in markers]
    recorded = {"bins": model.provenance["options"].get("bins"), "max_missing": 1, "environment": exposures}
    options = as_in_discovery(model, ReplicateOptions(**recorded | given), markers)
    as_fitted: dict[str, Any] = {"known_levels": model.levels, "prefers_families": bool(model.transmission)}
    cohort = with_markers(adjust(options, isolates_markers=model.isolates_markers, **as_fitted), options)
    number_of = factor_numbers(cohort, set(names))
    for name in (name for name in names if name not in number_of):
        raise MatchError(f"`factors` names {name!r}, which does not vary among the subjects analysed.")
    return replace(model, **pair_fields(cohort, [number_of[name] for name in names]))
