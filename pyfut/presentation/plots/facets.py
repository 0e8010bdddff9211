"""Which of a cohort's means a plot shows: its portraits, or else the groups as the search had them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pyfut.results.base import Grouped
from pyfut.results.pictures import Earlier, Portrait, PortraitCell
from pyfut.results.records import Group


class Facet(NamedTuple):
    """`offset` takes the portrait's figures to the scale that is drawn."""

    portrait: Portrait
    offset: float
    is_observed: bool
    is_adjusted: bool


class Recorded(NamedTuple):
    """What a result holds of one cohort. One of format version 1 has no `pictures`."""

    groups: list[Group]
    pair_cells: list[Group]
    pictures: Earlier | Grouped | None

    @classmethod
    def of(cls, result: Grouped) -> "Recorded":
        return cls(result.groups, result.pair_cells, result)

    def group_facet(self, result: Grouped, on_trait: bool) -> Facet:
        portraits = [self.pictures.group_portrait] if self.pictures and self.pictures.group_portrait else []
        return self._portrayed(result, on_trait, portraits) or self._searched(result, on_trait, self.groups)

    def pair_facet(self, result: Grouped, on_trait: bool, names: list[str]) -> Facet | None:
        """With its factors in the order of the `names`."""
        portraits = self.pictures.pair_portraits if self.pictures else []
        facet = self._portrayed(result, on_trait, [one for one in portraits if {*one.names} == {*names}])
        if facet is None and {*names} == {*result.factors[:2]}:
            facet = self._searched(result, on_trait, self.pair_cells)
        if facet is None or facet.portrait.names == names:
            return facet
        cells = [replace(cell, levels=cell.levels[::-1]) for cell in facet.portrait.cells]
        return facet._replace(
            portrait=replace(facet.portrait, factors=facet.portrait.factors[::-1], cells=cells)
        )

    def _portrayed(self, result: Grouped, on_trait: bool, portraits: list[Portrait]) -> Facet | None:
        if not (portraits and portraits[0].cells) or on_trait != result.has_residual_scores:
            return None
        assert self.pictures and self.pictures.trait_level
        # A scan adjusts for the exposures that a figure does not show.
        is_adjusted = result.is_adjusted or (
            result.scores_lack_exposures and not {*result.environment} <= {*portraits[0].names}
        )
        return Facet(portraits[0], self.pictures.trait_level.mean if on_trait else 0.0, True, is_adjusted)

    def _searched(self, result: Grouped, on_trait: bool, groups: list[Group]) -> Facet:
        factors = result.factor_details[: len(groups[0].levels)] if groups else []
        expected = [cell.trait_mean - cell.mean for cell in self.pair_cells]
        offset = np.average(expected, weights=[cell.size for cell in self.pair_cells]) if on_trait else 0.0
        # A scan's scores lack an exposure's own effect, which only the plain means then keep.
        is_plain = (
            on_trait and result.scores_lack_exposures and any(factor.kind != "marker" for factor in factors)
        )
        cells = [
            _cell(group, group.trait_mean - group.mean - offset if is_plain else 0.0) for group in groups
        ]
        portrait = Portrait(factors=factors, cells=cells, rounded=False)
        return Facet(portrait, float(offset), False, result.is_adjusted and not is_plain)


def _cell(group: Group, shift: float) -> PortraitCell:
    mean, low, high = (
        None if one is None else one + shift for one in (group.mean, group.ci_low, group.ci_high)
    )
    return PortraitCell(
        levels=group.levels, size=group.size, mean=mean, ci_low=low, ci_high=high, pooled=group.pooled
    )
