# A taxon's score in each sample, from the joint density and the score's definition.
compute_score_by_definition <- function(model, score, x, f, j) {
  depth <- if (model$family == "fpoisson") rowSums(x)
  values <- 0:min(model$truncation, max(depth, 3 * x * is.null(depth), 30))
  sample <- rep(seq_len(nrow(x)), each = length(values))
  rows <- x[sample, model$taxa]
  rows[, j] <- values
  log_weight <- numeric(length(sample))
  for (alike in split(seq_along(sample), paste(f, depth)[sample])) {
    first <- sample[alike[1]]
    log_weight[alike] <- compute_log_joint(model, rows[alike, ], f[first], depth[first])
  }
  log_weight <- matrix(log_weight, length(values))
  weight <- exp(sweep(log_weight, 2, apply(log_weight, 2, max)))
  probability <- sweep(weight, 2, colSums(weight), "/")
  rate <- rbind(0, values[-1] * exp(diff(log_weight)), 0)
  at <- function(table, offset) table[cbind(x[, j] + offset, seq_len(nrow(x)))]
  switch(score,
    pseudolikelihood = -log(at(probability, 1)),
    ratio_matching = (x[, j] - probability[2, ])^2,
    local = at(rate, 2)^2 / 2 - x[, j] * at(rate, 1)
  )
}

compute_mean_score <- function(fit, model) {
  rows <- find_distinct_rows(
    list(as.matrix(fit$design$counts), evaluate_outcome_basis(fit$outcome, fit$design$y))
  )
  scores <- lapply(1:3, function(j) {
    compute_score_by_definition(model, fit$settings$score, rows$rows[[1]], rows$rows[[2]], j)
  })
  stats::weighted.mean(Reduce(`+`, scores), rows$sizes)
}

# The largest derivative of the score, as defined, along the fit's own Gamma, eta0 and Theta.
compute_max_derivative <- function(fit, h = 1e-5) {
  model <- zipgm_model(fit)
  derivative <- function(name) {
    at <- function(factor) {
      model$parameters[[name]] <- model$parameters[[name]] * factor
      compute_mean_score(fit, model)
    }
    (at(1 + h) - at(1 - h)) / (2 * h)
  }
  max(abs(vapply(c("eta0", "Gamma", "Theta"), derivative, 1)))
}

plain <- Filter(function(row) !row$zero_inflated, list_estimators())

test_that("each discrete estimator is a stationary point of its score as defined", {
  withr::local_seed(1)
  for (estimator in Filter(function(row) row$family != "normal", plain)) {
    fit <- fit_draws(estimator, 1000, tolerance = 1e-8)
    expect_true(fit$grid$converged)
    expect_lt(compute_max_derivative(fit), 1e-6, label = estimator$kernel)
  }
})

test_that("the fixed-length score is accurate at large library sizes", {
  withr::local_seed(2)
  estimator <- get_estimator("fpoisson", FALSE, NULL)
  for (depth in c(300, 3000)) {
    model <- zipgm_model("fpoisson", c(-4, -1, 0.3),
      Gamma = c(0.2, 0.1, 0), Theta = build_symmetric(c(1, -2, 1), 3, c(0.5, -3, 1)) / depth
    )
    fit <- fit_draws(estimator, 30, model = model, depth = depth * c(0.3, 1), tolerance = 1e-8)
    expect_true(fit$grid$converged)
    expect_lt(compute_max_derivative(fit), 1e-4)
  }
})

test_that("the interpolated square-root score is accurate on overdispersed counts", {
  counts <- as.matrix(gut_example$counts[1:60, ])
  counts <- pmin(counts[, order(-colSums(counts))[c(5, 15, 25)]], 400)
  fit <- zipgm(counts, cos(1:60),
    family = "sqpoisson", transform = "none", lambda_taxa = 0, lambda_edges = 0, tolerance = 1e-7
  )
  expect_true(fit$grid$converged)
  expect_lt(compute_max_derivative(fit, 1e-7), 1e-3)
})

test_that("overdispersed counts leave the fixed-length theta close to its limit", {
  fit <- zipgm(gut_example$counts[, 1:12], family = "fpoisson", lambda_edges = Inf)
  expect_true(fit$grid$converged)
  model <- zipgm_model(fit)
  kept <- fit$features$taxa
  counts <- as.matrix(gut_example$counts)
  most <- apply(counts[, kept] + counts[, model$reference], 2, max)
  theta <- Matrix::diag(model$parameters$Theta)[match(kept, model$taxa)]
  expect_equal(max(theta * most / (4 + 24 / sqrt(most))), 1.05, tolerance = 0.05)
})

test_that("every estimator approaches the true parameters as the sample grows", {
  withr::local_seed(3)
  for (estimator in list_estimators()) {
    model <- build_estimator_model(estimator)
    errors <- vapply(
      c(1000, 30000), function(n) compute_max_error(fit_draws(estimator, n), model), 1
    )
    expect_lt(errors[2], min(errors[1], 0.3), label = estimator$kernel)
  }
})

test_that("a score with no minimum is reported as diverged", {
  withr::local_seed(4)
  # The class of the one sample at the truncation can raise its rate without any cost.
  x <- cbind(a = c(stats::rpois(57, 2), 9, 9, 9), b = stats::rpois(60, 2))
  y <- rep(c("low", "high"), c(57, 3))
  fit_with <- function(score) {
    zipgm(x, y,
      family = "tpoisson", zero_inflated = FALSE, score = score, transform = "none",
      lambda_taxa = c(100, 0.05), lambda_edges = Inf
    )
  }
  expect_warning(fit <- fit_with("local"), "diverged", class = "zipgm_warning_convergence")
  expect_identical(fit$grid$status, c("converged", "diverged"))
  expect_true(all(fit_with("pseudolikelihood")$grid$converged))
})

test_that("the three solvers reach the same minimum, for every estimator and both penalties", {
  for (estimator in Filter(function(row) row$score != "likelihood", list_estimators())) {
    for (penalty in c("separate", "hierarchical")) {
      grids <- lapply(c("newton", "gradient", "sdmm"), function(solver) {
        withr::with_seed(5, fit_draws(estimator, 400,
          lambda_taxa = c(0.1, 0.03), lambda_edges = 0.08, penalty = penalty, solver = solver,
          covariates = cos(1:400)
        ))$grid[c("objective", "n_taxa", "n_edges", "converged")]
      })
      expect_true(all(grids[[1]]$converged), label = estimator$kernel)
      expect_equal(grids[[2]], grids[[1]], tolerance = 1e-9)
      expect_equal(grids[[3]], grids[[1]], tolerance = 1e-9)
    }
  }
})

test_that("the solvers agree on a table with missing parts, a combined norm and three classes", {
  counts <- as.matrix(gut_example$counts[, 1:15])
  counts[, 1] <- counts[, 1] + 1
  counts[, 2] <- counts[, 2] > stats::median(counts[, 2])
  for (y in list(NULL, gut_example$samples$diet)) {
    objectives <- vapply(c("newton", "gradient", "sdmm"), function(solver) {
      fit <- zipgm(counts, y,
        lambda_taxa = 0.1, lambda_edges = 0.2, penalty = "hierarchical", tie = 2, solver = solver
      )
      fit$grid$objective
    }, 1)
    expect_lt(diff(range(objectives)), 1e-9)
  }
})

test_that("every estimator works in cross-validation and in the methods of a fit", {
  withr::local_seed(6)
  for (estimator in plain) {
    study <- fit_draws(estimator, 4000, lambda_taxa = Inf, lambda_edges = Inf)$design
    arguments <- list(quote(study$counts), quote(study$y),
      family = estimator$family, score = estimator$score, zero_inflated = FALSE, transform = "none",
      scaling = "none", lambda_taxa = c(0.05, 0.01), lambda_edges = 0.05, folds = 2, threads = 1,
      method = "graphical"
    )
    fit <- do.call(cv_zipgm, arguments)
    expect_length(predict(fit, study$counts), 4000)
    expect_identical(dim(simulate(fit, 5)), c(5L, ncol(study$counts)))
    expect_true(all(is.finite(confint(fit))))
  }
  expect_s3_class(do.call(assess_zipgm, c(arguments, inner_folds = 2)), "zipgm_assessment")
})

test_that("the truncated Poisson fit matches its sample mean at any truncation", {
  # Each table has its mass near the truncation, or piled on it.
  for (truncation in c(3, 50, 500, 1e6, 2^31 - 1)) {
    for (scale in c(1, 0.05)) {
      distance <- pmin(round(scale * sqrt(truncation) * c(0, 0, 0.3, 0.6, 1.5)), truncation - 1)
      x <- cbind(a = truncation - rep(c(distance, 1), 5))
      fit <- zipgm(x,
        family = "tpoisson", zero_inflated = FALSE, depth = "ignore", lambda_edges = 0,
        tolerance = 1e-5
      )
      # The weights of truncation - d, from the ratios of successive ones.
      d <- 0:min(truncation, 1e6)
      log_weights <- cumsum(c(0, log(truncation - utils::head(d, -1)) - coef(fit)$eta0))
      expected <- stats::weighted.mean(d, exp(log_weights - max(log_weights)))
      expect_equal(expected, mean(truncation - x), tolerance = 1e-3)
    }
  }
})
