"""Narrowing a study to some markers and some subjects."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import InputError, MatchError, OptionError, counted, listing
from pyfut.notices import Note
from pyfut.readers.grid import read_grid
from pyfut.readers.names import PHENOTYPE_NAME, by_pattern, fold, is_pattern, nearest
from pyfut.readers.paths import locate
from pyfut.readers.records import by_position, require_same_genotypes
from pyfut.readers.sources import is_path
from pyfut.readers.subjects import SubjectIds, match
from pyfut.readers.table import labelled, spelt
from pyfut.readers.variants import chromosome_name
from pyfut.study import ArrayGenotypes, Markers, SelectedGenotypes, Study, blocks

_POSITION = r"(\d[\d,_]*(?:\.\d+)?(?:e\+?\d+)?) ?(bp|kb|mb|cm)?"
_REGION = re.compile(rf"([^:]+)(?:: ?{_POSITION}(?: ?(-|\.\.) ?(?:{_POSITION})?)?)?", re.IGNORECASE)
_UNITS = {"": 1.0, "bp": 1.0, "kb": 1e3, "mb": 1e6, "cm": 1.0}
_LIST_HEADER = re.compile(r"#?(fid|iid|id|sample|subject|snps?|markers?|name|rsid)", re.IGNORECASE)


def as_list(given: Any) -> list[Any]:
    return [given] if is_path(given) or not hasattr(given, "__iter__") else list(given)


def _read_list(source: Any) -> tuple[np.ndarray, Path]:
    """The rows of a list file, without its header."""
    path, sheet = locate(source)
    grid = read_grid(path, sheet=sheet)
    table = labelled(grid, ["name"] + [""] * (max(map(len, grid.top)) - 1), as_text=True)
    text = table.words.text[table.cells]
    return text[1:] if _LIST_HEADER.fullmatch(text[0, 0]) else text, path


class _NameFinder:
    """Marks what each request means: a name, else a list file, a name in another case, or a pattern."""

    def __init__(self, study: Study, names: np.ndarray, by_pattern: np.ndarray, option: str) -> None:
        self._study, self._names, self._by_pattern, self._option = study, names, by_pattern, option
        self._index = pd.Index(names, dtype=object)
        self._folded: np.ndarray | None = None
        self.notes: list[str] = []
        self.files: tuple[Path, ...] = ()

    def find(self, requests: list[Any]) -> np.ndarray:
        found = np.zeros(len(self._names), bool)
        rows = self._index.get_indexer(pd.Index(spelt(requests), dtype=object))
        found[rows[rows >= 0]] = True
        for at in np.flatnonzero(rows < 0):
            found |= self._interpret(requests[at])
        return found

    def _interpret(self, request: Any) -> np.ndarray:
        if not is_path(request):
            raise OptionError(f"`{self._option}` takes names, patterns or a list file, not {request!r}.")
        if not isinstance(request, str) or os.path.isfile(os.path.expanduser(request)):
            return self._listed(request)
        if self._folded is None:
            self._folded = np.array([name.casefold() for name in self._names], dtype=object)
        if (same := self._folded == fold(request)).sum() == 1:
            return same
        if "," in request:
            return self.find([part for part in request.split(",") if part.strip()])
        if is_pattern(request):
            if (
                found := by_pattern(request, np.where(self._by_pattern, self._names, "")) & self._by_pattern
            ).any():
                return found
            raise MatchError(
                f"No marker matches {request!r} in `{self._option}`; there are {listing(self._names, 3)}."
            )
        if request in self._study.phenotypes:
            if self._option == "exclude":
                return same
            raise InputError(
                f"Column {request!r} in `markers` does not hold genotypes of the data. "
                "To search it beside the markers, name it in `environment`; or give the `genotype_coding`."
            )
        hint = nearest(request, [], self._names)
        raise MatchError(f"There is no marker or list file {request!r} for `{self._option}`.{hint}")

    def _listed(self, source: Any) -> np.ndarray:
        text, path = _read_list(source)
        wanted = set(text.ravel() if len(text) == 1 else text[:, 0]) - {""}
        found = self._index.isin(wanted)
        if not found.any() and self._option == "markers":
            raise MatchError(
                f"No marker in {path.name} is in the data, which have {listing(self._names, 3)}."
            )
        if absent := len(wanted) - int(found.sum()):
            self.notes.append(f"The data lack {counted(absent, 'marker')} of {path.name}.")
        self.files += (path,)
        return found


def choose_markers(
    study: Study, markers: Any, exclude: Any, never: Collection[str], unless_chosen: Collection[str]
) -> Study:
    """Apply `markers` and `exclude`, and leave out the columns that play another part in the analysis.

    The table's `faulty` then holds only the undecided columns that the call has not settled.
    """
    table = study.table
    faulty = {} if table is None else dict(table.faulty)
    undecided = (
        {name: faulty.pop(name) for name in table.markers.names if name in faulty} if table and faulty else {}
    )
    if markers is None and exclude is None and not (never or unless_chosen or faulty):
        return study
    source = study if table is None else table
    names = np.append(source.markers.names, np.array(list(faulty), dtype=object))
    index = pd.Index(names, dtype=object)
    current = np.ones(len(names), bool) if table is None else index.isin([*study.markers.names, *faulty])
    promotable = index.isin([name for name in study.phenotypes if not PHENOTYPE_NAME.search(str(name))])
    keep, notes, files = current & ~index.isin(list(unless_chosen)), [], study.sources
    for option, given in (("markers", markers), ("exclude", exclude)):
        if given is not None:
            finder = _NameFinder(study, names, current | promotable, option)
            found = finder.find(as_list(given))
            keep = found if option == "markers" else keep & ~found
            undecided = {
                name: why
                for name, why in undecided.items()
                if option == "exclude" and name not in names[found]
            }
            notes += [
                *finder.notes,
                Note(f"`{option}` leaves {counted(int(keep.sum()), 'marker')}.", f"selected-by-{option}"),
            ]
            files += finder.files
    keep &= ~index.isin(list(never))
    size = len(source.markers)
    for name in names[size:][keep[size:]]:
        raise InputError(faulty[name])
    if len(other_parts := names[:size][(current & ~keep & index.isin([*never, *unless_chosen]))[:size]]):
        notes.append(f"Did not search {listing(other_parts)}, named for another part in the analysis.")
    if (promoted := keep & ~current).any():
        notes.append(f"Took {listing(names[promoted])} for markers, as `markers` asks.")
    rows = np.flatnonzero(keep[:size])
    chosen = source.markers.take(rows)
    if table is not None:
        # Chromosomes may have been renamed since the table was read.
        chosen.chromosomes[current[rows]] = study.markers.chromosomes[keep[:size][current[:size]]]
        named = {*never, *unless_chosen}
        table = replace(table, faulty={name: why for name, why in undecided.items() if name not in named})
    genotypes = SelectedGenotypes(source.genotypes, rows)
    study = replace(study, genotypes=genotypes, markers=chosen, table=table, sources=files)
    require_same_genotypes(study.take_markers(np.flatnonzero(promoted[rows])), lambda row: f"Row {row + 1}")
    return study.noting(*notes)


def choose_region(study: Study, region: Any, markers: Markers) -> Study:
    """`markers` are all that were read, of which the study may hold only some."""
    present = [label for label in pd.unique(markers.chromosomes) if label]
    if not present:
        raise OptionError("`region` needs marker positions, and these data have none. Give a `map`.")
    keep = np.zeros(len(markers), bool)
    # A comma parts two regions, unless it groups the digits of a position.
    texts = [
        part.strip() for one in spelt(as_list(region)) for part in re.split(r";|,(?!\d{3}(?![\d:]))", one)
    ]
    for text in texts:
        if not (parts := _REGION.fullmatch(text)):
            raise OptionError(
                f"Cannot read `region` {text!r}. Write it as 6, 6:25000000-34000000, 6:25-34Mb or 6:10-40cM."
            )
        label, start, start_unit, dash, end, end_unit = parts.groups("")
        chromosome = chromosome_name(label)
        if chromosome == "23" and "23" not in present and "X" in present:
            chromosome = "X"
        if chromosome not in present:
            raise MatchError(
                f"No marker lies on chromosome {label!r} of `region`; there are {listing(present, 30)}."
            )
        inside = markers.chromosomes == chromosome
        if start:
            units = (start_unit or end_unit).lower(), (end_unit or start_unit).lower()
            positions = markers.centimorgans if "cm" in units else markers.base_pairs
            if np.isnan(positions[inside]).all():
                lacking = "centimorgans" if "cm" in units else "base pairs (for centimorgans, end it in cM)"
                raise OptionError(
                    f"`region` {text!r} needs positions in {lacking}, which these markers lack."
                )
            low, high = (
                round(float(re.sub("[,_]", "", number)) * _UNITS[unit], 6)
                for number, unit in zip((start, end or ("inf" if dash else start)), units, strict=True)
            )
            inside &= (positions >= low) & (positions <= high)
        keep |= inside
    if not keep.any():
        raise MatchError(f"No marker lies in `region` {listing(texts)}. Check its ends and the genome build.")
    keep = pd.Index(study.markers.names, dtype=object).isin(markers.names[keep])
    if not keep.any():
        raise MatchError(
            f"None of the chosen `markers` lies in `region` {listing(texts)}. Widen one of them."
        )
    return study.take_markers(np.flatnonzero(keep)).noting(
        f"`region` leaves {counted(int(keep.sum()), 'marker')}."
    )


def listed_subjects(study: Study, given: Any, option: str) -> tuple[np.ndarray, Study]:
    """Which subjects a list of IDs, a list file or a mask names; and the study with that noted."""
    if not is_path(given) and np.asarray(as_list(given)).dtype == bool:
        if (
            isinstance(given, pd.Series)
            and study.row_labels is not None
            and not any(map(given.index.equals, (study.row_labels, study.row_labels[study.first_rows])))
        ):
            raise InputError(f"The mask in `{option}` has another index than the data. Give the IDs instead.")
        mask = np.asarray(as_list(given))
        places = by_position(study, len(mask), f"`{option}`")
        return mask if places is None else mask[places], study
    if study.ids is None:
        raise OptionError(f"`{option}` needs subject IDs, and these data have none. Add an ID column.")
    name = f"`{option}`"
    if is_path(given) and (not isinstance(given, str) or not set(given.split(",")) & set(study.ids)):
        text, path = _read_list(given)
        name, study = path.name, replace(study, sources=(*study.sources, path))
    else:
        items = (
            given.to_numpy()
            if isinstance(given, pd.DataFrame)
            else given.split(",")
            if isinstance(given, str)
            else as_list(given)
        )
        values = np.asarray(items, dtype=object)
        text = spelt(values.ravel()).reshape(len(values), -1 if len(values) else 1)
    if not len(text):
        return np.zeros(study.n_samples, bool), study
    ours = SubjectIds(study.ids, study.family_ids)  # type: ignore[arg-type]
    text = pd.DataFrame(text[:, :2], dtype=object).drop_duplicates().to_numpy()
    # PLINK's lists give FID and IID; other tables start with the ID.
    paired = text.shape[1] == 2 and (text[:, 1] != "").all()
    paired = paired and (study.family_ids is not None or bool(set(text[:, 1]) & set(ours.ids)))
    paired = paired and len(set(text[:, 1]) & set(ours.ids)) >= len(set(text[:, 0]) & set(ours.ids))
    ids, families = (text[:, 1], text[:, 0]) if paired else (pd.unique(text[:, 0]), None)
    theirs = SubjectIds.checked(ids, families, lambda row: f"{name}, entry {row + 1}")
    rows, liberty = match(ours, theirs, name)
    absent = len(ids) - int((rows[study.first_rows] >= 0).sum())
    return rows >= 0, study.noting(
        liberty, f"The data lack {counted(absent, 'subject')} of {name}." if absent else ""
    )


def _genotype_blocks(study: Study) -> Iterator[tuple[slice, ArrayGenotypes]]:
    for block in blocks(study.n_markers, study.n_samples // 8):
        yield block, study.genotypes.load(np.arange(block.start, block.stop))


def missing_shares(study: Study) -> np.ndarray:
    """Each subject's share of missing calls."""
    missing = np.zeros(study.n_samples)
    for _, genotypes in _genotype_blocks(study):
        missing += (genotypes.calls < 0).sum(axis=0, dtype=np.int32)
    return missing / max(1, study.n_markers)


def filter_markers(study: Study, min_maf: float, max_missing: float | None) -> Study:
    called, copies = np.zeros((2, study.n_markers))
    for block, genotypes in _genotype_blocks(study.one_per_subject()):
        called[block], copies[block] = (genotypes.calls >= 0).sum(axis=1, dtype=np.int32), genotypes.copies()
    sparse = (study.n_subjects - called) / study.n_subjects > (1 if max_missing is None else max_missing)
    rare = ~sparse & (np.minimum(copies, 2 * called - copies) / np.maximum(2 * called, 1) < min_maf)
    if study.n_markers and (sparse | rare).all():
        raise MatchError("No marker passes `min_maf` and `max_missing`. Loosen them.")
    return study.take_markers(np.flatnonzero(~sparse & ~rare)).noting(
        f"Dropped {counted(int(sparse.sum()), 'marker')} missing in over {max_missing:g} of subjects."
        if sparse.any()
        else "",
        f"Dropped {counted(int(rare.sum()), 'marker')} with minor allele frequency under {min_maf:g}."
        if rare.any()
        else "",
    )
