"""Who is whose child, and what Mendel's laws say of their genotypes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyfut.study.genotypes import MISSING, ArrayGenotypes
from pyfut.study.sex import FEMALE, MALE, sex_from_x
from pyfut.study.study import Study

NOBODY = ("", "0", "-9", ".", "NA")
UNIPARENTAL = ("Y", "MT")
# A dosage this far outside what the parents' allow is nearer to an impossible genotype.
_IMPOSSIBLE = 0.5


class Pedigree(NamedTuple):
    """By row of a study, with a column for the father and one for the mother; -1 for none.

    Attributes:
        rows: The parent's first row in the study.
        people: A number for the parent, in the study or not. Those in it have their `subject_numbers`.
    """

    rows: np.ndarray
    people: np.ndarray

    @classmethod
    def of(cls, study: Study) -> "Pedigree | None":
        """Parents are looked for in their child's family. None if nobody has one."""
        if study.ids is None or study.parents is None or set(NOBODY).issuperset(study.parents.ravel()):
            return None
        families = ["0"] * study.n_samples if study.family_ids is None else study.family_ids
        keys = _keys(families, study.ids)
        numbers = {keys[row]: number for number, row in enumerate(study.first_rows)}
        people = np.array(
            [
                [
                    -1 if key[1] in NOBODY else numbers.setdefault(key, len(numbers) + study.n_subjects)
                    for key in _keys(families, column)
                ]
                for column in study.parents.T
            ]
        ).T
        people[people == study.subject_numbers[:, None]] = -1
        rows = np.append(study.first_rows, -1)[np.minimum(people, study.n_subjects)]
        return cls(rows, people) if (people >= 0).any() else None


def _keys(families: Sequence[str] | np.ndarray, names: np.ndarray) -> list[tuple[str, str]]:
    """An ID may have been joined to its family's, and a column of parents read as numbers."""
    own = (name.removeprefix(f"{family}_") for family, name in zip(families, names, strict=True))
    return list(zip(families, (one.lstrip("0") if one.isdecimal() else one for one in own), strict=True))


def sexes(study: Study) -> np.ndarray:
    """As recorded, or else as X shows them; NaN where neither tells."""
    sex = np.full(study.n_samples, np.nan) if study.sex is None else study.sex.astype(float)
    if len(unknown := np.flatnonzero(np.isnan(sex))) and (study.markers.chromosomes == "X").any():
        sex[unknown] = sex_from_x(study, unknown).sex
    return sex


def untransmitted(
    genotypes: ArrayGenotypes, trios: np.ndarray, on_x: np.ndarray, sex: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The calls of the alleles that were not passed on, and the Mendelian errors, as (markers, trios).

    Both rest on all three genotypes: one filled in from the others would bias every test.

    Args:
        trios: The columns of the children, of their fathers and of their mothers.
        on_x: By marker. A male's one allele there counts as 0 or 2 copies.
        sex: Of each child.
    """
    values = genotypes.calls if genotypes.expected is None else np.nan_to_num(genotypes.expected, nan=MISSING)
    child, father, mother = (values.take(columns, axis=1) for columns in trios)
    is_known, is_impossible = (child >= 0) & (mother >= 0), np.zeros(child.shape, bool)
    if on_x.any():
        is_son, is_daughter = (np.outer(on_x, sex == one) for one in (MALE, FEMALE))
        is_known &= is_son | is_daughter | ~on_x[:, None]
        is_impossible = (is_son | is_daughter) & (np.abs(np.where(is_son, child, father) - 1) < _IMPOSSIBLE)
        # A son's two copies are both his mother's.
        father = np.where(is_son, mother, father)
    is_known &= father >= 0
    # Each parent passes on at most one copy, and the other alleles are as bound as the child's.
    most, others = np.minimum(father, 1) + np.minimum(mother, 1), father + mother - child
    excess = np.maximum(child, others) - most
    errors = is_known & (is_impossible | (excess > _IMPOSSIBLE if excess.dtype.kind == "f" else excess > 0))
    calls = others if genotypes.expected is None else np.rint(others).clip(0, 2).astype(np.int8)
    return np.where(is_known & ~errors, calls, np.int8(MISSING)), errors
