"""No sum or difference of a saved result's figures gives one or two subjects away."""

import json

import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut.results.pooling import Pooling


def study(seed, is_binary=False, n=150):
    """Three rare alleles that act together, so that the model has groups of one or two."""
    rng = np.random.default_rng(seed)
    frame = (
        pd.DataFrame(rng.binomial(2, 0.22, (n, 3))).add_prefix("snp").assign(smokes=rng.integers(2, size=n))
    )
    trait = frame.snp0 * frame.snp1 + frame.snp2 * (1 + frame.smokes) + rng.normal(size=n)
    return frame.assign(trait=(trait > 1).astype(int) if is_binary else trait)


def equations(saved, frame):
    """Each group's members and its sum of the trait, as anyone with the genotypes could write them down."""
    tables = [(saved["factors"], saved[name]) for name in ("groups", "pair_cells")]
    tables += [(model["factors"], model["cells"]) for model in saved.get("models", ())]
    rows, sums = [np.ones(len(frame))], [frame.trait.sum()]
    for factors, groups in tables:
        for group in groups:
            members = [
                frame[name].isin(levels) for name, levels in zip(factors, group["levels"], strict=False)
            ]
            rows.append(np.all(members, axis=0))
            sums.append(group["size"] * group["trait_mean"])
    return np.array(rows, float), np.array(sums)


def solvable(rows):
    """The sums of one or two subjects that the rows determine, as weights."""
    inside = np.linalg.pinv(rows) @ rows
    for first, second in zip(*np.triu_indices(rows.shape[1]), strict=True):
        weights = np.isin(np.arange(rows.shape[1]), [first, second]).astype(float)
        if inside[first, first] > 0.49 and np.allclose(inside @ weights, weights):
            yield weights


METHODS = {
    "scan": {},
    "forward_u": {},
    "gmdr": {"orders": [1, 2, 3]},
    "stepwise": {"coding": "codominant", "interactions": True},
}


@pytest.mark.parametrize("method", METHODS)
def test_solving_the_saved_equations_gives_no_value(method, request):
    if method == "stepwise":
        request.getfixturevalue("needs_r")
    n_solved = 0
    for seed in range(4):
        first, second = study(seed), study(seed + 10)
        fit = getattr(pyfut, method)(first, "trait", environment="smokes", permutations=0, **METHODS[method])
        for result, frame in ((fit, first), (fit.replicate(second, permutations=0), second)):
            rows, sums = equations(json.loads(result.to_json()), frame)
            solution = np.linalg.lstsq(rows, sums)[0]
            for weights in solvable(rows):
                n_solved += 1
                assert abs(weights @ (solution - frame.trait)) > 1e-4
            # The figures that are exact must not suffice either, however they are combined.
            assert not list(solvable(rows[np.isclose(rows @ frame.trait, sums, 1e-9)]))
        predicted = fit.predict(first)
        assert predicted.get("prediction", predicted["mean"]).corr(first.trait) > 0.5
    assert n_solved


@pytest.mark.parametrize("method", ["scan", "gmdr"])
def test_a_lone_subject_s_status_is_not_saved(method):
    frame = study(1, is_binary=True, n=400)
    frame = frame[(frame.snp0 < 2) | (frame.snp1 < 2)].reset_index(drop=True)
    frame.loc[0, ["snp0", "snp1"]], shown = 2, []
    for status in (0, 1):
        frame.loc[0, "trait"] = status
        options = {"orders": 2} if method == "gmdr" else {}
        fit = getattr(pyfut, method)(frame, "trait", markers=["snp0", "snp1"], permutations=0, **options)
        [alone] = [group for group in fit.pair_cells if group.size == 1]
        assert (alone.pooled, alone.ci_low) == (True, None)
        shown.append(alone.trait_mean)
    assert shown[1] - shown[0] < 0.9


@pytest.mark.parametrize("method", ["scan", "gmdr"])
def test_no_mean_depends_on_a_subject_who_is_alone_in_a_covariate_s_level(method):
    """The trait's means less the scores' would give each level's mean."""
    frame = study(4, n=600).assign(site=["remote", *"ab" * 299, "a"])
    options = {"orders": 2} if method == "gmdr" else {}
    means = []
    for value in (0.5, 1.5):
        frame.loc[0, "trait"] = value
        fit = getattr(pyfut, method)(
            frame, "trait", markers="snp*", covariates="site", permutations=0, **options
        )
        means.append([(group.trait_mean, group.mean) for group in [*fit.groups, *fit.pair_cells]])
    np.testing.assert_allclose(*means, atol=1e-6)


def test_a_group_that_is_a_covariate_s_level_and_one_subject_more_does_not_give_her_score():
    frame = study(5)
    frame["snp0"] = np.append(2, 2 * frame.smokes[1:])
    frame.loc[0, "smokes"] = 0
    score = frame.trait[0] - frame.trait[frame.smokes == 0].mean()
    fit = pyfut.gmdr(frame, "trait", markers="snp*", model="snp0", covariates="smokes", permutations=0)
    assert abs(score) > 0.1
    assert [group.mean for group in fit.groups] == pytest.approx([0, 0], abs=1e-9)


def test_a_product_that_is_one_double_carrier_s_trait_is_withheld():
    rng = np.random.default_rng(6)
    calls = np.repeat([[2, 2], [2, 0], [0, 2], [0, 0]], [3, 40, 40, 200], axis=0)
    frame = pd.DataFrame(calls).add_prefix("snp").assign(trait=rng.normal(size=len(calls)))
    frame["trait"] += 3 * (frame.snp0 + frame.snp1)
    fit = pyfut.scan(frame, "trait", permutations=0)
    assert fit.pairs[0].product is not None
    assert pyfut.scan(frame[2:], "trait", permutations=0).pairs[0].product is None
    assert fit.replicate(frame[2:], permutations=0).pairs[0].product is None


def test_a_pair_s_weights_do_not_follow_a_lone_subject():
    sizes, rng = [100, 100, 30, 100, 100, 30, 30, 30, 1], np.random.default_rng(7)
    frame = pd.DataFrame(np.indices((3, 3)).reshape(2, -1).T.repeat(sizes, axis=0)).add_prefix("snp")
    trait, pairs = 2.0 * (frame.sum(axis=1).to_numpy() % 2) + rng.normal(size=len(frame)), []
    for trait[-1] in (-1, 1):
        pairs += pyfut.scan(frame.assign(trait=trait), "trait", permutations=0).pairs
    assert (pairs[0].test, pairs[0].weights) == ("cells", pairs[1].weights)
    assert pairs[0].weights[0][1] > 0 > pairs[0].weights[1][1]


def test_large_groups_stay_exact():
    frame = study(2, n=5000)
    fit = pyfut.gmdr(frame, "trait", model=["snp0", "snp1"], permutations=0)
    assert not any(group.pooled for group in fit.groups)
    assert [group.trait_mean for group in fit.groups] == pytest.approx(
        frame.groupby(["snp0", "snp1"]).trait.mean().tolist()
    )


def test_many_records_of_one_subject_count_as_one():
    individuals, values = np.arange(100) // 10, np.arange(100.0)
    pooling = Pooling(individuals, [], [np.digitize(individuals, [1, 4])])
    assert pooling.pooled(values) == pytest.approx(
        np.repeat([values[:40].mean(), values[40:].mean()], [40, 60])
    )


def test_small_levels_are_counted_and_not_named():
    rng = np.random.default_rng(3)
    frame = study(3, is_binary=True).assign(home=[f"Home{row // 3}" for row in range(150)])
    frame = frame.assign(dose=np.append(37.25, rng.integers(3, size=149)), age=rng.normal(50, 9, 150))[:148]
    fit = pyfut.scan(frame, "trait", markers="snp*", covariates="home", permutations=0)
    assert "Home" not in fit.to_json()
    assert any("small levels" in note for note in fit.notes)
    fit = pyfut.gmdr(frame, "trait", environment=["dose", "age"], model=["dose", "age"], permutations=0)
    assert "37.25" not in fit.to_json()
    assert not np.isclose(fit.factor_details[1].cuts, frame.age.to_numpy()[:, None], 1e-9).any()
