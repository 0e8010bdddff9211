import numpy as np
import pandas as pd
import pytest

from pyfut.errors import InputError
from pyfut.readers.assemble import read
from tests.readers.examples import calls_of, cohort, gather, random_calls, write_bed


def searched(found):
    return list(found.study.markers.names)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("dtype", "absent"), [(np.int8, -1), (np.int32, -(2**31)), (float, np.nan), (np.uint8, 9)]
)
def test_arrays(order, dtype, absent):
    calls = random_calls(0, 600, 2000)
    assert (calls_of(read(np.where(calls < 0, absent, calls).astype(dtype, order=order))) == calls).all()


def test_centred_and_letter_arrays():
    calls = random_calls()
    for words in ([-1, 0, 1, np.nan], ["AA", "AG", "GG", "NA"]):
        study = read(np.array(words)[calls], marker_names=list("abcde"))
        assert (calls_of(study) == calls).all() and list(study.markers.names) == list("abcde")


def test_marker_selection(tmp_path):
    study = read(random_calls(), marker_names=["a*", "ab", "b[1]", "b1", "c"])
    (tmp_path / "list.txt").write_text("c\nab\nelsewhere\n")
    requests = ["a*", "b[1]", "?1", ["C", "ab"], tmp_path / "list.txt"]
    chosen = [list(read(study, markers=request).markers.names) for request in requests]
    assert chosen == [["a*"], ["b[1]"], ["b1"], ["ab", "c"], ["ab", "c"]]
    assert (calls_of(read(read(study, exclude="ab"), markers="c")) == random_calls()[:, 4:]).all()


@pytest.mark.parametrize(
    ("region", "expected"),
    [("chr2", "45"), ("1:2,000,000-3,000,000", "23"), ("1:1.5-2Mb,2:5-9cM", "25"), (["1:3Mb-"], "3")],
)
def test_regions(region, expected):
    places = {"SNP": [f"rs{j}" for j in range(1, 6)], "Chr": [1, 1, 1, 2, 2], "cM": [0, 1, 2, 0, 7]}
    places = pd.DataFrame(places).assign(pos=np.arange(1, 6) * 10**6)[::-1]
    assert list(read(cohort(), map=places, region=region).markers.names) == [f"rs{j}" for j in expected]


def test_filters_match_their_definition():
    calls = random_calls(1, 20, 200)
    values = np.where(calls < 0, np.nan, calls)
    kept = np.isnan(values).mean(axis=1) <= 0.1
    frequency = np.nanmean(values[kept], axis=0) / 2
    passes = (np.abs(frequency - 0.5) <= 0.089) & (np.isnan(values[kept]).mean(axis=0) <= 0.1)
    study = read(values, min_maf=0.411, max_missing=0.1, max_subject_missing=0.1)
    assert (calls_of(study) == calls[kept][:, passes]).all()


def test_the_part_a_column_plays_decides_whether_it_is_searched(tmp_path):
    found = gather(cohort(), "rs1", covariates="rs2", environment="RS3", labels={"strata": "rs4"})
    assert searched(found) == ["rs5"]
    assert found.trait.equals(cohort()["rs1"])
    assert searched(gather(cohort(), "rs1", covariates="rs2", markers="rs[123]")) == ["rs2", "rs3"]
    assert searched(gather(cohort(), cohort()["rs1"], exclude="rs[345]")) == ["rs2"]
    assert gather(read(cohort(), markers="rs5"), "rs1").trait.equals(cohort()["rs1"])
    path = write_bed(tmp_path, random_calls(markers=2), sid=["a", "b"])
    assert searched(gather(path, np.arange(30), covariates="a")) == ["a", "b"]


def test_a_trait_in_a_centred_table_keeps_its_values():
    frame = cohort().filter(like="rs") - 1
    assert gather(frame, "rs1").trait.equals(frame["rs1"])


def test_values_join_by_index():
    frame = cohort()
    shuffled = frame.sample(frac=1, random_state=0)
    for data, values in (
        (frame, shuffled.set_index("id")),
        (frame, shuffled),
        (frame.set_index("id"), shuffled.set_index("id")),
    ):
        found = gather(data, values["bmi"].rename("y"), covariates=values[["site"]])
        assert (found.trait.name, found.trait.tolist()) == ("y", frame["bmi"].tolist())
        assert found.covariates["site"].tolist() == frame["site"].tolist()
    assert gather(frame, None, covariates=shuffled[["id", "bmi"]]).covariates.equals(frame[["bmi"]])
    found = gather(random_calls(), shuffled["bmi"], covariates=shuffled["bmi"].sort_values(ascending=False))
    assert found.trait.tolist() == found.covariates["bmi"].tolist() == shuffled["bmi"].tolist()
    with pytest.raises(InputError, match="another order"):
        gather(shuffled, frame["bmi"])


def test_column_types():
    dose = pd.Categorical(["low", "high", "low"], ["low", "mid", "high"], ordered=True)
    given = {"dose": dose, "flag": [True, False, None], "word": ["b", "A", "B"], "n": pd.array([1, None, 2])}
    found = gather(
        np.eye(3), [1, 2, 3], environment=given, covariates=np.eye(3)[:, :2], labels={"folds": [1, "x", 2]}
    )
    levels = [list(found.environment[name].cat.categories) for name in ("dose", "flag", "word")]
    assert levels == [["low", "high"], [False, True], ["A", "B"]]
    assert (
        found.environment["dose"].cat.ordered and found.environment["n"].dtype == found.trait.dtype == float
    )
    assert list(found.covariates) == ["covariate1", "covariate2"] and list(found.labels) == ["folds"]


@pytest.mark.parametrize(
    ("trait", "options", "message"),
    [
        ("bmj", {}, "Did you mean 'bmi'"),
        ("bmi", {"markers": ["rs1", "rs22"]}, "Did you mean 'rs2'"),
        ("bmi", {"markers": "site"}, "does not hold genotypes"),
        ("bmi", {"min_mav": 0.1}, "Did you mean 'min_maf'"),
        ("bmi", {"min_maf": 5}, "from 0 to 0.5"),
        ("bmi", {"id_column": "idd"}, "Did you mean 'id'"),
        ("bmi", {"covariates": ["bmi"]}, "is the trait"),
        ("bmi", {"covariates": np.ones((29, 2))}, "29 values"),
        ("bmi", {"region": "1"}, "Give a `map`"),
        (np.ones(29), {}, "29 values"),
        (np.full(30, np.inf), {}, "infinite"),
    ],
)
def test_mistakes_are_named(trait, options, message):
    with pytest.raises(InputError, match=message):
        gather(cohort(), trait, **options)


@pytest.mark.parametrize("levels", [[0, 1, 2], ["0", "1", "2"]])
@pytest.mark.parametrize("read_first", [False, True])
def test_a_categorical_taken_for_a_marker_is_a_categorical_covariate(levels, read_first):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.integers(3, size=(60, 3)), columns=["v1", "v2", "v3"])
    codes = np.append(frame["v2"][:-1], -1)
    frame = frame.assign(v2=pd.Categorical.from_codes(codes, levels), y=generator.normal(size=60))
    assert "v2" in read(frame).markers.names
    keep = np.arange(60) >= 10
    data, options = (read(frame, subjects=keep), {}) if read_first else (frame, {"subjects": keep})
    found = gather(data, "y", covariates=["v2", "v3"], **options)
    assert list(found.covariates["v2"].cat.categories) == levels
    assert found.covariates["v2"].cat.codes.tolist() == codes[keep].tolist()
    assert found.covariates["v3"].dtype == float
    assert searched(found) == ["v1"]
