"""Writing files so that a crash or a slip of the hand loses nothing."""

import os
import shutil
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
        earlier = target.stat() if target.exists() else None
        # From its first byte, the draft is no more public than what it replaces.
        draft.touch(0o666 if earlier is None else 0o600, exist_ok=False)
        yield draft
        if earlier is not None:
            _inherit_access(draft, target, earlier)
        draft.replace(target)
    except OSError as error:
        if error.filename not in (None, str(draft)):
            raise
        raise FileError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        draft.unlink(missing_ok=True)


def _inherit_access(draft: Path, target: Path, earlier: os.stat_result) -> None:
    try:
        if draft.stat().st_gid != earlier.st_gid:
            shutil.chown(draft, group=earlier.st_gid)
    except PermissionError:
        # The old permissions would open it to another group.
        draft.chmod(earlier.st_mode & 0o700)
    else:
        shutil.copymode(target, draft)
