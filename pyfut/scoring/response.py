"""A trait as the numbers that a family models."""

import re
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

from pyfut.errors import ModelError, counted, listing
from pyfut.notices import Note
from pyfut.scoring.families.base import Family
from pyfut.scoring.families.binomial import Binomial
from pyfut.scoring.families.catalogue import family_named
from pyfut.scoring.families.continuous import Gaussian

_CASE_WORDS = frozenset(
    {"yes", "y", "true", "t", "case", "cases", "affected", "aff", "disease", "diseased", "patient", "sick"}
    | {"positive", "pos", "present", "high"}
)
_CONTROL_WORDS = frozenset(
    {"no", "n", "false", "f", "control", "controls", "ctrl", "unaffected", "unaff", "healthy", "normal"}
    | {"negative", "neg", "absent", "none", "never"}
)


@dataclass(frozen=True)
class Response:
    family: type[Family]
    values: np.ndarray
    case: str | None
    notes: list[Note]


def read_response(trait: pd.Series, named: str | None, rank_normal: bool) -> Response:
    """Settle the family, code case status as 0 and 1, and refuse a trait that the family cannot model."""
    name = str(trait.name)
    if isinstance(trait.dtype, pd.CategoricalDtype):
        values, case = _status_from_labels(trait, name)
        family = family_named(named or Binomial.name)
        if family.regression is None:
            raise ModelError(f'The trait {name!r} holds labels, and `family="{named}"` needs numbers.')
    else:
        values, case = trait.to_numpy(dtype=np.float64, copy=True), None
        if not np.isfinite(values).all():
            raise ModelError(f"The trait {name!r} holds an infinite value. Correct it or leave it empty.")
        low, high = values.min(), values.max()
        if low == high:
            raise _constant(name)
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
    if rank_normal:
        if family is not Gaussian:
            raise ModelError(
                f"`rank_normal` is for the gaussian family, and {name!r} is taken as {family.name}. "
                'Leave `rank_normal` out, or set `family="gaussian"`.'
            )
        values = _normal_scores(values)
        notes.append(Note(f"{name!r} was replaced by the normal scores of its ranks.", "rank-normal"))
    elif case is not None:
        cases = int(values.sum())
        sizes = f"{counted(cases, 'case')} and {counted(len(values) - cases, 'control')}"
        notes.append(Note(f"A case is a subject whose {name!r} is {case!r}: {sizes}.", "case"))
    family.check(values, name)
    return Response(family, values, case, notes)


def _constant(name: str) -> ModelError:
    return ModelError(
        f"The trait {name!r} is constant among the subjects analysed, so there is nothing to explain. "
        "Choose another trait."
    )


def _status_from_labels(trait: pd.Series, name: str) -> tuple[np.ndarray, str]:
    codes = trait.cat.codes.to_numpy()
    used = np.unique(codes)
    labels = [str(label).strip() for label in trait.cat.categories[used]]
    words = [label.casefold() for label in labels]
    distinct = list(dict.fromkeys(words))
    if len(distinct) == 1:
        raise _constant(name)
    if len(distinct) > 2:
        raise ModelError(
            f"The trait {name!r} is text with {len(distinct):,} values ({listing(map(repr, labels))}). "
            "A trait must be numbers, or two labels such as case and control; leave missing values empty."
        )
    case = _case_word(distinct[0], distinct[1], ordered=bool(trait.cat.ordered))
    is_case = np.isin(codes, used[[word == case for word in words]])
    return is_case.astype(np.float64), labels[words.index(case)]


def _case_word(first: str, second: str, ordered: bool) -> str:
    """Which label marks a case. Unless they are ordered, only the labels decide, so that cohorts agree."""
    try:
        return max(first, second, key=float)
    except ValueError:
        pass
    leanings = [_leaning(first, second), _leaning(second, first)]
    if leanings[0] != leanings[1]:
        return first if leanings[0] > leanings[1] else second
    return second if ordered else max(first, second)


def plainly_case(label: str) -> bool:
    """Whether a label that was taken for the case says so itself, as a number or a usual word does."""
    return label.casefold() in _CASE_WORDS or bool(re.fullmatch(r"[-+.\d]+", label))


def _leaning(word: str, other: str) -> int:
    negates_other = re.fullmatch(rf"(no|non|not|un|without)[ _.-]?{re.escape(other)}", word)
    return -1 if negates_other or word in _CONTROL_WORDS else int(word in _CASE_WORDS)


def _normal_scores(values: np.ndarray) -> np.ndarray:
    """Blom's normal scores; ties share their mean rank."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = np.cumsum(counts) - (counts - 1) / 2
    shares = (ranks - 0.375) / (len(values) + 0.25)
    return np.fromiter(map(NormalDist().inv_cdf, shares.tolist()), np.float64)[which]
