"""Kernels take many rows of scores, and each row has its own scale."""

import numpy as np
import pytest

from pyfut.inference.linkage import Linkage
from pyfut.inference.single_markers import genotype_sums
from pyfut.methods.combinations import Space
from pyfut.methods.forward_u import search as forward
from pyfut.methods.forward_u.candidates import Candidates
from pyfut.methods.gmdr import search as cells
from pyfut.methods.scan import search as pairs
from pyfut.tables.packing import CountedScores
from pyfut.tables.partitions import Folds
from tests.methods import studies
from tests.methods.test_scan import cohort_of

N = 300
FOLDS = Folds.from_labels(np.arange(N) % 5)
ROWS = np.array([studies.noise(1, N), 100 * studies.noise(2, N), 1e-9 * studies.noise(3, N)])
ROWS -= ROWS.mean(axis=1, keepdims=True)


@pytest.fixture(scope="module")
def factors():
    return cohort_of(studies.genotypes(0, N, 240), ROWS[0]).factors


class Given:
    """Stands for the null draws."""

    observed = ROWS[0]

    def rows(self, start, stop):
        return ROWS[start:stop]


def test_sums_by_genotype(factors):
    rows = np.vstack([ROWS, np.zeros(N)])
    sums, calls = genotype_sums(factors.panel.tiles, CountedScores.of(rows)), factors.codes(np.arange(240))
    for found, row in zip(sums, rows, strict=True):
        expected = np.array([(calls == copies) @ row for copies in range(3)])
        assert found == pytest.approx(expected, rel=0, abs=1e-9 * row.std())


def test_each_search_gives_a_row_what_it_gives_that_row_alone(factors):
    space, offered = Space.of(factors), Candidates.lay_out(factors).offered
    searches = [
        (forward, forward.ForwardSearch(space.tiles, offered, Given(), [FOLDS], 3)),
        (cells, cells.CellSearch(space, Given(), FOLDS, [1, 2], 0.0, False, None, 1)),
        (pairs, pairs.Scan(space, Given(), 1.0, factors.panel.counts, Linkage.of(factors))),
    ]
    for module, search in searches:
        alone = np.concatenate([module.permuted_statistics(search, row, row + 1) for row in range(3)])
        assert module.permuted_statistics(search, 0, 3) == pytest.approx(alone, rel=1e-12, abs=0)
