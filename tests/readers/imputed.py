"""Imputed genotypes, as (markers, subjects) with NaN, and ways to write them."""

import numpy as np
import pytest


def imputed(seed, n_subjects, n_markers):
    """True genotypes, and their expectations given noisy evidence: r² runs from about 0.4 to 1."""
    generator = np.random.default_rng([seed, 5])
    frequencies, clarity = (
        generator.uniform(0.1, 0.5, (n_markers, 1)),
        np.linspace(1.7, 5, n_markers)[:, None],
    )
    alleles = generator.random((2, n_markers, n_subjects)) < frequencies
    evidence = clarity * (alleles - 0.5) + generator.normal(size=alleles.shape)
    chances = 1 / (1 + (1 - frequencies) / frequencies * np.exp(-clarity * evidence))
    return alleles.sum(axis=0), chances.sum(axis=0).round(3)


def ids_of(dosages):
    return [f"s{number}" for number in range(dosages.shape[1])]


def write_vcf(folder, dosages):
    pytest.importorskip("cyvcf2")
    lines = ["##fileformat=VCFv4.2", '##FORMAT=<ID=DS,Number=1,Type=Float,Description="Dosage">']
    lines.append(" ".join(["#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT", *ids_of(dosages)]))
    for at, row in enumerate(dosages, 1):
        lines.append(
            f"1 {at} rs{at} A G . . . DS " + " ".join(f"{value:g}" for value in row).replace("nan", ".")
        )
    (folder / "imputed.vcf").write_text("\n".join([*lines, ""]).replace(" ", "\t"))
    return folder / "imputed.vcf"


def write_pgen(folder, dosages):
    path, n_markers = folder / "imputed.pgen", len(dosages)
    with pytest.importorskip("pgenlib").PgenWriter(
        bytes(path), dosages.shape[1], n_markers, nonref_flags=False, dosage_present=True
    ) as file:
        file.append_dosages_batch(np.ascontiguousarray(np.nan_to_num(dosages, nan=-9), np.float32))
    sites = [f"1\t{at}\trs{at}\tA\tG\n" for at in range(1, n_markers + 1)]
    path.with_suffix(".pvar").write_text("".join(["#CHROM\tPOS\tID\tREF\tALT\n", *sites]))
    path.with_suffix(".psam").write_text("#IID\tSEX\n" + "".join(f"{one}\tNA\n" for one in ids_of(dosages)))
    return path


def write_bgen(folder, dosages, named=True):
    path, ids = folder / "imputed.bgen", ids_of(dosages) if named else None
    with pytest.importorskip("bgen").BgenWriter(path, dosages.shape[1], ids) as file:
        for at, row in enumerate(dosages, 1):
            chances = np.column_stack([(1 - row / 2) ** 2, row * (1 - row / 2), (row / 2) ** 2])
            chances[row == 1] = 0, 1, 0
            file.add_variant(f"v{at}", f"rs{at}", "1", at, ["A", "G"], chances, bit_depth=16)
    return path
