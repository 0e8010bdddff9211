"""What the distinct cells of a table say. Each is interpreted once, however often it occurs."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

# "None" and "unknown" are absent from this list on purpose: they are real answers to a question.
_MISSING = {"", "na", "n/a", "n.a.", "nan", "#n/a", "#na", "<na>", "null", "missing", ".", "-", "--", "?"}
R_MISSING_INTEGER = -(2**31)
_TIDIER = str.maketrans("\u2212\uff0e\u2019", "-.'", "\x00\u200b\ufeff")

MissingCodes = tuple[str, ...] | None


class Words(NamedTuple):
    """Parallel arrays: the trimmed text, its number or NaN, and whether it stands for a missing value.

    `declared` holds the user's own missing codes, and `mark` the decimal mark, where these are known.
    """

    text: np.ndarray
    numbers: np.ndarray
    absent: np.ndarray
    declared: MissingCodes = None
    mark: str = ""

    @classmethod
    def of(cls, cells: Iterable[str], declared: MissingCodes = None, mark: str = "") -> "Words":
        text = np.array(list(map(str.strip, cells)), dtype=object)
        if not ((joined := "".join(text)).isascii() and joined.isprintable()):
            text[:] = [" ".join(unicodedata.normalize("NFC", one.translate(_TIDIER)).split()) for one in text]
        initials, numbers, absent = text.astype("U1"), np.full(len(text), np.nan), np.zeros(len(text), bool)
        # Most words are IDs, whose first letter shows that they are neither numbers nor missing.
        rows = ~np.char.isalpha(initials) | np.isin(initials, list("iImMnN")) | bool(declared)
        numbers[rows] = list(map(_number, text[rows]))
        missing = _MISSING.union(map(str.casefold, declared or ()))
        absent[rows] = [word.casefold() in missing for word in text[rows]]
        unread = rows & np.isnan(numbers)
        numbers[unread] = _grouped(text[unread], ".", ",")
        if mark == "," or "," in joined:
            numbers[rows], mark = _settled(numbers[rows], _grouped(text[rows], ",", "."), mark)
        absent |= np.isin(numbers, numeric_codes(declared))
        return cls(text, np.where(absent, np.nan, numbers), absent, declared, mark)

    def extended(self, cells: Iterable[str]) -> "Words":
        more = Words.of(cells, self.declared, self.mark)
        text, numbers, absent = map(np.append, self[:3], more[:3])
        return more._replace(text=text, numbers=numbers, absent=absent)


def numeric_codes(declared: MissingCodes) -> list[float]:
    return [number for number in map(_number, declared or ()) if not math.isnan(number)]


def spell(value: Any) -> str:
    """A cell of a spreadsheet or DataFrame as text; a whole number has no decimal point."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _number(word: str) -> float:
    try:
        return math.nan if "_" in word else float(word)
    except ValueError:
        return math.nan


def _grouped(text: np.ndarray, mark: str, thousands: str) -> np.ndarray:
    """The numbers that are written with this decimal mark, and perhaps in groups of three digits."""
    form = re.compile(rf"[-+]?(\d*|[1-9]\d{{0,2}}([{thousands} ']\d{{3}})+)([{mark}]\d+)?([eE][-+]?\d+)?")
    plain = str.maketrans(mark, ".", f"{thousands} '")
    return np.array([_number(word.translate(plain)) if form.fullmatch(word) else np.nan for word in text])


def _settled(by_point: np.ndarray, by_comma: np.ndarray, mark: str) -> tuple[np.ndarray, str]:
    """Unless the mark is given, the words that read only one way settle what 1,234 and 1.234 mean."""
    no_point, no_comma = np.isnan(by_point), np.isnan(by_comma)
    commas, points = (no_point & ~no_comma).sum(), (no_comma & np.isfinite(by_point)).sum()
    mark = mark or ("," if commas > points else "." if points and not commas else "")
    has_comma, has_point = np.abs(by_comma) < np.abs(by_point), np.abs(by_comma) > np.abs(by_point)
    numbers = np.where(no_point | (has_comma & (mark == ",")), by_comma, by_point)
    return np.where({",": has_point, "": has_comma}.get(mark, False), np.nan, numbers), mark
