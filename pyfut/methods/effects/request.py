"""From what was asked, and any fit, to the factors and the options that `effects` works with."""

from typing import Any

import numpy as np

from pyfut.errors import MatchError, OptionError, listing
from pyfut.methods.effects.options import MOST_FACTORS, EffectsOptions, FitEffectsOptions
from pyfut.methods.effects.table import TableOptions, Tabulation
from pyfut.methods.model import Model
from pyfut.methods.replication.matching import Orientation, marker_names
from pyfut.methods.replication.replicate import inherited_options, with_sex_chromosomes_of
from pyfut.notices import Note
from pyfut.options.kinds import name_list
from pyfut.readers.assemble import load_once
from pyfut.readers.names import fold, nearest
from pyfut.study import Study


def of_named(asked: EffectsOptions) -> Tabulation:
    if asked.factors is None:
        raise OptionError("Name the `factors`: one or more markers or exposures.")
    study, given = load_once(asked)
    names = [_spelt(name, study, "environment" in given) for name in _names(asked.factors)]
    return _tabulation(names, [name for name in names if _is_marker(name, study)], given)


def of_model(model: Model, asked: FitEffectsOptions) -> Tabulation:
    """The fit's trait, covariates, alleles and cut points serve unless others are given."""
    if model.outcomes and asked.trait is None:
        what = "one of its traits" if model.is_joint else "a column that codes one class against the rest"
        raise OptionError(f"This fit has several scores, and effects are of one. Give {what} as `trait`.")
    names = _names(asked.factors) if asked.factors is not None else _leading(model)
    details = {factor.name: factor for factor in (*getattr(model, "pair_details", ()), *model.factor_details)}
    for name in (name for name in names if name not in details):
        raise MatchError(f"`factors` names {name!r}, and this fit holds {listing(details, 12)}.")
    known, (study, given) = [details[name] for name in names], load_once(asked)
    given["data"] = with_sex_chromosomes_of(study, model)
    inherited = {name: value for name, value in inherited_options(model, asked).items() if name not in given}
    if model.outcomes:  # Their family is that of the vector.
        inherited.pop("family", None)
    # A scan adjusts for every exposure, whichever its model holds.
    others = [name for name in model.environment if model.isolates_markers and name not in names]
    if others and "covariates" in inherited and "environment" not in given:
        inherited["covariates"] = name_list(inherited["covariates"]) + others
    if inherited.get("categorical"):
        held = {*names, *name_list(inherited.get("covariates"))}
        inherited["categorical"] = [name for name in name_list(inherited["categorical"]) if name in held]
    table = _tabulation(names, marker_names(known, study), inherited | given)
    table.known, table.orientation, table.grades = known, Orientation.parse(asked, model), model.levels
    table.prefers_families = model.transmission is not None
    if asked.factors is None and names != model.factors:
        text = f"The model holds {len(model.factors)} factors; `factors` chooses others than these."
        table.notes.append(Note(text, "leading-factors"))
    return table


def _leading(model: Model) -> list[str]:
    if not model.factors:
        raise OptionError("This fit's model is empty, so it has no effects.")
    if len(model.factors) > 2 and model.found_pairs:
        return model.found_pairs[0].factors
    return model.factors if len(model.factors) <= MOST_FACTORS else model.factors[:2]


def _names(given: Any) -> list[str]:
    return [name.strip() for name in given.split(",")] if isinstance(given, str) else name_list(given)


def _tabulation(names: list[str], markers: list[str], given: dict[str, Any]) -> Tabulation:
    if not 0 < len(set(names)) == len(names) <= MOST_FACTORS:
        raise OptionError(
            f"`factors` must be from 1 to {MOST_FACTORS} different names, not {listing(names)}."
        )
    defaults: dict[str, Any] = {"environment": [name for name in names if name not in markers]}
    fixed: dict[str, Any] = {"factors": names, "markers": markers, "permutations": 0}
    return Tabulation(names, TableOptions(**defaults | given | fixed))


def _spelt(name: str, study: Study, may_be_given: bool) -> str:
    """As the data write it."""
    markers = (study.table or study).markers.names
    known = [*study.phenotypes, *(study.table.faulty if study.table else ())]
    if name in known or (markers == name).any():
        return name
    if len(alike := {one for one in (*known, *markers) if fold(str(one)) == fold(name)}) == 1:
        return alike.pop()
    if may_be_given:
        return name
    raise MatchError(f"There is no marker or column {name!r} for `factors`.{nearest(name, known, markers)}")


def _is_marker(name: str, study: Study) -> bool:
    """A table's column that could be either is a marker if it holds 0, 1 and 2."""
    if name in study.phenotypes:
        is_undecided = study.table is not None and name in study.table.faulty
        return is_undecided and study.phenotypes[name].nunique() == 3
    return bool(np.any(study.markers.names == name)) or bool(study.table and name in study.table.faulty)
