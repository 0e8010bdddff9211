import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from scipy import stats

import pyfut
from pyfut import InputError, estimate_power, simulate_study
from pyfut.cohort.options import SearchOptions
from pyfut.methods.single_snp import single_snp
from pyfut.scoring.shuffling import Shuffler
from pyfut.simulation import power
from pyfut.simulation.options import METHODS
from pyfut.simulation.power import wilson_interval
from tests.simulation.helpers import calls_of, trait_of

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
    [row] = estimate_power("null", **QUICK | {"n_samples": 300, "replicates": 400}, **options).estimates
    assert stats.binomtest(round(row.power * 400), 400, 0.05).pvalue > 0.001
    assert row.sensitivity is None


@pytest.mark.parametrize("method", METHODS[:3])
def test_early_stopping_leaves_each_methods_verdicts_unchanged(method):
    simulation = {"model": "digenic_diagonal", "exposure": 0.4, "separation": 0.3}
    [row] = estimate_power(
        **simulation, methods=method, n_samples=300, replicates=12, permutations=99
    ).estimates
    outcomes = []
    for replicate in range(12):
        study, seed = power.Trial(method, 300, 0, simulation, {}).draw(replicate)
        columns = {"covariates": ["covariate"], "environment": ["exposure"]}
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
    monkeypatch.setattr(power, "simulate_study", None)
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
        ({"alpha": 0.001}, "at least 999"),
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
