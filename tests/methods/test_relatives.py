"""The mixed model against its formulas, and when each method takes it."""

import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut.scoring.mixed import model as mixed_model
from tests.methods import literal, studies
from tests.methods.test_scan import cohort_of

CALLS, FAMILY, TRAIT = studies.sibships(1, 80, 600)
AGE = studies.noise(1, 400)
DESIGN = np.column_stack([np.ones(400), AGE])
STANDARD = (CALLS - CALLS.mean(axis=0)) / CALLS.std(axis=0)
KINSHIP = STANDARD @ STANDARD.T / 600
MAP = pd.DataFrame(
    {
        "marker": [f"snp{j + 1}" for j in range(600)],
        "chr": np.arange(600) // 60 + 1,
        "bp": 1 + np.arange(600) * 10**6,
    }
)


def test_variances_and_marker_tests_agree_with_reml(tmp_path):
    cages = np.arange(400) % 50
    trait = TRAIT + 0.7 * studies.noise(2, 50)[cages]
    shares, covariance = literal.reml_shares(trait, DESIGN, [cages[:, None] == cages, KINSHIP])
    fit = pyfut.scan(
        CALLS[:, :20], trait, covariates=AGE, kinship=KINSHIP, clusters=cages, all_markers=tmp_path / "m.tsv"
    )
    assert list(fit.random_effects.values()) == pytest.approx(shares, abs=0.01)
    assert fit.heritability == pytest.approx(shares[1], abs=0.01)
    p, table = literal.projection(covariance, DESIGN), pd.read_csv(tmp_path / "m.tsv", sep="\t")
    information, sums = np.vecdot(CALLS[:, :20].T @ p, CALLS[:, :20].T), trait @ p @ CALLS[:, :20]
    assert table.effect.to_numpy() == pytest.approx(sums / information, abs=2e-3)
    assert table.std_error.to_numpy() == pytest.approx(
        np.sqrt(trait @ p @ trait / 398 / information), rel=0.01
    )


def test_a_chromosome_is_left_out_of_its_own_kinship():
    null = cohort_of(CALLS, TRAIT, covariates=AGE, map=MAP, clusters=FAMILY).trait.null
    family, kinship = null.mixed.shares.values()
    others = STANDARD[:, 60:] @ STANDARD[:, 60:].T / 600
    covariance = (
        (1 - family - kinship) * np.eye(400) + family * (FAMILY[:, None] == FAMILY) + kinship * others
    )
    [without] = null.leaving_out([[0]])
    assert np.corrcoef(without().scores, literal.projection(covariance, DESIGN) @ TRAIT)[0, 1] > 0.9995
    assert np.corrcoef(without().scores, null.scores)[0, 1] < 0.999


def test_the_iterative_model_agrees_with_the_dense_one(monkeypatch):
    calls, family, trait = studies.sibships(2, 400, 1500)
    dense = cohort_of(calls, trait, clusters=family).trait.null
    monkeypatch.setattr(mixed_model, "MOST_DENSE_SUBJECTS", 100)
    iterative = cohort_of(calls, trait, clusters=family).trait.null
    assert dense.mixed.covariance.is_exact > iterative.mixed.covariance.is_exact
    assert iterative.mixed.shares == pytest.approx(dense.mixed.shares, abs=0.12)
    assert np.corrcoef(iterative.scores, dense.scores)[0, 1] > 0.99


@pytest.mark.parametrize("most_dense", [6_000, 100])
def test_draws_have_the_variance_of_the_scores(most_dense, monkeypatch):
    monkeypatch.setattr(mixed_model, "MOST_DENSE_SUBJECTS", most_dense)
    null = cohort_of(CALLS, TRAIT, kinship=KINSHIP).trait.null
    directions = np.linalg.eigh(KINSHIP)[1].T[[5, 200, -1]]
    drawn = (null.draws.rows(0, 1500) @ directions.T).var(axis=0)
    share = null.mixed.shares["kinship"]
    p = literal.projection(share * KINSHIP + (1 - share) * np.eye(400), DESIGN[:, :1])
    expected = np.vecdot(directions @ p, directions) * (null.scores @ null.scores) / np.trace(p)
    assert drawn == pytest.approx(expected, rel=0.15)


@pytest.mark.parametrize("method", [pyfut.forward_u, pyfut.gmdr, pyfut.scan])
def test_relatives_are_noticed_whichever_markers_are_searched(method):
    options = {"markers": "snp?", "permutations": 19}
    fit = method(CALLS, TRAIT, **options)
    assert (fit.relatedness, 0.1 < fit.heritability < 0.8) == ("kinship", True)
    assert method(CALLS, TRAIT, clusters=FAMILY, **options).relatedness == "kinship"
    assert method(CALLS, TRAIT, kinship=False, **options).heritability is None
    assert method(studies.genotypes(3, 400, 600), AGE, **options).relatedness == "unrelated"
    assert "assumes unrelated" in " ".join(str(method(CALLS[:, :9], TRAIT, **options)).split())


@pytest.mark.parametrize("change", ["row order", "allele flips", "rescaled trait", "threads"])
def test_the_mixed_scan_does_not_depend_on(change):
    def scan(calls=CALLS, trait=TRAIT, threads=1):
        fit = pyfut.scan(calls, trait, map=MAP, markers="snp??", threads=threads)
        return fit.markers[0].marker, pytest.approx(
            [fit.heritability, fit.markers[0].statistic, fit.pairs[0].statistic], rel=2e-3
        )

    order = np.random.default_rng(0).permutation(400)
    marker, numbers = scan(
        **{
            "row order": {"calls": CALLS[order], "trait": TRAIT[order]},
            "allele flips": {"calls": np.where(np.arange(600) % 2, 2 - CALLS, CALLS)},
            "rescaled trait": {"trait": 1e4 * TRAIT + 7e6},
            "threads": {"threads": 2},
        }[change]
    )
    assert scan() == (marker, numbers.expected)


def test_too_few_markers_to_model_relatives_withhold_the_p_values():
    calls, family, trait = studies.sibships(4, 20, 100, size=30)
    positions = MAP[:100].assign(chr=np.arange(100) // 10 + 1)
    for method in (pyfut.forward_u, pyfut.scan):
        fit = method(calls, trait, map=positions, permutations=19)
        assert (fit.p_value, fit.relatedness, fit.confirmed_factors) == (None, "withheld", [])
        assert "Give `kinship`" in " ".join(fit.notes)
    assert fit.interaction_p_value is fit.pairs[0].p_value is None
    assert pyfut.scan(calls, trait, map=positions, clusters=family, permutations=19).p_value is not None


def test_repeated_rows_are_recognised():
    lines = np.arange(600) // 6
    fit = pyfut.scan(2 * (CALLS[::4, :40] > 0)[lines], AGE[lines] + studies.noise(5, 600), permutations=19)
    assert (fit.n_samples, fit.n_subjects) == (600, 100)
    assert list(fit.random_effects.values()) == pytest.approx([0.5], abs=0.15)


def test_a_numbered_site_enters_as_levels():
    frame = studies.table(6).assign(centre=np.arange(400) % 5 + 1)
    numbered, named = (
        pyfut.scores(one, "trait", covariates="centre")
        for one in (frame, frame.assign(centre=frame.centre.map("site{}".format)))
    )
    assert np.asarray(numbered) == pytest.approx(np.asarray(named))


def test_components_of_a_small_panel_are_refused():
    with pytest.raises(pyfut.InputError, match="at least 100 common markers"):
        pyfut.scan(studies.table(), "trait", pcs=2)


def test_the_mice_hdl_locus_is_found(outside_data):
    mice = outside_data / "mice"
    fit = pyfut.scan(
        mice / "mice.bed", "Biochem.HDL", pheno=mice / "mice.pheno.tsv", covariates="GENDER", screen=20
    )
    assert fit.loci[0].marker == fit.markers[0].marker == "rs13476237_A"
    assert fit.p_value < 1e-12


def test_a_single_gene_with_a_few_exceptions_interacts_with_nothing():
    calls = studies.sibships(4, 200, 600)[0]
    gene = int(np.abs(calls.mean(axis=0) - 0.7).argmin())
    trait = (calls[:, gene] == 2).astype(int)
    trait[np.flatnonzero(calls[:, gene] == 1)[[3, 90]]], trait[trait.argmax()] = 1, 0
    fit = pyfut.scan(calls, trait, map=MAP, permutations=0)
    assert (fit.relatedness, fit.confirmed_factors) == ("kinship", [f"snp{gene + 1}"])
    assert fit.interaction_p_value > 0.5
