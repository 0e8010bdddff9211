"""An upper bound on every combination's training accuracy, from rounded scores.

With P and N the positive and negative weight of all subjects, a subject's *gain* is its positive score over
P, or its negative one over N. Say the high-risk cells of a training set hold gains p and -n, and the whole
set holds 1 / a and -1 / b. Balanced accuracy is then (1 + a p - b n) / 2, and

    a p - b n <= min(a, b) (p - n) + max(0, 1 - b / a),

so one sum for each cell is enough. No labelling gains more than that of the cells by their sign. Where the
threshold is far from the mean score, that is loose, and labels follow a second sum: that of the *risks*,
which are the scores less the threshold.

If a cell's gain is T in all and F in the test fold, it adds max(T - F, 0) = max(T, F) - F. The F add up to a
constant, and beyond the reach of any F it no longer matters what T is, so a fold takes only its own few bits.
"""

from typing import NamedTuple

import numpy as np

from pyfut.methods.gmdr.accuracy import Rules
from pyfut.tables.compiler import inlined, kernel, routine, scratch
from pyfut.tables.draw_sweep import DrawSweep, over_draws
from pyfut.tables.lanes import WIDTH, Lanes, converted, load, maximum, store, to_float, where, zeros
from pyfut.tables.marker_sweep import MarkerSweep, over_markers
from pyfut.tables.partitions import LEVELS, Job
from pyfut.tables.queue import Place, Queue, enqueue, for_lanes, propose
from pyfut.tables.rounding import Blocks, Rounded
from pyfut.tables.sums import ZERO, FoldedSums, Sums, in_fold, over_cells

_SINGLE_PRECISION = 2e-5
# In standard errors of the mean score. Nearer than this, the cells' signs bound the labels closely.
_FAR_THRESHOLD = 0.3
_BEYOND_ANY_GAIN = 2**30


class Bounds(NamedTuple):
    """A bound is a slope times the rounded gains plus an offset, both by training set and permutation.

    Attributes:
        doubts: By permutation, how far from 0 a rounded risk must lie to settle a label.
    """

    training_sets: np.ndarray
    slopes: np.ndarray
    offsets: np.ndarray
    has_risks: bool
    doubts: np.ndarray

    @classmethod
    def of(cls, rules: Rules, blocks: Blocks) -> tuple["Bounds", list[np.ndarray]]:
        """Also gives the rounded gains, and the risks if they are needed."""
        scores, weights = rules.scores, np.zeros((2, rules.folds.size + 1, len(rules.scores)))
        gains = np.empty_like(scores)
        _weigh(scores, rules.folds.order, rules.folds.bounds, weights, gains)
        kinds, (positive, negative) = [Rounded.of(gains, blocks)], 1 - weights[:, rules.training_sets]
        # A training set without one of the signs has no bound below 1.
        is_bounded, larger = np.minimum(positive, negative) > 1e-9, np.maximum(positive, negative).clip(1e-9)
        slopes = is_bounded * 0.5 / larger / kinds[0].scales
        offsets = 1 - is_bounded * 0.5 * positive / larger + slopes * kinds[0].most_error + _SINGLE_PRECISION
        first = scores[0] - rules.thresholds[0]
        if abs(first.sum()) > _FAR_THRESHOLD * first.std() * len(first) ** 0.5:
            kinds.append(Rounded.of(scores - rules.thresholds[:, None], blocks))
        else:
            in_folds = np.add.reduceat(kinds[0].values[:, rules.folds.order], rules.folds.bounds[:-1], 1, int)
            offsets -= slopes * np.pad(in_folds.T, ((0, 1), (0, 0)))[rules.training_sets]
        bounds = cls(
            rules.training_sets,
            for_lanes(slopes, np.float32),
            for_lanes(offsets, np.float32),
            len(kinds) > 1,
            for_lanes(kinds[-1].most_error + 1, np.int32),
        )
        return bounds, [kind.values for kind in kinds]


@kernel
def _weigh(
    scores: np.ndarray, order: np.ndarray, bounds: np.ndarray, shares: np.ndarray, gains: np.ndarray
) -> None:
    """Each fold's share of the positive and of the negative weight, and each subject's gain."""
    for draw in range(len(scores)):
        row, all_positive, all_negative = scores[draw], 1e-300, 1e-300
        for fold in range(len(bounds) - 1):
            positive = negative = 0.0
            for subject in order[bounds[fold] : bounds[fold + 1]]:
                positive += 0.5 * (abs(row[subject]) + row[subject])
                negative += 0.5 * (abs(row[subject]) - row[subject])
            shares[0, fold, draw], shares[1, fold, draw] = positive, negative
            all_positive, all_negative = all_positive + positive, all_negative + negative
        for fold in range(len(bounds) - 1):
            shares[0, fold, draw] /= all_positive
            shares[1, fold, draw] /= all_negative
        per_positive, per_negative = 1 / all_positive, 1 / all_negative
        for subject in range(len(row)):
            gains[draw, subject] = row[subject] * (per_positive if row[subject] > 0 else per_negative)


class Bounding(NamedTuple):
    """The `bounds`, and a thread's room for a combination's cells.

    Attributes:
        whole: The gains of all subjects, clipped to the type of the folds' sums.
        training: A training set's gains, and its risks.
        gains, limits: By training set: the gains in hand, and by draw the least that could win.
    """

    bounds: Bounds
    whole: np.ndarray
    training: np.ndarray
    gains: np.ndarray
    limits: np.ndarray

    @classmethod
    def allocate(cls, bounds: Bounds, blocks: Blocks, n_cells: int) -> "Bounding":
        return cls(
            bounds,
            whole=scratch((n_cells, LEVELS, WIDTH), blocks.fold_type),
            training=scratch((2, n_cells, LEVELS, WIDTH), np.int32),
            gains=scratch((len(bounds.slopes), WIDTH), np.int32),
            limits=np.empty(bounds.slopes.shape, np.int32),
        )


@inlined
def _clip_cell(whole: np.ndarray, total: Lanes, cell: int, none: Lanes, one: Lanes, two: Lanes) -> Lanes:
    for level, gain in enumerate((none, one, two)):
        store(whole[cell, level], converted(gain, whole.dtype))
        total += maximum(gain, 0)
    return total


@inlined
def _add_larger(whole: np.ndarray, total: Lanes, cell: int, none: Lanes, one: Lanes, two: Lanes) -> Lanes:
    for level, gain in enumerate((none, one, two)):
        total += maximum(gain, load(whole[cell, level]))
    return total


@inlined
def _add_cell(cells: np.ndarray, sign: int, cell: int, none: Lanes, one: Lanes, two: Lanes) -> int:
    for level, sums in enumerate((none, one, two)):
        store(cells[cell, level], load(cells[cell, level]) + converted(sums, np.int32) * sign)
    return sign


_clip_cells, _add_the_larger, _add_cells = map(over_cells, (_clip_cell, _add_larger, _add_cell))


@routine
def _gain_by_risk(
    cells: np.ndarray, kinds: tuple[FoldedSums, FoldedSums], place: Place, fold: int, doubt: Lanes
) -> Lanes:
    """Of the cells whose risk is high in a training set. One near the threshold gets the better label."""
    for kind, sums in enumerate(kinds):
        for cell in range(place.n_cells):
            for level in range(LEVELS):
                store(cells[kind, cell, level], 0)
        _add_cells(cells[kind], ZERO + 1, sums.whole, place)
        if fold < len(sums.folds.cells):
            _add_cells(cells[kind], ZERO - 1, in_fold(sums, fold), place)
    total = zeros(np.int32)
    for cell in range(place.n_cells):
        for level in range(LEVELS):
            gain, risk = load(cells[0, cell, level]), load(cells[1, cell, level])
            total += where(risk > doubt, gain, where(risk + doubt >= 0, maximum(gain, 0), 0))
    return total


@routine
def _set_limits(bounding: Bounding, queue: Queue) -> None:
    """Integers compare faster than the bounds that they stand for."""
    bounds, limits = bounding.bounds, bounding.limits
    for index in range(len(limits)):
        for draw in range(limits.shape[1]):
            lacking = queue.to_beat[index, draw] - _SINGLE_PRECISION - bounds.offsets[index, draw]
            limits[index, draw] = max(lacking / bounds.slopes[index, draw] - 1, -_BEYOND_ANY_GAIN)


@inlined
def _gains_by_sign(bounding: Bounding, place: Place, gains: FoldedSums) -> None:
    whole = bounding.whole
    in_all, start = _clip_cells(whole, zeros(np.int32), gains.whole, place), zeros(whole.dtype)
    for cell in range(place.n_cells):
        for level in range(LEVELS):
            start -= maximum(load(whole[cell, level]), 0)
    for index, fold in enumerate(bounding.bounds.training_sets):
        gain = in_all
        if fold < len(gains.folds.cells):
            # The running total may wrap round, but it ends within the range of a fold's sums.
            gain += converted(_add_the_larger(whole, start, in_fold(gains, fold), place), np.int32)
        store(bounding.gains[index], gain)


@inlined
def _bound(
    bounding: Bounding, queue: Queue, place: Place, gains: FoldedSums, risks: FoldedSums, _: Sums
) -> None:
    bounds, lead, promising = bounding.bounds, zeros(np.int32) - 1, 0
    if bounds.has_risks:
        doubt = load(bounds.doubts[place.draws])
        for index, fold in enumerate(bounds.training_sets):
            store(bounding.gains[index], _gain_by_risk(bounding.training, (gains, risks), place, fold, doubt))
    else:
        _gains_by_sign(bounding, place, gains)
    for index in range(len(bounding.gains)):
        lead = maximum(lead, load(bounding.gains[index]) - load(bounding.limits[index, place.draws]))
    if place.lanes & (lead >= 0):
        for index in range(len(bounding.gains)):
            slope, offset = load(bounds.slopes[index, place.draws]), load(bounds.offsets[index, place.draws])
            promising |= propose(queue, place, index, to_float(load(bounding.gains[index])) * slope + offset)
        enqueue(queue, place, promising)


_over_markers, _over_draws = over_markers(_bound), over_draws(_bound)


@kernel
def bound_by_marker(sweep: MarkerSweep, job: Job, tile: int, bounding: Bounding, queue: Queue) -> int:
    _set_limits(bounding, queue)
    return _over_markers(sweep, job, tile, bounding, queue)


@kernel
def bound_by_draw(sweep: DrawSweep, job: Job, tile: int, bounding: Bounding, queue: Queue) -> int:
    _set_limits(bounding, queue)
    return _over_draws(sweep, job, tile, bounding, queue)
