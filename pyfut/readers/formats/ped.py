"""PLINK's text pair, .ped and .map."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pyfut.readers.codings import call_notes, count_alleles
from pyfut.readers.formats.plink import FAM_COLUMNS, plink_study, read_variants
from pyfut.readers.grid import read_grid
from pyfut.readers.paths import companion
from pyfut.readers.table import labelled
from pyfut.readers.variants import finished
from pyfut.readers.words import MissingCodes
from pyfut.study import ArrayGenotypes, Study, blocks

_UNCALLED = {"0", "N", ".", "-9", "NA", "?"}


def read_ped(path: Path, missing: MissingCodes) -> Study:
    map_path = companion(path, ".map")
    markers, grid = read_variants(map_path), read_grid(path, missing, separator=" ")
    lead, size = len(FAM_COLUMNS), len(markers)
    cells = grid.cells[:, lead:]
    used = np.zeros(len(grid.words.text), bool)
    for block in blocks(len(cells), cells.shape[1]):
        used[cells[block]] = True
    words = [word.upper() for word in grid.words.text[used]]
    compound = grid.lengths[0] == lead + size and all(len(word) == 2 for word in words if word)
    grid.require_width(lead + (size if compound else 2 * size), f"the markers of {map_path.name} need")

    halves = [[word[0] for word in words], [word[1] for word in words]] if compound else [words, words]
    uncalled = _UNCALLED | {code.upper() for code in missing or ()}
    # "-" is a deletion beside a base, and a missing call where it only ever comes in pairs.
    if "-" in halves[0] + halves[1]:
        dash = np.zeros((2, len(used)), bool)
        dash[:, used] = np.array(halves) == "-"
        pairs = (cells, cells) if compound else (cells[:, ::2], cells[:, 1::2])
        if (dash[0][pairs[0]] == dash[1][pairs[1]]).all():
            uncalled.add("-")
    alleles = np.array(["", *sorted(set(halves[0] + halves[1]) - uncalled)], dtype=object)
    position = {allele: at for at, allele in enumerate(alleles)}
    codes = np.zeros((2, len(used)), np.min_scalar_type(len(alleles)))
    codes[:, used] = [[position.get(allele, 0) for allele in half] for half in halves]

    calls, multiallelic = np.empty((size, len(cells)), np.int8), np.empty(size, bool)
    counted, other = np.empty((2, size), dtype=object)
    half_missing = 0
    for block in blocks(size, len(cells)):
        first, second = (codes[k][(cells if compound else cells[:, k::2])[:, block]] for k in (0, 1))
        calls[block], counted[block], other[block], multiallelic[block] = count_alleles(
            first, second, alleles
        )
        half_missing += int(((first == 0) != (second == 0)).sum())
    samples = labelled(replace(grid, cells=grid.cells[:, :lead]), FAM_COLUMNS)
    study = plink_study(
        samples, ArrayGenotypes(calls), replace(markers, counted=counted, other=other), path, map_path
    )
    return finished(study.noting(*call_notes(half_missing)), path.name, multiallelic)
