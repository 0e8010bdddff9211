import gzip
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from pyfut.errors import InputError
from pyfut.readers.assemble import read
from pyfut.readers.kinship import read_kinship
from tests.readers.examples import calls_of, write_bed

CALLS = np.random.default_rng(0).binomial(2, 0.4, (12, 300))
IDS = [f"s{number}" for number in range(12)]
FREQUENCIES = CALLS.mean(axis=0) / 2
CENTRED = CALLS - 2 * FREQUENCIES
K = CENTRED / (2 * FREQUENCIES * (1 - FREQUENCIES)) @ CENTRED.T / 300
LABELLED = pd.DataFrame(K, IDS, IDS)


def assert_holds(found, expected=K):
    assert found.matrix.dtype == np.float32
    np.testing.assert_allclose(found.matrix[np.ix_(found.rows, found.rows)], expected, atol=1e-4)


@pytest.fixture
def bed(tmp_path):
    places = {
        "chromosome": ["1"] * 300,
        "bp_position": range(1, 301),
        "allele_1": ["A"] * 300,
        "allele_2": ["G"] * 300,
    }
    return write_bed(tmp_path, CALLS, fid=["f"] * 12, iid=IDS, pheno=list(map(str, range(12))), **places)


def run(program, bed, arguments):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    dashes = "-" if program == "gemma" else "--"
    subprocess.run(
        [program, f"{dashes}bfile", bed.stem, *arguments.split()],
        cwd=bed.parent,
        check=True,
        capture_output=True,
    )


@pytest.mark.parametrize("shape", ["square", "square0", "triangle"])
@pytest.mark.parametrize(
    ("program", "form", "ending"),
    [("plink1.9", "gz", ".gz")]
    + [
        (program, form, form and ".bin") for program in ("plink1.9", "plink2") for form in ("", "bin", "bin4")
    ],
)
def test_what_plink_writes(bed, program, shape, form, ending):
    frequencies = "--read-freq k.afreq" if program == "plink2" else ""  # it distrusts so few subjects' own
    if frequencies:
        run(program, bed, "--freq --out k")
    run(program, bed, f"--make-rel {shape} {form} {frequencies} --out k")
    study = read(bed).take_subjects(np.arange(12)[::-1])
    for name in (f"k.rel{ending}", "k.rel.id", "k"):
        assert_holds(read_kinship(bed.parent / name, study), K[::-1, ::-1])


def test_what_gemma_writes(bed):
    run("gemma", bed, "-gk 1 -o k")
    path = bed.parent / "output" / "k.cXX.txt"
    assert_holds(read_kinship(path, read(bed)), CENTRED @ CENTRED.T / 300)
    with pytest.raises(InputError, match=r"12 rows and no IDs.* 11 subjects"):
        read_kinship(path, read(bed, exclude_subjects="s1"))


@pytest.mark.parametrize(
    ("header", "line"), [("", "f\t{}"), ("", "{}"), ("#IID\n", "{}"), ("#IID\tSID\n", "{}\t1")]
)
def test_gcta(tmp_path, bed, header, line):
    K[np.tril_indices(12)].astype("<f4").tofile(tmp_path / "k.grm.bin")
    (tmp_path / "k.grm.id").write_text(header + "\n".join(map(line.format, IDS)))
    for name in ("k", "k.grm", "k.grm.bin", "k.grm.id"):
        assert_holds(found := read_kinship(tmp_path / name, read(bed)))
    assert [path.name for path in found.sources] == ["k.grm.bin", "k.grm.id"]
    (tmp_path / "k.grm.bin").write_bytes(bytes(100))
    with pytest.raises(InputError, match="no square or triangle of the 12 subjects"):
        read_kinship(tmp_path / "k", read(bed))


@pytest.mark.parametrize("ids", [IDS, list(range(101, 113))])
def test_labelled_tables(tmp_path, ids):
    study, frame = read(CALLS, ids=ids), pd.DataFrame(K, ids, ids)[::-1]
    square = frame.iloc[:, ::-1]
    for given in (
        frame,
        frame.reset_index(names="id"),
        square.reset_index(drop=True),
        square.add_prefix("X"),
        K,
    ):
        assert_holds(read_kinship(given, study))
    texts = frame.to_csv(), frame.to_csv(index_label="id", sep="\t"), frame.to_csv(index_label=False, sep=" ")
    for text in (*texts, square.to_csv(index=False), pd.DataFrame(K).to_csv(index=False, header=False)):
        (tmp_path / "k.txt.gz").write_bytes(gzip.compress(text.encode()))
        assert_holds(read_kinship(tmp_path / "k.txt.gz", study))


def test_rows_follow_records_and_mark_the_absent():
    study = read(CALLS[:3], ids=IDS[:3], pheno=pd.DataFrame({"id": ["s2", "s0", "s2"], "y": [1, 2, 3]}))
    assert read_kinship(LABELLED.iloc[:0:-1, 1:], study).rows.tolist() == [-1, 10, 9, 9]
    assert read_kinship(K[:3, :3], study).rows.tolist() == [0, 1, 2, 2]


def test_genotypes_to_estimate_it_from(tmp_path, bed):
    study = read(CALLS[[5, 2, 2], :4], ids=["s5", "s2", "s2"])
    frame = pd.DataFrame(CALLS, IDS).add_prefix("rs")
    frame.to_csv(tmp_path / "panel.csv")
    for given in (bed, bed.with_suffix(""), read(bed), frame, frame.iloc[:, :12], tmp_path / "panel.csv"):
        calls = calls_of(read_kinship(given, study))
        assert (calls == CALLS[[5, 2, 2], : calls.shape[1]]).all() and calls.shape[1] >= 12
    with pytest.raises(InputError, match="lacks 1 subject of the data: s2"):
        read_kinship(frame[3:], study)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (K[:5], "not square"),
        (LABELLED[:9], "not square"),
        (np.tril(K), "not symmetric"),
        (LABELLED.mask(np.eye(12, k=1, dtype=bool)), "not finite for 's0'"),
        (1 - np.eye(12), "must be positive"),
        (LABELLED.add_prefix("x").add_prefix("x", axis=0), "No subject of"),
        (LABELLED.rename(columns={"s3": "t"}), "no column for s3"),
        (K[:5, :5], "5 rows and no IDs"),
        ([["a"]], "square array of numbers"),
        ("nowhere", "There is no file"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(InputError, match=message):
        read_kinship(given, read(CALLS, ids=IDS))
