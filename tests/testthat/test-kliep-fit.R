simulate_two_groups <- function(n, seed = 1) {
  model <- zipgm_model("normal", rep(0.5, 6), rep(-1, 6),
    Gamma = c(0.5, 0, 0, 0, 0, 0), Psi = c(0, -0.8, 0, 0, 0, 0),
    Theta = stats::toeplitz(c(-1, 0.2, 0, 0, 0, 0)),
    Lambda = stats::toeplitz(c(0, -0.4, 0, 0, 0, 0))
  )
  y <- rep(0:1, n / 2)
  list(model = model, x = simulate(model, seed = seed, y = y), y = factor(y))
}

test_that("every point of the path meets the optimality conditions of the objective", {
  withr::local_seed(1)
  study <- read_design(gut_example$counts, gut_example$samples$diagnosis)
  fit <- kliep(gut_example$counts, study$y, depth = "ignore")
  z <- compute_whitened_statistics(estimate_taxon_features(study, read_feature_settings()))
  case <- as.integer(study$y) == 2
  expect_identical(fit$path$n_taxa[1], 0L)
  for (point in seq_len(nrow(fit$path))) {
    coefficients <- fit$coefficients[, point]
    weights <- c(exp(z[!case, ] %*% coefficients))
    gradient <- colSums(z[!case, ] * weights) / sum(weights) - colMeans(z[case, ])
    lambda <- fit$path$lambda[point]
    violation <- ifelse(
      coefficients == 0, abs(gradient) - lambda, abs(gradient + lambda * sign(coefficients))
    )
    expect_lt(max(violation), 1e-6)
  }
})

test_that("the coefficients approach the truth, and the ratio averages 1 over the controls", {
  withr::local_seed(2)
  data <- simulate_two_groups(20000)
  fit <- kliep(data$x, data$y, transform = "none", lambda = 0, folds = 2)
  truth <- lapply(coef(data$model)[c("Gamma", "Psi")], drop)
  expect_lt(max(abs(unlist(coef(fit)) - unlist(truth))), 0.12)
  ratio <- predict(fit, data$x, "reduction")
  expect_equal(mean(exp(ratio[data$y == 0])), 1)
  linear <- data$x %*% coef(fit)$Gamma + (data$x != 0) %*% coef(fit)$Psi
  expect_lt(stats::sd(ratio - linear), 1e-10)
})

test_that("the path ends exactly where the minimum does", {
  withr::local_seed(3)
  x <- cbind(taxon = c(1:10, 21:30))
  # The cases' mean lies this far beyond the largest control.
  distance <- (25.5 - 10) / sqrt(mean((x - mean(x))^2))
  y <- rep(c("a", "b"), each = 10)
  fit_at <- function(lambda) kliep(x, y, transform = "none", lambda = lambda)
  fit <- fit_at(distance * c(1.1, 1.001, 0.999, 0.5))
  expect_equal(fit$unsolved, distance * c(0.999, 0.5))
  expect_output(print(fit), "has no minimum")
  expect_refused(fit_at(distance / 2), "no_minimum")
})

test_that("cross-validation finds the signal, and predicts new samples", {
  withr::local_seed(4)
  train <- simulate_two_groups(1000)
  test <- simulate_two_groups(4000, seed = 2)
  fit <- kliep(train$x, train$y, transform = "none")
  expect_setequal(selected_taxa(fit)$taxon[1:2], c("taxon1", "taxon2"))
  probability <- predict(fit, test$x[, 6:1])
  best <- compute_auc(0.5 * test$x[, 1] - 0.8 * (test$x[, 2] != 0), test$y == 1)
  expect_gt(compute_auc(probability, test$y == 1), best - 0.02)
  calibration <- stats::glm(test$y ~ stats::qlogis(probability), family = "binomial")
  expect_equal(unname(coef(calibration)[2]), 1, tolerance = 0.25)
  expect_identical(unname(predict(fit, test$x, "class") == "1"), unname(probability > 0.5))
  expect_equal(unname(predict(fit, test$x[1:2, ], lambda = 10)), c(0.5, 0.5), tolerance = 0.05)
})

test_that("a short default grid lies where the folds have a minimum", {
  withr::local_seed(1)
  fit <- kliep(gut_example$counts, gut_example$samples$diagnosis, n_lambda = 6)
  expect_gte(sum(!is.na(tidy(fit)$auc)), 4)
  expect_gt(tidy(fit)$auc[fit$chosen], 0.8)
})

test_that("results do not depend on threads, and an empty selection has working methods", {
  fit <- function(...) {
    withr::with_seed(5, kliep(gut_example$counts, gut_example$samples$diagnosis, ...))
  }
  expect_identical(fit(threads = 1), fit(threads = 2))
  empty <- fit(lambda = 100, family = "ising")
  expect_identical(nrow(summary(empty)), 0L)
  expect_output(print(empty), "Selected 0 of")
  expect_s3_class(ggplot2::ggplot_build(plot(empty)), "ggplot_built")
  expect_refused(fit(lambda = -1))
  expect_refused(kliep(gut_example$counts), "outcome")
  expect_refused(kliep(gut_example$counts, gut_example$samples$inflammation), "outcome")
})
