"""The trait over a model's groups and over pairs of factors, as figures show it.

Searches work on scores, and on calls of which the missing were drawn. A figure counts only the calls that
were observed, and keeps the own effects of the exposures that it shows. Within families, sizes count the
offspring alone.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations
from math import prod
from typing import Any

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.methods.disclosure import pooling_for
from pyfut.results import groups
from pyfut.results.pictures import Portrait, PortraitCell, TraitLevel
from pyfut.results.pooling import FEWEST, Pooling, subjects_in
from pyfut.results.records import Factor, Group, Pair
from pyfut.results.within_families import MatchedPooling

_MOST_PAIRED, _MOST_EXACT, _MOST_CELLS = 4, 20, 480
_SWEEPS, _SETTLED = 100, 1e-6
# A rough sum is a multiple of so many standard deviations, or cases.
_STEP = 2
_Figures = Sequence[float | None]
"""A mean, and the ends of its interval."""
_HIDDEN = (None, None, None)


@dataclass(frozen=True, eq=False)
class _Table:
    """`group_of` is -1 for a record in no group, or with a missing call."""

    numbers: list[int]
    group_of: np.ndarray
    levels: list[list[list[int]]]


def picture_fields(
    cohort: Cohort, numbers: Sequence[int], model: list[Group], pooling: Pooling, pairs: Sequence[Pair] = ()
) -> dict[str, Any]:
    """The fields for a model's figures. Its `pooling` allows for those of the `pairs` that lie within it."""
    factors, painter, numbers = cohort.factors, _Painter(cohort), list(numbers)
    if not numbers:
        return {"trait_level": painter.trait_level(numbers, pooling)}
    named = {name for pair in pairs for name in pair.factors}
    number_of = factor_numbers(cohort, named)
    listed = [[number_of[name] for name in pair.factors] for pair in pairs]
    within = [numbers[:2], *(pair for pair in listed if {*pair} <= {*numbers})][:_MOST_EXACT]
    tables: dict[frozenset[int], _Table] = {}
    for pair in (*within, *listed, *map(list, combinations(numbers[:_MOST_PAIRED], 2))):
        n_cells = prod(map(factors.n_levels, pair))
        if len(pair) == 2 and n_cells <= _MOST_CELLS and frozenset(pair) not in tables:
            tables[frozenset(pair)] = painter.cells(pair)
    grouped = numbers[: len(model[0].levels)]
    whole = painter.observed(
        grouped,
        groups.classify(model, np.array(list(map(painter.codes, grouped)))),
        [group.levels for group in model],
    )
    exact = [*(table for table in tables.values() if table.numbers in within), whole]
    pooling = pooling.extended([table.group_of for table in exact])
    return {
        "trait_level": painter.trait_level(numbers, pooling),
        "group_portrait": painter.portrait(whole, pooling),
        "pair_portraits": [
            painter.portrait(table, pooling if table in exact else None) for table in tables.values()
        ],
    }


def pair_fields(cohort: Cohort, pair: list[int]) -> dict[str, Any]:
    """The fields for the figure of any two factors, on its own."""
    painter = _Painter(cohort)
    table = painter.cells(pair)
    pooling = pooling_for(cohort, [], [table.group_of])
    return {
        "trait_level": painter.trait_level([], pooling),
        "pair_portraits": [painter.portrait(table, pooling)],
    }


def factor_numbers(cohort: Cohort, names: set[str]) -> dict[str, int]:
    factors, markers = cohort.factors, cohort.factors.panel.markers.names
    found = [number for number, name in enumerate(markers) if name in names] if names else []
    return {factors.name(number): number for number in (*found, *range(len(markers), len(factors)))}


@dataclass(frozen=True, eq=False)
class _Painter:
    cohort: Cohort

    @cached_property
    def _residuals(self) -> np.ndarray:
        null = self.cohort.trait.null
        return null.scores if np.ndim(null.target) else null.residuals

    @cached_property
    def _record(self) -> Callable[[int], Factor]:
        return cache(self.cohort.factors.record)

    @cached_property
    def codes(self) -> Callable[[int], np.ndarray]:
        return cache(lambda number: self.cohort.factors.codes([number])[0])

    @cached_property
    def _is_called(self) -> Callable[[int], np.ndarray | None]:
        return cache(lambda number: self.cohort.factors.observed(np.array([[number]])))

    @cached_property
    def _deviation(self) -> float:
        return float(self._residuals.std())

    @cached_property
    def _mean(self) -> float:
        return float(self.cohort.trait.null.impersonal_response.mean())

    @cached_property
    def _design_effect(self) -> float:
        """How much more a group's mean varies among relatives, or records of one subject."""
        null, relatedness = self.cohort.trait.null, self.cohort.trait.relatedness
        # The offspring of one cross are all alike related, and their kinship only stands for the other loci.
        if list(null.mixed.shares if null.mixed else ()) == ["kinship"] and not relatedness.has_relatives:
            return 1.0
        return max(1.0, null.variance_ratio * null.scores.var() / self._residuals.var())

    @cached_property
    def _exposure_effects(self) -> np.ndarray:
        """Each exposure's part of the null model's fit, by record, given the covariates and the others."""
        trait, exposures = self.cohort.trait, self.cohort.factors.exposures
        names, effects = [factor.name for factor in exposures.factors], np.zeros(exposures.codes.shape)
        if np.ndim(trait.null.target) or self.cohort.families:
            return effects
        null, fitted = trait.null, trait.null.fitted
        if null.family.has_baseline:  # What the model takes from the residuals is then no mean.
            fitted = null.family.residuals(null.response, np.ones(len(fitted))) - null.residuals
        fitted, of_covariates = fitted - fitted.mean(), 0.0
        # Backfitting, since an exposure may have too many levels to write them out.
        for _ in range(_SWEEPS):
            before = effects.copy()
            for row, codes in zip(effects, exposures.codes, strict=True):
                rest = fitted - of_covariates - effects.sum(axis=0) + row
                row[:] = _means(codes, rest)[codes]
            of_covariates = trait.expected((fitted - effects.sum(axis=0))[None, None], names)[0, 0]
            if np.abs(effects - before).max() <= _SETTLED * self._deviation:
                break
        return effects

    def _own_effects(self, numbers: Sequence[int]) -> dict[int, np.ndarray]:
        first = len(self.cohort.factors.panel)
        return {number: self._exposure_effects[number - first] for number in numbers if number >= first}

    def trait_level(self, numbers: Sequence[int], pooling: Pooling) -> TraitLevel:
        factors = self.cohort.factors
        return TraitLevel(
            mean=self._mean,
            exposures={
                factors.name(number): _means(
                    self.codes(number), pooling.pooled(effects), factors.n_levels(number)
                ).tolist()
                for number, effects in self._own_effects(numbers).items()
            },
        )

    def observed(self, numbers: list[int], group_of: np.ndarray, levels: list[list[list[int]]]) -> _Table:
        for is_called in map(self._is_called, numbers):
            group_of = group_of if is_called is None else np.where(is_called[0], group_of, -1)
        return _Table(numbers, group_of, levels)

    def cells(self, pair: list[int]) -> _Table:
        factors = self.cohort.factors
        (first, second), (rows, columns) = map(self.codes, pair), map(factors.n_levels, pair)
        levels = [[[row], [column]] for row in range(rows) for column in range(columns)]
        return self.observed(pair, first.astype(np.int64) * columns + second, levels)

    def portrait(self, table: _Table, pooling: Pooling | None) -> Portrait:
        """Without a pooling that allows for the table, its sums are rounded."""
        slots, n_slots = table.group_of + 1, len(table.levels) + 1
        values = self._residuals + sum(self._own_effects(table.numbers).values())
        n_records = np.bincount(slots, minlength=n_slots)
        means, is_pooled = _means(slots, values, n_slots), np.zeros(n_slots, bool)
        variances = np.bincount(slots, (values - means[slots]) ** 2, n_slots) / np.maximum(n_records - 1, 1)
        if pooling is None:
            step, origin = (_STEP, self._mean) if self._is_risk else (_STEP * self._deviation, 0.0)
            means = np.rint((means + origin) * n_records / step) * step / np.maximum(n_records, 1) - origin
            variances = np.exp(np.log(np.maximum(variances, 1e-300)).round(1))
        elif (is_pooled := np.append(False, pooling.changed(table.group_of, n_slots - 1))).any():
            means = np.where(is_pooled, _means(slots, pooling.pooled(values), n_slots), means)
            variances = np.where(is_pooled, self._deviation**2, variances)
        if self.cohort.families is None:
            sizes, figures = n_records, self._between_subjects(slots, n_records, means, variances)
        else:
            sizes = np.bincount(slots[self.cohort.is_real], minlength=n_slots)
            figures = self._within_families(slots, means)
        cells = [
            PortraitCell(levels=levels, size=size, mean=mean, ci_low=low, ci_high=high, pooled=pooled)
            for levels, count, size, (mean, low, high), pooled in zip(
                table.levels,
                n_records[1:],
                sizes[1:].tolist(),
                figures[1:],
                is_pooled[1:].tolist(),
                strict=True,
            )
            if count
        ]
        records = list(map(self._record, table.numbers))
        return Portrait(factors=records, cells=cells, rounded=pooling is None)

    @cached_property
    def _is_risk(self) -> bool:
        null = self.cohort.trait.null
        return null.family.is_binary and not np.ndim(null.target) and self.cohort.families is None

    def _between_subjects(
        self, slots: np.ndarray, sizes: np.ndarray, means: np.ndarray, variances: np.ndarray
    ) -> list[_Figures]:
        n_subjects, present = subjects_in(slots, self.cohort.subjects.individuals), np.maximum(sizes, 1)
        if self._is_risk:
            risks = np.clip(means + self._mean, 0, 1)
            figures = (
                np.array([risks, *groups.wilson_ends(risks, present / self._design_effect)]) - self._mean
            )
        else:
            errors = np.sqrt(self._design_effect * variances / present)
            margins = groups.t_quantile(np.maximum(sizes - 1, 1)) * errors
            figures = np.array([means, means - margins, means + margins])
        shown = set(np.flatnonzero(n_subjects >= FEWEST).tolist())
        return [own if slot in shown else _HIDDEN for slot, own in enumerate(figures.T.tolist())]

    def _within_families(self, slots: np.ndarray, means: np.ndarray) -> list[_Figures]:
        """With the intervals that the model's groups have."""
        matched = pooling_for(self.cohort, [])
        assert isinstance(matched, MatchedPooling)
        margins = (matched.margin(slots == slot) for slot in range(len(means)))
        return [
            _HIDDEN if margin is None else (mean, mean - margin, mean + margin)
            for mean, margin in zip(means.tolist(), margins, strict=True)
        ]


def _means(codes: np.ndarray, values: np.ndarray, n_levels: int = 0) -> np.ndarray:
    return np.bincount(codes, values, n_levels) / np.maximum(np.bincount(codes, minlength=n_levels), 1)
