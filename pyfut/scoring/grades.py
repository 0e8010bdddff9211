"""The order of a trait's grades."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyfut.errors import MatchError, ModelError, listing

_MOST_GRADES = 100
# Each from the lowest. Words between bars stand for the same step.
_SCALES = (
    "none|no|absent|normal|healthy|control|unaffected|asymptomatic, minimal|trace|very mild, "
    "mild|slight|light, moderate, moderately severe, severe|marked|heavy, very severe|critical|extreme",
    "none, very low, low, medium|moderate|intermediate|middle|mid|normal, high, very high",
    "never, rarely|seldom, sometimes|occasionally, often|frequently, usually|very often, always",
    "very poor|very bad, poor|bad, fair, good, very good, excellent",
    "strongly disagree, disagree, neutral, agree, strongly agree",
)
_ROMAN = ("0", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_NUMBERED = re.compile(r"(|.*?[a-z](?= |\d)) ?(-?\d+(?:\.\d+)?|(?<![a-z])[ivx]+)")


def graded(trait: pd.Series, is_asked: bool) -> tuple[np.ndarray, list[str]] | None:
    """The values of an ordinal trait, and its grades from the lowest. Labels count from 1.

    Unless that family `is_asked` for, a trait must be more than two labels with an order of their own.
    """
    is_labels = isinstance(trait.dtype, pd.CategoricalDtype)
    if not (is_labels or is_asked):
        return None
    codes, labels = labelled(trait)
    if len(labels) <= 2 and not is_asked:
        return None
    if len(labels) > _MOST_GRADES:
        if not is_asked:
            return None
        raise ModelError(
            f'The trait {str(trait.name)!r} has {len(labels):,} values, and `family="ordinal"` takes at most '
            f"{_MOST_GRADES} grades. For a measurement, use `rank_normal=True`."
        )
    if not is_labels:
        return trait.to_numpy(dtype=np.float64, copy=True), labels
    is_ordered = trait.cat.ordered or len(labels) == 1
    steps = list(map(float, range(len(labels)))) if is_ordered else _evident_steps(labels, is_asked)
    if steps is None and is_asked:
        raise ModelError(
            f"The order of the grades of {str(trait.name)!r} ({listing(map(repr, labels))}) is not evident. "
            "List them in `levels`, from the lowest, or number them."
        )
    if steps is None:
        return None
    order = np.argsort(steps)
    return np.argsort(order)[codes] + 1.0, [labels[at] for at in order]


def in_order(trait: pd.Series, levels: Sequence[str], are_required: bool) -> pd.Series:
    """The trait with the order of some levels, if they hold all its values. Rising numbers stay numbers."""
    codes, labels = labelled(trait)
    wanted = list(map(_folded, levels))
    if are_required and len(set(wanted)) < len(wanted):
        raise MatchError("`levels` lists a grade twice. List each once, from the lowest.")
    if unknown := [label for label in labels if _folded(label) not in wanted]:
        if not are_required:
            return trait
        raise MatchError(
            f"The trait {str(trait.name)!r} holds {listing(map(repr, unknown))}, which `levels` lacks. "
            "List every grade, from the lowest, or name the others in `missing`."
        )
    places = np.array([wanted.index(_folded(label)) for label in labels])
    if trait.dtype == float and (np.diff(places) > 0).all():
        return trait
    return pd.Series(pd.Categorical.from_codes(places[codes], pd.Index(levels), True), name=trait.name)


def have_same_order(first: Sequence[str], second: Sequence[str]) -> bool:
    """Of the grades that two lists share."""
    one, other = (list(map(_folded, levels)) for levels in (first, second))
    return [word for word in one if word in other] == [word for word in other if word in one]


def labelled(trait: pd.Series, sort: bool = True) -> tuple[np.ndarray, list[str]]:
    codes, values = pd.factorize(trait, sort=sort)
    return codes, [f"{value:.15g}" if isinstance(value, float) else str(value).strip() for value in values]


def _folded(label: str) -> str:
    return re.sub(r"(?<=\d)\.0$", "", re.sub(r"[\s_]+|(?<=[a-z])-", " ", label.strip().casefold()))


def _evident_steps(labels: list[str], is_asked: bool) -> list[float] | None:
    """Numbered labels, such as type 1 to type 3, need not be grades unless the user says so."""
    words = list(map(_folded, labels))
    scales: list[dict[str, float]] = [
        {word: step for step, alike in enumerate(scale.split(", ")) for word in alike.split("|")}
        for scale in _SCALES
    ]
    parts = [found for word in words if (found := _NUMBERED.fullmatch(word))]
    if len(stems := {part[1] for part in parts}) == 1 and (is_asked or stems <= {"grade", "stage"}):
        numerals = {part[0]: float(_ROMAN.index(part[2])) for part in parts if part[2] in _ROMAN}
        scales.append(numerals | {part[0]: float(part[2]) for part in parts if part[2][-1].isdigit()})
    for scale in scales:
        if scale.keys() >= set(words) and len({scale[word] for word in words}) == len(words):
            return [scale[word] for word in words]
    return None
