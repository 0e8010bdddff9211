"""Quality control agrees with its formulas and with PLINK, and finds what was planted."""

import shutil
import subprocess
from fractions import Fraction
from math import comb, factorial

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed

import pyfut
from pyfut.methods.qc.counts import hardy_weinberg
from tests.methods import studies


def literal_hardy_weinberg(none, one, two):
    copies, size = one + 2 * min(none, two), none + one + two

    def weight(hets):
        rare = (copies - hets) // 2
        return Fraction(2**hets, factorial(rare) * factorial(hets) * factorial(size - hets - rare))

    weights = [weight(hets) for hets in range(copies % 2, copies + 1, 2)]
    return float(sum(each for each in weights if each <= weight(one)) / sum(weights))


def test_the_exact_test_follows_its_formula():
    counts = np.vstack(
        [
            np.random.default_rng(0).integers(0, [60, 40, 12], (200, 3)),
            np.indices((3,) * 3).reshape(3, -1).T[1:],
        ]
    )
    expected = [literal_hardy_weinberg(*row) for row in counts.tolist()]
    np.testing.assert_allclose(hardy_weinberg(counts), expected, rtol=1e-9)
    assert hardy_weinberg(np.array([[10**6, 0, 10**6]])) == pytest.approx(1e-300, rel=1e-9, abs=0)


@pytest.fixture(scope="module")
def bed(tmp_path_factory):
    """Some children, cases and controls, missing calls, and markers on X and Y."""
    rng, calls = np.random.default_rng(1), studies.genotypes(1, 300, 30).astype(float)
    sex, status = rng.integers(1, 3, 300), rng.integers(1, 3, 300)
    calls[sex == 1, 22:] = 2 * (calls[sex == 1, 22:] > 0)
    calls[sex == 2, 28:] = np.nan
    calls[rng.random(calls.shape) < 0.03] = np.nan
    calls[(status == 2) & (rng.random(300) < 0.3), 0] = np.nan
    ids, is_child = [f"person{at}" for at in range(300)], np.arange(300) >= 260
    parents = [np.where(is_child, ids[np.argmax(sex == code)], "0") for code in (1, 2)]
    properties = {"iid": ids, "fid": ["f"] * 300, "father": parents[0], "mother": parents[1], "sex": sex}
    properties |= {
        "pheno": status,
        "chromosome": ["1"] * 22 + ["X"] * 6 + ["Y"] * 2,
        "bp_position": range(1, 31),
    }
    to_bed(path := tmp_path_factory.mktemp("qc") / "study.bed", calls, properties)
    return path, calls, sex, status, ~is_child


def test_equilibrium_is_tested_in_control_founders_and_on_x_in_females(bed):
    path, calls, sex, status, is_founder = bed
    found = pyfut.qc(path, "phenotype")
    for at, row in enumerate(found.markers[:28]):
        tested = calls[is_founder & (status == 1) & ((sex == 2) | (at < 22)), at]
        counts = [int((tested == copies).sum()) for copies in range(3)]
        assert row.hwe_p_value == pytest.approx(literal_hardy_weinberg(*counts))
        assert row.call_rate == pytest.approx(np.isfinite(calls[:, at]).mean())
    assert found.markers[28].hwe_p_value is None and found.markers[28].call_rate > 0.9
    sizes, missing = np.bincount(status)[1:], np.bincount(status, np.isnan(calls[:, 0]))[1:].astype(int)
    weights = [comb(sizes[0], some) * comb(sizes[1], sum(missing) - some) for some in range(sum(missing) + 1)]
    fisher = sum(weight for weight in weights if weight <= weights[missing[0]]) / sum(weights)
    assert found.markers[0].missing_p_value == pytest.approx(fisher, rel=1e-9, abs=0)
    assert found.markers[0].flags == "call rate, missing by status"


@pytest.mark.skipif(not shutil.which("plink1.9"), reason="needs PLINK 1.9")
def test_agrees_with_plink(bed, tmp_path):
    stem, out = bed[0].with_suffix(""), tmp_path / "out"
    command = ["plink1.9", "--bfile", stem, "--hardy", "--missing", "--freq", "--threads", "1", "--out", out]
    subprocess.run([*command, "--memory", "256"], check=True, capture_output=True)
    hwe, lmiss, imiss, frq = (
        pd.read_csv(f"{out}.{end}", sep=r"\s+") for end in ("hwe", "lmiss", "imiss", "frq")
    )
    for test, trait in (("ALL", None), ("UNAFF", "phenotype")):
        found = pyfut.qc(bed[0], trait)
        np.testing.assert_allclose(
            found.to_frame().hwe_p_value[:28], hwe[hwe["TEST"] == test].P[:28], rtol=1e-3
        )
    np.testing.assert_allclose(1 - found.to_frame().call_rate, lmiss.F_MISS, rtol=1e-3, atol=1e-9)
    np.testing.assert_allclose(found.to_frame().maf, frq.MAF, rtol=1e-3)
    np.testing.assert_allclose(1 - found.to_frame("subjects").call_rate, imiss.F_MISS, rtol=1e-3, atol=1e-9)


def test_duplicates_relatives_and_contamination_are_found(monkeypatch):
    monkeypatch.setattr("pyfut.methods.qc.relatives._SUBJECTS_AT_A_TIME", 32)
    monkeypatch.setattr("pyfut.methods.qc.check._BLOCK_CALLS", 50_000)
    calls, family, _ = studies.sibships(2, 80, 2_500, size=2)
    calls, rng = calls[(family < 3) | (np.arange(160) % 2 == 0)].astype(float), np.random.default_rng(2)
    calls[70] = np.where(rng.random(2_500) < 0.04, np.nan, calls[10])
    calls[20, rng.random(2_500) < 0.3] = 1
    found = pyfut.qc(calls, ids=[f"person{at}" for at in range(83)])
    pairs = {(one.first[6:], one.second[6:]): one.relation for one in found.relatives}
    siblings = dict.fromkeys([("0", "1"), ("2", "3"), ("4", "5")], "first degree")
    assert {pair: relation for pair, relation in pairs.items() if "20" not in pair} == siblings | {
        ("10", "70"): "duplicate"
    }
    [kinship], (x, y) = [one.kinship for one in found.relatives if one.second == "person1"], calls[:2]
    assert kinship == pytest.approx(0.5 - ((x - y) ** 2).sum() / (2 * (calls[:2] == 1).sum()))
    assert {row.subject: row.flags for row in found.subjects if row.flags} == {
        "person20": "heterozygosity",
        "person70": "duplicate",
    }
    frequencies, has = np.nanmean(calls, axis=0) / 2, np.isfinite(calls[70])
    expected = (2 * frequencies * (1 - frequencies))[has].sum()
    assert found.subjects[70].inbreeding == pytest.approx(1 - (calls[70] == 1).sum() / expected)
    assert "person" not in str(found)


def test_chance_makes_no_duplicates_of_a_few_linked_markers():
    assert pyfut.qc(studies.linked(0, 200, 1, 30)[0]).relations is None


@pytest.mark.parametrize("mating", ["intercross", "backcross", "inbred"])
def test_equilibrium_is_asked_only_where_it_applies(mating):
    calls, positions = studies.linked(3, 300, 4, 10)
    haplotypes = np.where(calls == 1, np.arange(300)[:, None] % 2, calls // 2)
    calls = {"intercross": calls, "backcross": haplotypes + 1, "inbred": 2 * haplotypes}[mating]
    found = pyfut.qc(calls, map=positions, genotype_coding="0/1/2")
    assert found.mating == mating and not found.failed_markers
    assert {row.hwe_p_value is None for row in found.markers} == {mating != "intercross"}
    assert min(row.segregation_p_value for row in found.markers) > 1e-4
    fit = pyfut.gmdr(calls, studies.noise(3, 300), genotype_coding="0/1/2", model="snp1", permutations=0)
    assert "marker-quality" not in fit.note_codes


def test_each_analysis_flags_a_chosen_marker_that_fails():
    frame = studies.table(4)
    frame["snp1"] = frame.snp1.mask((frame.snp1 == 1) & (frame.index % 3 > 0), 2)
    fits = [method(frame, "trait", permutations=0) for method in (pyfut.scan, pyfut.forward_u, pyfut.gmdr)]
    fits += [fits[0].replicate(frame, permutations=0), fits[0].effects(frame)]
    for fit in fits:
        flags = [
            note for note, code in zip(fit.notes, fit.note_codes, strict=True) if code == "marker-quality"
        ]
        assert [note.split("'")[1] for note in flags] == ["snp1"] * ("snp1" in fit.factors)
    assert "Hardy-Weinberg" in flags[0]
    assert pyfut.qc(frame).failed_markers == ["snp1"]
