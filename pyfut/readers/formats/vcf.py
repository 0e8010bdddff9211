"""VCF and BCF, read once into memory."""

from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import FileError, LimitError, counted
from pyfut.readers.formats.vcf_records import opened_vcf
from pyfut.readers.subjects import SubjectIds
from pyfut.readers.variants import chromosome_name, described, dosages_note, finished
from pyfut.study import MISSING, ArrayGenotypes, Study
from pyfut.study.genotypes import BLOCK_CELLS

MAX_CALLS = 2 * 10**9
_BYTES_WITH_A_DOSAGE = 5
_UNCALLED, _NO_SUCH_COPY = -1, -2
# Programs round the dosages and probabilities that they write.
_ROUNDING = 0.02
_NOTES = {
    "half": ("Took {} for missing.", "half-missing call"),
    "haploid": ("Counted {} as homozygous.", "haploid call"),
    "polyploid": ("Took {} for missing.", "polyploid call"),
    "out of range": ("Passed over {} below 0 or above 2.", "dosage"),
    "filtered": ("Kept {} whose FILTER is not PASS.", "site"),
}


@lru_cache(maxsize=1)
def _may_be_x(chromosome: str) -> bool:
    return chromosome_name(chromosome) in ("X", "23")


def _dosages(record: Any, field: str) -> np.ndarray:
    """DS, or what GP comes to where it holds probabilities and not Phred scores; NaN where missing."""
    values = record.format(field).astype(np.float32, copy=False)
    if field == "DS":
        return values[:, 0]
    values = np.nan_to_num(values[:, :3])
    totals = values.sum(axis=1)
    return values @ np.arange(values.shape[1]) / np.where(np.abs(totals - 1) <= _ROUNDING, totals, np.nan)


class _Calls:
    """Turns records into calls and dosages a batch at a time, and counts those that a rule had to settle."""

    def __init__(self, n_subjects: int) -> None:
        self.tally: Counter[str] = Counter()
        self._batch = np.empty((max(1, BLOCK_CELLS // n_subjects), 2, n_subjects), np.int8)
        self._stated: dict[int, np.ndarray] = {}  # dosages, by row of the batch
        self._filled = 0
        self._calls, self._dosages = bytearray(), bytearray()
        self._on_x = np.zeros((2, n_subjects), np.int32)  # haploid calls, and all calls

    def add(self, record: Any, skip: bool) -> None:
        pair = self._batch[self._filled]
        fields = () if skip else record.FORMAT
        if "GT" in fields:
            alleles = record.genotype.array()  # the last column is the phase
            pair[0] = alleles[:, 0]
            pair[1] = alleles[:, 1] if alleles.shape[1] > 2 else _NO_SUCH_COPY
            polyploid = alleles[:, 2] != _NO_SUCH_COPY if alleles.shape[1] > 3 else None
            if polyploid is not None:
                pair[:, polyploid] = _UNCALLED
                self.tally["polyploid"] += int(polyploid.sum())
            if _may_be_x(record.CHROM):
                self._on_x += (pair[0] >= 0) & [pair[1] == _NO_SUCH_COPY, pair[1] != _UNCALLED]
        else:
            pair[:], polyploid = _UNCALLED, None
        if field := "DS" if "DS" in fields else "GP" if "GP" in fields else "":
            dosages = _dosages(record, field)
            self._stated[self._filled] = (
                dosages if polyploid is None else np.where(polyploid, np.nan, dosages)
            )
        self.tally["called"] += skip or "GT" in fields or bool(field)
        self._filled += 1
        if self._filled == len(self._batch):
            self._flush()

    def _flush(self) -> None:
        first, second = self._batch[: self._filled, 0], self._batch[: self._filled, 1]
        haploid = second == _NO_SUCH_COPY
        second = np.where(haploid, first, second)
        known_first, known_second = first.view(np.uint8) < 2, second.view(np.uint8) < 2
        haploid &= known_first
        self.tally["haploid"] += int(np.count_nonzero(haploid))
        self.tally["half"] += int(np.count_nonzero(known_first != known_second))
        batch = ArrayGenotypes(np.where(known_first & known_second, first + second, np.int8(MISSING)))
        if self._stated:
            batch = self._with_dosages(batch, haploid)
        if batch.expected is not None and not self._dosages:
            self._dosages += ArrayGenotypes(np.frombuffer(self._calls, np.int8)).dosages().tobytes()
        if batch.expected is not None or self._dosages:
            self._dosages += batch.dosages().tobytes()
        self._calls += batch.calls.tobytes()
        self._filled, self._stated = 0, {}

    def _with_dosages(self, batch: ArrayGenotypes, haploid: np.ndarray) -> ArrayGenotypes:
        """A dosage takes the place of its call."""
        rows, stated = list(self._stated), np.array(list(self._stated.values()), np.float32)
        # A haploid dosage runs to 1 in some programs, and in others to 2, which its marker then shows.
        if (haploid := haploid[rows]).any():
            runs_to_two = (haploid & (stated > 1 + _ROUNDING)).any(axis=1, keepdims=True)
            stated[haploid & ~runs_to_two] *= 2
        is_outside = np.abs(stated - 1) > 1 + _ROUNDING
        self.tally["out of range"] += int(np.count_nonzero(is_outside))
        is_usable, dosages = ~is_outside & ~np.isnan(stated), batch.dosages()
        self.tally["with dosages"] += int(is_usable.any(axis=1).sum())
        dosages[rows] = np.where(is_usable, stated.clip(0, 2), dosages[rows])
        return ArrayGenotypes.of_dosages(dosages)

    @property
    def most(self) -> int:
        """How many calls may be held."""
        return MAX_CALLS // _BYTES_WITH_A_DOSAGE if self._dosages else MAX_CALLS

    def x_copies(self) -> np.ndarray | None:
        """A male's pseudo-autosomal calls are diploid, so a fair share of haploid ones is enough."""
        haploid, called = self._on_x
        return np.where(called, np.where(10 * haploid > called, 1.0, 2.0), np.nan) if haploid.any() else None

    def finish(self) -> ArrayGenotypes:
        self._flush()
        calls = np.frombuffer(self._calls, np.int8).reshape(-1, self._batch.shape[2])
        if not self._dosages:
            return ArrayGenotypes(calls)
        return ArrayGenotypes(calls, np.frombuffer(self._dosages, np.float32).reshape(calls.shape))


def read_vcf(path: Path) -> Study:
    with opened_vcf(path) as (samples, records):
        if not samples:
            raise FileError(f"{path.name} lists no samples, so it holds no genotypes. Export it with them.")
        subjects = SubjectIds.checked(np.array(samples, dtype=object), None, lambda _: path.name)
        calls, sites = _Calls(len(subjects.ids)), []
        for record in records:
            alternatives = record.ALT
            calls.add(record, skip=len(alternatives) > 1)
            calls.tally["filtered"] += record.FILTER is not None
            sites.append((record.ID or ".", ",".join(alternatives), record.REF, record.CHROM, record.POS))
            if len(sites) * len(subjects.ids) > calls.most:
                raise LimitError(
                    f"{path.name} holds more than {calls.most:,} calls. Convert it with plink2 --make-pgen, "
                    "and with dosage=DS if it has dosages: .pgen is read from disk at any size."
                )
    tally = calls.tally
    if not tally["called"]:
        lacking = "genotypes (GT) or dosages (DS)" if sites else "variants"
        raise FileError(f"{path.name} holds no {lacking}. Check the step that wrote it.")
    names, alternative, reference, chromosomes, positions = np.array(sites, dtype=object).T
    markers = described(names, (alternative, reference), chromosomes, positions, np.zeros(len(sites)))
    phenotypes = pd.DataFrame(index=pd.RangeIndex(len(subjects.ids)))
    study = Study(
        calls.finish(), markers, phenotypes, subjects.ids, sources=(path,), x_copies=calls.x_copies()
    )
    notes = [text.format(counted(tally[key], noun)) for key, (text, noun) in _NOTES.items() if tally[key]]
    study = study.noting(*notes, dosages_note(tally["with dosages"]))
    return finished(study, path.name, np.array(["," in alleles for alleles in alternative]))
