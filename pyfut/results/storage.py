"""Results to and from versioned JSON."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from pyfut.errors import FileError, InputError
from pyfut.files import PathLike, atomic_output
from pyfut.results.base import FORMAT_VERSION, Analysis, Stored
from pyfut.results.migrations import migrated
from pyfut.results.records import Record

_types_of = cache(get_type_hints)


def to_json(result: Stored) -> str:
    return json.dumps(result.to_dict(), indent=1, allow_nan=False)


def write_saved(result: Stored, path: PathLike) -> None:
    with atomic_output(path, result.sources) as draft:
        draft.write_text(to_json(result) + "\n", encoding="utf-8")


def read_saved(path: PathLike) -> bytes:
    try:
        return Path(path).expanduser().read_bytes()
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from None


def from_json(text: str | bytes, origin: str, classes: Mapping[str, type]) -> Any:
    """`classes` gives the class of each method's result, and `origin` names the text in messages."""
    try:
        saved = json.loads(text)
        version, kind = saved["format_version"], classes.get(saved["method"])
        if version > FORMAT_VERSION:
            raise FileError(
                f"{origin} has format version {version}, and this pyfut reads up to {FORMAT_VERSION}. "
                "Upgrade pyfut."
            )
    except InputError:
        raise
    except (KeyError, RecursionError, TypeError, ValueError):
        kind = None
    if kind is None:
        raise FileError(f"{origin} is not a pyfut result. Give the JSON file that a fit was saved to.")
    try:
        return _rebuild(migrated(saved), kind, classes)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise FileError(f"{origin} is a damaged pyfut result ({error}). Save the fit again.") from None


def _rebuild(value: Any, kind: Any, classes: Mapping[str, type]) -> Any:
    """Turn JSON into the declared type, or raise TypeError or ValueError."""
    if kind is Any or type(value) is kind or (type(kind) is UnionType and type(value) in kind.__args__):
        return value
    container, members = get_origin(kind), get_args(kind)
    if kind is Analysis and issubclass(own := classes[value["method"]], Analysis):
        return _rebuild(migrated(value), own, classes)
    if container is UnionType:
        return _rebuild(value, members[0], classes)
    if container is list and isinstance(value, list):
        return [_rebuild(item, members[0], classes) for item in value]
    if container is dict:
        return {name: _rebuild(item, members[1], classes) for name, item in value.items()}
    if container is None and issubclass(kind, Record):
        types = _types_of(kind)
        record = kind(**{name: _rebuild(item, types[name], classes) for name, item in value.items()})
        for name in (name for name, agrees in record.agreements() if not agrees):
            raise ValueError(f"its {name!r} does not fit the rest")
        return record
    if kind is float and type(value) is int:
        return float(value)
    raise TypeError(f"{str(value)[:40]!r} is not of the right type")
