test_that("columns for father and mother give a test within families", {
  calls <- c(rep(c(1, 0, 1), 45), rep(c(1, 0, 0), 15))
  trios <- data.frame(id = 1:180, father = NA, mother = NA, status = c(NA, NA, 1), snp1 = calls, snp2 = c(0, 1, 0))
  children <- seq(3, 180, 3)
  trios$father[children] <- children - 2
  trios$mother[children] <- children - 1
  fit <- scan_loci(status ~ 1, data = trios, markers = "snp1", permutations = 0)
  expect_equal(fit$n_samples, 60)
  expect_equal(fit$transmission$n_with_parents, 60)
  expect_equal(as.data.frame(fit, table = "markers")$statistic, (45 - 15)^2 / 60)
  trios$status[-children] <- 0
  expect_equal(scan_loci(status ~ 1, data = trios, permutations = 0, transmission = FALSE)$n_samples, 180)
})
