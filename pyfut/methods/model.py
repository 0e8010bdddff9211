"""What a method's result must do, so that its model can be applied to other subjects."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from pyfut.results import groups
from pyfut.results.base import Grouped
from pyfut.results.records import Pair

if TYPE_CHECKING:  # A saved result opens without the compiler.
    from pyfut.methods.fixed_tests import FixedTest


@dataclass(frozen=True, kw_only=True, repr=False)
class Model(Grouped, ABC):
    """A result that predicts and replicates.

    Attributes:
        isolates_markers: Whether its null model takes all else out of the noise, every exposure included.
    """

    isolates_markers: ClassVar[bool] = False

    def agreements(self) -> Iterator[tuple[str, bool]]:
        yield from super().agreements()
        yield "groups", bool(self.groups and self.pair_cells)

    @abstractmethod
    def test_fixed(self, test: "FixedTest") -> dict[str, Any]:
        """Test this model, as it is, in a new cohort; give the replication's fields."""

    @property
    def found_pairs(self) -> list[Pair]:
        """The interactions that the method itself found, which a replication tests as they are."""
        return []

    @property
    def predicts_beyond_groups(self) -> bool:
        return self.groups[0].prediction is not None

    def predictions(self, codes: np.ndarray) -> np.ndarray:
        """What the model expects of each subject, up to a constant; NaN where it has nothing to say."""
        return np.append(groups.expected(self.groups), np.nan)[groups.classify(self.groups, codes)]
