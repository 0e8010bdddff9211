"""Long runs: checkpoints, Dask, interrupts and progress."""

import io
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import pyfut
from pyfut.execution import Runner, checkpoint, progress
from pyfut.execution.runner import spans
from pyfut.methods.forward_u import fit as forward_fit
from pyfut.methods.forward_u.search import permuted_statistics
from tests.methods import studies

CALLS, TRAIT = studies.genotypes(0, 300, 40), studies.noise(0, 300)
LONG_RUN = """
import signal, sys, pyfut
from pyfut.execution import checkpoint
from tests.test_execution import CALLS, TRAIT
checkpoint.SAVE_EVERY_SECONDS = 0.0
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
pyfut.forward_u(CALLS, TRAIT, permutations=int(sys.argv[1]), checkpoint=sys.argv[2])
"""


def start_and_await_permutations(path, permutations):
    process = subprocess.Popen(
        [sys.executable, "-c", LONG_RUN, str(permutations), path], stderr=subprocess.PIPE
    )
    while not (path.exists() and "permutations result" in np.load(path).files):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)
    return process


def test_a_killed_run_resumes_to_the_same_result(tmp_path, monkeypatch):
    path = tmp_path / "run.checkpoint"
    with start_and_await_permutations(path, 30_000) as process:
        process.kill()
    expected, starts = pyfut.forward_u(CALLS, TRAIT, permutations=30_000), []

    def watched(search, start, stop):
        starts.append(start)
        return permuted_statistics(search, start, stop)

    monkeypatch.setattr(forward_fit, "permuted_statistics", watched)
    assert pyfut.forward_u(CALLS, TRAIT, permutations=30_000, checkpoint=path) == expected
    assert min(starts) > 0


def test_an_interrupt_ends_the_run(tmp_path):
    with start_and_await_permutations(tmp_path / "run.checkpoint", 100_000_000) as process:
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]


@pytest.mark.parametrize("method", [pyfut.gmdr, pyfut.scan])
def test_a_search_resumes_part_way(tmp_path, monkeypatch, method):
    monkeypatch.setattr(checkpoint, "SAVE_EVERY_SECONDS", 0.0)
    calls, options = studies.genotypes(1, 300, 150), {"permutations": 0, "top": 3}
    options |= {"orders": 2} if method is pyfut.gmdr else {}
    save = checkpoint.Checkpoint.save

    def save_and_die(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoint.Checkpoint, "save", save_and_die)
        method(calls, TRAIT, checkpoint=tmp_path / "run", **options)
    assert method(calls, TRAIT, checkpoint=tmp_path / "run", **options) == method(calls, TRAIT, **options)


def test_a_checkpoint_of_something_else_is_refused_and_kept(tmp_path):
    path = tmp_path / "run"
    pyfut.forward_u(CALLS, TRAIT, permutations=9, checkpoint=path)
    changed = CALLS.copy()
    changed[[0, 1], 7] = (changed[[0, 1], 7] + 1) % 3
    for calls, trait, seed in ((changed, TRAIT, 0), (CALLS, TRAIT[::-1], 0), (CALLS, TRAIT, 1)):
        with pytest.raises(pyfut.InputError, match="other data, other options"):
            pyfut.forward_u(calls, trait, permutations=9, seed=seed, checkpoint=path)
    path.write_text("notes")
    with pytest.raises(pyfut.InputError, match="not a pyfut checkpoint"):
        pyfut.forward_u(CALLS, TRAIT, checkpoint=path)
    assert path.read_text() == "notes"
    with pytest.raises(pyfut.InputError, match="Cannot write"):
        pyfut.forward_u(CALLS, TRAIT, checkpoint=tmp_path / "absent" / "run")


CLUSTER = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}


@pytest.mark.parametrize("n_workers", [1, 2])
def test_dask_gives_the_same_results_and_survives_a_killed_worker(n_workers, monkeypatch):
    distributed = pytest.importorskip("distributed")
    expected = pyfut.forward_u(CALLS, TRAIT, permutations=19_999, threads=1)
    with distributed.Client(n_workers=n_workers, **CLUSTER) as client:
        victims = [min(client.run(os.getpid).values())]

        def kill_after_the_first_chunk(_, amount):
            if victims and amount > 100:
                os.kill(victims.pop(), signal.SIGKILL)

        monkeypatch.setattr(progress.Progress, "advance", kill_after_the_first_chunk)
        assert pyfut.forward_u(CALLS, TRAIT, permutations=19_999, executor=client) == expected
        assert not victims
        for method in (pyfut.gmdr, pyfut.scan):
            alone = method(CALLS, TRAIT, permutations=19)
            assert method(CALLS, TRAIT, permutations=19, executor=client) == alone


def worker_of(shared, start, stop):
    time.sleep(0.05)
    return np.array([os.getpid()])


def test_a_cluster_may_start_empty_and_grow():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=0, **CLUSTER) as cluster, distributed.Client(cluster) as client:
        adaptive, seen = cluster.adapt(minimum=0, maximum=1, interval="100ms"), set()

        def has_reached_a_later_worker(pids):
            if not seen:
                adaptive.stop()
                cluster.scale(2)
            seen.update(pids)
            return len(seen) == 2

        with Runner(executor=client) as runner:
            runner.reduce("", worker_of, 0, spans(2_000, 1), 2_000, enough=has_reached_a_later_worker)
    assert len(seen) == 2


@pytest.mark.parametrize("is_terminal", [False, True])
def test_the_bar_is_for_terminals_and_the_estimate_for_everyone(monkeypatch, is_terminal):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 1e-9)
    monkeypatch.setattr(progress, "LONG_SECONDS", 0.0)
    with Runner(1) as runner:
        assert (
            runner.collect("counting", lambda _, start, stop: np.arange(start, stop), None, 9, 2).sum() == 36
        )
    assert "to go" in stream.getvalue()
    assert ("%|" in stream.getvalue()) == is_terminal


def test_the_temporary_genotype_file_is_removed(tmp_path, monkeypatch):
    import gc
    import tempfile

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    seen = []
    monkeypatch.setattr(progress.Progress, "advance", lambda *_: seen.extend(tmp_path.iterdir()))
    pyfut.forward_u(CALLS, TRAIT, permutations=9, memory="1k")
    gc.collect()
    assert seen
    assert not list(tmp_path.iterdir())


def test_a_checkpoint_knows_the_factors_that_were_named(tmp_path):
    options = {"permutations": 9, "checkpoint": tmp_path / "run"}
    pyfut.gmdr(CALLS, TRAIT, model=np.array(["snp1", "snp2"]), **options)
    with pytest.raises(pyfut.InputError, match="other options"):
        pyfut.gmdr(CALLS, TRAIT, model=np.array(["snp3", "snp4"]), **options)
