import json

import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut.scoring.shuffling import Shuffler
from tests.methods import literal, studies


@pytest.mark.parametrize("source", ["stored", "python", "r"])
@pytest.mark.parametrize("case", ["binomial", "gaussian", "mdr", "zip"])
def test_agrees_with_the_java_gmdr(request, reference, case, source):
    if source == "r":
        request.getfixturevalue("needs_r")
    expected = json.loads((reference / "gmdr" / f"{case}.json").read_text())
    scoring = {
        "trait": "trait",
        "family": expected["family"],
        "covariates": expected["covariates"],
        "engine": source,
    }
    fit = pyfut.gmdr(
        reference / "gmdr" / f"{case}.csv",
        **({"trait": "score", "family": "score"} if source == "stored" else scoring),
        environment=[name for name in expected["factors"] if not name.startswith("snp")],
        orders=[model["order"] for model in expected["models"]],
        folds="fold",
        permutations=0,
    )
    for model, wanted in zip(fit.models, expected["models"], strict=True):
        for found, record in [(model, wanted), *zip(model.folds, wanted["folds"], strict=True)]:
            assert found.factors == record["factors"]
            for name in record.keys() - {"folds", "factors"}:
                assert found[name] == pytest.approx(record[name], rel=1e-9 if source == "stored" else 1e-6)


def assert_same_winners(fit, names, expected_by_order):
    for model in fit.models:
        expected = expected_by_order(model.order)
        assert [fold.factors for fold in model.folds] == [
            [names[c] for c in columns] for columns, *_ in expected
        ]
        found = [(fold.train_accuracy, fold.test_accuracy) for fold in model.folds]
        np.testing.assert_allclose(found, [winner[1:] for winner in expected], rtol=1e-9)


TRAITS = {
    "normal": lambda noise: noise - noise.mean(),
    "off centre": lambda noise: noise + 0.7,
    "one outlier": lambda noise: np.append(noise[1:], 1e9),
    "balanced": lambda noise: (noise > np.median(noise)) - 0.5,
    "rare": lambda noise: (noise >= np.sort(noise)[-3]) - 3 / len(noise),
}


@pytest.mark.parametrize("trait", TRAITS)
@pytest.mark.parametrize(("threshold", "empty_cells"), [(0.0, "ignore"), (0.2, "error")])
def test_agrees_with_the_literal_search(trait, threshold, empty_cells):
    calls, scores, folds = studies.genotypes(1, 90, 6), TRAITS[trait](studies.noise(1, 90)), np.arange(90) % 3
    fit = pyfut.gmdr(
        calls,
        scores,
        family="score",
        orders="1-6",
        folds=folds,
        threshold=threshold,
        empty_cells=empty_cells,
        permutations=0,
    )
    rules = {"threshold": threshold, "empty_is_error": empty_cells == "error"}
    names = [f"snp{j + 1}" for j in range(6)]
    assert_same_winners(fit, names, lambda order: literal.gmdr(calls, scores, folds, order, **rules))


@pytest.fixture(scope="module")
def mixed():
    """Markers in two tiles and two exposures, with the literal search's view of them."""
    frame = studies.table(2, 120, 18).drop(columns="age")
    frame["trait"] = studies.noise(2, 120)
    names = [*frame.filter(like="snp"), "site", "dose"]
    codes = np.column_stack([pd.factorize(frame[name])[0] for name in names])
    return frame, names, codes, (frame.trait - frame.trait.mean()).to_numpy(), np.arange(120) % 3


@pytest.mark.parametrize(
    ("options", "orders", "allowed"),
    [
        ({}, [1, 2], lambda columns: True),
        ({"force": "snp17"}, [1, 2, 3], lambda columns: 16 in columns),
        ({"force": ["site", "snp2"]}, [2, 3, 4], lambda columns: {1, 18} <= set(columns)),
        ({"candidates": ["snp3", "snp18", "dose"]}, [1, 2, 3], lambda columns: {2, 17, 19} & set(columns)),
        ({"model": ["dose", "snp5", "site"]}, [3], lambda columns: columns == (4, 18, 19)),
    ],
)
def test_restricted_searches(mixed, options, orders, allowed):
    frame, names, codes, scores, folds = mixed
    fit = pyfut.gmdr(
        frame, "trait", environment=["site", "dose"], orders=orders, folds=folds, permutations=0, **options
    )
    assert_same_winners(
        fit, names, lambda order: literal.gmdr(codes, scores, folds, order, lambda c, _: allowed(c))
    )
    from itertools import combinations

    assert fit.n_combinations == sum(bool(allowed(c)) for k in orders for c in combinations(range(20), k))


def test_the_screen_is_repeated_in_each_fold(mixed):
    frame, names, codes, scores, folds = mixed

    def screened(columns, train):
        strengths = [literal.explained(literal.dummies(codes[train, j]), scores[train]) for j in range(18)]
        return set(columns) <= {*np.argsort(strengths)[-4:], 18, 19}

    fit = pyfut.gmdr(
        frame, "trait", environment=["site", "dose"], orders=2, folds=folds, screen=4, permutations=0
    )
    assert_same_winners(fit, names, lambda order: literal.gmdr(codes, scores, folds, order, screened))


def test_top_models_and_cells(mixed):
    from itertools import combinations

    frame, names, codes, scores, _ = mixed
    [model] = pyfut.gmdr(frame, "trait", orders=2, top=7, permutations=0).models
    everyone = np.ones(120, bool)
    ranked = sorted(
        (-literal.accuracy(codes[:, c], scores, everyone, everyone), c) for c in combinations(range(18), 2)
    )
    assert [top.factors for top in model.top] == [[names[j] for j in columns] for _, columns in ranked[:7]]
    assert [top.accuracy for top in model.top] == pytest.approx([-value for value, _ in ranked[:7]])
    assert sum(cell.size for cell in model.cells) == 120
    assert [cell.high_risk for cell in model.cells] == [
        cell.positive + cell.negative >= 0 for cell in model.cells
    ]


def test_permutations_repeat_the_choice_of_order():
    calls, scores, folds = studies.genotypes(3, 90, 4), studies.noise(3, 90), np.repeat(np.arange(3), 30)
    fit = pyfut.gmdr(calls, scores, family="score", orders=[1, 2], folds=folds, permutations=19)
    null = [
        max(
            np.mean([winner[2] for winner in literal.gmdr(calls, shuffled, folds, order)]) for order in (1, 2)
        )
        for shuffled in Shuffler.plan(np.zeros(90, int), None, 0).shuffled(scores, 0, 19)
    ]
    expected = [(1 + np.sum(np.array(null) >= model.test_accuracy)) / 20 for model in fit.models]
    assert [model.p_value for model in fit.models] == expected
    assert fit.p_value == min(expected)


def test_double_precision_holds_for_many_subjects():
    calls, scores, folds = studies.genotypes(4, 100_000, 3), studies.noise(4, 100_000), np.arange(100_000) % 2
    fit = pyfut.gmdr(calls, scores, family="score", orders=2, folds=folds, permutations=0)
    assert_same_winners(
        fit, ["snp1", "snp2", "snp3"], lambda order: literal.gmdr(calls, scores, folds, order)
    )


def test_target_by_covariate_score():
    frame = studies.table(5)
    frame["trait"] = studies.noise(5, 400) + 0.15 * (frame.age - 50) * (frame.snp4 == 1)
    plain = pyfut.scores(frame, "trait", covariates="age").to_numpy()
    product = pyfut.scores(frame, "trait", covariates="age", target_by="age").to_numpy()
    assert product == pytest.approx(plain * (frame.age - frame.age.mean()).to_numpy())
    assert pyfut.gmdr(
        frame, "trait", covariates="age", target_by="age", orders=1, permutations=0
    ).factors == ["snp4"]


def test_a_hopeless_search_is_refused_with_ways_out():
    with pytest.raises(pyfut.InputError, match=r"combinations.*years.*`screen`.*`max_hours`"):
        pyfut.gmdr(studies.genotypes(0, 100, 2000), studies.noise(0, 100), orders=6)


@pytest.mark.parametrize(
    ("name", "trait", "pair"), [("binary", "class", ["P1", "P2"]), ("continuous", "Class", ["M0P0", "M0P1"])]
)
def test_gametes(outside_data, name, trait, pair):
    path = outside_data / "gametes" / f"{name}.tsv.gz"
    model = pyfut.gmdr(path, trait, permutations=99).models[1]
    assert (model.factors, model.consistency, model.p_value) == (pair, 10, 0.01)
    assert pyfut.scan(path, trait, permutations=0).pairs[0].factors == pair


def test_asthma_has_countries_with_only_cases(outside_data):
    path = outside_data / "asthma" / "asthma.csv"
    fit = pyfut.gmdr(
        path, "casecontrol", covariates=["country", "gender", "age"], orders=[1, 2], permutations=99
    )
    assert fit.p_value > 0.05
    assert any("only cases" in note for note in fit.notes)


def test_a_java_score_file_follows_the_genotype_file(tmp_path):
    study = pyfut.simulate_study(n_samples=100, out=tmp_path / "cohort.bed")
    lines = ["trait=1", *map(str, pyfut.scores(study, "trait"))]
    (tmp_path / "_cohort.phe").write_text("\n".join(lines))
    fit = pyfut.gmdr(
        tmp_path / "cohort", "trait=1", pheno=tmp_path / "_cohort.phe", family="score", permutations=0
    )
    assert fit.test_accuracy == pytest.approx(pyfut.gmdr(study, "trait", permutations=0).test_accuracy)
    (tmp_path / "_cohort.phe").write_text("\n".join(lines[:-1]))
    with pytest.raises(pyfut.InputError, match="no ID column"):
        pyfut.read(tmp_path / "cohort", pheno=tmp_path / "_cohort.phe")
