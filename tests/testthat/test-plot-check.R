get_check_summaries <- function(x, ..., replicates = 10) {
  fit <- zipgm(x, ..., lambda_edges = 0.05, threads = 1)
  drawn <- plot(fit, "check", replicates = replicates, seed = 1, threads = 1)
  expect_draws(drawn)
  split(drawn$data, drawn$data$summary, drop = TRUE)
}

test_that("the check shows the data's own zeros, means, standard deviations and correlations", {
  x <- small_counts()$x
  for (family in c("poisson", "sqpoisson")) {
    panels <- lapply(get_check_summaries(x, family = family, depth = "ignore"), `[[`, "observed")
    logs <- log(replace(x, x == 0, NA))
    ranked <- stats::cor(x[, order(colSums(x == 0))], method = "spearman")
    expected <- list(
      colMeans(x == 0), colMeans(logs, na.rm = TRUE), apply(logs, 2, stats::sd, na.rm = TRUE),
      ranked[upper.tri(ranked)]
    )
    expect_equal(panels, expected, ignore_attr = TRUE)
  }
})

test_that("the right model lies on the diagonals, and a wrong one leaves them", {
  Theta <- matrix(c(-1, 0.5, 0, 0.5, -1, 0, 0, 0, -1), 3)
  model <- zipgm_model("normal", c(0, 0, 1), c(-0.5, 0, -1), Theta = Theta)
  x <- simulate(model, 2000, seed = 2, threads = 1)
  for (panel in get_check_summaries(x, transform = "none")) {
    expect_lt(max(abs(panel$observed - panel$simulated)), 0.07)
  }
  plain <-
    get_check_summaries(x, transform = "none", zero_inflated = FALSE)[["Proportion of zeros"]]
  expect_true(all(plain$highest == 0 & plain$observed > 0.1))
})

test_that("the check handles presences, one taxon, one table and excluded taxa", {
  x <- small_counts()$x
  expect_length(get_check_summaries(x, family = "ising"), 2)
  expect_length(get_check_summaries(x[, 1, drop = FALSE], transform = "none", replicates = 1), 3)
  summaries <- get_check_summaries(cbind(none = 0, x), family = "fpoisson", reference = "t6")
  zeros <- summaries[["Proportion of zeros"]]
  expect_equal(zeros$observed, unname(colMeans(x[, 1:5] == 0)))
  expect_refused(get_check_summaries(x, replicates = 0), pattern = "replicates")
})
