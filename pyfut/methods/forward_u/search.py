"""The forward search and its cross-validated stop, for many permutations side by side."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from pyfut.execution import Chunk, Runner, check_cancelled, spans
from pyfut.inference.permutation import TIE
from pyfut.methods.forward_u.kernels import (
    MEANS,
    NO_U,
    SPLIT,
    SplitWorkspace,
    U,
    choose_splits,
    score_test_folds,
)
from pyfut.scoring.draws import Draws
from pyfut.tables.packing import CountedScores
from pyfut.tables.partitions import Folds
from pyfut.tables.tiles import Tiles


@dataclass(frozen=True, eq=False)
class ForwardSearch:
    """What every permutation shares. `draws` are centred, and `folds` holds each repeat's."""

    tiles: Tiles
    offered: np.ndarray
    draws: Draws
    folds: list[Folds]
    max_steps: int

    def blocks(self) -> Iterable[Chunk]:
        return spans(len(self.tiles), self.tiles.block_size)


Chooser = Callable[[ForwardSearch, CountedScores, int, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class CrossValidation:
    """By permutation: the curve (NaN after its end), the stopping step, and each repeat's folds' splits."""

    curves: np.ndarray
    n_steps: np.ndarray
    splits: np.ndarray

    @property
    def statistics(self) -> np.ndarray:
        return self.curves[np.arange(len(self.curves)), self.n_steps - 1]


def cross_validate(search: ForwardSearch, scores: np.ndarray, choose: Chooser) -> CrossValidation:
    """Step on until the mean test U fails to rise. `scores` has a row for each permutation."""
    n_folds, is_tested = search.folds[0].size, np.diff(search.folds[0].bounds) > 0
    curves = np.full((len(scores), search.max_steps), np.nan)
    n_steps = np.zeros(len(scores), np.int64)
    splits = np.zeros((len(search.folds), len(scores), n_folds, search.max_steps), np.int64)
    rising, values = np.arange(len(scores)), CountedScores.of(scores)
    previous_u = np.zeros(splits.shape[:3])
    for step in range(search.max_steps):
        test_u = np.empty(previous_u.shape)
        for repeat, folds in enumerate(search.folds):
            so_far = np.ascontiguousarray(splits[repeat, rising, :, :step])
            choices = choose(search, values, repeat, so_far)
            splits[repeat, rising, :, step] = choices[..., SPLIT]
            chosen = np.ascontiguousarray(splits[repeat, rising, :, : step + 1])
            groups, slots = np.empty((3, n_folds << step + 1)), np.empty(scores.shape[1], np.uint32)
            score_test_folds(
                search.tiles.words, scores, folds, chosen, choices, groups, slots, test_u[repeat]
            )
            # A fold with nothing left to split keeps its model.
            np.copyto(test_u[repeat], previous_u[repeat], where=choices[..., U] == NO_U)
        curve = curves[rising, step] = test_u[..., is_tested].mean(axis=(0, 2))
        rose = curve > curves[rising, step - 1] + TIE * np.abs(curve) if step else np.ones(len(rising), bool)
        n_steps[rising[rose]] = step + 1
        if not rose.any():
            break
        previous_u = test_u[:, rose]
        if step:
            rising, scores, values = rising[rose], scores[rose], values.take(rose)
    return CrossValidation(curves, n_steps, splits)


def observe(search: ForwardSearch, choose: Chooser) -> tuple[CrossValidation, list[int]]:
    """Also gives the splits of the whole data, which share each pass as a fold that tests on nobody."""
    extended = replace(search, folds=[folds.with_empty_fold() for folds in search.folds])
    found = cross_validate(extended, search.draws.observed[None], choose)
    # With nothing left to split, a fold repeats its last split.
    splits = dict.fromkeys(found.splits[0, 0, -1, : found.n_steps[0]].tolist())
    return replace(found, splits=found.splits[:, :, :-1]), list(splits)


def permuted_statistics(search: ForwardSearch, start: int, stop: int) -> np.ndarray:
    return cross_validate(search, search.draws.rows(start, stop), choose_here).statistics


def choose_here(search: ForwardSearch, values: CountedScores, repeat: int, splits: np.ndarray) -> np.ndarray:
    """Each fold's next split, block by block in this thread."""
    return _best([_choose_in_block(search, values, repeat, splits, *block) for _, block in search.blocks()])


def choose_with(runner: Runner) -> Chooser:
    """As `choose_here`, with the blocks shared among the runner's threads."""

    def choose(search: ForwardSearch, values: CountedScores, repeat: int, splits: np.ndarray) -> np.ndarray:
        stage = f"cross-validation {repeat + 1}, step {splits.shape[2] + 1}"
        chunks = ((size, (values, repeat, splits, *block)) for size, block in search.blocks())
        return runner.reduce(stage, _choose_in_block, search, chunks, len(search.tiles), _best, local=True)

    return choose


def _choose_in_block(
    search: ForwardSearch, values: CountedScores, repeat: int, splits: np.ndarray, start: int, stop: int
) -> np.ndarray:
    check_cancelled()
    folds, step = search.folds[repeat], splits.shape[2]
    choices = np.full((*splits.shape[:2], MEANS + 2 ** (step + 1)), np.nan)
    choices[..., U], choices[..., SPLIT] = NO_U, splits[..., -1] if step else 0
    work, (rows, _, count_bits) = SplitWorkspace.allocate(folds, step), values
    choose_splits(
        search.tiles.words, search.offered, start, stop, rows, count_bits, folds, splits, choices, work
    )
    search.tiles.release()
    return choices


def _best(blocks: list[np.ndarray]) -> np.ndarray:
    """Blocks come in column order, so a later one must win by more than a tie."""

    def better(earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
        wins = later[..., U] > earlier[..., U] + TIE * np.abs(earlier[..., U])
        return np.where(wins[..., None], later, earlier)

    return reduce(better, blocks)
