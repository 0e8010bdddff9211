"""A numeric matrix of subjects by markers."""

import numpy as np
import pandas as pd

from pyfut.errors import InputError, counted
from pyfut.readers.census import Census
from pyfut.readers.codings import COUNTS, DOSAGE, Coding
from pyfut.readers.dosages import as_dosages, is_dosage
from pyfut.readers.table import from_frame
from pyfut.readers.words import R_MISSING_INTEGER, MissingCodes, numeric_codes
from pyfut.study import MISSING, ArrayGenotypes, Markers, Study, blocks

# With bed-reader's code, and R's.
_NO_CALLS = (-9, 9, -1, -127, R_MISSING_INTEGER)
_SAMPLED_MARKERS, _SAMPLED_SUBJECTS = 200, 2_000


def default_names(count: int) -> np.ndarray:
    return np.array([f"snp{number}" for number in range(1, count + 1)], dtype=object)


def read_array(values: np.ndarray, names: np.ndarray, missing: MissingCodes, given: Coding | None) -> Study:
    n_subjects, n_markers = values.shape
    coding, declared = given or _coding_of(values, missing), numeric_codes(missing)
    labels = (COUNTS if coding is DOSAGE else coding).labels
    copies = {code: call for label, call in labels.items() for code in numeric_codes((label,))}
    copies = {code: call for code, call in copies.items() if given or code not in declared}
    may_be_dosages = coding is DOSAGE or (coding is COUNTS and not given)
    calls, dosages = np.full((n_markers, n_subjects), MISSING, np.int8), None
    for block in blocks(n_markers, n_subjects):
        part = values[:, block].T
        calls[block] = sum(((part == code) * np.int8(call + 1) for code, call in copies.items()), np.int8(-1))
        if not (odd := calls[block] < 0).any():
            continue
        rest = part[odd].astype(float)
        rest[np.isin(rest, [*_NO_CALLS, *declared])] = np.nan
        if (wrong := ~np.isnan(rest) & ~(is_dosage(rest) & may_be_dosages)).any():
            marker, subject = np.argwhere(odd)[np.argmax(wrong)]
            raise InputError(
                f"The array has {part[marker, subject]:g} in row {subject + 1} of {names[block][marker]!r}, "
                f"which is not a genotype coded {coding.name}. Give subjects in rows and markers in columns, "
                "name any code for a missing call in `missing`, or give the `genotype_coding`."
            )
        if not np.isnan(rest).all():
            dosages = np.full(calls.shape, np.nan, np.float32) if dosages is None else dosages
            dosages[block][odd] = as_dosages(rest)
    if dosages is not None:
        np.copyto(dosages, calls, where=calls >= 0)
    genotypes = ArrayGenotypes(calls) if dosages is None else ArrayGenotypes.of_dosages(dosages)
    how = (coding if dosages is None else DOSAGE).name
    study = Study(genotypes, Markers.unmapped(names), pd.DataFrame(index=pd.RangeIndex(n_subjects)))
    return study.noting(
        f"Read {counted(n_subjects, 'subject')} and {counted(n_markers, 'marker')} coded {how}."
    )


def _coding_of(values: np.ndarray, missing: MissingCodes) -> Coding:
    """As for a table, from a sample. Every cell is then held to it."""
    sample = values[:: 1 + len(values) // _SAMPLED_SUBJECTS, :: 1 + values.shape[1] // _SAMPLED_MARKERS]
    sample = np.where(np.isin(sample, _NO_CALLS[-2:]), np.nan, sample)
    table = from_frame(pd.DataFrame(sample), "the array", missing)
    every = np.ones(sample.shape[1], bool)
    coding = Census(table, np.flatnonzero(every)).best_codings(every, ~every)[0][0]
    return coding if coding.labels else COUNTS
