"""Columns that are not written out give what plain arrays give, in less room."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut.cohort.budget import Budget
from pyfut.errors import LimitError
from pyfut.scoring import columns
from pyfut.scoring.columns import Joined, Mixed, crossed, dense, gram, indicators, less, of_tests, products
from pyfut.scoring.design import Size, build_design


@pytest.fixture
def never_plain(monkeypatch):
    def from_now_on():
        for name, value in {"_FEW_LEVELS": 3, "_FEW_VALUES": 0, "_MOST_COPIED": 0}.items():
            monkeypatch.setattr(columns, name, value)

    return from_now_on


def study(n, n_levels, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.binomial(2, 0.4, (n, 2))).add_prefix("snp").assign(age=rng.normal(size=n))
    level, site = rng.integers(n_levels, size=n), rng.integers(5, size=n)
    trait = frame.snp0 * (level % 2) + 0.3 * frame.age + rng.normal(size=n)
    return frame.assign(job=pd.Categorical(level), site=pd.Categorical(site), trait=trait)


def test_every_kind_multiplies_as_its_array_does(never_plain):
    never_plain()
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=(2, 3, 50)), rng.random((2, 50))
    one, other, matrix = rng.integers(6, size=(1, 50)), rng.integers(4, size=(2, 50)), rng.random((1, 4, 8))
    levels, others = one[:, None] == np.arange(1, 6)[:, None], other[:, None] == np.arange(1, 4)[:, None]
    both, slopes = np.hstack([values, levels.repeat(2, axis=0)]), rng.random((2, 3, 5))
    kinds = [
        (values, values),
        (products(indicators(one, 6), values), products(levels * 1.0, values)),
        (products(indicators(other, 4), indicators(one, 6)), products(others * 1.0, levels * 1.0)),
        (Mixed(matrix, Joined([values, indicators(one, 6)])), matrix @ both),
        (less(values, slopes, indicators(one, 6)), values - slopes @ levels),
    ]
    for kind, array in kinds:
        np.testing.assert_allclose(dense(kind), array)
        np.testing.assert_allclose(dense(of_tests(kind, np.array([1]))), array[1:])
        np.testing.assert_allclose(gram(kind, weights), array * weights[:, None] @ array.mT)
        for second, plain in kinds:
            np.testing.assert_allclose(crossed(kind, second, weights), array * weights[:, None] @ plain.mT)


def test_a_design_drops_the_same_columns(never_plain):
    frame = study(300, 8)[["age", "job", "site"]]
    frame = frame.assign(sector=pd.Categorical(frame.job.cat.codes // 2), pay=frame.job.cat.codes**2.0)
    frame["shift"] = pd.Categorical(np.where(frame.job == 0, 9, np.arange(300) % 4))
    plain = build_design(frame, 300)
    never_plain()
    design = build_design(frame, 300)
    assert list(map(str, design.notes)) == list(map(str, plain.notes))
    assert len(design.notes) == 3
    np.testing.assert_allclose(gram(design.basis)[0] / 300, np.eye(plain.basis.shape[1]), atol=1e-12)
    np.testing.assert_allclose(
        crossed(plain.basis, design.basis) / 300 @ design.basis, plain.basis, atol=1e-9
    )


@pytest.mark.parametrize("is_binary", [False, True])
def test_a_scan_gives_the_same(is_binary, never_plain):
    frame = study(900, 6)
    frame["trait"] = frame.trait > 0.5 if is_binary else frame.trait
    frame.loc[:20, "snp1"] = np.nan

    def figures():
        fit = pyfut.scan(frame, "trait", covariates=["site", "age"], environment="job", inference="analytic")
        names = "statistic", "effect", "std_error", "product"
        return [np.log(fit.p_value), *(getattr(pair, name) or 0 for pair in fit.pairs for name in names)]

    plain = figures()
    never_plain()
    np.testing.assert_allclose(figures(), plain, 1e-5)


def test_a_scan_never_writes_many_levels_out(monkeypatch):
    monkeypatch.setattr("pyfut.study.genotypes.BLOCK_CELLS", 20_000)
    frame, options = study(20_000, 60), {"markers": "snp0", "covariates": "age", "environment": "job"}
    pyfut.scan(frame[:1_000], "trait", permutations=0, **options)
    tracemalloc.start()
    pyfut.scan(frame, "trait", permutations=0, threads=1, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # The pair's design has four columns a level.
    assert peak < 8 * len(frame) * 4 * 60


def test_what_memory_cannot_hold_is_refused():
    with pytest.raises(LimitError, match=r"the model needs about [\d.]+G, and `memory` is 500M"):
        pyfut.scan(study(4_000, 1_000), "trait", markers="snp*", environment="job", memory="500M")


def test_threads_and_calls_share_what_the_model_leaves():
    small, large = (Budget(memory, 100_000, 20).with_design(Size(50, 31)) for memory in ("500M", "4G"))
    assert small.most_threads(0) == 1 < large.most_threads(10**9) < large.most_threads(0)
    assert small.for_calls < 100e6 < large.for_calls == 2e9
    with pytest.raises(LimitError, match="fitting in R"):
        small.with_engine("R")
