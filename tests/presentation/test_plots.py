import io
import sys
from dataclasses import replace
from itertools import pairwise, product
from subprocess import run

import matplotlib
import numpy as np
import pytest
from matplotlib.text import Text

import pyfut
from pyfut.presentation.plots.data import NothingToPlot, plot_data
from tests.conftest import ROOT
from tests.presentation.studies import HOSTILE, cohort

pytestmark = pytest.mark.filterwarnings("error:.*layout")


def texts(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=40)
    return [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]


@pytest.mark.parametrize("method", ["forward-u", "gmdr", "scan", "replicate"])
def test_every_plot_draws_without_touching_the_settings(results, method):
    before = dict(matplotlib.rcParams)
    for kind in results[method].presenter.plots.keys() - {"survival", "triples", "sets"}:
        words = {text.get_text() for text in texts(results[method].plot(kind))}
        if kind in ("interaction", "cells"):
            assert words >= set(results[method].factor_details[0].labels)
    assert dict(matplotlib.rcParams) == before


def test_a_figure_shows_in_a_notebook_without_pyplot(results, tmp_path):
    results["scan"].save(tmp_path / "fit.json")
    code = (
        "import sys, pyfut; image = pyfut.load('fit.json').plot()._repr_png_();"
        "print(image[1:4], 'matplotlib.pyplot' in sys.modules)"
    )
    assert run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True).stdout.split() == [
        *(b"b'PNG'", b"False")
    ]


def test_groups_are_drawn_at_their_means_and_intervals():
    fit = pyfut.forward_u(cohort(1), "trait", permutations=0)
    points = fit.plot().axes[1].containers[0][0]
    assert np.allclose(np.array(points.get_xdata(), float), [group.trait_mean for group in fit.groups])
    _, _, (bars,) = fit.plot(scale="score").axes[1].containers[0]
    ends = [segment[:, 0] for segment in bars.get_segments()]
    assert np.allclose(ends, [(group.ci_low, group.ci_high) for group in fit.groups])


def test_a_replication_shows_both_cohorts(results):
    replication = results["forward replicate"]
    assert [axes.get_title() for axes in replication.plot("interaction").axes] == ["Discovery", "Replication"]
    assert len(replication.plot().axes[1].containers) == 2


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_the_grid_has_two_bars_for_each_cell(results, order):
    cells = results["gmdr"].models[order - 1].cells
    [shapes] = results["gmdr"].plot(order=order).axes[0].collections
    heights = np.array([np.ptp(path.vertices[:, 1]) for path in shapes.get_paths()[3**order :]])
    sums = np.abs([(cell.positive, cell.negative) for cell in cells]).ravel()
    assert np.allclose(heights / heights.max(), sums / sums.max())


def test_64_groups_with_long_names_do_not_overlap(results):
    fit = results["forward-u"]
    factors = [replace(fit.factor_details[0], name=f"AX-1234567_chr12_112241766_G_A_{at}") for at in range(6)]
    groups = [
        replace(fit.groups[0], label=str(levels), levels=list(levels))
        for levels in product([[0], [1, 2]], repeat=6)
    ]
    figure = replace(fit, factor_details=factors, groups=groups, group_portrait=None).plot()
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert len(boxes) == 6 * 65
    for line in (boxes[:65], boxes[::65]):
        assert not any(one.overlaps(other) for one, other in pairwise(line))
    assert all(figure.bbox.padded(1).contains(*corner) for box in boxes for corner in box.corners())


def test_hostile_names_stay_text(hostile):
    gmdr, scan = hostile
    for figure in (gmdr.plot(), gmdr.plot("groups", title="$\\nonsense$"), scan.plot(), scan.plot("network")):
        drawn = texts(figure)
        assert all(name in "".join(text.get_text().replace("\n", "") for text in drawn) for name in HOSTILE)
        assert not any(text.get_parse_math() for text in drawn)


def test_power_curves():
    power = pyfut.estimate_power(n_samples=[100, 200], methods="forward_u", replicates=4, permutations=19)
    line = power.plot().axes[0].lines[0]
    assert line.get_xydata().tolist() == [[row.n_samples, row.power] for row in power.estimates]


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("scan", {"kind": "cv"}, "pairs, groups, interaction, manhattan"),
        ("gmdr", {"order": 7}, "1, 2, 3, 4"),
        ("gmdr", {"ordr": 2}, "Did you mean 'order'"),
        ("scan", {"kind": "qq", "scale": "score"}, "no option `scale`"),
        ("scan", {"kind": "survival"}, "Only a time to an event"),
        ("scan", {"factors": ["snp1"]}, "two factors"),
        ("scan", {"factors": ["snp1", "absent"]}, "Give `data`"),
        ("scan", {"factors": ["snp1", "snp22"], "data": cohort(1)}, "Did you mean 'snp2'"),
        ("scan", {"data": cohort(1)}, "two `factors`"),
        ("scan", {"pheno": "traits.tsv"}, "goes with `data`"),
        ("forward replicate", {"kind": "cells"}, "Only a GMDR model"),
    ],
)
def test_impossible_plots_are_refused(results, method, options, message):
    with pytest.raises(pyfut.InputError, match=message):
        results[method].plot(**options)


def data_of(result, kind=None, **options):
    return plot_data(result, result.presenter.plots, kind, **options)


def test_r_gets_plot_data_without_matplotlib(results):
    code = (
        "import sys; from pyfut.bridge.session import call;"
        "answer = call('plot', {'fit': [sys.stdin.read()]}, print, False);"
        "print(answer['value']['painter'], 'matplotlib' in sys.modules)"
    )
    done = run([sys.executable, "-c", code], input=results["gmdr"].to_json(), capture_output=True, text=True)
    assert done.stdout.split() == ["cells", "False"]


def test_each_cohort_is_moved_to_its_own_trait_scale(results):
    replication = results["forward replicate"]
    on_trait, on_score = (data_of(replication, scale=scale).rows for scale in ("trait", "score"))
    for name, groups in (("Discovery", replication.discovery_groups), ("Replication", replication.groups)):
        rows = on_trait[on_trait["series"] == name]
        mean = np.average([group.trait_mean for group in groups], weights=[group.size for group in groups])
        assert np.average(rows["value"], weights=rows["size"]) == pytest.approx(mean)
        assert list(on_score["value"][rows.index]) == [group.mean for group in groups]


def test_only_the_default_falls_back_to_the_groups(results):
    scan = replace(results["scan"], pairs=[])
    assert data_of(scan).painter == "groups"
    with pytest.raises(NothingToPlot, match="no unlinked pair"):
        data_of(scan, "pairs")


def test_the_curve_ends_with_the_chosen_size(results):
    forward, gmdr = results["forward-u"], results["gmdr"]
    assert list(data_of(forward, "cv").rows.iloc[-1]) == ["Chosen", len(forward.steps), forward.cv_u]
    assert list(data_of(gmdr, "cv").rows.iloc[-1]) == ["Chosen", gmdr.best_order, gmdr.test_accuracy]


def test_coefficients_have_normal_intervals():
    fit = pyfut.load(ROOT / "tests" / "saved" / "v1-stepwise.json")
    rows = data_of(fit, "coefficients").rows
    errors = [term.standard_error for term in fit.coefficients]
    assert np.allclose((rows["high"] - rows["low"]) / errors, 2 * 1.96, atol=1e-3)
    assert len(fit.plot("coefficients").axes[0].get_yticklabels()) == len(errors)
