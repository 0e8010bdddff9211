import json

import numpy as np
import pytest

import pyfut
from pyfut.results.groups import t_quantile
from pyfut.scoring.shuffling import Shuffler
from tests.methods import literal, studies


@pytest.mark.parametrize("case", ["noise", "same_snp_twice", "three_locus", "two_locus"])
def test_reference_case(reference, case):
    stem = reference / "forward_u" / case
    expected = json.loads(stem.with_suffix(".json").read_text())
    fit = pyfut.forward_u(f"{stem}.csv", "trait", folds="fold", permutations=0)
    assert [(step.factor, step.level) for step in fit.steps] == [
        (s["factor"], s["level"]) for s in expected["steps"]
    ]
    assert [step.u for step in fit.steps] == pytest.approx(
        [step["u"] for step in expected["steps"]], rel=1e-9
    )
    for name in ("u", "cv_u", "cv_curve"):
        assert fit[name] == pytest.approx(expected[name], rel=1e-9)
    replication = fit.replicate(f"{stem}_replication.csv")
    for name, value in expected["replication"].items():
        assert replication[name] == pytest.approx(value, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("seed", "n_subjects", "n_markers"), [(0, 150, 5), (1, 61, 18), (2, 120, 1), (3, 90, 2)]
)
def test_agrees_with_the_literal_search(seed, n_subjects, n_markers):
    calls, folds = studies.genotypes(seed, n_subjects, n_markers, 0.05), np.arange(n_subjects) % 4
    trait = np.exp(studies.noise(seed, n_subjects)) + calls[:, -1]
    path, curve = literal.forward_u(literal.genotype_splits(calls), trait, folds, 4)
    fit = pyfut.forward_u(calls, trait, folds=folds, max_steps=4, permutations=0)
    assert [(step.factor, step.level) for step in fit.steps] == [(f"snp{i // 3 + 1}", i % 3) for i, _ in path]
    assert [step.u for step in fit.steps] == pytest.approx([u for _, u in path], rel=1e-9)
    assert fit.cv_curve == pytest.approx(curve, rel=1e-9)


def test_double_precision_holds_for_many_subjects():
    calls, folds = studies.genotypes(4, 100_000, 3), np.arange(100_000) % 3
    trait = 1e6 + studies.noise(4, 100_000) + 0.02 * calls[:, 0]
    path, curve = literal.forward_u(literal.genotype_splits(calls), trait - trait.mean(), folds, 2)
    fit = pyfut.forward_u(calls, trait, folds=folds, max_steps=2, permutations=0)
    assert fit.u == pytest.approx(path[-1][1], rel=1e-9)
    assert fit.cv_curve == pytest.approx(curve, rel=1e-9)


def test_each_permutation_repeats_the_whole_search():
    calls, trait, folds = studies.genotypes(5, 80, 3), studies.noise(5, 80), np.repeat(np.arange(4), 20)
    fit = pyfut.forward_u(calls, trait, folds=folds, max_steps=3, permutations=19, seed=3)
    null = []
    for shuffled in Shuffler.plan(np.zeros(80, int), None, 3).shuffled(trait, 0, 19):
        path, curve = literal.forward_u(literal.genotype_splits(calls), shuffled, folds, 3)
        null.append(curve[len(path) - 1])
    assert fit.p_value == (1 + np.sum(np.array(null) >= fit.cv_u)) / 20
    assert [fit.null.edges[0], fit.null.edges[-1]] == pytest.approx([min(null), max(null)], rel=1e-6)


@pytest.mark.parametrize(("by_dose", "by_site", "first"), [(3, 1, "a or b"), (1, 4, "south")])
def test_environment_splits_agree_with_the_literal_search(by_dose, by_site, first):
    frame, folds = studies.table(6, 200, 2), np.arange(200) % 4
    dose, older = (
        frame.dose.cat.codes.to_numpy(),
        np.searchsorted(frame.age.quantile([1 / 3, 2 / 3]), frame.age),
    )
    frame["trait"] += by_dose * (dose <= 1) + by_site * (frame.site == "south")
    splits = [*literal.genotype_splits(frame[["snp1", "snp2"]].to_numpy())]
    splits += [(frame.site == site).to_numpy() for site in sorted(set(frame.site))]
    splits += [
        *(dose == level for level in range(5)),
        dose <= 1,
        dose <= 2,
        *(older == level for level in range(3)),
    ]
    path, curve = literal.forward_u(np.array(splits), frame.trait.to_numpy(), folds, 3)
    fit = pyfut.forward_u(
        frame, "trait", environment=["site", "dose", "age"], folds=folds, max_steps=3, permutations=0
    )
    assert fit.steps[0].level == first
    assert fit.u == pytest.approx(path[-1][1], rel=1e-9)
    assert fit.cv_curve == pytest.approx(curve, rel=1e-9)


def test_groups_describe_their_subjects():
    from scipy import stats

    frame = studies.table()
    frame = studies.in_letters(
        frame.assign(trait=frame.trait + 3 * (frame.snp1 == 1) + 3 * (frame.snp2 == 1))
    )
    fit = pyfut.forward_u(frame, "trait", max_steps=2, permutations=0)
    assert set(fit.factors) == {"snp1", "snp2"}
    assert fit.reached_max_steps
    assert fit.fold_counts == {"snp1": 10, "snp2": 10}
    assert "= A/G against the rest" in fit.steps[0].label
    group_of = fit.predict(frame).group.to_numpy()
    scores = (frame.trait - frame.trait.mean()).to_numpy()
    for group in fit.groups:
        own = scores[group_of == group.label]
        assert (group.size, group.mean) == (len(own), pytest.approx(own.mean()))
        assert (group.ci_low, group.ci_high) == pytest.approx(
            stats.ttest_1samp(own, 0).confidence_interval(), abs=1e-4
        )
    assert fit.r_squared == pytest.approx(sum(g.size * g.mean**2 for g in fit.groups) / (scores @ scores))
    degrees = np.arange(2, 200)
    assert t_quantile(degrees) == pytest.approx(stats.t.ppf(0.975, degrees), rel=2e-4)


def test_repeats_average_the_curve_over_fold_draws():
    from pyfut.cohort.folds import draw_folds

    calls, trait = studies.genotypes(7, 200, 4), studies.noise(7, 200)
    options = {"max_steps": 1, "permutations": 0}
    draws = [
        pyfut.forward_u(calls, trait, folds=draw_folds(200, 10, None, 0, r), **options).cv_u for r in range(3)
    ]
    fit = pyfut.forward_u(calls, trait, repeats=3, **options)
    assert (fit.cv_u, fit.n_folds) == (pytest.approx(np.mean(draws)), 30)


def test_barley_height(outside_data):
    fit = pyfut.forward_u(outside_data / "barley" / "barley.csv", "height")
    assert (fit.factors[0], fit.p_value) == ("MWG858", 0.001)


def test_black_mice(outside_data):
    mice = outside_data / "mice"
    fit = pyfut.forward_u(mice / "mice.bed", "black", pheno=mice / "mice.pheno.tsv", permutations=0)
    assert fit.factors[0] == "jfTRP_G"


@pytest.mark.parametrize("outlier", [0, 1e7])
def test_the_coarse_screen_loses_no_winner(outlier):
    """Past the first tiles, markers are screened with 32-bit sums; in reverse order, others are."""
    calls, trait = studies.genotypes(8, 700, 380), studies.noise(8, 700)
    trait[0] += outlier
    options = {"folds": 2, "repeats": 3, "permutations": 9, "marker_names": [f"m{j}" for j in range(380)]}
    forwards = pyfut.forward_u(calls, trait, **options)
    backwards = pyfut.forward_u(
        calls[:, ::-1], trait, **options | {"marker_names": options["marker_names"][::-1]}
    )
    assert (forwards.steps, forwards.cv_curve, forwards.null) == (
        backwards.steps,
        backwards.cv_curve,
        backwards.null,
    )


def test_a_groups_label_names_only_genotypes_that_occur():
    lines = np.random.default_rng(0).integers(2, size=(300, 8))
    fit = pyfut.forward_u(lines, 3 * lines[:, 0] + np.random.default_rng(1).normal(size=300), permutations=0)
    assert {group.label.partition(" & ")[0] for group in fit.groups} == {"snp1 = 0", "snp1 = 2"}
