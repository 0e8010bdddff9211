"""The options of `meta`."""

import os
from collections.abc import Iterable, Mapping

from pyfut.options.declaration import Options, option
from pyfut.options.kinds import NAMES, Names, choice, of_type


class _Studies(Options, kw_only=False):
    results: Iterable[object] | Mapping[str, object] | None = option(
        of_type(Iterable | os.PathLike, "a list of results or of their files", None),
        "results of `effects` or replications, or their files; a dictionary labels them",
        recorded=False,
    )


class MetaOptions(_Studies, section="model"):
    labels: Names | None = option(NAMES, "a name for each study; if none, its file's or its number")
    between: str = option(
        choice(("reml", "dl")),
        "the variance between studies: reml, or dl for DerSimonian and Laird's",
        "reml",
    )
    flip: Names | None = option(
        NAMES,
        "markers whose homozygotes are swapped against the first study's, each as STUDY:MARKER or MARKER",
    )
    keep: Names | None = option(NAMES, "markers whose homozygotes are known not to be, likewise")
