import numpy as np
import pytest
from scipy import stats

import pyfut
from pyfut.inference.tail_fit import USUAL_BENDS, Tail, tail_p_values
from tests.methods import studies


@pytest.mark.parametrize(("law", "method"), [(stats.norm(3, 2), "replicate"), (stats.chi2(3), "scan")])
def test_a_known_tail_is_recovered(law, method):
    sets, far = law.rvs((60, 999), random_state=0), np.array([law.isf(1e-4)])
    estimates = [tail_p_values(null, far, USUAL_BENDS[method])[0] for null in sets]
    assert 0.5e-4 < np.median(estimates) < 2e-4


@pytest.mark.parametrize("bend", [-0.3, 0.0, 0.4])
def test_the_tail_follows_its_formula_and_then_never_ends(bend):
    tail, z = Tail(start=5.0, first=1.0, last=4.0, rate=2.0, bend=bend), np.linspace(1.1, 4, 9)
    statistics = 5 + 2 * (np.expm1(bend * (z - 1)) / bend if bend else z - 1)
    np.testing.assert_allclose(tail.log_p_values(statistics), stats.norm.logsf(z))
    steps = np.diff(tail.log_p_values(statistics[-1] + np.arange(5.0) * 10))
    assert steps[0] < 0
    np.testing.assert_allclose(steps, steps[0])


def test_columns_count_as_tests_only_if_they_differ():
    one, other = np.random.default_rng(0).normal(size=(2, 999))
    alone = tail_p_values(one, np.array([4.0]), 0)
    assert tail_p_values(np.column_stack([one, one]), np.array([[4.0, 4.0]]), 0) == alone
    assert tail_p_values(np.column_stack([one, other]), np.array([[4.0, 0.0]]), 0) / alone > 1.8


def test_few_or_alike_permutations_give_no_estimate():
    null = np.random.default_rng(0).normal(size=999)
    for some in (null[:99], null.round(), np.append(null, np.nan)):
        assert tail_p_values(some, np.array([9.0]), 0) is None


@pytest.mark.parametrize("method", ["forward_u", "gmdr", "scan"])
def test_the_estimate_stands_beside_the_exact_p_value(method, tmp_path):
    frame, analyse = studies.table(n_markers=4), getattr(pyfut, method)
    fit = analyse(frame, "trait", markers="snp*", permutations=199)
    assert fit.p_value == 1 / 200 and 0 < fit.tail_p_value < 1e-4
    assert "their fitted tail gives an estimate" in " ".join(str(fit).split())
    assert "gave an estimate" in fit.shown().paragraph()
    fit.save(tmp_path / "fit.json")
    assert pyfut.load(tmp_path / "fit.json").tail_p_value == fit.tail_p_value
    again = fit.replicate(
        frame.assign(trait=frame.trait + studies.noise(1, len(frame))), strata="site", permutations=199
    )
    assert again.p_value == 1 / 200 and again.tail_p_value < 1e-4
    null = analyse(frame, studies.noise(9, len(frame)), markers="snp*", permutations=199)
    assert null.p_value > 0.05 and null.tail_p_value is None and "estimate" not in str(null)
