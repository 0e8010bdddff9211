"""Parents from the columns of a table that name each subject's father and mother."""

from dataclasses import replace

import numpy as np

from pyfut.readers.names import FATHER_NAME, MOTHER_NAME
from pyfut.readers.table import spelt
from pyfut.study import Study
from pyfut.study.pedigree import NOBODY


def with_table_parents(study: Study) -> Study:
    """Unless a pedigree file has named any. The columns stay phenotypes, so that they can be `clusters`."""
    if study.ids is None or (study.parents is not None and not np.isin(study.parents, NOBODY).all()):
        return study
    columns = [
        next((name for name in study.phenotypes.columns if pattern.fullmatch(str(name))), None)
        for pattern in (FATHER_NAME, MOTHER_NAME)
    ]
    if None in columns:
        return study
    parents = np.column_stack([spelt(study.phenotypes[name]) for name in columns])
    parents[np.isin(parents, NOBODY)] = "0"
    if not _are_people(parents, study.family_ids):
        return study
    # The founders' zeros make a column of labels look like a faulty one of numbers.
    faults = {name: fault for name, fault in study.faults.items() if name not in columns}
    return replace(study, parents=parents, faults=faults).noting(
        f"Took the parents from the columns {columns[0]!r} and {columns[1]!r}."
    )


def _are_people(parents: np.ndarray, families: np.ndarray | None) -> bool:
    """Codes for the parents' health or schooling come in both columns, but few fathers are also mothers."""
    within = np.full(len(parents), "0") if families is None else families
    fathers, mothers = (
        {(family, name) for family, name in zip(within, column, strict=True) if name != "0"}
        for column in parents.T
    )
    return 2 * len(fathers & mothers) < len(fathers | mothers)
