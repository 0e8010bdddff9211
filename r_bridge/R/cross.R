# R/qtl's crosses, maps and genotype matrices, which are plain lists and arrays: qtl need not be installed.

# What the codes 1, 2 and 3 stand for, in copies of the second founder's allele.
cross_codings <- list(
  f2 = 0:2, bcsft = 0:2, bc = 0:1, riself = c(0L, 2L), risib = c(0L, 2L), dh = c(0L, 2L), haploid = c(0L, 2L)
)
# "Not BB" and "not AA".
partial_codes <- 4:5

# A cross's own phenotypes come before any others.
with_cross_phenotypes <- function(arguments) {
  cross <- arguments[["data"]]
  if (!inherits(cross, "cross")) {
    return(arguments)
  }
  own <- cross$pheno
  named <- c(intersect(arguments[["id_column"]], names(own)), names(own)[tolower(names(own)) == "id"], "id")
  own[[named[1]]] <- as.character(if (named[1] %in% names(own)) own[[named[1]]] else seq_len(nrow(own)))
  attr(arguments$data, "ids") <- own[[named[1]]]
  others <- arguments[["pheno"]]
  arguments$pheno <- c(list(own), if (is.data.frame(others) || is.matrix(others)) list(others) else others)
  arguments
}

pack_cross <- function(cross) {
  kind <- class(cross)[1]
  if (!kind %in% names(cross_codings)) {
    abort("A cross of type ", kind, " has more than two founders, and only two alleles can be analysed.")
  }
  codes <- do.call(cbind, lapply(unname(cross$geno), `[[`, "data"))
  calls <- do.call(cbind, lapply(unname(cross$geno), cross_calls, kind, cross$pheno))
  map <- map_frame(cross_map(cross))
  list(
    cross = switch(kind, bcsft = "f2", haploid = "dh", kind),
    calls = replace(calls, is.na(calls), -1L),
    n_partial = sum(codes %in% partial_codes),
    ids = text_list(attr(cross, "ids")),
    alleles = text_list(c(attr(cross, "alleles"), "A", "B")[1:2]),
    markers = text_list(map$marker),
    chromosomes = text_list(map$chr),
    centimorgans = as.array(map$cM)
  )
}

cross_calls <- function(chromosome, kind, phenotypes) {
  codes <- chromosome$data
  calls <- array(cross_codings[[kind]][as.vector(codes)], dim(codes))
  if (inherits(chromosome, "X") && kind %in% c("f2", "bcsft", "bc")) {
    # X has two codes: a male's are his two alleles, and a female's homozygote is her father's.
    column <- function(name) tolower(unlist(phenotypes[tolower(names(phenotypes)) == name]))
    is_male <- column("sex") %in% c("1", "m", "male")
    is_reversed <- kind != "bc" & column("pgm") %in% "1"
    calls[is_reversed, ] <- 2L - calls[is_reversed, ]
    calls[is_male, ] <- c(0L, 2L)[as.vector(codes[is_male, ])]
  }
  calls
}

cross_map <- function(cross) {
  lapply(cross$geno, function(chromosome) structure(chromosome$map, class = class(chromosome)))
}

# Of a map for each sex, the females' is used.
map_frame <- function(map) {
  is_x <- vapply(map, inherits, NA, "X")
  positions <- lapply(unname(map), function(own) if (is.matrix(own)) unclass(own)[1, ] else unclass(own))
  new_frame(list(
    marker = unlist(lapply(positions, names)),
    chr = rep(replace(names(map), is_x, "X"), lengths(positions)),
    cM = as.double(unlist(positions))
  ))
}

# pull.geno() gives a bare matrix, which is known by its codes: they start at 1.
from_pulled_genotypes <- function(arguments) {
  codes <- arguments[["data"]]
  if (!is_numeric_matrix(codes) || any(c("genotype_coding", "missing") %in% names(arguments))) {
    return(arguments)
  }
  # The first column spares most other matrices a pass.
  is_pulled <- function(values) all(values %in% c(1:3, partial_codes, NA))
  if (!is_pulled(codes[seq_len(min(nrow(codes), length(codes)))]) || !is_pulled(codes)) {
    return(arguments)
  }
  is_partial <- codes %in% partial_codes
  message(
    "pyfut: Took the matrix for R/qtl's codes, in which 1, 2 and 3 are AA, AB and BB",
    if (any(is_partial)) paste0(", and its ", sum(is_partial), " partly informative calls for missing"), "."
  )
  arguments$data <- replace(codes, is_partial, NA) - 1L
  arguments
}
