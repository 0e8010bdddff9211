"""Saddlepoint tails of a weighted sum of residuals, which stay right for rare cases and skewed traits.

With K the sum's cumulant function and K'(t) = S, `w = sqrt(2 (tS - K(t)))` and `v = t sqrt(K''(t))`, the tail
is that of a standard normal at `w + log(v / w) / w`.
"""

from typing import NamedTuple

import numpy as np

from pyfut.tables.compiler import inlined, kernel

_HALF_NODES = 256
_STEP = 0.25
_BANDS, _EXTREMES = 96, 16
_MOST_STEPS = 60


class Cumulants(NamedTuple):
    """The empirical cumulant function and its first three derivatives, at evenly spaced nodes about 0."""

    table: np.ndarray
    step: float
    kurtosis: float

    @classmethod
    def of(cls, residuals: np.ndarray) -> "Cumulants":
        ordered, n = np.sort(residuals), len(residuals)
        ends = min(_EXTREMES, n // 2)
        starts = np.unique(np.r_[:ends, np.linspace(ends, n - ends, _BANDS).astype(int), n - ends : n])
        sizes = np.diff(starts, append=n)
        values = np.add.reduceat(ordered, starts) / sizes
        values -= sizes @ values / n
        values /= np.sqrt(sizes @ values**2 / n) or 1.0
        step = _STEP / max(np.abs(values).max(), 1.0)
        tilted = np.exp(np.outer(step * np.arange(-_HALF_NODES, _HALF_NODES + 1), values)) * (sizes / n)
        total, *raw = (tilted @ np.vander(values, 4, increasing=True)).T
        first, second, third = raw / total
        derivatives = first, np.maximum(second - first**2, 0), third - 3 * first * second + 2 * first**3
        return cls(np.column_stack([np.log(total), *derivatives]), float(step), float(sizes @ values**4 / n))


@inlined
def _empirical(weights: np.ndarray, t: float, cumulants: Cumulants) -> tuple[float, float, float]:
    value = slope = curvature = 0.0
    for weight in weights:
        place = weight * t / cumulants.step
        node = np.rint(min(max(place, -_HALF_NODES), _HALF_NODES))
        row, gap = cumulants.table[np.int64(node) + _HALF_NODES], (place - node) * cumulants.step
        # Beyond the table the function goes on straight.
        near = gap if abs(gap) <= cumulants.step else 0.0
        value += row[0] + gap * row[1] + near * near * (row[2] / 2 + near * row[3] / 6)
        slope += weight * (row[1] + near * (row[2] + near * row[3] / 2))
        curvature += weight * weight * (row[2] + near * row[3])
    return value, slope, curvature


@inlined
def _bernoulli(weights: np.ndarray, t: float, risks: np.ndarray) -> tuple[float, float, float]:
    value = slope = curvature = 0.0
    for subject in range(len(weights)):
        weight, risk = weights[subject], risks[subject]
        exponent = weight * t
        shrunk = np.exp(-abs(exponent))
        case, control = (risk, (1 - risk) * shrunk) if exponent > 0 else (risk * shrunk, 1 - risk)
        tilted = case / (case + control)
        value += np.log(case + control) + max(exponent, 0.0) - exponent * risk
        slope += weight * (tilted - risk)
        curvature += weight * weight * tilted * (1 - tilted)
    return value, slope, curvature


@kernel
def _saddlepoints(
    weights: np.ndarray, sums: np.ndarray, risks: np.ndarray, cumulants: Cumulants, roots: np.ndarray
) -> None:
    for row in range(len(sums)):
        t, low, high, target = min(sums[row], 4.0), 0.0, np.inf, sums[row]
        for _ in range(_MOST_STEPS):
            if len(risks):
                value, slope, curvature = _bernoulli(weights[row], t, risks[row])
            else:
                value, slope, curvature = _empirical(weights[row], t, cumulants)
            roots[row, 0] = np.sqrt(2 * max(t * min(target, slope + 0.01) - value, 0.0))
            roots[row, 1] = t * np.sqrt(max(curvature, 0.0))
            # A sum at the very end of its range has no saddlepoint, and counts as just inside it.
            if abs(slope - target) < 1e-3 or (slope < target and roots[row, 1] < 0.1 * roots[row, 0]):
                break
            low, high = (t, high) if slope < target else (low, t)
            t = min(t + (target - slope) / max(curvature, 1e-12), 3 * t)
            t = t if low < t < high else (low + high) / 2


def saddlepoint_roots(
    weights: np.ndarray, sums: np.ndarray, cumulants: Cumulants, risks: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For each row of weights and its standardised sum: w, and the normal deviate with the same tail.

    The residuals are Bernoulli's, given their `risks`; otherwise they have unit variance and `cumulants`.
    """
    spread = np.sqrt(np.vecdot(weights, weights if risks is None else weights * risks * (1 - risks)))
    roots, given = (
        np.empty((len(sums), 2)),
        np.empty((0, 0)) if risks is None else np.ascontiguousarray(risks),
    )
    _saddlepoints(
        np.ascontiguousarray(weights * (np.sign(sums) / spread)[:, None]),
        np.abs(sums),
        given,
        cumulants,
        roots,
    )
    w, v = np.maximum(roots.T, 1e-3)
    return w, np.sign(sums) * modified_root(w, v)


def modified_root(w: np.ndarray, v: np.ndarray) -> np.ndarray:
    return np.maximum(w + np.clip(np.log(np.maximum(v, 1e-3) / w) / w, -0.5, 0.5), 0)
