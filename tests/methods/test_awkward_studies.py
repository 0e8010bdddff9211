"""Studies in which a verdict or an effect could easily be wrong."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import pyfut
from tests.methods import studies

CALLS, NOISE = np.random.default_rng(1).binomial(2, 0.35, (900, 6)), studies.noise(1, 900)


def test_effects_that_multiply_add_on_the_log_scale():
    fit = pyfut.scan(CALLS, np.exp(0.7 * (CALLS[:, 0] + CALLS[:, 1]) + 0.15 * NOISE), permutations=0)
    assert (fit.interacting, fit.pairs[0].additive_on) == ("scale-dependent", "log")


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_a_strong_locus_has_the_effect_of_a_full_fit(family):
    rng, copies = np.random.default_rng(2), CALLS[:, 0]
    trait, model = {
        "gaussian": (2 * copies + NOISE, sm.families.Gaussian()),
        "binomial": (rng.binomial(1, 1 / (1 + np.exp(4 - 1.7 * copies))), sm.families.Binomial()),
        "poisson": (rng.poisson(np.exp(copies - 1.0)), sm.families.Poisson()),
    }[family]
    locus = pyfut.scan(CALLS, trait, family=family, permutations=0).loci[0]
    expected = sm.GLM(trait, sm.add_constant(copies), model).fit()
    assert locus.effect == pytest.approx(expected.params[1], rel=0.01)
    assert locus.std_error == pytest.approx(expected.bse[1], rel=0.08)


def test_the_carriers_of_a_rare_locus_are_no_outliers():
    calls = np.column_stack([np.arange(900) < 8, CALLS])
    fit = pyfut.scan(calls, NOISE + 10 * calls[:, 0], permutations=0)
    assert fit.loci[0].effect == pytest.approx(10, abs=1)
    assert max(group.trait_mean for group in fit.groups) == pytest.approx(10, abs=1)


@pytest.mark.parametrize("exposure", ["plots", "visits"])
def test_a_subject_s_own_response_is_not_credited_to_a_marker(exposure):
    rng, line = np.random.default_rng(3), np.arange(800) // 8
    place = np.arange(800) % 2 if exposure == "plots" else rng.normal(size=800)
    trait = rng.normal(size=100)[line] + 2 * rng.normal(size=100)[line] * place + rng.normal(size=800)
    calls = 2 * rng.integers(2, size=(100, 40))[line]
    fit = pyfut.scan(calls, trait, environment=place, permutations=0)
    assert len(fit.random_effects) > 1
    assert fit.gene_environment_p_value > 0.05


def test_repeats_are_recognised_whichever_calls_they_lack():
    rng, line = np.random.default_rng(4), np.arange(400) // 4
    calls = np.where(rng.random((400, 60)) < 0.02, np.nan, rng.binomial(2, 0.4, (100, 60))[line])
    fit = pyfut.scan(calls, rng.normal(size=100)[line] + NOISE[:400] / 2, permutations=0)
    assert (fit.n_subjects, fit.confirmed_factors) == (100, [])


def test_a_locus_is_listed_once_where_the_map_parts_it_from_its_proxy():
    calls, _, trait = studies.sibships(5, 120, 300)
    calls[:, 15] = np.where(np.arange(600) % 12, calls[:, 14], calls[:, 15])
    fit = pyfut.scan(calls, trait + calls[:, 14], permutations=0)
    assert fit.relatedness == "kinship"
    assert len({"snp15", "snp16"} & {locus.marker for locus in fit.loci}) == 1


def test_rare_markers_do_not_hide_that_too_few_are_common(tmp_path):
    calls, _, trait = studies.sibships(6, 15, 90, size=30)
    rare = (np.random.default_rng(6).random((450, 150)) < 0.005).astype(int)
    mixed = np.hstack([calls, rare])[:, np.random.default_rng(6).permutation(240)]
    fit = pyfut.scan(mixed, trait, all_markers=tmp_path / "markers.tsv")
    assert (fit.relatedness, fit.p_value, fit.loci, fit.confirmed_factors) == ("withheld", None, [], [])
    assert "no-tables" in fit.note_codes


def test_a_marker_that_follows_the_strata_is_not_confirmed():
    rng, site, smokes = np.random.default_rng(7), np.arange(900) % 4, np.arange(900) // 4 % 2
    frame = (
        pd.DataFrame(CALLS).add_prefix("snp").assign(snp2=rng.binomial(2, 0.1 + 0.25 * site), smokes=smokes)
    )
    fit = pyfut.forward_u(
        frame, NOISE + site + 2 * smokes, environment="smokes", strata=site, permutations=99
    )
    assert (set(fit.factors) >= {"smokes", "snp2"}, fit.confirmed_factors) == (True, ["smokes"])
