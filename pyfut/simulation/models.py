"""The genetic models of Li et al. (2011) and Lou et al. (2007), by name.

Every table has one axis per causal marker, indexed by the copies of its counted allele.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np


@dataclass(frozen=True, eq=False)
class GeneticModel:
    """A pattern of effects, and the conditions under which its paper simulated it.

    Attributes:
        pattern: Multiples of the baseline mean or, if there is a `separation`, multiples of that
            which are added on the link scale.
        covariate_sd: The spread of a normal covariate; None stands for a fair 0/1 covariate.
        is_three_way: Whether what is sought is the interaction of three factors.
    """

    pattern: np.ndarray
    frequencies: tuple[float, ...]
    distribution: str = "normal"
    baseline: float | None = None
    separation: float | None = None
    noise_frequencies: tuple[float, float] = (0.1, 0.9)
    covariate_effects: tuple[float, ...] = ()
    covariate_sd: float | None = 1.0
    case_fraction: float | None = None
    is_three_way: bool = False


def _product(*tables: np.ndarray) -> np.ndarray:
    return reduce(np.multiply.outer, tables)


def _sum(*tables: np.ndarray) -> np.ndarray:
    return 1 + reduce(np.add.outer, [table - 1 for table in tables])


def _loci(*effects: Sequence[float]) -> list[np.ndarray]:
    return [np.array([1, *effect]) for effect in effects]


def _multiplicative(*effects: Sequence[float]) -> np.ndarray:
    return _product(*_loci(*effects))


def _additive(*effects: Sequence[float]) -> np.ndarray:
    return _sum(*_loci(*effects))


def _threshold(effect: float) -> np.ndarray:
    return np.where(np.indices((3, 3)).all(axis=0), effect, 1.0)


def _copies(order: int) -> np.ndarray:
    return np.indices((3,) * order).sum(axis=0)


def _lou_quantitative(pattern: np.ndarray) -> GeneticModel:
    return GeneticModel(
        pattern.astype(float),
        (0.5,) * pattern.ndim,
        baseline=0.0,
        separation=0.5,
        noise_frequencies=(0.5, 0.5),
        covariate_effects=(1.0,),
        covariate_sd=None,
    )


def _lou_case_control(order: int) -> GeneticModel:
    return replace(
        _lou_quantitative(_copies(order) == order),
        distribution="binary",
        baseline=1 / (1 + np.exp(5.29)),
        separation=3.09,
        covariate_sd=10**0.5,
        case_fraction=0.5,
    )


_TWO, _THREE, _FOUR = (0.4, 0.3), (0.4, 0.5, 0.3), (0.4, 0.3, 0.3, 0.4)

_LI = {
    "multiplicative_1": GeneticModel(_multiplicative((1.1, 1.2), (1.3, 1.4)), _TWO),
    "multiplicative_2": GeneticModel(_multiplicative((1.2, 1.3), (1.2, 1.3)), _TWO),
    "multiplicative_3": GeneticModel(_multiplicative((1.1, 1.2), (1.2, 1.3)), _TWO),
    "additive_1": GeneticModel(_additive((1.3, 1.4), (1.3, 1.4)), _TWO),
    "additive_2": GeneticModel(_additive((1.2, 1.3), (1.2, 1.3)), _TWO),
    "additive_3": GeneticModel(_additive((1.1, 1.2), (1.2, 1.3)), _TWO),
    # Table 2 prints 0.4, but its results fit only if that is the other allele's frequency.
    "threshold_1": GeneticModel(_threshold(1.5), (0.6, 0.6)),
    "threshold_2": GeneticModel(_threshold(1.3), (0.5, 0.5)),
    "three_multiplicative": GeneticModel(_multiplicative((1.1, 1.1), (1.1, 1.2), (1.2, 1.2)), _THREE),
    "three_additive": GeneticModel(_additive((1.1, 1.2), (1.2, 1.2), (1.2, 1.3)), _THREE),
    "four_sum_of_products": GeneticModel(
        _sum(_multiplicative((1.1, 1.2), (1.2, 1.3)), _multiplicative((1.2, 1.3), (1.1, 1.2))), _FOUR
    ),
    "four_product_of_sums": GeneticModel(
        _product(_additive((1.1, 1.2), (1.2, 1.3)), _additive((1.1, 1.3), (1.1, 1.2))), _FOUR
    ),
}

MODELS = {
    "null": GeneticModel(np.array(1.0), ()),
    **_LI,
    **{
        f"{trait}_{action}": replace(_LI[f"{action}_1"], distribution=trait)
        for trait in ("cigarettes", "ftnd")
        for action in ("multiplicative", "threshold", "additive")
    },
    "digenic_antidiagonal_binary": _lou_case_control(2),
    "trigenic_binary": _lou_case_control(3),
    "tetragenic_binary": _lou_case_control(4),
    "digenic_checkerboard": _lou_quantitative(_copies(2) % 2),
    "digenic_diagonal": _lou_quantitative(np.diag([2, 1, 2])),
    "trigenic": _lou_quantitative(_copies(3) == 3),
    "tetragenic": _lou_quantitative(_copies(4) == 4),
    "three_way": GeneticModel(_copies(3) % 2.0, (0.5,) * 3, baseline=0.0, separation=0.35, is_three_way=True),
}
CODED = {"additive": (0, 1, 2), "dominant": (0, 1, 1), "recessive": (0, 0, 1)}
"""What each genotype counts for, where effects are stated by term."""
