"""BGEN files, which stay on disk, and the .sample file that describes their subjects."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import FileError, counted
from pyfut.readers.columns import plain_sex, read_phenotypes
from pyfut.readers.extras import optional
from pyfut.readers.formats.stamps import StampedFile
from pyfut.readers.paths import beside
from pyfut.readers.subjects import SubjectIds
from pyfut.readers.table import from_frame
from pyfut.readers.variants import described, finished
from pyfut.readers.words import MissingCodes
from pyfut.study import ArrayGenotypes, Genotypes, Study

_IDENTIFIER, _DISCRETE, _COLUMN_TYPES = "0", "D", set("0DCPB")
_FIRST_SUBJECT_LINE = 3


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, IndexError, RuntimeError, MemoryError, sqlite3.Error) as error:
        raise FileError(
            f"Cannot read {path.name}: {error}. It is cut short or damaged, or its .bgi index is another "
            "file's. Copy or write it again."
        ) from None


class BgenGenotypes(Genotypes):
    """Copies of the second allele. Finding the variants is slow, so a process's threads share one reader."""

    def __init__(self, file: StampedFile, n_subjects: int, offsets: np.ndarray) -> None:
        self._file, self._n_subjects, self._offsets = file, n_subjects, offsets
        self._readers: dict[int, Any] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), (self._file, self._n_subjects, self._offsets)

    def read(self, markers: np.ndarray) -> np.ndarray:
        return self.load(markers).calls

    def load(self, markers: np.ndarray) -> ArrayGenotypes:
        path, dosages = self._file.unchanged(), np.empty((len(markers), self._n_subjects), np.float32)
        ploidy = np.empty(dosages.shape, np.uint8)
        with self._lock, _reporting_damage(path):
            reader = self._reader(path)
            for row, marker in enumerate(markers.tolist()):
                variant = reader[marker]
                if variant.fileoffset != self._offsets[marker]:
                    raise ValueError(f"variant {marker + 1:,} is not where the index says")
                dosages[row], ploidy[row] = variant.alt_dosage, variant.ploidy
        if (is_haploid := ploidy == 1).any():
            dosages[is_haploid] *= 2  # counted as homozygous, as in other formats
        return ArrayGenotypes.of_dosages(dosages)

    def _reader(self, path: Path) -> Any:
        if os.getpid() not in self._readers:
            self._readers[os.getpid()] = optional("bgen", "BGEN files").BgenReader(path)
        return self._readers[os.getpid()]


def read_bgen(path: Path, missing: MissingCodes) -> Study:
    stamped, library = StampedFile.of(path), optional("bgen", "BGEN files")
    with _reporting_damage(path), library.BgenReader(path) as reader:
        n_subjects, own_ids = reader.header.nsamples, reader.samples if reader.header.has_sample_ids else None
        sites = [
            (
                one.varid if one.rsid in ("", ".") else one.rsid,
                *_alleles(one),
                one.chrom,
                one.pos,
                one.fileoffset,
            )
            for one in reader
        ]
        if sites and reader[len(reader) - 1].next_variant_offset > path.stat().st_size:
            raise ValueError("its last variant is incomplete")
    if not (sites and n_subjects):
        raise FileError(f"{path.name} holds no genotypes. Check the step that wrote it.")
    names, reference, alternative, chromosomes, positions, offsets = np.array(sites, dtype=object).T
    markers = described(names, (alternative, reference), chromosomes, positions, np.zeros(len(sites)))
    genotypes = BgenGenotypes(stamped, n_subjects, offsets.astype(np.int64))
    study = Study(genotypes, markers, pd.DataFrame(index=pd.RangeIndex(n_subjects)), sources=(path,))
    if sample := beside(str(path.with_suffix("")), (".sample",)):
        study = _with_sample_file(study, sample, own_ids, missing)
    elif own_ids:
        study = replace(
            study, ids=SubjectIds.checked(np.array(own_ids, object), None, lambda _: path.name).ids
        )
    else:
        raise FileError(
            f"{path.name} does not name its subjects. Put their .sample file beside it as {path.stem}.sample."
        )
    return finished(study, path.name, np.array(["," in alleles for alleles in alternative]))


def _alleles(variant: Any) -> tuple[str, str]:
    first, *others = variant.alleles
    return first, ",".join(others)


def _with_sample_file(study: Study, path: Path, own_ids: list[str] | None, missing: MissingCodes) -> Study:
    cells, types = _sample_columns(path)
    if len(cells) != study.n_samples:
        raise FileError(
            f"{path.name} lists {counted(len(cells), 'subject')}, but {study.sources[0].name} holds "
            f"{study.n_samples:,}. Use the .sample file that came with it."
        )
    labels = [
        cells[name].to_numpy(object) for name in cells if types[name] == _IDENTIFIER and name != "missing"
    ]
    families, ids = labels[:2] if len(labels) > 1 else (None, labels[0])
    if own_ids and set(own_ids) == set(ids) and own_ids != list(ids):
        raise FileError(
            f"{path.name} lists the subjects in another order than {study.sources[0].name} does. Use the "
            ".sample file that came with it, or give this one under another name as `pheno`."
        )
    subjects = SubjectIds.checked(ids, families, lambda row: f"{path.name}, line {row + _FIRST_SUBJECT_LINE}")
    table = from_frame(cells.loc[:, types != _IDENTIFIER], path.name, missing)
    read = read_phenotypes(table, list(range(len(table.columns))))
    phenotypes = read.frame.dropna(axis="columns", how="all")
    sex = plain_sex(phenotypes)
    for name in [name for name in phenotypes if types[name] == _DISCRETE and phenotypes[name].nunique() > 2]:
        phenotypes[name] = pd.Categorical(cells[name].where(phenotypes[name].notna()))
    study = replace(study, phenotypes=phenotypes, faults=read.faults, sources=(*study.sources, path))
    return replace(study, ids=subjects.ids, family_ids=subjects.families, sex=sex).noting(*read.notes)


def _sample_columns(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    """The cells as text, and the second line, which gives each column's type."""
    try:
        cells = pd.read_csv(path, sep=r"\s+", dtype=object, na_filter=False, index_col=False)
    except (ValueError, OSError) as error:
        raise FileError(f"Cannot read {path.name}: {str(error).strip()}. Write it again.") from None
    if cells.empty or cells.iloc[0, 0] != _IDENTIFIER or not set(cells.iloc[0]) <= _COLUMN_TYPES:
        raise FileError(
            f"{path.name}, line 2 should give each column's type, such as 0 0 0 D. Add that line."
        )
    if (is_short := cells.iloc[:, -1].fillna("") == "").any():
        raise FileError(
            f"{path.name}, line {is_short.argmax() + 2} is incomplete. Write NA for a missing value."
        )
    return cells.iloc[1:].reset_index(drop=True), cells.iloc[0]
