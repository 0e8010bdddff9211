"""What a summary adds where the result is of several traits at once, or of unordered classes."""

from pyfut.presentation.display import Exhibit
from pyfut.presentation.wording import ALPHA, is_significant, joined, number, p_text
from pyfut.results.base import Analysis

_MOST_ROWS = 30


def kinds_of_trait(result: Analysis) -> str:
    """For the line that says what was analysed."""
    if not result.is_joint:
        return f"{len(result.outcomes)} unordered classes"
    families = {one.trait: one.family for one in result.outcomes}
    return f"{len(families)} traits jointly ({joined(list(dict.fromkeys(families.values())))})"


def joint_tables(result: Analysis) -> list[Exhibit]:
    kind = "Trait name" if result.is_joint else "Class"
    return [_contributions(result, kind), _weights(result, kind)] if result.outcomes else []


def _contributions(result: Analysis, kind: str) -> Exhibit:
    pairs = [(" x ".join(pair.factors), pair) for pair in getattr(result, "pairs", ())]
    loci = [(locus.marker, locus) for locus in getattr(result, "loci", ())]
    rows = [
        {
            "Finding": "" if at else name,
            kind: one.outcome,
            "Effect": number(one.effect),
            "SE": number(one.std_error, 2),
            "p": p_text(one.p_value),
        }
        for name, found in (*pairs, *loci)
        if is_significant(found.p_value)
        for at, one in enumerate(sorted(found.contributions or (), key=lambda one: one.p_value))
        if not at or is_significant(one.p_value)
    ]
    what = "a trait's mean" if result.is_joint else "a class's share"
    note = f"Effects on {what}, per unit of the coding or contrast tested: the clearest, and any other"
    note += f" with an unadjusted p of at most {ALPHA}. The table `contributions` has them all."
    return Exhibit("What each contributes", rows, note, _MOST_ROWS)


def _weights(result: Analysis, kind: str) -> Exhibit:
    rows = [
        {kind: one.name, "Weight": f"{one.weight:z.2f}", "Explained": f"{one.r_squared:.1%}"}
        for one in result.outcomes
    ]
    chosen = "discovery" if result.method == "replicate" else "the model"
    note = f"The groups' score adds the standardised scores with these weights, which {chosen} chose."
    note += " Explained is the share of each one's variance between the groups."
    return Exhibit("The combined score", rows, note, _MOST_ROWS)


def joint_sentences(result: Analysis) -> list[str]:
    """In place of the sentence on the scores."""
    on = joined(result.covariates) or "an intercept"
    if result.is_joint:
        families = {one.trait: f"{one.trait}, {one.family}" for one in result.outcomes}
        first = f"Each trait had a regression of its own on {on} ({'; '.join(families.values())})."
    else:
        first = f"The classes' residuals came from a multinomial logistic regression on {on}."
    searches = {
        "scan": "and each test added their chi-squares",
        "gmdr": "and each training set chose a direction among them along with its combination of factors",
        "replicate": "and each one-sided test kept the direction that discovery had found",
    }
    return [first, f"The residuals were made into uncorrelated components, {searches[result.method]}."]
