"""Ordered grades, under proportional odds (McCullagh 1980).

A mean is the odds of a higher grade, relative to the cut points: F(k) = cut_k / (cut_k + mean).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pyfut.rcalls.session import fit_in_r
from pyfut.scoring.baseline import Baseline, by_fit
from pyfut.scoring.columns import Columns, as_matrix
from pyfut.scoring.families.base import WithBaseline
from pyfut.scoring.links import LOG
from pyfut.tables.compiler import kernel

_MOST_STEPS, _SETTLED = 200, 1e-10
# Stands for the odds of all grades, and its inverse for those of none.
_BEYOND = 1e300


@kernel
def _best_cuts(
    grades: np.ndarray,
    counts: np.ndarray,
    odds: np.ndarray,
    counted: np.ndarray,
    cuts: np.ndarray,
    sides: np.ndarray,
    root: np.ndarray,
    step: np.ndarray,
) -> None:
    """Newton's method for one fit. Grade k lies between `cuts[k]` and `cuts[k + 1]`, and `counts` has no 0.

    Gives F at each subject's two `sides`, and the diagonal and subdiagonal of the information's `root`. The
    log likelihood of a subject is `log F(upper) + log(1 - F(lower)) + log(1 - lower / upper)`.
    """
    top = len(counts)
    for _ in range(_MOST_STEPS):
        for cut in range(top + 1):
            step[cut] = root[0, cut] = root[1, cut] = 0.0
        for subject in range(len(odds)):
            if counted[subject]:
                grade = grades[subject]
                lower = sides[0, subject] = cuts[grade] / (cuts[grade] + odds[subject])
                upper = sides[1, subject] = cuts[grade + 1] / (cuts[grade + 1] + odds[subject])
                step[grade] -= lower
                step[grade + 1] += 1 - upper
                root[0, grade] += lower * (1 - lower)
                root[0, grade + 1] += upper * (1 - upper)
        for grade in range(1, top - 1):
            narrowness = cuts[grade] / (cuts[grade + 1] - cuts[grade])
            push, stiffness = counts[grade] * narrowness, counts[grade] * narrowness * (1 + narrowness)
            step[grade] -= push
            step[grade + 1] += push
            root[0, grade] += stiffness
            root[0, grade + 1] += stiffness
            root[1, grade + 1] = -stiffness
        for cut in range(1, top):
            root[1, cut] = root[1, cut] / root[0, cut - 1] if cut > 1 else 0.0
            root[0, cut] = np.sqrt(max(root[0, cut] - root[1, cut] ** 2, 1e-30))
            step[cut] = (step[cut] - root[1, cut] * step[cut - 1]) / root[0, cut]
        longest = closing = 0.0
        for cut in range(top - 1, 0, -1):
            step[cut] = (step[cut] - root[1, cut + 1] * step[cut + 1]) / root[0, cut]
            longest = max(longest, abs(step[cut]))
            if cut < top - 1:
                closing = max(closing, (step[cut] - step[cut + 1]) / np.log(cuts[cut + 1] / cuts[cut]))
        if longest < _SETTLED:
            break
        # So shortened, a step cannot overshoot the logistic curve's peak, nor make two cuts cross.
        length = min(np.log1p(longest) / longest, 1 / (1 + closing))
        for cut in range(1, top):
            cuts[cut] *= np.exp(length * step[cut])


@kernel
def _by_cut(
    grades: np.ndarray, densities: np.ndarray, root: np.ndarray, rows: np.ndarray, shared: np.ndarray
) -> None:
    for column in range(len(rows)):
        row, sums = rows[column], shared[column]
        for subject in range(len(row)):
            sums[grades[subject]] += densities[0, subject] * row[subject]
            sums[grades[subject] + 1] += densities[1, subject] * row[subject]
        sums[0] = 0.0
        for cut in range(1, len(sums)):
            sums[cut] = (sums[cut] - root[1, cut] * sums[cut - 1]) / root[0, cut]


class _CutPoints(Baseline):
    """A grade that none of a fit's subjects has is left out of that fit."""

    def __init__(self, grades: np.ndarray, mean: np.ndarray, counted: np.ndarray | None) -> None:
        self._odds, self._counted = by_fit(mean, counted)
        n_fits, n_cuts = len(self._odds), int(grades.max()) + 2
        self.cuts, self._roots = np.full((n_fits, n_cuts), _BEYOND), np.zeros((n_fits, 2, n_cuts))
        self._grades, sides = np.tile(grades, (n_fits, 1)), np.zeros((n_fits, 2, len(grades)))
        shares, counts = (
            np.mean(self._odds / (1 + self._odds), axis=1).clip(1e-9, 1 - 1e-9),
            np.bincount(grades),
        )
        for fit, (cuts, root) in enumerate(zip(self.cuts, self._roots, strict=True)):
            if counted is not None:
                counts = np.bincount(grades[self._counted[fit]], minlength=n_cuts - 1)
                self._grades[fit], counts = (
                    np.maximum(np.cumsum(counts > 0) - 1, 0)[grades],
                    counts[counts > 0],
                )
            below, odds = np.cumsum(counts)[:-1], self._odds[fit]
            cuts[0] = 1 / _BEYOND
            cuts[1 : len(counts)] = below / (counts.sum() - below) * shares[fit] / (1 - shares[fit])
            _best_cuts(
                self._grades[fit], counts, odds, self._counted[fit], cuts, sides[fit], root, np.empty(n_cuts)
            )
            root[0, max(len(counts), 1) :] = np.inf
        self._densities = sides * (1 - sides)
        self.contributions = sides[:, 0] + sides[:, 1] - self._counted
        self.weights = self._densities[:, 0] + self._densities[:, 1]
        self.level = self._shared(np.ones((1, 1, len(grades))))[:, 0]

    def deviances(self) -> np.ndarray:
        lower, upper = (np.take_along_axis(self.cuts, self._grades + side, 1) for side in (0, 1))
        with np.errstate(under="ignore"):
            inverse = (1 + self._odds / upper) * (1 + lower / self._odds) / (1 - lower / upper)
        return 2 * np.log(inverse) * self._counted

    def _shared(self, rows: np.ndarray) -> np.ndarray:
        shared = np.zeros((max(len(rows), len(self.cuts)), rows.shape[1], self.cuts.shape[1]))
        for fit, sums in enumerate(shared):
            own = min(fit, len(self.cuts) - 1)
            _by_cut(
                self._grades[own], self._densities[own], self._roots[own], rows[min(fit, len(rows) - 1)], sums
            )
        return shared


@dataclass(frozen=True, eq=False)
class Ordinal(WithBaseline):
    """`grades` numbers the response's values from 0."""

    name, regression, r_package = "ordinal", "proportional-odds", "MASS"
    link = LOG._replace(name="log odds")
    grades: np.ndarray

    @classmethod
    def of(cls, y: np.ndarray) -> "Ordinal":
        return cls(np.unique(y, return_inverse=True)[1].astype(np.uint32))

    def baseline(self, y: np.ndarray, mean: np.ndarray, counted: np.ndarray | None = None) -> Baseline:
        return _CutPoints(self.grades, mean, counted)

    def in_r(self, y: np.ndarray, basis: Columns) -> dict[str, np.ndarray]:
        return fit_in_r("fit_ordinal", self.grades, as_matrix(basis)[:, 1:], package=self.r_package)

    def ends(self, y: np.ndarray) -> dict[str, float]:
        return {"the lowest grade": y.min(), "the highest grade": y.max()}

    def _chances(self, mean: np.ndarray) -> Iterator[np.ndarray]:
        """Of each grade in turn."""
        cuts, below = _CutPoints(self.grades, np.atleast_2d(mean), None).cuts, np.zeros(mean.shape)
        for cut in cuts.T[1:].reshape(-1, *mean.shape[:-1], 1):
            up_to = cut / (cut + mean)
            yield up_to - below
            below = up_to

    def expected(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return np.asarray(sum(map(np.multiply, np.unique(y), self._chances(mean))))

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return np.maximum(1 - sum(chance**3 for chance in self._chances(mean)), 1e-13) / 3
