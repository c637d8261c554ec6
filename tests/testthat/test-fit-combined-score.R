test_that("the tied norm and the outcome's conditional meet their optimality conditions", {
  data <- small_counts(classes = 3)
  age <- stats::rnorm(120) + as.numeric(data$y)
  fit <- zipgm(
    data$x,
    data$y,
    covariates = age,
    depth = "ignore",
    tie = 2.5,
    outcome_weight = 2,
    lambda_taxa = 0.35,
    lambda_edges = 5,
    tolerance = 1e-9
  )
  coefs <- coef(fit)
  table <- build_oracle_table(data$x, "normal", TRUE)
  f <- build_outcome_basis(data$y)
  residuals <- compute_oracle_residuals(table, coefs, f, cbind(age))

  # The outcome's normal conditional, with its precision found numerically.
  given_age <- function(x) stats::lm(x ~ age)$residuals
  reduction <- given_age(table$abundance %*% coefs$Gamma + table$present %*% coefs$Psi)
  surprise <- function(root) {
    precision <- crossprod(matrix(c(root[1], 0, root[2:3]), 2))
    error <- given_age(f) - reduction %*% solve(precision)
    list(error = error, value = sum(error %*% precision * error) / 240 - log(det(precision)) / 2)
  }
  root <- stats::optim(
    c(2, 0, 2),
    function(root) surprise(root)$value,
    method = "BFGS",
    control = list(reltol = 1e-15)
  )$par
  error <- surprise(root)$error

  blocks <- lapply(1:6, function(j) {
    s <- scale(get_taxon_statistics(table, j), scale = FALSE)
    gradient <- crossprod(cbind(residuals$abundance[, j], residuals$presence[, j]), f) -
      2 * crossprod(s, error)
    # The direction of abundance plus a step of the mean log count over the pseudocount.
    seen <- data$x[, j] > 0
    along <- c(1, mean(log(data$x[seen, j] / 0.5)) - mean(table$abundance[seen, j]))
    h <- crossprod(s) / 120
    tied <- 2.5^2 * h - (2.5^2 - 1) * tcrossprod(h %*% along) / drop(along %*% h %*% along)
    root <- chol(kronecker(crossprod(f) / 120, tied))
    list(
      taxa = j,
      w = root %*% c(rbind(coefs$Gamma[j, ], coefs$Psi[j, ])),
      g = backsolve(root, c(gradient) / 120, transpose = TRUE)
    )
  })
  expect_true(fit$grid$n_taxa %in% 2:5)
  expect_lt(check_oracle_conditions(blocks, 0.35, 5, FALSE)$violation, 1e-4)
})

test_that("the estimated tie follows the direction of the signal", {
  set.seed(1)
  y <- factor(rep(0:1, 200))
  estimate_tie <- function(presence, abundance) {
    sign <- 2 * (y == 1) - 1
    sign <- outer(sign, rep(c(-1, 1), 10))
    x <- stats::rbinom(8000, 1, stats::plogis(presence * sign)) *
      ceiling(exp(stats::rnorm(8000, 3 + abundance * sign)))
    zipgm(matrix(x, 400), y, depth = "ignore", tie = NULL, lambda_taxa = 9, lambda_edges = 9)$tie
  }
  expect_equal(estimate_tie(0.4, 0), 3)
  expect_lt(estimate_tie(0, 0.4), 1)
})
