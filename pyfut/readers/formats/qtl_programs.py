"""The crosses that R/qtl writes for other programs: MAPMAKER, QTL Cartographer, qtab and Gary Churchill's."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import wraps
from pathlib import Path

import numpy as np
import pandas as pd

from pyfut.errors import FileError, InputError
from pyfut.readers.codings import CROSS, PARTIAL, Coding
from pyfut.readers.combined import TableRules, read_combined
from pyfut.readers.contents import read_bytes, read_utf8
from pyfut.readers.maps import mapped
from pyfut.readers.paths import beside, companion, locate
from pyfut.readers.rqtl import with_cross
from pyfut.readers.table import from_frame
from pyfut.readers.words import MissingCodes
from pyfut.study import MISSING, Markers, Study

_Reader = Callable[[Path, MissingCodes], Study]
_CARTOGRAPHER_CROSSES = {
    "B1": "bc",
    "B2": "bc",
    "RF2": "f2",
    "SF2": "f2",
    "RI0": "dh",
    "RI1": "riself",
    "RI2": "risib",
}


def _in_layout_of(program: str) -> Callable[[_Reader], _Reader]:
    """These files are free text, where a lost word shows as a count that does not add up."""

    def checking(read: _Reader) -> _Reader:
        @wraps(read)
        def checked(path: Path, missing: MissingCodes) -> Study:
            try:
                return read(path, missing)
            except InputError:
                raise
            except (ValueError, LookupError) as error:
                raise FileError(
                    f"{path.name}, or a file of its set, is cut short or not in {program} layout ({error}). "
                    "Write the cross again, or as R/qtl's csv."
                ) from None

        return checked

    return checking


def _cross(
    traits: Mapping[str, Sequence[str] | np.ndarray],
    calls: np.ndarray,
    markers: Markers,
    coding: Coding,
    missing: MissingCodes,
    *sources: Path,
) -> Study:
    """`calls` are text, as (subjects, markers)."""
    frames = (
        pd.DataFrame(traits, range(len(calls)), dtype=object),
        pd.DataFrame(calls, columns=markers.names, dtype=object),
    )
    table = replace(
        from_frame(pd.concat(frames, axis=1), sources[0].name, missing), frame=None, unit="subject"
    )
    return replace(with_cross(read_combined(table, TableRules(coding=coding), markers)), sources=sources)


def _numbered(labels: dict[str, int]) -> Coding:
    return replace(CROSS, name="/".join(list(labels)[:3]), labels=labels)


def _lines(path: Path) -> list[str]:
    return [line.strip() for line in read_utf8(path).decode().split("\n") if line.strip()]


def is_mapmaker(path: Path) -> bool:
    return re.match(rb"(\s*#.*\n)*\s*data type ", read_bytes(path, 2000)) is not None


@_in_layout_of("MAPMAKER's")
def read_mapmaker(path: Path, missing: MissingCodes) -> Study:
    """A .raw file. The .prep file beside it gives the chromosomes, and no positions."""
    head, *entries = re.split(r"(?m)^\s*\*", re.sub(r"(?m)^\s*#.*", "", read_utf8(path).decode()))
    kind, sizes = head.strip().casefold().split("\n", 1)
    n_subjects, n_markers = map(int, sizes.split()[:2])
    symbols = {given.upper(): usual.upper() for given, usual in re.findall(r"(\S)\s*=\s*(\S)", sizes)}
    names, rows = zip(*(entry.split(None, 1) for entry in entries), strict=True)
    calls = [[symbols.get(call.upper(), call) for call in "".join(row.split())] for row in rows[:n_markers]]
    for name, own in zip(names, calls, strict=False):
        if len(own) != n_subjects:
            raise ValueError(f"{name} has {len(own):,} calls for {n_subjects:,} subjects")
    traits = {name: row.split() for name, row in zip(names[n_markers:], rows[n_markers:], strict=True)}
    prep, chromosomes = beside(str(path.with_suffix("")), (".prep",)), dict[str, str]()
    for chromosome, sequence in re.findall(
        r"make chromosome (\S+)\s+sequence (.*)", read_utf8(prep).decode() if prep else ""
    ):
        chromosomes |= dict.fromkeys(sequence.split(), chromosome)
    markers = mapped(names[:n_markers], [chromosomes.get(name, "") for name in names[:n_markers]])
    study = _cross(
        traits,
        np.reshape(calls, (n_markers, n_subjects)).T,
        markers,
        CROSS,
        missing,
        path,
        *filter(None, [prep]),
    )
    return replace(study, cross="risib") if "ri sib" in kind else study


@_in_layout_of("QTL Cartographer's")
def read_cartographer(path: Path, missing: MissingCodes) -> Study:
    """A .cro file and its .map, as Rcross and Rmap write them."""
    text, map_path = read_utf8(path).decode(), companion(path, ".map")
    markers = _cartographer_map(read_utf8(map_path).decode())
    head, body = re.split(r"(?m)^-s\s*$", text)[:2]
    names = re.findall(r"(?m)^\s*\d+ +(.+?)\s*$", head)
    size = int(re.findall(r"-n\s+(\d+)", head)[0])
    cells = np.array(re.split(r"(?m)^-e\s*$", body)[0].split(), object).reshape(
        size, 2 + len(markers) + len(names)
    )
    coding = _numbered({"0": 0, "1": 1, "2": 2, "10": PARTIAL, "12": PARTIAL, "-1": MISSING})
    traits = dict(zip(names, cells[:, 2 + len(markers) :].T, strict=True))
    study = _cross(traits, cells[:, 2 : 2 + len(markers)], markers, coding, missing, path, map_path)
    # R/qtl writes a factor as the numbers of its levels, so 1 and 2 are not PLINK's sexes.
    return replace(study, cross=_CARTOGRAPHER_CROSSES.get(re.findall(r"-cross\s+(\w+)", head)[0]), sex=None)


def _cartographer_map(text: str) -> Markers:
    def block(name: str) -> list[list[str]]:
        lines = re.findall(rf"(?s)-b {name}\s*\n(.*?)\n-e {name}", text)[0]
        return [line.split() for line in lines.split("\n")]

    names, chromosomes = block("MarkerNames"), dict(map(tuple, block("ChromosomeNames")))  # type: ignore[arg-type, var-annotated]
    sizes = {number: sum(row[0] == number for row in names) for number in chromosomes}
    # A row holds the distance after a marker, for each chromosome that has so many.
    steps: dict[str, list[float]] = {number: [] for number in chromosomes}
    for marker, row in re.findall(r"(?m)^-l\s+(\d+) \|(.*)", text):
        for number, step in zip(
            (one for one in sizes if sizes[one] >= int(marker)), row.split(), strict=True
        ):
            steps[number].append(float(step))
    scale = 100 if re.search(r"(?m)^-u\s+M", text) else 1
    places = [scale * sum(steps[number][: int(marker)]) for number, marker, _ in names]
    return mapped([row[2] for row in names], [chromosomes[row[0]] for row in names], places)


def is_gary(path: Path) -> bool:
    return path.name == "geno.dat" and path.with_name("mnames.txt").exists()


@_in_layout_of("Gary Churchill's")
def read_gary(path: Path, missing: MissingCodes) -> Study:
    """geno.dat, and the five files of fixed names beside it."""
    others = ("mnames.txt", "chrid.dat", "markerpos.txt", "pnames.txt", "pheno.dat")
    sources = [locate(path.with_name(name))[0] for name in others]
    names, chromosomes, places, trait_names, values = map(_lines, sources)
    position = {name: float(place) for name, place in map(str.split, places)}
    markers = mapped(names, chromosomes, [position.get(name, np.nan) for name in names])
    cells = np.array([line.split("\t" if "\t" in line else None) for line in values], object)
    traits = dict(zip(trait_names, np.where(cells == "-999", "", cells).T, strict=True))
    coding = _numbered({"0": 0, "1": 1, "2": 2, "3": PARTIAL, "4": PARTIAL, "9": MISSING})
    return _cross(
        traits, np.array([line.split() for line in _lines(path)]), markers, coding, missing, path, *sources
    )


@_in_layout_of("qtab's")
def read_qtab(path: Path, missing: MissingCodes) -> Study:
    """Any file of a set whose names end in _genotypes, _phenotypes, _location and _symbols."""
    stem = path.name.rpartition("_")[0]
    sources = [
        locate(path.with_name(f"{stem}_{part}.qtab"))[0]
        for part in ("genotypes", "phenotypes", "location", "symbols")
    ]
    (names, calls), (trait_names, values), (_, places) = (_qtab_section(one, "Data") for one in sources[:3])
    labels: dict[str, int] = {}
    for (line,) in _qtab_section(sources[3], "Genotype Symbol")[1]:
        symbols, _, meaning = line.partition(" as ")
        copies = {pair.count("1") for pair in meaning.split()}
        call = MISSING if meaning == "None" else copies.pop() if len(copies) == 1 else PARTIAL
        labels |= dict.fromkeys(symbols.split(), call)
    known = pd.DataFrame(places).set_index(0).loc[names]
    columns = pd.DataFrame(values).set_index(0).reindex(calls[:, 0]).fillna("").to_numpy(object).T
    traits = {"IID": calls[:, 0], **dict(zip(trait_names, columns, strict=True))}
    return _cross(
        traits,
        calls[:, 1:],
        mapped(names, known[1], known[2].astype(float)),
        _numbered(labels),
        missing,
        *sources,
    )


def _qtab_section(path: Path, name: str) -> tuple[list[str], np.ndarray]:
    """The column names and the rows of a section."""
    lines = re.findall(rf"(?s)# --- {name}[ \w]* begin\n(.*?)\n# --- {name}", read_utf8(path).decode())[
        0
    ].split("\n")
    header = lines.pop(0).removeprefix("#").strip().split("\t") if lines[0].startswith("#") else []
    return header, np.array([line.strip().split("\t") for line in lines], object)
