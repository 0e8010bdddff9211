test_that("a kinship joins by its names, and clusters take several columns", {
  cohort <- as.data.frame(simulate_study("null", n_samples = 200, sibship_size = 4, family_sd = 1))
  family <- rep(1:50, each = 4)
  cohort <- data.frame(id = paste0("s", 1:200), cohort[grep("^snp|^trait$", names(cohort))], litter = family,
                       cage = rep(1:20, 10))
  kinship <- (outer(family, family, "==") + diag(200)) / 2
  fit <- function(...) scan_loci(trait ~ 1, data = cohort, markers = "snp*", permutations = 0, ...)
  in_order <- fit(kinship = kinship)
  expect_gt(in_order$heritability, 0.3)
  dimnames(kinship) <- list(cohort$id, cohort$id)
  shuffled <- order(sin(1:200))
  by_name <- fit(kinship = kinship[shuffled, shuffled])
  expect_equal(by_name$heritability, in_order$heritability, tolerance = 1e-3)
  named <- fit(clusters = c("litter", "cage"))
  expect_length(named$random_effects, 2)
  expect_equal(fit(clusters = cohort[c("litter", "cage")])$random_effects, named$random_effects)
  expect_null(fit(kinship = FALSE)$heritability)
})
