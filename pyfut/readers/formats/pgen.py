"""PLINK 2 binary files, which stay on disk."""

import os
import threading
from pathlib import Path
from typing import Any

import numpy as np

from pyfut.errors import FileError, counted
from pyfut.readers.extras import optional
from pyfut.readers.formats.plink import plink_study, read_fam, read_variants
from pyfut.readers.grid import read_grid
from pyfut.readers.paths import companion
from pyfut.readers.table import Table, with_header
from pyfut.readers.variants import described, finished
from pyfut.readers.words import MissingCodes
from pyfut.study import Markers, Study


class PgenGenotypes:
    """Hard calls of the ALT allele. A pgenlib reader has a file position, so each thread opens its own."""

    def __init__(
        self, path: Path, n_subjects: int, n_markers: int, allele_offsets: np.ndarray | None
    ) -> None:
        self._arguments = path, n_subjects, n_markers, allele_offsets
        self._local = threading.local()

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), self._arguments

    def read(self, markers: np.ndarray) -> np.ndarray:
        path, n_subjects, n_markers, allele_offsets = self._arguments
        calls = np.empty((len(markers), n_subjects), np.int8)
        try:
            if getattr(self._local, "process", None) != os.getpid():
                self._local.reader = optional("pgenlib", ".pgen files").PgenReader(
                    os.fsencode(path), n_subjects, n_markers, allele_idx_offsets=allele_offsets
                )
                self._local.process = os.getpid()
            if len(markers):
                self._local.reader.read_list(np.ascontiguousarray(markers, np.uint32), calls)
        except RuntimeError as error:
            if type(error) is not RuntimeError:
                raise
            raise FileError(
                f"{path.name} is cut short or damaged, or does not hold the "
                f"{counted(n_subjects, 'subject')} and {counted(n_markers, 'marker')} that the files beside "
                "it list. Copy or write all three again."
            ) from error
        return calls


def read_pgen(path: Path, missing: MissingCodes) -> Study:
    pvar, psam = companion(path, ".pvar", ".pvar.zst", ".bim"), companion(path, ".psam", ".fam")
    samples = _read_psam(psam, missing)
    markers = _read_compressed_pvar(pvar) if pvar.suffix.lower() == ".zst" else _read_pvar(pvar)
    extra = np.zeros(len(markers), np.uintp)
    if "," in "".join(markers.counted):
        extra[:] = [alternatives.count(",") for alternatives in markers.counted]
    offsets = np.append(0, np.cumsum(extra + 2)).astype(np.uintp) if extra.any() else None
    genotypes = PgenGenotypes(path, len(samples), len(markers), offsets)
    genotypes.read(np.array([len(markers) - 1]))  # a file that is cut short fails now, not mid-run
    return finished(plink_study(samples, genotypes, markers, path, pvar, psam), path.name, extra > 0)


def _read_psam(path: Path, missing: MissingCodes) -> Table:
    grid = read_grid(path, missing, separator=" ")
    return with_header(grid, 0) if grid.text(0, 0) in ("#FID", "#IID") else read_fam(path, missing)


def _read_pvar(path: Path) -> Markers:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.startswith(b"#CHROM"):
                columns = line[1:].decode(errors="replace").split()
                if not {"POS", "ID", "REF", "ALT"} <= set(columns):
                    raise FileError(f"{path.name}, line {number}: the header lacks POS, ID, REF or ALT.")
                return read_variants(path, columns, number)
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
