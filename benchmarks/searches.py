"""The exhaustive searches, in combinations times subjects per second, beside PLINK's pair scans."""

from collections.abc import Iterator
from functools import cache
from math import comb
from pathlib import Path

import pyfut
from benchmarks.bench import Bench
from benchmarks.timing import THREADS, Row, call, process, pyfut_command

_MIXED, _RARE, _COMMON = (0.05, 0.5), (0.01, 0.1), (0.3, 0.5)
_EPISTASIS, _BOOST = "--epistasis", "--fast-epistasis boost"
_SIZES = (2000, 3000), (500, 10_000), (50_000, 1000)


def _bed(
    bench: Bench, size: tuple[int, int], frequencies: tuple[float, float], test: str = _EPISTASIS
) -> Path:
    kind = {"distribution": "binary"} if test == _BOOST else {}
    return bench.bed(*size, "null", noise_frequencies=list(frequencies), **kind)


@cache
def _plink(bench: Bench, size: tuple[int, int], frequencies: tuple[float, float], test: str) -> float:
    bed = _bed(bench, size, frequencies, test)
    flags = ["--pheno", bed.with_suffix(".phe"), "--allow-no-sex", *["--1"] * (test == _BOOST), *test.split()]
    return process(*bench.plink("plink1.9", bed, *flags))[0]


def _ours(method: str, bed: Path, **options: object) -> float:
    study = pyfut.read(bed, pheno=bed.with_suffix(".phe"))
    return call(getattr(pyfut, method), study, "trait", threads=THREADS, **options)


def pairs(bench: Bench) -> Iterator[Row]:
    """GMDR on all pairs with 10 folds, as a warm Python call. PLINK does not cross-validate."""
    cases = [(size, _MIXED, test) for size in _SIZES for test in (_EPISTASIS, _BOOST)]
    for size, frequencies, test in [*cases, (_SIZES[0], _RARE, _EPISTASIS), (_SIZES[0], _COMMON, _EPISTASIS)]:
        ours = _ours("gmdr", _bed(bench, size, frequencies, test), orders=2, permutations=0)
        job = f"{size[0]:,} x {size[1]:,}, {'binary' if test == _BOOST else 'quantitative'}"
        remark = "" if frequencies == _MIXED else "frequencies {} to {}".format(*frequencies)
        theirs, most = _plink(bench, size, frequencies, test), 1 / (2 if test == _BOOST else 15)
        yield Row(job, ours, f"`plink1.9 {test}`", theirs, most, remark=remark)


def searches(bench: Bench) -> Iterator[Row]:
    """Warm Python calls, beside as many combinations at PLINK's rate at 2,000 x 3,000."""
    each, peer = (
        _plink(bench, _SIZES[0], _MIXED, _EPISTASIS) / comb(_SIZES[0][1], 2),
        "`plink1.9 --epistasis`",
    )
    ours = _ours("gmdr", _bed(bench, (2000, 500), _MIXED), orders=3, permutations=0)
    yield Row("GMDR, all triples of 2,000 x 500", ours, peer, each * comb(500, 3), 1 / 8)
    for method, options, times in (("gmdr", {"orders": 2}, 20), ("scan", {"inference": "permutation"}, 40)):
        ours = _ours(method, _bed(bench, (2000, 400), _MIXED), permutations=999, **options)
        job = f"`{method}`, all pairs of 2,000 x 400, each of 999 permutations"
        yield Row(job, ours / 1000, peer, each * comb(400, 2), 1 / times)
    ours = _ours("scan", _bed(bench, _SIZES[0], _MIXED))
    yield Row("`scan` at 2,000 x 3,000", ours, peer, each * comb(_SIZES[0][1], 2))


def real_data(bench: Bench) -> Iterator[Row]:
    """Whole processes of `pyfut scan`, with its mixed model."""
    if bench.mice:
        pheno, trait = bench.mice.with_suffix(".pheno.tsv"), "Obesity.BMI"
        ours = process(*pyfut_command("scan", bench.mice, pheno=pheno, trait=trait, threads=THREADS))[0]
        theirs = process(
            *bench.plink("plink1.9", bench.mice, "--pheno", pheno, "--pheno-name", trait, _EPISTASIS)
        )[0]
        yield Row("1,814 mice x 10,346", ours, "`plink1.9 --epistasis`", theirs, 1)
    if bench.yeast:
        options = {"pheno": bench.yeast.with_name("traits.tsv"), "threads": THREADS}
        study = pyfut.read(bench.yeast, pheno=options["pheno"])
        traits = list(study.phenotypes)
        one = process(*pyfut_command("scan", bench.yeast, trait=traits[0], **options))[0]
        rate = comb(_SIZES[0][1], 2) * _SIZES[0][0] / _plink(bench, _SIZES[0], _MIXED, _EPISTASIS)
        theirs = comb(study.n_markers, 2) * study.n_samples / rate
        job = f"{study.n_samples:,} yeast x {study.n_markers:,}, {traits[0]}"
        yield Row(job, one, "`plink1.9 --epistasis`, from its rate", theirs, 1 / 20)
        (saved := bench.folder / "yeast.json").unlink(missing_ok=True)
        every = process(*pyfut_command("scan", bench.yeast, traits=traits, out=saved, **options))[0]
        yield Row(f"Its {len(traits)} traits in one call", every, "that one trait", one, 3)
