"""The checked description of a simulated study."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from pyfut.errors import OptionError, counted
from pyfut.options.kinds import real
from pyfut.simulation.distributions import DISTRIBUTIONS
from pyfut.simulation.models import MODELS, GeneticModel
from pyfut.simulation.options import SimulateOptions

DEFAULT_MODEL = "multiplicative_1"


@dataclass(frozen=True, eq=False)
class Scenario:
    """All but the random draws. `means` and `sds` have an axis per causal marker, then the exposure's."""

    model: str
    n_samples: int
    n_markers: int
    distribution: str
    means: np.ndarray
    sds: np.ndarray | None
    frequencies: np.ndarray
    noise_frequencies: tuple[float, float]
    exposure: np.ndarray | None
    exposure_effect: float
    covariate_effects: np.ndarray
    covariate_sd: float | None
    case_fraction: float | None
    ld: float
    untyped: bool
    missing: float
    missing_in: str
    fst: float
    population_effect: float
    sibship_size: int
    family_sd: float

    @property
    def order(self) -> int:
        return len(self.frequencies)

    @property
    def n_loci(self) -> int:
        return self.n_markers + self.order * self.untyped

    @property
    def fewest_blocks(self) -> int:
        """One block of LD for each causal locus, and always an unlinked pair of markers."""
        return max(self.order, 2)

    @property
    def has_populations(self) -> bool:
        return bool(self.fst or self.population_effect)


def check_scenario(options: SimulateOptions) -> Scenario:
    """Fill the options that were left out from the named model, and check that they fit together."""
    name, model = _model(options)
    chosen: dict[str, Any] = {field.name: getattr(options, field.name, None) for field in fields(Scenario)}
    chosen |= {key: value for key, value in vars(model).items() if key in chosen and chosen[key] is None}
    exposure = _exposure(options.exposure)
    if name == "custom":
        means = _table("cells", options.cells, exposure)
    else:
        means = _named_means(model, chosen["distribution"], options)
        if exposure is not None:
            means = np.repeat(means[..., None], len(exposure), axis=-1)
    if chosen["distribution"] != "binary":
        chosen["case_fraction"] = options.case_fraction
    chosen |= {
        "model": name,
        "means": means,
        "sds": _sds(options.cell_sds, means.shape),
        "frequencies": _frequencies(chosen["frequencies"], means.ndim - (exposure is not None)),
        "noise_frequencies": _frequency_range(chosen["noise_frequencies"]),
        "exposure": exposure,
        "covariate_effects": np.ravel(chosen["covariate_effects"]).astype(float),
    }
    _refuse_conflicts(scenario := Scenario(**chosen))
    return scenario


def _model(options: SimulateOptions) -> tuple[str, GeneticModel]:
    if options.cells is None:
        name = options.model or DEFAULT_MODEL
        return name, MODELS[name]
    for option in ("model", "baseline", "separation"):
        if option in options.given:
            raise OptionError(f"`cells` already sets every mean. Leave out `{option}` or `cells`.")
    return "custom", GeneticModel(np.array(1.0), ())


def _named_means(model: GeneticModel, distribution: str, options: SimulateOptions) -> np.ndarray:
    trait = DISTRIBUTIONS[distribution]
    if options.baseline is not None:
        baseline = real(trait.lowest, trait.highest, ends=False).check("baseline", options.baseline)
    elif model.baseline is not None and distribution == model.distribution:
        baseline = model.baseline
    else:
        baseline = trait.baseline
    if model.separation is not None:
        separation = model.separation if options.separation is None else options.separation
        return trait.shift(baseline, separation * model.pattern)
    if options.separation is not None:
        takers = ", ".join(name for name, other in MODELS.items() if other.separation is not None)
        raise OptionError(f"`separation` applies only to {takers}. For other effect sizes give `cells`.")
    if baseline == 0 and model.pattern.ndim:
        raise OptionError("This model's effects multiply `baseline`, so 0 would erase them. Give another.")
    return np.asarray(baseline * model.pattern)


def _exposure(value: Any) -> np.ndarray | None:
    if value is None:
        return None
    shares = np.ravel(value)
    if len(shares) == 1:
        return np.array([1 - shares[0], shares[0]])
    if abs(shares.sum() - 1) > 0.011:
        raise OptionError(f"The shares in `exposure` add up to {shares.sum():g}. They must add up to 1.")
    return shares / shares.sum()


def _table(option: str, value: Any, exposure: np.ndarray | None) -> np.ndarray:
    table = np.array(value)
    last = () if exposure is None else (len(exposure),)
    order = round(np.log(max(table.size / np.prod(last), 1)) / np.log(3))
    shape = (3,) * order + last
    if table.size != np.prod(shape) or (table.ndim > 1 and table.shape != shape):
        rule = (
            "For a table with an exposure, give `exposure` too."
            if exposure is None
            else f"Its last axis holds the {len(exposure)} levels of `exposure`."
        )
        found = " x ".join(map(str, table.shape))
        raise OptionError(f"`{option}` needs 3 entries per marker (3, 9, 27... in all), not {found}. {rule}")
    return table.reshape(shape)


def _sds(value: Any, shape: tuple[int, ...]) -> np.ndarray | None:
    if value is None:
        return None
    sds = np.array(value)
    if sds.size == 1:
        return np.full(shape, sds.item())
    if sds.size != np.prod(shape) or (sds.ndim > 1 and sds.shape != shape):
        raise OptionError(
            f"`cell_sds` needs one number, or {np.prod(shape):g} laid out as the cell means are."
        )
    return sds.reshape(shape)


def _frequencies(value: Any, order: int) -> np.ndarray:
    frequencies = np.ravel(value)
    if not len(frequencies):
        return np.full(order, 0.5)
    if not order:
        raise OptionError(
            "The model has no causal marker for `frequencies`. Give `noise_frequencies` instead."
        )
    if len(frequencies) not in (1, order):
        raise OptionError(
            f"The model has {counted(order, 'causal marker')}, but `frequencies` holds {len(frequencies)}. "
            "Give one for each, or one for all."
        )
    return np.resize(frequencies, order)


def _frequency_range(value: Any) -> tuple[float, float]:
    ends = np.array(value)
    if ends.size not in (1, 2):
        raise OptionError("`noise_frequencies` must be one frequency, or the two ends of a range.")
    return ends.min(), ends.max()


def _refuse_conflicts(scenario: Scenario) -> None:
    trait = DISTRIBUTIONS[scenario.distribution]
    outside = scenario.means[(scenario.means < trait.lowest) | (scenario.means > trait.highest)]
    if outside.size:
        raise OptionError(
            f'A cell has mean {outside[0]:g}, but `distribution="{scenario.distribution}"` needs means from '
            f"{trait.lowest:g} to {trait.highest:g}. Change `cells` or `baseline`."
        )
    sampled = scenario.case_fraction is not None
    conflicts = {
        f"The model has {scenario.order} causal markers. Raise `n_markers` to at least that.": (
            scenario.order > scenario.n_loci
        ),
        f"`ld` needs {scenario.fewest_blocks} blocks of 2 or more markers. Raise `n_markers`.": (
            scenario.ld and scenario.n_loci < 2 * scenario.fewest_blocks
        ),
        '`case_fraction` needs `distribution="binary"`.': sampled and scenario.distribution != "binary",
        "Cases and controls are sampled as unrelated people, so `sibship_size` needs a design without "
        "`case_fraction`.": sampled and scenario.sibship_size > 1,
        "`cell_sds` needs a normal or skewed trait: the others' spread follows from their mean.": (
            scenario.sds is not None and not trait.is_continuous
        ),
        "`family_sd` needs families. Give `sibship_size` too.": scenario.family_sd
        and scenario.sibship_size == 1,
        "`exposure_effect` needs `exposure` too.": scenario.exposure_effect and scenario.exposure is None,
        '`missing_in="one_population"` needs two populations. Give `fst` or `population_effect` too.': (
            scenario.missing_in == "one_population" and not scenario.has_populations
        ),
    }
    for message, applies in conflicts.items():
        if applies:
            raise OptionError(message)
