"""Quick forms of the three tests of every pair of sets, by which the exact ones take their turn."""

from typing import NamedTuple

import numpy as np

from pyfut.execution import Runner, check_cancelled
from pyfut.inference.set_sides import Side, standardised
from pyfut.inference.set_tests import SET_SHARES
from pyfut.inference.single_markers import best_few
from pyfut.inference.tails import log_p_values
from pyfut.methods.scan.sets.plan import SetPlan

_BLOCK_VALUES = 4_000_000
_KEPT = 5_000
_TAG_R_SQUARED = 0.9
# Added to each marker's variance, so that two rare alleles in one outlier do not lead.
_DAMPING = 0.01
_LOG_P, _NEAR = 2, 3


class Sketch(NamedTuple):
    """Some sides. `tags` and `components` are stacked, and each side's run begins at its start."""

    tags: np.ndarray
    tag_starts: np.ndarray
    components: np.ndarray
    component_starts: np.ndarray
    burdens: np.ndarray
    leverages: np.ndarray
    dimensions: np.ndarray

    @classmethod
    def of(cls, plan: SetPlan, block: np.ndarray) -> "Sketch":
        sides = [Side.of(plan.cohort, plan.members[place]) for place in block]
        tags, components = [_tags(side.rows) for side in sides], [side.components for side in sides]
        spreads = [((rows @ rows.T / rows.shape[1]) ** 2).sum() for rows in components]
        return cls(
            np.vstack(tags),
            np.cumsum([0, *map(len, tags)]),
            np.vstack(components),
            np.cumsum([0, *map(len, components)]),
            np.array([side.burden for side in sides]),
            np.array([side.leverages for side in sides]),
            1 / np.maximum(spreads, 1e-3),
        )


def _tags(rows: np.ndarray) -> np.ndarray:
    """The rows that no earlier one nearly repeats."""
    unit, is_tag = standardised(rows), np.ones(len(rows), bool)
    for row, repeats in enumerate((unit @ unit.T / rows.shape[1]) ** 2 >= _TAG_R_SQUARED):
        is_tag[row + 1 :] &= ~(repeats[row + 1 :] & is_tag[row])
    return rows[is_tag] / np.sqrt(rows[is_tag].var(axis=1, keepdims=True) + _DAMPING)


def quick_log_p(own: Sketch, at: int, others: Sketch, start: int, scores: np.ndarray) -> np.ndarray:
    """By test, of one side with each of the others from `start` on. The scores have unit length."""

    def squares(stack: np.ndarray, starts: np.ndarray, theirs: np.ndarray, first: int) -> np.ndarray:
        return ((stack[starts[at] : starts[at + 1]] * scores) @ theirs[first:].T) ** 2

    tags, components = others.tag_starts[start:], others.component_starts[start:]
    best = squares(own.tags, own.tag_starts, others.tags, tags[0]).max(axis=0)
    best = np.maximum.reduceat(best, tags[:-1] - tags[0])
    total = squares(own.components, own.component_starts, others.components, components[0]).sum(axis=0)
    total = np.add.reduceat(total, components[:-1] - components[0])
    expected = others.leverages[start:] @ (own.leverages[at] * scores**2)
    df = own.dimensions[at] * others.dimensions[start:]
    return np.array(
        [
            log_p_values(df * total / np.maximum(expected, 1e-9), df),
            log_p_values((others.burdens[start:] @ (own.burdens[at] * scores)).astype(float) ** 2, 1),
            log_p_values(best.astype(float), 1) + np.log(np.diff(own.tag_starts)[at] * np.diff(tags)),
        ]
    )


def _between(shared: tuple[SetPlan, np.ndarray], firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    (plan, scores), found = shared, []
    others = Sketch.of(plan, seconds)
    own = others if firsts[0] == seconds[0] else Sketch.of(plan, firsts)
    for at, first in enumerate(firsts):
        check_cancelled()
        if len(later := seconds[seconds > first]):
            log_p = quick_log_p(own, at, others, len(seconds) - len(later), scores)
            log_p = (log_p - np.log(SET_SHARES)[:, None]).min(axis=0)
            rows = np.column_stack([np.full(len(later), first), later, log_p, plan.are_near(first, later)])
            found.append(rows[plan.is_paired(first, later)])
    return _leading(found)


def _leading(parts: list[np.ndarray]) -> np.ndarray:
    rows = np.concatenate([np.empty((0, _NEAR + 1)), *parts])
    groups = (rows[rows[:, _NEAR] == is_near] for is_near in (0, 1))
    return np.vstack([group[best_few(-group[:, _LOG_P], _KEPT)] for group in groups])


def promising_set_pairs(plan: SetPlan, scores: np.ndarray, threads: int | None) -> list[np.ndarray]:
    """The pairs of sides that the map keeps apart, and those that it links, each most promising first."""
    sizes = np.array(list(map(len, plan.members)))
    labels = (np.cumsum(sizes) - sizes) * len(scores) // _BLOCK_VALUES
    blocks = np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(labels)) + 1)
    chunks = [
        (float(sizes[leading].sum() * sizes[seconds].sum()), (leading, seconds))
        for at, firsts in enumerate(blocks)
        if len(leading := firsts[firsts < plan.n_leading])
        for seconds in blocks[at:]
    ]
    shared = plan, (scores / (np.linalg.norm(scores) or 1)).astype(np.float32)
    with Runner(threads) as runner:
        total = sum(work for work, _ in chunks)
        rows = runner.reduce(
            "scanning sets", _between, shared, chunks, total, _leading, forecast=plan.forecast
        )
    return [rows[rows[:, _NEAR] == is_near, :_LOG_P].astype(np.int64) for is_near in (0, 1)]
