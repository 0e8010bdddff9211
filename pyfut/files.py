"""Writing files so that a crash or a slip of the hand loses nothing."""

import os
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pyfut.errors import FileError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    """Refuse, before any work starts, an output that cannot be written or that is one of the inputs."""
    target = Path(path).expanduser()
    if target.exists() and not target.is_file():
        kind = "a folder" if target.is_dir() else "not an ordinary file"
        raise FileError(f"Cannot write {target}: it is {kind}. Give a file name.")
    if target.exists() and any(os.path.exists(source) and target.samefile(source) for source in inputs):
        raise FileError(f"Will not write {target}: it is an input of this run. Choose another name.")
    try:
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise FileError(f"Cannot write {target}: {error.strerror}. Choose another folder.") from None
    return target


@contextmanager
def atomic_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Yield a temporary path, with the same extension, that replaces `path` once it is whole."""
    target = check_output(path, inputs).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex[:12]}.{target.name}")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
