import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pyfut import InputError, simulate_study
from pyfut.simulation import calls, simulate
from pyfut.simulation.distributions import DISTRIBUTIONS
from tests.simulation.helpers import assert_cell_means, assert_mean, calls_of, causal_calls, trait_of

EVERYTHING = {"ld": 0.7, "fst": 0.1, "sibship_size": 3, "family_sd": 1, "missing": 0.05, "exposure": 0.3}


def test_a_study_says_what_it_is():
    study = simulate_study(n_markers=200)
    assert "Simulated" in study.notes[0]
    assert list(study.phenotypes) == ["trait"]
    assert list(study.markers.names[:2]) == ["snp1", "snp2"]
    assert list(study.ids) == sorted(set(study.ids))
    pairs = {"".join(sorted(pair)) for pair in study.markers.counted + study.markers.other}
    assert pairs == {"AC", "AG", "CT", "GT"}
    assert calls_of(study).dtype == np.int8
    assert calls_of(study).shape == (200, 1000)


def test_the_seed_decides_everything():
    first, again, other = (simulate_study(seed=seed, **EVERYTHING) for seed in (1, 1.0, 2))
    pd.testing.assert_frame_equal(first.phenotypes, again.phenotypes)
    np.testing.assert_array_equal(calls_of(first), calls_of(again))
    assert (trait_of(first) != trait_of(other)).all()


def test_causal_markers_favour_no_position():
    firsts = [simulate_study(n_samples=2, seed=seed).causal_markers[0] for seed in range(500)]
    counts = pd.Series(firsts).value_counts()
    assert len(counts) == 10
    assert stats.chisquare(counts).pvalue > 1e-4


def test_a_second_cohort_has_new_subjects_from_the_same_population():
    first, second = (simulate_study(n_samples=40_000, fst=0.2, cohort=cohort) for cohort in (1, 2))
    assert first.causal_markers == second.causal_markers
    assert list(first.markers.counted) == list(second.markers.counted)
    assert not set(first.ids) & set(second.ids)
    np.testing.assert_allclose(calls_of(first).mean(axis=1), calls_of(second).mean(axis=1), atol=0.03)
    assert np.abs(np.corrcoef(calls_of(first), calls_of(second))[:10, 10:]).max() < 0.025


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_cells_are_means_under_every_distribution(distribution):
    cells = np.random.default_rng(0).uniform(0.1, 0.9, (3, 3))
    study = simulate_study(cells=cells, frequencies=[0.3, 0.6], distribution=distribution, n_samples=60_000)
    assert_cell_means(study, cells)


@pytest.mark.parametrize(
    ("distribution", "variance", "zeros"),
    [
        ("normal", 1, 0),
        ("skewed", 1, 0),
        ("poisson", 2, np.exp(-2)),
        ("negbin", 4, 0.25),
        ("zip", 2 + 4 * 0.3 / 0.7, 0.3 + 0.7 * np.exp(-2 / 0.7)),
        ("ordinal", 2 / 3, 8 / 27),
        ("binary", 0.21, 0.7),
        ("cigarettes", 0.7 * 90 + 0.21 * 225, 0.3 + 0.7 / 216),
        ("ftnd", 0.7 * 5.2 + 0.21 * 3.5**2, 0.3 + 0.7 * stats.betabinom.pmf(0, 10, 2.1, 3.9)),
    ],
)
def test_null_traits_have_their_stated_shape(distribution, variance, zeros):
    study = simulate_study("null", distribution=distribution, n_samples=100_000)
    trait = trait_of(study)
    assert study.causal_markers == ()
    assert_mean((trait - DISTRIBUTIONS[distribution].baseline) ** 2, variance)
    assert_mean(trait == 0, zeros)
    assert np.abs(np.corrcoef(trait, calls_of(study))[0, 1:]).max() < 5 / np.sqrt(100_000)


def test_a_flat_gene_environment_table():
    cells = np.arange(12.0)
    study = simulate_study(cells=cells, exposure=[0.1, 0.2, 0.3, 0.4], exposure_effect=2, n_samples=30_000)
    assert study.environment == ("exposure",)
    assert_mean(study.phenotypes["exposure"] == 1, 0.2)
    assert_cell_means(study, cells.reshape(3, 4) + 2 * np.arange(4))


def test_certain_penetrances_survive_covariates():
    study = simulate_study(cells=[0, 1, 0], distribution="binary", covariate_effects=[1, -2])
    assert study.covariates == ("covariate1", "covariate2")
    np.testing.assert_array_equal(trait_of(study), causal_calls(study)[0] == 1)


def test_a_locus_that_changes_only_the_variance():
    study = simulate_study(cells=[5, 5, 5], cell_sds=[1, 2, 3], n_samples=30_000)
    assert_cell_means(study, [1, 4, 9], (trait_of(study) - 5) ** 2)


@pytest.mark.parametrize("options", [{}, {"sibship_size": 2}])
def test_ld_decays_within_blocks_and_ends_between_them(options):
    study = simulate_study(ld=0.8, n_markers=25, n_samples=60_000, **options)
    index = np.arange(25)
    same_block = index[:, None] // 10 == index // 10
    expected = same_block * 0.8 ** np.abs(index[:, None] - index)
    np.testing.assert_allclose(np.corrcoef(calls_of(study)), expected, atol=0.025)
    np.testing.assert_array_equal(study.markers.chromosomes[:, None] == study.markers.chromosomes, same_block)
    assert set(np.diff(study.markers.base_pairs[:10])) == {5000}


def test_two_neighbours_tag_an_untyped_variant():
    study = simulate_study(cells=[0, 1, 2], cell_sds=0, ld=0.7, untyped=True, n_samples=40_000)
    assert study.causal_markers == ()
    correlations = np.sort(np.corrcoef(trait_of(study), calls_of(study))[0, 1:])
    np.testing.assert_allclose(correlations, [0] * 6 + [0.49, 0.49, 0.7, 0.7], atol=0.025)


def test_two_populations_differ_in_frequency_and_prevalence():
    options = {"distribution": "binary", "baseline": 0.2, "population_effect": np.log(4), "fst": 0.1}
    study = simulate_study("null", n_samples=4000, n_markers=3000, **options)
    second = (study.phenotypes["population"] == "pop2").to_numpy()
    assert study.covariates == ("population",)
    assert_mean(trait_of(study)[~second], 0.2)
    assert_mean(trait_of(study)[second], 0.5)
    p, q = (calls_of(study)[:, group].mean(axis=1) / 2 for group in (second, ~second))
    hudson_fst = ((p - q) ** 2).sum() / (p * (1 - q) + q * (1 - p)).sum()
    assert hudson_fst == pytest.approx(0.1, abs=0.012)


def test_siblings_share_half_their_alleles_and_a_family_effect():
    study = simulate_study(cells=[0, 1, 2], sibship_size=2, family_sd=1, n_samples=60_000)
    assert (study.family_ids[::2] == study.family_ids[1::2]).all()
    assert len(set(study.family_ids)) == 30_000
    for values in (*calls_of(study), trait_of(study) - causal_calls(study)[0]):
        assert np.corrcoef(values[::2], values[1::2])[0, 1] == pytest.approx(0.5, abs=0.025)


@pytest.mark.parametrize("where", ["all", "high_trait", "one_population"])
def test_calls_are_missing_where_asked(where):
    study = simulate_study(missing=0.2, missing_in=where, fst=0.05, n_samples=5000)
    affected = {
        "all": np.ones(5000, bool),
        "high_trait": trait_of(study) > trait_of(study).mean(),
        "one_population": (study.phenotypes["population"] == "pop2").to_numpy(),
    }[where]
    missing = calls_of(study) < 0
    assert_mean(missing[:, affected].ravel(), 0.2)
    assert not missing[:, ~affected].any()


@pytest.mark.parametrize("seed", range(5))
def test_calls_made_on_demand_equal_those_held_in_memory(monkeypatch, seed):
    monkeypatch.setattr(calls, "CHUNK_CALLS", 3000)
    options = {"n_samples": 100, "n_markers": 203, "seed": seed, "untyped": seed % 2 == 1, **EVERYTHING}
    held = calls_of(simulate_study(**options))
    monkeypatch.setattr(simulate, "MAX_CALLS_IN_MEMORY", 0)
    wanted = np.flatnonzero(np.random.default_rng(seed).random(203) < 0.2)
    np.testing.assert_array_equal(simulate_study(**options).genotypes.read(wanted), held[wanted])


def test_causal_calls_and_independence_hold_across_chunks(monkeypatch):
    monkeypatch.setattr(calls, "CHUNK_CALLS", 30_000)
    cells = np.arange(27.0).reshape(3, 3, 3)
    study = simulate_study(cells=cells, cell_sds=0, n_samples=10_000, n_markers=50)
    np.testing.assert_array_equal(trait_of(study), cells[tuple(causal_calls(study))])
    np.testing.assert_allclose(np.corrcoef(calls_of(study)), np.eye(50), atol=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "aditive_1"}, "Did you mean 'additive_1'"),
        ({"n_samples": 10.5}, "`n_samples` must be a whole number"),
        ({"n_samples": "many"}, "`n_samples` must be a whole number"),
        ({"n_markers": 10**9}, "`n_markers` must be a whole number from 1 to 10,000,000"),
        ({"seed": -1}, "`seed`"),
        ({"n_markers": 1}, "Raise `n_markers`"),
        ({"cells": [1, 2, 3, 4]}, "3 entries per marker"),
        ({"cells": []}, "is empty"),
        ({"cells": [[1, 2], [3, 4], [5, 6]]}, "give `exposure` too"),
        ({"cells": [[1, 2, 3], [4, 5, 6]], "exposure": 0.5}, "last axis holds the 2 levels"),
        ({"cells": [[1, 2, 3], [4]]}, "rows of equal length"),
        ({"cells": [1, np.nan, 3]}, "must be finite"),
        ({"cells": [1, 2, 3], "model": "null"}, "Leave out `model`"),
        ({"cells": [0.1, 0.5, 1.2], "distribution": "binary"}, "mean 1.2"),
        ({"frequencies": [0.1, 0.2, 0.3]}, "has 2 causal markers"),
        ({"model": "null", "frequencies": 0.2}, "Give `noise_frequencies`"),
        ({"ld": 0.5, "n_markers": 3}, "`ld` needs 2 blocks"),
        ({"frequencies": 40}, "`frequencies` must be from"),
        ({"separation": 1}, "`separation` applies only to"),
        ({"baseline": 0}, "would erase them"),
        ({"exposure": [0.5, 0.2]}, "add up to 0.7"),
        ({"exposure": []}, "is empty"),
        ({"case_fraction": 0.5}, "needs `distribution"),
        ({"model": "trigenic_binary", "sibship_size": 2}, "unrelated"),
        ({"family_sd": 1}, "Give `sibship_size`"),
        ({"cell_sds": 2, "distribution": "poisson"}, "normal or skewed"),
        ({"distribution": "poisson", "covariate_effects": 50}, "log scale"),
        ({"cells": [0, 0, 0], "distribution": "binary", "case_fraction": 0.5}, "Cases are too rare"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        simulate_study(**options)
