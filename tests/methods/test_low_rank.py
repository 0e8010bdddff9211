"""The mixed model through the kinship's components, against the one through its matrix."""

import pickle

import numpy as np
import pytest

import pyfut
from pyfut.cohort.cohort import adjust
from pyfut.cohort.options import SearchOptions
from pyfut.scoring.mixed import effects
from pyfut.scoring.mixed.dense import DenseCovariance
from pyfut.scoring.mixed.low_rank import LowRankCovariance
from tests.methods import studies

CALLS, MAP = studies.linked(0, 600, 5, 60, recombination=0.01)
AGE = studies.noise(1, 600)
GENETIC = CALLS[:, 5::20] @ studies.noise(2, 15)
GENETIC = (GENETIC - GENETIC.mean()) / GENETIC.std()
TRAIT = GENETIC + 0.5 * AGE + studies.noise(3, 600)


def null_of(trait=TRAIT):
    return adjust(SearchOptions(CALLS, trait, covariates=AGE, map=MAP), isolates_markers=True).trait.null


@pytest.mark.parametrize("trait", [TRAIT, TRAIT > 0, np.exp(TRAIT / 3)], ids=["normal", "binary", "skewed"])
def test_the_fit_agrees_with_the_dense_one(trait, monkeypatch):
    low = null_of(trait)
    monkeypatch.setattr(effects, "_MOST_COMPONENTS_PER_SUBJECT", 0)
    dense = null_of(trait)
    assert isinstance(low.mixed.covariance, LowRankCovariance) and len(low.mixed.covariance.root) < 150
    assert isinstance(dense.mixed.covariance, DenseCovariance)
    assert low.mixed.shares == pytest.approx(dense.mixed.shares, abs=0.02)
    one, other = (null.leaving_out([[1]])[0]() for null in (low, dense))
    assert np.corrcoef(one.scores, other.scores)[0, 1] > 0.999
    rows = (CALLS - CALLS.mean(axis=0)).T[60:120].astype(np.float32)
    z = [
        sums / np.sqrt(np.vecdot(*halves))
        for sums, *halves in (null.regression.halves(rows) for null in (one, other))
    ]
    assert z[0] == pytest.approx(z[1], abs=0.1)


def test_each_operation_follows_the_matrix():
    covariance = null_of().leaving_out([[1]])[0]().mixed.covariance
    components, (noise, share) = covariance.components, covariance.shares
    kept = components.rows[components.markers // 60 != 1].astype(float)
    matrix = (noise + share * components.remainder) * np.eye(600) + share / 0.8 * kept.T @ kept
    inverse, unit = np.linalg.inv(matrix), np.eye(600, dtype=np.float32)
    white, (left, right) = covariance.whitened(unit), covariance.halves(unit)
    assert covariance.times(unit) == pytest.approx(matrix, abs=0.02)
    for found in (covariance.solved(unit), white @ white.T, covariance.weighted(white), left @ right.T):
        np.testing.assert_allclose(found, inverse, atol=2e-3)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(covariance)).weighted(white), covariance.weighted(white)
    )


def test_a_trait_without_noise_is_scanned():
    fit = pyfut.scan(CALLS, GENETIC + 0.01 * AGE, map=MAP, top=1)
    assert fit.heritability > 0.95 and fit.interacting == "no"
