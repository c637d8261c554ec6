test_that("a loose tolerance, in single precision, ends as near the minimum as it says", {
  settings <- list(
    list(), list(outcome_weight = 3, tie = 2), list(zero_inflated = FALSE), list(family = "ising"),
    list(penalty = "hierarchical", scaling = "fisher"), list(refit = TRUE)
  )
  for (given in settings) {
    fit <- function(tolerance) {
      do.call(zipgm, c(given, list(
        gut_example$counts, "diagnosis",
        samples = gut_example$samples, covariates = ~age, min_prevalence = 0,
        lambda_taxa = c(0.4, 0.15), lambda_edges = c(0.6, 0.35), tolerance = tolerance
      )))
    }
    loose <- fit(1e-4)
    exact <- fit(1e-8)
    expect_true(all(loose$grid$converged, exact$grid$converged))
    expect_equal(loose$grid$objective, exact$grid$objective, tolerance = 1e-6)
    expect_equal(loose$path$effects, exact$path$effects, tolerance = 5e-3)
  }
})

test_that("single precision takes values of any size", {
  set.seed(1)
  x <- matrix(stats::rnorm(600) * stats::rbinom(600, 1, 0.6), 100) * c(rep(1, 50), rep(2, 50))
  y <- x[, 1] + stats::rnorm(100)
  effects <- function(unit) {
    fit <- zipgm(unit * x, y,
      transform = "none", lambda_taxa = 0.1, lambda_edges = 0.2, tolerance = 1e-4
    )
    fit$path$effects
  }
  expect_equal(effects(1e50), effects(1), tolerance = 1e-3)
  expect_equal(effects(1e-50), effects(1), tolerance = 1e-3)
})

test_that("many binding directions of Theta are found among many taxa", {
  # Each of 12 hubs has three close followers that never meet, so its free fit is not definite.
  set.seed(4)
  x <- do.call(cbind, replicate(12, simplify = FALSE, {
    hub <- stats::rnorm(300)
    cbind(hub, (hub + 0.5 * stats::rnorm(300)) * diag(3)[sample(rep(1:3, 100)), ])
  }))
  x <- unname(cbind(x, matrix(stats::rnorm(300 * 20), 300)))
  fit <- zipgm(x, transform = "none", lambda_edges = 0.07)
  expect_true(fit$grid$converged)
  values <- eigen(stats::cov2cor(-as.matrix(coef(fit)$Theta)), symmetric = TRUE)$values
  expect_equal(utils::tail(values, 12), rep(0.01, 12), tolerance = 1e-2)
  expect_gt(values[length(values) - 12], 0.1)
})

test_that("a Poisson refit converges although one zero separates a common taxon's presence", {
  set.seed(1)
  x <- matrix(ceiling(200 * exp(stats::rnorm(600))), 300)
  x[, 2] <- ceiling(4e4 / x[, 1] * exp(stats::rnorm(300, sd = 0.3))) * stats::rbinom(300, 1, 0.5)
  x[which.max(x[, 2]), 1] <- 0
  fit <- zipgm(x,
    family = "poisson", depth = "ignore", lambda_edges = 0.1, refit = TRUE, tolerance = 1e-3
  )
  expect_equal(fit$grid$n_edges, 1)
  expect_true(fit$grid$converged)
})

test_that("a rare taxon's depth coefficient is not extrapolated to a very shallow sample", {
  set.seed(1)
  depth <- c(10, stats::runif(199, 900, 1000))
  rare <- c(0, stats::rbinom(199, 1, 0.1) * (1 + stats::rpois(199, exp((950 - depth[-1]) / 25))))
  x <- cbind(rare, common = 1 + stats::rpois(200, depth / 20))
  fit <- zipgm(x, family = "poisson", depth = depth, lambda_edges = 0.3)
  expect_true(fit$grid$converged)
})

test_that("many classes, read class by class, give the minimum that double precision finds", {
  set.seed(2)
  rows <- seq_len(nrow(gut_example$counts))
  abundant <- gut_example$counts[, which.max(colSums(gut_example$counts))]
  for (n_classes in c(3, 11)) {
    y <- cut(rank(abundant * stats::rexp(rows), ties.method = "first"), n_classes)
    fit <- function(...) {
      zipgm(gut_example$counts, y, ...,
        samples = gut_example$samples, covariates = ~ age + site, outcome_weight = 3, tie = 2,
        lambda_taxa = 0.6, lambda_edges = 0.4
      )
    }
    quick <- fit(tolerance = 1e-4)
    plain <- fit(tolerance = 1e-6, solver = "gradient")
    expect_gt(quick$grid$n_taxa, 2)
    expect_equal(quick$grid$objective, plain$grid$objective, tolerance = 1e-6)
    expect_equal(coef(quick)$Gamma, coef(plain)$Gamma, tolerance = 5e-3)
  }
})

test_that("pairs are all checked in a table of several blocks of tiles", {
  set.seed(3)
  x <- matrix(stats::rnorm(150 * 1100) * stats::rbinom(150 * 1100, 1, 0.7), 150)
  pairs <- cbind(c(1, 500, 513, 1030), c(1100, 520, 1025, 1090))
  x[, pairs[, 2]] <- (x[, pairs[, 1]] + stats::rnorm(600, sd = 0.5)) * (x[, pairs[, 2]] != 0)
  colnames(x) <- seq_len(ncol(x))
  fit <- zipgm(x, transform = "none", lambda_edges = 0.8, tolerance = 1e-3)
  edges <- edge_table(fit)
  expect_setequal(paste(edges$from, edges$to), paste(pairs[, 1], pairs[, 2]))
})
