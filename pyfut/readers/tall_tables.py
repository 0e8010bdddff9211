"""Long text tables with columns of decimals, whose cells are too varied to interpret word by word.

The first and last lines are read as in any table, and show which columns these are. pandas reads the rest.
"""

import io
import re
import warnings
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import InputError
from pyfut.readers.grid import MAX_CELLS, SPREADSHEETS, Grid, Measured, pack, read_grid, split, table_lines
from pyfut.readers.stand_ins import BLANK, STAND_INS, numbering, stand_ins
from pyfut.readers.table import find_header
from pyfut.readers.words import EITHER_MARK, MISSING_WORDS, MissingCodes, Words, numeric_codes

FEWEST_LINES = 1000
_HEAD, _TAIL = 200, 50
_LEAST_MEASURED_SHARE = 0.02
# Before 3.1, pandas rounds decimals correctly only on request.
_EXACT = {"float_precision": "round_trip"} if np.lib.NumpyVersion(pd.__version__) < "3.1.0" else {}


def read_table_grid(path: Path, missing: MissingCodes, sheet: str) -> Grid:
    """As `read_grid`, but columns of decimals may be held in `measured`."""
    if path.suffix.lower() in SPREADSHEETS:
        return read_grid(path, missing, sheet=sheet)
    lines, separator = table_lines(path)
    grid = _read_long(path.name, lines, separator, missing) if len(lines) >= FEWEST_LINES else None
    return grid or pack(path.name, split(path.name, lines, separator), missing, separator == ";")


def _read_long(name: str, lines: list[str], separator: str, missing: MissingCodes) -> Grid | None:
    """None if there is nothing to gain, or if pandas might not read the lines as `split` and `Words` do."""
    places = np.flatnonzero(np.fromiter(map(bool, lines), bool, len(lines))) + 1
    lines = list(filter(None, lines))
    body, body_places = lines[_HEAD:-_TAIL], places[_HEAD:-_TAIL]
    if not body or (ends := _read_ends(name, lines, places, separator, missing)) is None:
        return None
    if ends.cells.shape[1] > 3 and not ends.cells[0, 1] and ends.cells[0, 3:].all():
        return None  # perhaps R/qtl's rotated layout
    width, (decimals, digits) = ends.cells.shape[1], _numeric_columns(ends)
    if len(decimals) < _LEAST_MEASURED_SHARE * width or len(lines) * width > MAX_CELLS:
        return None
    frame = _parse_body(body, separator, ends, sorted(decimals + digits))
    if frame is None or len(frame) != len(body):  # a quoted cell spans lines
        return None
    cells, words, numbers = _interpret(frame, ends, semicolons=separator == ";")
    # The whole table settles what its commas mean, and only some of its decimals are among these words.
    unread = words.text[np.isnan(words.numbers)]
    if words.decimal_comma != ends.words.decimal_comma or (
        "," in "".join(unread) and any(map(EITHER_MARK.fullmatch, unread))
    ):
        return None

    # pandas pads a short line, and takes spare fields on the first line for an index.
    lengths, filled = np.full(len(body), width), cells.max(axis=1) > BLANK
    unsure = np.union1d([0], np.flatnonzero(cells[:, -1] == BLANK)).tolist()
    for row, (_, fields) in zip(unsure, split(name, [body[row] for row in unsure], separator), strict=True):
        lengths[row] = len(fields)
        if len(fields) > width or (not filled[row] and "".join(fields).strip()):
            return None

    cut = np.searchsorted(ends.lines, body_places[0])

    def between(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
        return np.concatenate([outer[:cut], inner if filled.all() else inner[filled], outer[cut:]])

    @cache
    def spellings() -> pd.DataFrame:
        return _parse("\n".join(body).encode(), separator, width, dtype=object)

    def text(at: int) -> np.ndarray:
        written = np.array(list(map(str.strip, spellings()[at].fillna(""))), dtype=object)
        return between(ends.text(slice(None), at), written)

    places = between(ends.lines, body_places)
    measured = {
        at: Measured(places, between(ends.words.numbers[ends.cells[:, at]], values), partial(text, at))
        for at, values in numbers.items()
    }
    return Grid(name, between(ends.cells, cells), words, between(ends.lengths, lengths), places, (), measured)


def _read_ends(
    name: str, lines: list[str], places: np.ndarray, separator: str, missing: MissingCodes
) -> Grid | None:
    """The first and last lines, unless their quotation marks run on or they are mostly empty."""
    try:
        rows = [fields for _, fields in split(name, lines[:_HEAD] + lines[-_TAIL:], separator)]
        if len(rows) != _HEAD + _TAIL:
            return None
        numbered = zip([*places[:_HEAD], *places[-_TAIL:]], rows, strict=True)
        ends = pack(name, numbered, missing, separator == ";")
    except InputError:
        return None
    return ends if len(ends.lines) >= _HEAD else None


def _numeric_columns(ends: Grid) -> tuple[list[int], list[int]]:
    """The columns that hold a fraction and no text, and those of varying single digits, which are no IDs."""
    header = find_header(ends)
    cells = ends.cells[0 if header is None else header + 1 :]
    numbers = ends.words.numbers
    fraction, is_text = np.abs(np.modf(numbers)[0]) > 0, np.isnan(numbers) & ~ends.words.absent
    decimals = fraction[cells].any(axis=0) & ~is_text[cells].any(axis=0)
    digits = (np.isin(ends.words.text, list("0123456789")) | ends.words.absent)[cells].all(axis=0)
    digits &= np.fmax.reduce(numbers[cells]) > np.fmin.reduce(numbers[cells])
    return np.flatnonzero(decimals).tolist(), np.flatnonzero(digits).tolist()


def _parse(text: bytes, separator: str, width: int, **options: Any) -> pd.DataFrame:
    return pd.read_csv(
        io.BytesIO(text),
        sep=r"\s+" if separator == " " else separator,
        names=range(width),
        skipinitialspace=True,
        skip_blank_lines=False,
        keep_default_na=False,
        **_EXACT,
        **options,
    )


def _parse_body(body: list[str], separator: str, ends: Grid, numeric: list[int]) -> pd.DataFrame | None:
    """Numbers for those of `numeric` that hold nothing else, and text for the other columns."""
    text, words, width = "\n".join(body).encode(), ends.words, ends.cells.shape[1]
    if (
        b"\0" in text
        or (separator == " " and not text.isascii())
        or (words.decimal_comma and (separator == "," or re.search(rb",(?!\d)", text)))
    ):
        return None
    absent = {*MISSING_WORDS, *map(str.upper, MISSING_WORDS), "NaN", *words.text[words.absent]}
    while numeric:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", pd.errors.DtypeWarning)
                frame = _parse(
                    text,
                    separator,
                    width,
                    dtype=dict.fromkeys(set(range(width)).difference(numeric), object),
                    na_values=dict.fromkeys(numeric, absent),
                    decimal="," if words.decimal_comma else ".",
                )
        except (ValueError, OverflowError):
            return None
        plain = [at for at in numeric if frame[at].dtype.kind in "iuf"]
        if plain == numeric:
            return frame
        numeric = plain
    return None


def _interpret(
    frame: pd.DataFrame, ends: Grid, semicolons: bool
) -> tuple[np.ndarray, Words, dict[int, np.ndarray]]:
    """The cells of the body, words that start with those of `ends`, and the columns of numbers."""
    missing, vocabulary = ends.words.declared, numbering(ends.words.text.tolist())
    vocabulary[""] = BLANK
    seen = len(vocabulary)
    cells, numbers, labels = np.empty(frame.shape, np.int32, order="F"), {}, {}
    for at in range(frame.shape[1]):
        if frame[at].dtype.kind in "iuf":
            values = frame[at].to_numpy(float)
            numbers[at] = (
                np.where(np.isin(values, numeric_codes(missing)), np.nan, values) if missing else values
            )
        else:
            codes, distinct = pd.factorize(frame[at].to_numpy())
            known = np.fromiter(map(vocabulary.__getitem__, distinct.tolist()), np.int32, len(distinct))
            labels[at] = np.append(known, BLANK)[codes]
    added = islice(vocabulary, seen, None)
    words = Words.of([*ends.words.text, *added], missing, semicolons=semicolons)
    blank = words.text == ""
    for at, found in labels.items():
        cells[:, at] = np.where(blank[found], BLANK, found)
    for at, values in numbers.items():
        found = stand_ins(values, missing)
        cells[:, at] = (found != BLANK) * (found + np.int32(len(blank)))
    return cells, words.extended(Words.of(STAND_INS)), numbers
