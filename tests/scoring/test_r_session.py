"""Starting R, failing to, and sharing a process with it. Each case needs a process of its own."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from pyfut import SetupError
from pyfut.rcalls.session import call
from pyfut.scoring.null_model import fit_null
from tests.conftest import ROOT
from tests.scoring.datasets import simulate

FIT_IN_R = """
from pyfut import SetupError
from pyfut.scoring.null_model import fit_null
from tests.scoring.datasets import simulate
try:
    for family in ("binomial", "negbin", "zip"):
        fit_null(*simulate(family, 4), family=family, engine="r")
    print("fitted", flush=True)
except SetupError as error:
    print(error)
"""
WITHOUT_RPY2 = "import sys; sys.modules['rpy2'] = None"


def output(command, cwd=ROOT, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "R_HOME"}
    environment |= {"PYTHONPATH": str(ROOT), **variables}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def fit_in_r(before="", after="", **options):
    return output([sys.executable, "-c", before + FIT_IN_R + after], **options)


def test_missing_r_and_rpy2():
    assert "conda install -c conda-forge r-base" in fit_in_r(WITHOUT_RPY2, PATH="")


def test_missing_r(needs_r):
    assert "conda install -c conda-forge r-base" in fit_in_r(PATH="")


def test_missing_rpy2(needs_r):
    assert "pip install rpy2" in fit_in_r(WITHOUT_RPY2)


def test_a_wrong_r_home(needs_r, tmp_path):
    assert "unset R_HOME" in fit_in_r(R_HOME=str(tmp_path))


def test_an_rpy2_that_does_not_load(needs_r):
    message = fit_in_r("import sys; sys.modules['rpy2.rinterface'] = None")
    assert "does not fit the R in" in message
    assert "pip install rpy2==3.5.17" in message


def test_a_missing_r_package(needs_r):
    with pytest.raises(SetupError, match=r'install\.packages\("notInstalled"\)'):
        call("fit_zip", package="notInstalled")


def test_other_threads_are_refused():
    with ThreadPoolExecutor(1) as pool, pytest.raises(SetupError, match="main thread"):
        pool.submit(fit_null, *simulate("gaussian", 1), engine="r").result()


def test_a_workspace_in_the_working_folder_is_not_loaded(needs_r, tmp_path):
    (tmp_path / ".RData").write_text("not a workspace")
    assert fit_in_r(cwd=tmp_path) == "fitted\n"


def test_ctrl_c_stops_a_long_call_and_r_still_works(needs_r):
    script = """
import os, signal, threading
import numpy as np
from pyfut.rcalls.stepwise import StepProblem
rng = np.random.default_rng(0)
responses, factors = rng.normal(size=(50_000, 50)), rng.integers(0, 3, (50, 10))
problem = StepProblem(np.ones((50, 1)), factors, np.ones(10), "gaussian", True)
threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    problem.aic_drops(responses)
except KeyboardInterrupt:
    print("stopped", len(problem.aic_drops(responses[:2])))
"""
    assert fit_in_r(after=script) == "fitted\nstopped 2\n"


def test_a_host_r_session_is_left_as_it_was(needs_r, tmp_path):
    script = """
reticulate::py_run_string("import pandas")
y <- x <- "mine"
glm <- mean <- function(...) stop("the host's own function was called")
options(warn = 2, contrasts = c("contr.sum", "contr.poly"))
set.seed(1)
state <- function() list(as.list(globalenv(), all.names = TRUE, sorted = TRUE), options(), search())
local({
  before <- state()
  reticulate::py_run_file(commandArgs(TRUE))
  stopifnot(identical(before, state()))
})
cat(tryCatch({tools::pskill(Sys.getpid(), tools::SIGINT); Sys.sleep(2)}, interrupt = function(e) "heard"))
"""
    (tmp_path / "host.R").write_text(script)
    (tmp_path / "guest.py").write_text(FIT_IN_R)
    command = ["Rscript", tmp_path / "host.R", tmp_path / "guest.py"]
    assert output(command, RETICULATE_PYTHON=sys.executable) == "fitted\nheard"
