"""Damaged files, full disks and odd set-ups cost nothing, or get a clear error."""

import contextlib
import copy
import errno
import gc
import json
import os
import stat
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import pyfut
from pyfut.execution import progress
from pyfut.files import atomic_output
from pyfut.presentation.plots.data import NothingToPlot, plot_data
from pyfut.shell.cli import main
from pyfut.tables import tiles
from tests.methods import studies

FRAME = studies.table(1, 300).assign(trait=lambda frame: frame.trait + frame.snp1 * frame.snp2)
KERNEL = """
import numpy as np
from pyfut.tables.tiles import Tiles
tiles = Tiles(1, 4, 100)
tiles.words[:] = 1
print(tiles.valued(np.array([0]), np.array([[5, 6, 7]])).sum())
"""


def test_a_replaced_file_stays_private(tmp_path):
    fit = pyfut.forward_u(FRAME, "trait", permutations=0)
    for write in (fit.save, fit.to_tsv, fit.report):
        (path := tmp_path / write.__name__).touch(0o640)
        write(path)
        assert (stat.S_IMODE(path.stat().st_mode), path.stat().st_size > 0) == (0o640, True)
    with atomic_output(path) as draft:
        assert not draft.stat().st_mode & 0o077


def test_a_full_disk_names_the_file_and_keeps_the_old_one(tmp_path):
    (path := tmp_path / "fit.json").write_text("old")
    with pytest.raises(pyfut.InputError, match=r"fit\.json: No space"), atomic_output(path):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def run_kernel(**variables):
    command = [sys.executable, "-c", KERNEL]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def test_a_damaged_cache_is_compiled_again(tmp_path):
    assert "compiling" in run_kernel(NUMBA_CACHE_DIR=str(tmp_path)).stderr
    for file in tmp_path.rglob("*.nb?"):
        file.write_bytes(file.read_bytes()[:40])
    assert run_kernel(NUMBA_CACHE_DIR=str(tmp_path)).stdout == "24.0\n"
    assert "compiling" not in run_kernel(NUMBA_CACHE_DIR=str(tmp_path)).stderr
    for file in list(tmp_path.rglob("*.nbi")):
        file.unlink()
        file.mkdir()
    assert run_kernel(NUMBA_CACHE_DIR=str(tmp_path)).stdout == "24.0\n"


def test_a_disabled_compiler_is_named():
    assert "Unset NUMBA_DISABLE_JIT" in run_kernel(NUMBA_DISABLE_JIT="1").stderr


def test_the_genotypes_file_is_removed_only_once_it_is_unmapped():
    spilt = tiles.Tiles(4, 100, budget=1)
    path, view = Path(spilt._path), spilt.words[1]
    del spilt
    gc.collect()
    assert path.exists()
    del view
    assert not path.exists()


def lists_in(value, place=()):
    items = (
        value.items() if isinstance(value, dict) else enumerate(value[:1]) if isinstance(value, list) else ()
    )
    if isinstance(value, list) and value:
        yield place
    for key, item in items:
        yield from lists_in(item, (*place, key))


@pytest.mark.parametrize("name", ["scan", "forward_u", "gmdr", "replicate", "stepwise"])
def test_a_saved_result_with_a_list_cut_short_works_or_is_refused(name, tmp_path):
    if name == "stepwise":
        fit = pyfut.load(Path(__file__).parent / "saved" / "v1-stepwise.json")
    else:
        fit = getattr(pyfut, name.replace("replicate", "scan"))(FRAME, "trait", permutations=9)
    saved = json.loads((fit.replicate(FRAME) if name == "replicate" else fit).to_json())
    n_refused = 0
    for place in lists_in(saved):
        for kept in (0, 1):
            target = damaged = copy.deepcopy(saved)
            for key in place:
                target = target[key]
            del target[kept:]
            (tmp_path / "fit.json").write_text(json.dumps(damaged))
            try:
                result = pyfut.load(tmp_path / "fit.json")
            except pyfut.InputError:
                n_refused += 1
                continue
            assert str(result) and result.tables() and result.shown().paragraph(), place
            for kind in result.presenter.plots:
                with contextlib.suppress(NothingToPlot):
                    plot_data(result, result.presenter.plots, kind)
            if name != "replicate":
                assert len(result.predictions(np.zeros((len(result.factors), 3), int))) == 3
    assert n_refused


def test_a_ready_made_score_is_not_called_adjusted():
    fit = pyfut.forward_u(FRAME, "trait", covariates=studies.noise(2, 300), family="score", permutations=0)
    assert "not adjusted for" in fit.shown().setting()


def test_stepwise_reports_only_the_terms_that_entered(needs_r):
    for seed in range(40):
        trait = np.random.default_rng(seed).gamma(1.0, size=100)
        fit = pyfut.stepwise(studies.genotypes(seed, 100, 8), trait, family="gamma", permutations=0)
        assert [row.term for row in fit.coefficients] == fit.terms


@pytest.mark.parametrize("method", ["forward_u", "gmdr", "scan", "stepwise"])
def test_every_method_refuses_a_search_that_would_not_finish(method, request):
    if method == "stepwise":
        request.getfixturevalue("needs_r")
    with pytest.raises(pyfut.InputError, match=r"would take about.*`markers`.*`max_hours`"):
        getattr(pyfut, method)(FRAME, "trait", permutations=10**8, max_hours=0.01)


def test_the_first_estimate_is_measured_and_counts_the_passes_to_come(monkeypatch, capsys):
    ticks = iter(range(100))
    monkeypatch.setattr(progress.time, "monotonic", lambda: next(ticks))
    stage = progress.Progress("search", 12, progress.Forecast("66 pairs", "Use `screen`", passes=4))
    for _ in range(12):
        stage.advance(1)
    assert capsys.readouterr().err == "pyfut: searching 66 pairs: about 46 seconds to go. Use `screen`.\n"


def test_a_report_holds_every_replication(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    fit = pyfut.forward_u(FRAME, "trait", permutations=0)
    fit.save("fit.json")
    for size in (211, 277):
        fit.replicate(FRAME[:size]).save(f"{size}.json")
    assert main(["report", "fit.json", "--replication", "211.json", "--replication", "277.json"]) == 0
    assert all(f"{size} subjects" in Path("fit.html").read_text() for size in (211, 277))
    assert main(["report", "fit.json", "--out", "one.html", "--out", "other.html"]) == 2
    assert "given twice" in capsys.readouterr().err


def test_a_region_is_judged_on_all_the_markers():
    calls, positions = studies.linked(1, 50, 3, 4)
    read = partial(pyfut.read, calls, map=positions, markers=["snp1", "snp5"])
    assert list(read(region=[2, 3]).markers.names) == ["snp5"]
    with pytest.raises(pyfut.InputError, match="None of the chosen `markers`"):
        read(region=3)
