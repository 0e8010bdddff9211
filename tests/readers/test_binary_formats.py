"""Files that a library reads: those that would crash it, and those that change on disk."""

import bz2
import gzip
import lzma
import os
import subprocess
import sys

import numpy as np
import pytest

from pyfut.errors import FileError
from pyfut.readers.assemble import read
from tests.readers.examples import calls_of, random_calls, write_bed
from tests.readers.imputed import write_bgen, write_pgen

HEADER = """##fileformat=VCFv4.2
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a b
"""
FIRST, SECOND = "1 5 rs1 A G . . . GT 0/1 1/1\n", "2 5 rs2 A G . . . GT 0/0 0/1\n"


def vcf(*lines):
    return "".join([HEADER, *lines]).replace(" ", "\t").encode()


CALLS = "[[1.0, 2.0], [0.0, 1.0]]"
AWKWARD = {
    "blank.vcf": (vcf(FIRST, SECOND, "\n"), CALLS),
    "blanks.vcf.gz": (gzip.compress(vcf(FIRST, "\n\n", SECOND, " \n\n")), CALLS),
    "windows.vcf": (vcf(FIRST, SECOND, "\n").replace(b"\n", b"\r\n"), CALLS),
    "packed.vcf.xz": (lzma.compress(vcf(FIRST, SECOND)), CALLS),
    "packed.vcf.bz2": (bz2.compress(vcf(FIRST, SECOND)), CALLS),
    "misnamed.vcf.gz": (lzma.compress(vcf(FIRST, SECOND)), CALLS),
    "cut.vcf.xz": (lzma.compress(vcf(FIRST, SECOND))[:-9], "cut short"),
    "undeclared.vcf": (vcf("1 5 rs1 A G . . . DS 0.25 2\n"), "[[0.25, 2.0]]"),
    "text.vcf": (vcf("1 5 rs1 A G . . . DS 0.25 2\n").replace(b"ID=GT", b"ID=DS"), "DS as text"),
    "bad-call.vcf": (vcf(FIRST.replace("0/1", "0/x")), "variant 1 is malformed"),
    "bad-later.vcf": (vcf(FIRST, SECOND.replace("0/1", "0/x")), "variant 2 is malformed"),
    "bad-place.vcf": (vcf(FIRST, SECOND.replace("5", "x")), "variant 2 is malformed"),
    "bad-contig.vcf": (vcf(FIRST, "a,b" + SECOND.replace("0/1", "0/x")), "variant 2 is malformed"),
    "stump.vcf": (vcf(FIRST, "2 5\n"), "variant 2 is malformed"),
    "prose.vcf": (vcf(FIRST, "end\n"), "variant 2 is malformed"),
    "comment.vcf": (vcf(FIRST, "#a comment\n"), "variant 2 is malformed"),
}


def test_no_vcf_crashes_the_process(tmp_path):
    pytest.importorskip("cyvcf2")
    script = """if True:
    import sys, pyfut
    for name in sys.argv[1:]:
        try:
            print(pyfut.read(name).genotypes.dosages().tolist(), flush=True)
        except pyfut.InputError as error:
            print(error, flush=True)
    """
    for name, (content, _) in AWKWARD.items():
        (tmp_path / name).write_bytes(content)
    done = subprocess.run(
        [sys.executable, "-c", script, *AWKWARD], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    for (name, (_, expected)), line in zip(AWKWARD.items(), done.stdout.splitlines(), strict=True):
        assert expected in line, name


WRITERS = {
    "bed": lambda folder, calls: write_bed(folder, calls),
    "pgen": lambda folder, calls: write_pgen(folder, np.where(calls < 0, np.nan, calls).T),
    "bgen": lambda folder, calls: write_bgen(folder, np.where(calls < 0, np.nan, calls).T),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_that_was_rewritten_or_removed_is_refused(tmp_path, kind):
    calls = random_calls()
    path = WRITERS[kind](tmp_path, calls)
    os.utime(path, (0, 0))  # written long before, however coarse the clock
    study = read(path)
    assert (calls_of(study) == calls).all()
    WRITERS[kind](tmp_path, calls[::-1])
    with pytest.raises(FileError, match="has changed since it was read"):
        calls_of(study)
    study = read(path)
    assert (calls_of(study) == calls[::-1]).all()
    path.unlink()
    with pytest.raises(FileError, match="moved"):
        calls_of(study)


SAMPLE = "ID_1 ID_2 missing sex site y\n0 0 0 D D P\nf s0 0 1 3 0.5\nf s1 0 2 1 NA\ng s2 0 NA 2 -1.5\n"


def test_the_sample_file_gives_ids_sex_and_phenotypes(tmp_path):
    path = write_bgen(tmp_path, np.array([[0, 1, 2.0]]), named=False)
    with pytest.raises(FileError, match="does not name its subjects"):
        read(path)
    path.with_suffix(".sample").write_text(SAMPLE)
    for given in (path, path.with_suffix(""), path.with_suffix(".sample")):
        study = read(given)
        assert (list(study.ids), list(study.family_ids)) == (["s0", "s1", "s2"], ["f", "f", "g"])
        np.testing.assert_array_equal(study.sex, [1, 2, np.nan])
        np.testing.assert_array_equal(study.phenotypes["y"], [0.5, np.nan, -1.5])
        assert list(study.phenotypes["site"].cat.categories) == ["1", "2", "3"]
    path.with_suffix(".sample").write_text("ID missing\n0 0\na 0\nb 0\nc 0\n")
    assert list(read(path).ids) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SAMPLE.replace("0 0 0 D D P\n", ""), "each column's type"),
        (SAMPLE.replace("f s1 0 2 1 NA\n", ""), "lists 2 subjects"),
        (SAMPLE.replace("s0", "sx").replace("s1", "s0").replace("sx", "s1"), "another order"),
        (SAMPLE.replace(" 1 NA", " NA"), "line 4"),
        ("", "Cannot read"),
    ],
)
def test_a_sample_file_that_does_not_fit_is_refused(tmp_path, text, message):
    path = write_bgen(tmp_path, np.array([[0, 1, 2.0]]))
    path.with_suffix(".sample").write_text(text)
    with pytest.raises(FileError, match=message):
        read(path)


@pytest.mark.parametrize("size", [0, 10, -9])
def test_a_bgen_that_is_cut_short_is_refused(tmp_path, size):
    path = write_bgen(tmp_path, np.array([[0, 1, 2.0], [1, 1, 0]]))
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(FileError, match="cut short"):
        read(path)


def test_the_index_of_another_bgen_is_refused(tmp_path):
    index = (
        write_bgen(tmp_path, random_calls(1, 90).T.clip(0).astype(float))
        .with_suffix(".bgen.bgi")
        .read_bytes()
    )
    path = write_bgen(tmp_path, random_calls().T.clip(0).astype(float))
    path.with_suffix(".bgen.bgi").write_bytes(index)
    with pytest.raises(FileError, match="index"):
        calls_of(read(path))


def test_phased_haploid_and_multiallelic_variants_of_a_bgen(tmp_path):
    path = tmp_path / "mixed.bgen"
    with pytest.importorskip("bgen").BgenWriter(path, 2, ["a", "b"]) as file:
        file.add_variant(
            "v", "rs1", "01", 5, ["A", "G"], np.array([[1, 0, 0, 1], [0, 1, 0, 1.0]]), phased=True
        )
        file.add_variant("v", "rs2", "01", 6, ["A", "G", "T"], np.eye(6)[:2])
        mixed = np.array([[0, 1, np.nan], [0, 1, 0]])
        file.add_variant("v3", ".", "X", 7, ["A", "G"], mixed, ploidy=np.array([1, 2], np.uint8))
    study = read(path)
    assert (list(study.markers.names), list(study.markers.chromosomes)) == (["rs1", "v3"], ["1", "X"])
    assert calls_of(study).T.tolist() == [[1, 2], [2, 1]]
