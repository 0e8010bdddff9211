from dataclasses import replace

import pytest

import pyfut
from pyfut.presentation import wording
from pyfut.presentation.text import summary
from tests.presentation.studies import cohort


def flat(result):
    return " ".join(summary(result.shown()).split())


def answers(result):
    return [answer for _, answer, _ in result.shown().finding()]


def test_forward_u_summary_has_what_a_geneticist_needs(results):
    fit = results["forward-u"]
    text = flat(fit)
    assert text.index("Associated? Yes.") < text.index("Splits")
    for group in fit.groups:
        assert f"{group.label} {group.size}" in text
    for phrase in (
        *(step.label for step in fit.steps),
        *fit.notes,
        f"Variance explained {fit.r_squared:.1%}",
        "(chosen)",
        f"{fit.factors[0]} {fit.fold_counts[fit.factors[0]]}/10",
        "data that chose the model",
        "the smallest that 49 permutations can give",
    ):
        assert phrase in text
    assert "normal approximation" not in text
    assert "at the cap" in flat(replace(fit, reached_max_steps=True))


@pytest.mark.parametrize("method", ["forward-u", "gmdr"])
def test_joint_association_is_not_called_interaction(results, method):
    assert answers(results[method]) == ["Yes.", "Not tested."]
    assert "joint association only" in flat(results[method])
    assert "sign" not in flat(results[method]).lower()


def test_answers_follow_the_p_values(results):
    scan = results["scan"]
    assert answers(scan) == answers(results["replicate"]) == ["Yes.", "Yes."]
    assert (
        answers(replace(scan, p_value=0.3, interaction_p_value=0.2, interacting="no")) == ["No evidence."] * 2
    )
    assert (
        answers(replace(scan, p_value=None, interaction_p_value=None, interacting=None))
        == ["Not tested."] * 2
    )
    one_scale = replace(
        scan,
        scale="logit",
        interaction_p_value=0.9,
        additive_interaction_p_value=1e-9,
        interacting="scale-dependent",
    )
    assert answers(one_scale)[1] == "It depends on the scale."


def test_inflation_is_shown_and_a_high_one_explained(results):
    assert "Inflation factor 1.01 Notes" in flat(replace(results["forward-u"], inflation=1.01))
    assert "1.80; relatives or ancestry" in flat(replace(results["forward-u"], inflation=1.8))


def test_rounding_never_makes_a_p_value_significant():
    assert [wording.p_text(p) for p in (0.05, 0.0504, 0.001, 1.234e-9, 1.0)] == [
        *("0.05", "0.0504", "0.001", "1.2e-09", "1")
    ]


def test_a_loaded_result_reads_the_same(results, tmp_path):
    for result in results.values():
        result.save(tmp_path / "fit.json")
        assert repr(pyfut.load(tmp_path / "fit.json")) == summary(result.shown())


def test_stepwise_with_terms_and_without(needs_r, tmp_path):
    fit = pyfut.stepwise(cohort(1), "trait", interactions=True)
    assert all(term in flat(fit) for term in fit.terms)
    assert answers(fit) == ["Not tested."] * 2
    empty = pyfut.stepwise([[0], [1], [2], [1]] * 10, [1.0] * 4 + [2.0] * 4 + [4.0] * 32)
    assert "the model is empty" in flat(empty)
    for result in (fit, empty):
        assert len(result.plot().axes[0].get_yticklabels()) == len(result.terms) + 1
        result.report(tmp_path / "fit.html")
        assert "while the AIC fell" in (tmp_path / "fit.html").read_text(encoding="utf-8")
