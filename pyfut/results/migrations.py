"""From each older saved format to the next. A step is never changed once its version is released."""

from typing import Any

from pyfut.results.base import FORMAT_VERSION

Saved = dict[str, Any]


def _from_1(saved: Saved) -> Saved:
    if "notes" not in saved:
        return saved
    # Version 1 had no codes. Its wording is frozen, and only this note serves beyond being shown.
    on_strata = "Scores are shuffled within"
    return saved | {
        "relatedness": "genomic control" if saved.get("relatedness_corrected") else "unknown",
        "n_subjects": saved["n_samples"],
        "random_effects": {},
        "heritability": None,
        "ancestry_axes": 0,
        "note_codes": ["strata" if note.startswith(on_strata) else "uncoded" for note in saved["notes"]],
    }


_STEPS = {1: _from_1}


def migrated(saved: Saved) -> Saved:
    for version in range(saved["format_version"], FORMAT_VERSION):
        saved = _STEPS[version](saved) | {"format_version": version + 1}
    return saved
