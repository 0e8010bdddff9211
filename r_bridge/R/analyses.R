analyse <- function(request, arguments) {
  arguments <- analysis_arguments(arguments)
  new_result(ask(request, arguments), attr(arguments, "formula"))
}

#' Forward U-Test
#'
#' Searches forward for the splits of markers and exposures that separate the trait best, stops by
#' cross-validation, and tests the whole search by permutation. The p-value tests association; for
#' interaction, see [scan_loci()].
#'
#' @param data A data frame, a matrix of subjects by markers coded 0, 1, 2, file paths, an R/qtl cross, or a
#'   study from [read_study()] or [simulate_study()]. A formula may come first, with the data second.
#' @param trait A column name, one value per subject, or a formula.
#' @param ... Further options, by name; see the section below.
#' @param formula `trait ~ covariates`, or `trait ~ 1` for none. Terms such as `log(y)`, `factor(site)`,
#'   `poly(age, 2)` and `sex:age` work as in [lm()]. `cbind(a, b) ~ age` gives several traits, and
#'   `Surv(time, status) ~ age + strata(site)` a time to an event.
#' @param traits In place of `trait`: names or patterns, or a matrix or data frame of values. Each trait is
#'   analysed on its own, and the [result][pyfut_result] holds theirs as `results`. Only [scan_loci()] and
#'   [gmdr()] can test them at once, with `joint`.
#' @param markers Names, patterns such as `"rs*"`, or column positions. By default, all genotype columns.
#' @param covariates Columns to adjust for: their names, or a data frame of values.
#' @param environment Columns to search beside the markers: their names, or a data frame of values.
#' @param family `"gaussian"`, `"binomial"`, `"poisson"`, `"negbin"`, `"gamma"`, `"zip"`, `"cox"`,
#'   `"ordinal"`, or `"score"` for a ready-made score; in [scan_loci()] and [gmdr()] also `"multinomial"`.
#'   By default cox with an `event`, binomial for two values, ordinal for an ordered factor, multinomial
#'   for another factor, and otherwise gaussian. As in [glm()], `poisson` and `poisson()` work too.
#' @param engine `"r"` fits the null model with [glm()], MASS, pscl or survival.
#' @param folds A count, a column name, or one label per subject.
#' @param repeats The number of fold draws over which the cross-validation curve is averaged.
#' @param max_steps The most splits that the model may have.
#' @param permutations 0 gives a model and no p-value.
#' @param seed The same input and seed give the same result. R's own random state is neither used nor changed.
#'
#' @section Further options:
#' * `event`: where the trait is a time, a column name or one value per subject that says whether it ended in
#'   the event.
#' * `levels`: the grades of an ordinal trait, from the lowest.
#' * `strata`: a column name or one label per subject. Scores are shuffled within strata, and each has its own
#'   baseline hazard.
#' * `clusters`: the same, or up to four columns. Families, cages or other clusters are random effects.
#' * `kinship`: by default pyfut judges from the genotypes whether the subjects are related. Give a matrix,
#'   its file or genome-wide genotypes, or `FALSE` to take them as unrelated.
#' * `transmission`: `TRUE` tests within families, by what the parents passed on. It is the default when most
#'   cases have both parents genotyped. A data frame names them in columns `father` and `mother`.
#' * `categorical`: the names of numeric covariates or exposures to take as levels.
#' * `pcs`: the number of genotype principal components to adjust for.
#' * `rank_normal`: replace the trait by the normal scores of its ranks.
#' * `target_by`: for [gmdr()], [forward_u()] and [scores()], a covariate by which to multiply the score.
#' * `bins`: the number of quantile bins for a continuous environment variable.
#' * `max_missing`: the missing share above which a marker is dropped.
#' * `max_hours`: the estimated hours on one core beyond which a search is refused.
#' * `early_stop`: end the permutations once this many have reached the observed statistic.
#' * `threads`, `memory` (such as `"8G"`), and `checkpoint`, a file from which a killed run resumes.
#' * `pheno`, `map` and the other options of [read_study()].
#'
#' @return A [result][pyfut_result] with `factors`, `p_value`, `steps`, `groups`, `u`, `cv_u` and `cv_curve`.
#' @references Li M, Ye C, Fu W, Elston RC, Lu Q (2011). Detecting genetic interactions for quantitative
#'   traits with U-statistics. *Genetic Epidemiology* 35, 457-468.
#' @examples
#' cohort <- as.data.frame(simulate_study(n_samples = 500))
#' cohort$age <- round(runif(500, 20, 70))
#' fit <- forward_u(trait ~ age, data = cohort, markers = "snp*", permutations = 99)
#' fit
#' tidy(fit)
#' @export
forward_u <- function(data = NULL, trait = NULL, ..., formula = NULL, traits = NULL, markers = NULL,
                      covariates = NULL, environment = NULL, family = NULL, engine = "python", folds = 10,
                      repeats = 1, max_steps = 6, permutations = 999, seed = 0) {
  analyse("forward_u", own_arguments(...))
}

#' Generalised multifactor dimensionality reduction
#'
#' Tries every combination of factors, labels its cells high- or low-risk by their scores, and tests the best
#' cross-validated accuracy by permutation.
#'
#' @inheritParams forward_u
#' @inheritSection forward_u Further options
#' @param orders The model sizes; by default 1 to 3.
#' @param force Factors that every model holds.
#' @param model The factors of one fixed model, in place of a search.
#' @param candidates Factors of which every combination holds at least one.
#' @param screen Search only this many best single markers.
#' @param threshold The mean score from which a cell is high-risk.
#' @param empty_cells `"ignore"` leaves out test subjects whose cell was empty in training; `"error"` counts
#'   them as wrong.
#' @param top How many of the best combinations to list.
#' @param joint `TRUE` tests several traits at once, in the subjects who have them all, and gives one result.
#' @param max_hours The estimated hours on one core beyond which the search is refused.
#' @return A [result][pyfut_result] with `factors`, `p_value`, `best_order`, and `models`, one per order.
#' @references Lou XY and others (2007). A generalized combinatorial approach for detecting gene-by-gene and
#'   gene-by-environment interactions with application to nicotine dependence. *American Journal of Human
#'   Genetics* 80, 1125-1137.
#' @examples
#' fit <- gmdr(trait ~ 1, data = simulate_study(n_samples = 500), orders = 1:2, permutations = 99)
#' as.data.frame(fit)
#' @export
gmdr <- function(data = NULL, trait = NULL, ..., formula = NULL, traits = NULL, markers = NULL,
                 covariates = NULL, environment = NULL, family = NULL, engine = "python", orders = NULL,
                 folds = 10, force = NULL, model = NULL, candidates = NULL, screen = NULL, threshold = 0,
                 empty_cells = "ignore", top = 5, max_hours = 100, permutations = 999, seed = 0,
                 joint = FALSE) {
  analyse("gmdr", own_arguments(...))
}

#' Scan markers and pairs
#'
#' Answers two questions apart: is any marker associated with the trait (`p_value`), and does any pair
#' interact (`interaction_p_value`)? Both are adjusted for the search.
#'
#' @inheritParams forward_u
#' @inheritParams gmdr
#' @inheritSection forward_u Further options
#' @param inference How to find `p_value`: `"permutation"`, `"analytic"`, or `"auto"` to permute where that is
#'   quick.
#' @param orders 3 to test triples beside the pairs; the result then has `triples`.
#' @param sets Genes or other sets of markers to test in pairs, which gives `set_pairs`: a named list of
#'   markers or patterns, a data frame, or a file of ranges (BED or PLINK's) or of names.
#' @param flank Base pairs to add at both ends of each range in `sets`.
#' @details `all_markers` and `all_pairs` name files for the complete tables. The second holds the pairs whose
#'   unadjusted p-value is at most `pairs_below`.
#' @return A [result][pyfut_result] with `p_value`, `interaction_p_value`, `interacting`, `loci`, `pairs` and
#'   `confirmed_factors`.
#' @examples
#' fit <- scan_loci(trait ~ 1, data = simulate_study(n_samples = 500), permutations = 99)
#' glance(fit)
#' @export
scan_loci <- function(data = NULL, trait = NULL, ..., formula = NULL, traits = NULL, markers = NULL,
                      covariates = NULL, environment = NULL, family = NULL, engine = "python",
                      candidates = NULL, screen = NULL, inference = "auto", orders = NULL, sets = NULL,
                      flank = NULL, top = 10, max_hours = 100,
                      permutations = 999, seed = 0, joint = FALSE) {
  analyse("scan", own_arguments(...))
}

#' Forward selection by AIC
#'
#' The regression baseline: terms are added with [glm()] and [step()] while the AIC falls.
#'
#' @inheritParams forward_u
#' @inheritSection forward_u Further options
#' @param interactions Also offer the product of two factors that have entered.
#' @param coding `"additive"` enters a marker as copies of an allele, `"codominant"` as three genotypes.
#' @param permutations Repeat the selection on this many shuffled traits, for a p-value of the fall in AIC.
#' @return A [result][pyfut_result] with `terms` in order of entry, `aic` and `coefficients`.
#' @examples
#' fit <- stepwise(trait ~ 1, data = simulate_study(n_samples = 500), interactions = TRUE)
#' tidy(fit)
#' @export
stepwise <- function(data = NULL, trait = NULL, ..., formula = NULL, traits = NULL, markers = NULL,
                     covariates = NULL, environment = NULL, family = NULL, interactions = FALSE,
                     coding = "additive", permutations = 0, seed = 0) {
  analyse("stepwise", own_arguments(...))
}

#' Scores under the null model
#'
#' Each subject's trait less what the intercept and the covariates predict: what the searches work on.
#'
#' @inheritParams forward_u
#' @param ... `rank_normal`, `pcs`, `kinship`, `categorical`, and the other options of [forward_u()].
#' @return A numeric vector in the order of the data, named by ID if there are IDs, and `NA` where the trait
#'   or a covariate is. The attributes `family` and `notes` say what was fitted. With `traits`, a matrix.
#' @examples
#' head(scores(trait ~ 1, data = simulate_study(distribution = "poisson"), family = "poisson"))
#' @export
scores <- function(data = NULL, trait = NULL, ..., formula = NULL, traits = NULL, covariates = NULL,
                   family = NULL, engine = "python") {
  arguments <- analysis_arguments(own_arguments(...))
  answer <- ask("scores", arguments)
  if (length(answer$table$columns) > 1 || !is.null(arguments[["traits"]])) {
    is_one <- is.null(arguments[["traits"]])
    notes <- if (is_one) as.character(answer$notes) else lapply(answer$notes, as.character)
    values <- as.matrix(unpack_frame(answer$table))
    rownames(values) <- answer$table$ids
    return(structure(values, family = unlist(answer$family), notes = notes))
  }
  structure(
    unpack_column(answer$table$columns[[1]]),
    names = answer$table$ids, family = answer$family, notes = as.character(answer$notes)
  )
}

#' Test a model in an independent cohort
#'
#' The model stays fixed, and the null model is refitted in the new cohort. The trait, the covariates and the
#' other options are those of the fit, unless given.
#'
#' @inheritParams forward_u
#' @param fit The result of [forward_u()], [gmdr()], [scan_loci()] or [stepwise()].
#' @param ... Other options of [forward_u()] and [read_study()], by name.
#' @param traits For a fit of several traits, those to replicate; by default all.
#' @param flip,keep Markers whose homozygotes are known to be swapped in the new cohort, or known not to be.
#' @return A [result][pyfut_result] with `p_value`, `r_squared` and `interaction_p_value`; for a Forward U
#'   model also `u` and `z`.
#' @examples
#' fit <- forward_u(trait ~ 1, data = simulate_study(), permutations = 0)
#' replicate_fit(fit, simulate_study(cohort = 2))
#' @export
replicate_fit <- function(fit, data = NULL, trait = NULL, ..., formula = NULL, traits = NULL, flip = NULL,
                          keep = NULL) {
  with_fit("replicate", fit, own_arguments(...), parent.frame())
}

# Ask about a fit in some data, with the fit's formula unless there is another.
with_fit <- function(request, fit, arguments, caller) {
  given <- arguments
  arguments$fit <- saved_form(fit)
  inherited <- attr(fit, "formula")
  if (!is.null(inherited) && is.null(given[["trait"]]) && is.null(given[["formula"]])) {
    # Only constants may come from the workspace: its vectors are the first cohort's.
    environment(inherited) <- without_vectors(all.vars(inherited), caller)
    if (!is.null(arguments[["covariates"]])) inherited[[3]] <- 1
    arguments$formula <- with_traits(inherited, given[["traits"]])
    arguments$traits <- NULL
  }
  is_formula <- vapply(given[c("data", "trait", "formula")], inherits, NA, "formula")
  arguments <- analysis_arguments(arguments)
  arguments$exclude <- given[["exclude"]] # Nothing is searched, so a formula need keep nothing out.
  if (is.null(arguments[["covariates"]]) && any(is_formula)) {
    arguments$covariates <- character()
  }
  new_result(ask(request, arguments), attr(arguments, "formula"))
}

without_vectors <- function(names, parent) {
  is_vector <- vapply(names, function(name) NROW(get0(name, parent)) > most_constants, NA)
  list2env(stats::setNames(vector("list", sum(is_vector)), names[is_vector]), parent = parent)
}

# Up to this many values may be the breaks or knots of a term.
most_constants <- 12

# The arguments of the calling function, defaults included.
own_arguments <- function(...) {
  names <- setdiff(names(formals(sys.function(sys.parent()))), "...")
  caller <- parent.frame()
  c(lapply(stats::setNames(nm = names), get, envir = caller), list(...))
}
