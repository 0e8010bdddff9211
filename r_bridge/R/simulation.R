#' Simulate a study
#'
#' Draws subjects from a known genetic model. The trait is the column `trait`, and the markers are `snp1`,
#' `snp2` and so on. Options left out take the model's own values.
#'
#' @param model A model's name, such as `"multiplicative_1"` (the default). An unknown name gives the list.
#' @param ... Further options, by name; see the section below.
#' @param n_samples,n_markers The numbers of subjects and of markers, causal ones included.
#' @param seed Sets the population and its subjects. R's own random state is neither used nor changed.
#' @param cohort Another number gives new subjects from the same population.
#' @param cells Your own means or penetrances: a matrix or array with one dimension (0, 1 and 2 copies) for
#'   each causal marker, and then one for the exposure.
#' @param distribution `"normal"`, `"skewed"`, `"poisson"`, `"negbin"`, `"zip"`, `"ordinal"`, `"binary"`,
#'   `"cigarettes"`, `"ftnd"`, `"survival"`, `"grades"` or `"classes"`.
#' @param out A `.csv` table, or a PLINK `.bed` or `.ped`, to write.
#'
#' @section Further options:
#' * `odds_ratios`, `hazard_ratios` or `effects`: one per causal marker, in place of a model. With them go
#'   `coding`, and `interaction_ratio` or `interaction_effect` for the product of the factors.
#' * `prevalence`, `n_cases`, `n_controls`: the share of cases in the population, and the numbers to sample.
#' * `frequencies`, `noise_frequencies`: of the causal alleles, and the range of the others.
#' * `baseline`, `separation`, `cell_sds`, `case_fraction`: the trait's level, effect, noise and sampling.
#' * `covariate_effects`, `exposure`, `continuous_exposure`, `exposure_effect`, `exposure_ratio`:
#'   add covariates and an exposure.
#' * `ld`, `untyped`: correlate neighbouring markers, and leave the causal variants out.
#' * `missing`, `missing_in`: the chance of a missing call, and in whom.
#' * `fst`, `population_effect`, `sibship_size`, `family_sd`: two populations, and families.
#' * `parents`, `affected_children`: add the parents to the `n_samples` children, and recruit through cases.
#' * `family`: `"cox"`, with `censored`, `censoring_effect` and `time_step`; or `"ordinal"` or
#'   `"multinomial"`, with `shares`.
#' * `n_traits`, `trait_correlation`, `loadings`: several traits, and the genetic effect by trait or class.
#' * `gene_size`, `causal_per_gene`: genes, which `split(study$markers, study$genes)` gives as sets.
#' * `overwrite`: let `out` replace existing files.
#'
#' @return A study, as from [read_study()], that also holds the truth: `model`, `causal_markers`, `traits`,
#'   `covariates`, `environment`, `genes` and `causal_sets`.
#' @examples
#' study <- simulate_study(cells = diag(3), n_samples = 300)
#' study$causal_markers
#' head(as.data.frame(study))
#' @export
simulate_study <- function(model = NULL, ..., n_samples = 1000, n_markers = 10, seed = 0, cohort = 1,
                           cells = NULL, distribution = NULL, out = NULL) {
  arguments <- own_arguments(...)
  if (missing(n_samples)) arguments$n_samples <- NULL
  new_study("simulate_study", arguments, repeatable = arguments[!names(arguments) %in% c("out", "overwrite")])
}

#' Estimate power by simulation
#'
#' Simulates studies of each size, and analyses each with every method.
#'
#' @inheritParams simulate_study
#' @param ... Other options of [simulate_study()]; and `family`, `orders`, `transmission`, `threads` and
#'   `checkpoint`, as in [gmdr()]. `n_cases` may hold several numbers to try, in place of `n_samples`.
#' @param n_samples The sample sizes to try.
#' @param methods Any of `"scan"`, `"forward_u"`, `"gmdr"` and `"single_snp"`; by default all that take the
#'   trait.
#' @param replicates The number of studies for each size.
#' @param alpha The significance level.
#' @param alpha_for `"search"` if `alpha` is for all the markers together, or `"test"` if for each test of the
#'   causal factors. The latter is the default for a level below 0.001 that the permutations cannot reach.
#' @param permutations For each test, which ends early once it cannot be significant.
#' @return A [result][pyfut_result] whose `estimates` hold the power, with a 95% Monte Carlo interval, for
#'   each method and size.
#' @examples
#' power <- estimate_power(n_samples = c(100, 300), methods = "forward_u", replicates = 10, permutations = 99)
#' as.data.frame(power)
#' estimate_power(odds_ratios = 1.5, n_cases = 1000, alpha = 5e-8, methods = "single_snp", replicates = 10)
#' @export
estimate_power <- function(model = NULL, ..., n_samples = c(500, 1000, 2000),
                           methods = c("scan", "forward_u", "gmdr", "single_snp"), replicates = 200,
                           alpha = 0.05, alpha_for = NULL, permutations = 999, seed = 0) {
  left_out <- c("n_samples", "methods")[c(missing(n_samples), missing(methods))]
  methods[methods == "scan_loci"] <- "scan"
  arguments <- own_arguments(...)
  new_result(ask("estimate_power", arguments[!names(arguments) %in% left_out]))
}
