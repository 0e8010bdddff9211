"""Each reader against the library that does its parsing, or would."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import pyfut
from benchmarks.bench import Bench
from benchmarks.timing import Row, call, output_of


def _read_all(path: Path) -> None:
    study = pyfut.read(path)
    study.genotypes.load(np.arange(study.n_markers))


def _bed_reader(path: Path) -> None:
    from bed_reader import open_bed

    with open_bed(path, num_threads=1) as bed:
        bed.read(dtype="int8"), bed.sid, bed.iid


def _pgenlib(path: Path, method: str = "read_range", dtype: type = np.int8) -> None:
    from pgenlib import PgenReader

    with PgenReader(bytes(path)) as reader:
        calls: np.ndarray = np.empty((reader.get_variant_ct(), reader.get_raw_sample_ct()), dtype)
        getattr(reader, method)(0, len(calls), calls)
    pd.read_csv(path.with_suffix(".pvar"), sep="\t"), pd.read_csv(path.with_suffix(".psam"), sep="\t")


def _pgenlib_dosages(path: Path) -> None:
    _pgenlib(path, "read_dosages_range", np.float32)


def _imputed(bench: Bench, n_samples: int, n_markers: int) -> Path:
    path = bench.folder / f"imputed{n_samples}x{n_markers}.pgen"
    if not path.exists():
        flags = "--dummy", n_samples, n_markers, "dosage-freq=0.5", "--seed", 1
        output_of("plink2", *flags, "--out", path.with_suffix(""))
    return path


def _cyvcf2(path: Path) -> None:
    from cyvcf2 import VCF

    np.array([variant.gt_types.copy() for variant in VCF(path, gts012=True, strict_gt=True)])


def _exported(bench: Bench, bed: Path, suffix: str, program: str, *flags: str) -> Path:
    path = bed.with_suffix(suffix)
    if not path.exists():
        output_of(*bench.plink(program, bed, *flags)[:-1], bed.with_suffix(""))
    return path


def _table(
    bench: Bench, n_samples: int, n_markers: int, suffix: str, letters: bool = False, n_traits: int = 1
) -> Path:
    path = bench.folder / f"table{n_samples}x{n_markers}x{n_traits}{'letters' * letters}{suffix}"
    if not path.exists():
        generator = np.random.default_rng(0)
        calls = generator.binomial(2, 0.3, (n_samples, n_markers))
        markers = pd.DataFrame(np.array(["AA", "AG", "GG"])[calls] if letters else calls).add_prefix("rs")
        traits = pd.DataFrame(generator.normal(size=(n_samples, n_traits))).add_prefix("trait")
        frame = pd.concat([traits, markers], axis=1).rename(index="s{}".format).rename_axis("id")
        (frame.to_excel if suffix == ".xlsx" else frame.to_csv)(path)
    return path


def _hapmap(letters: Path) -> Path:
    path = letters.with_suffix(".hmp.txt")
    if not path.exists():
        calls = pd.read_csv(letters, index_col="id").filter(like="rs").T
        others = ["strand", "assembly#", "center", "protLSID", "assayLSID", "panelLSID", "QCcode"]
        about = {"alleles": "A/G", "chrom": 1, "pos": 1000 * np.arange(1, len(calls) + 1)}
        table = pd.DataFrame(about | dict.fromkeys(others, "NA"), calls.index).join(calls)
        table.to_csv(path, sep="\t", index_label="rs#")
    return path


def readers(bench: Bench) -> Iterator[Row]:
    """`pyfut.read` and every call or dosage fetched, on one thread."""
    large, medium = bench.bed(2000, 50_000, "null"), bench.bed(2000, 3000, "null")

    def spaced(path: Path) -> None:
        pd.read_csv(path, sep=" ", header=None if path.suffix in (".ped", ".tped") else 0)

    cases: list[tuple[str, Path, str, Callable[[Path], object]]] = [
        (".bed, 2,000 x 50,000", large, "bed-reader", _bed_reader),
        (
            ".pgen, 2,000 x 50,000",
            _exported(bench, large, ".pgen", "plink2", "--make-pgen"),
            "pgenlib",
            _pgenlib,
        ),
        (".pgen with dosages, 2,000 x 20,000", _imputed(bench, 2000, 20_000), "pgenlib", _pgenlib_dosages),
        (
            ".vcf.gz, 2,000 x 3,000",
            _exported(bench, medium, ".vcf.gz", "plink2", "--export", "vcf", "bgz"),
            "cyvcf2",
            _cyvcf2,
        ),
        (
            ".bcf, 2,000 x 3,000",
            _exported(bench, medium, ".bcf", "plink2", "--export", "bcf"),
            "cyvcf2",
            _cyvcf2,
        ),
        (
            ".raw, 2,000 x 3,000",
            _exported(bench, medium, ".raw", "plink1.9", "--recode", "A"),
            "pandas",
            spaced,
        ),
        (".ped, 2,000 x 3,000", _exported(bench, medium, ".ped", "plink1.9", "--recode"), "pandas", spaced),
        (
            ".tped, 2,000 x 3,000",
            _exported(bench, medium, ".tped", "plink1.9", "--recode", "transpose"),
            "pandas",
            spaced,
        ),
        (
            ".traw, 2,000 x 3,000",
            _exported(bench, medium, ".traw", "plink1.9", "--recode", "A-transpose"),
            "pandas",
            pd.read_table,
        ),
        (
            "HapMap, 2,000 x 3,000",
            _hapmap(_table(bench, 2000, 3000, ".csv", letters=True)),
            "pandas",
            pd.read_table,
        ),
        (".csv, 2,000 x 3,000", _table(bench, 2000, 3000, ".csv"), "pandas", pd.read_csv),
        (
            ".csv of letters, 2,000 x 3,000",
            _table(bench, 2000, 3000, ".csv", letters=True),
            "pandas",
            pd.read_csv,
        ),
        (".csv, 200 x 100,000", _table(bench, 200, 100_000, ".csv"), "pandas", pd.read_csv),
        (
            ".csv, 50,000 x 20 with 20 traits",
            _table(bench, 50_000, 20, ".csv", n_traits=20),
            "pandas",
            pd.read_csv,
        ),
        (
            ".xlsx, 1,000 x 300",
            _table(bench, 1000, 300, ".xlsx"),
            "pandas with calamine",
            lambda path: pd.read_excel(path, engine="calamine"),
        ),
    ]
    for job, path, peer, library in cases:
        yield Row(job, call(_read_all, path), peer, call(library, path), 2)
    tenth, whole = (call(_read_all, _table(bench, n_samples, 3000, ".csv")) for n_samples in (2000, 20_000))
    yield Row(".csv, 20,000 x 3,000", whole, "a tenth of the subjects", tenth, 12)
