import json

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed

import pyfut
from tests.methods import literal, studies

METHODS = ["forward_u", "gmdr", "scan"]


def cohort(seed, n_subjects=600):
    """Cohorts of one population, in which allele 2 is clearly the rarer."""
    frame = studies.table(seed, n_subjects, 4)
    frame[["snp1", "snp2", "snp3", "snp4"]] = np.random.default_rng(seed).binomial(2, 0.3, (n_subjects, 4))
    return frame.assign(
        trait=studies.noise(seed, n_subjects) + 1.5 * ((frame.snp1 > 0) & (frame.snp2 > 0)) + 0.03 * frame.age
    )


def fitted(method, frame, **options):
    own = {"forward_u": {"max_steps": 2}, "gmdr": {"orders": 2}}.get(method, {})
    return getattr(pyfut, method)(frame, "trait", covariates="age", permutations=0, **own | options)


def numbers(replication):
    return [replication.p_value, replication.r_squared, replication.interaction_p_value]


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_replicates_and_holds_no_subject(method, tmp_path):
    fit = fitted(method, studies.in_letters(cohort(1)))
    fit.save(tmp_path / "fit.json")
    text = (tmp_path / "fit.json").read_text()
    assert "person" not in text
    assert json.loads(text, parse_constant=pytest.fail)["format_version"] == 2
    loaded = pyfut.load(tmp_path / "fit.json")
    assert loaded == fit
    replication = loaded.replicate(studies.in_letters(cohort(2)))
    assert replication.p_value <= 1e-4
    assert replication.interaction_p_value < 1e-4
    assert replication.covariates == ["age"]
    replication.save(tmp_path / "replication.json")
    assert pyfut.load(tmp_path / "replication.json") == replication


@pytest.mark.parametrize("method", METHODS)
def test_the_other_allele_or_strand_gives_the_same_answer(method, tmp_path):
    fit, second = fitted(method, studies.in_letters(cohort(1), "AG")), cohort(2)
    expected = fit.replicate(studies.in_letters(second, "AG"))
    names = ["snp1", "snp2", "snp3", "snp4"]
    for counted, other, calls in (
        ("A", "G", 2 - second[names]),
        ("C", "T", second[names]),
        ("T", "C", 2 - second[names]),
    ):
        alleles = {"allele_1": [counted] * 4, "allele_2": [other] * 4}
        to_bed(tmp_path / "second.bed", calls.to_numpy(float), {"sid": names, "iid": second.id} | alleles)
        study = pyfut.read(tmp_path / "second.bed", pheno=second[["id", "age", "trait"]])
        assert numbers(fit.replicate(study)) == pytest.approx(numbers(expected), rel=1e-9, abs=0)
        assert fit.predict(study).equals(fit.predict(studies.in_letters(second, "AG")))


@pytest.mark.parametrize("write", [lambda frame: frame, lambda frame: studies.in_letters(frame, "AT")])
def test_swapped_homozygotes_are_caught_and_can_be_settled(write):
    fit, second = fitted("forward_u", write(cohort(1))), cohort(2)
    swapped = write(second.assign(snp1=2 - second.snp1))
    with pytest.raises(pyfut.InputError, match=r"'snp1' may be swapped.*`flip`.*`keep`"):
        fit.replicate(swapped)
    assert fit.replicate(swapped, flip="snp1").u == pytest.approx(fit.replicate(write(second)).u)
    assert fit.replicate(swapped, keep="snp1").u < fit.replicate(write(second)).u


def test_absent_and_irreconcilable_markers():
    fit = fitted("forward_u", studies.in_letters(cohort(1), "AG"))
    with pytest.raises(pyfut.InputError, match=r"lack the model's marker 'snp2'.*Rename"):
        fit.replicate(studies.in_letters(cohort(2).drop(columns="snp2")))
    with pytest.raises(pyfut.InputError, match=r"match on neither strand.*`keep`"):
        fit.replicate(studies.in_letters(cohort(2), "AC"))


def test_cut_points_and_labels_belong_to_the_model():
    def exposed(frame):
        return frame.assign(trait=studies.noise(0, 600) + 3 * (frame.age > 54) + 3 * (frame.site == "west"))

    fit = pyfut.forward_u(
        exposed(cohort(1)), "trait", environment=["age", "site"], max_steps=2, permutations=0
    )
    assert fit.factors == ["site", "age"]
    second = exposed(cohort(2).eval("age = age + 5")).assign(
        site=lambda frame: frame.site.str.upper().replace("EAST", "new")
    )
    replication = fit.replicate(second)
    known = second[second.site != "new"]
    assert replication.n_samples == len(known)
    assert (
        replication.groups[0].size
        == ((known.age > fit.factor_details[1].cuts[1]) & (known.site == "WEST")).sum()
    )
    assert fit.predict(second).group.isna().sum() == (second.site == "new").sum()


def test_gmdr_keeps_its_labels():
    first, second = cohort(1), cohort(2)
    fit = pyfut.gmdr(first, "trait", orders=2, permutations=0)
    both = pd.concat([frame.assign(trait=frame.trait - frame.trait.mean()) for frame in (first, second)])
    is_first = np.arange(1200) < 600
    expected = literal.accuracy(both[fit.factors].to_numpy(), both.trait.to_numpy(), is_first, ~is_first)
    assert fit.replicate(second, permutations=99).accuracy == pytest.approx(expected)


def test_a_rare_group_with_rare_cases_is_tested_by_permutation():
    def study(seed):
        generator = np.random.default_rng(seed)
        calls = generator.binomial(1, 0.03, (1000, 1)) * 2
        return calls, generator.binomial(1, 0.02 + 0.1 * calls[:, 0])

    replication = pyfut.forward_u(*study(1), permutations=0).replicate(*study(2))
    assert (replication.test, replication.permutations) == ("permutation", 9999)


def test_three_way_interaction_replicates():
    def study(seed):
        calls = np.random.default_rng(seed).binomial(2, 0.5, (1000, 3))
        return calls, studies.noise(seed, 1000) + (calls == 1).sum(axis=1) % 2

    replication = pyfut.gmdr(*study(1), orders=3, permutations=0).replicate(*study(2), permutations=0)
    assert replication.interaction_p_value < 1e-10 < min(pair.p_value for pair in replication.pairs)


def test_a_missing_call_has_no_group():
    fit, second = fitted("forward_u", cohort(1)), cohort(2).astype({"snp1": float})
    second.loc[0, "snp1"] = np.nan
    predicted = fit.predict(second.drop(columns="trait"))
    assert predicted["mean"].isna().tolist() == [True] + [False] * 599
    assert predicted.index.tolist() == second.id.tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda saved: "a,b\n1,2", "not a pyfut result"),
        (lambda saved: json.dumps([saved]), "not a pyfut result"),
        (lambda saved: json.dumps(saved | {"format_version": 3}), "Upgrade pyfut"),
        (lambda saved: json.dumps(saved | {"groups": "many"}), "damaged"),
        (lambda saved: json.dumps({name: saved[name] for name in saved if name != "steps"}), "damaged"),
    ],
)
def test_other_files_do_not_load(tmp_path, change, message):
    (tmp_path / "fit.json").write_text(change(fitted("forward_u", cohort(1)).to_dict()))
    with pytest.raises(pyfut.InputError, match=message):
        pyfut.load(tmp_path / "fit.json")


def test_saving_spares_the_input(tmp_path):
    cohort(1).to_csv(tmp_path / "study.csv", index=False)
    fit = fitted("forward_u", tmp_path / "study.csv")
    assert str(tmp_path) not in fit.to_json()
    with pytest.raises(pyfut.InputError, match="an input of this run"):
        fit.save(tmp_path / "study.csv")


def test_stepwise_selects_replicates_and_permutes(needs_r):
    first = cohort(1)
    fit = pyfut.stepwise(first, "trait", covariates="age", interactions=True, permutations=9)
    assert {"snp1", "snp2", "snp1:snp2"} <= set(fit.terms)
    assert (fit.p_value, fit.aic) == (0.1, min(fit.aic_path))
    design = np.column_stack(
        [np.ones(600), first.age, *(first[term.split(":")].prod(axis=1) for term in fit.terms)]
    )
    coefficients = np.linalg.lstsq(design, first.trait)[0]
    assert fit.predict(first).prediction.to_numpy() == pytest.approx(design[:, 2:] @ coefficients[2:])
    assert fit.replicate(cohort(2)).p_value < 1e-10


def test_case_labels_that_may_be_opposite_are_refused():
    def labelled(frame, case, control):
        return frame.assign(trait=np.where(frame.trait > 2, case, control))

    fit = fitted("forward_u", labelled(cohort(1), "sick", "healthy"))
    assert fit.replicate(labelled(cohort(2), 1, 0)).p_value < 0.001
    with pytest.raises(pyfut.InputError, match="may be the opposite"):
        fit.replicate(labelled(cohort(2), "ill", "well"))
