"""The tests of pairs, as a scan and a replication both give them."""

from pyfut.methods.replication.result import ReplicationFindings
from pyfut.methods.scan.result import ScanFindings
from pyfut.presentation.display import Exhibit
from pyfut.presentation.presenters.base import Answer
from pyfut.presentation.wording import first_few, is_significant, joined, number, p_text
from pyfut.results.records import Pair


def interaction_answer(result: ScanFindings | ReplicationFindings, adjustment: str = "") -> Answer:
    if result.interaction_p_value is None:
        return "Not tested.", "There is no pair of unlinked factors to test."
    evidence = f"p = {p_text(result.interaction_p_value)}{adjustment}, on {_scale(result.scale)}"
    found = [pair for pair in result.pairs if not pair.linked and pair.interacting != "no"]
    best = next((pair for pair in found if pair.interacting == result.interacting), None)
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
    return "the trait's own scale" if link == "identity" else f"the {link} scale"


def interaction_sentences(result: ScanFindings | ReplicationFindings, adjustment: str) -> list[str]:
    if result.interaction_p_value is None:
        return []
    scales = f"the {result.scale} scale"
    if result.additive_interaction_p_value is not None:
        scales += " and on the additive scale"
    tests = "a robust score test"
    if result.pairs and result.pairs[0].product_std_error is not None:
        tests = "score tests with saddlepoint tails"
    return [
        f"Pairs of unlinked factors were tested for interaction by {tests} against their "
        f"codominant main effects, on {scales}, {adjustment}."
    ]


def pair_table(title: str, pairs: list[Pair], scale: str, remark: str = "", summary_rows: int = 5) -> Exhibit:
    scales = {"": ""} if scale == "identity" else {"": scale, "additive_": "additive"}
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
    ]
    note = "p is adjusted for the search. The effect is the clearest difference of differences."
    note += " Its interval takes no account of the choice of pair."
    if summary_rows:
        summary_rows = len(scales) * max(
            summary_rows, min(20, sum(pair.interacting != "no" for pair in pairs))
        )
    return Exhibit(title, rows, f"{remark} {note}".strip(), summary_rows)


def _interval(low: float | None, high: float | None, digits: int = 3) -> str:
    return "" if low is None else f"{number(low, digits)} to {number(high, digits)}"
