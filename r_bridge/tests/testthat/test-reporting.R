test_that("effects are glm's, from names, a formula or a fit", {
  data <- cohort()
  data <- data[ave(data$age, data$snp1, data$snp2, FUN = length) > 2, ] # Smaller cells are left out.
  model <- glm(trait ~ snp1 * snp2 + log(age), data = data)
  sizes <- estimate_effects(trait ~ log(age), data, factors = c("snp1", "snp2"), reference = c(snp1 = 0))
  expect_equal(tidy(sizes)$estimate, unname(coef(model)[tidy(sizes)$term]))
  fit <- gmdr(trait ~ log(age), data, model = c("snp1", "snp2"), permutations = 0)
  of_fit <- effects(fit, data)
  expect_equal(tidy(of_fit), tidy(sizes))
  expect_true(of_fit$selected)
  expect_s3_class(plot(sizes), "ggplot")
  expect_match(command_of(of_fit), "^effects\\(fit, data")
})

test_that("meta takes results and files, labelled by their names", {
  each <- lapply(1:2, function(number) estimate_effects(cohort(cohort = number), "trait", factors = "snp1"))
  pooled <- meta(list(north = each[[1]], south = save_fit(each[[2]], tempfile(fileext = ".json"))))
  terms <- do.call(rbind, lapply(each, tidy))
  expect_equal(tidy(pooled)$estimate, weighted.mean(terms$estimate, terms$std.error^-2))
  expect_equal(pooled$studies, c("north", "south"))
  expect_no_error(ggplot2::ggplot_build(plot(pooled)))
  expect_match(command_of(pooled), "^meta\\(results")
  expect_error(meta(each[[1]]), "two or more", class = "pyfut_input_error")
})

test_that("qc names what to exclude", {
  data <- cohort()
  data$snp2[1:40] <- NA
  checked <- qc(data)
  expect_equal(checked$failed_markers, "snp2")
  expect_equal(tidy(checked)$call_rate[2], 260 / 300)
  expect_match(command_of(checked), "^qc\\(data")
})
