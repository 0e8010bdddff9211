"""What only a real process shows."""

import os
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

import pyfut

PYFUT = [sys.executable, "-m", "pyfut"]
FIT = ["forward-u", "first.csv", "--trait", "trait", "--permutations", "19"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


def imported(words):
    done = subprocess.run([sys.executable, "-X", "importtime", *PYFUT[1:], *words], check=True, **PIPES)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_and_version_import_nothing_heavy():
    assert not imported(["gmdr", "--help"]) & {"numpy", "pandas"}
    assert subprocess.run([*PYFUT, "--version"], **PIPES).stdout == f"pyfut {pyfut.__version__}\n"


def test_a_small_fit_imports_only_what_it_needs(folder):
    modules = imported(FIT)
    assert "numba" in modules
    assert not modules & {"matplotlib", "statsmodels", "scipy.stats", "distributed", "tqdm", "rpy2"}


@posix_only
def test_a_closed_pipe_is_quiet_and_loses_no_file(folder):
    reader, writer = os.pipe()
    os.close(reader)
    status = subprocess.run([*PYFUT, *FIT, "--out", "fit.json"], stdout=writer, stderr=writer).returncode
    os.close(writer)
    assert status == 0 and pyfut.load("fit.json").permutations == 19


def test_a_console_without_unicode(folder):
    pd.read_csv("first.csv").rename(columns={"trait": "身長"}).to_csv("first.csv", index=False)
    words = ["身長" if word == "trait" else word for word in FIT]
    done = subprocess.run([*PYFUT, *words], env=os.environ | {"PYTHONIOENCODING": "ascii"}, **PIPES)
    assert done.returncode == 0 and "\\u8eab" in done.stdout


@posix_only
def test_ctrl_c_ends_a_long_run_and_removes_its_temporary_files(folder):
    scratch = folder / "scratch"
    scratch.mkdir()
    words = [*FIT, "--permutations", "100000000", "--memory", "1k", "--threads", "2", "--out", "fit.json"]
    with subprocess.Popen([*PYFUT, *words], env=os.environ | {"TMPDIR": str(scratch)}, **PIPES) as process:
        try:
            assert any("to go" in line for line in process.stderr)
            assert list(scratch.iterdir())
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=1) == 130
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()
    assert not [*scratch.iterdir(), *folder.glob("*fit.json")]


@posix_only
def test_ctrl_c_does_not_wait_for_compiled_code():
    code = (
        "import hashlib; from pyfut.shell.process import leave_soon_after_signals as watch;"
        "watch(); print(flush=True); hashlib.pbkdf2_hmac('sha512', b'', b'', 2**31 - 1)"
    )
    with subprocess.Popen([sys.executable, "-c", code], **PIPES) as process:
        try:
            process.stdout.readline()
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=1) == 130
        finally:
            process.kill()
