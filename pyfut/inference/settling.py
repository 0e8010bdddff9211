"""What follows a screen of triples or of sets: exact tests in turn, the list, and each finding's verdict."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from math import log
from typing import Any, Protocol, TypeVar

import numpy as np

from pyfut.inference.scales import disappears, other_scales
from pyfut.inference.tails import LISTED_Q, SIGNIFICANT, log_q_values, probability
from pyfut.scoring.regression import Regression

_FEWEST_AT_ONCE = 8


class Settled(Protocol):
    @property
    def log_p(self) -> float: ...

    @property
    def log_adjusted(self) -> float:
        """How many as strong chance would give."""


Item = TypeVar("Item")
Outcome = TypeVar("Outcome", bound=Settled)


def settled_in_turn(
    items: Iterable[Item], test: Callable[[list[Item]], list[Outcome]], top: int
) -> list[Outcome]:
    """Test a screen's items, best first, until the later half of a batch has none that could be listed."""
    waiting, size, settled = iter(items), max(2 * top, _FEWEST_AT_ONCE), list[Outcome]()
    while batch := list(islice(waiting, size)):
        settled += test(batch)
        reach = log(max(1, LISTED_Q * len(settled)))
        if all(one.log_adjusted > reach for one in settled[-size // 2 :]):
            break
    return settled


def listed_rows(log_adjusted: Sequence[float], top: int) -> list[tuple[int, float]]:
    """Best first, each with its log q-value: the `top`, and all within the false discovery rate."""
    log_q, order = log_q_values(np.array(log_adjusted)), np.argsort(np.round(log_adjusted, 9), kind="stable")
    return [
        (int(row), float(log_q[row]))
        for rank, row in enumerate(order)
        if rank < top or log_q[row] <= log(LISTED_Q)
    ]


def verdict(
    regression: Regression, found: Settled, test_on: Callable[[Regression], Settled]
) -> dict[str, Any]:
    """A record's p-values on the link and the additive scale, and whether another scale removes it."""
    additive = {scale.scale.link.name: test_on(scale) for scale in regression.on_each_scale()[1:]}
    own, additive_on = next(iter(additive.values()), None), None
    if is_significant := found.log_adjusted <= log(SIGNIFICANT):
        others = [(one.log_p, name) for name, one in additive.items()]
        others += [(test_on(scale).log_p, scale.scale.link.name) for scale in other_scales(regression)]
        weakest, name = max(others, default=(-np.inf, ""))
        if disappears(*np.array([found.log_adjusted, found.log_p, weakest])):
            additive_on = name
    elif own is not None and own.log_adjusted <= log(SIGNIFICANT):
        additive_on = regression.scale.link.name
    return {
        "interacting": "scale-dependent" if additive_on else "yes" if is_significant else "no",
        "additive_on": additive_on,
        "p_value": probability(found.log_adjusted),
        "unadjusted_p_value": probability(found.log_p),
        "additive_p_value": None if own is None else probability(own.log_adjusted),
        "additive_unadjusted_p_value": None if own is None else probability(own.log_p),
    }


def overfitting(regression: Regression, n_nuisance: int) -> float:
    """What a chi-square is multiplied by. Fitted risks follow the cases, and so understate the variance.

    The fewer subjects carry the weight, the more so. An estimated dispersion allows for equal weights only.
    """
    if regression.has_likelihood and regression.mixed is None:
        return 1.0  # `contrast_tests` has allowed for it.
    n_fitted = regression.base.shape[1] + n_nuisance
    return regression.share_left(n_fitted).item() / max(1 - n_fitted / len(regression.response), 0.1)
