import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut.errors import InputError
from pyfut.readers.assemble import read
from tests.readers.examples import calls_of, cohort, gather, random_calls, write_bed

GENOTYPES = cohort().drop(columns=["bmi", "site"])
PEOPLE = cohort()[["id", "bmi", "site"]]


def visits(seed=0):
    """Three visits of each subject, shuffled. `y` tells the subject and the visit."""
    subject, visit = np.divmod(np.random.default_rng(seed).permutation(90), 3)
    return pd.DataFrame(
        {"id": [f"{one:03}" for one in subject], "visit": visit + 1, "y": subject + visit / 4}
    )


def numbers(study):
    return study.ids.astype(int)


def note(study):
    return next(one for one in study.notes if one.code == "repeated-records")


@pytest.mark.parametrize(
    ("data", "pheno"),
    [
        (cohort(), visits()),
        (GENOTYPES, [PEOPLE, visits()]),
        (GENOTYPES, [visits(), PEOPLE]),
        (GENOTYPES, [PEOPLE, visits().set_index("id")]),
        (visits().merge(GENOTYPES), PEOPLE),
        (visits().merge(GENOTYPES).rename(columns={"id": "gen"}), PEOPLE),
        (cohort(), visits().rename(columns={"id": "gen"}).assign(id=[f"plot{n}" for n in range(90)])),
    ],
)
def test_each_record_gets_its_subjects_genotypes_and_columns(data, pheno):
    study = read(data, pheno=pheno)
    columns = study.phenotypes
    assert repr(study).startswith("Study of 90 records of 30 subjects")
    assert "30 have several rows" in note(study)
    assert (calls_of(study) == random_calls()[numbers(study)]).all()
    assert (columns["bmi"] == numbers(study) / 4 + 20).all()
    assert (columns["y"] == numbers(study) + (columns["visit"] - 1) / 4).all()


def test_a_mistaken_duplicate_is_noted_or_refused():
    twice = pd.concat([cohort(), cohort()[4:5]])
    assert "1 has several rows" in note(read(twice)) and "1 row cannot be told" in note(read(twice))
    assert read(twice, exclude_subjects="004").size == "29 subjects"
    with pytest.raises(InputError, match="row 2: the ID 'a' is a duplicate, with another genotype at 'snp1'"):
        read(np.eye(3), ids=list("aab"))
    with pytest.raises(InputError, match="another genotype at 'dose'"):
        read(
            twice.assign(dose=np.arange(31) % 2 * 2 * (np.arange(31) < 30) + 2 * (np.arange(31) == 30)),
            markers="dose",
        )
    with pytest.raises(InputError, match="several rows for the ID '004'"):
        gather(GENOTYPES, twice.set_index("id")["bmi"])


def test_records_in_families_keep_their_ids(tmp_path):
    for iids, ids in (("1212", "a_1 a_2 b_1 b_2"), ("1234", "1 2 3 4")):
        people = pd.DataFrame({"FID": list("aabb"), "IID": list(iids)})
        path = write_bed(tmp_path, random_calls(subjects=4), fid=people["FID"], iid=people["IID"])
        study = read(path, pheno=pd.concat([people, people]).assign(y=np.arange(8.0)))
        assert list(study.ids) == list(np.repeat(ids.split(), 2))
        assert study.phenotypes["y"].tolist() == [0, 4, 1, 5, 2, 6, 3, 7]


def test_the_records_own_column_outranks_a_mean():
    records = visits().assign(y=lambda frame: frame["y"].mask(frame.index == 0))
    means = records.groupby("id", as_index=False)["y"].mean()
    for pheno in ([means, records], [records, means]):
        found = gather(GENOTYPES, "y", pheno=pheno)
        assert found.trait.equals(gather(GENOTYPES, "y", pheno=records).trait)
        assert "both have y: the records' own values" in str(found.study)


def test_two_tables_of_records_need_a_shared_column():
    other = visits(1).rename(columns={"y": "z"})
    columns = read(GENOTYPES, pheno=[visits(), other]).phenotypes
    assert len(columns) == 90 and (columns["y"] == columns["z"]).all()
    for wrong, message in (
        (other.drop(columns="visit"), "no shared column"),
        (other.assign(visit=other["visit"] // 2), "'visit' do not tell"),
        (other.assign(visit=other["visit"] + 5), "agree with none"),
    ):
        with pytest.raises(InputError, match=message):
            read(GENOTYPES, pheno=[visits(), wrong])


def test_values_beside_records():
    study = read(GENOTYPES, pheno=visits())
    bmi = (numbers(study) / 4 + 20).tolist()
    for values in (
        PEOPLE["bmi"],
        PEOPLE["bmi"][::-1],
        PEOPLE["bmi"].to_numpy(),
        PEOPLE.set_index("id")[::-1]["bmi"],
    ):
        assert gather(GENOTYPES, values, pheno=visits()).trait.tolist() == bmi
    y = study.phenotypes["y"]
    for values in (y, y.to_numpy(), y.set_axis(study.ids)):
        assert gather(study, values).trait.equals(y)
    assert gather(study, None, covariates=visits(1)).covariates["y"].equals(y)
    with pytest.raises(InputError, match="genotypes' order"):
        gather(GENOTYPES, visits()["y"], pheno=visits())
    with pytest.raises(InputError, match="which belong together"):
        gather(study, visits().set_index("id")["y"])


def test_filters_count_each_subject_once():
    calls = np.array([[2, -1, 0], *[[0, 1, 1]] * 9, *[[0, 0, 2]] * 10])
    records = pd.DataFrame({"id": [0] * 20 + list(range(20)), "y": np.arange(40.0)})
    study = read(calls, ids=range(20), pheno=records, min_maf=0.1, max_missing=0.1)
    assert list(study.markers.names) == ["snp2", "snp3"]
    assert read(study, subjects=["0", "1"]).size == "22 records of 2 subjects"
    assert read(study, subjects=np.arange(20) > 0).size == "19 subjects"
    assert "lack 1 subject" in str(read(study, subjects=["0", "99"]))


def test_numbers_that_happen_to_be_ids_are_not_taken_for_them():
    calls, ids = random_calls(subjects=60), np.arange(1, 61)
    for column in (np.arange(60) % 40 + 20, ids):
        with pytest.raises(InputError, match="no ID column"):
            read(calls, ids=ids, pheno=pd.DataFrame({"age": column, "y": 0.5}))
    plots = pd.DataFrame({"gen": np.tile(ids, 2), "y": 0.5})
    assert read(calls, ids=ids, pheno=plots).n_samples == 120
    with pytest.raises(InputError, match="row names or its column 'gen'"):
        read(calls, ids=ids, pheno=plots[::-1])


def test_results_do_not_depend_on_the_order_of_records():
    genotypes = GENOTYPES.fillna(1)
    one, other = (
        pyfut.forward_u(genotypes, "y", pheno=visits(seed), covariates="visit", permutations=19)
        for seed in (0, 1)
    )
    assert (one.p_value, one.u, one.cv_u) == (other.p_value, other.u, other.cv_u)
    ids = list(read(genotypes, pheno=visits()).ids)
    assert list(one.predict(genotypes, pheno=visits()).index) == ids
    assert list(pyfut.scores(genotypes, "y", pheno=visits()).index) == ids


def test_barley_trials(outside_data):
    study = read(outside_data / "barley/barley.csv", pheno=outside_data / "barley/trials.tsv")
    trials = pd.read_table(outside_data / "barley/trials.tsv").query(
        "gen not in ['Steptoe', 'Morex', 'SM8', 'SM9']"
    )
    assert study.size == "2,385 records of 150 subjects"  # one line has no plots
    np.testing.assert_array_equal(
        np.sort(study.phenotypes["height"].dropna()), np.sort(trials["height"].dropna())
    )
