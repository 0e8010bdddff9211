"""Terms that pyfut itself adds to the user's covariates."""

import numpy as np
import pandas as pd

from pyfut.cohort.environment import Exposures
from pyfut.errors import InputError, counted
from pyfut.notices import Note
from pyfut.results.records import Factor
from pyfut.scoring.outliers import tamed_exposure
from pyfut.study import Study, Variables
from pyfut.study.labels import cross
from pyfut.study.sex import sex_from_x

_SEX_NAMES = ("sex", "gender")
_MOST_SEX_CODES = 4
_MOST_KNOTS = 5
_SUBJECTS_PER_KNOT = 60


def sex_chromosome_terms(variables: Variables, rows: np.ndarray) -> tuple[dict[str, pd.Series], list[Note]]:
    """Sex and a cross's direction, for which markers on the sex chromosomes would otherwise stand in."""
    chromosomes, trait = variables.study.markers.chromosomes, getattr(variables.trait, "name", "")
    on_x = (chromosomes == "X").any()
    if not (on_x or (chromosomes == "Y").any()):
        return {}, []
    terms: dict[str, pd.Series] = {}
    notes: list[Note] = []
    if str(trait).casefold() in _SEX_NAMES:
        sex = np.zeros(len(rows), np.int64)
    elif (given := _named(_SEX_NAMES, variables.covariates)) is not None:
        sex = pd.factorize(given.iloc[rows], sort=True)[0]
    else:
        sex, notes = _sex(variables, rows)
        if np.ptp(sex):
            terms["sex"] = pd.Series(pd.Categorical(sex))
            notes.append(Note("Sex is a covariate, because markers on a sex chromosome are searched.", "sex"))
    pgm = _named(("pgm",), variables.covariates, variables.study.phenotypes)
    if on_x and pgm is not None and pgm.name != trait:
        cells = cross(sex + 1, pd.factorize(pgm.iloc[rows], sort=True)[0] + 1)
        # Each sex's first direction is the baseline, since sex has its own term.
        levels = np.where(cells == pd.Series(cells).groupby(sex).transform("min"), 0, cells)
        is_given = pgm.name in variables.covariates
        if levels.any() and (np.ptp(sex) or not is_given):
            terms["pgm by sex" if is_given else "pgm"] = pd.Series(pd.Categorical(levels))
            text = "The direction of the cross, pgm, is a covariate within each sex, because X is searched."
            notes.append(Note(text, "pgm"))
    return terms, notes


def _named(names: tuple[str, ...], *frames: pd.DataFrame) -> pd.Series | None:
    return next((frame[name] for frame in frames for name in frame if str(name).casefold() in names), None)


def _sex(variables: Variables, rows: np.ndarray) -> tuple[np.ndarray, list[Note]]:
    """Codes for sex, as recorded or else as the genotypes show it; -1 where neither tells."""
    study = variables.study
    # Adjusting needs only to tell the sexes apart, so a column will do whose coding is unknown.
    column = _named(_SEX_NAMES, study.phenotypes, variables.environment)
    if study.sex is not None:
        recorded = study.sex
    elif column is not None and column.nunique() <= _MOST_SEX_CODES:
        codes = pd.factorize(column, sort=True)[0]
        recorded = np.where(codes < 0, np.nan, -1.0 - codes)  # apart from the codes of inferred sex
    else:
        recorded = np.full(study.n_samples, np.nan)
    # It may be written on one of a subject's records only.
    subjects = study.subject_numbers[rows]
    sex = pd.Series(recorded).groupby(study.subject_numbers).min().to_numpy()[subjects]
    unknown, notes = np.isnan(sex), []
    if unknown.any():
        whole = variables.background()
        sex[unknown] = sex_from_x(whole, rows[unknown]).sex
        untold = np.isnan(sex)
        is_mixed = untold.any() and sex_from_x(whole, rows[untold]).is_mixed
        if is_mixed and not _is_adjusted_for(variables, whole, rows[untold]):
            raise InputError(
                "Markers on a sex chromosome are searched, and sex is unknown for "
                f"{counted(len(set(subjects[untold])), 'subject')}. Their X genotypes suggest both sexes but "
                "cannot tell who is which, so the markers would stand in for sex. Give a column named sex in "
                "`pheno`, or leave the sex chromosomes out with `region` or `exclude`."
            )
        if (told := len(set(subjects[unknown & ~untold]))) and pd.Series(sex).nunique(dropna=False) > 1:
            how = "heterozygous" if whole.x_copies is None else "haploid"
            text = f"Took the sex of {counted(told, 'subject')} from the {how} calls on X."
            notes.append(Note(text, "sex-inferred"))
    return pd.factorize(sex, sort=True)[0], notes


def _is_adjusted_for(variables: Variables, whole: Study, rows: np.ndarray) -> bool:
    """Whether a covariate is sex under another name."""
    for _, column in variables.covariates.items():
        if (codes := pd.factorize(column.iloc[rows])[0]).max() == 1:
            groups = [sex_from_x(whole, rows[codes == code]) for code in (0, 1)]
            if any(one.is_all_male for one in groups) and not any(one.is_mixed for one in groups):
                return True
    return False


def exposure_curves(
    environment: list[Factor], exposures: dict[str, pd.Series], covariates: pd.DataFrame
) -> dict[str, np.ndarray]:
    """A linear spline of each binned exposure.

    Bins leave part of its effect over, which a marker that goes with the exposure would take for its own.
    """
    curves: dict[str, np.ndarray] = {}
    for name in (factor.name for factor in environment if factor.kind == "binned"):
        given = exposures[name].to_numpy()
        values = tamed_exposure(given)
        n_knots = min(_MOST_KNOTS, len(values) // _SUBJECTS_PER_KNOT)
        knots = np.unique(np.quantile(values, (np.arange(n_knots) + 0.5) / max(n_knots, 1)))
        inner = knots[(knots > values.min()) & (knots < values.max())]
        curves |= {} if name in covariates and values is given else {f"{name} (slope)": values}
        curves |= {f"{name} (bend {n + 1})": np.maximum(values - knot, 0) for n, knot in enumerate(inner)}
    return curves


def exposure_levels(exposures: Exposures, covariates: pd.DataFrame) -> dict[str, pd.Categorical]:
    """Each exposure's levels, unless a covariate already holds them."""
    return {
        f"{factor.name} (levels)": pd.Categorical(factor.labels).take(levels).remove_unused_categories()
        for factor, levels in zip(exposures.factors, exposures.codes, strict=True)
        if factor.name not in covariates
        or (covariates[factor.name].dtype == float and covariates[factor.name].nunique() > 2)
    }
