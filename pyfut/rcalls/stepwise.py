"""Forward selection by AIC, with R's `glm` and `step`."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pyfut.errors import ModelError
from pyfut.rcalls.session import RFailure, call

_GENERATED_NAME = re.compile(r"([xf])(\d+)_(-?\d+)?")


@dataclass(frozen=True)
class Estimate:
    """One row of the final model's table. The numbers are NaN where the data cannot estimate it.

    Attributes:
        term: The factors' column numbers, rising; empty for the intercept and the covariates.
        levels: For each of them, the code that is compared with its lowest code, or None for a dosage.
        design_column: The design's column (0 is the intercept); None for a factor's row.
    """

    term: tuple[int, ...]
    levels: tuple[int | None, ...]
    design_column: int | None
    estimate: float
    std_error: float
    statistic: float
    p_value: float


@dataclass(frozen=True, eq=False)
class StepPath:
    """What forward selection chose.

    Attributes:
        terms: In order of entry; each holds one column number, or two in rising order.
        aics: The AIC after each term entered.
        start_aic: The AIC of the intercept and the covariates.
        fitted: The final model's means.
    """

    terms: tuple[tuple[int, ...], ...]
    aics: tuple[float, ...]
    start_aic: float
    coefficients: tuple[Estimate, ...]
    fitted: np.ndarray
    converged: bool

    @property
    def aic(self) -> float:
        return self.aics[-1] if self.aics else self.start_aic

    @property
    def aic_drop(self) -> float:
        return self.start_aic - self.aic


class StepProblem(NamedTuple):
    """All of a selection but the trait. As in R, an interaction can enter only after both its main effects.

    Attributes:
        design: Subjects by columns, the intercept first; always in the model.
        factors: Subjects by factors, as level codes or dosages, with none missing.
        categorical: For each factor, whether its codes are levels rather than a dosage.
        package: What R needs for the family.
    """

    design: np.ndarray
    factors: np.ndarray
    categorical: np.ndarray
    family: str
    interactions: bool
    package: str | None = None

    def select(self, response: np.ndarray) -> StepPath:
        """Add terms while the AIC falls."""
        fit = self._call("forward_step", response)
        rows = zip(fit["names"], fit["table"].reshape(4, -1).T.tolist(), strict=True)
        start_aic, *aics = fit["aic"].tolist()
        return StepPath(
            terms=tuple(tuple(column for column, _ in _parts(term)) for term in fit["terms"]),
            aics=tuple(aics),
            start_aic=start_aic,
            coefficients=tuple(_coefficient(name, numbers) for name, numbers in rows),
            fitted=fit["fitted"],
            converged=bool(fit["converged"][0]),
        )

    def seconds_a_fit(self, response: np.ndarray, n_entered: int) -> float:
        """What R takes here to try one more factor in a model that holds so many."""
        some = self._replace(factors=self.factors[:, :n_entered], categorical=self.categorical[:n_entered])
        return float(some._call("time_of_fit", response)["seconds"][0])

    def column(self, row: Estimate) -> np.ndarray:
        """What a factor's coefficient multiplies."""
        parts = zip(self.factors.T[list(row.term)], row.levels, strict=True)
        return np.prod([codes if level is None else codes == level for codes, level in parts], 0, float)

    def aic_drops(self, responses: np.ndarray) -> np.ndarray:
        """The `aic_drop` for each row of `responses`, in one call to R.

        A search that fails gives infinity, so that a permutation test never counts it as a low value.
        """
        return self._call("aic_drops", responses)["drops"]

    def _call(self, function: str, response: np.ndarray) -> dict[str, Any]:
        *arguments, package = self
        try:
            return call(function, response, *arguments, package=package)  # type: ignore[arg-type]
        except RFailure as failure:
            raise ModelError(
                f"R could not finish the stepwise {self.family} regression ({failure}). "
                "Try fewer `markers` or `covariates`, or another `family`."
            ) from None


def _parts(name: str) -> list[tuple[int, int | None]]:
    """The column numbers and levels in a name such as "f7_2:f3_"."""
    return sorted(
        (int(column), int(level) if level else None) for _, column, level in _GENERATED_NAME.findall(name)
    )


def _coefficient(name: str, numbers: list[float]) -> Estimate:
    parts = _parts(name)
    if not name.startswith("f"):
        return Estimate((), (), parts[0][0] if parts else 0, *numbers)
    columns, levels = zip(*parts, strict=True)
    return Estimate(columns, levels, None, *numbers)
