build_rank_model <- function(rank) {
  loadings <- cbind(c(0.8, -0.5, 0, 0, 0), c(0, 0.5, 0.8, 0, 0))[, seq_len(rank), drop = FALSE]
  Gamma <- loadings %*% rbind(c(1, 0.5, -0.5), c(0, 1, 1))[seq_len(rank), , drop = FALSE]
  zipgm_model("normal", rep(0, 5), rep(-1, 5),
    Gamma = Gamma, Psi = Gamma[5:1, ], Theta = stats::toeplitz(c(-1, 0.3, 0, 0, 0))
  )
}

run_dimension_test <- function(rank, n = 400) {
  y <- factor(rep(1:4, n / 4))
  x <- simulate(build_rank_model(rank), y = y, threads = 1)
  fit <- zipgm(x, y, transform = "none", lambda_taxa = 0.25, lambda_edges = 0.2, threads = 1)
  dimension_test(fit)
}

test_that("the test finds the rank, and controls its level there", {
  withr::local_seed(1)
  for (rank in 0:2) {
    estimated <- replicate(if (rank == 1) 100 else 10, run_dimension_test(rank)$dimension)
    expect_lte(mean(estimated > rank), 0.05 + 2 * sqrt(0.05 * 0.95 / length(estimated)))
    expect_gte(mean(estimated >= rank), 0.9)
  }
})

test_that("random classes get dimension 0, with more parameters than samples", {
  withr::local_seed(4)
  counts <- gut_example$counts[1:80, ]
  estimated <- replicate(20, {
    fit <- zipgm(counts, factor(sample(rep(1:2, 40))), lambda_taxa = 0.05, lambda_edges = 0.6)
    dimension_test(fit)$dimension
  })
  expect_lte(sum(estimated), 3)
})

test_that("three moments give the tail of the sign-flip distribution", {
  withr::local_seed(2)
  for (width in c(4, 300)) {
    rows <- matrix(stats::rt(100 * width, 5), 100) %*% diag(1 / seq_len(width)^0.5)
    flipped <- rowSums((matrix(sample(c(-1, 1), 2e6, TRUE), ncol = 100) %*% rows)^2)
    expect_equal(
      compute_sign_flip_tail(stats::quantile(flipped, 0.95)[[1]], rows), 0.05, tolerance = 0.15
    )
  }
})

test_that("the result prints and plots, and needs an outcome", {
  test <- withr::with_seed(3, run_dimension_test(1))
  expect_output(print(test), "dimension 1 of a possible 3")
  expect_identical(summary(test)$rejected, c(TRUE, FALSE, FALSE))
  expect_s3_class(ggplot2::ggplot_build(plot(test)), "ggplot_built")
  expect_refused(dimension_test(zipgm(gut_example$counts, lambda_edges = 1)), "outcome")
})
