"""The options of reading a study."""

import os
from collections.abc import Iterable
from numbers import Real

from pyfut.options.declaration import Options, option
from pyfut.options.kinds import TEXT, Kind, Names, Numbers, Values, of_type, real

_TABLES = of_type(Iterable | os.PathLike, "a file name or a table", "FILES")
_MARKERS = of_type(Iterable | os.PathLike, "names, patterns or a list file", "NAMES", may_name_file=True)
_SUBJECTS = of_type(
    Iterable | os.PathLike | Real, "IDs, a list file or a mask", "NAMES", may_name_file=True, is_private=True
)
_LABELS = of_type(Iterable, "a list of labels", None, is_private=True)


class Source(Options, kw_only=False):
    data: object = option(
        Kind(lambda _, data: data, None),
        'a study, a genotype file, a table (text, spreadsheet or DataFrame; "book.xlsx#name" picks a sheet), '
        "a list of such files of the same subjects, or an array of subjects by markers",
        recorded=False,
    )


class Reading(Source, section="data"):
    pheno: Names | Values | None = option(_TABLES, "tables of traits and covariates, joined by ID")
    map: Names | Values | None = option(
        _TABLES._replace(word="FILE"),
        "marker positions: a .map or .bim, or a table of marker, chr, and bp or cM",
    )
    id_column: str | None = option(TEXT, "the column of subject IDs, in each table that has it")
    missing: Names | Numbers | None = option(
        of_type(Iterable | Real, "one code or several", "NAMES"),
        "further codes for a missing value, such as 999; -9 is then a measurement unless the file is PLINK's",
    )
    genotype_coding: Names | None = option(
        of_type(Iterable, "a coding or three labels", "NAMES"),
        "settles a table's coding: 0/1/2, 1/2/3, -1/0/1, 0/1, 1/2, 0/0.5/1, dosage, or three labels",
    )
    subjects: Names | Values | None = option(
        _SUBJECTS, "the subjects to keep: IDs, a file of them, or a mask"
    )
    exclude_subjects: Names | Values | None = option(_SUBJECTS, "subjects to leave out, likewise")
    max_subject_missing: float | None = option(
        real(0, 1), "drop subjects with a larger share of missing calls"
    )
    marker_names: Iterable[str] | None = option(
        _LABELS, "names for an array's columns: snp1, snp2... if none"
    )
    ids: Iterable[str] | None = option(_LABELS, "subject IDs for an array's rows")


class Selection(Options, section="markers"):
    markers: Names | None = option(_MARKERS, "names, patterns such as 'rs*', or a file of names; else all")
    exclude: Names | None = option(_MARKERS, "markers to leave out, given in the same ways")
    region: int | Names | None = option(
        of_type(Iterable | Real, "a chromosome or a range on one", "REGIONS"),
        "such as 6, 6:25000000-34000000, 6:25-34Mb or 6:10-40cM, ends included",
    )
    min_maf: float | None = option(real(0, 0.5), "drop markers whose minor allele is rarer than this")
    min_info: float | None = option(real(0, 1), "drop imputed markers of a lower quality, MaCH's r-squared")


class ReadOptions(Reading, Selection, section="markers"):
    max_missing: float | None = option(
        real(0, 1), "drop markers with a larger share of missing calls", inherited=True
    )
