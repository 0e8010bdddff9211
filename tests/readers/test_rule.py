"""The table's coding is found from its cells, and decides which columns are markers."""

import string

import numpy as np
import pandas as pd
import pytest

from pyfut.errors import InputError
from pyfut.readers.assemble import read
from tests.readers.examples import calls_of, coded, dosages_of, gather, random_calls, read_text

N = 120
THREE, TWO = np.arange(N) % 3, np.arange(N) % 2
# How 0, 1 and 2 copies and a missing call are written. None marks a genotype that does not occur.
CODINGS = [
    *(["0", "1", "2", gone] for gone in ("NA", "-9", "9", "-1", "-")),
    ["-1", "0", "1", "."],
    ["1", "2", "3", "NA"],
    ["0", "0.5", "1", ""],
    ["0", None, "1", "NA"],
    ["1", None, "2", "NA"],
    ["0", None, "2", "NA"],
    ["11", "12", "22", "0"],
    ["AA", "AG", "GG", "--"],
    ["CC", None, "TT", "NN"],
    ["A/A", "A/AT", "AT/AT", "./."],
    ["4G/4G", "4G/5G", "5G/5G", "NA"],
    ["4G4G", "5G4G", "5G5G", ""],
    ["DD", "ID", "II", "00"],
    ["Del/Del", "Ins/Del", "Ins/Ins", "NA"],
    ["++", "+-", "--", "NA"],
    ["-/-", "A/-", "A/A", "NA"],
    ["MM", "MN", "NN", ""],
    ["BB", "SB", "SS", "-"],
    ["BB", "BC", "CC", "not CC"],
    ["120/120", "120/124", "124/124", "0/0"],
    ["0/0", "0|1", "1/1", "./."],
    ["AA", "Aa", "aa", "?"],
    ["A", "H", "B", "-"],
    ["A", "H", None, "-"],
    ["A", None, "B", "-"],
    ["B", "H", "D", "U"],
    ["C", None, "L", "-"],
    ["C", "Y", "T", "N"],
    ["G", None, "T", "N"],
]
LAYOUTS = ["rows", "frame", "in columns", "hapmap", "csv", "csvr", "sheet"]
HAPMAP = [
    "alleles",
    "chrom",
    "pos",
    "strand",
    "assembly#",
    "center",
    "protLSID",
    "assayLSID",
    "panelLSID",
    "QCcode",
]


def counts(names=("rs1", "rs2", "rs3", "rs4"), words=(0, 1, 2, np.nan)):
    frame = coded(random_calls(0, N, len(names)), words).set_axis(list(names), axis=1).infer_objects()
    return frame.assign(y=np.random.default_rng(0).normal(size=N))[["y", *names]]


def searched(frame, **options):
    return list(gather(frame, "y", **options).study.markers.names)


def any_names(rng, size):
    """Codes, words, look-alikes of allele columns and of IDs, or a mixture."""
    letters = np.array(list(string.ascii_letters))
    makers = [
        lambda at: f"rs{rng.integers(10**6)}",
        lambda at: "".join(rng.choice(letters, rng.integers(3, 9))),
        lambda at: "".join(rng.choice(letters[26:], 4)) + f"{at}",
        lambda at: f"PZA{at // 2}.{1 + at % 2}",
        lambda at: f"m{at // 2}_{'ab'[at % 2]}",
        lambda at: f"id{at}.{rng.integers(9)}",
        lambda at: f"{rng.choice(['ace', 'apoe', 'comt'])}_{at}",
    ]
    used = rng.choice(len(makers), rng.integers(1, 4))
    return [makers[rng.choice(used)](at) for at in range(size)]


def written(folder, layout, markers, y, separator):
    """The arguments that read the study in this layout."""
    ids, path, size = [f"s{row}" for row in range(len(y))], folder / "study.txt", markers.shape[1]
    traits, table = pd.DataFrame({"id": ids, "y": y}), markers.copy()
    table.insert(0, "y", y)
    table.insert(0, "id", ids)
    if layout == "frame":
        return table, {}
    if layout == "sheet":
        table.to_excel(path := path.with_suffix(".xlsx"), index=False)
    elif layout == "rows":
        table.to_csv(path, index=False, sep=separator)
    elif layout in ("csv", "csvr"):
        above = [list(table), ["", "", *["A01"] * size], ["", "", *np.arange(size) * 7.5]]
        cells = pd.DataFrame([*above, *table.to_numpy().tolist()])
        (cells if layout == "csv" else cells.T).to_csv(path, index=False, header=False)
    else:
        turned = markers.set_axis(ids).T
        for at, name in enumerate(HAPMAP if layout == "hapmap" else ()):
            turned.insert(at, name, {"chrom": 1, "pos": 5000}.get(name, "NA"))
        turned.to_csv(path, sep=separator, index_label="rs#" if layout == "hapmap" else "")
        return path, {"pheno": traits}
    return path, {}


@pytest.mark.parametrize("words", CODINGS, ids=lambda words: "_".join(filter(None, words)))
def test_a_study_in_any_coding_layout_and_names_gives_its_calls_or_a_refusal(tmp_path, words):
    rng, refusals = np.random.default_rng(CODINGS.index(words)), []
    present = [copies for copies in range(3) if words[copies] is not None]
    for layout in LAYOUTS * 2:
        shape = rng.integers(60, 100), rng.integers(8, 14)
        calls = rng.choice(present, shape, p=[0.25, 0.5, 0.25] if len(present) == 3 else None)
        calls[rng.random(shape) < 0.03] = -1
        markers = coded(calls, words).set_axis(any_names(rng, shape[1]), axis=1)
        y = rng.normal(size=shape[0]).round(3)
        data, options = written(tmp_path, layout, markers, y, rng.choice(list(",;\t")))
        try:
            found = gather(data, "y", **options)
        except InputError as error:
            refusals.append(str(error))
            continue
        assert list(found.study.markers.names) == list(markers), layout
        np.testing.assert_array_equal(calls_of(found.study), calls, layout)
        np.testing.assert_array_equal(found.trait, y)
    assert all("could be" in refusal for refusal in refusals) and len(refusals) <= len(LAYOUTS) // 2, refusals


def test_a_column_in_the_coding_is_a_marker_whatever_its_name():
    names = ["rs1", "apoe", "rs2", "rs3", "rs4", "COMT"]
    found = gather(counts(names), "y").study
    assert list(found.markers.names) == names
    assert "unless `exclude` names them: apoe, COMT." in str(found)
    assert searched(counts(["ace_id", "apoe", "rs1", "rs2"], ["DD", "ID", "II", ""]))[:2] == [
        "ace_id",
        "apoe",
    ]


@pytest.mark.parametrize("name", ["ftnd_q1", "apoe"])
def test_a_word_beside_numbered_markers_stops_a_search_until_the_call_settles_it(name):
    frame, markers = counts().assign(**{name: THREE}), ["rs1", "rs2", "rs3", "rs4"]
    for data in (frame, read(frame)):
        with pytest.raises(InputError, match=f"'{name}'.*could be a marker.*`markers`"):
            gather(data, "y")
        for options in ({"markers": "rs*"}, {"exclude": name}, {"covariates": name}, {"environment": name}):
            assert searched(data, **options) == markers
        assert searched(data, markers="*") == [*markers, name]


def test_names_and_position_break_ties():
    frame = counts().assign(sex=TWO, smoking=THREE, T2D=TWO, rs9=1.0 * (np.arange(N) == 3))
    frame = frame[["y", "T2D", "smoking", "rs1", "sex", "rs2", "rs3", "rs4", "rs9"]]
    assert searched(frame) == ["rs1", "rs2", "rs3", "rs4", "rs9"]
    assert "selects them: T2D, smoking, sex." in str(read(frame))
    for name, values in (("smoking", THREE), ("diabetes", TWO)):
        between = counts()
        between.insert(2, name, values)
        with pytest.raises(InputError, match="could be a marker"):
            gather(between, "y")


@pytest.mark.parametrize("names", [["X1", "X2", "X3", "X4"], ["APOE", "COMT", "BDNF", "MAOA"]], ids="".join)
@pytest.mark.parametrize("column", [1, 2, 4])
@pytest.mark.parametrize(
    ("words", "stray"),
    [(CODINGS[0], "3"), (CODINGS[0], "1.5"), (CODINGS[0], "#REF!"), (CODINGS[6], "0"), (CODINGS[12], "AX")],
)
def test_a_stray_cell_is_an_error_wherever_it_is(tmp_path, names, column, words, stray):
    frame = counts(names, words)
    frame.iloc[100, column] = stray
    with pytest.raises(InputError, match=f"line 102: '{stray}' in marker column '{names[column - 1]}'"):
        read_text(tmp_path, frame.to_csv(index=False))
    assert calls_of(read(tmp_path / "data.csv", missing=stray))[100, column - 1] == -1


def test_two_valued_tables_have_the_frequencies_of_lines_and_keep_their_numbers():
    frame = coded((np.random.default_rng(0).random((400, 6)) < 0.3).astype(int), [0.0, 1.0], "D1M").astype(
        float
    )
    for data in (frame, frame.to_numpy()):
        np.testing.assert_allclose(calls_of(read(data)).mean(axis=0) / 2, frame.mean())
        assert read(data, min_maf=0.2).n_markers == 6
        assert calls_of(read(data, genotype_coding="0/1/2")).max() == 1
    assert gather(frame, "D1M1").trait.equals(frame["D1M1"])
    rare = (np.random.default_rng(0).random((400, 6)) < 0.02).astype(int)
    assert (calls_of(read(rare)) == rare).all()


@pytest.mark.parametrize("words", [[1, 2, 3, np.nan], [0, 0.5, 1, np.nan], [-1, 0, 1, -9]])
def test_arrays_have_the_codings_of_tables(words):
    calls = random_calls(0, N, 7)
    assert (calls_of(read(np.array(words)[calls])) == calls).all()


@pytest.mark.parametrize("given", [["wt", "het", "mut"], "wt/het/mut", "WT, Het, MUT"])
def test_three_labels_name_any_coding(given):
    study = read(counts(["a", "b", "c"], ["wt", "het", "mut", "NA"]), genotype_coding=given)
    assert (calls_of(study) == random_calls(0, N, 3)).all()
    with pytest.raises(InputError, match="three labels"):
        read(counts(), genotype_coding="wt,mut")


def test_a_missing_code_of_zero_cannot_remove_a_genotype_unasked():
    frame = counts(["A1", "B2", "C3", "D4", "E5", "F6", "G7"]).assign(y=THREE)
    with pytest.raises(InputError, match="would also remove the genotypes 0"):
        read(frame, missing=0)
    found = gather(frame, "y", missing=0, genotype_coding="0/1/2")
    assert (calls_of(found.study) == random_calls(0, N, 7)).all() and found.trait.isna().sum() == N // 3


@pytest.mark.parametrize("names", [["rs1", "rs2", "rs3"], ["KIT", "Q7X", "B12"]], ids="".join)
def test_dosages_are_kept(tmp_path, names):
    dosages = np.random.default_rng(0).uniform(0, 2, (N, 3)).round(3)
    dosages[5, 1] = np.nan
    frame = pd.DataFrame(dosages, columns=names).assign(bmi=np.linspace(18, 30, N))
    raw = pd.DataFrame({"FID": 0, "IID": range(N), "PAT": 0, "MAT": 0, "SEX": 1, "PHENOTYPE": -9})
    traw = pd.DataFrame({"CHR": 1, "SNP": names, "(C)M": 0, "POS": 5, "COUNTED": "A", "ALT": "G"})
    raw, traw = raw.join(frame[names].add_suffix("_A")), traw.join(pd.DataFrame(dosages.T).add_prefix("0_s"))
    for study in (
        read(frame),
        read(dosages),
        read_text(tmp_path, frame.to_csv(index=False, sep=";", decimal=",")),
        read_text(tmp_path, raw.to_csv(index=False, sep=" ", na_rep="NA"), "data.raw"),
        read_text(tmp_path, traw.to_csv(index=False, sep="\t", na_rep="NA"), "data.traw"),
    ):
        np.testing.assert_allclose(dosages_of(study), dosages, rtol=1e-6)
        np.testing.assert_array_equal(calls_of(study), np.nan_to_num(np.rint(dosages), nan=-1))


def test_a_measurement_between_zero_and_two_is_no_dosage():
    study = read(counts().assign(HDL=np.linspace(0.2, 1.9, N)))
    assert study.n_markers == 4 and dosages_of(study) is None


def test_maize_has_the_same_markers_as_numbers_and_as_hapmap(outside_data):
    folder = outside_data / "maize"
    numbers = read(folder / "mdp_numeric.txt", map=folder / "mdp_SNP_information.txt")
    hapmap = read(folder / "mdp_genotype_test.hmp.txt")
    assert numbers.n_markers == 3093 and numbers.phenotypes.empty and set(numbers.ids) == set(hapmap.ids)
    for part in ("names", "chromosomes", "base_pairs"):
        assert list(getattr(numbers.markers, part)) == list(getattr(hapmap.markers, part))
    # The file of numbers has 1 for a missing call, and recodes the markers that lack a homozygote.
    first, second = (calls_of(study)[np.argsort(study.ids)] for study in (numbers, hapmap))
    whole = (second == 0).any(axis=0) & (second == 2).any(axis=0) & (numbers.markers.names != "PZB00063.1")
    assert whole.sum() > 2900 and (first == np.abs(second))[:, whole].all()


@pytest.mark.parametrize("is_dosage", [False, True])
def test_a_rating_is_not_searched_in_place_of_markers_that_show_less(is_dosage):
    rng, names = np.random.default_rng(0), [f"D{at}Mit7" for at in range(6)]
    values = rng.uniform(0, 2, (N, 6)) if is_dosage else rng.integers(2, size=(N, 6))
    frame = pd.DataFrame(values, columns=names).assign(q1=THREE + 1, y=rng.normal(size=N))
    with pytest.raises(InputError, match=r"'q1'.*could be a marker.*`genotype_coding`"):
        gather(frame, "y")
    assert searched(frame, genotype_coding="dosage" if is_dosage else "0/1") == names
    assert searched(frame.rename(columns={names[0]: "rs1"}).iloc[:, [0, 6, 7]]) == ["rs1"]


def test_a_measurement_beside_markers_of_any_name_is_no_dosage():
    names = ["APOE", "COMT", "BDNF", "MAOA"]
    assert searched(counts(names).assign(HDL=np.linspace(0.2, 1.9, N))) == names
    assert searched(counts(names).assign(COMT=np.linspace(0.2, 1.9, N))) == names
