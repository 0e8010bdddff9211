"""What PLINK's formats share: the six columns that describe a subject, and the list of variants."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import FileError, counted
from pyfut.readers.columns import plain_sex, read_phenotypes
from pyfut.readers.grid import read_grid
from pyfut.readers.subjects import find_subjects
from pyfut.readers.table import Table, labelled
from pyfut.readers.variants import described
from pyfut.readers.words import MissingCodes
from pyfut.study import Genotypes, Markers, Study

FAM_COLUMNS = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]
_BIM_COLUMNS = ["CHROM", "ID", "CM", "POS", "ALT", "REF"]
_TYPES = {"CHROM": object, "ID": object, "CM": float, "POS": float, "ALT": object, "REF": object}


def read_fam(path: Path, missing: MissingCodes) -> Table:
    grid = read_grid(path, missing, separator=" ")
    width = max(5, int(grid.lengths[0]))
    grid.require_width(width, "a .fam file has")
    # GEMMA and others put further phenotypes after the sixth column.
    return labelled(grid, [*FAM_COLUMNS, *(f"PHENO{number}" for number in range(2, width - 4))][:width])


def plink_study(samples: Table, genotypes: Genotypes, markers: Markers, *sources: Path) -> Study:
    """A study whose subjects, sex and phenotypes follow PLINK's conventions."""
    subjects = find_subjects(samples)
    if subjects is None:
        raise FileError(f"{samples.name} has no IID column. Write it again with PLINK.")
    kept = [at for at, name in enumerate(samples.columns) if name not in ("PAT", "MAT", "SID")]
    read = read_phenotypes(samples, [at for at in kept if at not in subjects.columns], plink=True)
    columns, notes = {}, []
    for name, column in read.frame.items():
        if name == "SEX":
            sex = plain_sex(pd.DataFrame({"sex": column.where(column.isin([1, 2, *"12MFmf"]))}))
            if sex is not None:
                columns["sex"] = pd.Series(sex)
            continue
        values = set(column.dropna().unique())
        if values <= {0}:
            continue
        if {0, 2} <= values <= {0, 1, 2}:
            zeros = counted(int((column == 0).sum()), "subject")
            notes.append(f"{samples.name}: {name} is PLINK's 1/2 status, so 0 is missing ({zeros}).")
            column = column.where(column != 0)
        columns[str(name)] = column
    if columns.keys() - {"sex"}:
        notes += read.notes
    frame = pd.DataFrame(columns, index=read.frame.index)
    sex = columns["sex"].to_numpy() if "sex" in columns else None
    study = Study(genotypes, markers, frame, subjects.ids, subjects.families, sex, sources=sources).noting(
        *notes
    )
    if len(parents := [at for at, name in enumerate(samples.columns) if name in ("PAT", "MAT")]) == 2:
        study = replace(study, parents=np.column_stack([samples.text(at) for at in parents]))
    return replace(study, faults={name: fault for name, fault in read.faults.items() if name in columns})


def read_variants(path: Path, columns: list[str] | None = None, skip: int = 0) -> Markers:
    """Read a .bim or .map file, or a .pvar file given its columns. ALT, which is PLINK 1's A1, is counted."""
    options: dict[str, Any] = {
        "sep": r"\s+",
        "header": None,
        "skiprows": skip,
        "na_filter": False,
        "quoting": 3,
    }
    try:
        if columns is None:
            width = pd.read_csv(path, nrows=1, **options).shape[1]
            is_map = path.suffix.lower() == ".map"
            columns = _BIM_COLUMNS[:4] if is_map else _BIM_COLUMNS
            if width == len(columns) - 1:
                columns = [name for name in columns if name != "CM"]
            elif width != len(columns):
                raise ValueError(f"its first line has {width} fields, not {len(columns)}")
        types = {at: _TYPES[name] for at, name in enumerate(columns) if name in _TYPES}
        if skip:
            options |= {"usecols": list(types), "sep": "\t" if "INFO" in columns else r"\s+"}
        frame = pd.read_csv(path, dtype=types, low_memory=False, **options).rename(
            columns=dict(enumerate(columns))
        )
        if "REF" in frame and (cut := frame["REF"].to_numpy() == "").any():
            raise ValueError(f"line {np.argmax(cut) + skip + 1} is incomplete")
    except pd.errors.EmptyDataError:
        raise FileError(f"{path.name} lists no markers. Write it again with PLINK.") from None
    except (ValueError, OSError) as error:
        raise FileError(
            f"Cannot read {path.name}: {str(error).strip()}. Write it again with PLINK."
        ) from None
    unknown = np.full(len(frame), "", dtype=object)
    alleles = frame.get("ALT", unknown), frame.get("REF", unknown)
    return described(
        frame["ID"], alleles, frame["CHROM"], frame["POS"], frame.get("CM", np.zeros(len(frame)))
    )
