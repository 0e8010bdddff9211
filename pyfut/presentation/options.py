"""The options of a plot. The shell's help reads them, so they import nothing heavy."""

from typing import Any

from pyfut.errors import OptionError
from pyfut.options.declaration import Options, option, redeclared
from pyfut.options.kinds import (
    NAMES,
    TEXT,
    Kind,
    Names,
    Values,
    name_list,
    real,
    refusal,
    whole,
)
from pyfut.readers.options import ReadOptions


def _inches(name: str, size: Any) -> tuple[float, ...]:
    import numpy as np

    if np.shape(size) != (2,):
        raise refusal(name, size, "a width and a height")
    return tuple(real(0, 1_000, ends=False).check(name, side) for side in size)


def _two_names(name: str, given: Any) -> list[str]:
    if len(set(names := name_list(NAMES.check(name, given)))) != 2 or len(names) != 2:
        raise refusal(name, given, "the names of two factors")
    return names


class _Drawn(Options, kw_only=False):
    kind: str | None = option(TEXT, "which figure; if none, the method's main one")


class PlotOptions(_Drawn):
    title: str | None = option(TEXT, "a heading")
    size: tuple[float, float] | None = option(Kind(_inches, None), "the width and height in inches")
    scale: str | None = option(TEXT, "trait or score, for groups and interaction")
    order: int | None = option(whole(1, 1_000), "a searched order other than the best, for cells")
    term: str | None = option(TEXT, "a term other than the leading one, for forest")
    factors: Names | None = option(NAMES._replace(check=_two_names), "the pair to show, for interaction")
    data: object = redeclared(ReadOptions, "data", help="the subjects, to show any two factors")
    pheno: Names | Values | None = redeclared(ReadOptions, "pheno")

    @property
    def pair(self) -> list[str]:
        if self.factors is None:
            raise OptionError("`data` is for the effect plot of two `factors`. Name them.")
        return name_list(self.factors)

    @property
    def reading(self) -> dict[str, Any]:
        return {name: self.given[name] for name in ("data", "pheno") if name in self.given}

    @property
    def of_kind(self) -> dict[str, Any]:
        """The kind, and those that decide what it shows."""
        if self.pheno is not None and self.data is None:
            raise OptionError("`pheno` goes with `data`. Give both.")
        own = {
            name: value for name, value in self.given.items() if name not in ("title", "size", *self.reading)
        }
        return ({} if self.factors is None else {"kind": "interaction"}) | own
