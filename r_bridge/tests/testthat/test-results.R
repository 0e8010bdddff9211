first <- cohort()
second <- cohort(cohort = 2)
fits <- list(
  forward_u = quick(trait ~ age, first),
  gmdr = gmdr(trait ~ age, first, orders = 1:2, permutations = 19),
  scan = scan_loci(trait ~ age, first, permutations = 19),
  stepwise = stepwise(trait ~ age, first)
)
replications <- lapply(fits, replicate_fit, second, permutations = 19)
power <- estimate_power(n_samples = c(50, 100), methods = "forward_u", replicates = 2, permutations = 19)
everything <- c(fits, replications, list(power))

test_that("every result prints, tabulates and plots", {
  withr::local_pdf(NULL)
  for (fit in everything) {
    expect_output(print(fit), substr(format(fit), 1, 20), fixed = TRUE)
    expect_output(print(summary(fit)), "Table \"")
    expect_gt(nrow(as.data.frame(fit)), 0)
    expect_identical(names(tidy(fit))[1], "term")
    expect_type(tidy(fit)$estimate, "double")
    expect_identical(nrow(glance(fit)), 1L)
    expect_no_warning(print(plot(fit)))
  }
  fit <- gmdr(trait ~ 1, first, orders = 2:3, permutations = 19)
  for (kind in c("cells", "groups", "interaction", "cv", "null")) {
    expect_no_warning(print(plot(fit, kind)))
  }
  expect_error(plot(fits$scan, "cells"), "`kind` must be one of")
  expect_identical(as.data.frame(fits$gmdr)$order, 1:2)
  expect_identical(glance(forward_u(trait ~ 1, first, permutations = 0))$p.value, NA_real_)
})

test_that("plots show the engine's data", {
  withr::local_pdf(NULL)
  for (kind in c("aic", "coefficients", "groups")) {
    expect_s3_class(expect_no_warning(print(plot(fits$stepwise, kind))), "ggplot")
  }
  expect_equal(plot(fits$stepwise, "coefficients")$data$value, tidy(fits$stepwise)$estimate)
  expect_equal(plot(fits$forward_u, scale = "score")$data$value, tidy(fits$forward_u)$estimate)
  expect_identical(levels(plot(replications$gmdr)$data$series), c("Discovery", "Replication"))
  expect_identical(nrow(plot(fits$gmdr, order = 1)$data), 2L * length(fits$gmdr$models[[1]]$cells))
  expect_error(plot(replications$forward_u, "cells"), "Only a GMDR model", class = "pyfut_input_error")
})

test_that("every kind of plot draws, and an unknown option is an error", {
  withr::local_pdf(NULL)
  map <- data.frame(marker = paste0("snp", 1:6), chr = rep(1:3, 2), cM = rep(c(5, 60), each = 3))
  mapped <- scan_loci(trait ~ age, first, map = map, kinship = FALSE, permutations = 0)
  for (kind in c("manhattan", "qq", "heatmap", "network")) {
    expect_no_warning(print(plot(mapped, kind)))
  }
  expect_equal(plot(fits$scan, "manhattan")$data$y, fits$scan$profile$strengths)
  expect_no_warning(print(plot(fits$gmdr, "information")))
  first$died <- as.integer(first$age > 30)
  first$years <- exp(first$trait / 4)
  expect_no_warning(print(plot(forward_u(first, "years", event = "died", permutations = 0), "survival")))
  expect_identical(plot(fits$scan, title = "Pairs")$labels$title, "Pairs")
  expect_error(plot(fits$scan, colour = "red"), "no option `colour`", class = "pyfut_input_error")
  expect_error(plot(fits$scan, size = c(3, 3)), "ggsave")
})

test_that("any two factors are shown from the data, also under a formula that R computes", {
  fit <- quick(exp(trait) ~ 1, first)
  shown <- plot(fit, factors = c("snp5", "site"), data = first)$data
  means <- tapply(exp(first$trait), first[c("snp5", "site")], mean)
  large <- shown[shown$size > 10 & !shown$pooled, ]
  expect_gt(nrow(large), 3)
  expect_equal(large$value, means[cbind(large$level_0, large$level_1) + 1])
})

test_that("coef, fitted and residuals are those of lm and glm", {
  first$high <- as.integer(first$trait > stats::median(first$trait))
  fit <- stepwise(high ~ 1, first)
  same <- stats::glm(stats::reformulate(fit$terms, "high"), stats::binomial, first)
  expect_equal(coef(fit), coef(same)[-1], tolerance = 1e-6)
  expect_equal(unname(predict(fit, first, type = "response")), unname(fitted(same)), tolerance = 1e-6)
  expect_equal(unname(residuals(fit, first)), unname(residuals(same, "response")), tolerance = 1e-6)
  fit <- quick(exp(trait) ~ log(age), first)
  null <- stats::lm(exp(trait) ~ log(age), first)
  expect_equal(unname(fitted(fit, first)), unname(fitted(null)) + predict(fit, first)$mean)
  expect_named(coef(fits$gmdr), vapply(fits$gmdr$groups, `[[`, "", "label"))
  expect_identical(unname(coef(fits$scan)[1]), fits$scan$loci[[1]]$effect)
  expect_error(residuals(fit), "Give the subjects")
})

test_that("a result has every field of the JSON", {
  json <- reticulate::import("json", convert = FALSE)
  for (fit in everything) {
    expect_identical(names(fit), names(reticulate::py_to_r(json$loads(attr(fit, "json")))))
  }
  expect_type(fits$scan$confirmed_factors, "character")
})

test_that("JSON crosses exactly, and lists of one stay lists", {
  pyfut <- reticulate::import("pyfut")
  files <- tempfile(c("r", "python"), fileext = ".json")
  for (fit in c(fits, replications)) {
    save_fit(fit, files[1])
    pyfut$load(files[1])$save(files[2])
    expect_identical(readLines(files[2]), readLines(files[1]))
    expect_identical(load_fit(files[2]), fit)
  }
  save_fit(fits$forward_u, files[1])
  expect_identical(pyfut$load(files[1])$cv_u, fits$forward_u$cv_u)
  expect_match(readLines(files[1]), "\"covariates\": [", fixed = TRUE, all = FALSE)
  expect_identical(quick(first, "trait", seed = 2^40)$provenance$options$seed, 2^40)
})

test_that("results and studies work after a restart", {
  file <- tempfile(fileext = ".rds")
  saveRDS(list(fit = fits$forward_u, study = read_study(as_file(second))), file)
  printed <- in_new_session(
    sprintf("saved <- readRDS(%s)", deparse(file)),
    "print(saved$fit)",
    "print(replicate_fit(saved$fit, saved$study)$z, digits = 10)"
  )
  expect_identical(head(printed, -1), capture.output(print(fits$forward_u)))
  expect_identical(tail(printed, 1), capture.output(print(replications$forward_u$z, digits = 10)))
})

test_that("a restored study refuses a file that has changed", {
  file <- as_file(first)
  study <- unserialize(serialize(read_study(file), NULL))
  file.copy(as_file(second), file, overwrite = TRUE)
  expect_error(quick(study, "trait"), "has changed")
  expect_error(study$phenotypes$trait <- 0, "cannot be changed")
})

test_that("predictions are the groups' means, in the order of the rows", {
  fit <- quick(trait ~ 1, first)
  expect_equal(predict(fit, first)$mean, ave(first$trait - mean(first$trait), predict(fit, first)$group))
  shuffled <- tibble::as_tibble(first[300:1, ])
  shuffled[[fit$factors[1]]][1] <- NA
  added <- augment(fit, shuffled)
  expect_s3_class(added, "tbl_df")
  expect_identical(added$.fitted, c(NA, rev(predict(fit, first)$mean)[-1]))
  expect_type(augment(fits$gmdr, as_file(first))$.high_risk, "logical")
  expect_error(predict(fit), "Give the subjects")
  expect_error(predict(replications$gmdr, first), "no model")
})

test_that("the command in the report repeats the fit", {
  data <- first
  for (fit in c(fits, list(quick(exp(trait) ~ log(age), first, seed = 3)))) {
    expect_same_finding(eval(str2lang(command_of(fit))), fit)
  }
  fit <- fits$gmdr
  data <- second
  expect_same_finding(eval(str2lang(command_of(replications$gmdr))), replications$gmdr)
  page <- readLines(report(fit, tempfile(fileext = ".html"), replications$gmdr), warn = FALSE)
  expect_match(page, "replicate_fit(fit, data", fixed = TRUE, all = FALSE)
})

test_that("the report and the TSV keep names as text, and no input is overwritten", {
  names(first) <- sub("snp", "=<script>", names(first))
  input <- as_file(first)
  fit <- quick(input, "trait")
  page <- readLines(report(fit, tempfile(fileext = ".html")), encoding = "UTF-8", warn = FALSE)
  expect_match(page, "=&lt;script&gt;", fixed = TRUE, all = FALSE)
  expect_no_match(page, "=<script>", fixed = TRUE)
  expect_no_match(readLines(write_fit_tsv(fit, tempfile(fileext = ".tsv"))), "^=")
  expect_error(save_fit(fit, input), "is an input")
})
