import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut.cohort.cohort import adjust
from pyfut.cohort.options import ScoreOptions
from pyfut.study.sex import sex_from_x

N = 600
MALE = np.arange(N) % 2 == 1
NOBODY = np.zeros(N, bool)


def x_calls(n_markers, male=MALE, seed=0):
    rng = np.random.default_rng(seed)
    first, second = rng.random((2, N, n_markers)) < rng.uniform(0.2, 0.5, n_markers)
    return first * 1 + np.where(male[:, None], first, second)


def study(x, autosomes=None, label="X", **columns):
    autosomes = x_calls(20, NOBODY, 1) if autosomes is None else autosomes
    frame = pd.DataFrame(np.hstack([x, autosomes])).add_prefix("rs")
    places = pd.DataFrame({"marker": frame.columns, "chr": [label] * x.shape[1] + ["1"] * autosomes.shape[1]})
    y = 2 * MALE + np.random.default_rng(2).normal(size=N)
    return pyfut.read(frame.assign(y=y, **columns), map=places)


def adjusted(data, **options):
    found = adjust(ScoreOptions(data, "y", **options))
    return found.trait.covariates, {note.code for note in found.notes} & {"sex", "sex-inferred", "pgm"}


def is_sex(column):
    return column.nunique() == 2 and len(set(zip(column, MALE, strict=True))) == 2


@pytest.mark.parametrize("label", ["X", "23"])
def test_all_x_markers_tell_the_sex_despite_errors_and_pseudo_autosomal_ones(label):
    x = np.hstack([x_calls(80), x_calls(25, NOBODY, 3)])
    x[np.random.default_rng(0).random(x.shape) < 0.003] = 1
    covariates, codes = adjusted(study(x, label=label), markers="rs0")
    assert is_sex(covariates["sex"]) and codes == {"sex", "sex-inferred"}
    assert adjusted(study(x, label=label), region="1")[0].empty


def test_sex_that_is_partly_known():
    sex = np.where(np.arange(N) < 200, None, np.where(MALE, "M", "F"))
    assert is_sex(adjusted(study(x_calls(60), sex=sex))[0]["sex"])
    with pytest.raises(pyfut.InputError, match="unknown for 200 subjects"):
        adjusted(study(x_calls(3), sex=sex))
    sex[3:200] = np.where(MALE, "M", "F")[3:200]
    assert adjusted(study(x_calls(3), sex=sex))[0]["sex"].nunique() == 3


@pytest.mark.parametrize("x", [x_calls(1), x_calls(4), np.repeat(x_calls(2), 50, axis=1)])
def test_few_or_linked_markers_cannot_tell_it(x):
    with pytest.raises(pyfut.InputError, match="suggest both sexes"):
        adjusted(study(x, smokes=np.arange(N) // 2 % 2), covariates="smokes")
    assert list(adjusted(study(x, boy=MALE), covariates="boy")[0]) == ["boy"]


@pytest.mark.parametrize("n_markers", [1, 4, 15, 100])
def test_one_sex_and_inbred_lines_need_nothing(n_markers):
    everybody = ~NOBODY
    for data in (
        study(x_calls(n_markers, NOBODY)),
        study(x_calls(n_markers, NOBODY), label="23"),
        study(np.hstack([x_calls(n_markers, everybody), x_calls(1 + n_markers // 5, NOBODY)])),
        study(x_calls(n_markers, everybody), x_calls(20, everybody, 1)),
        study(x_calls(n_markers), x_calls(20, MALE, 1)),  # inbred lines and their hybrids
    ):
        covariates, codes = adjusted(data)
        assert covariates.empty and not codes


def test_haploid_calls_tell_it_from_any_number_of_markers(tmp_path):
    pytest.importorskip("cyvcf2")
    ids, calls = [f"p{number}" for number in range(N)], x_calls(4).T
    words = np.where(MALE, np.array(["0", "", "1"])[calls], np.array(["0/0", "0/1", "1/1"])[calls])
    lines = [
        "##fileformat=VCFv4.2",
        "##contig=<ID=X>",
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="g">',
    ]
    lines.append("\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *ids]))
    lines += ["\t".join([f"X\t{n}0000000\trs{n}\tA\tG\t.\t.\t.\tGT", *row]) for n, row in enumerate(words, 1)]
    (tmp_path / "x.vcf").write_text("\n".join(lines) + "\n")
    heights = pd.DataFrame({"id": ids, "y": 2 * MALE + np.random.default_rng(0).normal(size=N)})
    assert is_sex(adjusted(tmp_path / "x.vcf", pheno=heights)[0]["sex"])
    fit = pyfut.scan(tmp_path / "x.vcf", "y", pheno=heights, permutations=19)
    assert fit.interaction_p_value > 0.01
    assert fit.replicate(tmp_path / "x.vcf", pheno=heights, permutations=19).covariates == ["sex"]


def test_the_direction_of_a_cross_is_adjusted_for_within_each_sex():
    pgm = np.arange(N) // 2 % 2
    data = study(x_calls(4), sex=MALE * 1, pgm=pgm)
    for given in ([], ["sex"], ["pgm"], ["sex", "pgm"]):
        scores = pyfut.scores(data, "y", covariates=given)
        np.testing.assert_allclose(scores.groupby([MALE, pgm]).mean(), 0, atol=1e-9)
    assert adjusted(data)[1] == {"sex", "pgm"}
    assert adjusted(data, region="1")[0].empty


def test_mice_whose_males_have_false_heterozygotes(outside_data):
    mice = pyfut.read(outside_data / "mice" / "mice.bed")
    assert sex_from_x(mice, np.arange(mice.n_samples)).is_mixed
    for sex in (1, 2):
        alone = pyfut.read(mice, subjects=mice.sex == sex)
        assert not sex_from_x(alone, np.arange(alone.n_samples)).is_mixed
