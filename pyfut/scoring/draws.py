"""Null draws: what the scores could as well have been. Each depends only on the seed and its number."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pyfut.scoring.mixed.model import MixedModel
from pyfut.scoring.shuffling import Coins, Shuffler


@dataclass(frozen=True, eq=False)
class Draws:
    """Shuffles of some values of the subjects."""

    observed: np.ndarray
    shuffler: Shuffler | Coins

    def rows(self, start: int, stop: int) -> np.ndarray:
        return self.shuffler.shuffled(self.observed, start, stop)

    def centred(self) -> Self:
        return replace(self, observed=self.observed - self.observed.mean())

    def scaled(self, divisor: float) -> Self:
        return replace(self, observed=self.observed / divisor)

    def standardised(self) -> Self:
        return self.centred().scaled(float(self.observed.std()))


@dataclass(frozen=True, eq=False)
class FamilyDraws(Draws):
    """`variance_ratio` is that of a typical sum of the scores, over what independent ones would have."""

    variance_ratio: float

    def standardised(self) -> Self:
        return self.centred().scaled(float(self.observed.std()) * self.variance_ratio**0.5)


@dataclass(frozen=True, eq=False)
class MixedDraws(Draws):
    """Residuals are decorrelated, shuffled, and turned back into scores, whose unit is `units`."""

    model: MixedModel
    white: np.ndarray
    units: np.ndarray
    is_centred: bool = False

    def rows(self, start: int, stop: int) -> np.ndarray:
        rows = np.multiply(
            self.model.drawn(self.shuffler.shuffled(self.white, start, stop)), self.units, order="C"
        )
        return rows - rows.mean(axis=1, keepdims=True) if self.is_centred else rows

    def centred(self) -> Self:
        return replace(super().centred(), is_centred=True)

    def scaled(self, divisor: float) -> Self:
        return replace(super().scaled(divisor), units=self.units / divisor)

    def standardised(self) -> Self:
        """So that a typical marker's statistics are as for independent scores of variance 1."""
        return self.centred().scaled(float(self.observed.std()) * self.model.variance_ratio**0.5)
