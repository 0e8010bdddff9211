"""VCF and BCF, read once into memory."""

import os
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import FileError, LimitError, counted
from pyfut.readers.codings import call_notes
from pyfut.readers.dosages import DOSAGE_MARGIN, dosage_note, hard_calls
from pyfut.readers.extras import optional
from pyfut.readers.grid import TOO_LARGE, read_bytes
from pyfut.readers.subjects import SubjectIds
from pyfut.readers.variants import chromosome_name, described, finished
from pyfut.study import MISSING, ArrayGenotypes, Study
from pyfut.study.genotypes import BLOCK_CELLS

MAX_CALLS = 2 * 10**9
_UNCALLED, _NO_SUCH_COPY = -1, -2
_BGZF_START = b"\x1f\x8b\x08\x04"
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


def is_vcf(path: Path) -> bool:
    return read_bytes(path, 16).startswith((b"##fileformat=VCF", b"BCF\x02"))


@lru_cache(maxsize=1)
def _may_be_x(chromosome: str) -> bool:
    return chromosome_name(chromosome) in ("X", "23")


class _Calls:
    """Turns records into calls a batch at a time, and counts those that a rule had to settle."""

    def __init__(self, n_subjects: int) -> None:
        self.tally: Counter[str] = Counter()
        self._batch = np.empty((max(1, BLOCK_CELLS // n_subjects), 2, n_subjects), np.int8)
        self._filled = 0
        self._done = bytearray()
        self._on_x = np.zeros((2, n_subjects), np.int32)  # haploid calls, and all calls

    def add(self, record: Any, skip: bool) -> None:
        pair = self._batch[self._filled]
        fields = () if skip else record.FORMAT
        if "GT" in fields:
            alleles = record.genotype.array()  # the last column is the phase
            pair[0] = alleles[:, 0]
            pair[1] = alleles[:, 1] if alleles.shape[1] > 2 else _NO_SUCH_COPY
            if alleles.shape[1] > 3:
                polyploid = alleles[:, 2] != _NO_SUCH_COPY
                pair[:, polyploid] = _UNCALLED
                self.tally["polyploid"] += int(polyploid.sum())
            if _may_be_x(record.CHROM):
                self._on_x += (pair[0] >= 0) & [pair[1] == _NO_SUCH_COPY, pair[1] != _UNCALLED]
        elif "DS" in fields:
            self._add_dosages(record.format("DS")[:, 0].astype(float), pair)
        else:
            pair[:] = _UNCALLED
        self.tally["called"] += skip or "GT" in fields or "DS" in fields
        self._filled += 1
        if self._filled == len(self._batch):
            self._flush()

    def _add_dosages(self, dosages: np.ndarray, pair: np.ndarray) -> None:
        dosages[~(np.abs(dosages - 1) <= 1 + DOSAGE_MARGIN)] = np.nan
        calls = hard_calls(dosages)
        pair[:] = np.where(calls < 0, _UNCALLED, [calls > 0, calls > 1])
        fractional = np.abs(dosages - np.rint(dosages)) > 0
        self.tally.update(fractional=int(fractional.sum()), uncertain=int((fractional & (calls < 0)).sum()))

    def _flush(self) -> None:
        first, second = self._batch[: self._filled, 0], self._batch[: self._filled, 1]
        haploid = second == _NO_SUCH_COPY
        second = np.where(haploid, first, second)
        known_first, known_second = first.view(np.uint8) < 2, second.view(np.uint8) < 2
        self.tally["haploid"] += int(np.count_nonzero(haploid & known_first))
        self.tally["half"] += int(np.count_nonzero(known_first != known_second))
        self._done += np.where(known_first & known_second, first + second, np.int8(MISSING)).tobytes()
        self._filled = 0

    def x_copies(self) -> np.ndarray | None:
        """A male's pseudo-autosomal calls are diploid, so a fair share of haploid ones is enough."""
        haploid, called = self._on_x
        return np.where(called, np.where(10 * haploid > called, 1.0, 2.0), np.nan) if haploid.any() else None

    def finish(self) -> np.ndarray:
        self._flush()
        return np.frombuffer(self._done, np.int8).reshape(-1, self._batch.shape[2])


def read_vcf(path: Path) -> Study:
    _check_ending(path)
    cyvcf2 = optional("cyvcf2", "VCF and BCF files")
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    try:
        file = cyvcf2.VCF(str(path), gts012=True, strict_gt=True)
    except Exception:  # cyvcf2 raises the base class
        raise FileError(
            f"{path.name} has no valid VCF header. It needs ##fileformat and a tab-separated #CHROM line "
            "with no duplicate sample IDs."
        ) from None
    try:
        if not file.samples:
            raise FileError(f"{path.name} lists no samples, so it holds no genotypes. Export it with them.")
        subjects = SubjectIds.checked(np.array(file.samples, dtype=object), None, lambda _: path.name)
        calls, sites = _Calls(len(subjects.ids)), []
        for record in _records(file, path):
            alternatives = record.ALT
            calls.add(record, skip=len(alternatives) > 1)
            calls.tally["filtered"] += record.FILTER is not None
            sites.append((record.ID or ".", ",".join(alternatives), record.REF, record.CHROM, record.POS))
            if len(sites) * len(subjects.ids) > MAX_CALLS:
                raise LimitError(f"{path.name} holds more than {MAX_CALLS:,} calls. {TOO_LARGE}")
    finally:
        file.close()
    tally = calls.tally
    if not tally["called"]:
        lacking = "genotypes (GT) or dosages (DS)" if sites else "variants"
        raise FileError(f"{path.name} holds no {lacking}. Check the step that wrote it.")
    names, alternative, reference, chromosomes, positions = np.array(sites, dtype=object).T
    markers = described(names, (alternative, reference), chromosomes, positions, np.zeros(len(sites)))
    phenotypes = pd.DataFrame(index=pd.RangeIndex(len(subjects.ids)))
    study = Study(
        ArrayGenotypes(calls.finish()),
        markers,
        phenotypes,
        subjects.ids,
        sources=(path,),
        x_copies=calls.x_copies(),
    )
    study = study.noting(
        *call_notes(tally["half"], tally["haploid"]),
        f"Took {counted(tally['polyploid'], 'polyploid call')} for missing." if tally["polyploid"] else "",
        dosage_note(tally["fractional"], tally["uncertain"]),
        f"Kept {counted(tally['filtered'], 'site')} whose FILTER is not PASS." if tally["filtered"] else "",
    )
    return finished(study, path.name, np.array(["," in alleles for alleles in alternative]))


def _records(file: Any, path: Path) -> Iterator[Any]:
    number = 0
    try:
        for record in file:
            yield record
            number += 1
    except Exception:  # cyvcf2 raises the base class
        raise FileError(
            f"{path.name}: variant {number + 1:,} is malformed, or the file is cut short there. "
            "Copy or write it again."
        ) from None


def _check_ending(path: Path) -> None:
    """htslib only warns of a file that is cut between two compressed blocks."""
    with path.open("rb") as file:
        if file.read(len(_BGZF_START)) != _BGZF_START:
            return
        file.seek(max(0, os.path.getsize(path) - len(_BGZF_END)))
        if file.read() != _BGZF_END:
            raise FileError(
                f"{path.name} is cut short: its end marker is missing. Copy or download it again."
            )
