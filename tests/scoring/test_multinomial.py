"""The multinomial null model, and which traits get it."""

import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut.scoring.joint.classes import fit_classes

LABELS = np.array(["red", "green", "blue", "grey", "black", "white"])


def dataset(seed):
    """From 2 to 6 classes of uneven sizes, and covariates of any unit and skew, with or without levels."""
    generator = np.random.default_rng(seed)
    n, n_classes, n_numbers = generator.integers(300, 700), 2 + seed % 5, seed % 4
    numbers, site = generator.gamma(2, size=(n, n_numbers)), generator.integers(3, size=n)
    odds = (numbers - 2) @ generator.normal(0, 0.4, (n_numbers, n_classes)) - np.linspace(0, 1.8, n_classes)
    covariates = pd.DataFrame(numbers * 10.0 ** generator.integers(-3, 5, n_numbers)).add_prefix("x")
    if seed % 3:
        covariates["site"] = pd.Categorical(LABELS[site])
        odds += generator.normal(0, 0.3, (3, n_classes))[site]
    trait = LABELS[(odds + generator.gumbel(size=odds.shape)).argmax(axis=1)]
    return pd.Series(pd.Categorical(trait), name="colour"), covariates


def test_scores_agree_with_nnet(needs_r):
    from rpy2 import robjects

    reference = robjects.r(
        """function(y, x) {
          x <- matrix(x, length(y))
          fit <- nnet::multinom(factor(y) ~ 0 + x, trace = FALSE, reltol = 1e-16, abstol = 0, maxit = 5000)
          as.vector(residuals(fit))
        }"""
    )
    for seed in range(50):
        trait, covariates = dataset(seed)
        ours, in_r = (fit_classes(trait, covariates, engine, False) for engine in ("python", "r"))
        columns = [np.ones(len(trait))]
        if covariates.shape[1]:
            expanded = pd.get_dummies(covariates, drop_first=True, dtype=float)
            columns += list(((expanded - expanded.mean()) / expanded.std()).to_numpy().T)
        codes = robjects.IntVector([ours.labels.index(label) for label in trait])
        theirs = np.reshape(reference(codes, robjects.FloatVector(np.concatenate(columns))), (-1, len(trait)))
        limit = 1e-5 * ours.scores.std(axis=1)
        assert (np.abs(ours.scores[-len(theirs) :] - theirs).max(axis=1) < limit[-len(theirs) :]).all(), seed
        assert (np.abs(ours.scores - in_r.scores).max(axis=1) < limit).all(), seed


def test_conditional_parts_leave_out_the_earlier_classes():
    null = fit_classes(*dataset(7), "python", False)
    for at, part in enumerate(null.conditional()):
        is_earlier = null.response[:at].any(axis=0)
        chances = null.fitted[at] / null.fitted[at:].sum(axis=0)
        assert part.fitted[is_earlier].sum() < 1e-4
        assert np.abs(part.fitted - chances)[~is_earlier].mean() < 0.03


def scores(labels, **options):
    calls = np.random.default_rng(0).integers(3, size=(60, 2))
    return pyfut.scores(calls, np.resize(labels, 60), **options)


def test_text_of_three_labels_is_multinomial_and_numbers_only_when_asked():
    found = scores(["A", "b", "a ", "c"])
    assert found.attrs["family"] == "multinomial" and list(found) == ["A", "b", "c"]
    assert found["A"].tolist()[:2] == pytest.approx([0.5, -0.5])
    assert scores([1, 2, 3]).attrs["family"] == "gaussian"
    assert list(scores([1, 2, 3], family="multinomial")) == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["1", "2", "3", "refused"], "refused"),
        (["case", "control"] * 29 + ["case", "cotnrol"], "fewer than 3 subjects in 'cotnrol'"),
        ([f"name {number}" for number in range(30)], "from 2 to 20 classes"),
    ],
)
def test_what_only_looks_like_classes_is_refused(labels, message):
    with pytest.raises(pyfut.InputError, match=message):
        scores(labels)
