"""One step of the forward search, for every fold of many permutations at once.

A split is the number `3 * lane + level`, with lanes counted across tiles. A subject's group
is the binary number of the splits that it falls inside. A fold's `choice` holds its best U, that split,
and then the training mean of each group that results, NaN for an empty one.
"""

from typing import NamedTuple

import numpy as np

from pyfut.inference.permutation import TIE
from pyfut.methods.forward_u.statistic import rough_u, u_statistic
from pyfut.tables.cells import tabulate, tabulate_margins
from pyfut.tables.compiler import inlined, kernel, routine, scratch
from pyfut.tables.lanes import WIDTH, largest, load, maximum, store, where, zeros
from pyfut.tables.packing import coarsened, counts_and_sums
from pyfut.tables.partitions import LEVELS, Folds, Partitions, arrange, lane_masks

U, SPLIT, MEANS = 0, 1, 2
NO_U = -1.0
# Single precision only screens: whatever comes this near the best is settled from the exact sums.
_SCREEN_MARGIN = 1e-3
# Means are in steps of the fixed-point score, and rounding moves each by at most half a step.
_TIED_MEANS = 2.0
# After this many tiles a new best is so rare that it pays to screen with coarse scores first.
_EXACT_TILES = 12


class SplitWorkspace(NamedTuple):
    partitions: Partitions
    leader: np.ndarray
    groups: np.ndarray
    rough: np.ndarray
    exact: np.ndarray
    coarse: np.ndarray
    coarse_margins: np.ndarray
    margins: np.ndarray
    table: np.ndarray

    @classmethod
    def allocate(cls, folds: Folds, step: int) -> "SplitWorkspace":
        return cls(
            Partitions.allocate(folds.size, 2**step, folds),
            leader=np.empty(folds.size, np.int64),
            groups=scratch((2 ** (step + 1), 3, WIDTH), np.float32),
            rough=scratch((LEVELS, WIDTH), np.float32),
            exact=np.empty((3, 2 ** (step + 1))),
            coarse=np.empty(len(folds.order), np.int32),
            coarse_margins=scratch((folds.size + 1, LEVELS, WIDTH), np.int64),
            margins=scratch((folds.size + 1, LEVELS, WIDTH), np.int64),
            table=scratch((2**step, folds.size + 1, LEVELS, WIDTH), np.int64),
        )


@inlined
def _split_test(split: int) -> tuple[int, np.uint32, np.uint32]:
    """A subject is inside a split when its word in this tile, under this mask, equals this pattern."""
    marker, level = split // LEVELS, split % LEVELS
    one, two = lane_masks(marker)
    return marker // WIDTH, np.uint32(one | two), np.uint32(one * (level == 1) + two * (level == 2))


@routine
def _arrange_paths(tiles: np.ndarray, folds: Folds, splits: np.ndarray, work: SplitWorkspace) -> None:
    """Sort the subjects into each fold's groups. Folds that chose the same splits follow one leader."""
    cell_of, n_steps = work.partitions.cell_of, splits.shape[1]
    for fold in range(len(splits)):
        for leader in range(fold + 1):
            shared = 0
            while shared < n_steps and splits[leader, shared] == splits[fold, shared]:
                shared += 1
            if shared == n_steps:
                break
        work.leader[fold] = leader
        if leader == fold:
            for subject in range(len(cell_of)):
                cell_of[subject] = 0
            for step in range(n_steps):
                tile, mask, pattern = _split_test(splits[fold, step])
                words = tiles[tile]
                for subject in range(len(cell_of)):
                    cell_of[subject] += cell_of[subject] + (words[subject] & mask == pattern)
            arrange(work.partitions, fold, 1 << n_steps, folds)


@inlined
def _training(sums: np.ndarray, fold: int, level: int, lane: int) -> int:
    return sums[len(sums) - 1, level, lane] - sums[fold, level, lane]


@inlined
def _training_total(sums: np.ndarray, fold: int) -> int:
    return _training(sums, fold, 0, 0) + _training(sums, fold, 1, 0) + _training(sums, fold, 2, 0)


@routine
def _screen(
    table: np.ndarray, fold: int, offered: np.ndarray, count_bits: int, step_size: int, work: SplitWorkspace
) -> None:
    """Fill `work.rough` with each candidate's U, or NO_U where it is not offered or splits no group.

    The scores that were summed are rounded to multiples of `step_size`.
    """
    count_mask, whole = (1 << count_bits) - 1, 0
    for parent in range(len(table)):
        whole += _training_total(table[parent], fold)
    slack = np.float32(step_size + 1e-6 * abs(whole >> count_bits) / (whole & count_mask))
    for level in range(LEVELS):
        n_slots, n_groups = 0, zeros(np.float32)
        for parent in range(len(table)):
            sums = table[parent]
            total = _training_total(sums, fold)
            if total & count_mask:
                part = load(sums[len(sums) - 1, level]) - load(sums[fold, level])
                for _ in range(2):
                    size, score = counts_and_sums(part, count_bits)
                    inverse = where(size > 0, 1 / size, 0)
                    store(work.groups[n_slots, 0], size)
                    store(work.groups[n_slots, 1], inverse)
                    store(work.groups[n_slots, 2], score * inverse)
                    n_groups = where(size > 0, n_groups + 1, n_groups)
                    n_slots, part = n_slots + 1, total - part
        splits_a_group = offered[level] & (n_groups > n_slots // 2)
        store(work.rough[level], where(splits_a_group, rough_u(work.groups, n_slots, n_groups, slack), NO_U))


@routine
def _settle(
    table: np.ndarray,
    fold: int,
    tile: int,
    lane: int,
    level: int,
    count_bits: int,
    choice: np.ndarray,
    work: SplitWorkspace,
) -> None:
    sizes, means, by_group, n_groups = work.exact[0], work.exact[1], work.exact[2], 0
    for group in range(2 * len(table)):
        inside = _training(table[group // 2], fold, level, lane)
        packed = inside if group % 2 else _training_total(table[group // 2], fold) - inside
        size = packed & (1 << count_bits) - 1
        by_group[group] = (packed >> count_bits) / size
        if size:
            sizes[n_groups], means[n_groups] = size, by_group[group]
            n_groups += 1
    u, split = u_statistic(sizes, means, means, n_groups, _TIED_MEANS), LEVELS * (tile * WIDTH + lane) + level
    margin = TIE * abs(choice[U])
    if u > choice[U] + margin or (u >= choice[U] - margin and split < choice[SPLIT]):
        choice[U], choice[SPLIT] = u, split
        for group in range(2 * len(table)):
            choice[MEANS + group] = by_group[group]


@inlined
def _contender(rough: np.ndarray, choice: np.ndarray) -> float:
    """The largest screened U if it could win, else NO_U."""
    top = largest(maximum(maximum(load(rough[0]), load(rough[1])), load(rough[2])))
    return top if top >= max(0.0, choice[U] * (1 - _SCREEN_MARGIN)) else NO_U


@routine
def _improve(
    table: np.ndarray, fold: int, tile: int, count_bits: int, choice: np.ndarray, work: SplitWorkspace
) -> None:
    """Settle the screened candidates, best first, while one could still win."""
    rough = work.rough
    while True:
        top = _contender(rough, choice)
        if top == NO_U:
            return
        level, lane = 0, 0
        while not load(rough[level]) >= top:
            level += 1
        while rough[level, lane] < top:
            lane += 1
        rough[level, lane] = NO_U
        _settle(table, fold, tile, lane, level, count_bits, choice, work)


@kernel
def choose_splits(
    tiles: np.ndarray,
    offered: np.ndarray,
    start: int,
    stop: int,
    values: np.ndarray,
    count_bits: int,
    folds: Folds,
    splits: np.ndarray,
    choices: np.ndarray,
    work: SplitWorkspace,
) -> None:
    """Given the `splits` so far, as (permutation, fold, step), find the next among a range of tiles."""
    partitions, n_folds, table = work.partitions, splits.shape[1], work.table
    for draw in range(len(values)):
        # Before the first split, all permutations share the one group.
        if draw == 0 or splits.shape[2]:
            _arrange_paths(tiles, folds, splits[draw], work)
        exact, needs_coarse = values[draw], stop > start + _EXACT_TILES
        coarse = coarsened(exact[: len(exact) * needs_coarse], count_bits, work.coarse)
        for tile in range(start, stop):
            is_screened, has_exact_margins = tile >= start + _EXACT_TILES, False
            if is_screened:
                tabulate_margins(tiles[tile], exact, coarse, folds, work.coarse_margins)
            for leader in range(n_folds):
                is_promising = work.leader[leader] == leader
                if is_promising and is_screened:
                    tabulate(tiles[tile], exact, coarse, partitions, leader, work.coarse_margins, table)
                    is_promising = False
                    for fold in range(leader, n_folds):
                        if work.leader[fold] == leader:
                            _screen(table, fold, offered[tile], count_bits, 1 << coarse.dropped_bits, work)
                            is_promising |= _contender(work.rough, choices[draw, fold]) != NO_U
                if not is_promising:
                    continue
                if not has_exact_margins:
                    tabulate_margins(tiles[tile], exact, None, folds, work.margins)
                    has_exact_margins = True
                tabulate(tiles[tile], exact, None, partitions, leader, work.margins, table)
                for fold in range(leader, n_folds):
                    if work.leader[fold] == leader:
                        _screen(table, fold, offered[tile], count_bits, np.int64(1), work)
                        _improve(table, fold, tile, count_bits, choices[draw, fold], work)


@kernel
def score_test_folds(
    tiles: np.ndarray,
    scores: np.ndarray,
    folds: Folds,
    splits: np.ndarray,
    choices: np.ndarray,
    groups: np.ndarray,
    slot_of: np.ndarray,
    test_u: np.ndarray,
) -> None:
    """Each fold's U from its test sizes and means in the training order, over the groups present in both."""
    all_sizes, all_sums, ranking, n_slots = groups[0], groups[1], groups[2], 1 << splits.shape[2]
    for draw in range(len(scores)):
        for subject in range(len(slot_of)):
            slot_of[subject] = folds.labels[subject]
        for fold in range(splits.shape[1]):
            for step in range(splits.shape[2]):
                tile, mask, pattern = _split_test(splits[draw, fold, step])
                words = tiles[tile]
                for position in range(np.uint64(folds.bounds[fold]), np.uint64(folds.bounds[fold + 1])):
                    member = folds.order[position]
                    slot_of[member] += slot_of[member] + (words[member] & mask == pattern)
        for slot in range(len(all_sizes)):
            all_sizes[slot] = all_sums[slot] = 0.0
        for turn in range(len(slot_of)):
            member = folds.mixed[turn]
            all_sizes[slot_of[member]] += 1
            all_sums[slot_of[member]] += scores[draw, member]
        for fold in range(splits.shape[1]):
            sizes, means, n_groups = all_sizes[fold * n_slots :], all_sums[fold * n_slots :], 0
            for group in range(n_slots):
                size, training_mean = sizes[group], choices[draw, fold, MEANS + group]
                sizes[n_groups], means[n_groups], ranking[n_groups] = size, means[group] / size, training_mean
                n_groups += (size > 0) & (not np.isnan(training_mean))
            test_u[draw, fold] = u_statistic(sizes, means, ranking, n_groups, _TIED_MEANS)
