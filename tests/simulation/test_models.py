"""Each named model against its paper's description, written out cell by cell."""

import csv
from itertools import product
from math import prod

import numpy as np
import pytest
import statsmodels.api as sm

from pyfut import simulate_study
from pyfut.simulation.distributions import DISTRIBUTIONS
from pyfut.simulation.models import MODELS
from tests.simulation.helpers import assert_cell_means, assert_mean, calls_of, causal_calls, trait_of


def literal_table(kind, effects, order):
    loci = [[float(value) for value in locus.split("/")] for locus in effects.split()]
    table = np.empty((3,) * order)
    for cell in product(range(3), repeat=order):
        if kind == "threshold":
            table[cell] = float(effects) if min(cell) > 0 else 1
            continue
        x = [locus[copies] for locus, copies in zip(loci, cell, strict=True)]
        if kind == "multiplicative":
            table[cell] = prod(x)
        elif kind == "additive":
            table[cell] = 1 + sum(value - 1 for value in x)
        elif kind == "sum_of_multiplicative_pairs":
            table[cell] = x[0] * x[1] + x[2] * x[3] - 1
        else:
            table[cell] = (x[0] + x[1] - 1) * (x[2] + x[3] - 1)
    return table


def test_li_models_are_those_printed(outside_data):
    with (outside_data.parent / "papers" / "li2011_tables.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["method"] == "forward_u"]
    assert len(rows) == 18
    for row in rows:
        model = MODELS[row["scenario"] if row["table"] == "2" else f"{row['trait']}_{row['scenario']}"]
        frequencies = tuple(map(float, row["printed_frequencies"].split()))
        assert model.frequencies == ((0.6, 0.6) if row["effects"] == "1.5" else frequencies)
        assert model.distribution == row["trait"]
        np.testing.assert_allclose(
            model.pattern, literal_table(row["model"], row["effects"], len(frequencies))
        )


@pytest.mark.parametrize("name", [name for name, m in MODELS.items() if m.frequencies and not m.separation])
def test_li_studies_follow_their_model(name):
    model, study = MODELS[name], simulate_study(name, n_samples=100_000)
    assert_cell_means(study, DISTRIBUTIONS[model.distribution].baseline * model.pattern)
    for calls, p in zip(causal_calls(study), model.frequencies, strict=True):
        assert_mean(calls == 2, p**2)
        assert_mean(calls == 1, 2 * p * (1 - p))


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("digenic_checkerboard", {}, [[0, 0.5, 0], [0.5, 0, 0.5], [0, 0.5, 0]]),
        ("digenic_checkerboard", {"separation": 0.35}, [[0, 0.35, 0], [0.35, 0, 0.35], [0, 0.35, 0]]),
        ("digenic_diagonal", {}, [[1, 0, 0], [0, 0.5, 0], [0, 0, 1]]),
        ("trigenic", {}, np.fromfunction(lambda a, b, c: 0.5 * (a + b + c == 3), (3,) * 3)),
        ("tetragenic", {}, np.fromfunction(lambda a, b, c, d: 0.5 * (a + b + c + d == 4), (3,) * 4)),
    ],
)
def test_lou_quantitative_models(name, options, expected):
    study = simulate_study(name, n_samples=100_000, **options)
    covariate = study.phenotypes["covariate"].to_numpy()
    assert study.covariates == ("covariate",)
    assert set(covariate) == {0, 1}
    assert_mean(covariate, 0.5)
    assert_cell_means(study, expected, trait_of(study) - covariate)
    np.testing.assert_allclose(calls_of(study).mean(axis=1), 1, atol=0.012)


@pytest.mark.parametrize("name", ["digenic_antidiagonal_binary", "trigenic_binary", "tetragenic_binary"])
def test_lou_case_control_models_keep_their_odds_ratios(name):
    study = simulate_study(name, n_samples=20_000)
    calls, trait = causal_calls(study), trait_of(study)
    assert trait.sum() == 10_000
    assert_mean(trait[:2000], 0.5)
    terms = np.column_stack([np.ones(20_000), calls.sum(axis=0) == len(calls), study.phenotypes["covariate"]])
    fit = sm.Logit(trait, terms).fit(disp=0)
    assert (np.abs(fit.params[1:] - [3.09, 1]) < 4 * fit.bse[1:]).all()


def test_lou_case_control_population():
    study = simulate_study("trigenic_binary", distribution="normal", n_samples=50_000)
    assert_mean(study.phenotypes["covariate"] ** 2, 10)
    assert MODELS["trigenic_binary"].baseline == pytest.approx(0.005, abs=1e-4)
