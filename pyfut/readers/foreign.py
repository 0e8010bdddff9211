"""Layouts that are known but not read, each refused by its name."""

import re

from pyfut.errors import FileError
from pyfut.readers.grid import Grid

_TO_VCF = "Convert it to VCF or PLINK's files."
_TO_TABLE = "Save it as a table with a header, and a row for each subject."
_BY_ENDING = {
    r"gen|impute2?": "in Oxford's .gen layout. Convert it with plink2 --gen --make-pgen.",
    r"haps?|legend": "in the .haps layout of phased haplotypes. Convert it with plink2 --haps --make-pgen.",
    r"lgen": "PLINK's .lgen, with one row per call. Convert it with plink --lfile --make-bed.",
    r"r?list": "PLINK's list of the subjects with each genotype. Give the .bed that it came from.",
    r"m?l?dose|mlprob|mlgeno": f"in MaCH's dosage layout. {_TO_VCF}",
    r"eigenstratgeno|snp|ind": "part of an EIGENSTRAT set. Convert it to PLINK's files with convertf.",
    r"loc|qua": f"in the layout of MapQTL and JoinMap. {_TO_TABLE}",
    r"str|stru|strct_in": f"in STRUCTURE's layout. {_TO_VCF}",
    r"gds": "a GDS file. Export it as VCF or PLINK's files.",
    r"rds|rda|rdata": "one of R's own files. Load it in R and pass the object, or save it as CSV.",
    r"sav|dta|sas7bdat|parquet|feather|h5|hdf5|npy|npz": "binary data. Load it and pass the table or array.",
    r"zip|tar|tgz|7z|zst": "an archive. Unpack it, and give the genotype file, or R/qtl2's control file.",
}
_CALL = r"(allele ?[12]\b.*|genotype|call|gt)"
# Each is looked for in the first rows, written with a tab between fields.
_BY_START = {
    r"\A[^\t\n]+\t[ACGT]+\t[ACGT]+(\t([\d.]+|NA)){6}.*\n[^\t\n]+\t[ACGT]+\t[ACGT]+\t": (
        "in BIMBAM's layout, with markers in rows and no IDs. Add a header: marker, a1, a2, and the IDs."
    ),
    r"\A\d+\n\d+\nIND\t": f"in BIMBAM's layout of genotypes. {_TO_VCF}",
    r"\A(P\tFID.*\n)?I\tI?ID\t([^\t]+)\t\2\t": f"in Beagle 3's layout. {_TO_VCF}",
    r"\A([^\t\n]+\t){2,3}\d+\t[ACGT]+\t[ACGT]+(\t[\d.]+){9}": _BY_ENDING["gen|impute2?"],
    rf"^(?=(.*\t)?(snp|marker|rs|assay)[ _]?(name|id)?\t)(?=(.*\t)?(sample|subject|i?id)[ _]?(name|id)?\t)"
    rf"(?=(.*\t)?{_CALL}(\t|$))": (
        "a report with one row per call, such as Illumina's final report. Export it as a matrix, or convert "
        "it with plink --lfile."
    ),
    r"^rsid\tchromosome\tposition\t(genotype|allele1|result)|\A(rs|i)\d+\t\w+\t\d+\t[ACGTDI-]{1,2}$": (
        "one person's raw data, as 23andMe and others export it. Convert with plink --23file, and merge."
    ),
    r"^pop\t*\n.*,.*\d{4}": f"in GENEPOP's layout. {_TO_VCF}",
    r"\A(<[?!]|<html|<table|[{\[]\t?[\"{\[\n])": f"a web page, XML or JSON, and not a table. {_TO_TABLE}",
    r"\A>\S+.*\n[ACGTN-]{20}": f"a FASTA file of sequences. {_TO_VCF}",
    r"\A[0129]{12,}\n[0129]{12,}$": "in EIGENSTRAT's layout. Convert it to PLINK's files with convertf.",
}
_LOOKED_AT_ROWS, _LOOKED_AT_FIELDS = 30, 20


def refuse_by_ending(name: str) -> None:
    for ending, what in _BY_ENDING.items():
        if re.search(rf"\.({ending})(\.(gz|bz2|xz))?$", name, re.IGNORECASE):
            raise FileError(f"{name} is {what}")


def refuse_by_start(grid: Grid) -> None:
    start = "\n".join("\t".join(row[:_LOOKED_AT_FIELDS]) for row in grid.top[:_LOOKED_AT_ROWS])
    for pattern, what in _BY_START.items():
        if re.search(pattern, start, re.IGNORECASE | re.MULTILINE):
            raise FileError(f"{grid.name} is {what}")
