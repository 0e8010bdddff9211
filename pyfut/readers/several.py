"""Several genotype files of the same subjects, such as one for each chromosome."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import MatchError, counted, listing
from pyfut.readers.formats.catalogue import locate_genotypes
from pyfut.readers.sources import Opener, is_path
from pyfut.readers.variants import with_unique_names
from pyfut.study import Markers, SelectedGenotypes, Study
from pyfut.study.genotypes import JoinedGenotypes

_OF_SUBJECTS = ("family_ids", "sex", "parents", "x_copies", "cross")


def open_data(opener: Opener, data: Any, marker_names: Any, ids: Any) -> Study:
    """The study in `data`, which may be a list of files."""
    if not (isinstance(data, list | tuple) and data and all(map(is_path, data))):
        return opener.study(data, marker_names, ids)
    # A pattern such as chr* gives every file of each set.
    files = {locate_genotypes(file): file for file in data}
    first, *others = (opener.study(file, marker_names, ids) for file in files.values())
    return _joined([first, *(_in_order_of(first, other) for other in others)]) if others else first


def _in_order_of(first: Study, other: Study) -> Study:
    both = f"{first.sources[0].name} and {other.sources[0].name}"
    if first.ids is None or other.ids is None:
        raise MatchError(
            f"{both} both need subject IDs, by which several files are joined. Add an ID column."
        )
    if np.array_equal(first.ids, other.ids) and not first.has_repeats:
        return other
    if first.has_repeats or other.has_repeats:
        raise MatchError(f"{both} must each have one row for a subject. Give repeated records as `pheno`.")
    if lone := sorted(set(first.ids) ^ set(other.ids)):
        raise MatchError(
            f"{both} do not hold the same subjects: only one of them has {listing(map(repr, lone), 3)}. "
            "Several files may differ in their markers alone. Write each with the subjects that all share."
        )
    return other.take_subjects(
        pd.Index(other.ids, dtype=object).get_indexer(pd.Index(first.ids, dtype=object))
    )


def _joined(parts: list[Study]) -> Study:
    stated: dict[str, Any] = {
        name: next((getattr(part, name) for part in parts if getattr(part, name) is not None), None)
        for name in _OF_SUBJECTS
    }
    study = replace(
        reduce(_with_phenotypes_of, parts),
        sources=tuple(source for part in parts for source in part.sources),
        parts=tuple(part.sources[0] for part in parts),
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        **stated,
    )
    study = _with_markers_of(study, parts)
    return study.noting(f"Joined {len(parts):,} files by subject ID: {counted(study.n_markers, 'marker')}.")


def _with_phenotypes_of(study: Study, other: Study) -> Study:
    """A column that differs between the files is an error only if it is used."""
    phenotypes, faults = study.phenotypes.copy(), {**study.faults, **other.faults}
    for name, column in other.phenotypes.items():
        if name not in phenotypes:
            phenotypes[name] = column
        elif not phenotypes[name].astype(object).equals(column.astype(object)):
            faults[str(name)] = (
                f"{other.sources[0].name} and an earlier file differ in column {name!r}. "
                "Make them agree, or give the right values under another name in `pheno`."
            )
    return replace(study, phenotypes=phenotypes, faults=faults)


def _with_markers_of(study: Study, parts: Sequence[Study]) -> Study:
    """A table's other columns that could be markers stay on offer, each once."""
    sources = [part.table or part for part in parts]
    markers = Markers.joined([source.markers for source in sources])
    is_marker = np.concatenate(
        [
            pd.Index(source.markers.names, dtype=object).isin(part.markers.names)
            for source, part in zip(sources, parts, strict=True)
        ]
    )
    kept = np.flatnonzero(is_marker | ~pd.Index(markers.names, dtype=object).duplicated())
    every = JoinedGenotypes([source.genotypes for source in sources], [len(one.markers) for one in sources])
    genotypes, (markers, notes) = SelectedGenotypes(every, kept), with_unique_names(markers.take(kept))
    table = None
    if tables := [part.table for part in parts if part.table is not None]:
        faulty = {name: fault for one in tables for name, fault in one.faulty.items()}
        table = replace(tables[0], genotypes=genotypes, markers=markers, faulty=faulty)
    study = replace(study, genotypes=genotypes, markers=markers, table=table)
    return study.take_markers(np.flatnonzero(is_marker[kept])).noting(*notes)
