"""What the name of a column suggests, and how a name that a user typed is found."""

import fnmatch
import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from pyfut.errors import suggestion

MARKER_NAME = re.compile(
    r"(.*[\W_])?rs\d+.*|(ss|kgp|exm|ax-|affx-)\d+.*|(snp|snv|marker|locus|variant)[\W_]?(\d.*|[a-z])"
    r"|(chr)?(\d\d?|x|y|mt):\d+.*|(chr|s)(\d\d?|x|y)[_.]\d+.*",
    re.IGNORECASE,
)
_PHENOTYPE_WORDS = (
    r"sex|gender|male|female|age|smok[a-z]*|alcohol|drink[a-z]*|status|class|case|cases|control|casecontrol|cc"
    r"|affect[a-z]*|disease|diagnosis|outcome|response|trait|phe|pheno[a-z]*|score|severity|grade|stage|count"
    r"|fold|folds|group|batch|site|cent(er|re)|cohort|plate|block|rep|cluster|strat(um|a)|family|pop|population"
    r"|race|ethnic[a-z]*|ancestry|treat[a-z]*|trt|expos[a-z]*|env|environment|cov|covar[a-z]*|education|parity"
    r"|diet|dose|label|target|pgm|pat|mat|father|mother|fid|iid"
)
FATHER_NAME = re.compile(r"(pat|paternal|father|dad|sire)([ _.-]?id)?", re.IGNORECASE)
MOTHER_NAME = re.compile(r"(mat|maternal|mother|mom|mum|dam)([ _.-]?id)?", re.IGNORECASE)
PARENT_NAME = re.compile(
    rf"{FATHER_NAME.pattern}|{MOTHER_NAME.pattern}|parent ?\d?([ _.-]?id)?", re.IGNORECASE
)
_WHOLE_PHENOTYPE_NAMES = rf"y\d?|pc\d\d?|{FATHER_NAME.pattern}|{MOTHER_NAME.pattern}"
PHENOTYPE_NAME = re.compile(
    rf"(^|[\W_])({_PHENOTYPE_WORDS})\d?($|[\W_])|^({_WHOLE_PHENOTYPE_NAMES})$", re.IGNORECASE
)
_MOST_COMPARED = 5000


def matching(pattern: re.Pattern[str], names: Iterable[str]) -> np.ndarray:
    return np.array([pattern.fullmatch(name) is not None for name in names], dtype=bool)


def is_pattern(request: str) -> bool:
    return any(sign in request for sign in "*?[")


def by_pattern(pattern: str, names: np.ndarray) -> np.ndarray:
    """The names that match; in any letter case if none does as typed."""
    expression = fnmatch.translate(pattern.strip())
    found = matching(re.compile(expression), names)
    return found if found.any() else matching(re.compile(expression, re.IGNORECASE), names)


def fold(name: object) -> str:
    """A name without the differences that typing makes: case, spaces and composed accents."""
    text = str(name)
    return " ".join((text if text.isascii() else unicodedata.normalize("NFC", text)).casefold().split())


def nearest(name: str, phenotypes: Sequence[str], markers: np.ndarray) -> str:
    """Offer the nearest name, comparing it with only its alphabetical neighbours among very many markers."""
    known = markers.tolist()
    if len(known) > _MOST_COMPARED:
        known = sorted([*known, name])
        at = known.index(name)
        known = known[max(0, at - _MOST_COMPARED // 2) : at] + known[at + 1 : at + _MOST_COMPARED // 2]
    return suggestion(name, [*known, *map(str, phenotypes)])
