from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pyfut.errors import InputError
from tests.readers.examples import cohort, gather, random_calls, write_bed

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([0, 1], [-1]),
        ([1, 2], [9]),
        ([0, 1], [8, 9]),
        (RNG.poisson(4, 90), [-3, -1]),
        (RNG.normal(25, 3, 90), [999]),
        (RNG.normal(25, 3, 90), [99.9]),
        ([1, 2, 3, 4, 5], [9]),
    ],
    ids=range(7),
)
def test_a_doubtful_code_stops_the_analysis_until_it_is_settled_either_way(values, codes):
    y = np.append(np.resize(values, 94), np.resize(codes, 6)).astype(float)
    frame = cohort(100).assign(y=y)
    with pytest.raises(InputError, match=rf"{codes[-1]}\]?`\. If it is a measurement, give `missing=\"NA\"`"):
        gather(frame, "y")
    assert gather(frame, "y", missing=codes).trait.isna().sum() == 6
    np.testing.assert_array_equal(gather(frame, "y", missing="NA").trait, y)
    assert gather(frame, "bmi").trait.notna().all()


@pytest.mark.parametrize(
    "values",
    [
        [0, 1, 2],
        [-1, 1],
        np.arange(-5, 6),
        np.arange(20, 100),
        RNG.poisson(5, 100),
        np.append(99, RNG.lognormal(3, 1, 99)),
    ],
    ids=range(6),
)
def test_ordinary_traits_raise_no_doubt(values):
    y = np.resize(values, 100)
    np.testing.assert_array_equal(gather(cohort(100), y).trait, y)


def test_a_far_999():
    with pytest.raises(InputError, match="2 values of 999"):
        gather(Path(__file__).parent / "faults" / "sentinel.csv", "bmi")


@pytest.mark.parametrize(("name", "header"), [("a.pheno", "FID IID y"), ("a.txt", "#FID IID y")])
def test_none_is_missing_in_plink_2s_files_alone(tmp_path, name, header):
    path = write_bed(tmp_path, random_calls(subjects=4), iid=list("abcd"))
    rows = "\n0 a case\n0 b NONE\n0 c control\n0 d case\n"
    (tmp_path / name).write_text(header + rows)
    (tmp_path / "other.txt").write_text("FID IID y" + rows)
    assert gather(path, "y", pheno=tmp_path / name).trait.isna().tolist() == [False, True, False, False]
    assert gather(path, "y", pheno=tmp_path / "other.txt").trait[1] == "NONE"


def test_a_covariate_pattern_names_phenotypes_but_never_the_trait():
    frame = cohort().join(pd.DataFrame(RNG.normal(size=(30, 4)), columns=["PC1", "PC2", "PC10", "PCOS"]))
    for given in ("PC*,bmi", ["pc*", "bmi"]):
        assert list(gather(frame, "PCOS", covariates=given).covariates) == ["PC1", "PC2", "PC10", "bmi"]
    assert list(gather(frame, "bmi", covariates="PC[12]").covariates) == ["PC1", "PC2"]
    with pytest.raises(InputError, match="No phenotype matches 'rs\\*'"):
        gather(frame, "bmi", covariates="rs*")
