"""Tables as tab-separated text that a spreadsheet opens without evaluating anything."""

import re
from typing import Any

import pandas as pd

from pyfut.files import PathLike, atomic_output
from pyfut.results.base import Stored

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"-(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_tsv(result: Stored, path: PathLike, table: str | None = None) -> None:
    """Write one of a result's tables, by default the main one."""
    frame = result.to_frame(table)
    with atomic_output(path, result.sources) as draft:
        draft.write_text(tsv_text(frame), encoding="utf-8")


def tsv_text(frame: pd.DataFrame) -> str:
    safe = frame.astype(object).map(_as_text).rename(columns=_as_text)
    return str(safe.to_csv(sep="\t", index=False, na_rep="NA", lineterminator="\n"))


def _as_text(cell: Any) -> Any:
    """A leading apostrophe tells a spreadsheet that what follows is no formula."""
    if not isinstance(cell, str):
        return cell if pd.isna(cell) else str(cell)
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
