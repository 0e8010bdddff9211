"""Offspring matched with what they could as well have inherited.

A child of two genotyped parents forms a set with its pseudo-sibling, who has the alleles that they did not
pass on. Siblings without such parents form a set with each other. Each member of a set is a record.
"""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyfut.study.genotypes import MISSING, ArrayGenotypes, Genotypes
from pyfut.study.pedigree import untransmitted
from pyfut.study.sex import FEMALE, MALE
from pyfut.study.study import Study

# In standard errors. Each Mendelian error stands for about one transmission that unseen errors have reversed.
_MOST_BIAS = 0.4


@dataclass(frozen=True, eq=False)
class Matching:
    """Each attribute has an item for each offspring. In the records, a pseudo-sibling follows its child.

    Attributes:
        rows: In the study.
        parents: The rows of father and mother; -1 for one who is compared with siblings.
        sibships: Equal for full siblings.
        sets, families: Numbered from 0. A family holds whole sets, and is independent of the others.
        individuals: Equal for one subject's repeated records.
    """

    rows: np.ndarray
    parents: np.ndarray
    sex: np.ndarray
    sibships: np.ndarray
    sets: np.ndarray
    families: np.ndarray
    individuals: np.ndarray

    def take(self, order: np.ndarray) -> "Matching":
        return Matching(*(getattr(self, one.name)[order] for one in fields(self)))

    @cached_property
    def has_parents(self) -> np.ndarray:
        return self.parents[:, 0] >= 0

    @cached_property
    def owners(self) -> np.ndarray:
        """The offspring to whom each record belongs."""
        return np.arange(len(self.rows)).repeat(1 + self.has_parents)

    @cached_property
    def is_real(self) -> np.ndarray:
        return np.diff(self.owners, prepend=-1) > 0

    @cached_property
    def pairs(self) -> np.ndarray:
        """Every two records of one set, as (2, pairs), family by family. A child comes first."""
        sets = self.sets[self.owners]
        order = np.argsort(sets, kind="stable")
        spans = [np.array([order[:-gap], order[gap:]]) for gap in range(1, int(self.set_sizes.max()))]
        pairs = np.hstack([span[:, sets[span[0]] == sets[span[1]]] for span in spans])
        return pairs[:, np.argsort(self.families[self.owners[pairs[0]]], kind="stable")]

    @cached_property
    def set_sizes(self) -> np.ndarray:
        """Of each record's set."""
        return np.bincount(sets := self.sets[self.owners])[sets]

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Each record's value less the mean of its set."""
        sets = self.sets[self.owners]
        return values - np.bincount(sets, values)[sets] / self.set_sizes

    def is_apart(self, labels: np.ndarray) -> np.ndarray:
        """Whether each record's set holds another with a different label. Only those tell anything."""
        differing = self.pairs[:, labels[self.pairs[0]] != labels[self.pairs[1]]]
        return np.bincount(differing.ravel(), minlength=len(labels)) > 0

    def spread(self, scores: np.ndarray) -> np.ndarray:
        """The records' scores from the offspring's: s and -s in a pair, and in any set adding up to 0."""
        return 2 * self.centred(scores[self.owners] * self.is_real)

    def gathered(self, weights: np.ndarray) -> np.ndarray:
        """The offspring's weights that give the same sum as these of the records."""
        return 2 * self.centred(weights)[self.is_real].round(12)

    def unspread(self, values: np.ndarray) -> np.ndarray:
        """Scores that `spread` turns into these values, up to a constant in each set."""
        return self.centred(values)[self.is_real] / (2 - self.has_parents)


class AlleleCounts(NamedTuple):
    """Of the counted allele from heterozygous parents, as (markers, offspring with parents)."""

    passed: np.ndarray
    kept: np.ndarray


@dataclass(frozen=True, eq=False)
class MatchedGenotypes(Genotypes):
    """The records' calls. A set has all of them at a marker or none, so that its members stay alike.

    A marker that lacks more than `max_missing` of the families' own calls has none at all.

    Attributes:
        n_errors, missing_shares, is_biased: By marker, once it has been read. An error's three calls count as
            missing. A marker of dosages whose errors would bias its tests has no calls either.
    """

    study: Study
    matching: Matching
    max_missing: float
    n_errors: np.ndarray = field(init=False)
    missing_shares: np.ndarray = field(init=False)
    is_biased: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        for name, kind in {"n_errors": int, "missing_shares": float, "is_biased": bool}.items():
            vars(self)[name] = np.zeros(self.study.n_markers, kind)

    @cached_property
    def _trios(self) -> np.ndarray:
        return np.vstack([self.matching.rows, self.matching.parents.T])[:, self.matching.has_parents]

    @cached_property
    def _people(self) -> np.ndarray:
        return np.union1d(self.matching.rows, self._trios)

    @cached_property
    def _distinct_trios(self) -> np.ndarray:
        return np.unique(self.matching.individuals[self.matching.has_parents], return_index=True)[1]

    @cached_property
    def _places(self) -> np.ndarray:
        """Of each record, among the offspring and then the pseudo-siblings."""
        is_real, owners = self.matching.is_real, self.matching.owners
        return np.where(is_real, owners, len(self.matching.rows) - 1 + np.cumsum(~is_real))

    def _is_on_x(self, markers: np.ndarray) -> np.ndarray:
        return self.study.markers.chromosomes[markers] == "X"

    def read(self, markers: np.ndarray) -> np.ndarray:
        return self._matched(markers, self.study.genotypes.load(markers))

    def _matched(self, markers: np.ndarray, given: ArrayGenotypes) -> np.ndarray:
        matching, on_x = self.matching, self._is_on_x(markers)
        has_parents, own = matching.has_parents, given.calls.take(matching.rows, axis=1)
        others, errors = untransmitted(given, self._trios, on_x, matching.sex[has_parents])
        if errors.any():
            # A parent's call may be the wrong one, so the siblings go too.
            others[_any_alike(errors, matching.sibships[has_parents])] = MISSING
        if on_x.any():
            # Brothers and sisters inherit X differently.
            is_male, is_female = (
                _any_alike(matching.sex[None] != one, matching.sets) for one in (FEMALE, MALE)
            )
            own[on_x[:, None] & is_male & is_female & ~has_parents] = MISSING
        calls = np.hstack([own, others]).take(self._places, axis=1)
        if (is_missing := calls < 0).any():
            calls[_any_alike(is_missing, matching.sets[matching.owners])] = MISSING
        self.n_errors[markers] = n_errors = errors[:, self._distinct_trios].sum(axis=1)
        n_missing = np.count_nonzero(given.calls.take(self._people, axis=1) < 0, axis=1) + 3 * n_errors
        self.missing_shares[markers] = shares = np.minimum(n_missing / len(self._people), 1)
        if given.expected is not None:
            n_telling = np.count_nonzero((others >= 0) & (others != own[:, has_parents]), axis=1)
            is_imputed = (np.abs(given.expected - given.calls) > 0).any(axis=1)
            self.is_biased[markers] = is_imputed & (n_errors > np.maximum(_MOST_BIAS * n_telling**0.5, 2))
        calls[(shares > self.max_missing + 1e-9) | self.is_biased[markers]] = MISSING
        return calls

    def transmissions(self, markers: np.ndarray) -> AlleleCounts:
        distinct, positions = np.unique(markers, return_inverse=True)
        given, matching = self.study.genotypes.load(distinct), self.matching
        calls, places = self._matched(distinct, given), np.flatnonzero(~matching.is_real)
        child, others = calls[:, places - 1], calls[:, places]
        father, mother = (given.calls.take(columns, axis=1) == 1 for columns in self._trios[1:])
        is_son = np.outer(self._is_on_x(distinct), matching.sex[matching.has_parents] == MALE)
        lead = np.where(is_son, (child - others) // 2, child - others)
        # Two heterozygous parents of a heterozygous child passed on one allele each.
        ties = father & mother & (child == 1) & (others == 1)
        return AlleleCounts(*((np.maximum(signed, 0) + ties)[positions] for signed in (lead, -lead)))


def _any_alike(flags: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """In each row of flags, whether any column with the same label is set."""
    order = np.argsort(labels, kind="stable")
    is_first = np.diff(labels[order], prepend=-1) != 0
    starts, places = np.flatnonzero(is_first), np.empty(len(labels), np.int64)
    places[order] = np.cumsum(is_first) - 1
    ends = np.append(starts[1:], len(labels)) - 1
    spread = flags.take(order[starts], axis=1)
    for step in range(1, int((ends - starts).max()) + 1):
        spread |= flags.take(order[np.minimum(starts + step, ends)], axis=1)
    return spread.take(places, axis=1)
