"""What is shown of a result is true of its design, or is refused with the cause."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut.presentation.options import PlotOptions
from tests.methods.test_joint import fitted, table
from validation.measures.transmission import family_table


@cache
def trios():
    """The parents are coded as unaffected, and snp2 is miscalled in some children."""
    found = family_table(0, "trios", 200, lambda copies, _: 0.6 * (copies[0] + copies[2]), missing=0.0)
    found.loc[2:179:3, "snp2"] = 2
    return found.assign(trait=found.trait.fillna(0))


@cache
def of_trios(**options):
    return pyfut.gmdr(trios(), "trait", model=["snp1", "snp3"], permutations=0, **options)


def plotted(result, kind, **options):
    return result.plotted(PlotOptions(kind=kind, **options))


def test_figures_within_families_count_the_offspring_and_have_the_groups_intervals():
    fit = of_trios()
    rows = plotted(fit, "groups").rows.set_index("label").loc[[group.label for group in fit.groups]]
    expected = [[group.size, group.mean, group.ci_low, group.ci_high] for group in fit.groups]
    np.testing.assert_allclose(rows[["size", "value", "low", "high"]], expected, atol=1e-9)
    other = plotted(fit, "interaction", factors=["snp4", "snp5"], data=trios())
    assert rows["size"].sum() == other.rows["size"].sum() == 200 and "within families" in other.y_label
    assert fit.high_risk is fit.information is None
    with pytest.raises(pyfut.InputError, match="within families"):
        plotted(fit, "information")


def test_effects_take_parents_for_controls_only_when_told_to():
    with pytest.raises(pyfut.InputError, match="within families"):
        pyfut.effects(trios(), "trait", factors="snp1")
    with pytest.raises(pyfut.InputError, match="within families"):
        of_trios().effects(trios())
    assert of_trios().effects(trios(), transmission=False).n_samples == 600
    assert of_trios(transmission=False).effects(trios()).n_samples == 600


def test_cohorts_of_two_designs_share_no_axis_and_no_pool():
    within, between = (
        of_trios().replicate(trios(), transmission=one, permutations=0) for one in (True, False)
    )
    assert [plotted(one, "groups").rows["series"].nunique() for one in (within, between)] == [2, 1]
    with pytest.raises(pyfut.InputError, match="odds ratio, and the first study the risk ratio"):
        pyfut.meta([within, between])


def test_qc_counts_mendelian_errors_and_tests_the_founders():
    father, mother, child = trios().snp2.to_numpy().reshape(-1, 3).T
    is_wrong = (child == 2) & ((father == 0) | (mother == 0))
    checked = pyfut.qc(trios(), "trait", markers="snp*")
    assert [row.mendelian_errors for row in checked.markers] == [0, is_wrong.sum(), 0, 0, 0, 0]
    assert [row.mendelian_errors for row in checked.subjects[2::3]] == is_wrong.tolist()
    assert checked.subjects[0].mendelian_errors is checked.markers[0].missing_p_value is None
    assert [row.marker for row in checked.markers if "Mendel" in row.flags] == ["snp2"]
    assert (checked.tested_in, checked.n_tested) == ("founders", 400)
    assert f"{is_wrong.sum()} in 200 trios" in str(checked)
    fit = pyfut.gmdr(trios(), "trait", model=["snp2"], permutations=0, max_missing=0.5)
    assert (
        f"{is_wrong.sum()} Mendelian errors in 200 trios" in fit.notes[fit.note_codes.index("marker-quality")]
    )


@pytest.mark.parametrize("of_classes", [False, True])
def test_a_vector_of_scores_is_not_shown_as_one_trait(of_classes):
    fit = fitted("gmdr", of_classes)
    assert "combined score" in plotted(fit, "groups").x_label and "weights" in plotted(fit, "cells").remark
    assert fit.high_risk is None and "trait_mean" not in fit.to_frame("groups")
    with pytest.raises(pyfut.InputError, match="effects are of one"):
        fit.effects(table())
    with pytest.raises(pyfut.InputError, match="one score"):
        plotted(fit, "interaction", factors=["snp3", "snp4"], data=table())
    assert fit.effects(table(), "a").measure == "difference"


def test_the_names_of_classes_stay_text(tmp_path):
    named = table().assign(colour=table().colour.replace({"red": "=1+1", "blue": "<b>$x^$"}))
    fit = pyfut.scan(named, "colour", markers=["snp0", "snp1"], permutations=0)
    fit.report(tmp_path / "report.html")
    fit.to_tsv(tmp_path / "shares.tsv", "contributions")
    assert "<b>" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "'=1+1" in set(pd.read_csv(tmp_path / "shares.tsv", sep="\t").outcome)
