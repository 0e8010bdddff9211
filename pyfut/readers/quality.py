"""How well each marker was imputed."""

import numpy as np

from pyfut.errors import MatchError, counted
from pyfut.study import ArrayGenotypes, Study, blocks


def imputation_quality(genotypes: ArrayGenotypes) -> np.ndarray:
    """MaCH's r²: the dosages' variance over 2p(1 - p). It is 1 for a marker of certain calls."""
    quality, dosages = np.ones(len(genotypes.calls)), genotypes.dosages()
    is_imputed = (np.abs(dosages - genotypes.calls) > 0).any(axis=1)
    means = np.nanmean(dosages[is_imputed], axis=1, dtype=float)
    quality[is_imputed] = np.nanvar(dosages[is_imputed], axis=1, dtype=float) / (means * (1 - means / 2))
    return quality


def well_imputed(study: Study, min_info: float) -> Study:
    subjects, is_poor = study.one_per_subject().genotypes, np.zeros(study.n_markers, bool)
    for block in blocks(study.n_markers, study.n_samples):
        is_poor[block] = imputation_quality(subjects.load(np.arange(block.start, block.stop))) < min_info
    if not is_poor.any():
        return study
    if is_poor.all():
        raise MatchError("No marker passes `min_info`. Lower it.")
    return study.take_markers(np.flatnonzero(~is_poor)).noting(
        f"Dropped {counted(int(is_poor.sum()), 'marker')} with an imputation r² under {min_info:g}."
    )
