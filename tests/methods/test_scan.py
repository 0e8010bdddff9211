from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut.cohort.cohort import adjust, with_markers
from pyfut.cohort.options import SearchOptions
from pyfut.execution import Runner
from pyfut.inference.linkage import Linkage
from pyfut.inference.single_markers import damping
from pyfut.methods.combinations import Space
from pyfut.methods.scan import kernels, search
from pyfut.methods.scan.association import combined_statistics
from tests.methods import literal, studies


def cohort_of(data, trait, **options):
    options = SearchOptions(data, trait, **options)
    return with_markers(adjust(options), options)


def test_the_screen_agrees_with_regressions():
    frame = studies.table(1, 300, 18)
    frame["snp3"] = 2 * (frame.snp3 > 0)
    cohort = cohort_of(frame, "trait", environment="site")
    factors, draws = cohort.factors, cohort.trait.null.draws.standardised()
    scores = draws.observed
    scan = search.Scan(
        Space.of(factors),
        draws,
        damping(scores),
        factors.panel.counts,
        Linkage.of(factors),
    )
    with Runner(1) as runner:
        rows = search.shortlist(scan, runner, "pairs", 0.0)
    assert search.pairs_of(rows).tolist() == [list(pair) for pair in combinations(range(19), 2)]
    codes, damped, associations = factors.codes(np.arange(19)), scan.damping, []

    # The screen sums rounded scores, while the statistics that are permuted come from the exact ones.
    exact, scores = scores, scan.rounded.values[0] / scan.rounded.scales[0]
    assert np.linalg.norm(scores - exact) < 0.2

    def contrast(values, scores):
        return (values @ (scores - scores.mean())) ** 2 / (300 * values.var() + damped)

    for row, (first, second) in zip(rows, codes[search.pairs_of(rows)], strict=True):
        cells = 4 * first + second
        left_out = range(4) if second.max() == 3 else (0, 2)
        (joint, carriers), unrounded = (
            (
                np.sum(np.bincount(cells, some) ** 2 / (np.bincount(cells) + damped)),
                max(contrast((first != a) & (second != b), some) for a in (0, 2) for b in left_out),
            )
            for some in (scores, exact)
        )
        associations.append(unrounded)
        main = literal.explained(np.hstack([literal.dummies(first), literal.dummies(second)]), scores)
        rarer = [g > (g.mean() > 1) if g.max() < 3 else g for g in (first, second)]
        products = [(a - a.mean()) * (b - b.mean()) for a, b in ((first, second), rarer)]
        product = max((values @ scores) ** 2 / (300 * values.var()) for values in products)
        expected = {
            kernels.JOINT: joint,
            kernels.CARRIERS: carriers,
            kernels.R_SQUARED: np.corrcoef(first, second)[0, 1] ** 2,
            kernels.PRODUCT: product,
            kernels.INTERACTION: (joint - main) / (1 - joint / 300),
        }
        assert row[list(expected)] == pytest.approx(list(expected.values()), rel=1e-3, abs=0.01)
    singles = sorted(
        (
            max(
                contrast(coded, exact) - price
                for coded, price in ((g, 0), (g > 0, 2), (g > 1, 2), (g == 1, 3))
            )
            for g in codes[:18]
        ),
        reverse=True,
    )
    expected = [*np.cumsum(singles[:4]), *np.max(associations, axis=0)]
    for n_draws in (1, 70):
        found = search.statistics(scan, np.tile(exact, (n_draws, 1)))
        assert found == pytest.approx(np.tile(expected, (n_draws, 1)))


def test_the_smallest_p_value_ranks_rows():
    rows = np.random.default_rng(3).chisquare(2, (200, 3))
    smallest = (rows[None] >= rows[:, None]).sum(axis=1) * [1, 1.5, 2]
    smallest = smallest.min(axis=1)
    combined = combined_statistics(rows[0], rows[1:])
    assert (np.diff(smallest[np.argsort(-combined)]) >= 0).all()


def test_tells_interaction_from_main_effects():
    calls, noise = studies.genotypes(4, 1500, 40, 0.4), studies.noise(4, 1500)
    additive = pyfut.scan(calls, noise + calls[:, 3] + (calls[:, 30] > 0), permutations=99)
    assert (additive.p_value, additive.model, set(additive.factors)) == (
        0.01,
        "main effects",
        {"snp4", "snp31"},
    )
    assert additive.interaction_p_value > 0.05
    crossed = pyfut.scan(calls, noise + ((calls[:, 3] == 1) ^ (calls[:, 30] == 1)), permutations=99)
    best = crossed.pairs[0]
    assert (crossed.model, best.factors, best.changes_direction) == ("pair", ["snp4", "snp31"], True)
    assert crossed.interaction_p_value == best.p_value == pytest.approx(780 * best.unadjusted_p_value)
    assert best.ci_low < np.sign(best.effect) * 2 < best.ci_high
    one_way = pyfut.scan(calls, noise + 2 * ((calls[:, 3] > 0) & (calls[:, 30] > 0)), permutations=0).pairs[0]
    assert one_way.p_value < 1e-6
    assert not one_way.changes_direction


def test_scale_matters_for_a_count():
    calls = studies.genotypes(5, 3000, 3, 0.4)
    counts = np.random.default_rng(5).poisson(2.0 ** (calls[:, 0] + calls[:, 1]))
    fit = pyfut.scan(calls, counts, family="poisson", permutations=0)
    assert fit.scale == "log"
    assert fit.interaction_p_value > 0.05
    assert fit.additive_interaction_p_value < 1e-20


def test_linked_pairs_stand_apart_and_proxies_collapse():
    calls, noise = studies.genotypes(6, 1500, 6, 0.4), studies.noise(6, 1500)
    calls[100:, 1] = calls[100:, 0]
    fit = pyfut.scan(calls, noise + (calls[:, 0] == 1) * (calls[:, 5] == 1), permutations=0)
    assert [pair.factors for pair in fit.linked_pairs] == [["snp1", "snp2"]]
    assert (fit.pairs[0].factors, fit.pairs[0].proxies) == (["snp1", "snp6"], [["snp2", "snp6"]])
    assert ["snp2", "snp6"] not in [pair.factors for pair in fit.pairs]


def test_close_markers_are_linked_without_correlation():
    import pandas as pd

    calls = studies.genotypes(7, 1000, 3, 0.4)
    trait = studies.noise(7, 1000) + calls[:, 0] * calls[:, 1]
    positions = pd.DataFrame({"marker": ["snp1", "snp2", "snp3"], "chr": [1, 1, 2], "bp": [1000, 9000, 1000]})
    fit = pyfut.scan(calls, trait, map=positions, permutations=0)
    assert fit.linked_pairs[0].p_value < 1e-10
    assert fit.interaction_p_value > 0.05


def test_an_exposure_counts_only_through_a_marker():
    frame = studies.table(8, 1000)
    exposed = frame.site == "south"
    alone = pyfut.scan(
        frame,
        studies.noise(8, 1000) + 3 * exposed.to_numpy(),
        markers="snp*",
        environment="site",
        permutations=99,
    )
    assert alone.p_value > 0.05
    frame["trait"] = studies.noise(8, 1000) + exposed * (frame.snp5 - 1)
    fit = pyfut.scan(frame, "trait", environment="site", candidates="site", permutations=99)
    assert (fit.n_pairs, fit.pairs[0].factors, fit.pairs[0].kind) == (8, ["snp5", "site"], "gene-environment")
    assert fit.gene_environment_p_value == fit.pairs[0].set_p_value < 1e-6


def test_a_covariate_does_not_lend_its_interaction_to_an_exposure():
    frame = studies.table(9, 3000)
    frame["smokes"] = np.where(frame.age + 5 * studies.noise(10, 3000) > 50, "yes", "no")
    frame["trait"] = studies.noise(9, 3000) + 0.05 * frame.age * frame.snp1
    options = {"environment": "smokes", "permutations": 0}
    assert pyfut.scan(frame, "trait", **options).gene_environment_p_value < 1e-6
    assert pyfut.scan(frame, "trait", covariates="age", **options).gene_environment_p_value > 0.05


def test_screened_scan_is_analytic_and_says_so():
    frame = studies.table(10, 800, 60)
    fit = pyfut.scan(frame, "trait", screen=10)
    assert (fit.inference, fit.n_pairs, fit.pairs[0].factors) == ("analytic", 45, ["snp1", "snp2"])
    assert fit.p_value < 1e-6
    assert any("analytic" in note for note in fit.notes)


def test_the_model_does_not_depend_on_the_seed():
    frame = studies.table(11).assign(trait=studies.noise(11, 400))
    first, second = (pyfut.scan(frame, "trait", permutations=9, seed=seed) for seed in (1, 2))
    assert (first.factors, first.pairs) == (second.factors, second.pairs)


def test_undeclared_structure_is_found_and_corrected():
    study = pyfut.simulate_study("null", n_samples=400, n_markers=300, fst=0.1, population_effect=1.0)
    fit = pyfut.scan(study, "trait")
    assert pyfut.scan(study, "trait", kinship=False, permutations=0).inflation > 2 > 1.2 > fit.inflation
    assert (fit.relatedness_corrected, fit.inference) == (True, "analytic")
    assert fit.p_value > 0.05
    assert pyfut.scan(study, "trait", markers="snp1?").relatedness_corrected
    assert pyfut.forward_u(study, "trait", pcs=2, permutations=0).inflation < 1.4


def test_barley_height_is_additive(outside_data):
    path, positions = outside_data / "barley" / "barley.csv", outside_data / "barley" / "map.csv"
    fit = pyfut.scan(path, "height", map=positions)
    assert fit.p_value < 0.01
    assert fit.interaction_p_value > 0.05
    assert pyfut.scan(path, "height", markers=["MWG858", "BCD828"]).interaction_p_value > 0.05


def test_black_mice_interact_on_the_additive_scale(outside_data):
    mice = outside_data / "mice"
    fit = pyfut.scan(mice / "mice.bed", "black", pheno=mice / "mice.pheno.tsv", candidates="jfTRP_G")
    best = min(fit.pairs, key=lambda pair: pair.additive_p_value)
    assert {factor.chromosome for factor in fit.pair_details if factor.name in best.factors} == {"2", "4"}
    assert best.additive_p_value < 1e-10
    assert best.p_value > 0.05


def test_a_signal_in_one_region_is_not_taken_for_inflation():
    generator = np.random.default_rng(13)
    causal = generator.binomial(2, 0.4, (500, 1))
    region = np.where(generator.random((500, 300)) < 0.8, causal, generator.binomial(2, 0.4, (500, 300)))
    fit = pyfut.scan(region, studies.noise(13, 500) + causal[:, 0], permutations=99)
    assert (fit.p_value, fit.relatedness_corrected) == (0.01, False)


def test_a_marker_that_goes_with_a_continuous_exposure_does_not_inherit_its_effect():
    def study(seed):
        frame = studies.table(seed, 3000, 3)
        frame["dust"] = np.exp(0.4 * frame.snp1 + 0.7 * studies.noise(seed + 50, 3000))
        return frame.assign(trait=0.7 * frame.dust + studies.noise(seed, 3000))

    first, second = study(14), study(15)
    fit = pyfut.scan(first, "trait", markers="snp1", environment="dust", permutations=199)
    fixed = pyfut.gmdr(first, "trait", environment="dust", model=["snp1", "dust"], permutations=0)
    replications = fit.replicate(second), fixed.replicate(second, permutations=0)
    assert (
        min(
            fit.p_value, fit.interaction_p_value, replications[0].p_value, replications[1].interaction_p_value
        )
        > 0.01
    )


@pytest.mark.parametrize("inference", ["permutation", "analytic"])
def test_a_candidate_marker_is_paired_with_the_exposures(inference):
    calls, site = np.random.default_rng(0).binomial(2, 0.5, (400, 12)), np.arange(400) % 2
    frame = pd.DataFrame(calls).add_prefix("snp").assign(site=np.array(["a", "b"])[site])
    frame["trait"] = (calls[:, 3] - 1) * (2 * site - 1) + studies.noise(0, 400)
    options = {"environment": "site", "permutations": 99, "inference": inference}
    fit = pyfut.scan(frame, "trait", candidates="snp3", **options)
    assert fit.pairs[0].factors == ["snp3", "site"] and fit.interacting == "yes" and fit.p_value <= 0.05
    others = pyfut.scan(frame, "trait", candidates="snp4", **options)
    assert others.p_value > 0.05 and all("snp4" in pair.factors for pair in others.pairs)
