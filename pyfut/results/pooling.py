"""What keeps the sums and differences of a result's figures from giving one or two subjects away.

Each figure is a weighted sum of the subjects' values. They are admitted one by one, unless with the earlier
ones they would single out one or two subjects. All figures are then computed from the values' projection on
those admitted: these stay exact, and the others tell nothing more.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from pyfut.results.records import Group
from pyfut.study import blocks
from pyfut.study.labels import cross

FEWEST = 3
# A sum singles out two subjects if they make up this much of its variance; in a group of three it is 2/3.
_SINGLED_OUT = 0.9
_SLIGHT = 0.1
_MOST_FIGURES = 1_000
_NOTHING = 1e-9


class Pooling:
    """The `contrasts` are admitted first, and then each table's groups from the largest down.

    Args:
        individuals: Equal for the records of one subject.
        contrasts: A weight for each record.
        tables: Each record's group, or -1 for none.
    """

    def __init__(
        self, individuals: np.ndarray, contrasts: Sequence[np.ndarray], tables: Sequence[np.ndarray] = ()
    ) -> None:
        self._given = individuals, contrasts, tables
        contrasts = [np.ones(len(individuals)), *(row / np.abs(row).max() for row in contrasts if row.any())]
        labels = [*(pd.factorize(row.round(9))[0] for row in contrasts), *(table + 1 for table in tables)]
        # No figure tells apart the records of an atom. A unit is one subject's records in one atom.
        self._atom_of = cross(*labels)
        units, records = _units(self._atom_of, individuals)
        self._coefficients: np.ndarray | None = None
        if np.bincount(self._atom_of[units]).min() >= FEWEST:
            return
        _, examples, self._sizes = np.unique(self._atom_of, return_index=True, return_counts=True)
        self._contrasts = np.array(contrasts)[:, examples]
        # For each table and atom, the number of its group's figure; one past the last if that has none.
        chosen = _large_groups(tables, individuals)[:_MOST_FIGURES]
        self._n_figures = len(contrasts) + len(chosen)
        figure_of = np.full(
            (len(tables), max((table.max() for table in tables), default=0) + 2), self._n_figures
        )
        figure_of[*chosen.T] = np.arange(len(contrasts), self._n_figures)
        self._slots = np.array(
            [own[table[examples]] for own, table in zip(figure_of, tables, strict=True)], int
        ).reshape(-1, len(examples))
        gram = sum(rows * self._sizes[atoms] @ rows.T for atoms, rows in self._blocks())
        inverse = np.linalg.pinv(gram, _NOTHING, hermitian=True)
        reach = np.concatenate([np.vecdot(rows.T @ inverse, rows.T) for _, rows in self._blocks()])
        at_risk = reach[self._atom_of[units]] * records >= _SLIGHT
        columns = self._rows(self._atom_of[units[at_risk]]) * np.sqrt(records[at_risk])
        self._coefficients = _admitted(np.asarray(gram), columns)

    def extended(self, tables: Sequence[np.ndarray]) -> "Pooling":
        """With further tables, which are admitted last, so that the earlier figures stay as they are."""
        earlier = self._given[2]
        known = {_partition(table): table for table in earlier}
        new = [table for key, table in {_partition(one): one for one in tables}.items() if key not in known]
        return self._of_tables([*earlier, *new]) if new else self

    def _of_tables(self, tables: Sequence[np.ndarray]) -> "Pooling":
        return Pooling(*self._given[:2], tables)

    def _rows(self, atoms: np.ndarray | slice) -> np.ndarray:
        slots = self._slots[:, atoms]
        rows = np.zeros((self._n_figures + 1, slots.shape[1]))
        rows[slots, np.arange(slots.shape[1])], rows[: len(self._contrasts)] = 1, self._contrasts[:, atoms]
        return rows[:-1]

    def _blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        parts = blocks(len(self._sizes), self._n_figures)
        return ((atoms, self._rows(atoms)) for atoms in parts)

    def pooled(self, values: np.ndarray) -> np.ndarray:
        """Values with the same admitted sums, from which to compute every figure."""
        if self._coefficients is None:
            return values
        centre = values.mean()
        totals = np.bincount(self._atom_of, values - centre)
        n_contrasts = len(self._contrasts)
        sums = np.bincount(self._slots.ravel(), np.tile(totals, len(self._slots)), self._n_figures + 1)[
            :-1
        ].astype(float)
        sums[:n_contrasts] = self._contrasts @ totals
        weights = np.append(self._coefficients @ sums @ self._coefficients, 0)
        return (
            centre
            + (weights[:n_contrasts] @ self._contrasts + weights[self._slots].sum(axis=0))[self._atom_of]
        )

    def described(self, groups: list[Group], group_of: np.ndarray) -> list[Group]:
        """The groups' records as they are to be published."""
        return groups

    @cached_property
    def _lost(self) -> np.ndarray:
        probe = np.random.default_rng(0).normal(size=len(self._atom_of))
        return probe - self.pooled(probe)

    def changes(self, weights: np.ndarray) -> bool:
        """Whether pooling changes the sum with these weights."""
        return bool(abs(weights @ self._lost) > 1e-6 * np.abs(weights).max())

    def changed(self, group_of: np.ndarray, n_groups: int) -> np.ndarray:
        """Whether it changes each group's sum."""
        return np.abs(np.bincount(group_of + 1, self._lost, n_groups + 1)[1:]) > 1e-6


def _partition(table: np.ndarray) -> bytes:
    """Equal for tables that differ only in how they number their groups."""
    return pd.factorize(np.append(-1, table))[0].tobytes()


def _units(group_of: np.ndarray, individuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each subject in each group, the first record and the number of records."""
    if np.bincount(individuals).max(initial=0) <= 1:
        return np.arange(len(individuals)), np.ones(len(individuals), int)
    return np.unique(cross(group_of, individuals), return_index=True, return_counts=True)[1:]


def subjects_in(group_of: np.ndarray, individuals: np.ndarray) -> np.ndarray:
    """How many each group has."""
    return np.bincount(group_of[_units(group_of, individuals)[0]])


def _large_groups(tables: Sequence[np.ndarray], individuals: np.ndarray) -> np.ndarray:
    """Rows of a table's number and a group's."""
    found = []
    for number, table in enumerate(tables):
        sizes = subjects_in(table + 1, individuals)[1:]
        # Equal groups go by where their first subject stands, which no recoding changes.
        groups = pd.unique(table[table >= 0])
        groups = groups[np.argsort(-sizes[groups], kind="stable")]
        found += [(number, group) for group in groups[sizes[groups] >= FEWEST]]
    return np.array(found, int).reshape(-1, 2)


def _admitted(gram: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Gram and Schmidt's basis, as combinations of the figures, without those that single anyone out.

    `columns` holds the figures' weights for the subjects who are at any risk.
    """
    basis, along, rank = np.zeros_like(gram), np.empty_like(columns), 0
    leverages = np.zeros(columns.shape[1])
    for figure, products in enumerate(gram):
        shared = basis[:rank] @ products
        if (rest := products[figure] - shared @ shared) <= _NOTHING * products[figure]:
            continue
        along[rank] = (columns[figure] - shared @ along[:rank]) / np.sqrt(rest)
        raised = leverages + along[rank] ** 2
        if not _singles_out(along[: rank + 1], raised):
            basis[rank] = -shared @ basis[:rank]
            basis[rank, figure] += 1
            basis[rank] /= np.sqrt(rest)
            leverages, rank = raised, rank + 1
    return basis[:rank]


def _singles_out(along: np.ndarray, leverages: np.ndarray) -> bool:
    """By the larger eigenvalue of each two subjects' part of the projection."""
    if not len(leading := np.flatnonzero(leverages >= _SINGLED_OUT / 2)):
        return False
    if (highest := leverages.max()) >= _SINGLED_OUT:
        return True
    others = np.flatnonzero(leverages >= _SINGLED_OUT - highest)
    between = (along[:, leading].T @ along[:, others]) * (leading[:, None] != others)
    # The eigenvalue reaches the limit where this determinant vanishes.
    room = _SINGLED_OUT - leverages
    return bool((between**2 >= np.outer(room[leading], room[others])).any())
