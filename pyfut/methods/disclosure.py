"""The figures of a result that are weighted sums of the trait, which its pooling must allow for."""

from collections.abc import Sequence

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.cohort.factors import Factors
from pyfut.results.groups import cell_numbers
from pyfut.results.pooling import Pooling
from pyfut.results.records import Pair


def pooling_of(
    cohort: Cohort,
    numbers: Sequence[int],
    tables: Sequence[np.ndarray] = (),
    contrasts: Sequence[np.ndarray] = (),
) -> Pooling:
    """Of a model's `tables` and `contrasts`, and of the cells of its first two factors.

    Scores may add up to 0 within an exposure's levels, so those sums count as known.
    """
    factors = cohort.factors
    exposures = factors.codes([number for number in numbers if not factors.is_marker(number)])
    tables = [*exposures.astype(int), *tables, cell_numbers(factors.codes(numbers[:2]))]
    return Pooling(cohort.subjects.individuals, contrasts, tables)


def pair_contrasts(factors: Factors, numbers: Sequence[int], pairs: Sequence[Pair]) -> list[np.ndarray]:
    """Of the pairs among a model's factors: the product, the contrast tested, and each effect."""
    number_of, contrasts = {factors.name(number): number for number in numbers}, []
    for pair in (pair for pair in pairs if number_of.keys() >= set(pair.factors)):
        own = [number_of[name] for name in pair.factors]
        cells, sizes = tuple(factors.codes(own).astype(int)), np.zeros(list(map(factors.n_levels, own)))
        np.add.at(sizes, cells, 1)
        tables = [np.multiply(*np.indices(sizes.shape))]
        tables += [np.array(pair.weights)] if pair.weights and pair.test == "carriers" else []
        tables = [_beyond_margins(table, sizes) for table in tables]
        for corners in filter(None, (pair.corners, pair.additive_corners)):
            tables.append(np.zeros(sizes.shape))
            tables[-1][np.ix_(*corners)] = [[1, -1], [-1, 1]] / np.maximum(sizes[np.ix_(*corners)], 1)
        contrasts += [table[cells] for table in tables]
    return contrasts


def _beyond_margins(table: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    levels = np.hstack(
        [np.eye(size)[at.ravel()] for size, at in zip(sizes.shape, np.indices(sizes.shape), strict=True)]
    )
    roots = np.sqrt(sizes.ravel())
    fitted = levels @ np.linalg.lstsq(levels * roots[:, None], table.ravel() * roots)[0]
    return (table - fitted.reshape(table.shape)).round(9)
