"""Subject IDs: where a table keeps them, whether they are sound, and who is who in two lists."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice, product

import numpy as np
import pandas as pd

from pyfut.errors import InputError, MatchError, listing
from pyfut.readers.columns import SPREADSHEET_ERROR, Place
from pyfut.readers.names import PARENT_NAME
from pyfut.readers.table import Table, spelt

ROW_NAMES = "row names"
_KINDS = "sample|subject|subj|individual|indiv|ind|participant|patient|person|animal|mouse|plant|line"
_ID_NAMES = (r"#? ?IID", r"#? ?ID", rf"({_KINDS})[ _.-]?(id|name)|eid|sample|subject|individual|taxa")
ID_NAME = re.compile("|".join(_ID_NAMES), re.IGNORECASE)
_UNNAMED = re.compile(r"|Unnamed: 0|\.\.\.1|row\.?names")
_FAMILY_NAMES = r"#? ?FID|(fam|family|ped|pedigree)[ _.-]?id"
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+\d+")


@dataclass(frozen=True)
class SubjectIds:
    """Each row's ID, and where they came from. An IID that repeats across families is written FID_IID."""

    ids: np.ndarray
    families: np.ndarray | None = None
    source: str = "ID"
    columns: list[int] = field(default_factory=list)

    @classmethod
    def checked(
        cls,
        ids: np.ndarray,
        families: np.ndarray | None,
        place: Place,
        source: str = "ID",
        *columns: int,
        repeats: bool = False,
    ) -> "SubjectIds":
        """With `repeats`, a subject may have several rows."""
        joined = "\n".join(["", *ids, ""])
        for row, one in enumerate(
            ids if any(sign in joined for sign in ("\n\n", "\nNA\n", "+", "#")) else ()
        ):
            if not one or one == "NA" or SPREADSHEET_ERROR.fullmatch(one):
                raise InputError(
                    f"{place(row)} has no subject ID. Fill it in, or delete a row of units or totals."
                )
            if _ROUNDED.fullmatch(one):
                raise InputError(
                    f"{place(row)}: a spreadsheet has rounded the ID {one!r} to scientific notation. "
                    "Export the table again from the original, with the ID column formatted as text."
                )
        if families is not None:
            families = np.where(np.isin(families, ["", "NA", "."]), "0", families)
            if len(set(ids)) < len(ids) and len(set(ids)) < len(set(zip(families, ids, strict=True))):
                ids = families + "_" + ids
        if not repeats and (repeated := _index(ids).duplicated()).any():
            row = int(np.argmax(repeated))
            raise InputError(
                f"{place(row)}: the ID {ids[row]!r} is a duplicate. "
                "Keep one row for each subject, or name the right column in `id_column`."
            )
        return cls(ids, families, source, list(columns))

    def distinct(self) -> tuple["SubjectIds", np.ndarray]:
        """Each subject once, and for each row its place among them."""
        numbers = pd.factorize(self.ids)[0]
        first = np.unique(numbers, return_index=True)[1]
        families = None if self.families is None else self.families[first]
        return replace(self, ids=self.ids[first], families=families), numbers

    def spellings(self) -> list[np.ndarray]:
        """The IDs as they are, and as PLINK joins them to the family's when it writes a VCF."""
        return [self.ids, (self.ids if self.families is None else self.families) + "_" + self.ids]


def find_subjects(table: Table, id_column: str | None = None, *, repeats: bool = False) -> SubjectIds | None:
    """IDs from the named column, a column with a usual name, a column of unique labels, or the row names."""
    named = ([re.escape(id_column)] if id_column else []) + list(_ID_NAMES)
    column = next((at for pattern in named if (at := table.find(pattern)) is not None), None)
    row_names = _row_names(table)
    family = table.find(_FAMILY_NAMES)
    index = None if table.frame is None else table.frame.index
    if column is None and index is not None and (index.dtype.kind not in "iu" or index.name is not None):
        from_index = index_subjects(index, table.name, repeats=repeats)
        if from_index is not None:
            return SubjectIds(from_index.ids, from_index.families, from_index.source, row_names)
    if column is None:
        edges = [*(at for at in row_names if _is_labels(table, at)), len(row_names), len(table.columns) - 1]
        column = next((at for at in edges if at != family and _is_labels(table, at)), None)
    if column is None and row_names:
        column = 0
    if column is None:
        return None if index is None else index_subjects(index, table.name, repeats=repeats)
    return _from_column(table, column, repeats)


def _row_names(table: Table) -> list[int]:
    return [0] if len(table.columns) and _UNNAMED.fullmatch(table.columns[0]) else []


def _from_column(table: Table, column: int, repeats: bool) -> SubjectIds:
    row_names, family = _row_names(table), table.find(_FAMILY_NAMES)
    if family == column:
        family = None
    # A family column under another name than FID stays a phenotype too, so that it can be named.
    taken = [
        column,
        *row_names,
        *([family] if family is not None and len(table.columns[family]) <= 5 else []),
    ]
    source = ROW_NAMES if column in row_names else f"column {table.columns[column]!r}"
    families = None if family is None else table.text(family)
    return SubjectIds.checked(table.text(column), families, table.place, source, *taken, repeats=repeats)


def find_known_subjects(table: Table, id_column: str | None, known: SubjectIds) -> SubjectIds | None:
    """As `find_subjects`; but if that finds none of the `known` subjects, from the column that holds them."""
    usual = find_subjects(table, id_column, repeats=True)
    if id_column and table.find(re.escape(id_column)) is not None:
        return usual
    if usual and overlap(known, usual):
        return usual
    # Relatives' columns hold IDs too, and beside an IID so may the family's.
    family = table.find(_FAMILY_NAMES) if usual and usual.families is not None else None
    others = [at for at, name in enumerate(table.columns) if at != family and not PARENT_NAME.fullmatch(name)]
    wanted = set(_loose(known.ids))
    held = {at: _ids_held(table.labels(at), wanted) for at in others}
    # An ID for a column's name is a first subject, taken for a header.
    held = {at: count for at, count in held.items() if table.columns[at] not in known.ids}
    best = [at for at, count in held.items() if count and count == max(held.values())]
    if any((table.text(at) != table.text(best[0])).any() for at in best[1:]):
        raise InputError(
            f"The IDs of {table.name} could be in any of {listing(map(repr, table.columns[best]))}. "
            "Name the column in `id_column`."
        )
    return _from_column(table, best[0], True) if best else usual


def overlap(ours: SubjectIds, theirs: SubjectIds) -> bool:
    return any(keys.isin(ids).any() for _, keys, ids in _ways_to_match(ours, theirs))


def _ids_held(text: np.ndarray, wanted: set[str]) -> int:
    """How many of the wanted IDs a column holds; 0 if that could be chance."""
    values = set(_loose(pd.unique(text)))
    held = values & wanted
    if len(held) < 2 or 2 * len(held) < min(len(values), len(wanted)):
        return 0
    if not all(map(str.isdecimal, held)):
        return len(held)
    # Ages, counts and row numbers also fall among IDs that are consecutive numbers.
    numbers = sorted(map(int, held))
    if numbers[-1] - numbers[0] > 10 * len(wanted):
        return len(held)
    counts_rows = any(list(text) == list(map(str, range(start, start + len(text)))) for start in (0, 1))
    return len(held) if len(held) >= max(10, 0.9 * len(values | wanted)) and not counts_rows else 0


def _is_labels(table: Table, column: int) -> bool:
    if not 0 <= column < len(table.columns) or len(table) < 5:
        return False
    cells = table.cells[:, column]
    if not np.isnan(table.words.numbers[cells]).all() or table.words.absent[cells].any():
        return False
    text = table.words.text[cells]
    return len(set(text)) == len(cells) and not all(re.match(r"\W*\d[\d.,]*( |%|$)", word) for word in text)


def is_default(index: pd.Index) -> bool:
    return index.name is None and index.dtype.kind in "iu" and index.equals(pd.RangeIndex(len(index)))


def index_subjects(index: pd.Index, name: str, *, repeats: bool = False) -> SubjectIds | None:
    """IDs from an index, unless it only numbers the rows. Two levels are FID and IID."""
    if is_default(index) or (index.name is None and index.dtype.kind in "iu" and not index.is_unique):
        return None
    families = spelt(index.get_level_values(-2)) if index.nlevels > 1 else None
    ids = spelt(index.get_level_values(-1))
    return SubjectIds.checked(
        ids, families, lambda row: f"{name}, row {row + 1}", "the index", repeats=repeats
    )


def match(ours: SubjectIds, theirs: SubjectIds, name: str) -> tuple[np.ndarray, str]:
    """For each of our rows, the row of theirs or -1; and a note on any liberty taken. Theirs are unique."""
    ours, numbers = ours.distinct()
    rows = np.full(len(ours.ids), -1)
    complete = min(len(ours.ids), len(theirs.ids))
    note = ""
    for loosely, keys, known in _ways_to_match(ours, theirs):
        if not (keys.is_unique and known.is_unique):
            continue
        found = known.get_indexer(keys)
        found[_in_other_family(ours, theirs, found)] = -1
        if (found >= 0).sum() > (rows >= 0).sum():
            rows = found
            note = (
                f"{name}: matched IDs that differ in leading zeros, letter case, a final .0 or R's spelling."
                if loosely
                else ""
            )
        if (rows >= 0).sum() == complete:
            break
    if (rows < 0).all():
        there, here = (listing(repr(str(one)) for one in side.ids[:3]) for side in (theirs, ours))
        raise MatchError(
            f"No subject of {name} is in the genotype data: its IDs ({theirs.source}) are "
            f"{there}, and the data's are {here}. {_remedy(ours, theirs)}"
        )
    return rows[numbers], note


def _ways_to_match(ours: SubjectIds, theirs: SubjectIds) -> Iterator[tuple[bool, pd.Index, pd.Index]]:
    """Each spelling of ours with each of theirs, exactly and then loosely. The first usually suffices."""
    yield False, _index(ours.ids), _index(theirs.ids)
    sides = ours.spellings(), theirs.spellings()
    for loosely in (False, True):
        pairs = product(*([_index(_loose(ids) if loosely else ids) for ids in side] for side in sides))
        yield from ((loosely, keys, known) for keys, known in islice(pairs, 0 if loosely else 1, None))


def _index(ids: np.ndarray) -> pd.Index:
    return pd.Index(ids, dtype=object)


def _loose(ids: np.ndarray) -> np.ndarray:
    """IDs without what a spreadsheet, a typist or R's make.names changes."""
    changed = re.compile(r"^X(?=\d)0*(?=\d)|(?<![^_])0+(?=\d+(\.0+)?(_|$))|\.0+(?=_|$)")
    return np.array([re.sub(r"\W", ".", changed.sub("", one)).casefold() for one in ids], dtype=object)


def _in_other_family(ours: SubjectIds, theirs: SubjectIds, rows: np.ndarray) -> np.ndarray:
    """Where both sides name a real family, and not the same one."""
    if ours.families is None or theirs.families is None:
        return np.zeros(len(rows), bool)
    mine, other = ours.families, theirs.families[rows]
    differs = (rows >= 0) & (mine != other) & (mine != "0") & (other != "0")
    differs &= (mine != ours.ids) & (other != theirs.ids[rows])
    differs[differs] = _loose(mine[differs]) != _loose(other[differs])
    return differs


def _remedy(ours: SubjectIds, theirs: SubjectIds) -> str:
    if ours.families is not None and theirs.families is not None and set(ours.ids) & set(theirs.ids):
        return "The IIDs agree but the FIDs do not. Correct the FID column or remove it."
    for one, other in ((ours, theirs), (theirs, ours)):
        if (
            one.families is not None
            and other.families is None
            and one.ids[0].startswith(one.families[0] + "_")
        ):
            return "IIDs repeat across families, so both need an FID and an IID column."
    return "Use the same IDs in both, or name the right column in `id_column`."
