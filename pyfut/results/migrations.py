"""From each older saved format to the next. A step is never changed once its version is released."""

from typing import Any

from pyfut.results.base import FORMAT_VERSION

Saved = dict[str, Any]


def _from_1(saved: Saved) -> Saved:
    if "notes" not in saved:
        return saved
    # Version 1 had no codes. Its wording is frozen, and only this note serves beyond being shown.
    on_strata = "Scores are shuffled within"
    saved = saved | {
        "note_codes": ["strata" if note.startswith(on_strata) else "uncoded" for note in saved["notes"]],
        "relatedness": "genomic control" if saved.get("relatedness_corrected") else "unknown",
        "n_subjects": saved["n_samples"],
        "random_effects": {},
        "heritability": None,
        "ancestry_axes": 0,
    }
    for name in saved.keys() & {"pairs", "linked_pairs"}:
        saved[name] = [_pair_from_1(pair, saved) for pair in saved[name]]
    if "pairs" in saved:
        saved["interacting"] = _verdict(saved["interaction_p_value"], saved["additive_interaction_p_value"])
    return saved | ({"loci": [], "terms": []} if saved["method"] == "scan" else {})


def _pair_from_1(pair: Saved, saved: Saved) -> Saved:
    details = {
        factor["name"]: factor for factor in (*saved["factor_details"], *saved.get("pair_details", ()))
    }
    places = {"chromosomes": "chromosome", "base_pairs": "base_pairs", "centimorgans": "centimorgans"}
    unknown = ("additive_on", "product", "product_std_error", "std_error", "additive_std_error")
    return (
        pair
        | dict.fromkeys(unknown)
        | {
            **{name: [details[factor][key] for factor in pair["factors"]] for name, key in places.items()},
            "interacting": _verdict(pair["p_value"], pair["additive_p_value"]),
            "test": "cells",
            "weights": [],
        }
    )


def _verdict(*p_values: float | None) -> str:
    """Version 1 judged by the link scale and the additive one."""
    answers = {p_value <= 0.05 for p_value in p_values if p_value is not None}
    return "scale-dependent" if len(answers) > 1 else "yes" if True in answers else "no"


_STEPS = {1: _from_1}


def migrated(saved: Saved) -> Saved:
    for version in range(saved["format_version"], FORMAT_VERSION):
        saved = _STEPS[version](saved) | {"format_version": version + 1}
    return saved
