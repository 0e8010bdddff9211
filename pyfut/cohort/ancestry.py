"""Ancestry and relatedness, from the eigenvectors of the subjects' genetic similarity."""

from collections.abc import Iterator

import numpy as np

from pyfut.cohort.options import CohortOptions
from pyfut.cohort.panel import Panel, build_panel
from pyfut.errors import OptionError, counted
from pyfut.study import Study

# The similarity is decomposed on its shorter side, which this bounds.
_LARGEST_DECOMPOSITION = 2_500
_MOST_MARKERS = 20_000
_BLOCK_CALLS = 4_000_000
_LOWEST_FREQUENCY = 0.01
_NOT_AUTOSOMES = ["X", "Y", "XY", "MT"]


def background_panel(study: Study, rows: np.ndarray, options: CohortOptions) -> Panel:
    """Autosomal markers spread evenly over the whole study, whichever of them are searched."""
    autosomal = np.flatnonzero(~np.isin(study.markers.chromosomes, _NOT_AUTOSOMES))
    if not len(autosomal):
        autosomal = np.arange(len(study.markers))
    most = _MOST_MARKERS if len(rows) <= _LARGEST_DECOMPOSITION else _LARGEST_DECOMPOSITION
    chosen = autosomal[np.linspace(0, len(autosomal) - 1, min(most, len(autosomal))).astype(int)]
    thinned = study.take_markers(chosen)
    return build_panel(thinned, rows, np.zeros(len(rows), np.int64), options)


class Similarity:
    """The eigenvalues, largest first, and eigenvectors of the correlation between subjects' genotypes."""

    def __init__(self, panel: Panel) -> None:
        frequencies = panel.frequencies()
        self._panel = panel
        self._markers = np.flatnonzero(panel.usable & (np.abs(frequencies - 0.5) <= 0.5 - _LOWEST_FREQUENCY))
        self._n_subjects = panel.tiles.shape[1]
        counts, self._means = panel.counts[:, self._markers], 2 * frequencies[self._markers]
        variances = (counts[1] + 4 * counts[2]) / self._n_subjects - self._means**2
        self._scales = 1 / np.sqrt(variances * len(self._markers))
        self._by_subject = self._n_subjects <= len(self._markers)
        side = min(self._n_subjects, len(self._markers))
        product = np.zeros((side, side))
        if self._by_subject:
            for markers in _slices(len(self._markers), self._n_subjects):
                block = self._standardised(markers, slice(None))
                product += block.T @ block
        else:
            for subjects in _slices(self._n_subjects, side):
                block = self._standardised(slice(None), subjects)
                product += block @ block.T
        values, vectors = np.linalg.eigh(product)
        kept = np.flatnonzero(values > 1e-9 * values.max(initial=0))[::-1]
        self.values, self._vectors = values[kept], vectors[:, kept]

    def _standardised(self, markers: slice, subjects: slice) -> np.ndarray:
        calls = self._panel.tiles.calls(self._markers[markers], subjects)
        return (calls - self._means[markers, None]) * self._scales[markers, None]

    def vectors(self, first: int | None = None) -> Iterator[tuple[slice, np.ndarray]]:
        """Blocks of subjects, and their rows of the first eigenvectors."""
        if self._by_subject:
            yield slice(None), self._vectors[:, :first]
            return
        loadings = self._vectors[:, :first] / np.sqrt(self.values[:first])
        for subjects in _slices(self._n_subjects, len(self._markers)):
            yield subjects, self._standardised(slice(None), subjects).T @ loadings

    def components(self, count: int) -> np.ndarray:
        """Principal components, as (subjects, count)."""
        if count >= len(self.values):
            raise OptionError(
                f"`pcs={count}` needs more than the {counted(len(self._markers), 'common marker')} and "
                f"{self._n_subjects:,} subjects here. Ask for fewer, or give components as `covariates`."
            )
        return np.vstack([block for _, block in self.vectors(count)])


def _slices(length: int, width: int) -> Iterator[slice]:
    size = max(1, _BLOCK_CALLS // max(width, 1))
    return (slice(start, start + size) for start in range(0, length, size))
