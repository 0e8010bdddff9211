"""Columns of many regressions, as (tests, columns, subjects), stored so that a factor's levels cost little.

A plain array is such columns. The other kinds stand for one, in time and memory that do not grow with the
number of levels. Every kind has a `shape` and takes `coefficients @ columns`. A first axis of length 1 serves
every test.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, combinations_with_replacement, groupby, pairwise
from typing import TypeAlias

import numpy as np

from pyfut.study import blocks
from pyfut.tables.compiler import kernel

# With no more levels than two markers have cells, or so few values, BLAS is quicker on a plain array.
_FEW_LEVELS, _FEW_VALUES = 9, 40_000
# Larger arrays are not copied for the sake of making one of several.
_MOST_COPIED = 1_500_000


@dataclass(frozen=True, eq=False)
class Sparse:
    """Each subject has a few `values`, in the columns at `places`. Both are (tests, few, subjects)."""

    values: np.ndarray
    places: np.ndarray
    width: int
    __array_ufunc__ = None

    @property
    def shape(self) -> tuple[int, int, int]:
        return max(len(self.values), len(self.places)), self.width, self.values.shape[2]

    def __rmatmul__(self, coefficients: np.ndarray) -> np.ndarray:
        sums = np.zeros((max(len(coefficients), self.shape[0]), coefficients.shape[1], self.shape[2]))
        for test, own in enumerate(sums):
            for values, places in zip(_at(self.values, test), _at(self.places, test), strict=True):
                own += _at(coefficients, test).take(places, axis=1) * values
        return sums


@dataclass(frozen=True, eq=False)
class Joined:
    """The columns of each part in turn."""

    parts: Sequence["Columns"]
    __array_ufunc__ = None

    @cached_property
    def spans(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise([0, *accumulate(part.shape[1] for part in self.parts)])]

    @cached_property
    def shape(self) -> tuple[int, int, int]:
        return max(part.shape[0] for part in self.parts), self.spans[-1].stop, self.parts[0].shape[2]

    def __rmatmul__(self, coefficients: np.ndarray) -> np.ndarray:
        sums = np.zeros((max(len(coefficients), self.shape[0]), coefficients.shape[1], self.shape[2]))
        for part, span in zip(self.parts, self.spans, strict=True):
            sums += coefficients[..., span] @ part
        return sums


@dataclass(frozen=True, eq=False)
class Mixed:
    """`matrix @ inner`, not multiplied out."""

    matrix: np.ndarray
    inner: "Columns"
    __array_ufunc__ = None

    @property
    def shape(self) -> tuple[int, int, int]:
        return max(len(self.matrix), self.inner.shape[0]), self.matrix.shape[1], self.inner.shape[2]

    def __rmatmul__(self, coefficients: np.ndarray) -> np.ndarray:
        return (coefficients @ self.matrix) @ self.inner


Columns: TypeAlias = np.ndarray | Sparse | Joined | Mixed


def has_many_levels(n_levels: int, n_subjects: int) -> bool:
    return n_levels > _FEW_LEVELS and n_levels * n_subjects > _FEW_VALUES


def indicators(codes: np.ndarray, n_levels: int, first: int = 1) -> np.ndarray | Sparse:
    """A column for each level from the `first` on. `codes` is (tests, subjects)."""
    if not has_many_levels(n_levels, codes.shape[1]):
        return (codes[:, None] == np.arange(first, n_levels)[:, None]).astype(float)
    places = codes[:, None].astype(np.int32) - first
    return Sparse((places >= 0).astype(float), np.maximum(places, 0), n_levels - first)


def but_first(columns: np.ndarray | Sparse) -> np.ndarray | Sparse:
    """One regression's columns of non-negative values, without the empty ones and the first of the others."""
    kept = np.flatnonzero(crossed(columns, np.ones((1, 1, columns.shape[2]))))[1:]
    if isinstance(columns, np.ndarray) or not len(kept):
        return columns[:, kept] if isinstance(columns, np.ndarray) else columns.values[:, :0]
    place_of = np.full(columns.width, -1, np.int32)
    place_of[kept] = np.arange(len(kept))
    places = place_of[columns.places]
    return Sparse(columns.values * (places >= 0), np.maximum(places, 0), len(kept))


def products(first: np.ndarray | Sparse, second: np.ndarray | Sparse) -> np.ndarray | Sparse:
    """Every column of `first` times every column of `second`."""
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return _flat(first[:, :, None] * second[:, None])
    first, second = _sparse(first), _sparse(second)
    return Sparse(
        _flat(first.values[:, :, None] * second.values[:, None]),
        _flat(first.places[:, :, None] * second.width + second.places[:, None]),
        first.width * second.width,
    )


def _flat(table: np.ndarray) -> np.ndarray:
    return table.reshape(len(table), table.shape[1] * table.shape[2], table.shape[3])


def _sparse(columns: np.ndarray | Sparse) -> Sparse:
    if isinstance(columns, Sparse):
        return columns
    width = columns.shape[1]
    return Sparse(columns, np.arange(width, dtype=np.int32)[None, :, None], width)


def joined(*given: Columns) -> Columns:
    """Small arrays become one."""
    parts = [part for one in given for part in (one.parts if isinstance(one, Joined) else [one])]
    parts = [part for part in parts if part.shape[1]] or parts[:1]
    n_tests, merged = max(part.shape[0] for part in parts), list[Columns]()

    def is_small(part: Columns) -> bool:
        return isinstance(part, np.ndarray) and n_tests * part[0].size <= _MOST_COPIED

    for are_small, run in groupby(parts, is_small):
        some: list = list(run)
        merged += [_stacked(some)] if are_small and len(some) > 1 else some
    return merged[0] if len(merged) == 1 else Joined(merged)


def _stacked(arrays: Sequence[np.ndarray]) -> np.ndarray:
    n_tests = max(map(len, arrays))
    whole = [
        one if len(one) == n_tests else np.broadcast_to(one, (n_tests, *one.shape[1:])) for one in arrays
    ]
    return np.concatenate(whole, axis=1)


def mixed(matrix: np.ndarray, columns: Columns) -> Columns:
    """`matrix @ columns`, multiplied out if that takes little room."""
    if isinstance(columns, np.ndarray) and columns.size <= _MOST_COPIED:
        return matrix @ columns
    return Mixed(matrix, columns)


def less(columns: Columns, slopes: np.ndarray, others: Columns) -> Columns:
    """`columns - slopes @ others`."""
    if isinstance(columns, np.ndarray) and columns.size <= _MOST_COPIED:
        return columns - slopes @ others
    same = np.broadcast_to(np.eye(columns.shape[1]), (len(slopes), columns.shape[1], columns.shape[1]))
    return Mixed(np.concatenate([same, -slopes], axis=2), Joined([columns, others]))


def dense(columns: Columns) -> np.ndarray:
    """As a plain array, for code that takes nothing else."""
    if isinstance(columns, np.ndarray):
        return columns
    whole, each = np.empty(columns.shape), np.eye(columns.shape[1])[None]
    for part in blocks(columns.shape[1], columns.shape[0] * columns.shape[2]):
        whole[:, part] = each[:, part] @ columns
    return whole


def mapped(function: Callable[[np.ndarray], np.ndarray], columns: Columns) -> np.ndarray:
    """A linear function of each column, which takes plain arrays."""
    if isinstance(columns, np.ndarray):
        return function(np.require(columns, float, ["C", "W"]))
    if isinstance(columns, Mixed):
        return columns.matrix @ mapped(function, columns.inner)
    if isinstance(columns, Joined):
        return _stacked([mapped(function, part) for part in columns.parts])
    each, parts = np.eye(columns.width)[None], blocks(columns.width, columns.shape[0] * columns.shape[2])
    return _stacked([function(each[:, part] @ columns) for part in parts])


def as_matrix(columns: Columns) -> np.ndarray:
    """Those of one regression, as (subjects, columns)."""
    return dense(columns)[0].T


def of_tests(columns: Columns, tests: np.ndarray) -> Columns:
    def rows(values: np.ndarray) -> np.ndarray:
        return values[tests] if len(values) > 1 else values

    if isinstance(columns, Sparse):
        return Sparse(rows(columns.values), rows(columns.places), columns.width)
    if isinstance(columns, Joined):
        return Joined([of_tests(part, tests) for part in columns.parts])
    if isinstance(columns, Mixed):
        return Mixed(rows(columns.matrix), of_tests(columns.inner, tests))
    return rows(columns)


def gram(columns: Columns, weights: np.ndarray | None = None) -> np.ndarray:
    """`crossed(columns, columns, weights)`, with each pair of parts taken once."""
    if isinstance(columns, Mixed):
        return columns.matrix @ gram(columns.inner, weights) @ columns.matrix.mT
    if not isinstance(columns, Joined):
        return crossed(columns, columns, weights)
    sums = np.empty((_n_tests(weights, columns), columns.shape[1], columns.shape[1]))
    parts = enumerate(zip(columns.parts, columns.spans, strict=True))
    for (one, (first, rows)), (other, (second, across)) in combinations_with_replacement(parts, 2):
        block = gram(first, weights) if one == other else crossed(first, second, weights)
        sums[:, rows, across], sums[:, across, rows] = block, block.mT
    return sums


def crossed(first: Columns, second: Columns, weights: np.ndarray | None = None) -> np.ndarray:
    """`first * weights @ second.mT`, with `weights` by test and subject."""
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        if weights is None:
            return first @ second.mT
        if first.shape[1] > second.shape[1]:
            return crossed(second, first, weights).mT
        parts = blocks(first.shape[2], _n_tests(weights, first) * first.shape[1])
        return sum((first[..., at] * weights[:, None, at]) @ second[..., at].mT for at in parts)  # type: ignore[return-value]
    if isinstance(first, Mixed):
        return first.matrix @ crossed(first.inner, second, weights)
    if isinstance(first, Joined):
        return _stacked([crossed(part, second, weights) for part in first.parts])
    if isinstance(first, np.ndarray) or isinstance(second, Mixed | Joined):
        return crossed(second, first, weights).mT
    sums = np.zeros((_n_tests(weights, first, second), second.shape[1], first.width))
    for test, own in enumerate(sums):
        for values, places in zip(_at(first.values, test), _at(first.places, test), strict=True):
            weighted = values if weights is None else values * _at(weights, test)
            if isinstance(second, np.ndarray):
                _add_up(weighted, places, _at(second, test), own)
                continue
            for others, rows in zip(_at(second.values, test), _at(second.places, test), strict=True):
                _add_up(weighted, rows * first.width + places, others[None], own.reshape(1, -1))
    return sums.mT


def _n_tests(weights: np.ndarray | None, *columns: Columns) -> int:
    return max(1 if weights is None else len(weights), *(one.shape[0] for one in columns))


def _at(values: np.ndarray, test: int) -> np.ndarray:
    return values[test if len(values) > 1 else 0]


def _add_up(values: np.ndarray, places: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> None:
    """One kind of argument, so that the kernel is compiled once."""
    _add_by_place(
        np.require(values, float, ["C", "W"]),
        places.astype(np.uint32),
        np.require(rows, float, ["C", "W"]),
        sums,
    )


@kernel
def _add_by_place(values: np.ndarray, places: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(rows)):
        for subject in range(len(values)):
            sums[row, places[subject]] += values[subject] * rows[row, subject]
