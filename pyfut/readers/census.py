"""The distinct cells of each column of a table, and the coding that they show."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from pyfut.errors import InputError
from pyfut.readers import codings
from pyfut.readers.codings import CENTRED, COUNTS, DOSAGE, ONE_TWO, PAIRS, STRAY, THIRD_ALLELE, Coding
from pyfut.readers.dosages import zero_can_be_heterozygous
from pyfut.readers.table import BLANK, NUMBER, Table, number_cells
from pyfut.readers.words import numeric_codes
from pyfut.study import blocks

_MOST_DISTINCT, _ENOUGH = 40, 3
# Many things besides genotypes have two values, fewer are 0, 1 or 2, and hardly any are pairs of letters.
WEAK, _STRONG, _LETTERS = 1, 5, 5


class Fit(NamedTuple):
    """By column: the `calls` of its distinct cells, and how many genotypes they show, with what `weight`."""

    calls: np.ndarray
    alleles: np.ndarray
    strays: np.ndarray
    genotypes: np.ndarray
    weight: np.ndarray


class Census:
    """`texts[kinds[column]]` are a column's distinct cells, which `counts` counts and `ranks` indexes."""

    def __init__(self, table: Table, columns: np.ndarray, given: Coding | None = None) -> None:
        words, self.table, self.given = table.words, table, given
        same = np.where(np.isnan(words.numbers), np.arange(len(words.text)), number_cells(words.numbers))
        # A dash may be a deletion, and a label that was named is a genotype whatever `missing` says.
        kept = {*(given.labels if given else ()), *({"-", "--"} - set(words.declared or ()))}
        same[[at for at in np.flatnonzero(words.absent) if words.text[at] not in kept]] = BLANK
        self.ranks, local = np.zeros(table.cells.T.shape, np.int8), np.zeros(len(same), int)
        cells, counts = np.zeros((2, len(table.columns), _MOST_DISTINCT), np.int32)
        cells[:, 0], counts[:, 0] = NUMBER, len(table)  # for the columns that can be no markers
        for block in (columns[part] for part in blocks(len(columns), 32 * len(table))):
            found = same.take(table.cells.T[block])
            used = np.flatnonzero(np.bincount(found.ravel()))
            local[used] = np.arange(len(used))
            found = local.take(found) + len(used) * np.arange(len(block))[:, None]
            tally = np.bincount(found.ravel(), minlength=len(block) * len(used)).reshape(len(block), -1)
            tally[np.count_nonzero(tally, axis=1) > _MOST_DISTINCT] = 0
            (row, at), rank = tally.nonzero(), (np.cumsum(tally > 0, axis=1, dtype=np.int8) - 1).clip(0)
            cells[block[row], rank[row, at]], counts[block[row], rank[row, at]] = used[at], tally[row, at]
            self.ranks[block] = rank.take(found)
        self.counts = counts[:, : (most := max(1, counts.any(axis=0).sum()))].copy()
        sets, self.kinds = np.unique(cells[:, :most], axis=0, return_inverse=True)
        self.texts, self.kinds = words.text[sets], self.kinds.ravel()
        # A few fractions among whole numbers are strays, and no dosages.
        self.is_fractional = self.count(*codings.FRACTIONS) > max(1, 0.02 * len(table))

    def count(self, *cells: str) -> np.ndarray:
        """How many of each column's cells are one of these."""
        return np.vecdot(self.counts, np.isin(self.texts, cells)[self.kinds])

    def fit(self, coding: Coding) -> Fit:
        calls, alleles = np.empty(self.texts.shape, np.int8), np.empty((len(self.texts), 2), object)
        for kind, text in enumerate(self.texts.tolist()):
            calls[kind], alleles[kind] = coding.read(text)
        shown = (calls[..., None] == range(3)).any(axis=1) & (calls != THIRD_ALLELE).all(axis=1)[:, None]
        is_told = (shown.sum(axis=1) > 1) & shown[:, list(coding.telling)].all(axis=1)
        weights = np.where(is_told, _STRONG * shown.sum(axis=1), WEAK * (shown == [1, 0, 1]).all(axis=1))
        if coding is PAIRS:  # haploid calls alone show nothing
            weights *= (np.char.str_len(self.texts.astype("U2")) > 1).any(axis=1)
        calls, genotypes, weights = calls[self.kinds], shown.sum(axis=1)[self.kinds], weights[self.kinds]
        strays = np.vecdot(self.counts, calls == STRAY)
        for at in np.flatnonzero(self.is_fractional & (2 * strays < len(self.table)) & (coding is DOSAGE)):
            spans = np.nanmin(numbers := self.table.numbers(at)) < 0.5 and np.nanmax(numbers) > 1.1
            genotypes[at], weights[at] = 2, WEAK * bool(spans or self.given)
        return Fit(calls, alleles[self.kinds], strays, genotypes, weights)

    def best_codings(self, voters: np.ndarray, named: np.ndarray) -> tuple[list[Coding], bool]:
        """The best in numbers and in letters, the better first; and whether none has many more columns."""
        in_numbers, in_letters = codings.NUMBER_CODINGS, (*codings.TEXT_CODINGS, *self._strains())
        # Two values are inbreds or a backcross only as far as a rare allele would have shown a third.
        lacking = np.minimum(self.count("1") ** 2.0 / (8 * len(self.table)) + self.is_fractional, 1)
        ranks, shown = {}, {}
        for coding in (*in_numbers, *in_letters):
            fit, is_text = self.fit(DOSAGE if coding is COUNTS else coding), coding in in_letters
            fits = np.maximum(1 - 5 * fit.strays / len(self.table), 0) * voters * (fit.genotypes > 0)
            votes = fits * np.where(fit.weight == WEAK, is_text or lacking, fit.weight * _LETTERS**is_text)
            # Columns that are named as markers decide, if they can.
            total, shown[coding] = votes[named if fits @ named else voters].sum(), votes.clip(0, 1)
            n_named = fits[named & (fit.genotypes > 1)].round().sum()
            ranks[coding] = n_named, total * (total >= _ENOUGH), fits @ fit.genotypes * is_text
        if max(in_numbers, key=ranks.__getitem__) is CENTRED:
            is_centred = (named if named.any() else voters) & (self.fit(CENTRED).strays == 0)
            if not zero_can_be_heterozygous(*(self.count(code)[is_centred] for code in CENTRED.labels)):
                ranks[CENTRED] = 0, 0, 0
        best = [max(some, key=ranks.__getitem__) for some in (in_numbers, in_letters)]
        if ONE_TWO in best and 0 in numeric_codes(self.table.words.declared):
            raise InputError(
                f"`missing=0` would also remove the genotypes 0 of {self.table.name}. Keep them with "
                '`genotype_coding="0/1/2"`, or give `genotype_coding="1/2"` if they are missing calls.'
            )
        best.sort(key=lambda coding: ranks[coding][:2], reverse=True)
        count: Any = np.sum if best[0] is COUNTS else np.count_nonzero  # 0/1/2 explains rare 1s too
        return best, best[0] in in_letters or max(map(count, shown.values())) <= 2 * count(shown[best[0]]) + 1

    def _strains(self) -> list[Coding]:
        """The coding by the parents' initials, with H between, that most single-letter columns suggest."""
        parents: Counter[str] = Counter()
        for text, n_columns in zip(self.texts, np.bincount(self.kinds), strict=True):
            name = "".join(sorted(letters := {cell.upper() for cell in text if cell.isalpha()} - {"H", "U"}))
            if len(name) == len(letters) in (1, 2) and name not in ("FM", "FT", "NY", "LM", "L"):  # answers
                parents[name] += n_columns * len(name) ** 2
        return [codings.of_labels([name[0], "H", name[1:]]) for name, _ in parents.most_common(1)]
