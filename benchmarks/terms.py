"""`scan` beyond pairs: all triples, and all pairs of some hundreds of genes."""

from collections.abc import Iterator

import pyfut
from benchmarks.bench import Bench, arrays
from benchmarks.timing import THREADS, Row, call

_GENES, _PER_GENE = 300, 20


def triples_and_sets(bench: Bench) -> Iterator[Row]:
    """Warm Python calls without permutations, each beside pyfut's own search of the same combinations."""
    options = {"permutations": 0, "threads": THREADS}
    calls, trait = arrays(2000, 500)
    ours, theirs = (call(method, calls, trait, orders=3, **options) for method in (pyfut.scan, pyfut.gmdr))
    yield Row("`scan`, all triples of 2,000 x 500", ours, "`gmdr`", theirs)
    calls, trait = arrays(2000, _GENES * _PER_GENE)
    sets = {
        f"gene{gene}": [f"snp{gene * _PER_GENE + at + 1}" for at in range(_PER_GENE)]
        for gene in range(_GENES)
    }
    ours, theirs = (call(pyfut.scan, calls, trait, sets=given, **options) for given in (sets, None))
    yield Row(f"`scan` with {_GENES} sets of {_PER_GENE}, 2,000 subjects", ours, "without them", theirs)
