"""Principal components of the genotypes, as `pcs` asks for them."""

import numpy as np

from pyfut.cohort.background import FEWEST_CHROMOSOMES, Background
from pyfut.cohort.options import CohortOptions
from pyfut.cohort.subjects import Subjects
from pyfut.errors import OptionError
from pyfut.study import blocks

# The kinship is decomposed on its shorter side, which this bounds.
_LARGEST_DECOMPOSITION = 2_500
_FEWEST_MARKERS, _MARKERS_PER_COMPONENT = 100, 20


def principal_components(background: Background, subjects: Subjects, options: CohortOptions) -> np.ndarray:
    """As (components, subjects)."""
    count, n_subjects = options.pcs, len(subjects.rows)
    limit = {"most": _LARGEST_DECOMPOSITION} if n_subjects > _LARGEST_DECOMPOSITION else {}
    kinship = background.kinship(subjects.rows, subjects.individuals, options, **limit)
    n_markers, needed = len(kinship.markers), max(_FEWEST_MARKERS, _MARKERS_PER_COMPONENT * count)
    if (
        n_markers < needed
        or len(np.unique(kinship.chromosomes)) < FEWEST_CHROMOSOMES
        or count >= n_subjects - 1
    ):
        raise OptionError(
            f"`pcs={count}` needs at least {needed:,} common markers on {FEWEST_CHROMOSOMES} "
            f"chromosomes, and more subjects than components; the study has {n_markers:,} such "
            "markers. With fewer, components follow single loci and not ancestry, and remove "
            "their effects. Leave `pcs` out, or give components from a genome-wide panel as `covariates`."
        )
    if n_subjects <= n_markers:
        return np.linalg.eigh(kinship.matrix().astype(float))[1].T[: -count - 1 : -1]
    parts = list(blocks(n_subjects, n_markers // 4))
    pieces = (kinship.standardised(slice(None), part).astype(float) for part in parts)
    loadings = np.linalg.eigh(sum(piece @ piece.T for piece in pieces))[1].T[: -count - 1 : -1]
    return np.hstack([loadings @ kinship.standardised(slice(None), part) for part in parts])
