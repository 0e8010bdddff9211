"""Writing a simulated study as a table or as PLINK files."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import FileError, LimitError
from pyfut.files import PathLike, atomic_output, check_output
from pyfut.simulation.scenario import Scenario
from pyfut.study import Study

MAX_TABLE_CALLS = 2**28
BLOCK_CALLS = 2**24
BED_MISSING = -127


def plan_files(out: PathLike, n_calls: int, scenario: Scenario, overwrite: bool) -> tuple[Path, ...]:
    """The files that `out` stands for, main file first; refused now if they cannot be written."""
    main = Path(out).expanduser()
    with_genes, suffix = scenario.gene_size is not None, main.suffix.lower()
    companions = {
        ".bed": [".bim", ".fam", ".phe"],
        ".ped": [".map", ".phe"],
        ".csv": [".map"] if scenario.ld > 0 or with_genes else [],
    }.get(suffix)
    if companions is None:
        raise FileError(
            f"Cannot write {main}: `out` must end in .csv for a table, or .bed or .ped for PLINK."
        )
    if suffix != ".bed" and n_calls > MAX_TABLE_CALLS:
        raise LimitError(
            f"Cannot write {main}: a table holds at most {MAX_TABLE_CALLS:,} calls. Write a .bed."
        )
    if with_genes:
        companions.append(".ranges")
    paths = tuple(check_output(path) for path in (main, *map(main.with_suffix, companions)))
    for path in paths:
        # Simulation has no inputs to compare with, and a file of this name may be real data.
        if path.exists() and not overwrite:
            raise FileError(f"Will not write {path}: it exists. Choose another name, or give `overwrite`.")
    return paths


def write_study(study: Study, sets: Mapping[str, Sequence[str]], paths: tuple[Path, ...]) -> None:
    """Write the planned files. None appears until all are whole."""
    with ExitStack() as stack:
        drafts = [stack.enter_context(atomic_output(path)) for path in paths]
        if sets:
            _write_ranges(study, sets, drafts.pop())
        writers: dict[str, Callable[..., None]] = {
            ".bed": _write_bed,
            ".ped": _write_ped,
            ".csv": _write_table,
        }
        writers[paths[0].suffix.lower()](study, *drafts)


def _write_ranges(study: Study, sets: Mapping[str, Sequence[str]], path: Path) -> None:
    """As PLINK's --make-set takes them: the chromosome, the first and last base pair, and the name."""
    sizes, markers = np.array([len(names) for names in sets.values()]), study.markers
    last = sizes.cumsum() - 1
    ends = markers.base_pairs[[last - sizes + 1, last]].astype(int)
    _write_columns([markers.chromosomes[last], *ends, list(sets)], path)


def _write_columns(columns: Iterable[Any], path: Path) -> None:
    pd.DataFrame(dict(enumerate(columns))).to_csv(path, sep="\t", header=False, index=False)


def _write_map(study: Study, path: Path) -> None:
    markers = study.markers
    _write_columns(
        [markers.chromosomes, markers.names, markers.centimorgans, markers.base_pairs.astype(int)], path
    )


def _phenotype_table(study: Study, with_families: bool) -> pd.DataFrame:
    table = study.phenotypes.convert_dtypes()  # whole numbers lose their ".0"
    table.insert(0, "IID", study.ids)
    if with_families:
        table.insert(0, "FID", "0" if study.family_ids is None else study.family_ids)
    return table


def _fam_columns(study: Study) -> dict[str, list[Any]]:
    """Named as bed-reader has them. The traits are in a file of their own."""
    nobody = np.full(study.n_samples, "0")
    father, mother = (nobody, nobody) if study.parents is None else study.parents.T
    columns = {
        "fid": nobody if study.family_ids is None else study.family_ids,
        "iid": np.asarray(study.ids),
        "father": father,
        "mother": mother,
        "sex": (nobody if study.sex is None else study.sex).astype(int),
        "pheno": np.full(study.n_samples, "-9"),
    }
    return {name: column.tolist() for name, column in columns.items()}


def _write_rows(study: Study, path: Path, header: str, lines: Iterable[str], gap: str, missing: str) -> None:
    """Each line and its subject's calls. A `gap` parts all alleles; without one, commas part the calls."""
    markers = study.markers
    rows = np.arange(len(markers))
    # Letters keep the alleles, and cannot be mistaken for a 0/1/2 trait. The last entry serves MISSING.
    low, high = np.sort([markers.counted, markers.other], axis=0)
    alleles = [(markers.other, markers.other), (low, high), (markers.counted, markers.counted)]
    spellings = [*(first + gap + second for first, second in alleles), np.full(len(markers), missing)]
    fields = ((gap or ",") + np.stack(spellings, axis=1)).astype(f"S{1 + len(missing)}")
    with path.open("wb") as file:
        file.write(header.encode())
        for line, calls in zip(lines, study.genotypes.read(rows).T, strict=True):
            file.write(line.encode() + fields[rows, calls].tobytes() + b"\n")


def _write_table(study: Study, path: Path, map_file: Path | None = None) -> None:
    table = _phenotype_table(study, study.family_ids is not None)
    if study.parents is not None:
        table.insert(2, "PAT", study.parents[:, 0])
        table.insert(3, "MAT", study.parents[:, 1])
    header, *lines = table.to_csv(index=False).splitlines()
    _write_rows(study, path, ",".join([header, *study.markers.names]) + "\n", lines, "", "NA")
    if map_file:
        _write_map(study, map_file)


def _write_ped(study: Study, ped: Path, map_file: Path, phe: Path) -> None:
    lines = (" ".join(map(str, row)) for row in zip(*_fam_columns(study).values(), strict=True))
    _write_rows(study, ped, "", lines, " ", "0 0")
    _write_map(study, map_file)
    _phenotype_table(study, with_families=True).to_csv(phe, sep="\t", index=False)


def _write_bed(study: Study, bed: Path, bim: Path, fam: Path, phe: Path) -> None:
    from bed_reader import create_bed

    markers = study.markers
    _phenotype_table(study, with_families=True).to_csv(phe, sep="\t", index=False)
    properties = {
        **_fam_columns(study),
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
