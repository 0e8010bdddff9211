import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

import pyfut
from pyfut import InputError, estimate_power, simulate_study
from pyfut.cohort.options import SearchOptions
from pyfut.methods.single_snp import own_tests, single_snp
from pyfut.results.records import Null
from pyfut.scoring.shuffling import Shuffler
from pyfut.simulation import trial
from pyfut.simulation.options import METHODS
from pyfut.simulation.pooled_null import draws_of, pooled_p_values, tail_doubt
from pyfut.simulation.power import wilson_interval
from tests.simulation.helpers import calls_of, causal_calls, trait_of

QUICK = {"methods": "single_snp", "n_samples": [200, 400], "replicates": 20, "permutations": 99}


@pytest.mark.parametrize("seed", range(4))
def test_single_snp_equals_its_literal_form(seed):
    study = simulate_study(n_samples=200, seed=seed)

    def correlations(trait):
        return [abs(np.corrcoef(trait, calls)[0, 1]) for calls in calls_of(study)]

    observed = correlations(trait_of(study))
    shuffled = Shuffler.plan(np.zeros(200, np.int64), None, seed).shuffled(trait_of(study), 0, 99)
    reached = sum(max(correlations(trait)) >= max(observed) for trait in shuffled)
    fit = single_snp(SearchOptions(study, "trait", permutations=99, seed=seed))
    assert fit.p_value == (1 + reached) / 100
    assert fit.factors == [study.markers.names[np.argmax(observed)]]


def test_power_of_one_marker_matches_theory():
    options = QUICK | {"n_samples": 400, "replicates": 400, "permutations": 499}
    [row] = estimate_power(cells=[0, 0.15, 0.3], n_markers=1, **options).estimates
    shift = 0.15 * np.sqrt(400 * 0.5)
    assert row.power == pytest.approx(stats.norm.sf(1.96 - shift), abs=4 * np.sqrt(0.25 / 400))
    assert (row.sensitivity, row.specificity) == (1, None)


@pytest.mark.parametrize(
    "options",
    [
        {"sibship_size": 4, "family_sd": 2},
        {"distribution": "binary", "fst": 0.2, "population_effect": 2},
        {"distribution": "binary", "baseline": 0.8, "missing": 0.5, "missing_in": "high_trait"},
    ],
)
def test_single_snp_keeps_its_level(options):
    [row] = estimate_power("null", **QUICK | {"n_samples": 200, "replicates": 400}, **options).estimates
    assert stats.binomtest(round(row.power * 400), 400, 0.05).pvalue > 0.001
    assert row.sensitivity is None


def test_tests_of_their_own_are_those_of_a_regression():
    study = simulate_study(effects=[0.1, 0], interaction_effect=0.15, n_markers=2, n_samples=3000)
    codings = dict(zip(study.causal_markers, ["dominant", "additive"], strict=True))
    found, (a, b) = own_tests(SearchOptions(study, "trait"), codings, 2), causal_calls(study)

    def deviate(*columns):
        terms = sm.add_constant(np.column_stack(columns).astype(float))
        return abs(sm.OLS(trait_of(study), terms).fit().tvalues[-1])

    p_values = [*map(found.markers.get, study.causal_markers), found.product]
    expected = [deviate(a > 0), deviate(b), deviate(a == 1, a == 2, b == 1, b == 2, (a > 0) * b)]
    np.testing.assert_allclose(stats.norm.isf(np.divide(p_values, 2)), expected, rtol=0.05)


def test_without_permutations_the_best_marker_has_bonferronis_bound():
    study = simulate_study(effects=0.2)
    smallest = min(stats.pearsonr(trait_of(study), calls).pvalue for calls in calls_of(study))
    found = single_snp(SearchOptions(study, "trait", permutations=0)).p_value
    assert np.log(found) == pytest.approx(np.log(10 * smallest), rel=0.03)


def test_a_genome_wide_level_is_for_each_test_and_matches_theory():
    result = estimate_power(
        effects=0.17, n_markers=500_000, n_samples=2000, alpha=5e-8, methods="single_snp", replicates=100
    )
    expected = stats.norm.sf(stats.norm.isf(2.5e-8) - 0.17 * np.sqrt(2000 * 0.5))
    assert result.estimates[0].power == pytest.approx(expected, abs=4 * np.sqrt(0.25 / 100))
    assert (result.alpha_for, result.estimates[0].inference) == ("test", "analytic")
    assert "for each test" in str(result)


@pytest.mark.parametrize("alpha_for", ["search", "test"])
def test_every_method_reaches_a_genome_wide_level(alpha_for):
    stated = {"odds_ratios": 1, "exposure": 0.5, "frequencies": 0.3, "prevalence": 0.01, "n_markers": 3}
    options = {"n_cases": 1000, "n_controls": 1400, "alpha": 5e-8, "replicates": 3, "permutations": 199}
    result = estimate_power(interaction_ratio=8, alpha_for=alpha_for, **stated, **options)
    table = result.to_frame()
    assert list(table["inference"]) == ["analytic", "extrapolated", "extrapolated", "analytic"]
    assert (table[["n_samples", "n_cases", "power"]] == [2400, 1000, 1]).all(axis=None)
    assert list(table["interaction_power"] == 1) == [True, False, False, alpha_for == "test"]
    assert estimate_power(**result.provenance["options"]) == result


def test_pooled_histograms_give_the_p_values_of_their_draws():
    draws, observed = np.random.default_rng(0).standard_normal((200, 100)), np.array([2.0, 2.5, 5.33])
    pool = np.concatenate([draws_of(Null.of("z", 0, row)) for row in draws])
    counted = (draws.reshape(-1, 1) >= observed[:2]).mean(axis=0)
    np.testing.assert_allclose(pooled_p_values(observed[:2], pool, 0.01), counted, rtol=0.1)
    assert 5e-9 < pooled_p_values(observed, pool, 5e-8)[2] < 5e-7
    assert tail_doubt(600) > tail_doubt(2000) > tail_doubt(len(pool)) == 30


@pytest.mark.parametrize("exposure", [{"exposure": 0.4}, {"continuous_exposure": True}])
def test_an_exposures_own_effect_is_no_finding(exposure):
    options = {"n_samples": 200, "n_markers": 3, "replicates": 20, "permutations": 19}
    result = estimate_power("null", exposure_effect=2, methods=["forward_u", "gmdr"], **exposure, **options)
    assert all(row.power <= 0.25 and not row.refused for row in result.estimates)


@pytest.mark.parametrize("method", METHODS[:3])
def test_early_stopping_leaves_each_methods_verdicts_unchanged(method):
    simulation = {"model": "digenic_diagonal", "exposure": 0.4, "separation": 0.3}
    [row] = estimate_power(
        **simulation, methods=method, n_samples=300, replicates=12, permutations=99
    ).estimates
    outcomes = []
    for replicate in range(12):
        study, seed = trial.PowerTrial(method, 300, 0, simulation, {}).draw(replicate)
        columns = {
            "covariates": ["covariate", *["exposure"] * (method != "scan")],
            "environment": ["exposure"],
        }
        fit = getattr(pyfut, method)(study, "trait", permutations=99, seed=seed, **columns)
        hits = len(set(fit.factors) & set(study.causal_markers))
        false_picks = len(set(fit.factors) - {"exposure"}) - hits
        interacts = method == "scan" and fit.interaction_p_value <= 0.05
        outcomes.append((fit.p_value <= 0.05, hits / 2, 1 - false_picks / 8, interacts))
    found = row.power, row.sensitivity, row.specificity, row.interaction_power or 0
    np.testing.assert_allclose(found, np.mean(outcomes, axis=0))


def test_results_depend_on_neither_workers_nor_the_other_sizes():
    expected = estimate_power(threads=1, **QUICK)
    assert estimate_power(threads=3, **QUICK) == expected
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        assert estimate_power(executor=executor, **QUICK) == expected
    assert estimate_power(**QUICK | {"n_samples": 400}).estimates == expected.estimates[1:]


def test_a_checkpoint_spares_the_work_and_refuses_another_run(tmp_path, monkeypatch):
    checkpoint = tmp_path / "power.npz"
    expected = estimate_power(checkpoint=checkpoint, **QUICK)
    monkeypatch.setattr(trial, "simulate_study", None)
    assert estimate_power(checkpoint=checkpoint, **QUICK) == expected
    with pytest.raises(InputError, match="other options"):
        estimate_power(checkpoint=checkpoint, ld=0.5, **QUICK)


def test_the_result_as_text_frame_and_json():
    result = estimate_power(cells=np.array([0, 1, 2]), **QUICK)
    assert "1.000 [0.839, 1.000]" in str(result)
    assert "simulated" in str(result)
    assert list(result.to_frame()["n_samples"]) == [200, 400]
    assert result.to_frame()["interaction_power"].dtype == float
    saved = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert saved == result.to_dict()
    assert estimate_power(**saved["provenance"]["options"]) == result


@pytest.mark.parametrize("successes", [0, 1, 17, 40])
def test_the_interval_is_wilsons(successes):
    expected = stats.binomtest(successes, 40).proportion_ci(method="wilson")
    assert wilson_interval(successes, 40) == pytest.approx(tuple(expected))


def test_studies_without_a_case_are_counted_as_refused():
    result = estimate_power("null", distribution="binary", baseline=0.02, **QUICK | {"n_samples": 40})
    assert 0 < result.estimates[0].refused < 20
    assert "Refused" in str(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["gdmr"]}, "Did you mean 'gmdr'"),
        ({"n_samples": []}, "`n_samples` is empty"),
        ({"methods": "gmdr", "permutations": 0}, "no p-value without `permutations`"),
        ({"methods": "gmdr", "alpha": 1e-6, "replicates": 1}, "too few or too alike"),
        ({"n_cases": 100}, "either `n_samples`"),
        ({"n_samples": None, "n_cases": [50, 60], "n_controls": [50, 60, 70]}, "one for each of `n_cases`"),
        ({"alpha": 5}, "`alpha` must be above 0 and below 1"),
        ({"n_marker": 5}, "Did you mean 'n_markers'"),
        ({"out": "study.csv"}, "no option `out`"),
        ({"family": "poison"}, "Did you mean 'poisson'"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        estimate_power(**QUICK | options)


def test_a_power_result_saves_and_loads(tmp_path):
    result = estimate_power(**QUICK | {"methods": ["single_snp", "scan"], "replicates": 2, "n_samples": 100})
    result.save(tmp_path / "power.json")
    loaded = pyfut.load(tmp_path / "power.json")
    assert loaded == result
    assert str(loaded) == str(result)
    assert loaded.to_frame().equals(result.to_frame())
