import json

import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut.presentation.report.reproduce import command
from pyfut.shell.cli import main
from tests.methods import studies
from tests.readers.examples import calls_of, random_calls, write_bed
from tests.readers.imputed import imputed, write_pgen


def write_set(folder, name, calls, ids, first=1):
    markers = [f"rs{first + at}" for at in range(calls.shape[1])]
    path = write_bed(folder, calls, iid=ids, sid=markers, chromosome=[name[-1]] * len(markers))
    for ending in (".bed", ".bim", ".fam"):
        path.with_suffix(ending).rename(folder / f"{name}{ending}")
    return folder / f"{name}.bed"


@pytest.fixture
def two_sets(tmp_path):
    """The second has its subjects in another order."""
    calls, ids = studies.genotypes(0, 80, 7), np.array([f"s{at}" for at in range(80)])
    order = np.random.default_rng(0).permutation(80)
    pd.DataFrame({"IID": ids, "y": studies.noise(0, 80)}).to_csv(tmp_path / "traits.csv", index=False)
    files = (
        write_set(tmp_path, "c1", calls[:, :3], ids),
        write_set(tmp_path, "c2", calls[order, 3:], ids[order], 4),
    )
    return list(files), calls


def test_files_of_any_format_join_by_id(tmp_path, two_sets):
    (files, calls), dosages = two_sets, imputed(0, 80, 2)[1]
    study = pyfut.read([*files, write_pgen(tmp_path, dosages)])
    assert list(study.markers.names) == [*(f"rs{at}" for at in range(1, 8)), "rs1#2", "rs2#2"]
    assert (calls_of(study)[:, :7] == calls).all()
    loaded = study.genotypes.load(np.array([2, 3, 8]))
    np.testing.assert_allclose(loaded.dosages(), [*calls.T[2:4], dosages[1]], atol=1e-4)
    assert (calls_of(pyfut.read(files, region=2)) == calls[:, 3:]).all()
    assert (calls_of(pyfut.read(sorted(tmp_path.glob("c?.*")))) == calls).all()


def test_tables_give_what_their_whole_gives(tmp_path):
    frame = studies.table().assign(smoker=np.arange(400) % 2)
    frame.drop(columns=["snp7", "snp8"]).to_csv(first := tmp_path / "a.csv", index=False)
    frame[["id", "smoker", "age", "snp7", "snp8"]][::-1].to_csv(second := tmp_path / "b.csv", index=False)
    frame.to_csv(tmp_path / "whole.csv", index=False)
    options = {"covariates": ["age", "smoker", "snp7"], "permutations": 19}
    joined, whole = (
        pyfut.forward_u(data, "trait", **options) for data in ([first, second], tmp_path / "whole.csv")
    )
    assert studies.findings(joined) | {"note_codes": whole.note_codes} == studies.findings(whole)
    frame[["id", "age", "snp7", "snp8"]].assign(age=frame.age + 1).to_csv(second, index=False)
    with pytest.raises(pyfut.InputError, match="differ in column 'age'"):
        pyfut.forward_u([first, second], "trait", **options)


def test_files_of_other_subjects_are_refused(tmp_path, two_sets):
    other = write_set(tmp_path, "c3", random_calls(), [f"s{at}" for at in range(30)], 20)
    with pytest.raises(pyfut.InputError, match=r"c1\.bed and c3\.bed do not hold the same subjects"):
        pyfut.read([*two_sets[0], other])
    studies.table().drop(columns="id").to_csv(tmp_path / "nameless.csv", index=False)
    with pytest.raises(pyfut.InputError, match="need subject IDs"):
        pyfut.read([other, tmp_path / "nameless.csv"])


def test_the_shell_takes_several_files(tmp_path, two_sets, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    words = ["scan", "c1.bed", "c2", "--pheno", "traits.csv", "--trait", "y", "--permutations", "19"]
    assert main([*words, "--out", "fit.json"]) == 0
    assert json.loads((tmp_path / "fit.json").read_text())["n_markers"] == 7
    assert command(pyfut.load("fit.json").shown()).startswith(
        "pyfut scan c1.bed c2.bed --trait y --pheno traits.csv "
    )
    assert main(["replicate", "fit.json", "c2.bed", "c1.bed", "--pheno", "traits.csv"]) == 0
    before = (tmp_path / "c2.fam").read_bytes()
    assert main([*words, "--tsv", "c2.fam"]) == 2 and (tmp_path / "c2.fam").read_bytes() == before
