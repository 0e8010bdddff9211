"""Markers written as two adjacent columns, one for each allele."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from pyfut.errors import InputError
from pyfut.readers.census import Census
from pyfut.readers.names import MARKER_NAME, PHENOTYPE_NAME, matching
from pyfut.readers.table import Table

_ALLELE, _WHOLE_CALL = re.compile(r"[ACGT]+|[BDIN+-]|\d[ACGT]|DEL|INS|[1-4]"), re.compile("[ACGT]{2}|N")
# R reads a column of T as logical.
_RESPELT = {"TRUE": "T"} | dict.fromkeys(("0", "-9", "--", ""), "N")
_SUFFIX = re.compile(r"([\W_]+(a|allele[\W_]?)?[12]|[\W_]*(allele[\W_]?)?[ab]|(?<=\d)a[12])$", re.IGNORECASE)


def join_allele_columns(census: Census, free: np.ndarray) -> tuple[Table, np.ndarray]:
    """The table with each pair of allele columns as one of genotypes, and the first column of each pair."""
    table, names, pairs = census.table, census.table.columns.copy(), dict[int, str]()
    spelt = pd.DataFrame(census.texts).map(str.upper).replace(_RESPELT).to_numpy(object)[census.kinds]
    for at in np.flatnonzero(free[:-1] & free[1:]).tolist():
        stem = "" if at - 1 in pairs else _stem(names[at], names[at + 1])
        if stem and not PHENOTYPE_NAME.search(stem) and _is_pair(census, spelt, at, stem):
            pairs[at] = stem
    # The layout is the whole table's, so columns that hold the same cells without a partner speak against it.
    paired = [*pairs, *(at + 1 for at in pairs)]
    alleles = {"N", *spelt[paired].ravel()}
    others = np.setdiff1d(np.flatnonzero(free & bool(pairs)), paired)
    lone = [names[at] for at in others if {*spelt[at]} <= alleles and {*spelt[at]} - {"1", "N"}]
    lone = [name for name in lone if not PHENOTYPE_NAME.search(name)]
    if 2 * len(pairs) <= len(lone):
        return table, np.array([], int)
    if len(pairs) < 2 * len(lone) and not alleles & set("1234"):
        raise InputError(
            f"{table.name}: {names[paired[0]]!r} and its neighbour could be two alleles or, like "
            f"{lone[0]!r}, a marker each. Give every marker two columns, or rename those that are no pair."
        )
    cells, known = table.cells.copy(order="K"), dict[str, int]()
    for at, names[at] in pairs.items():
        codes = [known.setdefault(f"{one}/{two}", len(known)) for one in spelt[at] for two in spelt[at + 1]]
        joined = len(table.words.text) + np.reshape(codes, (spelt.shape[1], -1))
        cells[:, at] = joined[census.ranks[at], census.ranks[at + 1]]
    return replace(table, columns=names, cells=cells, words=table.words.extended(known)), np.array([*pairs])


def _stem(name: str, following: str) -> str:
    """The marker of rs1_1 and rs1_2, rs1a and rs1b, rs1 and rs1.1, rs1 and rs1, or rs1 and no name."""
    if following in ("", name, f"{name}.1") or following.startswith("Unnamed: "):
        return name
    stem = _SUFFIX.sub("", name) if name[-1:] in "12abAB" else name
    return stem if name != stem == _SUFFIX.sub("", following) != following else ""


def _is_pair(census: Census, spelt: np.ndarray, at: int, stem: str) -> bool:
    both, counts = spelt[at : at + 2].ravel(), census.counts[at : at + 2].ravel()
    if matching(_WHOLE_CALL, both).all() or counts @ ~matching(_ALLELE, both) > max(1, counts.sum() / 40):
        return False
    # Digits are alleles only if 0 means missing, and so comes in both columns at once.
    is_none = np.take_along_axis(spelt[at : at + 2] == "N", census.ranks[at : at + 2], axis=1)
    digits = set(both) & set("1234")
    is_named = bool(MARKER_NAME.fullmatch(stem) or (re.search(r"\d", stem) and len(digits) <= 2))
    return not digits or (is_named and np.mean(is_none[0] != is_none[1]) <= 0.02 and is_none.mean() <= 0.5)
