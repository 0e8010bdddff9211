"""Named sets of markers, such as genes: from ranges on the map, or from names and patterns."""

import csv
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyfut.errors import FileError, MatchError, OptionError, counted, listing
from pyfut.notices import Note
from pyfut.readers.contents import read_bytes, read_utf8
from pyfut.readers.maps import CHROMOSOME_COLUMN
from pyfut.readers.names import by_pattern, is_pattern
from pyfut.readers.paths import locate
from pyfut.readers.table import spelt
from pyfut.readers.variants import chromosome_name
from pyfut.study import Markers, Study

Rows = dict[int, list[str]]
Sets = dict[str, np.ndarray]
_PLINK_MAGIC = b"\x6c\x1b"
_LAYOUTS = (
    "Give ranges (chromosome, start, end, name), two columns (set, marker), or PLINK's sets, each closed "
    "by END."
)

_PREFIX, _UNIT = r"(gene|tx|chrom|seq[ _.]?region)?[ _.]?", r"([ _.]*\(?(bp|pos|position)\)?\.?)?"
_CHROMOSOME = rf"{CHROMOSOME_COLUMN}|chromosome[ _./].*name|seqnames?|seqid"
_START, _END = (rf"{_PREFIX}({words}){_UNIT}" for words in ("start|begin|from|bp1", "end|stop|to|bp2"))
# Best first.
_NAMES = (r"(.*[ _.])?symbol|(external[ _.])?gene[ _.]?name|name2", "gene|set|name", r".*(gene|set).*id|id")
_NO_NAMES = ("", "width", "length", "strand", "score")


class Layout(NamedTuple):
    """The columns of some ranges."""

    chromosome: int = 0
    start: int = 1
    end: int = 2
    name: int | None = 3


def read_sets(given: Any, study: Study, flank: int) -> tuple[Sets, Study]:
    """Each set's rows among the study's markers, and the study with the reading noted."""
    origin, is_bed = "`sets`", False
    if isinstance(given, pd.Series):
        given = given.to_dict() if given.map(pd.api.types.is_list_like).any() else given.reset_index()
    if isinstance(given, str | os.PathLike):
        path = locate(given)[0]
        rows, origin, is_bed = _file_rows(path), path.name, ".bed" in map(str.lower, path.suffixes[-2:])
        study = replace(study, sources=(*study.sources, path))
    elif isinstance(given, pd.DataFrame):
        cells = spelt(given.to_numpy(object).ravel()).reshape(given.shape)
        rows = dict(enumerate(cells.tolist(), 1))
        if _headed(header := list(map(str, given.columns))):
            rows = {0: header} | rows
    else:
        named = given.items() if isinstance(given, Mapping) else _numbered(given)
        return _by_name({str(name): _names(name, some) for name, some in named}, study, origin, flank)
    if not rows:
        raise FileError(f"{origin} holds no set. {_LAYOUTS}")
    first_line, first_row = next(iter(rows.items()))
    if layout := _headed(first_row):
        del rows[first_line]
        return _by_position(rows, layout, study, origin, is_bed, flank)
    if not is_bed and any(row[-1] == "END" for row in rows.values()):
        return _by_name(_closed_by_end(rows, origin), study, origin, flank)
    if is_bed or len(first_row) > 2:
        if len(rows) > 1 and pd.isna(pd.to_numeric(first_row, "coerce")).all():  # a header of other words
            del rows[first_line]
        layout = Layout() if is_bed else _unheaded(rows, study.markers)
        return _by_position(rows, layout, study, origin, is_bed, flank)
    return _by_name(_two_columns(rows, study.markers, origin), study, origin, flank)


def _numbered(given: Iterable[Any]) -> Iterable[tuple[str, Any]]:
    return ((f"set{number}", some) for number, some in enumerate(given, 1))


def _names(name: Any, given: Any) -> list[str]:
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(one, str) for one in names):
        raise OptionError(f"The set {name!r} in `sets` must hold the names of markers, or patterns.")
    return names


def _file_rows(path: Path) -> Rows:
    """By line number."""
    if read_bytes(path, len(_PLINK_MAGIC)) == _PLINK_MAGIC:
        raise FileError(f"{path.name} holds PLINK's genotypes, not `sets`. {_LAYOUTS}")
    rows: Rows = {}
    for number, line in enumerate(read_utf8(path).decode("utf-8-sig").splitlines(), 1):
        if not line.strip() or line.startswith(("track ", "browser ")):
            continue
        cells = _cells(line.lstrip("#"))
        if not line.startswith("#") or (not rows and _headed(cells)):
            rows[number] = cells
    return rows


def _cells(line: str) -> list[str]:
    separator = next((sign for sign in "\t," if sign in line.strip()), " ")
    [cells] = csv.reader([line.strip()], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in cells]


def _headed(header: list[str]) -> Layout | None:
    """If these are the names of the columns of ranges."""

    def find(*patterns: str) -> int | None:
        places = (at for one in patterns for at, word in enumerate(header) if re.fullmatch(one, word, re.I))
        return next(places, None)

    chromosome, start, end, name = find(_CHROMOSOME), find(_START), find(_END), find(*_NAMES)
    if chromosome is None or start is None or end is None:
        return None
    if name is None:
        others = (at for at, word in enumerate(header) if word.casefold() not in _NO_NAMES)
        name = next((at for at in others if at not in (chromosome, start, end)), None)
    return Layout(chromosome, start, end, name)


def _unheaded(rows: Rows, markers: Markers) -> Layout:
    """MAGMA's ranges start with the name. That may be a number, so the chromosomes tell which it is."""
    known = {*markers.chromosomes.tolist(), *map(str, range(1, 27)), "X", "Y"}
    doubtful = [row for row in rows.values() if len(row) > 3 and row[3].isdecimal()]
    first, second = (sum(chromosome_name(row[at]) in known for row in doubtful) for at in (0, 1))
    return Layout(1, 2, 3, 0) if second > first else Layout()


def _closed_by_end(rows: Rows, origin: str) -> dict[str, list[str]]:
    sets: dict[str, list[str]] = {}
    words: list[str] = []
    for word in (word for row in rows.values() for word in row):
        if word != "END":
            words.append(word)
        elif words:
            sets.setdefault(words[0], []).extend(words[1:])
            words = []
    if words:
        raise FileError(f"The last set of {origin}, {words[0]!r}, is not closed. Add END after its markers.")
    return sets


def _two_columns(rows: Rows, markers: Markers, origin: str) -> dict[str, list[str]]:
    """The column that names more of the markers holds them."""
    for number in (number for number, row in rows.items() if len(row) != 2):
        raise FileError(f"Line {number} of {origin} does not have two columns. {_LAYOUTS}")
    table, sets = pd.DataFrame(rows.values()), dict[str, list[str]]()
    first, second = table.isin(set(markers.names)).sum()
    pairs = table.to_numpy()[:, :: -1 if first > second else 1]
    is_header = pairs[0, 1].casefold() in ("marker", "markers", "snp", "snps", "rsid", "variant", "id")
    for name, marker in pairs[int(is_header) :]:
        sets.setdefault(name, []).append(marker)
    return sets


def _by_name(named: dict[str, list[str]], study: Study, origin: str, flank: int) -> tuple[Sets, Study]:
    if flank:
        raise OptionError("`flank` widens ranges, and these `sets` name their markers. Leave it out.")
    names, sets, absent = study.markers.names, {}, list[str]()
    row_of = {name: row for row, name in enumerate(names)}
    for name, requests in named.items():
        rows = [row_of[request] for request in requests if request in row_of]
        for request in (request for request in requests if request not in row_of):
            matches = np.flatnonzero(by_pattern(request, names)).tolist() if is_pattern(request) else []
            rows += matches
            absent += [] if matches else [request]
        sets[name] = np.unique(np.array(rows, np.int64))
    if not any(map(len, sets.values())):
        raise MatchError(f"No marker of {origin} is among those searched, which are {listing(names, 3)}.")
    notes = [Note(f"Read {counted(len(sets), 'set')} of markers from {origin}.", "sets")]
    if absent := list(dict.fromkeys(absent)):
        text = f"The markers searched lack {len(absent):,} of {origin}: {listing(absent, 3)}."
        notes.append(Note(text, "absent-from-sets"))
    return sets, replace(study, notes=(*study.notes, *notes))


def _by_position(
    rows: Rows, layout: Layout, study: Study, origin: str, is_bed: bool, flank: int
) -> tuple[Sets, Study]:
    """Ranges of one name make one set. BED counts from 0 and leaves out the end; other files include both."""
    markers, parts = study.markers, dict[str, list[np.ndarray]]()
    placed = pd.Series(markers.base_pairs)[markers.base_pairs > 0].sort_values()
    if placed.empty:
        raise OptionError(f"The ranges of {origin} need marker positions in base pairs. Give a `map`.")
    groups = placed.groupby(markers.chromosomes[placed.index])
    on = {chromosome: (some.to_numpy(), some.index.to_numpy()) for chromosome, some in groups}
    for number, row in rows.items():
        label, first, last, name = (row[at] if at is not None and at < len(row) else "" for at in layout)
        try:
            start, end = float(first), float(last)
        except ValueError:
            start = end = np.nan
        if not 0 <= start <= end:
            raise FileError(f"Line {number} of {origin} has no start followed by an end. {_LAYOUTS}")
        chromosome = chromosome_name(label)
        chromosome = "X" if chromosome == "23" and "23" not in on else chromosome
        positions, numbers = on.get(chromosome, (np.empty(0), np.empty(0, np.int64)))
        low, high = np.searchsorted(positions, [start + is_bed - flank, end + flank + 1])
        name = f"{label}:{first}-{last}" if name in ("", ".", "NA") else name
        parts.setdefault(name, []).append(numbers[low:high])
    sets = {name: np.unique(np.concatenate(some)) for name, some in parts.items()}
    if not any(map(len, sets.values())):
        raise MatchError(
            f"No marker lies in the ranges of {origin}. Check the chromosomes' names and the genome build, "
            "or give a `flank`."
        )
    counting = "as BED ranges, which count from 0" if is_bed else "as ranges that include both ends"
    widened = f", widened by {flank:,} base pairs" if flank else ""
    note = Note(f"Read {counted(len(sets), 'set')} from {origin} {counting}{widened}.", "sets")
    return sets, replace(study, notes=(*study.notes, note))
