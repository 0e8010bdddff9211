import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut.shell.cli import main
from tests.presentation.studies import HOSTILE, HOSTILE_TRAIT, cohort


@pytest.fixture(scope="session")
def results():
    """One result of each kind that needs no R."""
    first, second = cohort(1), cohort(2)
    options = {"covariates": ["covariate"], "permutations": 49}
    forward, gmdr = (
        pyfut.forward_u(first, "trait", **options),
        pyfut.gmdr(first, "trait", orders="1-4", **options),
    )
    return {
        "forward-u": forward,
        "gmdr": gmdr,
        "scan": pyfut.scan(first, "trait", **options),
        "replicate": gmdr.replicate(second, permutations=49),
        "forward replicate": forward.replicate(second),
    }


@pytest.fixture(scope="session")
def hostile():
    """A GMDR fit and a scan in which every name would do harm if it were evaluated."""
    random = np.random.default_rng(0)
    markers = pd.DataFrame(random.binomial(2, 0.5, (600, len(HOSTILE))), columns=HOSTILE)
    trait = pd.Series(markers.prod(axis=1) + random.normal(size=600), name=HOSTILE_TRAIT)
    gmdr = pyfut.gmdr(markers, trait, markers=HOSTILE, model=HOSTILE, permutations=19)
    return gmdr, pyfut.scan(markers, trait, markers=HOSTILE, permutations=0)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with a table of one cohort and PLINK files of another."""
    monkeypatch.chdir(tmp_path)
    cohort(1, out="first.csv")
    cohort(2, out="second.bed")
    return tmp_path


@pytest.fixture
def shell(folder, capsys):
    """Run a command in this process, and give its status, standard output and standard error."""

    def run(words):
        status = main(words.split() if isinstance(words, str) else words)
        return status, *capsys.readouterr()

    return run
