"""The scan's fitted model: the loci and the interactions that it found."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from math import prod
from typing import NamedTuple

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.methods.disclosure import pooling_of
from pyfut.methods.scan.result import ModelTerm
from pyfut.results import groups
from pyfut.results.pooling import Pooling
from pyfut.results.records import Group

_MOST_GROUPS = 81


class FittedModel(NamedTuple):
    """The first interaction's factors come first, and then the loci and the other interactions' factors."""

    numbers: list[int]
    terms: list[ModelTerm]
    groups: list[Group]
    pair_cells: list[Group]
    r_squared: float
    pooling: Pooling


def fit_model(
    cohort: Cohort, loci: list[int], pairs: list[list[int]], reported: Callable[[list[int]], list[np.ndarray]]
) -> FittedModel:
    """Least squares on the null model's residuals: each factor's levels, and each pair's cells.

    The `pairs` may be triples. `reported` gives the contrasts of some factors that the result holds besides.
    """
    factors, null = cohort.factors, cohort.trait.null
    numbers = list(dict.fromkeys([*chain(*pairs[:1]), *loci, *chain(*pairs)]))
    terms = [*([number] for number in numbers), *pairs]
    codes = dict(zip(numbers, factors.codes(numbers), strict=True))
    shapes = [tuple(map(factors.n_levels, term)) for term in terms]
    cell_of = [
        np.ravel_multi_index([codes[number] for number in term], shape)
        for term, shape in zip(terms, shapes, strict=True)
    ]
    leading = pairs[0] if pairs else numbers[:2]
    grouped = numbers if prod(map(factors.n_levels, numbers)) <= _MOST_GROUPS else leading
    levels, residuals = factors.codes(grouped), null.residuals
    pooling = pooling_of(cohort, numbers, [*cell_of[::-1], groups.cell_numbers(levels)], reported(numbers))
    tables = _least_squares(cell_of, shapes, pooling.pooled(residuals))
    predicted = np.sum([table[cells] for table, cells in zip(tables, cell_of, strict=True)], axis=0)

    cells = groups.cells(cohort.null, pooling, list(map(factors.record, grouped)), levels, shown=residuals)
    if grouped == numbers and len(numbers) > len(terms[-1]):
        # The sum of the terms is steadier than a cell's mean.
        examples = np.unique(groups.cell_numbers(levels), return_index=True)[1]
        cells = [
            replace(cell, prediction=float(value))
            for cell, value in zip(cells, predicted[examples], strict=True)
        ]
    records = [
        ModelTerm(factors=list(map(factors.name, term)), effects=table.tolist())
        for term, table in zip(terms, tables, strict=True)
    ]
    first = numbers[:2]
    pair_cells = groups.cells(null, pooling, list(map(factors.record, first)), levels[:2], shown=residuals)
    return FittedModel(numbers, records, cells, pair_cells, groups.explained(residuals, predicted), pooling)


def _least_squares(
    cell_of: list[np.ndarray], shapes: list[tuple[int, ...]], residuals: np.ndarray
) -> list[np.ndarray]:
    """Each term's effects, which average 0. What the levels can explain is left to them."""
    sizes = list(map(prod, shapes))
    crossed = [
        [
            np.bincount(one * size + other, minlength=rows * size).reshape(rows, size)
            for other, size in zip(cell_of, sizes, strict=True)
        ]
        for one, rows in zip(cell_of, sizes, strict=True)
    ]
    sums = np.concatenate(
        [
            np.bincount(cells, residuals - residuals.mean(), size)
            for cells, size in zip(cell_of, sizes, strict=True)
        ]
    )
    # A cell is drawn towards its levels by one subject, so that an empty one is their sum.
    ridge = np.repeat([1e-6 if len(shape) == 1 else 1.0 for shape in shapes], sizes)
    tables = np.split(np.linalg.solve(np.block(crossed) + np.diag(ridge), sums), np.cumsum(sizes)[:-1])
    return [table - table[cells].mean() for table, cells in zip(tables, cell_of, strict=True)]
