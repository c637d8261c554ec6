likelihood_models <- list(
  c("normal", TRUE),
  c("poisson", TRUE),
  c("tpoisson", TRUE),
  c("normal", FALSE),
  c("ising", FALSE),
  c("poisson", FALSE),
  c("tpoisson", FALSE)
)

fit_small <- function(data, model, ...) {
  zipgm(
    data$x,
    data$y,
    family = model[1],
    zero_inflated = as.logical(model[2]),
    score = "pseudolikelihood",
    depth = "ignore",
    threads = 2,
    ...
  )
}

for (model in likelihood_models) {
  test_that(paste("fits meet the optimality conditions:", toString(model)), {
    data <- small_counts(classes = 3)
    for (penalty in c("separate", "hierarchical")) {
      for (scaling in c("robust", "fisher", if (model[2] == "FALSE") "none")) {
        fit <- fit_small(
          data,
          model,
          penalty = penalty,
          scaling = scaling,
          tolerance = 1e-8,
          lambda_taxa = c(0.3, 0.05),
          lambda_edges = if (scaling == "none") c(0.1, 0.02) else c(0.25, 0.08)
        )
        checked <- check_optimality(fit, data$x, data$y)
        expect_true(all(fit$grid$converged))
        expect_gt(max(fit$grid$n_edges), 0)
        expect_lt(max(checked$violation), 1e-5)
        expect_equal(
          fit$grid$objective,
          checked$objective + fit$grid$objective[1] - checked$objective[1],
          tolerance = 1e-8
        )
      }
    }
  })
}

test_that("a polynomial basis meets the optimality conditions on the default grid", {
  data <- small_counts(classes = 0, p = 4)
  fit <- fit_small(data, c("normal", TRUE), basis = 3)
  rows <- c(1, 30, 55, 80)
  expect_lt(max(check_optimality(fit, data$x, data$y, degree = 3, rows = rows)$violation), 1e-4)
})

test_that("the oracle's loss is that of the joint density, and its residuals the derivatives", {
  data <- small_counts(n = 40, p = 3)
  f <- build_outcome_basis(data$y)
  for (model in likelihood_models[1:3]) {
    coefs <- coef(fit_small(data, model, lambda_taxa = 0.05, lambda_edges = 0.1))
    table <- build_oracle_table(data$x, model[1], TRUE)
    dense <- lapply(coefs, as.matrix)
    log_density <- function(t, nu, i) {
      sum((dense$eta0 + dense$Gamma * f[i]) * t + (dense$xi0 + dense$Psi * f[i]) * nu) +
        drop(t %*% dense$Theta %*% t / 2 + nu %*% dense$Lambda %*% nu / 2 + nu %*% dense$Phi %*% t)
    }
    compute_conditional_loss <- function(i, j) {
      t <- table$abundance[i, ]
      nu <- table$present[i, ]
      ratio <- Vectorize(function(value, present = 1) {
        exp(log_density(replace(t, j, value), replace(nu, j, present), i) - log_density(t, nu, i))
      })
      nonzero <- if (model[1] == "normal") {
        stats::integrate(ratio, -12, 8, rel.tol = 1e-10)$value
      } else {
        sum(ratio(table$support[table$support < 60]) / factorial(table$support[table$support < 60]))
      }
      log(ratio(0, 0) + nonzero)
    }
    residuals <- compute_oracle_residuals(table, coefs, f)
    expect_equal(
      sum(outer(1:40, 1:3, Vectorize(compute_conditional_loss))) / 40, residuals$loss,
      tolerance = 1e-8
    )
    compute_shifted_loss <- function(step) {
      coefs$Psi[2, 1] <- coefs$Psi[2, 1] + step
      coefs$Gamma[1, 1] <- coefs$Gamma[1, 1] + step
      compute_oracle_residuals(table, coefs, f)$loss
    }
    derivative <- mean(f * (residuals$presence[, 2] + residuals$abundance[, 1]))
    expect_equal(
      (compute_shifted_loss(1e-5) - compute_shifted_loss(-1e-5)) / 2e-5, derivative,
      tolerance = 1e-6
    )
  }
})

test_that("the kernels' residuals are the oracle's, and the derivatives of the kernels' loss", {
  data <- small_counts(n = 43, p = 4)
  for (model in likelihood_models) {
    fit <- fit_small(data, model, lambda_taxa = 0.05, lambda_edges = 0.15)
    problem <- prepare_problems(list(fit$design), fit$settings)[[1]]
    gradients <- compute_score_gradients(problem, get_fit_coefficients(fit, 1))
    table <- build_oracle_table(data$x, model[1], as.logical(model[2]))
    oracle <- compute_oracle_residuals(table, coef(fit), build_outcome_basis(data$y))
    part <- if (model[1] == "ising") 2 else 1
    centred <- oracle$abundance -
      table$zero_inflated * oracle$presence * rep(problem$shift, each = 43)
    expect_equal(
      gradients[, , part],
      centred * rep(problem$scale[part, ], each = 43),
      ignore_attr = TRUE
    )
  }
})

test_that("covariates and depth are unpenalised but for the stated ridge", {
  data <- small_counts(n = 200)
  age <- stats::rnorm(200) + as.numeric(data$y)
  covariates <- cbind(age, log(rowSums(data$x)))
  for (family in c("normal", "poisson", "tpoisson")) {
    fit <- zipgm(
      data$x,
      data$y,
      covariates = age,
      family = family,
      lambda_taxa = 0.1,
      lambda_edges = 0.3
    )
    table <- build_oracle_table(data$x, family, TRUE)
    f <- build_outcome_basis(data$y)
    residuals <- compute_oracle_residuals(table, coef(fit), f, covariates)
    expect_lt(
      max(abs(crossprod(
        cbind(1, scale(covariates)),
        cbind(residuals$abundance, residuals$presence)
      ))) /
        200,
      2e-3
    )
    blocks <- compute_oracle_blocks(table, coef(fit), f, residuals, "robust")
    expect_lt(check_oracle_conditions(blocks, 0.1, 0.3, FALSE)$violation, 1e-4)
  }
})

test_that("the refit solves the unpenalised problem on the selected support", {
  data <- small_counts()
  arguments <- list(data, c("normal", TRUE), lambda_taxa = 0.2, lambda_edges = 0.35)
  shrunk <- coef(do.call(fit_small, arguments))
  refitted <- coef(do.call(fit_small, c(arguments, refit = TRUE)))
  expect_equal(refitted$Gamma != 0, shrunk$Gamma != 0)
  expect_equal(as.matrix(refitted$Lambda != 0), as.matrix(shrunk$Lambda != 0))
  table <- build_oracle_table(data$x, "normal", TRUE)
  f <- build_outcome_basis(data$y)
  blocks <- compute_oracle_blocks(
    table, refitted, f, compute_oracle_residuals(table, refitted, f), "robust"
  )
  selected <- Filter(function(block) any(block$w != 0), blocks)
  expect_true(length(selected) > 2 && length(selected) < length(blocks))
  for (block in selected) {
    expect_lt(max(abs(block$g + 1e-3 * block$w)), 1e-5)
  }
})

test_that("a binding constraint on Theta gives the constrained minimum", {
  # Three taxa each follow a hub closely, but never meet, so the free fit is not positive definite.
  set.seed(4)
  hub <- stats::rnorm(150)
  x <- cbind(hub, (hub + 0.5 * stats::rnorm(150)) * diag(3)[rep(1:3, 50), ])
  colnames(x) <- c("hub", "a", "b", "c")
  x[1:2, "hub"] <- 0
  fit <- zipgm(x, transform = "none", lambda_edges = 0.05, tolerance = 1e-7)
  expect_true(fit$grid$converged)
  precision <- -as.matrix(coef(fit)$Theta)
  axes <- eigen(stats::cov2cor(precision), symmetric = TRUE)
  expect_equal(min(axes$values), 0.01, tolerance = 1e-3)

  # The constraint's gradient is a positive multiple of v v', for the direction v that binds.
  table <- list(abundance = x, present = (x != 0) + 0, family = "normal", zero_inflated = TRUE)
  f <- cbind(hub)
  coefs <- utils::modifyList(coef(fit), list(Gamma = matrix(0, 4), Psi = matrix(0, 4)))
  residuals <- compute_oracle_residuals(table, coefs, f)
  v <- axes$vectors[, 4] / sqrt(diag(precision))
  multiplier <- unname(-colMeans(residuals$square) / 2 / (0.99 * v^2))
  expect_gt(multiplier[1], 0)
  expect_equal(multiplier, rep(multiplier[1], 4), tolerance = 1e-3)
  force <- 2 * multiplier[1] * (tcrossprod(v) - diag(v^2))
  blocks <- compute_oracle_blocks(table, coefs, f, residuals, "robust", force)
  expect_lt(check_oracle_conditions(blocks, 1e3, 0.05, FALSE)$violation, 1e-4)
})

test_that("reordering taxa or samples leaves the fit the same, and threads leave it identical", {
  data <- small_counts(p = 20)
  rows <- sample(120)
  columns <- sample(20)
  for (penalty in c("separate", "hierarchical")) {
    fit <- zipgm(
      data$x,
      data$y,
      penalty = penalty,
      lambda_taxa = c(0.2, 0.1),
      lambda_edges = c(0.5, 0.35),
      threads = 2
    )
    alone <- zipgm(
      data$x,
      data$y,
      penalty = penalty,
      lambda_taxa = c(0.2, 0.1),
      lambda_edges = c(0.5, 0.35),
      threads = 1
    )
    expect_identical(fit, alone)
    moved <- coef(zipgm(
      data$x[rows, columns],
      data$y[rows],
      penalty = penalty,
      lambda_taxa = 0.1,
      lambda_edges = 0.35
    ))
    original <- coef(fit, lambda_taxa = 0.1, lambda_edges = 0.35)
    expect_equal(moved$Psi, original$Psi[columns, , drop = FALSE], tolerance = 1e-4)
    expect_equal(as.matrix(moved$Phi), as.matrix(original$Phi)[columns, columns], tolerance = 1e-4)
  }
})

test_that("screening misses no pair across tiles or along a path", {
  data <- small_counts(n = 80, p = 35)
  fit <- fit_small(data, c("normal", TRUE), lambda_taxa = c(0.4, 0.39, 0.2), lambda_edges = 0.45)
  expect_gt(min(fit$grid$n_edges), 10)
  expect_lt(max(check_optimality(fit, data$x, data$y)$violation), 1e-4)
})

test_that("a warm-started refit equals one from the penalised minimum", {
  data <- small_counts(p = 14)
  fit_refit <- function(lambda_taxa) {
    fit_small(data, c("normal", TRUE),
      penalty = "hierarchical", refit = TRUE, lambda_taxa = lambda_taxa, lambda_edges = 0.25,
      tolerance = 1e-9
    )
  }
  path <- fit_refit(c(0.35, 0.25, 0.15, 0.02))
  # Edges both enter and leave along this path.
  expect_equal(range(sign(diff(path$grid$n_edges))), c(-1, 1))
  for (lambda_taxa in path$grid$lambda_taxa[-1]) {
    expect_equal(
      coef(path, lambda_taxa = lambda_taxa), coef(fit_refit(lambda_taxa)),
      tolerance = 1e-5
    )
  }
})
