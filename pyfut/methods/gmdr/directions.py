"""GMDR for a vector of scores. Each training set chooses a direction along with its combination.

The directions on offer follow from the traits alone. A rare class is classified well by chance, so accuracies
are compared as a normal score would have them: their excess over 0.5 is scaled by the mean absolute score.
"""

from dataclasses import dataclass, replace

import numpy as np

from pyfut.execution import Runner
from pyfut.execution.progress import Forecast
from pyfut.inference.permutation import Shared
from pyfut.methods.gmdr.accuracy import FACTORS, NO_ACCURACY, TEST, TRAIN
from pyfut.methods.gmdr.search import CellSearch, best_accuracies, observed_rankings, permuted_winners
from pyfut.scoring.draws import Draws
from pyfut.scoring.joint.components import canonical_order, standardised
from pyfut.scoring.joint.model import JointNull

_NORMAL_MEAN_SIZE = np.sqrt(2 / np.pi)


@dataclass(frozen=True, eq=False)
class DirectedDraws(Draws):
    """Each draw of a vector gives a row for each direction. `observed` has those of the scores themselves."""

    vectors: Draws
    directions: np.ndarray

    @classmethod
    def of(cls, null: JointNull) -> "DirectedDraws":
        """Each class against the rest; or each decorrelated trait, and as many diagonals between them."""
        vectors, own = null.draws, standardised(null.scores[canonical_order(null.scores)])
        directions = np.linalg.lstsq(vectors.observed.T, own.T)[0].T
        if not null.has_classes:
            left, _, right = np.linalg.svd(directions, full_matrices=False)
            numbers = np.arange(len(directions))
            signs = (-1.0) ** np.bitwise_count(numbers[:, None] & numbers)
            directions = np.vstack([np.eye(len(numbers)), signs]) @ left @ right
        lengths = np.linalg.norm(directions, axis=1, keepdims=True)
        directions = (directions / lengths.clip(1e-6))[lengths[:, 0] > 1e-6]
        return cls(directions @ vectors.observed, vectors.shuffler, vectors, directions)

    def rows(self, start: int, stop: int) -> np.ndarray:
        """Numbered by draw and then direction, and for whole draws."""
        vectors = self.vectors.rows(start // len(self.directions), stop // len(self.directions))
        return (self.directions @ vectors).reshape(stop - start, -1)


def _comparable(rankings: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """`rankings` are by row of `scores`, order, training set, place and record."""
    scales = np.abs(scores).mean(axis=1) / scores.std(axis=1) / _NORMAL_MEAN_SIZE
    rankings, accuracies = rankings.copy(), rankings[..., : TEST + 1]
    scaled = 0.5 + (accuracies - 0.5) * scales.reshape(-1, 1, 1, 1, 1)
    rankings[..., : TEST + 1] = np.where(accuracies == NO_ACCURACY, NO_ACCURACY, scaled)
    return rankings


def _of_best_direction(rankings: np.ndarray, comparable: np.ndarray) -> np.ndarray:
    """Along the first axis."""
    best = comparable[..., :1, TRAIN, None].round(12).argmax(axis=0, keepdims=True)
    return np.take_along_axis(rankings, best, axis=0)[0]


def directed_rankings(
    search: CellSearch, runner: Runner, forecast: Forecast
) -> tuple[np.ndarray, np.ndarray]:
    """As `observed_rankings`, with each order's comparable test accuracy."""
    scores, shuffler = search.draws.observed, search.draws.shuffler
    alone = (replace(search, draws=Draws(row, shuffler), reached={}) for row in scores)
    each = np.array(
        [observed_rankings(one, runner, forecast, f"direction {at}") for at, one in enumerate(alone, 1)]
    )
    comparable = _comparable(each, scores)
    rankings = _of_best_direction(each, comparable)
    for order, ranking in enumerate(rankings):
        records = each[:, order, -1].reshape(-1, each.shape[-1])
        records = records[np.argsort(-comparable[:, order, -1, :, TRAIN].ravel().round(12), kind="stable")]
        firsts = np.sort(np.unique(records[:, FACTORS:], axis=0, return_index=True)[1])[: search.top]
        ranking[-1], ranking[-1, : len(firsts)] = NO_ACCURACY, records[firsts]
    return rankings, _of_best_direction(comparable, comparable)[:, :-1, 0, TEST].mean(axis=1)


def _permuted_winners(search: CellSearch, start: int, stop: int, part: slice) -> np.ndarray:
    count = len(search.draws.observed)
    rows = start * count, stop * count
    winners = _comparable(permuted_winners(search, *rows, part), search.draws.rows(*rows))
    winners = winners.reshape(-1, count, *winners.shape[1:]).swapaxes(0, 1)
    return _of_best_direction(winners, winners)


def _permuted_statistics(search: CellSearch, start: int, stop: int) -> np.ndarray:
    return best_accuracies([_permuted_winners(search, start, stop, slice(None))])


DIRECTED = Shared(_permuted_statistics, _permuted_winners, best_accuracies)
