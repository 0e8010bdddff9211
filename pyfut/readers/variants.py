"""Marker names and positions, written one way whatever the format."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import InputError, counted, listing
from pyfut.study import Markers, Study
from pyfut.study.sex import FEMALE, MALE, sex_from_x

_PLINK_HUMAN = {"23": "X", "24": "Y", "25": "XY", "26": "MT"}


def chromosome_name(label: object) -> str:
    name = re.sub(r"^chr(om(osome)?)?[ _.]?", "", str(label).strip(), flags=re.IGNORECASE)
    if name.removesuffix(".0").isdecimal():
        name = name.removesuffix(".0").lstrip("0")
    if name.upper() in ("X", "Y", "XY", "M", "MT"):
        return "MT" if name.upper() == "M" else name.upper()
    return "" if name in (".", "NA") else name


def _per_distinct(values: Any, function: Any) -> np.ndarray:
    codes, distinct = pd.factorize(values)
    return np.array([*map(function, distinct), ""], dtype=object)[codes]


def chromosome_names(labels: Any) -> np.ndarray:
    return _per_distinct(labels, chromosome_name)


def allele_names(alleles: Any) -> np.ndarray:
    return _per_distinct(alleles, lambda allele: "" if allele in ("0", ".") else allele.upper())


def described(
    names: Any, alleles: tuple[Any, Any], chromosomes: Any, base_pairs: Any, centimorgans: Any
) -> Markers:
    """Markers from a genotype file, where a position of 0 means unknown. `alleles` are counted and other."""
    base_pairs, centimorgans = np.asarray(base_pairs, dtype=float), np.asarray(centimorgans, dtype=float)
    return Markers(
        np.asarray(names, dtype=object),
        allele_names(alleles[0]),
        allele_names(alleles[1]),
        chromosome_names(chromosomes),
        np.where(base_pairs > 0, base_pairs, np.nan),
        centimorgans if centimorgans.any() else np.full(len(centimorgans), np.nan),
    )


def with_unique_names(markers: Markers) -> tuple[Markers, list[str]]:
    """Name a marker without an ID chromosome:position, and add #2, #3 to later uses of a name."""
    names, notes = markers.names, []
    if len(absent := np.flatnonzero((names == ".") | (names == ""))):
        names = names.copy()
        places = zip(
            absent.tolist(), markers.chromosomes[absent], markers.base_pairs[absent].tolist(), strict=True
        )
        names[absent] = [f"{on}:{at:.0f}" if at > 0 else f"marker{row + 1}" for row, on, at in places]
        notes.append(f"Named {counted(len(absent), 'marker')} without an ID by position.")
    if len(repeats := np.flatnonzero(pd.Index(names, dtype=object).duplicated())):
        names, taken = names.copy(), set(names)
        copies: dict[str, int] = {}
        for row in repeats:
            name = names[row]
            while names[row] in taken:
                copies[name] = copies.get(name, 1) + 1
                names[row] = f"{name}#{copies[name]}"
            taken.add(names[row])
        notes.append(
            f"Renamed {counted(len(repeats), 'marker')} with a repeated ID: {listing(names[repeats], 3)}."
        )
    return replace(markers, names=names), notes


def multiallelic_note(names: Any) -> str:
    if not len(names):
        return ""
    return f"Left out {counted(len(names), 'marker')} with more than two alleles: {listing(names, 3)}."


def dosages_note(n_markers: int) -> str:
    return f"Kept the dosages of {counted(n_markers, 'marker')}." if n_markers else ""


def finished(study: Study, name: str, multiallelic: np.ndarray | None = None) -> Study:
    """A study just read from a genotype file, with unique marker names and only biallelic markers."""
    markers, notes = with_unique_names(study.markers)
    read = f"Read {counted(study.n_samples, 'subject')} and {counted(len(markers), 'marker')} from {name}."
    study = replace(study, markers=markers, notes=()).noting(read, *study.notes, *notes)
    if multiallelic is None or not multiallelic.any():
        return study
    if multiallelic.all():
        raise InputError(
            f"Every marker in {name} has more than two alleles. Split them first, as bcftools norm -m- does."
        )
    return study.take_markers(np.flatnonzero(~multiallelic)).noting(
        multiallelic_note(markers.names[multiallelic])
    )


def with_sex_chromosomes(study: Study) -> Study:
    """Rename PLINK's human codes 23 to 26, if males are hardly ever heterozygous on 23 and females are."""
    chromosomes = study.markers.chromosomes
    labels = pd.unique(chromosomes)
    if "23" not in labels or "X" in labels or any(label.isdecimal() and int(label) > 26 for label in labels):
        return study
    if not _males_carry_one_23(study):
        return study
    renamed = _per_distinct(chromosomes, lambda label: _PLINK_HUMAN.get(label, label))
    study = replace(study, markers=replace(study.markers, chromosomes=renamed))
    return study.noting("Took chromosome 23 for X, as males carry one copy of it.")


def _males_carry_one_23(study: Study) -> bool:
    if study.sex is None or not ((study.sex == MALE).any() and (study.sex == FEMALE).any()):
        return sex_from_x(study, np.arange(study.n_samples), "23").is_mixed
    rows = np.flatnonzero(study.markers.chromosomes == "23")
    calls = study.genotypes.read(rows[:: max(1, len(rows) // 200)])
    male, female = ((calls[:, study.sex == sex] == 1).mean() for sex in (MALE, FEMALE))
    return bool(4 * male < female)
