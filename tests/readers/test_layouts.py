"""Layouts other than a row for each subject, and the rules of PLINK's own files."""

import bz2
import gzip
import json
import lzma
import shutil
import subprocess
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut.errors import InputError, LimitError
from pyfut.readers import contents
from pyfut.readers.assemble import read
from tests.readers.examples import calls_of, coded, cohort, gather, random_calls, read_text, write_bed

FAULTS = Path(__file__).parent / "faults"
WRITE_CROSSES = """
library(qtl); set.seed(1)
map <- sim.map(c(40, 30), c(5, 3), include.x = FALSE); names(map) <- c("A01", "A02")
for (type in c("f2", "bc", "riself")) {
  cross <- sim.cross(map, n.ind = 70, type = type, missing.prob = 0.05, partial.missing.prob = 0.05)
  cross$pheno <- data.frame(y = c(NA, round(rnorm(69), 3)))
  attr(cross, "alleles") <- c("C", "S")
  dir.create(type); setwd(type)
  write.csv(cbind(cross$pheno, pull.geno(cross)), "truth.csv", row.names = FALSE)
  write.csv(pull.map(cross, as.table = TRUE), "places.csv")
  for (format in c("csv", "csvr", "csvs", "csvsr", "tidy", "gary", "qtlcart", "mm", "qtab")) {
    if (format == "qtab" && type == "riself") next
    write.cross(cross, format, format)
  }
  cross$pheno$sex <- factor(rep(c("female", "male"), 35)); write.cross(cross, "qtlcart", "sexed")
  setwd("..")
}
"""
CROSS_FILES = {
    "csv.csv": {},
    "csvr.csv": {},
    "csvs_gen.csv": {"pheno": "csvs_phe.csv"},
    "csvsr_gen.csv": {"pheno": "csvsr_phe.csv"},
    "tidy_gen.csv": {"pheno": "tidy_phe.csv", "map": "tidy_map.csv"},
    "geno.dat": {},
    "qtlcart.cro": {},
    "mm.raw": {},
    "qtab_genotypes.qtab": {},
}


@pytest.fixture(scope="module")
def crosses(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crosses")
    if not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", "library(qtl)"]).returncode:
        pytest.skip("needs R with the package qtl")
    (folder / "write.R").write_text(WRITE_CROSSES)
    subprocess.run(["Rscript", "write.R"], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (kind, name)
        for kind in ("f2", "bc", "riself")
        for name in CROSS_FILES
        if kind != "riself" or "qtab" not in name
    ],
)
def test_the_files_that_r_qtl_writes(crosses, kind, name, monkeypatch):
    monkeypatch.chdir(crosses / kind)
    study, truth, places = (
        read(name, **CROSS_FILES[name]),
        pd.read_csv("truth.csv"),
        pd.read_csv("places.csv"),
    )
    # R/qtl writes lines as a backcross in two layouts.
    shown = "bc" if kind == "riself" and name in ("geno.dat", "mm.raw") else kind
    expected = truth.drop(columns="y").map(
        lambda code: {1: 0, 2: 1 + (shown == "riself"), 3: 2}.get(code, -1)
    )
    is_flipped = (study.markers.counted == "C") & (expected >= 0)  # a marker that shows one allele
    np.testing.assert_array_equal(calls_of(study), np.where(is_flipped, 2 - expected, expected))
    np.testing.assert_array_equal(study.phenotypes["y"], truth["y"])
    assert list(study.markers.names) == list(expected) and list(study.markers.chromosomes) == list(
        places["chr"]
    )
    if name != "mm.raw":
        np.testing.assert_allclose(study.markers.centimorgans, places["pos"], atol=1e-4)
    assert study.cross == (None if "tidy" in name else shown)


@pytest.mark.parametrize("name", ["geno.dat", "qtlcart.cro", "mm.raw", "qtab_genotypes.qtab"])
def test_a_cross_that_is_cut_short_is_refused(crosses, tmp_path, name):
    path = shutil.copytree(crosses / "f2", tmp_path / "f2") / name
    path.write_text(path.read_text()[:-207])
    with pytest.raises(InputError, match="cut short"):
        read(path)


@pytest.mark.parametrize("is_turned", [False, True])
@pytest.mark.parametrize("kind", ["f2", "riself"])
def test_an_r_qtl2_control_file(tmp_path, kind, is_turned):
    calls, ids = random_calls(), [f"m{row}" for row in range(30)]
    codes = {"SS": 1, "SB": 2, "BB": 3} if kind == "f2" else {"L": 1, "C": 2}
    calls = calls if kind == "f2" else np.where(calls == 1, 0, calls)
    genotypes = coded(calls, ["SS", "SB", "BB", "x"] if kind == "f2" else ["L", "", "C", "x"], "D").set_axis(
        ids
    )
    files = {
        "first": genotypes.iloc[:, :3],
        "second": genotypes.iloc[::-1, 3:],
        "pheno": pd.DataFrame({"y": np.arange(30) / 4}, ids)[::-1],
        "covar": pd.DataFrame({"Sex": np.resize(["f", "m"], 30), "way": "SxB"}, ids),
        "gmap": pd.DataFrame({"chr": [1, 1, 2, 2, 20], "pos": [0, 5, 0, 9, 1]}, genotypes.columns),
        "pmap": pd.DataFrame({"chr": [1, 1, 2, 2, 20], "pos": [1.5, 2, 3, 4, 5]}, genotypes.columns),
    }
    for name, frame in files.items():
        frame = frame.T if is_turned and name in ("first", "second") else frame
        (tmp_path / f"{name}.csv").write_text("#comment, here\n" + frame.to_csv(index_label="line"))
    control = {name: f"{name}.csv" for name in ("pheno", "covar", "gmap", "pmap")} | {
        "crosstype": kind,
        "geno": ["first.csv", "second.csv"],
        "geno_transposed": is_turned,
        "genotypes": codes,
        "alleles": ["S", "B"],
        "x_chr": "20",
        "na.strings": ["x"],
        "sex": {"covar": "Sex", "f": "female", "m": "male"},
        "cross_info": {"covar": "way", "SxB": 0},
    }
    as_yaml = "".join(f"{key}: {json.dumps(value)}\n" for key, value in control.items())
    for name, text in (("cross.json", json.dumps(control, indent="\t")), ("cross.yaml", as_yaml)):
        study = read_text(tmp_path, text, name)
        assert (calls_of(study) == calls).all() and list(study.ids) == ids and study.cross == kind
        assert study.phenotypes["y"].tolist() == list(np.arange(30) / 4) and set(study.phenotypes["pgm"]) == {
            "0"
        }
        assert list(study.sex[:2]) == [2, 1] and list(study.markers.chromosomes) == list("1122X")
        assert (study.markers.centimorgans[3], study.markers.base_pairs[0]) == (9, 1_500_000)
    with pytest.raises(InputError, match="cross of type do"):
        read_text(tmp_path, json.dumps(control | {"crosstype": "do"}), "cross.json")


def test_what_an_r_qtl2_control_file_may_leave_unsaid(tmp_path):
    files = {
        "one.csv": "id,m1,m2\na,A,H\nb,H,B\nc,B,D\n",
        "two.csv": "id,m3\nd,H\nb,B\na,A\n",
        "covar.csv": "id,S,T\na,0,x\nb,1,y\nc,0,x\nd,1,y\n",
        "way.csv": "id,direction\na,0\nb,0\nc,1\nd,1\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    control = "crosstype: f2\ngeno: [one.csv, two.csv]\ncovar: covar.csv\ncross_info: way.csv\nsex: "
    for sex in ("{covar: S}", "{covar: T, x: Female, y: M}"):
        study = read_text(tmp_path, control + sex, "cross.yaml")
        assert calls_of(study).tolist() == [[0, 1, 0], [1, 2, 2], [2, -1, -1], [-1, -1, 1]]
        assert list(study.sex) == [2, 1, 2, 1] and list(study.phenotypes["pgm"]) == list("0011")


def test_the_sexes_of_a_cross(crosses, tmp_path):
    rows = "".join(f"{y},{y % 2},A,H\n{y},0,H,B\n" for y in range(3))
    assert list(read_text(tmp_path, "y,sex,m1,m2\n,,1,1\n,,0,9\n" + rows).sex) == [2, 2, 1, 2, 2, 2]
    assert read(crosses / "f2" / "sexed.cro").sex is None


def test_a_ped_whose_alleles_are_zero_and_one(tmp_path):
    (tmp_path / "data.map").write_text("1 a 0 5\n1 b 0 6\n")
    study = read_text(tmp_path, "f s1 0 0 1 2 0 0 1 1\nf s2 0 0 2 1 0 1 9 9\n", "data.ped")
    assert calls_of(study).tolist() == [[0, 2], [1, -1]]


@pytest.mark.parametrize(("flag", "ending"), [("transpose", ".tped"), ("A-transpose", ".traw")])
def test_plinks_transposed_files(tmp_path, flag, ending):
    if not shutil.which("plink1.9"):
        pytest.skip("needs plink1.9")
    calls, ids = random_calls(), [f"s{row}" for row in range(30)]
    about = {
        "chromosome": ["2"] * 5,
        "bp_position": range(1, 6),
        "allele_1": ["T"] * 5,
        "allele_2": ["C"] * 5,
    }
    prefix = write_bed(tmp_path, calls, iid=ids, fid=["f"] * 30, **about).with_suffix("")
    command = ["plink1.9", "--bfile", prefix, "--keep-allele-order", "--recode", flag, "--memory", "200"]
    subprocess.run([*command, "--out", tmp_path / "out"], check=True, capture_output=True)
    study = read(tmp_path / f"out{ending}")
    assert (calls_of(study) == calls).all() and list(study.ids) == ids and set(study.family_ids) == {"f"}
    assert set(study.markers.counted) == {"T"} and list(study.markers.base_pairs) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("name", "text", "layout"),
    [
        ("a.gen", "1 rs1 5 A G 1 0 0 0 1 0 0 0 1\n" * 3, "Oxford"),
        ("a.txt", "1 rs1 5 A G 1 0 0 0 1 0 0 0 1\n" * 3, "Oxford"),
        ("a.lgen", "f s1 rs1 A G\nf s2 rs1 A A\n", "row per call"),
        ("a.csv", "sample,snp,genotype\ns1,rs1,AG\ns1,rs2,CC\n", "row per call"),
        ("a.txt", "# 23andMe\n# rsid\tchromosome\tposition\tgenotype\n" + "rs1\t1\t5\tAG\n" * 3, "23andMe"),
        ("a.geno", "0129012012012\n0120120120120\n", "EIGENSTRAT"),
        ("a.loc", "name = x\npopt = CP\nnloc = 1\nnind = 2\nm1 <abxcd> {00}\nac bd\n", "MapQTL"),
        ("a.csv", "<!DOCTYPE html>\n<html><body>Not found</body></html>\n", "web page"),
        ("a.txt", "3\n1\nIND,s1,s2,s3\nrs1,GA,GG,AA\n", "BIMBAM"),
        ("a.dat", "P FID f f g g\nI IID s1 s1 s2 s2\nM rs1 G A G G\n", "Beagle"),
        ("a.list", "1 rs1 GG f s1\n1 rs1 GA f s2 f s3\n1 rs1 00\n", "list of the subjects"),
        ("a.zip", b"PK\x03\x04" + bytes(40), "archive"),
    ],
    ids=range(12),
)
def test_other_layouts_are_refused_by_name(tmp_path, name, text, layout):
    with pytest.raises(InputError, match=layout):
        read_text(tmp_path, text, name)


@pytest.mark.parametrize(
    "header", ["#FID IID PAT MAT SEX PHENO1", "FID IID PAT MAT SEX PHENO", "#made by us"]
)
def test_a_header_in_a_fam_shifts_no_subject(tmp_path, header):
    path = write_bed(tmp_path, random_calls(), iid=[f"s{row}" for row in range(30)])
    path.with_suffix(".fam").write_text(f"{header}\n{path.with_suffix('.fam').read_text()}")
    study = read(path)
    assert study.ids[0] == "s0" and (calls_of(study) == random_calls()).all()
    assert read(FAULTS / "fam_header" / "g").ids[0] == "P000000"


def test_genetic_positions_may_be_morgans_or_unknown(tmp_path):
    places = {"chromosome": ["1"] * 5, "bp_position": [10**6, 2 * 10**6, 10**8, 191 * 10**6, 2 * 10**8]}
    for given in ([0.01, 0.02, 0, 1.91, 0], [1, 2, 0, 191, 0]):
        found = read(write_bed(tmp_path, random_calls(), cm_position=given, **places)).markers.centimorgans
        np.testing.assert_allclose(found, [1, 2, np.nan, 191, np.nan], rtol=1e-6)
    cross = write_bed(tmp_path, random_calls(), cm_position=[0, 1, 0, 2, 0], chromosome=list("11222"))
    np.testing.assert_array_equal(read(cross).markers.centimorgans, [0, 1, 0, 2, np.nan])


@pytest.mark.parametrize("genetic", [[0.01, 1.91], [0, 0, 5]])
def test_a_distant_pair_is_not_called_linked(tmp_path, genetic):
    rng, size = np.random.default_rng(0), len(genetic)
    calls = rng.binomial(2, 0.4, (400, size))
    places = {"chromosome": ["1"] * size, "bp_position": [10**6, 191 * 10**6, 5 * 10**6][:size]}
    path = write_bed(tmp_path, calls, cm_position=genetic, **places)
    fit = pyfut.scan(path, calls[:, 0] * calls[:, 1] + rng.normal(size=400), permutations=19)
    assert fit.pairs[0].factors == ["sid1", "sid2"] and not fit.pairs[0].linked


def test_a_negative_position_excludes_a_marker_and_a_map_may_hold_comments(tmp_path):
    calls = random_calls(markers=3)
    study = read(write_bed(tmp_path, calls, bp_position=[5, -6, 7]))
    assert (calls_of(study) == calls[:, ::2]).all() and "negative position" in str(study)
    (tmp_path / "data.map").write_text("# build 37\n1 a#1 0 5\n#gone\n1 b 0 -6\n\n1 c 0 7\n")
    study = read_text(tmp_path, "f s1 0 0 1 2 A A C C G T\nf s2 0 0 1 1 A C C T T T\n", "data.ped")
    assert list(study.markers.names) == ["a#1", "c"] and calls_of(study).tolist() == [[0, 1], [1, 2]]


@pytest.mark.parametrize("level", range(1, 10))
def test_every_level_of_bzip2(tmp_path, level):
    packed = bz2.compress(cohort().to_csv(index=False).encode(), level)
    assert (calls_of(read_text(tmp_path, packed)) == random_calls()).all()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lambda data: lzma.compress(data, preset=0)])
def test_a_small_file_that_unpacks_past_the_limit_is_refused_in_little_memory(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(contents, "MAX_TEXT_BYTES", 2**26)
    monkeypatch.setattr(contents, "_HELD_UNMEASURED", 2**20)
    piece, path = pack(b"0,1\n" * 2**18), tmp_path / "large.csv"
    path.write_bytes(piece * 65)
    tracemalloc.start()
    with pytest.raises(LimitError):
        contents.read_bytes(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    path.write_bytes(piece * 3)
    assert peak < 2**23 and contents.read_bytes(path) == b"0,1\n" * 3 * 2**18


def test_hidden_sheets_are_passed_over_and_a_formulas_error_is_one(tmp_path):
    frame = cohort()
    frame.loc[4, "site"] = "#REF!"
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        frame.to_excel(book, sheet_name="data", index=False)
        cohort(60).to_excel(book, sheet_name="old", index=False)
        book.sheets["old"].sheet_state = "hidden"
    assert read(path).n_samples == 30 and read(f"{path}#old").n_samples == 60
    with pytest.raises(InputError, match="line 6: column 'site' has the error #REF!"):
        gather(path, "bmi", covariates="site")


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_a_long_table_keeps_its_ids_numbers_and_line_numbers(tmp_path, separator):
    frame = cohort(70_000).drop(columns="site")[["bmi", "rs1", "rs2", "rs3", "rs4", "rs5", "id"]][::-1]
    frame["bmi"] = np.random.default_rng(0).normal(size=len(frame))
    lines = frame.to_csv(index=False, sep=separator, na_rep="NA", decimal=".,"[separator == ";"]).splitlines()
    study = read_text(tmp_path, "\n".join(["Cohort", *lines[:500], "", *lines[500:]]))
    assert list(study.ids) == list(frame["id"]) and study.phenotypes["bmi"].tolist() == frame["bmi"].tolist()
    for row in [65_537] if separator in ", " else []:  # just past the first block that pandas parses
        for damaged, found in ((lines[row].rpartition(separator)[0], 6), (f"{lines[row]}{separator}1", 8)):
            with pytest.raises(InputError, match=f"line {row + 1}: found {found} fields"):
                read_text(tmp_path, "\n".join([*lines[:row], damaged, *lines[row + 1 :]]))


def test_a_column_called_snp_lists_the_markers_only_if_no_ids_come_before_it(tmp_path):
    assert list(read_text(tmp_path, "id,snp,y\ns1,AA,1\ns2,AG,2\ns3,GG,3\n").markers.names) == ["snp"]
    study = read_text(tmp_path, "chr,snp,pos,101,57,33\n1,a,5000,0,1,2\n1,b,7000,2,1,0\n")
    assert list(study.ids) == ["101", "57", "33"] and calls_of(study).tolist() == [[0, 2], [1, 1], [2, 0]]
    assert list(study.markers.base_pairs) == [5000, 7000]


def test_alleles_that_look_like_numbers_or_truth_values_stay_text(tmp_path):
    study = read(write_bed(tmp_path, random_calls(), allele_1=["T"] * 5, allele_2=["1"] * 5))
    assert set(study.markers.counted) == {"T"} and set(study.markers.other) == {"1"}
