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
