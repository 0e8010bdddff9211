"""The null model of whatever is to be explained: one trait, its classes, or several traits at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyfut.errors import LimitError, counted
from pyfut.notices import Note
from pyfut.scoring.families.continuous import Gaussian
from pyfut.scoring.families.multinomial import has_classes
from pyfut.scoring.joint.classes import ClassModel, fit_classes
from pyfut.scoring.joint.model import JointNull
from pyfut.scoring.null_model import NullModel, fit_null

MOST_COMPONENTS = 40
_SUBJECTS_PER_COMPONENT = 10


def fit_traits(
    traits: Sequence[pd.Series], covariates: pd.DataFrame, tames: bool, **settings: Any
) -> NullModel:
    """`settings` are those of `fit_null`. With `tames`, gross outliers are pulled in."""

    def fit(trait: pd.Series) -> NullModel:
        if settings["event"] is None and has_classes(trait, settings["family"]):
            return fit_classes(trait, covariates, settings["engine"], settings["rank_normal"])
        null = fit_null(trait, covariates, **settings)
        return null.tamed() if tames else null

    sources = {str(trait.name): fit(trait) for trait in traits}
    first, *others = sources.values()
    if not others and not isinstance(first, ClassModel):
        return first
    size = sum(len(one.labels) - 1 if isinstance(one, ClassModel) else 1 for one in sources.values())
    if size > (most := min(MOST_COMPONENTS, max(2, len(first.strata) // _SUBJECTS_PER_COMPONENT))):
        raise LimitError(
            f"The traits or classes give each subject {size} scores, and {len(first.strata):,} subjects "
            f"allow {most}. Use fewer, or analyse each trait on its own."
        )
    family = first.family if len({one.family.name for one in sources.values()}) == 1 else Gaussian()
    nothing = np.empty(0)
    null = JointNull(family, nothing, nothing, first.base, None, [], first.strata, sources=sources)
    null = null.of_sources(sources)
    null.notes.extend(_notes(sources, size - len(null.parts)) if others else first.notes)
    return null


def _notes(sources: dict[str, NullModel], n_redundant: int) -> list[Note]:
    first, *others = sources.values()
    notes = [note for note in first.notes if all(note in other.notes for other in others)]
    shared = set(notes)
    for name, source in sources.items():
        own = (note for note in source.notes if note not in shared)
        notes += [note if repr(name) in note else Note(f"{name}: {note}", note.code) for note in own]
    notes.append(Note("The traits were tested jointly, in the subjects who have all of them.", "joint"))
    if n_redundant:
        text = f"Some traits follow from the others, which saves the tests {counted(n_redundant, 'score')}."
        notes.append(Note(text, "redundant-traits"))
    return notes
