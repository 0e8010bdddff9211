"""Folds, shuffles, missing calls, and refusals: what happens before any search."""

from collections import Counter

import numpy as np
import pytest

import pyfut
from pyfut.cohort.folds import draw_folds
from pyfut.inference.permutation import p_value
from pyfut.scoring.shuffling import Shuffler
from tests.methods import studies
from tests.methods.test_scan import cohort_of


def test_every_order_within_strata_is_equally_likely():
    rows = Shuffler.plan(np.array([0, 1, 0, 1, 0]), None, 0).shuffled(np.arange(5.0), 0, 12_000)
    counts = Counter(map(tuple, rows))
    assert (rows[:, [1, 3]] % 2 == 1).all()
    assert len(counts) == 12
    assert np.ptp(list(counts.values())) < 200


def test_families_are_shuffled_within_and_exchanged_whole():
    families = np.array([0, 1, 0, 1, 2, 2, 2, 3, 4])
    rows = Shuffler.plan(np.zeros(9, int), families, 0).shuffled(np.arange(9.0), 0, 3000).astype(int)
    origins = families[rows]
    assert (origins[:, 0] == origins[:, 2]).all()
    assert (origins[:, 4:7] == 2).all()
    assert len(set(map(tuple, rows))) == (2 * 2 * 2) * 6 * 2


def test_folds_keep_families_together_and_stay_even():
    families = np.repeat(np.arange(60), np.arange(60) % 5 + 1)
    folds = draw_folds(len(families), 10, families, 0, 0)
    assert len(set(zip(families, folds, strict=True))) == 60
    assert np.ptp(np.bincount(folds)) <= 1


def test_ties_and_undefined_statistics_count_against_the_observed():
    assert p_value(np.array([0.1 + 0.2 - 1e-12, np.nan, 0.2]), 0.3) == 3 / 4


def test_missing_calls_follow_the_frequencies_of_their_stratum():
    generator, population = np.random.default_rng(0), np.repeat([0, 1], 2000)
    calls = generator.binomial(2, np.where(population, 0.8, 0.1)[:, None], (4000, 2)).astype(float)
    calls[:800, 0] = np.nan
    cohort = cohort_of(calls, studies.noise(0, 4000) + population, covariates=population, max_missing=0.2)
    drawn = cohort.factors.codes([0])[0]
    assert (drawn[800:] == calls[800:, 0]).all()
    assert np.bincount(drawn[:800]) / 800 == pytest.approx([0.81, 0.18, 0.01], abs=0.04)
    assert cohort.factors.panel.n_drawn == 800


def test_missing_calls_follow_a_population_that_only_a_continuous_covariate_shows():
    generator, population = np.random.default_rng(0), np.repeat([0, 1], [1000, 3000])
    calls = generator.binomial(2, np.where(population, 0.8, 0.1)[:, None], (4000, 2)).astype(float)
    calls[:400, 0] = np.nan
    covariates = generator.normal(size=(4000, 8))
    covariates[:, 5] += 12 * population
    drawn = cohort_of(calls, studies.noise(0, 4000), covariates=covariates).factors.codes([0])[0]
    assert np.bincount(drawn[:400], minlength=3) / 400 == pytest.approx([0.81, 0.18, 0.01], abs=0.06)


def test_the_panel_knows_no_trait_and_never_changes():
    frame = studies.table()
    frame["snp1"] = frame.snp1.where(frame.index % 12 > 0)
    options = {"covariates": ["age", "site"], "markers": "snp*"}
    one, other = (
        cohort_of(frame, trait, **options).factors.panel for trait in ("trait", studies.noise(5, 400))
    )
    assert one.n_drawn and (one.tiles.words == other.tiles.words).all()
    for values in (one.tiles.words, one.counts, one.usable):
        with pytest.raises(ValueError, match="read-only"):
            values[0] = 0


def test_a_stratum_without_calls_borrows_from_everyone():
    calls, site = studies.genotypes(0, 200, 1).astype(float), np.arange(200) < 15
    calls[site] = np.nan
    assert len(set(cohort_of(calls, studies.noise(0, 200), strata=site).factors.codes([0])[0, site])) > 1


def test_incomplete_subjects_are_dropped_and_counted():
    frame = studies.table()
    frame.loc[:4, "trait"], frame.loc[3:9, "age"], frame.loc[10, "site"] = np.nan, np.nan, None
    fit = pyfut.forward_u(frame, "trait", covariates="age", environment="site", permutations=0)
    assert (fit.n_samples, fit.left_out.incomplete_subjects, fit.p_value) == (389, 11, None)
    assert pyfut.scores(frame, "trait", covariates="age").isna().sum() == 10


def test_sex_is_a_covariate_for_x_markers(tmp_path):
    from bed_reader import to_bed

    male = np.arange(400) % 2
    calls = studies.genotypes(1, 400, 2).astype(float)
    calls[male == 1, 1] = 2 * (calls[male == 1, 1] > 1)
    properties = {"sex": 2 - male, "chromosome": ["1", "X"], "sid": ["auto", "x"]}
    to_bed(tmp_path / "x.bed", calls, properties)
    trait = studies.noise(1, 400) + 3 * male
    assert pyfut.forward_u(tmp_path / "x.bed", trait, markers="auto", permutations=0).covariates == []
    fit = pyfut.forward_u(tmp_path / "x.bed", trait, permutations=99)
    assert fit.covariates == ["sex"]
    assert fit.p_value > 0.05


def test_early_stopping_keeps_small_p_values_and_shortens_hopeless_ones():
    frame = studies.table()
    assert pyfut.forward_u(frame, "trait", early_stop=10).p_value == 0.001
    stopped = pyfut.forward_u(frame.assign(trait=studies.noise(3, 400)), "trait", early_stop=10)
    assert stopped.permutations < 200
    assert stopped.p_value == 11 / (1 + stopped.permutations)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda frame: frame.assign(trait=3.5), {}, "constant"),
        (lambda frame: frame.assign(trait=frame.trait.where(frame.index > 0, np.inf)), {}, "infinite"),
        (lambda frame: frame[:15], {}, "too few for 10 folds"),
        (lambda frame: frame[["id", "trait"]].assign(snp1=2), {}, "no usable marker|no marker"),
        (lambda frame: frame, {"covariates": "agee"}, "Did you mean 'age'"),
        (lambda frame: frame, {"covariates": np.ones(7)}, "7.*400|400.*7"),
        (lambda frame: frame, {"permutation": 9}, "no option `permutation`.*permutations"),
        (lambda frame: frame, {"permutations": -1}, "`permutations` must be a whole number"),
        (lambda frame: frame, {"max_steps": 40}, "`max_steps` must be"),
        (lambda frame: frame, {"memory": 5}, "with its unit"),
        (lambda frame: frame, {"strata": np.arange(400)}, "No two subjects"),
        (lambda frame: frame, {"folds": np.arange(400) % 5, "repeats": 2}, "as a count"),
    ],
)
def test_bad_input_is_refused_clearly(change, options, message):
    with pytest.raises(pyfut.InputError, match=message):
        pyfut.forward_u(change(studies.table()), "trait", **options)


def test_a_sex_column_of_unknown_coding_serves_for_x_markers():
    import pandas as pd

    frame = studies.table().assign(sex=np.arange(400) % 2)
    positions = pd.DataFrame({"marker": ["snp1"], "chr": ["X"], "bp": [5000]})
    assert pyfut.forward_u(frame, "trait", map=positions, permutations=0).covariates == ["sex"]


def test_values_follow_the_subjects_that_are_kept():
    frame = studies.table(n_markers=120)
    kept = frame.id[100:].tolist()
    fit = pyfut.forward_u(
        frame.drop(columns="trait"), frame.trait.to_numpy(), subjects=kept, pcs=1, permutations=0
    )
    assert fit.u == pyfut.forward_u(frame[100:], "trait", pcs=1, permutations=0).u
    assert (
        fit.replicate(frame, frame.trait.to_numpy(), subjects=kept, id_column="id", permutations=0).n_samples
        == 300
    )
    assert "person" not in fit.to_json()


def test_a_backcross_with_minus_one_for_missing_is_not_misread():
    generator = np.random.default_rng(0)
    calls = generator.choice([-1, 0, 1], (200, 30), p=[0.04, 0.48, 0.48])
    with pytest.raises(pyfut.InputError, match="missing=-1"):
        pyfut.read(calls)
    assert pyfut.forward_u(calls, studies.noise(0, 200), missing=-1, permutations=0).left_out.drawn_calls > 0


def test_r_fits_a_zero_inflated_model_without_excess_zeros(needs_r):
    study = pyfut.simulate_study("null", distribution="ordinal", n_samples=760)
    python, r = (pyfut.scores(study, "trait", family="zip", engine=engine) for engine in ("python", "r"))
    assert r.to_numpy() == pytest.approx(python.to_numpy(), abs=1e-5)


def test_every_column_of_a_genotype_frame_is_searched():
    frame = studies.table()
    genotypes = frame.filter(like="snp").rename(columns={"snp8": "agouti"})
    assert pyfut.forward_u(genotypes, frame.trait.to_numpy(), permutations=0).n_markers == 8
    with_trait = genotypes.rename(columns={"agouti": "wheeze"})
    assert pyfut.forward_u(with_trait, with_trait.wheeze.to_numpy(), permutations=0).n_markers == 7
