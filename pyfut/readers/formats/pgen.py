"""PLINK 2 binary files, which stay on disk."""

import os
import struct
import threading
from pathlib import Path
from typing import Any

import numpy as np

from pyfut.errors import FileError, counted
from pyfut.readers.extras import optional
from pyfut.readers.formats.plink import plink_study, read_fam, read_variants
from pyfut.readers.formats.stamps import StampedFile
from pyfut.readers.grid import read_grid
from pyfut.readers.headers import with_header
from pyfut.readers.paths import companion
from pyfut.readers.table import Table
from pyfut.readers.variants import described, dosages_note, finished
from pyfut.readers.words import MissingCodes
from pyfut.study import ArrayGenotypes, Genotypes, Markers, Study, blocks

_DOSAGES_THROUGHOUT, _RECORDS_OF_ANY_TYPE, _RECORDS_LISTED_APART = (3, 4), (0x10, 0x11), (0x20, 0x21)
_RECORDS_PER_BLOCK = 1 << 16
_DOSAGE_BITS = 0x60


class PgenGenotypes(Genotypes):
    """Copies of the ALT allele. A pgenlib reader has a file position, so each thread opens its own."""

    def __init__(
        self, file: StampedFile, n_subjects: int, has_dosages: np.ndarray, allele_offsets: np.ndarray | None
    ) -> None:
        self._file, self._n_subjects = file, n_subjects
        self._has_dosages, self._allele_offsets = has_dosages, allele_offsets
        self._local = threading.local()

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), (self._file, self._n_subjects, self._has_dosages, self._allele_offsets)

    def read(self, markers: np.ndarray) -> np.ndarray:
        return self.load(markers).calls

    def load(self, markers: np.ndarray) -> ArrayGenotypes:
        if not self._has_dosages[markers].any():
            return ArrayGenotypes(self._values("read_list", markers, np.int8))
        dosages = self._values("read_dosages_list", markers, np.float32)
        calls = np.empty(dosages.shape, np.int8)
        with np.errstate(invalid="ignore"):
            for block in blocks(len(dosages), 32 * self._n_subjects):
                calls[block] = np.rint(dosages[block])
                dosages[block] += 0 * np.sqrt(dosages[block])  # -9 becomes NaN, far faster than by a mask
        return ArrayGenotypes(calls, dosages)

    def _values(self, method: str, markers: np.ndarray, dtype: type) -> np.ndarray:
        path, n_subjects, n_markers = self._file.unchanged(), self._n_subjects, len(self._has_dosages)
        values: np.ndarray = np.empty((len(markers), n_subjects), dtype)
        try:
            if getattr(self._local, "process", None) != os.getpid():
                self._local.reader = optional("pgenlib", ".pgen files").PgenReader(
                    os.fsencode(path), n_subjects, n_markers, allele_idx_offsets=self._allele_offsets
                )
                self._local.process = os.getpid()
            if len(markers):
                getattr(self._local.reader, method)(np.ascontiguousarray(markers, np.uint32), values)
        except RuntimeError as error:
            if type(error) is not RuntimeError:
                raise
            raise FileError(
                f"{path.name} is cut short or damaged, or does not hold the "
                f"{counted(n_subjects, 'subject')} and {counted(n_markers, 'marker')} that the files beside "
                "it list. Copy or write all three again."
            ) from error
        return values


def _with_dosages(path: Path, n_markers: int) -> np.ndarray:
    """Which records may hold dosages, by the header. pgenlib does not say, and reads calls much faster."""
    with path.open("rb") as file:
        mode, layout = struct.unpack("2xB8xB", file.read(12).ljust(12))
        type_size, length_size = divmod(layout & 15, 4)
        # Only a type of a whole byte has room for the bits.
        if mode not in _RECORDS_OF_ANY_TYPE or type_size != 1:
            return np.full(n_markers, mode in (*_DOSAGES_THROUGHOUT, *_RECORDS_LISTED_APART))
        types, starts = b"", range(0, n_markers, _RECORDS_PER_BLOCK)
        file.seek(8 * len(starts), os.SEEK_CUR)
        for start in starts:
            size = min(_RECORDS_PER_BLOCK, n_markers - start)
            types += file.read(size).ljust(size)
            # Past the records' lengths, their numbers of alleles and their flags for REF.
            flags = -(-size // 8) if layout >> 6 == 3 else 0
            file.seek(size * (length_size + 1 + (layout >> 4 & 3)) + flags, os.SEEK_CUR)
    return np.frombuffer(types, np.uint8) & _DOSAGE_BITS > 0


def read_pgen(path: Path, missing: MissingCodes) -> Study:
    stamped = StampedFile.of(path)
    pvar, psam = companion(path, ".pvar", ".pvar.zst", ".bim"), companion(path, ".psam", ".fam")
    samples = _read_psam(psam, missing)
    markers = _read_compressed_pvar(pvar) if pvar.suffix.lower() == ".zst" else _read_pvar(pvar)
    extra = np.zeros(len(markers), np.uintp)
    if "," in "".join(markers.counted):
        extra[:] = [alternatives.count(",") for alternatives in markers.counted]
    offsets = np.append(0, np.cumsum(extra + 2)).astype(np.uintp) if extra.any() else None
    has_dosages = _with_dosages(path, len(markers)) & (extra == 0)
    genotypes = PgenGenotypes(stamped, len(samples), has_dosages, offsets)
    genotypes.read(np.array([len(markers) - 1]))  # a file that is cut short fails now, not mid-run
    study = plink_study(samples, genotypes, markers, path, pvar, psam)
    return finished(study.noting(dosages_note(int(has_dosages.sum()))), path.name, extra > 0)


def _read_psam(path: Path, missing: MissingCodes) -> Table:
    grid = read_grid(path, missing, separator=" ")
    return with_header(grid, 0) if grid.top[0][0] in ("#FID", "#IID") else read_fam(path, missing)


def _read_pvar(path: Path) -> Markers:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.startswith(b"#CHROM"):
                columns = line[1:].decode(errors="replace").split()
                if not {"POS", "ID", "REF", "ALT"} <= set(columns):
                    raise FileError(f"{path.name}, line {number}: the header lacks POS, ID, REF or ALT.")
                return read_variants(path, columns, number, "\t" if b"\t" in line else r"\s+")
            if not line.startswith(b"#"):
                break
    return read_variants(path)


def _read_compressed_pvar(path: Path) -> Markers:
    reader = optional("pgenlib", ".pgen files").PvarReader
    try:
        pvar = reader(os.fsencode(path))
    except RuntimeError as error:
        raise FileError(f"Cannot read {path.name}: {str(error).strip()} Copy or write it again.") from None
    with pvar:
        rows = range(pvar.get_variant_ct())

        def text(values: Any) -> np.ndarray:
            return np.array([value.decode() for value in values], dtype=object)

        code = pvar.get_allele_code
        alternatives = (b",".join(code(row, k) for k in range(1, pvar.get_allele_ct(row))) for row in rows)
        return described(
            text(map(pvar.get_variant_id, rows)),
            (text(alternatives), text(code(row, 0) for row in rows)),
            text(map(pvar.get_variant_chrom, rows)),
            list(map(pvar.get_variant_pos, rows)),
            np.zeros(len(rows)),
        )
