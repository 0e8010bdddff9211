"""R/qtl's tables: chromosomes and positions under the marker names, or all of it rotated."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from pyfut.readers.combined import TableRules, read_combined
from pyfut.readers.grid import Grid
from pyfut.readers.headers import with_header
from pyfut.readers.maps import mapped
from pyfut.readers.names import matching
from pyfut.readers.table import labelled
from pyfut.readers.turning import turned
from pyfut.readers.words import Words
from pyfut.study import Markers, Study
from pyfut.study.sex import FEMALE, MALE

_CHROMOSOME = re.compile(
    r"(?!allele)([a-z]{0,10}[ _.]?)(\d{1,3}[a-z]{0,2}([._]\d)?|[xy]|[ivx]+|un)", re.IGNORECASE
)
_SAMPLED_MARKERS = 200


def read_cross(grid: Grid, header: int | None, rules: TableRules) -> Study | None:
    """None unless the text is in one of the layouts csv, csvr, csvs and csvsr."""
    top = grid.top
    rows = top[header or 0 :]
    is_upright = header is not None and len(rows) > 3 and len(rows[0]) == len(rows[1]) == len(rows[2])
    if is_upright and (found := _find_map(rows[0], rows[1], rows[2], rows[3][-_SAMPLED_MARKERS:])):
        return _study(
            read_combined(with_header(grid, header or 0, skip=found[1]), rules, found[0]), grid.name
        )
    if not any(top[0][3:]) or top[0][1] or any(len(row) != len(top[0]) or not row[0] for row in top):
        return None
    table = labelled(grid, ["field"] * len(top[0]))
    names = table.text(0)
    if not (found := _find_map(names, table.text(1), table.text(2), table.labels(3)[-_SAMPLED_MARKERS:])):
        return None
    return _study(read_combined(turned(table, names, 1 + found[1]), rules, found[0]), grid.name)


def _find_map(names: Any, chromosomes: Any, places: Any, calls: Any) -> tuple[Markers, int] | None:
    """The markers, and whether their map takes one row or two. It is blank under the phenotypes."""
    first = next((at for at, label in enumerate(chromosomes) if label), 0)
    if not first or not matching(_CHROMOSOME, labels := set(chromosomes[first:])).all():
        return None
    positions = Words.of(places[first:]).numbers
    has_positions = not any(places[:first]) and not np.isnan(positions).any()
    in_letters = np.isnan(Words.of(calls[first - len(names) :]).numbers).mean() > 0.9
    # The row could be a first subject who lacks the traits.
    if not (has_positions and (in_letters or positions.max() > 3)) and (
        not in_letters or labels <= set("XYIVxyiv")
    ):
        return None
    return mapped(
        names[first:], chromosomes[first:], positions if has_positions else np.nan
    ), 1 + has_positions


def _study(study: Study, name: str) -> Study:
    return with_cross(study).noting(f"{name}: read the genetic map from R/qtl's layout.")


def with_cross(study: Study) -> Study:
    """The study with the kind of cross that its autosomes show. Inbred lines are taken as selfed."""
    rows = np.flatnonzero(study.markers.chromosomes != "X")
    calls = study.genotypes.read(rows[:: 1 + len(rows) // _SAMPLED_MARKERS])
    counts = np.stack([(calls == copies).sum(axis=1) for copies in range(3)])
    if not (total := counts.sum()):
        return study
    heterozygous, rarer_homozygote = counts[1].sum() / total, counts[::2].min(axis=0).sum() / total
    return replace(study, cross="riself" if heterozygous < 0.2 else "bc" if rarer_homozygote < 0.02 else "f2")


def with_cross_sexes(study: Study) -> Study:
    """In a cross, a sex column of 0 and 1 is in R/qtl's code, where 0 is female."""
    for name, column in study.phenotypes.items() if study.cross and study.sex is None else ():
        if str(name).casefold() == "sex" and column.dtype == float and {0} <= set(column.dropna()) <= {0, 1}:
            return replace(study, sex=column.map({0: FEMALE, 1: MALE}).to_numpy(float))
    return study
