"""What results hold. Their verbs, such as `save` and `plot`, are joined on in `pyfut/api.py`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from pyfut.options.kinds import first_or_chosen
from pyfut.results.joint import Outcome
from pyfut.results.pictures import Portrait, TraitLevel
from pyfut.results.records import Factor, Group, LeftOut, Null, Record, divide
from pyfut.results.survival import SurvivalCurve
from pyfut.results.within_families import Transmission
from pyfut.scoring.families.catalogue import FAMILIES, family_named

FORMAT_VERSION = 2
_PROVENANCE = {"pyfut", "python", "libraries", "inputs", "data_digest", "options"}


@dataclass(frozen=True, kw_only=True, repr=False)
class Stored(Record):
    """Whatever can be saved and loaded.

    Attributes:
        sources: The input files, kept only so that no output overwrites them.
        table_makers: How to make each of its tables, the main one first.
    """

    format_version: int = FORMAT_VERSION
    method: str
    sources: tuple[Path, ...] = field(default=(), compare=False)
    table_makers: ClassVar[dict[str, Callable[[Any], pd.DataFrame]]]

    def tables(self) -> dict[str, pd.DataFrame]:
        """The result's tables by name, the main one first."""
        return {name: make(self) for name, make in self.table_makers.items()}

    def to_frame(self, table: str | None = None) -> pd.DataFrame:
        """One of `tables()`, by default the main one."""
        return self.table_makers[first_or_chosen("table", table, self.table_makers)](self)


@dataclass(frozen=True, kw_only=True, repr=False)
class Analysis(Stored):
    """The fields of every analysis of a study.

    Attributes:
        event, levels: The status column of a time, and the grades of an ordinal trait from the lowest.
        outcomes: Each trait of a joint analysis, and each unordered class; otherwise empty.
        n_samples: The rows analysed, of which each of the `n_subjects` may have several.
        factors: The names in the chosen model; `factor_details` describes each.
        confirmed_factors: Those that are significant given the others, the search allowed for.
        p_value: None when no permutations were asked for, or it is withheld.
        tail_p_value: An estimate from the permutations' fitted tail, where fewer than ten reached the
            observed statistic.
        permutations: How many were run.
        inflation: The genomic inflation factor, given enough markers.
        relatedness: "kinship" if one was fitted. Else "unrelated" if the genotypes show that, "unknown" if
            they cannot, "ignored" under `kinship=False`, or "withheld".
        random_effects: Each one's share of the variance; the kinship's is the `heritability`.
        variance_estimator: Of a mixed model: "reml" or "moments".
        ancestry_axes: How many the genotypes show.
        transmission: Who was compared with whom, where `relatedness` is "within families".
        notes: What was read, matched, recoded, drawn and dropped; `note_codes` gives each one's kind.
        provenance: Versions, options, input names, and a digest of the data.
    """

    trait: str
    family: str
    case: str | None
    event: str | None = None
    levels: list[str] | None = None
    outcomes: list[Outcome] = field(default_factory=list)
    covariates: list[str]
    environment: list[str]
    n_samples: int
    n_subjects: int
    n_markers: int
    factors: list[str]
    factor_details: list[Factor]
    confirmed_factors: list[str] | None = None
    p_value: float | None
    tail_p_value: float | None = None
    permutations: int
    null: Null | None
    inflation: float | None
    relatedness: str
    random_effects: dict[str, float]
    heritability: float | None
    variance_estimator: str | None = None
    ancestry_axes: int
    transmission: Transmission | None = None
    left_out: LeftOut
    notes: list[str]
    note_codes: list[str]
    provenance: dict[str, Any]

    def agreements(self) -> Iterator[tuple[str, bool]]:
        yield "family", self.family in FAMILIES
        yield "factors", self.factors == [factor.name for factor in self.factor_details]
        yield "notes", len(self.notes) == len(self.note_codes)
        yield "provenance", self.provenance.keys() >= _PROVENANCE

    @property
    def is_joint(self) -> bool:
        return len({one.trait for one in self.outcomes}) > 1

    @property
    def is_adjusted(self) -> bool:
        """A ready-made score is taken as it is, unless a mixed model takes the covariates out."""
        if self.transmission and self.transmission.are_all_cases:
            return False
        return bool(self.covariates and (family_named(self.family).regression or self.random_effects))

    @property
    def has_residual_scores(self) -> bool:
        """Whether a score is the trait less its fitted value."""
        family, target_by = family_named(self.family), self.provenance["options"].get("target_by")
        is_changed = self.transmission or self.outcomes or target_by
        return bool(family.regression) and not family.has_baseline and not is_changed


@dataclass(frozen=True, kw_only=True, repr=False)
class Grouped(Analysis):
    """An analysis whose model divides the subjects into groups.

    Attributes:
        r_squared: The share of the scores' variance that the model explains.
        pair_cells: The cells of the model's first two factors, or of its only one.
        group_portrait, pair_portraits: The groups, and each pair that the result names, as figures show
            them. These and the `trait_level` are lacking in a result of format version 1.
        survival_curves: Of the groups that are large enough, where the trait is a time.
    """

    r_squared: float
    groups: list[Group]
    pair_cells: list[Group]
    trait_level: TraitLevel | None = None
    group_portrait: Portrait | None = None
    pair_portraits: list[Portrait] = field(default_factory=list)
    survival_curves: list[SurvivalCurve] = field(default_factory=list)

    def agreements(self) -> Iterator[tuple[str, bool]]:
        yield from super().agreements()
        yield "groups", divide(self.groups, self.factor_details)
        yield "outcomes", all(len(group.trait_means or ()) == len(self.outcomes) for group in self.groups)
        yield "pair_cells", divide(self.pair_cells, self.factor_details[:2])
        yield "pair_portraits", all(len(portrait.factors) == 2 for portrait in self.pair_portraits)
        yield "trait_level", self.trait_level is not None or not (self.group_portrait or self.pair_portraits)
        sizes = {factor.name: len(factor.labels) for factor in self.factor_details}
        for name, effects in self.trait_level.exposures.items() if self.trait_level else ():
            yield "trait_level", len(effects) == sizes.get(name)

    @property
    def scores_lack_exposures(self) -> bool:
        """Whether the null model took out their own effects, as a scan's and its replication's do."""
        return bool(self.environment) and "scan" in (self.method, getattr(self, "replicates", None))

    def group_table(self) -> pd.DataFrame:
        without = ["levels", "trait_means"]
        if self.transmission or self.outcomes:  # It is then no group's own trait.
            without.append("trait_mean")
        return frame(self.groups, without).join(self.outcome_means())

    def outcome_means(self) -> pd.DataFrame:
        """By group, a column for each of the `outcomes`."""
        means = [group.trait_means or [] for group in self.groups]
        return pd.DataFrame(means, columns=[f"mean_{one.name}" for one in self.outcomes])


def frame(records: Iterable[Record], without: Iterable[str] = ()) -> pd.DataFrame:
    """Records as rows, with lists of names joined and columns that do not apply left out."""
    rows = [
        {name: _cell(value) for name, value in dict(record).items() if name not in without}
        for record in records
    ]
    return pd.DataFrame(rows).dropna(axis="columns", how="all")


def _cell(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    if all(item is None for item in value):
        return None if value else ""
    return ("; " if value and isinstance(value[0], list) else " x ").join(
        "" if item is None else str(_cell(item)) for item in value
    )
