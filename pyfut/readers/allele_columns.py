"""Markers written as two adjacent columns, one for each allele."""

import re
from dataclasses import replace

import numpy as np

from pyfut.errors import InputError
from pyfut.readers.names import MARKER_NAME, PHENOTYPE_NAME
from pyfut.readers.table import Table, spelt

_ALLELE = re.compile(r"[ACGT]+|[BDI+-]|\d[ACGT]|DEL|INS|[1-4]")
# R reads a column of T as logical.
_RESPELT = {"TRUE": "T"} | dict.fromkeys(("0", "N", "-9", ""), "N")
_SUFFIX = re.compile(r"([\W_]+(a|allele[\W_]?)?[12]|[\W_]*(allele[\W_]?)?[ab]|(?<=\d)a[12])$", re.IGNORECASE)


def join_allele_columns(table: Table, free: np.ndarray) -> tuple[Table, np.ndarray]:
    """The table with each pair of allele columns as one of genotypes, and the first column of each pair.

    The layout is the whole table's, so columns that hold the same cells without a partner speak against it.
    """
    names, pairs = table.columns.copy(), {}
    for at in np.flatnonzero(free[:-1] & free[1:]).tolist():
        stem = "" if at - 1 in pairs else _stem(names[at], names[at + 1])
        if stem and (found := _pair(table, at, stem)):
            pairs[at] = stem, *found
    firsts = np.array(list(pairs), int)
    alleles = set("/".join(one for *_, written in pairs.values() for one in written).split("/")) - {"N"}
    others = np.setdiff1d(np.flatnonzero(free), [firsts, firsts + 1]).tolist() if pairs else []
    shown = {names[at]: set(_alleles(table, at)[1]) - {"N"} for at in others}
    lone = [
        name
        for name, own in shown.items()
        if own - {"1"} and own <= alleles and not PHENOTYPE_NAME.search(name)
    ]
    if 2 * len(pairs) <= len(lone):
        return table, firsts[:0]
    if len(pairs) < 2 * len(lone) and not alleles & set("1234"):
        raise InputError(
            f"{table.name}: {names[firsts[0]]!r} and its neighbour could be two alleles or, like "
            f"{lone[0]!r}, a marker each. Give every marker two columns, or rename those that are no pair."
        )
    cells, words = table.cells.copy(order="K"), table.words.text.tolist()
    for at, (stem, genotypes, written) in pairs.items():
        cells[:, at], names[at] = genotypes + len(words), stem
        words += written
    return replace(
        table, columns=names, cells=cells, words=table.words.extended(words[len(table.words.text) :])
    ), firsts


def _stem(name: str, following: str) -> str:
    """The marker of rs1_1 and rs1_2, rs1a and rs1b, rs1 and rs1.1, rs1 and rs1, or rs1 and no name."""
    if following in ("", name, f"{name}.1") or following.startswith("Unnamed: "):
        return name
    stem = _SUFFIX.sub("", name) if name[-1:] in "12abAB" else name
    return stem if name != stem == _SUFFIX.sub("", following) != following else ""


def _alleles(table: Table, column: int) -> tuple[np.ndarray, list[str]]:
    """Each row's position among the column's alleles, and those, with N for none."""
    cells, rows = np.unique(table.cells[:, column], return_inverse=True)
    text = np.where(table.words.absent[cells] & (table.words.text[cells] != "-"), "", table.words.text[cells])
    text = np.where(np.isnan(numbers := table.words.numbers[cells]), text, spelt(numbers))
    return rows, [_RESPELT.get(word.upper(), word.upper()) for word in text]


def _pair(table: Table, column: int, stem: str) -> tuple[np.ndarray, list[str]] | None:
    (first, ones), (second, twos) = _alleles(table, column), _alleles(table, column + 1)
    alleles = {*ones, *twos} - {"N"}
    is_none, is_odd = (
        [np.array(list(map(test, side)))[rows] for side, rows in ((ones, first), (twos, second))]
        for test in ("N".__eq__, lambda word: word != "N" and not _ALLELE.fullmatch(word))
    )
    is_whole_calls = all(re.fullmatch("[ACGT]{2}", allele) for allele in alleles)
    if is_whole_calls or np.sum(is_odd) > max(1, 0.05 * len(table)) or PHENOTYPE_NAME.search(stem):
        return None
    # Digits are alleles only if 0 means missing, and so comes in both columns at once.
    if digits := alleles & set("1234"):
        plausible = MARKER_NAME.fullmatch(stem) or (re.search(r"\d", stem) and len(digits) <= 2)
        if not plausible or np.mean(is_none[0] != is_none[1]) > 0.02 or np.mean(is_none) > 0.5:
            return None
    genotypes, rows = np.unique(first * len(twos) + second, return_inverse=True)
    return rows, [f"{ones[one // len(twos)]}/{twos[one % len(twos)]}" for one in genotypes]
