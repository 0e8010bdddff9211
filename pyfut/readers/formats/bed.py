"""PLINK 1 binary files, which stay on disk."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from pyfut.errors import FileError, counted
from pyfut.readers.formats.plink import plink_study, read_fam, read_variants
from pyfut.readers.formats.stamps import StampedFile
from pyfut.readers.paths import companion
from pyfut.readers.variants import finished
from pyfut.readers.words import MissingCodes
from pyfut.study import Genotypes, Study, blocks

_MARKER_MAJOR, _SUBJECT_MAJOR = b"\x6c\x1b\x01", b"\x6c\x1b\x00"
# Each byte's four calls, from its lowest two bits up. Looking up two bytes' is the quickest way to read.
_CALLS = np.array([2, -1, 1, 0], np.int8)[np.arange(256)[:, None] >> np.arange(0, 8, 2) & 3]


@cache
def _eight_calls() -> np.ndarray:
    return _CALLS[np.arange(2**16, dtype=np.uint16)[:, None].view(np.uint8)].reshape(-1).view(np.uint64)


@dataclass(frozen=True)
class BedGenotypes(Genotypes):
    """Holds no open file, so it can go to any thread or process."""

    file: StampedFile
    n_subjects: int
    n_markers: int
    is_marker_major: bool

    def read(self, markers: np.ndarray) -> np.ndarray:
        if self.is_marker_major:
            records = self._records(markers, self.n_subjects)
            pairs = np.append(records, records.flat[: records.size % 2]).view(np.uint16)
            padded = _eight_calls().take(pairs).view(np.int8)[: 4 * records.size]
            return np.ascontiguousarray(padded.reshape(-1, 4 * records.shape[1])[:, : self.n_subjects])
        calls, everyone = np.empty((len(markers), self.n_subjects), np.int8), np.arange(self.n_subjects)
        for some in blocks(self.n_subjects, self.n_markers):
            calls[:, some] = _CALLS[
                self._records(everyone[some], self.n_markers)[:, markers // 4], markers % 4
            ].T
        return calls

    def _records(self, numbers: np.ndarray, n_calls: int) -> np.ndarray:
        """Those that follow one another are read together."""
        records, path = np.empty((len(numbers), -(-n_calls // 4)), np.uint8), self.file.unchanged()
        starts = np.flatnonzero(np.diff(numbers, prepend=-2) != 1)
        try:
            with path.open("rb") as file:
                for start, run in zip(starts, np.split(records, starts)[1:], strict=True):
                    file.seek(len(_MARKER_MAJOR) + int(numbers[start]) * records.shape[1])
                    file.readinto(run.data)
        except OSError as error:
            raise FileError(f"Cannot read {path.name}: {error}. Copy or write it again.") from None
        self.file.unchanged()
        return records


def read_bed(path: Path, missing: MissingCodes) -> Study:
    stamped = StampedFile.of(path)
    with path.open("rb") as file:
        magic = file.read(3)
    if magic not in (_MARKER_MAJOR, _SUBJECT_MAJOR):
        what = (
            "is not a PLINK .bed file (a BED file of genome intervals holds no genotypes)"
            if magic
            else "is empty"
        )
        raise FileError(f"{path.name} {what}. Write it with plink --make-bed.")
    bim, fam = companion(path, ".bim"), companion(path, ".fam")
    samples, markers = read_fam(fam, missing), read_variants(bim)
    records, per_record = (len(markers), len(samples))[:: 1 if magic == _MARKER_MAJOR else -1]
    record_bytes = -(-per_record // 4)
    expected, size = 3 + records * record_bytes, path.stat().st_size
    described = f"the {counted(len(samples), 'subject')} of {fam.name}"
    described += f" and {counted(len(markers), 'marker')} of {bim.name}"
    if size != expected:
        raise FileError(
            f"{path.name} has {size:,} bytes, but {described} need {expected:,}. It is cut short, "
            "or the three files do not belong together. Copy or write all three again."
        )
    if per_record % 4:
        # Up to three lost lines leave the size right, but leave calls where there should be padding.
        start = np.fromfile(path, np.uint8, min(records, 200) * record_bytes, offset=3)
        if len(np.unique(start[record_bytes - 1 :: record_bytes] >> (2 * (per_record % 4)))) > 1:
            raise FileError(
                f"{path.name} holds more calls than {described} explain. Was a line deleted from one?"
            )
    genotypes = BedGenotypes(stamped, len(samples), len(markers), magic == _MARKER_MAJOR)
    return finished(plink_study(samples, genotypes, markers, path, bim, fam), path.name)
