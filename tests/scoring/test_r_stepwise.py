"""Forward selection through rpy2 gives what a plain R script gives."""

import json
import subprocess

import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut import InputError
from pyfut.methods.stepwise.fit import MAX_FACTORS
from pyfut.rcalls.stepwise import StepProblem
from pyfut.scoring.families.catalogue import family_named

PLAIN_SCRIPT = """
arguments <- commandArgs(TRUE)
d <- read.csv(arguments[1])
for (name in c("g0", "g2", "g4")) d[[name]] <- factor(d[[name]])
start <- switch(arguments[2],
  negbin = {library(MASS); glm.nb(y ~ age, d)},
  gamma = glm(y ~ age, Gamma("log"), d),
  glm(y ~ age, arguments[2], d)
)
upper <- if (arguments[3] == "True") ~ age + (g0 + g1 + g2 + g3 + g4)^2 else ~ age + g0 + g1 + g2 + g3 + g4
fit <- step(start, list(lower = ~age, upper = upper), direction = "forward", trace = 0)
table <- coef(summary(fit))
cat(jsonlite::toJSON(digits = NA, list(
  terms = sub("+ ", "", fit$anova$Step[-1], fixed = TRUE), aic = fit$anova$AIC,
  names = rownames(table), table = unname(table)
)))
"""
CATEGORICAL = [True, False, True, False, True]


def study(family, n=400):
    rng = np.random.default_rng(0)
    factors, age = rng.binomial(2, 0.45, (n, 5)), rng.normal(size=n)
    effect = (
        0.3 * age + 0.2 * factors[:, 3] + 0.3 * (factors[:, 0] == 1) + factors[:, 3] * (factors[:, 2] == 2)
    )
    response = {
        "gaussian": effect + rng.normal(size=n),
        "binomial": rng.random(n) < 1 / (1 + np.exp(1 - 1.5 * effect)),
        "poisson": rng.poisson(np.exp(effect)),
        "negbin": rng.poisson(rng.gamma(2, np.exp(effect))),
        "gamma": rng.gamma(2, np.exp(effect)),
    }[family]
    return response.astype(float), np.column_stack([np.ones(n), age]), factors


def problem(design, factors, *, family, interactions, categorical):
    return StepProblem(
        design, factors, np.array(categorical), family, interactions, family_named(family).r_package
    )


def forward_step(response, *data, **options):
    return problem(*data, **options).select(response)


def aic_drops(responses, *data, **options):
    return problem(*data, **options).aic_drops(responses)


def r_parts(coefficient):
    if not coefficient.term:
        return frozenset([["(Intercept)", "age"][coefficient.design_column]])
    pairs = zip(coefficient.term, coefficient.levels, strict=True)
    return frozenset(f"g{column}{'' if level is None else level}" for column, level in pairs)


@pytest.mark.parametrize("interactions", [False, True])
@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "negbin", "gamma"])
def test_same_as_a_plain_rscript(family, interactions, needs_r, tmp_path):
    response, design, factors = study(family)
    pd.DataFrame(factors).add_prefix("g").assign(y=response, age=design[:, 1]).to_csv(tmp_path / "d.csv")
    (tmp_path / "step.R").write_text(PLAIN_SCRIPT)
    command = ["Rscript", "step.R", "d.csv", family, str(interactions)]
    plain = json.loads(subprocess.check_output(command, cwd=tmp_path))

    path = forward_step(
        response, design, factors, family=family, interactions=interactions, categorical=CATEGORICAL
    )
    assert [[f"g{column}" for column in term] for term in path.terms] == [
        sorted(term.split(":")) for term in plain["terms"]
    ]
    assert ((2, 3) in path.terms) == interactions
    np.testing.assert_allclose([path.start_aic, *path.aics], plain["aic"], rtol=1e-9)
    rows = {
        r_parts(row): [row.estimate, row.std_error, row.statistic, row.p_value] for row in path.coefficients
    }
    assert len(rows) == len(plain["names"])
    for name, numbers in zip(plain["names"], plain["table"], strict=True):
        np.testing.assert_allclose(rows[frozenset(name.split(":"))], numbers, rtol=1e-5)


def test_a_batch_gives_each_responses_drop(needs_r):
    response, design, factors = study("poisson")
    options = {"family": "poisson", "interactions": True, "categorical": CATEGORICAL}
    responses = np.random.default_rng(0).permuted(np.tile(response, (4, 1)), axis=1)
    expected = [forward_step(row, design, factors, **options).aic_drop for row in responses]
    np.testing.assert_allclose(aic_drops(responses, design, factors, **options), expected)
    assert aic_drops(-responses[:1], design, factors, **options).tolist() == [np.inf]


@pytest.mark.parametrize("interactions", [False, True])
def test_constant_factors_and_copies_of_covariates_never_enter(interactions, needs_r):
    response, _, factors = study("gaussian")
    design = np.column_stack([np.ones(len(response)), factors[:, 3]])
    options = {"family": "gaussian", "interactions": interactions}
    for useless in (np.zeros_like(factors[:, :2]), factors[:, [3, 3]]):
        path = forward_step(response, design, useless, categorical=[False, False], **options)
        assert (path.terms, path.aic_drop) == ((), 0)


def test_an_empty_cell_gives_a_missing_coefficient_and_a_pure_group_a_note(needs_r):
    rng = np.random.default_rng(0)
    factors = rng.integers(0, 3, (900, 2))
    factors = factors[factors.sum(axis=1) < 4]
    risk = np.array([[0.1, 0.8, 1.0], [0.8, 0.3, 0.5], [0.9, 0.6, 0]])[tuple(factors.T)]
    response, design = (rng.random(len(risk)) < risk).astype(float), np.ones((len(risk), 1))
    path = forward_step(
        response, design, factors, family="binomial", interactions=True, categorical=[True] * 2
    )
    assert [row.levels for row in path.coefficients if np.isnan(row.estimate)] == [(2, 2)]
    fit = pyfut.stepwise(factors, response, interactions=True, coding="codominant")
    assert "only cases or only controls" in fit.notes[fit.note_codes.index("separation")]


def test_hundreds_of_factors_can_interact(needs_r):
    rng = np.random.default_rng(0)
    pair = rng.integers(0, 2, (60, 2))
    factors = np.repeat(pair, 200, axis=1)
    response = 4.0 * pair.prod(axis=1) + rng.normal(size=60)
    options = {"family": "gaussian", "interactions": True, "categorical": [False] * 400}
    assert forward_step(response, np.ones((60, 1)), factors, **options).terms[-1] == (0, 200)


@pytest.mark.parametrize(
    ("family", "width", "message"),
    [("zip", 2, 'family="negbin"'), ("gaussian", MAX_FACTORS + 1, "`markers`")],
)
def test_what_r_cannot_do_is_refused(family, width, message):
    with pytest.raises(InputError, match=message):
        pyfut.stepwise(np.random.default_rng(0).integers(0, 3, (60, width)), np.arange(60), family=family)
