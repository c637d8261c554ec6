test_that("every discrete model matches enumeration", {
  for (model in build_strong_models()) {
    depth <- get_depth(model)
    draws <- simulate(model, 1e5, seed = 1, y = 0.5, depth = depth)
    expect_lt(
      compute_total_variation(draws, enumerate_states(model, 0.5, depth)), 0.015,
      label = model$family
    )
  }
})

test_that("wide and two-peaked conditionals are as close as exact draws", {
  one <- function(family, eta, theta = 0, ...) zipgm_model(family, eta, Theta = matrix(theta), ...)
  cases <- list(
    list(one("poisson", log(12))), list(one("poisson", log(900))),
    list(one("poisson", log(3), xi0 = -3)), list(one("poisson", -30, xi0 = 30)),
    list(one("tpoisson", log(410), truncation = 400)),
    list(one("tpoisson", log(90), xi0 = -89, truncation = 100)),
    list(one("sqpoisson", 20, 11)), list(one("sqpoisson", -20.1, 11.25)),
    list(one("fpoisson", -1, -0.001), depth = 2000), list(one("fpoisson", 0, 0.002), depth = 2000),
    list(one("fpoisson", 0.001, 0.003), depth = 2000), list(one("fpoisson", 0.01, 0.2), depth = 60)
  )
  withr::local_seed(2)
  for (case in cases) {
    exact <- enumerate_states(case[[1]], depth = case$depth, top = min(case[[1]]$truncation, 2000))
    draws <- simulate(case[[1]], 2e4, depth = case$depth)
    reference <- abs(stats::rmultinom(50, 2e4, exact$probability) / 2e4 - exact$probability)
    distances <- colSums(reference) / 2
    expect_lte(compute_total_variation(draws, exact), mean(distances) + 4 * stats::sd(distances))
  }
})

test_that("the normal model has its mean, covariance and tails", {
  Theta <- build_symmetric(c(0.7, -0.3, 0.4), 3, c(-1, -2, -1.5))
  model <- zipgm_model("normal", c(1, 0, -1), Gamma = c(1, 0, 0), Theta = Theta)
  x <- simulate(model, 1e5, seed = 3, y = 2)
  expect_equal(unname(colMeans(x)), solve(-Theta, c(3, 0, -1)), tolerance = 0.005)
  expect_equal(unname(stats::cov(x)), solve(-Theta), tolerance = 0.02)
  z <- simulate(zipgm_model("normal", 0), 1e6, seed = 3)
  breaks <- c(-Inf, seq(-4, 4, 0.1), Inf)
  observed <- tabulate(findInterval(z, breaks), length(breaks) - 1)
  expect_gt(stats::chisq.test(observed, p = diff(stats::pnorm(breaks)))$p.value, 0.001)
})

test_that("the zero-inflated normal model matches quadrature", {
  model <- zipgm_model("normal", c(0.5, -0.3), c(-1, -1.5),
    Theta = build_symmetric(0.7, 2, c(-1, -1.5)), Phi = rbind(c(0, 0.8), c(-0.5, 0)),
    Lambda = build_symmetric(0.9, 2)
  )
  step <- 0.05
  nodes <- c(0, seq(-10 + step / 2, 10, step))
  grid <- as.matrix(expand.grid(nodes, nodes))
  weight <- exp(compute_log_joint(model, grid)) * step^rowSums(grid != 0)
  find_bin <- function(x) {
    bin <- function(v) ifelse(v == 0, 0, 1 + findInterval(v, -1:2))
    factor(bin(x[, 1]) + 6 * bin(x[, 2]), 0:35)
  }
  exact <- tapply(weight, find_bin(grid), sum) / sum(weight)
  expect_lt(sum(abs(table(find_bin(simulate(model, 1e5, seed = 4))) / 1e5 - exact)) / 2, 0.01)
})

test_that("the reduced fixed-length model is the full model without its reference", {
  Theta <- build_symmetric(c(0.3, -0.2, 0.25), 3)
  eta <- c(0.2, -0.1, 0.4)
  reduced <- Theta[-3, -3] - outer(Theta[-3, 3], Theta[-3, 3], `+`)
  model <- zipgm_model("fpoisson", eta[-3] - eta[3], Theta = reduced, reference = "c")
  exact <- enumerate_states(model, depth = 7)
  full <- cbind(exact$x, 7 - rowSums(exact$x))
  weight <- exp(full %*% eta + rowSums((full %*% Theta) * full) / 2) * (full[, 3] >= 0) /
    apply(factorial(abs(full)), 1, prod)
  exact$probability <- c(weight) / sum(weight)
  draws <- simulate(model, 1e5, seed = 5, depth = 7)
  expect_lt(compute_total_variation(draws, exact), 0.015)
  expect_identical(colnames(draws), c("taxon1", "taxon2", "c"))
  expect_equal(rowSums(simulate(model, depth = c(0, 50, 3, 50))), c(0, 50, 3, 50))
})

test_that("each row follows its own outcome and covariates", {
  model <- zipgm_model("normal", c(0, 0),
    Gamma = c(100, 0), eta_slopes = cbind(age = c(0, 100), site = 0),
    Theta = build_symmetric(1e-4, 2, -1)
  )
  y <- c(3, 1, 1, 2, 3, 1, 7)
  age <- c(1, 2, 2, 0, 1, 5, 1)
  x <- simulate(model, y = y, covariates = data.frame(site = 1, age), seed = 6)
  expect_equal(round(c(x) / 100), c(y, age))
  classes <- simulate(model, y = c("b", "a", "a", "a"), covariates = cbind(0, 0), seed = 6)
  expect_equal(round(classes[, 1] / 25), c(3, -1, -1, -1))
})

test_that("default thinning leaves nearly independent draws of a slow chain", {
  model <- zipgm_model("normal", c(0, 0), Theta = build_symmetric(0.97, 2, -1))
  convergence <- attr(simulate(model, 8000, seed = 7), "convergence")
  expect_gt(convergence[["effective_size"]], 6500)
  # One sweep makes an autoregression with coefficient 0.97^2.
  unthinned <- attr(simulate(model, 2e5, seed = 7, thin = 1), "convergence")
  expect_equal(unthinned[["effective_size"]], 2e5 * (1 - 0.97^2) / (1 + 0.97^2), tolerance = 0.15)
})

test_that("split R-hat agrees with its definition", {
  draws <- withr::with_seed(8, matrix(stats::rnorm(300) + rep(c(0, 0.5, 1), each = 100)))
  halves <- matrix(draws, 50)
  within <- mean(apply(halves, 2, stats::var))
  expected <- sqrt((within * 49 / 50 + stats::var(colMeans(halves))) / within)
  expect_equal(diagnose_chains(list(), draws, 3, 100)$rhat, expected)
})

test_that("chains caught in separate modes raise a warning", {
  model <- zipgm_model("ising", rep(-22.5, 10), Theta = build_symmetric(5, 10))
  expect_warning(simulate(model, 10, seed = 9, chains = 16), class = "zipgm_warning_mixing")
})

test_that("a seed fixes the draws at any thread count, and leaves the caller's state alone", {
  model <- build_strong_models()$zi_poisson
  withr::local_seed(10)
  before <- .Random.seed
  draw <- function(...) simulate(model, y = rep(1:20 / 20, 5), ...)
  expect_identical(draw(seed = 1, threads = 1), draw(seed = 1, threads = 2))
  expect_identical(.Random.seed, before)
  expect_false(identical(draw(), draw()))
})

test_that("bad requests are refused", {
  models <- build_strong_models()
  expect_refused(simulate(models$ising, 0))
  expect_refused(simulate(models$ising, 5, y = 1:2))
  expect_refused(simulate(models$ising, y = c(1, NA)))
  expect_refused(simulate(models$ising, y = c("a", NA)))
  expect_refused(simulate(models$ising, y = c("a", "b", "c")))
  expect_refused(simulate(models$ising, covariates = 1))
  expect_refused(simulate(models$ising, depth = 10))
  expect_refused(simulate(models$ising, burnin = 10))
  expect_refused(simulate(models$fpoisson))
  expect_refused(simulate(models$fpoisson, depth = 2.5))
  expect_refused(simulate(models$poisson, y = 1e4), "overflow")
  expect_refused(simulate(models$sqpoisson, y = 1e300), "overflow")
  expect_refused(simulate(models$fpoisson, y = 1e308, depth = 1000), "overflow")
  withr::local_options(zipgm.max_memory = 1e9)
  expect_refused(simulate(models$ising, 2^27), "memory")
})

test_that("the draws carry the seed attribute that simulate() documents", {
  model <- zipgm_model("normal", eta0 = c(0, 0), Theta = matrix(c(-1, 0.6, 0.6, -1), 2))
  line <- stats::lm(dist ~ speed, datasets::cars)
  expect_identical(attr(simulate(model, 3, seed = 4), "seed"), attr(simulate(line, 1, 4), "seed"))

  withr::local_preserve_seed()
  rm(list = intersect(".Random.seed", names(globalenv())), envir = globalenv())
  first <- simulate(model, 3)
  rlang::env_poke(globalenv(), ".Random.seed", attr(first, "seed"))
  expect_identical(simulate(model, 3), first)
})
