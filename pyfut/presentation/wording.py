"""Numbers and lists in plain words."""

from collections.abc import Sequence
from math import floor, log10

from pyfut.inference.tails import SIGNIFICANT
from pyfut.results.records import Factor

ALPHA = SIGNIFICANT


def number(value: float | None, digits: int = 3) -> str:
    """A number to so many significant digits, with an exponent only if it is tiny."""
    if value is None:
        return ""
    if abs(value) < 1e-4:
        return f"{value:.{digits - 1}g}"
    return f"{value:,.{max(0, digits - 1 - floor(log10(abs(value))))}f}"


def p_text(p_value: float | None) -> str:
    """Two significant digits, or as many more as it takes not to round down onto the significance level."""
    if p_value is None:
        return ""
    digits = 2
    while p_value > ALPHA >= float(f"{p_value:.{digits}g}"):
        digits += 1
    return f"{p_value:.{digits}g}"


def joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def is_significant(p_value: float | None) -> bool:
    return p_value is not None and p_value <= ALPHA


def first_few(names: list[str], most: int = 8) -> list[str]:
    return names if len(names) <= most else [*names[:most], f"{len(names) - most:,} more"]


def place_text(factor: Factor) -> str:
    """To follow its name."""
    if not factor.chromosome:
        return ""
    position = f", {factor.centimorgans:.1f} cM" if factor.centimorgans else ""
    if factor.base_pairs:
        position = f", {factor.base_pairs / 1e6:.2f} Mb"
    return " (" + f"chr {factor.chromosome}{position})".replace(" ", "\N{NO-BREAK SPACE}")
