from itertools import combinations

import numpy as np
import pytest

import pyfut
from pyfut.cohort.cohort import adjust, with_markers
from pyfut.inference.multiplicity import Multiplicity
from pyfut.inference.triple_tests import triple_tests
from pyfut.methods.scan.options import ScanOptions
from pyfut.methods.scan.plan import Plan
from pyfut.methods.scan.triples import screen
from pyfut.methods.scan.triples.kernels import CELLS, DF, PRODUCT
from pyfut.methods.scan.triples.plan import TriplePlan
from tests.methods import studies
from tests.methods.test_scan import cohort_of

QUICK = {"permutations": 0, "top": 1, "threads": 1, "orders": 3}


def planned(*data, **options):
    options = ScanOptions(*data, **QUICK | options)
    cohort = with_markers(adjust(options, isolates_markers=True), options)
    return cohort, TriplePlan.of(Plan.of(cohort, options))


def parity(seed):
    frame = studies.table(seed, 600, 6)
    calls = np.random.default_rng(seed).binomial(2, 0.5, (3, 600))
    trait = calls.sum(axis=0) % 2 + 0.03 * frame.age + studies.noise(seed, 600)
    return frame.assign(snp2=calls[0], snp4=calls[1], snp5=calls[2], trait=trait)


def cell_means(values, *codes):
    cells = np.unique(np.column_stack(codes), axis=0, return_inverse=True)[1]
    return (np.bincount(cells, values) / np.bincount(cells))[cells]


@pytest.mark.parametrize("candidates", [None, ["snp2", "snp18"], ["site"], ["snp3", "dose"]])
def test_the_screen_covers_each_triple_and_bounds_its_exact_fit(candidates):
    frame = studies.table(1, 900, 18)
    cohort, plan = planned(frame, "trait", environment=["site", "dose"], candidates=candidates)
    scores, factors = studies.noise(2, 900), cohort.factors
    sweep = screen.TripleScreen.of(plan, scores)
    sweep = screen.TripleScreen(sweep.space, scores, sweep.n_present, sweep.codings, level=1.0)
    parts = [screen.statistics_in_job(sweep, job) for _, job in plan.jobs()]
    triples, found = (np.vstack(one) for one in zip(*parts, strict=True))
    named = set(factors.numbers(candidates, "") or range(20))
    wanted = {triple for triple in combinations(range(20), 3) if triple[1] < 18 and named & set(triple)}
    assert set(map(tuple, triples.tolist())) == wanted and plan.n_triples == len(wanted)
    for row in range(0, len(triples), len(triples) // 6):
        codes = factors.codes(triples[row]).astype(int)
        pairs = np.hstack([np.eye(25)[5 * one + other] for one, other in combinations(codes, 2)])
        fitted, _, rank, _ = np.linalg.lstsq(pairs, means := cell_means(scores, *codes), rcond=1e-9)
        exact = ((left := means - pairs @ fitted) ** 2).sum()
        assert exact - 0.2 < found[row, CELLS] < 1.1 * exact + 1
        assert found[row, DF] == pytest.approx(np.unique(codes, axis=1).shape[1] - rank, abs=1.01)
        if triples[row, 2] < 18:
            centred = (codes - codes.mean(axis=1, keepdims=True)).prod(axis=0)
            assert found[row, PRODUCT] > 0.9 * (centred @ left) ** 2 / (centred @ centred) - 0.5


def test_a_crowded_peak_is_thinned_alike_in_any_order(monkeypatch):
    monkeypatch.setattr(screen, "_KEPT", 20)
    crowd = np.indices((6, 6, 6)).reshape(3, -1).T + np.array([0, 100, 200])
    rows = np.column_stack([[*crowd, [50, 150, 250]], np.linspace(-90, -9, 217), np.zeros(217)])
    whole = screen._thinned([rows])
    assert len(whole) <= 20 and whole[[0, -1], :3].tolist() == [[0, 100, 200], [50, 150, 250]]
    assert np.array_equal(whole, screen._thinned([screen._thinned([rows[100:]]), rows[:100]]))


def test_linked_triples_count_as_fewer_than_their_pairs_do():
    calls, positions = studies.linked(0, 300, 3, 4)
    linkage = Multiplicity(planned(calls, studies.noise(0, 300), map=positions)[0].factors, np.arange(12))
    one, two, three = (linkage._share(0, places, 100) for places in (1, 2, 3))
    assert 0.05 < three < two < one < 1


def test_a_pure_triple_is_found_saved_predicted_and_replicated(tmp_path):
    fit = pyfut.scan(parity(0), "trait", covariates="age", **QUICK | {"permutations": 39})
    [triple], names = fit.triples, ["snp2", "snp4", "snp5"]
    assert triple.factors == fit.factors[:3] == fit.confirmed_factors[:3] == names and fit.model == "triple"
    assert fit.p_value == pytest.approx(3 * triple.p_value) and fit.p_value < 1e-10 < fit.pairwise_p_value
    assert abs(triple.effect) == pytest.approx(4, abs=1.5) and fit.n_triples == 20
    fit.save(tmp_path / "fit.json")
    assert pyfut.load(tmp_path / "fit.json") == fit and "snp2 x snp4 x snp5" in str(fit)
    assert len(fit.to_frame("triples")) == 1 and len(fit.plot("triples").axes[0].get_yticks()) == 1
    second = parity(1)
    assert fit.predict(second)["mean"].corr(second.set_index("id").trait) > 0.3
    assert fit.replicate(second, permutations=0).triples[0].p_value < 1e-10
    assert fit.replicate(second.assign(trait=-second.trait), permutations=0).triple_p_value > 0.99


def test_a_pair_that_acts_with_a_dose_replicates():
    def study(seed):
        frame = studies.table(seed, 600, 4)
        risk = (frame.snp3 - frame.snp3.mean()) * (frame.snp4 - frame.snp4.mean()) * (frame.age - 50) / 5
        return frame.assign(trait=(risk + 1.7 * studies.noise(seed, 600) > 0).astype(int))

    fit = pyfut.scan(study(0), "trait", environment="age", **QUICK)
    [triple] = fit.found_triples
    assert (triple.factors, triple.kind) == (["snp3", "snp4", "age"], "gene-gene-environment")
    assert triple.test == "trend" and abs(triple.product - 0.2) < 3 * triple.product_std_error
    assert fit.replicate(study(1), permutations=0, keep=["snp3", "snp4"]).triple_p_value < 1e-3


def test_a_peak_is_listed_once_and_linked_markers_apart():
    calls, positions = studies.linked(3, 700, 3, 3, recombination=0.02)
    trait = 1.5 * (calls[:, [1, 4, 7]] - 1).prod(axis=1) + studies.noise(3, 700)
    fit = pyfut.scan(calls, trait, map=positions, kinship=False, **QUICK | {"top": 2})
    [triple] = fit.found_triples
    assert triple.factors == ["snp2", "snp5", "snp8"] and len(triple.proxies) > 5
    assert fit.linked_triples and all(len(set(one.chromosomes)) < 3 for one in fit.linked_triples)


def test_a_pair_in_one_sex_does_not_interact_with_a_marker_of_that_sex():
    calls, sex = studies.genotypes(4, 1_500, 3, 0.4), np.arange(1_500) % 2
    calls[:, 2] = np.random.default_rng(4).binomial(2, 0.15 + 0.7 * sex)
    trait = 1.5 * sex * (calls[:, :2].sum(axis=1) % 2) + studies.noise(4, 1_500)
    log_p = []
    for covariates in (None, sex):
        cohort = planned(calls, trait, covariates=covariates)[0]
        [found] = triple_tests(cohort, cohort.trait.null.regression, np.array([[0, 1, 2]]), np.zeros(4), 1)
        log_p.append(found.log_p)
    assert log_p[0] < -15 and log_p[1] > -4


def test_what_cannot_be_searched_is_refused():
    calls, trait = studies.genotypes(0, 100, 300), studies.noise(0, 100)
    with pytest.raises(pyfut.InputError, match=r"4,455,100 triples.*`max_hours`"):
        pyfut.scan(calls, trait, kinship=False, max_hours=1e-5, **QUICK)
    with pytest.raises(pyfut.InputError, match="`orders` must be 2 for pairs"):
        pyfut.scan(calls, trait, orders="2-4")
    assert "Three-way?    Not tested" in str(pyfut.scan(calls[:, :2], trait, **QUICK))
    assert pyfut.scan(calls, trait, kinship=False, screen=5, **QUICK).n_triples == 10


def test_a_small_study_keeps_the_error_rate():
    every, log_p = np.array(list(combinations(range(12), 3))), []
    for seed in range(12):
        calls = np.random.default_rng(seed).binomial(2, np.linspace(0.1, 0.3, 12), (200, 12))
        cohort = cohort_of(calls, studies.noise(seed + 100, 200), kinship=False)
        log_p += [
            one.log_p for one in triple_tests(cohort, cohort.trait.null.regression, every, np.zeros(4), 1)
        ]
    assert 0.005 < np.mean(np.exp(log_p) <= 0.01) < 0.017
