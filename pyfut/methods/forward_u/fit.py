"""`forward_u`: the search, its permutation test, and the result."""

from collections import Counter
from dataclasses import replace

import numpy as np

from pyfut.cohort.cohort import Cohort, adjust
from pyfut.errors import OptionError, counted
from pyfut.execution.blas import serial_blas
from pyfut.execution.progress import Forecast
from pyfut.inference.permutation import TIE
from pyfut.methods.combinations import rough_seconds
from pyfut.methods.disclosure import pooling_of
from pyfut.methods.forward_u.candidates import Candidates, environment_lanes
from pyfut.methods.forward_u.options import ForwardUOptions
from pyfut.methods.forward_u.result import ForwardUFindings, Step
from pyfut.methods.forward_u.search import (
    ForwardSearch,
    choose_with,
    observe,
    permuted_statistics,
)
from pyfut.methods.forward_u.statistic import sum_weights
from pyfut.methods.run import Run, permutation_fields
from pyfut.results import groups
from pyfut.results.pooling import Pooling
from pyfut.results.records import Factor, Group
from pyfut.tables.partitions import Folds

_REMEDIES = "Narrow it with `markers`, `region`, `early_stop` or fewer `permutations`"


@serial_blas()
def fit_forward_u(options: ForwardUOptions) -> ForwardUFindings:
    adjusted = adjust(options, folds=options.folds, repeats=options.repeats)
    if len(adjusted.subjects.folds) != options.repeats:
        raise OptionError("`repeats` draws new folds, so it needs `folds` as a count and not as labels.")
    run = Run.searching("forward-u", adjusted, options, environment_lanes(adjusted.exposures))
    factors, null = run.cohort.factors, run.cohort.null

    candidates, draws = Candidates.lay_out(factors), null.draws.centred()
    folds = [Folds.from_labels(labels) for labels in adjusted.subjects.folds]
    search = ForwardSearch(factors.panel.tiles, candidates.offered, draws, folds, options.max_steps)
    work = factors.n_subjects * len(search.tiles) * options.repeats * folds[0].size
    size = f"{counted(len(factors.searched), 'factor')} with {counted(options.permutations, 'permutation')}"
    forecast = Forecast(size, _REMEDIES, 1 + options.permutations)
    forecast.refuse_beyond(rough_seconds(work), options.max_hours)
    with run.runner() as runner:
        observed, whole_data = observe(search, choose_with(runner))
        n_steps, cv_u = int(observed.n_steps[0]), float(observed.statistics[0])
        splits = list(map(candidates.meaning, whole_data))
        permuted = run.permute(runner, permuted_statistics, search, cv_u, work, forecast)

    paths = observed.splits[:, 0, :, :n_steps].reshape(-1, n_steps)
    chosen = Counter(
        name
        for path in paths
        for name in dict.fromkeys(factors.name(candidates.meaning(split)[0]) for split in path)
    )
    numbers = list(dict.fromkeys(number for number, _ in splits))
    by_position = [(numbers.index(number), levels) for number, levels in splits]
    steps, model, pooling = _steps(run.cohort, numbers, by_position, chosen)
    significance = run.with_tail(permutation_fields("cross-validated U", cv_u, permuted), cv_u, permuted)
    return ForwardUFindings(
        **run.fields(numbers, model, pooling, run.inflation()),
        **significance,
        confirmed_factors=run.confirmed(numbers, significance["p_value"]),
        steps=steps,
        u=steps[-1].u,
        cv_u=cv_u,
        cv_curve=observed.curves[0, : n_steps + 1].tolist(),
        reached_max_steps=n_steps == options.max_steps,
        n_folds=len(paths),
        fold_counts=dict(chosen.most_common()),
    )


def _steps(
    cohort: Cohort, numbers: list[int], splits: list[tuple[int, list[int]]], chosen: Counter
) -> tuple[list[Step], list[Group], Pooling]:
    """Replay the splits in double precision, for each step's U and the final groups."""
    factors, codes = list(map(cohort.factors.record, numbers)), cohort.factors.codes(numbers)
    scores, weights = cohort.null.draws.centred().observed, []
    group_of = np.zeros(len(scores), np.int64)
    levels = [[list(range(len(factor.labels))) for factor in factors]]
    for position, apart in splits:
        group_of = 2 * group_of + np.isin(codes[position], apart)
        levels = [_narrowed(parent, position, apart, inside) for parent in levels for inside in (False, True)]
        _, place, sizes = np.unique(group_of, return_inverse=True, return_counts=True)
        weights.append(sum_weights(sizes, np.bincount(place, scores) / sizes, scores.std())[place])
    pooling = pooling_of(cohort, numbers, [group_of], weights[::-1])
    steps = [
        _step(
            factors[position],
            apart,
            row @ (pooling.pooled(scores) if pooling.changes(row) else scores),
            chosen,
        )
        for (position, apart), row in zip(splits, weights, strict=True)
    ]
    model = groups.summarise(cohort.null, pooling, group_of, factors, levels)
    means = groups.expected(model)
    ranks = 1 + (means > means[:, None] + TIE * scores.std()).sum(axis=1)
    shown = [set(np.unique(row).tolist()) for row in codes]
    ranked = [
        replace(group, rank=rank, label=_label(factors, group.levels, shown))
        for group, rank in zip(model, ranks.tolist(), strict=True)
    ]
    return steps, [ranked[place] for place in np.argsort(ranks, kind="stable")], pooling


def _label(factors: list[Factor], levels: list[list[int]], shown: list[set[int]]) -> str:
    """Without the genotypes that nobody has, which a group keeps only for the subjects of other cohorts."""
    present = [sorted(seen.intersection(own)) for seen, own in zip(shown, levels, strict=True)]
    return " & ".join(map(groups.describe, factors, present))


def _step(factor: Factor, apart: list[int], u: float, chosen: Counter) -> Step:
    return Step(
        factor=factor.name,
        level=apart[0] if factor.kind == "marker" else " or ".join(factor.labels[level] for level in apart),
        label=f"{groups.describe(factor, apart)} against the rest",
        u=float(u),
        folds=chosen[factor.name],
    )


def _narrowed(levels: list[list[int]], position: int, apart: list[int], inside: bool) -> list[list[int]]:
    kept = [level for level in levels[position] if (level in apart) == inside]
    return [*levels[:position], kept, *levels[position + 1 :]]
