"""Varied simulated traits and covariates."""

import numpy as np
import pandas as pd

FITTED_FAMILIES = ("gaussian", "binomial", "poisson", "negbin", "gamma", "zip")


def simulate(family, seed):
    """Sizes, covariates, effects and dispersion all vary with the seed."""
    rng = np.random.default_rng([FITTED_FAMILIES.index(family), seed])
    n = int(rng.choice([80, 200, 500, 1000]))
    site = rng.choice(4, n, p=[0.4, 0.3, 0.2, 0.1])
    columns = {
        "age": rng.normal(50, 12, n).round(),
        "income": rng.lognormal(10, 0.6, n),
        "sex": rng.integers(1, 3, n).astype(float),
        "pc1": rng.normal(0, 1e-3, n),
        "site": site.astype(float),
    }
    covariates = pd.DataFrame(columns).iloc[:, rng.permutation(5)[: seed % 5]]
    standard = ((covariates - covariates.mean()) / covariates.std()).to_numpy()
    effect = standard @ rng.normal(0, 0.3, standard.shape[1])
    if "site" in covariates:
        covariates = covariates.assign(site=pd.Categorical.from_codes(site, ["n", "e", "s", "w", "unused"]))
    mean = np.exp(rng.uniform(0, 3) + effect)
    shape = rng.choice([0.5, 1.5, 8])
    unit = 10.0 ** rng.integers(-4, 5)
    zero_share = 1 / (1 + np.exp(rng.uniform(-1, 1.5) + rng.normal() * effect))
    draw = {
        "gaussian": lambda: unit * (5 + effect + rng.standard_t(4, n)),
        "binomial": lambda: rng.random(n) < 1 / (1 + np.exp(rng.uniform(-1, 2) - 2 * effect)),
        "poisson": lambda: rng.poisson(mean),
        "negbin": lambda: rng.poisson(rng.gamma(shape, mean / shape)),
        "gamma": lambda: unit * rng.gamma(shape, mean / shape),
        "zip": lambda: rng.poisson(mean) * (rng.random(n) > zero_share),
    }
    return pd.Series(draw[family](), name="trait", dtype=float), covariates


def simulate_with_baseline(family, seed):
    """As arguments of `fit_null`. Ties, censoring, strata and the number and sizes of the grades vary."""
    liability, covariates = simulate("gaussian", seed)
    rng, n = np.random.default_rng(seed), len(liability)
    liability = 1.5 * (liability - liability.mean()) / liability.std()
    given = {"covariates": covariates, "family": family}
    if family == "ordinal":
        cuts = np.quantile(liability, np.sort(rng.uniform(0.1, 0.99, rng.integers(1, 8))))
        return given | {"trait": pd.Series(np.digitize(liability, cuts), name="trait", dtype=float)}
    times, ends = np.exp(-liability), rng.exponential(rng.choice([0.5, 3, 1e9]), n)
    step = rng.choice([1e-6, 0.1, 1])
    return given | {
        "trait": np.ceil(np.minimum(times, ends) / step) * step,
        "event": pd.Series(times <= ends, name="died", dtype=float),
        "strata": rng.permutation(n) % rng.choice([1, 1, 3, n // 8]),
    }
