"""What cannot be done with a vector of scores."""

from collections.abc import Sequence

import pandas as pd

from pyfut.cohort.options import CohortOptions
from pyfut.errors import ModelError, OptionError, listing
from pyfut.scoring.families.multinomial import has_classes


def check_vectors(
    traits: Sequence[pd.Series], options: CohortOptions, are_taken: bool, is_within_families: bool
) -> None:
    """`are_taken` says whether the method can explain unordered classes, and several traits jointly."""
    if len(traits) == 1 and not has_classes(traits[0], options.trait_family):
        return
    if options.given.get("target_by"):
        raise OptionError("`target_by` needs one score for each subject. Name its column in `environment`.")
    if is_within_families:
        raise OptionError(
            "Tests within families take one trait at a time, and no unordered classes. Leave out `joint`, "
            "code one class against the rest, or use `transmission=False`."
        )
    if are_taken:
        return
    if len(traits) > 1:
        raise OptionError(
            "Only `scan` and `gmdr` can test traits jointly. Use one of them, or leave out `joint`."
        )
    labels = [repr(str(label)) for label in traits[0].unique()]
    raise ModelError(
        f"The trait {traits[0].name!r} has {len(labels):,} values ({listing(labels)}), "
        "and only `scan` and `gmdr` take unordered classes. Use one of them, or code one class against the "
        "rest; leave missing values empty."
    )
