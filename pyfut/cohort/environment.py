"""Environment variables as factors with a few levels."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyfut.cohort.options import MOST_LEVELS
from pyfut.errors import InputError, counted, listing
from pyfut.notices import Note
from pyfut.results.pooling import FEWEST
from pyfut.results.records import Factor
from pyfut.scoring.design import is_categorical
from pyfut.scoring.outliers import tamed_exposure
from pyfut.study import Variables

_MOST_NUMERIC_LEVELS = 10


class Exposures(NamedTuple):
    """Environment factors, and as (factors, subjects) their levels and their unbinned values.

    Labels have their level for a value if they are ordered or two, and otherwise 0. Gross outliers among
    the values are pulled in.
    """

    factors: list[Factor]
    codes: np.ndarray
    values: np.ndarray


def code_exposures(
    columns: dict[str, pd.Series], n_subjects: int, bins: int, known: Sequence[Factor]
) -> tuple[Exposures, list[Note]]:
    """The `known` factors, of a fitted model, keep their levels and cut points."""
    factors, notes = list(known), []
    for name in [name for name in columns if all(factor.name != name for factor in known)]:
        factor = _to_factor(columns[name], bins)
        if len(factor.labels) == 1:
            notes.append(
                Note(f"The environment factor {name!r} is constant and was dropped.", "exposure-dropped")
            )
            continue
        if factor.kind == "binned":
            text = f"{name!r} was cut into {counted(len(factor.labels), 'bin')} at its quantiles."
            notes.append(Note(text, "binned"))
        factors.append(factor)
    codes = np.array([level_codes(factor, columns[factor.name]) for factor in factors], np.int16)
    codes = codes.reshape(len(factors), n_subjects)
    values = codes.astype(float)
    for row, factor in zip(values, factors, strict=True):
        if factor.kind == "nominal":
            row *= len(factor.labels) == 2
        elif not is_categorical(columns[factor.name]):
            row[:] = columns[factor.name]
        if factor.kind == "binned":
            row[:] = tamed_exposure(row)
            if n_gross := int((row != columns[factor.name]).sum()):
                text = (
                    f"In tests, {counted(n_gross, 'far value')} of {factor.name!r} were "
                    "pulled in to the others, so that a few subjects do not decide them."
                )
                notes.append(Note(text, "exposure-outliers"))
    factors[len(known) :] = map(_without_rare_labels, factors[len(known) :], codes[len(known) :])
    return Exposures(factors, codes, values), notes


def _without_rare_labels(factor: Factor, codes: np.ndarray) -> Factor:
    """The label of a level of one or two subjects is their own value."""
    if factor.kind == "binned":
        return factor
    labels = list(factor.labels)
    for number, level in enumerate(np.flatnonzero(np.bincount(codes) < FEWEST), 1):
        labels[level] = f"(rare level {number})"
    return replace(factor, labels=labels)


def _impersonal(cut: float, values: np.ndarray, counts: np.ndarray) -> float:
    """A cut that is the value of one or two subjects gives way to a round number that cuts alike."""
    place = int(np.searchsorted(values, cut, side="right"))
    low, high = values[place - 1 : place + 1]
    if np.isclose(
        cut, values[place - 1 : place + 1][counts[place - 1 : place + 1] < FEWEST], 0, (high - low) / 1e6
    ).any():
        rounded = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 18))
        return next((number for number in rounded if low < number < high), cut)
    return cut


def _to_factor(column: pd.Series, bins: int) -> Factor:
    """Labels stay levels, and so do a few distinct numbers; many are cut at their quantiles."""
    name = str(column.name)
    if isinstance(column.dtype, pd.CategoricalDtype):
        labels = [label_of(level) for level in column.cat.remove_unused_categories().cat.categories]
        if len(labels) > min(MOST_LEVELS, max(2, len(column) // 2)):
            raise InputError(
                f"The environment factor {name!r} has {len(labels):,} levels among {len(column):,} subjects. "
                "Merge levels; or, if it is a number, remove the text from its column."
            )
        return Factor(name=name, kind="ordered" if column.cat.ordered else "nominal", labels=labels)
    values, counts = np.unique(column, return_counts=True)
    if len(values) <= _MOST_NUMERIC_LEVELS:
        return Factor(name=name, kind="ordered", labels=[label_of(value) for value in values])
    cuts = np.quantile(column, np.arange(1, bins) / bins)
    # Where many subjects share a value, quantiles coincide or leave a bin empty.
    below = np.clip(np.searchsorted(values, cuts, side="right"), 1, len(values) - 1)
    cuts = np.where(cuts < values[-1], cuts, values[-2])[np.unique(below, return_index=True)[1]]
    cuts = np.array([_impersonal(cut, values, counts) for cut in cuts])
    digits = next(d for d in range(4, 18) if len({f"{cut:.{d}g}" for cut in cuts}) == len(cuts))
    ends = [f"{cut:.{digits}g}" for cut in cuts]
    labels = [f"up to {ends[0]}", *(f"{low} to {high}" for low, high in pairwise(ends)), f"over {ends[-1]}"]
    return Factor(name=name, kind="binned", labels=labels, cuts=cuts.tolist())


def exposure(environment: pd.DataFrame, factor: Factor) -> pd.Series:
    if factor.name not in environment:
        raise InputError(
            f"The model needs the environment factor {factor.name!r}. Include it in `environment`."
        )
    return environment[factor.name]


def level_codes(factor: Factor, column: pd.Series) -> np.ndarray:
    """Each subject's level; -1 where the value is missing or is no level of the factor."""
    if factor.kind == "binned":
        if isinstance(column.dtype, pd.CategoricalDtype):
            raise InputError(f"The model cuts {factor.name!r} as a number, but here it holds text.")
        return np.where(column.isna(), -1, np.searchsorted(factor.cuts, column.to_numpy()))
    codes, values = pd.factorize(column)
    level_of = {label.casefold(): level for level, label in enumerate(factor.labels)}
    level_of |= {label: level for level, label in enumerate(factor.labels)}
    levels = [level_of.get(label, level_of.get(label.casefold(), -1)) for label in map(label_of, values)]
    return np.array([*levels, -1])[codes]


def label_of(value: object) -> str:
    return f"{value + 0.0:.15g}" if isinstance(value, float) else str(value)


def without_new_levels(variables: Variables, known: Sequence[Factor]) -> Variables:
    """Blank the values that are no level of a fitted model, so that their subjects are left out."""
    environment = variables.environment.copy()
    for factor in known:
        column = exposure(environment, factor)
        is_level = level_codes(factor, column) >= 0
        if not is_level.any():
            raise InputError(
                f"The model knows {factor.name!r} as {listing(factor.labels)}, and here it is "
                f"{listing(repr(str(level)) for level in column.dropna().unique())}. "
                "Label its levels alike in both cohorts."
            )
        environment[factor.name] = column.where(is_level)
    return replace(variables, environment=environment)
