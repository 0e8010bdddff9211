"""The finished part of a run, kept on disk so that a killed run can resume."""

import time
from zipfile import BadZipFile

import numpy as np

from pyfut.errors import FileError
from pyfut.files import PathLike, atomic_output, check_output
from pyfut.version import __version__

SAVE_EVERY_SECONDS = 2.0


class Checkpoint:
    """For each stage, how many of its chunks are done and their combined result, in one .npz file."""

    def __init__(self, path: PathLike, fingerprint: str) -> None:
        self._path = check_output(path)
        self._arrays = {"fingerprint": np.array(f"{__version__} {fingerprint}")}
        self._saved_at = time.monotonic()
        if self._path.exists():
            self._arrays = self._read()

    def _read(self) -> dict[str, np.ndarray]:
        try:
            with np.load(self._path, allow_pickle=False) as archive:
                arrays = dict(archive)
            fingerprint = arrays["fingerprint"]
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError):
            raise FileError(
                f"{self._path} exists and is not a pyfut checkpoint. Give `checkpoint` another name."
            ) from None
        if fingerprint != self._arrays["fingerprint"]:
            raise FileError(
                f"The checkpoint {self._path} comes from other data, other options or another version of "
                "pyfut. Delete it, or give `checkpoint` another name."
            )
        return arrays

    def restore(self, stage: str) -> tuple[int, list[np.ndarray]]:
        if f"{stage} chunks" not in self._arrays:
            return 0, []
        return int(self._arrays[f"{stage} chunks"]), [self._arrays[f"{stage} result"]]

    def due(self) -> bool:
        return time.monotonic() - self._saved_at >= SAVE_EVERY_SECONDS

    def save(self, stage: str, chunks: int, result: np.ndarray) -> None:
        self._arrays |= {f"{stage} chunks": np.array(chunks), f"{stage} result": result}
        with atomic_output(self._path) as draft, draft.open("wb") as file:
            np.savez(file, **self._arrays)  # type: ignore[arg-type]
        self._saved_at = time.monotonic()
