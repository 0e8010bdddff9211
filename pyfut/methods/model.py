"""What a method's result must do, so that its model can be applied to other subjects."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from pyfut.results import groups
from pyfut.results.base import Grouped
from pyfut.results.records import Pair
from pyfut.scoring.families.catalogue import family_named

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

    @property
    def has_trait_scale(self) -> bool:
        """Whether its predictions can be had in the trait's own unit."""
        is_own_score = self.family == "score" and not self.transmission
        return self.trait_level is not None and (self.has_residual_scores or is_own_score)

    @property
    def predicts_on_link_scale(self) -> bool:
        return self.trait_level is not None and self.trait_level.intercept is not None

    def responses(self, codes: np.ndarray) -> np.ndarray:
        """The trait that it expects of each subject, at the average of the covariates."""
        assert self.trait_level is not None
        predicted = self.predictions(codes)
        if self.predicts_on_link_scale:
            return family_named(self.family).link.mean(predicted + self.trait_level.intercept)
        if not self.predicts_beyond_groups:
            predicted -= np.average(groups.expected(self.groups), weights=[one.size for one in self.groups])
        for name, effects in self.trait_level.exposures.items():
            predicted += np.append(effects, 0)[codes[self.factors.index(name)]]
        return self.within_range(predicted + self.trait_level.mean)

    def within_range(self, means: np.ndarray) -> np.ndarray:
        """Effects that add can take a risk or a count beyond its range."""
        family = family_named(self.family)
        return means if family.link.name == "identity" else np.clip(means, 0, 1 if family.is_binary else None)
