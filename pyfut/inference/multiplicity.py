"""How many independent tests some linked markers, or their pairs or triples, amount to.

A null scan seldom reaches a threshold worth having, so each is run about one test that is made to reach it.
The chance that any of M tests does is then M p times the mean of 1 / N, where N of them reach it in such a
scan (Naiman and Priebe's importance sampling). Without linkage N is 1, which gives Bonferroni's bound.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import log
from typing import NamedTuple

import numpy as np

from pyfut.cohort.factors import Factors
from pyfut.inference.linkage import unit_rows
from pyfut.inference.single_markers import best_few
from pyfut.inference.tails import SIGNIFICANT, log_p_values
from pyfut.results.provenance import digest

_ANCHORS, _SCANS = 128, 512
_LEAST_R_SQUARED = 0.2
_SUBJECTS = 1_024
_REACH = 400
_MOST_NEIGHBOURS = {1: 300, 2: 64, 3: 16}
_JITTER = 1e-4
_WEAKER = 30
_SET_SCANS, _FEWEST_SET_SCANS, _SET_VALUES = 256, 16, 1_500_000


class _Field(NamedTuple):
    """The scores of a marker and then its neighbours, each with some orthonormal codings."""

    root: np.ndarray
    codings: int

    @classmethod
    def of(cls, rows: np.ndarray) -> "_Field":
        flat = rows.reshape(-1, rows.shape[2])
        root = np.linalg.cholesky((flat @ flat.T).astype(float) + _JITTER * np.eye(len(flat)))
        return cls(root.astype(np.float32), rows.shape[1])

    def nearest(self, count: int) -> "_Field":
        return _Field(self.root[: count * self.codings, : count * self.codings], self.codings)


@dataclass(frozen=True, eq=False)
class Multiplicity:
    """Of some markers of a panel, in rising order. It depends on nothing of the trait but its dimension."""

    factors: Factors
    markers: np.ndarray
    n_components: int = 1

    def shares(self, places: int, n_tests: float) -> np.ndarray:
        """The effective number of tests over their number, for terms of so many markers.

        The first is for the product of their trends, the second for all their cells together.
        """
        return np.maximum.accumulate([self._share(kind, places, n_tests) for kind in (0, 1)])

    def broadening(self, places: int, n_tests: float) -> float:
        """Weaker peaks are broader, and so fewer: the power of the level by which the shares fall."""
        strong, weak = (self._share(0, places, count) for count in (n_tests, n_tests / _WEAKER))
        return max(0.0, log(strong / weak) / log(_WEAKER))

    def _share(self, kind: int, places: int, n_tests: float) -> float:
        """Near the level at which a finding is significant."""
        kind *= bool((self.factors.n_present(self.markers) == 3).any())
        key = (kind, places, min(0.05, 4 * SIGNIFICANT / max(n_tests, 1)))
        if key not in self._known and any(len(some) > 1 for some in self._neighbours):
            fields = [field.nearest(_MOST_NEIGHBOURS[places]) for field in self._fields[kind]]
            self._known[key] = _mean_inverse(fields, *key[1:], self.n_components)
        return self._known.setdefault(key, 1.0)

    @cached_property
    def _known(self) -> dict[tuple[int, int, float], float]:
        panel = self.factors.panel
        return _known_for(
            digest(panel.signatures[:, self.markers], panel.counts[:, self.markers]), self.n_components
        )

    def among(self, markers: np.ndarray) -> "Multiplicity":
        return self if np.array_equal(markers, self.markers) else replace(self, markers=markers)

    @cached_property
    def _neighbours(self) -> list[np.ndarray]:
        """For some markers spread evenly, those near them that they tag, the most alike first."""
        found, first, rows = [], 0, np.empty((0, 0))
        for place in np.linspace(0, len(self.markers) - 1, min(_ANCHORS, len(self.markers))).astype(int):
            if min(place + _REACH, len(self.markers)) > first + len(rows):
                first = max(0, place - _REACH)
                rows = unit_rows(self.factors, self.markers[first : place + 2 * _REACH], most=_SUBJECTS)
            squares = (rows @ rows[place - first]) ** 2
            squares[place - first] = np.inf
            found.append(self.markers[first + best_few(squares, int((squares >= _LEAST_R_SQUARED).sum()))])
        return found

    @cached_property
    def _fields(self) -> tuple[list[_Field], list[_Field]]:
        """Of the trends alone, and with the heterozygotes' departures from them."""
        trends, cells = [], []
        for markers in (some[: _MOST_NEIGHBOURS[1]] for some in self._neighbours):
            rows = unit_rows(self.factors, markers, most=_SUBJECTS)[:, None]
            trends.append(_Field.of(rows))
            cells.append(trends[-1])
            if self.factors.n_present(markers[:1])[0] == 3:
                rest = unit_rows(self.factors, markers, (0, 1, 0), _SUBJECTS)[:, None]
                rest -= np.vecdot(rest, rows)[..., None] * rows
                rest /= np.maximum(np.linalg.norm(rest, axis=2, keepdims=True), 0.01)
                cells[-1] = _Field.of(np.hstack([rows, rest]))
        return trends, cells


@lru_cache(maxsize=16)
def _known_for(genotypes: str, n_components: int) -> dict[tuple[int, int, float], float]:
    """The shares found so far for the genotypes with this digest, which further traits reuse."""
    return {}


def _mean_inverse(fields: list[_Field], places: int, level: float, n_components: int) -> float:
    from scipy.special import chdtri

    generator, total = np.random.default_rng(0), 0.0
    chosen = [generator.permutation(np.resize(np.arange(len(fields)), _SCANS)) for _ in range(places)]
    for scan in zip(*chosen, strict=True):
        own = [fields[anchor] for anchor in scan]
        scores = generator.standard_normal([*(len(field.root) for field in own), n_components], np.float32)
        # The roots are triangular, so this corner alone gives the anchor's own scores.
        corner = scores[tuple(slice(field.codings) for field in own)]
        threshold, reached = chdtri(corner.size, [level, level * (1 - generator.random())])
        corner *= np.sqrt(reached) / np.linalg.norm(corner)
        for field in own:
            scores = scores.reshape(len(field.root), -1).T @ field.root.T
        squares = (scores**2).reshape(n_components, -1).sum(axis=0)
        for field in own:
            by_coding = squares.reshape(len(field.root) // field.codings, field.codings, -1)
            squares = by_coding.sum(axis=1).T
        total += 1 / max(1, int((squares >= threshold).sum()))
    return total / _SCANS


def log_chance_of_any(first: np.ndarray, second: np.ndarray, statistic: float) -> float:
    """That the product of any of the `first` rows with any of the `second` has so large a chi-square.

    The rows have unit length. Where chance often gives that, Šidák's formula is the steadier.
    """
    from scipy.special import chdtri

    log_p, n_tests = float(log_p_values(np.array(statistic), 1)), len(first) * len(second)
    n_scans, level = min(_SET_SCANS, _SET_VALUES // n_tests), max(np.exp(log_p), 1e-30)
    expected = log_p + log(n_tests)
    independent = expected if expected < -20 else log(-np.expm1(n_tests * np.log1p(-min(level, 1 - 1e-12))))
    if n_scans < _FEWEST_SET_SCANS or n_tests == 1:
        return independent
    generator, correlations = np.random.default_rng(0), [rows @ rows.T for rows in (first, second)]
    roots = [np.linalg.cholesky(one + _JITTER * np.eye(len(one))).astype(np.float32) for one in correlations]
    scores = roots[0] @ generator.standard_normal((n_scans, len(first), len(second)), np.float32) @ roots[1].T
    rows, columns = (generator.permutation(np.arange(n_scans) * len(one) // n_scans) for one in roots)
    reached = np.sqrt(chdtri(1, level * (np.arange(n_scans) + 0.5) / n_scans))
    steps = (reached - scores[range(n_scans), rows, columns]).astype(np.float32)
    scores += (steps[:, None] * correlations[0][rows])[..., None] * correlations[1][columns, None]
    counts = np.maximum((scores**2 >= chdtri(1, level)).sum(axis=(1, 2)), 1)
    return min(expected + log(np.mean(1 / counts)), independent)
