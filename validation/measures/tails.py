"""How often the unadjusted p-value of a null pair is small."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import pyfut
from validation.trials import Figures, Replicate

SUBJECTS = 2_000
LEVELS = (0.05, 0.001, 0.00001)
_ALL_TESTED, _SCREENED = 30, 320
_SCREEN = 0.004


def null_pairs(replicate: Replicate, kind: str, frequency: float, changes_variance: bool) -> Figures:
    """The share of pairs that reach each level. Beside a locus that changes the variance, only its pairs.

    The first level is judged on a few markers' pairs, all fully tested, and the others on many markers'.
    """
    generator, figures = np.random.default_rng(replicate.study_seed), {}
    for n_markers, levels in ((_ALL_TESTED, LEVELS[:1]), (_SCREENED, LEVELS[1:])):
        n_pairs = n_markers * (n_markers - 1) // 2
        alleles = generator.random((2, SUBJECTS, n_pairs + 1 if changes_variance else n_markers), np.float32)
        calls = (alleles < frequency).sum(axis=0, dtype=np.int8)
        trait = {
            "normal": generator.normal(size=SUBJECTS),
            "skewed": generator.exponential(size=SUBJECTS),
            "2% cases": generator.permutation(np.arange(SUBJECTS) < SUBJECTS // 50).astype(int),
        }[kind]
        with tempfile.TemporaryDirectory() as folder:
            pyfut.scan(
                calls,
                trait * np.array([1, 1.5, 2.5])[calls[:, 0]] if changes_variance else trait,
                candidates="snp1" if changes_variance else None,
                all_pairs=Path(folder, "pairs.tsv"),
                pairs_below=1 if n_markers == _ALL_TESTED else _SCREEN,
                permutations=0,
                top=1,
                threads=1,
            )
            p_values = pd.read_csv(Path(folder, "pairs.tsv"), sep="\t")["p_value"]
        figures |= {str(level): (p_values <= level).sum() / n_pairs for level in levels}
    return dict(figures)
