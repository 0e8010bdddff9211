"""Each marker's own test, and the independent loci among them.

Each chromosome is tested with itself left out of any kinship. Without one, all markers are taken together.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyfut.cohort.cohort import Cohort
from pyfut.cohort.factors import Factors
from pyfut.cohort.panel import Panel
from pyfut.execution import check_cancelled, in_threads
from pyfut.inference.linkage import PROXY_R_SQUARED, unit_rows
from pyfut.inference.multiplicity import Multiplicity
from pyfut.inference.selective_typing import typing_inflation
from pyfut.inference.single_markers import CODING_SHARES, CODINGS, best_few, marker_statistics
from pyfut.inference.tails import LISTED_Q, SIGNIFICANT, log_p_values, log_q_values
from pyfut.inference.term_tests import factor_tests
from pyfut.results.pooling import FEWEST
from pyfut.scoring.joint.model import parts_of
from pyfut.scoring.null_model import NullModel
from pyfut.scoring.regression import Regression
from pyfut.study import blocks

_POOL_CALLS, _POOL_WORK = 30_000_000, 1e12
_MOST_RECODED, _UNTAGGED = 50, 100
# Loci enter while chance would give no more than this many as strong.
_BY_CHANCE = 10
_MOST_PROXIES = 20
_SAME_LOCUS = 0.1
_VALUES = np.array(list(CODINGS.values()), float)
_HANDICAPS = 2 * np.log(CODING_SHARES[0] / CODING_SHARES)


class MarkerTests(NamedTuple):
    """By marker and coding. `log_p` is over the coding's share of the error rate."""

    markers: np.ndarray
    log_p: np.ndarray
    z: np.ndarray
    estimates: np.ndarray
    errors: np.ndarray

    def take(self, rows: Any) -> "MarkerTests":
        return MarkerTests(*(values[rows] for values in self))

    @classmethod
    def joined(cls, parts: Iterable["MarkerTests"]) -> "MarkerTests":
        nothing = cls(np.empty(0, np.int64), *np.empty((4, 0, len(CODINGS))))
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Loci:
    """What the markers show on their own.

    Attributes:
        strengths: Each marker's best statistic in the screen.
        best: The best markers, each on its own, best first.
        leads: The independent loci, each given the stronger ones of its chromosome, best first.
        log_tests: The effective number of tests, for each coding.
        extras: What the caller's function gave for each chromosome.
    """

    strengths: np.ndarray
    best: MarkerTests
    leads: MarkerTests
    log_tests: np.ndarray
    multiplicity: Multiplicity
    extras: list[Any]

    def log_adjusted(self, tests: MarkerTests) -> np.ndarray:
        """How many as strong chance would give."""
        return (tests.log_p + self.log_tests).min(axis=1)

    def best_codings(self, tests: MarkerTests) -> np.ndarray:
        return (tests.log_p + self.log_tests).round(9).argmin(axis=-1)

    def codings(self, factors: Factors, numbers: list[int], top: int) -> list[np.ndarray]:
        """Each subject's value in each reported test of some markers."""
        shown = MarkerTests.joined([self.leads.take(slice(len(self.listed))), self.best.take(slice(top))])
        found = dict.fromkeys(zip(shown.markers.tolist(), self.best_codings(shown).tolist(), strict=True))
        return [_VALUES[coding, factors.codes([marker])[0]] for marker, coding in found if marker in numbers]

    @cached_property
    def log_q(self) -> np.ndarray:
        return log_q_values(self.log_adjusted(self.leads))

    @property
    def listed(self) -> np.ndarray:
        return self.leads.markers[self.log_q <= log(LISTED_Q)]

    @property
    def significant(self) -> np.ndarray:
        return self.leads.markers[self.log_adjusted(self.leads) <= log(SIGNIFICANT)]


def find_loci(
    cohort: Cohort,
    tags: np.ndarray,
    top: int,
    threads: int | None,
    also: Callable[[Regression, np.ndarray], Any] | None = None,
    watch: Callable[[Regression, np.ndarray, np.ndarray, np.ndarray], None] = lambda *_: None,
) -> Loci:
    """Loci are chosen among the `tags`, which stand for all markers, and each chromosome's best.

    `also` is called with each chromosome's regression and markers, while that model is at hand. `watch`
    gets their trends in the screen too, and the loci.
    """
    from scipy.special import chdtri

    factors, panel, numbers = cohort.factors, cohort.factors.panel, cohort.searched_chromosomes
    usable = np.flatnonzero(panel.usable)
    multiplicity = Multiplicity(factors, usable, n_parts := len(parts_of(cohort.trait.null)))
    n_tests = len(usable) * multiplicity.shares(1, len(usable))[[0, 1, 1, 1]]
    entry, strengths = float(chdtri(n_parts, min(0.05, _BY_CHANCE / n_tests[0]))), np.zeros(len(panel))
    pool_size, mixed = _POOL_CALLS // factors.n_subjects, cohort.trait.null.mixed
    if mixed is not None and mixed.covariance.is_exact:
        pool_size = min(pool_size, int(4 * _POOL_WORK / factors.n_subjects**2 / (len(numbers) + 3)))
    elif mixed is not None:
        pool_size //= 4 * len(numbers)
    n_best = top if len(numbers) > 1 else max(top, 2 * len(CODINGS))

    def on_chromosome(task: tuple[int, Callable[[], NullModel]]) -> tuple[MarkerTests, MarkerTests, Any]:
        null, is_here = task[1](), cohort.chromosomes == task[0]
        markers = np.flatnonzero(panel.usable & is_here)
        n_threads = threads if len(numbers) == 1 else 1
        screen = np.sum([marker_statistics(panel, markers, part, n_threads) for part in parts_of(null)], 0)
        strengths[markers] = (screen - _HANDICAPS[:, None]).max(axis=0)
        pool = best_few(strengths[markers].astype(np.float32), max(pool_size, n_best, 32))
        pool = np.sort(pool[np.isin(markers[pool], tags) | (np.arange(len(pool)) < n_best + _UNTAGGED)])
        leading, leads = _selected(panel, null.regression, markers[pool], screen[:, pool], entry)
        watch(null.regression, markers, screen[0], leads)
        sequence = (
            marker_tests(factors, null.regression, leads[[at]], leads[:at]) for at in range(len(leads))
        )
        extra = also and also(null.regression, np.flatnonzero((panel.usable | panel.is_copy) & is_here))
        return marker_tests(factors, null.regression, leading[:n_best]), MarkerTests.joined(sequence), extra

    makers = cohort.trait.null.leaving_out([[number] for number in numbers])
    found = in_threads(
        on_chromosome, zip(numbers, makers, strict=True), cohort.trait.null.most_at_once(threads)
    )
    best, leads = (MarkerTests.joined(part[at] for part in found) for at in (0, 1))

    def ranked(tests: MarkerTests) -> MarkerTests:
        return tests.take(np.argsort((tests.log_p + np.log(n_tests)).min(axis=1).round(9), kind="stable"))

    leads = ranked(_across_chromosomes(cohort, ranked(leads)))
    return Loci(strengths, ranked(best), leads, np.log(n_tests), multiplicity, [part[2] for part in found])


def resized(cohort: Cohort, leads: MarkerTests) -> MarkerTests:
    """With the effects that this cohort's trait gives, each with its own chromosome out of the kinship."""
    estimates, errors, chromosomes = (
        leads.estimates.copy(),
        leads.errors.copy(),
        cohort.chromosomes[leads.markers],
    )
    numbers = np.unique(chromosomes)
    for number, make in zip(numbers, cohort.trait.null.leaving_out(list(numbers[:, None])), strict=True):
        regression, rows = make().regression, np.flatnonzero(chromosomes == number)
        for at, row in enumerate(rows):
            again = marker_tests(cohort.factors, regression, leads.markers[[row]], leads.markers[rows[:at]])
            estimates[row], errors[row] = again.estimates[0], again.errors[0]
    return leads._replace(estimates=estimates, errors=errors)


def _across_chromosomes(cohort: Cohort, leads: MarkerTests) -> MarkerTests:
    """Test again each lead that tags a stronger one elsewhere, as when the map is absent or wrong."""
    rows, chromosomes = unit_rows(cohort.factors, leads.markers), cohort.chromosomes[leads.markers]
    is_tag = np.tril((rows @ rows.T) ** 2 >= _SAME_LOCUS, -1)
    for row in np.flatnonzero((is_tag & (chromosomes[:, None] != chromosomes)).any(axis=1)):
        stronger = leads.markers[is_tag[row]]
        again = marker_tests(cohort.factors, cohort.trait.null.regression, leads.markers[[row]], stronger)
        if again.log_p.min() > leads.log_p[row].min():
            for values, [new] in zip(leads, again, strict=True):
                values[row] = new
    return leads


def marker_tests(
    factors: Factors, regression: Regression, markers: np.ndarray, given: Any = ()
) -> MarkerTests:
    """Each marker on its observed calls, given the genotypes of some others."""
    nuisance, parts = genotype_columns(factors, given)[None], []
    for part in blocks(len(markers), 2 * len(CODINGS) * factors.n_subjects):
        some = markers[part]
        contrasts, counted = factors.expected(some, _VALUES), factors.observed(some[:, None])
        found = factor_tests(
            factors, some[:, None], regression, nuisance, contrasts, counted=counted, given=given
        )
        # With two genotypes, every coding is the additive one.
        shares = np.where(factors.n_present(some)[:, None] < 3, np.eye(len(CODINGS))[0], CODING_SHARES)
        # A coding that sets apart one or two subjects would report their trait.
        counts = factors.panel.counts[:, some].T
        largest = ((_VALUES[..., None] == np.arange(3)).transpose(0, 2, 1) @ counts.T).max(axis=1).T
        shares = shares * (is_shown := factors.n_subjects - largest >= FEWEST)
        found = found._replace(z=found.z * is_shown)
        log_p = np.where(shares > 0, log_p_values(found.z**2, 1) - np.log(np.maximum(shares, 1e-9)), np.inf)
        parts.append(MarkerTests(some, log_p, found.z, found.estimates, found.errors))
    return MarkerTests.joined(parts)


def genotype_columns(factors: Factors, markers: Any) -> np.ndarray:
    """Rows that span some markers' codominant effects, none of them constant."""
    copies, heterozygous = factors.expected(markers, _VALUES[[0, 3]]).swapaxes(0, 1)
    return np.vstack([copies, heterozygous[factors.n_present(np.array(markers, int)) == 3]])


def _selected(
    panel: Panel, regression: Regression, markers: np.ndarray, screen: np.ndarray, entry: float
) -> tuple[np.ndarray, np.ndarray]:
    """The markers from the strongest down, and those that forward and then backward selection keep.

    Trends enter first. Another coding gets its turn where the screen preferred it.
    """
    gains = screen - _HANDICAPS[:, None]
    recoded = np.flatnonzero(gains.argmax(axis=0) > 0)
    recoded = recoded[best_few(gains.max(axis=0)[recoded], _MOST_RECODED)]
    owners = markers[np.append(np.arange(len(markers)), recoded)]
    codings = np.append(np.zeros(len(markers), int), gains.argmax(axis=0)[recoded])
    rows = panel.centred(owners, _VALUES[codings])
    inflation = typing_inflation(regression, rows, panel.is_inferred[owners])
    scores, left, right = regression.halves(rows)
    variances = np.vecdot(left, right).astype(float)
    floors, scores = 1e-3 * variances + 1e-2, scores.astype(float).reshape(len(rows), -1)

    def statistics() -> np.ndarray:
        squares = (scores**2 / unexplained).sum(axis=1)
        found = np.divide(squares, variances, out=np.zeros_like(squares), where=variances > floors)
        return (found / inflation - _HANDICAPS[codings]).astype(np.float32)

    n_free, unexplained = rows.shape[1] - regression.base.shape[1], np.ones(scores.shape[1])
    ranked, explained = owners[np.argsort(-statistics(), kind="stable")], 0.0
    leads: list[int] = []
    swept = np.empty((0, len(owners)))
    own_scores, own_left, own_right = (list[Any]() for _ in range(3))
    while len(leads) < n_free // 10:
        check_cancelled()
        now = statistics()
        best = int(now[: len(markers)].argmax() if now[: len(markers)].max() >= entry else now.argmax())
        if now[best] < entry:
            break
        leads.append(int(owners[best]))
        pair = regression.halves(panel.centred(owners[[best, best]], _VALUES[[0, 3]]))
        for kept, new in zip((own_scores, own_left, own_right), pair, strict=True):
            kept.extend(new)
        gram = np.array(own_left, float) @ np.array(own_right, float).T
        root = np.linalg.cholesky((gram + gram.T) / 2 + np.diag(1e-4 * gram.diagonal() + 1e-3))
        rows = np.linalg.solve(root[-2:, -2:], pair[1] @ right.T - root[-2:, :-2] @ swept)
        steps, swept = np.linalg.solve(root, own_scores)[-2:].reshape(2, -1), np.vstack([swept, rows])
        scores, variances, explained = (
            scores - rows.T @ steps,
            variances - (rows**2).sum(axis=0),
            explained + (steps**2).sum(axis=0),
        )
        variances[owners == owners[best]] = 0
        if not regression.has_likelihood:
            unexplained = np.maximum((n_free - explained) / (n_free - len(own_scores)), 0.02)
    if len(leads) > 1:
        leads = _needed(
            leads, root @ root.T, np.reshape(own_scores, (len(root), -1)) / np.sqrt(unexplained), entry
        )
    return pd.unique(ranked), np.array(leads, np.int64)


def _needed(leads: list[int], gram: np.ndarray, scores: np.ndarray, least: float) -> list[int]:
    """Drop in turn the lead that adds least to the others, such as one that lies between two true loci."""
    places = np.arange(len(scores)).reshape(-1, 2)
    while len(places) > 1:
        inverse = np.linalg.inv(gram[np.ix_(places.ravel(), places.ravel())])
        effects, own = (
            (inverse @ scores[places.ravel()]).reshape(len(places), 2, -1),
            np.arange(places.size).reshape(-1, 2),
        )
        added = (effects * np.linalg.solve(inverse[own[..., None], own[:, None]], effects)).sum(axis=(1, 2))
        if added.min() >= least:
            break
        places = np.delete(places, added.argmin(), axis=0)
    return [leads[place] for place in places[:, 0] // 2]


def proxies(factors: Factors, marker: int) -> np.ndarray:
    """The markers nearby that tag the same locus, the most alike first."""
    near = np.arange(max(0, marker - 200), min(len(factors.panel), marker + 201))
    near = near[factors.panel.usable[near] & (near != marker)]
    rows = unit_rows(factors, np.append(marker, near), most=1_024)
    squares = (rows[1:] @ rows[0]) ** 2
    return near[best_few(squares, min(_MOST_PROXIES, int((squares >= PROXY_R_SQUARED).sum())))]
