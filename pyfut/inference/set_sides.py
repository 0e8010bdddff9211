"""A set of markers, or an exposure, as one side of an interaction."""

from typing import NamedTuple

import numpy as np

from pyfut.cohort.cohort import Cohort
from pyfut.cohort.panel import Panel
from pyfut.inference.term_tests import Coded

# Components are tested until they hold this much of a set's variance, and adjusted for until that much.
_TESTED, _ADJUSTED = 0.95, 0.995
_MOST_TESTED, _MOST_ADJUSTED, _MOST_HETEROZYGOUS = 20, 40, 4
_SUBJECTS_PER_ADJUSTED = 40
_VARIANCE_CUTS = [0.3, 0.6, 0.8, 0.95]


class Side(NamedTuple):
    """All rows are by subject, centred, and free of what the covariates predict.

    Then a covariate that goes with one side and interacts with the other cannot pass for their interaction.

    Attributes:
        numbers: The factor of each of the `rows`: a marker's dosages, an exposure's values, or one level.
        components: The leading ones of the rows. Their variances add up to 1.
        burden: The count of the rarer alleles.
        main_effects: Further components, of unit variance.
    """

    numbers: np.ndarray
    rows: np.ndarray
    components: np.ndarray
    burden: np.ndarray
    main_effects: np.ndarray

    @classmethod
    def of(cls, cohort: Cohort, numbers: np.ndarray) -> "Side":
        factors, n_subjects = cohort.factors, cohort.factors.n_subjects
        if factors.is_marker(numbers[0]):
            rows = _marker_rows(cohort, numbers, (0, 1, 2))
            burden = np.where(factors.panel.frequencies(numbers) > 0.5, -1, 1).astype(np.float32) @ rows
        else:
            rows = _exposure_rows(cohort, int(numbers[0]))
            numbers, burden = numbers.repeat(len(rows)), rows[0]
        most_tested = min(_MOST_TESTED, max(2, int((n_subjects / 2) ** 0.5)))
        most_adjusted = max(most_tested, min(_MOST_ADJUSTED, n_subjects // _SUBJECTS_PER_ADJUSTED))
        every, shares = _leading(rows, _ADJUSTED, most_adjusted)
        components = every[: min(most_tested, np.searchsorted(shares, _TESTED) + 1)]
        if len(components) > 1:
            # With less weight on unusual genotypes, no single outlier reaches all the products at once.
            squares = (components**2).sum(axis=0)
            components = components / np.sqrt(squares + squares.mean() + 1e-12)
            components -= components.mean(axis=1, keepdims=True)
        size = np.float32(np.sqrt(components.var(axis=1).sum()) or 1)
        return cls(numbers, rows, components / size, standardised(burden), standardised(every))

    @property
    def leverages(self) -> np.ndarray:
        """Each subject's weight in the components together."""
        return (self.components**2).sum(axis=0)

    def nuisance(self, cohort: Cohort) -> np.ndarray:
        """Rows that span its own effects: the trends, the heterozygotes, and having calls missing."""
        factors, parts = cohort.factors, [self.main_effects]
        if not factors.is_marker(self.numbers[0]):
            return self.main_effects
        if len(codominant := self.numbers[factors.n_present(self.numbers) == 3]):
            parts.append(
                _leading(_marker_rows(cohort, codominant, (0, 1, 0)), _TESTED, _MOST_HETEROZYGOUS)[0]
            )
        if (observed := factors.observed(self.numbers[:, None])) is not None:
            parts.append(observed.mean(axis=0, keepdims=True) - observed.mean())
        return standardised(np.vstack(parts))

    def classes(self, cohort: Cohort, row: int) -> list[np.ndarray]:
        """By which the variance may differ: the levels of one row's factor, and the subjects' leverages."""
        own = Coded.of(cohort.factors, self.numbers[[row]]).classes
        if len(self.components) == 1 or not cohort.factors.is_marker(self.numbers[0]):
            return [own]
        leverages = self.leverages.round(3)
        return [own, np.searchsorted(np.unique(np.quantile(leverages, _VARIANCE_CUTS)), leverages)[None]]


def distinct_markers(panel: Panel, markers: np.ndarray) -> np.ndarray:
    """The usable ones of a set, without repeats. A marker stays itself though one elsewhere has its calls."""
    usable = markers[panel.usable[panel.first_copy[markers]]]
    return np.sort(usable[np.unique(panel.first_copy[usable], return_index=True)[1]])


def standardised(rows: np.ndarray) -> np.ndarray:
    spread = rows.std(axis=-1, keepdims=True)
    return rows / np.where(spread > 1e-5, spread, np.inf)


def _marker_rows(cohort: Cohort, markers: np.ndarray, values: tuple[int, ...]) -> np.ndarray:
    """A missing call is at the centre, and so adds nothing to any product."""
    rows = cohort.factors.panel.centred(markers, np.tile(np.array(values, float), (len(markers), 1)))
    if cohort.trait.has_covariates(()):
        rows -= cohort.trait.expected(rows[None], ())[0]
    if (observed := cohort.factors.observed(markers[:, None])) is not None:
        rows -= (np.vecdot(rows, observed) / observed.sum(axis=1))[:, None]
        rows *= observed
    return rows


def _exposure_rows(cohort: Cohort, number: int) -> np.ndarray:
    factor, coded = cohort.factors.record(number), Coded.of(cohort.factors, np.array([number]))
    rows = np.array(coded.trend)
    if factor.kind == "nominal" and len(factor.labels) > 2:
        rows = coded.codes == np.arange(len(factor.labels))[:, None]
        rows = rows - rows.mean(axis=1, keepdims=True)
    if cohort.trait.has_covariates([factor.name]):
        rows -= cohort.trait.expected(rows[None], [factor.name])[0]
    return rows.astype(np.float32)


def _leading(rows: np.ndarray, share: float, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The principal components that reach a share of the variance, and the shares up to each."""
    is_wide = len(rows) <= rows.shape[1]
    sizes, vectors = np.linalg.eigh((rows @ rows.T if is_wide else rows.T @ rows).astype(float))
    sizes, vectors = np.maximum(sizes[::-1], 0), vectors.T[::-1].astype(np.float32)
    shares = np.cumsum(sizes) / max(sizes.sum(), 1e-300)
    count = min(most, int(np.searchsorted(shares, share)) + 1)
    kept = vectors[:count] @ rows if is_wide else vectors[:count] * np.sqrt(sizes[:count, None], dtype="f")
    return kept, shares[:count]
