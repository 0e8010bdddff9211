#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom generics augment
#' @export
generics::augment

# A data frame with a row per record. `columns` maps its names to the records' fields; NULL becomes NA.
record_frame <- function(records, columns) {
  column <- function(field) {
    cells <- lapply(records, function(record) {
      value <- record[[field]]
      if (is.character(value)) paste(value, collapse = ":") else if (is.null(value)) NA_real_ else value
    })
    if (length(cells) == 0) numeric() else unlist(cells, use.names = FALSE)
  }
  names <- if (is.null(names(columns))) columns else ifelse(nzchar(names(columns)), names(columns), columns)
  new_frame(stats::setNames(lapply(columns, column), names), length(records))
}

interval_columns <- c(conf.low = "ci_low", conf.high = "ci_high")
group_columns <- c(term = "label", n = "size", estimate = "mean", interval_columns)

#' Results as tidy tables
#'
#' `tidy()` gives a row for each term: the groups of a Forward U model or a replication, GMDR's model of each
#' order, a scan's best pairs, the coefficients of a regression, or each method and size of a power estimate.
#' `glance()` gives one row for the result. Intervals and standard errors take no account of the search.
#' With several traits, both stack the traits' own, and `glance()` adds `adj.p.value`.
#'
#' `coef()` gives a model's estimates by name: a regression's coefficients, a scan's loci and the products of
#' its significant pairs, or else each group's mean score. With several traits it gives a list of those.
#' A scan of joint traits or of classes has an estimate for each, named as in `snp1[height]`.
#'
#' @param x,object A result.
#' @param ... Not used.
#' @return A data frame; from `coef()`, a named vector.
#' @examples
#' fit <- scan_loci(trait ~ 1, data = simulate_study(), permutations = 99)
#' tidy(fit)
#' glance(fit)
#' coef(fit)
#' @export
tidy.pyfut_result <- function(x, ...) {
  switch(x$method,
    traits = do.call(rbind, lapply(unname(x$results), function(one) {
      terms <- tidy(one)
      cbind(trait = rep(one$trait, nrow(terms)), terms)
    })),
    gmdr = record_frame(x$models, c(
      term = "factors", "order", estimate = "test_accuracy", "train_accuracy", "consistency",
      p.value = "p_value"
    )),
    scan = record_frame(x$pairs, c(
      term = "factors", estimate = "effect", std.error = "std_error", interval_columns, "statistic", "df",
      p.value = "p_value", q.value = "q_value"
    )),
    stepwise = record_frame(x$coefficients, c("term", "estimate", std.error = "standard_error")),
    power = record_frame(x$estimates, c(
      term = "method", nobs = "n_samples", estimate = "power",
      conf.low = "power_low", conf.high = "power_high"
    )),
    record_frame(x$groups, group_columns)
  )
}

#' @rdname tidy.pyfut_result
#' @export
glance.pyfut_result <- function(x, ...) {
  if (x$method == "traits") {
    rows <- do.call(rbind, lapply(unname(x$results), glance))
    summary <- as.data.frame(x)
    return(cbind(rows, adj.p.value = summary$adjusted_p_value[match(rows$trait, summary$trait)]))
  }
  columns <- c(
    "method", "trait", "family", "factors", nobs = "n_samples", "n_markers", r.squared = "r_squared",
    p.value = "p_value", tail.p.value = "tail_p_value", interaction.p.value = "interaction_p_value",
    "permutations", "u", "cv_u", "z", "best_order", "test_accuracy", "accuracy", AIC = "aic", "model",
    "alpha", "replicates", "heritability", "inflation"
  )
  record_frame(list(x), columns[columns %in% names(x)])
}

#' @rdname tidy.pyfut_result
#' @importFrom stats coef
#' @export
coef.pyfut_result <- function(object, ...) {
  if (object$method == "traits") {
    return(lapply(object$results, coef))
  }
  terms <- if (object$method == "scan") {
    found <- Filter(function(pair) isTRUE(pair$interacting != "no"), object$pairs)
    if (length(object$outcomes) > 0) {
      return(unlist(lapply(c(object$loci, found), contributions)))
    }
    rbind(
      record_frame(object$loci, c(term = "marker", estimate = "effect")),
      record_frame(found, c(term = "factors", estimate = "product"))
    )
  } else if (object$method == "gmdr") {
    record_frame(object$groups, group_columns)
  } else {
    tidy(object)
  }
  stats::setNames(terms$estimate, terms$term)
}

contributions <- function(finding) {
  each <- record_frame(finding$contributions, c("outcome", "effect"))
  term <- paste(c(finding[["marker"]], finding[["factors"]]), collapse = ":")
  stats::setNames(each$effect, sprintf("%s[%s]", term, each$outcome))
}

#' @rdname predict.pyfut_result
#' @export
augment.pyfut_result <- function(x, data = NULL, newdata = NULL, ...) {
  if (!is.null(newdata)) {
    data <- newdata
  }
  if (is.character(data)) {
    options <- list(...)
    is_reading <- names(options) %in% ask("reading_options")
    study <- do.call(read_study, c(list(data), options[is_reading]))
    return(do.call(augment, c(list(x, study), options[!is_reading])))
  }
  added <- stats::predict(x, data, ...)
  table <- if (is.data.frame(data)) data else as.data.frame(data)
  if (nrow(added) != nrow(table)) {
    abort("Reading left out some rows of `data`. Remove them first, or use predict(), which names subjects.")
  }
  added$fitted <- added[[if ("prediction" %in% names(added)) "prediction" else "mean"]]
  added[c("id", "prediction")] <- NULL
  table[paste0(".", names(added))] <- added
  table
}
