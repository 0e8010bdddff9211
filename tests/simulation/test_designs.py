"""Each design's generator against the model that it states."""

import subprocess

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import pyfut
from pyfut import InputError, simulate_study
from pyfut.simulation import calls, simulate
from tests.simulation.helpers import assert_mean, calls_of, causal_calls, trait_of

TRIOS = {"odds_ratios": 2, "frequencies": 0.3, "prevalence": 0.001, "parents": True, "affected_children": 1}


def assert_slopes(fit, expected):
    assert (np.abs(fit.params[-len(expected) :] - expected) < 4 * fit.bse[-len(expected) :]).all()


def design(*columns):
    return sm.add_constant(np.column_stack(columns).astype(float))


def test_released_seeds_give_the_same_studies():
    def checksums(study):
        return (int(calls_of(study) @ np.arange(100) @ np.arange(10)), int(trait_of(study) @ np.arange(100)))

    study = simulate_study("trigenic_binary", n_samples=100, seed=3, ld=0.5, fst=0.1, exposure=0.3)
    assert checksums(study) == (206898, 2557)
    study = simulate_study(n_samples=100, seed=3, ld=0.5, sibship_size=3, family_sd=1, missing=0.1)
    assert checksums(study) == (103487, 5855)


def test_cases_and_controls_have_the_stated_odds_ratios():
    study = simulate_study(
        odds_ratios=[1.3, 2],
        coding=["additive", "recessive"],
        frequencies=[0.3, 0.5],
        exposure=0.4,
        exposure_ratio=1.5,
        interaction_ratio=[0.7, 1.4, 1, 1.6],
        covariate_effects=0.3,
        prevalence=0.002,
        n_cases=8000,
        n_controls=12_000,
    )
    (a, b), (e, x) = causal_calls(study), study.phenotypes[["exposure", "covariate"]].to_numpy().T
    b = b == 2
    assert (trait_of(study).sum(), study.n_samples) == (8000, 20_000)
    fit = sm.Logit(trait_of(study), design(a, b, e, a * b, a * e, b * e, a * b * e, x)).fit(disp=0)
    assert_slopes(fit, [*np.log([1.3, 2, 1.5, 0.7, 1.4, 1, 1.6]), 0.3])


def test_common_diseases_leave_controls_short_of_the_risk_allele():
    stated = {"odds_ratios": 3, "coding": "dominant", "prevalence": 0.4, "frequencies": 0.3}
    population, sample = simulate_study(n_samples=50_000, **stated), simulate_study(n_cases=20_000, **stated)
    for status in (0, 1):
        carriers = [causal_calls(one)[0][trait_of(one) == status] > 0 for one in (population, sample)]
        assert carriers[0].mean() == pytest.approx(carriers[1].mean(), abs=0.02)


@pytest.mark.parametrize(
    "options",
    [
        {"odds_ratios": [2, 3], "interaction_ratio": 2, "covariate_effects": 1},
        {"odds_ratios": 2, "fst": 0.2, "population_effect": 1.5, "sibship_size": 2, "family_sd": 0.5},
        {"odds_ratios": [4, 4], "gene_size": 5, "causal_per_gene": 3, "ld": 0.5},
        {"model": "threshold_1"},
    ],
)
def test_the_prevalence_is_that_of_the_population(options):
    assert_mean(trait_of(simulate_study(prevalence=0.15, n_samples=30_000, **options)), 0.15)


def test_effects_with_a_continuous_exposure():
    study = simulate_study(
        effects=0.2, continuous_exposure=True, exposure_effect=0.5, interaction_effect=0.3, n_samples=20_000
    )
    [a], e = causal_calls(study), study.phenotypes["exposure"]
    assert_mean(e**2, 1)
    assert_slopes(sm.OLS(trait_of(study), design(a, e, a * e)).fit(), [0.2, 0.5, 0.3])


def test_the_three_way_model_leaves_no_pair_an_effect():
    study = simulate_study("three_way", n_samples=40_000)
    (a, b, c), trait = causal_calls(study), trait_of(study)
    for cell in range(9):
        assert_mean(trait[3 * a + b == cell], 0.175)
    assert_mean(trait[(a + b + c) % 2 == 1], 0.35)


def test_times_grades_and_classes_follow_rs_models(needs_r, tmp_path):
    shared = {"n_samples": 6000, "n_markers": 2, "covariate_effects": 0.5}
    ratios = {"odds_ratios": [1.5, 0.8], "interaction_ratio": 1.4}
    studies = {
        "cox": simulate_study(
            hazard_ratios=[1.5, 0.8], interaction_ratio=1.4, censored=0.7, censoring_effect=1, **shared
        ),
        "polr": simulate_study(family="ordinal", **ratios, **shared),
        "multinom": simulate_study(family="multinomial", loadings=[1, -0.5], **ratios, **shared),
    }
    for name, study in studies.items():
        a, b = causal_calls(study)
        study.phenotypes.assign(a=a, b=b).to_csv(tmp_path / name)
    script = """
    show <- function(fit, at) cat(c(t(coef(fit)))[at], sqrt(diag(vcov(fit)))[at], "\n")
    show(survival::coxph(survival::Surv(trait, event) ~ covariate + a * b, read.csv("cox")), 1:4)
    show(survival::coxph(survival::Surv(trait, 1 - event) ~ covariate + a * b, read.csv("cox")), 1:4)
    show(MASS::polr(factor(trait) ~ covariate + a * b, read.csv("polr"), Hess = TRUE), 1:4)
    classes <- nnet::multinom(trait ~ covariate + a * b, read.csv("multinom"), trace = FALSE)
    show(classes, 2:5)
    show(classes, 7:10)
    """
    printed = subprocess.check_output(["Rscript", "-e", script], cwd=tmp_path, text=True)
    estimates, errors = np.hsplit(np.loadtxt(printed.splitlines()), 2)
    stated = np.log([1.5, 0.8, 1.4])
    expected = [[0.5, *stated], [1, 0, 0, 0], [0.5, *stated], [0.5, *stated], [0.5, *stated * -0.5]]
    assert (np.abs(estimates - expected) < 4 * errors).all()


@pytest.mark.parametrize("censored", [0, 0.3, 0.7])
def test_the_share_censored_and_ties(censored):
    options = {"hazard_ratios": 2, "covariate_effects": 1, "censoring_effect": -1, "censored": censored}
    exact, tied = (simulate_study(n_samples=10_000, time_step=step, **options) for step in (0, 0.25))
    assert (exact.event, exact.covariates) == ("event", ("covariate",))
    assert_mean(exact.phenotypes["event"], 1 - censored)
    assert len(set(trait_of(exact))) == 10_000
    np.testing.assert_array_equal(trait_of(tied), np.ceil(4 * trait_of(exact)) / 4)


@pytest.mark.parametrize("family", ["ordinal", "multinomial"])
def test_grades_and_classes_have_their_shares(family):
    shares = [0.6, 0.25, 0.13, 0.02]
    trait = simulate_study(family=family, odds_ratios=3, shares=shares, n_samples=20_000).phenotypes["trait"]
    assert trait.cat.ordered == (family == "ordinal")
    for code, share in enumerate(shares):
        assert_mean(trait.cat.codes == code, share)


def test_traits_share_an_effect_by_their_loadings():
    study = simulate_study(
        effects=0.5, n_traits=3, loadings=[1, 0, -2], trait_correlation=0.8, n_samples=20_000
    )
    assert (study.traits, study.covariates) == (("trait1", "trait2", "trait3"), ())
    noise = study.phenotypes.to_numpy().T - np.outer([0.5, 0, -1], causal_calls(study)[0])
    np.testing.assert_allclose(np.cov(noise), 0.8 + 0.2 * np.eye(3), atol=0.05)


def family_calls(study):
    """Of the children, their fathers and their mothers."""
    children = np.flatnonzero(study.parents[:, 0] != "0")
    rows = pd.Index(study.ids).get_indexer(study.parents[children].ravel()).reshape(-1, 2).T
    assert (study.family_ids[rows] == study.family_ids[children]).all()
    assert (study.sex[rows].T == [1, 2]).all()
    return calls_of(study)[:, [children, *rows]].swapaxes(0, 1)


@pytest.mark.parametrize(
    "options",
    [
        {"model": "null", "parents": True, "sibship_size": 3},
        TRIOS | {"odds_ratios": 1, "fst": 0.2, "population_effect": 2, "ld": 0.6},
        TRIOS | {"odds_ratios": 1, "gene_size": 5, "causal_per_gene": 2, "sibship_size": 2},
    ],
)
def test_families_keep_mendels_laws(options):
    child, father, mother = family_calls(simulate_study(n_samples=6000, **options))
    assert child.shape == (10, 6000)
    assert (child >= father // 2 + mother // 2).all()
    assert (child <= (father + 1) // 2 + (mother + 1) // 2).all()
    for excess in child - (father + mother) / 2:
        assert_mean(excess, 0)


def test_an_affected_child_gets_the_risk_allele_by_its_odds_ratio():
    study = simulate_study(n_samples=8000, n_markers=1, **TRIOS | {"sibship_size": 2})
    child, father, mother = family_calls(study)[:, 0]
    assert trait_of(study)[:8000:2].all()
    assert trait_of(study)[1:8000:2].mean() < 0.01
    passed, has_one = child - father // 2 - mother // 2, father % 2 + mother % 2 == 1
    assert_mean(passed[::2][has_one[::2]], 2 / 3)
    assert_mean(passed[1::2][has_one[1::2]], 1 / 2)


def test_affected_pairs_come_from_the_riskier_population():
    study = simulate_study(
        "null",
        prevalence=0.001,
        population_effect=np.log(2),
        sibship_size=2,
        affected_children=2,
        n_samples=4000,
    )
    assert study.parents is None
    assert trait_of(study).all()
    assert_mean((study.phenotypes["population"] == "pop2")[::2], 4 / 5)


def test_an_effect_is_spread_over_the_pairs_of_two_genes():
    genes = {"gene_size": 12, "causal_per_gene": 3, "n_markers": 40, "ld": 0.7}
    study = simulate_study(effects=[0, 0], interaction_effect=2, n_samples=20_000, **genes)
    assert [len(markers) for markers in study.sets.values()] == [12, 12, 12, 4]
    assert set(study.causal_markers[:3]) < set(study.sets[study.causal_sets[0]])
    first, second = causal_calls(study).reshape(2, 3, -1).mean(axis=1)
    assert_mean((trait_of(study) - 1 - 2 * first * second) ** 2, 1)
    index, genes = np.arange(40), np.array(study.genes)
    expected = (genes[:, None] == genes) * 0.7 ** np.abs(index[:, None] - index)
    np.testing.assert_allclose(np.corrcoef(calls_of(study)), expected, atol=0.04)


def test_families_calls_made_on_demand_equal_those_held(monkeypatch):
    monkeypatch.setattr(calls, "CHUNK_CALLS", 3000)
    options = TRIOS | {
        "n_samples": 50,
        "n_markers": 100,
        "gene_size": 5,
        "causal_per_gene": 2,
        "missing": 0.1,
    }
    held = calls_of(simulate_study(**options))
    monkeypatch.setattr(simulate, "MAX_CALLS_IN_MEMORY", 0)
    np.testing.assert_array_equal(simulate_study(**options).genotypes.read(np.arange(3, 100, 7)), held[3::7])


@pytest.mark.parametrize("name", ["trios.bed", "trios.ped"])
def test_files_hold_the_pedigree_and_the_genes(tmp_path, name):
    study = simulate_study(
        n_samples=60, n_markers=120, gene_size=4, missing=0.05, out=tmp_path / name, **TRIOS
    )
    read = pyfut.read(tmp_path / name, pheno=tmp_path / "trios.phe")
    for field in ("ids", "parents", "sex", "family_ids"):
        np.testing.assert_array_equal(getattr(read, field), getattr(study, field))
    np.testing.assert_array_equal(trait_of(read), trait_of(study))
    coded = np.maximum(calls_of(read), -1)
    is_turned = (read.markers.counted != study.markers.counted)[:, None] & (coded >= 0)
    np.testing.assert_array_equal(np.where(is_turned, 2 - coded, coded), calls_of(study))
    markers, ranges = read.markers, pd.read_csv(tmp_path / "trios.ranges", sep="\t", header=None)
    found = {
        gene: tuple(
            markers.names[(markers.chromosomes == str(on)) & pd.Series(markers.base_pairs).between(*ends)]
        )
        for on, *ends, gene in ranges.itertuples(index=False)
    }
    assert found == study.sets


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"odds_ratios": 2, "model": "null"}, "Leave out `model`"),
        ({"odds_ratios": -1}, "`odds_ratios` must be from"),
        ({"odds_ratios": [1.1] * 9}, "up to 8 markers"),
        ({"odds_ratios": 2, "interaction_ratio": 2}, "needs two factors"),
        ({"odds_ratios": [2, 2], "interaction_ratio": [2, 2]}, "1 product, not 2"),
        ({"odds_ratios": 2, "coding": ["dominant"] * 2}, "`coding` holds 2"),
        ({"odds_ratios": 2, "distribution": "normal"}, 'needs `distribution="binary"`'),
        ({"odds_ratios": 2, "family": "cox"}, "the trait is survival"),
        ({"odds_ratios": 2, "prevalence": 0.1, "baseline": 0.1}, "sets the `baseline`"),
        ({"effects": [1, 1], "interaction_ratio": 2}, "give `interaction_effect`"),
        ({"interaction_ratio": 2}, "needs each marker's own"),
        ({"exposure_ratio": 2, "odds_ratios": 2}, "needs `exposure`"),
        ({"exposure_ratio": 2, "exposure": 0.5}, "the trait is normal"),
        ({"cells": [0.1, 0.2, 0.3], "prevalence": 0.1}, "Leave out `prevalence`"),
        ({"n_cases": 100, "n_samples": 500}, "Leave out `n_samples`"),
        ({"n_controls": 100}, "needs `n_cases`"),
        ({"n_cases": 100, "parents": True}, "`affected_children`"),
        ({"affected_children": 1}, "Give `parents`"),
        ({"affected_children": 1, "sibship_size": 3}, "multiple of 3"),
        ({"censored": 0.5}, 'needs `distribution="survival"`'),
        ({"family": "cox", "censoring_effect": 1}, "needs a covariate"),
        ({"family": "cox", "distribution": "binary"}, "times to an event"),
        ({"family": "ordinal", "shares": [0.5, 0.2]}, "add up to 0.7"),
        ({"family": "ordinal", "shares": 0.995}, "two or more"),
        ({"family": "multinomial", "loadings": 1}, "needs 2 numbers"),
        ({"n_traits": 3, "trait_correlation": -0.6}, "negatively"),
        ({"gene_size": 8}, "need 16 markers"),
        ({"causal_per_gene": 2}, "Raise `gene_size`"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        simulate_study(**options)
