"""A kinship that the user gives: a matrix, or other genotypes to estimate it from."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import FileError, InputError, LimitError, MatchError, OptionError, counted, listing
from pyfut.readers.alignment import Aligner
from pyfut.readers.contents import TOO_LARGE, read_bytes
from pyfut.readers.formats.catalogue import format_of, locate_genotypes
from pyfut.readers.grid import Grid, read_grid
from pyfut.readers.paths import beside, companion, locate
from pyfut.readers.sources import Opener, is_path
from pyfut.readers.subjects import SubjectIds, index_subjects, is_default
from pyfut.readers.table import labelled, spelt
from pyfut.readers.variants import with_sex_chromosomes
from pyfut.readers.words import Words
from pyfut.study import Study, blocks
from pyfut.study.study import GivenKinship

_BESIDE_IDS = (".grm.bin", ".rel.bin", ".rel", ".rel.gz", ".rel.zst")
_ID_FILES = (".grm.id", ".rel.id")
_GEMMA = (".cxx.txt", ".sxx.txt", ".cxx.txt.gz", ".sxx.txt.gz")
# Of the largest diagonal entry: room for rounding, and none for a wrong matrix.
_ASYMMETRY = 1e-4


def read_kinship(given: Any, study: Study) -> GivenKinship | Study:
    """The matrix that `kinship` gives, or the genotypes that it gives, with a row for each row of `study`.

    `study` is the whole study as loaded, since a matrix without IDs follows the order of all its subjects.
    """
    if is_path(given):
        return _from_file(given, study)
    if isinstance(given, Study):
        return _from_genotypes(given, study, "`kinship`")
    if isinstance(given, pd.DataFrame):
        return _from_table(given, study, "`kinship`") or _from_genotypes(given, study, "`kinship`")
    try:
        matrix = np.asarray(given, dtype=np.float32)
    except (TypeError, ValueError):
        raise OptionError(
            "`kinship` must be a file, a study, a DataFrame labelled by ID, or a square array of numbers."
        ) from None
    return _matched(matrix, None, study, "`kinship`")


def _from_file(given: Any, study: Study) -> GivenKinship | Study:
    path = Path(given).expanduser()
    if not os.path.isfile(path):
        path = beside(str(path), _BESIDE_IDS) or beside(str(path), (".bin",)) or path
    elif path.name.lower().endswith(_ID_FILES):
        path = companion(path, ".bin", "", ".gz", ".zst")
    if path.name.lower().endswith(_BESIDE_IDS):
        return _beside_ids(locate(path)[0], study)
    path, sheet = locate_genotypes(path)
    if path.name.lower().endswith(_GEMMA):
        return _matched(_read_text(path), None, study, path.name, path)
    if not format_of(path):
        frame = _as_frame(read_grid(path, sheet=sheet))
        if matrix := _from_table(frame, study, path.name, path):
            return matrix
    return _from_genotypes(given, study, path.name)


def _beside_ids(path: Path, study: Study) -> GivenKinship:
    """PLINK's and GCTA's matrices, whose subjects are listed in a second file."""
    ending = path.suffix.lower()
    if ending == ".zst":
        raise FileError(f"{path.name} is compressed with Zstandard. Unpack it with plink2 --zst-decompress.")
    id_file = companion(path, ".rel.id" if ending == ".rel" else ".id")
    subjects = _read_ids(id_file)
    size = len(subjects.ids)
    matrix = _read_binary(path, size, id_file) if ending == ".bin" else _read_text(path)
    if len(matrix) != size:
        raise FileError(
            f"{path.name} has {counted(len(matrix), 'row')}, but {id_file.name} lists "
            f"{counted(size, 'subject')}. Write both again."
        )
    # A triangle, or PLINK's square0, whose upper half is zeros.
    if matrix.shape == (size, size) and not any(row[at + 1 :].any() for at, row in enumerate(matrix)):
        for at in range(size):
            matrix[:at, at] = matrix[at, :at]
    return _matched(matrix, subjects, study, path.name, path, id_file)


def _read_ids(path: Path) -> SubjectIds:
    """FID and IID, or IID alone. PLINK 2 adds a header, and perhaps a column of SIDs."""
    grid = read_grid(path, separator=" ")
    first = grid.top[0]
    table = labelled(grid, first, int(first[0] in ("#FID", "#IID")), as_text=True)
    has_families = len(first) > 1 and first[0] != "#IID"
    return SubjectIds.checked(
        table.text(int(has_families)), table.text(0) if has_families else None, table.place, path.name
    )


def _read_binary(path: Path, size: int, id_file: Path) -> np.ndarray:
    """Only the length of the file tells its shape and precision, and no two of the four agree."""
    n_bytes, triangle = path.stat().st_size, size * (size + 1) // 2
    layouts = {count * width: (count, f"<f{width}") for count in (triangle, size**2) for width in (4, 8)}
    if not size or n_bytes not in layouts:
        raise FileError(
            f"{path.name} has {n_bytes:,} bytes, which is no square or triangle of the "
            f"{counted(size, 'subject')} in {id_file.name}. Is it cut short? Write both again."
        )
    count, dtype = layouts[n_bytes]
    try:
        values = np.fromfile(path, dtype)
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from None
    if count != triangle:
        return values.astype(np.float32, copy=False).reshape(size, size)
    matrix = np.zeros((size, size), np.float32)
    matrix[np.tri(size, dtype=bool)] = values
    return matrix


def _read_text(path: Path) -> np.ndarray:
    """Rows of numbers. Above a lower triangle come zeros."""
    try:
        data = read_bytes(path)
    except LimitError as error:
        raise LimitError(str(error).replace(TOO_LARGE, "Write it with --make-grm-bin.")) from None
    rows = []
    for number, line in enumerate(data.rstrip().splitlines(), 1):
        try:
            rows.append(np.array(line.split(), np.float32))
        except ValueError:
            raise FileError(
                f"{path.name}, line {number} holds more than numbers. Give the file as it was written."
            ) from None
    size = len(rows)
    is_triangle = size > 0 and len(rows[0]) == 1
    for at, row in enumerate(rows):
        if len(row) != (at + 1 if is_triangle else size):
            raise FileError(
                f"{path.name} is not square, nor a lower triangle: it has {counted(size, 'line')}, and line "
                f"{at + 1} has {counted(len(row), 'value')}. Is it cut short? Write it again."
            )
    matrix = np.zeros((size, size), np.float32)
    for at, row in enumerate(rows):
        matrix[at, : len(row)] = row
    return matrix


def _as_frame(grid: Grid) -> pd.DataFrame:
    """A table's numbers under whatever labels it has. Any other cell is NaN."""
    header, width = grid.top[0], max(map(len, grid.top))
    words, start = Words.of(header), min(1, len(grid.top) - 1)
    body = labelled(grid, ["field"] + [""] * (width - 1), start)
    numbers = np.array([body.numbers(at) for at in range(width)], np.float32).T
    # A first line of numbers holds IDs only under a blank corner, or if it is one line more than a square's.
    if (
        (words.absent | np.isfinite(words.numbers)).all()
        and all(header)
        and len(header) == width != len(body)
    ):
        return pd.DataFrame(np.vstack([words.numbers.astype(np.float32), numbers]))
    if len(body) == width and np.isfinite(numbers[:, 0]).any():
        return pd.DataFrame(numbers[:, : len(header)], columns=header)
    columns = header[int(len(header) == width) :]
    return pd.DataFrame(numbers[:, 1 : 1 + len(columns)], pd.Index(body.text(0), dtype=object), columns)


def _from_table(frame: pd.DataFrame, study: Study, name: str, *sources: Path) -> GivenKinship | None:
    """None if the table is no kinship matrix, and so may hold genotypes."""
    if is_default(frame.index) and frame.shape[1] == len(frame) + 1 and not is_default(frame.columns):
        frame = frame.set_index(frame.columns[0])
    across, down = (None if is_default(axis) else _labels(axis) for axis in (frame.columns, frame.index))
    known = {*(() if down is None else down), *(() if study.ids is None else study.ids)}
    names_subjects = across is not None and 2 * sum(label in known for label in across) > len(across)
    is_square = frame.shape[0] == frame.shape[1]
    if not (
        names_subjects
        or is_square
        or (across is None and down is None and (sources or study.ids is not None))
    ):
        return None
    matrix = frame.apply(pd.to_numeric, errors="coerce").to_numpy(np.float32, na_value=np.nan)
    if across is not None and not names_subjects and _asymmetry(matrix) is not None:
        return None  # as many markers as subjects
    axis = frame.columns if down is None else frame.index
    subjects = index_subjects(axis, name) if is_square else None
    if subjects and names_subjects and across is not None and down is not None:
        if lacking := sorted(set(down) - set(across)):
            raise InputError(f"{name} has a row but no column for {listing(lacking)}. Label both axes alike.")
        matrix = matrix[:, pd.Index(across).get_indexer(pd.Index(down))]
    return _matched(matrix, subjects, study, name, *sources)


def _labels(axis: pd.Index) -> np.ndarray:
    levels = [spelt(axis.get_level_values(level)) for level in range(axis.nlevels)]
    return (
        levels[-1]
        if len(set(levels[-1])) == len(axis)
        else np.array(list(map("_".join, zip(*levels, strict=True))))
    )


def _asymmetry(matrix: np.ndarray) -> tuple[int, int] | None:
    """A cell that differs from its mirror image, or is no number."""
    tolerance = _ASYMMETRY * np.abs(matrix.diagonal()).max(initial=0)
    for block in blocks(*matrix.shape):
        if len(cells := np.argwhere(~np.isclose(matrix[block], matrix.T[block], 0, tolerance))):
            return block.start + int(cells[0, 0]), int(cells[0, 1])
    return None


def _matched(
    matrix: np.ndarray, subjects: SubjectIds | None, study: Study, name: str, *sources: Path
) -> GivenKinship:
    _check(matrix, subjects, name)
    if subjects is not None:
        return GivenKinship(matrix, Aligner(study).subject_rows(subjects, name), sources)
    if len(matrix) != study.n_subjects:
        raise MatchError(
            f"{name} has {counted(len(matrix), 'row')} and no IDs, but the genotype data have "
            f"{counted(study.n_subjects, 'subject')}. Give the genotypes that it was made from, narrowed by "
            "`subjects` if need be, or label it by ID."
        )
    return GivenKinship(matrix, study.subject_numbers, sources)


def _check(matrix: np.ndarray, subjects: SubjectIds | None, name: str) -> None:
    def who(row: int) -> str:
        return f"subject {row + 1}" if subjects is None else repr(subjects.ids[row])

    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"{name} is not square: its shape is {matrix.shape}. Give a row and a column for each subject."
        )
    if not (finite := np.isfinite(matrix)).all():
        raise InputError(
            f"{name} has a value that is missing or not finite for {who(int(finite.sum(axis=1).argmin()))}. "
            "Compute it again without subjects that have no calls."
        )
    if (low := matrix.diagonal() <= 0).any():
        row = int(low.argmax())
        raise InputError(
            f"{name} has {matrix[row, row]:g} on its diagonal for {who(row)}, which must be positive. "
            "Give a matrix of relationships, not of distances."
        )
    if cell := _asymmetry(matrix):
        raise InputError(
            f"{name} is not symmetric: it has {matrix[cell]:g} and {matrix[cell[::-1]]:g} for {who(cell[0])} "
            f"and {who(cell[1])}. Give both halves, with rows and columns in one order."
        )


def _from_genotypes(given: Any, study: Study, name: str) -> Study:
    other = with_sex_chromosomes(Opener().study(given, None, None)).one_per_subject()
    if not other.n_markers:
        raise InputError(
            f"{name} holds no genotypes, and is no square matrix with the same IDs on both axes. Give either."
        )
    subjects = Aligner(other).subjects
    if subjects is None:
        if Aligner(study).subjects is not None or other.n_samples != study.n_subjects:
            raise MatchError(
                f"{name} has {counted(other.n_samples, 'subject')} and no IDs to match to the data's "
                f"{study.n_subjects:,}. Give both an ID column."
            )
        return other.take_subjects(study.subject_numbers)
    aligner = Aligner(study)
    rows = aligner.subject_rows(subjects, name)
    if len(lacking := pd.unique(aligner.subjects.ids[rows < 0])):  # type: ignore[union-attr]
        raise MatchError(
            f"{name} lacks {counted(len(lacking), 'subject')} of the data: {listing(lacking, 3)}. "
            "Give genotypes of all, or read the study without those."
        )
    return other.take_subjects(rows)
