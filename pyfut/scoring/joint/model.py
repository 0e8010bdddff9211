"""The null model of a vector of scores: each trait's own, and uncorrelated components for the tests."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np

from pyfut.execution import available_cores
from pyfut.scoring.families.continuous import Gaussian
from pyfut.scoring.joint.classes import ClassModel
from pyfut.scoring.joint.components import (
    canonical_order,
    decorrelated,
    evened,
    marker_correlations,
    standardised,
)
from pyfut.scoring.joint.draws import JointDraws
from pyfut.scoring.joint.regression import JointRegression
from pyfut.scoring.mixed.effects import Epistasis, RandomEffect
from pyfut.scoring.null_model import SMALLEST_MEAN_STRATUM, NullModel
from pyfut.scoring.shuffling import fitted_strata
from pyfut.study.labels import refined


@dataclass(frozen=True, eq=False, kw_only=True)
class Combined(NullModel):
    """Of one weighted sum of the traits' scores. `responses` has a row for each trait or class."""

    responses: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class JointNull(NullModel):
    """`response`, `fitted`, `scores` and `pearson` have a row for each trait or class, and no random effects.

    Attributes:
        sources: By name, each trait's own null model.
        parts: Ordinary null models whose chi-squares add. `mixed` is one of theirs.
        effects, typical, left_out: What their mixed models are fitted with, and the chromosomes left out.
    """

    sources: dict[str, NullModel]
    parts: list[NullModel] = field(default_factory=list)
    effects: Sequence[RandomEffect] = ()
    typical: Any = None
    left_out: Collection[int] = ()

    @cached_property
    def trait_of(self) -> dict[str, str]:
        """By the name of each trait or class."""
        found: dict[str, str] = {}
        for name, source in self.sources.items():
            labels = source.labels if isinstance(source, ClassModel) else []
            names = labels if self.has_classes else [f"{name}={label}" for label in labels]
            found |= dict.fromkeys(names or [name], name)
        return found

    @cached_property
    def each(self) -> dict[str, NullModel]:
        """The null model of each trait or class, by name."""
        models = (one.each_class() if isinstance(one, ClassModel) else [one] for one in self.sources.values())
        return dict(zip(self.trait_of, chain(*models), strict=True))

    @property
    def has_classes(self) -> bool:
        """Whether it is of one trait's classes."""
        return [type(one) for one in self.sources.values()] == [ClassModel]

    @cached_property
    def scores(self) -> np.ndarray:
        return np.array([one.scores for one in self.each.values()])

    @property
    def pearson(self) -> np.ndarray:
        return np.array([one.pearson for one in self.each.values()])

    def of_sources(self, sources: dict[str, NullModel], **changes: Any) -> "JointNull":
        """Refitted for these, which have one base."""
        first = next(iter(sources.values()))
        response, fitted = (np.vstack([vars(one)[key] for one in sources.values()]) for key in _STACKED)
        null = replace(self, sources=sources, response=response, fitted=fitted, base=first.base, **changes)
        if not (null.has_classes and isinstance(first, ClassModel)):
            return null._with_parts(null._linear_parts())
        parts = first.conditional()
        return null._with_parts(map(null._modelled, [one for one in parts if not one.is_exhausted] or parts))

    def _with_parts(self, given: Iterable[NullModel]) -> "JointNull":
        parts = list(given)
        return replace(self, parts=parts, mixed=next(filter(None, (part.mixed for part in parts)), None))

    def _linear_parts(self) -> list[NullModel]:
        # The classes' scores add up to 0, so the first says nothing more.
        rows = [
            one.scores[1:] if isinstance(one, ClassModel) else evened(one) for one in self.sources.values()
        ]
        effects = [effect for effect in self.effects if not isinstance(effect, Epistasis)]
        return [self._modelled(self._linear(row)) for row in decorrelated(np.vstack(rows), effects)]

    def _linear(self, row: np.ndarray, kind: Callable[..., NullModel] = NullModel) -> NullModel:
        return kind(Gaussian(), row, 0 * row, self.base, None, [], self.strata)._refitted(row, self.base)

    def _modelled(self, part: NullModel) -> NullModel:
        if self.effects and not part.is_exhausted:
            part = part.with_random_effects(self.effects, self.typical)
        return replace(part, strata=self.strata, clusters=self.clusters, seed=self.seed)

    def with_random_effects(self, effects: Sequence[RandomEffect], typical: np.ndarray) -> "JointNull":
        return self.of_sources(self.sources, effects=effects, typical=typical)

    def tamed_like(self, other: NullModel) -> "JointNull":
        return self

    def given(self, columns: np.ndarray, has_relatives: bool = False) -> "JointNull":
        """Each trait takes the columns on its own scale, and only then are the residuals combined."""
        effects = self.effects
        if has_relatives and self.mixed is not None and self.mixed.covariance.is_exact:
            effects = [*effects[:-1], Epistasis(effects[-1]), effects[-1]]
        elif not len(columns):
            return self
        return self.of_sources(
            {name: one.given(columns) for name, one in self.sources.items()}, effects=effects
        )

    def leaving_out(self, sets: Sequence[Collection[int]]) -> list[Callable[[], NullModel]]:
        def without(left_out: Collection[int], *makers: Callable[[], NullModel]) -> NullModel:
            return replace(self, left_out=left_out)._with_parts(make() for make in makers)

        by_set = zip(sets, *(part.leaving_out(sets) for part in self.parts), strict=True)
        return [partial(without, *one) for one in by_set]

    def most_at_once(self, threads: int | None) -> int:
        room = min(part.most_at_once(64) for part in self.parts) // len(self.parts)
        return self.parts[0].most_at_once(min(max(room, 1), threads or available_cores()))

    def stratified(
        self, groups: np.ndarray, varying: Iterable[np.ndarray], clusters: np.ndarray | None, seed: int
    ) -> "JointNull":
        """By each fitted value, while the strata stay large. First come those that settle a variance."""
        each = list(self.each.values())
        first, *others = sorted((each[at] for at in canonical_order(self.scores)), key=_is_linear)
        whole = clusters if self.mixed is None else None
        strata = first.stratified(groups, varying, whole, seed).strata
        bands = (fitted_strata(one.fitted, whole) for one in others if not _is_linear(one))
        shuffling: dict[str, Any] = {"clusters": clusters, "seed": seed}
        shuffling["strata"] = refined(strata, bands, 2 * SMALLEST_MEAN_STRATUM)
        return replace(self, **shuffling, parts=[replace(part, **shuffling) for part in self.parts])

    @cached_property
    def draws(self) -> JointDraws:
        """Of linear components, in which subjects are exchangeable whatever their class."""
        parts = map(self._less_left_out, self._linear_parts()) if self.has_classes else self.parts
        return JointDraws.of([part.draws for part in parts])

    def _less_left_out(self, null: NullModel) -> NullModel:
        return null.leaving_out([self.left_out])[0]() if len(self.left_out) else null

    @property
    def decorrelated_scores(self) -> np.ndarray:
        """Those of each trait or class, with what relatives share taken out."""
        if self.mixed is None:
            return self.scores
        return self.regression.loadings @ np.array([part.scores for part in self.parts])

    def combined(self, weights: np.ndarray) -> NullModel:
        """Of the sum of the standardised scores under these weights."""
        responses = [
            replace(one, is_own_mean=self.is_own_mean).impersonal_response for one in self.each.values()
        ]
        kind = partial(Combined, responses=np.array(responses))
        return self._modelled(self._linear(weights @ standardised(self.scores), kind))

    @cached_property
    def regression(self) -> JointRegression:
        first, residuals = self.parts[0], np.array([part.response - part.fitted for part in self.parts])
        links = {one.family.link.name for one in self.sources.values()}
        correlations = None
        if self.has_classes and self.mixed is not None:
            correlations = marker_correlations(np.array([part.scores for part in self.parts]), self.effects)
        nothing, linear = np.zeros(residuals.shape[1]), Gaussian()
        return JointRegression(
            *(first.response, self.base, linear, linear, self.strata, self.mixed, nothing, first.fitted),
            parts=[part.regression for part in self.parts],
            own={name: one.regression for name, one in self.each.items()},
            spreads=self.scores.std(axis=1),
            loadings=np.linalg.lstsq(residuals.T, self.scores.T)[0].T,
            link_name=links.pop() if len(links) == 1 else "link",
            correlations=correlations,
        )


_STACKED = ("response", "fitted")


def _is_linear(null: NullModel) -> bool:
    return null.family.is_linear


def parts_of(null: NullModel) -> list[NullModel]:
    return null.parts if isinstance(null, JointNull) else [null]
