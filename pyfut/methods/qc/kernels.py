"""Exact tests of tables with fixed margins."""

import numpy as np

from pyfut.tables.compiler import kernel

_NEGLIGIBLE, _BEYOND_A_FLOAT, _TIE = 1e-18, 1e300, 1 + 1e-9


@kernel
def exact_tails(tables: np.ndarray, p_values: np.ndarray) -> None:
    """Fisher's two-sided test of each row (a, b, c, d): the chance of a table that is no likelier."""
    for row in range(len(tables)):
        total = tail = 1.0
        for side in range(2):
            a, b, c, d = (
                tables[row, side],
                tables[row, 1 - side],
                tables[row, 2 + side],
                tables[row, 3 - side],
            )
            weight = 1.0
            while b > 0 and c > 0 and _NEGLIGIBLE < weight < _BEYOND_A_FLOAT:
                a, d = a + 1, d + 1
                weight *= b * c / (a * d)
                b, c = b - 1, c - 1
                total += weight
                tail += weight if weight <= _TIE else 0.0
        p_values[row] = max(tail / total, 1 / _BEYOND_A_FLOAT)
