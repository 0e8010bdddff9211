"""A phenotype column as float64 with NaN, or as a categorical."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyfut.errors import counted, listing
from pyfut.readers.table import Table, spelt
from pyfut.readers.words import EITHER_MARK, R_MISSING_INTEGER, MissingCodes, Words, numeric_codes, spell

_MISSING_NUMBERS = (-9999.0, -999.0, -99.0, -9.0)
_DECORATED_NUMBER = re.compile(r"[<>~$€£(]? ?-?\d[\d.,]*( \S{1,8}|[%)-]|[mck]?[mg])?")
SPREADSHEET_ERROR = re.compile(r"#[A-ZÄÖÜ/0]+[!?]|#{3,}|Err:\d+")
_MALE = {"m", "male", "males", "man", "men", "boy"}
_FEMALE = {"f", "female", "females", "woman", "women", "girl"}

Place = Callable[[int], str]


class Column(NamedTuple):
    """Typed values, with the reason why they are no measurement, and what was recoded, if either applies."""

    values: Any
    fault: str = ""
    recoded: str = ""


class Phenotypes(NamedTuple):
    frame: pd.DataFrame
    faults: dict[str, str]
    notes: tuple[str, ...]


def read_phenotypes(
    table: Table, chosen: Iterable[int], *, plink: bool = False, plink2: bool = False
) -> Phenotypes:
    """Type the chosen columns. In PLINK's own files -9 is always missing, and NONE in PLINK 2's too."""
    columns: dict[str, Any] = {}
    faults, recoded, words = {}, defaultdict(list), table.words
    if plink or plink2:
        words = replace(words, absent=words.absent | (words.text == "NONE"))
    for at in chosen:
        name = table.columns[at] or f"column{at + 1}"
        if table.frame is not None:
            column = from_values(name, table.frame.iloc[:, at], table.place, words.declared)
        elif at in table.measured:
            column = _from_written(name, table.numbers(at), partial(table.text, at), words, table.place)
        else:
            column = _from_words(name, table.cells[:, at], words, table.place)
        if plink and isinstance(values := column.values, np.ndarray) and (values == -9).any():
            column = Column(np.where(values == -9, np.nan, values), column.fault, "took -9 for missing")
        if name in columns and not pd.Series(columns[name]).equals(pd.Series(column.values)):
            faults[name] = f"{table.name} has two different columns named {name!r}. Rename one."
        elif column.fault:
            faults[name] = column.fault
        columns[name] = column.values
        if column.recoded:
            recoded[column.recoded].append(name)
    notes = [f"{table.name}: {what} in {listing(names)}." for what, names in recoded.items()]
    if words.mark == ",":
        notes.append(f"{table.name}: read decimal commas.")
    return Phenotypes(pd.DataFrame(columns, index=pd.RangeIndex(len(table))), faults, tuple(notes))


def from_values(name: str, values: Any, place: Place, missing: MissingCodes = None) -> Column:
    """Type a one-dimensional array or a Series."""
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return _from_factor(pd.Categorical(values), missing)
    if dtype.kind in "iuf":
        plain = isinstance(values, np.ndarray)
        numbers = values.astype(float) if plain else values.to_numpy(dtype=float, na_value=np.nan, copy=True)
        for code in (R_MISSING_INTEGER, *numeric_codes(missing)):
            numbers[numbers == code] = np.nan
        return _from_numbers(numbers, missing)
    codes, distinct = pd.factorize(np.asarray(values, dtype=object))
    if len(distinct) and all(isinstance(value, bool | np.bool_) for value in distinct):
        return _from_factor(pd.Categorical.from_codes(codes, distinct.astype(bool)), None)
    words = Words.of([*map(spell, distinct), ""], missing)
    return _from_words(name, np.where(codes < 0, len(distinct), codes), words, place)


def _from_factor(factor: pd.Categorical, missing: MissingCodes) -> Column:
    factor = factor.remove_unused_categories()
    absent = Words.of(map(spell, factor.categories), missing).absent
    absent &= factor.categories != "-"  # as a declared level it is the partner of "+"
    factor = factor.remove_categories(factor.categories[absent]) if absent.any() else factor
    if factor.ordered:
        return Column(factor)
    key = (
        None if factor.categories.dtype.kind in "iufb" else lambda level: (str(level).casefold(), str(level))
    )
    return Column(factor.reorder_categories(sorted(factor.categories, key=key)))


def _from_words(name: str, cells: np.ndarray, words: Words, place: Place) -> Column:
    numbers = words.numbers[cells]
    is_number = ~np.isnan(numbers)
    is_text = ~is_number & ~words.absent[cells]
    if not is_text.any():
        return _from_written(name, numbers, lambda: words.text[cells], words, place)
    used, codes, counts = np.unique(cells, return_inverse=True, return_counts=True)
    text, absent = words.text[used], words.absent[used]
    if "+" in text:
        absent = absent & (text != "-")
    # Of the spellings that differ only in letter case, the commonest names the level.
    spelling: dict[str, str] = {}
    for _, word in sorted(zip(-counts[~absent], text[~absent], strict=True)):
        spelling.setdefault(word.casefold(), word)
    labels = [None if gone else spelling[word.casefold()] for word, gone in zip(text, absent, strict=True)]
    values = pd.Categorical(labels, [spelling[folded] for folded in sorted(spelling)])[codes]
    if errors := list(filter(SPREADSHEET_ERROR.fullmatch, text[~absent])):
        row = int(np.argmax(words.text[cells] == errors[0]))
        return Column(values, f"{place(row)}: column {name!r} has the error {errors[0]}. Mend the formula.")
    numeric_looking = sum(bool(_DECORATED_NUMBER.fullmatch(word)) for word in spelling.values())
    if is_number.sum() >= is_text.sum() or numeric_looking > max(8, 0.8 * len(spelling)):
        row = int(np.argmax(is_text))
        return Column(values, _fault(name, words.text[cells[row]], place(row)))
    merged = len(spelling) < len(set(text[~absent]))
    return Column(values, recoded="merged labels that differ only in letter case" if merged else "")


def _from_written(name: str, numbers: np.ndarray, text: Callable[[], Any], words: Words, at: Place) -> Column:
    """Finds fault with a column such as 850, 920, 1.040, where the point can hardly be a decimal point."""
    column = _from_numbers(numbers, words.declared)
    if not (numbers > 99).any():
        return column
    whole = numbers == np.rint(numbers)
    rows = np.flatnonzero(~whole & ~np.isnan(numbers))
    if not len(rows) or len(np.unique(numbers[whole & (numbers > max(99, numbers[rows].max()))])) < 3:
        return column
    written = text()[rows]
    grouped = all(map(EITHER_MARK.fullmatch, written))
    return Column(column.values, _fault(name, written[0], at(int(rows[0])))) if grouped else column


def _fault(name: str, word: str, place: str) -> str:
    if EITHER_MARK.fullmatch(word):
        return (
            f"{place}: {word!r} in column {name!r} may have a decimal mark or a thousands separator. "
            "Save the numbers with a decimal point and no separators."
        )
    return (
        f"{place}: {word[:40]!r} in column {name!r} is not a plain number, though the column looks numeric. "
        "Correct the cell, empty it, or name it in `missing`."
    )


def _from_numbers(numbers: np.ndarray, declared: MissingCodes) -> Column:
    if declared is not None or not (numbers <= -9).any():
        return Column(numbers)
    rest = numbers[np.isfinite(numbers) & ~np.isin(numbers, _MISSING_NUMBERS)]
    codes = [code for code in _MISSING_NUMBERS if _is_missing_code(code, int((numbers == code).sum()), rest)]
    note = f"took {' and '.join(f'{code:g}' for code in codes)} for missing" if codes else ""
    return Column(np.where(np.isin(numbers, codes), np.nan, numbers), recoded=note)


def _is_missing_code(code: float, times: int, rest: np.ndarray) -> bool:
    """Whether it is the only negative value, lies far below the rest, or is far commoner than those near."""
    if not times or not len(rest):
        return times > 0
    if rest.min() >= 0 or rest.min() - code > 0.5 * np.ptp(rest):
        return True
    _, nearby = np.unique(rest[np.abs(rest - code) <= 3], return_counts=True)
    return times >= 3 and times > 4 * nearby.max(initial=0)


def plain_sex(phenotypes: pd.DataFrame) -> np.ndarray | None:
    """1 for male and 2 for female, from a sex or gender column that is in words or in PLINK's code."""
    for name in phenotypes.columns:
        if str(name).casefold() not in ("sex", "gender"):
            continue
        column = phenotypes[name]
        text = pd.Series(list(map(str.casefold, spelt(column))), dtype=object)
        male, female = text.isin(_MALE).to_numpy(), text.isin(_FEMALE).to_numpy()
        if not (male | female).any() and text.isin(["0", "1", "2", ""]).all():
            male, female = (text == "1").to_numpy(), (text == "2").to_numpy()
            if (text == "0").sum() > min(male.sum(), female.sum()):
                continue  # 0 is one of the sexes, and nothing says which
        if 2 * (male | female).sum() > column.notna().sum():
            return np.where(male, 1.0, np.where(female, 2.0, np.nan))
    return None


def columns_note(names: Iterable[object]) -> str:
    names = list(names)
    return f"{counted(len(names), 'phenotype')} ({listing(names, 12)})" if names else "no phenotypes"
