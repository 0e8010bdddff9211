"""Which columns of a table are markers: the cells decide, and names and position break ties."""

import re
from collections import Counter

import numpy as np

from pyfut.readers.census import WEAK, Census, Fit
from pyfut.readers.codings import COUNTS, DOSAGE, PAIRS, STRAY, Coding
from pyfut.readers.names import MARKER_NAME, PHENOTYPE_NAME, matching

_WORD, _FEWEST_OF_A_KIND = re.compile(r".*[a-z]{3}.*"), 3


class MarkerColumns:
    """Judges the `free` columns of a table. Where the format says which are the markers, `stated` marks them.

    Attributes:
        codings: The table's own coding, and then those that a column with a marker's name may be in.
        coding, fit: For each column, the position in `codings` of the one that suits it best, and how.
        undecided: The columns that are as likely to be markers as phenotypes.
        unlike: The markers whose names are unlike those of the others.
    """

    def __init__(self, census: Census, free: np.ndarray, stated: np.ndarray | None) -> None:
        self.census, names = census, census.table.columns
        named = free & matching(MARKER_NAME, names) if stated is None else stated
        free = free if stated is None else stated
        is_open = free & ~named
        is_open[is_open] = [not PHENOTYPE_NAME.search(name) for name in names[is_open]]
        best, self._is_clear = ([], True) if census.given else census.best_codings(named | is_open, named)
        codings = [census.given] if census.given else [*best, PAIRS]
        if COUNTS in best and census.is_fractional.any():
            self._judge([DOSAGE if one is COUNTS else one for one in codings], free, named, is_open)
            # One column of fractions at the edge of whole calls is a measurement.
            is_inside = named | _between(is_whole := self.is_marker & ~census.is_fractional)
            if (self.is_marker & census.is_fractional) @ (1 + is_inside) > 1 or not is_whole.any():
                return
        self._judge(codings, free, named, is_open)

    def _judge(self, codings: list[Coding], free: np.ndarray, named: np.ndarray, is_open: np.ndarray) -> None:
        parts, names = Fit(*zip(*map(self.census.fit, codings), strict=True)), self.census.table.columns
        self.codings, self.coding = codings, np.argmin(parts.strays, axis=0)
        self.fit = Fit(*(np.array(part)[self.coding, np.arange(len(free))] for part in parts))
        (*_, strays, genotypes, weight), size = self.fit, len(self.census.table)
        if self.census.given and not weight.any():
            weight = WEAK * (genotypes > 1)
        is_native, in_pairs = free & (self.coding == 0), free & self.is_in(PAIRS)
        shows = (is_native | in_pairs) & (weight > 0) & (strays <= 0.3 * size)

        # Names are like the markers' if they are of the usual kinds, or in the commonest numbered series.
        stems, word = np.where(named, "#", "").astype(object), np.zeros(len(free), bool)
        stems[is_open] = [re.sub(r"\d+", "#", name) for name in names[is_open]]
        word[~named], anchors = matching(_WORD, names[~named]), named | (shows & is_open)
        series, count = [*Counter(stems[shows & is_open]).most_common(1), ("", 0)][0]
        like = named | (is_native & (stems == series) & (count > max(1, named.sum())))
        has_custom = 2 * (like & anchors).sum() >= max(1, anchors.sum())
        numbered = np.array(["#" in stem for stem in stems], bool)
        stands_out = has_custom | (~numbered & (2 * (numbered & anchors).sum() > anchors.sum()))
        is_odd = ~like & ~in_pairs & ((word & stands_out) | (has_custom & (weight == WEAK)))

        most_strays = np.maximum(1, size * np.select([named, like, is_open & ~word], [0.75, 0.5, 0.3], 0.05))
        holds = (named | shows | is_native) & (strays <= most_strays) & (strays < size)
        between = _between(sure := holds & (like | (shows & is_open & ~is_odd)) & (named | self._is_clear))
        is_odd &= ~between | ((shows & is_odd & between).sum() < _FEWEST_OF_A_KIND)
        belongs = between & (shows | ~is_odd | (genotypes < 2))
        belongs |= np.fromiter(map(set(stems[sure & is_open]).__contains__, stems), bool)
        self.is_marker, self.is_readable = sure | (holds & is_open & belongs), free & (strays == 0)
        is_beside = np.convolve(np.append(self.is_marker, False), [1, 1, 1])[1:-2] > 0
        is_doubtful = (shows & between) | (is_open & (shows | between | (is_beside & ~word & ~has_custom)))
        self.undecided = holds & ~self.is_marker & (genotypes > 1) & is_doubtful
        self.unlike = self.is_marker & ~like & has_custom & (is_odd | ~_between(like & holds))

    def is_in(self, coding: Coding) -> np.ndarray:
        return np.array([one is coding for one in self.codings])[self.coding]

    def objections(self) -> dict[str, str]:
        """A message for each column that can neither be searched as it stands nor passed over."""
        table, found = self.census.table, {}
        for at in np.flatnonzero(self.undecided | (self.is_marker & ~self.is_readable)).tolist():
            name, coding = table.columns[at], self.codings[self.coding[at]]
            row = int(np.argmax(self.fit.calls[at, self.census.ranks[at]] == STRAY))
            found[name] = (
                f"Column {name!r} of {table.name} could be a marker coded {coding.name}, or a phenotype. "
                "Select the markers with `markers`, leave it out with `exclude`, or give `genotype_coding`."
                if self.is_readable[at]
                else f"{table.place(row)}: {table.labels(at)[row][:40]!r} in marker column {name!r} is no "
                f"genotype coded {coding.name}. Correct the cell, name it in `missing` if it means a missing "
                "call, give the `genotype_coding`, or leave the column out with `exclude`."
            )
        return found


def _between(marked: np.ndarray) -> np.ndarray:
    return np.maximum.accumulate(marked) & np.maximum.accumulate(marked[::-1])[::-1]
