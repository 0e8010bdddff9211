"""The tests of pairs, as a scan and a replication both give them."""

from dataclasses import replace

from pyfut.methods.replication.result import ReplicationFindings
from pyfut.methods.scan.result import ScanFindings
from pyfut.presentation.display import Exhibit
from pyfut.presentation.plots.data import PlotData
from pyfut.presentation.presenters.base import Answer
from pyfut.presentation.wording import first_few, is_significant, joined, number, p_text
from pyfut.results.records import Pair, SetPair
from pyfut.scoring.families.catalogue import family_named

_SCALES = {"identity": "the trait's own scale", "link": "each trait's link scale"}


def named_pair(result: ScanFindings | ReplicationFindings) -> Pair | None:
    """The pair that the verdict rests on or, without a finding, the one whose p-value it quotes."""
    unlinked = [pair for pair in result.pairs if not pair.linked]
    return next(
        (pair for pair in unlinked if pair.interacting == result.interacting), next(iter(unlinked), None)
    )


def shown_pair(result: ScanFindings | ReplicationFindings, factors: list[str] | None) -> list[str] | None:
    return factors or (pair.factors if (pair := named_pair(result)) else None)


def with_its_test(shown: PlotData, result: ScanFindings | ReplicationFindings) -> PlotData:
    """Lines that are not parallel persuade, so the caption says what the pair's test found."""
    names = {factor.name for factor in shown.factors}
    pair = next((pair for pair in result.pairs if {*pair.factors} == names), None)
    if pair is None or pair.p_value is None:
        return shown
    test = f"Interaction on {_scale(result.scale)}: adjusted p = {p_text(pair.p_value)}."
    return replace(shown, remark=f"{test} {shown.remark}".strip())


def is_found(pair: Pair | SetPair) -> bool:
    return pair.interacting not in ("no", None)


def interaction_answer(result: ScanFindings | ReplicationFindings, adjustment: str = "") -> Answer:
    if result.interaction_p_value is None:
        return "Not tested.", "There is no pair of unlinked factors to test."
    evidence = f"p = {p_text(result.interaction_p_value)}{adjustment}, on {_scale(result.scale)}"
    found = [pair for pair in result.pairs if not pair.linked and is_found(pair)]
    best = pair if (pair := named_pair(result)) and is_found(pair) else None
    names = joined(first_few(best.factors if best else result.factors))
    if is_significant(result.interaction_p_value):
        grounds = f"{names} together depart from the sum of their own effects ({evidence})."
        if best and best.p_value != result.interaction_p_value:
            grounds = f"Some pairs depart from the sum of their own effects ({evidence}), {names} among them."
        if best and best.changes_direction:
            grounds += " The effect of one changes direction with the other."
        if best and best.additive_on:
            grounds += f" On {_scale(best.additive_on)} their effects add."
    else:
        way = " in discovery's direction" if "fixed-contrasts" in result.note_codes else ""
        grounds = f"No pair departs clearly from its main effects{way} ({evidence})."
    if (additive := result.additive_interaction_p_value) is not None:
        which = f" for {names}" if best and best.additive_p_value == additive else ""
        grounds += f" On {_scale('identity')}, p = {p_text(additive)}{which}."
    if len(found) > 1:
        grounds += f" In all, {len(found):,} independent pairs are significant."
    return {"yes": "Yes.", "scale-dependent": "It depends on the scale."}.get(
        str(result.interacting), "No evidence."
    ), grounds


def _scale(link: str) -> str:
    return _SCALES.get(link, f"the {link} scale")


def score_tests(result: ScanFindings | ReplicationFindings) -> str:
    return "score tests within families" if result.transmission else "score tests with saddlepoint tails"


def interaction_sentences(result: ScanFindings | ReplicationFindings, adjustment: str) -> list[str]:
    if result.interaction_p_value is None:
        return []
    scales = _scale(result.scale)
    if result.additive_interaction_p_value is not None:
        scales += " and on the additive scale"
    tests = score_tests(result)
    if result.trait_level is None:  # Only a result of version 1 lacks it.
        tests = "a robust score test"
    sentences = [
        f"Pairs of unlinked factors were tested for interaction by {tests} against their "
        f"codominant main effects, on {scales}, {adjustment}."
    ]
    # A pair has no weights if one test was made: in version 1, or of discovery's contrast.
    if any(pair.weights for pair in result.pairs):
        is_plain = not (result.random_effects or result.transmission)
        by_ratio = result.scale == "logit" and is_plain
        sentences.append(
            "Each pair's p-value combines tests of the product of the two trends, of carrying both rarer "
            f"alleles, and of all its cells{' (by likelihood ratio)' if by_ratio else ''}."
        )
    if _has_other_scales(result) and any(pair.weights and is_found(pair) for pair in result.pairs):
        sentences.append(
            "Significant pairs were tested again on other scales, and called scale-dependent if one removed "
            "the interaction."
        )
    return sentences


def _has_other_scales(result: ScanFindings | ReplicationFindings) -> bool:
    """Of several scores, only the measurements have any; and within families, risks have none."""
    if result.outcomes:
        return any(family_named(one.family).is_linear for one in result.outcomes)
    return not (family_named(result.family).has_baseline or (result.transmission and result.case))


def pair_table(title: str, pairs: list[Pair], scale: str, remark: str = "", summary_rows: int = 5) -> Exhibit:
    has_one_scale = scale == "identity" or any(pair.contributions for pair in pairs)
    scales = {"": ""} if has_one_scale else {"": scale, "additive_": "additive"}
    if all(pair.additive_p_value is None and pair.additive_effect is None for pair in pairs):
        scales.pop("additive_", None)
    rows = [
        {
            "Pair": "" if prefix else " x ".join(pair.factors),
            "Chromosomes": ""
            if prefix or not any(pair.chromosomes)
            else " x ".join(one or "-" for one in pair.chromosomes),
            "Scale": name,
            "p": p_text(pair[f"{prefix}p_value"]),
            "q": "" if prefix else p_text(pair.q_value),
            "Adds on": "" if prefix else pair.additive_on or "",
            "Effect": number(pair[f"{prefix}effect"]),
            "SE": number(pair[f"{prefix}std_error"], 2),
            "95% interval": _interval(pair[f"{prefix}ci_low"], pair[f"{prefix}ci_high"], 2),
            "Contrast": pair[f"{prefix}contrast"] or "",
        }
        for pair in pairs
        for prefix, name in scales.items()
        if not prefix or pair.additive_p_value is not None or pair.additive_effect is not None
    ]
    note = "p is adjusted for the search."
    if not any(pair.contributions for pair in pairs):
        note += " The effect is the clearest difference of differences."
        note += " Its interval takes no account of the choice of pair."
    if summary_rows:
        summary_rows = len(scales) * max(
            summary_rows, min(20, sum(pair.interacting != "no" for pair in pairs))
        )
    n_found = max((at for at, pair in enumerate(pairs, 1) if is_found(pair)), default=0)
    return Exhibit(title, rows, f"{remark} {note}".strip(), summary_rows, len(scales) * n_found)


def _interval(low: float | None, high: float | None, digits: int = 3) -> str:
    return "" if low is None else f"{number(low, digits)} to {number(high, digits)}"
