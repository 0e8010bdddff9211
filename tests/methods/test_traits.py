import json
from functools import partial

import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut.cohort import panel
from pyfut.methods.traits.result import holm
from pyfut.shell.cli import main
from tests.methods import studies

NAMES = ["y_level", "y_case", "y_noise"]
QUICK = {"covariates": "age", "permutations": 99}


def cohort(seed=0):
    """Three traits of two families, which miss different subjects."""
    frame = studies.table(n_subjects=200, n_markers=5).drop(columns=["site", "dose"])
    level = frame.pop("trait") + 0.3 * studies.noise(seed + 1, 200)
    return frame.assign(
        y_level=level.mask(frame.index % 10 == 0),
        y_case=pd.Series(np.where(level > level.median(), "case", "control")).mask(frame.index % 7 == 0),
        y_noise=studies.noise(seed + 5, 200),
    )


@pytest.fixture(scope="module")
def fit():
    return pyfut.scan(cohort().assign(y_flat=1.0), traits="y_*", **QUICK)


@pytest.mark.parametrize("method", ["scan", "forward_u", "gmdr", "stepwise"])
def test_each_trait_gives_what_it_gives_alone(method, tmp_path, request):
    if method == "stepwise":
        request.getfixturevalue("needs_r")
    frame, analyse = cohort(), getattr(pyfut, method)
    frame.drop(columns=NAMES).to_csv(data := tmp_path / "markers.csv", index=False)
    frame[["id", *NAMES]][::-1].to_csv(pheno := tmp_path / "traits.csv", index=False)
    options = {"pheno": pheno, "covariates": "age", "permutations": 0 if method == "stepwise" else 19}
    together = analyse(data, traits=NAMES, **options)
    assert together.results == [analyse(data, name, **options) for name in NAMES]
    sizes = [(one.family, one.n_samples) for one in together.results]
    assert sizes == [("gaussian", 180), ("binomial", 171), ("gaussian", 200)]
    assert all(len(table) for name, table in together.tables().items() if name in ("traits", "groups"))
    assert all(name in str(together) for name in NAMES)


def test_relatives_too_give_what_they_give_alone():
    calls, _, trait = studies.sibships(0, 40, 220)
    traits = np.column_stack([trait, trait + studies.noise(1, len(trait))])
    traits[:9, 1] = np.nan
    options = {"markers": "snp1?", "permutations": 0, "top": 1}
    together, alone = pyfut.scan(calls, traits=traits, **options), pyfut.scan(calls, traits[:, 1], **options)
    assert alone.heritability
    assert studies.findings(together["trait2"]) == studies.findings(alone) | {"trait": "trait2"}


def test_the_summary_adjusts_for_the_traits_that_were_tested(fit):
    table = fit.to_frame().set_index("trait")
    assert list(table.index) == fit.traits == [*NAMES, "y_flat"]
    assert list(table["p_value"][:2]) == [0.01, 0.01] and list(table["adjusted_p_value"][:2]) == [0.03, 0.03]
    assert fit.p_value == 0.03 and table["adjusted_p_value"]["y_noise"] == fit["y_noise"].p_value > 0.05
    assert "Yes. For y_level and y_case (p ≤ 0.05, adjusted for 3 traits)" in str(fit)
    assert list(fit.to_frame("pairs")["trait"].unique()) == NAMES
    assert holm([0.04, None, 0.01, 0.03, 0.9]) == pytest.approx([0.09, None, 0.04, 0.09, 0.9])


def test_too_few_permutations_for_so_many_traits_are_pointed_out():
    printed = str(pyfut.forward_u(cohort(), traits=NAMES, permutations=19))
    assert "that takes 60 or more" in " ".join(printed.split())


def test_a_refused_trait_stops_no_other(fit):
    [refused] = fit.refused
    with pytest.raises(pyfut.InputError) as alone:
        pyfut.scan(cohort().assign(y_flat=1.0), "y_flat", **QUICK)
    assert dict(refused) == {"trait": "y_flat", "code": "null-model", "reason": str(alone.value)}
    assert fit.to_frame()["refused"].notna().tolist() == [False, False, False, True]
    assert "Not analysed" in str(fit) and fit.notes[-1].startswith("y_flat was not analysed")
    with pytest.raises(pyfut.InputError, match="was not analysed"):
        fit["y_flat"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"traits": ["y_level", "y_noize"]}, "no column 'y_noize' for `traits`. Did you mean 'y_noise'"),
        ({"traits": "z*"}, "No phenotype"),
        ({"traits": []}, "is empty"),
        ({"traits": NAMES, "trait": "y_level"}, "Leave out `trait`"),
        ({"traits": NAMES, "covariates": "height"}, "^There is no column 'height'"),
        ({"traits": np.ones((200, 2))}, "None of the 2 traits"),
        ({"traits": np.eye(7, 2)}, "7"),
        ({"traits": np.ones((200, 2, 2))}, "one value for each subject"),
        ({"traits": pd.DataFrame(np.eye(200, 2), columns=["a", "a"])}, "two columns named 'a'"),
    ],
)
def test_a_mistake_in_the_call_is_an_error(options, message):
    with pytest.raises(pyfut.InputError, match=message):
        pyfut.forward_u(cohort(), permutations=0, **options)


def test_traits_that_overlap_covariates_or_markers():
    frame = cohort()
    assert pyfut.forward_u(frame, traits="*", covariates="ag?", permutations=0).traits == NAMES
    named = pyfut.forward_u(frame, traits="y_level, age", covariates="age", permutations=0)
    assert named["y_level"].covariates == ["age"] and "cannot also be in" in named.refused[0].reason
    frame.insert(3, "glasses", frame["snp1"].where(frame.index % 5 > 0, 1))
    for markers in (None, "[gs]*"):
        both = pyfut.forward_u(frame, traits=["y_level", "glasses"], markers=markers, permutations=0)
        alone = pyfut.forward_u(frame, "y_level", markers=markers, exclude=["glasses"], permutations=0)
        assert both["y_level"] == alone and [one.n_markers for one in both.results] == [5, 5]


def test_values_come_in_any_shape():
    frame = cohort().sample(frac=1, random_state=0)
    markers, values = frame.filter(like="snp"), frame[["y_level", "y_noise"]]
    with_ids = frame.filter(regex="snp|^id")
    forms = [
        (markers.to_numpy(), values.to_numpy()),
        (markers.to_numpy(), values.to_numpy().tolist()),
        (markers, values[::-1]),
        (markers, values.to_numpy()),
        (markers, [values["y_level"], values["y_noise"].to_numpy()]),
        (markers, {name: column.tolist() for name, column in values.items()}),
        (with_ids, frame[["id", "y_level", "y_noise"]].sort_index().reset_index(drop=True)),
    ]
    expected = [pyfut.scan(frame, name, permutations=0).markers[0].statistic for name in values]
    for data, traits in forms:
        found = pyfut.scan(data, traits=traits, permutations=0, top=1)
        assert [one.markers[0].statistic for one in found.results] == pytest.approx(expected)
    assert found.traits == ["y_level", "y_noise"]


def test_scores_get_a_column_for_each_trait():
    table = pyfut.scores(cohort(), traits=NAMES, covariates="age")
    alone = pyfut.scores(cohort(), "y_case", covariates="age")
    pd.testing.assert_series_equal(table["y_case"], alone, check_names=False)
    assert table.attrs["family"] == dict(zip(NAMES, ["gaussian", "binomial", "gaussian"], strict=True))


def test_the_result_saves_predicts_replicates_and_reports(fit, tmp_path):
    fit.save(path := tmp_path / "fit.json")
    loaded, second = pyfut.load(path), cohort(1).drop(columns="y_noise")
    assert loaded == fit and str(loaded) == str(fit)
    assert loaded.predict(second)["y_case_mean"].equals(fit["y_case"].predict(second)["mean"])
    again = loaded.replicate(second, permutations=99)
    assert again.results == [fit[name].replicate(second, permutations=99) for name in NAMES[:2]]
    assert [one.trait for one in again.refused] == ["y_noise"]
    assert fit.replicate(second, traits="y_c*", permutations=99).results == again.results[1:]
    with pytest.raises(pyfut.InputError, match="has models of y_level"):
        fit.replicate(second, traits="age")
    with pytest.raises(pyfut.InputError, match="holds no model"):
        again.replicate(second)
    with pytest.raises(pyfut.InputError, match="another fit"):
        fit.report(tmp_path / "wrong.html", replication=again["y_case"])
    saved = json.loads(path.read_text())
    path.write_text(json.dumps(saved | {"results": saved["results"][1:]}))
    with pytest.raises(pyfut.InputError, match="damaged"):
        pyfut.load(path)


def test_complete_tables_are_joined_and_checkpoints_kept_apart(tmp_path):
    frame, names = cohort().rename(columns={"y_noise": "=Y/level"}), ["y_level", "=Y/level"]
    files = {name: tmp_path / f"{name}.tsv" for name in ("all_markers", "all_pairs")}
    options = {"pairs_below": 1, "checkpoint": tmp_path / "run.npz", "permutations": 19}
    together = pyfut.scan(frame, traits=names, **files, **options)
    assert len(list(tmp_path.glob("run-*.npz"))) == 2 and len(list(tmp_path.iterdir())) == 4
    joined = {name: pd.read_csv(path, sep="\t") for name, path in files.items()}
    assert pyfut.scan(frame, traits=names[::-1], **options).results == together.results[::-1]
    pyfut.scan(frame, "y_level", **files, pairs_below=1, permutations=0)
    for name, table in joined.items():
        assert list(table["trait"].unique()) == ["y_level", "'=Y/level"]
        own = table[table.pop("trait") == "y_level"]
        pd.testing.assert_frame_equal(own, pd.read_csv(files[name], sep="\t"))


def test_from_the_shell(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for seed in (0, 1):
        cohort(seed).assign(y_flat=1).to_csv(f"c{seed}.csv", index=False)
    fitting = "forward-u c0.csv --traits y_l*,y_flat --permutations 19"
    assert main(f"{fitting} --out fit.json --tsv steps.tsv --table steps".split()) == 0
    printed = capsys.readouterr()
    assert "of 1 trait" in printed.out and "y_flat was not analysed" in printed.err
    assert set(pd.read_csv("steps.tsv", sep="\t")["trait"]) == {"y_level"}
    assert main(["replicate", "fit.json", "c1.csv", "--report", "both.html"]) == 0
    page = (tmp_path / "both.html").read_text(encoding="utf-8")
    assert "<summary>y_level</summary>" in page and page.count("Replicated?") == 2
    assert "pyfut forward-u c0.csv --traits y_level,y_flat --permutations 19 --out fit.json" in page
    assert main(["scores", "c0.csv", "--traits", "y_level,y_case", "--out", "scores.tsv"]) == 0
    assert list(pd.read_csv("scores.tsv", sep="\t")) == ["id", "y_level", "y_case"]
    assert main(f"{fitting} --plot a.png --kind cv".split()) == 2


def test_a_saved_refusal_quotes_no_subject(tmp_path):
    frame = cohort().rename(lambda row: f"patient{row}")
    frame = frame.assign(y_text=[f"<71.{row}" for row in range(len(frame))], y_inf=frame["y_level"])
    frame.loc[frame.index[3], "y_inf"] = np.inf
    strangers = frame["y_level"].rename(lambda name: f"other_{name}")
    traits = {name: frame[name] for name in ("y_level", "y_text", "y_inf")} | {"y_strangers": strangers}
    fit = pyfut.scan(frame.filter(like="snp"), traits=traits, permutations=0)
    fit.save(tmp_path / "fit.json")
    saved = (tmp_path / "fit.json").read_text()
    assert len(fit.refused) == 3 and "patient" not in saved and "<71." not in saved


@pytest.mark.parametrize("method", ["scan", "forward_u"])
def test_traits_of_the_same_subjects_share_their_calls_and_kinship(method, monkeypatch):
    study = pyfut.simulate_study("null", n_samples=160, n_markers=220, sibship_size=4, missing=0.01)
    traits = pd.DataFrame(np.random.default_rng(0).normal(size=(160, 3)), study.ids, list("abc"))
    traits.iloc[0, 2] = np.nan
    encoded, encode = [], panel.encode
    monkeypatch.setattr(
        panel, "encode", lambda calls, rows, *more: encoded.append(len(rows)) or encode(calls, rows, *more)
    )
    analyse = partial(
        getattr(pyfut, method), study, kinship=study, permutations=0, markers=study.markers.names[:8].tolist()
    )
    together = analyse(traits=traits)
    assert encoded == [160, 160, 159, 159]
    for name, result in zip("abc", together.results, strict=True):
        assert studies.findings(result) == studies.findings(analyse(traits[name]))
