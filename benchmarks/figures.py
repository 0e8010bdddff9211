"""What figures and reports add to an analysis."""

import io
from collections.abc import Iterator

import pyfut
from benchmarks.bench import Bench
from benchmarks.timing import THREADS, Row, call, process, pyfut_command

_MANY = (200, 500_000)


def figures(bench: Bench) -> Iterator[Row]:
    """From saved results. A process includes loading Python and matplotlib."""
    bed, saved = bench.bed(*_MANY), bench.folder / "figures.json"
    fit = pyfut.scan(bed, "trait", pheno=bed.with_suffix(".phe"), screen=100, threads=THREADS)
    fit.save(saved)
    job = f"Manhattan plot of {_MANY[1]:,} markers"
    yield Row(
        f"{job}, warm", call(lambda: fit.plot("manhattan").savefig(io.BytesIO(), dpi=300)), "the limit", 5, 1
    )
    command = pyfut_command("report", saved, plot=bench.folder / "manhattan.png", kind="manhattan")
    yield Row(f"{job}, a process", process(*command)[0], "the limit", 5, 1)
    if not bench.yeast:
        return
    study, page = (
        pyfut.read(bench.yeast, pheno=bench.yeast.with_name("traits.tsv")),
        bench.folder / "yeast.html",
    )
    every = pyfut.scan(study, traits=list(study.phenotypes), threads=THREADS)
    for name, result in (("one trait", every.results[0]), (f"{len(every.results)} traits", every)):
        result.save(saved)
        seconds = process(*pyfut_command("report", saved, out=page))[0]
        yield Row(f"Report of the yeast, {name}, a process", seconds, "the limit", 10, 1)
        yield Row("Its size", page.stat().st_size / 1e6, "the limit", 5, 1, "MB")
