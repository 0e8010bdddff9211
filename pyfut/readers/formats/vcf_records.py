"""The records of a VCF or BCF file from cyvcf2, which is kept from the input that would crash the process."""

import gzip
import lzma
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from io import BufferedReader
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pyfut.errors import FileError
from pyfut.readers.contents import unpacker
from pyfut.readers.extras import optional

_DAMAGE = (EOFError, OSError, lzma.LZMAError, zlib.error)
_BCF_START = b"BCF\x02"
_BGZF_START = b"\x1f\x8b\x08\x04"
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_BUFFER = 1 << 18


def is_vcf(path: Path) -> bool:
    with suppress(*_DAMAGE), unpacker(path)(path, "rb") as file:
        return file.read(16).startswith((b"##fileformat=VCF", _BCF_START))
    return False


@contextmanager
def opened_vcf(path: Path) -> Iterator[tuple[list[str], Iterator[Any]]]:
    """The samples' IDs, and the records."""
    _check_ending(path)
    with ExitStack() as stack:
        readable = path
        # htslib unpacks only gzip, and aborts on xz.
        if unpacker(path) not in (open, gzip.open):
            readable = Path(stack.enter_context(TemporaryDirectory(prefix="pyfut-"))) / "unpacked"
            try:
                with unpacker(path)(path, "rb") as packed, readable.open("wb") as plain:
                    shutil.copyfileobj(packed, plain)
            except _DAMAGE as error:
                raise FileError(f"Cannot unpack {path.name}: {error}. Is it cut short?") from None
        file = stack.enter_context(closing(_header(readable, path.name)))
        lines = stack.enter_context(BufferedReader(unpacker(readable)(readable, "rb"), _BUFFER))
        yield file.samples, _records(file, lines, path.name)


def _header(path: Path, name: str) -> Any:
    cyvcf2 = optional("cyvcf2", "VCF and BCF files")
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    try:
        file = cyvcf2.VCF(str(path), gts012=True, strict_gt=True)
    except Exception:  # cyvcf2 raises the base class
        raise FileError(
            f"{name} has no valid VCF header. It needs ##fileformat and a tab-separated #CHROM line "
            "with no duplicate sample IDs."
        ) from None
    # Undeclared fields would be read as text. The file's own declarations stand.
    for field, number in (("DS", "A"), ("GP", "G")):
        file.add_format_to_header({"ID": field, "Number": number, "Type": "Float", "Description": field})
        if file.get_header_type(field)["Type"] not in ("Float", "Integer"):
            raise FileError(f"The header of {name} declares {field} as text. Give it Type=Float.")
    return file


def _records(file: Any, lines: BufferedReader, name: str) -> Iterator[Any]:
    """cyvcf2 takes a line that it could not parse for a record, if the contig is undeclared.

    So each line is looked at first, and its contig declared.
    """
    number, declared = 0, set[str]()
    try:
        for contig in _contigs(lines):
            if contig == "":
                with suppress(Exception):
                    next(file)
                continue
            if contig is not None and contig not in declared:
                file.add_to_header(f"##contig=<ID={contig}>")
                declared.add(contig)
            if (record := next(file, None)) is None:
                return
            yield record
            number += 1
    except Exception:  # cyvcf2 raises the base class
        raise FileError(
            f"{name}: variant {number + 1:,} is malformed, or the file is cut short there. "
            "Copy or write it again."
        ) from None


def _contigs(lines: BufferedReader) -> Iterator[str | None]:
    """Of each line after the header; "" for a blank one, and None without end for BCF, which has no lines."""
    if lines.peek().startswith(_BCF_START):
        yield from repeat(None)
    for line in lines:
        if line.startswith(b"#CHROM"):
            break
    for line in lines:
        contig = line[: max(line.find(b"\t"), 0)].decode()
        if not (contig or line.isspace()):
            raise ValueError("The line names no contig.")
        yield "" if line.isspace() else contig


def _check_ending(path: Path) -> None:
    """htslib only warns of a file that is cut between two compressed blocks."""
    with path.open("rb") as file:
        if file.read(len(_BGZF_START)) != _BGZF_START:
            return
        file.seek(max(0, os.path.getsize(path) - len(_BGZF_END)))
        if file.read() != _BGZF_END:
            raise FileError(
                f"{path.name} is cut short: its end marker is missing. Copy or download it again."
            )
