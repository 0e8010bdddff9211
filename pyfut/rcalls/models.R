# What pyfut asks of R. These functions live in a private environment, and every name in a formula is
# generated here. Each returns a named list of vectors.

# Call `action` in silence, under options that a host session cannot have changed.
guarded <- function(action, ...) {
  host_options <- options(contrasts = c("contr.treatment", "contr.poly"), warn = 0, OutDec = ".", scipen = 0)
  on.exit(options(host_options))
  tryCatch(
    suppressMessages(suppressWarnings(action(...))),
    error = function(condition) list(error = conditionMessage(condition)),
    interrupt = function(condition) list(interrupted = TRUE)
  )
}

has_package <- function(name) list(found = requireNamespace(name, quietly = TRUE))

glm_family <- function(name) {
  switch(name, gaussian = , score = gaussian(), binomial = binomial(), poisson = poisson(), gamma = Gamma("log"))
}

# The default tolerance is on the deviance, and leaves only about four digits of the fitted values.
tight <- glm.control(epsilon = 1e-13, maxit = 50)

glm_means <- function(y, x, family, start = NULL) {
  unname(fitted(glm(y ~ 0 + x, family, start = start, control = tight)))
}

# From its own start, glm creeps, oscillates or overflows on a very skewed gamma or negative binomial trait.
# `loss`, `slope` and `curvature` give each subject's share, by the log of the mean, as functions of the mean.
newton_start <- function(y, x, loss, slope, curvature) {
  means <- function(beta) exp(drop(x %*% beta))
  nlminb(
    c(log(mean(y)), numeric(ncol(x) - 1)),
    objective = function(beta) sum(loss(means(beta))),
    gradient = function(beta) crossprod(x, slope(means(beta))),
    hessian = function(beta) crossprod(x, x * curvature(means(beta)))
  )$par
}

fit_glm <- function(y, x, family) {
  start <- if (family == "gamma") {
    newton_start(y, x, function(mu) y / mu + log(mu), function(mu) 1 - y / mu, function(mu) y / mu)
  }
  list(fitted = glm_means(y, x, glm_family(family), start))
}

fit_multinomial <- function(y, x) {
  fit <- nnet::multinom(factor(y) ~ 0 + x, trace = FALSE, reltol = 1e-16, abstol = 0, maxit = 1e4, MaxNWts = 1e5)
  chances <- fitted(fit)
  list(fitted = as.vector(if (ncol(chances) == 1) cbind(1 - chances, chances) else chances))
}

fit_negbin <- function(y, x) {
  loss <- function(mu, theta) -dnbinom(y, theta, mu = mu, log = TRUE)
  means <- function(theta) {
    start <- newton_start(
      y, x,
      loss = function(mu) loss(mu, theta),
      slope = function(mu) (mu - y) / (1 + mu / theta),
      curvature = function(mu) mu * (1 + y / theta) / (1 + mu / theta)^2
    )
    glm_means(y, x, MASS::negative.binomial(theta), start)
  }
  fit <- tryCatch(MASS::glm.nb(y ~ 0 + x, control = tight), error = function(condition) NULL)
  theta <- fit$theta
  if (is.null(fit) || !is.null(fit$th.warn) || theta > 1e3) {
    # On counts with many zeros, glm.nb's search for theta often runs off to infinity. A bracketed one cannot.
    profile <- function(log_theta) sum(loss(means(exp(log_theta)), exp(log_theta)))
    theta <- exp(optimize(profile, log(c(1e-6, 1e8)), tol = 1e-9)$minimum)
  }
  list(fitted = means(theta), theta = theta)
}

fit_zip <- function(y, x) {
  # With no excess of zeros their share falls for ever, and only a looser tolerance ends the climb.
  for (tolerance in c(1e-16, 1e-13, 1e-10)) {
    fit <- pscl::zeroinfl(y ~ 0 + x | 0 + x, control = pscl::zeroinfl.control(reltol = tolerance))
    if (fit$converged) {
      return(list(fitted = unname(fitted(fit)), extra_zeros = unname(predict(fit, type = "zero"))))
    }
  }
  stop("the fit did not converge")
}

# The times come as ranks, with their ties already settled.
fit_cox <- function(time, event, x, stratum) {
  strata <- survival::strata # coxph() knows it by this name alone.
  model <- survival::Surv(time, event) ~ strata(stratum)
  if (ncol(x) > 0) model <- update(model, . ~ . + x)
  control <- survival::coxph.control(eps = 1e-13, toler.chol = 1e-14, iter.max = 100, timefix = FALSE)
  fit <- survival::coxph(model, ties = "efron", control = control)
  list(predictor = unname(fit$linear.predictors), residuals = unname(residuals(fit, "martingale")))
}

# The grades count from 0. polr() takes no fewer than three, and two are a logistic regression.
fit_ordinal <- function(grade, x) {
  if (max(grade) == 1) {
    fitted <- glm_means(grade, cbind(1, x), binomial())
    return(list(predictor = qlogis(fitted), residuals = grade - fitted))
  }
  y <- factor(grade)
  model <- if (ncol(x) > 0) y ~ x else y ~ 1
  start <- c(numeric(ncol(x)), qlogis(cumsum(table(y))[-nlevels(y)] / length(y)))
  fit <- MASS::polr(model, start = unname(start), control = list(reltol = 1e-16, maxit = 2000))
  cuts <- c(-Inf, unname(fit$zeta), Inf)
  predictor <- unname(fit$lp)
  residuals <- plogis(cuts[grade + 1] - predictor) + plogis(cuts[grade + 2] - predictor) - 1
  list(predictor = predictor, residuals = residuals)
}

# Design column j is named "xj_" and factor column j "fj_", counting from 0, so a level follows the "_".
step_data <- function(design, factors, categorical) {
  covariates <- lapply(seq_len(ncol(design))[-1], function(j) design[, j])
  names(covariates) <- sprintf("x%d_", seq_along(covariates))
  candidates <- lapply(seq_len(ncol(factors)), function(j) {
    if (categorical[j]) factor(as.integer(factors[, j])) else factors[, j]
  })
  names(candidates) <- sprintf("f%d_", seq_along(candidates) - 1L)
  varying <- vapply(candidates, function(column) any(column != column[1]), logical(1))
  list(covariates = covariates, candidates = candidates[varying])
}

run_step <- function(y, columns, family, interactions) {
  frame <- list2DF(c(list(y = y), columns$covariates, columns$candidates))
  base <- c("1", names(columns$covariates))
  candidates <- names(columns$candidates)
  lower <- reformulate(base, "y")
  fit <- if (family == "negbin") MASS::glm.nb(lower, frame) else glm(lower, glm_family(family), frame)
  # step() refits by evaluating the stored call, and glm.nb's needs its package.
  if (family == "negbin") fit$call[[1]] <- quote(MASS::glm.nb)
  path <- list(terms = character(), aic = extractAIC(fit)[2])
  # step() offers a pair only once both its factors are in. Widening the scope as they enter makes the same
  # choices as a scope of all pairs, which overflows R's stack at a few hundred factors.
  repeat {
    entered <- intersect(candidates, labels(terms(fit)))
    pairs <- if (length(entered) > 1) sprintf("(%s)^2", paste(entered, collapse = " + "))
    scope <- list(lower = lower, upper = reformulate(c(base, candidates, pairs)))
    fit <- step(fit, scope, direction = "forward", trace = 0, steps = if (interactions) 1 else length(candidates))
    added <- fit$anova[-1, ]
    path <- list(terms = c(path$terms, as.character(added$Step)), aic = c(path$aic, added$AIC))
    # step() tries a term on an approximate AIC, and returns the fit with it even if the exact one rejects it.
    if (length(labels(terms(fit))) > length(base) - 1 + length(path$terms)) {
      fit <- update(fit, reformulate(c(base, sub("^[+] ", "", path$terms)), "y"))
    }
    if (!interactions || nrow(added) == 0) return(c(path, list(fit = fit)))
  }
}

forward_step <- function(y, design, factors, categorical, family, interactions) {
  path <- run_step(y, step_data(design, factors, categorical), family, interactions)
  fit <- path$fit
  estimates <- coef(fit)
  table <- coef(summary(fit))
  rows <- match(names(estimates), rownames(table))
  list(
    terms = path$terms,
    aic = path$aic,
    names = names(estimates),
    table = as.vector(table[rows, ]),
    converged = fit$converged && is.null(fit$th.warn),
    fitted = unname(fitted(fit))
  )
}

aic_drops <- function(responses, design, factors, categorical, family, interactions) {
  columns <- step_data(design, factors, categorical)
  drop_of <- function(y) {
    aic <- run_step(y, columns, family, interactions)$aic
    aic[1] - aic[length(aic)]
  }
  list(drops = apply(responses, 1, function(y) tryCatch(drop_of(y), error = function(condition) Inf)))
}

time_of_fit <- function(y, design, factors, categorical, family, interactions) {
  columns <- step_data(design, factors, categorical)
  x <- model.matrix(~., list2DF(c(columns$covariates, columns$candidates)))
  fitted_as <- if (family == "negbin") MASS::negative.binomial(1) else glm_family(family)
  began <- Sys.time()
  n_fits <- 0
  while ((seconds <- as.numeric(Sys.time() - began, units = "secs")) < 0.2) {
    glm.fit(x, y, family = fitted_as)
    n_fits <- n_fits + 1
  }
  list(seconds = seconds / max(n_fits, 1))
}
