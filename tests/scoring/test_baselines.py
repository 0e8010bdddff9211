"""The Cox and proportional-odds models against their likelihoods, written out."""

import numpy as np
import pandas as pd
import pytest

from pyfut.inference.score_test import contrast_tests
from pyfut.scoring.baseline import lost_to
from pyfut.scoring.columns import Joined, Mixed, Sparse, dense
from pyfut.scoring.families.cox import Cox
from pyfut.scoring.families.ordinal import Ordinal
from pyfut.scoring.null_model import fit_null
from tests.scoring.coefficients import fit_columns

N = 120
rng = np.random.default_rng(5)
COLUMNS = np.column_stack([rng.normal(size=N), rng.integers(3, size=N), rng.integers(2, size=N)])
PREDICTOR = COLUMNS @ [0.8, -0.6, 0.0]
TIMES, STRATA = np.ceil(8 * rng.exponential(size=N) / np.exp(PREDICTOR)), rng.integers(3, size=N)
EVENTS = (rng.random(N) < 0.6) * 1.0
GRADES = np.digitize(PREDICTOR + rng.logistic(size=N), [-1, 0, 1, 2.5]) * 1.0


def efron(coefficients):
    risks, total = np.exp(COLUMNS @ coefficients), 0.0
    for stratum, time in set(zip(STRATA[EVENTS > 0], TIMES[EVENTS > 0], strict=True)):
        at_risk = (stratum == STRATA) & (time <= TIMES)
        tied = risks[at_risk & (time == TIMES) & (EVENTS > 0)]
        total += np.log(tied / (risks[at_risk].sum() - np.arange(len(tied)) / len(tied) * tied.sum())).sum()
    return total


def cumulative_logit(values):
    cuts, grades = np.r_[-np.inf, values[3:], np.inf], GRADES.astype(int)
    upper, lower = (1 / (1 + np.exp(COLUMNS @ values[:3] - cuts[grades + side])) for side in (1, 0))
    return np.log(upper - lower).sum()


def derivatives(function, values, step=1e-4):
    axes = step * np.eye(len(values))

    def slopes(at):
        return np.array([function(at + axis) - function(at - axis) for axis in axes]) / (2 * step)

    return slopes(values), np.array([slopes(values - axis) - slopes(values + axis) for axis in axes]) / (
        2 * step
    )


def model(name, rows=slice(None)):
    if name == "cox":
        return Cox.of(TIMES[rows], EVENTS[rows], STRATA[rows]), EVENTS[rows]
    return Ordinal.of(GRADES[rows]), GRADES[rows]


def literal(name, coefficients):
    """The log likelihood, its slopes, and the inverse of its information, with any cuts at their best."""
    family, y = model(name)
    function, values = efron, coefficients
    if name == "ordinal":
        cuts = family.baseline(y, np.exp(COLUMNS @ coefficients)[None]).cuts[0, 1:-1]
        function, values = cumulative_logit, np.r_[coefficients, np.log(cuts)]
    slopes, information = derivatives(function, values)
    return function(values), slopes, np.linalg.inv(information)[:3, :3]


@pytest.fixture(params=["cox", "ordinal"])
def name(request):
    return request.param


def test_coefficients_are_the_peak_of_the_likelihood(name):
    fit = fit_columns(*model(name), COLUMNS)
    height, slopes, covariance = literal(name, fit.estimates)
    assert fit.log_likelihood == pytest.approx(height)
    assert slopes == pytest.approx(0, abs=1e-5)
    assert fit.covariance == pytest.approx(covariance, abs=1e-6)


def test_columns_that_add_nothing_have_no_coefficient():
    fit = fit_columns(*model("cox"), np.column_stack([STRATA, COLUMNS, 2 * COLUMNS[:, 0], np.ones(N)]))
    assert np.isnan(fit.estimates[[0, 4, 5]]).all()
    assert fit.estimates[1:4] == pytest.approx(fit_columns(*model("cox"), COLUMNS).estimates)


def test_a_contrast_gets_the_score_test_with_the_baseline_refitted(name):
    given = {"event": pd.Series(EVENTS, name="died"), "strata": STRATA} if name == "cox" else {}
    trait = pd.Series(TIMES if given else GRADES, name="y")
    null = fit_null(trait, pd.DataFrame({"x": COLUMNS[:, 0]}), family=name, **given)
    found = contrast_tests(null.regression, COLUMNS.T[None, 1:2], COLUMNS.T[None, 2:])
    _, slopes, covariance = literal(name, np.append(fit_columns(*model(name), COLUMNS[:, :2]).estimates, 0))
    assert found.estimates.item() == pytest.approx(slopes[2] * covariance[2, 2], rel=1e-3)
    assert found.errors.item() == pytest.approx(covariance[2, 2] ** 0.5, rel=1e-3)
    strong = contrast_tests(null.regression, COLUMNS.T[None, 2:], COLUMNS.T[None, 1:2])
    with_it, without = (fit_columns(*model(name), some) for some in (COLUMNS, COLUMNS[:, ::2]))
    assert -strong.z.item() == pytest.approx(
        (2 * (with_it.log_likelihood - without.log_likelihood)) ** 0.5, abs=0.15
    )


def test_subjects_who_are_not_counted_might_as_well_be_absent(name):
    """Among them are everyone in the top grade, and in a middle one."""
    (family, y), mean = model(name), np.exp(PREDICTOR)[None]
    counted = np.array([(GRADES != 4) & (GRADES != 1), np.arange(N) % 4 > 0])
    both = family.baseline(y, mean, counted)
    for fit, rows in enumerate(counted):
        family, y = model(name, rows)
        alone = family.baseline(y, mean[:, rows])
        assert both.contributions[fit, rows] == pytest.approx(alone.contributions[0])
        assert not both.contributions[fit, ~rows].any()
        assert both.deviances()[fit].sum() == pytest.approx(alone.deviances().sum())
        assert lost_to(both, COLUMNS.T[None])[fit] == pytest.approx(lost_to(alone, COLUMNS[rows].T[None])[0])


def test_every_kind_of_columns_loses_the_same(name):
    family, y = model(name)
    levels = Sparse(np.ones((1, 1, N)), STRATA[None, None], 3)
    columns = Mixed(np.arange(12.0).reshape(1, 2, 6), Joined([COLUMNS.T[None], levels]))
    baseline = family.baseline(y, np.exp(PREDICTOR)[None])
    assert lost_to(baseline, columns) == pytest.approx(lost_to(baseline, dense(columns)))
