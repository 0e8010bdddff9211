"""Covariates as a matrix of full rank."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyfut.errors import LimitError, ModelError, listing
from pyfut.notices import Note

MAX_COLUMNS = 2_000
# R's tolerance: a column with less than this share of its length outside the earlier ones is collinear.
_COLLINEAR = 1e-7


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

    matrix: np.ndarray
    basis: np.ndarray
    first_alike: np.ndarray
    notes: list[Note]


def is_categorical(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def build_design(covariates: pd.DataFrame, n_samples: int) -> Design:
    """Expand categories, and drop each column that the earlier ones already span."""
    width = _checked_width(covariates, n_samples)
    matrix, basis = np.ones((width, n_samples)), np.ones((width, n_samples))
    rank, notes = 1, []
    for name, covariate in covariates.items():
        columns, rank_before = _standard_columns(covariate), rank
        for column in columns:
            rest = column
            for _ in range(2):  # The second pass removes the rounding error of the first.
                rest = rest - (basis[:rank] @ rest / n_samples) @ basis[:rank]
            length = np.sqrt(np.mean(rest**2))
            if length > _COLLINEAR:
                matrix[rank], basis[rank] = column, rest / length
                rank += 1
        if rank == rank_before:
            cause = "collinear with earlier ones" if len(columns) else "constant"
            notes.append(Note(f"The covariate {name!r} is {cause} and was dropped.", "covariate-dropped"))
        elif rank - rank_before < len(columns):
            text = f"The covariate {name!r} is partly collinear with earlier ones; that part was dropped."
            notes.append(Note(text, "covariate-dropped"))
    if rank > 1 and rank >= n_samples - 1:
        raise ModelError(
            f"The `covariates` need {rank:,} coefficients, too many for {n_samples:,} subjects. "
            "Use fewer covariates, or merge their levels."
        )
    return Design(matrix[:rank].T.copy(), basis[:rank].T, _first_alike(covariates, n_samples), notes)


def _checked_width(covariates: pd.DataFrame, n_samples: int) -> int:
    width, categorical = 1, []
    for name, covariate in covariates.items():
        if is_categorical(covariate):
            levels = covariate.nunique()
            # Half is what matched pairs have. Above it, some subjects are alone in their level.
            if levels > max(n_samples / 2, 2):
                raise ModelError(
                    f"The covariate {name!r} has {levels:,} levels among {n_samples:,} subjects. If it is an "
                    "ID, leave it out of `covariates`; if it is a number, remove the text from its column."
                )
            width += levels - 1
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
    return width


def _standard_columns(covariate: pd.Series) -> np.ndarray:
    """One row per column that the covariate adds; none if it is constant."""
    if is_categorical(covariate):
        codes = covariate.cat.codes.to_numpy()
        columns = (codes == np.unique(codes)[1:, None]).astype(np.float64)
    else:
        values = covariate.to_numpy(dtype=np.float64)
        spread = np.ptp(values)
        if spread <= 1e-14 * np.abs(values).max():
            return np.empty((0, len(values)))
        columns = (values[None, :] - values.min()) / spread
    columns -= columns.mean(axis=1, keepdims=True)
    return columns / np.sqrt(np.mean(columns**2, axis=1, keepdims=True))


def _first_alike(covariates: pd.DataFrame, n_samples: int) -> np.ndarray:
    pattern = np.zeros(n_samples, dtype=np.int64)
    for _, covariate in covariates.items():
        codes, levels = pd.factorize(covariate.array)
        pattern = pd.factorize(pattern * len(levels) + codes)[0]
    return np.unique(pattern, return_index=True)[1][pattern]


def orthonormal(rows: np.ndarray) -> np.ndarray:
    """Rows of unit length with the same span, less any direction that next to nothing lies in."""
    _, sizes, basis = np.linalg.svd(rows, full_matrices=False)
    return basis[sizes > 1e-5 * sizes[0]]
