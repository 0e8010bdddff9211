qtl_data <- function(name) {
  testthat::skip_if_not_installed("qtl")
  get(utils::data(list = name, package = "qtl", envir = environment()))
}

test_that("hyper gives its interaction on all its typed markers, from the cross and from its file", {
  hyper <- qtl_data("hyper")
  fit <- scan_loci(hyper, "bp", permutations = 0)
  expect_equal(fit$n_markers + fit$left_out$identical_markers, sum(qtl::ntyped(hyper, "mar") > 0))
  stem <- tempfile()
  qtl::write.cross(hyper, "csv", stem)
  from_file <- scan_loci(paste0(stem, ".csv"), "bp", permutations = 0, seed = 7)
  expect_equal(from_file$n_markers, fit$n_markers)
  expect_equal(from_file$markers, fit$markers, tolerance = 1e-5)

  two <- qtl::scantwo(qtl::calc.genoprob(hyper), chr = c(6, 15), method = "hk", verbose = FALSE)
  for (best in list(fit$pairs[[1]], from_file$pairs[[1]])) {
    expect_equal(unlist(best$chromosomes), c("6", "15"))
    expect_lt(abs(best$statistic / (2 * log(10)) - max(summary(two)$lod.int)), 0.5)
  }
})

test_that("a cross gives its calls, with X by sex and direction, and takes a formula and other tables", {
  cross <- qtl_data("fake.f2")
  calls <- as.matrix(read_study(cross))
  on_x <- colnames(cross$geno$X$data)
  autosomal <- setdiff(colnames(calls), on_x)
  expect_equal(calls[, autosomal], qtl::pull.geno(cross)[, autosomal] - 1, ignore_attr = TRUE)
  # R/qtl's own codes for X: AA, AB, BA, BB, AY and BY.
  sexes <- qtl::getsex(cross)
  full <- qtl::reviseXdata("f2", "full", sexes, cross$geno$X$data, cross.attr = attributes(cross))
  expect_equal(as.vector(calls[, on_x]), c(0, 1, 1, 2, 0, 2)[as.vector(full)])

  more <- data.frame(id = rev(seq_len(qtl::nind(cross))), again = rev(cross$pheno$phenotype))
  expect_same_finding(
    quick(I(phenotype + 0) ~ sex, cross, markers = 1:8),
    quick(cross, "again", pheno = more, covariates = "sex", markers = colnames(calls)[1:8]),
    tolerance = 1e-8
  )
  class(cross)[1] <- "4way"
  expect_error(read_study(cross), "more than two founders")
})

test_that("pull.geno() and pull.map() give what the cross gives", {
  cross <- subset(qtl_data("listeria"), chr = 1:19)
  study <- read_study(cross)
  expect_match(study$notes, "128 partly informative calls", all = FALSE)
  expect_message(pulled <- read_study(qtl::pull.geno(cross), map = qtl::pull.map(cross)), "128 partly")
  expect_equal(unname(as.matrix(pulled)), unname(as.matrix(study)))
  fits <- lapply(list(study, pulled), scan_loci, trait = cross$pheno$T264, permutations = 0)
  expect_true("flanking-markers" %in% fits[[2]]$note_codes)
  expect_equal(fits[[2]]$markers, fits[[1]]$markers)
})

test_that("several files are one study, and a file's dosages come back", {
  table <- cohort()
  table$id <- paste0("s", seq_len(nrow(table)))
  last <- grep("^(snp|rs)", names(table), value = TRUE)[4:6]
  files <- c(as_file(table[setdiff(names(table), last)]), as_file(table[300:1, c("id", last)]))
  expect_same_finding(quick(files, "trait"), quick(table, "trait"))

  lines <- c("#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a b c", "1 5 rs1 A G . . . DS 0.25 . 2")
  writeLines(c("##fileformat=VCFv4.2", gsub(" ", "\t", lines)), file <- tempfile(fileext = ".vcf"))
  expect_identical(as.vector(as.matrix(read_study(file))), c(0.25, NA, 2))
})
