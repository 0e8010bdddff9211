"""The test of one pair, against its formulas."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import pyfut
from pyfut.inference.score_test import contrast_tests
from pyfut.inference.tails import log_p_values
from pyfut.scoring.columns import indicators, products
from pyfut.scoring.cumulants import Cumulants, saddlepoint_roots
from pyfut.scoring.null_model import fit_null
from pyfut.scoring.regression import variance_factors
from tests.methods import literal, studies


@pytest.mark.parametrize("family", ["gaussian", "poisson", "negbin", "gamma", "zip"])
def test_each_family_is_tested_with_its_own_variance(family, monkeypatch):
    # Without the full fit of large effects, an estimate over its error is the score statistic.
    monkeypatch.setattr("pyfut.inference.score_test._LARGE", np.inf)
    n, generator, links = 900, np.random.default_rng(3), sm.families.links
    calls, age = studies.genotypes(2, n, 2, 0.4), studies.noise(2, n)
    mean = np.exp(0.8 + 0.3 * age + 0.3 * calls[:, 0] - 0.15 * calls.prod(axis=1))
    trait = {
        "gaussian": generator.normal(mean),
        "poisson": generator.poisson(mean),
        "negbin": generator.poisson(generator.gamma(2, mean / 2)),
        "gamma": generator.gamma(2, mean),
        "zip": generator.poisson(mean) * (generator.random(n) < 1 / (1 + np.exp(age - 0.5))),
    }[family].astype(float)
    design, present = sm.add_constant(age), np.ones(n)
    if family == "zip":
        model = sm.ZeroInflatedPoisson(trait, design, exog_infl=design)
        present = model.fit(disp=0, gtol=1e-9, maxiter=999).predict(which="prob-main")
    alpha = (
        sm.NegativeBinomial(trait, design).fit(disp=0, method="newton").params[-1]
        if family == "negbin"
        else 0
    )

    class Link(links.Log):
        def __call__(self, mu):
            return np.log(mu / present)

        def inverse(self, predictor):
            return np.exp(predictor) * present

    variance = {
        "gaussian": np.ones_like,
        "gamma": np.square,
        "zip": lambda mu: mu + mu**2 * (1 - present) / present,
    }.get(family, lambda mu: mu + alpha * mu**2)
    own, product = np.hstack(list(map(literal.dummies, calls.T))), calls.prod(axis=1).astype(float)
    link = links.Identity() if family == "gaussian" else Link()
    weights, scores, variances, _ = literal.score_parts(
        product, np.hstack([design, own]), trait, variance, link
    )

    null = fit_null(pd.Series(trait), pd.DataFrame({"age": age}), family=family)
    found = contrast_tests(null.regression, own.T[None], product[None, None])
    expected = weights @ scores / np.sqrt(weights**2 @ variances)
    assert (found.estimates / found.errors).item() == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("n", [800, 60_000])
def test_a_binary_trait_has_the_saddlepoint_tail(n):
    calls = studies.genotypes(2, n, 2, 0.3)
    product = calls.prod(axis=1).astype(float)
    trait = np.random.default_rng(2).random(n) < 1 / (1 + np.exp(3 - 25 / n**0.5 * product))
    main = np.hstack([np.ones((n, 1)), *map(literal.dummies, calls.T)])
    weights, scores, _, risks = literal.score_parts(
        product, main, trait * 1.0, lambda mu: mu * (1 - mu), sm.families.links.Logit()
    )
    expected = literal.saddlepoint_z(
        lambda t: (np.log1p(risks * np.expm1(t * weights)) - t * weights * risks).sum(), weights @ scores
    )
    null = fit_null(pd.Series(trait * 1.0), pd.DataFrame(index=range(n)))
    found = contrast_tests(null.regression, main.T[None, 1:], product[None, None])
    assert abs(expected) > 1.5
    assert found.z.item() == pytest.approx(expected * np.sqrt(1 - 4 / n), rel=2e-3)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "ordinal", "cox"])
def test_cells_that_are_many_for_the_subjects_give_no_finding(family):
    n, sites = 240, np.arange(240) % 30
    calls, noise = studies.genotypes(1, n, 30, 0.35).T, studies.noise(1, n)
    trait = {"binomial": noise > 0, "ordinal": np.digitize(noise, [-1, 0, 1])}.get(family, np.exp(noise / 4))
    event = pd.Series(studies.noise(2, n) > -0.5, dtype=float) if family == "cox" else None
    covariates = pd.DataFrame({"site": pd.Categorical(sites)})
    null = fit_null(pd.Series(trait, dtype=float), covariates, family=family, event=event)
    own = indicators(calls, 3)
    cells = products(own, indicators(sites[None], 30))
    found = contrast_tests(null.regression, own, own[:, :0], cells, [calls, sites[None]])
    assert 0.7 < found.omnibus.sum() / found.df.sum() < 1.06
    scale = null.regression.on_each_scale()[-1]
    found = contrast_tests(scale, own, own[:, :0], cells, [calls, sites[None]])
    assert log_p_values(found.omnibus, found.df).min() > np.log(0.05 / len(calls))


@pytest.mark.parametrize("total", [-3.0, 2.5, 6.0])
def test_a_skewed_trait_has_the_saddlepoint_tail(total):
    generator = np.random.default_rng(4)
    residuals, weights = generator.exponential(size=500), generator.binomial(1, 0.08, 500) - 0.08
    residuals, weights = (residuals - residuals.mean()) / residuals.std(), weights / np.linalg.norm(weights)
    expected = literal.saddlepoint_z(
        lambda t: np.log(np.exp(t * np.outer(weights, residuals)).mean(axis=1)).sum(), total
    )
    z = saddlepoint_roots(weights[None], np.array([total]), Cumulants.of(residuals))[1]
    assert z.item() == pytest.approx(expected, rel=5e-3)
    assert z.item() < total - 0.1


def test_variances_follow_the_genotype():
    labels = studies.genotypes(5, 30_000, 1, 0.4).T
    squares = (studies.noise(5, 30_000) * (1 + labels)) ** 2
    factors = variance_factors(squares, np.ones(squares.shape, bool), labels)[0]
    expected = (np.bincount(labels[0], squares[0]) / np.bincount(labels[0]))[labels] / squares.mean()
    assert factors == pytest.approx(expected, rel=0.01)


def test_a_pair_is_tested_on_its_observed_calls():
    calls = studies.genotypes(6, 1200, 2, 0.4).astype(float)
    trait = studies.noise(6, 1200) + 0.3 * calls.prod(axis=1)
    calls[:100, 0] = np.nan
    [gappy], [whole] = (pyfut.scan(calls[at:], trait[at:], permutations=0).pairs for at in (0, 100))
    assert gappy.product == pytest.approx(whole.product, rel=1e-6)
    assert gappy.statistic == pytest.approx(whole.statistic, rel=0.03)


def test_the_product_is_the_regression_coefficient():
    frame = studies.table(7, 1500, 2).assign(dust=np.exp(studies.noise(8, 1500) / 2))
    frame["trait"] = studies.noise(7, 1500) + 0.4 * frame.snp1 * frame.dust
    [pair] = pyfut.scan(frame, "trait", markers="snp1", environment="dust", permutations=0).pairs
    design = np.column_stack(
        [frame.snp1 * frame.dust, frame.dust, np.ones(1500), literal.dummies(frame.snp1)]
    )
    fit = sm.OLS(frame.trait.to_numpy(), design).fit()
    assert (pair.test, pair.df) == ("trend", 1)
    assert pair.product == pytest.approx(fit.params[0], rel=0.03)
    assert pair.product_std_error == pytest.approx(fit.bse[0], rel=0.15)


def test_effects_that_multiply_depend_on_the_scale():
    calls = studies.genotypes(9, 4000, 4, 0.4)
    fit = pyfut.scan(
        calls, np.exp(0.5 * (calls[:, 0] + calls[:, 1] + studies.noise(9, 4000))), permutations=0
    )
    assert fit.interaction_p_value < 1e-4
    assert (fit.interacting, fit.pairs[0].additive_on) == ("scale-dependent", "log")


def test_outliers_neither_make_nor_hide_a_finding():
    calls, noise = studies.genotypes(10, 1000, 6, 0.3), studies.noise(10, 1000)
    calls[:3, :2] = 2
    wild = 40.0 * (np.arange(1000) < 3)
    assert pyfut.scan(calls, noise + wild, permutations=0).interacting == "no"
    assert (
        pyfut.scan(calls, noise + wild + 0.6 * calls[:, 4] * calls[:, 5], permutations=0).interacting == "yes"
    )


def test_a_misplaced_decimal_point_in_an_exposure_does_not_hide_its_interaction():
    generator = np.random.default_rng(3)
    marker, bmi = generator.binomial(2, 0.3, 1000), generator.normal(25, 4, 1000)
    trait = 0.08 * marker * (bmi - 25) + 0.05 * bmi + generator.normal(size=1000)
    clean, typed = (
        pyfut.scan(
            pd.DataFrame({"snp": marker, "bmi": dose, "y": trait}), "y", environment="bmi", permutations=0
        )
        for dose in (bmi, bmi * np.where(np.arange(1000) < 2, 10, 1))
    )
    assert "exposure-outliers" in typed.note_codes and "exposure-outliers" not in clean.note_codes
    assert typed.pairs[0].statistic == pytest.approx(clean.pairs[0].statistic, rel=0.2)
    assert typed.pairs[0].product == pytest.approx(clean.pairs[0].product, rel=0.1)
