"""The pairs that could interact, judged by the kernel's quick statistics."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from math import log
from typing import NamedTuple

import numpy as np

from pyfut.cohort.factors import Factors
from pyfut.execution import Runner
from pyfut.inference.linkage import r_squared, unit_rows
from pyfut.inference.single_markers import best_few, chi_squares, genotype_sums
from pyfut.inference.tails import log_p_values
from pyfut.methods.scan.joint_search import of_any_scores
from pyfut.methods.scan.kernels import INTERACTION, JOINT, PRODUCT
from pyfut.methods.scan.plan import PairCounts, Plan
from pyfut.methods.scan.search import LINKED, Scan, first_of_each, pairs_of, shortlist
from pyfut.scoring.draws import Draws
from pyfut.scoring.joint.components import evened, standardised
from pyfut.scoring.joint.model import parts_of
from pyfut.scoring.null_model import NullModel
from pyfut.tables.packing import CountedScores

# The exact statistic seldom exceeds the screen's by more than this factor.
_SLACK = 1.25
# The most of the error rate that the product and the cells get, their overlap included.
_PRODUCT_SHARE, _CELLS_SHARE = 0.85, 0.65
_FARTHEST = 5
# The screen is complete down to where chance would give this many peaks.
DEEPEST = 32
ALL_PAIRS_TESTED = 500
_MOST_PAIRED, _MOST_EXPOSED = 16, 5_000


class Shortlist(NamedTuple):
    """Pairs, most promising first. `log_p` is about the least that each one's unadjusted p-value could be."""

    pairs: np.ndarray
    log_p: np.ndarray
    linked: np.ndarray


def screened_scores(null: NullModel) -> Draws:
    """Of about equal variance, and without long tails."""
    scores = evened(null)
    reach = _FARTHEST * scores.std()
    return replace(null.draws, observed=np.clip(scores - scores.mean(), -reach, reach)).standardised()


def pair_scan(plan: Plan, null: NullModel) -> Scan:
    first, *others = each = [_for_products(plan, part) for part in parts_of(null)]
    observed = np.array([draws.observed for draws in each])
    return of_any_scores(plan.scan(Draws(observed, first.shuffler) if others else first))


def _for_products(plan: Plan, null: NullModel) -> Draws:
    """Among relatives a product's variance is not a single marker's, so a few products set the scale."""
    draws, factors = screened_scores(null), plan.cohort.factors
    if null.mixed is None or len(plan.markers) < 2:
        return draws
    sides = [
        plan.markers[np.random.default_rng(side).integers(len(plan.markers), size=24)] for side in (0, 1)
    ]
    rows = (
        np.prod([unit_rows(factors, side, most=factors.n_subjects) for side in sides], axis=0)
        * factors.n_subjects
    )
    rows = null.mixed.problem.projected(rows * null.mixed.problem.loadings)
    ratios = null.mixed.squares(rows) / np.maximum(np.vecdot(rows, rows), 1e-9)
    ratio = np.quantile(ratios[ratios > 0], 0.25) / null.variance_ratio if ratios.any() else 1.0
    return draws.scaled(float(ratio) ** 0.5)


def floor_for(log_p: float, n_components: int = 1) -> float:
    """The interaction statistic below which a pair's p-value is hardly ever this small."""
    from scipy.special import chdtri

    return float(chdtri(n_components, min(1.0, np.exp(log_p)))) / _SLACK


def least_log_p(
    factors: Factors, rows: np.ndarray, column: int = INTERACTION, n_components: int = 1
) -> np.ndarray:
    df = (factors.n_present(pairs_of(rows)) - 1).prod(axis=1)
    cells = log_p_values(_SLACK * rows[:, column], df * n_components) - np.where(df > 1, log(_CELLS_SHARE), 0)
    return np.minimum(cells, log_p_values(_SLACK * rows[:, PRODUCT], n_components) - log(_PRODUCT_SHARE))


def screen_pairs(
    plan: Plan, null: NullModel, counts: PairCounts, runner: Runner
) -> tuple[Shortlist, np.ndarray]:
    """The candidates, and the kernel's rows. `null` holds the loci that were found."""
    factors, scan = plan.cohort.factors, pair_scan(plan, null)
    floors = [
        floor_for(log(DEEPEST) - log_tests[0], scan.n_components)
        for log_tests in (counts.unanchored, counts.best_anchored)
    ]
    rows = shortlist(scan, runner, "scanning pairs", floors[0], plan.forecast)
    parts: list[tuple[np.ndarray, ...]] = [
        (pairs_of(rows), least_log_p(factors, rows, n_components=scan.n_components), rows[:, LINKED] > 0)
    ]
    anchors = np.flatnonzero(np.isin(scan.space.numbers, counts.anchors))
    if len(anchors) and scan.space.count(2) > ALL_PAIRS_TESTED:
        near = shortlist(
            replace(scan, space=replace(scan.space, candidates=tuple(anchors.tolist()))),
            runner,
            "scanning the loci's pairs",
            floors[1],
        )
        # Beside a strong locus, effects that add on the link scale differ from the kernel's.
        column = INTERACTION if parts_of(null)[0].family.is_linear else JOINT
        parts += [
            (pairs_of(near), least_log_p(factors, near, column, scan.n_components), near[:, LINKED] > 0),
            *_with_exposures(plan, scan),
        ]
        both = np.array(list(combinations(np.sort(counts.anchors[:_MOST_PAIRED]), 2)), np.int64).reshape(
            -1, 2
        )
        parts.append((both, np.full(len(both), -np.inf), scan.linkage.linked(both, r_squared(factors, both))))
    pairs, log_p, linked = map(np.concatenate, zip(*parts, strict=True))
    order = np.flatnonzero(plan.holds(pairs))
    order = order[np.argsort((log_p + counts.of(pairs)[:, 0])[order], kind="stable")]
    order = order[np.sort(first_of_each(pairs[order]))]
    return Shortlist(pairs[order], log_p[order], linked[order]), rows


def _with_exposures(plan: Plan, scan: Scan) -> Iterator[tuple[np.ndarray, ...]]:
    """The kernel sees an exposure's bins, so each marker's trend is also screened against its values."""
    factors = plan.cohort.factors
    for number, values in enumerate(factors.exposures.values, len(factors.panel)):
        if np.ptp(values):
            weighted = np.atleast_2d(scan.draws.observed) * (values - values.mean())
            counted = CountedScores.of(standardised(weighted))
            sums = genotype_sums(factors.panel.tiles, counted, plan.options.threads)[..., plan.markers]
            trends = chi_squares(factors.panel.counts[:, plan.markers], sums)[:, 0].sum(axis=0)
            ratio = (
                1.0
                if plan.cohort.trait.null.mixed is None
                else min(1.0, plan.cohort.trait.null.variance_ratio / 2)
            )
            best = best_few(trends, _MOST_EXPOSED)
            pairs = np.column_stack([plan.markers[best], np.full(len(best), number)])
            yield pairs, log_p_values(_SLACK * trends[best] / ratio, len(weighted)), np.zeros(len(best), bool)
