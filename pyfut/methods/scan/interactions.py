"""Which of the screened pairs get the exact interaction test, and which are reported."""

from itertools import combinations
from typing import Any

import numpy as np

from pyfut.cohort.factors import Factors
from pyfut.inference.linkage import leaders
from pyfut.inference.single_markers import best_few
from pyfut.inference.tested_pairs import TestedPairs
from pyfut.methods.combinations import Space
from pyfut.methods.scan.kernels import INTERACTION
from pyfut.methods.scan.search import first_of_each, interaction_sets, pairs_of
from pyfut.results.records import Pair

ALL_PAIRS_TESTED = 500
# Of the unlinked gene-gene, the gene-environment and the linked pairs: how many distinct ones are tested.
_DISTINCT = (150, 100, 20)
_PROXIES_TESTED = 60
_MAIN_EFFECTS_PAIRED = 12
_PROXIES_LISTED = 20


def pairs_to_test(
    factors: Factors, space: Space, numbers: np.ndarray, rows: np.ndarray, singles: np.ndarray, top: int
) -> np.ndarray:
    """Every pair of a small scan; otherwise the screen's leaders, and the pairs of strong main effects.

    The screen is on the additive scale, which departs from the link scale where both main effects are strong.
    """
    if space.count(2) <= ALL_PAIRS_TESTED:
        return pairs_of(rows)
    chosen = []
    for among, most in zip(interaction_sets(rows, len(factors.panel)), _DISTINCT, strict=True):
        pairs = pairs_of(rows[among[best_few(rows[among, INTERACTION], len(among))]])
        leader_of = leaders(factors, pairs, max(most, top))
        chosen += [pairs[leader_of == np.arange(len(pairs))], pairs[: min(most, _PROXIES_TESTED)]]
    markers = numbers[: len(space.usable)][space.usable]
    strong = np.sort(markers[best_few(singles[markers].astype(np.float32), _MAIN_EFFECTS_PAIRED)]).tolist()
    anchors = set(numbers[list(space.candidates)].tolist())
    for pair in combinations([*strong, *numbers[len(space.usable) :].tolist()], 2):
        if factors.is_marker(pair[0]) and (not anchors or anchors & set(pair)):
            chosen.append(np.array([pair]))
    return np.unique(np.concatenate(chosen), axis=0)


def interaction_fields(tested: TestedPairs, rows: np.ndarray, top: int) -> dict[str, Any]:
    unlinked, linked = (_reported(tested, rows, is_linked, top) for is_linked in (False, True))
    factors, named = tested.cohort.factors, {name for pair in (*unlinked, *linked) for name in pair.factors}
    return tested.headlines() | {
        "n_pairs": tested.n_tests,
        "gene_environment_p_value": tested.gene_environment_headline(),
        "pairs": unlinked,
        "linked_pairs": linked,
        "pair_details": [
            factors.record(number) for number in np.unique(tested.pairs) if factors.name(number) in named
        ],
    }


def _reported(tested: TestedPairs, rows: np.ndarray, linked: bool, top: int) -> list[Pair]:
    """The best distinct pairs, with the best gene-environment pair and the best on the additive scale."""
    order = tested.ranking()
    order = order[tested.linked[order] == linked]
    if not len(order):
        return []
    sets = interaction_sets(rows, len(tested.cohort.factors.panel))
    screened = sets[2] if linked else np.concatenate(sets[:2])
    screened = pairs_of(rows[screened[best_few(rows[screened, INTERACTION], len(screened))]])
    pairs = np.concatenate([tested.pairs[order], screened])
    pairs = pairs[np.sort(first_of_each(pairs))]
    leader_of = leaders(tested.cohort.factors, pairs, top)
    listed = set(leader_of[: len(order)][leader_of[: len(order)] >= 0].tolist())
    exposed = np.flatnonzero(tested.n_exposures[order] == 1)
    extras = [int(tested.tests[-1].log_p[order].argmin()), *exposed[:1].tolist()]
    listed |= {place for place in extras if leader_of[place] < 0}
    return [
        tested.record(order[place], pairs[leader_of == place][1 : 1 + _PROXIES_LISTED])
        for place in sorted(listed)
    ]
