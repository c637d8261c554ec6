simulate_normal_table <- function(n = 150, p = 8) {
  set.seed(1)
  y <- factor(rep(0:1, length.out = n))
  x <- matrix(stats::rnorm(n * p), n) %*% chol(0.6^abs(outer(1:p, 1:p, `-`))) * rep(1:p, each = n)
  x[, 1] <- x[, 1] + as.integer(y)
  # A few exact zeros make the table sparse, which centres it another way.
  x[1:5, 2] <- 0
  list(x = x + 3 * (x != 0), y = y)
}

fit_normal <- function(x, y = NULL, score = "likelihood", ...) {
  zipgm(x, y, transform = "none", zero_inflated = FALSE, score = score, tolerance = 1e-8, ...)
}

test_that("the penalised normal likelihood is the graphical lasso", {
  skip_if_not_installed("glasso")
  x <- simulate_normal_table()$x
  covariance <- stats::cov(x) * 149 / 150
  for (lambda in c(0.05, 1)) {
    peer <- glasso::glasso(covariance, 2 * lambda, thr = 1e-12, penalize.diagonal = FALSE)
    coefs <- coef(fit_normal(x, scaling = "none", lambda_edges = lambda))
    expect_equal(-as.matrix(coefs$Theta), peer$wi, tolerance = 1e-5, ignore_attr = TRUE)
    expect_equal(as.matrix(coefs$Theta) == 0, peer$wi == 0, ignore_attr = TRUE)
    expect_equal(coefs$eta0, drop(peer$wi %*% colMeans(x)), tolerance = 1e-5, ignore_attr = TRUE)
  }
})

test_that("unpenalised, it has the closed form, and so has score matching", {
  data <- simulate_normal_table()
  regression <- stats::lm(data$x ~ build_outcome_basis(data$y))
  precision <- solve(crossprod(regression$residuals) / 150)
  for (score in c("likelihood", "score_matching")) {
    coefs <- coef(fit_normal(data$x, data$y, score, lambda_taxa = 0, lambda_edges = 0))
    expect_equal(-as.matrix(coefs$Theta), precision, tolerance = 1e-5, ignore_attr = TRUE)
    expect_equal(
      cbind(coefs$eta0, coefs$Gamma),
      precision %*% t(coef(regression)),
      tolerance = 1e-5,
      ignore_attr = TRUE
    )
  }
})

test_that("with an outcome it meets the optimality conditions of both penalties", {
  data <- simulate_normal_table()
  f <- build_outcome_basis(data$y)
  table <- list(abundance = data$x, family = "normal", zero_inflated = FALSE)
  for (penalty in c("separate", "hierarchical")) {
    fit <- fit_normal(data$x, data$y, penalty = penalty, lambda_taxa = 0.15, lambda_edges = 0.1)
    coefs <- coef(fit)
    covariance <- solve(-as.matrix(coefs$Theta))
    means <- (rep(coefs$eta0, each = 150) + f %*% t(coefs$Gamma)) %*% covariance
    residuals <- list(abundance = means - data$x)
    # The oracle takes an edge's gradient from both residuals; the force makes up the difference.
    gradient <- covariance + (crossprod(means) - crossprod(data$x)) / 150
    halves <- crossprod(residuals$abundance, data$x) / 150
    blocks <- compute_oracle_blocks(
      table, coefs, f, residuals, "robust", gradient - halves - t(halves)
    )
    expect_gt(fit$grid$n_edges, 0)
    expect_lt(check_oracle_conditions(blocks, 0.15, 0.1, penalty == "hierarchical")$violation, 1e-5)
    expect_lt(max(abs(diag(gradient))), 1e-4)
  }
})

test_that("it tunes and refits, with covariates", {
  data <- small_counts()
  fit <- cv_zipgm(
    data$x,
    data$y,
    method = "graphical",
    zero_inflated = FALSE,
    score = "likelihood",
    refit = TRUE,
    folds = 3,
    threads = 2
  )
  expect_true(all(fit$grid$converged))
  expect_gt(fit$grid$score[fit$chosen], 0.6)
})
