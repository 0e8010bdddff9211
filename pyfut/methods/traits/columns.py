"""From the forms that `traits` takes to what `trait` takes, for each."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import MatchError, OptionError, listing
from pyfut.readers.names import by_pattern, fold, is_pattern, nearest
from pyfut.readers.selection import as_list
from pyfut.readers.subjects import ID_NAME
from pyfut.study import Study

_OTHER_PARTS = ("event", "covariates", "environment", "strata", "clusters", "folds")
_FAMILY_COLUMNS = ("fid", "#fid", "famid")


def split_traits(study: Study, given: Mapping[str, Any]) -> dict[str, Any]:
    """By name, each trait's name or values. `given` are the options of the call."""
    traits = given["traits"]
    if _is_names(traits):
        names = sorted(traits) if isinstance(traits, set | frozenset) else as_list(traits)
        taken = _named_by(study, [given[part] for part in _OTHER_PARTS if _is_names(given.get(part))])
        found = {name: name for request in names for name in _columns(study, request, taken)}
    else:
        columns = list(_from_values(study, traits, given.get("id_column")))
        if len(found := dict(columns)) < len(columns):
            twice = pd.Index(name for name, _ in columns)
            raise OptionError(f"`traits` has two columns named {twice[twice.duplicated()][0]!r}. Rename one.")
    if not found:
        raise OptionError("`traits` is empty. Give at least one.")
    return found


def split_events(names: list[str], event: Any) -> dict[str, str]:
    """By trait, where `event` names a column for each. Otherwise it serves them all."""
    events = [part.strip() for one in as_list(event) for part in one.split(",")] if _is_names(event) else []
    return dict(zip(names, events, strict=True)) if len(set(events)) == len(events) == len(names) > 1 else {}


def taken_for_markers(study: Study, names: list[str], markers: Any) -> list[str]:
    """Those of some traits that a search for another would take for markers, or could not tell from them."""
    if study.table is None:
        return [name for name in names if name not in study.phenotypes and name in study.markers.names]
    searched = {*study.markers.names, *study.table.faulty} if markers is None else {*study.markers.names}
    searched |= _named_by(study, [markers] if _is_names(markers) else []) & {*study.table.markers.names}
    return [name for name in names if name in searched]


def _is_names(given: Any) -> bool:
    is_listed = isinstance(given, list | tuple | set | frozenset | pd.Index | np.ndarray)
    return isinstance(given, str) or (is_listed and all(isinstance(item, str) for item in given))


def _named_by(study: Study, options: list[Any]) -> set[str]:
    """The phenotypes that some options name. What they name in vain is theirs to report."""
    names = np.array(study.phenotypes.columns, object)
    whole = {request for given in options for request in as_list(given)}
    requests = whole | {part for request in whole for part in request.split(",")}
    folded = set(map(fold, requests))
    matched = (names[by_pattern(request, names)] for request in requests if is_pattern(request))
    return {name for name in names if fold(name) in folded}.union(*matched)


def _columns(study: Study, request: str, taken: set[str]) -> list[str]:
    """A pattern passes over the columns that are `taken` for another part."""
    phenotypes, markers = list(study.phenotypes), (study.table or study).markers.names
    if request in study.phenotypes or request in markers:
        return [str(request)]
    if len(alike := [name for name in phenotypes if fold(name) == fold(request)]) == 1:
        return alike
    if "," in request:
        return [
            name for part in filter(str.strip, request.split(",")) for name in _columns(study, part, taken)
        ]
    known = f" The phenotypes are {listing(phenotypes, 12)}."
    known = known if phenotypes else " The data have no phenotypes; give `pheno`, or pass values."
    if not is_pattern(request):
        hint = nearest(request, phenotypes, markers)
        raise MatchError(f"There is no column {request!r} for `traits`.{hint or known}")
    free = np.array([name for name in phenotypes if name not in taken], object)
    if not (found := by_pattern(request, free)).any():
        raise MatchError(f"No phenotype without another part matches {request!r} in `traits`.{known}")
    return list(free[found])


def _from_values(study: Study, traits: Any, id_column: str | None) -> Iterator[tuple[str, Any]]:
    if isinstance(traits, pd.DataFrame):
        yield from _from_frame(traits, id_column)
        return
    columns = traits.items() if isinstance(traits, Mapping) else _unnamed(study, traits)
    for name, values in columns:
        if not isinstance(values, pd.Series):
            if np.ndim(values) != 1:
                raise OptionError(f"{name!r} in `traits` must be one value for each subject.")
            # Under the data's own index, plain values keep their order.
            fits = study.row_labels is not None and len(values) == study.n_samples
            values = pd.Series(values, study.row_labels if fits else None)
        yield str(name), values.rename(str(name))


def _unnamed(study: Study, traits: Any) -> Iterator[tuple[Any, Any]]:
    """A list holds columns, unless it has a row for each subject."""
    is_listed = isinstance(traits, list | tuple) and len(traits) not in (study.n_samples, study.n_subjects)
    if isinstance(traits, pd.Series):
        columns = [traits]
    elif is_listed and all(map(np.ndim, traits)):
        columns = list(traits)
    else:
        try:
            columns = list(np.atleast_2d(np.asanyarray(traits).T))
        except ValueError:
            raise OptionError("The rows of `traits` differ in length.") from None
    for number, values in enumerate(columns, 1):
        name = getattr(values, "name", None)
        yield name if isinstance(name, str) else f"trait{number}", values


def _from_frame(frame: pd.DataFrame, id_column: str | None) -> Iterator[tuple[str, Any]]:
    """Any columns of IDs go with each trait."""
    names = [name if isinstance(name, str) else f"trait{at}" for at, name in enumerate(frame, 1)]
    frame = frame.set_axis(names, axis="columns")
    ids = [at for at, name in enumerate(names) if ID_NAME.fullmatch(name) or name == id_column]
    ids += [at for at, name in enumerate(names) if ids and fold(name) in _FAMILY_COLUMNS]
    for at, name in enumerate(names):
        if at not in ids:
            yield name, frame.iloc[:, [*sorted(set(ids)), at] if ids else at]
