"""Comparisons within families."""

import shutil
import subprocess
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut.cohort.cohort import adjust, with_markers
from pyfut.methods.disclosure import pooling_of
from pyfut.methods.scan.options import ScanOptions
from pyfut.results import groups
from pyfut.shell.cli import main
from pyfut.study import ArrayGenotypes
from pyfut.study.pedigree import untransmitted
from validation.measures.transmission import family_table

QUICK = {"permutations": 39, "max_missing": 0.3, "threads": 1}
SNPS = [f"snp{number}" for number in range(1, 7)]


def locus(copies, _):
    return 0.7 * copies[0]


def trios(seed=0, n=200, effect=locus, **more):
    return family_table(seed, "trios", n, effect, **more)


def cohort_of(table, folds=None, **options):
    options = ScanOptions(table, "trait", **{"max_missing": 0.3, "transmission": True} | options)
    return with_markers(adjust(options, folds=folds), options)


def all_markers(data, folder, trait="trait", **options):
    fit = pyfut.scan(data, trait, all_markers=folder / "all.tsv", permutations=0, max_missing=1, **options)
    return fit, pd.read_csv(folder / "all.tsv", sep="\t", index_col="marker")


def on_chromosomes(table, chromosomes):
    study = pyfut.read(table)
    return replace(study, markers=replace(study.markers, chromosomes=np.array(chromosomes, object)))


ALLELES = [(0, 0), (0, 1), (1, 1)]


def literal_tdt(calls):
    """Transmissions, non-transmissions and errors, from rows of father, mother and child."""
    passed = kept = errors = 0
    for father, mother, child in calls[~np.isnan(calls).any(axis=1)].astype(int):
        ways = [way for way in product(ALLELES[father], ALLELES[mother]) if sum(way) == child]
        errors += not ways
        for parent, allele in zip((father, mother), ways[0] if ways else (), strict=False):
            passed, kept = passed + (parent == 1) * allele, kept + (parent == 1) * (1 - allele)
    return passed, kept, errors


@pytest.mark.parametrize("where", ["autosome", "son", "daughter"])
def test_untransmitted_alleles_follow_mendel(where):
    calls = np.array(list(product(range(-1, 3), repeat=3)), np.int8)
    columns, sex = np.arange(calls.size).reshape(-1, 3).T, np.full(len(calls), 1 + (where == "daughter"))
    found = untransmitted(ArrayGenotypes(calls.reshape(1, -1)), columns, np.array([where != "autosome"]), sex)
    for (child, father, mother), other, error in zip(calls, found[0][0], found[1][0], strict=True):
        if min(child, mother, 0 if where == "son" else father) < 0:
            assert other < 0 and not error
            continue
        maternal = [ALLELES[mother], ALLELES[mother][::-1]]
        paternal = [] if father == 1 and where != "autosome" else [ALLELES[father], ALLELES[father][::-1]]
        pairs = zip(maternal, maternal, strict=True) if where == "son" else product(maternal, paternal)
        possible = {one[0] + two[0]: one[1] + two[1] for one, two in pairs}
        assert other == possible.get(child, -1) and error == (child not in possible)


def test_single_markers_get_the_tdt_with_errors_and_missing_calls_set_aside(tmp_path):
    table = trios()
    table.loc[2:89:3, "snp2"] = 2
    fit, found = all_markers(table, tmp_path)
    expected = np.array([literal_tdt(table[name].to_numpy().reshape(-1, 3)) for name in SNPS])
    assert (found[["transmitted", "untransmitted", "mendelian_errors"]].to_numpy() == expected).all()
    passed, kept, errors = expected.T
    assert found["tdt"].to_numpy() == pytest.approx((passed - kept) ** 2 / (passed + kept), rel=1e-4)
    assert fit.markers[0].marker == "snp1" and fit.markers[0].statistic == pytest.approx(
        found["tdt"].iloc[0], 1e-4
    )
    assert fit.transmission.mendelian_errors == errors.sum() > 3 and "mendelian-errors" in fit.note_codes
    assert fit.n_samples == fit.n_subjects == sum(group.size for group in fit.groups) == 200
    assert fit.loci[0].effect == pytest.approx(0.7, abs=2.5 * fit.loci[0].std_error)


def test_crohns_disease_matches_plink_and_gmdr_finds_it(outside_data, tmp_path):
    ped = outside_data / "families" / "crohn.ped"
    assert pyfut.gmdr(ped, "PHENOTYPE", orders=[1, 2], permutations=255).p_value < 0.05
    if not shutil.which("plink1.9"):
        pytest.skip("PLINK 1.9 is not installed")
    command = ["plink1.9", "--file", ped.with_suffix(""), "--tdt", "--threads", "1", "--out", tmp_path / "p"]
    subprocess.run(command, check=True, capture_output=True)
    theirs = pd.read_csv(tmp_path / "p.tdt", sep=r"\s+", index_col="SNP")
    fit, ours = all_markers(ped, tmp_path, "PHENOTYPE", markers="loc2*")
    assert fit.loci[0].marker == "loc28" and fit.n_samples == 129
    assert ours["p_value"].to_numpy() == pytest.approx(theirs["P"][ours.index].to_numpy(), rel=1e-3)


def test_a_pair_gets_the_score_test_of_conditional_logistic_regression():
    from statsmodels.api import Logit

    table = trios(1, 400, lambda copies, _: 0.4 * copies[0] + 0.3 * copies[0] * copies[1], missing=0)
    father, mother, child = table[["snp1", "snp2"]].to_numpy().reshape(-1, 3, 2).swapaxes(0, 1)

    def columns(calls):
        return np.column_stack([calls == 1, calls == 2, calls.prod(axis=1)]).astype(float)

    differences = columns(child) - columns(father + mother - child)
    full, null = (Logit(np.ones(400), some) for some in (differences, differences[:, :-1]))
    at_null = np.append(null.fit(disp=0).params, 0)
    statistic = full.score(at_null) @ np.linalg.solve(-full.hessian(at_null), full.score(at_null))
    [pair] = pyfut.scan(table, "trait", markers=["snp1", "snp2"], permutations=0).pairs
    assert pair.test == "trend" and pair.statistic == pytest.approx(statistic * (1 - 4 / 400), rel=1e-3)
    assert pair.product == pytest.approx(full.fit(disp=0).params[-1], rel=0.05)


@pytest.mark.parametrize("design", ["affected siblings with parents", "quantitative sibships"])
def test_a_family_shares_its_coin_and_its_fold_and_cancels_where_it_lacks_a_call(design):
    cohort = cohort_of(family_table(0, design, 60), folds=5)
    matching, null = cohort.families.matching, cohort.null
    sets, families = matching.sets[matching.owners], cohort.variables.study.family_ids[cohort.subjects.rows]
    signs = null.draws.rows(0, 200) / null.scores
    assert (np.abs(signs) == 1).all() and abs(signs.mean()) < 0.03
    assert np.array_equal(null.draws.rows(7, 9), null.draws.rows(0, 9)[7:])
    assert (pd.DataFrame(np.vstack([signs, cohort.subjects.folds]).T).groupby(families).nunique() == 1).all(
        axis=None
    )
    assert np.bincount(sets, null.scores) == pytest.approx(0)
    [lacking], [calls] = ~cohort.factors.observed(np.array([[0]])), cohort.factors.codes([0])
    assert lacking.any() and not matching.centred(calls)[lacking].any()


def test_generations_and_half_siblings_are_one_family():
    first = trios(n=40, missing=0)
    mates = first[first["IID"] == 1].assign(IID=4)
    # Each mother has a child by another man, and that child has one with him too.
    half = first[first["IID"] == 3].assign(IID=5, father=4)
    grandchild = half.assign(IID=6, mother=5, **dict.fromkeys(SNPS, np.nan))
    grandchild["snp1"] = (mates["snp1"].to_numpy() > 0) * 1 + (half["snp1"].to_numpy() > 0)
    found = pyfut.forward_u(
        pd.concat([first, mates, half, grandchild], ignore_index=True),
        "trait",
        permutations=0,
        max_missing=0.5,
    )
    assert (found.transmission.n_families, found.n_samples, found.transmission.mendelian_errors) == (
        40,
        120,
        0,
    )


def test_sons_need_only_their_mothers_on_x(tmp_path):
    table = trios(missing=0).assign(sex=np.tile([1, 2, 1], 200))
    mothers, generator = table["snp1"].to_numpy()[1::3], np.random.default_rng(0)
    sons = 2 * np.where(mothers == 1, generator.random(200) < 0.8, mothers / 2)
    table.loc[2::3, "snp1"], table.loc[0::3, "snp1"] = sons, np.nan
    fit, found = all_markers(on_chromosomes(table, ["X", "1", "2", "3", "4", "Y"]), tmp_path)
    passed, kept = ((sons[mothers == 1] == copies).sum() for copies in (2, 0))
    assert found.loc["snp1", ["transmitted", "untransmitted"]].tolist() == [passed, kept]
    assert fit.markers[0].statistic == pytest.approx((passed - kept) ** 2 / (passed + kept))
    assert "snp6" not in found.index


def test_dosages_near_the_calls_give_the_same_tests_and_vague_ones_are_dropped(tmp_path):
    study = pyfut.read(trios())
    dosages = study.genotypes.load(np.arange(6)).dosages()
    blurred = np.abs(np.abs(dosages + np.random.default_rng(0).uniform(-0.12, 0.12, dosages.shape) - 2) - 2)
    imputed = replace(study, genotypes=ArrayGenotypes.of_dosages(blurred), table=None)
    assert all_markers(imputed, tmp_path)[1].equals(all_markers(study, tmp_path)[1])
    blurred[1] = np.clip(dosages[1] + np.random.default_rng(0).normal(0, 0.5, 600), 0, 2)
    fit, found = all_markers(replace(imputed, genotypes=ArrayGenotypes.of_dosages(blurred)), tmp_path)
    assert "biased-dosages" in fit.note_codes and found.index.tolist() == ["snp1", *SNPS[2:]]


def test_a_child_of_other_parents_is_left_out():
    table = pd.concat(
        [trios(seed, 30, None, missing=0)[SNPS].add_suffix(f"_{seed}") for seed in range(15)], axis=1
    )
    table.iloc[2] = table.iloc[5]
    table = trios(n=30).drop(columns=SNPS).join(table)
    fit = pyfut.forward_u(table, "trait", permutations=0)
    assert (fit.n_samples, fit.transmission.doubtful_offspring, fit.transmission.mendelian_errors) == (
        29,
        1,
        0,
    )


def test_the_default_follows_the_cases():
    def chosen(table, **options):
        return pyfut.forward_u(table, "trait", permutations=0, max_missing=0.3, **options).transmission

    table = trios(n=60).fillna({"trait": 0})
    assert chosen(table).n_with_parents == 60 and chosen(table, transmission=False) is None
    assert chosen(table.assign(father=table["father"] * (table["FID"] <= table["FID"].quantile(0.4)))) is None
    assert chosen(family_table(0, "quantitative trait", 40)) is None
    siblings = family_table(0, "quantitative sibships", 40)
    assert chosen(siblings, transmission=True) == chosen(
        siblings.drop(columns=["father", "mother"]), transmission=True
    )
    with pytest.raises(pyfut.InputError, match="Name the parents"):
        chosen(table.drop(columns=["father", "mother", "FID"]).assign(IID=range(180)), transmission=True)
    with pytest.raises(pyfut.InputError, match="needs no `kinship`"):
        chosen(table, transmission=True, kinship=np.eye(180))


def test_a_few_unaffected_offspring_do_not_outweigh_the_cases():
    table = trios()
    table.loc[2, "trait"] = 0
    scores = pyfut.scores(table, "trait").dropna()
    assert (
        len(scores) == 200
        and scores.iloc[0] == pytest.approx(-0.005, abs=1e-3)
        and scores.iloc[1:].min() > 0.99
    )


def test_the_order_of_rows_and_the_counted_allele_change_nothing():
    table = family_table(0, "sibships", 100, locus)
    turned = (
        table.sample(frac=1, random_state=0).reset_index(drop=True).assign(snp1=lambda rows: 2 - rows["snp1"])
    )
    one, other = (pyfut.gmdr(rows, "trait", transmission=True, orders=2, **QUICK) for rows in (table, turned))
    assert (one.test_accuracy, one.null.observed) == pytest.approx((other.test_accuracy, other.null.observed))


def test_an_exposure_interacts_within_families_though_its_own_effect_is_unseen():
    table = family_table(0, "quantitative trait", 400, lambda copies, smoke: smoke * (3 + copies[0]))
    table["age"] = np.random.default_rng(0).normal(size=len(table))
    fit = pyfut.scan(table, "trait", environment="smoke", covariates="age", transmission=True, **QUICK)
    assert fit.pairs[0].factors == ["snp1", "smoke"] and fit.interacting == "yes"
    assert fit.pairs[0].product == pytest.approx(1, abs=2.5 * fit.pairs[0].product_std_error)


def test_a_large_group_that_rests_on_one_child_is_pooled():
    table = family_table(0, "quantitative trait", 40, missing=0)
    table = table[table["IID"] < 4].reset_index(drop=True)
    # Ten families pass on two copies for certain, and one more by chance.
    table["snp1"] = np.ravel([[2, 2, 2]] * 10 + [[2, 1, 2]] + [[0, 1, 1], [0, 1, 0]] * 14 + [[0, 0, 0]])
    cohort = cohort_of(table, markers="snp1")
    codes = cohort.factors.codes([0])
    cells = groups.cells(cohort.null, pooling_of(cohort, [0]), [cohort.factors.record(0)], codes)
    exact = np.bincount(codes[0], cohort.null.scores)
    assert (
        cells[2].size == 11 and cells[2].pooled and (cells[2].transmitted, cells[2].untransmitted) == (1, 0)
    )
    assert abs(cells[2].positive + cells[2].negative - exact[2]) > 0.05
    assert len({cell.trait_mean for cell in cells}) == 1


@pytest.mark.parametrize("method", ["forward_u", "gmdr", "scan"])
def test_each_search_finds_a_locus_that_replicates_in_families_and_in_unrelated_subjects(method, tmp_path):
    options = QUICK | ({"orders": [1, 2]} if method == "gmdr" else {})
    fit = getattr(pyfut, method)(trios(n=300), "trait", markers="snp[1-4]", **options)
    assert fit.p_value <= 0.05 and "snp1" in fit.confirmed_factors and fit.relatedness == "within families"
    fit.save(tmp_path / "fit.json")
    fit = pyfut.load(tmp_path / "fit.json")
    assert fit.transmission.n_families == 300
    assert "Untransmitted" in str(fit) and "300 offspring in 300 families" in str(fit)
    again = fit.replicate(second := trios(1, 300), **QUICK)
    assert again.p_value <= 0.05 and again.n_samples == again.transmission.n_with_parents == 300
    unrelated = family_table(2, "sibships", 600, locus).iloc[::3].drop(columns=["father", "mother"])
    apart = fit.replicate(unrelated, keep=fit.factors, **QUICK)
    assert apart.p_value <= 0.05 and apart.transmission is None
    assert len(fit.predict(second)) == 900


def test_the_shell_reports_within_families(tmp_path, capsys):
    family_table(0, "quantitative trait", 60, locus).to_csv(data := tmp_path / "families.csv", index=False)
    words = f"gmdr {data} --trait trait --orders 1 --permutations 19 --max-missing 0.3 --transmission"
    assert main([*words.split(), "--report", str(tmp_path / "fit.html")]) == 0
    assert "120 offspring in 60 families" in capsys.readouterr().out
    page = (tmp_path / "fit.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("pseudo-sibling", "83:457-467", "--transmission"))


def test_parents_who_have_the_trait_do_not_turn_a_replication_from_families():
    table = trios()
    table = table.assign(trait=table["snp1"].fillna(1) + np.random.default_rng(0).normal(size=len(table)))
    fit = pyfut.forward_u(table, "trait", transmission=True, **QUICK)
    assert fit.replicate(table, **QUICK).relatedness == "within families"


@pytest.mark.parametrize("traits", [["trait", "noise"], ["noise", "trait"]])
def test_parents_are_no_controls_for_any_of_several_traits(traits):
    table = trios()
    table = table.assign(noise=np.random.default_rng(0).normal(size=len(table)))
    with pytest.raises(pyfut.InputError, match="transmission=False"):
        pyfut.scan(table, traits=traits, joint=True, **QUICK)
