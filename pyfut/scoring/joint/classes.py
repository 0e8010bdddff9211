"""The null model of a trait with unordered classes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pyfut.errors import ModelError, listing
from pyfut.notices import Note
from pyfut.scoring.columns import Columns, crossed, joined
from pyfut.scoring.design import build_design
from pyfut.scoring.families.binomial import Binomial
from pyfut.scoring.families.multinomial import MOST_CLASSES, Multinomial, class_chances, read_classes
from pyfut.scoring.null_model import NullModel
from pyfut.scoring.regression import LINK_RIDGE

_PERFECT, _UNCONVERGED = 1e-6, 1e-5
_LONGEST_LOG_ODDS = 15
# The ridge of the tests' fits cannot hold back a column so large.
_APART = 100


@dataclass(frozen=True, eq=False, kw_only=True)
class ClassModel(NullModel):
    """Its `response`, `fitted` and `scores` have a row for each of the `labels`."""

    labels: list[str]

    def _refitted(self, response: np.ndarray, base: Columns) -> "ClassModel":
        return replace(self, fitted=class_chances(response, base, ridge=LINK_RIDGE), base=base)

    def each_class(self) -> list[NullModel]:
        """Against all the others."""
        return [self._binary(y, fitted) for y, fitted in zip(self.response, self.fitted, strict=True)]

    def conditional(self) -> list[NullModel]:
        """Each class but the last, among the subjects of no earlier one. These are independent.

        Effects that add in the multinomial model do not add in these, so its log odds are a covariate.
        Subjects of an earlier class are set apart by another, which leaves them no weight.
        """
        parts, is_earlier = [], np.cumsum(self.response, axis=0) - self.response
        for at, y in enumerate(self.response[:-1]):
            odds = np.log(self.fitted[at] / self.fitted[at + 1 :].sum(axis=0))
            odds = odds.clip(-_LONGEST_LOG_ODDS, _LONGEST_LOG_ODDS)
            further = np.array([_APART * is_earlier[at], (odds - odds.mean()) * (at < len(self.labels) - 2)])
            base = joined(self.base, further[None, np.ptp(further, axis=1) > 1e-6])
            parts.append(self._binary(y, self.fitted[at])._refitted(y, base))
        return parts

    def _binary(self, y: np.ndarray, fitted: np.ndarray) -> NullModel:
        return NullModel(Binomial(), y, fitted, self.base, None, [], self.strata)


def fit_classes(trait: pd.Series, covariates: pd.DataFrame, engine: str, rank_normal: bool) -> ClassModel:
    (y, labels), name, design = read_classes(trait), str(trait.name), build_design(covariates, len(trait))
    if rank_normal:
        raise ModelError(f"`rank_normal` is for the gaussian family, and {name!r} has classes. Leave it out.")
    fitted = class_chances(y, design.basis, engine)[:, design.first_alike]
    if np.abs(y - fitted).max() < _PERFECT:
        raise ModelError(
            f"The covariates settle every subject's class of {name!r}, which leaves nothing for the markers. "
            "Remove from `covariates` whichever one is the trait or is derived from it."
        )
    if not np.abs(crossed((y - fitted)[None], design.basis)).max() <= _UNCONVERGED * len(trait):
        raise ModelError(
            f"The multinomial model of the trait {name!r} did not converge. Try fewer `covariates`, "
            "fewer classes or the other `engine`."
        )
    sizes = (f"{label!r} ({size:,.0f})" for label, size in zip(labels, y.sum(axis=1), strict=True))
    note = Note(f"{name!r} is taken as unordered classes: {listing(sizes, MOST_CLASSES)}.", "classes")
    notes, strata = [note, *design.notes], np.zeros(len(trait), int)
    return ClassModel(Multinomial(), y, fitted, design.matrix, None, notes, strata, labels=labels)
