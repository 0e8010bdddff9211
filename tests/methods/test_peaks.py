"""Independent loci and pairs under linkage, their thresholds, and the complete tables."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import pyfut
from pyfut.inference.multiplicity import Multiplicity
from pyfut.methods.scan import contenders, screen
from tests.methods import studies
from tests.methods.test_scan import cohort_of

PLANTED = [(5, 25), (45, 65), (85, 105), (10, 110)]


def cross(seed, strength=0.45):
    calls, positions = studies.linked(seed, 900, 6, 20)
    centred = calls - 1.0
    trait = studies.noise(seed, 900) + centred[:, [5, 50, 90]] @ [1.5, 0.8, 0.4]
    return calls, positions, trait + strength * sum(centred[:, a] * centred[:, b] for a, b in PLANTED)


def significant(fit):
    return [pair for pair in fit.pairs if pair.p_value <= 0.05]


def test_every_peak_is_listed_once_whatever_top_is():
    calls, positions, trait = cross(1, 0.8)
    fit = pyfut.scan(calls, trait, map=positions, top=1, permutations=0)
    assert sorted(pair.chromosomes for pair in significant(fit)) == [
        list(c) for c in ("12", "16", "34", "56")
    ]
    assert all(pair.proxies and pair.q_value <= pair.p_value for pair in significant(fit))
    assert [locus.chromosome for locus in fit.loci if locus.p_value <= 0.05] == ["1", "3", "5"]
    assert fit.loci[0].effect == pytest.approx(1.5, abs=3 * fit.loci[0].std_error)
    assert np.corrcoef(fit.predict(calls).prediction, trait)[0, 1] ** 2 == pytest.approx(fit.r_squared)
    assert [term.factors for term in fit.terms if len(term.factors) > 1] == [
        p.factors for p in significant(fit)
    ]


@pytest.mark.parametrize("seed", range(4))
def test_the_screen_loses_no_significant_peak(seed, monkeypatch):
    calls, positions, trait = cross(seed)
    fast = pyfut.scan(calls, trait, map=positions, permutations=0)
    monkeypatch.setattr(screen, "floor_for", lambda *_: -np.inf)
    monkeypatch.setattr(contenders, "ALL_PAIRS_TESTED", 10**9)
    exact = pyfut.scan(calls, trait, map=positions, permutations=0)
    assert [pair.factors for pair in significant(fast)] == [pair.factors for pair in significant(exact)] != []


def test_the_effective_number_of_tests_matches_plain_null_scans():
    from scipy.special import chdtrc

    calls = studies.linked(2, 1000, 5, 40, 0.01)[0]
    factors = cohort_of(calls, studies.noise(2, 1000)).factors
    markers = np.flatnonzero(factors.panel.usable)
    effective = len(markers) * Multiplicity(factors, markers).shares(1, len(markers))[0]
    unit = (calls - calls.mean(axis=0)) / calls.std(axis=0) / np.sqrt(1000)
    smallest = chdtrc(1, ((np.random.default_rng(2).normal(size=(8000, 1000)) @ unit) ** 2).max(axis=1))
    assert effective < len(markers) / 3
    assert 0.04 < np.mean(smallest * effective <= 0.05) < 0.065


def test_replication_tests_the_pair_found_in_its_direction():
    def cohort(seed, sign):
        calls = np.random.default_rng(seed).binomial(2, 0.4, (1500, 6))
        return calls, studies.noise(seed, 1500) + calls[:, 0] + calls[:, 1] + sign * 0.5 * calls[
            :, 3
        ] * calls[:, 4]

    fit = pyfut.scan(*cohort(1, 1), permutations=0)
    same, reversed_ = (fit.replicate(*cohort(2, sign), permutations=0) for sign in (1, -1))
    assert [pair.factors for pair in same.pairs] == [["snp4", "snp5"]]
    assert same.interaction_p_value < 1e-6
    assert reversed_.interaction_p_value > 0.99


@pytest.mark.parametrize("method", [pyfut.forward_u, pyfut.gmdr])
def test_an_exposure_lends_no_credit_to_a_marker(method):
    frame = studies.table(3, 1000).assign(smokes=np.arange(1000) % 2)
    frame["trait"] = studies.noise(3, 1000) + 0.6 * frame.smokes
    fit = method(frame, "trait", markers="snp*", environment="smokes", permutations=99)
    assert (fit.p_value, fit.confirmed_factors) == (0.01, ["smokes"])


def test_the_complete_tables(tmp_path):
    frame = studies.table(4, 800).assign(smokes=np.arange(800) % 2)
    files = {name: tmp_path / f"{name}.tsv" for name in ("all_markers", "all_pairs")}
    fit = pyfut.scan(
        frame, "trait", markers="snp*", environment="smokes", permutations=0, pairs_below=1, **files
    )
    markers, pairs = (pd.read_csv(path, sep="\t") for path in files.values())
    assert (len(markers), len(pairs)) == (8, fit.n_pairs)
    design = sm.add_constant(frame[["snp3", "smokes"]])
    alone = sm.OLS(frame.trait, design).fit()
    crossed = sm.OLS(frame.trait, design.assign(both=frame.snp3 * frame.smokes)).fit()
    assert markers.effect[2] == pytest.approx(alone.params["snp3"], rel=1e-4)
    assert markers.p_value[2] == pytest.approx(alone.pvalues["snp3"], rel=0.05)
    assert markers.smokes_interaction_effect[2] == pytest.approx(crossed.params["both"], rel=1e-4)
    assert pairs.p_value.min() == pytest.approx(fit.pairs[0].unadjusted_p_value, rel=1e-3)
    with pytest.raises(pyfut.InputError, match="a file of their own"):
        pyfut.scan(frame, "trait", all_markers=files["all_pairs"], all_pairs=files["all_pairs"])


@pytest.mark.parametrize("is_cross", [True, False])
def test_the_ends_of_a_short_chromosome_are_unlinked_only_in_a_cross(is_cross):
    calls, positions = studies.linked(4, 500, 2, 50, 0.04)
    if not is_cross:
        calls[:, 1::5] = studies.genotypes(4, 500, 20)
    trait = 0.8 * (calls[:, 2] - 1) * (calls[:, 47] - 1) + studies.noise(4, 500)
    fit = pyfut.scan(calls, trait, map=positions.assign(bp=positions.bp // 1000), permutations=0)
    assert (fit.pairs if is_cross else fit.linked_pairs)[0].factors == ["snp3", "snp48"]
    assert fit.interacting == ("yes" if is_cross else "no")


def test_two_near_haplotype_blocks_are_no_cross():
    """One untyped variant, on the haplotype that holds both blocks' alleles, looks like their interaction."""
    generator, places = np.random.default_rng(0), np.arange(60)
    blocks = generator.random((2, 2, 1500)) < 0.35
    calls = (blocks[places // 30] ^ (generator.random((60, 2, 1500)) < 0.02)).sum(axis=1).T
    trait = 1.2 * blocks.all(axis=0).sum(axis=0) + studies.noise(0, 1500)
    positions = {
        "marker": [f"snp{j + 1}" for j in places],
        "chr": 1,
        "bp": 1 + 500 * places + places // 30 * 10**5,
    }
    fit = pyfut.scan(calls, trait, map=pd.DataFrame(positions), permutations=0, kinship=False)
    assert fit.interacting == "no" and fit.linked_pairs[0].p_value < 0.001
