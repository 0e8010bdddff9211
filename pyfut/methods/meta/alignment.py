"""Each study's terms as the first study codes them.

Counting the other allele changes a product's sign, and also moves the other factor's main effect, which is
that at the reference. So the terms change together, by one matrix for each factor.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from math import prod

import numpy as np

from pyfut.errors import MatchError, listing
from pyfut.methods.effects.result import EffectsFindings, FactorCoding, term_places
from pyfut.methods.replication.matching import Orientation, letters_settle
from pyfut.methods.replication.result import ReplicationFindings
from pyfut.notices import Note
from pyfut.results.records import Factor

Poolable = EffectsFindings | ReplicationFindings
# Nearer to a half than this, frequencies cannot show that a study read the other strand.
_UNTELLING = 0.1


@dataclass(frozen=True, eq=False)
class TermSet:
    """One regression. `estimates` have an axis for each factor, by `term_places`, and NaN where unknown."""

    factors: list[Factor]
    codings: list[FactorCoding]
    estimates: np.ndarray
    covariance: np.ndarray

    @property
    def names(self) -> list[str]:
        return [factor.name for factor in self.factors]


def term_sets(result: Poolable) -> Iterator[TermSet]:
    """A replication has the product of each pair that it tested."""
    if isinstance(result, EffectsFindings):
        shape = [len(coding.terms) + 1 for coding in result.codings]
        places = np.ravel_multi_index(tuple(np.array(term_places(result.codings)).T), shape)
        estimates, covariance = np.full(prod(shape), np.nan), np.zeros((prod(shape),) * 2)
        estimates[places] = np.array([term.estimate for term in result.terms], float)
        covariance[np.ix_(places, places)] = result.covariance
        yield TermSet(result.factor_details, result.codings, estimates.reshape(shape), covariance)
        return
    for pair in result.pairs:
        factors = [result.factor_details[result.factors.index(name)] for name in pair.factors]
        estimates = np.array([[None, None], [None, pair.product]], float)
        variances = [0, 0, 0, (pair.product_std_error or 0) ** 2]
        yield TermSet(factors, list(map(_trend, factors)), estimates, np.diag(variances))


def _trend(factor: Factor) -> FactorCoding:
    """As a pair's product takes it: per allele, per unit of a number, or per step of a label."""
    values, contrast = list(map(float, range(len(factor.labels)))), "per level"
    if factor.kind == "marker":
        contrast = f"per {factor.counted} allele" if factor.counted else "per copy"
    elif factor.kind == "binned" or (factor.kind == "ordered" and _are_numbers(factor.labels)):
        values, contrast = list(map(float, factor.labels)) if factor.kind != "binned" else [], "per unit"
        values = [value - values[0] for value in values] if len(values) == 2 else []
    return FactorCoding(
        factor=factor.name,
        labels=factor.labels,
        level_of=list(range(len(factor.labels))),
        reference=0,
        terms=[factor.name],
        contrasts=[contrast],
        values=[[value] for value in values],
    )


def _are_numbers(labels: list[str]) -> bool:
    return all(label.lstrip("-").replace(".", "", 1).isdecimal() for label in labels)


def is_swapped(first: Factor, other: Factor, orientation: Orientation, size: int) -> tuple[bool, list[Note]]:
    """Whether a study of this `size` counts the other allele than the first does."""
    if (first.kind == "marker") != (other.kind == "marker"):
        raise MatchError(f"{first.name!r} is a marker in only one of them. Read it alike in both.")
    if first.kind != "marker":
        return False, []
    dosages = np.full(size, 2 * (np.nan if other.frequency is None else other.frequency))
    swapped, how = orientation.aligned(first, (other.counted or "", other.other or ""), dosages)
    notes = [Note(how.replace("the model", "the first study"), "alleles-matched")] if how else []
    alleles = [
        (one.counted and one.counted.upper(), one.other and one.other.upper()) for one in (first, other)
    ]
    is_settled = first.name in (*orientation.flip, *orientation.keep) or letters_settle(*alleles)
    if not is_settled and abs((first.frequency or 0) - 0.5) < _UNTELLING:
        text = (
            f"Neither the alleles of {first.name!r} nor its frequency, near a half, could show a swap of its "
            "homozygotes, so they were taken as written."
        )
        notes.append(Note(text, "ambiguous-alleles"))
    return swapped, notes


def recoded(own: TermSet, target: TermSet, swapped: dict[str, bool]) -> tuple[np.ndarray, np.ndarray]:
    """The study's estimates and variances, shaped like the `target`'s."""
    order = [own.names.index(name) for name in target.names]
    places = np.arange(own.estimates.size).reshape(own.estimates.shape).transpose(order).ravel()
    changes = [
        _change(factor, coding, own.factors[at], own.codings[at], swapped[factor.name])
        for factor, coding, at in zip(target.factors, target.codings, order, strict=True)
    ]
    change, estimates = reduce(np.kron, changes), own.estimates.ravel()[places]
    variances = np.vecdot(change @ own.covariance[np.ix_(places, places)], change)
    is_known = ~((change != 0) & np.isnan(estimates)).any(axis=1) & (variances > 0)
    values = np.where(is_known, change @ np.nan_to_num(estimates), np.nan)
    return values.reshape(target.estimates.shape), variances.reshape(target.estimates.shape)


def _change(
    factor: Factor, wanted: FactorCoding, other: Factor, given: FactorCoding, swapped: bool
) -> np.ndarray:
    """From the coefficients of 1 and the given columns to those wanted; NaN for one that they lack."""
    unlike = MatchError(
        f"{factor.name!r} is coded as {listing(wanted.contrasts)} in the first and as "
        f"{listing(given.contrasts)} in this one, which cannot be pooled. Estimate both with the same "
        "`coding`, `reference` and levels, as the effects of one fit are."
    )
    if not (wanted.values and given.values):
        if wanted.values or given.values:
            raise unlike
        return np.eye(2)
    if factor.kind == "marker":
        levels = [(copies, 2 - copies if swapped else copies) for copies in range(3)]
    else:
        place = {
            label.casefold(): at for at, label in enumerate(other.labels) if not label.startswith("(rare")
        }
        levels = [
            (at, place[label.casefold()])
            for at, label in enumerate(factor.labels)
            if label.casefold() in place
        ]
    levels = [(one, its) for one, its in levels if wanted.level_of[one] >= 0 and given.level_of[its] >= 0]
    if not levels:
        raise unlike
    ours, theirs = (
        np.array([[1, *coding.values[level]] for level in some])
        for coding, some in zip((wanted, given), zip(*levels, strict=True), strict=True)
    )
    if len({np.linalg.matrix_rank(one) for one in (ours, theirs, np.hstack([ours, theirs]))}) > 1:
        raise unlike
    inverse = np.linalg.pinv(ours)
    is_determined = np.isclose((inverse @ ours).diagonal(), 1)
    return np.where(is_determined[:, None], (inverse @ theirs).round(12), np.nan)
