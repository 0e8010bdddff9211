#' Check the quality of genotypes
#'
#' Call rates, allele frequencies, an exact test of Hardy-Weinberg equilibrium, Mendelian errors,
#' heterozygosity, duplicates and close relatives. Unlike other results, this one names subjects.
#'
#' @inheritParams forward_u
#' @param data As in [forward_u()], without a formula.
#' @param trait Case status, so that equilibrium is tested in controls: a column name, or values.
#' @param ... `threads`, and the options of [read_study()].
#' @param min_call_rate Markers and subjects with a lower one are flagged.
#' @param min_p_value Markers with a lower one, for equilibrium or for missing calls by status, are flagged.
#' @param skip_relatives Do not look for duplicates and close relatives.
#' @return A [result][pyfut_result] with the tables `markers`, `subjects` and `relatives`.
#'   `failed_markers` and `failed_subjects` suit the options `exclude` and `exclude_subjects`.
#' @examples
#' checked <- qc(simulate_study(missing = 0.04))
#' checked
#' checked$failed_markers
#' @export
qc <- function(data = NULL, trait = NULL, ..., markers = NULL, min_call_rate = 0.95, min_p_value = 1e-4,
               skip_relatives = FALSE) {
  analyse("qc", own_arguments(...))
}

#' Effects of given factors
#'
#' Each cell's observed counts and its effect against a reference, the product terms, each factor's effect
#' within the others' levels, and interaction on the additive scale. `effects()` does so for the factors of a
#' fit, with its trait, covariates and levels unless others are given.
#'
#' @inheritParams forward_u
#' @inheritParams replicate_fit
#' @param ... Other options of [forward_u()] and [read_study()], by name.
#' @param factors The names of up to four markers and exposures.
#' @param coding `"additive"`, `"genotypes"`, `"dominant"` or `"recessive"` for the markers, or one for each
#'   factor. `"levels"` gives each level of a number its own term.
#' @param reference A level for each factor, a named vector for some, or `"lowest"` for the cell of lowest
#'   risk or mean.
#' @param show_small_cells Withhold nothing for privacy. The result may then give away a subject's trait.
#' @param object The result of [forward_u()], [gmdr()], [scan_loci()] or [stepwise()].
#' @param independent Whether these subjects played no part in choosing the model. If not, the estimates are
#'   labelled as flattered.
#' @return A [result][pyfut_result] with `cells`, `terms`, `within` and, for ratios, `reri`. `tidy()` gives
#'   the terms.
#' @examples
#' cohort <- simulate_study(distribution = "binary", exposure = 0.4)
#' sizes <- estimate_effects(trait ~ 1, data = cohort, factors = c("snp1", "exposure"), coding = "dominant")
#' sizes
#' tidy(sizes)
#' fit <- gmdr(trait ~ 1, data = cohort, orders = 2, permutations = 0)
#' as.data.frame(effects(fit, cohort))
#' @export
estimate_effects <- function(data = NULL, trait = NULL, ..., formula = NULL, factors = NULL,
                             covariates = NULL, family = NULL, coding = "additive", reference = NULL,
                             show_small_cells = FALSE) {
  arguments <- analysis_arguments(with_named_reference(own_arguments(...)))
  arguments$exclude <- list(...)[["exclude"]] # Nothing is searched, so a formula need keep nothing out.
  new_result(ask("effects", arguments), attr(arguments, "formula"))
}

#' @rdname estimate_effects
#' @importFrom stats effects
#' @export
effects.pyfut_result <- function(object, data = NULL, trait = NULL, ..., formula = NULL, factors = NULL,
                                 coding = "additive", reference = NULL, independent = FALSE, flip = NULL,
                                 keep = NULL, show_small_cells = FALSE) {
  arguments <- with_named_reference(own_arguments(...))
  arguments$object <- NULL
  with_fit("fit_effects", object, arguments, parent.frame())
}

# Names do not cross to the engine.
with_named_reference <- function(arguments) {
  levels <- arguments[["reference"]]
  if (!is.null(names(levels))) arguments$reference <- paste0(names(levels), "=", unlist(levels))
  arguments
}

#' Pool several studies
#'
#' Pools each term with a fixed effect and with random effects, after matching alleles and reference levels to
#' those of the first study.
#'
#' @param results A list of the results of [estimate_effects()], `effects()` or [replicate_fit()], or their
#'   files. Its names label the studies.
#' @param labels A name for each study, in place of those.
#' @param between How to estimate the variance between studies: `"reml"`, or `"dl"` for DerSimonian and Laird.
#' @param flip,keep Markers whose homozygotes are known to be swapped against the first study's, or known not
#'   to be: `"MARKER"` for all later studies, or `"STUDY:MARKER"`.
#' @return A [result][pyfut_result] with `terms`. `plot()` draws the forest plot.
#' @examples
#' each <- lapply(c(north = 1, south = 2, east = 3), function(cohort) {
#'   estimate_effects(simulate_study(cohort = cohort), "trait", factors = c("snp1", "snp2"))
#' })
#' pooled <- meta(each)
#' tidy(pooled)
#' plot(pooled)
#' @export
meta <- function(results = NULL, labels = NULL, between = "reml", flip = NULL, keep = NULL) {
  if (inherits(results, "pyfut_result") || length(results) < 2) {
    abort("A meta-analysis needs a list of two or more `results`.")
  }
  if (is.null(labels) && length(names(results)) > 0 && all(nzchar(names(results)))) labels <- names(results)
  each <- lapply(results, function(one) if (is.character(one)) one_path(one) else saved_form(one))
  new_result(ask("meta", list(results = each, labels = labels, between = between, flip = flip, keep = keep)))
}

meta_command <- function(options) {
  files <- unlist(options$data)
  results <- if (any(files == "<values>")) quote(results) else files
  deparse1(as.call(c(quote(meta), list(results), options[names(options) != "data"])), "\n", 80)
}

term_columns <- c(
  "term", "estimate", std.error = "std_error", conf.low = "ci_low", conf.high = "ci_high", p.value = "p_value"
)

#' @export
tidy.pyfut_effects <- function(x, ...) {
  record_frame(x$terms, term_columns)
}

#' @export
tidy.pyfut_meta <- function(x, ...) {
  record_frame(x$terms, c(
    term_columns,
    random.estimate = "random_estimate", random.std.error = "random_std_error",
    random.p.value = "random_p_value", i.squared = "i_squared",
    heterogeneity.p.value = "heterogeneity_p_value"
  ))
}

#' @export
tidy.pyfut_qc <- function(x, ...) {
  as.data.frame(x)
}
