"""The distinct cells of each column of a table, and the coding that they show."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from pyfut.errors import InputError
from pyfut.readers import codings
from pyfut.readers.codings import CENTRED, COUNTS, DOSAGE, ONE_TWO, STRAY, Coding, Meanings
from pyfut.readers.dosages import zero_can_be_heterozygous
from pyfut.readers.table import BLANK, Table, number_cells
from pyfut.readers.words import numeric_codes

_MOST_DISTINCT = 40
# Many things besides genotypes have two values, fewer are 0, 1 or 2, and hardly any are pairs of letters.
WEAK, _STRONG, _LETTERS = 1, 5, 5
_LEAST_EVIDENCE = 3
_ANSWERS = ("FM", "FT", "NY", "LM", "L")


class Alike(NamedTuple):
    """Columns that hold the same distinct `cells`, and how often each column has each."""

    cells: list[int]
    text: list[str]
    columns: np.ndarray
    counts: np.ndarray


class Fit(NamedTuple):
    """For each column under one coding: its stray cells, its distinct genotypes, and what these count for."""

    strays: np.ndarray
    genotypes: np.ndarray
    weight: np.ndarray
    readings: list[Meanings]


class Census:
    """`same` gives the one cell that stands for all spellings of a word, as 1 does for 1.0."""

    def __init__(self, table: Table, columns: np.ndarray, given: Coding | None = None) -> None:
        words, self.table, self.given, self._fits = table.words, table, given, dict[Coding, Fit]()
        self.same = np.where(np.isnan(words.numbers), np.arange(len(words.text)), number_cells(words.numbers))
        # A dash may be a deletion, and a label that was named is a genotype whatever `missing` says.
        kept = {*(given.labels if given else ()), *({"-", "--"} - set(words.declared or ()))}
        self.same[[at for at in np.flatnonzero(words.absent) if words.text[at] not in kept]] = BLANK
        found = defaultdict(list)
        for at in columns.tolist():
            counts = np.bincount(self.same.take(table.cells[:, at]))
            if len(cells := (counts > 0).nonzero()[0]) <= _MOST_DISTINCT:
                found[tuple(cells.tolist())].append((at, *counts[cells].tolist()))
        alike = ((list(cells), np.array(rows)) for cells, rows in found.items())
        self.groups = [
            Alike(cells, words.text[cells].tolist(), rows[:, 0], rows[:, 1:]) for cells, rows in alike
        ]
        # A few fractions among whole numbers are strays, and no dosages.
        self.is_fractional = self.count(*codings.FRACTIONS) > max(1, 0.02 * len(table))

    def fit(self, coding: Coding) -> Fit:
        if coding in self._fits:
            return self._fits[coding]
        width, readings = len(self.table.columns), [coding.read(group.text) for group in self.groups]
        fit = Fit(np.full(width, len(self.table)), np.zeros(width, int), np.zeros(width), readings)
        for group, (calls, _) in zip(self.groups, readings, strict=True):
            fit.strays[group.columns] = group.counts[:, np.equal(calls, STRAY)].sum(axis=1)
            fit.genotypes[group.columns] = len(shown := {0, 1, 2}.intersection(calls))
            if coding is codings.PAIRS and max(map(len, group.text)) == 1:
                continue  # haploid calls alone
            is_told = len(shown) > 1 and shown.issuperset(coding.telling)
            fit.weight[group.columns] = _STRONG * len(shown) if is_told else WEAK * (shown == {0, 2})
        is_dosage = self.is_fractional & (2 * fit.strays < len(self.table)) & (coding is DOSAGE)
        for at in np.flatnonzero(is_dosage).tolist():
            spans = np.nanmin(numbers := self.table.numbers(at)) < 0.5 and np.nanmax(numbers) > 1.1
            fit.genotypes[at], fit.weight[at] = 2, WEAK * bool(spans or self.given)
        return self._fits.setdefault(coding, fit)

    def count(self, *text: str) -> np.ndarray:
        """How many of each column's cells are one of these."""
        counts = np.zeros(len(self.table.columns), int)
        for group in self.groups:
            counts[group.columns] = group.counts[:, [cell in text for cell in group.text]].sum(axis=1)
        return counts

    def number_coding(self, voters: np.ndarray) -> tuple[Coding, float]:
        """The coding in numbers that these columns show best, and how well."""
        # Two values are inbreds or a backcross only as far as a rare allele would have shown a third.
        lacking = np.minimum(self.count("1") ** 2 / (8 * len(self.table)), 1)
        votes = {}
        for coding in codings.NUMBER_CODINGS:
            fit = self.fit(coding)
            weight = (fit.weight * np.where(fit.weight == WEAK, lacking, 1))[voters & (fit.strays == 0)].sum()
            votes[coding] = weight * (weight >= _LEAST_EVIDENCE)
        if max(votes, key=votes.__getitem__) is CENTRED:
            counts = [self.count(code)[voters & (self.fit(CENTRED).strays == 0)] for code in ("-1", "0", "1")]
            votes[CENTRED] *= zero_can_be_heterozygous(*counts)
        best = max(votes, key=votes.__getitem__)
        if best is ONE_TWO and 0 in numeric_codes(self.table.words.declared):
            raise InputError(
                f"`missing=0` would also remove the genotypes 0 of {self.table.name}. Keep them with "
                '`genotype_coding="0/1/2"`, or give `genotype_coding="1/2"` if they are missing calls.'
            )
        return best if votes[best] else COUNTS, votes[best]

    def text_coding(self, voters: np.ndarray) -> tuple[Coding, float]:
        """As `number_coding`. `voters` are weights, and a few stray cells only weaken a column's vote."""
        ranks = {}
        for coding in (*codings.TEXT_CODINGS, *self._strains()):
            fit = self.fit(coding)
            fits = voters * np.maximum(1 - 5 * fit.strays / len(self.table), 0)
            votes = fits @ np.where(fit.weight == WEAK, WEAK, _LETTERS * fit.weight)
            ranks[coding] = votes * (votes >= _LEAST_EVIDENCE), fits @ fit.genotypes
        best = max(ranks, key=ranks.__getitem__)
        return best, ranks[best][0]

    def _strains(self) -> list[Coding]:
        """The coding by the parents' initials, with H between, that most single-letter columns suggest."""
        parents: Counter[str] = Counter()
        for group in self.groups:
            letters = {cell.upper() for cell in group.text if cell.isalpha()} - {"H", "U"}
            if len(name := "".join(sorted(letters))) == len(letters) in (1, 2) and name not in _ANSWERS:
                parents[name] += len(group.columns) * len(name) ** 2
        return [codings.of_labels([name[0], "H", name[1:]]) for name, _ in parents.most_common(1)]
