"""The failures that a user can mend.

Messages write an option between backticks, as `max_missing` or `family="poisson"`, so that the command line
and R can respell it in their own syntax. Users' own names go in quotes.
"""

from collections.abc import Iterable
from difflib import get_close_matches


class PyfutError(Exception):
    """Base class of every error that pyfut raises on purpose. Programs read its `code`, never its words."""

    code: str


class InputError(PyfutError, ValueError):
    """The data or an option cannot be used as given."""

    code = "input"


class OptionError(InputError):
    """An option is unknown, has the wrong type or range, or conflicts with another."""

    code = "option"


class FileError(InputError):
    """A file is absent or malformed, or cannot be written."""

    code = "file"


class MatchError(InputError):
    """A name, a subject or an allele is not in the data that should hold it."""

    code = "no-match"


class ModelError(InputError):
    """The trait and the covariates give no null model."""

    code = "null-model"


class LimitError(InputError):
    """The job lies beyond a stated limit."""

    code = "limit"


class SetupError(PyfutError, RuntimeError):
    """Optional software is missing or broken. `package` names the Python package that would mend it."""

    code = "setup"

    def __init__(self, message: str, package: str | None = None) -> None:
        super().__init__(message)
        self.package = package


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest known name; empty if none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def listing(names: Iterable[object], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    texts = [str(name) for name in names]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def counted(number: int, noun: str) -> str:
    """A number with its noun, as in "1 marker" or "1,200 markers"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
