"""What the benchmarks work on: simulated studies, their files, and the R package."""

import os
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

import pyfut
from benchmarks import timing

ROOT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Bench:
    """Files are kept in `folder` and reused. `mice` and `yeast` are third-party PLINK sets, if given."""

    folder: Path
    mice: Path | None
    yeast: Path | None

    def bed(self, n_samples: int, n_markers: int, model: str = "additive_1", **options: object) -> Path:
        """A PLINK set, with its trait in a .phe beside it."""
        words = [model, n_samples, n_markers, *(f"{name}{value}" for name, value in options.items())]
        path = self.folder / ("".join(filter(str.isalnum, "x".join(map(str, words)))) + ".bed")
        if not path.exists():
            pyfut.simulate_study(model, n_samples=n_samples, n_markers=n_markers, out=path, **options)
        return path

    def matrix_files(self, calls: np.ndarray, trait: np.ndarray) -> dict[str, object]:
        """An array study, in the form that `timing.R` reads."""
        files = {"calls": str(self.folder / "calls.bin"), "trait": str(self.folder / "trait.bin")}
        calls.T.astype(np.int8).tofile(files["calls"])
        trait.tofile(files["trait"])
        return files | {"n_samples": calls.shape[0], "n_markers": calls.shape[1]}

    def plink(self, program: str, bed: Path, *flags: object) -> list[object]:
        common = ["--threads", timing.THREADS, "--out", self.folder / "plink"]
        return [program, "--bfile", bed.with_suffix(""), *flags, *common]

    def in_r(self, method: str, options: dict[str, object], **matrix: object) -> float:
        name = "scan_loci" if method == "scan" else method
        return timing.in_r("analyse", library=_r_library(self.folder), method=name, options=options, **matrix)


@cache
def _r_library(folder: Path) -> str:
    library = folder / "r-library"
    library.mkdir(exist_ok=True)
    install = ["R", "CMD", "INSTALL", f"--library={library}", ROOT / "r_bridge"]
    subprocess.run(install, check=True, capture_output=True)
    return os.fspath(library)


def arrays(n_samples: int, n_markers: int, **options: object) -> tuple[np.ndarray, np.ndarray]:
    """Calls as subjects by markers, and a trait that none of them affects."""
    study = pyfut.simulate_study("null", n_samples=n_samples, n_markers=n_markers, **options)
    return study.genotypes.read(np.arange(n_markers)).T, study.phenotypes["trait"].to_numpy(float)
