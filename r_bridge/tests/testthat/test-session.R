test_that("the R engine and stepwise leave the workspace and the random state alone", {
  printed <- in_new_session(
    "glm <- step <- function(...) stop('the user\\'s own'); y <- 1; x <- 2",
    "set.seed(1)",
    "state <- function() list(as.list(globalenv(), all.names = TRUE, sorted = TRUE), search())",
    "local({",
    "  before <- state()",
    "  study <- simulate_study(n_samples = 200, distribution = 'zip')",
    "  in_r <- scores(trait ~ 1, study, family = 'zip', engine = 'r')",
    "  stopifnot(isTRUE(all.equal(c(in_r), c(scores(trait ~ 1, study, family = 'zip')), tolerance = 1e-5)))",
    "  stopifnot(stepwise(trait ~ 1, study, permutations = 3)$permutations == 3, identical(before, state()))",
    "})",
    "cat('untouched')"
  )
  expect_identical(printed, "untouched")
})

test_that("drawing in an argument moves the random state on", {
  table <- cohort()
  expect_false(identical(scores(table, rnorm(300)), scores(table, rnorm(300))))
})

test_that("stepwise agrees with step()", {
  table <- cohort()
  scope <- reformulate(paste0("snp", 1:6))
  wanted <- step(glm(trait ~ 1, data = table), scope, direction = "forward", trace = 0)
  fit <- stepwise(trait ~ 1, table)
  expect_identical(fit$terms, labels(terms(wanted)))
  expect_equal(fit$aic, AIC(wanted))
})

test_that("calls work in forked workers", {
  skip_on_os("windows")
  table <- cohort()
  run <- function(seed) quick(trait ~ age, table, seed = seed, threads = 2, engine = "r")
  wanted <- lapply(1:2, run)
  expect_identical(parallel::mclapply(1:2, run, mc.cores = 2), wanted)
})

test_that("progress arrives as messages, and an interrupt leaves the session usable", {
  skip_on_os("windows")
  study <- simulate_study(n_markers = 200)
  sent <- FALSE
  outcome <- tryCatch(
    withCallingHandlers(forward_u(study, "trait", permutations = 1e7), message = function(condition) {
      if (!sent) {
        sent <<- TRUE
        expect_match(conditionMessage(condition), "^pyfut: |%")
        system2("sh", c("-c", shQuote(paste("sleep 0.3; kill -INT", Sys.getpid()))), wait = FALSE)
      }
      invokeRestart("muffleMessage")
    }),
    interrupt = function(condition) "interrupted"
  )
  expect_identical(outcome, "interrupted")
  expect_identical(quick(study, "trait")$permutations, 19L)
})

test_that("the engine travels with the package, and another version is refused", {
  expect_error(check_version("0.0.1"), "has version 0.0.1.*pip install", class = "pyfut_setup_error")
  expect_error(check_version(NULL), "has none")
  origin <- list(RemoteUrl = "https://example.org/pyfut.git", RemoteSha = "abc")
  expect_identical(engine_source(tempfile(), origin, NULL), "git+https://example.org/pyfut.git@abc")
  hosted <- list(RemoteHost = "api.example.org", RemoteUsername = "lab", RemoteRepo = "x", RemoteSha = "abc")
  expect_identical(engine_source(tempfile(), hosted, NULL), "git+https://example.org/lab/x@abc")
  expect_null(engine_source(tempfile(), list(), NULL))
  clone <- tempfile()
  dir.create(file.path(clone, "pyfut"), recursive = TRUE)
  file.create(file.path(clone, "pyfut", "version.py"))
  expect_identical(engine_source(tempfile(), list(), clone), file_url(clone))
  local <- list(RemoteUrl = file.path(clone, "r_bridge"))
  expect_identical(engine_source(tempfile(), local, NULL), file_url(clone))
  skip_on_os("windows")
  version <- readLines(system.file("engine", "pyfut", "version.py", package = "pyfut"))
  expect_match(version, format(packageVersion("pyfut")), fixed = TRUE, all = FALSE)
})

test_that("the optional packages are those that the engine declares", {
  simulate_study(n_samples = 50)
  expect_match(optional_packages()[c("cyvcf2", "pgenlib", "rpy2")], "^[a-z0-9]+[>=]=[0-9.]+$")
})

test_that("nothing in base R is masked", {
  packages <- c("base", "stats", "utils", "graphics", "grDevices", "methods")
  standard <- unlist(lapply(packages, getNamespaceExports))
  expect_length(intersect(getNamespaceExports("pyfut"), standard), 0)
})
