import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut.study.pedigree import Pedigree

TRIOS = pd.DataFrame({"FID": np.arange(60) // 3 + 1, "IID": [1, 2, 3] * 20})
TRIOS[["a", "b", "c"]] = np.random.default_rng(0).integers(0, 3, (60, 3))


def test_simulated_families_come_back_from_their_table(tmp_path):
    study = pyfut.simulate_study(parents=True, n_samples=30, n_markers=3, out=tmp_path / "trios.csv")
    again = pyfut.read(tmp_path / "trios.csv")
    assert np.array_equal(again.parents, study.parents) and not again.faults


@pytest.mark.parametrize(("father", "mother"), [("father", "mother"), ("dadid", "momid"), ("Sire", "Dam")])
def test_numbers_name_the_parents_in_either_table_and_are_no_markers(father, mother):
    parents = {father: [np.nan, np.nan, 1] * 20, mother: [0, 0, 2] * 20}
    pheno = TRIOS[["FID", "IID"]].assign(**parents).iloc[::-1]
    for study in (pyfut.read(TRIOS.assign(**parents)), pyfut.read(TRIOS, pheno=pheno)):
        assert Pedigree.of(study).rows[3:6].tolist() == [[-1, -1], [-1, -1], [3, 4]]
        assert study.markers.names.tolist() == ["a", "b", "c"]


def test_a_family_history_names_no_parents():
    history = np.random.default_rng(1).integers(1, 3, (2, 60))
    table = TRIOS.drop(columns="FID").assign(IID=range(1, 61), father=history[0], mother=history[1])
    assert pyfut.read(table).parents is None
