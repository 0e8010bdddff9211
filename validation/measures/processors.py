"""Seeded analyses that take every kernel's path. As a program, this prints their results.

On another machine: python -m validation.measures.processors THREADS
"""

import json
import sys
from typing import Any

import pyfut

_SEARCHES: dict[str, dict[str, Any]] = {"forward_u": {}, "gmdr": {"orders": [1, 2]}, "scan": {}}


def results(threads: int) -> dict[str, Any]:
    found = {}
    for kind, size in (("normal", (2300, 40)), ("binary", (300, 230))):
        study = pyfut.simulate_study(
            "null", n_samples=size[0], n_markers=size[1], distribution=kind, missing=0.01
        )
        for method, options in _SEARCHES.items():
            fit = getattr(pyfut, method)(study, "trait", permutations=69, threads=threads, **options)
            found[f"{method}, {kind}"] = fit.to_dict() | {"provenance": None}
    return found


if __name__ == "__main__":
    json.dump(results(int(sys.argv[1])), sys.stdout)
