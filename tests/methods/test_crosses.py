"""In a cross with a map, missing calls come from the markers beside them."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.stats import gengamma, nbinom, norm

import pyfut
from pyfut.cohort.chain import Chain, distances_to_typed, fitted_reach
from pyfut.cohort.crosses import FlankingMarkers
from pyfut.inference.loci import genotype_columns, marker_tests
from pyfut.inference.selective_typing import Mixture
from pyfut.inference.term_tests import interaction_tests
from pyfut.study import ArrayGenotypes, Markers, Study
from tests.methods import studies
from tests.methods.test_dosages import cohort_of

DESIGNS = {"f2": (1, 1), "bc": (1, 0), "dh": (2, 0)}


def bred(seed, design="f2", n_subjects=200, n_chromosomes=4, per_chromosome=6, spacing=10.0):
    """Calls as (markers, subjects), and their map."""
    switching = np.append(0.5, np.full(per_chromosome - 1, (1 - np.exp(-spacing / 50)) / 2))[:, None]
    switches = (
        np.random.default_rng([seed, 6]).random((2, n_chromosomes, per_chromosome, n_subjects)) < switching
    )
    calls = np.tensordot(DESIGNS[design], switches.cumsum(axis=2) % 2, 1).reshape(-1, n_subjects)
    chromosomes, places = np.divmod(np.arange(len(calls)), per_chromosome)
    markers = Markers.unmapped([f"m{at}" for at in range(len(calls))])
    return calls, replace(
        markers, chromosomes=(chromosomes + 1).astype(str).astype(object), centimorgans=spacing * places
    )


def study_of(calls, markers, trait=0.0, **fields):
    ids = np.array([f"s{at}" for at in range(calls.shape[1])], object)
    phenotypes = pd.DataFrame({"y": trait}, pd.RangeIndex(len(ids)))
    return Study(ArrayGenotypes(calls.astype(np.int8)), markers, phenotypes, ids, **fields)


def thinned(calls, share=0.3):
    return np.where(np.random.default_rng(0).random(calls.shape) < share, -1, calls)


def typed_by_trait(calls, trait, tails="both"):
    """A third of the subjects are typed, and everyone at each twelfth marker."""
    rank = pd.Series(trait).rank(pct=True).to_numpy()
    is_typed = (
        np.abs(rank - 0.5) > 1 / 3 if tails == "both" else (rank > 0.75) | (np.arange(len(rank)) % 10 == 0)
    )
    return np.where(is_typed | (np.arange(len(calls)) % 12 == 5)[:, None], calls, -1)


def completed(study):
    return FlankingMarkers(study).completing(study).genotypes.load(np.arange(study.n_markers))


@pytest.mark.parametrize("design", DESIGNS)
def test_the_chain_agrees_with_counting_every_pair_of_gametes(design):
    positions, calls = np.array([0, 8, 30, 30.5, 55]), thinned(bred(0, design, 12, 1, 5, 2)[0], 0.5)
    fractions, gametes = (1 - np.exp(-np.diff(positions) / 50)) / 2, np.array(list(product((0, 1), repeat=5)))
    chances = np.where(np.diff(gametes), fractions, 1 - fractions).prod(axis=1) / 2
    paths = (DESIGNS[design][0] * gametes[:, None] + DESIGNS[design][1] * gametes).reshape(-1, 5)
    states, prior = paths[..., None] == np.arange(3), np.outer(chances, chances).ravel()
    likelihoods = np.where(calls < 0, 1, np.where(paths[..., None] == calls, 1 - 1e-4, 5e-5)).prod(axis=1)
    expected = np.einsum("p,ps,pmg->mgs", prior, likelihoods, states) / (prior @ likelihoods)

    copies = np.tile(calls, 2000)
    uniforms = np.random.default_rng(0).random(copies.shape)
    found, drawn = Chain(prior @ states[:, 0], 50).posterior(copies, positions, uniforms)
    np.testing.assert_allclose(found[..., :12], expected, atol=1e-9)
    together = np.einsum("p,ps->s", prior * (paths[:, 0] == paths[:, 1]), likelihoods) / (prior @ likelihoods)
    drawn = drawn.reshape(5, 2000, 12)
    np.testing.assert_allclose((drawn[0] == drawn[1]).mean(axis=0), together, atol=0.045)
    np.testing.assert_allclose(drawn.mean(axis=1), np.arange(3) @ expected, atol=0.09)


def test_distances_to_the_nearest_call():
    calls = np.array([[0, -1, -1], [-1, -1, -1], [-1, 1, -1], [2, -1, -1]])
    found = distances_to_typed(calls, np.array([0.0, 4, 9, 10]))
    assert found.T.tolist() == [[0, 4, 1, 0], [9, 5, 0, 1], [np.inf] * 4]


@pytest.mark.parametrize("unit", [0.01, 1, 1e6])
def test_the_reach_is_fitted_in_the_maps_own_unit(unit):
    calls, markers = bred(1, "f2", 1000, 1, 20)
    assert fitted_reach([(thinned(calls), markers.centimorgans * unit)]) == pytest.approx(50 * unit, 0.1)


@pytest.mark.parametrize("design", DESIGNS)
def test_the_probabilities_are_calibrated_whichever_allele_is_counted(design):
    truth, markers = bred(2, design, 600)
    calls, is_flipped = thinned(truth), np.random.default_rng(1).random(24) < 0.5
    study, is_missing = study_of(calls, markers), calls < 0
    found = completed(study)
    assert (found.expected[~is_missing] == truth[~is_missing]).all() and set(found.calls.flat) == set(
        truth.flat
    )
    assert np.polyfit(found.expected[is_missing], truth[is_missing], 1)[0] == pytest.approx(1, abs=0.05)
    assert np.corrcoef(found.expected[is_missing], truth[is_missing])[0, 1] > 0.75
    turned = completed(replace(study, genotypes=study.genotypes.flipped(is_flipped))).flipped(is_flipped)
    np.testing.assert_allclose(turned.probabilities(), found.probabilities(), atol=2e-6)
    assert (turned.calls == found.calls).all()


def test_a_marker_typed_in_recombinants_alone_keeps_its_founders():
    truth, markers = bred(3, "bc", 400)
    calls = truth.copy()
    calls[2] = np.where((truth[1] != truth[3]) & (truth[2] == truth[3]), truth[2], -1)
    assert np.corrcoef(completed(study_of(calls, markers)).expected[2], truth[2])[0, 1] > 0.8


@pytest.mark.parametrize("seed", range(4))
def test_a_male_is_never_heterozygous_on_x(seed):
    truth, markers = bred(seed, "bc")
    sex, markers.chromosomes[-6:] = 1.0 + np.arange(200) % 2, "X"
    truth[-6:, sex == 1] *= 2
    found = completed(study_of(thinned(truth), markers, sex=sex))
    chances = found.probabilities()[-6:]
    assert (np.take_along_axis(chances, found.calls[-6:, None], axis=1) > 0).all()
    assert not chances[:, 1, sex == 1].any() and not chances[:, 2, sex == 2].any()


def test_what_is_taken_for_a_cross():
    def is_cross(calls, markers, **fields):
        return FlankingMarkers(study_of(thinned(calls, 0.05), markers, **fields)).is_cross()

    calls, markers = bred(5)
    unplaced = replace(markers, centimorgans=np.full(24, np.nan))
    assert is_cross(calls, markers) and is_cross(
        calls, replace(unplaced, base_pairs=2e6 * markers.centimorgans)
    )
    assert not is_cross(calls, unplaced)
    assert not is_cross(calls, replace(unplaced, base_pairs=500 * markers.centimorgans))
    assert not is_cross(studies.genotypes(0, 200, 24, 0.45).T, markers)
    assert not is_cross(bred(6, "bc")[0] * bred(7, "bc")[0] + bred(8, "bc")[0] * bred(9, "bc")[0], markers)
    sparse = bred(5, n_chromosomes=1, per_chromosome=3)
    assert not is_cross(*sparse) and is_cross(*sparse, cross="f2")


@pytest.mark.parametrize(
    ("name", "positions", "expected"),
    [
        ("barley/barley.csv", "barley/map.csv", True),
        ("formats/rqtl/listeria.csv", None, True),
        ("mice/mice.bed", None, False),
        ("maize/mdp_numeric.txt", "maize/mdp_SNP_information.txt", False),
    ],
)
def test_published_crosses_and_panels(outside_data, name, positions, expected):
    study = pyfut.read(outside_data / name, map=positions and outside_data / positions)
    assert FlankingMarkers(study).is_cross() == expected


def test_selective_typing_drops_no_marker_and_no_seed_or_order_changes_a_test():
    truth, markers = bred(6, "bc", 300)
    trait = 2.5 * truth[2] * truth[8] + studies.noise(6, 300)
    study = study_of(typed_by_trait(truth, trait), markers, trait)
    fit = pyfut.scan(study, "y", permutations=0, threads=1)
    assert (fit.n_markers, fit.left_out.drawn_calls, fit.pairs[0].factors) == (24, 0, ["m2", "m8"])
    assert fit.interacting != "no" and "flanking-markers" in fit.note_codes
    shuffled = study.take_subjects(np.random.default_rng(0).permutation(300))
    assert studies.findings(pyfut.scan(shuffled, "y", permutations=0, seed=9, threads=2)) == studies.findings(
        fit
    )
    assert fit.replicate(study, permutations=0).interacting != "no"


def test_markers_that_are_not_searched_and_repeated_records_change_no_probability():
    truth, markers = bred(7)
    study = study_of(thinned(truth), markers, studies.noise(7, 200))
    whole, alone = (cohort_of(study, markers=names).factors for names in (None, "m3"))
    assert (whole.probabilities(3) == alone.probabilities(0)).all()
    twice = completed(study.take_subjects(np.arange(400) // 2))
    assert (twice.expected[:, 1::2] == completed(study).expected).all()


def test_the_likelihood_ratio_is_that_of_the_mixture():
    generator = np.random.default_rng(0)
    prior, trait = generator.dirichlet([0.3] * 3, 80).T, generator.normal(size=80)
    trait += prior[2] * 2
    columns = np.broadcast_to(np.vander(np.arange(3.0), 3, True)[..., None], (3, 3, 80))

    def deviance(values):
        means = values[1:] @ columns[:, : len(values) - 1]
        return -2 * np.log((prior * norm.pdf(trait, means, np.exp(values[0]))).sum(axis=0)).sum()

    least = [minimize(deviance, np.zeros(size)).fun for size in (3, 4)]
    assert Mixture().likelihood_ratios(trait, prior, columns[:, :2], [columns[:, 2:]]) == pytest.approx(
        least[0] - least[1], abs=1e-3
    )


@pytest.mark.parametrize(("design", "tails"), [("f2", "both"), ("bc", "upper"), ("f2", "cases")])
def test_tests_keep_their_level_beside_large_loci_under_selective_typing(design, tails):
    pairs, singles = [], []
    for seed in range(40):
        truth, markers = bred(seed, design, 300)
        trait = 0.7 * (truth[2] + truth[8]) / truth[2].std() + studies.noise(seed, 300)
        trait = 1.0 * (trait > np.quantile(trait, 0.8)) if tails == "cases" else trait
        cohort = cohort_of(study_of(typed_by_trait(truth, trait, tails), markers, trait, cross=design))
        regression = cohort.trait.null.given(genotype_columns(cohort.factors, [2, 8])).regression
        pairs.append(interaction_tests(cohort, regression, np.array([[2, 8]]), 1).log_p.min())
        singles += list(
            marker_tests(cohort.factors, cohort.trait.null.regression, np.array([13, 21])).z[:, 0]
        )
    # Each limit has a chance of about 0.001.
    assert (np.array(pairs) < np.log(0.05)).sum() < 8 and np.mean(np.square(singles)) < 1.56


@pytest.mark.parametrize("is_multiplicative", [False, True])
@pytest.mark.parametrize("family", ["negbin", "gamma"])
def test_the_mixtures_of_counts_and_gamma_traits(family, is_multiplicative):
    generator = np.random.default_rng(1)
    prior = generator.dirichlet([0.3] * 3, 150).T
    means = np.array([3.0, 9, 6])[(generator.random(150) > prior.cumsum(axis=0)).sum(axis=0)]
    trait = generator.gamma(4, means / 4)
    trait = trait if family == "gamma" else generator.poisson(trait) * (generator.random(150) > 0.2) * 1.0
    columns = np.broadcast_to(np.vander(np.arange(3.0), 3, True)[..., None], (3, 3, 150))

    def deviance(values):
        (k, other), mean = np.exp(values[:2]), values[2:] @ columns[:, : len(values) - 2]
        mean = np.exp(1 + mean) if is_multiplicative else np.abs(3 + mean)
        if family == "gamma":
            chances = gengamma.pdf(trait, k, other, scale=mean / k ** (1 / other))
        else:
            chances = (nbinom.pmf(trait, k, k / (k + mean)) + other * (trait == 0)) / (1 + other)
        return -2 * np.log((prior * chances).sum(axis=0)).sum()

    least = [minimize(deviance, np.full(size, 0.5)).fun for size in (4, 5)]
    regression = cohort_of(study_of(*bred(0, n_subjects=150), trait), family=family).trait.null.regression
    mixture = Mixture.of(regression.on_each_scale()[not is_multiplicative])
    found = mixture.likelihood_ratios(trait, prior, columns[:, :2], [columns[:, 2:]])
    assert found == pytest.approx(least[0] - least[1], abs=0.005)


@pytest.mark.parametrize("family", ["poisson", "gamma"])
def test_selective_typing_invents_no_pair_for_a_count_or_gamma_trait(family):
    n_false = 0
    for seed in range(8):
        (truth, markers), generator = bred(seed, "f2", 300, 2), np.random.default_rng(seed)
        means = np.exp(0.5 + 0.5 * (truth[2] + truth[8]))
        trait = 1.0 * generator.poisson(means) if family == "poisson" else generator.gamma(4, means / 4)
        cohort = cohort_of(study_of(typed_by_trait(truth, trait), markers, trait, cross="f2"), family=family)
        regression = cohort.trait.null.given(genotype_columns(cohort.factors, [2, 8])).regression
        n_false += interaction_tests(cohort, regression, np.array([[2, 8]]), 1).log_p.min() < np.log(0.05)
    assert n_false < 4  # a chance of 0.0004


def test_selective_typing_invents_no_loci_beside_a_true_one():
    n_false = 0
    for seed in range(10):
        truth, markers = bred(seed, "f2", 300, 12, 8)
        trait = 0.8 * truth[2] + studies.noise(seed, 300)
        fit = pyfut.scan(
            study_of(typed_by_trait(truth, trait), markers, trait), "y", screen=2, permutations=0
        )
        assert fit.loci[0].chromosome == "1"
        n_false += sum(locus.p_value < 0.05 for locus in fit.loci[1:])
    assert n_false < 4  # a chance of 0.002
