"""Tests are made on dosages, and searches on the nearest calls."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut.cohort.cohort import adjust, with_markers
from pyfut.cohort.options import ScoreOptions
from pyfut.inference.confirmation import confirmed
from pyfut.inference.effects import interaction_effect
from pyfut.inference.loci import genotype_columns, marker_tests
from pyfut.inference.term_tests import interaction_tests
from pyfut.study import ArrayGenotypes, Markers, Study
from tests.methods import studies
from tests.readers.imputed import ids_of, imputed, write_pgen

PAIR = np.array([[0, 1]])


def study_of(dosages, trait, **columns):
    markers = Markers.unmapped([f"rs{at + 1}" for at in range(len(dosages))])
    ids = np.array(ids_of(dosages), object)
    return Study(ArrayGenotypes.of_dosages(dosages), markers, pd.DataFrame({"y": trait, **columns}), ids)


def cohort_of(study, **options):
    options = ScoreOptions(study, "y", threads=1, kinship=False, **options)
    return with_markers(adjust(options, isolates_markers=True), options)


def least_squares(trait, *columns):
    """The coefficients after the intercept's, and their covariance."""
    design = np.column_stack([np.ones(len(trait)), *columns])
    coefficients, squares = np.linalg.lstsq(design, trait)[:2]
    return coefficients[1:], (squares / (len(trait) - design.shape[1]) * np.linalg.inv(design.T @ design))[
        1:, 1:
    ]


def shares(dosage):
    """The chances of one copy and of two."""
    return np.interp(dosage, [0, 1, 2], [0, 1, 0]), np.interp(dosage, [0, 1, 2], [0, 0, 1])


def interacting(seed, n_subjects=1500):
    truth, dosages = imputed(seed, n_subjects, 8)
    return dosages, 0.8 * truth[0] * truth[1] + 0.5 * truth[5] + studies.noise(seed, n_subjects)


def test_markers_and_pairs_are_regressed_on_the_dosages():
    dosages, trait = interacting(0)
    dosages[1, :40] = np.nan
    cohort, (first, second), known = cohort_of(study_of(dosages, trait)), dosages[:2, 40:], trait[40:]
    regression = cohort.trait.null.regression
    slope = marker_tests(cohort.factors, regression, np.array([1])).estimates[0, 0]
    assert slope == pytest.approx(least_squares(known, second)[0][0], 1e-5)
    product = least_squares(known, first * second, *shares(first), *shares(second))[0][0]
    assert interaction_tests(cohort, regression, PAIR, 1).estimates[0] == pytest.approx(product, 1e-5)


def test_the_effect_is_a_contrast_of_the_regression_on_the_cells_chances():
    dosages = imputed(1, 3000, 2)[1].clip(0, 1)
    trait = dosages[0] * dosages[1] + studies.noise(1, 3000)
    cohort = cohort_of(study_of(dosages, trait))
    coefficients, covariance = least_squares(trait, dosages[0] * dosages[1], *dosages)
    effect = interaction_effect(cohort, cohort.trait.null.regression, PAIR[0], 1)
    assert effect.estimate == pytest.approx(coefficients[0], 1e-5)
    assert 0.99 < effect.std_error / np.sqrt(covariance[0, 0]) < 1.1


def test_a_proxy_is_not_confirmed_by_what_rounding_took_from_a_locus():
    dosages = np.random.default_rng(0).uniform(0, 2, (1, 2000))
    dosages = np.vstack([dosages, np.random.default_rng(1).binomial(2, dosages / 2)])
    trait = 3 * dosages[0] + studies.noise(0, 2000)
    assert confirmed(cohort_of(study_of(dosages, trait)), [0, 1], 2) == [0]
    assert confirmed(cohort_of(study_of(dosages.round(), trait)), [0, 1], 2) == [0, 1]


def test_searches_see_the_nearest_calls():
    dosages, trait = interacting(2, 400)
    fits = [
        pyfut.gmdr(study_of(one, trait), "y", orders=2, permutations=19) for one in (dosages, dosages.round())
    ]
    first, second = ((fit.models[0].test_accuracy, fit.factors, fit.p_value) for fit in fits)
    assert first == second
    assert ["dosages" in fit.note_codes for fit in fits] == [True, False]


def test_markers_with_the_same_calls_and_other_dosages_are_both_tested():
    dosages, trait = interacting(2, 400)
    dosages[2], dosages[3] = (dosages[0] + dosages[0].round()) / 2, dosages[0]
    assert cohort_of(study_of(dosages, trait)).factors.panel.first_copy[:4].tolist() == [0, 1, 2, 0]


def test_a_scan_is_the_same_for_any_allele_row_order_seed_and_threads():
    dosages, trait = interacting(3, 3000)

    def figures(study, **options):
        fit = pyfut.scan(study, "y", permutations=0, **options)
        assert fit.pairs[0].factors == ["rs1", "rs2"]
        pairs = [(pair.statistic, abs(pair.effect), pair.std_error) for pair in fit.pairs[:3]]
        return [*np.ravel(pairs), *(locus.statistic for locus in fit.loci)]

    study, order = study_of(dosages, trait), np.random.default_rng(0).permutation(3000)
    flipped = replace(study, genotypes=study.genotypes.flipped(np.arange(8) % 2 == 0))
    expected = figures(study, threads=1)
    assert figures(study.take_subjects(order), seed=5, threads=2) == expected
    assert figures(flipped) == pytest.approx(expected, 1e-4)


def test_a_replication_tests_the_dosages_of_the_models_allele():
    fit = pyfut.scan(study_of(*interacting(4)), "y", permutations=0)
    dosages, trait = interacting(4, 1000)
    study = study_of(dosages, trait)
    flipped = replace(study, genotypes=study.genotypes.flipped(np.arange(8) == 0))
    plain, turned = fit.replicate(study, permutations=0), fit.replicate(flipped, flip="rs1", permutations=0)
    assert turned.pairs[0].statistic == pytest.approx(plain.pairs[0].statistic, 1e-4)
    given = [one for name in fit.factors for one in shares(dosages[int(name[2:]) - 1])]
    product = least_squares(trait, dosages[0] * dosages[1], *given)[0][0]
    assert plain.pairs[0].product == pytest.approx(product, 1e-4) and plain.interacting != "no"


@pytest.mark.parametrize("is_binary", [False, True])
def test_the_pair_test_keeps_its_level_beside_large_main_effects(is_binary):
    log_p = []
    for seed in range(40):
        truth, dosages = imputed(seed, 600, 8)
        trait = truth[:4].sum(axis=0) + 0.5 * (truth[0] == 1) + np.random.default_rng(seed).logistic(size=600)
        cohort = cohort_of(study_of(dosages, 1.0 * (trait > 3.5) if is_binary else trait))
        regression = cohort.trait.null.given(genotype_columns(cohort.factors, range(4))).regression
        log_p += list(
            interaction_tests(cohort, regression, np.transpose(np.triu_indices(4, 1)), 1).log_p.min(axis=1)
        )
    # Of 240 tests, 23 or more at the 5% level have a chance of 0.002.
    assert 0 < (np.array(log_p) < np.log(0.05)).sum() < 23


def against_plink(folder, seed, n_subjects, n_markers, is_binary, is_continuous=False):
    """The correlations of log p: of the marker alone, of its product with an exposure, and of both."""
    (truth, dosages), generator = imputed(seed, n_subjects, n_markers), np.random.default_rng(seed)
    exposure, (own, joint) = generator.normal(size=n_subjects), generator.normal(0, 0.1, (2, 20))
    exposure = exposure if is_continuous else np.sign(exposure)
    causal = truth[:: n_markers // 20] - truth[:: n_markers // 20].mean(axis=1, keepdims=True)
    trait = own @ causal + (0.3 + joint @ causal) * exposure + generator.normal(size=n_subjects)
    table = pd.DataFrame(
        {"IID": ids_of(dosages), "y": 1 + (trait > 0.5) if is_binary else trait, "e": exposure}
    )
    table.to_csv(folder / "traits.tsv", sep="\t", index=False)
    path = write_pgen(folder, dosages)
    options = {"environment": "e", "kinship": False, "permutations": 0, "all_markers": folder / "ours.tsv"}
    assert pyfut.scan(path, "y", pheno=folder / "traits.tsv", **options).n_markers == n_markers
    ours = pd.read_csv(folder / "ours.tsv", sep="\t")

    def plink(test, more):
        words = (
            "plink2 --pfile imputed --threads 1 --memory 700 --pheno traits.tsv --pheno-name y --covar-name e"
        )
        subprocess.run([*words.split(), "--glm", *more.split()], cwd=folder, check=True, capture_output=True)
        found = pd.read_csv(next(folder.glob("plink2.y.glm.*")), sep="\t")
        return found.P[found["TEST"].eq(test)].to_numpy()

    theirs = {
        "p_value": plink("ADD", ""),
        "e_interaction_p_value": plink("ADDxe", "interaction"),
        "e_joint_p_value": plink("USER_2DF", "interaction --tests 1,3"),
    }
    return [np.corrcoef(np.log(ours[name]), np.log(p_values))[0, 1] for name, p_values in theirs.items()]


@pytest.mark.skipif(not shutil.which("plink2"), reason="needs plink2")
@pytest.mark.parametrize("is_binary", [False, True])
def test_the_complete_table_agrees_with_plink(tmp_path, is_binary):
    """With two levels of exposure, where both fit the same model. A continuous one gets a spline here."""
    assert min(against_plink(tmp_path, 0, 2000, 100, is_binary)) > 0.99
