"""A plot shows the pair that was named, the calls that were observed, and the trait as it is."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut.presentation.options import PlotOptions
from pyfut.presentation.plots.data import NothingToPlot
from tests.conftest import ROOT


def shown(result, kind=None, **options):
    return result.plotted(PlotOptions(kind, **options))


def table_of(data, column):
    """By the labels of the two factors."""
    rows = data.rows
    labels = [np.take(factor.labels, rows[f"level_{at}"]) for at, factor in enumerate(data.factors)]
    return rows[column].set_axis(pd.MultiIndex.from_arrays(labels, names=[one.name for one in data.factors]))


def smokers(seed, n=1500):
    """Smoking does harm, and more in carriers. The old smoke more, and age does harm too."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.binomial(2, 0.35, (n, 5)).astype(float)).add_prefix("snp")
    frame["age"] = rng.normal(size=n)
    smokes = frame.age + rng.normal(size=n) > 0
    frame["smoke"] = np.where(smokes, "yes", "no")
    frame["trait"] = 10 + frame.age + smokes * (0.5 + frame.snp1) + 0.5 * rng.normal(size=n)
    frame.loc[rng.random(n) < 0.08, "snp1"] = np.nan
    return frame


@pytest.fixture(scope="module")
def exposed():
    frame = smokers(1)
    return frame, pyfut.scan(frame, "trait", covariates="age", environment="smoke", permutations=0)


def test_an_exposure_keeps_its_own_effect_and_not_its_confounder_s(exposed):
    frame, fit = exposed
    also_adjusted = pyfut.gmdr(
        frame,
        "trait",
        covariates=["age", "smoke"],
        environment="smoke",
        model=["snp1", "smoke"],
        permutations=0,
    )
    replication = fit.replicate(smokers(2), permutations=0)
    for result in (fit, also_adjusted, replication):
        data = shown(result, "interaction")
        for _, rows in data.rows.groupby("series"):
            means = table_of(replace(data, rows=rows), "value").unstack("smoke")
            assert (means["yes"] - means["no"]).tolist() == pytest.approx([0.5, 1.5, 2.5], abs=0.2)
    groups = shown(fit, "groups").rows
    assert sorted(groups["value"]) == pytest.approx(sorted(shown(fit, "interaction").rows["value"]))


def test_counts_and_means_are_of_observed_calls(exposed):
    frame, fit = exposed
    counts = frame.groupby(["snp1", "smoke"]).size()
    assert sum(group.size for group in fit.groups) == len(frame) > counts.sum()
    assert table_of(shown(fit, "interaction"), "size").sort_index().tolist() == counts.tolist()
    assert sorted(shown(fit, "groups").rows["size"]) == sorted(counts)
    assert "drawn" in shown(fit, "groups", scale="score").remark
    plain = shown(
        pyfut.scan(frame, "trait", markers="snp1", environment="smoke", permutations=0), "interaction"
    )
    cells = frame.groupby(["snp1", "smoke"]).trait
    assert table_of(plain, "value").sort_index().tolist() == pytest.approx(cells.mean().tolist())
    reach = table_of(plain, "high") - table_of(plain, "value")
    assert (reach.sort_index().to_numpy() / cells.sem().to_numpy()) == pytest.approx(1.97, abs=0.03)


def test_the_interaction_plot_shows_the_pair_that_the_verdict_names():
    """The strongest pair adds on the log scale, so the verdict names the second."""
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.binomial(2, 0.5, (3000, 5))).add_prefix("snp")
    crossing = 0.025 * (frame.snp2 - 1) * (frame.snp3 - 1)
    frame["trait"] = np.exp(0.3 * (frame.snp0 + frame.snp1) + crossing + 0.1 * rng.normal(size=3000))
    fit = pyfut.scan(frame, "trait", permutations=0)
    assert fit.factors[:2] == ["snp0", "snp1"] and "snp2 and snp3" in fit.shown().finding()[1][2]
    for result in (fit, fit.replicate(frame, permutations=0)):
        assert {factor.name for factor in shown(result, "interaction").factors} == {"snp2", "snp3"}
    assert shown(fit, "pairs").rows["series"][:2].tolist() == ["Depends on the scale", "Interacting"]


def test_the_pairs_of_a_null_study_are_told_apart():
    fit = pyfut.scan(pyfut.simulate_study("null", n_samples=300), "trait", permutations=0)
    assert sum(pair.p_value == 1 for pair in fit.pairs) > 5
    rows = shown(fit).rows
    assert 10 ** -rows["value"].to_numpy() == pytest.approx(
        sorted(pair.unadjusted_p_value for pair in fit.pairs)
    )
    assert set(rows["series"]) == {"No evidence"} and rows["p"].nunique() > 5
    assert [factor.name for factor in shown(fit, "interaction").factors] == fit.pairs[0].factors


def test_a_pair_outside_the_model_is_rounded_unless_the_data_are_given():
    frame = smokers(4).dropna()
    fit = pyfut.scan(frame, "trait", markers="snp*", permutations=0)
    names = next(pair.factors for pair in fit.pairs if not {*pair.factors} & {*fit.factors})
    cells = frame.groupby(names).trait
    rough, exact = (shown(fit, factors=names, **more) for more in ({}, {"data": frame}))
    assert "rounded" in rough.note and not exact.note
    assert table_of(exact, "value").tolist() == pytest.approx(cells.mean().tolist())
    errors = np.abs(table_of(rough, "value").to_numpy() - cells.mean().to_numpy()) * cells.size().to_numpy()
    assert 0.1 < errors.max() / frame.trait.std() <= 1
    assert shown(fit, factors=["age", "smoke"], data=frame).rows["size"].sum() == len(frame)


@pytest.mark.parametrize("is_binary", [False, True])
def test_a_missing_call_does_not_give_its_subject_away(is_binary):
    """The model's cell holds her, by the call that was drawn, and the plot's cell does not."""
    frame = smokers(5, 400).dropna().reset_index(drop=True)
    frame.loc[0, "snp1"] = np.nan
    frame["trait"] = (frame.trait > 11).astype(int) if is_binary else frame.trait
    frame.loc[0, "trait"] = 1 if is_binary else 14
    fit = pyfut.gmdr(frame, "trait", model=["snp1", "snp2"], permutations=0)
    for portrait in (fit.group_portrait, *fit.pair_portraits):
        sums = sum(cell.size * (cell.mean + fit.trait_level.mean) for cell in portrait.cells)
        assert abs(frame.trait.sum() - sums - frame.trait[0]) > 0.2
        assert sum(cell.pooled for cell in portrait.cells) == 1


def test_a_share_of_cases_and_its_interval_stay_between_0_and_1():
    frame = smokers(6, 300).assign(trait=lambda frame: (frame.trait > 12.5).astype(int))
    fit = pyfut.scan(frame, "trait", covariates="age", environment="smoke", permutations=0)
    for pair in fit.pairs:
        figures = shown(fit, factors=pair.factors).rows[["low", "value", "high"]].dropna().round(12)
        assert (np.diff(figures, prepend=0, append=1) >= 0).all()


def test_predictions_are_on_the_trait_s_scale(exposed):
    frame, fit = exposed
    expected = 10 + (frame.smoke == "yes") * (0.5 + frame.snp1)
    assert (fit.predict(frame)["response"] - expected).abs().max() < 0.15
    table = fit.fitted(frame)
    assert table["trait"].equals(frame.trait) and table["fitted"].isna().equals(frame.snp1.isna())
    assert table["residual"].std() == pytest.approx(0.5, abs=0.06)
    whole = frame.dropna().reset_index(drop=True)
    predicted = pyfut.forward_u(whole, "trait", environment="smoke", permutations=0, max_steps=2).predict(
        whole
    )
    assert predicted["response"].tolist() == pytest.approx(
        whole.trait.groupby(predicted["group"]).transform("mean")
    )


def test_survival_curves_are_the_result_s_and_keep_an_exposure_s_harm():
    frame, rng = smokers(7, 600), np.random.default_rng(7)
    frame = frame.assign(years=rng.exponential(np.exp(10 - frame.trait)), died=rng.random(600) < 0.8)
    fit = pyfut.scan(frame, "years", event="died", covariates="age", environment="smoke", permutations=0)
    rows = shown(fit, "survival").rows
    for curve in fit.survival_curves:
        assert rows["y"][rows["series"] == curve.label].tolist() in (curve.survival, [])
    figure = fit.plot("survival")
    assert len(figure.axes[0].lines) == len(figure.axes[1].get_yticklabels()) == rows["series"].nunique() > 1
    scores = table_of(shown(fit, factors=["snp1", "smoke"]), "value").unstack("smoke")
    assert (scores["yes"] > scores["no"]).all()


def test_the_interaction_graph_is_that_of_the_literal_entropies():
    frame = smokers(8, 500).assign(trait=lambda frame: (frame.trait > 11).astype(int))
    fit = pyfut.gmdr(frame, "trait", environment="smoke", model=["snp1", "smoke"], permutations=0)

    def entropy(*names):
        shares = frame.dropna().value_counts(list(names), normalize=True)
        return -(shares * np.log2(shares)).sum()

    def gain(*names):
        return (entropy(*names) + entropy("trait") - entropy(*names, "trait")) / entropy("trait")

    [own, joint], _ = fit.information.gains
    assert [own, joint] == pytest.approx(
        [gain("snp1"), gain("snp1", "smoke") - gain("snp1") - gain("smoke")], abs=1e-5
    )
    assert shown(fit, "information").layers["texts"]["label"].tolist() == [f"{joint:.2%}"]


def test_a_released_result_says_which_plots_it_lacks(tmp_path):
    scan, gmdr = (pyfut.load(ROOT / "tests" / "saved" / f"v1-{method}.json") for method in ("scan", "gmdr"))
    for result, kind in ((scan, "manhattan"), (scan, "qq"), (scan, "heatmap"), (gmdr, "information")):
        with pytest.raises(NothingToPlot, match="saved by an earlier pyfut"):
            shown(result, kind)
    assert all(len(shown(scan, kind).rows) for kind in ("pairs", "groups", "interaction", "network"))


@pytest.mark.parametrize("field", ["profile.strengths", "pair_map.first", "group_portrait.factors"])
def test_a_damaged_figure_is_refused_on_loading(exposed, tmp_path, field):
    saved, (record, name) = exposed[1].to_dict(), field.split(".")
    saved[record][name].pop()
    (tmp_path / "fit.json").write_text(json.dumps(saved))
    with pytest.raises(pyfut.InputError, match="damaged"):
        pyfut.load(tmp_path / "fit.json")
