"""The options that the analyses share."""

import os
from collections.abc import Iterable
from concurrent.futures import Executor
from typing import Any, Literal

from pyfut.files import PathLike
from pyfut.options.declaration import Flag, Options, option, redeclared
from pyfut.options.kinds import (
    COLUMN,
    COLUMNS,
    FILE,
    NAMES,
    SIZE,
    SWITCH,
    TEXT,
    Columns,
    Kind,
    Names,
    Values,
    choice,
    real,
    refusal,
    whole,
)
from pyfut.readers.options import Reading, ReadOptions, Selection, Source
from pyfut.scoring.families.catalogue import FAMILIES

MOST_LEVELS = 1_000
MOST_FOLDS = 100
MOST_CLUSTERINGS = 4
_MOST_PERMUTATIONS = 100_000_000
_FAMILY_NAMES = f"{', '.join(FAMILIES)}; if none, the one that the trait's values suggest"


def _clusters(name: str, value: Any) -> Any:
    return value if value is False else COLUMN.check(name, value)


def _kinship(name: str, value: Any) -> Any:
    if isinstance(value, str) and value.casefold() == "auto":
        return "auto"
    if (
        value is False
        or isinstance(value, str | os.PathLike)
        or hasattr(value, "shape")
        or hasattr(value, "genotypes")
    ):
        return value
    raise refusal(name, value, '"auto", `False`, a file, a matrix or a study')


def _folds(name: str, value: Any) -> Any:
    return value if isinstance(value, Iterable) else whole(2, MOST_FOLDS).check(name, value)


def _executor(name: str, value: Any) -> Any:
    if not hasattr(value, "submit"):
        raise refusal(name, value, "a Dask client or a concurrent.futures.Executor")
    return value


class Seeded(Options, section="running"):
    seed: int = option(whole(0, 2**64 - 1), "the same input and seed give the same result", 0, inherited=True)


class Threaded(Seeded, section="running"):
    threads: int | None = option(whole(1, 4096), "if none, the cores allowed to the process", recorded=False)


class Running(Threaded, section="running"):
    permutations: int = option(whole(0, _MOST_PERMUTATIONS), "0 gives no p-value", 999)
    executor: Executor | None = option(
        Kind(_executor, "ADDRESS"), "the Dask cluster, or other executor, to run on", recorded=False
    )
    checkpoint: PathLike | None = option(FILE, "a file from which a killed run resumes", recorded=False)


class Explained(Source, section="trait", kw_only=False):
    trait: str | Values | None = option(COLUMN, "the column to explain", recorded=False)


class NullModelOptions(Explained, Reading, Threaded, section="trait"):
    covariates: Columns | None = option(COLUMNS, "columns to adjust for", inherited=True)
    family: str | None = option(choice(FAMILIES), _FAMILY_NAMES)
    event: str | Values | None = option(
        COLUMN, "the column that says whether each time ended in the event, for cox", inherited=True
    )
    levels: Names | None = option(NAMES, "the grades of an ordinal trait, from the lowest")
    engine: str = option(choice(("python", "r")), "python or r, to fit the null model", "python")
    rank_normal: bool = option(
        SWITCH, "replace the trait by the normal scores of its ranks", False, inherited=True
    )
    categorical: Names | None = option(
        NAMES, "numeric covariates or exposures to take as levels", inherited=True
    )
    kinship: Literal["auto", False] | PathLike | Values = option(
        Kind(_kinship, "FILE"),
        "auto to judge from the study; or a kinship matrix, or genotypes to estimate one from",
        "auto",
        flag=Flag("no_kinship", "", "take the subjects as unrelated"),
    )
    pcs: int = option(whole(0, 100), "genotype principal components to adjust for", 0, inherited=True)

    @property
    def trait_family(self) -> str | None:
        """The `family`, or else the one that other options imply."""
        return self.family or (
            "cox" if self.event is not None else None if self.levels is None else "ordinal"
        )

    @property
    def asks_for_kinship(self) -> bool:
        return self.kinship is not False and not (isinstance(self.kinship, str) and self.kinship == "auto")


class CohortOptions(NullModelOptions, section="cohort"):
    environment: Columns | None = option(COLUMNS, "columns to search beside the markers")
    bins: int = option(whole(2, MOST_LEVELS), "quantile bins for a continuous environment column", 3)
    max_missing: float = redeclared(ReadOptions, "max_missing", 0.1)
    strata: str | Values | None = option(COLUMN, "groups within which scores are shuffled", inherited=True)
    clusters: str | Values | Literal[False] | None = option(
        Kind(_clusters, "NAMES", longest=MOST_CLUSTERINGS),
        "columns of families, cages or other clusters; if none, the family IDs",
        inherited=True,
        flag=Flag("no_clusters", "", "ignore the family IDs"),
    )
    memory: str = option(
        SIZE, "a budget for the run, such as 500M or 8G; large genotypes go to disk", "4G", recorded=False
    )

    remedies = {"target_by": "it is GMDR's. For interaction with a covariate, name that in `environment`"}  # noqa: RUF012


class Targeted(Options, section="trait"):
    target_by: str | None = option(
        TEXT, "multiply the score by this covariate, centred: Lou's target-by-covariate score", inherited=True
    )


class Transmitting(Options, section="cohort"):
    transmission: bool | None = option(
        SWITCH,
        "test within families, by what the parents passed on; if none, when most cases have both genotyped",
        flag=Flag("no_transmission", "", "compare between families too"),
    )


class ScoreOptions(CohortOptions, Selection, Targeted, Transmitting):
    """Those that decide one trait's scores."""


class ManyTraits(Options, section="trait"):
    traits: Columns | None = option(
        COLUMNS, "names or patterns of several columns to explain, each on its own", recorded=False
    )
    joint: bool = option(SWITCH, "in scan and gmdr, test all the traits at once and give one result", False)


class ScoresOptions(ScoreOptions, ManyTraits):
    """Those of `scores`."""


class PermutationOptions(CohortOptions, ManyTraits, Running, section="running"):
    # A trial of `estimate_power` is never shown, so it needs no figures and no checks of quality.
    is_shown = True

    early_stop: int = option(
        whole(0, _MOST_PERMUTATIONS), "stop once this many permutations reach the observed statistic", 0
    )


class SearchOptions(PermutationOptions, Selection):
    """Those of every search."""


class CrossValidated(SearchOptions, Targeted, Transmitting, section="search"):
    folds: int | str | Values = option(
        Kind(_folds, "N"),
        "the cross-validation folds: a count or, outside the shell, a column or one label per subject",
        10,
        flag=Flag("fold_column", "NAME", "a column that gives each subject's fold"),
    )


class Exhaustive(SearchOptions, Transmitting, section="search"):
    candidates: Names | None = option(NAMES, "only combinations that hold one of these factors")
    screen: int | None = option(whole(1, 10**9), "only combinations of this many best single markers")
    top: int = option(whole(1, 1_000), "how many of the best to list", 10)
    max_hours: float = option(
        real(), "refuse a search estimated to take longer on one core", 100, recorded=False
    )
