test_that("NA in integers, logicals, factors and text acts as in a file", {
  table <- cohort()
  table$snp1[c(3, 40)] <- NA
  table$age <- replace(as.integer(table$age), 5:7, NA)
  table$smokes <- replace(seq_len(300) %% 4 == 0, 11:12, NA)
  table$site <- factor(replace(table$site, 21, NA))
  table$batch <- replace(rep(c("a", "b"), each = 150), 31, NA)
  table$trait[41:42] <- c(NA, NaN)
  run <- function(data) quick(trait ~ age + smokes + batch, data = data, environment = "site")
  fit <- run(table)
  expect_identical(fit$n_samples, 291L)
  expect_identical(fit$left_out$drawn_calls, 2L)
  expect_same_finding(fit, run(as_file(table)))
  expect_same_finding(fit, run(tibble::as_tibble(table)))
  expect_same_finding(fit, run(transform(table, site = addNA(site))))
})

test_that("a logical or factor trait with NA acts as in a file", {
  table <- cohort()
  is_high <- replace(table$trait > median(table$trait), 1:4, NA)
  for (values in list(is_high, factor(is_high, labels = c("control", "case")), as.integer(is_high))) {
    table$trait <- values
    fit <- quick(trait ~ 1, table)
    expect_identical(fit$n_samples, 296L)
    expect_same_finding(fit, quick(trait ~ 1, as_file(table)))
    expect_same_finding(fit, quick(as.matrix(table[paste0("snp", 1:6)]), values))
  }
})

test_that("matrices and wide data frames keep integer NA", {
  study <- simulate_study(n_samples = 200, n_markers = 150, missing = 0.02)
  calls <- as.matrix(study)
  y <- study$phenotypes$trait
  expect_true(is.integer(calls) && anyNA(calls))
  fit <- quick(calls, y)
  expect_identical(fit$left_out$drawn_calls, sum(is.na(calls)))
  expect_same_finding(fit, quick(calls + 0, y))
  expect_same_finding(fit, quick(as.data.frame(study), "trait"))
  expect_same_finding(fit, quick(y ~ 1, data = calls))
  expect_same_finding(fit, quick(trait ~ 1, data = cbind(trait = y, calls)))
})

test_that("row names and names match subjects", {
  table <- cohort()
  calls <- as.matrix(data.frame(table[paste0("snp", 1:6)], row.names = table$id))
  y <- stats::setNames(table$trait, table$id)
  reversed <- rev(y)
  fit <- quick(calls, y)
  expect_same_finding(fit, quick(calls, reversed))
  expect_same_finding(fit, quick(reversed ~ 1, calls))
  expect_same_finding(fit, quick(y ~ 1, calls, pheno = data.frame(y = reversed)))
  expect_identical(rownames(predict(fit, calls)), table$id)
  expect_equal(c(scores(calls, y)), y - mean(y))

  part <- table[101:300, ]
  adjusted <- residuals(lm(trait ~ age, part))
  expect_same_finding(quick(part, adjusted), quick(part, unname(adjusted)))
})

test_that("an ordered factor keeps its order", {
  table <- cohort()
  table$dose <- cut(table$trait, 3, c("low", "medium", "high"), ordered_result = TRUE)
  fit <- forward_u(trait ~ 1, table, environment = "dose", permutations = 0)
  expect_identical(fit$factor_details[[1]]$kind, "ordered")
  expect_identical(fit$factor_details[[1]]$labels, levels(table$dose))
})

test_that("a formula and the data may come in any natural order", {
  table <- cohort()
  fit <- quick(table, "trait", covariates = "age")
  expect_same_finding(fit, quick(trait ~ age, table))
  expect_same_finding(fit, quick(table, trait ~ age))
  expect_same_finding(fit, quick(formula = trait ~ age, data = table))
  expect_same_finding(fit, quick(trait ~ age, read_study(table), markers = 1:6))
  expect_same_finding(fit, quick(table, table$trait, covariates = table["age"], markers = "snp*"))
})

test_that("computed terms give lm's residuals, from a data frame or a file", {
  table <- cohort()
  table$age[2] <- NA
  formula <- exp(trait / 4) ~ I(age^2) + site * age + factor(snp6)
  wanted <- unname(residuals(lm(formula, table, na.action = na.exclude)))
  expect_equal(as.vector(scores(formula, table)), wanted)
  expect_equal(as.vector(scores(formula, as_file(table))), wanted)
})

test_that("a factor with the levels 0, 1 and 2 is adjusted for as a factor", {
  table <- transform(cohort(), snp6 = factor(snp6))
  expect_equal(as.vector(scores(trait ~ snp6, table)), unname(residuals(lm(trait ~ snp6, table))))
})

test_that("a column that a formula computes with is not searched as a marker", {
  table <- cohort()
  names(table)[names(table) == "snp6"] <- "snp_count"
  for (data in list(table, as_file(table))) {
    for (markers in list(NULL, "snp*")) {
      expect_identical(quick(log1p(snp_count) ~ age, data, markers = markers)$n_markers, 5L)
    }
  }
})

test_that("computed terms follow the choice of subjects and the codes for missing", {
  table <- cohort()
  fit <- quick(trait ~ log(age), table[1:200, ])
  expect_same_finding(fit, quick(trait ~ log(age), table, subjects = table$id[1:200]))
  table$age[1:3] <- 999
  expect_identical(quick(trait ~ log(age), table, missing = 999)$n_samples, 297L)
})

test_that("a replication computes the formula's terms in the new cohort", {
  second <- cohort(cohort = 2)
  fit <- quick(exp(trait) ~ poly(age, 2), cohort())
  wanted <- replicate_fit(fit, exp(trait) ~ age + I(age^2), data = second)
  expect_equal(replicate_fit(fit, second)$z, wanted$z)
  expect_identical(replicate_fit(fit, second, trait ~ 1)$covariates, character())

  y <- cohort()$trait
  expect_error(replicate_fit(quick(y ~ 1, cohort(), markers = "snp*"), second), class = "pyfut_input_error")
})

test_that("awkward names stay text everywhere", {
  for (name in c("<script>", "=SUM(A1)", "$x_1$", "a'); q(", "caf\u00e9 cr\u00e8me", "x ~ stop()")) {
    table <- cohort()
    marker <- paste0(name, "!")
    table$trait <- table$trait + 2 * table$snp3
    names(table)[match(c("trait", "snp3"), names(table))] <- c(name, marker)
    formula <- stats::as.formula(call("~", as.name(name), quote(log(age))))
    markers <- c("snp1", "snp2", marker)
    fits <- list(
      quick(formula, table, markers = markers),
      gmdr(table, name, markers = markers, orders = 2, permutations = 0),
      stepwise(table, name, markers = markers)
    )
    for (fit in fits) {
      expect_identical(fit$trait, name)
      expect_true(marker %in% fit$factors)
      expect_match(format(fit), name, fixed = TRUE)
      expect_match(tidy(fit)$term, marker, fixed = TRUE, all = FALSE)
      expect_identical(str2lang(command_of(fit))$markers, str2lang(deparse1(markers)))
      expect_no_error(ggplot2::ggplot_build(plot(fit)))
    }
  }
})

test_that("text in Latin-1, dates, and matrix and list columns are taken", {
  table <- cohort()
  table$site <- iconv(sub("north", "n\u00f6rth", table$site), "UTF-8", "latin1")
  table$day <- as.Date("2020-01-01") + table$age
  table$both <- cbind(a = table$age, b = sqrt(table$age))
  table$extra <- as.list(seq_len(300))
  phenotypes <- read_study(table)$phenotypes
  expect_true("n\u00f6rth" %in% levels(phenotypes$site))
  expect_identical(phenotypes$both.b, sqrt(table$age))
  expect_equal(c(scores(trait ~ day, table)), c(scores(trait ~ age, table)))
})

test_that("a family may be written as for glm()", {
  table <- cohort(distribution = "poisson")
  wanted <- unname(residuals(glm(trait ~ age, poisson, table), "response"))
  expect_equal(as.vector(scores(trait ~ age, table, family = poisson)), wanted, tolerance = 1e-6)
  expect_error(scores(trait ~ age, table, family = poisson("sqrt")), "has the log link")
})

test_that("an array of cells keeps R's indexing", {
  study <- simulate_study(cells = matrix(c(0, 10, 20), 3, 3), cell_sds = 0.01, n_samples = 100)
  copies <- unname(as.matrix(study)[, study$causal_markers[1]])
  expect_equal(study$phenotypes$trait, 10 * copies, tolerance = 0.01)
})

test_that("mistakes are R conditions in R's spelling", {
  table <- cohort()
  expect_error(forward_u(trat ~ 1, table), "Did you mean 'trait'", class = "pyfut_input_error")
  expect_error(forward_u(trait ~ 1, table, permutatons = 9), "'permutations'", class = "pyfut_error")
  expect_error(forward_u(trait ~ 1, table, folds = 2.5), "`folds` must be a whole number")
  expect_error(scan_loci(table, "trait", screen = 3, inference = "permutation"), "`inference = \"perm")
  expect_error(simulate_study(samples = 5), "'n_samples'", class = "pyfut_input_error")
  expect_error(forward_u(trait ~ 1, table, seed = NA), "`seed` cannot be NA")
  expect_error(forward_u(table, table$trait[-1]), "a vector named by ID")
  expect_error(forward_u(table, "trait", 5), "by name")
  expect_error(forward_u(trait ~ ., table), "cannot hold a dot")
  expect_error(forward_u(~age, table), "on the left")
  expect_error(forward_u(trait ~ age - 1, table), "intercept")
  expect_error(forward_u(trait ~ age, table, covariates = "site"), "not both")
  expect_error(forward_u(trait ~ 1), "Give the `data`")
  expect_error(forward_u(trait ~ 1, table[0, ]), "0 rows")
  expect_error(forward_u(trait ~ 1, mean), "must be a data frame")
})

test_that("repeated records cross as a study, a data frame and a matrix", {
  genotypes <- cbind(id = paste0("s", 1:300), cohort()[paste0("snp", 1:6)])
  visits <- data.frame(id = rev(genotypes$id), visit = rep(1:2, each = 300), y = exp(sin(1:600)))
  study <- read_study(genotypes, pheno = visits)
  expect_identical(study$ids, rep(genotypes$id, each = 2))
  fit <- quick(y ~ visit, study)
  expect_same_finding(fit, quick(y ~ visit, as.data.frame(study)))
  columns <- study$phenotypes
  expect_same_finding(fit, quick(as.matrix(study), columns$y, covariates = columns["visit"]))
  expect_same_finding(quick(log(y) ~ 1, study), quick(log(y) ~ 1, genotypes, pheno = visits))
  expect_identical(predict(fit, study)$id, study$ids)
  expect_named(scores(y ~ visit, study), study$ids)
})
