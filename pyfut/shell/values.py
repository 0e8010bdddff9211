"""From the words of a command line to Python values, by what stands for each in the help."""

import csv
import os
import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from typing import Any


def _number(text: str) -> float:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    raise ArgumentTypeError(f"{text!r} is not a number")


def _names(text: str) -> list[str]:
    """A name that holds a comma goes in double quotes."""
    fields = next(csv.reader(text.splitlines(), skipinitialspace=True), [])
    if names := [name.strip() for name in fields if name.strip()]:
        return names
    raise ArgumentTypeError("give at least one, with commas between several")


SINGLE_VALUES: dict[str, Callable[[str], Any]] = {"N": _number, "X": _number}
LISTS: dict[str, Callable[[str], list[Any]]] = {
    "NAMES": _names,
    "FILES": lambda text: [text] if os.path.exists(text) else _names(text),
    # A comma before three digits separates thousands.
    "REGIONS": lambda text: re.split(r",\s*(?!\d{3}\b)", text),
    "SIZES": _names,
    "NUMBERS": lambda text: [_number(part) for part in _names(text)],
}
