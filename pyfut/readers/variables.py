"""The columns of one analysis, found by name or given as values."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import InputError, MatchError, OptionError, listing
from pyfut.readers.alignment import Aligner
from pyfut.readers.assemble import load_study, missing_codes, narrow
from pyfut.readers.columns import read_column
from pyfut.readers.joining import spread, values_of
from pyfut.readers.kinship import read_kinship
from pyfut.readers.listening import told
from pyfut.readers.names import PHENOTYPE_NAME, by_pattern, fold, is_pattern, nearest
from pyfut.readers.options import Reading
from pyfut.readers.selection import choose_markers
from pyfut.readers.subjects import ID_NAME, find_subjects
from pyfut.readers.table import from_frame
from pyfut.readers.trait_codes import refuse_doubtful_codes
from pyfut.study import Study, Variables

# One phenotype has these names in .fam, .raw and .psam files.
_PLINK_PHENOTYPE = {"phenotype", "pheno", "pheno1"}
_STATUS_FILES = (".phe", ".pheno", ".psam")


def gather(
    options: Any,
    trait: Any = None,
    covariates: Any = None,
    environment: Any = None,
    labels: dict[str, Any] | None = None,
    clusters: Sequence[Any] = (),
    kinship: Any = None,
    event: Any = None,
) -> Variables:
    """Read the data, find the columns of an analysis, and narrow the study to the markers to search.

    Each column is a name or one value for each subject or record; values with a meaningful index join by ID.
    Subjects with missing values stay. The trait, event, environment and labels are never searched as markers,
    nor is a table's column that is a covariate, unless `markers` selects it.
    `options` are both a `Reading` and a `Selection`.
    """
    study, markers = load_study(options), options.markers
    finder = _Finder(study, options)
    outcome = {} if trait is None else dict([finder.one(trait, "trait", "trait")])
    events = {} if event is None else dict([finder.one(event, "event", "event")])
    adjusted = finder.several(covariates, "covariates", "covariate")
    exposures = finder.several(environment, "environment", "environment")
    groups = {
        name: finder.one(given, name, name, label=True)[1]
        for name, given in (labels or {}).items()
        if given is not None
    }
    shared = dict(finder.one(given, "clusters", "clusters", label=True) for given in clusters)
    for part, option in product(("trait", "event"), ("event", "covariates", "environment")):
        if part != option and (twice := finder.named.get(part, set()) & finder.named.get(option, set())):
            raise InputError(f"{twice.pop()!r} is the {part}, so it cannot also be in `{option}`.")

    as_covariates = finder.marker_columns.pop("covariates", set()) if study.table else set()
    never = set().union(*(names for option, names in finder.marker_columns.items() if option != "covariates"))
    never |= _given_as_values(
        study, [*outcome.values(), *events.values(), *adjusted.values(), *exposures.values()]
    )
    if markers is None and "trait" not in finder.named and _is_genotype_frame(study, outcome):
        names = [*study.markers.names, *study.phenotypes]
        markers = [name for name in names if name not in as_covariates]
    whole = study
    study, rows = narrow(
        study.noting(*finder.notes, *finder.aligner.notes), options, markers, never, as_covariates
    )
    if outcome and study.table:
        for why in study.table.faulty.values():
            raise InputError(why)
    if clash := [name for name in exposures if (study.markers.names == name).any()]:
        raise InputError(
            f"{clash[0]!r} names both a marker and a column of `environment`. Rename the column."
        )

    def kept(columns: dict[str, Any]) -> dict[str, Any]:
        return {
            name: _finite(name, values if rows is None else spread(values, rows), study)
            for name, values in columns.items()
        }

    def background() -> Study:
        usable = whole if whole.table is None else replace(whole, table=replace(whole.table, faulty={}))
        usable = choose_markers(usable, None, options.exclude, never, as_covariates)
        return usable if rows is None else usable.take_subjects(rows)

    index = study.phenotypes.index
    series = [pd.Series(values, index, name=name, copy=False) for name, values in kept(outcome).items()]
    if series and options.missing is None:
        _check_codes(series[0], study, "trait" in finder.named, getattr(options, "trait_family", None))
    told(study)
    frames = (pd.DataFrame(kept(columns) or None, index) for columns in (adjusted, exposures, groups, shared))
    variables = Variables(study, background, series[0] if series else None, *frames)
    for name, values in kept(events).items():
        variables = replace(variables, event=pd.Series(values, index, name=name, copy=False))
    if kinship is None:
        return variables
    given, kept_rows = read_kinship(kinship, whole), np.arange(whole.n_samples) if rows is None else rows
    given = (
        given.take_subjects(kept_rows)
        if isinstance(given, Study)
        else given._replace(rows=given.rows[kept_rows])
    )
    return replace(variables, kinship=given, study=replace(study, sources=(*study.sources, *given.sources)))


def _given_as_values(study: Study, columns: list[Any]) -> set[str]:
    """The table's undecided columns that the call gives another part, by their values and not by name."""
    undecided = study.phenotypes.columns.intersection(list(study.table.faulty) if study.table else [])
    return {
        name for name in undecided for values in columns if study.phenotypes[name].equals(pd.Series(values))
    }


def _check_codes(trait: pd.Series, study: Study, by_name: bool, family: str | None) -> None:
    if trait.dtype == float and (not by_name or trait.name in study.phenotypes):  # a marker has no codes
        is_plinks = by_name and any(path.suffix.lower() in _STATUS_FILES for path in study.sources)
        refuse_doubtful_codes(str(trait.name), trait.to_numpy(), family, is_plinks)


def _is_genotype_frame(study: Study, outcome: dict[str, Any]) -> bool:
    """Whether a DataFrame is the X of an (X, y) call, and holds genotypes under names that do not say so."""
    if study.table is None or study.row_labels is None or not outcome or study.phenotypes.empty:
        return False
    readable, [trait] = set(study.table.markers.names), outcome.values()
    return all(
        name in readable and not PHENOTYPE_NAME.search(name) and not column.equals(pd.Series(trait))
        for name, column in study.phenotypes.items()
    )


def _finite(name: str, values: Any, study: Study) -> Any:
    if isinstance(values, np.ndarray) and np.isinf(values).any():
        row = int(np.argmax(np.isinf(values)))
        who = f"row {row + 1}" if study.ids is None else f"subject {study.ids[row]!r}"
        raise InputError(f"{name!r} is infinite for {who}. Correct the value or make it missing.")
    return values


class _Finder:
    """Finds columns, and remembers under each option the names that were used."""

    def __init__(self, study: Study, options: Reading) -> None:
        self._study, self._options = study, options
        self.aligner = Aligner(study)
        self.notes: list[str] = []
        self.named: dict[str, set[str]] = {}
        self.marker_columns: dict[str, set[str]] = {}

    def one(self, given: Any, option: str, default: str, *, label: bool = False) -> tuple[str, Any]:
        if isinstance(given, list | tuple) and len(given) == 1 and isinstance(given[0], str):
            given = given[0]
        if isinstance(given, str):
            return self._by_name(given, option, label)
        if isinstance(given, pd.DataFrame):
            columns = list(self._from_frame(given, option, label))
            if len(columns) != 1:
                raise OptionError(f"`{option}` must be one column, not {len(columns)}.")
            return columns[0]
        if isinstance(given, pd.Series):
            name = default if given.name is None else str(given.name)
            return self._from_values(
                name, given, self.aligner.by_index(given.index, f"`{option}`"), option, label
            )
        values = _array(given, option)
        if values.ndim == 2 and values.shape[1] == 1:
            values = values[:, 0]
        if values.ndim != 1:
            raise OptionError(
                f"`{option}` must be a column name or one value for each subject, not shape {values.shape}."
            )
        rows = self.aligner.by_position(len(values), f"`{option}`")
        return self._from_values(default, values, rows, option, label)

    def several(self, given: Any, option: str, stem: str) -> dict[str, Any]:
        columns: dict[str, Any] = {}
        for name, values in self._each(given, option, stem):
            if name in columns and not pd.Series(columns[name]).equals(pd.Series(values)):
                raise OptionError(f"`{option}` has two different columns named {name!r}. Rename one.")
            columns[name] = values
        return columns

    def _each(self, given: Any, option: str, stem: str) -> Iterator[tuple[str, Any]]:
        if given is None:
            return
        if isinstance(given, pd.DataFrame):
            yield from self._from_frame(given, option, False)
        elif isinstance(given, Mapping):
            yield from ((str(name), self.one(values, option, str(name))[1]) for name, values in given.items())
        elif isinstance(given, str) and "," in given and self._find(given) is None:
            for name in filter(str.strip, given.split(",")):
                yield from self._each(name, option, stem)
        elif isinstance(given, str) and is_pattern(given) and self._find(given) is None:
            yield from (self._by_name(name, option, False) for name in self._matching(given, option))
        elif isinstance(given, str | pd.Series | pd.Categorical):
            yield self.one(given, option, f"{stem}1")
        else:
            items = sorted(given) if isinstance(given, set | frozenset) else given
            if not self._lists_columns(items):
                values = _array(items, option)
                items = list(values.T) if values.ndim == 2 else [values]
            for number, item in enumerate(items, 1):
                is_name = isinstance(item, str)
                yield from (
                    self._each(item, option, stem) if is_name else [self.one(item, option, f"{stem}{number}")]
                )

    def _matching(self, pattern: str, option: str) -> list[str]:
        """The phenotypes that a pattern names, but for the trait and the event."""
        explained = self.named.get("trait", set()) | self.named.get("event", set())
        names = np.array([name for name in self._study.phenotypes if name not in explained], object)
        if not (found := by_pattern(pattern, names)).any():
            raise MatchError(
                f"No phenotype matches {pattern!r} in `{option}`; there are {listing(names, 12)}."
            )
        return list(names[found])

    def _lists_columns(self, items: Any) -> bool:
        """Whether these are names or whole columns, as against one value or row for each subject."""
        if not isinstance(items, list | tuple | pd.Index | np.ndarray) or getattr(items, "ndim", 1) != 1:
            return False
        if len(items) in (self._study.n_samples, self._study.n_subjects):
            return all(
                isinstance(one, pd.Series) or (isinstance(one, str) and self._find(one)) for one in items
            )
        if all(isinstance(one, str) for one in items):
            return len(items) <= 2 * len(set(items))  # else labels, of the wrong length
        return all(isinstance(one, str) or (np.ndim(one) == 1 and len(one) > len(items)) for one in items)

    def _from_frame(self, frame: pd.DataFrame, option: str, label: bool) -> Iterator[tuple[str, Any]]:
        what, id_column = f"`{option}`", self._options.id_column
        has_ids = frame.shape[1] > 1 and any(
            ID_NAME.fullmatch(str(name)) or name == id_column for name in frame
        )
        subjects = find_subjects(from_frame(frame, what), id_column, repeats=True) if has_ids else None
        rows = (
            self.aligner.by_id(subjects, what, frame)
            if subjects
            else self.aligner.by_index(frame.index, what)
        )
        for at, (name, column) in enumerate(frame.items()):
            if not subjects or at not in subjects.columns:
                text = name if isinstance(name, str) else f"{option.removesuffix('s')}{at + 1}"
                yield self._from_values(text, column, rows, option, label)

    def _from_values(
        self, name: str, values: Any, rows: np.ndarray | None, option: str, label: bool
    ) -> tuple[str, Any]:
        table = from_frame(pd.Series(values).to_frame(name), f"`{option}`", missing_codes(self._options))
        column = read_column(table, 0)
        if column.fault and not label:
            raise InputError(column.fault)
        if column.recoded:
            self.notes.append(f"`{option}`: {column.recoded} in {name}.")
        own = self._study.table
        if own is not None and (name in own.faulty or (own.markers.names == name).any()):
            self.marker_columns.setdefault(option, set()).add(name)
        return name, column.values if rows is None else spread(column.values, rows)

    def _find(self, name: str) -> str | None:
        """The phenotype or marker that has this name, or has it alone but for letter case and spaces."""
        study = self._study
        markers = (study.table or study).markers.names
        if name in study.phenotypes or (markers == name).any():
            return name
        wanted = fold(name)
        for known in (study.phenotypes.columns, markers):
            if len(alike := [one for one in known if fold(one) == wanted]) == 1:
                return alike[0]
        alike = [one for one in study.phenotypes.columns if fold(one) in _PLINK_PHENOTYPE]
        return alike[0] if len(alike) == 1 and wanted in _PLINK_PHENOTYPE and study.table is None else None

    def _by_name(self, given: str, option: str, label: bool) -> tuple[str, Any]:
        study = self._study
        source = study.table or study
        if (name := self._find(given)) is None:
            ids = {"fid": study.family_ids, "famid": study.family_ids, "iid": study.ids, "id": study.ids}.get(
                fold(given)
            )
            if ids is not None and study.ids is not None and option != "trait":
                return given, pd.Categorical(
                    ids if ids is study.ids else np.where(ids == "0", study.ids, ids)
                )
            hint = nearest(given, list(study.phenotypes), source.markers.names)
            known = (
                f"The phenotypes are {listing(study.phenotypes, 12)}."
                if study.phenotypes.shape[1]
                else "The data have no phenotypes; give `pheno`, or pass values."
            )
            raise MatchError(f"There is no column {given!r} for `{option}`.{hint or ' ' + known}")
        self.named.setdefault(option, set()).add(name)
        if study.table is not None or name not in study.phenotypes:
            self.marker_columns.setdefault(option, set()).add(name)
        if name in study.phenotypes:
            if name in study.faults and not label:
                raise InputError(study.faults[name])
            return name, values_of(study.phenotypes[name]).copy()
        row = np.flatnonzero(source.markers.names == name)[:1]
        copies = source.genotypes.load(row).dosages()[0].astype(float)
        if study.table and study.table.factors is not None and name in study.table.factors:
            return self._from_values(name, study.table.factors[name].where(copies >= 0), None, option, label)
        codes = study.table.codes if study.table and not source.markers.counted[row[0]] else (0, 2)
        return name, np.interp(copies, (0, 2), codes)


def _array(given: Any, option: str) -> Any:
    if isinstance(given, pd.api.extensions.ExtensionArray | pd.Index):
        return pd.Series(given)
    if np.ma.is_masked(given):
        return np.where(given.mask, None, given.data.astype(object))
    try:
        return np.asarray(given)
    except ValueError:
        raise OptionError(f"The rows or columns of `{option}` differ in length.") from None
