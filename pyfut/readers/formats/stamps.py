"""Files that stay on disk, and must stay as they were when their subjects and markers were read."""

from pathlib import Path
from typing import NamedTuple

from pyfut.errors import FileError


class StampedFile(NamedTuple):
    path: Path
    stamp: tuple[int, ...]

    @classmethod
    def of(cls, path: Path) -> "StampedFile":
        try:
            status = path.stat()
        except OSError as error:
            raise FileError(
                f"Cannot read {path}: {error.strerror}. Has it moved since it was read?"
            ) from None
        return cls(path, (status.st_size, status.st_mtime_ns, status.st_ino))

    def unchanged(self) -> Path:
        if self.of(self.path) != self:
            raise FileError(
                f"{self.path} has changed since it was read, and may now hold other subjects or markers, or "
                "the same in another order. Read it again."
            )
        return self.path
