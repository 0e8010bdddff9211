"""PLINK's .raw table, whose column names end in the counted allele."""

import re
from dataclasses import replace

import numpy as np

from pyfut.errors import FileError, counted
from pyfut.readers.codings import DOSAGE
from pyfut.readers.combined import TableRules, read_combined
from pyfut.readers.formats.plink import FAM_COLUMNS, plink_study
from pyfut.readers.table import Table
from pyfut.readers.variants import allele_names, finished
from pyfut.study import Markers, Study

_COLUMN = re.compile(r"(.*)_([ACGTNacgt]+|[0-4BDIR.*-]|<[^>]+>|HET)(?:\(/(.+)\))?")
_LEAD = len(FAM_COLUMNS)


def is_raw(table: Table) -> bool:
    names = table.columns
    lead = [name.lstrip("#").upper() for name in names[:_LEAD]]
    return lead == FAM_COLUMNS and len(names) > _LEAD and all(map(_COLUMN.fullmatch, names[_LEAD:]))


def read_raw(table: Table) -> Study:
    parts = np.array([_COLUMN.findall(name)[0] for name in table.columns[_LEAD:]], dtype=object)
    additive = parts[:, 1] != "HET"
    names, counted_alleles, other = parts[additive].T
    markers = replace(
        Markers.unmapped(names), counted=allele_names(counted_alleles), other=allele_names(other)
    )
    columns = slice(_LEAD, None) if additive.all() else _LEAD + np.flatnonzero(additive)
    calls = read_combined(table.take_columns(columns), TableRules(coding=DOSAGE), markers)
    for message in calls.table.faulty.values() if calls.table else ():
        raise FileError(message.partition(" Correct")[0] + " Write the file again with plink --recode A.")
    samples = replace(table.take_columns(slice(_LEAD)), columns=np.array(FAM_COLUMNS, dtype=object))
    study = plink_study(samples, calls.genotypes, markers)
    if dominance := len(parts) - len(names):
        study = study.noting(f"Skipped {counted(dominance, '_HET column')}.")
    return finished(replace(study, row_labels=None if table.frame is None else table.frame.index), table.name)
