# From the ways in which R users state an analysis to the engine's `data`, `trait` and `covariates`.

# The arguments for the engine. Their attribute "formula" is set if R had to compute the variables.
analysis_arguments <- function(arguments) {
  roles <- c("data", "trait", "formula")
  given <- Filter(Negate(is.null), arguments[intersect(roles, names(arguments))])
  is_formula <- vapply(given, inherits, NA, "formula")
  if (sum(is_formula) > 1 || (any(is_formula) && length(given) > 2)) {
    abort("Give either a formula or `trait`, not both.")
  }
  if (any(is_formula) && !is.null(arguments[["traits"]])) {
    abort("Give either a formula or `traits`, not both. A formula takes several as cbind(a, b) ~ age.")
  }
  if (any(is_formula)) {
    arguments <- arguments[!names(arguments) %in% roles]
    arguments["data"] <- list(if (!all(is_formula)) given[!is_formula][[1]])
  } else if (!is.null(given$formula)) {
    abort("`formula` must be a formula, such as trait ~ sex + age.")
  }
  if (is.null(arguments[["data"]])) {
    abort("Give the `data`: a data frame, a matrix, a file path or a study.")
  }
  arguments <- without_row_numbers(with_marker_names(arguments))
  arguments$family <- family_name(arguments[["family"]])
  if (any(is_formula)) {
    arguments <- with_formula(arguments, given[is_formula][[1]])
  } else if (inherits(arguments[["trait"]], "Surv")) {
    columns <- surv_columns(arguments[["trait"]], "time")
    arguments$trait <- NULL
    arguments <- with_options(arguments, lapply(columns, `[[`, 1))
  }
  named <- unlist(Filter(is.character, arguments[c(per_subject_options, column_options)]))
  if (is.matrix(arguments[["data"]]) && any(named %in% colnames(arguments[["data"]]))) {
    arguments$data <- as.data.frame(arguments$data) # It holds more than genotypes.
  }
  arguments
}

# As in glm(), a family may be written binomial or binomial().
family_name <- function(family) {
  if (is.function(family)) {
    family <- family()
  }
  if (!inherits(family, "family")) {
    return(family)
  }
  name <- tolower(family$family)
  link <- c(gaussian = "identity", binomial = "logit", poisson = "log", gamma = "log")[name]
  if (!is.na(link) && link != family$link) {
    abort("The ", name, " `family` has the ", link, " link here, not ", family$link, ".")
  }
  name
}

# Names are matched as IDs. But those of, say, residuals() only repeat the data's row numbers.
without_row_numbers <- function(arguments) {
  for (name in intersect(c(per_subject_options, column_options), names(arguments))) {
    labels <- if (is.atomic(arguments[[name]])) names(arguments[[name]])
    if (length(labels) > 0 && identical(labels, rownames(arguments[["data"]]))) {
      arguments[[name]] <- unname(arguments[[name]])
    }
  }
  arguments
}

with_marker_names <- function(arguments) {
  markers <- arguments[["markers"]]
  if (is.numeric(markers) || is.logical(markers)) {
    data <- arguments[["data"]]
    chosen <- marker_names(data)[markers]
    if (length(chosen) == 0 || anyNA(chosen)) {
      abort("`markers` as positions must pick named columns of `data`. Give names or a pattern.")
    }
    arguments$markers <- chosen
  }
  arguments
}

marker_names <- function(data) {
  if (inherits(data, "cross")) {
    return(map_frame(cross_map(data))$marker)
  }
  if (inherits(data, "pyfut_study")) data$markers else colnames(data)
}

with_formula <- function(arguments, formula) {
  stated <- formula
  check_formula(formula)
  groups <- grouping_terms(formula)
  arguments <- with_options(arguments, groups$options)
  formula[[3]] <- groups$rest
  surv <- surv_parts(formula[[2]])
  formula[[2]] <- surv$time
  terms <- stats::terms(formula)
  if (!is.null(arguments[["covariates"]]) && length(labels(terms)) > 0) {
    abort("Give the covariates either on the right of the formula or as `covariates`, not both.")
  }
  traits <- listed_traits(formula)
  parts <- c(if (is.null(traits)) formula[[2]] else traits, lapply(labels(terms), str2lang))
  variables <- union(all.vars(formula), all.vars(surv$event))
  data <- arguments[["data"]]
  is_table <- (is.data.frame(data) || is.matrix(data)) && is.null(arguments[["pheno"]])
  outside <- if (is_table) setdiff(variables, colnames(data))
  is_vector <- vapply(outside, function(name) NROW(value_of(name, formula)) == nrow(data), NA)
  is_matrix <- is.data.frame(data) && is.null(traits) && NCOL(data[[deparse1(formula[[2]])]]) > 1
  is_renamed <- any(names(traits) != vapply(traits, deparse1, ""))
  if (all(vapply(c(parts, surv$event), is.name, NA)) && !any(is_vector, is_matrix, is_renamed)) {
    # Names alone are the engine's to find, in any source and again in a replication cohort.
    names <- vapply(parts, as.character, "", USE.NAMES = FALSE)
    on_left <- seq_len(max(length(traits), 1))
    arguments[[if (is.null(traits)) "trait" else "traits"]] <- names[on_left]
    if (length(names[-on_left]) > 0) arguments$covariates <- names[-on_left]
    return(with_options(arguments, list(event = as.character(surv$event))))
  }
  outside <- outside[is_vector]
  source <- if (is_table) {
    table_source(arguments, formula, variables, outside)
  } else {
    study_source(arguments, formula, variables)
  }
  computed <- computed_variables(terms, source$columns, surv$event)
  refuse_twice(arguments, intersect(names(computed), "event"))
  arguments <- with_computed(source$arguments, computed)
  # A column that went into the trait or a covariate must not be searched, even if it looks like a marker.
  used <- setdiff(names(Filter(Negate(is.matrix), source$columns)), outside)
  if (length(used) > 0) arguments$exclude <- c(arguments[["exclude"]], used)
  environment(stated) <- emptyenv() # A saved result must not drag the workspace along.
  structure(arguments, formula = stated)
}

with_options <- function(arguments, options) {
  options <- options[lengths(options) > 0]
  refuse_twice(arguments, names(options))
  arguments[names(options)] <- options
  arguments
}

refuse_twice <- function(arguments, options) {
  for (name in options) {
    if (!is.null(arguments[[name]])) abort("`", name, "` is given twice: leave out the option.")
  }
}

# Whether an expression calls one of the survival package's functions, which need not be installed.
calls_survival <- function(expression, name) {
  is.call(expression) && deparse1(expression[[1]]) %in% paste0(c("", "survival::"), name)
}

# The time and the event of the formula's left side. Surv() is taken apart, and never called.
surv_parts <- function(left) {
  if (!calls_survival(left, "Surv")) {
    return(list(time = left))
  }
  parts <- tryCatch(as.list(match.call(function(time, event, type) NULL, left)), error = function(error) NULL)
  check_censoring(if (!is.null(parts$time) && !is.null(parts$event)) c(parts$type, "right")[[1]])
  parts[c("time", "event")]
}

check_censoring <- function(type) {
  if (!identical(type, "right")) abort("Only right-censored times can be analysed. Write Surv(time, status).")
}

surv_columns <- function(surv, name) {
  check_censoring(attr(surv, "type"))
  values <- unclass(surv)
  column <- function(values, name) new_frame(stats::setNames(list(unname(values)), name))
  list(trait = column(values[, 1], name), event = column(values[, 2], "(event)"))
}

# As in coxph(), strata() and cluster() on the right are no covariates.
grouping_terms <- function(formula) {
  terms <- lapply(labels(stats::terms(formula)), str2lang)
  arguments_of <- function(term) as.list(term)[-1]
  specials <- c(strata = "strata", clusters = "cluster")
  is_special <- lapply(specials, function(name) vapply(terms, calls_survival, NA, name))
  options <- lapply(is_special, function(found) unlist(lapply(terms[found], arguments_of)))
  rest <- terms[!Reduce(`|`, is_special)]
  called <- unlist(lapply(rest, function(term) setdiff(all.names(term), all.vars(term))))
  is_nested <- any(specials %in% called)
  if (is_nested || any(lengths(options) > 1) || !all(vapply(unlist(options), is.name, NA))) {
    abort("strata() and cluster() each take one column's name, in a term of their own. Or give the option.")
  }
  if (length(rest) < length(terms)) formula[[3]] <- Reduce(function(sum, term) call("+", sum, term), rest, 1)
  list(options = lapply(options, as.character), rest = formula[[3]])
}

# The arguments of a cbind() on the left, named as the traits will be; NULL without one.
listed_traits <- function(formula) {
  left <- formula[[2]]
  if (!is.call(left) || !identical(left[[1]], quote(cbind))) {
    return(NULL)
  }
  traits <- as.list(left)[-1]
  given <- if (is.null(names(traits))) character(length(traits)) else names(traits)
  stats::setNames(traits, ifelse(nzchar(given), given, vapply(traits, deparse1, "")))
}

# The formula with only the traits that some names or patterns give, if there are any.
with_traits <- function(formula, patterns) {
  if (is.null(patterns)) {
    return(formula)
  }
  traits <- listed_traits(formula)
  is_named <- function(pattern) {
    if (pattern %in% names(traits)) pattern else grepl(utils::glob2rx(pattern), names(traits))
  }
  chosen <- if (is.character(patterns)) lapply(patterns, function(pattern) traits[is_named(pattern)])
  if (length(chosen) == 0 || any(lengths(chosen) == 0)) {
    abort("`traits` must name traits that the fit's formula lists in cbind(). Or give a new `formula`.")
  }
  formula[[2]] <- as.call(c(quote(cbind), do.call(c, chosen)))
  formula
}

# The formula of one among several traits.
of_trait <- function(formula, name) {
  if (!is.null(formula)) formula[[2]] <- c(listed_traits(formula)[[name]], as.name(name))[[1]]
  formula
}

value_of <- function(name, formula) {
  value <- get0(name, environment(formula))
  if (!is.function(value)) value
}

check_formula <- function(formula) {
  if (length(formula) != 3) {
    abort("Put the trait on the left of the formula, as in trait ~ sex + age, or trait ~ 1.")
  }
  if ("." %in% all.vars(formula)) {
    abort(
      "The right of the formula lists the covariates, so it cannot hold a dot. ",
      "Write trait ~ 1 to search all markers without covariates."
    )
  }
  terms <- stats::terms(formula)
  if (attr(terms, "intercept") == 0 || !is.null(attr(terms, "offset")) || "|" %in% all.names(formula[[3]])) {
    abort("The null model always has an intercept, and has no offset or random effect. Simplify the formula.")
  }
}

table_source <- function(arguments, formula, variables, outside) {
  data <- arguments[["data"]]
  columns <- as.list(as.data.frame(data[, colnames(data) %in% variables, drop = FALSE]))
  for (name in outside) {
    values <- value_of(name, formula)
    is_by_id <- is.atomic(values) && length(row_ids(data)) > 0 && setequal(names(values), row_ids(data)) &&
      !anyDuplicated(names(values))
    columns[[name]] <- if (is_by_id) values[row_ids(data)] else values
  }
  if (!is.null(arguments[["missing"]])) {
    columns <- lapply(columns, function(values) replace(values, values %in% arguments$missing, NA))
  }
  list(arguments = arguments, columns = columns)
}

study_source <- function(arguments, formula, variables) {
  marker_filters <- c("markers", "exclude", "region", "min_maf", "min_info", "max_missing")
  is_reading <- names(arguments) %in% c("data", setdiff(ask("reading_options"), marker_filters))
  study <- new_study("read", arguments[is_reading])
  is_column <- variables %in% c(names(study$phenotypes), study$markers) |
    vapply(variables, function(name) is.null(value_of(name, formula)), NA)
  columns <- unpack_frame(ask("columns", list(data = study, names = as.list(variables[is_column]))))
  list(arguments = c(arguments[!is_reading], list(data = study)), columns = as.list(columns))
}

# In a data frame the new columns stay with their rows, whichever subjects are then chosen.
with_computed <- function(arguments, computed) {
  if (is.data.frame(arguments[["data"]])) {
    for (columns in computed) arguments$data[names(columns)] <- columns
    computed <- lapply(computed, names)
  }
  arguments[names(computed)] <- computed
  arguments
}

computed_variables <- function(terms, columns, event) {
  frame <- evaluated(stats::model.frame(terms, columns, na.action = stats::na.pass))
  rownames(frame) <- NULL
  covariates <- list()
  for (term in seq_along(labels(terms))) {
    variables <- frame[attr(terms, "factors")[, term] > 0]
    if (length(variables) > 1 || NCOL(variables[[1]]) > 1) {
      design <- stats::model.matrix(terms, frame)
      variables <- as.data.frame(design[, attr(design, "assign") == term, drop = FALSE])
    }
    covariates <- c(covariates, variables)
  }
  covariates <- if (length(covariates) > 0) list(covariates = new_frame(covariates))
  if (!is.null(event)) {
    status <- stats::setNames(list(evaluated(eval(event, columns, environment(terms)))), deparse1(event))
    if (length(status[[1]]) != nrow(frame)) abort("The status in Surv() needs one value per subject.")
    covariates$event <- new_frame(status)
  }
  c(computed_traits(terms, columns, frame), covariates)
}

# cbind() itself would turn factors into their codes, and numbers beside text into text.
computed_traits <- function(terms, columns, frame) {
  if (inherits(frame[[1]], "Surv")) {
    return(surv_columns(frame[[1]], paste(names(frame)[1], "time")))
  }
  listed <- evaluated(lapply(listed_traits(terms), eval, columns, environment(terms)))
  if (length(listed) == 0 && NCOL(frame[[1]]) == 1) {
    return(list(trait = frame[1]))
  }
  traits <- if (length(listed) > 0) listed else as.list(as_columns(frame[[1]], "traits"))
  if (any(vapply(traits, NROW, 0) != nrow(frame))) {
    abort("Each trait in cbind() needs one value per subject.")
  }
  list(traits = new_frame(flat_columns(new_frame(traits, nrow(frame)))))
}

evaluated <- function(code) {
  tryCatch(code, error = function(error) abort("The formula cannot be evaluated: ", conditionMessage(error)))
}
