"""PLINK's .raw table, whose column names end in the counted allele."""

import re
from dataclasses import replace

import numpy as np

from pyfut.errors import FileError, counted
from pyfut.readers.formats.plink import FAM_COLUMNS, plink_study
from pyfut.readers.marker_columns import MarkerColumns
from pyfut.readers.table import Table
from pyfut.readers.variants import allele_names, finished
from pyfut.study import ArrayGenotypes, Markers, Study

_COLUMN = re.compile(r"(.*)_([ACGTNacgt]+|[0-4BDIR.*-]|<[^>]+>|HET)(?:\(/(.+)\))?")
_LEAD = len(FAM_COLUMNS)


def is_raw(table: Table) -> bool:
    names = table.columns
    lead = [name.lstrip("#").upper() for name in names[:_LEAD]]
    return lead == FAM_COLUMNS and len(names) > _LEAD and all(map(_COLUMN.fullmatch, names[_LEAD:]))


def read_raw(table: Table) -> Study:
    parts = np.array([_COLUMN.findall(name)[0] for name in table.columns[_LEAD:]], dtype=object)
    additive = np.append(np.zeros(_LEAD, bool), parts[:, 1] != "HET")
    judged = MarkerColumns(table, additive, additive)
    for message in judged.faulty().values():
        raise FileError(message.partition(" Correct")[0] + " Write the file again with plink --recode A.")
    columns = np.flatnonzero(additive)
    names, counted_alleles, other = parts[additive[_LEAD:]].T
    markers = replace(
        Markers.unmapped(names), counted=allele_names(counted_alleles), other=allele_names(other)
    )
    samples = replace(table.take_columns(slice(_LEAD)), columns=np.array(FAM_COLUMNS, dtype=object))
    study = plink_study(samples, ArrayGenotypes(judged.codings.decode(columns).calls), markers)
    dominance = len(parts) - len(columns)
    study = study.noting(
        f"Skipped {counted(dominance, '_HET column')}." if dominance else "", *judged.codings.notes(columns)
    )
    return finished(replace(study, row_labels=None if table.frame is None else table.frame.index), table.name)
