"""Which columns of a table are markers: the cells decide, and names and position break ties."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from pyfut.readers.census import WEAK, Census
from pyfut.readers.codings import COUNTS, DOSAGE, PAIRS, STRAY, Coding
from pyfut.readers.names import MARKER_NAME, PHENOTYPE_NAME, matching

_WORD, _NUMBERED = re.compile(r".*[a-z]{3}.*"), re.compile(r".*\d.*")
_SAY_OF_A_MARKER_NAME, _FEWEST_OF_A_KIND = 10, 3


class MarkerColumns:
    """Judges the `free` columns of a table. Where the format says which are the markers, `stated` marks them.

    Attributes:
        codings: The table's own coding, and then those that a column with a marker's name may be in.
        coding: For each column, the position in `codings` of the one that suits it best.
        undecided: The columns that are as likely to be markers as phenotypes.
        unlike: The markers whose names are unlike those of the others.
    """

    def __init__(self, census: Census, free: np.ndarray, stated: np.ndarray | None) -> None:
        self.census, self._names, self._free = (
            census,
            census.table.columns,
            free if stated is None else stated,
        )
        self._named = free & matching(MARKER_NAME, self._names) if stated is None else stated
        self._open = self._free & ~self._named
        self._open[self._open] = [not PHENOTYPE_NAME.search(name) for name in self._names[self._open]]
        codings = [census.given] if census.given else self._vote()
        if COUNTS in codings and not census.given and census.is_fractional.any():
            self._judge([DOSAGE if one is COUNTS else one for one in codings])
            if census.is_fractional[self.is_marker].any() or not self.is_marker.any():
                return
        self._judge(codings)

    def _vote(self) -> list[Coding]:
        census, named = self.census, self._named
        numbers, number_votes = census.number_coding(named if named.any() else self._open)
        text, text_votes = census.text_coding(named * _SAY_OF_A_MARKER_NAME + self._open)
        if named.any():
            fits = map(census.fit, (numbers, text))
            number_votes, text_votes = (
                (named & (fit.strays == 0) & (fit.genotypes > 0)).sum() for fit in fits
            )
        return [text, numbers, PAIRS] if text_votes > number_votes else [numbers, text, PAIRS]

    def _judge(self, codings: list[Coding]) -> None:
        fits, named, is_open = list(map(self.census.fit, codings)), self._named, self._open
        self.codings, self.coding = codings, np.argmin([fit.strays for fit in fits], axis=0)
        strays, genotypes, weight = (np.choose(self.coding, [fit[part] for fit in fits]) for part in range(3))
        if self.census.given and not weight.any():
            weight = WEAK * (genotypes > 1)
        size, is_native = len(self.census.table), self._free & (self.coding == 0)
        in_pairs = self._free & np.array([one is PAIRS for one in codings])[self.coding]
        shows = (is_native | in_pairs) & (weight > 0) & (strays <= 0.3 * size)

        # Names are like the markers' if they are of the usual kinds, or in the commonest numbered series.
        stems = np.full(len(named), "", object)
        stems[is_open] = [re.sub(r"\d+", "#", name) for name in self._names[is_open]]
        anchors, series = named | (shows & is_open), Counter(stems[shows & is_open]).most_common(1)
        like = (
            named | (is_native & (stems == series[0][0]) & (series[0][1] > max(1, named.sum())))
            if series
            else named
        )
        has_custom = 2 * (like & anchors).sum() >= max(1, anchors.sum())
        numbered, word = (matching(pattern, self._names) for pattern in (_NUMBERED, _WORD))
        stands_out = has_custom | (~numbered & (2 * (numbered & anchors).sum() > anchors.sum()))
        is_odd = ~like & ~in_pairs & ((word & stands_out) | (has_custom & (weight == WEAK)))

        most_strays = np.maximum(1, size * np.select([named, like, is_open & ~word], [0.75, 0.5, 0.3], 0.05))
        holds = (named | shows | is_native) & (strays <= most_strays) & (strays < size)
        sure = holds & (like | (shows & is_open & ~is_odd))
        between = _between(sure)
        is_odd &= ~between | ((shows & is_odd & between).sum() < _FEWEST_OF_A_KIND)
        belongs = pd.Index(stems).isin(stems[sure]) | (between & (shows | ~is_odd | (genotypes < 2)))
        self.is_marker, self.is_readable = sure | (holds & is_open & belongs), self._free & (strays == 0)
        beside = (
            (np.convolve(np.append(self.is_marker, False), [1, 1, 1])[1:-2] > 0) & ~word & (not has_custom)
        )
        is_doubtful = np.where(is_open, shows | between | beside, shows & between)
        self.undecided = holds & ~self.is_marker & (genotypes > 1) & is_doubtful
        self.unlike = self.is_marker & ~like & has_custom & (is_odd | ~_between(like & holds))

    def objections(self) -> dict[str, str]:
        """A message for each column that can neither be searched as it stands nor passed over."""
        table, found = self.census.table, {}
        for at in np.flatnonzero(self.undecided | (self.is_marker & ~self.is_readable)).tolist():
            name, coding = self._names[at], self.codings[self.coding[at]]
            cells, rows = np.unique(self.census.same[table.cells[:, at]], return_inverse=True)
            row = int(np.argmax(np.equal(coding.read(table.words.text[cells])[0], STRAY)[rows]))
            found[name] = (
                f"Column {name!r} of {table.name} could be a marker coded {coding.name}, or a phenotype. "
                "Select the markers to search with `markers`, or leave it out with `exclude`."
                if self.is_readable[at]
                else f"{table.place(row)}: {table.labels(at)[row][:40]!r} in marker column {name!r} is no "
                f"genotype coded {coding.name}. Correct the cell, name it in `missing` if it means a missing "
                "call, give the `genotype_coding`, or leave the column out with `exclude`."
            )
        return found


def _between(marked: np.ndarray) -> np.ndarray:
    return np.maximum.accumulate(marked) & np.maximum.accumulate(marked[::-1])[::-1]
