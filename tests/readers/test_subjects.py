import numpy as np
import pandas as pd
import pytest

from pyfut.errors import InputError
from pyfut.readers.assemble import read
from tests.readers.examples import calls_of, cohort, random_calls, write_bed


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("header", ["FID IID y", "#IID y", "ID y", "code y", ""])
def test_phenotypes_join_by_id(tmp_path, header, seed):
    listed = np.random.default_rng(seed).permutation(40)[:25]
    family = "" if header.count(" ") == 1 else "f "
    path = tmp_path / "traits.txt"
    path.write_text("\n".join([header, *(f"{family}{number:03} {number / 2}" for number in listed)]))
    study = read(cohort(), pheno=path, id_column="code" if "code" in header else None)
    expected = np.where(np.isin(np.arange(30), listed), np.arange(30) / 2, np.nan)
    np.testing.assert_array_equal(study.phenotypes.iloc[:, -1], expected)


def test_lost_leading_zeros_match_only_where_no_two_ids_can_be_confused():
    traits = pd.DataFrame({"id": [7, 1], "y": [70.0, 10.0]})
    study = read(cohort(), pheno=traits)
    assert study.phenotypes["y"].dropna().to_dict() == {1: 10, 7: 70}
    assert "leading zeros" in str(study)
    both = read(np.eye(2), ids=["007", "7"], pheno=traits)
    np.testing.assert_array_equal(both.phenotypes["y"], [np.nan, 70])


def test_iids_that_repeat_across_families(tmp_path):
    people = pd.DataFrame({"FID": list("aabb"), "IID": list("1212"), "y": [1.0, 2, 3, 4]})
    path = write_bed(tmp_path, random_calls(subjects=4), fid=people["FID"], iid=people["IID"])
    assert read(path, pheno=people[::-1]).phenotypes["y"].tolist() == [1, 2, 3, 4]
    np.testing.assert_array_equal(read(path, pheno=people[2:]).phenotypes["y"], [np.nan, np.nan, 3, 4])
    with pytest.raises(InputError, match="repeat across families"):
        read(path, pheno=people[2:].drop(columns="FID"))


@pytest.mark.parametrize(
    ("traits", "message"),
    [({"id": ["x", "y"], "y": [1, 2]}, "No subject of"), ({"y": range(30)}, "never matched by position")],
)
def test_tables_that_cannot_be_joined(traits, message):
    with pytest.raises(InputError, match=message):
        read(cohort(), pheno=pd.DataFrame(traits))


def test_subjects_by_list_or_file(tmp_path):
    (tmp_path / "keep.txt").write_text("f 005\nf 002\nf 900\n")
    for subjects in (["005", "002"], "002,005", tmp_path / "keep.txt", np.isin(np.arange(30), [2, 5])):
        study = read(cohort(), subjects=subjects)
        assert list(study.ids) == ["002", "005"]
        assert (calls_of(study) == random_calls()[[2, 5]]).all()
    assert read(cohort(), exclude_subjects="002").n_samples == 29


@pytest.mark.parametrize(("values", "sex"), [(["M", "f"], [1, 2]), ([2, 1], [2, 1]), ([0, 1], None)])
def test_sex_is_known_only_where_its_coding_is_plain(values, sex):
    found = read(pd.DataFrame({"rs1": [0, 2], "Gender": values})).sex
    assert (None if found is None else found.tolist()) == sex


def test_row_numbers_are_not_mistaken_for_numeric_ids():
    traits = pd.DataFrame({"Unnamed: 0": [1, 2, 3], "code": [3, 1, 2], "y": [0.3, 0.1, 0.2]})
    with pytest.raises(InputError, match="row names or its column 'code'"):
        read(np.eye(3), ids=[1, 2, 3], pheno=traits)
    study = read(np.eye(3), ids=[1, 2, 3], pheno=traits, id_column="code")
    assert study.phenotypes.to_dict("list") == {"y": [0.1, 0.2, 0.3]}


def test_the_genotypes_id_column_is_the_one_that_holds_the_phenotypes_ids():
    barcodes = [f"tube{number}" for number in range(30)]
    traits = pd.DataFrame({"IID": barcodes, "y": np.arange(30) + 0.5})[::-1]
    study = read(cohort().assign(barcode=barcodes), pheno=traits)
    assert list(study.ids) == barcodes and study.phenotypes["y"].tolist() == list(np.arange(30) + 0.5)


def test_a_duplicate_with_other_genotypes_is_an_error_unless_it_is_left_out():
    frame = cohort().replace({"id": {"001": "000"}})
    assert read(frame, exclude_subjects="000").n_samples == 28
    with pytest.raises(InputError, match="Row 2: the ID '000' is a duplicate"):
        read(frame, exclude_subjects="005")
