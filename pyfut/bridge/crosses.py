"""The genotypes and the map of an R/qtl cross, as r_bridge/R/cross.R packs them."""

from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import counted
from pyfut.readers.records import with_ids
from pyfut.readers.variants import described, finished
from pyfut.study import ArrayGenotypes, Study

_NAME = "the cross"


def cross_study(packed: dict[str, Any]) -> Study:
    calls = np.ascontiguousarray(packed["calls"].T, np.int8)
    other, one = (np.full(len(calls), allele, object) for allele in packed["alleles"])
    names, chromosomes = (np.array(packed[part], object) for part in ("markers", "chromosomes"))
    markers = described(names, (one, other), chromosomes, np.zeros(len(calls)), packed["centimorgans"].copy())
    phenotypes = pd.DataFrame(index=pd.RangeIndex(calls.shape[1]))
    study = Study(ArrayGenotypes(calls), markers, phenotypes, cross=packed["cross"])
    if n_partial := int(packed["n_partial"]):
        study = study.noting(f"Took {counted(n_partial, 'partly informative call')} for missing.")
    return finished(with_ids(study, np.array(packed["ids"], object), _NAME), _NAME)
