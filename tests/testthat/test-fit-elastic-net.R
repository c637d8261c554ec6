read_default_call <- function(data, ...) {
  read_tuning_call(data$x, data$y, list(depth = "ignore", ...), NULL, NULL, NULL, TRUE)
}

test_that("every point of the elastic net meets its optimality conditions", {
  # The solver stores Z for 28 samples, and Z'Z for 600.
  for (case in 0:7) {
    classes <- c(0, 2, 3, 7)[case %% 4 + 1]
    n <- c(28, 600)[case %/% 4 + 1]
    data <- small_counts(n = n, p = 12, classes = classes)
    age <- cbind(age = stats::rnorm(n) + as.numeric(data$y))
    call <- read_default_call(data, covariates = if (classes != 2) age, tolerance = 1e-9)
    problem <- build_elastic_problem(call$design, call$settings)
    grid <- build_elastic_grid(problem, call$settings, NULL)
    path <- solve_elastic_paths(list(problem), grid, call$settings)[[1]]
    residualise <- function(x) qr.resid(qr(cbind(rep(1, n), if (classes != 2) age)), x)
    statistics <- residualise(compute_whitened_statistics(
      problem$features, compute_feature_values(problem$features, call$design$counts)
    ))
    f <- residualise(problem$basis)
    for (point in c(1, 4, 10)) {
      coefs <- matrix(aperm(get_path_effects(path, point, 12), c(1, 3, 2)), 24)
      # Undo the scale of discriminant analysis.
      coefs <- coefs / (1 + sum(statistics %*% coefs * f) / n / ncol(f))
      gradient <- crossprod(statistics, f - statistics %*% coefs) / n
      for (j in 1:12) {
        map <- t(matrix(problem$maps[, j], 2)) / problem$scale[, j]
        stored <- solve(map, coefs[2 * j - 1:0, , drop = FALSE])
        ridge_gradient <- crossprod(map, gradient[2 * j - 1:0, ]) - grid$ridge[point] * stored
        if (any(stored != 0)) {
          expect_lt(
            max(abs(ridge_gradient - grid$lambda_taxa[point] * stored / sqrt(sum(stored^2)))), 1e-6
          )
        } else {
          expect_lte(sqrt(sum(ridge_gradient^2)), grid$lambda_taxa[point])
        }
      }
    }
  }
})

test_that("a default fit is one linear reduction, the weighted mean of its points'", {
  data <- small_counts(p = 12)
  set.seed(1)
  fit <- cv_zipgm(data$x, data$y, depth = "ignore")
  grid <- tidy(fit)
  expect_gt(sum(grid$chosen), 1)
  reduction <- predict(fit, type = "reduction")
  points <- sapply(grid$lambda_taxa, function(at) predict(fit, NULL, "reduction", lambda_taxa = at))
  expect_equal(c(stats::cor(points %*% grid$weight, reduction)), 1)
  table <- build_oracle_table(data$x, "normal", TRUE)
  coefs <- coef(fit)
  linear <- table$abundance %*% coefs$Gamma + table$present %*% coefs$Psi
  expect_equal(c(stats::cor(linear, stats::qlogis(predict(fit)))), 1)
  expect_equal(nrow(selected_taxa(fit, lambda_taxa = grid$lambda_taxa[2])), grid$n_taxa[2])
  expect_plain_data(fit)
})

test_that("its intercepts and edges are the best for its coefficients", {
  data <- small_counts(n = 200)
  data$x[, 4] <- data$x[, 3] + stats::rpois(200, 1) * (data$x[, 3] > 0)
  fit <- cv_zipgm(data$x, data$y, depth = "ignore", tolerance = 1e-8)
  table <- build_oracle_table(data$x, "normal", TRUE)
  residuals <- compute_oracle_residuals(
    table, coef(fit), build_outcome_basis(data$y), matrix(0, 200, 0)
  )
  expect_lt(max(abs(colMeans(residuals$presence)), abs(colMeans(residuals$abundance))), 1e-6)
  expect_true("t3 t4" %in% paste(edge_table(fit)$from, edge_table(fit)$to))
})

test_that("max_taxa gives the longest list that it allows", {
  set.seed(1)
  for (max_taxa in c(0, 1, 6, 15)) {
    fit <- cv_zipgm(gut_example$counts, gut_example$samples$diagnosis, max_taxa = max_taxa)
    expect_true(nrow(selected_taxa(fit)) %in% (max_taxa - 0:2))
    expect_equal(sum(tidy(fit)$chosen), 1)
  }
  expect_setequal(utils::head(selected_taxa(fit)$taxon, 6), gut_example$truth$taxa)
})

test_that("only points that are clearly worse leave the average", {
  grid <- data.frame(eligible = c(TRUE, TRUE, TRUE, FALSE), ridge = 1, prior = c(1, 1, 2, 1))
  scores <- rbind(c(0.7, 0.8, 0.78, 0.9), c(0.8, 0.8, 0.8, 0.8))
  errors <- matrix(0.01, 4, 4)
  expect_equal(
    compute_point_weights(scores, grid, errors), rbind(c(0, 1, 2, 0) / 3, c(1, 1, 2, 0) / 4)
  )
  expect_equal(max.col(compute_point_weights(scores, grid[1:2], errors)), c(3, 3))
})

test_that("all that takes a fit takes a default tuned one", {
  set.seed(1)
  truth <- zipgm_model("normal", rep(0, 8), Gamma = c(1, 1, rep(0, 6)))
  y <- rep(0:1, 60)
  errors <- selection_errors(cv_zipgm(simulate(truth, y = y), y, transform = "none"), truth)
  expect_equal(errors$taxa_fnr[errors$chosen], 0)
  for (classes in c(0, 3)) {
    data <- small_counts(classes = classes)
    fit <- cv_zipgm(data$x / rowSums(data$x), data$y, covariates = stats::rnorm(120))
    expect_equal(dim(simulate(fit, 5, covariates = 1, depth = 300)), c(5, 6))
    expect_gte(dimension_test(fit)$dimension, 1)
    expect_true(all(is.finite(confint(fit, "Gamma"))))
    expect_equal(nrow(tidy(selection_stability(fit, subsamples = 4))), 6)
    expect_output(print(summary(fit)), "averaged over")
    for (type in c("reduction", "network", "grid", "path", "calibration", "check")) {
      expect_draws(plot(fit, type))
    }
  }
})

test_that("the printed score is near one half for a shuffled outcome, however it was tuned", {
  runs <- vapply(1:60, function(seed) {
    data <- small_counts(n = 40, p = 15, seed = seed)
    fit <- cv_zipgm(data$x, sample(data$y), method = "graphical", lambda_edges = Inf, threads = 1)
    c(fit$tuning$honest, tuned = fit$grid$score[fit$chosen])
  }, numeric(4))
  expect_gt(mean(runs["tuned", ]), 0.55)
  expect_lt(abs(mean(runs["score", ]) - 0.5), 0.035)
  expect_lte(mean(runs["conf_low", ] > 0.5 | runs["conf_high", ] < 0.5), 0.1)
})

test_that("a fold whose training samples have one outcome predicts that outcome", {
  data <- small_counts(n = 30)
  y <- c(1, 3, 7, rep(2, 27))
  fit <- cv_zipgm(data$x, y, folds = rep(1:3, each = 10), calibrate = FALSE)
  expect_equal(c(fit$tuning$held_out$links)[1:10], rep(2, 10))
})
