"""Named sets of markers, such as genes: from ranges on the map, or from names and patterns."""

import csv
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import FileError, MatchError, OptionError, counted, listing
from pyfut.notices import Note
from pyfut.readers.contents import read_bytes, read_utf8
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
    else:
        named = given.items() if isinstance(given, Mapping) else _numbered(given)
        return _by_name({str(name): _names(name, some) for name, some in named}, study, origin, flank)
    if not rows:
        raise FileError(f"{origin} holds no set. {_LAYOUTS}")
    if not is_bed and any(row[-1] == "END" for row in rows.values()):
        return _by_name(_closed_by_end(rows, origin), study, origin, flank)
    if is_bed or len(next(iter(rows.values()))) > 2:
        return _by_position(rows, study, origin, is_bed, flank)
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
    rows = {}
    for number, line in enumerate(read_utf8(path).decode("utf-8-sig").splitlines(), 1):
        if line.strip() and not line.startswith(("#", "track ", "browser ")):
            separator = next((sign for sign in "\t," if sign in line.strip()), " ")
            [cells] = csv.reader([line.strip()], delimiter=separator, skipinitialspace=True)
            rows[number] = [cell.strip() for cell in cells]
    return rows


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


def _by_position(rows: Rows, study: Study, origin: str, is_bed: bool, flank: int) -> tuple[Sets, Study]:
    """Ranges of one name make one set. BED counts from 0 and leaves out the end; other files include both."""
    markers, parts = study.markers, dict[str, list[np.ndarray]]()
    placed = pd.Series(markers.base_pairs)[markers.base_pairs > 0].sort_values()
    if placed.empty:
        raise OptionError(f"The ranges of {origin} need marker positions in base pairs. Give a `map`.")
    groups = placed.groupby(markers.chromosomes[placed.index])
    on = {chromosome: (some.to_numpy(), some.index.to_numpy()) for chromosome, some in groups}
    for place, (number, row) in enumerate(rows.items()):
        try:
            start, end = map(float, row[1:3])
        except ValueError:
            if not place and len(rows) > 1:  # a header
                continue
            start = end = np.nan
        if not 0 <= start <= end:
            raise FileError(f"Line {number} of {origin} has no start followed by an end. {_LAYOUTS}")
        chromosome = chromosome_name(row[0])
        chromosome = "X" if chromosome == "23" and "23" not in on else chromosome
        positions, numbers = on.get(chromosome, (np.empty(0), np.empty(0, np.int64)))
        low, high = np.searchsorted(positions, [start + is_bed - flank, end + flank + 1])
        name = row[3] if len(row) > 3 and row[3] not in ("", ".") else f"{row[0]}:{row[1]}-{row[2]}"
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
