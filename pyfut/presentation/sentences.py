"""Sentences of a methods paragraph that the methods share, and the works cited."""

from collections.abc import Callable

from pyfut.errors import counted
from pyfut.inference.tail_fit import REACH
from pyfut.presentation.within_families import (
    PEDIGREE_GMDR,
    PEDIGREE_REFERENCE,
    family_sentences,
    offspring_text,
)
from pyfut.presentation.wording import joined
from pyfut.results.base import Analysis
from pyfut.scoring.families.catalogue import family_named

LI, LOU, _BESAG = "Li et al. 2011", "Lou et al. 2007", "Besag and Clifford 1991"
_ESTIMATORS = {"reml": "restricted maximum likelihood", "moments": "the method of moments"}
_REFERENCES = {
    PEDIGREE_GMDR: PEDIGREE_REFERENCE,
    _BESAG: "Besag J, Clifford P (1991). Sequential Monte Carlo p-values. Biometrika 78:301-304.",
    LI: "Li M, Ye C, Fu W, Elston RC, Lu Q (2011). Detecting genetic interactions for quantitative traits "
    "with U-statistics. Genetic Epidemiology 35:457-468. doi:10.1002/gepi.20594",
    LOU: "Lou XY, Chen GB, Yan L, Ma JZ, Zhu J, Elston RC, Li MD (2007). A generalized combinatorial "
    "approach for detecting gene-by-gene and gene-by-environment interactions with application to nicotine "
    "dependence. American Journal of Human Genetics 80:1125-1137. doi:10.1086/518312",
}


def references(text: str) -> list[str]:
    return [reference for citation, reference in _REFERENCES.items() if citation in text]


def exclusion_sentences(result: Analysis) -> list[str]:
    left_out, sentences = result.left_out, []
    row = "subject" if result.n_subjects == result.n_samples else "record"
    if left_out.incomplete_subjects:
        sentences.append(f"We left out {counted(left_out.incomplete_subjects, row)} with incomplete data.")
    if left_out.markers_too_often_missing:
        sentences.append(
            f"We dropped {counted(left_out.markers_too_often_missing, 'marker')} with more than "
            f"{100 * result.provenance['options']['max_missing']:g}% missing calls."
        )
    return sentences


def call_sentences(result: Analysis, drawn_for: str = "") -> list[str]:
    """With `drawn_for`, only that step used the calls that were drawn."""
    sentences = []
    if n_drawn := result.left_out.drawn_calls:
        drawn = f"Missing calls ({n_drawn:,}) were drawn at random from each marker's genotype frequencies"
        sentences.append(
            f"{drawn} for {drawn_for}; the other tests used the observed calls." if drawn_for else f"{drawn}."
        )
    return sentences + [text for code in ("flanking-markers", "dosages") if (text := note_with(result, code))]


def outcome_sentences(result: Analysis) -> list[str]:
    """What a reader must know of a time or of grades."""
    if result.event:
        sentence = (
            f"Times were censored where {result.event} showed no event, and ties had Efron's correction."
        )
        has_strata = result.provenance["options"].get("strata") and not result.transmission
        return [sentence, "Each stratum had its own baseline hazard."] if has_strata else [sentence]
    return [f"The grades were, from the lowest, {joined(result.levels)}."] if result.levels else []


def score_sentences(result: Analysis, on_null: Callable[[str], str]) -> list[str]:
    options, regression, sentences = result.provenance["options"], family_named(result.family).regression, []
    if options.get("rank_normal"):
        sentences.append("The trait was replaced by the normal scores of its ranks.")
    if result.transmission and result.transmission.are_all_cases:
        sentences.append("Every offspring was a case, and had a score of 1.")
    elif regression is None:
        sentences.append("The trait was a ready-made score.")
    else:
        sentences.append(
            on_null(f"a {regression} regression on {joined(result.covariates) or 'an intercept'}")
        )
    sentences += outcome_sentences(result)
    if "outliers" in result.note_codes:
        sentences.append("Gross outliers were pulled in to the range of the other residuals.")
    if options.get("target_by"):
        sentences.append(f"The score was multiplied by {options['target_by']}, centred ({LOU}).")
    return sentences


def restriction_sentences(options: dict) -> list[str]:
    templates = {
        "model": "The model was fixed in advance as {}.",
        "force": "Every combination held {}.",
        "candidates": "Every combination held at least one of {}.",
        "screen": "The search was confined to the {} best single markers.",
    }
    return [
        template.format(joined(value) if isinstance(value, list) else value)
        for name, template in templates.items()
        if (value := options.get(name))
    ]


def significance_sentences(result: Analysis, without_permutations: str, on_each: str) -> list[str]:
    if result.p_value is None:
        return ["Association was not tested for significance."]
    if not result.permutations:
        return [f"The p-value for association {without_permutations}."]
    options = result.provenance["options"]
    sentence = f"The p-value for association is from {counted(result.permutations, 'permutation')}"
    sentence += f" (seed {options['seed']}){on_each}"
    if result.permutations < options["permutations"]:
        sentence += f"; they ended early by a sequential rule ({_BESAG})"
    if estimate := tail_text(result):
        sentence += f". A curve fitted to the largest permuted statistics gave an estimate {estimate}"
    return [f"{sentence}.", *filter(None, [note_with(result, "strata")])]


def tail_text(result: Analysis, about: str = "of about ", below: str = "below ") -> str:
    """One digit is all that the estimate supports."""
    if result.tail_p_value is None:
        return ""
    least = 1 / (REACH * (result.permutations + 1))
    return f"{below}{least:.1g}" if result.tail_p_value < least else f"{about}{result.tail_p_value:.1g}"


def note_with(result: Analysis, code: str) -> str | None:
    return result.notes[result.note_codes.index(code)] if code in result.note_codes else None


def random_terms(result: Analysis) -> list[str]:
    return ["repeated records" if name == "subject" else name for name in result.random_effects]


def _mixed_model_sentences(result: Analysis) -> list[str]:
    terms, given = random_terms(result), result.provenance["options"].get("kinship", "auto")
    kinship = "a kinship estimated from the markers" if given == "auto" else "the kinship that we supplied"
    effects = joined([kinship if term == "kinship" else term for term in terms])
    residuals = "residuals" if result.family in ("gaussian", "score") else "standardised residuals"
    sentence = f"The {residuals} were given a linear mixed model with random effects for {effects}"
    if result.variance_estimator:
        sentence += f", fitted by {_ESTIMATORS[result.variance_estimator]}"
    if "fixed-effects-only" in result.note_codes:
        use = "The selection and its standard errors ignored these effects."
        on_draws = "Null traits were drawn with them."
    else:
        use = "The scores were decorrelated by it, and the tests used its covariance."
        on_draws = "Permutations shuffled the whitened residuals."
    return [f"{sentence}.", f"{use} {on_draws}" if result.permutations else use]


def relatedness_sentences(result: Analysis) -> list[str]:
    if result.transmission:
        return family_sentences(result, result.transmission)
    terms = random_terms(result)
    sentences = _mixed_model_sentences(result) if terms else []
    if result.heritability is not None:
        scale = ", on the observed scale" if result.case else ""
        sentences.append(f"The kinship explained {result.heritability:.0%} of the residual variance{scale}.")
    if result.ancestry_axes:
        axes = f"{result.ancestry_axes} {'axis' if result.ancestry_axes == 1 else 'axes'} of ancestry"
        unless = " unless the kinship explained the effect" if result.family in ("gaussian", "score") else ""
        sentences.append(f"The genotypes showed {axes}, for which we also adjusted{unless}.")
    found = {
        "unrelated": "The genotypes showed no relatedness or population structure that called for a kinship.",
        "genomic control": "Inflation of the single-marker statistics was corrected by genomic control.",
        "withheld": "The subjects were related, and the markers too few to model that.",
        "kinship": "" if "fixed-effects-only" in result.note_codes else note_with(result, "left-out") or "",
    }
    assumed = (
        "Subjects were otherwise assumed to be unrelated."
        if terms
        else "Subjects were assumed to be unrelated."
    )
    return [*sentences, *filter(None, [found.get(result.relatedness, assumed)])]


def study_size(result: Analysis) -> str:
    subjects = (
        offspring_text(result.transmission) if result.transmission else counted(result.n_subjects, "subject")
    )
    return (
        subjects if result.n_subjects == result.n_samples else f"{result.n_samples:,} records of {subjects}"
    )
