joint_cohort <- function(number) {
  study <- simulate_study(model = "threshold_1", n_samples = 400, n_markers = 4, cohort = number)
  cohort <- as.data.frame(study)
  cohort$other <- sin(seq_len(400) * number) - cohort$trait / 4
  cohort$kind <- factor(c("b", "c", "a")[as.integer(cut(rank(cohort$trait), 3))])
  cohort
}

test_that("joint = TRUE gives one result, which replicates and predicts", {
  fit <- scan_loci(cbind(trait, other) ~ 1, data = joint_cohort(1), joint = TRUE, permutations = 19)
  expect_s3_class(fit, "pyfut_scan")
  expect_equal(vapply(fit$outcomes, `[[`, "", "name"), c("trait", "other"))
  expect_equal(nrow(glance(fit)), 1)
  expect_equal(nrow(tidy(fit)), length(fit$pairs))
  expect_match(names(coef(fit)), "snp.*\\[(trait|other)\\]")
  expect_lt(replicate_fit(fit, joint_cohort(2), permutations = 99)$p_value, 0.05)
  expect_true("mean_other" %in% names(predict(fit, joint_cohort(2))))
})

test_that("an unordered factor is multinomial", {
  cohort <- joint_cohort(1)[c("kind", paste0("snp", 1:4))]
  expect_equal(gmdr(kind ~ 1, data = cohort, orders = 1, permutations = 0)$family, "multinomial")
  expect_setequal(colnames(scores(kind ~ 1, data = cohort)), c("a", "b", "c"))
  expect_error(forward_u(kind ~ 1, data = cohort), "unordered classes")
})
