"""A phenotype column as float64 with NaN, or as a categorical."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyfut.errors import counted, listing
from pyfut.readers.names import matching
from pyfut.readers.table import Table, spelt
from pyfut.readers.words import MissingCodes, Words

_EITHER_MARK = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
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


def read_phenotypes(table: Table, chosen: Iterable[int], plink: bool = False) -> Phenotypes:
    """Type the chosen columns. In PLINK's own files -9 is always missing, and NONE in PLINK 2's too."""
    columns, faults, recoded, words = dict[str, Any](), dict[str, str](), defaultdict(list), table.words
    if plink or table.find("#[FI]ID") == 0:
        table = replace(table, words=words._replace(absent=words.absent | (words.text == "NONE")))
    for at in chosen:
        name, (values, fault, note) = table.columns[at] or f"column{at + 1}", read_column(table, at, plink)
        if name in columns and not pd.Series(columns[name]).equals(pd.Series(values)):
            fault = f"{table.name} has two different columns named {name!r}. Rename one."
        columns[name], faults[name] = values, fault or faults.get(name, "")
        recoded[note].append(name)
    notes = [f"{table.name}: {what} in {listing(names)}." for what, names in recoded.items() if what]
    if words.mark == ",":
        notes.append(f"{table.name}: read decimal commas.")
    frame = pd.DataFrame(columns, index=pd.RangeIndex(len(table)))
    return Phenotypes(frame, {name: fault for name, fault in faults.items() if fault}, tuple(notes))


def read_column(table: Table, at: int, plink: bool = False) -> Column:
    given, declared = None if table.frame is None else table.frame.iloc[:, at], table.words.declared
    if given is not None and pd.api.types.infer_dtype(given) in ("categorical", "boolean"):
        return Column(_from_factor(pd.Categorical(given), declared))
    numbers = table.numbers(at)
    if (is_blank := np.isnan(numbers)).any() and not table.words.absent[table.cells[is_blank, at]].all():
        return _from_labels(table, at)
    codes = [code for code in _MISSING_NUMBERS if (numbers == code).any()]
    codes = [one for one in codes if (plink and one == -9) or (declared is None and _is_code(one, numbers))]
    note = f"took {' and '.join(f'{code:g}' for code in codes)} for missing" if codes else ""
    fault = _thousands_fault(table, at) if given is None and (numbers > 99).any() else ""
    return Column(np.where(np.isin(numbers, codes), np.nan, numbers), fault, note)


def _from_factor(factor: pd.Categorical, missing: MissingCodes) -> pd.Categorical:
    levels = factor.remove_unused_categories().categories
    # As a declared level, "-" is the partner of "+".
    kept = levels[~Words.of(spelt(levels), missing).absent | (levels == "-")]
    key = None if levels.dtype.kind in "iufb" else lambda level: (str(level).casefold(), str(level))
    return factor.set_categories(kept if factor.ordered else sorted(kept, key=key))


def _from_labels(table: Table, at: int) -> Column:
    used, codes, counts = np.unique(table.cells[:, at], return_inverse=True, return_counts=True)
    text, is_number = table.words.text[used], ~np.isnan(table.words.numbers[used])
    is_text = ~is_number & ~table.words.absent[used]
    absent = table.words.absent[used] & ((text != "-") | ("+" not in text))
    # Of the spellings that differ only in letter case, the commonest names the level.
    spelling: dict[str, str] = {}
    for _, word in sorted(zip(-counts[~absent], text[~absent], strict=True)):
        spelling.setdefault(word.casefold(), word)
    labels = [None if gone else spelling[word.casefold()] for word, gone in zip(text, absent, strict=True)]
    values = pd.Categorical(labels, [spelling[folded] for folded in sorted(spelling)])[codes]
    if (is_error := matching(SPREADSHEET_ERROR, text) & ~absent).any():
        return Column(values, _fault(table, at, np.argmax(is_error[codes])))
    numeric_looking = matching(_DECORATED_NUMBER, spelling.values()).sum()
    if counts @ is_number >= counts @ is_text or numeric_looking > max(8, 0.8 * len(spelling)):
        return Column(values, _fault(table, at, np.argmax(is_text[codes])))
    merged = len(spelling) < len(set(text[~absent]))
    return Column(values, recoded="merged labels that differ only in letter case" if merged else "")


def _thousands_fault(table: Table, at: int) -> str:
    """Finds fault with a column such as 850, 920, 1.040, where the point can hardly be a decimal point."""
    numbers = table.numbers(at)
    rows = np.flatnonzero(np.abs(numbers - np.rint(numbers.clip(-1e15, 1e15))) > 0)
    if not len(rows) or len(np.unique(numbers[numbers > max(99, numbers[rows].max())])) < 3:
        return ""
    return _fault(table, at, rows[0]) if matching(_EITHER_MARK, table.text(at)[rows]).all() else ""


def _fault(table: Table, at: int, row: Any) -> str:
    place, name, word = table.place(row), table.columns[at], table.text(at)[row]
    if SPREADSHEET_ERROR.fullmatch(word):
        return f"{place}: column {name!r} has the error {word}. Mend the formula."
    return f"{place}: {word[:40]!r} in column {name!r} " + (
        "may have a decimal mark or a thousands separator. Save the numbers with a decimal point alone."
        if _EITHER_MARK.fullmatch(word)
        else "is not a plain number, though the column looks numeric. Correct it, or name it in `missing`."
    )


def _is_code(code: float, numbers: np.ndarray) -> bool:
    """Whether it is the only negative value, lies far below the rest, or is far commoner than those near."""
    times, rest = (numbers == code).sum(), numbers[np.isfinite(numbers) & ~np.isin(numbers, _MISSING_NUMBERS)]
    if (rest >= 0).all() or rest.min() - code > 0.5 * np.ptp(rest):
        return True
    _, nearby = np.unique(rest[np.abs(rest - code) <= 3], return_counts=True)
    return times >= 3 and times > 4 * nearby.max(initial=0)


def plain_sex(phenotypes: pd.DataFrame) -> np.ndarray | None:
    """1 for male and 2 for female, from a sex or gender column that is in words or in PLINK's code."""
    for name in (name for name in phenotypes.columns if str(name).casefold() in ("sex", "gender")):
        text = pd.Series(list(map(str.casefold, spelt(phenotypes[name]))), dtype=object)
        male, female = text.isin(_MALE).to_numpy(), text.isin(_FEMALE).to_numpy()
        if not (male | female).any() and text.isin(["0", "1", "2", ""]).all():
            male, female = (text == "1").to_numpy(), (text == "2").to_numpy()
            if (text == "0").sum() > min(male.sum(), female.sum()):
                continue  # 0 is one of the sexes, and nothing says which
        if 2 * (male | female).sum() > (text != "").sum():
            return np.where(male, 1.0, np.where(female, 2.0, np.nan))
    return None


def columns_note(names: Iterable[object]) -> str:
    names = list(names)
    return f"{counted(len(names), 'phenotype')} ({listing(names, 12)})" if names else "no phenotypes"
