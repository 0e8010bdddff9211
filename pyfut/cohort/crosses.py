"""A cross's missing calls, inferred from the markers on either side of them."""

import threading
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyfut.cohort.chain import Chain, distances_to_typed, fitted_reach, state_frequencies
from pyfut.cohort.founders import centred, founder_states, genotypes_shown
from pyfut.study import ArrayGenotypes, Genotypes, SelectedGenotypes, Study, blocks
from pyfut.study.labels import cross

_NOT_AUTOSOMES = ("X", "Y", "XY", "MT")
_NOT_CHAINS = ("", "Y", "MT")
_SAMPLED_CHROMOSOMES, _SAMPLED_MARKERS, _SAMPLED_SUBJECTS = 24, 200, 1_000
_SAMPLED_CALLS = 60_000_000
# In a cross of two lines most markers have half their alleles from each, give or take this much.
_DISTORTION, _MENDELIAN_SHARE = 0.12, 0.75
_FEWEST_TO_JUDGE = 10
_LEAST_CORRELATION = 0.4
# Outbred populations lose their linkage disequilibrium over far shorter distances.
_LEAST_REACH = {"centimorgans": 5.0, "base_pairs": 100_000.0}
# In units of the reach. A marker at these distances tells 75%, 40% and 5% of what a call would.
_REMOTENESS_CUTS = -np.log([0.75, 0.4, 0.05]) / 2


class _Inferred(NamedTuple):
    """A marker's fields of `ArrayGenotypes`, for the subjects who lack its call."""

    calls: np.ndarray
    expected: np.ndarray
    heterozygous: np.ndarray
    remoteness: np.ndarray


class FlankingMarkers:
    """A whole study's map and calls, of which nothing is read until a call turns out to be missing."""

    def __init__(self, study: Study) -> None:
        self._study = study.one_per_subject()
        has_genetic_map = (study.markers.centimorgans > 0).any()
        self._unit = "centimorgans" if has_genetic_map else "base_pairs"
        self._positions: np.ndarray = getattr(study.markers, self._unit)
        self._inferred: dict[str, dict[str, _Inferred]] = {}
        self._lock = threading.Lock()

    def completing(self, study: Study) -> Study:
        """A study of the same rows and some of the markers, with their missing calls inferred in a cross."""
        if np.isnan(self._positions).all():
            return study
        genotypes: Genotypes = _CompletedGenotypes(study.one_per_subject(), self)
        if study.has_repeats:
            genotypes = SelectedGenotypes(genotypes, subjects=study.subject_numbers)
        return replace(study, genotypes=genotypes)

    def is_cross(self) -> bool:
        with self._lock:
            return self._reach is not None

    def inferred(self, chromosome: str, name: str) -> _Inferred | None:
        """None for a marker that lacks no call, is not on the map, or shows fewer than two genotypes."""
        with self._lock:
            if chromosome not in self._inferred:
                self._inferred[chromosome] = self._infer(chromosome) if chromosome in self._maps else {}
        return self._inferred[chromosome].get(name)

    @cached_property
    def _maps(self) -> dict[str, np.ndarray]:
        """Each chromosome's markers, by position."""
        order = np.argsort(self._positions, kind="stable")[: np.isfinite(self._positions).sum()]
        places = pd.Series(order).groupby(self._study.markers.chromosomes[order]).indices
        return {str(name): order[own] for name, own in places.items() if name not in _NOT_CHAINS}

    def _varied(self, markers: np.ndarray, subjects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of the markers that show two genotypes in the subjects, and their calls."""
        calls = self._study.genotypes.read(np.sort(markers))[np.argsort(np.argsort(markers))][:, subjects]
        is_varied = genotypes_shown(calls).sum(axis=1) > 1
        return markers[is_varied], calls[is_varied]

    @cached_property
    def _reach(self) -> float | None:
        """That of the chain, or None if this is no cross."""
        subjects = self._study.id_order()[:: 1 + self._study.n_samples // _SAMPLED_SUBJECTS]
        names = [name for name in self._maps if name not in _NOT_AUTOSOMES] or list(self._maps)
        each = min(_SAMPLED_MARKERS, 1 + _SAMPLED_CALLS // (_SAMPLED_CHROMOSOMES * self._study.n_samples))
        sample = []
        for name in names[:_SAMPLED_CHROMOSOMES]:
            spread = self._maps[name][:: 1 + len(self._maps[name]) // each]
            markers, calls = self._varied(spread, subjects)
            if len(markers):
                sample.append((founder_states(calls, np.zeros(len(subjects)))[0], self._positions[markers]))
        if not sample:
            return None
        if self._study.cross:
            return fitted_reach(sample)
        if not (_segregates(sample) and _is_linked(sample)):
            return None
        reach = fitted_reach(sample)
        return reach if reach >= _LEAST_REACH[self._unit] else None

    def _infer(self, chromosome: str) -> dict[str, _Inferred]:
        assert self._reach is not None
        order = self._study.id_order()
        markers, calls = self._varied(self._maps[chromosome], order)
        if not (calls < 0).any():
            return {}
        groups = _sex_and_direction(self._study)[order] if chromosome == "X" else np.zeros(len(order), int)
        (states, genotypes), positions = founder_states(calls, groups), self._positions[markers]
        whole = _Inferred(
            *(np.empty(calls.shape, kind) for kind in (np.int8, np.float32, np.float32, np.int8))
        )
        # Not from the seed, which must change no test.
        generator = np.random.default_rng(list(chromosome.encode()))
        for group in np.unique(groups):
            members = np.flatnonzero(groups == group)
            typed = states[:, members] if (states[:, members] >= 0).any() else states
            chain = Chain(state_frequencies(typed), self._reach)
            for block in blocks(len(members), len(markers)):
                part = _inferred(chain, states[:, members[block]], genotypes, positions, generator)
                for target, values in zip(whole, part, strict=True):
                    target[:, order[members[block]]] = values
        is_missing = np.empty(calls.shape, bool)
        is_missing[:, order] = calls < 0
        return {
            name: _Inferred(*(values[row, is_missing[row]] for values in whole))
            for row, name in enumerate(self._study.markers.names[markers])
            if is_missing[row].any()
        }


def _inferred(
    chain: Chain,
    states: np.ndarray,
    genotypes: np.ndarray,
    positions: np.ndarray,
    generator: np.random.Generator,
) -> _Inferred:
    """The calls are drawn. Best guesses would make the untyped all alike, and so tie them to the trait."""
    probabilities, path = chain.posterior(states, positions, generator.random(states.shape))
    return _Inferred(
        np.take_along_axis(genotypes, path, axis=1),
        (genotypes[:, None] @ probabilities)[:, 0],
        ((genotypes == 1)[:, None] @ probabilities)[:, 0],
        np.searchsorted(_REMOTENESS_CUTS, distances_to_typed(states, positions) / chain.reach),
    )


def _sex_and_direction(study: Study) -> np.ndarray:
    """Groups that differ in the genotypes that they can have on X."""
    named = [study.phenotypes[name] for name in study.phenotypes if str(name).casefold() in ("sex", "pgm")]
    columns = [np.zeros(study.n_samples) if study.sex is None else study.sex, *named]
    return cross(*(pd.factorize(column, sort=True)[0] + 1 for column in columns))


def _segregates(sample: list[tuple[np.ndarray, np.ndarray]]) -> bool:
    """Whether most markers have about half their alleles from each founder."""
    states = np.vstack([states for states, _ in sample])
    n_typed = (states >= 0).sum(axis=1)
    excess = np.abs(np.maximum(states, 0).sum(axis=1) / (2 * n_typed) - 0.5)
    return bool((excess <= _DISTORTION + 0.5 / np.sqrt(n_typed)).mean() >= _MENDELIAN_SHARE)


def _is_linked(sample: list[tuple[np.ndarray, np.ndarray]]) -> bool:
    """Whether most neighbours are clearly correlated."""
    is_clear = []
    for states, _ in sample:
        values, both = centred(states, np.zeros(states.shape[1])), (states[:-1] >= 0) & (states[1:] >= 0)
        first, second = values[:-1] * both, values[1:] * both
        r = np.vecdot(first, second) / np.sqrt(np.vecdot(first, first) * np.vecdot(second, second) + 1e-9)
        is_clear.extend((r >= _LEAST_CORRELATION) & (r**2 * both.sum(axis=1) >= 9))
    return len(is_clear) >= _FEWEST_TO_JUDGE and 2 * sum(is_clear) > len(is_clear)


@dataclass(frozen=True, eq=False)
class _CompletedGenotypes(Genotypes):
    study: Study
    flanking: FlankingMarkers

    def read(self, markers: np.ndarray) -> np.ndarray:
        return self.load(markers).calls

    def load(self, markers: np.ndarray) -> ArrayGenotypes:
        given = self.study.genotypes.load(markers)
        if given.calls.min(initial=0) >= 0 or not self.flanking.is_cross():
            return given
        dosages, described = given.dosages().copy(), self.study.markers.take(markers)
        whole = _Inferred(given.calls.copy(), dosages, 1 - np.abs(dosages - 1), np.zeros_like(given.calls))
        for row, is_missing in enumerate(given.calls < 0):
            found = is_missing.any() and self.flanking.inferred(
                described.chromosomes[row], described.names[row]
            )
            for target, values in zip(whole, found or (), strict=False):
                target[row, is_missing] = values
        return ArrayGenotypes(*whole)
