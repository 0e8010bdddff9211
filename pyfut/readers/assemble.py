"""Reading a study: load it, join what belongs to it, and narrow it."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from pyfut.errors import OptionError
from pyfut.options.declaration import taking
from pyfut.readers import selection
from pyfut.readers.codings import coding_named
from pyfut.readers.combined import TableRules
from pyfut.readers.joining import join_map, join_phenotypes
from pyfut.readers.listening import told
from pyfut.readers.options import Reading, ReadOptions
from pyfut.readers.parents import with_table_parents
from pyfut.readers.quality import well_imputed
from pyfut.readers.records import require_same_genotypes
from pyfut.readers.rqtl import with_cross_sexes
from pyfut.readers.several import open_data
from pyfut.readers.sources import Opener
from pyfut.readers.variants import with_sex_chromosomes
from pyfut.readers.words import MissingCodes, spell
from pyfut.study import Study


def missing_codes(options: Reading) -> MissingCodes:
    return (
        None
        if options.missing is None
        else tuple(spell(code).strip() for code in selection.as_list(options.missing))
    )


def _opener(options: Reading) -> Opener:
    coding = None if options.genotype_coding is None else coding_named(options.genotype_coding)
    rules = TableRules(options.id_column, coding, _selects_subjects(options))
    is_list = isinstance(options.pheno, list | tuple)
    pheno: Any = options.pheno if is_list else [] if options.pheno is None else [options.pheno]
    return Opener(rules, missing_codes(options), pheno, options.map)


def _selects_subjects(options: Reading) -> bool:
    return options.subjects is not None or options.exclude_subjects is not None


def load_study(options: Reading) -> Study:
    """The whole study, with its phenotype tables and map."""
    data, opener = options.data, _opener(options)
    study = open_data(opener, data, options.marker_names, options.ids)
    for table in opener.pheno:
        study = join_phenotypes(told(study), table, opener)
    if options.map is not None:
        study = join_map(told(study), options.map, opener)
    told(study)
    if opener.pheno or not isinstance(data, Study):
        opener.check_id_column()
    if study is data:
        return study
    return with_table_parents(with_sex_chromosomes(with_cross_sexes(study)))


def load_once(options: Reading) -> tuple[Study, dict[str, Any]]:
    """The whole study, and the given options that have still to be applied to it."""
    study = load_study(options)
    return study, options.given | {"data": study} | dict.fromkeys(("pheno", "map", "marker_names", "ids"))


def narrow(
    study: Study,
    options: Any,
    markers: Any,
    never: Collection[str] = (),
    unless_chosen: Collection[str] = (),
    max_missing: float | None = None,
) -> tuple[Study, np.ndarray | None]:
    """The study as selected and filtered, and the rows of its subjects if some were left out.

    `options` are both a `Reading` and a `Selection`.
    """
    every = study.markers
    study = selection.choose_markers(study, markers, options.exclude, never, unless_chosen)
    if options.region is not None:
        study = selection.choose_region(study, options.region, every)
    keep = np.ones(study.n_samples, bool)
    for option in ("subjects", "exclude_subjects", "max_subject_missing"):
        if (given := getattr(options, option)) is None:
            continue
        if option == "max_subject_missing":
            keep &= selection.missing_shares(study) <= given
        else:
            listed, study = selection.listed_subjects(study, given, option)
            keep &= listed == (option == "subjects")
        if not keep.any():
            raise OptionError(f"`{option}` leaves no subject.")
        study = study.noting(f"`{option}` leaves {study.take_subjects(np.flatnonzero(keep)).size}.")
    rows = None if keep.all() else np.flatnonzero(keep)
    if rows is not None:
        study = study.take_subjects(rows)
    if study.table is not None and _selects_subjects(options):
        require_same_genotypes(study, lambda row: f"Row {np.flatnonzero(keep)[row] + 1}")
    if options.min_maf or max_missing is not None:
        study = selection.filter_markers(study, options.min_maf or 0.0, max_missing)
    return well_imputed(study, options.min_info) if options.min_info else study, rows


@taking(ReadOptions)
def read(options: ReadOptions) -> Study:
    """Read genotypes and phenotypes. Print the result to see what was read, matched, recoded and dropped."""
    study = narrow(load_study(options), options, options.markers, max_missing=options.max_missing)[0]
    return replace(study, is_regrouped=False) if study.is_regrouped else study
