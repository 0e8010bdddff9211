with_traits_added <- function(...) {
  table <- cohort(...)
  table$size <- replace(exp(table$trait / 4), 1:20, NA)
  table$status <- factor(ifelse(table$trait > stats::median(table$trait), "case", "control"))
  table
}

test_that("several traits come by name, by cbind() or as values", {
  table <- with_traits_added()
  fit <- quick(cbind(size, status) ~ age, data = table)
  expect_named(fit$results, c("size", "status"))
  expect_same_finding(fit$results$status, quick(status ~ age, data = table))
  expect_identical(quick(table, traits = "s[it][za]*", covariates = "age")$traits, fit$traits)
  calls <- as.matrix(table[paste0("snp", 1:6)])
  by_values <- quick(calls, traits = table[c("size", "status")], covariates = table["age"])
  expect_equal(glance(by_values)$nobs, c(280, 300))
  values <- cbind(a = table$trait, b = table$size)
  expect_identical(quick(values ~ age, data = table)$traits, c("a", "b"))
  table$both <- values
  expect_identical(quick(both ~ age, data = table)$traits, c("a", "b"))
  expect_identical(quick(calls, traits = unname(values))$traits, c("trait1", "trait2"))
  expect_equal(unname(scores(cbind(size, status) ~ 1, table)[, "size"]), as.vector(scores(size ~ 1, table)))
  expect_error(quick(size ~ age, data = table, traits = "status"), "cbind", class = "pyfut_input_error")
})

test_that("computed traits keep their kinds, and replicate", {
  fit <- quick(cbind(log(size), ill = status) ~ sqrt(age), data = with_traits_added())
  expect_identical(glance(fit)$family, c("gaussian", "binomial"))
  expect_equal(glance(fit)$adj.p.value, stats::p.adjust(glance(fit)$p.value, "holm"))
  expect_setequal(tidy(fit)$trait, c("log(size)", "ill"))
  second <- with_traits_added(cohort = 2)
  again <- replicate_fit(fit, second, permutations = 19)
  expect_same_finding(again$results$ill, replicate_fit(fit$results$ill, second, permutations = 19))
  expect_identical(replicate_fit(fit, second, traits = "log(size)", permutations = 19)$traits, "log(size)")
  expect_true(".ill_mean" %in% names(augment(fit, second)))
  loaded <- load_fit(save_fit(fit, tempfile(fileext = ".json")))
  expect_identical(format(loaded$results$ill), format(fit$results$ill))
  expect_match(pyfut:::command_of(loaded), 'traits = c("log(size)", "ill")', fixed = TRUE)
  expect_s3_class(ggplot2::ggplot_build(plot(loaded))$plot, "ggplot")
})
