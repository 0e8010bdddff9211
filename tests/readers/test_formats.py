import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pyfut.errors import InputError
from pyfut.readers.assemble import read
from tests.readers.examples import calls_of, gather, random_calls, read_text, write_bed

VCF_HEADER = """##fileformat=VCFv4.2
##FORMAT=<ID=DS,Number=1,Type=Float,Description="Dosage">
#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT"""


def read_vcf(folder, samples, records):
    pytest.importorskip("cyvcf2")
    text = "\n".join([" ".join([VCF_HEADER, *samples]), *records, ""])
    return read_text(folder, text.replace(" ", "\t"), "data.vcf")


@pytest.mark.parametrize("seed", range(6))
def test_bed_ped_raw_and_vcf_round_trip(tmp_path, seed):
    calls = random_calls(seed, 5 + 3 * seed, 1 + seed)
    ids, names = [f"s{i}" for i in range(len(calls))], [f"rs_{j}" for j in range(calls.shape[1])]

    def rows(words):
        return "".join(
            f"0 {one} 0 0 1 -9 {' '.join(np.array(words)[row])}\n"
            for one, row in zip(ids, calls, strict=True)
        )

    (tmp_path / "data.map").write_text("".join(f"chr1 {name} 0 5\n" for name in names))
    raw_header = "FID IID PAT MAT SEX PHENOTYPE " + " ".join(f"{name}_T(/C)" for name in names) + "\n"
    sites = zip(names, np.array(["0/0", "1|0", "1/1", "./."])[calls.T], strict=True)
    alleles = {"allele_1": ["T"] * len(names), "allele_2": ["C"] * len(names)}
    for study in (
        read(write_bed(tmp_path, calls, iid=ids, sid=names, **alleles).with_suffix("")),
        read_text(tmp_path, rows(["C C", "T C", "T T", "0 0"]), "data.ped"),
        read_text(tmp_path, rows(["CC", "TC", "TT", "--"]), "data.ped"),
        read_text(tmp_path, raw_header + rows(["0", "1", "2", "NA"]), "data.raw"),
        read_vcf(tmp_path, ids, [f"1 5 {name} C T . . . GT {' '.join(row)}" for name, row in sites]),
    ):
        assert (calls_of(study) == calls).all()
        assert (list(study.ids), list(study.markers.names)) == (ids, names)
        assert (set(study.markers.counted), set(study.markers.other)) == ({"T"}, {"C"})


def test_vcf_rules(tmp_path):
    records = [
        "chrX 5 . A G . . . GT 1 0/. 0",
        "1 6 rs1 A G,T . . . GT 0/2 0/1 0/0",
        "1 7 rs2 A G . . . GT 0/1/1 0/1 .",
        "1 8 rs2 A G . . . DS 0.05 1.5 2",
    ]
    study = read_vcf(tmp_path, "abc", records)
    assert list(study.markers.names) == ["X:5", "rs2", "rs2#2"]
    assert calls_of(study).T.tolist() == [[2, -1, 0], [-1, 1, -1], [0, 2, 2]]
    assert all(
        part in str(study) for part in ("2 haploid", "1 half-missing", "1 polyploid", "dosages of 1 marker")
    )
    with pytest.raises(InputError, match="variant 2 is malformed"):
        read_vcf(tmp_path, "abc", [records[0], records[1][:-8]])


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ("0 1 1 -9", [0, 1, 1, np.nan]),
        ("0 1 2 -9", [np.nan, 1, 2, np.nan]),
        ("0 -12.5 2 -9", [0, -12.5, 2, np.nan]),
    ],
)
def test_the_fam_phenotype(tmp_path, status, expected):
    path = write_bed(tmp_path, random_calls(subjects=4), pheno=status.split())
    np.testing.assert_array_equal(gather(path, "phenotype").trait, expected)


def test_23_is_x_only_where_males_have_one_copy(tmp_path):
    calls, sex = random_calls(markers=2), np.arange(30) % 2 + 1
    assert read(write_bed(tmp_path, calls, chromosome=["1", "23"], sex=sex)).markers.chromosomes[1] == "23"
    calls[(sex == 1) & (calls[:, 1] == 1), 1] = 0
    assert read(write_bed(tmp_path, calls, chromosome=["1", "23"], sex=sex)).markers.chromosomes[1] == "X"


@pytest.mark.parametrize(
    ("ending", "damage", "message"),
    [
        (".bed", lambda data: data[:-1], "cut short"),
        (".bed", lambda data: b"", "is empty"),
        (".bed", lambda data: b"chr1\t5\t9\n", "not a PLINK"),
        (".bim", lambda data: data.partition(b"\n")[2], "do not belong together"),
        (".bim", lambda data: data[:-4], "line 5 is incomplete"),
        (".bim", lambda data: b"", "lists no markers"),
        (".fam", lambda data: data.partition(b"\n")[2], "line deleted"),
    ],
)
def test_damaged_plink_sets(tmp_path, ending, damage, message):
    path = write_bed(tmp_path, random_calls()).with_suffix(ending)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        read(path)


@pytest.mark.parametrize(
    "name", [".ped", ".raw", "_AD.raw", "_plink2.raw", ".vcf", "_plink2.vcf.gz", ".pgen"]
)
def test_one_study_in_every_format(outside_data, name):
    pytest.importorskip("cyvcf2" if "vcf" in name else "pgenlib" if "pgen" in name else "numpy")
    folder = outside_data / "formats" / "converted"
    expected = read(folder / "mice23")
    study = read(folder / f"mice23{name}", pheno=folder / "mice23.psam" if "vcf" in name else None)
    assert list(study.markers.names) == list(expected.markers.names)
    same = study.markers.counted == expected.markers.counted
    assert (study.markers.counted[~same] == expected.markers.other[~same]).all()
    assert (np.where(same, calls_of(study), 2 - calls_of(study)) == calls_of(expected)).all()
    assert gather(study, "phenotype").trait.tolist() == expected.phenotypes["PHENOTYPE"].tolist()
    assert (study.sex == expected.sex).all()


@pytest.mark.parametrize("name", ["mice23.bed", "mice23.pgen"])
def test_files_on_disk_serve_threads_and_processes(outside_data, name):
    pytest.importorskip("pgenlib")
    study = read(outside_data / "formats" / "converted" / name)
    genotypes = pickle.loads(pickle.dumps(study.genotypes))
    with ThreadPoolExecutor(2) as pool:
        parts = list(pool.map(genotypes.read, np.arange(23)[:, None]))
    assert (calls_of(study) == np.vstack(parts).T).all()


@pytest.mark.parametrize("name", ["mice23.pgen", "mice23_plink2.vcf.gz"])
def test_truncated_files(outside_data, tmp_path, name):
    pytest.importorskip("cyvcf2" if "vcf" in name else "pgenlib")
    for path in (outside_data / "formats" / "converted").iterdir():
        (tmp_path / path.name).write_bytes(path.read_bytes()[: -28 if path.name == name else None])
    with pytest.raises(InputError, match="cut short"):
        read(tmp_path / name)


def test_expected_values_of_bed_readers_files(outside_data):
    folder = outside_data / "formats" / "plink_bedreader"
    expected = np.nan_to_num(np.load(folder / "some_missing.val.npy"), nan=-1)
    assert (calls_of(read(folder / "some_missing")) == expected).all()
    assert (calls_of(read(folder / "smallmode0")) == calls_of(read(folder / "small")).T).all()


def test_r_qtl_layouts_agree(outside_data):
    folder = outside_data / "formats" / "rqtl"
    plain = read(folder / "listeria.csv")
    assert (plain.n_samples, plain.n_markers, plain.markers.chromosomes[-1]) == (120, 133, "X")
    for study in (
        read(folder / "listeria_rot.csv"),
        read(folder / "listeria_gen.csv", pheno=folder / "listeria_phe.csv"),
    ):
        assert (calls_of(study) == calls_of(plain)).all()
        assert study.phenotypes.equals(plain.phenotypes)
        assert (study.markers.centimorgans == plain.markers.centimorgans).all()


@pytest.mark.parametrize(
    ("name", "options", "trait", "shape"),
    [
        ("barley/barley.csv", {"map": "barley/map.csv"}, "height", (150, 223)),
        ("asthma/asthma.csv", {}, "casecontrol", (1578, 51)),
        ("gametes/binary.tsv.gz", {}, "class", (1600, 20)),
        ("formats/cran_mdr1.txt", {}, "Response", (250, 25)),
        ("mice/mice", {"pheno": "mice/mice.pheno.tsv"}, "black", (1814, 10346)),
        ("gmdr_example/example", {"pheno": "gmdr_example/example.phe"}, "phe0", (1200, 15)),
    ],
)
def test_published_data(outside_data, name, options, trait, shape):
    found = gather(outside_data / name, trait, **{key: outside_data / path for key, path in options.items()})
    assert calls_of(found.study).shape == shape
    assert found.trait.notna().sum() >= shape[0] - 1
    assert not any(str(outside_data) in note for note in found.study.notes)
