"""The options of `simulate_study` and `estimate_power`. Those left out take the named model's values."""

from collections.abc import Iterable, Sequence

from pyfut.cohort.options import NullModelOptions, Running, Seeded
from pyfut.files import PathLike
from pyfut.methods.gmdr.options import GMDROptions
from pyfut.options.declaration import Options, option, redeclared
from pyfut.options.kinds import FILE, SWITCH, Numbers, choice, real, several, whole
from pyfut.simulation.distributions import DISTRIBUTIONS
from pyfut.simulation.models import MODELS

METHODS = ("scan", "forward_u", "gmdr", "single_snp")
_SIZE = whole(2, 10_000_000)
_EFFECT = real(-1e6, 1e6)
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
    distribution: str | None = option(choice(DISTRIBUTIONS), ", ".join(DISTRIBUTIONS))
    baseline: float | None = option(real(), "the mean or prevalence without risk genotypes")
    separation: float | None = option(real(), "the gap between the groups of one of Lou's models")
    case_fraction: float | None = option(real(0, 1, ends=False), "sample this share of cases")
    covariate_effects: Numbers | None = option(
        several(_EFFECT, "NUMBERS", may_be_empty=True), "one effect for each covariate to add"
    )
    exposure: Numbers | None = option(
        several(real(0, 1, ends=False), "NUMBERS"), "the share exposed, or the share at each level"
    )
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


class SimulateOptions(Population, Seeded, section="study"):
    n_samples: int = option(_SIZE, "subjects", 1000)
    cohort: int = option(whole(1, 10**9), "another number gives new subjects from the same population", 1)
    out: PathLike | None = option(FILE, "a .csv table or a PLINK .bed to write")
    overwrite: bool = option(SWITCH, "let the new files replace existing ones", False)


class PowerOptions(Population, Running, section="study"):
    n_samples: int | Sequence[int] = option(
        several(_SIZE, "NUMBERS"), "the sample sizes to try", (500, 1000, 2000)
    )
    methods: str | Sequence[str] = option(
        several(choice(METHODS), "NAMES"),
        "those to compare; single_snp is the best trend test, permuted",
        METHODS,
    )
    replicates: int = option(whole(1, 10**7), "studies per sample size", 200)
    alpha: float = option(real(0, 1, ends=False), "the significance level", 0.05)
    family: str | None = redeclared(NullModelOptions, "family")
    orders: int | str | Iterable[int] | None = redeclared(GMDROptions, "orders")
