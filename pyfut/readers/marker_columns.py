"""Which columns of a table are markers."""

import re

import numpy as np

from pyfut.readers import codings as shown
from pyfut.readers.codings import Coding, Codings
from pyfut.readers.names import MARKER_NAME, PHENOTYPE_NAME, matching
from pyfut.readers.table import Table

_HAS_DIGIT = re.compile(r".*\d.*")
_GENE_SYMBOL = re.compile(r"[A-Z]{2,6}")
# Letters say much more than numbers do: many things besides genotypes are 0, 1 or 2.
_WEIGHT_OF_LETTERS = 5
_FEWEST_OF_A_KIND = 3


class MarkerColumns:
    """Judges the `free` columns of a table by their values, their names and their neighbours.

    Where the format says which columns are markers, `stated` marks them.
    """

    def __init__(self, table: Table, free: np.ndarray, stated: np.ndarray | None = None) -> None:
        self._table = table
        self._named = free & (matching(MARKER_NAME, table.columns) if stated is None else stated)
        self._open = free & ~self._named & (stated is None)
        self._open[self._open] = [not PHENOTYPE_NAME.search(name) for name in table.columns[self._open]]
        self.codings = Codings(table, self._named | self._open)
        self.readable = free & (self.codings.of != Coding.NONE)
        self._numbered = self._open.copy()
        self._numbered[self._open] = matching(_HAS_DIGIT, table.columns[self._open])
        self.chosen = self.readable & self._named
        self._stated = stated is not None
        if self._open.any():
            self.chosen |= self._judge_unnamed()

    def _conclusive(self) -> np.ndarray:
        """Columns whose values alone look like genotypes."""
        codings = self.codings
        of, shows = codings.of, codings.shows
        ends = (shown.MINUS_ONE, shown.ONE) if codings.centred else (shown.ZERO, shown.TWO)
        found = (of == Coding.COUNTS) & shows(ends[0]) & shows(ends[1]) & ~self._foreign_numbers()
        found |= np.isin(of, [Coding.PAIRS, Coding.INDICES])
        found |= (of == Coding.DIGITS) & shows(shown.TWO_UNLIKE_DIGITS)
        found |= (of == Coding.CROSS) & shows(shown.SHOWS_H) & shows(shown.SHOWS_A | shown.SHOWS_B)
        # Inbred lines have no heterozygotes, so only a number of such columns is telling.
        for inbred in (
            (of == Coding.CROSS) & shows(shown.SHOWS_A) & shows(shown.SHOWS_B) & ~shows(shown.SHOWS_C),
            (of == Coding.BASES) & shows(shown.SHOWS_GT | shown.SHOWS_C),
        ):
            if (inbred & (self._named | self._open)).sum() >= _FEWEST_OF_A_KIND:
                found |= inbred
        return found & (self._named | self._open)

    def _foreign_numbers(self) -> np.ndarray:
        codings = self.codings
        foreign = shown.TWO if codings.centred else 0 if codings.minus_one_is_missing else shown.MINUS_ONE
        return codings.shows(shown.FRACTION | foreign)

    def _judge_unnamed(self) -> np.ndarray:
        of, names = self.codings.of, self._table.columns
        conclusive = self._conclusive()
        votes = np.bincount(
            of[conclusive | (self.chosen & self.codings.shows(shown.ANYTHING))], minlength=len(Coding)
        )
        votes[[Coding.INDICES, Coding.PAIRS, Coding.CROSS]] *= _WEIGHT_OF_LETTERS
        if not votes.any():
            return np.zeros(len(names), bool)
        usual = self._open & self.readable & (of == votes.argmax()) & ~self._foreign_numbers()
        sure = (usual | (self._open & (of == Coding.PAIRS))) & conclusive

        # A plain word among numbered markers is a phenotype, unless it lies among other words like it.
        anchors = self.chosen | (sure & self._numbered)
        words = sure & ~self._numbered & (of != Coding.PAIRS)
        words[words] = ~matching(_GENE_SYMBOL, names[words])
        if anchors.sum() > words.sum():
            sure &= ~words | (_between(anchors) & (sure & self._numbered).any())

        # A rare SNP shows two values at most, as does a binary covariate.
        doubtful = (usual & ~conclusive) | (
            self._open & ~self.codings.shows(shown.ANYTHING & ~shown.ZERO) & self.readable
        )
        inside = _between(self.chosen | sure)
        found = sure | (doubtful & inside & self._numbered)
        if (left := doubtful & ~found & self._numbered).any():
            stems = {_stem(name) for name in names[sure]}
            found[left] = [_stem(name) in stems for name in names[left]]
        for at in np.flatnonzero(doubtful & inside & ~self._numbered).tolist():
            found[at] = bool(_GENE_SYMBOL.fullmatch(names[at])) and self._could_lack_a_homozygote(at)
        return found

    def _could_lack_a_homozygote(self, column: int) -> bool:
        calls = self.codings.decode(np.array([column])).calls[0]
        called = max(1, (calls >= 0).sum())
        return bool((calls == 1).sum() ** 2 / (4 * called) < 5)

    def faulty(self) -> dict[str, str]:
        """Columns that must be markers but hold a cell that is no genotype, with a message for each."""
        table, messages = self._table, {}
        neighbours = np.convolve(np.append(self.chosen, False), [1, 1, 1])[1:-2] > 0
        for at in np.flatnonzero(~self.readable & (self._named | (self._numbered & neighbours))).tolist():
            rows = self.codings.misfits(at)
            tolerated = 1.0 if self._stated else 0.75 if self._named[at] else 0.02
            is_text = np.isnan(table.words.numbers[table.cells[rows, at]]).all()
            if not (self._named[at] or is_text or _between(self.chosen)[at]):
                continue
            if 0 < len(rows) <= max(1, tolerated * len(table)):
                messages[table.columns[at]] = (
                    f"{table.place(rows[0])}: {table.text(at)[rows[0]][:40]!r} in marker column "
                    f"{table.columns[at]!r} is not a genotype like the others. Correct the cell, name it in "
                    "`missing` if it means a missing call, or leave the column out with `exclude`."
                )
        return messages


def _between(marked: np.ndarray) -> np.ndarray:
    return np.maximum.accumulate(marked) & np.maximum.accumulate(marked[::-1])[::-1]


def _stem(name: str) -> str:
    return re.sub(r"\d+", "#", name)
