"""Null draws of a vector of scores. One shuffle moves all of a subject's components."""

from dataclasses import dataclass, replace

import numpy as np

from pyfut.scoring.draws import Draws, MixedDraws


@dataclass(frozen=True, eq=False)
class JointDraws(Draws):
    """Standardised. `observed` is by component and subject, and so is each of the `rows`."""

    each: list[Draws]

    @classmethod
    def of(cls, each: list[Draws]) -> "JointDraws":
        shuffler = max(each, key=lambda draws: isinstance(draws, MixedDraws)).shuffler
        each = [replace(draws, shuffler=shuffler).standardised() for draws in each]
        return cls(np.array([draws.observed for draws in each]), shuffler, each)

    def rows(self, start: int, stop: int) -> np.ndarray:
        return np.stack([draws.rows(start, stop) for draws in self.each], axis=1)

    def standardised(self) -> "JointDraws":
        return self
