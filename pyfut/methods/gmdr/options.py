"""The options of `gmdr`."""

from collections.abc import Iterable
from typing import Any

from pyfut.cohort.options import CrossValidated, Exhaustive
from pyfut.options.declaration import option, redeclared
from pyfut.options.kinds import NAMES, Kind, Names, choice, real, refusal, several, whole

HIGHEST_ORDER = 20
_ORDER = whole(1, HIGHEST_ORDER)


def _orders(name: str, given: Any) -> list[int]:
    if isinstance(given, list) and all(isinstance(part, str) for part in given):
        given = ",".join(given)
    if isinstance(given, str):
        try:
            ends = [[int(end) for end in part.replace(":", "-").split("-", 1)] for part in given.split(",")]
        except ValueError:
            raise refusal(name, given, 'like "2", "1-3" or "1,3"') from None
        given = [order for part in ends for order in range(part[0], min(part[-1], HIGHEST_ORDER + 1) + 1)]
    return sorted({_ORDER.check(name, order) for order in several(_ORDER, "SIZES").check(name, given)})


class GMDROptions(CrossValidated, Exhaustive, section="search"):
    orders: int | str | Iterable[int] | None = option(
        Kind(_orders, "SIZES"), "GMDR's model sizes, such as 2, 1-3 or 1,3; if none, 1 to 3"
    )
    force: Names | None = option(NAMES, "factors that every model holds")
    model: Names | None = option(NAMES, "the factors of one fixed model, in place of a search")
    threshold: float = option(real(), "the mean score from which a cell is high-risk", 0.0)
    empty_cells: str = option(
        choice(("ignore", "error")),
        "ignore, or count as an error, test subjects in cells empty in training",
        "ignore",
    )
    top: int = redeclared(Exhaustive, "top", 5)
