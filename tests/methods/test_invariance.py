"""What must not change a result."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut.cohort import panel
from pyfut.inference import permutation
from pyfut.methods import combinations
from pyfut.tables import tiles
from tests.methods import studies

pytestmark = pytest.mark.parametrize("method", ["forward_u", "gmdr", "scan"])


@pytest.fixture(scope="module")
def frame():
    """A weak signal, so that p-values lie in mid-range; with missing calls and families."""
    frame = studies.table(1, 240, 20)
    frame["trait"] = 0.2 * frame.trait + studies.noise(2, 240)
    markers = frame.filter(like="snp")
    frame[markers.columns] = markers.mask(np.random.default_rng(1).random(markers.shape) < 0.03)
    return frame.assign(family=[f"f{i // 3}" for i in range(240)])


def run(method, frame, **options):
    options = {"covariates": "age", "environment": "site", "permutations": 49} | options
    return getattr(pyfut, method)(
        frame, "trait", **options, **({"orders": [1, 2]} if method == "gmdr" else {})
    )


def verdicts(fit):
    numbers = [fit.p_value, fit.r_squared, *sorted(group.size for group in fit.groups)]
    return [*fit.factors, *numbers, getattr(fit, "interaction_p_value", None)]


@pytest.mark.parametrize("clusters", [None, "family"])
def test_row_order(method, frame, clusters):
    shuffled = frame.sample(frac=1, random_state=0).reset_index(drop=True)
    assert studies.findings(run(method, shuffled, clusters=clusters)) == studies.findings(
        run(method, frame, clusters=clusters)
    )


def test_allele_flips(method, frame):
    flipped = frame.assign(**{name: 2 - frame[name] for name in list(frame.filter(like="snp"))[::2]})
    assert verdicts(run(method, flipped)) == pytest.approx(verdicts(run(method, frame)))


@pytest.mark.parametrize("scale", [1e-9, 1e12])
def test_rescaling_the_trait(method, frame, scale):
    rescaled = frame.assign(trait=(frame.trait + 100) * scale)
    assert verdicts(run(method, rescaled)) == pytest.approx(verdicts(run(method, frame)))


def test_chunk_sizes(method, frame, monkeypatch):
    expected = run(method, frame, early_stop=5)
    monkeypatch.setattr(permutation, "_CHUNK_SCORES", 240 * 3)
    monkeypatch.setattr(permutation, "_PART_WORK", 50_000)
    monkeypatch.setattr(tiles, "_BLOCK_WORDS", 1)
    monkeypatch.setattr(panel, "_BLOCK_CALLS", 1)
    monkeypatch.setattr(combinations, "_MOST_PREFIXES", 3)
    assert run(method, frame, early_stop=5) == expected


def test_threads_memory_and_processes(method, frame):
    expected = run(method, frame, permutations=299, threads=1)
    assert run(method, frame, permutations=299, threads=3) == expected
    assert run(method, frame, permutations=299, memory="1k") == expected
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        assert run(method, frame, permutations=299, memory="1k", executor=executor) == expected


def test_arrays_and_tables(method, frame):
    calls = frame.filter(like="snp")
    options = {"covariates": frame[["age"]], "environment": frame[["site"]], "permutations": 49}
    options |= {"orders": [1, 2]} if method == "gmdr" else {}
    from_arrays = getattr(pyfut, method)(calls.to_numpy(), frame.trait.to_numpy(), **options)
    assert verdicts(from_arrays) == verdicts(run(method, frame))


def test_copies_and_useless_markers(method, frame):
    fit = run(method, frame)
    [original, *_] = (name for name in fit.factors if name.startswith("snp"))
    extra = pd.DataFrame(
        {"snp_copy": 2 - frame[original], "snp_flat": 2, "snp_sparse": frame.snp1.where(frame.index < 99)}
    )
    padded = run(method, pd.concat([frame, extra], axis=1), markers="snp*")
    assert verdicts(padded) == verdicts(fit)
    assert padded.factor_details[fit.factors.index(original)].identical == ["snp_copy"]
    left_out = padded.left_out
    assert (left_out.identical_markers, left_out.constant_markers, left_out.markers_too_often_missing) == (
        1,
        1,
        1,
    )
