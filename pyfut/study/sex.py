"""What the X chromosome's genotypes say about the subjects' sex."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from pyfut.study.genotypes import blocks
from pyfut.study.study import Study

MALE, FEMALE = 1.0, 2.0
_NOT_AUTOSOMES = ["X", "Y", "XY", "MT", ""]
_MOST_MARKERS = 500
# That of a minor allele frequency of 5%. Rarer alleles show too few heterozygotes to judge a marker by.
_LEAST_HETEROZYGOSITY = 0.095
_INBRED = 0.2
_SMALLEST_SHARE = 0.05
# As a share of a female's heterozygotes; calling errors give a male a few.
_MOST_IN_A_MALE = 0.15
_CHANCE = 0.01


class XEvidence(NamedTuple):
    """Each row's `sex`, NaN where it cannot be told; and whether the rows hold both sexes, or males alone."""

    sex: np.ndarray
    is_mixed: bool = False
    is_all_male: bool = False


def sex_from_x(study: Study, asked: np.ndarray, chromosome: str = "X") -> XEvidence:
    """Judge the rows `asked` by haploid calls if the file has any, else by their lack of heterozygotes."""
    if study.x_copies is not None:
        sex = study.x_copies[asked]
        return XEvidence(sex, {MALE, FEMALE} <= set(sex), bool((sex == MALE).all()))
    subjects, places = np.unique(study.subject_numbers[asked], return_inverse=True)
    study, chromosomes = study.one_per_subject(), study.markers.chromosomes
    calls, expected = _common_markers(study, chromosomes == chromosome)
    autosomes = _common_markers(study, ~np.isin(chromosomes, [*_NOT_AUTOSOMES, chromosome]))
    # Inbreeding and population structure remove heterozygotes from every chromosome alike.
    outbred = min(1.0, _heterozygosity(*autosomes).mean()) if len(autosomes[0]) else 1.0
    if not len(calls) or outbred < _INBRED:
        return XEvidence(np.full(len(asked), np.nan))
    expected = expected * outbred

    # A marker's heterozygosity is the share of females, unless it is pseudo-autosomal, as a minority are.
    shares = _heterozygosity(calls, expected)
    typical = np.quantile(shares, 0.5, method="lower")
    hemizygous = shares <= max((1 + typical) / 2, typical + 0.1)
    calls, expected = calls[hemizygous], expected[hemizygous]
    females = np.quantile(_heterozygosity(calls[:, subjects], expected), 0.5, method="lower")
    # Three standard errors of a single marker, since linked markers may say no more than one.
    is_mixed = _SMALLEST_SHARE < females < 1 - max(_SMALLEST_SHARE, 3 / np.sqrt(len(subjects)))
    share, has_enough_calls = _subject_heterozygosity(calls, expected)
    # Calling errors are spread thinly over all males, whereas each female has many heterozygotes.
    is_mixed &= 2 * share[subjects] @ (share[subjects] > 0.5) > share[subjects].sum()
    sex = _sexes(share, has_enough_calls)[subjects]
    is_mixed |= min((sex == MALE).mean(), (sex == FEMALE).mean()) > 2 * _SMALLEST_SHARE
    return XEvidence(sex[places], bool(is_mixed), bool(females <= _SMALLEST_SHARE))


def _common_markers(study: Study, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The calls of some of these markers, and the share of heterozygotes that Hardy and Weinberg expect."""
    rows = np.flatnonzero(chosen)
    rows = rows[:: 1 + len(rows) // _MOST_MARKERS]
    calls = study.genotypes.read(rows) if len(rows) else np.empty((0, study.n_samples), np.int8)
    frequency = np.maximum(calls, 0).sum(axis=1) / np.maximum(2 * (calls >= 0).sum(axis=1), 1)
    expected = 2 * frequency * (1 - frequency)
    common = expected >= _LEAST_HETEROZYGOSITY
    return calls[common], expected[common]


def _heterozygosity(calls: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Each marker's heterozygotes, as a share of those expected."""
    return (calls == 1).sum(axis=1) / (expected * np.maximum((calls >= 0).sum(axis=1), 1))


def _subject_heterozygosity(calls: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each subject's heterozygotes as a share of a female's, and whether a female would surely show one."""
    sums = np.zeros((2, calls.shape[1]))
    for block in blocks(*calls.shape):
        sums += np.array([expected[block], np.log1p(-expected[block])]) @ (calls[block] >= 0)
    share = (calls == 1).sum(axis=0) / np.maximum(sums[0], 1e-9)
    return share, sums[1] < np.log(_CHANCE)


def _sexes(share: np.ndarray, has_enough_calls: np.ndarray) -> np.ndarray:
    """All NaN, unless the females stand well clear of the males."""
    is_female = share > _MOST_IN_A_MALE
    females = share[is_female & has_enough_calls]
    # Linkage leaves some females wholly homozygous. The others then vary widely, or seem too heterozygous.
    if not len(females) or not _MOST_IN_A_MALE + 2.5 * females.std() < females.mean() < 1.25:
        return np.full(len(share), np.nan)
    is_male = has_enough_calls & ~is_female
    by_chance = len(females) * NormalDist(females.mean(), max(females.std(), 1e-9)).cdf(_MOST_IN_A_MALE)
    if by_chance > _CHANCE and is_male.sum() <= 2 + 3 * by_chance:
        is_female |= is_male
    return np.where(is_female, FEMALE, np.where(is_male, MALE, np.nan))
