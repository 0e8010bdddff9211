"""The genotype formats, and which of them a file belongs to."""

import os
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from pyfut.files import PathLike
from pyfut.readers.formats import qtl_programs
from pyfut.readers.formats.bed import read_bed
from pyfut.readers.formats.bgen import read_bgen
from pyfut.readers.formats.ped import read_ped, read_tped
from pyfut.readers.formats.pgen import read_pgen
from pyfut.readers.formats.qtl2 import read_qtl2
from pyfut.readers.formats.vcf import read_vcf
from pyfut.readers.formats.vcf_records import is_vcf
from pyfut.readers.paths import beside, companion, locate
from pyfut.readers.words import MissingCodes
from pyfut.study import Study


class Format(NamedTuple):
    """A kind of genotype file.

    Attributes:
        endings: Of the file with the calls.
        companions: The endings of the other files of a set. A set can be named by any, or by its prefix.
        recognises: Whether a file of another name starts as this format does.
    """

    read: Callable[[Path, MissingCodes], Study]
    endings: tuple[str, ...]
    companions: tuple[str, ...] = ()
    recognises: Callable[[Path], bool] = lambda _: False


FORMATS = (
    Format(read_bed, (".bed",), (".bim", ".fam")),
    Format(read_pgen, (".pgen",), (".pvar", ".psam")),
    Format(read_bgen, (".bgen",), (".sample",)),
    Format(read_ped, (".ped",), (".map",)),
    Format(read_tped, (".tped",), (".tfam",)),
    Format(read_qtl2, (".yaml", ".yml", ".json")),
    Format(qtl_programs.read_mapmaker, (), recognises=qtl_programs.is_mapmaker),
    Format(qtl_programs.read_cartographer, (".cro",)),
    Format(qtl_programs.read_gary, (), recognises=qtl_programs.is_gary),
    Format(qtl_programs.read_qtab, (".qtab",)),
    Format(lambda path, _: read_vcf(path), (".vcf", ".vcf.gz", ".bcf"), recognises=is_vcf),
)
SET_ENDINGS = tuple(ending for one in FORMATS if one.companions for ending in (*one.endings, *one.companions))


def locate_genotypes(given: PathLike) -> tuple[Path, str]:
    """As `locate`, but a set's prefix or any of its files leads to the file with the calls."""
    path = Path(given).expanduser()
    if not os.path.isfile(path):
        return locate(beside(str(path), tuple(one.endings[0] for one in FORMATS if one.companions)) or path)
    for one in FORMATS:
        if path.suffix.lower() in one.companions:
            return companion(path, *one.endings).absolute(), ""
    return locate(path)


def format_of(path: Path) -> Format | None:
    """None stands for a table."""
    named = (one for one in FORMATS if path.name.lower().endswith(one.endings))
    return next(chain(named, (one for one in FORMATS if one.recognises(path))), None)
