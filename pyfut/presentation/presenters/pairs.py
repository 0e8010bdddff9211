"""The tests of pairs, as a scan and a replication both give them."""

from pyfut.methods.replication.result import ReplicationFindings
from pyfut.methods.scan.result import ScanFindings
from pyfut.presentation.display import Exhibit
from pyfut.presentation.presenters.base import Answer
from pyfut.presentation.wording import is_significant, joined, number, p_text
from pyfut.results.records import Pair


def interaction_answer(result: ScanFindings | ReplicationFindings, adjustment: str = "") -> Answer:
    if result.interaction_p_value is None:
        return "Not tested.", "There is no pair of unlinked factors to test."
    evidence = f"p = {p_text(result.interaction_p_value)}{adjustment}"
    if result.scale != "identity":
        evidence += f", on the {result.scale} scale"
    best = next((pair for pair in result.pairs if not pair.linked), None)
    if is_significant(result.interaction_p_value):
        names = joined(best.factors if best and is_significant(best.p_value) else result.factors)
        answer, grounds = "Yes.", f"{names} together depart from the sum of their own effects ({evidence})."
        if best and best.changes_direction:
            grounds += " The effect of one changes direction with the other."
    else:
        answer, grounds = "No evidence.", f"No pair departs clearly from its main effects ({evidence})."
    additive = result.additive_interaction_p_value
    if additive is not None:
        grounds += f" On the trait's own scale, p = {p_text(additive)}."
        if is_significant(additive) != is_significant(result.interaction_p_value):
            answer = "It depends on the scale."
    return answer, grounds


def interaction_sentences(result: ScanFindings | ReplicationFindings) -> list[str]:
    if result.interaction_p_value is None:
        return []
    scales = f"the {result.scale} scale"
    if result.additive_interaction_p_value is not None:
        scales += " and on the additive scale"
    return [
        "Pairs of unlinked factors were tested for interaction by a robust score test against their "
        f"codominant main effects, on {scales}, with Bonferroni's adjustment."
    ]


def pair_table(title: str, pairs: list[Pair], scale: str, remark: str = "", summary_rows: int = 5) -> Exhibit:
    scales = {"": ""} if scale == "identity" else {"": scale, "additive_": "additive"}
    rows = [
        {
            "Pair": "" if prefix else " x ".join(pair.factors),
            "Scale": name,
            "p": p_text(pair[f"{prefix}p_value"]),
            "Effect": number(pair[f"{prefix}effect"]),
            "95% interval": _interval(pair[f"{prefix}ci_low"], pair[f"{prefix}ci_high"], 2),
            "Contrast": pair[f"{prefix}contrast"] or "",
        }
        for pair in pairs
        for prefix, name in scales.items()
    ]
    note = "p is adjusted for the number of pairs. The effect is the clearest difference of differences."
    note += " Its interval takes no account of the choice of pair."
    summary_rows *= len(scales)
    return Exhibit(title, rows, f"{remark} {note}".strip(), summary_rows)


def _interval(low: float | None, high: float | None, digits: int = 3) -> str:
    return "" if low is None else f"{number(low, digits)} to {number(high, digits)}"
