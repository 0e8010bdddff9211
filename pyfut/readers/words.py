"""What the distinct cells of a table say. Each is interpreted once, however often it occurs."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

# "None" and "unknown" are absent from this list on purpose: they are real answers to a question.
MISSING_WORDS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "#n/a", "#na", "<na>", "null", "missing", ".", "-", "--", "?"}
)
R_MISSING_INTEGER = -(2**31)
EITHER_MARK = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_COMMA_DECIMAL = re.compile(r"[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+),\d+([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}((,\d{3})+(\.\d+)?|(\.\d{3}){2,})")
_SPACED = re.compile(r"[-+]?[1-9]\d{0,2}([ '\u2019]\d{3})+([.,]\d+)?")

MissingCodes = tuple[str, ...] | None


@dataclass(frozen=True)
class Words:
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
            text[:] = list(map(_tidy, text))
        initials, numbers = text.astype("U1"), np.full(len(text), np.nan)
        # Most words are IDs, whose first letter shows that they are neither numbers nor missing.
        rows = np.flatnonzero(~np.char.isalpha(initials) | np.isin(initials, list("iImMnN")) | bool(declared))
        numbers[rows] = list(map(_number, text[rows]))
        absent, missing = np.zeros(len(text), bool), MISSING_WORDS.union(map(str.casefold, declared or ()))
        absent[rows] = [word.casefold() in missing for word in text[rows]]
        mark = _read_local_numbers(text, numbers, rows[~absent[rows]], mark)
        absent |= np.isin(numbers, numeric_codes(declared))
        return cls(text, np.where(absent, np.nan, numbers), absent, declared, mark)

    def extended(self, cells: Iterable[str]) -> "Words":
        more = Words.of(cells, self.declared, self.mark)
        text, numbers = np.append(self.text, more.text), np.append(self.numbers, more.numbers)
        return Words(text, numbers, np.append(self.absent, more.absent), self.declared, more.mark)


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


def _tidy(word: str) -> str:
    visible = re.sub(r"[\x00\u200b\ufeff]", "", word).replace("\u2212", "-")
    return " ".join(unicodedata.normalize("NFC", visible).split())


def _read_local_numbers(text: np.ndarray, numbers: np.ndarray, rows: np.ndarray, mark: str) -> str:
    """Fill in numbers written as 1,5 or 1 234,5 or 1,234.5, and return the decimal mark.

    Unless it is given, the other numbers settle what 1,234 and 1.234 mean, or else 1,234 stays unread.
    """
    doubtful, commas = [], 0
    for at in rows[np.isnan(numbers[rows])]:
        word = text[at].replace("\uff0e", ".")
        if spaced := _SPACED.fullmatch(word):
            word = re.sub(r"[ '\u2019]", "", word)
        if "," in word and not spaced and EITHER_MARK.fullmatch(word):
            doubtful.append(at)
        elif _COMMA_DECIMAL.fullmatch(word):
            numbers[at] = float(word.replace(".", "").replace(",", "."))
            commas += 1
        elif _GROUPED.fullmatch(word):
            numbers[at] = float(word.replace("," if "," in word else ".", ""))
        else:
            numbers[at] = _number(word)
    dotted = [at for at in rows[~np.isnan(numbers[rows])] if "." in text[at].rpartition(",")[2]]
    either = [at for at in dotted if EITHER_MARK.fullmatch(text[at])]
    points = len(dotted) - len(either)
    mark = mark or ("," if commas > points else "." if points and not commas else "")
    if mark == ",":
        numbers[either] = np.nan
    if mark:
        numbers[doubtful] = [float(text[at].replace(",", "." if mark == "," else "")) for at in doubtful]
    return mark
