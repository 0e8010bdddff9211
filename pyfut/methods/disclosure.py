"""The figures of a result that are weighted sums of the trait, which its pooling must allow for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.cohort.factors import Factors
from pyfut.results.groups import cell_numbers
from pyfut.results.pooling import FEWEST, Pooling, subjects_in
from pyfut.results.records import Pair

Term = TypeVar("Term", bound=Pair)
_MOST_LEVELS = 100
_WEIGHT_STEPS = 4
# Of some levels and some groups, as a squared canonical correlation. Three subjects among five have 0.6.
_NEARLY_THE_SAME = 0.5


def pooling_of(
    cohort: Cohort,
    numbers: Sequence[int],
    tables: Sequence[np.ndarray] = (),
    contrasts: Sequence[np.ndarray] = (),
) -> Pooling:
    """Of a model's `tables` and `contrasts`, and of the cells of its first two factors.

    Scores may add up to 0 within an exposure's levels, so those sums count as known. So do those of a
    covariate's levels, where they are nearly some groups, since the difference could be one subject.
    """
    factors = cohort.factors
    exposures = factors.codes([number for number in numbers if not factors.is_marker(number)])
    tables = [*tables, cell_numbers(factors.codes(numbers[:2]))]
    alike = [codes for codes in cohort.trait.levels if any(_are_alike(codes, table) for table in tables)]
    known = [codes.astype(int) for codes in (*exposures, *alike)]
    return pooling_for(cohort, contrasts, [*known, *tables])


def pooling_for(
    cohort: Cohort, contrasts: Sequence[np.ndarray], tables: Sequence[np.ndarray] = ()
) -> Pooling:
    if cohort.families is None:
        return Pooling(cohort.subjects.individuals, contrasts, tables)
    return cohort.families.pooling(contrasts, tables)


def _are_alike(levels: np.ndarray, group_of: np.ndarray) -> bool:
    if not 1 < (n_levels := int(levels.max()) + 1) <= _MOST_LEVELS:
        return False
    counts = np.bincount((group_of + 1) * n_levels + levels, minlength=(group_of.max() + 2) * n_levels)
    counts = counts.reshape(-1, n_levels)
    scaled = counts / np.sqrt(np.maximum(np.outer(counts.sum(axis=1), counts.sum(axis=0)), 1))
    return bool(np.linalg.eigvalsh(scaled.T @ scaled)[-2] >= _NEARLY_THE_SAME)


def discreet(cohort: Cohort, numbers: np.ndarray, pair: Term) -> Term:
    """The pair's record, without what would be the trait in a cell of one or two subjects."""
    individuals, (cells, sizes) = cohort.subjects.individuals, _cells(cohort.factors, numbers)
    cell_of = np.ravel_multi_index(cells, sizes.shape)
    is_large = np.zeros(sizes.shape, bool)
    telling = (
        cell_of + 1 if cohort.families is None else (cell_of + 1) * cohort.families.matching.is_apart(cell_of)
    )
    is_large[cells] = np.pad(subjects_in(telling, individuals), (0, sizes.size))[cell_of + 1] >= FEWEST
    if is_large[cells].all():
        return pair
    product = _beyond_margins(np.indices(sizes.shape).prod(axis=0), sizes)[cells]
    if product.any() and pooling_for(cohort, [product]).changes(product):
        pair = replace(pair, product=None, product_std_error=None)
    if pair.test == "cells":
        # Its weights are the cells' own effects. Exact ones would undo the pooling of a small cell.
        weights = _beyond_margins(np.array(pair.weights), sizes * is_large) * is_large
        steps = np.rint(_WEIGHT_STEPS * weights / (np.abs(weights).max() or 1))
        pair = replace(pair, weights=(steps / _WEIGHT_STEPS + 0.0).tolist())
    return pair


def _cells(factors: Factors, pair: Sequence[int] | np.ndarray) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
    """Each record's row and column, and each cell's size."""
    cells, sizes = tuple(factors.codes(pair).astype(int)), np.zeros(list(map(factors.n_levels, pair)))
    np.add.at(sizes, cells, 1)
    return cells, sizes


def pair_contrasts(factors: Factors, numbers: Sequence[int], pairs: Sequence[Pair]) -> list[np.ndarray]:
    """Of the pairs among a model's factors: the product, the contrast tested, and each effect."""
    number_of, contrasts = {factors.name(number): number for number in numbers}, []
    for pair in (pair for pair in pairs if number_of.keys() >= set(pair.factors)):
        cells, sizes = _cells(factors, [number_of[name] for name in pair.factors])
        tables = [np.indices(sizes.shape).prod(axis=0)]
        if pair.weights and (pair.test not in ("trend", "cells") or pair.contributions):
            tables.append(np.array(pair.weights))
        tables = [_beyond_margins(table, sizes) for table in tables]
        for corners in filter(None, (pair.corners, pair.additive_corners)):
            tables.append(np.zeros(sizes.shape))
            signs = (-1) ** np.indices([2] * sizes.ndim).sum(axis=0)
            tables[-1][np.ix_(*corners)] = signs / np.maximum(sizes[np.ix_(*corners)], 1)
        contrasts += [table[cells] for table in tables]
    return contrasts


def _beyond_margins(table: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    cells = np.indices(sizes.shape).reshape(sizes.ndim, -1)
    margins = [cell_numbers(np.delete(cells, at, axis=0)) for at in range(sizes.ndim)][::-1]
    levels = np.hstack([np.eye(margin.max() + 1)[margin] for margin in margins])
    roots = np.sqrt(sizes.ravel())
    fitted = levels @ np.linalg.lstsq(levels * roots[:, None], table.ravel() * roots)[0]
    return (table - fitted.reshape(table.shape)).round(9)
