"""The options of `scan`."""

import os
from collections.abc import Iterable
from typing import Any

from pyfut.cohort.options import Exhaustive
from pyfut.files import PathLike
from pyfut.methods.gmdr.options import GMDROptions
from pyfut.options.declaration import Options, option
from pyfut.options.kinds import FILE, Kind, Values, choice, of_type, real, refusal, whole


def _orders(name: str, given: Any) -> list[int]:
    """Each order includes those below it."""
    orders = GMDROptions.declared["orders"].kind.check(name, given)
    if max(orders, default=0) not in (2, 3):
        raise refusal(name, given, "2 for pairs, or 3 for triples too")
    return orders


class Tabulating(Options, section="output"):
    all_markers: PathLike | None = option(FILE, "write every marker's tests to this table", recorded=False)
    all_pairs: PathLike | None = option(
        FILE, "write every pair with a small enough p-value to this table", recorded=False
    )
    pairs_below: float = option(
        real(0, 1), "the unadjusted p-value up to which pairs are written", 1e-4, recorded=False
    )


class ScanOptions(Exhaustive, Tabulating, section="search"):
    inference: str = option(
        choice(("auto", "permutation", "analytic")),
        "how to find the p-value: permutation, analytic, or auto to permute where that is quick",
        "auto",
    )
    orders: int | str | Iterable[int] | None = option(
        Kind(_orders, "SIZES"), "3 to test triples beside the pairs; if none, 2"
    )
    sets: PathLike | Values | None = option(
        of_type(Iterable | os.PathLike, "a file, a table or a dictionary of sets", "FILE"),
        "genes or other sets of markers to test in pairs: ranges (BED or PLINK's), or names",
    )
    flank: int | None = option(whole(0, 10**9), "base pairs to add at both ends of each range in `sets`")

    @property
    def has_triples(self) -> bool:
        return isinstance(self.orders, list) and 3 in self.orders
