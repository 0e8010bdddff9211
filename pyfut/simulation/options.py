"""The options of `simulate_study` and `estimate_power`. Those left out take the named model's values."""

from collections.abc import Iterable, Sequence

from pyfut.cohort.options import NullModelOptions, Running, Seeded
from pyfut.files import PathLike
from pyfut.methods.gmdr.options import GMDROptions
from pyfut.options.declaration import Options, option, redeclared
from pyfut.options.kinds import FILE, SWITCH, Numbers, choice, real, several, whole
from pyfut.simulation.distributions import FAMILY_TRAITS, TRAITS
from pyfut.simulation.models import CODED, MODELS

METHODS = ("scan", "forward_u", "gmdr", "single_snp")
_SIZE = whole(2, 10_000_000)
_EFFECT = real(-1e6, 1e6)
_EFFECTS = several(_EFFECT, "NUMBERS")
_RATIO = real(1e-6, 1e6)
_RATIOS = several(_RATIO, "NUMBERS")
_SHARE = real(0, 1, ends=False)
_GROUP = whole(1, 5_000_000)
_FREQUENCIES = several(real(0.0001, 0.9999), "NUMBERS", may_be_empty=True)


class Named(Options, section="model", kw_only=False):
    model: str | None = option(choice(MODELS), "a named genetic model, or null; if none, multiplicative_1")


class Population(Named, section="model"):
    n_markers: int = option(whole(1, 10_000_000), "markers, causal ones included", 10)
    cells: Numbers | None = option(
        several(real(), "NUMBERS"),
        "your own means or penetrances, 3 per causal marker, the last running fastest",
    )
    cell_sds: Numbers | None = option(
        several(real(0), "NUMBERS"), "the noise's standard deviation, for all cells or for each"
    )
    frequencies: Numbers | None = option(_FREQUENCIES, "of the causal markers' counted alleles")
    noise_frequencies: Numbers | None = option(
        _FREQUENCIES, "the range of the other markers' allele frequencies"
    )
    distribution: str | None = option(choice(TRAITS), ", ".join(TRAITS))
    baseline: float | None = option(real(), "the mean or prevalence without risk genotypes")
    separation: float | None = option(real(), "the gap between the groups of one of Lou's models")
    case_fraction: float | None = option(_SHARE, "sample this share of cases")
    covariate_effects: Numbers | None = option(
        several(_EFFECT, "NUMBERS", may_be_empty=True), "one effect for each covariate to add"
    )
    exposure: Numbers | None = option(
        several(_SHARE, "NUMBERS"), "the share exposed, or the share at each level"
    )
    continuous_exposure: bool = option(SWITCH, "add a standard normal exposure", False)
    exposure_effect: float = option(_EFFECT, "the exposure's main effect, per level", 0.0)
    ld: float = option(real(0, 1), "the correlation between neighbouring markers, in blocks of up to 10", 0.0)
    untyped: bool = option(SWITCH, "leave the causal variants out", False)
    missing: float = option(real(0, 1), "the chance that a call is missing", 0.0)
    missing_in: str = option(
        choice(("all", "high_trait", "one_population")), "all, high_trait or one_population", "all"
    )
    fst: float = option(real(0, 0.9), "the differentiation between two populations", 0.0)
    population_effect: float = option(_EFFECT, "how much higher the trait is in the second population", 0.0)
    sibship_size: int = option(whole(1, 1_000), "full siblings per family", 1)
    family_sd: float = option(real(0, 1e6), "the standard deviation of an effect that siblings share", 0.0)
    parents: bool = option(SWITCH, "add both parents of each family to the `n_samples` children", False)
    affected_children: int = option(whole(0, 10), "recruit each family through so many affected children", 0)
    gene_size: int | None = option(whole(1, 1_000), "group the markers into genes of this many")
    causal_per_gene: int = option(whole(1, 1_000), "spread a gene's effects over this many markers", 1)

    odds_ratios: Numbers | None = option(_RATIOS, "one for each causal marker, in place of a model")
    hazard_ratios: Numbers | None = option(_RATIOS, "the same for a time to an event")
    effects: Numbers | None = option(_EFFECTS, "the same on the link scale, as for a normal trait's mean")
    coding: str | Sequence[str] | None = option(
        several(choice(CODED), "NAMES"), "additive (if none), dominant or recessive, for all or for each"
    )
    exposure_ratio: float | None = option(_RATIO, "the exposure's odds or hazard ratio, per level")
    interaction_ratio: Numbers | None = option(
        _RATIOS, "the odds or hazard ratio of the product of all the factors, or of each product"
    )
    interaction_effect: Numbers | None = option(_EFFECTS, "the same on the link scale")
    prevalence: float | None = option(_SHARE, "the share of cases in the population")

    family: str | None = option(choice(FAMILY_TRAITS), "cox, ordinal or multinomial: draw from that model")
    censored: float | None = option(real(0, 0.999), "the share of times that are censored; if none, 0.3")
    censoring_effect: float = option(
        real(-20, 20), "the first covariate's log hazard ratio for being censored", 0.0
    )
    time_step: float = option(real(0, 1e6), "round times up to multiples of this, which makes ties", 0.0)
    shares: Numbers | None = option(several(_SHARE, "NUMBERS"), "of the population in each grade or class")
    n_traits: int = option(whole(1, 1_000), "normal traits, named trait1, trait2... if several", 1)
    trait_correlation: float = option(real(-1, 1, ends=False), "between the noise of any two traits", 0.0)
    loadings: Numbers | None = option(
        _EFFECTS, "the multiple of the genetic effects in each trait, or in each class but the first"
    )


class SimulateOptions(Population, Seeded, section="study"):
    n_samples: int = option(_SIZE, "subjects", 1000)
    n_cases: int | None = option(_GROUP, "cases to sample, in place of `n_samples`")
    n_controls: int | None = option(_GROUP, "controls to sample; if none, as many as cases")
    cohort: int = option(whole(1, 10**9), "another number gives new subjects from the same population", 1)
    out: PathLike | None = option(FILE, "a .csv table, or a PLINK .bed or .ped, to write")
    overwrite: bool = option(SWITCH, "let the new files replace existing ones", False)


class PowerOptions(Population, Running, section="study"):
    n_samples: int | Sequence[int] = option(
        several(_SIZE, "NUMBERS"), "the sample sizes to try", (500, 1000, 2000)
    )
    n_cases: int | Sequence[int] | None = option(
        several(_GROUP, "NUMBERS"), "the numbers of cases to try, in place of `n_samples`"
    )
    n_controls: int | Sequence[int] | None = option(
        several(_GROUP, "NUMBERS"), "one number for all of those, or one for each; if none, as many as cases"
    )
    methods: str | Sequence[str] = option(
        several(choice(METHODS), "NAMES"),
        "those to compare; single_snp is the best trend test, permuted",
        METHODS,
    )
    replicates: int = option(whole(1, 10**7), "studies per sample size", 200)
    alpha: float = option(_SHARE, "the significance level", 0.05)
    alpha_for: str | None = option(
        choice(("search", "test")),
        "search or test; if none, each test for an alpha below 0.001 that the permutations cannot reach",
    )
    transmission: bool = option(SWITCH, "test within sibships, as families with parents always are", False)
    family: str | None = redeclared(NullModelOptions, "family")
    orders: int | str | Iterable[int] | None = redeclared(
        GMDROptions, "orders", help="GMDR's model sizes; with 3 among them, scan tests triples"
    )
