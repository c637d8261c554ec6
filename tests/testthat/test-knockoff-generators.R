test_that("graphs have the slides' numbers of edges", {
  withr::local_seed(1)
  expect_equal(sum(taxon_graph(200, "chain")) / 2, 199)
  expect_equal(sum(taxon_graph(196, "grid")) / 2, 364)
  expect_equal(sum(taxon_graph(50, "random", degree = 4)) / 2, 100)
  expect_equal(which(taxon_graph(9, "grid")[5, ] == 1), c(2, 4, 6, 8), ignore_attr = TRUE)
  expect_equal(sum(taxon_graph(1, "random")), 0)
})

test_that("latent values have the given correlation on edges and no other partial correlation", {
  withr::local_seed(2)
  graph <- taxon_graph(9, "grid")
  latent <- simulate_thinned(40000, graph, correlation = 0.6, midpoint = -100)
  expect_lt(max(abs(cor(latent)[graph == 1] - 0.6)), 0.015)
  expect_lt(max(abs(cov2cor(solve(cor(latent)))[graph + diag(9) == 0])), 0.02)
  expect_equal(c(mean(latent), sd(latent)), c(3, 1), tolerance = 0.01)
})

test_that("values are retained with the given probability", {
  withr::local_seed(3)
  retention <- integrate(function(x) dnorm(x, 3) * plogis(2 * (x - 2.5)), -Inf, Inf)$value
  expect_equal(mean(simulate_thinned(20000, taxon_graph(5)) != 0), retention, tolerance = 0.01)
})

test_that("ordinal draws follow the enumerated joint distribution", {
  withr::local_seed(4)
  graph <- matrix(c(0, 1, -0.5, 1, 0, 0.4, -0.5, 0.4, 0), 3)
  intercepts <- matrix(c(-0.5, -1, 0.2, 0, -0.6, 0.3), 3)
  states <- as.matrix(expand.grid(0:2, 0:2, 0:2))
  weights <- apply(states, 1, function(x) {
    exp(sum(intercepts[col(intercepts) > x]) + 0.5 * (2 - x) %*% graph %*% (2 - x) / 2)
  })
  x <- simulate_ordinal(20000, graph, intercepts = intercepts, sweeps = 20, threads = 1)
  observed <- tabulate(x %*% c(1, 3, 9) + 1, 27)
  expect_gt(chisq.test(observed, p = weights / sum(weights))$p.value, 0.001)
})

test_that("the default ordinal distribution is symmetric, whatever the thread count", {
  draw_table <- function(threads) {
    withr::with_seed(5, simulate_ordinal(3000, taxon_graph(9, "grid"), threads = threads))
  }
  expect_identical(draw_table(1), draw_table(2))
  expect_equal(mean(draw_table(1)), 1, tolerance = 0.03)
})

test_that("bad graphs and settings are refused", {
  error_class <- "zipgm_error_argument"
  expect_error(taxon_graph(10, "grid"), "square", class = error_class)
  expect_error(taxon_graph(1e6), class = error_class)
  expect_error(simulate_thinned(5, "chain"), "matrix", class = error_class)
  expect_error(simulate_thinned(5, matrix(1:4, 2)), "symmetric", class = error_class)
  expect_error(simulate_ordinal(5, taxon_graph(3), intercepts = 1:3), "3 by 2", class = error_class)
})
