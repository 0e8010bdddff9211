"""`stepwise`: the selection, its permutation test, and the result."""

from dataclasses import replace

import numpy as np

from pyfut.cohort.cohort import Cohort, adjust
from pyfut.errors import LimitError, OptionError, counted
from pyfut.execution.blas import serial_blas
from pyfut.execution.progress import Forecast
from pyfut.methods.disclosure import pooling_of
from pyfut.methods.intercept import with_intercept
from pyfut.methods.run import Run, permutation_fields
from pyfut.methods.stepwise.options import StepwiseOptions
from pyfut.methods.stepwise.result import Coefficient, StepwiseFindings
from pyfut.notices import Note
from pyfut.rcalls.stepwise import Estimate, StepPath, StepProblem
from pyfut.results import groups
from pyfut.results.pooling import Pooling
from pyfut.results.records import Factor
from pyfut.scoring.columns import joined
from pyfut.scoring.null_model import NullModel
from pyfut.scoring.regression import LINK_RIDGE
from pyfut.scoring.solver import FOR_TESTS, solve

# R expands the whole scope at every step, in time and memory that grow faster than its number of terms.
MAX_FACTORS = 2_000
# Makes a chunk of a few permutations, each a search in R.
_WORK = 4_000_000
# glm stops while the mean of a group without cases is still this far from the edge of its range.
_AT_EDGE = 1e-5
# The chance that a chi-square exceeds 2, the price of a term in AIC.
_ENTERING = 0.157
_QUICK = 2_000_000


@serial_blas()
def fit_stepwise(options: StepwiseOptions) -> StepwiseFindings:
    options.threads = 1  # R serves only the thread that started it.
    run = Run.searching("stepwise", adjust(options), options)
    factors, null = run.cohort.factors, run.cohort.null
    problem = _problem(run.cohort, options)
    forecast = _forecast(problem, null, options)
    path = problem.select(null.response)

    def drops(_: None, start: int, stop: int) -> np.ndarray:
        return problem.aic_drops(null.drawn_responses(start, stop))

    with run.runner() as runner:
        permuted = (
            run.permute(runner, drops, None, path.aic_drop, _WORK, forecast, local=True)
            if null.draws_responses
            else np.empty(0)
        )
    columns = list(dict.fromkeys(column for term in path.terms for column in term))
    numbers, records = (
        factors.searched[columns].tolist(),
        {at: factors.record(factors.searched[at]) for at in columns},
    )
    estimates = [row for row in path.coefficients if row.term]
    pooling, estimates, fitted = _pooled(run.cohort, numbers, problem, estimates, path.fitted)
    cells = groups.cells(null, pooling, list(records.values())[:2], factors.codes(numbers[:2]))
    shared = run.fields(numbers, cells, pooling, run.inflation(), _notes(path, null, options))
    shared["r_squared"] = (
        groups.explained(null.response - null.fitted, fitted - null.fitted) if columns else 0.0
    )
    significance = permutation_fields("fall in AIC", path.aic_drop, permuted)
    findings = StepwiseFindings(
        **shared,
        **significance,
        confirmed_factors=run.confirmed(numbers, significance["p_value"]),
        terms=[":".join(records[column].name for column in term) for term in path.terms],
        aic=path.aic,
        aic_path=[path.start_aic, *path.aics],
        coefficients=[_coefficient(row, [records[column] for column in row.term]) for row in estimates],
    )
    return with_intercept(findings, run.cohort, numbers)


def _forecast(problem: StepProblem, null: NullModel, options: StepwiseOptions) -> Forecast:
    """Each step fits every factor that is left, and chance alone lets some enter."""
    n_subjects, n_factors = problem.factors.shape
    size = f"{counted(n_factors, 'factor')} with {counted(options.permutations, 'permutation')}"
    forecast = Forecast(size, "Narrow it with `markers` or fewer `permutations`", 1 + options.permutations)
    n_steps = 1 + _ENTERING * n_factors
    if (n_fits := n_steps * (n_factors - n_steps / 2)) * (n_subjects + 1_000) * forecast.passes > _QUICK:
        seconds = n_fits * problem.seconds_a_fit(null.response, int(n_steps / 2) + 1)
        forecast.refuse_beyond(seconds, options.max_hours)
        forecast.announce(seconds * forecast.passes)
    return forecast


def _pooled(
    cohort: Cohort, numbers: list[int], problem: StepProblem, estimates: list[Estimate], fitted: np.ndarray
) -> tuple[Pooling, list[Estimate], np.ndarray]:
    """The coefficients give each column's sum of the trait, so they are fitted again if one is pooled."""
    null, shown = cohort.null, [row for row in estimates if np.isfinite(row.estimate)]
    columns = list(map(problem.column, shown))
    pooling = pooling_of(cohort, numbers, contrasts=columns)
    if not any(map(pooling.changes, columns)):
        return pooling, estimates, fitted
    response = null.fitted + pooling.pooled(null.response - null.fitted)
    if not null.family.is_linear:
        response = np.clip(response, null.response.min(), null.response.max())
    again = solve(null.family, response, joined(null.base, np.array([columns])), FOR_TESTS, LINK_RIDGE)
    values = dict(zip(shown, again.coefficients[0, -len(shown) :].tolist(), strict=True))
    return pooling, [replace(row, estimate=values.get(row, np.nan)) for row in estimates], again.mean[0]


def _problem(cohort: Cohort, options: StepwiseOptions) -> StepProblem:
    factors, null = cohort.factors, cohort.null
    family, numbers = null.family, factors.searched
    if not family.is_glm:
        raise OptionError(
            f'Stepwise regression fits generalised linear models, and `family="{family.name}"` is not one. '
            'Use a scan, another family such as `family="negbin"`, or its scores with `family="score"`.'
        )
    if len(numbers) > MAX_FACTORS:
        raise LimitError(
            f"Stepwise regression takes at most {MAX_FACTORS:,} factors, not {len(numbers):,}. "
            "Narrow them with `markers`, or use the scan method."
        )
    categorical = ~factors.is_marker(numbers) | (options.coding == "codominant")
    widths = np.where(categorical, factors.n_present(numbers) - 1, 1)
    cohort.trait.budget.with_engine("R", int(widths.max() + _ENTERING * widths.sum()), int(widths.sum()))
    codes = factors.codes(numbers).T
    return StepProblem(null.design, codes, categorical, family.name, options.interactions, family.r_package)


def _notes(path: StepPath, null: NullModel, options: StepwiseOptions) -> list[Note]:
    """Reasons to distrust the coefficients."""
    notes, family = [], null.family
    if null.mixed is not None:
        text = "The selection and its standard errors take the subjects as independent, which they are not."
        notes.append(Note(text, "fixed-effects-only"))
    if options.permutations and not null.draws_responses:
        text = (
            f"The p-value is withheld, since no {family.name} trait can be drawn with this kinship. "
            "Use a scan."
        )
        notes.append(Note(text, "withheld"))
    if not path.converged:
        text = "The final model did not converge, so its coefficients and AIC are unreliable."
        notes.append(Note(text, "not-converged"))
    if any(np.abs(path.fitted - edge).min() < _AT_EDGE for edge in family.edges.values()):
        text = f"Some groups in the final model hold only {' or only '.join(family.edges)}, so their "
        notes.append(Note(f"{text}coefficients and standard errors have no finite estimate.", "separation"))
    return notes


def _coefficient(row: Estimate, factors: list[Factor]) -> Coefficient:
    parts = [
        factor.name if level is None else groups.describe(factor, [level])
        for factor, level in zip(factors, row.levels, strict=True)
    ]
    estimate, error = (value if np.isfinite(value) else None for value in (row.estimate, row.std_error))
    names = [factor.name for factor in factors]
    return Coefficient(
        term=":".join(parts), factors=names, levels=list(row.levels), estimate=estimate, standard_error=error
    )
