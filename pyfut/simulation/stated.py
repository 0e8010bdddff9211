"""A model from the odds ratios, hazard ratios or effects of its terms, as a planner states them."""

from functools import reduce
from itertools import combinations

import numpy as np

from pyfut.errors import OptionError, counted
from pyfut.simulation.models import CODED, GeneticModel
from pyfut.simulation.options import Population

STATED = {"odds_ratios": "binary", "hazard_ratios": "survival", "effects": "normal"}
"""The options that state the markers' own effects, each with the trait that it implies."""
MOST_MARKERS = 8


def stated_model(way: str, options: Population, exposure_values: np.ndarray) -> GeneticModel:
    """Its pattern has an axis for any exposure too, whose own effect is added later as a covariate's is."""
    own = np.ravel(getattr(options, way))
    if len(own) > MOST_MARKERS:
        raise OptionError(
            f"`{way}` holds {len(own)} numbers. Give one for each of up to {MOST_MARKERS} markers."
        )
    if options.separation is not None:
        raise OptionError(f"`{way}` already sets every effect. Leave out `separation`.")
    for term in ("exposure", "interaction"):
        if way == "effects" and f"{term}_ratio" in options.given:
            raise OptionError(f"With `effects`, give `{term}_effect` in place of `{term}_ratio`.")
    values = [np.array(CODED[coding], float) for coding in codings(options, len(own))]
    if len(exposure_values):
        values.append(exposure_values)
    axes = np.meshgrid(*values, indexing="ij")
    terms: dict[tuple[int, ...], float]
    terms = {(place,): effect for place, effect in enumerate(own if way == "effects" else np.log(own))}
    terms |= _products(link_scale(options, "interaction"), len(axes))
    pattern = sum(effect * reduce(np.multiply, [axes[at] for at in term]) for term, effect in terms.items())
    return GeneticModel(
        np.asarray(pattern),
        (),
        STATED[way],
        separation=1.0,
        is_three_way=any(len(term) == 3 and effect for term, effect in terms.items()),
    )


def codings(options: Population, n_markers: int) -> tuple[str, ...]:
    given = np.ravel(options.coding or "additive").tolist()
    if len(given) not in (1, n_markers):
        raise OptionError(
            f"The model has {counted(n_markers, 'causal marker')}, but `coding` holds {len(given)}. "
            "Give one for each, or one for all."
        )
    return tuple(given * n_markers)[:n_markers]


def link_scale(options: Population, term: str) -> np.ndarray:
    """The effects of the "exposure" or of the "interaction", whether given as such or as ratios."""
    ratios, effects = getattr(options, f"{term}_ratio"), getattr(options, f"{term}_effect")
    if ratios is None:
        return np.ravel([] if effects is None else effects)
    if effects:
        raise OptionError(f"Give `{term}_ratio` or `{term}_effect`, not both.")
    return np.log(np.ravel(ratios))


def _products(effects: np.ndarray, n_factors: int) -> dict[tuple[int, ...], float]:
    """One effect is that of all the factors' product. More are those of each pair, each triple and so on."""
    terms = [term for size in range(2, n_factors + 1) for term in combinations(range(n_factors), size)]
    if len(effects) and not terms:
        raise OptionError("An interaction needs two factors. State a second marker, or give `exposure`.")
    if len(effects) not in (0, 1, len(terms)):
        raise OptionError(
            f"The interaction of {n_factors} factors takes one number for their product, or one for each "
            f"of their {counted(len(terms), 'product')}, not {len(effects)}."
        )
    return dict(zip(terms[len(terms) - len(effects) :], effects.tolist(), strict=True))
