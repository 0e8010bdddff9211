"""The checked description of a simulated study."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from pyfut.errors import OptionError, counted
from pyfut.options.kinds import real
from pyfut.simulation.distributions import FAMILY_TRAITS, Distribution, scale_of
from pyfut.simulation.models import MODELS, GeneticModel
from pyfut.simulation.options import SimulateOptions
from pyfut.simulation.stated import STATED, codings, link_scale, stated_model

DEFAULT_MODEL = "multiplicative_1"
DEFAULT_PREVALENCE, DEFAULT_CENSORED = 0.1, 0.3
DEFAULT_SHARES = {"grades": (0.4, 0.3, 0.2, 0.1), "classes": (0.5, 0.3, 0.2)}
_EXPOSURE_QUANTILES = 1_000


@dataclass(frozen=True, eq=False)
class Scenario:
    """All but the random draws. `means` and `sds` have an axis per causal marker, then the exposure's.

    Attributes:
        n_samples: Without any parents.
        exposure, exposure_values: The share of subjects at each level, and its value.
        loadings: One for each trait, or for each class but the first.
    """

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
    parents: bool
    affected_children: int
    gene_size: int | None
    causal_per_gene: int
    continuous_exposure: bool
    exposure_values: np.ndarray
    coding: tuple[str, ...]
    is_three_way: bool
    prevalence: float | None
    censored: float
    censoring_effect: float
    time_step: float
    shares: np.ndarray
    n_traits: int
    trait_correlation: float
    loadings: np.ndarray

    @property
    def scale(self) -> Distribution:
        return scale_of(self.distribution)

    @property
    def traits(self) -> list[str]:
        return numbered("trait", self.n_traits)

    @property
    def has_families(self) -> bool:
        return self.sibship_size > 1 or self.parents

    @property
    def order(self) -> int:
        return len(self.frequencies)

    @property
    def n_loci(self) -> int:
        return self.n_markers + self.order * self.causal_per_gene * self.untyped

    @property
    def fewest_blocks(self) -> int:
        """One block of LD for each causal locus, and always an unlinked pair of markers."""
        return max(self.order, 2)

    @property
    def has_populations(self) -> bool:
        return bool(self.fst or self.population_effect)


def numbered(name: str, count: int) -> list[str]:
    return [name] if count == 1 else [f"{name}{number + 1}" for number in range(count)]


def check_scenario(options: SimulateOptions) -> Scenario:
    """Fill the options that were left out from the named model, and check that they fit together."""
    exposure, exposure_values = _exposure(options)
    name, model = _model(options, exposure_values)
    chosen: dict[str, Any] = {field.name: getattr(options, field.name, None) for field in fields(Scenario)}
    chosen |= {key: value for key, value in vars(model).items() if key in chosen and chosen[key] is None}
    distribution = _distribution(options, model)
    prevalence = options.prevalence
    if name == "odds_ratios" and distribution == "binary" and options.baseline is None:
        prevalence = prevalence or DEFAULT_PREVALENCE
    if name == "custom":
        means = _table("cells", options.cells, exposure)
    else:
        means = _named_means(model, distribution, options, prevalence)
        if exposure is not None and name not in STATED:
            means = np.repeat(means[..., None], len(exposure), axis=-1)
    order = means.ndim - (exposure is not None)
    shares = _shares("shares", options.shares or DEFAULT_SHARES.get(distribution, 1.0))
    chosen |= {
        "model": name,
        "distribution": distribution,
        "means": means,
        "sds": _sds(options.cell_sds, means.shape),
        "frequencies": _frequencies(chosen["frequencies"], order),
        "noise_frequencies": _frequency_range(chosen["noise_frequencies"]),
        "exposure": exposure,
        "exposure_values": exposure_values,
        "exposure_effect": float(link_scale(options, "exposure").sum()),
        "covariate_effects": np.ravel(chosen["covariate_effects"]).astype(float),
        "coding": codings(options, order),
        "prevalence": prevalence,
        "censored": DEFAULT_CENSORED if options.censored is None else options.censored,
        "shares": shares,
        "loadings": _loadings(options, len(shares) - 1 if distribution == "classes" else options.n_traits),
    }
    if distribution != "binary" or options.affected_children:
        chosen["case_fraction"] = options.case_fraction
    scenario = Scenario(**chosen | _cases_and_controls(options))
    _refuse_misplaced(options, distribution)
    _refuse_conflicts(scenario)
    return scenario


def _model(options: SimulateOptions, exposure_values: np.ndarray) -> tuple[str, GeneticModel]:
    ways = [way for way in ("model", "cells", *STATED) if way in options.given]
    if len(ways) > 1:
        raise OptionError(f"`{ways[1]}` already sets every effect. Leave out `{ways[0]}` or `{ways[1]}`.")
    if ways and ways[0] in STATED:
        return ways[0], stated_model(ways[0], options, exposure_values)
    for option in sorted(options.given.keys() & {"coding", "interaction_ratio", "interaction_effect"}):
        raise OptionError(f"`{option}` needs each marker's own `odds_ratios`, `hazard_ratios` or `effects`.")
    if options.cells is None:
        name = options.model or DEFAULT_MODEL
        return name, MODELS[name]
    for option in ("baseline", "separation", "prevalence", "continuous_exposure"):
        if option in options.given and getattr(options, option) is not False:
            raise OptionError(f"`cells` already sets every mean. Leave out `{option}` or `cells`.")
    return "custom", GeneticModel(np.array(1.0), ())


def _distribution(options: SimulateOptions, model: GeneticModel) -> str:
    if options.distribution:
        return options.distribution
    # A bounded score of Li's is already ordinal, and stays what the paper had.
    if options.family and not (options.family == "ordinal" and model.distribution == "ftnd"):
        return FAMILY_TRAITS[options.family]
    asks_for_cases = options.prevalence or options.n_cases or options.affected_children
    return "binary" if asks_for_cases and model.distribution == "normal" else model.distribution


def _cases_and_controls(options: SimulateOptions) -> dict[str, Any]:
    if options.n_cases is None:
        if options.n_controls is not None:
            raise OptionError("`n_controls` needs `n_cases` too.")
        return {}
    for option in sorted(options.given.keys() & {"n_samples", "case_fraction"}):
        raise OptionError(f"`n_cases` and `n_controls` set the sample. Leave out `{option}`.")
    total = options.n_cases + (options.n_controls or options.n_cases)
    return {"n_samples": total, "case_fraction": options.n_cases / total}


def _loadings(options: SimulateOptions, count: int) -> np.ndarray:
    loadings = np.ones(count) if options.loadings is None else np.array(options.loadings).ravel()
    if len(loadings) != count:
        raise OptionError(
            f"`loadings` needs {counted(count, 'number')}: one for each trait, or each class but the first."
        )
    return loadings


def _named_means(
    model: GeneticModel, distribution: str, options: SimulateOptions, prevalence: float | None
) -> np.ndarray:
    trait = scale_of(distribution)
    if options.baseline is not None and prevalence:
        raise OptionError("`prevalence` sets the `baseline`. Leave out one of them.")
    if options.baseline is not None:
        baseline = real(trait.lowest, trait.highest, ends=False).check("baseline", options.baseline)
    elif prevalence:
        baseline = prevalence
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


def _exposure(options: SimulateOptions) -> tuple[np.ndarray | None, np.ndarray]:
    """The share at each level, and its value. A continuous exposure's levels are many quantiles."""
    if options.continuous_exposure:
        from scipy.special import ndtri

        if options.exposure is not None:
            raise OptionError("Give `exposure` or `continuous_exposure`, not both.")
        values = ndtri((np.arange(_EXPOSURE_QUANTILES) + 0.5) / _EXPOSURE_QUANTILES)
        return np.full(len(values), 1 / len(values)), values / values.std()
    if options.exposure is None:
        return None, np.empty(0)
    given = np.array(options.exposure).ravel()
    shares = np.array([1 - given[0], given[0]]) if len(given) == 1 else _shares("exposure", given)
    return shares, np.arange(len(shares), dtype=float)


def _shares(option: str, value: Any) -> np.ndarray:
    shares = np.ravel(value)
    if abs(shares.sum() - 1) > 0.011:
        raise OptionError(f"The shares in `{option}` add up to {shares.sum():g}. They must add up to 1.")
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


def _refuse_misplaced(options: SimulateOptions, distribution: str) -> None:
    """Options that the trait would ignore."""
    takers = {
        ("binary",): ("prevalence", "n_cases", "case_fraction", "affected_children"),
        ("binary", "grades", "classes"): ("odds_ratios",),
        ("binary", "grades", "classes", "survival"): ("exposure_ratio",),
        ("survival",): ("hazard_ratios", "censored", "censoring_effect", "time_step"),
        ("grades", "classes"): ("shares",),
        ("normal",): ("n_traits", "trait_correlation"),
        ("normal", "classes"): ("loadings",),
    }
    for traits, names in takers.items():
        for name in names:
            if distribution not in traits and getattr(options, name) != options.declared[name].default:
                wanted = " or ".join(f'`distribution="{trait}"`' for trait in traits)
                raise OptionError(f"`{name}` needs {wanted}, and the trait is {distribution}.")
    if options.family == "cox" and distribution != "survival":
        raise OptionError('`family="cox"` needs times to an event. Leave out `distribution`.')


def _refuse_conflicts(scenario: Scenario) -> None:
    trait = scenario.scale
    outside = scenario.means[(scenario.means < trait.lowest) | (scenario.means > trait.highest)]
    if outside.size:
        raise OptionError(
            f'A cell has mean {outside[0]:g}, but `distribution="{scenario.distribution}"` needs means from '
            f"{trait.lowest:g} to {trait.highest:g}. Change `cells` or `baseline`."
        )
    sampled = scenario.case_fraction is not None
    n_in_genes = scenario.fewest_blocks * (scenario.gene_size or 0)
    conflicts = {
        f"The model has {scenario.order} causal markers. Raise `n_markers` to at least that.": (
            scenario.order > scenario.n_loci
        ),
        f"`ld` needs {scenario.fewest_blocks} blocks of 2 or more markers. Raise `n_markers`.": (
            scenario.ld and scenario.n_loci < 2 * scenario.fewest_blocks
        ),
        "Cases and controls are sampled as unrelated people, so families need a design without "
        "`case_fraction` or `n_cases`. Recruit them by `affected_children`.": sampled
        and scenario.has_families,
        "`cell_sds` needs a normal or skewed trait: the others' spread follows from their mean.": (
            scenario.sds is not None and scenario.distribution not in ("normal", "skewed")
        ),
        "`family_sd` needs families. Give `sibship_size` too.": scenario.family_sd
        and not scenario.has_families,
        "`affected_children` needs families with so many children. Give `parents` or `sibship_size`.": (
            scenario.affected_children > scenario.sibship_size * scenario.has_families
        ),
        f"Families are recruited whole, so `n_samples` must be a multiple of {scenario.sibship_size}.": (
            scenario.affected_children and scenario.n_samples % scenario.sibship_size
        ),
        f"{scenario.fewest_blocks} genes need {n_in_genes:,} markers. Raise `n_markers`.": n_in_genes
        > scenario.n_loci,
        "`causal_per_gene` needs genes of at least as many markers, and twice that if they are `untyped`. "
        "Raise `gene_size`.": (scenario.gene_size or scenario.causal_per_gene > 1)
        and scenario.causal_per_gene * (1 + scenario.untyped) > (scenario.gene_size or 1),
        "`cell_sds` needs one causal marker for each axis. Leave it out, or `causal_per_gene`.": (
            scenario.sds is not None and scenario.causal_per_gene > 1
        ),
        "`shares` needs two or more grades or classes.": (
            scenario.distribution in DEFAULT_SHARES and len(scenario.shares) < 2
        ),
        "`censoring_effect` needs a covariate. Give `covariate_effects`, which may be 0.": (
            scenario.censoring_effect and not len(scenario.covariate_effects)
        ),
        "`trait_correlation` needs several traits. Give `n_traits` too.": (
            scenario.trait_correlation and scenario.n_traits == 1
        ),
        f"{scenario.n_traits} traits cannot all be so negatively correlated. Raise `trait_correlation`.": (
            scenario.trait_correlation * (scenario.n_traits - 1) <= -1
        ),
        "`exposure_effect` or `exposure_ratio` needs `exposure` too.": (
            scenario.exposure_effect and scenario.exposure is None
        ),
        '`missing_in="one_population"` needs two populations. Give `fst` or `population_effect` too.': (
            scenario.missing_in == "one_population" and not scenario.has_populations
        ),
    }
    for message, applies in conflicts.items():
        if applies:
            raise OptionError(message)
