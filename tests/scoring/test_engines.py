"""The two engines agree with each other, with stored R output and with statsmodels."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from pyfut.scoring.families.catalogue import FAMILIES, family_named
from pyfut.scoring.null_model import fit_null
from tests.conftest import ROOT
from tests.scoring.datasets import FITTED_FAMILIES, simulate, simulate_with_baseline
from validation.measures.papers import residuals


@pytest.mark.parametrize("family", FITTED_FAMILIES)
def test_engines_agree_on_varied_data(family, needs_r, capfd):
    for seed in range(50):
        trait, covariates = simulate(family, seed)
        python, r = (fit_null(trait, covariates, family=family, engine=name) for name in ("python", "r"))
        assert np.abs(python.scores - r.scores).max() < 1e-5 * r.scores.std(), seed
        assert python.family.variance(r.fitted) == pytest.approx(r.family.variance(r.fitted), rel=1e-3), seed
        assert python.notes == r.notes, seed
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("family", ["cox", "ordinal"])
def test_scores_under_a_baseline_are_the_residuals_of_r(family, needs_r, capfd):
    for seed in range(50):
        given = simulate_with_baseline(family, seed)
        python, r = (fit_null(**given, engine=name) for name in ("python", "r"))
        theirs = python.family.in_r(python.response, python.base)["residuals"]
        assert np.abs([python.scores - theirs, r.scores - theirs]).max() < 1e-5 * theirs.std(), seed
        assert python.notes == r.notes, seed
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("case", ["gaussian", "binomial", "mdr", "zip"])
def test_stored_scores_are_refitted(case, engine, reference):
    table = pd.read_csv(reference / "gmdr" / f"{case}.csv")
    model = json.loads((reference / "gmdr" / f"{case}.json").read_text())
    covariates = table[model["covariates"]].astype(float)
    fit = fit_null(table["trait"].astype(float), covariates, family=model["family"], engine=engine)
    np.testing.assert_allclose(fit.scores, table["score"], rtol=0, atol=1e-6)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "negbin", "gamma"])
def test_fits_and_residuals_match_statsmodels_on_the_raw_covariates(family):
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    trait, covariates = simulate(family, 4)
    fit = fit_null(trait, covariates, family=family)
    theirs = {
        "gaussian": families.Gaussian,
        "binomial": families.Binomial,
        "poisson": families.Poisson,
        "negbin": lambda: families.NegativeBinomial(alpha=1 / fit.family.theta),
        "gamma": lambda: families.Gamma(families.links.Log()),
    }[family]()
    matrix = pd.get_dummies(covariates, drop_first=True, dtype=float).assign(intercept=1.0)
    expected = GLM(trait, matrix.loc[:, matrix.any()], theirs).fit(tol=1e-13, maxiter=300)
    for kind in ("response", "pearson", "deviance"):
        wanted = getattr(expected, f"resid_{kind}")
        np.testing.assert_allclose(residuals(fit, kind), wanted, atol=1e-5 * wanted.std())


@pytest.mark.parametrize("family", FAMILIES)
def test_each_link_is_consistent(family):
    model, predictor = family_named(family).link, np.linspace(-3, 3, 12).reshape(3, 4)
    assert family_named(family).name == family
    mean = model.mean(predictor)
    np.testing.assert_allclose(model.predictor(mean), predictor)
    numeric = (model.mean(predictor + 1e-6) - model.mean(predictor - 1e-6)) / 2e-6
    np.testing.assert_allclose(model.slope(mean), numeric, rtol=1e-6)


@pytest.mark.parametrize("family", FITTED_FAMILIES)
def test_equal_covariates_give_exactly_equal_means(family, engine):
    trait, _ = simulate(family, 1)
    rng = np.random.default_rng(0)
    covariates = pd.DataFrame(
        {"dose": rng.choice([0.1, 0.7, 2.3], len(trait)), "site": pd.Categorical(rng.choice(2, len(trait)))}
    )
    fit = fit_null(trait, covariates, family=family, engine=engine)
    assert len(np.unique(fit.fitted)) == 6
    np.testing.assert_array_equal(fit.scores, fit.response - fit.fitted)


def test_huge_counts_and_very_skewed_traits_agree(needs_r):
    rng = np.random.default_rng(0)
    covariates = pd.DataFrame({"x": rng.normal(size=200), "z": rng.lognormal(size=200)})
    mean = np.exp(covariates["x"])
    for family, values in [
        ("poisson", rng.poisson(1e6 * mean)),
        ("negbin", rng.poisson(rng.gamma(2, 1e6 * mean))),
        ("zip", rng.poisson(1e3 * mean) * (rng.random(200) < 0.6)),
        ("gamma", rng.gamma(0.1, 1e-20 * mean)),
    ]:
        trait = pd.Series(values, name="y", dtype=float)
        python, r = (fit_null(trait, covariates, family=family, engine=name) for name in ("python", "r"))
        assert np.abs(python.scores - r.scores).max() < 1e-5 * r.scores.std(), family


def test_ordinary_fits_import_nothing_heavy():
    script = """
import sys
from pyfut.scoring.null_model import fit_null
from tests.scoring.datasets import FITTED_FAMILIES, simulate
for family in FITTED_FAMILIES:
    fit_null(*simulate(family, 0 if family == "zip" else 4), family=family)
print(sorted({"scipy.special", "statsmodels", "rpy2"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == "[]\n"


def test_negbin_on_zero_inflated_counts_agrees(needs_r):
    """Left to itself, glm.nb fails or ends at a huge theta on about a quarter of these."""
    for seed in range(20):
        trait, covariates = simulate("zip", seed)
        python, r = (fit_null(trait, covariates, family="negbin", engine=name) for name in ("python", "r"))
        assert np.abs(python.scores - r.scores).max() < 1e-5 * r.scores.std(), seed
