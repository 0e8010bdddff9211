"""What a result says of a comparison within families, and its groups without anyone's own trait."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd

from pyfut.results.groups import Z_95
from pyfut.results.pooling import FEWEST, Pooling
from pyfut.results.records import Group, Record
from pyfut.study.matching import Matching

_MOST_GROUPS = 300


@dataclass(frozen=True, kw_only=True)
class Transmission(Record):
    """Who was compared with whom.

    Attributes:
        n_with_parents: The offspring who were compared with the alleles that their parents did not pass on.
        n_in_sibships: Those who were compared with their siblings.
        n_families: The independent families, each of which gets one coin in a null draw.
        are_all_cases: Whether every offspring is one, so that no null model was fitted.
        mendelian_errors: How often a child's call could not have come from its parents'.
        doubtful_offspring: Those who were left out for having very many such errors.
    """

    n_with_parents: int
    n_in_sibships: int
    n_families: int
    are_all_cases: bool
    mendelian_errors: int
    doubtful_offspring: int


class MatchedPooling(Pooling):
    """Of the records of a matching, whose sums are judged as the sums of the offspring that they are.

    An offspring adds nothing to a group that holds its whole set, so a large group may rest on one or two.

    Args:
        trait, scores: The offspring's.
        is_status: Whether the trait is case status, so that cases alone are counted.
    """

    def __init__(
        self,
        matching: Matching,
        trait: np.ndarray,
        scores: np.ndarray,
        is_status: bool,
        contrasts: Sequence[np.ndarray],
        tables: Sequence[np.ndarray] = (),
    ) -> None:
        self._matching, self._trait, self._scores, self._is_status = matching, trait, scores, is_status
        self._atom_of, self._given, figures = matching.owners, (matching.individuals, contrasts, tables), []
        # Where all have one score, as when all are cases, there is nothing to give away.
        if np.ptp(scores):
            every = (table == group for table in tables for group in _largest_first(table))
            members = list(islice(every, _MOST_GROUPS))
            figures = [matching.gathered(row.astype(float)) for row in (*contrasts, *members)]
            figures += [row for inside in members if is_status for row in self._tallies(inside)]
        self._of_offspring = Pooling(matching.individuals, figures)

    def _of_tables(self, tables: Sequence[np.ndarray]) -> "MatchedPooling":
        return MatchedPooling(
            self._matching, self._trait, self._scores, self._is_status, self._given[1], tables
        )

    def margin(self, inside: np.ndarray) -> float | None:
        """Half the 95% interval of some records' mean score; None if it rests on one or two offspring."""
        weights = self._matching.gathered(inside.astype(float))
        if np.count_nonzero(weights) < FEWEST:
            return None
        return float(Z_95 * np.sqrt(np.mean(self._scores**2)) * np.linalg.norm(weights) / inside.sum())

    def pooled(self, values: np.ndarray) -> np.ndarray:
        own = self._matching.unspread(values)
        return values + self._matching.spread(self._of_offspring.pooled(own) - own)

    def _tallies(self, inside: np.ndarray) -> np.ndarray:
        """Whether each offspring is in the group, and whether its pseudo-sibling is; not if its set is."""
        matching = self._matching
        is_apart = inside & matching.is_apart(inside)
        return np.array(
            [np.bincount(matching.owners, is_apart & (matching.is_real == real)) for real in (1, 0)]
        )

    def described(self, groups: list[Group], group_of: np.ndarray) -> list[Group]:
        """Beyond their means and counts, the figures are the same for any trait of the same spread."""
        matching = self._matching
        magnitude = float(np.abs(matching.spread(self._scores)).mean())
        cases = self._of_offspring.pooled(self._trait) if self._is_status else np.ones(len(self._trait))

        def described(group: Group, inside: np.ndarray) -> Group:
            (own, others), margin = self._tallies(inside), self.margin(inside)
            total = group.positive + group.negative
            magnitudes = max(magnitude * group.size, abs(total))
            untransmitted = others @ cases + own @ ((1 - cases) * ~matching.has_parents)
            return replace(
                group,
                size=int(inside @ matching.is_real.astype(int)),
                pooled=group.pooled
                or (self._is_status and any(map(self._of_offspring.changes, (own, others)))),
                ci_low=None if margin is None else group.mean - margin,
                ci_high=None if margin is None else group.mean + margin,
                trait_mean=float(self._trait.mean()),
                positive=(total + magnitudes) / 2,
                negative=(total - magnitudes) / 2,
                transmitted=max(round(own @ cases), 0),
                untransmitted=max(round(untransmitted), 0),
            )

        numbers = np.unique(group_of[group_of >= 0])
        return [described(group, group_of == number) for group, number in zip(groups, numbers, strict=True)]


def _largest_first(table: np.ndarray) -> np.ndarray:
    """Equal groups go by where their first record stands, which no recoding changes."""
    groups = pd.unique(table[table >= 0])
    return groups[np.argsort(-np.bincount(table + 1)[groups + 1], kind="stable")]
