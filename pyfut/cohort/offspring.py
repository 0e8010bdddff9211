"""Whether a study is analysed within families, and which offspring are compared with whom."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pyfut.cohort.background import Background
from pyfut.cohort.options import CohortOptions, Transmitting
from pyfut.cohort.subjects import FEWEST_SUBJECTS, Subjects, complete_rows, family_codes, with_folds
from pyfut.errors import InputError, ModelError, OptionError, counted
from pyfut.notices import Note
from pyfut.scoring.families.binomial import Binomial
from pyfut.scoring.response import read_response
from pyfut.scoring.status import plainly_case
from pyfut.study import ArrayGenotypes, Study, Variables
from pyfut.study.labels import cross
from pyfut.study.matching import Matching
from pyfut.study.pedigree import Pedigree, sexes, untransmitted

# Of the calls. A trio has only itself to lose by a poor sample, but a sibling takes others with it.
_LEAST_IN_TRIO, _LEAST_IN_SIBSHIP = 0.1, 0.5
# One missing call takes a whole set out of a marker's test, so a large sibship is divided.
_LARGEST_SET = 5
# Fewer coins than this give a null draw too few outcomes, and a variance too little to go by.
_ENOUGH_FAMILIES = 30
# A stranger in a parent's place gives errors at 5% to 12% of common markers.
_DOUBTFUL_SHARE, _FEWEST_ERRORS, _TIMES_USUAL = 0.03, 5, 3


class Offspring(NamedTuple):
    """The subjects of an analysis within families.

    Attributes:
        case: The trait's value, if it is case status and all are cases.
        n_incomplete, n_doubtful: The offspring left out for a missing value, and for Mendelian errors.
    """

    subjects: Subjects
    matching: Matching
    case: str | None
    n_incomplete: int
    n_doubtful: int


def choose_offspring(
    variables: Variables,
    background: Background,
    options: CohortOptions,
    n_folds: int,
    repeats: int,
    is_preferred: bool,
) -> Offspring | None:
    """None for an ordinary analysis. If families are preferred, any trait gets them by default."""
    asked, study = options.transmission if isinstance(options, Transmitting) else False, variables.study
    if asked and options.asks_for_kinship:
        raise OptionError("`transmission` compares within families, and needs no `kinship`. Leave one out.")
    if asked is False or options.asks_for_kinship:
        return None
    if (pedigree := Pedigree.of(study)) is None and not asked:
        return None
    assert variables.trait is not None
    is_typed = (call_rates := (background.sample[0] >= 0).mean(axis=0)) >= _LEAST_IN_TRIO
    parents, sibships = _relatives(variables, pedigree, is_typed)
    is_typed &= (parents[:, 0] >= 0) | (call_rates >= _LEAST_IN_SIBSHIP)
    has_trait = variables.trait.notna().to_numpy()
    is_case, case = _cases(variables.trait, options.trait_family)
    is_offspring = is_typed & ((parents[:, 0] >= 0) | _vary_in_sibship(variables, sibships, is_typed))
    if not asked and is_preferred:
        # Parents take part through their children, whether or not they have the trait themselves.
        is_parent = np.isin(study.subject_numbers, study.subject_numbers[parents[parents >= 0]])
        who = has_trait if is_case is None else is_case
        if not _are_most(is_offspring, who & is_typed & (is_offspring | ~is_parent)):
            return None
    elif not asked:
        statuses = [is_case, *(_cases(one, options.trait_family)[0] for one in variables.other_traits)]
        if not any(_are_most(parents[:, 0] >= 0, one & is_typed) for one in statuses if one is not None):
            return None

    is_doubtful = _are_doubtful(background, parents) & is_offspring & has_trait
    if (n_offspring := int((is_offspring & has_trait).sum())) < FEWEST_SUBJECTS:
        raise InputError(
            "`transmission` needs offspring with both parents genotyped, or siblings who differ in the "
            f"trait, and the study has {n_offspring}. Name the parents in the .ped or .fam file, or in "
            "columns called father and mother."
        )
    is_complete = np.zeros(study.n_samples, bool)
    rows, notes = complete_rows(variables, is_offspring & ~is_doubtful)
    is_complete[rows], n_incomplete = True, int((is_offspring & ~is_doubtful).sum()) - len(rows)
    rows = rows[((parents[:, 0] >= 0) | _vary_in_sibship(variables, sibships, is_complete))[rows]]
    if len(rows) < FEWEST_SUBJECTS or (is_case is not None and not is_case[rows].any()):
        raise ModelError(
            f"Among the offspring with complete data, too few show the trait {variables.trait.name!r} for a "
            "comparison within families. Use `transmission=False`."
        )
    matching = _matched(variables, background, rows, parents, sibships, pedigree)
    notes += _notes(study, matching, has_trait & ~is_offspring, int(is_doubtful.sum()), pedigree is None)
    everyone = Subjects(
        rows, matching.individuals, 0 * rows, {}, matching.families, np.empty((0, len(rows)), int), (*notes,)
    )
    subjects = with_folds(everyone, variables, n_folds, repeats, options.seed)
    matching = matching.take(pd.Index(rows).get_indexer(subjects.rows))
    is_all_cases = is_case is not None and is_case[rows].all()
    return Offspring(subjects, matching, case if is_all_cases else None, n_incomplete, int(is_doubtful.sum()))


def _are_most(some: np.ndarray, among: np.ndarray) -> bool:
    return bool(2 * some[among].sum() > among.sum())


def _relatives(
    variables: Variables, pedigree: Pedigree | None, is_typed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By row: both parents' rows if both are genotyped, else -1; and a label that full siblings share."""
    study = variables.study
    if pedigree is None:
        return np.full((study.n_samples, 2), -1), family_codes(variables)
    parents = np.where(
        np.append(is_typed, False)[pedigree.rows].all(axis=1, keepdims=True), pedigree.rows, -1
    )
    # Whoever has an unknown parent has no known full sibling.
    apart = (pedigree.people < 0).any(axis=1) * (1 + study.subject_numbers)
    return parents, cross(*(np.sort(pedigree.people).T + 1), apart)


def _vary_in_sibship(variables: Variables, sibships: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Whether each row's sibship has several subjects `among` some, and several values of the trait."""
    assert variables.trait is not None
    values = pd.factorize(variables.trait)[0]
    rows, varies = np.flatnonzero(among & (values >= 0)), np.ones(len(values), bool)
    for labels in (values, variables.study.subject_numbers):
        distinct = np.unique(sibships[rows] * len(values) + labels[rows]) // len(values)
        varies &= np.bincount(distinct, minlength=sibships.max() + 1)[sibships] > 1
    return varies


def _cases(trait: pd.Series, family: str | None) -> tuple[np.ndarray | None, str | None]:
    """By row, if the trait is case status; and a case's value. Often only the cases have a value at all."""
    known, is_case = trait.dropna(), trait.notna().to_numpy(copy=True)
    if family not in (None, Binomial.name) or not 0 < (n_values := known.nunique()) <= 2:
        return None, None
    if n_values == 1:
        case = f"{value:.15g}" if isinstance(value := known.iloc[0], float) else str(value)
        return is_case & plainly_case(case) & (case != "0"), case
    response = read_response(known, Binomial.name, False)
    is_case[is_case] = response.values > 0
    return is_case, response.case


def _are_doubtful(background: Background, parents: np.ndarray) -> np.ndarray:
    """A wrong parent biases the markers that show no error too."""
    calls, rows = background.sample[0], np.flatnonzero(parents[:, 0] >= 0)
    is_doubtful = np.zeros(len(parents), bool)
    if len(rows) and background.has_autosomes:
        trios, nowhere = np.vstack([rows, parents[rows].T]), np.zeros(len(calls), bool)
        others, errors = untransmitted(ArrayGenotypes(calls), trios, nowhere, rows)
        n_errors = errors.sum(axis=0)
        shares = n_errors / np.maximum(n_errors + (others >= 0).sum(axis=0), 1)
        most = max(_DOUBTFUL_SHARE, _TIMES_USUAL * np.median(shares))
        is_doubtful[rows] = (n_errors >= _FEWEST_ERRORS) & (shares > most)
    return is_doubtful


def _matched(
    variables: Variables,
    background: Background,
    rows: np.ndarray,
    parents: np.ndarray,
    sibships: np.ndarray,
    pedigree: Pedigree | None,
) -> Matching:
    assert variables.trait is not None
    study, parents, sibships = variables.study, parents[rows], pd.factorize(sibships[rows])[0]
    sex = sexes(background.study) if "X" in study.markers.chromosomes else np.full(study.n_samples, np.nan)
    # The father is the male, whichever column names him.
    parents = np.where((sex[parents[:, :1]] > sex[parents[:, 1:]]), parents[:, ::-1], parents)
    # Siblings are dealt out in the order of their trait, so that each set has some of its range.
    values = pd.Series(pd.factorize(variables.trait.iloc[rows], sort=True)[0]).groupby(sibships)
    places, n_sets = values.rank(method="first").to_numpy(int), -(-np.bincount(sibships) // _LARGEST_SET)
    sets = cross(sibships, np.where(parents[:, 0] >= 0, places, places % n_sets[sibships]))
    people = study.subject_numbers[rows]
    lineage = [sibships] if pedigree is None else [sibships, np.column_stack([people, pedigree.people[rows]])]
    choices = [_connected(*lineage), sibships, _connected(sets, people)]
    enough = min(_ENOUGH_FAMILIES, _effective_number(choices[-1]) / 2)
    families = next(labels for labels in choices if _effective_number(labels) >= enough)
    return Matching(rows, parents, sex[rows], sibships, sets, families, pd.factorize(people)[0])


def _connected(*links: np.ndarray) -> np.ndarray:
    """Labels that join the rows that share any of the links, each a column or several; -1 is none."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n_nodes = n_rows = len(links[0])
    edges = []
    for link in (link.reshape(n_rows, -1) for link in links):
        edges.append([np.nonzero(link >= 0)[0], n_nodes + link[link >= 0]])
        n_nodes += link.max() + 1
    ends = np.hstack(edges)
    graph = coo_array((np.ones(ends.shape[1]), ends), (n_nodes, n_nodes))
    return pd.factorize(connected_components(graph, directed=False)[1][:n_rows])[0]


def _effective_number(families: np.ndarray) -> float:
    return len(families) ** 2 / float((np.bincount(families) ** 2).sum())


def _notes(
    study: Study, matching: Matching, is_other: np.ndarray, n_doubtful: int, by_ids: bool
) -> list[Note]:
    notes, parents = [], study.subject_numbers[matching.parents[matching.has_parents]]
    if by_ids:
        notes.append(Note("No parents are named, so each family was taken for full siblings.", "sibships"))
    if n_others := len(np.setdiff1d(study.subject_numbers[is_other], parents)):
        text = (
            f"{counted(n_others, 'subject')} left out, with neither two genotyped parents nor a sibling to "
            "compare with; `transmission=False` takes everyone."
        )
        notes.append(Note(text, "not-offspring"))
    if n_doubtful:
        text = f"{n_doubtful:,} of the offspring left out, whose many Mendelian errors suggest other parents."
        notes.append(Note(text, "doubtful-parents"))
    if cross(matching.sibships, matching.families).max() > matching.sibships.max():
        text = "The sibships are few, so siblings count as independent, and linkage can give a finding."
        notes.append(Note(text, "few-sibships"))
    return notes
