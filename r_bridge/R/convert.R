# R values to the engine and back; pyfut/bridge/values.py is the other half. reticulate's own
# conversion loses NA and names, so only plain numeric arrays, text without NA and lists cross.

per_subject_options <- c("trait", "event", "folds", "strata", "clusters")
column_options <- c("traits", "covariates", "environment")

pack_arguments <- function(arguments) {
  if (length(arguments) > 0 && (is.null(names(arguments)) || !all(nzchar(names(arguments))))) {
    abort("Give each option by name, as in `permutations = 99`.")
  }
  arguments <- arguments[!vapply(arguments, is.null, NA)]
  for (name in names(arguments)[duplicated(names(arguments))]) {
    abort("`", name, "` was given twice.")
  }
  arguments <- from_pulled_genotypes(with_cross_phenotypes(arguments))
  packed <- Map(pack_option, arguments, as.character(names(arguments)))
  if (is_numeric_matrix(arguments[["data"]])) {
    labels <- list(ids = row_ids(arguments[["data"]]), marker_names = colnames(arguments[["data"]]))
    labels <- labels[lengths(labels) > 0 & !names(labels) %in% names(packed)]
    packed <- c(packed, lapply(labels, text_list))
  }
  stats::setNames(packed, as.character(names(packed)))
}

is_numeric_matrix <- function(value) {
  is.matrix(value) && is.numeric(value)
}

pack_option <- function(value, name) {
  if (inherits(value, "python.builtin.object")) {
    return(value)
  }
  if (name == "data") {
    return(pack_data(value))
  }
  if (name == "map" && inherits(value, "map")) {
    return(pack_frame(map_frame(value)))
  }
  if (name == "clusters" && (NCOL(value) > 1 || is_few_names(value))) {
    return(if (NCOL(value) > 1) pack_frame(as_columns(value, name)) else pack_setting(value, name))
  }
  if (name == "kinship" && (inherits(value, "pyfut_study") || !is.null(rownames(value)))) {
    return(pack_data(if (is.matrix(value)) as.data.frame(value) else value))
  }
  if (name %in% per_subject_options && NROW(value) > 1) {
    return(pack_series(value, name))
  }
  if (name %in% column_options && !names_columns(value)) {
    return(pack_frame(as_columns(value, name)))
  }
  if (is.data.frame(value) || (is.matrix(value) && name %in% c("pheno", "map"))) {
    return(pack_frame(as.data.frame(value)))
  }
  if (is.list(value)) lapply(unname(value), pack_option, name) else pack_setting(value, name)
}

# No study is as small as the most columns that `clusters` takes.
is_few_names <- function(value) {
  names_columns(value) && length(value) <= 4
}

names_columns <- function(value) {
  length(value) == 0 || (is.character(value) && is.null(dim(value)) && !anyNA(value))
}

as_columns <- function(value, name) {
  if (is.atomic(value) && is.null(dim(value))) {
    return(new_frame(stats::setNames(list(value), name), ids = names(value)))
  }
  if (is.matrix(value) && is.null(colnames(value))) {
    colnames(value) <- paste0(sub("s$", "", name), seq_len(ncol(value)))
  }
  as.data.frame(value, optional = TRUE)
}

pack_data <- function(data) {
  if (inherits(data, "pyfut_study")) {
    study_handle(data)
  } else if (inherits(data, "cross")) {
    pack_cross(data)
  } else if (is_numeric_matrix(data)) {
    if (is.object(data)) unclass(data) else data # NumPy reads R's own memory.
  } else if (is.data.frame(data) || is.matrix(data)) {
    pack_frame(as.data.frame(data))
  } else if (is.character(data) && length(data) > 0) {
    pack_setting(path.expand(data), "data")
  } else {
    abort("`data` must be a data frame, a matrix, file paths, a cross or a study, not ", class(data)[1], ".")
  }
}

pack_setting <- function(value, name) {
  if (!is.atomic(value) || anyNA(value)) {
    abort("`", name, "` cannot be ", if (is.atomic(value)) "NA" else paste("a", class(value)[1]), ".")
  }
  if (is.numeric(value) && length(dim(value)) > 1) {
    return(unclass(value))
  }
  value <- if (is.character(value) || is.factor(value)) utf8(value) else as.vector(value)
  if (length(value) == 1) value else as.list(value)
}

utf8 <- function(text) {
  text <- as.character(text)
  if (!l10n_info()[["UTF-8"]]) {
    # In the C locale R leaves the text of a UTF-8 file unmarked, and would escape its bytes.
    is_unmarked <- Encoding(text) == "unknown" & validUTF8(text)
    Encoding(text[is_unmarked]) <- if (any(is_unmarked)) "UTF-8" else "unknown"
  }
  enc2utf8(text)
}

# reticulate makes a list of several strings, but a string of one.
text_list <- function(text) {
  if (is.null(text)) NULL else if (length(text) == 1) list(utf8(text)) else utf8(text)
}

pack_series <- function(value, name) {
  if (NCOL(value) != 1) {
    abort("`", name, "` must be one column, not ", NCOL(value), ".")
  }
  ids <- names(value)
  if (length(dim(value)) == 2) {
    ids <- row_ids(value)
    name <- c(colnames(value), name)[1]
    value <- if (is.data.frame(value)) value[[1]] else value[, 1]
  }
  if (!is.atomic(value)) {
    abort("`", name, "` must be a column name or one value per subject, not a ", class(value)[1], ".")
  }
  list(column = pack_column(value), name = utf8(name), ids = text_list(ids))
}

# Row numbers, also those left by subsetting, are no IDs.
row_ids <- function(table) {
  ids <- if (is.data.frame(table)) attr(table, "row.names") else rownames(table)
  if (is.character(ids) && !identical(ids, as.character(seq_along(ids)))) ids
}

pack_frame <- function(frame) {
  columns <- flat_columns(frame)
  if (length(columns) == 0 || nrow(frame) == 0) {
    abort("The data frame has ", nrow(frame), " rows and ", length(columns), " usable columns.")
  }
  # Neighbouring numeric columns cross as one matrix, so that a wide table costs one copy and no more.
  kinds <- vapply(columns, typeof, "", USE.NAMES = FALSE)
  is_plain <- kinds %in% c("integer", "double") & !vapply(columns, is.object, NA)
  continues <- c(FALSE, (kinds[-1] == kinds[-length(kinds)]) & is_plain[-1] & is_plain[-length(kinds)])
  runs <- lapply(unname(split(unname(columns), cumsum(!continues))), function(run) {
    if (length(run) == 1) {
      return(pack_column(run[[1]]))
    }
    values <- unlist(run, use.names = FALSE)
    dim(values) <- c(nrow(frame), length(run))
    list(kind = typeof(values), values = values)
  })
  list(runs = runs, names = text_list(names(columns)), ids = text_list(row_ids(frame)))
}

# Matrix columns are spread out as print() shows them; list columns cannot be analysed and are left behind.
flat_columns <- function(frame) {
  columns <- as.list(frame)
  columns <- columns[vapply(columns, is.atomic, NA)]
  is_wide <- lengths(lapply(columns, unclass), use.names = FALSE) > nrow(frame) # Surv counts its rows.
  if (!any(is_wide)) {
    return(columns)
  }
  spread <- lapply(seq_along(columns), function(i) {
    if (is_wide[i]) as.list(data.frame(lapply(columns[i], unclass), check.names = FALSE)) else columns[i]
  })
  do.call(c, spread)
}

pack_column <- function(column) {
  if (inherits(column, "integer64")) {
    column <- utils::type.convert(as.character(column), as.is = TRUE, numerals = "no.loss")
  }
  if (is.logical(column)) {
    return(list(kind = "logical", values = as.array(as.integer(column))))
  }
  if (!is.factor(column) && typeof(column) %in% c("integer", "double")) {
    return(list(kind = typeof(column), values = as.array(as.vector(unclass(column)))))
  }
  kind <- if (is.ordered(column)) "ordered" else if (is.factor(column)) "factor" else "character"
  levels <- if (is.factor(column)) levels(column) else unique(as.character(column))
  known <- levels[!is.na(levels)]
  codes <- if (is.factor(column)) match(levels, known)[column] else match(as.character(column), known)
  list(kind = kind, values = as.array(codes), levels = as.list(utf8(known)))
}

new_frame <- function(columns, n_rows = length(columns[[1]]), ids = NULL) {
  has_ids <- length(ids) > 0 && !anyDuplicated(ids)
  structure(columns, class = "data.frame", row.names = if (has_ids) ids else .set_row_names(n_rows))
}

unpack_frame <- function(packed) {
  columns <- stats::setNames(lapply(packed$columns, unpack_column), as.character(packed$names))
  new_frame(columns, packed$n_rows, as.character(packed$ids))
}

unpack_column <- function(packed) {
  values <- as.vector(packed$values)
  values[is.nan(values)] <- NA
  levels <- as.character(packed$levels)
  switch(packed$kind,
    character = levels[values],
    factor = ,
    ordered = factor(values, seq_along(levels), levels, ordered = packed$kind == "ordered"),
    as.vector(values, packed$kind)
  )
}
