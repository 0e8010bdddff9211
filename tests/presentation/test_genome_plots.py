"""What a scan keeps of all its tests is small, true where it matters, and nobody's own."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri

import pyfut
from pyfut.presentation.options import PlotOptions
from tests.presentation.studies import cohort

N_MARKERS = 3000


@pytest.fixture(scope="module")
def genome(tmp_path_factory):
    """The markers stand in no order. One acts alone, two together, and the last has two carriers."""
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("genome") / "markers.tsv"
    calls = pd.DataFrame(rng.binomial(2, 0.4, (600, N_MARKERS))).add_prefix("m")
    calls[f"m{N_MARKERS - 1}"] = np.append([1, 1], np.zeros(598, int))
    chromosomes = rng.choice(["X", "10", "2"], N_MARKERS)
    chromosomes[:3] = "10", "2", "10"
    places = pd.DataFrame(
        {"marker": calls.columns, "chr": chromosomes, "bp": 1000 * (1 + rng.permutation(N_MARKERS))}
    )
    trait = 0.6 * calls.m0 + 0.9 * calls.m1 * calls.m2 + rng.normal(size=600)
    fit = pyfut.scan(
        calls, trait.rename("y"), map=places, screen=150, kinship=False, permutations=0, all_markers=path
    )
    table = pd.read_csv(path, sep="\t", dtype={"chromosome": str})
    shifts = {one.name: one.offset - one.start for one in fit.profile.chromosomes}
    table = table.assign(x=table.chromosome.map(shifts) + table.base_pairs, y=-np.log10(table.p_value))
    return fit, table.set_index(table.x.round(3))


def test_the_profile_is_true_in_the_tail_and_covers_the_rest(genome):
    profile, table = genome[0].profile, genome[1]
    kept = pd.Series(profile.strengths, profile.positions)
    assert [one.name for one in profile.chromosomes] == ["2", "10", "X"]
    assert len(kept) + len(profile.bands) < 0.7 * N_MARKERS
    assert set(table.y.drop(table.index[-1]).nlargest(500).index) <= set(kept.index)
    assert kept.to_numpy() == pytest.approx(table.y[kept.index].to_numpy(), rel=0.05, abs=0.15)
    for locus in genome[0].loci:
        assert kept[profile.places[locus.marker]] == pytest.approx(
            table.y[profile.places[locus.marker]], abs=1e-3
        )
    ordered = np.sort(table.y[:-1])[::-1][np.array(profile.ranks) - 1]
    assert profile.quantiles == pytest.approx(ordered, rel=0.05, abs=0.05)
    assert max(high for *_, high in profile.bands) == pytest.approx(
        table.y[:-1].drop(kept.index).max(), abs=0.1
    )


def test_the_line_is_where_a_trend_becomes_significant(genome):
    fit, table = genome
    locus = next(locus for locus in fit.markers if locus.coding == "additive")
    [strength] = table.y[table.marker == locus.marker]
    assert strength - fit.profile.threshold == pytest.approx(np.log10(0.05 / locus.p_value), abs=1e-3)


def test_a_marker_of_two_carriers_is_left_out(genome):
    profile, table = genome[0].profile, genome[1]
    assert profile.n_tests == N_MARKERS - 1 and table.index[-1] not in profile.positions


def test_two_markers_that_differ_in_one_subject_do_not_give_her_trait():
    rng = np.random.default_rng(1)
    calls = pd.DataFrame(np.repeat(rng.binomial(1, 0.5, (300, 1)), 41, axis=1)).add_prefix("m")
    calls.iloc[:, 1:] += np.eye(300, 40, dtype=int)
    trait = (0.8 * calls.m0 + rng.normal(size=300)).rename("y")
    profile = pyfut.scan(calls, trait, genotype_coding="0/1/2", permutations=0).profile
    sums = -ndtri(10 ** -np.array(profile.strengths) / 2) * calls.std().to_numpy() * 299**0.5
    errors = sums[1:] - sums[0] - ((trait - trait.mean()) / trait.std())[:40]
    assert errors.std() > 0.4


def test_the_figures_put_each_finding_on_its_chromosome(genome):
    fit = genome[0]
    manhattan, heat, network = (
        fit.plotted(PlotOptions(kind)) for kind in ("manhattan", "heatmap", "network")
    )
    assert set(manhattan.layers["loci"]["label"]) - {""} <= {"m0", "m1", "m2"}
    assert manhattan.rows.sort_values("x")["shade"].diff().abs().sum() == 2
    top = heat.rows.loc[heat.rows["value"].idxmax()]
    assert top["value"] == pytest.approx(-np.log10(fit.pairs[0].unadjusted_p_value), abs=0.051)
    assert sorted(np.searchsorted(heat.layers["edges"]["x"], top[["x", "y"]].astype(float))) == [1, 2]
    assert [top["x"], top["y"]] in heat.layers["found"].to_numpy().tolist()
    ends = network.rows[network.rows["grade"] < 2].iloc[[0, -1]]
    arcs = network.layers["arcs"]
    nearest = [np.hypot(arcs["x"] - x, arcs["y"] - y).idxmin() for x, y in ends[["x", "y"]].to_numpy()]
    assert sorted(arcs["arc"][nearest]) == [0, 1]
    for kind in ("manhattan", "heatmap", "network"):
        fit.plot(kind).savefig(io.BytesIO(), format="png", dpi=30)
    assert len(json.dumps([fit.profile.to_dict(), fit.pair_map.to_dict()])) < 80_000


def test_a_small_scan_s_heat_map_has_every_pair_s_own_test(tmp_path):
    fit = pyfut.scan(cohort(1), "trait", permutations=0, all_pairs=tmp_path / "pairs.tsv", pairs_below=1)
    pairs = pd.read_csv(tmp_path / "pairs.tsv", sep="\t").query("not linked")
    cells = fit.plotted(PlotOptions("heatmap")).rows.set_index(["x", "y"])["value"]
    places = zip(*(pairs[side].map(fit.pair_map.bins) for side in ("factor_1", "factor_2")), strict=True)
    assert cells[list(places)].to_numpy() == pytest.approx(-np.log10(pairs.p_value.to_numpy()), abs=0.051)


def test_the_shell_draws_any_pair(shell, folder):
    assert shell("forward-u first.csv --trait trait --permutations 0 --out fit.json")[0] == 0
    assert shell("report fit.json --plot pair.svg --factors snp5,covariate --data first.csv")[0] == 0
    assert "covariate" in (folder / "pair.svg").read_text(encoding="utf-8")
    status, _, message = shell("report fit.json --factors snp5,snp6")
    assert status == 2 and "--plot" in message
