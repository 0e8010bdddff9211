"""The kinds of value that options take. They load no library, so that the shell's help is quick."""

import os
import re
import reprlib
from collections.abc import Callable, Collection, Iterable, Sequence
from math import inf
from numbers import Real
from pathlib import PurePath
from typing import Any, NamedTuple, Protocol

from pyfut.errors import OptionError, suggestion

VALUES = "<values>"
"""Stands for an option that was given as data and not by name."""

_BYTES = {"k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}
_SCALARS = str | Real | os.PathLike


class Values(Protocol):
    """An array, a list, a Series, a DataFrame or a dictionary."""

    def __len__(self) -> int: ...


Names = str | os.PathLike | Iterable[str]
Columns = str | Sequence[str] | Values
Numbers = float | Values


class Kind(NamedTuple):
    """How a value is checked, typed in a shell, and recorded.

    Attributes:
        check: From the option's name and the given value to the value to use.
        word: What stands for the value in the shell's help, and says how it is read there. A switch has
            an empty one, and what cannot be typed has None.
        may_name_file: Whether text is taken for a file, if there is one of that name.
        is_private: Whether the value names subjects, and so is never recorded.
        longest: A list with more items than this is taken for data, and not recorded.
    """

    check: Callable[[str, Any], Any]
    word: str | None
    may_name_file: bool = False
    is_private: bool = False
    longest: int = 1_000

    @property
    def is_list(self) -> bool:
        return self.word in ("NAMES", "FILES", "REGIONS", "SIZES", "NUMBERS")

    @property
    def is_file(self) -> bool:
        return self.word in ("FILE", "FILES")

    def recorded(self, value: Any) -> Any:
        """The value without folders, subjects or data."""
        is_named = isinstance(value, str) and (self.is_file or (self.may_name_file and os.path.isfile(value)))
        if is_named or isinstance(value, os.PathLike):
            return PurePath(value).name
        if self.is_private:
            return VALUES
        if isinstance(value, _SCALARS):
            return value.item() if hasattr(value, "item") else value
        is_short = self.is_list and isinstance(value, list | tuple) and len(value) <= self.longest
        if is_short and all(isinstance(item, _SCALARS) for item in value):
            return [self.recorded(item) for item in value]
        return VALUES


def refusal(name: str, value: Any, wanted: str) -> OptionError:
    return OptionError(f"`{name}` must be {wanted}, not {reprlib.repr(value)}.")


def of_type(types: Any, wanted: str, word: str | None, **traits: bool) -> Kind:
    """Values of some types, which are used as they are. A truth value passes for no number."""

    def check(name: str, value: Any) -> Any:
        if not isinstance(value, types) or isinstance(value, bool):
            raise refusal(name, value, wanted)
        return value

    return Kind(check, word, **traits)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and abs(float(value)) < inf


def whole(lowest: int, highest: int) -> Kind:
    def check(name: str, value: Any) -> int:
        if not _is_number(value) or not lowest <= value <= highest or value % 1:
            raise refusal(name, value, f"a whole number from {lowest:,} to {highest:,}")
        return int(value)

    return Kind(check, "N")


def real(lowest: float = -inf, highest: float = inf, *, ends: bool = True) -> Kind:
    """A finite number in a range, which includes its `ends` or not."""

    def check(name: str, value: Any) -> float:
        if not _is_number(value):
            raise refusal(name, value, "finite" if isinstance(value, float) else "one number")
        if not lowest <= value <= highest or (not ends and value in (lowest, highest)):
            span = f"from {lowest:g} to {highest:g}" if ends else f"above {lowest:g} and below {highest:g}"
            raise refusal(name, value, span)
        return float(value)

    return Kind(check, "X")


def several(each: Kind, word: str, *, may_be_empty: bool = False) -> Kind:
    """One value or more, as a list; rows of values stay nested."""

    def nested(name: str, value: Any) -> Any:
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, str) or not isinstance(value, Iterable):
            return each.check(name, value)
        rows = [nested(name, item) for item in value]
        if len({_shape(row) for row in rows}) > 1:
            raise OptionError(f"`{name}` must hold rows of equal length.")
        if not rows and not may_be_empty:
            raise OptionError(f"`{name}` is empty. Give at least one.")
        return rows

    def check(name: str, value: Any) -> list[Any]:
        checked = nested(name, value)
        return checked if isinstance(checked, list) else [checked]

    return Kind(check, word)


def _shape(rows: Any) -> tuple[int, ...]:
    return (len(rows), *_shape(rows[0] if rows else None)) if isinstance(rows, list) else ()


def choice(known: Collection[str]) -> Kind:
    """One of the known names, typed in any letter case and with dashes or underscores."""

    def check(name: str, value: Any) -> str:
        typed = value.strip().casefold().replace("-", "_") if isinstance(value, str) else ""
        if typed not in known:
            error = refusal(name, value, f"one of {', '.join(known)}")
            raise OptionError(f"{error}{suggestion(typed, known)}")
        return typed

    return Kind(check, "NAME")


def first_or_chosen(name: str, value: Any, known: Collection[str]) -> str:
    return next(iter(known)) if value is None else choice(known).check(name, value)


def _switch(name: str, value: Any) -> bool:
    if type(value).__name__ != "bool":  # NumPy's has this name too
        raise refusal(name, value, "`True` or `False`")
    return bool(value)


def byte_count(name: str, size: Any) -> float:
    written = re.fullmatch(r"(\d+\.?\d*)\s*([kmgt])i?b?", str(size).strip().casefold())
    if not written:
        raise refusal(name, size, 'a size with its unit, such as "500M" or "8G"')
    return float(written[1]) * _BYTES[written[2]]


def _size(name: str, value: Any) -> str:
    byte_count(name, value)
    return str(value)


def name_list(given: Any) -> list[str]:
    """No name, one name or several, as a list."""
    return [] if given is None else [given] if isinstance(given, str) else [str(name) for name in given]


SWITCH = Kind(_switch, "")
SIZE = Kind(_size, "SIZE")
TEXT = of_type(str, "text", "NAME")
FILE = of_type(str | os.PathLike, "a file name", "FILE")
NAMES = of_type(Iterable, "one name or several", "NAMES")
COLUMN = of_type(Iterable, "a column name or one value for each subject", "NAME")
COLUMNS = of_type(Iterable, "column names, or values for each subject", "NAMES")
