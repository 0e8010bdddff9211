reference <- function(...) {
  testthat::skip_if_not(dir.exists("reference"), "the link to validation/reference was not checked out")
  file.path("reference", ...)
}

expected <- function(path) {
  reticulate::import("json")$loads(paste(readLines(path, warn = FALSE), collapse = ""))
}

python <- function() {
  session()
  reticulate::import("pyfut")
}

pick <- function(records, fields) lapply(records, `[`, fields)

for (case in c("noise", "same_snp_twice", "three_locus", "two_locus")) {
  test_that(paste("Forward U case", case, "has the reference's and Python's numbers"), {
    path <- reference("forward_u", paste0(case, c(".csv", ".json", "_replication.csv")))
    wanted <- expected(path[2])
    fit <- forward_u(trait ~ 1, data = read.csv(path[1]), markers = "snp*", folds = "fold", permutations = 19)
    expect_equal(pick(fit$steps, c("factor", "level", "u")), wanted$steps, tolerance = 1e-9)
    fields <- c("u", "cv_u", "cv_curve")
    expect_equal(unclass(fit)[fields], wanted[fields], tolerance = 1e-9)
    again <- replicate_fit(fit, read.csv(path[3]))
    expect_equal(unclass(again)[c("u", "z", "p_value")], wanted$replication, tolerance = 1e-9)

    direct <- python()$forward_u(path[1], "trait", markers = "snp*", folds = "fold", permutations = 19L)
    expect_same_finding(fit, direct$to_dict())
  })
}

for (case in c("binomial", "gaussian", "mdr", "zip")) {
  test_that(paste("GMDR case", case, "has the reference's and Python's numbers"), {
    path <- reference("gmdr", paste0(case, c(".csv", ".json")))
    wanted <- expected(path[2])
    options <- list(
      trait = "score", family = "score", markers = "snp*", environment = intersect("site", wanted$factors),
      folds = "fold", orders = seq_along(wanted$models), permutations = 0L
    )
    options <- options[lengths(options) > 0]
    fit <- do.call(gmdr, c(list(read.csv(path[1])), options))
    fields <- c("order", "factors", "train_accuracy", "test_accuracy", "consistency", "sign_count")
    expect_equal(pick(fit$models, fields), pick(wanted$models, fields), tolerance = 1e-9)
    expect_equal(fit$models, do.call(python()$gmdr, c(path[1], options))$to_dict()$models, tolerance = 1e-12)
  })
}
