"""The error rate that a pair's three tests spend together."""

import numpy as np
import pytest
from scipy.stats import chi2

from pyfut.inference.overlap import spent


@pytest.mark.parametrize(("correlation", "df"), [(0.92, 4), (-0.6, 2), (0.2, 8)])
@pytest.mark.parametrize("level", [0.02, 0.5, 1.6])
def test_the_rate_is_that_of_simulated_deviates(correlation, df, level):
    shares, deviates = np.array([0.35, 0.15, 0.5]), np.random.default_rng(0).normal(size=(df, 400_000))
    second = correlation * deviates[0] + np.sqrt(1 - correlation**2) * deviates[1]
    statistics = np.array([deviates[0] ** 2, second**2, (deviates**2).sum(axis=0)])
    rate = (statistics >= chi2.isf(shares * level, [1, 1, df])[:, None]).any(axis=0).mean()
    arguments = np.log([level]), shares[None], np.array([correlation]), np.array([df])
    assert spent(*arguments, True)[0] * level == pytest.approx(rate, rel=0.04)
    assert spent(*arguments, True) < spent(*arguments, False) < 1


def test_a_lone_test_spends_its_whole_level_and_a_far_tail_stays_finite():
    shares = np.array([[1, 0, 0], [0, 0, 1], [0.5, 0, 0.5], [0.35, 0.15, 0.5]])
    found = spent(np.array([-3, -3, -900, -900.0]), shares, np.full(4, 0.9), np.array([1, 6, 2, 4]), True)
    assert found[:2].tolist() == [1, 1] and (found[2:] > 0.7).all() and (found <= 1).all()
