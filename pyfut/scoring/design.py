"""Covariates as a matrix of full rank."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyfut.errors import LimitError, ModelError, listing
from pyfut.notices import Note
from pyfut.scoring.columns import Columns, Mixed, crossed, gram, has_many_levels, indicators, joined, mixed

MAX_COLUMNS = 2_000
# R's tolerance: a column with less than this share of its length outside the earlier ones is collinear.
_COLLINEAR = 1e-7
# Sums of squares cannot show so short a rest, nor does a level's column ever leave one.
_NO_SQUARES = 1e-10


@dataclass(frozen=True)
class Design:
    """The covariates of a null model.

    Attributes:
        matrix: The intercept, then centred columns of unit variance.
        basis: Orthogonal columns of unit mean square with the same span, the intercept first. Models are
            fitted on these, so that nearly collinear covariates cost no precision.
        first_alike: For each subject, the first subject with the same covariates.
        notes: What was dropped.
    """

    matrix: Columns
    basis: Columns
    first_alike: np.ndarray
    notes: list[Note]


def is_categorical(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


class _Span:
    """The columns kept so far. Covariates with many levels are never written out in full."""

    def __init__(self, most_plain: int, n_samples: int) -> None:
        self._matrix, self._basis = np.ones((1, most_plain, n_samples)), np.ones((1, most_plain, n_samples))
        self._n_plain, self._n_samples, self._levels = 1, n_samples, list[Columns]()
        # The basis of all up to the latest covariate with many levels, and how many plain columns it holds.
        self._earlier: Columns = self._basis[:, :0]
        self._n_earlier = 0

    @property
    def matrix(self) -> Columns:
        return joined(self._matrix[:, : self._n_plain], *self._levels)

    @property
    def basis(self) -> Columns:
        return joined(self._earlier, self._basis[:, self._n_earlier : self._n_plain])

    def add(self, column: np.ndarray) -> bool:
        """Whether it added anything."""
        rest, basis = column[None, None], self.basis
        for _ in range(2):  # The second pass removes the rounding error of the first.
            rest = rest - (crossed(rest, basis) / self._n_samples) @ basis
        if (length := float(np.sqrt(np.mean(rest**2)))) > _COLLINEAR:
            self._matrix[0, self._n_plain], self._basis[0, self._n_plain] = column, rest[0, 0] / length
            self._n_plain += 1
        return length > _COLLINEAR

    def add_levels(self, columns: Mixed) -> int:
        """How many of them added anything."""
        [shared] = crossed(columns, self.basis) / self._n_samples
        if kept := independent_columns(gram(columns)[0] / self._n_samples - shared @ shared.T):
            self._levels.append(Mixed(columns.matrix[:, kept], columns.inner))
            spanning = joined(self._basis[:, : self._n_plain], *self._levels)
            root = np.linalg.cholesky(gram(spanning) / self._n_samples)
            self._earlier, self._n_earlier = mixed(np.linalg.inv(root), spanning), self._n_plain
        return len(kept)


def independent_columns(products: np.ndarray) -> list[int]:
    """The columns, of which these are the products, that the earlier ones do not span."""
    root, kept = np.zeros_like(products), list[int]()
    for column, row in enumerate(products):
        rest = row - root[: len(kept), column] @ root[: len(kept)]
        if rest[column] > _NO_SQUARES:
            root[len(kept)] = rest / np.sqrt(rest[column])
            kept.append(column)
    return kept


def build_design(covariates: pd.DataFrame, n_samples: int) -> Design:
    """Expand categories, and drop each column that the earlier ones already span."""
    span, rank, notes = _Span(design_size(covariates, n_samples).plain, n_samples), 1, []
    for name, covariate in covariates.items():
        columns, rank_before = _standard_columns(covariate), rank
        rank += span.add_levels(columns) if isinstance(columns, Mixed) else sum(map(span.add, columns[0]))
        if rank == rank_before:
            cause = "collinear with earlier ones" if columns.shape[1] else "constant"
            notes.append(Note(f"The covariate {name!r} is {cause} and was dropped.", "covariate-dropped"))
        elif rank - rank_before < columns.shape[1]:
            text = f"The covariate {name!r} is partly collinear with earlier ones; that part was dropped."
            notes.append(Note(text, "covariate-dropped"))
    if rank > 1 and rank >= n_samples - 1:
        raise ModelError(
            f"The `covariates` need {rank:,} coefficients, too many for {n_samples:,} subjects. "
            "Use fewer covariates, or merge their levels."
        )
    return Design(span.matrix, span.basis, _first_alike(covariates, n_samples), notes)


class Size(NamedTuple):
    """A design's columns at most, and those of them that are written out in full."""

    width: int
    plain: int


def design_size(covariates: pd.DataFrame, n_samples: int) -> Size:
    """Refuses covariates that make no design."""
    width, sparse, categorical = 1, 0, []
    for name, covariate in covariates.items():
        if is_categorical(covariate):
            levels = covariate.nunique()
            # Half is what matched pairs have. Above it, some subjects are alone in their level.
            if levels > max(n_samples / 2, 2):
                raise ModelError(
                    f"The covariate {name!r} has {levels:,} levels among {n_samples:,} subjects. If it is an "
                    "ID, leave it out of `covariates`; if it is a number, remove the text from its column."
                )
            width, sparse = width + levels - 1, sparse + (levels - 1) * has_many_levels(levels, n_samples)
            categorical.append((levels, f"{name!r} has {levels:,} levels"))
        elif np.isfinite(covariate.to_numpy()).all():
            width += 1
        else:
            raise ModelError(f"The covariate {name!r} holds an infinite value. Correct it or leave it empty.")
    if width > MAX_COLUMNS:
        widest = f" ({listing(text for _, text in sorted(categorical, reverse=True))})" if categorical else ""
        raise LimitError(
            f"The `covariates` expand to {width:,} columns{widest}, and the limit is {MAX_COLUMNS:,}. "
            'Use fewer, or adjust the trait elsewhere and pass it with `family="score"`.'
        )
    return Size(width, width - sparse)


def _standard_columns(covariate: pd.Series) -> np.ndarray | Mixed:
    """The columns that the covariate adds, centred and of unit variance; none if it is constant."""
    if is_categorical(covariate):
        _, codes, sizes = np.unique(covariate.cat.codes.to_numpy(), return_inverse=True, return_counts=True)
        shares = sizes[1:, None] / len(codes)
        by_level = (np.eye(len(sizes))[1:] - shares) / np.sqrt(shares * (1 - shares))
        if has_many_levels(len(sizes), len(codes)):
            return Mixed(by_level[None], indicators(codes[None], len(sizes), first=0))
        return by_level.take(codes, axis=1)[None]
    values = covariate.to_numpy(dtype=np.float64)
    if (spread := np.ptp(values)) <= 1e-14 * np.abs(values).max():
        return np.empty((1, 0, len(values)))
    column = (values - values.min()) / spread
    column -= column.mean()
    return column[None, None] / np.sqrt(np.mean(column**2))


def _first_alike(covariates: pd.DataFrame, n_samples: int) -> np.ndarray:
    pattern = np.zeros(n_samples, dtype=np.int64)
    for _, covariate in covariates.items():
        codes, levels = pd.factorize(covariate)
        pattern = pd.factorize(pattern * len(levels) + codes)[0]
    return np.unique(pattern, return_index=True)[1][pattern]


def orthonormal(rows: np.ndarray) -> np.ndarray:
    """Rows of unit length with the same span, less any direction that next to nothing lies in."""
    _, sizes, basis = np.linalg.svd(rows, full_matrices=False)
    return basis[sizes > 1e-5 * sizes[0]]
