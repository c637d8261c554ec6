# The blocks of taxon 1 and of the pair (1, 2), from the enumerated joint distribution: the expected
# covariance of each taxon's conditional statistics, given the other taxa.
enumerate_blocks <- function(model, f, depth) {
  exact <- enumerate_states(model, f, depth)
  x <- exact$x[exact$probability > 0, ]
  weight <- exact$probability[exact$probability > 0]
  t <- if (model$family == "sqpoisson") sqrt(x) else x
  present <- (x != 0) * 1
  given_rest <- function(statistics, j) {
    rest <- c(x[, -j] %*% c(1, 100))
    means <- rowsum(statistics * weight, rest) / c(rowsum(weight, rest))
    unname(crossprod((statistics - means[match(rest, sort(unique(rest))), ]) * sqrt(weight)))
  }
  taxon <- given_rest(cbind(t[, 1], present[, 1], t[, 1] * (t[, 1] - sum(depth)) / 2), 1)
  products <- cbind(t[, 1], t[, 1], present[, 1], present[, 1]) * c(t[, 2], present[, 2])
  list(
    taxon = taxon, outcome = taxon[1:2, 1:2] * f^2,
    pair = given_rest(products, 1) + given_rest(products, 2)
  )
}

expect_enumerated <- function(information, model, y, depth, slack) {
  exact <- lapply(y, enumerate_blocks, model = model, depth = depth)
  layout <- build_information_layout(model, information$pairs)
  for (block in names(layout)) {
    has <- layout[[block]]$has
    expected <- (Reduce(`+`, lapply(exact, `[[`, block)) / length(y))[has, has]
    error <- abs(information[[block]][, , 1] - expected)
    expect_true(all(error <= slack * information$std_error[[block]][, , 1] + 1e-9), label = block)
  }
}

remove_edges <- function(model) {
  model$parameters$Theta <- model$parameters$Theta * Matrix::Diagonal(3)
  model$parameters$Phi <- model$parameters$Lambda <- 0 * model$parameters$Phi
  model
}

test_that("the Gibbs estimate matches enumeration within its Monte Carlo error", {
  y <- c(-1, 0.5, 0.5)
  for (model in build_strong_models()) {
    information <- fisher_information(model, y, depth = get_depth(model), seed = 1)
    expect_enumerated(information, model, y, get_depth(model), slack = 4)
    expect_lt(information$std_error$taxon[1, 1, 1] / information$taxon[1, 1, 1], 0.02)
  }
})

test_that("the closed form matches enumeration to rounding", {
  for (model in Filter(function(model) model$family != "fpoisson", build_strong_models())) {
    information <- fisher_information(remove_edges(model), c(-1, 2))
    expect_identical(information$draws, 0)
    expect_enumerated(information, remove_edges(model), c(-1, 2), NULL, slack = 0)
  }
})

test_that("sums in strides over wide conditionals match full sums", {
  for (theta in c(-0.01, 0, 0.002, 0.003)) {
    model <- zipgm_model("fpoisson", 0.001, Theta = matrix(theta))
    exact <- enumerate_states(model, depth = 2000, top = 2000)
    moments <- stats::cov.wt(cbind(exact$x, exact$x * (exact$x - 2000) / 2), exact$probability,
      method = "ML"
    )
    information <- fisher_information(model, depth = 2000)$taxon[, , 1]
    expect_equal(unname(diag(information / moments$cov)), c(1, 1))
  }
})

test_that("the normal closed form is the covariance of the statistics", {
  model <- zipgm_model("normal", 1, -2, Theta = matrix(-0.5))
  x <- simulate(model, 2e5, seed = 2)
  expected <- stats::cov(cbind(x, x != 0, x^2 / 2))
  expect_equal(c(fisher_information(model)$taxon), c(expected), tolerance = 0.02)
})

test_that("Gibbs and the closed form agree, and the Monte Carlo errors have the right size", {
  model <- zipgm_model("normal", seq(-1, 1, length.out = 40), rep(-1, 40), Gamma = rep(0.3, 40))
  exact <- fisher_information(model, y = c(-1, 1))
  gibbs <- fisher_information(model, y = c(-1, 1), method = "gibbs", seed = 3)
  expect_equal(gibbs[c("taxon", "outcome")], exact[c("taxon", "outcome")])
  z <- (gibbs$pair - exact$pair) / gibbs$std_error$pair
  expect_equal(stats::sd(z), 1, tolerance = 0.25)
})

test_that("the result does not depend on threads, and its methods work on any choice of pairs", {
  model <- build_strong_models()$zi_poisson
  estimate <- function(...) fisher_information(model, y = 1, draws = 200, seed = 4, ...)
  expect_identical(estimate(threads = 1), estimate(threads = 2))
  for (pairs in c("all", "edges", "none")) {
    information <- estimate(pairs = pairs)
    expect_identical(nrow(tidy(information)), 18L + if (pairs == "none") 0L else 30L)
    expect_output(print(information), "from 200 draws")
    expect_s3_class(ggplot2::ggplot_build(plot(information)), "ggplot_built")
  }
  expect_refused(estimate(method = "closed_form"))
  expect_refused(fisher_information(list()))
  expect_refused(fisher_information(zipgm_model("poisson", 800)), "overflow")
})
