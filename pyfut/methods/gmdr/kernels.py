"""An upper bound on every combination's training accuracy, from rounded scores.

With P and N the positive and negative weight of all subjects, a subject's *gain* is its positive score over
P, or its negative one over N. Say the high-risk cells of a training set hold gains p and -n, and the whole
set holds 1 / a and -1 / b. Balanced accuracy is then (1 + a p - b n) / 2, and

    a p - b n <= min(a, b) (p - n) + max(0, 1 - b / a),

so one sum for each cell is enough. No labelling gains more than that of the cells by their sign. Where the
threshold is far from the mean score, that is loose, and labels follow a second sum: that of the *risks*,
which are the scores less the threshold.
"""

from typing import NamedTuple

import numpy as np

from pyfut.methods.gmdr.accuracy import Rules
from pyfut.tables.compiler import inlined, kernel
from pyfut.tables.draw_sweep import DrawSweep, over_draws
from pyfut.tables.lanes import Lanes, load, maximum, to_float, where, zeros
from pyfut.tables.marker_sweep import MarkerSweep, over_markers
from pyfut.tables.partitions import Job
from pyfut.tables.queue import Place, Queue, enqueue, for_lanes, propose
from pyfut.tables.rounding import Blocks, Rounded
from pyfut.tables.sums import Sums, listed, margins

_SINGLE_PRECISION = 2e-5
# In standard errors of the mean score. Nearer than this, the cells' signs bound the labels closely.
_FAR_THRESHOLD = 0.3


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
    def of(cls, rules: Rules, blocks: Blocks) -> tuple["Bounds", np.ndarray]:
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
        bounds = cls(
            rules.training_sets,
            for_lanes(slopes, np.float32),
            for_lanes(offsets, np.float32),
            len(kinds) > 1,
            for_lanes(kinds[-1].most_error + 1, np.int32),
        )
        return bounds, np.array([kind.values for kind in kinds])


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


@inlined
def _counted(gain: Lanes, risk: Lanes, doubt: Lanes, has_risks: bool) -> Lanes:
    """A cell near the threshold gets whichever label is better."""
    if has_risks:
        return where(risk > doubt, gain, where(risk + doubt >= 0, maximum(gain, 0), 0))
    return maximum(gain, 0)


@inlined
def _most_gain(gains: Sums, risks: Sums, place: Place, fold: int, doubt: Lanes, has_risks: bool) -> Lanes:
    total, (ones, twos), (risk_ones, risk_twos) = zeros(np.int32), margins(gains, fold), margins(risks, fold)
    for turn in range(place.n_cells):
        # The largest cell comes last, and has what the others leave of the margins.
        cell, one, two, risk_one, risk_two = np.uint64(place.largest), ones, twos, risk_ones, risk_twos
        if turn < place.n_cells - 1:
            cell = np.uint64(turn + (turn >= place.largest))
            (one, two), (risk_one, risk_two) = listed(gains, fold, cell), listed(risks, fold, cell)
            ones, twos, risk_ones, risk_twos = (
                ones - one,
                twos - two,
                risk_ones - risk_one,
                risk_twos - risk_two,
            )
        rest, risk_rest = (
            load(gains.cells[fold, cell]) - one - two,
            load(risks.cells[fold, cell]) - risk_one - risk_two,
        )
        total += _counted(one, risk_one, doubt, has_risks) + _counted(two, risk_two, doubt, has_risks)
        total += _counted(rest, risk_rest, doubt, has_risks)
    return total


@inlined
def _bound(bounds: Bounds, queue: Queue, place: Place, gains: Sums, risks: Sums, _: Sums) -> None:
    doubt, promising = load(bounds.doubts[place.draws]), 0
    for index, training_set in enumerate(bounds.training_sets):
        if bounds.has_risks:
            gain = _most_gain(gains, risks, place, training_set, doubt, True)
        else:
            gain = _most_gain(gains, risks, place, training_set, doubt, False)
        slope, offset = load(bounds.slopes[index, place.draws]), load(bounds.offsets[index, place.draws])
        promising |= propose(queue, place, index, to_float(gain) * slope + offset)
    enqueue(queue, place, promising)


_over_markers, _over_draws = over_markers(_bound), over_draws(_bound)


@kernel
def bound_by_marker(sweep: MarkerSweep, job: Job, tile: int, bounds: Bounds, queue: Queue) -> int:
    return _over_markers(sweep, job, tile, bounds, queue)


@kernel
def bound_by_draw(sweep: DrawSweep, job: Job, tile: int, bounds: Bounds, queue: Queue) -> int:
    return _over_draws(sweep, job, tile, bounds, queue)
