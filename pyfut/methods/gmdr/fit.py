"""`gmdr`: the exhaustive search, its permutation test, and the result."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from pyfut.cohort.cohort import Cohort, adjust
from pyfut.errors import ModelError, OptionError, counted
from pyfut.execution import Runner
from pyfut.execution.blas import serial_blas
from pyfut.execution.progress import Forecast
from pyfut.inference.permutation import TIE, Shared, p_value, shared_passes
from pyfut.methods.combinations import Space, rough_seconds
from pyfut.methods.disclosure import pooling_of
from pyfut.methods.effects.high_risk import held_out_risk
from pyfut.methods.gmdr.accuracy import FACTORS, NO_ACCURACY, PLAIN_TEST, TEST, TRAIN, UNCLASSIFIED
from pyfut.methods.gmdr.directions import DIRECTED, DirectedDraws, directed_rankings
from pyfut.methods.gmdr.information import information_gains
from pyfut.methods.gmdr.options import HIGHEST_ORDER, GMDROptions
from pyfut.methods.gmdr.pedigree import pedigree_test
from pyfut.methods.gmdr.result import FoldWinner, GMDRFindings, OrderModel, RankedModel
from pyfut.methods.gmdr.search import (
    CellSearch,
    best_accuracies,
    observed_rankings,
    permuted_statistics,
    permuted_winners,
)
from pyfut.methods.joint.combined import along_model
from pyfut.methods.run import Run, permutation_fields
from pyfut.results import groups
from pyfut.results.pooling import Pooling
from pyfut.scoring.joint.model import JointNull
from pyfut.tables.partitions import Folds

_ROW_PASSES = 23
_HIGHEST_FULL_TABLE = 4
_FEWEST_IN_SPARSE_TABLE = 5
_REMEDIES = (
    "Narrow it with `markers`, lower `orders`, `screen` (the best markers only), `candidates` (some factors "
    "against the rest) or fewer `permutations`"
)


@serial_blas()
def fit_gmdr(options: GMDROptions) -> GMDRFindings:
    if options.model is not None and options.given.keys() & {"force", "candidates", "screen"}:
        raise OptionError("`model` fixes every factor, so leave out `force`, `candidates` and `screen`.")
    run = Run.searching("gmdr", adjust(options, folds=options.folds, takes_vectors=True), options)
    search = _planned(run.cohort, options)
    n_directions = len(np.atleast_2d(search.draws.observed))
    searched, work = search.searched_space(), search.work() * n_directions
    n_combinations = sum(map(searched.count, search.orders))
    size = f"{counted(n_combinations, 'combination')} of {counted(searched.n_factors, 'factor')}"
    size += f" with {counted(options.permutations, 'permutation')}"
    passes = shared_passes(options.permutations, searched.n_subjects, _ROW_PASSES)
    forecast = Forecast(size, _REMEDIES, 1 + (options.permutations if search.screen else passes))
    forecast.refuse_beyond(rough_seconds(work), options.max_hours)

    with run.runner(search.space.forced, search.space.candidates) as runner:
        rankings, best, significance, p_values = _tested(run, runner, search, work, forecast)
    winners = [_wins(ranking, order)[0] for order, ranking in zip(search.orders, rankings, strict=True)]
    numbers, searching, run = winners[best], run, along_model(run, [winners[best]])
    [threshold] = search.thresholds(run.cohort.null.draws.observed[None])
    tables = [
        groups.cell_numbers(run.cohort.factors.codes(some), _fewest(len(some), some == numbers))
        for some in dict.fromkeys([numbers, *winners])
    ]
    pooling = pooling_of(run.cohort, numbers, tables)
    models = [
        _order_model(run.cohort, pooling, threshold, order, ranking, p_values[index], index == best)
        for index, (order, ranking) in enumerate(zip(search.orders, rankings, strict=True))
    ]
    chosen = models[best]
    fold_winners = [_numbers(record, chosen.order) for record in rankings[best, :-1, 0]]
    return GMDRFindings(
        confirmed_factors=searching.confirmed(
            numbers, significance["p_value"], None if options.model is None else len(numbers)
        ),
        **run.fields(numbers, chosen.cells, pooling, run.inflation()),
        **significance,
        models=models,
        best_order=chosen.order,
        test_accuracy=chosen.test_accuracy,
        n_folds=search.folds.size,
        n_combinations=n_combinations,
        information=information_gains(run.cohort, [numbers, *winners]) if options.is_shown else None,
        high_risk=held_out_risk(run.cohort, fold_winners, threshold) if options.is_shown else None,
    )


def _tested(
    run: Run, runner: Runner, search: CellSearch, work: int, forecast: Forecast
) -> tuple[np.ndarray, int, dict[str, Any], list[float | None]]:
    """The rankings, the best order's place, the fields of the permutation test, and each order's p-value."""
    if isinstance(search.draws, DirectedDraws):
        rankings, accuracies = directed_rankings(search, runner, forecast)
        shared, statistic = DIRECTED, "best test accuracy, rescaled"
    else:
        rankings = observed_rankings(search, runner, forecast)
        accuracies = rankings[:, :-1, 0, TEST].mean(axis=1)
        shared, statistic = (
            Shared(permuted_statistics, permuted_winners, best_accuracies),
            "best test accuracy",
        )
    best = int(np.argmax(accuracies >= accuracies.max() * (1 - TIE)))
    if run.cohort.families:
        return rankings, best, *pedigree_test(run, runner, search, rankings, forecast)
    # With a screen, each permutation searches markers of its own.
    null = run.permute(
        runner, shared.whole if search.screen else shared, search, accuracies[best], work, forecast
    )
    fields = run.with_tail(permutation_fields(statistic, accuracies[best], null), accuracies[best], null)
    return rankings, best, fields, [p_value(null, accuracy) if len(null) else None for accuracy in accuracies]


def _planned(cohort: Cohort, options: GMDROptions) -> CellSearch:
    factors, draws = cohort.factors, cohort.null.draws
    if isinstance(cohort.null, JointNull):
        if options.threshold:
            raise OptionError("Several traits or classes have no one score for `threshold`. Leave it out.")
        draws = DirectedDraws.of(cohort.null)
    if draws.observed.min() >= 0 or draws.observed.max() <= 0:
        raise ModelError(
            "GMDR needs both positive and negative scores. Centre them, or choose another `family`."
        )
    always = factors.numbers(options.force, "force") + factors.numbers(options.model, "model")
    space, folds = Space.of(factors, options.candidates, always), Folds.from_labels(cohort.subjects.folds[0])
    rules = options.threshold, options.empty_cells == "error"
    search = CellSearch(space, draws, folds, [], *rules, space.screened_size(options.screen), options.top)
    orders = _feasible_orders(search.searched_space(), options.orders, options.model is not None)
    return replace(search, orders=orders, space=space if search.screen else space.rarest_first(orders[-1]))


def _feasible_orders(space: Space, asked: Any, is_fixed: bool) -> list[int]:
    lowest = max(1, len(space.forced) + bool(space.candidates))
    highest = len(space.forced) if is_fixed else space.n_factors
    orders = asked or list(range(lowest, min(max(3, lowest + 1), highest) + 1))
    if not orders or orders[0] < lowest or orders[-1] > min(highest, HIGHEST_ORDER):
        raise OptionError(
            f"`orders` must lie from {lowest} to {min(highest, HIGHEST_ORDER)}: there are "
            f"{counted(space.n_factors, 'usable factor')}, of which every model holds {len(space.forced)}."
        )
    return orders


def _numbers(record: np.ndarray, order: int) -> tuple[int, ...]:
    return tuple(map(int, record[FACTORS : FACTORS + order].tolist()))


def _wins(ranking: np.ndarray, order: int) -> tuple[tuple[int, ...], Counter]:
    """The combination that won most folds, the earliest if several did, and each winner's folds."""
    wins = Counter(_numbers(record, order) for record in ranking[:-1, 0])
    return min(wins, key=lambda numbers: (-wins[numbers], numbers)), wins


def _fewest(order: int, is_best: bool) -> int:
    """The size of the smallest cell that a model's table shows."""
    return 1 if is_best or order <= _HIGHEST_FULL_TABLE else _FEWEST_IN_SPARSE_TABLE


def _order_model(
    cohort: Cohort,
    pooling: Pooling,
    threshold: float,
    order: int,
    ranking: np.ndarray,
    adjusted_p_value: float | None,
    is_best: bool,
) -> OrderModel:
    def names(record: np.ndarray) -> list[str]:
        return [cohort.factors.name(number) for number in _numbers(record, order)]

    winners, (numbers, wins) = ranking[:-1, 0], _wins(ranking, order)
    factors, test_accuracy = (
        [cohort.factors.record(number) for number in numbers],
        float(winners[:, TEST].mean()),
    )
    fewest = _fewest(order, is_best)
    return OrderModel(
        order=order,
        factors=[factor.name for factor in factors],
        factor_details=factors,
        train_accuracy=float(winners[:, TRAIN].mean()),
        test_accuracy=test_accuracy,
        consistency=wins[numbers],
        sign_count=int((winners[:, PLAIN_TEST] > 0.5 + TIE).sum()),
        p_value=adjusted_p_value,
        folds=[
            FoldWinner(
                fold=fold + 1,
                factors=names(record),
                train_accuracy=float(record[TRAIN]),
                test_accuracy=float(record[TEST]),
                unclassified=int(record[UNCLASSIFIED]),
            )
            for fold, record in enumerate(winners)
        ],
        cells=groups.cells(cohort.null, pooling, factors, cohort.factors.codes(numbers), fewest, threshold),
        top=[
            RankedModel(
                order=order,
                rank=place + 1,
                factors=names(record),
                accuracy=float(record[TRAIN]),
                consistency=wins[_numbers(record, order)],
            )
            for place, record in enumerate(ranking[-1])
            if record[TRAIN] != NO_ACCURACY
        ],
    )
