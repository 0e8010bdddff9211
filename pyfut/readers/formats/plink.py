"""What PLINK's formats share: the six columns that describe a subject, and the list of variants."""

import io
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import FileError, InputError, counted
from pyfut.readers.columns import plain_sex, read_phenotypes
from pyfut.readers.contents import read_bytes
from pyfut.readers.grid import read_grid
from pyfut.readers.headers import with_header
from pyfut.readers.subjects import ID_NAME, find_subjects
from pyfut.readers.table import Table, labelled
from pyfut.readers.variants import described
from pyfut.readers.words import MissingCodes
from pyfut.study import Genotypes, Markers, Study

FAM_COLUMNS = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]
_BIM_COLUMNS = ["CHROM", "ID", "CM", "POS", "ALT", "REF"]
_COMMENT = re.compile(rb"^[ \t]*#.*", re.MULTILINE)
# Recombination runs at 0.1 cM per megabase or more, and no chromosome is 10 morgans long.
_LEAST_CENTIMORGANS_PER_BASE, _MOST_MORGANS = 5e-8, 10
_TYPES = {"ID": object, "CM": float, "POS": float} | dict.fromkeys(("CHROM", "ALT", "REF"), str)


def read_fam(path: Path, missing: MissingCodes) -> Table:
    """PLINK 2 allows a header, and other programs write one too."""
    grid = read_grid(path, missing, separator=" ")
    start = next((row for row, fields in enumerate(grid.top) if not fields[0].startswith("#")), len(grid.top))
    if start and grid.top[start - 1][0] in ("#FID", "#IID"):
        return with_header(grid, start - 1)
    start += start < len(grid.top) and any(map(ID_NAME.fullmatch, grid.top[start][1:2]))
    width = max(5, len(grid.top[min(start, len(grid.top) - 1)]))
    # GEMMA and others put further phenotypes after the sixth column.
    names = [*FAM_COLUMNS, *(f"PHENO{number}" for number in range(2, width - 4))][:width]
    return labelled(grid, names, start, "a .fam file has", as_text=True)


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
    markers, on_map = with_genetic_map(markers, "The map")
    study = Study(genotypes, markers, frame, subjects.ids, subjects.families, sex, sources=sources).noting(
        *notes, on_map
    )
    if len(parents := [at for at, name in enumerate(samples.columns) if name in ("PAT", "MAT")]) == 2:
        study = replace(study, parents=np.column_stack([samples.text(at) for at in parents]))
    return replace(study, faults={name: fault for name, fault in read.faults.items() if name in columns})


def read_variants(path: Path, columns: list[str] | None = None, skip: int = 0, sep: str = r"\s+") -> Markers:
    """Read a .bim or .map file, or a .pvar file given its columns. ALT, which is PLINK 1's A1, is counted."""
    options: dict[str, Any] = {"sep": sep, "header": None, "skiprows": skip, "na_filter": False, "quoting": 3}
    try:
        source: Any = path
        if columns is None:
            source = io.BytesIO(_COMMENT.sub(b"", data) if b"#" in (data := read_bytes(path)) else data)
            width = pd.read_csv(source, nrows=1, **options).shape[1]
            source.seek(0)
            is_map = path.suffix.lower() == ".map"
            columns = _BIM_COLUMNS[:4] if is_map else _BIM_COLUMNS
            if width == len(columns) - 1:
                columns = [name for name in columns if name != "CM"]
            elif width != len(columns):
                raise ValueError(f"its first line has {width} fields, not {len(columns)}")
        types = {at: _TYPES[name] for at, name in enumerate(columns) if name in _TYPES}
        if skip:
            options["usecols"] = list(types)
        frame = pd.read_csv(source, dtype=types, low_memory=False, **options).rename(
            columns=dict(enumerate(columns))
        )
        if "REF" in frame and (cut := frame["REF"].eq("").to_numpy()).any():
            raise ValueError(f"line {np.argmax(cut) + skip + 1} is incomplete")
    except pd.errors.EmptyDataError:
        raise FileError(f"{path.name} lists no markers. Write it again with PLINK.") from None
    except InputError:
        raise
    except (ValueError, OSError) as error:
        raise FileError(
            f"Cannot read {path.name}: {str(error).strip()}. Write it again with PLINK."
        ) from None
    return plink_markers(frame)


def plink_markers(columns: Any) -> Markers:
    """From columns with PLINK 2's names. A negative position is kept, for `without_excluded` to find."""
    unknown, base_pairs = np.full(len(columns["ID"]), "", dtype=object), np.asarray(columns["POS"])
    alleles = columns.get("ALT", unknown), columns.get("REF", unknown)
    markers = described(
        columns["ID"], alleles, columns["CHROM"], base_pairs, columns.get("CM", np.zeros(len(unknown)))
    )
    return replace(markers, base_pairs=np.where(base_pairs < 0, base_pairs, markers.base_pairs))


def without_excluded(study: Study) -> Study:
    """In PLINK's files, a negative position excludes a marker."""
    if not (excluded := study.markers.base_pairs < 0).any():
        return study
    return study.take_markers(np.flatnonzero(~excluded)).noting(
        f"Left out {counted(int(excluded.sum()), 'marker')} with a negative position, as PLINK does."
    )


def with_genetic_map(markers: Markers, name: str) -> tuple[Markers, str]:
    """PLINK's genetic positions, perhaps in morgans and 0 if unknown, in centimorgans; and a note."""
    if np.isnan(given := markers.centimorgans).all():
        return markers, ""
    known, base_pairs = np.where(given == 0, np.nan, given), markers.base_pairs
    chromosomes, has_both = pd.factorize(markers.chromosomes)[0], (known > 0) & (base_pairs > 0)
    # A map without base pairs is a genetic one, whose chromosomes start at 0.
    starts = np.unique(chromosomes, return_index=True)[1]
    starts = starts[np.isnan(base_pairs[starts]) & (np.bincount(chromosomes, ~np.isnan(known)) > 0)]
    both = pd.DataFrame({"cm": known[has_both], "bp": base_pairs[has_both]}).groupby(chromosomes[has_both])
    genetic, physical = (both.max() - both.min()).sum() if (both.size() > 1).any() else both.max().sum()
    in_morgans = 0 < genetic < _LEAST_CENTIMORGANS_PER_BASE * physical and np.nanmax(given) < _MOST_MORGANS
    centimorgans = np.where(np.isin(np.arange(len(given)), starts), given, known) * (100 if in_morgans else 1)
    note = f"{name} has genetic positions in morgans, now given in centimorgans." if in_morgans else ""
    return replace(markers, centimorgans=centimorgans), note
