"""What a family of traits must say about itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pyfut.errors import ModelError
from pyfut.notices import Note
from pyfut.rcalls.session import fit_in_r
from pyfut.scoring.columns import Columns, as_matrix
from pyfut.scoring.solver import FOR_SCORES, Likelihood, solve


@dataclass(frozen=True, eq=False)
class Family(Likelihood):
    """A kind of trait. An instance holds the parameters that were fitted beside the mean.

    Attributes:
        regression: Its model's name in a methods paragraph; None if nothing is fitted.
        edges: The values at which the mean's range ends, by what a group that has only those is called.
        r_package: What R needs to fit it, beyond its own packages.
    """

    name: ClassVar[str]
    regression: ClassVar[str | None]
    edges: ClassVar[Mapping[str, int]] = {}
    is_binary: ClassVar[bool] = False
    is_glm: ClassVar[bool] = True
    r_package: ClassVar[str | None] = None

    @classmethod
    def check(cls, y: np.ndarray, trait: str) -> None:
        """Refuse a trait that the family cannot model."""

    @classmethod
    def fit(cls, y: np.ndarray, basis: Columns, engine: str) -> tuple["Family", np.ndarray | None]:
        """The fitted family, and the means unless the fit failed.

        `basis` has orthogonal columns of unit mean square, the intercept first.
        """
        if engine == "r":
            return cls(), fit_in_r("fit_glm", y, as_matrix(basis), cls.name).get("fitted")
        if basis.shape[1] == 1:
            return cls(), np.full(len(y), y.mean())
        return cls(), solve(cls(), y, basis, FOR_SCORES).mean[0]

    def notes(self, trait: str) -> list[Note]:
        return []

    @classmethod
    def refuse(cls, outside: np.ndarray, trait: str, what: str, needs: str) -> None:
        if outside.any():
            raise ModelError(
                f"The trait {trait!r} is {what} for {outside.sum():,} of {len(outside):,} subjects, and "
                f'`family="{cls.name}"` needs {needs}. Correct the values, or use `family="gaussian"`.'
            )
