# A result keeps its JSON beside its fields. R cannot tell a list of one from a single value, so the engine
# rebuilds a result from that text.
new_result <- function(answer, formula = NULL) {
  fields <- answer$fields
  text_fields <- c("factors", "confirmed_factors", "covariates", "environment", "notes", "note_codes")
  text_fields <- c(text_fields, "terms", "studies", "failed_markers", "failed_subjects")
  is_text <- function(value) !is.null(value) && !any(vapply(value, is.list, NA))
  text_fields <- names(Filter(is_text, fields[intersect(c(text_fields, "traits"), names(fields))]))
  fields[text_fields] <- lapply(fields[text_fields], as.character)
  if (fields$method == "traits") {
    of_one <- function(own, json) {
      new_result(list(fields = own, json = json, sources = answer$sources), of_trait(formula, own$trait))
    }
    names(fields$results) <- vapply(fields$results, `[[`, "", "trait")
    fields$results <- Map(of_one, fields$results, answer$each_json)
  }
  structure(
    fields,
    json = answer$json, sources = as.character(answer$sources), formula = formula,
    class = c(paste0("pyfut_", chartr("-", "_", fields$method)), "pyfut_result")
  )
}

saved_form <- function(fit) {
  if (!inherits(fit, "pyfut_result")) {
    abort("`fit` must be a pyfut result, not ", class(fit)[1], ". To read one from JSON, use load_fit().")
  }
  as.list(c(attr(fit, "json"), attr(fit, "sources")))
}

# The arguments that bring a result and subjects together again, with the variables of its formula computed.
as_fitted <- function(fit, arguments, caller) {
  formula <- attr(fit, "formula")
  if (!is.null(formula) && !is.null(arguments[["data"]])) {
    environment(formula) <- without_vectors(all.vars(formula), caller)
    arguments <- analysis_arguments(c(Filter(Negate(is.null), arguments), formula = formula))
    arguments$exclude <- NULL
  }
  c(list(fit = saved_form(fit)), arguments)
}

#' Results
#'
#' A result is a list with the fields of the saved JSON, such as `factors`, `p_value`, `n_samples`, `notes`
#' and `provenance`. It holds no subject's data, and survives [saveRDS()]. Treat it as read-only: printing,
#' saving and replication use the result as it was fitted.
#'
#' With several `traits`, `results` holds each one's result by name, and `refused` any that could not be
#' analysed. The main table has a row per trait, with its p-values also adjusted for the number of traits.
#'
#' @param x,object A result.
#' @param table The name of one of the tables that `summary()` shows; by default the main one.
#' @param row.names,optional,... Not used.
#' @return `summary()` gives a list with the printed `text` and all `tables`; `as.data.frame()` gives one
#'   table.
#' @seealso [plot.pyfut_result()], [predict.pyfut_result()], [tidy.pyfut_result()], [save_fit()]
#' @examples
#' fit <- forward_u(trait ~ 1, data = simulate_study(), permutations = 99)
#' fit$factors
#' summary(fit)
#' as.data.frame(fit, table = "steps")
#' @name pyfut_result
NULL

#' @rdname pyfut_result
#' @export
format.pyfut_result <- function(x, ...) {
  ask("text", list(fit = saved_form(x)))
}

#' @rdname pyfut_result
#' @export
print.pyfut_result <- function(x, ...) {
  writeLines(format(x))
  invisible(x)
}

#' @rdname pyfut_result
#' @export
summary.pyfut_result <- function(object, ...) {
  structure(list(text = format(object), tables = result_tables(object)), class = "summary.pyfut_result")
}

#' @export
print.summary.pyfut_result <- function(x, digits = 4, ...) {
  writeLines(x$text)
  for (name in names(Filter(nrow, x$tables))) {
    cat("\nTable \"", name, "\":\n", sep = "")
    print(x$tables[[name]], digits = digits, row.names = FALSE, ...)
  }
  invisible(x)
}

#' @rdname pyfut_result
#' @export
as.data.frame.pyfut_result <- function(x, row.names = NULL, # nolint: object_name_linter.
                                       optional = FALSE, ..., table = NULL) {
  tables <- result_tables(x)
  tables[[one_of("table", table, names(tables))]]
}

result_tables <- function(fit) {
  lapply(ask("tables", list(fit = saved_form(fit))), unpack_frame)
}

# The first of `known` is the default.
one_of <- function(name, value, known) {
  if (is.null(value)) {
    return(known[1])
  }
  if (length(value) != 1 || !value %in% known) {
    abort("`", name, "` must be one of ", toString(known), ", not ", deparse1(value), ".")
  }
  as.character(value)
}

#' Apply a model to subjects
#'
#' @param object,x A result with a model.
#' @param newdata,data A data frame, a matrix, a file path or a study. A result holds no subject's data, so
#'   this is always needed.
#' @param ... `flip` and `keep` as in [replicate_fit()], `environment` as values, and the options of
#'   [read_study()]. `fitted()` and `residuals()` take another `trait` and other `covariates` too.
#' @param type `"table"`, or `"response"` for that column alone.
#' @return `predict()` gives a data frame with a row per subject: the `group` and its `mean` score, GMDR's
#'   `high_risk`, the `prediction` of a regression, and as `response` the trait that the model expects at the
#'   average of the covariates. They are `NA` where a factor is, or the group is new.
#'
#'   `augment()` adds these to the data as `.group`, `.mean`, `.high_risk` and `.response`, with `.fitted` for
#'   what the model expects of the score.
#'
#'   `fitted()` and `residuals()` give a value per subject on the trait's own scale. They need the trait and
#'   the covariates, whose effects they fit in the `data`.
#' @examples
#' fit <- forward_u(trait ~ 1, data = simulate_study(), permutations = 0)
#' others <- as.data.frame(simulate_study(cohort = 2))
#' head(predict(fit, others))
#' head(augment(fit, others))
#' head(residuals(fit, others))
#' @export
predict.pyfut_result <- function(object, newdata = NULL, ..., type = "table") {
  type <- one_of("type", type, c("table", "response"))
  packed <- ask("predict", list(fit = saved_form(object), data = required_data(newdata, "predict"), ...))
  ids <- as.character(packed$ids)
  if (type == "response") {
    return(named_column(packed, "response"))
  }
  # Row names cannot repeat, as the IDs of repeated records do.
  if (anyDuplicated(ids)) cbind(id = ids, unpack_frame(packed)) else unpack_frame(packed)
}

#' @rdname predict.pyfut_result
#' @importFrom stats fitted
#' @export
fitted.pyfut_result <- function(object, data = NULL, ...) {
  arguments <- list(data = required_data(data, "fitted"), ...)
  named_column(ask("fitted", as_fitted(object, arguments, parent.frame())), "fitted")
}

#' @rdname predict.pyfut_result
#' @importFrom stats residuals
#' @export
residuals.pyfut_result <- function(object, data = NULL, ...) {
  arguments <- list(data = required_data(data, "residuals"), ...)
  named_column(ask("fitted", as_fitted(object, arguments, parent.frame())), "residual")
}

required_data <- function(data, verb) {
  if (is.null(data)) {
    abort("A result holds no subject's data. Give the subjects, as in ", verb, "(fit, cohort).")
  }
  data
}

named_column <- function(packed, name) {
  values <- unpack_frame(packed)[[name]]
  if (is.null(values)) {
    abort("This result has no one column of predictions on the trait's scale. Use `type = \"table\"`.")
  }
  stats::setNames(values, packed$ids)
}
