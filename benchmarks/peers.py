"""The methods against other programs: R's step, PLINK 2's single markers and GEMMA."""

import os
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import pyfut
from benchmarks.bench import Bench, arrays
from benchmarks.timing import THREADS, Row, call, in_r, process, pyfut_command


def paper_sized(bench: Bench) -> Iterator[Row]:
    """Warm Python calls at the papers' size, 1,000 subjects by 10 markers."""
    calls, trait = arrays(1000, 10)
    peer, step = "one R `step(glm)`", in_r("step_glm", **bench.matrix_files(calls, trait))
    whole = call(pyfut.forward_u, calls, trait, threads=THREADS)
    yield Row("Forward U, 999 permutations", whole, peer, step)
    yield Row("Forward U, per cross-validated fit", whole / 1000, peer, step, 1 / 600)
    for n_samples, n_markers, permutations in ((760, 155, 999), (10_000, 1000, 99)):
        seconds = call(
            pyfut.forward_u, *arrays(n_samples, n_markers), permutations=permutations, threads=THREADS
        )
        cost = 1e9 * seconds / (permutations + 1) / (n_samples * n_markers)
        job = f"Forward U at {n_samples:,} x {n_markers:,}, per fit, subject and marker"
        yield Row(job, cost, "the same at 1,000 x 10", 1e9 * whole / 1000 / 10_000, 1, "ns")
    yield Row(
        "GMDR, orders 1-3, 999 permutations", call(pyfut.gmdr, calls, trait, threads=THREADS), peer, step, 15
    )
    high = call(pyfut.gmdr, calls, trait, orders="1-9", permutations=0, threads=THREADS)
    yield Row("GMDR, orders 1-9, no permutations", high, peer, step, 5)
    yield Row("`scan`, 999 permutations", call(pyfut.scan, calls, trait, threads=THREADS), peer, step, 15)


def genome(bench: Bench) -> Iterator[Row]:
    """5,000 subjects by 500,000 markers in a .bed, with two planted loci; whole processes."""
    bed = bench.bed(5000, 500_000)
    pheno, out = bed.with_suffix(".phe"), bench.folder / "genome.json"
    glm = ["--pheno", pheno, "--glm", "allow-no-covars"]
    peer, (theirs, their_peak) = "`plink2 --glm`", process(*bench.plink("plink2", bed, *glm))

    def fit(**options: object) -> tuple[float, ...]:
        return process(
            *pyfut_command("forward-u", bed, pheno=pheno, trait="trait", threads=THREADS, **options)
        )

    ours, peak = fit(permutations=0, out=out)
    planted = pyfut.simulate_study("additive_1", n_samples=5000, n_markers=500_000).causal_markers
    found = f"found {len(set(planted) & set(pyfut.load(out).factors))} of 2 loci"
    os.remove(out)
    yield Row("One cross-validated Forward U fit", ours, peer, theirs, 3, remark=found)
    yield Row("Its peak memory", peak, peer, their_peak, unit="MB")
    yield Row(
        'Its peak memory with `memory="500M"`',
        fit(permutations=0, memory="500M")[1],
        peer,
        their_peak,
        unit="MB",
    )
    each = (fit(permutations=6)[0] - ours) / 6
    yield Row("Each further permutation", each, peer, theirs, 3 / 20)


def mixed(bench: Bench) -> Iterator[Row]:
    """The kinship, the null model and every marker's test; whole processes, from the .bed."""
    table = bench.folder / "markers.tsv"

    def ours(bed: Path, pheno: Path, trait: str, **options: object) -> tuple[float, ...]:
        options |= {"screen": 2, "all_markers": table, "threads": THREADS}
        return process(*pyfut_command("scan", bed, pheno=pheno, trait=trait, **options))

    if bench.mice:
        pheno, trait = bench.mice.with_suffix(".pheno.tsv"), "Biochem.HDL"
        values, kinship = pd.read_csv(pheno, sep="\t"), bench.folder / "gemma.cXX.txt"
        files = {
            "-p": values[trait],
            "-c": pd.DataFrame({"one": 1, "sex": pd.factorize(values["GENDER"])[0]}),
        }
        for flag, columns in files.items():
            columns.to_csv(bench.folder / f"gemma{flag}", sep=" ", header=False, index=False, na_rep="NA")
        gemma = ["gemma", "-bfile", bench.mice.with_suffix(""), "-p", bench.folder / "gemma-p"]
        gemma += ["-outdir", bench.folder, "-o", "gemma"]
        theirs = process(*gemma, "-gk", 1)[0]
        theirs += process(*gemma, "-k", kinship, "-c", bench.folder / "gemma-c", "-lmm", 3)[0]
        seconds = ours(bench.mice, pheno, trait, covariates="GENDER")[0]
        yield Row("HDL of 1,594 mice x 10,346", seconds, "`gemma -gk 1`, then `-lmm 3`", theirs, 1 / 5)
    beds = [bench.bed(size, 20_000, sibship_size=4, family_sd=0.7) for size in (10_000, 100_000)]
    small, large = (ours(bed, bed.with_suffix(".phe"), "trait") for bed in beds)
    yield Row("100,000 in sibships x 20,000", large[0], "the same for 10,000", small[0], 12)
    yield Row("Its peak memory", large[1], "the default `memory`", 4096, 1, "MB")
