"""The complete tables: every marker's tests, and every pair's below a p-value."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, product
from math import log

import numpy as np
import pandas as pd

from pyfut.cohort.cohort import Cohort
from pyfut.cohort.factors import Factors
from pyfut.execution import in_threads
from pyfut.inference.score_test import ContrastTests
from pyfut.inference.tails import log_p_values
from pyfut.inference.term_tests import TESTS, Coded, factor_tests, interaction_tests
from pyfut.methods.scan.kernels import INTERACTION
from pyfut.methods.scan.options import ScanOptions
from pyfut.methods.scan.plan import Plan
from pyfut.methods.scan.screen import floor_for, least_log_p, pair_scan
from pyfut.methods.scan.search import LINKED, first_of_each, listed_in_job, pairs_of
from pyfut.scoring.columns import products
from pyfut.scoring.joint.regression import JointRegression
from pyfut.scoring.null_model import NullModel
from pyfut.scoring.regression import Regression
from pyfut.study import blocks

_ROWS_AT_A_TIME = 50_000
_COPIES = np.array([[0.0, 1.0, 2.0]])


def marker_columns(cohort: Cohort, regression: Regression, markers: np.ndarray) -> pd.DataFrame:
    """Each marker's trend and, as in GEM, its product with each exposure and the two together."""
    factors, parts, nothing = cohort.factors, [], np.empty((1, 0, cohort.factors.n_subjects))
    is_refitted = (factors.panel.n_missing[markers] + factors.panel.is_inferred[markers]).any()
    width = regression.base.shape[1] + 4 if factors.exposures.factors or is_refitted else 4
    for part in blocks(len(markers), width * factors.n_subjects):
        some, codes = markers[part], factors.codes(markers[part])
        counted, trend = factors.observed(some[:, None]), factors.expected(some, _COPIES)
        test = partial(factor_tests, factors, some[:, None], regression, counted=counted)
        own = test(nothing, trend)
        columns = {
            "n": factors.n_subjects - factors.panel.n_missing[some],
            **_estimate("", own, regression),
            "p_value": _p(own.z[:, 0] ** 2, 1),
        }
        columns |= cohort.families.marker_columns(some) if cohort.families else {}
        for number in range(len(factors.panel), len(factors)):
            exposure, name = Coded.of(factors, np.array([number])), factors.name(number)
            unit = factors.exposures.values[number - len(factors.panel)].std()
            tested = products(trend, exposure.trend[:, None] * unit if unit else exposure.levels)
            named, cells = (tested, None) if unit else (nothing, tested)
            found = test(trend, named, cells, [codes, exposure.classes])
            statistic, df = (found.z[:, 0] ** 2, 1) if unit else (found.omnibus, found.df)
            columns |= _estimate(f"{name}_interaction_", found, regression) if unit else {}
            columns[f"{name}_interaction_p_value"] = _p(statistic, df)
            columns[f"{name}_joint_p_value"] = _p(statistic + own.z[:, 0] ** 2, df + 1)
        parts.append(pd.DataFrame(columns, index=some))
    return pd.concat(parts)


def _estimate(prefix: str, found: ContrastTests, regression: Regression) -> dict[str, np.ndarray]:
    if isinstance(regression, JointRegression) and found.by_trait:
        return {
            f"{prefix}{kind}_{name}": np.where(found.by_trait[1] > 0, values, np.nan)[:, at, 0]
            for at, name in enumerate(() if regression.has_classes else regression.own)
            for kind, values in zip(("effect", "std_error"), found.by_trait, strict=True)
        }
    return {f"{prefix}effect": found.estimates[:, 0], f"{prefix}std_error": found.errors[:, 0]}


def _p(statistics: np.ndarray, df: np.ndarray | int) -> np.ndarray:
    return np.maximum(np.exp(log_p_values(statistics, df)), 1e-300)


def marker_rows(factors: Factors, by_chromosome: list[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    tests = pd.concat(by_chromosome).sort_index()
    for start in range(0, len(tests), _ROWS_AT_A_TIME):
        part = tests.iloc[start : start + _ROWS_AT_A_TIME]
        yield _described(factors, part.index.to_numpy(), "marker").join(part.reset_index(drop=True))


def _described(factors: Factors, numbers: np.ndarray, title: str, suffix: str = "") -> pd.DataFrame:
    is_marker, panel = factors.is_marker(numbers), factors.panel
    markers = panel.markers.take(rows := np.where(is_marker, numbers, 0))
    columns = {
        "chromosome": markers.chromosomes,
        "base_pairs": pd.array(np.rint(markers.base_pairs), dtype="Int64"),
        "centimorgans": markers.centimorgans,
        "counted": markers.counted,
        "other": markers.other,
        "frequency": panel.frequencies(rows),
    }
    described = pd.DataFrame(columns).replace("", None).where(pd.Series(is_marker), axis=0)
    described.insert(0, title, list(map(factors.name, numbers)))
    return described.add_suffix(suffix)


def pair_rows(plan: Plan, null: NullModel, scales: list[Regression]) -> Iterator[pd.DataFrame]:
    """Of all markers and not only their tags, in the order of the search."""
    cohort, options, log_below = plan.cohort, plan.options, log(max(plan.options.pairs_below, 1e-300))
    factors = cohort.factors
    if not options.screen:
        plan = replace(plan, markers=np.flatnonzero(plan.whole.usable))
    scan = pair_scan(plan, null)
    floors = np.array(
        [np.inf, np.inf, floor_for(log_below, scan.n_components) if log_below < -3 else -np.inf]
    )
    yield _pair_table(cohort, scales, np.empty((0, 2), np.int64), np.empty(0, bool), options)
    jobs = (job for _, job in scan.jobs())
    while some := list(islice(jobs, 32)):
        rows = np.vstack(in_threads(partial(listed_in_job, scan, floors=floors), some, options.threads))
        rows = rows[first_of_each(pairs_of(rows))]
        # The kernel sees only an exposure's bins.
        is_exposed = ~factors.is_marker(pairs_of(rows)[:, 1])
        least = least_log_p(factors, rows, n_components=scan.n_components)
        rows = rows[~is_exposed & ((least <= log_below) | np.isinf(floors[INTERACTION]))]
        yield _pair_table(cohort, scales, pairs_of(rows), rows[:, LINKED] > 0, options)
    for number, part in product(range(len(factors.panel), len(factors)), blocks(len(plan.markers), 64)):
        pairs = np.column_stack([plan.markers[part], np.full(len(plan.markers[part]), number)])
        pairs = pairs[plan.holds(pairs)]
        yield _pair_table(cohort, scales, pairs, np.zeros(len(pairs), bool), options)


def _pair_table(
    cohort: Cohort, scales: list[Regression], pairs: np.ndarray, linked: np.ndarray, options: ScanOptions
) -> pd.DataFrame:
    tests = interaction_tests(cohort, scales[0], pairs, options.threads)
    rows = np.flatnonzero(np.minimum(tests.log_p.min(axis=1), 0) <= log(max(options.pairs_below, 1e-300)))
    tests, pairs, factors = tests.take(rows), pairs[rows], cohort.factors
    best, units = tests.log_p.argmin(axis=1), factors.trend_units(pairs)
    columns = {
        "linked": linked[rows],
        "effect": tests.estimates / units,
        "std_error": tests.errors / units,
        "test": np.array(TESTS, object)[best],
        "statistic": np.abs(tests.statistics[np.arange(len(best)), best]),
        "df": tests.df[np.arange(len(best)), best].astype(int),
        "p_value": np.clip(np.exp(np.minimum(tests.log_p.min(axis=1), 0)), 1e-300, 1),
    }
    if isinstance(scales[0], JointRegression):
        del columns["effect"], columns["std_error"]
    sides = [_described(factors, side, "factor", f"_{place}") for place, side in enumerate(pairs.T, 1)]
    return pd.concat([*sides, pd.DataFrame(columns)], axis="columns")
