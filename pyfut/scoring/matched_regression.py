"""Regression within matched sets, on the differences between their records.

Whatever a set shares drops out, its ancestry included. Case status gets the conditional logistic regression
of cases on their pseudo-siblings or unaffected siblings, and any other trait a linear one of its scores.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pyfut.scoring.columns import Columns, dense, joined
from pyfut.scoring.families.base import Family
from pyfut.scoring.families.binomial import Binomial
from pyfut.scoring.links import LOG, LOGIT
from pyfut.scoring.regression import LINK_RIDGE, Refit, Regression
from pyfut.study import blocks
from pyfut.study.matching import MatchedGenotypes, Matching

# What fewer families show would be their own trait.
_FEWEST_FAMILIES = 3
# Beyond this deviate, one step from the null fit no longer gives an effect and its standard error.
_LARGE = 3.0
_MOST_STEPS, _LONGEST_STEP, _TOLERANCE = 30, 2.0, 1e-7
_LEAST_SHARE = 1e-3
_CELL_PRIOR = 0.2


class _RelativeRisk(Binomial):
    """What parents pass on to cases follows the risks, and not their odds."""

    link = LOG


class Comparisons(NamedTuple):
    """Two records of one set each, family by family.

    Attributes:
        leads: Of the first record's score over the second's. None where the first is a case.
        starts: The first comparison of each family.
        is_lone_trio: Whether it is of a child and its pseudo-sibling, and its family has no other.
    """

    first: np.ndarray
    second: np.ndarray
    weights: np.ndarray
    leads: np.ndarray | None
    starts: np.ndarray
    is_lone_trio: np.ndarray

    @classmethod
    def of_scores(cls, matching: Matching, scores: np.ndarray) -> "Comparisons":
        """From the offspring's scores. A trio's lead has twice the variance of two siblings'."""
        first, second = pairs = matching.pairs
        is_trio, (own, other) = ~matching.is_real[second], scores[matching.owners[pairs]]
        weights = np.where(is_trio, 0.5, 2 / matching.set_sizes[first])
        return cls._of(matching, pairs, weights, np.where(is_trio, 2 * own, own - other))

    @classmethod
    def of_cases(cls, matching: Matching, status: np.ndarray) -> "Comparisons":
        own, other = (status[matching.owners] * matching.is_real)[matching.pairs]
        pairs = np.where(own > other, matching.pairs, matching.pairs[::-1])[:, own != other]
        return cls._of(matching, pairs, 2 / matching.set_sizes[pairs[0]], None)

    @classmethod
    def _of(
        cls, matching: Matching, pairs: np.ndarray, weights: np.ndarray, leads: np.ndarray | None
    ) -> "Comparisons":
        families = matching.families[matching.owners[pairs[0]]]
        is_lone_trio = ~matching.is_real[pairs[1]] & (np.bincount(families)[families] == 1)
        starts = np.flatnonzero(np.diff(families, prepend=-1))
        return cls(pairs[0], pairs[1], weights, leads, starts, is_lone_trio)

    def differences(self, columns: Columns) -> np.ndarray:
        values = dense(columns)
        return np.subtract(values.take(self.first, axis=-1), values.take(self.second, axis=-1), dtype=float)

    def by_family(self, values: np.ndarray) -> np.ndarray:
        return (
            values if len(self.starts) == len(self.first) else np.add.reduceat(values, self.starts, axis=-1)
        )

    def fit(self, columns: np.ndarray, weights: np.ndarray, ridge: Any = LINK_RIDGE) -> "_Fit":
        """Of differences as (tests, columns, comparisons), by Newton's method."""
        n_tests, width = max(len(columns), len(weights)), columns.shape[1]
        coefficients, is_done = np.zeros((n_tests, width)), not width
        penalty = np.eye(width) * (ridge if self.leads is None else 1e-5 * ridge)
        for step in range(_MOST_STEPS + 1):
            predictor = (coefficients[:, None] @ columns)[:, 0]
            if self.leads is None:
                chances = LOGIT.mean(predictor)
                residuals, curvatures = weights * (1 - chances), weights * chances * (1 - chances)
            else:
                residuals, curvatures = weights * (self.leads - predictor), weights
            information = columns * curvatures[:, None] @ columns.mT + penalty
            if is_done or step == _MOST_STEPS:
                break
            gradient = (columns @ residuals[..., None])[..., 0] - coefficients @ penalty
            change = np.linalg.solve(information, gradient[..., None])[..., 0]
            is_done = self.leads is not None or np.vecdot(change, gradient).max() < _TOLERANCE
            if self.leads is None:
                change /= np.maximum(np.abs(change).max(axis=1, keepdims=True) / _LONGEST_STEP, 1)
            coefficients = coefficients + change
        # A lone case's variance follows from the model. Relatives are correlated wherever there is linkage.
        deviations = np.where(self.is_lone_trio & (self.leads is None), np.sqrt(curvatures), residuals)
        return _Fit(coefficients, residuals, curvatures, deviations, information)

    def covariance(self, columns: np.ndarray, fit: "_Fit") -> np.ndarray:
        """Of the columns' sums under the residuals."""
        parts = self.by_family(columns * fit.deviations[:, None])
        return parts @ parts.mT


class _Fit(NamedTuple):
    coefficients: np.ndarray
    residuals: np.ndarray
    curvatures: np.ndarray
    deviations: np.ndarray
    information: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class MatchedRegression(Regression):
    """Its `response` holds the records' scores, and its `scale` only names the scale of the effects.

    Attributes:
        measured: The offspring's trait and its fitted value, if it is a positive quantity.
        markers: The marker of each test, if that has no other factor.
    """

    unmatched: Regression
    genotypes: MatchedGenotypes
    comparisons: Comparisons
    measured: np.ndarray | None = None
    markers: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        unmatched: Regression,
        genotypes: MatchedGenotypes,
        comparisons: Comparisons,
        measured: np.ndarray | None = None,
    ) -> "MatchedRegression":
        """`unmatched` is the linear regression of the records' scores."""
        shared = {one.name: getattr(unmatched, one.name) for one in fields(unmatched)}
        if comparisons.leads is None:
            shared["scale"] = _RelativeRisk() if genotypes.matching.has_parents.any() else Binomial()
        return cls(
            **shared, unmatched=unmatched, genotypes=genotypes, comparisons=comparisons, measured=measured
        )

    @property
    def alone(self) -> Refit:
        return self.unmatched.alone

    def on_each_scale(self) -> list[Regression]:
        return [self]

    def transformed(self, scales: Iterable[Family]) -> Iterator[Regression]:
        """Of the trait under each scale's link, if it has such values."""
        for scale in scales:
            if self.measured is not None:
                scores = np.subtract(*scale.link.predictor(self.measured))
                comparisons = Comparisons.of_scores(self.genotypes.matching, scores - scores.mean())
                yield replace(self, scale=scale, comparisons=comparisons)

    @cached_property
    def _base(self) -> np.ndarray:
        """The covariates that differ within some set."""
        return _varying(self.comparisons.differences(self.base))

    def _weights(self, counted: np.ndarray | None) -> np.ndarray:
        """A set is counted as a whole."""
        comparisons = self.comparisons
        return comparisons.weights[None] * (1 if counted is None else counted[:, comparisons.first])

    def contrast_tests(
        self,
        nuisance: Columns,
        contrasts: Columns,
        cells: Columns | None,
        counted: np.ndarray | None,
        n_sized: int | None,
    ) -> dict[str, np.ndarray]:
        """The fields of `ContrastTests`. A sum over families, divided by its own length, has a light tail."""
        comparisons, weights, n_named = self.comparisons, self._weights(counted), contrasts.shape[1]
        others = dense(joined(self._base, _varying(comparisons.differences(nuisance))))
        raw = comparisons.differences(contrasts if cells is None else joined(contrasts, cells))
        fit = comparisons.fit(others, weights)
        weighted = others * fit.curvatures[:, None]
        targets = raw - np.linalg.solve(fit.information, weighted @ raw.mT).mT @ others
        scores = (targets @ fit.residuals[..., None])[..., 0]
        n_families = (comparisons.by_family(weights) > 0).sum(axis=1)
        # Columns may repeat one another, so the leverages count what was fitted.
        n_fitted = np.linalg.trace(np.linalg.solve(fit.information, weighted @ others.mT))
        shrinking = np.maximum(1 - n_fitted / np.maximum(n_families, 1), 0.1)
        covariance = comparisons.covariance(targets, fit) / shrinking[:, None, None]
        information = targets * fit.curvatures[:, None] @ targets.mT

        variances = covariance.diagonal(axis1=1, axis2=2)[:, :n_named].copy()
        slopes = information.diagonal(axis1=1, axis2=2)[:, :n_named]
        named = raw[:, :n_named] ** 2 * fit.curvatures[:, None]
        is_shown = (slopes > _LEAST_SHARE * named.sum(axis=2)) & (variances > 0)
        is_shown &= np.count_nonzero(comparisons.by_family(named) > 1e-12, axis=2) >= _FEWEST_FAMILIES
        lengths = np.sqrt(np.where(is_shown, variances, np.inf))
        correlations = covariance[:, :n_named, :n_named] / lengths[:, None] / lengths[..., None]
        if self.markers is not None and n_named and not nuisance.shape[1]:
            variances[:, 0] += self._by_mendel(self.markers, raw[:, 0], others, fit)
        deviations = np.sqrt(np.where(is_shown, variances, np.inf))
        z, slopes = scores[:, :n_named] / deviations, np.where(is_shown, slopes, np.nan)
        estimates, errors, is_rough = scores[:, :n_named] / slopes, deviations / slopes, np.abs(z) > _LARGE
        for test, place in np.argwhere(is_rough[:, :n_sized]):
            columns = np.vstack([others[test % len(others)], raw[test % len(raw), place]])
            coefficients, spread = self._coefficients(columns, weights[test % len(weights)], LINK_RIDGE)
            estimates[test, place], errors[test, place] = coefficients[-1], np.sqrt(spread[-1, -1])
        is_rough[:, :n_sized] = False

        # Directions in which next to nothing differs are no degrees of freedom.
        sizes, axes = np.linalg.eigh(information[:, n_named:, n_named:])
        is_free = sizes > np.maximum(0.01 * fit.curvatures.mean(axis=1, keepdims=True), 1e-6 * sizes[:, -1:])
        axes = axes * is_free[:, None]
        inverse = np.linalg.pinv(axes.mT @ covariance[:, n_named:, n_named:] @ axes, 1e-9, hermitian=True)
        direction = (axes @ inverse @ axes.mT @ scores[:, n_named:, None])[..., 0]
        return {
            "z": z,
            "plain": z,
            "estimates": estimates,
            "errors": errors,
            "is_rough": is_rough,
            "correlations": correlations,
            "omnibus": np.vecdot(direction, scores[:, n_named:]),
            "df": is_free.sum(axis=1),
            "direction": direction,
        }

    def _by_mendel(
        self, markers: np.ndarray, differences: np.ndarray, others: np.ndarray, fit: _Fit
    ) -> np.ndarray:
        """What makes a trend's variance that of the TDT, where a trio stands alone and is not adjusted.

        Two heterozygous parents give a difference of 0 or 2 copies, whose square is 2 on average.
        """
        comparisons, is_pseudo = self.comparisons, ~self.genotypes.matching.is_real
        lone = np.flatnonzero(comparisons.is_lone_trio & ~others.any(axis=(0, 1)))
        trios = np.cumsum(is_pseudo)[comparisons.second[lone]] - 1
        passed, kept = (counts[:, trios] for counts in self.genotypes.transmissions(markers))
        has_two, differences = passed + kept == 2, differences[:, lone]
        is_trend = ((differences == passed - kept) | ~has_two).all(axis=1)
        return is_trend * np.vecdot(has_two * (2 - differences**2), fit.deviations[:, lone] ** 2)

    def _coefficients(
        self, columns: np.ndarray, weights: np.ndarray, ridge: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of one regression's differences, and their covariance. What no set shows is very uncertain."""
        fit = self.comparisons.fit(columns[None], weights[None], ridge)
        [spread], [information] = self.comparisons.covariance(columns[None], fit), fit.information
        prior = information - columns * fit.curvatures @ columns.T
        unit = np.vecdot(fit.deviations, fit.deviations) / fit.curvatures.sum()
        inverse = np.linalg.inv(information)
        return fit.coefficients[0], inverse @ (spread + unit * prior) @ inverse

    def cell_effects(
        self, nuisance: Iterable[Columns], cells: Columns, counted: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The cells' levels, their covariances, and how many families tell each from the others.

        Only differences between cells that some set holds mean anything.
        """
        comparisons, [weights] = self.comparisons, self._weights(counted)
        [own], others = comparisons.differences(cells), map(comparisons.differences, nuisance)
        columns = np.vstack([self._base[0], *(_varying(part)[0] for part in others), own])
        ridge = np.repeat([LINK_RIDGE, _CELL_PRIOR], [len(columns) - len(own), len(own)])
        levels, covariances = self._coefficients(columns, weights, ridge)
        into, out_of = (comparisons.by_family(np.maximum(sign * own, 0) * weights) > 0 for sign in (1, -1))
        # A cell that was always passed on to cases, or never, has no finite level.
        is_finite = (comparisons.leads is not None) | (into.any(axis=1) & out_of.any(axis=1))
        last = slice(-len(own), None)
        return levels[last], covariances[last, last], (into | out_of).sum(axis=1) * is_finite

    def halves(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        comparisons = self.comparisons
        residuals = comparisons.weights * (1 if comparisons.leads is None else comparisons.leads)
        residuals = (residuals / np.sqrt(np.mean(residuals**2))).astype(np.float32)
        parts = np.empty((len(rows), len(comparisons.starts)), np.float32)
        for some in blocks(*rows.shape):
            first, second = (rows[some].take(records, axis=1) for records in comparisons[:2])
            parts[some] = comparisons.by_family((first - second) * residuals)
        return parts.sum(axis=1), parts, parts


def of_terms(regression: Regression, terms: np.ndarray) -> Regression:
    """For the tests of some terms. Within families, Mendel's laws give a single marker's variance."""
    if isinstance(regression, MatchedRegression) and terms.shape[1] == 1:
        return replace(
            regression, markers=terms[:, 0] if terms.max() < regression.genotypes.study.n_markers else None
        )
    return regression


def _varying(differences: np.ndarray) -> np.ndarray:
    return differences[:, np.abs(differences).max(axis=(0, 2), initial=0) > 1e-9]
