"""Writing a simulated study as a table or as PLINK files."""

from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import pandas as pd

from pyfut.errors import FileError, LimitError
from pyfut.files import PathLike, atomic_output, check_output
from pyfut.study import Study

MAX_TABLE_CALLS = 2**28
BLOCK_CALLS = 2**24
BED_MISSING = -127


def plan_files(out: PathLike, n_calls: int, with_map: bool, overwrite: bool) -> tuple[Path, ...]:
    """The files that `out` stands for, main file first; refused now if they cannot be written."""
    main = Path(out).expanduser()
    companions = {".bed": [".bim", ".fam", ".phe"], ".csv": [".map"] * with_map}.get(main.suffix.lower())
    if companions is None:
        raise FileError(f"Cannot write {main}: `out` must end in .csv for a table or .bed for PLINK files.")
    if main.suffix.lower() == ".csv" and n_calls > MAX_TABLE_CALLS:
        raise LimitError(
            f"Cannot write {main}: a table holds at most {MAX_TABLE_CALLS:,} calls. Write a .bed."
        )
    paths = tuple(check_output(path) for path in (main, *map(main.with_suffix, companions)))
    for path in paths:
        # Simulation has no inputs to compare with, and a file of this name may be real data.
        if path.exists() and not overwrite:
            raise FileError(f"Will not write {path}: it exists. Choose another name, or give `overwrite`.")
    return paths


def write_study(study: Study, paths: tuple[Path, ...]) -> None:
    """Write the planned files. None appears until all are whole."""
    with ExitStack() as stack:
        drafts = [stack.enter_context(atomic_output(path)) for path in paths]
        if paths[0].suffix.lower() == ".bed":
            _write_plink(study, *drafts)
        else:
            _write_table(study, *drafts)


def _phenotype_table(study: Study, with_families: bool) -> pd.DataFrame:
    table = study.phenotypes.convert_dtypes()  # whole numbers lose their ".0"
    table.insert(0, "IID", study.ids)
    if with_families:
        table.insert(0, "FID", "0" if study.family_ids is None else study.family_ids)
    return table


def _write_table(study: Study, table: Path, map_file: Path | None = None) -> None:
    markers = study.markers
    rows = np.arange(len(markers))
    calls = study.genotypes.read(rows)
    # Letters keep the alleles, and cannot be mistaken for a 0/1/2 trait. The last entry serves MISSING.
    low, high = np.sort([markers.counted, markers.other], axis=0)
    spellings = [2 * markers.other, low + high, 2 * markers.counted, np.full(len(markers), "NA")]
    fields = ("," + np.stack(spellings, axis=1)).astype("S3")
    header, *lines = _phenotype_table(study, study.family_ids is not None).to_csv(index=False).splitlines()
    with table.open("wb") as file:
        file.write(",".join([header, *markers.names]).encode() + b"\n")
        for line, subject_calls in zip(lines, calls.T, strict=True):
            file.write(line.encode() + fields[rows, subject_calls].tobytes() + b"\n")
    if map_file:
        columns = [markers.chromosomes, markers.names, markers.centimorgans, markers.base_pairs.astype(int)]
        pd.DataFrame(dict(enumerate(columns))).to_csv(map_file, sep="\t", header=False, index=False)


def _write_plink(study: Study, bed: Path, bim: Path, fam: Path, phe: Path) -> None:
    from bed_reader import create_bed

    markers, table = study.markers, _phenotype_table(study, with_families=True)
    table.to_csv(phe, sep="\t", index=False)
    properties = {
        "fid": table["FID"].tolist(),
        "iid": table["IID"].tolist(),
        "pheno": ["-9"] * study.n_samples,
        "chromosome": markers.chromosomes.tolist(),
        "sid": markers.names.tolist(),
        "cm_position": markers.centimorgans.tolist(),
        "bp_position": markers.base_pairs.astype(int).tolist(),
        "allele_1": markers.counted.tolist(),
        "allele_2": markers.other.tolist(),
    }
    step = max(1, BLOCK_CALLS // study.n_samples)
    writer = create_bed(
        bed, study.n_samples, len(markers), properties, fam_location=fam, bim_location=bim, num_threads=1
    )
    try:
        for first in range(0, len(markers), step):
            calls = study.genotypes.read(np.arange(first, min(first + step, len(markers))))
            if calls.min() < 0:
                calls = np.where(calls < 0, np.int8(BED_MISSING), calls)
            for marker_calls in calls:
                writer.write(marker_calls)
    except BaseException:
        # Closing removes the partial file, then complains of it, which would hide Ctrl-C or a full disk.
        with suppress(ValueError):
            writer.close()
        raise
    writer.close()
