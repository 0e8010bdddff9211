"""Several traits at once, and unordered classes."""

import json
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pyfut
from pyfut.cohort.cohort import adjust, with_markers
from pyfut.inference.joint_tests import score_tests
from pyfut.methods.gmdr.directions import DirectedDraws
from pyfut.methods.scan.joint_search import of_any_scores
from pyfut.methods.scan.kernels import INTERACTION, JOINT
from pyfut.methods.scan.options import ScanOptions
from pyfut.methods.scan.plan import Plan
from pyfut.methods.scan.search import listed_in_job, pairs_of
from pyfut.scoring.mixed.effects import SharedEffect
from pyfut.scoring.mixed.model import MixedModel
from pyfut.shell.cli import main

TRAITS = {"traits": ["a", "b", "c"], "joint": True}
QUICK = {"covariates": "age", "permutations": 39, "threads": 1}


@cache
def table(seed=0, n=500):
    """snp0 x snp1 raises a and lowers b, and makes red rarer. snp2 raises c and blue."""
    generator = np.random.default_rng(seed)
    calls, age = generator.binomial(2, 0.4, (5, n)), generator.normal(size=n)
    product, noise = (calls[0] - 0.8) * (calls[1] - 0.8), generator.normal(size=(4, n))
    a, b, c = 0.6 * noise[1:] + 0.8 * noise[0] + [0.3 * product + age, -0.3 * product, 0.6 * calls[2]]
    odds = np.array([-1.5 * product, calls[2] - 1, 0.3 * age - 1]) + generator.gumbel(size=(3, n))
    colour = np.array(["red", "blue", "grey"])[odds.argmax(axis=0)]
    columns = {"a": a, "b": b, "c": c, "age": age, "colour": colour}
    return pd.DataFrame(calls.T).add_prefix("snp").assign(**columns)


@cache
def fitted(method, of_classes):
    explained = {"trait": "colour"} if of_classes else TRAITS
    own = {"orders": [1, 2]} if method == "gmdr" else {}
    return getattr(pyfut, method)(table(), **explained, **QUICK, **own)


@cache
def prepared():
    options = ScanOptions(table(), traits={name: name for name in "abc"}, joint=True, threads=1)
    cohort = with_markers(adjust(options, isolates_markers=True, takes_vectors=True), options)
    return cohort, Plan.of(cohort, options)


def test_the_test_of_a_contrast_is_pillais():
    (cohort, _), frame = prepared(), table()
    y, contrast = frame[["a", "b", "c"]].to_numpy(), frame["snp4"].to_numpy(float)
    explained = 1 - np.linalg.lstsq(y - y.mean(axis=0), contrast - contrast.mean())[1] / contrast.var() / len(
        y
    )
    found = score_tests(cohort.null.regression, np.empty((1, 0, len(y))), contrast[None, None])
    assert 2 * stats.norm.sf(found.z.item()) == pytest.approx(
        stats.chi2.sf(len(y) * explained[0], 3), rel=0.02
    )
    assert found.by_trait[0].ravel() == pytest.approx(np.polyfit(contrast, y, 1)[0])


def test_one_odd_subject_is_not_counted_in_each_component():
    frame, contrast = table().copy(), np.zeros((1, 1, 500))
    frame.loc[0, ["a", "b", "c"]] += 40
    contrast[..., :3] = 1
    null = adjust(ScanOptions(frame, traits={name: name for name in "abc"}, joint=True), takes_vectors=True)
    z = score_tests(null.trait.null.regression, contrast[:, :0], contrast).z.item()
    # Any three subjects hold it with a chance of 3 in 500.
    assert 2 * stats.norm.sf(z) > 0.003


def test_the_kernels_add_each_components_sum_of_squares():
    cohort, plan = prepared()
    scan, calls = of_any_scores(plan.scan(cohort.null.draws)), cohort.factors.codes(range(5))

    def among_cells(rows, first, second):
        cells = 3 * calls[first] + calls[second]
        return sum((np.bincount(cells, row) ** 2 / (np.bincount(cells) + scan.damping)).sum() for row in rows)

    rows = np.vstack([listed_in_job(scan, job, np.full(3, -np.inf)) for _, job in scan.jobs()])
    literal = [among_cells(scan.draws.observed, *pair) for pair in pairs_of(rows)]
    assert len(rows) == 10 and rows[:, JOINT] == pytest.approx(literal, rel=0.02)
    assert pairs_of(rows)[rows[:, INTERACTION].argmax()].tolist() == [0, 1]
    drawn = scan.draws.rows(0, 20)
    literal = [max(among_cells(one, *pair) for pair in combinations(range(5), 2)) for one in drawn]
    assert scan.best_pairs(drawn, slice(None))[:, JOINT] == pytest.approx(literal, rel=0.02)


def test_a_permutation_moves_whole_vectors():
    null = prepared()[0].null
    for draws in (null.draws, DirectedDraws.of(null)):
        drawn = draws.rows(0, 6).reshape(-1, *draws.observed.shape)[0]
        assert not np.allclose(drawn, draws.observed)
        assert drawn[:, drawn[0].argsort()] == pytest.approx(draws.observed[:, draws.observed[0].argsort()])


def test_a_joint_scan_says_what_each_trait_contributes():
    fit = fitted("scan", False)
    assert fit.method == "scan" and fit.p_value == 1 / 40 and fit.interaction_p_value < 1e-6
    assert fit.pairs[0].factors == ["snp0", "snp1"] and fit.loci[0].marker == "snp2"
    for found, truth in ((fit.pairs[0], [0.3, -0.3, 0]), (fit.loci[0], [0, 0, 0.6])):
        assert all(
            abs(one.effect - effect) < 3 * one.std_error
            for one, effect in zip(found.contributions, truth, strict=True)
        )
    assert [one.name for one in fit.outcomes] == ["a", "b", "c"]
    assert fit.outcomes[0].weight * fit.outcomes[1].weight < 0
    assert "What each contributes" in str(fit) and len(fit.to_frame("contributions")) >= 6


@pytest.mark.parametrize("method", ["scan", "gmdr"])
def test_order_units_and_labels_change_nothing(method):
    labels = {"red": "z", "blue": "y", "grey": "x"}
    frame = table().assign(
        a=table()["a"] * 1e4 + 7, b=table()["b"] / 50, colour=table()["colour"].map(labels)
    )
    own = QUICK | ({"orders": [1, 2]} if method == "gmdr" else {})
    for of_classes, explained in enumerate((TRAITS | {"traits": ["c", "a", "b"]}, {"trait": "colour"})):
        one, other = fitted(method, bool(of_classes)), getattr(pyfut, method)(frame, **explained, **own)
        assert one.factors == other.factors and one.null.edges == pytest.approx(other.null.edges, rel=1e-4)
        columns = one.to_frame().select_dtypes(float).columns
        pd.testing.assert_frame_equal(one.to_frame()[columns], other.to_frame()[columns], rtol=1e-4)


@pytest.mark.parametrize("of_classes", [False, True])
@pytest.mark.parametrize("method", ["scan", "gmdr"])
def test_a_saved_fit_predicts_and_replicates(method, of_classes, tmp_path):
    fitted(method, of_classes).save(tmp_path / "fit.json")
    fit, second = pyfut.load(tmp_path / "fit.json"), table(1)
    assert fit == fitted(method, of_classes) and "uncorrelated components" in fit.shown().paragraph()
    again = fit.replicate(second, permutations=39, threads=1)
    assert again.p_value < 0.03 and [one.weight for one in again.outcomes] != [0] * 3
    predicted = fit.predict(table())
    name, values = ("red", table()["colour"] == "red") if of_classes else ("c", table()["c"])
    assert predicted[f"mean_{name}"].mean() == pytest.approx(values.mean(), abs=0.01)
    if method == "scan":
        assert again.interaction_p_value < 1e-3


def test_replication_keeps_the_direction_of_discovery():
    reversed_traits = table(1).assign(a=-table(1)["a"], b=-table(1)["b"])
    assert fitted("scan", False).replicate(reversed_traits, permutations=0).interaction_p_value > 0.9
    with pytest.raises(pyfut.InputError, match="alike in both cohorts"):
        fitted("scan", False).replicate(table(1), traits=["a", "b"])


def test_strong_loci_that_add_on_the_logit_scale_do_not_interact():
    generator = np.random.default_rng(0)
    calls = generator.binomial(2, 0.5, (2, 6000))
    odds = [[0, 0], [2, 2], [2, -2]] @ (calls - 1) + generator.gumbel(size=(3, 6000))
    fit = pyfut.scan(calls.T, odds.argmax(axis=0), family="multinomial", permutations=0)
    assert len(fit.loci) == 2 and fit.scale == "logit" and fit.interaction_p_value > 0.01


def test_effects_that_multiply_depend_on_the_scale():
    generator = np.random.default_rng(0)
    calls = generator.binomial(2, 0.5, (2, 1500))
    traits = np.exp([[0.4, 0.4], [0.3, 0.5]] @ calls + generator.normal(0, 0.2, (2, 1500)))
    assert pyfut.scan(calls.T, traits=traits.T, joint=True, permutations=0).interacting == "scale-dependent"


def test_subjects_need_every_trait_and_a_repeated_trait_adds_nothing():
    frame = table().assign(b=table()["b"].where(table().index >= 20), twice=2 * table()["a"])
    fit, again = (
        pyfut.scan(frame, traits=traits, joint=True, permutations=0, top=1)
        for traits in (["a", "b"], ["a", "b", "twice"])
    )
    assert fit.n_samples == 480 and {"incomplete-subjects", "joint"} <= set(fit.note_codes)
    assert "redundant-traits" in again.note_codes
    assert again.interaction_p_value == pytest.approx(fit.interaction_p_value, rel=1e-3)


def test_subjects_whose_trait_is_decided_do_not_move_a_mixed_model():
    generator, families = np.random.default_rng(0), np.arange(400) // 4
    y = (generator.normal(size=100)[families] + generator.normal(size=400) > 0) - 0.5

    def share(n_decided):
        residuals, slopes = (
            np.append(y, np.zeros(n_decided)),
            np.append(np.full(400, 0.25), [1e-10] * n_decided),
        )
        effect = SharedEffect("family", np.append(families, np.arange(n_decided) // 4))
        design, typical = np.ones((len(slopes), 1)), generator.normal(size=(2, len(slopes)))
        return MixedModel.fitted(residuals, slopes**0.5, slopes, design, [effect], typical, True).shares

    assert share(400)["family"] == pytest.approx(share(0)["family"], abs=0.01)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("forward_u", TRAITS, "Only `scan` and `gmdr`"),
        ("stepwise", {"trait": "colour"}, "only `scan` and `gmdr`"),
        ("scan", {"trait": "a", "joint": True}, "is for several `traits`"),
        ("gmdr", TRAITS | {"threshold": 0.2}, "`threshold`"),
        ("gmdr", TRAITS | {"covariates": "age", "target_by": "age"}, "`target_by`"),
    ],
)
def test_what_needs_one_score_refuses(method, options, message):
    with pytest.raises(pyfut.InputError, match=message):
        getattr(pyfut, method)(table(), **options)


def test_the_shell_gives_one_result_its_tables_and_a_report(tmp_path, capsys):
    table().to_csv(data := tmp_path / "data.csv", index=False)
    files = {"--all-markers": "m.tsv", "--all-pairs": "p.tsv", "--report": "r.html"}
    paths = [str(part) for flag, name in files.items() for part in (flag, tmp_path / name)]
    main(["scan", str(data), "--traits", "a,b,colour", "--joint", "--permutations", "0", "--json", *paths])
    names = [one["name"] for one in json.loads(capsys.readouterr().out)["outcomes"]]
    assert names[:2] == ["a", "b"] and "colour=red" in names
    assert "effect_colour=red" in pd.read_csv(tmp_path / "m.tsv", sep="\t")
    assert pd.read_csv(tmp_path / "p.tsv", sep="\t")["factor_1"].tolist() == ["snp0"]
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "--joint" in page and "--trait " not in page


def test_an_event_is_never_passed_over():
    frame = table().assign(t=np.exp(table()["a"]), u=np.exp(table()["b"]))
    frame = frame.assign(died=frame["c"] > 0, relapsed=frame["age"] > 0)
    with pytest.raises(pyfut.InputError, match="one `event` for all"):
        pyfut.scan(frame, traits=["t", "u"], event=["died", "relapsed"], joint=True)
    with pytest.raises(pyfut.InputError, match="`event` is for"):
        pyfut.scan(frame, "colour", event="died", family="multinomial")


def test_a_joint_replication_keeps_the_order_of_grades():
    def graded(frame, order):
        grades = pd.qcut(frame["c"], 3, list("zaq"))
        return frame.assign(c=grades.cat.reorder_categories(list(order)))

    fit = pyfut.scan(graded(table(), "zaq"), **TRAITS, **QUICK)
    same, opposite = (fit.replicate(graded(table(1), order), **QUICK) for order in ("zaq", "qaz"))
    assert opposite.outcomes == same.outcomes and opposite.p_value == same.p_value < 0.05
