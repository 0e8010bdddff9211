"""The null model within families: each allele of a parent was as likely to be passed on as the other."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pyfut.scoring.columns import dense, joined
from pyfut.scoring.draws import Draws, FamilyDraws
from pyfut.scoring.families.continuous import Gaussian
from pyfut.scoring.matched_regression import Comparisons, MatchedRegression
from pyfut.scoring.null_model import NullModel
from pyfut.scoring.regression import Regression
from pyfut.scoring.shuffling import Coins
from pyfut.study.matching import MatchedGenotypes

_TYPICAL_MARKERS, _LEAST_RATIO = 64, 0.02


@dataclass(frozen=True, eq=False, kw_only=True)
class MatchedNull(NullModel):
    """Of the records of a matching. Its `response` holds their scores, and its `clusters` their families.

    Attributes:
        offspring: The ordinary null model, of the offspring alone.
        is_for_pairs: Whether its draws are scaled for the products of two markers, and not for one.
    """

    offspring: NullModel
    genotypes: MatchedGenotypes
    is_for_pairs: bool = False

    @classmethod
    def of(cls, offspring: NullModel, genotypes: MatchedGenotypes) -> "MatchedNull":
        matching = genotypes.matching
        return cls(
            family=offspring.family,
            response=matching.spread(offspring_scores(offspring)),
            fitted=np.zeros(len(matching.owners)),
            base=dense(offspring.base)[..., matching.owners],
            case=offspring.case,
            notes=offspring.notes,
            strata=np.zeros(len(matching.owners), int),
            clusters=matching.families[matching.owners],
            seed=offspring.seed,
            levels=offspring.levels,
            offspring=offspring,
            genotypes=genotypes,
        )

    @property
    def scores(self) -> np.ndarray:
        return self.response

    @property
    def residuals(self) -> np.ndarray:
        return self.response

    @property
    def deviations(self) -> np.ndarray:
        return np.ones(len(self.response))

    def variance_of(self, weights: np.ndarray) -> float:
        assert self.clusters is not None
        return float(np.square(np.bincount(self.clusters, weights * self.scores)).sum())

    @cached_property
    def variance_ratio(self) -> float:
        """Sets without calls, and siblings who are alike, leave a sum less variance than its records would.

        Pairs are only screened by it, so theirs errs on the low side.
        """
        n_markers = self.genotypes.study.n_markers
        calls = self.genotypes.read(np.unique(np.linspace(0, n_markers - 1, _TYPICAL_MARKERS).astype(int)))
        is_called = calls >= 0
        means = (calls * is_called).sum(axis=1, keepdims=True) / is_called.sum(axis=1, keepdims=True).clip(1)
        is_varied = (rows := (calls - means) * is_called).any(axis=1)
        rows, is_called = rows[is_varied], is_called[is_varied]
        if self.is_for_pairs:
            rows, is_called = (
                values * np.roll(values, len(values) // 2, axis=0) for values in (rows, is_called)
            )
        expected = np.vecdot(rows, rows) / is_called.mean(axis=1).clip(1e-9) * self.scores.var()
        ratios = [self.variance_of(row) / size for row, size in zip(rows, expected, strict=True) if size]
        return max(float(np.quantile(ratios or [1.0], 0.25 if self.is_for_pairs else 0.5)), _LEAST_RATIO)

    @cached_property
    def draws(self) -> Draws:
        assert self.clusters is not None
        return FamilyDraws(self.scores, Coins.plan(self.clusters, self.seed), self.variance_ratio)

    def tamed_like(self, other: NullModel) -> NullModel:
        return self

    def given(self, columns: np.ndarray, has_relatives: bool = False) -> NullModel:
        """The tests fit the columns afresh, and the scores lose what they explain within the sets."""
        within = np.reshape(list(map(self.genotypes.matching.centred, columns)), columns.shape).T
        left = self.response - within @ np.linalg.lstsq(within, self.response)[0]
        left = left if left.std() > 1e-6 * self.response.std() else self.response
        return replace(self, response=left, base=joined(self.base, columns[None]), is_for_pairs=True)

    @cached_property
    def of_scores(self) -> Regression:
        return self.regression

    @cached_property
    def regression(self) -> Regression:
        own, matching, is_targeted = self.offspring, self.genotypes.matching, np.ndim(self.offspring.target)
        plain = NullModel(Gaussian(), self.response, self.fitted, self.base, None, [], self.strata).regression
        if own.family.is_binary and not is_targeted:
            return MatchedRegression.of(plain, self.genotypes, Comparisons.of_cases(matching, own.response))
        measured = np.array([own.response, own.fitted])
        is_positive = not own.family.has_baseline and measured.min() > 0
        comparisons = Comparisons.of_scores(matching, offspring_scores(own))
        return MatchedRegression.of(plain, self.genotypes, comparisons, measured if is_positive else None)


def offspring_scores(null: NullModel) -> np.ndarray:
    """For case status, the fitted risks count for less as the share of cases rises, and at 1 for nothing.

    Many cases show that the families were chosen for them. A plain residual would then give next to no
    weight to the cases, who hold the evidence, and all of it to their few unaffected siblings.
    """
    if not null.family.is_binary:
        return null.scores
    return null.scores + null.response.mean() * null.fitted * null.target
