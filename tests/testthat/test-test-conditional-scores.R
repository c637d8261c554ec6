test_that("the weighted statistic's p-values are uniform under any covariance", {
  set.seed(1)
  root <- matrix(c(2, 0.7, 0, 0.5), 2)
  variance <- tcrossprod(root)[c(1, 2, 4)]
  scores <- root %*% matrix(rnorm(4e5), 2)
  p_values <- compute_pair_p_values(matrix(variance, 3, 2e5), scores, rbind(1, 1.3))
  for (level in c(0.5, 0.1, 0.005)) {
    expect_equal(mean(p_values <= level) / level, 1, tolerance = 0.1)
  }
})

test_that("a taxon with one part has one degree of freedom, and with none a p-value of 1", {
  p_values <- compute_pair_p_values(cbind(c(4, 0, 0), 0), cbind(c(3, 0), 0), rbind(1, 0))
  expect_equal(p_values, c(2 * pnorm(-1.5), 1))
})

test_that("both variances match their definitions, with and without groups", {
  set.seed(2)
  residuals <- matrix(rnorm(24), 12)
  outcome <- rnorm(12) + rep(c(-2, 0, 1, 3), each = 3)
  variances <- function(group) {
    run_batch(C_compute_score_variances, list(
      p = 1, columns = 1, group = group - 1L, n_groups = max(group), outcome = outcome,
      outcome_sd = rep(1, 12), residuals = residuals,
      taxon_coefficients = c(0.2, -0.1), min_noise = 0
    ))
  }
  whole <- drop(outcome + residuals %*% c(0.2, -0.1))
  alone <- variances(1:12)
  expect_equal(alone$sandwich, crossprod(residuals * whole)[c(1, 2, 4)])
  expect_equal(alone$model, mean(whole^2) * crossprod(residuals)[c(1, 2, 4)])

  group <- rep(1:4, each = 3)
  within <- sigma(lm(whole ~ factor(group)))^2
  between <- mean(tapply(whole, group, mean)^2) - within / 3
  covariance <- within * diag(12) + between * outer(group, group, `==`)
  grouped <- variances(group)
  expect_equal(grouped$sandwich, crossprod(rowsum(residuals * whole, group))[c(1, 2, 4)])
  expect_equal(grouped$model, crossprod(residuals, covariance %*% residuals)[c(1, 2, 4)])
})

test_that("restored residuals of white noise are white within units", {
  set.seed(3)
  basis <- build_adjustment_basis(matrix(rnorm(24), 12))
  for (units in list(1:12, rep(1:4, 3))) {
    square <- diag(12) - tcrossprod(basis)
    blocks <- unlist(lapply(split(1:12, units), function(rows) square[rows, rows]))
    restored <- compute_cr2_residuals(square, unname(blocks), units)
    expect_equal(tcrossprod(restored) * outer(units, units, `==`), diag(12))
  }
})

test_that("Simes's combination is the smallest Benjamini-Hochberg value", {
  set.seed(4)
  p_values <- matrix(runif(20), 5)
  expect_equal(
    exp(combine_log_p_values(t(log(p_values)))),
    apply(p_values, 1, function(p) min(p.adjust(p, "BH")))
  )
})
