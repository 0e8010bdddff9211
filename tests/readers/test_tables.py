import gzip

import numpy as np
import pandas as pd
import pytest

from pyfut.errors import InputError
from pyfut.readers import contents, table
from pyfut.readers.assemble import read
from tests.readers.examples import calls_of, coded, cohort, dosages_of, gather, random_calls, read_text

CLEAN = cohort().to_csv(index=False, na_rep="NA", lineterminator="\n")
SAVED = {
    "crlf with a mark": ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode(),
    "old mac": CLEAN.replace("\n", "\r").rstrip(),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "aligned": CLEAN.replace(",", "    "),
    "padded": CLEAN.replace(",", " , "),
    "title": "Our cohort,,,,,,,\n,,,,,,,\n" + CLEAN,
    "title over numbers": "Report,,,,,,,\n" + CLEAN.replace(".0,", ","),
    "bare title": "Exported on Monday, by the lab\n\n# remark\n" + CLEAN,
    "grouped header": "Who,Markers,,,,,Traits,Place\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,,,,,\n  \n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "total": CLEAN + "Total,,,,,,700,\n",
    "quoted": cohort().to_csv(index=False, quoting=1),
    "row names": CLEAN.removeprefix("id"),
    "write.table": CLEAN.removeprefix("id,").replace(",", " "),
}
CODINGS = [
    ["0", "1", "2", "NA"],
    ["0", "1", "2", "-9"],
    ["0", "1", "2", "-1"],
    ["-1", "0", "1", "."],
    ["AA", "AG", "GG", "00"],
    ["aa", "Ga", "gg", "NN"],
    ["A/A", "G/A", "G/G", "0/0"],
    ["C C", "C T", "T T", "--"],
    ["A/A", "A/AT", "AT/AT", "./."],
    ["0/0", "1|0", "1/1", "./."],
    ["1/1", "1/2", "2/2", "0/0"],
    ["11", "12", "22", "0"],
    ["A", "H", "B", "-"],
    ["AA", "AB", "BB", ""],
    ["AA", "Aa", "aa", "N/A"],
    ["A", "R", "G", "N"],
]


@pytest.fixture(params=[0, 2**30], ids=["by column", "in words"])
def either_parsing(request, monkeypatch):
    monkeypatch.setattr(table, "_LARGE_BYTES", request.param)


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, form, either_parsing):
    study = read_text(tmp_path, SAVED[form])
    assert (calls_of(study) == random_calls()).all()
    assert list(study.ids) == list(cohort()["id"])
    assert study.phenotypes.to_dict("list") == cohort()[["bmi", "site"]].to_dict("list")


@pytest.mark.parametrize("words", CODINGS, ids="_".join)
@pytest.mark.parametrize("seed", range(4))
def test_every_coding_round_trips_in_any_row_order(tmp_path, words, seed):
    rng = np.random.default_rng(seed)
    calls = rng.permutation(random_calls(seed, rng.integers(12, 60), rng.integers(3, 9)))
    frame = coded(calls, words, prefix=["rs", "D1M"][seed % 2]).assign(y=rng.normal(size=len(calls)))
    for study in (read_text(tmp_path, frame.to_csv(index=False, sep=",;\t,"[seed])), read(frame)):
        assert (calls_of(study) == calls).all()
        assert study.phenotypes["y"].tolist() == frame["y"].tolist()


@pytest.mark.parametrize("suffixes", [("_1", "_2"), (".A1", ".A2"), ("a", "b"), ("", ""), ("", ".1")])
@pytest.mark.parametrize("alleles", ["CT", "12"])
def test_two_allele_columns(tmp_path, suffixes, alleles):
    calls, (low, high) = random_calls(), alleles
    halves = coded(calls, [low, high, high, "0"]), coded(calls, [low, low, high, "0"])
    parts = [
        half[name].rename(name + end)
        for name in halves[0]
        for half, end in zip(halves, suffixes, strict=True)
    ]
    study = read_text(tmp_path, pd.concat(parts, axis=1).to_csv(index=False))
    assert list(study.markers.names) == list(halves[0])
    assert (calls_of(study) == calls).all()
    assert set(study.markers.counted) == {high}


def test_an_all_t_allele_column_that_r_made_logical():
    frame = pd.DataFrame({"rs1_1": [True] * 3, "rs1_2": ["T", "C", "T"]})
    assert calls_of(read(frame)).ravel().tolist() == [2, 1, 2]


def test_two_numbered_markers_are_not_one_pair_of_alleles():
    assert read(coded(random_calls(markers=2), [0, 1, 2, np.nan], "SNP.").astype(float)).n_markers == 2


def test_odd_calls_follow_their_rules_and_are_counted():
    study = read(pd.DataFrame({"rs1": ["AA", "A", "G0", "GG"], "rs2": ["AA", "AG", "CC", "AA"]}))
    assert calls_of(study).ravel().tolist() == [0, 0, -1, 2]
    assert all(part in str(study) for part in ("1 half-missing", "1 haploid", "more than two alleles: rs2"))
    dosages = pd.DataFrame({"rs1": [0.02, 1.1, 1.5, 2.0]})
    for study in (read(dosages), read(dosages.to_numpy())):
        assert calls_of(study).ravel().tolist() == [0, 1, 2, 2]
        np.testing.assert_allclose(dosages_of(study), dosages, rtol=1e-6)
        assert "coded dosage" in str(study)


def test_phenotypes_that_look_like_markers_are_not_searched():
    three, two = np.arange(30) % 3, np.arange(30) % 2
    letters = coded(random_calls(), ["AA", "AG", "GG", ""]).assign(
        q7=three, t2d=two, arm=np.resize(["A", "B"], 30)
    )
    assert list(read(letters).phenotypes) == ["q7", "t2d", "arm"]
    numbers = coded(random_calls(), [0, 1, 2, np.nan], "m").astype(float)
    numbers.insert(2, "diabetes", two)
    numbers = numbers.assign(m6=np.arange(30) == 3, fold=three, wheeze=three, sex=two + 1).astype(float)
    study = read(numbers)
    assert list(study.markers.names) == ["m1", "m2", "m3", "m4", "m5", "m6"]
    assert list(read(study, markers=["m1", "diabetes"]).markers.names) == ["m1", "diabetes"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["3", "-9", "0", "N/A"], [3, np.nan, 0, np.nan]),
        (["-0.4", "-9", "1.2", "-999"], [-0.4, np.nan, 1.2, np.nan]),
        (["-12", "-9", "4", "-7"], [-12, -9, 4, -7]),
        (["1.234,5", "2,5", "\u22123", "1,250"], [1234.5, 2.5, -3, 1.25]),
        (["1,234.5", "2.5", "1 000", "1,250"], [1234.5, 2.5, 1000, 1250]),
    ],
)
def test_numbers(tmp_path, cells, expected, either_parsing):
    text = "rs1\ty\n" + "".join(f"1\t{cell}\n" for cell in cells)
    np.testing.assert_array_equal(read_text(tmp_path, text).phenotypes["y"], expected)


def test_spaces_in_labels_are_not_separators(tmp_path, either_parsing):
    study = read_text(tmp_path, 'rs1,site\n0,"North side\nagain"\n' + "1,South side\n" * 9)
    assert study.phenotypes["site"].tolist() == ["North side again"] + ["South side"] * 9


def test_declared_missing_codes_replace_the_guess():
    frame = pd.DataFrame({"rs1": [0, 3, 2], "y": [999, -9, 1]})
    study = read(frame, missing=[3, 999])
    np.testing.assert_array_equal(study.phenotypes["y"], [np.nan, -9, 1])
    assert calls_of(study).ravel().tolist() == [0, -1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("id,rs1,bmi\n", "no rows"),
        (gzip.compress(CLEAN.encode())[:-30], "cut short"),
        (CLEAN[:-16], "line 31: found"),
        (CLEAN.partition("\n")[2], "no header"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
        (CLEAN.replace("001,", "000,"), "line 3: the ID '000' is a duplicate"),
        (CLEAN.replace("001,", "2.01E+11,"), "scientific notation"),
        (CLEAN.replace("001,1.0", "001,7"), "line 3: '7' in marker column 'rs1'"),
        (CLEAN.replace("20.25", "ca. 20"), "line 3: 'ca. 20' in column 'bmi'"),
        (CLEAN.replace("20.25", "inf"), "infinite"),
        (CLEAN.replace("20.25", '"20.25'), "line 3: a quotation mark"),
        ('rs1,bmi\n0,"1,250"\n1,900\n2,800\n', "decimal mark or a thousands"),
        (CLEAN.replace("20.25", "#DIV/0!"), "line 3: column 'bmi' has the error #DIV/0!"),
    ],
    ids=range(14),
)
def test_bad_tables_name_the_cause(tmp_path, text, message, either_parsing):
    with pytest.raises(InputError, match=message):
        gather(read_text(tmp_path, text), "bmi")


def test_text_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "MAX_TEXT_BYTES", 500)
    with pytest.raises(InputError, match="holds more than"):
        read_text(tmp_path, SAVED["gzip"])


@pytest.mark.parametrize("seed", range(5))
def test_a_damaged_table_is_read_or_refused_alike_by_either_parsing(tmp_path, monkeypatch, seed):
    def outcome(text, large):
        monkeypatch.setattr(table, "_LARGE_BYTES", large)
        try:
            study = read_text(tmp_path, text)
        except InputError as error:
            return str(error)
        return calls_of(study).tolist(), str(study.ids), study.phenotypes.to_json(), study.faults

    rng, kinds = np.random.default_rng(seed), set()
    for _ in range(25):
        text = list(CLEAN[: rng.integers(1, 400)].rpartition("\n")[0])
        for at in rng.integers(0, len(text), rng.integers(3)) if text else ():
            text[at] = rng.choice(list(',;\t"\n #-A/'))
        found = outcome("".join(text), 0)
        assert found == outcome("".join(text), 2**30)
        kinds.add(type(found))
    assert kinds == {str, tuple}


def test_a_table_with_very_many_columns(tmp_path):
    calls = random_calls(0, 6, 100_000)
    lines = [[f"m{j}" for j in range(calls.shape[1])], *np.array(["0", "1", "2", "NA"])[calls].tolist()]
    assert (calls_of(read_text(tmp_path, "\n".join(map(",".join, lines)))) == calls).all()


def test_workbooks(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Our cohort"]}).to_excel(book, sheet_name="cover", index=False)
        cohort().to_excel(book, sheet_name="data", index=False, startrow=2)
    study = read(path)
    assert (calls_of(study) == random_calls()).all() and study.ids[7] == "007"
    with pd.ExcelWriter(path, mode="a") as book:
        cohort()[["id"]].assign(y=range(30))[::-1].to_excel(book, sheet_name="traits", index=False)
    with pytest.raises(InputError, match="several sheets"):
        read(path)
    assert read(f"{path}#data", pheno=f"{path}#traits").phenotypes["y"].tolist() == list(range(30))


def test_a_row_of_alleles_is_not_a_header(tmp_path):
    study = read_text(tmp_path, "id,rs1,rs1\nS1,A,G\nS2,G,G\nS3,A,A\n")
    assert calls_of(study).ravel().tolist() == [1, 2, 0]


def test_a_table_without_columns():
    assert gather(pd.DataFrame(index=range(3)), [1, 2, 3]).study.n_markers == 0


def test_one_marker_with_a_third_allele_does_not_change_the_coding_of_the_others():
    frame = coded(random_calls(), ["1/1", "1/2", "2/2", "0/0"])
    frame.iloc[5, 0] = "1/3"
    assert (calls_of(read(frame)) == random_calls()[:, 1:]).all()
