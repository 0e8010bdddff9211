"""LAPACK's and BLAS's routines for one triangle of a symmetric matrix, in single precision.

They are SciPy's, called directly because its Python wrappers hold the GIL. A triangle is the upper one of a
C-ordered array, which Fortran sees as the lower.
"""

import ctypes
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address


def _call(library: str, name: str, *arguments: str | int | float | np.ndarray) -> None:
    """Fortran takes the address of everything."""
    kinds: dict[type, Any] = {str: "S1", int: np.int32, float: np.float32}
    held = [one if isinstance(one, np.ndarray) else np.array(one, kinds[type(one)]) for one in arguments]
    assert all(one.flags.c_contiguous and one.itemsize <= 4 for one in held)
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(held))(address)(*(one.ctypes.data for one in held))


def factor(matrix: np.ndarray) -> bool:
    """Replace the triangle by its Cholesky factor R, where the matrix is R'R; False if there is none."""
    failure = np.zeros((), np.int32)
    _call("lapack", "spotrf", "L", len(matrix), matrix, len(matrix), failure)
    return not failure


def inverse(root: np.ndarray) -> np.ndarray:
    """The triangle of the factored matrix's inverse, with zeros in the other."""
    triangle = np.triu(root)
    _call("lapack", "spotri", "L", len(root), triangle, len(root), np.zeros((), np.int32))
    return triangle


def trace_with(triangle: np.ndarray, matrix: np.ndarray) -> float:
    """Of the product of two symmetric matrices, the first as `inverse` gives it."""
    return float(2 * np.vecdot(triangle, matrix).sum(dtype=float) - triangle.diagonal() @ matrix.diagonal())


def divided(rows: np.ndarray, root: np.ndarray, transposed: bool = False) -> np.ndarray:
    """The rows times the inverse of R, or of its transpose."""
    rows, size = np.array(rows, np.float32, order="C"), len(root)
    _call(
        "blas",
        "strsm",
        "L",
        "L",
        "T" if transposed else "N",
        "N",
        size,
        len(rows),
        1.0,
        root,
        size,
        rows,
        size,
    )
    return rows


def add_products(matrix: np.ndarray, weight: float, rows: np.ndarray) -> None:
    """Add `weight * rows.T @ rows` to the triangle."""
    size = len(matrix)
    _call("blas", "ssyrk", "L", "N", size, len(rows), float(weight), rows, size, 1.0, matrix, size)


def add_multiple(matrix: np.ndarray, weight: float, other: np.ndarray) -> None:
    _call("blas", "saxpy", matrix.size, float(weight), other, 1, matrix, 1)
