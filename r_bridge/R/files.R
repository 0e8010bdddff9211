#' Save, load and export results
#'
#' `save_fit()` writes JSON that `load_fit()`, Python and the command line all read. `report()` writes one
#' self-contained HTML page, with plots and a methods paragraph. `write_fit_tsv()` writes a table for a
#' spreadsheet. None overwrites an input of the analysis.
#'
#' @param fit A result.
#' @param path The file.
#' @param table As in [as.data.frame.pyfut_result()].
#' @param replication The result of [replicate_fit()] on `fit`, or a list of them, to report with it.
#' @param title By default the method and the trait.
#' @return `load_fit()` gives the result; the others give `path`, invisibly.
#' @examples
#' fit <- forward_u(trait ~ 1, data = simulate_study(), permutations = 99)
#' file <- save_fit(fit, tempfile(fileext = ".json"))
#' load_fit(file)$p_value
#' report(fit, tempfile(fileext = ".html"))
#' write_fit_tsv(fit, tempfile(fileext = ".tsv"), table = "steps")
#' @export
save_fit <- function(fit, path) {
  write_result("save", fit, path)
}

#' @rdname save_fit
#' @export
load_fit <- function(path) {
  new_result(ask("load", list(path = one_path(path))))
}

#' @rdname save_fit
#' @export
report <- function(fit, path, replication = NULL, title = NULL) {
  if (inherits(fit, "pyfut_power")) {
    abort("A power estimate has no report. Use plot() and as.data.frame().")
  }
  each <- if (inherits(replication, "pyfut_result")) list(replication) else replication
  write_result(
    "report", fit, path,
    title = title, command = command_of(fit),
    replication = lapply(each, saved_form),
    replication_command = if (length(each) > 0) command_of(each[[1]])
  )
}

# The call that repeats a fit, as text. It is built from the provenance, as the user's own call may hold data.
command_of <- function(fit) {
  method <- if (fit$method == "traits") fit$analysis else fit$method
  name <- switch(method,
    scan = "scan_loci",
    replicate = "replicate_fit",
    effects = "estimate_effects",
    chartr("-", "_", method)
  )
  options <- fit$provenance$options
  if (method == "meta") {
    return(meta_command(options))
  }
  defaults <- formals(name)
  is_default <- vapply(names(options), function(option) {
    option %in% names(defaults) && isTRUE(all.equal(options[[option]], defaults[[option]]))
  }, NA)
  from_data <- c("ids", "marker_names", "fit", if (name == "replicate_fit") c("model", "markers"))
  options <- options[!is_default & lengths(options) > 0 & !names(options) %in% from_data]
  is_values <- vapply(options, identical, NA, "<values>")
  options[is_values] <- lapply(names(options)[is_values], as.name)
  trait <- attr(fit, "formula")
  if (is.null(trait)) trait <- fit[["trait"]] else options$covariates <- NULL
  if (is.null(trait) && method != "qc") options <- c(list(traits = fit$traits), options)
  data <- if (length(fit$provenance$inputs) > 0) fit$provenance$inputs[[1]] else quote(data)
  if (!is.null(fit$provenance$options[["fit"]])) name <- "effects"
  model <- if (name %in% c("replicate_fit", "effects")) quote(fit)
  deparse1(as.call(c(as.name(name), model, data, trait = trait, options)), "\n", 80, control = "niceNames")
}

#' @rdname save_fit
#' @export
write_fit_tsv <- function(fit, path, table = NULL) {
  write_result("tsv", fit, path, table = table)
}

write_result <- function(request, fit, path, ...) {
  ask(request, list(fit = saved_form(fit), path = one_path(path), ...))
  invisible(path)
}

one_path <- function(path) {
  if (!is.character(path) || length(path) != 1) {
    abort("`path` must be one file name.")
  }
  path.expand(path)
}
