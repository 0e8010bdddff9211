"""The markers of the whole study, whichever are searched, from which relatedness and ancestry are judged."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from pyfut.cohort.options import CohortOptions
from pyfut.cohort.panel import build_panel, calls_digest
from pyfut.execution.reuse import reused
from pyfut.scoring.mixed.effects import MarkerKinship
from pyfut.study import Markers, Study

FEWEST_FOR_KINSHIP = 200
FEWEST_CHROMOSOMES = 3
_MOST_MARKERS = 20_000
_SAMPLED_MARKERS, _SAMPLED_CALLS = 512, 60_000_000
_STRETCHES = 20
_FEWEST_THINNED, _REPEATED = 4_000, 0.95
_RUNS, _LONGEST_REPEAT = 24, 16
_LOWEST_FREQUENCY = 0.01
_NOT_AUTOSOMES = ["X", "Y", "XY", "MT"]


@dataclass(frozen=True, eq=False)
class Background:
    """A study's autosomal markers. Without a map, stretches of the file stand for chromosomes."""

    study: Study

    @cached_property
    def markers(self) -> np.ndarray:
        codes, names = self._chromosomes
        autosomal = np.flatnonzero(~np.isin(names, _NOT_AUTOSOMES)[codes])
        return autosomal if len(autosomal) else np.arange(self.study.n_markers)

    @property
    def has_autosomes(self) -> bool:
        return not np.isin(self._chromosomes[1], _NOT_AUTOSOMES).all()

    @cached_property
    def _chromosomes(self) -> tuple[np.ndarray, np.ndarray]:
        return pd.factorize(self.study.markers.chromosomes)

    @cached_property
    def is_mapped(self) -> bool:
        codes, names = self._chromosomes
        return 2 * np.isin(names, ["", "0"])[codes].sum() < len(codes)

    @cached_property
    def chromosomes(self) -> np.ndarray:
        """A number for each marker of the study."""
        count = self.study.n_markers
        return self._chromosomes[0] if self.is_mapped else np.arange(count) * _STRETCHES // max(count, 1)

    def chromosomes_of(self, markers: Markers) -> np.ndarray:
        """The numbers for other markers; -1 for one that lies on none of these."""
        if self.is_mapped:
            return pd.Index(self._chromosomes[1]).get_indexer(markers.chromosomes)
        return np.append(self.chromosomes, -1)[pd.Index(self.study.markers.names).get_indexer(markers.names)]

    def spread(self, most: int) -> np.ndarray:
        return self.markers[np.linspace(0, len(self.markers) - 1, min(most, len(self.markers))).astype(int)]

    @property
    def n_sampled(self) -> int:
        most = max(128, min(_SAMPLED_MARKERS, _SAMPLED_CALLS // self.study.n_samples))
        return min(most, len(self.markers))

    @cached_property
    def sample(self) -> tuple[np.ndarray, np.ndarray]:
        """A few hundred markers' calls, for every row of the study, and their chromosomes."""
        chosen = self.spread(self.n_sampled)
        return np.maximum(self.study.genotypes.read(chosen), -1), self.chromosomes[chosen]

    @cached_property
    def _repeating(self) -> int:
        """How many markers in a row nearly repeat one another, as in a sequenced cross."""
        if len(self.markers) <= _FEWEST_THINNED:
            return 1
        starts = np.linspace(0, len(self.markers) - _LONGEST_REPEAT, _RUNS).astype(int)
        squares = []
        for start in starts:
            calls = self.study.genotypes.read(self.markers[start : start + _LONGEST_REPEAT])
            calls = np.where(calls < 0, 0, calls - 1)[:, :: -(-calls.shape[1] // 1_000)].astype(float)
            calls -= calls.mean(axis=1, keepdims=True)
            lengths = np.vecdot(calls, calls)
            squares.append((calls @ calls[0]) ** 2 / np.maximum(lengths * lengths[0], 1e-9))
        return max(1, int(np.cumprod(np.median(squares, axis=0) >= _REPEATED).sum()))

    def kinship(
        self, rows: np.ndarray, individuals: np.ndarray, options: CohortOptions, most: int = _MOST_MARKERS
    ) -> MarkerKinship:
        """Of the markers that are not rare, from up to `most` spread evenly, and fewer if they repeat."""
        key = partial(calls_digest, self.study, rows, individuals)
        return reused(f"kinship of {most}", key, partial(self._kinship, rows, individuals, options, most))

    def _kinship(
        self, rows: np.ndarray, individuals: np.ndarray, options: CohortOptions, most: int
    ) -> MarkerKinship:
        chosen = self.spread(min(most, max(len(self.markers) // self._repeating, _FEWEST_THINNED)))
        panel = build_panel(
            self.study.take_markers(chosen), rows, np.zeros(len(rows), int), individuals, options
        )
        common = np.abs(panel.frequencies() - 0.5) <= 0.5 - _LOWEST_FREQUENCY
        markers = np.flatnonzero(panel.usable & common)
        counts = panel.counts[:, markers].T
        # In whole numbers, so that counting the other allele changes nothing but the sign.
        centred = np.arange(3) * len(rows) - (counts @ np.arange(3))[:, None]
        values = centred / np.sqrt(
            (counts * centred.astype(float) ** 2).sum(axis=1, keepdims=True) / len(rows)
        )
        return MarkerKinship(
            panel.tiles,
            markers,
            values.astype(np.float32),
            self.chromosomes[chosen[markers]],
            options.threads,
        )
