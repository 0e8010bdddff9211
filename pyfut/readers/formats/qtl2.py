"""R/qtl2's control file, in YAML or JSON, and the tables that it names."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import FileError, listing
from pyfut.readers.codings import CROSS, PARTIAL, Coding
from pyfut.readers.columns import columns_note, plain_sex, read_phenotypes
from pyfut.readers.combined import TableRules, read_combined
from pyfut.readers.contents import read_utf8
from pyfut.readers.grid import Grid
from pyfut.readers.headers import with_header
from pyfut.readers.maps import mapped, positions
from pyfut.readers.paths import locate
from pyfut.readers.subjects import SubjectIds, match
from pyfut.readers.table import Table
from pyfut.readers.turning import turned
from pyfut.readers.variants import finished
from pyfut.readers.words import MissingCodes
from pyfut.study import MISSING, ArrayGenotypes, Markers, Study

_CROSSES = {
    "f2": "f2",
    "bc": "bc",
    "riself": "riself",
    "risib": "risib",
    "dh": "dh",
    "haploid": "dh",
    "ail": None,
}
_SEXES = {"f": "female", "0": "female", "m": "male", "1": "male"}


class _Control:
    """What a control file says, with every value as text, and the files that were read by it."""

    def __init__(self, path: Path, missing: MissingCodes) -> None:
        import yaml

        try:
            self.says: Any = yaml.load(read_utf8(path).decode().replace("\t", " "), yaml.BaseLoader)
        except yaml.YAMLError as error:
            raise FileError(
                f"{path.name} is not valid YAML or JSON: {' '.join(str(error).split())}"
            ) from None
        if not isinstance(self.says, dict) or not {"crosstype", "geno"} <= self.says.keys():
            raise FileError(
                f"{path.name} is no R/qtl2 control file, which names a crosstype and a geno file."
            )
        self.sources, codes = [path], [code for code in self.listed("na.strings") if code not in ("-", "NA")]
        self._missing = (*(missing or ()), *codes) if codes else missing

    def listed(self, key: str) -> list[str]:
        value = self.says.get(key, [])
        return list(map(str, value)) if isinstance(value, list) else [str(value)]

    def mapping(self, key: str) -> dict[str, str]:
        value = self.says.get(key)
        return {name: str(code) for name, code in value.items()} if isinstance(value, dict) else {}

    def tables(self, key: str) -> list[Table]:
        """Each with its IDs, or its markers' names, in the first column."""
        is_turned = "".join(self.listed(f"{key}_transposed")).casefold() in ("true", "yes")
        return [self.table(name, is_turned) for name in self.listed(key)]

    def table(self, name: str, is_turned: bool = False) -> Table:
        self.sources.append(path := locate(self.sources[0].parent / name)[0])
        comment = re.escape("".join(self.listed("comment.char")) or "#")
        text = re.sub(rf"(?m)^{comment}.*", "", read_utf8(path).decode())
        table = with_header(Grid(path.name, text.encode(), self._missing), 0)
        if is_turned:
            return turned(table, table.text(0), 1, with_ids=True)
        return replace(table, columns=np.append(np.array(["ID"], object), table.columns[1:]))


def read_qtl2(path: Path, missing: MissingCodes) -> Study:
    control = _Control(path, missing)
    if (kind := "".join(control.listed("crosstype"))) not in _CROSSES:
        raise FileError(
            f"{path.name} describes a cross of type {kind}, and only those of two founders are read "
            f"({listing(_CROSSES, 10)}). Export the SNP calls as a table, VCF or PLINK's files."
        )
    rules = TableRules(coding=_coding(control, kind))
    parts = [
        read_combined(table, rules, Markers.unmapped(table.columns[1:])) for table in control.tables("geno")
    ]
    for part in parts:
        for message in part.table.faulty.values() if part.table else ():
            raise FileError(
                f"{message.partition(' Correct')[0]} Correct it, or the genotypes of {path.name}."
            )
    # A subject may be in any of the files.
    subjects = SubjectIds(pd.unique(np.concatenate([np.asarray(part.ids) for part in parts])))
    calls = []
    for name, part in zip(control.listed("geno"), parts, strict=True):
        if part.has_repeats:
            raise FileError(f"{name} has several rows for one ID. Keep one row for each subject.")
        rows = pd.Index(part.ids).get_indexer(subjects.ids)
        calls.append(
            np.where(rows < 0, np.int8(MISSING), part.genotypes.read(np.arange(part.n_markers))[:, rows])
        )
    markers = _markers(control, np.concatenate([part.markers.names for part in parts]), rules.coding)
    nothing = pd.DataFrame(index=pd.RangeIndex(len(subjects.ids)))
    study = Study(
        ArrayGenotypes(np.ascontiguousarray(np.vstack(calls))),
        markers,
        nothing,
        subjects.ids,
        cross=_CROSSES[kind],
    )
    study = _with_phenotypes(study, subjects, control)
    return finished(replace(study, sources=tuple(control.sources)), path.name)


def _coding(control: _Control, kind: str) -> Coding:
    """R/qtl2 numbers the genotypes from 1, and a line's second genotype is the other homozygote."""
    codes = control.mapping("genotypes") or {code: code for code in "12345"}
    # Lines may also have been given the codes of an intercross.
    has_three = kind in ("f2", "bc", "ail") or "3" in control.mapping("genotypes").values()
    calls = {"1": 0, "2": 1 if has_three else 2, "3": 2, "4": PARTIAL, "5": PARTIAL}
    first, second, *_ = *control.listed("alleles"), "A", "B"
    labels = {label: calls.get(code, MISSING) for label, code in codes.items()}
    if not control.mapping("genotypes"):
        labels = CROSS.labels | labels
    return replace(CROSS, name=listing(labels), labels=labels, alleles=(second, first))


def _markers(control: _Control, names: np.ndarray, coding: Any) -> Markers:
    """The genetic map is in centimorgans, and the physical one in megabases."""
    places = pd.DataFrame({"chr": "", "gmap": np.nan, "pmap": np.nan}, index=pd.Index(names, dtype=object))
    for key in ("pmap", "gmap"):
        for table in control.tables(key):
            if len(table.columns) < 3:
                raise FileError(f"{table.name} needs three columns: marker, chromosome and position.")
            rows = pd.Series(range(len(table)), table.text(0)).groupby(level=0).first().reindex(names)
            found, at = rows.notna().to_numpy(), rows.dropna().to_numpy(int)
            places.loc[found, "chr"] = table.text(1)[at]
            places.loc[found, key] = positions(table.take_columns(slice(2, 3)), ".*")[at]
    chromosomes = places["chr"].where(~places["chr"].isin(control.listed("x_chr")), "X")
    markers = mapped(names, chromosomes, places["gmap"], np.rint(1e6 * places["pmap"]))
    counted, other = (np.full(len(names), allele, dtype=object) for allele in coding.alleles)
    return replace(markers, counted=counted, other=other)


def _with_phenotypes(study: Study, subjects: SubjectIds, control: _Control) -> Study:
    """The traits and covariates, with sex in words, and the direction of the cross as R/qtl's pgm."""
    frames, faults, notes = [], dict[str, str](), []
    sex, direction = control.mapping("sex"), control.mapping("cross_info")
    if isinstance(named := control.says.get("cross_info"), str) and named:
        direction = {"file": named}
    tables = [*control.tables("pheno"), *control.tables("covar")]
    for about in (sex, direction):
        if "file" in about:
            tables.append(control.table(about["file"]))
            about["covar"] = tables[-1].columns[min(1, len(tables[-1].columns) - 1)]
    for table in tables:
        rows, liberty = match(subjects, SubjectIds.checked(table.text(0), None, table.place), table.name)
        read = read_phenotypes(table, range(1, len(table.columns)))
        for name, about in (("sex", sex), ("pgm", direction)):
            if about.get("covar") in read.frame:
                codes = pd.Series(table.text(list(table.columns).index(about["covar"])))
                is_coded, is_known = about.keys() - {"covar", "file"}, read.frame[about["covar"]].notna()
                codes = codes.map(about) if is_coded else codes.where(is_known)
                read.frame[name] = pd.Categorical(codes.map(_sex) if name == "sex" else codes)
        frames.append(read.frame.reindex(rows).reset_index(drop=True))
        faults |= read.faults
        notes += [f"{table.name}: {columns_note(read.frame)}.", liberty, *read.notes]
    phenotypes = pd.concat([study.phenotypes, *frames], axis=1)
    phenotypes = phenotypes.loc[:, ~phenotypes.columns.duplicated(keep="last")]
    return replace(study, phenotypes=phenotypes, faults=faults, sex=plain_sex(phenotypes)).noting(*notes)


def _sex(code: object) -> str | None:
    """R/qtl2 goes by the first letter."""
    return _SEXES.get(str(code)[:1].casefold())
