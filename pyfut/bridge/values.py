"""R's vectors and data frames to pandas and back, as r_bridge/R/convert.R packs them.

reticulate's own conversion loses NA in integers, logicals and text, so these travel as integer codes.
"""

from typing import Any

import numpy as np
import pandas as pd

from pyfut.bridge.crosses import cross_study
from pyfut.readers.words import R_MISSING_INTEGER

# So many integer columns side by side are genotypes, whose NA the readers know; that saves a copy.
_WIDE = 100


def from_r(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, list):
        return [from_r(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "cross" in value:
        return cross_study(value)
    if "runs" in value:
        return _frame(value)
    return pd.Series(_values(value["column"]), _index(value["ids"]), name=value["name"])


def _frame(packed: dict[str, Any]) -> pd.DataFrame:
    """Each run is one column, or a matrix of neighbouring numeric columns."""
    frame = pd.concat([pd.DataFrame(_values(run), copy=False) for run in packed["runs"]], axis="columns")
    frame.columns = pd.Index(packed["names"], dtype=object)
    return frame if packed["ids"] is None else frame.set_axis(pd.Index(packed["ids"]))


def _index(ids: list[str] | None) -> pd.Index | None:
    return None if ids is None else pd.Index(ids)


def _values(packed: dict[str, Any]) -> Any:
    values, kind = packed["values"], packed["kind"]
    if kind == "double" or (values.ndim == 2 and values.shape[1] > _WIDE):
        return values
    missing = values == R_MISSING_INTEGER
    if kind == "integer":
        return np.where(missing, np.nan, values) if missing.any() else values
    if kind == "logical":
        return pd.arrays.BooleanArray(values == 1, missing)
    codes = np.where(missing, 0, values) - 1
    if kind == "character":
        return np.array([*packed["levels"], None], dtype=object)[codes]
    return pd.Categorical.from_codes(codes, pd.Index(packed["levels"], dtype=object), kind == "ordered")


def frame_to_r(frame: pd.DataFrame) -> dict[str, Any]:
    return {
        "names": [str(name) for name in frame],
        "columns": [_column_to_r(column) for _, column in frame.items()],
        "n_rows": len(frame),
        "ids": None if isinstance(frame.index, pd.RangeIndex) else [str(name) for name in frame.index],
    }


def _column_to_r(column: pd.Series) -> dict[str, Any]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        kind = "ordered" if column.cat.ordered else "factor"
        codes, levels = column.cat.codes.to_numpy(), column.cat.categories
    else:
        column = column.convert_dtypes(convert_string=False, convert_integer=column.dtype.kind != "f")
        if kind := {"b": "logical", "i": "integer", "u": "integer", "f": "double"}.get(column.dtype.kind, ""):
            return {"kind": kind, "values": column.to_numpy(float, na_value=np.nan)}
        kind, (codes, levels) = "character", column.factorize()
    positions = np.where(codes < 0, np.nan, codes + 1.0)
    return {"kind": kind, "values": positions, "levels": [str(level) for level in levels]}
