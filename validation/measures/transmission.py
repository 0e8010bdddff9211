"""Whether the tests within families make a finding where two populations differ in all but its cause."""

from collections.abc import Callable

import numpy as np
import pandas as pd

import pyfut
from validation.measures.methods import settled
from validation.trials import Figures, Replicate

# Children in each family, whether their parents are genotyped, and the scale on which effects add.
DESIGNS = {
    "trios": (1, True, "log"),
    "affected siblings with parents": (2, True, "log"),
    "sibships": (3, False, "logit"),
    "quantitative trait": (2, True, "identity"),
    "quantitative sibships": (3, False, "identity"),
}
FREQUENCIES, N_MARKERS = np.array([0.25, 0.5]), 6
OPTIONS = settled(99) | {"transmission": True, "max_missing": 0.25, "threads": 1}


def family_table(
    seed: int,
    design: str = "trios",
    n_families: int = 400,
    effect: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
    missing: float = 0.1,
) -> pd.DataFrame:
    """The last two markers are in linkage disequilibrium. `effect` takes the copies, and an exposure.

    On the log scale only cases are kept, and parents have no trait.
    """
    (n_children, has_parents, scale), generator = DESIGNS[design], np.random.default_rng(seed)
    n = n_families * (8 * n_children**2 if scale == "log" else 1)
    population = generator.integers(2, size=(n, 1))
    alleles = generator.random((N_MARKERS, n, 2, 2)) < FREQUENCIES[population][..., None]
    passed = generator.integers(2, size=(N_MARKERS, n, 2, n_children))
    alleles[-1] = np.where(generator.random((n, 2, 2)) < 0.8, alleles[-2], alleles[-1])
    passed[-1] = passed[-2]
    children, smoke = (
        np.take_along_axis(alleles, passed, 3).sum(axis=2),
        generator.integers(2, size=(n, n_children)),
    )
    predictor = population + (effect(children, smoke) if effect else 0 * smoke)
    if scale == "identity":
        trait = predictor + generator.normal(size=(n, 1)) / 2 + generator.normal(size=(n, n_children))
    elif scale == "logit":
        trait = 1.0 * (predictor - predictor.mean() > generator.logistic(size=(n, n_children)))
    else:
        trait = np.ones((n, n_children))
    # Risks multiply, so families enter in proportion to the product of their children's.
    weights = np.exp(predictor.sum(axis=1) * (scale == "log"))
    kept = np.flatnonzero(generator.random(n) * weights.max() <= weights)[:n_families]

    calls = np.concatenate([alleles.sum(axis=3), children], axis=2)[:, kept].reshape(N_MARKERS, -1)
    family, member = np.divmod(np.arange(calls.shape[1]), 2 + n_children)
    columns = {"FID": family + 1, "IID": member + 1, "father": 1 * (member > 1), "mother": 2 * (member > 1)}
    for name, values in {"trait": trait, "smoke": 1.0 * smoke}.items():
        columns[name] = np.pad(values[kept], ((0, 0), (2, 0)), constant_values=np.nan).ravel()
    calls = np.where(generator.random(calls.shape) < missing, np.nan, calls)
    table = pd.DataFrame(columns | {f"snp{number}": row for number, row in enumerate(calls, 1)})
    return table[has_parents | (member > 1)].reset_index(drop=True)


def no_association(replicate: Replicate, design: str) -> Figures:
    study, options = (
        pyfut.read(family_table(replicate.study_seed, design)),
        OPTIONS | {"seed": replicate.seed},
    )
    return {
        "forward_u": pyfut.forward_u(study, "trait", **options).p_value,
        "gmdr": pyfut.gmdr(study, "trait", orders=[1, 2], **options).p_value,
        "scan": pyfut.scan(study, "trait", top=1, **options).p_value,
    }


def main_effects(replicate: Replicate, design: str) -> Figures:
    """Each copy at either of two loci adds 0.6 on the trait's scale."""
    table = family_table(replicate.study_seed, design, 600, lambda copies, _: 0.6 * (copies[0] + copies[1]))
    fit = pyfut.scan(table, "trait", markers="snp[1-3]", **OPTIONS | {"permutations": 0})
    return {"interaction": fit.interaction_p_value}
