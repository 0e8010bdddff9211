"""A small simulated study, and ways to write it."""

import numpy as np
import pandas as pd

from pyfut.readers import variables
from pyfut.readers.assemble import read
from pyfut.readers.options import ReadOptions
from pyfut.study import SelectedGenotypes


def gather(data, trait, *, covariates=None, environment=None, labels=None, **reading):
    return variables.gather(ReadOptions(data, **reading), trait, covariates, environment, labels)


def calls_of(study):
    """Subjects by markers, with -1 for every missing call."""
    calls = study.genotypes.read(np.arange(study.n_markers))
    assert calls.dtype == np.int8 and calls.flags.c_contiguous
    return np.maximum(calls, -1).T


def dosages_of(study):
    """Subjects by markers, of a study that has all the subjects of its table."""
    genotypes, rows = study.genotypes, np.arange(study.n_markers)
    while isinstance(genotypes, SelectedGenotypes):
        genotypes, rows = genotypes.source, genotypes.markers[rows]
    return None if genotypes.expected is None else genotypes.expected[rows].T


def random_calls(seed=0, subjects=30, markers=5):
    """Calls in which each marker shows every genotype, and some are missing."""
    calls = np.random.default_rng(seed).choice([-1, 0, 1, 2], (subjects, markers), p=[0.1, 0.3, 0.3, 0.3])
    calls[:3] = [[0], [1], [2]]
    return calls


def coded(calls, words, prefix="rs"):
    """`words` spell 0, 1, 2 and missing."""
    names = [f"{prefix}{number + 1}" for number in range(calls.shape[1])]
    return pd.DataFrame(np.array(words, dtype=object)[calls], columns=names)


def cohort(subjects=30):
    frame = coded(random_calls(0, subjects), [0, 1, 2, np.nan]).astype(float)
    frame.insert(0, "id", [f"{number:03}" for number in range(subjects)])
    return frame.assign(bmi=np.arange(subjects) / 4 + 20, site=np.resize(["Zürich", "Genève"], subjects))


def read_text(folder, text, name="data.csv", **options):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read(folder / name, **options)


def write_bed(folder, calls, **properties):
    from bed_reader import to_bed

    values = np.where(calls < 0, -127, calls).astype(np.int8)
    to_bed(folder / "cohort.v2.bed", values, properties=properties)
    return folder / "cohort.v2.bed"
