"""A table of marker positions."""

from dataclasses import replace

import numpy as np

from pyfut.errors import InputError, listing
from pyfut.readers.columns import read_phenotypes
from pyfut.readers.table import Table, spelt
from pyfut.readers.variants import chromosome_names
from pyfut.study import Markers

MARKER_COLUMN = r"(marker|snp|locus|variant)s?([ _.]?(name|id))?|rs#?|rs_?id|<marker>"
CHROMOSOME_COLUMN = r"#?(chr|chrom|chromosome|lg|linkage[ _.]?group)"
_ANY_NAME_COLUMN = rf"{MARKER_COLUMN}|name|id||Unnamed: 0"
_BASE_PAIRS = r"(.*[ _.(])?bp\)?|base[ _.]?pairs?"
_CENTIMORGANS = r"(.*[ _.(])?cm\)?|centimorgans?|\(c\)m"
_MEGABASES = r"(.*[ _.(])?mbp?\)?"
_UNLABELLED = r"pos|position"
MAP_COLUMNS = "|".join(
    (_ANY_NAME_COLUMN, CHROMOSOME_COLUMN, _BASE_PAIRS, _CENTIMORGANS, _MEGABASES, _UNLABELLED)
)


def read_map(table: Table) -> Markers:
    name, chromosome = table.find(_ANY_NAME_COLUMN), table.find(CHROMOSOME_COLUMN)
    if chromosome is None or (name is None and table.frame is None):
        raise InputError(
            f"{table.name} needs columns named marker and chr, and bp or cM; it has {listing(table.columns)}."
        )
    base_pairs, centimorgans = positions(table, _BASE_PAIRS), positions(table, _CENTIMORGANS)
    if np.isnan(base_pairs).all():
        base_pairs = np.rint(1e6 * positions(table, _MEGABASES))
    # R/qtl calls centimorgans "pos", and others base pairs; no chromosome is 1,000 cM long.
    unlabelled = positions(table, _UNLABELLED)
    if (unlabelled > 1000).any() and np.isnan(base_pairs).all():
        base_pairs = unlabelled
    elif not (unlabelled > 1000).any() and np.isnan(centimorgans).all():
        centimorgans = unlabelled
    names = table.text(name) if name is not None else spelt(table.frame.index)  # type: ignore[union-attr]
    return mapped(
        names,
        (table.text if chromosome in table.measured else table.labels)(chromosome),
        centimorgans,
        base_pairs,
    )


def positions(table: Table, pattern: str) -> np.ndarray:
    """The numbers in the first column of such a name, or NaN if there is none."""
    if (at := table.find(pattern)) is None:
        return np.full(len(table), np.nan)
    read = read_phenotypes(table, [at])
    if read.faults or read.frame.dtypes.iloc[0].kind != "f":
        raise InputError(
            next(iter(read.faults.values()), f"{table.name}: {table.columns[at]!r} is not numeric.")
        )
    return read.frame.iloc[:, 0].to_numpy()


def mapped(
    names: object, chromosomes: object, centimorgans: object = np.nan, base_pairs: object = np.nan
) -> Markers:
    markers = Markers.unmapped(np.asarray(names, dtype=object))
    return replace(
        markers,
        chromosomes=chromosome_names(np.asarray(chromosomes, dtype=object)),
        centimorgans=np.full(len(markers), centimorgans, float),
        base_pairs=np.full(len(markers), base_pairs, float),
    )
