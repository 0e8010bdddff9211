"""The ways in which tables write genotypes, and how each becomes copies of an allele."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from pyfut.errors import OptionError, counted
from pyfut.study import MISSING

# What a cell is, where it is no number of copies.
STRAY, HALF, PARTIAL, THIRD_ALLELE = -2, -3, -4, -5
ANY_FRACTION = "+0.125"
FRACTIONS = dict.fromkeys((ANY_FRACTION, "0.5", "1.5"), 1)
_NO_NUMBER, _NO_ALLELE = ("", "-", "--", "-9", "9", "-1"), frozenset("0N.?-")
_NO_CALL = re.compile(r"|0|-9|-+|\?+|[0N.?-][ /|]?[0N.?-]|N|NO ?CALL|NC|UNDETERMINED|U|NA/NA", re.IGNORECASE)
_USUAL = re.compile(r"[ACGT]+|[BID0-4N.?+-]|DEL|INS")
_PAIR = re.compile(
    rf"(?i)({_USUAL.pattern}) ?[:_ ] ?({_USUAL.pattern})|([\w.?*+-]+) ?[/|] ?([\w.?*+-]+)"
    r"|([A-Z0?+-])([A-Z0?+-])|(\d[ACGT])(\d[ACGT])|(?=([ACGT]))([ACGT])"
)
_IUPAC = dict(zip("ACGTRYSWKM", ("AA", "CC", "GG", "TT", "AG", "CT", "CG", "AT", "GT", "AC"), strict=True))


@dataclass(frozen=True, eq=False)
class Coding:
    """Fixed `labels` for the calls, or else a way to `split` a cell into whichever two alleles a marker has.

    `telling` are the calls that show a column to be in this coding, and not just to fit it.
    """

    name: str
    labels: dict[str, int] = field(default_factory=dict)
    telling: tuple[int, ...] = (1,)
    alleles: tuple[str, str] = ("", "")
    split: Callable[[str], Sequence[str]] | None = None

    def read(self, cells: Sequence[str]) -> tuple[list[int], tuple[str, str]]:
        """What each of a column's distinct cells is, and its counted and other allele."""
        if self.split:
            return _by_alleles(cells, list(map(self.split, cells)))
        other = _uncalled if self.alleles[0] else lambda cell: MISSING if cell in _NO_NUMBER else STRAY
        return [self.labels.get(one, self.labels.get(one.upper(), other(one))) for one in cells], self.alleles


def _uncalled(cell: str) -> int:
    return MISSING if _NO_CALL.fullmatch(cell) else PARTIAL if re.fullmatch(r"(?i)not \w\w?", cell) else STRAY


def _by_alleles(cells: Sequence[str], pairs: list[Sequence[str]]) -> tuple[list[int], tuple[str, str]]:
    """Count the allele that sorts last."""
    called = (pair for cell, pair in zip(cells, pairs, strict=True) if _uncalled(cell) == STRAY)
    seen = Counter(allele for pair in called for allele in pair)
    known = sorted(seen.keys() - _NO_ALLELE, key=lambda one: (not _USUAL.fullmatch(one), -seen[one], one))
    if len(known) == 1 and ("-" in seen or "+" in seen):
        known.append("-")  # A- beside AA is a deletion; beside AA and AG it is half a call
    elif len(known) == 1 and "N" in seen and not _USUAL.fullmatch(known[0]):
        known.append("N")
    if not all(map(_USUAL.fullmatch, known)):  # other letters are an abbreviation unless one is doubled
        known = known[:2] if any(len(set(pair)) == 1 and pair[0] in known[:2] for pair in pairs) else []
    *_, other, last = "", "", *sorted(known)

    def call(cell: str, pair: Sequence[str]) -> int:
        if pair and set(pair) <= set(known):
            return THIRD_ALLELE if len(known) > 2 else list(pair).count(last)
        return HALF if len(set(pair) & set(known)) == len(set(pair) & _NO_ALLELE) == 1 else _uncalled(cell)

    return list(map(call, cells, pairs)), (last, other)


def _halves(cell: str, pattern: str | re.Pattern[str] = _PAIR) -> list[str]:
    return list(filter(None, found.groups())) if (found := re.fullmatch(pattern, cell)) else []


def _index_call(one: str, two: str) -> int:
    if "." in one + two:
        return MISSING if one == two else HALF
    return THIRD_ALLELE if max(one, two) > "1" else int(one) + int(two)


def _of_numbers(name: str, telling: tuple[int, ...] = (1,)) -> Coding:
    labels = name.split("/")
    return Coding(name, dict(zip(labels, (0, 1, 2) if labels[2:] else (0, 2), strict=True)), telling)


def of_labels(labels: Sequence[str], **more: int) -> Coding:
    """The coding with these labels for one homozygote, the heterozygote and the other homozygote."""
    calls = {spell(one): call for spell in (str.upper, str) for call, one in enumerate(labels) if one}
    return Coding("/".join(filter(None, labels)), calls | more, alleles=(labels[2] or labels[1], labels[0]))


COUNTS, CENTRED, ONE_TWO = _of_numbers("0/1/2", (0, 2)), _of_numbers("-1/0/1", (0,)), _of_numbers("1/2")
DOSAGE = Coding("dosage", COUNTS.labels | FRACTIONS, (0, 2))
PAIRS = Coding("as pairs of alleles", telling=(), split=lambda cell: _halves(cell.upper()))
_BY_CASE = Coding("AA/Aa/aa", telling=(), split=lambda cell: _halves(cell, r"(?i)([A-Z]+) ?[/|:_]? ?(\1)"))
CROSS = of_labels("AHB", C=PARTIAL, D=PARTIAL)
_DIGITS = Coding("11/12/22", split=lambda cell: _halves(cell, "([1-4])([1-4])"))
_BASES = Coding("by one base", split=lambda cell: _IUPAC.get(cell.upper(), ""))
_BY_INDEX = {a + mark + b: _index_call(a, b) for a, mark, b in product("01234.", "/|:_ ", "01234.")}
_INDICES = Coding("0/0, 0/1, 1/1", _BY_INDEX | {"0": STRAY}, (), ("1", "0"))
# Of two codings that suit a table equally well, the first is taken.
_OTHER_NUMBERS = (_of_numbers("1/2/3", (2,)), _of_numbers("0/1"), ONE_TWO, _of_numbers("0/0.5/1"))
NUMBER_CODINGS = (COUNTS, CENTRED, *_OTHER_NUMBERS, _DIGITS)
TEXT_CODINGS = (PAIRS, _BY_CASE, _INDICES, CROSS, _BASES)


def coding_named(given: Any) -> Coding:
    """What `genotype_coding` says."""
    parts = [given] if isinstance(given, str) else [str(part) for part in given]
    labels = [part.strip() for part in (re.split("[/,]", parts[0]) if len(parts) == 1 else parts)]
    known = {coding.name.casefold(): coding for coding in (*NUMBER_CODINGS, DOSAGE, CROSS)}
    if (name := "/".join(labels).casefold()) not in known and not len(set(labels) - {""}) == len(labels) == 3:
        raise OptionError(
            "`genotype_coding` must be 0/1/2, 1/2/3, -1/0/1, 0/1, 1/2, 0/0.5/1, dosage, or three labels such "
            f"as AA,AB,BB, with the heterozygote in the middle; not {given!r}."
        )
    return known.get(name) or of_labels(labels)


def call_notes(half_missing: int, haploid: int = 0, partial: int = 0) -> list[str]:
    return [
        f"Took {counted(half_missing, 'half-missing call')} for missing." if half_missing else "",
        f"Counted {counted(haploid, 'haploid call')} as homozygous." if haploid else "",
        f"Took {counted(partial, 'partly informative call')} for missing." if partial else "",
    ]
