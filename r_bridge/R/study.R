#' Read a study
#'
#' Reads genotypes and phenotypes once, matched by ID, for use in several analyses. Large genotype files stay
#' on disk. A study restored with [readRDS()] reads its files again when it is next used.
#'
#' @param data A table, PLINK, VCF or BGEN file, or several of the same subjects; a data frame; an R/qtl
#'   cross; or a matrix of subjects by markers, of dosages or coded 0, 1, 2 or as by `qtl::pull.geno()`.
#' @param ... Other options, by name:
#'   * `exclude`, `region` (such as `"6:25-34Mb"`), `min_maf`, `min_info`, `max_missing`: leave markers out.
#'   * `subjects`, `exclude_subjects` (IDs, or logical values), `max_subject_missing`: choose subjects.
#'   * `id_column`: the column of subject IDs.
#'   * `genotype_coding`: settles a table's coding, such as `"1/2/3"`, or three labels.
#'   * `missing`: further codes for a missing value, such as 999.
#' @param pheno A file or a data frame of traits and covariates, with an ID column or row names; or a list of
#'   them.
#' @param map A file or a data frame of marker positions, or an R/qtl map.
#' @param markers Names, patterns such as `"rs*"`, or column positions. By default, all genotype columns.
#' @return A `pyfut_study`: a list with `n_samples`, `markers`, `ids`, `family_ids`, `fathers`, `mothers`,
#'   `notes` and the data frame `phenotypes`. [as.matrix()] gives the genotypes or dosages, and
#'   [as.data.frame()] everything in one table, with any parents in `PAT` and `MAT`.
#' @examples
#' file <- tempfile(fileext = ".csv")
#' write.csv(as.data.frame(simulate_study(n_samples = 200)), file, row.names = FALSE)
#' study <- read_study(file)
#' study
#' as.matrix(study)[1:3, 1:5]
#' @export
read_study <- function(data, ..., pheno = NULL, map = NULL, markers = NULL) {
  new_study("read", with_marker_names(own_arguments(...)))
}

# The engine's object lasts for one session, so a study also keeps the request that makes it again.
new_study <- function(request, arguments, repeatable = arguments) {
  answer <- ask(request, arguments)
  origin <- list(handle = answer$handle, request = request, arguments = repeatable, folder = getwd())
  structure(study_fields(answer), origin = list2env(origin, parent = emptyenv()), class = "pyfut_study")
}

study_fields <- function(answer) {
  phenotypes <- unpack_frame(answer$phenotypes)
  c(list(n_samples = nrow(phenotypes), phenotypes = phenotypes), lapply(answer$text, as.character))
}

study_handle <- function(study) {
  origin <- attr(study, "origin")
  session()
  if (reticulate::py_is_null_xptr(origin$handle)) {
    if (dir.exists(origin$folder)) {
      previous <- setwd(origin$folder)
      on.exit(setwd(previous))
    }
    answer <- ask(origin$request, origin$arguments)
    compared <- c("phenotypes", "markers", "ids")
    if (!identical(study_fields(answer)[compared], unclass(study)[compared])) {
      abort("The source of this study has changed since it was saved. Read or simulate it again.")
    }
    origin$handle <- answer$handle
  }
  origin$handle
}

# The engine would not see a change made in R, and would analyse the old values.
refuse_change <- function() {
  abort("A study cannot be changed. Change as.data.frame(study), or give new columns as `pheno`.")
}

#' @export
`$<-.pyfut_study` <- function(x, name, value) refuse_change()

#' @export
`[[<-.pyfut_study` <- function(x, ..., value) refuse_change()

#' @export
print.pyfut_study <- function(x, ...) {
  writeLines(x$description)
  invisible(x)
}

#' @export
as.matrix.pyfut_study <- function(x, ...) {
  calls <- ask("genotypes", list(data = x))
  calls[is.nan(calls)] <- NA
  dimnames(calls) <- list(if (length(x$ids) > 0) x$ids, x$markers)
  calls
}

#' @export
as.data.frame.pyfut_study <- function(x, row.names = NULL, # nolint: object_name_linter.
                                      optional = FALSE, ...) {
  ids <- if (length(x$family_ids) > 0) list(FID = x$family_ids, IID = x$ids) else list(id = x$ids)
  parents <- list(PAT = x$fathers, MAT = x$mothers)
  ids <- c(ids, parents[!names(parents) %in% names(x$phenotypes)])
  new_frame(c(ids[lengths(ids) > 0], x$phenotypes, as.data.frame(as.matrix(x))), x$n_samples)
}
