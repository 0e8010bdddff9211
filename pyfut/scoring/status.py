"""Which of a column's values marks a case, and which an event."""

import re

import numpy as np
import pandas as pd

from pyfut.errors import ModelError, counted, listing
from pyfut.notices import Note

_CASE_WORDS = frozenset(
    {"yes", "y", "true", "t", "case", "cases", "affected", "aff", "disease", "diseased", "patient", "sick"}
    | {"positive", "pos", "present", "high"}
)
_CONTROL_WORDS = frozenset(
    {"no", "n", "false", "f", "control", "controls", "ctrl", "unaffected", "unaff", "healthy", "normal"}
    | {"negative", "neg", "absent", "none", "never"}
)
_EVENT_WORDS = frozenset(
    {"event", "dead", "died", "death", "deceased", "failed", "failure", "relapse", "relapsed", "recurrence"}
    | {"recurred", "progression", "progressed", "observed", "uncensored"}
)
_CENSORED_WORDS = frozenset(
    {"censored", "censor", "alive", "living", "survived", "lost", "withdrawn", "event-free", "diseasefree"}
)
# In a column of such a name, 1 and "yes" may well mean that there was no event.
_OPPOSITE_NAME = re.compile(r"(?<![a-z])(censored|cnsr|alive|survived)(?![a-z])")


def case_word(first: str, second: str, ordered: bool) -> str:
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


def event_status(event: pd.Series) -> tuple[np.ndarray, Note]:
    """1 for an event and 0 for a censored time. A coding that could mean either is refused."""
    name, (codes, values) = str(event.name), pd.factorize(event, sort=True)
    labels = [f"{value:g}" if isinstance(value, float) else str(value).strip() for value in values]
    # As in 0:LIVING and 1:DECEASED.
    words = [re.sub(r"^[01]:", "", label.casefold()) for label in labels]
    if (is_event := _are_events(words)) is None:
        raise ModelError(
            f"It is not clear which values of {name!r} in `event` ({listing(map(repr, labels))}) mark the "
            "event. Code it 1 for the event and 0 for a censored time, or with labels such as dead and alive."
        )
    if _OPPOSITE_NAME.search(name.casefold()) and not {*words} & (_EVENT_WORDS | _CENSORED_WORDS):
        raise ModelError(
            f"By its name, {name!r} in `event` may mark those without the event. Give a column that is 1 "
            'for the event and 0 for a censored time, under a name such as "event".'
        )
    events = np.array(is_event, float)[codes]
    if not events.any():
        raise ModelError(f"By {name!r} in `event`, every time is censored, so there is nothing to explain.")
    marks = " or ".join(repr(label) for label, marks in zip(labels, is_event, strict=True) if marks)
    sizes = f"{counted(int(events.sum()), 'event')} and {counted(int((1 - events).sum()), 'censored time')}"
    return events, Note(f"An event is where {name!r} is {marks}: {sizes}.", "event")


def _are_events(words: list[str]) -> list[bool] | None:
    for censored, event in (("0", "1"), ("1", "2")):
        if {*words} <= {censored, event}:
            return [word == event for word in words]
    leanings = [
        (word in _EVENT_WORDS) - (word in _CENSORED_WORDS) or min(_leaning(word, other) for other in words)
        for word in words
    ]
    if len(words) == 2 and leanings[0] != leanings[1]:
        return [leaning == max(leanings) for leaning in leanings]
    # Two kinds of event may compete, and only the user knows which is meant.
    kinds = {word for word, leaning in zip(words, leanings, strict=True) if leaning > 0}
    return [leaning > 0 for leaning in leanings] if all(leanings) and len(kinds) <= 1 else None
