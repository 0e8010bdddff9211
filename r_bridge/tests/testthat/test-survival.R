patients <- function(seed) {
  cohort <- as.data.frame(simulate_study(n_samples = 200, n_markers = 4, seed = seed))
  rows <- seq_len(200)
  transform(cohort, months = exp(-trait), status = 1 + (rows %% 3 > 0), age = sin(rows), site = rows > 90)
}

test_that("Surv() on the left gives the time and the event, and strata() the baselines", {
  cohort <- patients(1)
  wanted <- scores(cohort, "months", event = "status", covariates = "age", strata = "site")
  expect_equal(attr(wanted, "family"), "cox")
  Surv <- function(...) stop("called") # nolint: object_name_linter.
  expect_equal(scores(Surv(months, status) ~ age + strata(site), cohort), wanted)
  computed <- scores(survival::Surv(2 * months, event = status == 2) ~ strata(site) + age, cohort)
  expect_equal(c(computed), c(wanted))
  expect_error(scores(Surv(age, months, status) ~ 1, cohort), "right-censored")
  expect_error(scores(Surv(months, status) ~ 1, cohort, event = "status"), "given twice")
  expect_error(scores(Surv(months, status) ~ strata(site):age, cohort), "term of their own")

  skip_if_not_installed("survival")
  cohort$outcome <- survival::Surv(cohort$months, cohort$status)
  theirs <- unname(residuals(survival::coxph(outcome ~ age, cohort)))
  expect_equal(unname(c(scores(outcome ~ age, cohort))), theirs, tolerance = 1e-6)
  expect_equal(unname(c(scores(cohort, cohort$outcome, covariates = "age"))), theirs, tolerance = 1e-6)
})

test_that("a replication computes the event again", {
  fit <- quick(Surv(months, status == 2) ~ age + strata(site), patients(1), markers = "snp*")
  again <- replicate_fit(fit, patients(2), keep = fit$factors, permutations = 0)
  expect_equal(c(again$family, again$event), c("cox", "status == 2"))
  expect_gt(NROW(again$survival_curves), 0)
})

test_that("an ordered factor is ordinal", {
  cohort <- transform(patients(1), grade = cut(trait, 3, c("c", "a", "b"), ordered_result = TRUE))
  expect_equal(scan_loci(grade ~ age, cohort, markers = "snp*", permutations = 0)$levels, c("c", "a", "b"))
})
