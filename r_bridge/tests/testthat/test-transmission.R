test_that("columns for father and mother give a test within families", {
  calls <- c(rep(c(1, 0, 1), 45), rep(c(1, 0, 0), 15))
  trios <- data.frame(
    id = 1:180, father = NA, mother = NA, status = c(NA, NA, 1), snp1 = calls, snp2 = c(0, 1, 0)
  )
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

test_that("a study keeps its parents as a data frame", {
  study <- simulate_study(parents = TRUE, n_samples = 30, n_markers = 3)
  again <- read_study(as.data.frame(study))
  expect_equal(again$fathers[1:2], study$ids[c(31, 33)])
  expect_equal(names(as.data.frame(again)), names(as.data.frame(study)))
})
