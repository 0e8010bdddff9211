"""PLINK's text files: .ped with .map, and .tped with .tfam."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from pyfut.errors import FileError
from pyfut.readers.codings import call_notes
from pyfut.readers.formats.plink import FAM_COLUMNS, plink_markers, plink_study, read_fam, read_variants
from pyfut.readers.grid import read_grid
from pyfut.readers.maps import positions
from pyfut.readers.paths import companion
from pyfut.readers.table import Table, labelled
from pyfut.readers.variants import finished
from pyfut.readers.words import MissingCodes, Words
from pyfut.study import MISSING, ArrayGenotypes, Markers, Study, blocks

_UNCALLED = {"", "0", "N", ".", "-9", "NA", "?"}
_TPED_COLUMNS = ["CHROM", "ID", "CM", "POS"]


def read_ped(path: Path, missing: MissingCodes) -> Study:
    map_path = companion(path, ".map")
    markers, grid = read_variants(map_path), read_grid(path, missing, separator=" ")
    lead, size, first = len(FAM_COLUMNS), len(markers), grid.top[0]
    compound = len(first) == lead + size and all(len(word) == 2 for word in first[lead:])
    if (
        not compound
        and 0 < (found := len(first) - 2 * size) < lead
        and len({len(row) for row in grid.top}) == 1
    ):
        raise FileError(
            f"{path.name} has {found} of the six leading columns (FID, IID, parents, sex and phenotype) "
            f"before the markers of {map_path.name}. Add the others, with 0 for unknown."
        )
    names = [*FAM_COLUMNS, *["allele"] * (size if compound else 2 * size)]
    table = labelled(grid, names, 0, f"the markers of {map_path.name} need", as_text=True)
    cells = table.cells[:, lead:]
    halves = (cells, cells) if compound else (cells[:, ::2], cells[:, 1::2])
    return _study(table.take_columns(slice(lead)), markers, halves, table.words, path, map_path)


def read_tped(path: Path, missing: MissingCodes) -> Study:
    fam = companion(path, ".tfam", ".fam")
    samples, lead = read_fam(fam, missing), len(_TPED_COLUMNS)
    names = [*_TPED_COLUMNS, *["allele"] * (2 * len(samples))]
    grid = read_grid(path, missing, separator=" ")
    table = labelled(grid, names, 0, f"the subjects of {fam.name} need", as_text=True)
    columns = {
        name: positions(table, name) if name in ("CM", "POS") else table.text(at)
        for at, name in enumerate(_TPED_COLUMNS)
    }
    cells = table.cells[:, lead:].T
    return _study(samples, plink_markers(columns), (cells[::2], cells[1::2]), table.words, path, fam)


def _study(
    samples: Table, markers: Markers, halves: tuple[np.ndarray, np.ndarray], words: Words, *sources: Path
) -> Study:
    """`halves` hold each call's two alleles, as (subjects, markers); or both hold the two joined."""
    text = [word.upper() for word in words.text]
    written = (
        [[word[:1] for word in text], [word[1:] for word in text]] if halves[0] is halves[1] else [text] * 2
    )
    uncalled = _UNCALLED | {code.upper() for code in words.declared or ()}
    shown = {
        side[at] for side, half in zip(written, halves, strict=True) for at in pd.unique(half.ravel("K"))
    }
    if shown - uncalled - {"9", "-"} == {"1"}:  # plink --recode 01 makes 0 an allele
        uncalled = uncalled - {"0"} | {"9"}
    # "-" is a deletion beside a base, and a missing call where it only ever comes in pairs.
    dash = np.array(written) == "-"
    if not dash[1].any() or (dash[0][halves[0]] == dash[1][halves[1]]).all():
        uncalled.add("-")
    alleles = np.array(["", *sorted({*written[0], *written[1]} - uncalled)], dtype=object)
    position = {allele: at for at, allele in enumerate(alleles)}
    codes = np.array(
        [[position.get(one, 0) for one in side] for side in written], np.min_scalar_type(len(alleles))
    )

    size, half_missing = len(markers), 0
    calls, multiallelic = np.empty((size, len(samples)), np.int8), np.empty(size, bool)
    counted, other = np.empty((2, size), dtype=object)
    for block in blocks(size, len(samples)):
        first, second = (codes[side][halves[side][:, block]] for side in (0, 1))
        calls[block], counted[block], other[block], multiallelic[block] = _count_alleles(
            first, second, alleles
        )
        half_missing += int(((first == 0) != (second == 0)).sum())
    study = plink_study(
        samples, ArrayGenotypes(calls), replace(markers, counted=counted, other=other), *sources
    )
    return finished(study.noting(*call_notes(half_missing)), sources[0].name, multiallelic)


def _count_alleles(first: np.ndarray, second: np.ndarray, alleles: np.ndarray) -> tuple[np.ndarray, ...]:
    """Copies of the allele that sorts last, from (subjects, markers) positions in `alleles`; 0 is none.

    Returns the calls as (markers, subjects), the counted and other alleles, and which markers have a third.
    """
    called = (first > 0) & (second > 0)
    high = np.where(called, np.maximum(first, second), 0).max(axis=0)
    low = np.minimum(np.where(called, np.minimum(first, second), len(alleles)).min(axis=0), high)
    third = (called & (((first != low) & (first != high)) | ((second != low) & (second != high)))).any(axis=0)
    calls = np.where(called, (first == high).astype(np.int8) + (second == high), np.int8(MISSING))
    return calls.T, alleles[high], alleles[np.where(low < high, low, 0)], third
