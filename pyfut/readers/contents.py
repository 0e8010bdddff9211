"""What a file holds, as text: unpacked and decoded, or copied from a spreadsheet."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zlib
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from pyfut.errors import FileError, LimitError, listing, suggestion
from pyfut.readers.words import spell

MAX_TEXT_BYTES = 2**31
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
TOO_LARGE = "Convert the genotypes to PLINK's .bed or .pgen, which are read from disk at any size."
_HELD_UNMEASURED = 2**26
_UNPACKERS: dict[bytes, Any] = {rb"\x1f\x8b": gzip.open, rb"BZh[1-9]": bz2.open, rb"\xfd7zXZ": lzma.open}


def unpacker(path: Path) -> Any:
    """The function that opens this file, which is `open` itself unless it is compressed."""
    with path.open("rb") as file:
        return next((one for magic, one in _UNPACKERS.items() if re.match(magic, file.peek())), open)


def read_bytes(path: Path, most: int | None = None) -> bytes:
    """A file's first `most` bytes, or all of them, unpacked if it is compressed."""
    try:
        with unpacker(path)(path, "rb") as file:
            data = file.read(most or min(_HELD_UNMEASURED, MAX_TEXT_BYTES))
            if most or not file.read(1):
                return data
            file.seek(MAX_TEXT_BYTES)  # which unpacks without keeping anything
            if not file.read(1):
                file.seek(0)
                return file.read()
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile):
        raise FileError(f"{path.name} is cut short or damaged. Copy or download it again.") from None
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror or error}.") from None
    raise LimitError(f"{path.name} holds more than {MAX_TEXT_BYTES >> 30} GiB of text. {TOO_LARGE}")


def read_utf8(path: Path) -> bytes:
    """The text in UTF-8, with plain line ends."""
    matches = from_bytes(read_bytes(path), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    # A table has too little prose to rank the readings by, and valid UTF-8 is never an accident.
    data = str(min(matches, key=lambda match: match.encoding != "utf_8", default="")).encode()
    if not matches or len(re.findall(rb"[\x00-\x08]", data[:2000])) > 4 or data.startswith(b"%PDF"):
        raise FileError(
            f"{path.name} is not a table in UTF-8, UTF-16 or Windows-1252 text, nor another known format. "
            "Give PLINK files, VCF, BCF, a spreadsheet, or a table saved as CSV in UTF-8."
        )
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def read_sheet(path: Path, sheet: str) -> tuple[bytes, str]:
    """The sheet that holds the table, as tab-separated text, and a note if there were others."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if sheet and sheet not in names:
                raise FileError(f"{path.name} has no sheet {sheet!r}.{suggestion(sheet, names)}")
            shown = [one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible]
            merges = path.suffix.lower() != ".ods"
            wanted = [sheet] if sheet else shown or names
            sheets = [book.get_sheet_by_name(name, load_merged_cells=merges) for name in wanted]
    except (CalamineError, OSError) as error:
        raise FileError(f"{path.name} is damaged or is not a spreadsheet ({error}). Save it again.") from None
    # A cover page or a few notes are no rival to the data.
    tables = [one for one in sheets if one.width > 1] or sheets
    found, *rivals = (one for one in tables if 2 * one.height >= max(other.height for other in tables))
    if rivals and found.height:
        raise FileError(
            f"{path.name} has tables on several sheets ({listing(one.name for one in (found, *rivals))}). "
            f"Name one after the file, as in {path.name}#{found.name}"
        )
    rows: Any = found.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, _) in found.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:  # a merged cell speaks for each of its rows
            row[left : left + 1] = rows[top][left : left + 1]
    margin, text = (found.start or (0, 0))[1], io.StringIO()
    cells = ([spell(getattr(cell, "value", cell)) for cell in row[margin:]] for row in rows)
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(cells)
    note = f"{path.name}: read sheet {found.name!r}." if len(names) > 1 else ""
    return text.getvalue().replace("\r", "").encode(), note
