"""What a search may combine: markers and environment factors, under one numbering."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

import numpy as np

from pyfut.cohort.environment import Exposures
from pyfut.cohort.panel import Panel
from pyfut.errors import MatchError, suggestion
from pyfut.options.kinds import name_list
from pyfut.results.records import Factor
from pyfut.scoring.columns import Sparse, indicators
from pyfut.tables.partitions import LEVELS


@dataclass(frozen=True, eq=False)
class Factors:
    """Factors are numbered as their columns are: the panel's markers, then the environment."""

    panel: Panel
    exposures: Exposures

    def __len__(self) -> int:
        return len(self.panel) + len(self.exposures.factors)

    @property
    def n_subjects(self) -> int:
        return self.panel.tiles.shape[1]

    def is_marker(self, numbers: Any) -> Any:
        return numbers < len(self.panel)

    @cached_property
    def searched(self) -> np.ndarray:
        """The numbers of the usable factors."""
        return np.append(np.flatnonzero(self.panel.usable), np.arange(len(self.panel), len(self)))

    def record(self, number: int) -> Factor:
        return (
            self.panel.factor(number)
            if self.is_marker(number)
            else self.exposures.factors[number - len(self.panel)]
        )

    def n_levels(self, number: int) -> int:
        return LEVELS if self.is_marker(number) else len(self.record(number).labels)

    def name(self, number: int) -> str:
        return str(self.panel.markers.names[number]) if self.is_marker(number) else self.record(number).name

    def named(self, names: Sequence[str]) -> list[int]:
        """The factors with exactly these names, in their order."""
        known = np.append(self.panel.markers.names, [factor.name for factor in self.exposures.factors])
        return [int(np.flatnonzero(known == name)[0]) for name in names]

    def numbers(self, given: Any, option: str) -> list[int]:
        """The factors that an option gives as names or patterns; a copy of another marker gives that one."""
        if not name_list(given):
            return []
        names = [*self.panel.markers.names, *(factor.name for factor in self.exposures.factors)]
        number_of = dict(
            zip(names, [*self.panel.first_copy.tolist(), *range(len(self.panel), len(names))], strict=True)
        )
        usable, found = set(self.searched.tolist()), set()
        for wanted in name_list(given):
            matches = (
                [wanted] if wanted in number_of else [name for name in names if fnmatchcase(name, wanted)]
            )
            if not matches:
                raise MatchError(
                    f"`{option}` names {wanted!r}, which is not among the markers and `environment` factors "
                    f"searched.{suggestion(wanted, names)}"
                )
            if not (numbers := {number_of[name] for name in matches} & usable):
                raise MatchError(
                    f"`{option}` names {wanted!r}, which has one genotype or too many missing calls."
                )
            found |= numbers
        return sorted(found)

    def codes(self, numbers: Sequence[int] | np.ndarray) -> np.ndarray:
        """Levels, as (factors, subjects)."""
        numbers = np.asarray(numbers, np.int64)
        is_marker = self.is_marker(numbers)
        codes = np.empty((len(numbers), self.n_subjects), np.int16)
        codes[is_marker] = self.panel.tiles.calls(numbers[is_marker])
        codes[~is_marker] = self.exposures.codes[numbers[~is_marker] - len(self.panel)]
        return codes

    def is_uncertain(self, numbers: Sequence[int] | np.ndarray) -> np.ndarray:
        """Whether each factor's levels only stand for dosages or probabilities."""
        return self._is_uncertain[np.asarray(numbers, np.int64)]

    @cached_property
    def _is_uncertain(self) -> np.ndarray:
        return np.pad(self.panel.n_uncertain > 0, (0, len(self.exposures.factors)))

    def probabilities(self, number: int) -> np.ndarray | Sparse:
        """A column for each of a factor's levels."""
        if self.is_uncertain([number])[0]:
            return self.panel.probabilities(np.array([number]))
        return indicators(self.codes([number]), self.n_levels(number), first=0)

    def expected(self, markers: Sequence[int] | np.ndarray, codings: np.ndarray) -> np.ndarray:
        """The expectation of each row of values by genotype, as (markers, codings, subjects)."""
        markers = np.asarray(markers, np.int64)
        values = codings[:, self.codes(markers)].transpose(1, 0, 2)
        if (is_uncertain := self.is_uncertain(markers)).any():
            values[is_uncertain] = codings @ self.panel.probabilities(markers[is_uncertain])
        return values

    def remoteness(self, terms: np.ndarray) -> list[np.ndarray]:
        """That of `ArrayGenotypes` as (terms, subjects), for each place that has inferred calls."""
        markers = np.unique(terms[self.is_marker(terms)])
        if not len(inferred := markers[self.panel.is_inferred[markers]]):
            return []
        if (grades := self.panel.source.load(inferred).remoteness) is None:
            return []
        rows = np.where(np.isin(terms, inferred), np.searchsorted(inferred, terms), -1)
        return [place for place in np.pad(grades, ((0, 1), (0, 0)))[rows.T] if place.any()]

    def observed(self, terms: np.ndarray) -> np.ndarray | None:
        """For each row of factor numbers, the subjects who have all its calls; None if all have."""
        markers = np.unique(terms[self.is_marker(terms)])
        if not len(lacking := markers[self.panel.n_missing[markers] > 0]):
            return None
        is_called = np.vstack([self.panel.source.read(lacking) >= 0, np.ones((1, self.n_subjects), bool)])
        rows = np.where(np.isin(terms, lacking), np.searchsorted(lacking, terms), -1)
        return np.logical_and.reduce(is_called[rows], axis=1)

    def n_present(self, numbers: np.ndarray) -> np.ndarray:
        """How many levels each factor really has."""
        return self._n_present[numbers]

    @cached_property
    def _n_present(self) -> np.ndarray:
        of_exposures = [len(factor.labels) for factor in self.exposures.factors]
        return np.append((self.panel.counts > 0).sum(axis=0), of_exposures).astype(int)

    def trend_units(self, terms: np.ndarray) -> np.ndarray:
        """For each term, the product of its exposures' standard deviations."""
        deviations = self.exposures.values.std(axis=1)
        return np.append(np.ones(len(self.panel)), np.where(deviations > 0, deviations, 1))[terms].prod(
            axis=-1
        )
