"""Tables as tab-separated text that a spreadsheet opens without evaluating anything."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from pyfut.files import PathLike, atomic_output

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"-(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_tsv(parts: Iterable[pd.DataFrame], path: PathLike, inputs: Iterable[PathLike]) -> None:
    """Write a table part by part. The file appears only once it is whole."""
    with atomic_output(path, inputs) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        for number, part in enumerate(parts):
            file.write(tsv_text(part, header=number == 0))


def tsv_text(frame: pd.DataFrame, header: bool = True) -> str:
    safe = frame.copy()
    for place, kind in enumerate(frame.dtypes):
        if kind.kind not in "fiu":
            safe.isetitem(place, frame.iloc[:, place].astype(object).map(_as_text))
    return str(
        safe.rename(columns=_as_text).to_csv(
            sep="\t", index=False, header=header, na_rep="NA", lineterminator="\n"
        )
    )


def _as_text(cell: Any) -> Any:
    """A leading apostrophe tells a spreadsheet that what follows is no formula."""
    if not isinstance(cell, str):
        return cell if pd.isna(cell) else str(cell)
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
