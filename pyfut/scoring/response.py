"""A trait as the numbers that a family models."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
import pandas as pd

from pyfut.errors import ModelError, OptionError, counted, listing
from pyfut.notices import Note
from pyfut.scoring.families.base import Family
from pyfut.scoring.families.binomial import Binomial
from pyfut.scoring.families.catalogue import family_named
from pyfut.scoring.families.continuous import Gaussian
from pyfut.scoring.families.cox import Cox
from pyfut.scoring.families.ordinal import Ordinal
from pyfut.scoring.grades import graded
from pyfut.scoring.status import case_word, event_status


@dataclass(frozen=True)
class Response:
    family: Family
    values: np.ndarray
    case: str | None
    notes: list[Note]
    levels: list[str] | None = None


def read_response(
    trait: pd.Series,
    named: str | None,
    rank_normal: bool,
    event: pd.Series | None = None,
    strata: np.ndarray | None = None,
) -> Response:
    """Settle the family, code the trait as it models it, and refuse one that it cannot model."""
    name = str(trait.name)
    if event is not None or named == Cox.name:
        response = _times(trait, named, event, strata)
    elif named in (None, Ordinal.name) and (grades := graded(trait, is_asked=named is not None)):
        response = _grades(name, *grades)
    else:
        response = _plain(trait, named)
    if not rank_normal:
        return response
    if response.family.name != Gaussian.name:
        raise ModelError(
            f"`rank_normal` is for the gaussian family, and {name!r} is taken as {response.family.name}. "
            'Leave `rank_normal` out, or set `family="gaussian"`.'
        )
    note = Note(f"{name!r} was replaced by the normal scores of its ranks.", "rank-normal")
    return replace(response, values=_normal_scores(response.values), notes=[note])


def _times(
    trait: pd.Series, named: str | None, event: pd.Series | None, strata: np.ndarray | None
) -> Response:
    name = str(trait.name)
    if event is None:
        raise OptionError(
            f'`family="cox"` takes {name!r} for the time, and needs `event` to name the column that says '
            "whether each time ended in the event. If none is censored, give a column of 1s."
        )
    if named not in (None, Cox.name):
        raise OptionError(f'`event` is for `family="cox"`, not `family="{named}"`. Leave one of them out.')
    if isinstance(trait.dtype, pd.CategoricalDtype):
        raise ModelError(
            f"With `event`, the trait is the time, and {name!r} holds labels. Give it as numbers."
        )
    if (times := _numbers(trait)).min() < 0:
        raise ModelError(
            f"The time {name!r} is negative for {counted(int((times < 0).sum()), 'subject')}. Correct the "
            "values, or leave them empty."
        )
    events, note = event_status(event)
    family = Cox.of(times, events, strata)
    if not family.residuals(events, np.ones(len(events))).any():
        raise ModelError(
            f"Nobody else was at risk at any event's time in {name!r}, so there is nothing to compare. "
            "Check `event`, and give fewer `strata` if there are any."
        )
    return Response(family, events, None, [note])


def _grades(name: str, values: np.ndarray, levels: list[str]) -> Response:
    if len(levels) == 1:
        raise _constant(name)
    note = Note(f"The grades of {name!r} are, from the lowest: {listing(levels, 12)}.", "grades")
    return Response(Ordinal.of(values), values, None, [note], levels)


def _numbers(trait: pd.Series) -> np.ndarray:
    values = trait.to_numpy(dtype=np.float64, copy=True)
    if not np.isfinite(values).all():
        raise ModelError(
            f"The trait {str(trait.name)!r} holds an infinite value. Correct it or leave it empty."
        )
    if values.min() == values.max():
        raise _constant(str(trait.name))
    return values


def _plain(trait: pd.Series, named: str | None) -> Response:
    """A measurement, a count, or case status as 0 and 1."""
    name = str(trait.name)
    if isinstance(trait.dtype, pd.CategoricalDtype):
        values, case = _status_from_labels(trait, name, named)
        family = family_named(named or Binomial.name)
        if family.regression is None:
            raise ModelError(f'The trait {name!r} holds labels, and `family="{named}"` needs numbers.')
    else:
        values, case = _numbers(trait), None
        low, high = values.min(), values.max()
        two_values = bool(((values == low) | (values == high)).all())
        family = family_named(named) if named else Binomial if two_values else Gaussian
        if family.is_binary:
            if not two_values:
                raise ModelError(
                    f'The trait {name!r} has {len(np.unique(values)):,} values, and `family="binomial"` '
                    "needs two. Leave codes for missing status empty, or choose another `family`."
                )
            values, case = (values == high).astype(np.float64), f"{high:.15g}"
    notes = []
    if case is not None:
        cases = int(values.sum())
        sizes = f"{counted(cases, 'case')} and {counted(len(values) - cases, 'control')}"
        notes.append(Note(f"A case is a subject whose {name!r} is {case!r}: {sizes}.", "case"))
    family.check(values, name)
    return Response(family(), values, case, notes)


def _constant(name: str) -> ModelError:
    return ModelError(
        f"The trait {name!r} is constant among the subjects analysed, so there is nothing to explain. "
        "Choose another trait."
    )


def _status_from_labels(trait: pd.Series, name: str, named: str | None) -> tuple[np.ndarray, str]:
    codes = trait.cat.codes.to_numpy()
    used = np.unique(codes)
    labels = [str(label).strip() for label in trait.cat.categories[used]]
    words = [label.casefold() for label in labels]
    distinct = list(dict.fromkeys(words))
    if len(distinct) == 1:
        raise _constant(name)
    if len(distinct) > 2 and named:
        raise ModelError(
            f"The trait {name!r} has {len(distinct):,} labels ({listing(map(repr, labels))}), which "
            f'`family="{named}"` cannot model. Leave `family` out to take them as grades or classes, or give '
            "numbers without `levels`; leave missing values empty."
        )
    if len(distinct) > 2:
        raise ModelError(
            f"The trait {name!r} is text with {len(distinct):,} values ({listing(map(repr, labels))}). "
            "A trait must be numbers, two labels such as case and control, or grades, whose order `levels` "
            "gives from the lowest. Leave missing values empty."
        )
    case = case_word(distinct[0], distinct[1], ordered=bool(trait.cat.ordered))
    is_case = np.isin(codes, used[[word == case for word in words]])
    return is_case.astype(np.float64), labels[words.index(case)]


def _normal_scores(values: np.ndarray) -> np.ndarray:
    """Blom's normal scores; ties share their mean rank."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = np.cumsum(counts) - (counts - 1) / 2
    shares = (ranks - 0.375) / (len(values) + 0.25)
    return np.fromiter(map(NormalDist().inv_cdf, shares.tolist()), np.float64)[which]
