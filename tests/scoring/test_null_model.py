"""How traits and covariates are read, and what is refused."""

import numpy as np
import pandas as pd
import pytest

from pyfut import InputError
from pyfut.cohort.options import NullModelOptions
from pyfut.scoring import design
from pyfut.scoring.null_model import fit_null
from pyfut.scoring.solver import FOR_SCORES
from tests.scoring.datasets import simulate

N = 120
STATUS = np.tile([1.0, 0.0, 0.0], N // 3)
AGE = np.random.default_rng(0).normal(50, 10, N)
NOISE = np.random.default_rng(1).normal(size=N)


def column(values):
    values = np.asarray(values)
    return pd.Series(values, name="y", dtype="category" if values.dtype.kind in "Ub" else float)


def fit(values, covariates=None, **options):
    table = pd.DataFrame({name: column(data) for name, data in (covariates or {}).items()})
    given = NullModelOptions(**options).given
    return fit_null(column(values), table, **given)


@pytest.mark.parametrize(
    ("case", "control"),
    [
        (1, 0),
        (2, 1),
        (True, False),
        ("1.0", "0.0"),
        ("10", "9"),
        ("Yes", "NO"),
        ("TRUE", "false"),
        ("Case", "control"),
        ("AFFECTED", "Unaffected"),
        ("asthma", "healthy"),
        ("diabetic", "non-diabetic"),
        ("case", "other"),
        ("white", "black"),
    ],
)
@pytest.mark.parametrize("status", [STATUS, 1 - STATUS], ids=["case first", "control first"])
def test_case_status_in_any_coding(case, control, status):
    model = fit(np.where(status, case, control))
    assert (model.family.name, model.case) == ("binomial", str(case))
    np.testing.assert_array_equal(model.response, status)
    assert repr(str(case)) in model.notes[0]


def test_mixed_letter_case_and_unused_labels_are_two_values():
    trait = pd.Series(pd.Categorical(["Yes", "no", "NO", "yes"], ["unknown", "yes", "Yes", "no", "NO"]))
    assert fit_null(trait, pd.DataFrame()).response.tolist() == [1, 0, 0, 1]


def test_the_higher_of_two_ordered_labels_is_the_case():
    trait = pd.Series(pd.Categorical(["mild", "acute", "mild"], ["mild", "acute"], ordered=True))
    assert fit_null(trait, pd.DataFrame()).case == "acute"


def test_a_ready_made_score_is_used_as_given(engine):
    model = fit(NOISE + 3, {"age": AGE}, family="score", engine=engine)
    np.testing.assert_array_equal(model.scores, NOISE + 3)
    assert not model.fitted.any()
    assert "not adjusted" in model.notes[0]


def test_rank_normal_gives_bloms_scores_with_ties_averaged():
    from scipy.stats import norm, rankdata

    values = np.exp(NOISE).round(1)
    expected = norm.ppf((rankdata(values) - 3 / 8) / (N + 1 / 4))
    np.testing.assert_allclose(fit(values, rank_normal=True).response, expected, atol=1e-12)


def test_collinear_covariates_are_dropped_and_named(engine):
    site = np.tile(list("abcd"), N // 4)
    needed = {"age": AGE, "north": site == "a", "site": site}
    model = fit(STATUS, {**needed, "born": 2020 - AGE, "batch": np.full(N, 0.1)}, engine=engine)
    np.testing.assert_allclose(model.scores, fit(STATUS, {"age": AGE, "site": site}).scores, atol=1e-9)
    assert model.design.shape == (N, 5)
    np.testing.assert_allclose(model.design.mean(axis=0), [1, 0, 0, 0, 0], atol=1e-12)
    np.testing.assert_allclose(model.design[:, 1:].std(axis=0), 1)
    for expected in ("'site' is partly collinear", "'born' is collinear", "'batch' is constant"):
        assert any(expected in note for note in model.notes)


def test_the_units_of_a_covariate_change_nothing():
    expected = fit(STATUS, {"age": AGE, "squared": AGE**2}).scores
    year = 2020 - AGE
    np.testing.assert_allclose(
        fit(STATUS, {"a": year * 1e-200, "b": year**2 * 1e200}).scores, expected, atol=1e-8
    )


@pytest.mark.parametrize("family", ["binomial", "poisson", "negbin", "zip"])
def test_a_level_that_decides_the_trait_leaves_the_others_fit_alone(family, engine):
    trait, covariates = simulate(family, 2)
    covariates = pd.DataFrame({"age": np.random.default_rng(0).normal(size=len(trait))})
    pure = np.arange(len(trait)) < 10
    trait[pure] = 1.0 if family == "binomial" else 0.0
    country = pd.Categorical(np.where(pure, "Belgium", "Spain"))
    model = fit_null(trait, covariates.assign(country=country), family=family, engine=engine)
    others = fit_null(trait[~pure], covariates[~pure], family=family)
    np.testing.assert_allclose(model.scores[pure], 0, atol=1e-6)
    np.testing.assert_allclose(model.scores[~pure], others.scores, atol=1e-5 * others.scores.std())
    assert any("'country' has only" in note and "'Belgium'" in note for note in model.notes)


def test_asthma_with_countries_of_only_cases(outside_data, engine):
    (path,) = (outside_data / "asthma").glob("*.csv")
    table = pd.read_csv(path)[["casecontrol", "country", "gender", "age"]].dropna()
    table = table.astype({"casecontrol": float, "country": "category", "gender": "category"})
    model = fit_null(table.pop("casecontrol"), table, engine=engine)
    assert "The covariate 'country' has only cases at 'Belgium' and 1 small level." in model.notes
    np.testing.assert_allclose(model.design.T @ model.scores, 0, atol=1e-6)


def test_counts_without_overdispersion_get_the_poisson_fit(engine):
    counts = np.random.default_rng(0).binomial(4, 0.5, N)
    model = fit(counts, {"age": AGE}, family="negbin", engine=engine)
    assert model.family.theta == np.inf
    assert "not overdispersed" in model.notes[0]
    np.testing.assert_allclose(model.fitted, fit(counts, {"age": AGE}, family="poisson").fitted)


@pytest.mark.parametrize(
    ("values", "covariates", "options", "message"),
    [
        (np.ones(N), {}, {}, "'y' is constant"),
        (["yes", "YES"], {}, {}, "'y' is constant"),
        (np.append(NOISE, np.inf), {}, {}, "'y' holds an infinite"),
        (NOISE, {"age": np.append(AGE[1:], -np.inf)}, {}, "'age' holds an infinite"),
        (["red", "green", "blue"], {}, {}, "text with 3 values"),
        (["yes", "no"], {}, {"family": "score"}, "holds labels"),
        ([0, 1, -9], {}, {"family": "binomial"}, "has 3 values"),
        ([0, 1.5, 2], {}, {"family": "gamma"}, "zero or negative for 1 of 3"),
        ([0, 1.5, 2], {}, {"family": "poisson"}, "a fraction for 1 of 3"),
        ([0, 1, -2], {}, {"family": "negbin"}, "negative for 1 of 3"),
        ([3, 1, 2], {}, {"family": "zip"}, "has no zeros"),
        (STATUS, {}, {"rank_normal": True}, "`rank_normal` is for the gaussian"),
        (NOISE, {}, {"family": "gausian"}, "Did you mean 'gaussian'"),
        (NOISE, {}, {"engine": "julia"}, "`engine` must be one of python, r"),
        (NOISE, {"id": [f"S{i}" for i in range(N)]}, {}, "'id' has 120 levels among 120"),
        (NOISE[:3], {"age": AGE[:3], "z": STATUS[:3]}, {}, "too many for 3 subjects"),
    ],
)
def test_bad_input_is_refused(values, covariates, options, message):
    with pytest.raises(InputError, match=message):
        fit(values, covariates, **options)


@pytest.mark.parametrize(
    ("values", "covariates", "family", "message"),
    [
        (AGE > 50, {"age": AGE}, None, "separate cases from controls completely"),
        (AGE + 9 * NOISE > 50, {"age": AGE, "z": NOISE}, None, "separate cases from controls completely"),
        (STATUS, {"ward": np.where(STATUS, "a", "b")}, None, "separate cases from controls completely"),
        (2 * AGE + 1, {"age": AGE}, None, "fully explain"),
        (np.exp(AGE / 10), {"age": AGE}, "gamma", "fully explain"),
        (3 * STATUS, {"status": STATUS}, "poisson", "fully explain"),
    ],
)
def test_covariates_that_leave_nothing_are_refused(values, covariates, family, message, engine, capfd):
    with pytest.raises(InputError, match=message):
        fit(values, covariates, family=family, engine=engine)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("family", ["binomial", "poisson", "negbin", "gamma"])
def test_a_fit_that_stops_short_is_refused(family, monkeypatch):
    for module in ("base", "counts"):
        monkeypatch.setattr(f"pyfut.scoring.families.{module}.FOR_SCORES", FOR_SCORES._replace(iterations=1))
    monkeypatch.setattr("pyfut.scoring.families.counts._MOST_ALTERNATIONS", 1)
    with pytest.raises(InputError, match="did not converge"):
        fit_null(*simulate(family, 4), family=family)


def test_too_wide_a_design_is_refused_before_it_is_built():
    families = (np.arange(30_000) // 10).astype(str)
    with pytest.raises(InputError, match=f"'family' has 3,000 levels.*limit is {design.MAX_COLUMNS:,}"):
        fit(np.arange(30_000), {"family": families})
