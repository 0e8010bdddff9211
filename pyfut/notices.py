"""Words beside the results: notes on the input, and lines on standard error for someone who is waiting."""

import sys


class Note(str):
    """A sentence on what was done to the input. Programs read its `code`, never its words."""

    code: str

    def __new__(cls, text: str, code: str = "reading") -> "Note":
        note = super().__new__(cls, text)
        note.code = getattr(text, "code", code)
        return note


def say(text: str) -> None:
    print(f"pyfut: {text}", file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    """A rough length of time in the largest unit that suits it."""
    for unit, length in (("years", 31_557_600), ("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
