import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut.readers.formats import vcf
from pyfut.study import ArrayGenotypes
from tests.methods.studies import findings
from tests.readers.examples import calls_of, gather
from tests.readers.imputed import imputed, write_bgen, write_pgen, write_vcf

WRITERS = [write_vcf, write_pgen, write_bgen]


def dosages_of(study):
    return study.genotypes.load(np.arange(study.n_markers)).dosages()


def read_records(folder, *records):
    pytest.importorskip("cyvcf2")
    header = "##fileformat=VCFv4.2\n#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a b c\n"
    (folder / "data.vcf").write_text(
        "".join([header, *(f"X 5 . A G . . . {one}\n" for one in records)]).replace(" ", "\t")
    )
    return pyfut.read(folder / "data.vcf")


@pytest.mark.parametrize("write", WRITERS)
def test_dosages_are_kept_and_calls_are_the_nearest(tmp_path, monkeypatch, write):
    monkeypatch.setattr(vcf, "BLOCK_CELLS", 100)
    truth, dosages = imputed(0, 50, 12)
    dosages[[0, 1, 2, 6, 7]], dosages[[1, 4], 3] = truth[[0, 1, 2, 6, 7]], np.nan
    study = pyfut.read(write(tmp_path, dosages))
    np.testing.assert_allclose(dosages_of(study), dosages, atol=1e-4)
    np.testing.assert_array_equal(calls_of(study).T, np.nan_to_num(dosages, nan=-1).round())
    assert (set(study.markers.counted), list(study.ids[:2])) == ({"G"}, ["s0", "s1"])

    some = pyfut.read(study, markers=["rs2", "rs5"], subjects=["s3", "s9"])
    np.testing.assert_allclose(dosages_of(some), dosages[np.ix_([1, 4], [3, 9])], atol=1e-4)
    with ThreadPoolExecutor(2) as pool:
        parts = list(pool.map(pickle.loads(pickle.dumps(study.genotypes)).load, np.arange(12)[:, None]))
    np.testing.assert_array_equal(ArrayGenotypes.joined(parts).dosages(), dosages_of(study))


@pytest.mark.parametrize("write", WRITERS)
def test_whole_dosages_are_plain_calls(tmp_path, write):
    study = pyfut.read(write(tmp_path, imputed(0, 50, 4)[0].astype(float)))
    assert study.genotypes.load(np.arange(4)).expected is None


def test_dosages_beyond_the_first_block_of_a_pgen(tmp_path):
    dosages = np.tile([0.0, 1, 2], (70_000, 1))
    dosages[[5, 69_990], 1] = 0.75
    study = pyfut.read(write_pgen(tmp_path, dosages))
    assert "dosages of 2 markers" in str(study)
    assert dosages_of(study.take_markers(np.array([69_990]))).tolist() == [[0, 0.75, 2]]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ("GT:DS 0/0:0.25 ./.:1.5 0/1:.", [0.25, 1.5, 1]),
        ("DS:GP 0.5:1,0,0 1:1,0,0 2.001:1,0,0", [0.5, 1, 2]),
        ("GP 0.5,0.25,0.25 0,0,0 .", [0.75, np.nan, np.nan]),
        ("GT:GP 0/1:30,0,40 0/0:0,20,90 1/1:50,9,0", [1, 0, 2]),
        ("GT:DS 1:0.75 0:0.25 0/1:0.75", [1.5, 0.5, 0.75]),
        ("GT:DS 1:1.75 0:0.25 0/1:0.75", [1.75, 0.25, 0.75]),
        ("GT:GP 1:0.25,0.75 0:1,0 0/1:0,1,0", [1.5, 0, 1]),
        ("GT:DS 0/1/1:1.9 0/1:-1 ./.:3", [np.nan, 1, np.nan]),
    ],
)
def test_which_field_of_a_vcf_counts(tmp_path, record, expected):
    np.testing.assert_array_equal(dosages_of(read_records(tmp_path, record)), [expected])


def test_the_filter_on_imputation_quality(tmp_path):
    truth, dosages = imputed(1, 400, 20)
    dosages[0], dosages[1] = truth[0].clip(0, 1), 0.8 + dosages[1] / 5
    path, frequencies = write_pgen(tmp_path, dosages), dosages.mean(axis=1) / 2
    quality = dosages.var(axis=1) / (2 * frequencies * (1 - frequencies))
    assert pyfut.read(path).n_markers == 20
    for least in (0.3, 0.8):
        kept = [f"rs{at + 1}" for at in range(20) if quality[at] >= least or at == 0]
        assert list(pyfut.read(path, min_info=least).markers.names) == kept != [] and len(kept) < 20
    with pytest.raises(pyfut.InputError, match="min_info"):
        pyfut.read(path, markers="rs2", min_info=0.5)


def test_frequencies_and_covariates_come_from_the_dosages(tmp_path):
    dosages = np.array([[0.25] * 19 + [1], [0] * 19 + [1], [0.5, 1.25] * 10])
    path = write_pgen(tmp_path, dosages)
    assert list(pyfut.read(path, min_maf=0.1).markers.names) == ["rs1", "rs3"]
    assert gather(path, np.arange(20.0), covariates="rs3").covariates["rs3"].tolist() == dosages[2].tolist()


def test_bgen_and_pgen_give_the_same_result(outside_data):
    pytest.importorskip("bgen")
    pytest.importorskip("pgenlib")
    folder = outside_data / "formats" / "bgen"
    fits = [
        pyfut.scan(
            folder / name, "pheno2", pheno=folder / "example.pheno", covariates="cov3", permutations=19
        )
        for name in ("example.bgen", "example.pgen")
    ]
    assert fits[0].n_markers > 900 and findings(fits[0]) == findings(fits[1])
    pd.testing.assert_frame_equal(fits[0].to_frame(), fits[1].to_frame())
