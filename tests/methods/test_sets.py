import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pyfut
from pyfut.inference.multiplicity import log_chance_of_any
from pyfut.inference.set_sides import Side, distinct_markers
from pyfut.inference.set_tests import set_test
from pyfut.inference.tails import log_cauchy_combination, log_ratio_tail
from pyfut.methods.scan.sets import screen
from pyfut.methods.scan.sets.plan import SetPlan
from tests.methods import studies
from tests.methods.test_scan import cohort_of
from tests.methods.test_triples import planned

QUICK = {"permutations": 0, "top": 1, "threads": 1, "kinship": False}
GENES = {"A": "snp[1-4]", "B": "snp[5-8]", "C": ["snp9", "snp10", "snp11", "snp12"]}


def weak_pairs(seed):
    frame = studies.table(seed, 600, 12)
    calls = frame.filter(like="snp") - frame.filter(like="snp").mean()
    effects = np.random.default_rng(0).choice([-0.2, 0.2], (4, 4))
    mean = np.vecdot(calls.to_numpy()[:, :4] @ effects, calls.to_numpy()[:, 8:])
    return frame.assign(trait=mean + studies.noise(seed, 600))


@pytest.mark.parametrize("statistic", [1.0, 5.0, 12.0, 60.0])
def test_equal_weights_give_the_beta_distribution(statistic):
    exact = stats.beta.logsf(statistic / 200, 5 / 2, 195 / 2)
    assert log_ratio_tail(statistic, np.ones(5), 200) == pytest.approx(exact, abs=0.03)


def test_cauchys_rule_keeps_a_repeated_p_value_and_follows_the_smallest():
    shares = np.array([0.5, 0.3, 0.2])
    for log_p in (-1.0, -10.0, -800.0):
        assert log_cauchy_combination(np.full(3, log_p), shares) == pytest.approx(log_p)
    assert log_cauchy_combination(np.array([0, 0, -20.0]), shares) == pytest.approx(-20 - np.log(0.2))


def test_the_best_pair_is_adjusted_as_null_scans_would():
    rows = studies.linked(0, 200, 2, 6)[0].T * 1.0
    rows -= rows.mean(axis=1, keepdims=True)
    first, second = np.split(rows / np.linalg.norm(rows, axis=1, keepdims=True), 2)
    roots = [np.linalg.cholesky(one @ one.T) for one in (first, second)]
    scans = roots[0] @ np.random.default_rng(1).normal(size=(40_000, 6, 6)) @ roots[1].T
    counted = ((scans**2).max(axis=(1, 2)) > 9).mean()
    assert np.exp(log_chance_of_any(first, second, 9)) == pytest.approx(counted, rel=0.2)
    assert counted < 36 * stats.chi2.sf(9, 1) / 2


def test_the_screen_follows_its_formulas_in_blocks_of_any_size(monkeypatch):
    cohort, triples = planned(weak_pairs(0), "trait", environment=["site", "age"])
    sets = dict(zip("ABCD", np.split(np.arange(12), 4), strict=True))
    plan, scores = SetPlan.of(cohort, sets, triples.pairs.options), studies.noise(5, 600)
    scores /= np.linalg.norm(scores)
    sketch = screen.Sketch.of(plan, np.arange(6))
    _, burden, best = screen.quick_log_p(sketch, 1, sketch, 2, scores.astype("f"))[:, 1]
    one, other = (Side.of(cohort, sets[name]) for name in "BD")
    assert burden == pytest.approx(stats.chi2.logsf((one.burden * other.burden @ scores) ** 2, 1), abs=1e-3)
    spreads = np.outer(*(side.rows.var(axis=1) + 0.01 for side in (one, other)))
    largest = (((one.rows * scores) @ other.rows.T) ** 2 / spreads).max()
    assert best == pytest.approx(stats.chi2.logsf(largest, 1) + np.log(9), abs=1e-3)
    whole = screen.promising_set_pairs(plan, scores, 1)[0]
    monkeypatch.setattr(screen, "_BLOCK_VALUES", 3_000)
    assert np.array_equal(whole, screen.promising_set_pairs(plan, scores, 1)[0])
    assert len(whole) == plan.n_pairs == 6 + 4 * 2


def test_many_weak_pairs_are_found_saved_and_replicated(tmp_path):
    fit = pyfut.scan(weak_pairs(0), "trait", sets=GENES, **QUICK | {"permutations": 39})
    [pair] = fit.set_pairs
    assert (pair.factors, pair.sizes, pair.test, fit.n_set_pairs) == (["A", "C"], [4, 4], "components", 3)
    assert pair.p_value == pytest.approx(3 * pair.unadjusted_p_value)
    assert fit.p_value == pytest.approx(3 * pair.p_value) and pair.p_value < fit.interaction_p_value / 100
    fit.save(tmp_path / "fit.json")
    assert pyfut.load(tmp_path / "fit.json") == fit and "A x C" in str(fit)
    assert len(fit.to_frame("set_pairs")) == 1 and len(fit.plot("sets").axes[0].get_yticks()) == 1
    absent = next(name for name in pair.members[0] if name not in fit.factors)
    again = fit.replicate(weak_pairs(1).drop(columns=absent), permutations=0, keep=fit.factors)
    assert again.set_pairs[0].sizes == [3, 4] and again.set_pair_p_value < 1e-3


def test_one_strong_pair_is_named_whichever_allele_is_counted_and_with_calls_missing():
    frame = studies.table(2, 600, 12)
    frame["trait"] = 0.8 * frame.snp2 * frame.snp7 + studies.noise(2, 600)
    frame.loc[::15, ["snp2", "snp3"]] = np.nan
    [pair], [flipped] = (
        pyfut.scan(one, "trait", sets=GENES, **QUICK).set_pairs
        for one in (frame, frame.assign(snp3=2 - frame.snp3))
    )
    assert pair.best_pair == ["snp2", "snp7"] and abs(pair.product - 0.8) < 3 * pair.product_std_error
    assert np.log(flipped.p_value) == pytest.approx(np.log(pair.p_value), rel=0.01) and pair.p_value < 1e-8


def test_a_set_interacts_with_an_exposure_but_not_with_a_gene_that_goes_with_it():
    frame = studies.table(3, 800, 12)
    is_east = frame.site == "east"
    frame["snp9"] = np.random.default_rng(3).binomial(2, 0.15 + 0.7 * is_east)
    frame["trait"] = 1.2 * is_east * (frame.snp1 - frame.snp2) + studies.noise(3, 800)
    fit = pyfut.scan(frame, "trait", sets=GENES, environment="site", covariates="site", **QUICK)
    assert [(pair.factors, pair.kind) for pair in fit.found_set_pairs] == [
        (["A", "site"], "gene-environment")
    ]


def test_sets_that_overlap_or_are_linked_are_set_apart():
    calls, positions = studies.linked(1, 300, 2, 4)
    sets = {"A": "snp[12]", "B": "snp[34]", "C": "snp[56]", "D": "snp[67]", "E": []}
    for options in ({"map": positions}, {}):
        fit = pyfut.scan(calls, studies.noise(1, 300), sets=sets, **QUICK | options | {"top": 5})
        assert [pair.factors for pair in fit.linked_set_pairs] == [["A", "B"]] and len(fit.set_pairs) == 4
        assert {"overlapping-sets", "empty-sets"} <= set(fit.note_codes)


def test_candidates_and_max_hours_apply():
    frame = weak_pairs(0)
    fit = pyfut.scan(frame, "trait", sets=GENES, candidates="snp6", **QUICK | {"top": 3})
    assert fit.n_set_pairs == len(fit.set_pairs) == 2 and all("B" in one.factors for one in fit.set_pairs)
    cohort, triples = planned(frame, "trait")
    triples.pairs.options.max_hours = 1e-12
    with pytest.raises(pyfut.InputError, match=r"1 pair of sets.*`max_hours`"):
        SetPlan.of(cohort, {"A": np.arange(3), "B": np.arange(3, 6)}, triples.pairs.options)
    with pytest.raises(pyfut.InputError, match="leaves no pair"):
        pyfut.scan(frame, "trait", sets=pd.DataFrame({"set": ["A"], "marker": ["snp1"]}), **QUICK)


def test_rare_alleles_that_meet_in_one_subject_leave_two_sets_apart():
    frame = (
        weak_pairs(0)
        .assign(rare1=np.arange(600) == 7, rare2=np.arange(600) == 7)
        .astype({"rare1": int, "rare2": int})
    )
    sets = {"A": ["snp[1-4]", "rare1"], "C": [*GENES["C"], "rare2"]}
    fit = pyfut.scan(frame, "trait", markers=["snp*", "rare*"], sets=sets, **QUICK)
    [pair] = fit.found_set_pairs
    assert [members[-1] for members in pair.members] == ["rare1", "rare2"] and not fit.linked_set_pairs


def test_many_traits_are_summarised_with_their_sets_and_triples():
    frame = weak_pairs(0).assign(other=studies.noise(9, 600))
    fit = pyfut.scan(frame, traits=["trait", "other"], sets=GENES, orders=3, **QUICK)
    table = fit.to_frame().set_index("trait")
    assert table.adjusted_set_pair_p_value["trait"] == pytest.approx(2 * fit["trait"].set_pair_p_value)
    assert table.sets_interacting.tolist() == ["yes", "no"] and table.triple_p_value.notna().all()
    assert "Sets interacting?  Yes. For trait " in str(fit)


def test_sets_of_rare_alleles_do_not_interact_by_chance():
    p_values = []
    for seed in range(12):
        calls = np.random.default_rng(seed).binomial(2, np.tile(np.geomspace(0.003, 0.03, 12), 2), (500, 24))
        cohort = cohort_of(calls, studies.noise(seed + 100, 500), kinship=False)
        members = tuple(distinct_markers(cohort.factors.panel, some) for some in np.split(np.arange(24), 2))
        p_values.append(np.exp(set_test(cohort, cohort.trait.null.regression, members, 0).log_p))
    assert min(p_values) > 0.001 and np.median(p_values) > 0.2
