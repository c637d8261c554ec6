fit_one <- function(data, ...) {
  zipgm(data$x, data$y, lambda_taxa = 0.05, lambda_edges = 0.3, ...)
}

test_that("the reduction is linear in T and nu with the fit's coefficients", {
  data <- small_counts(classes = 3)
  fit <- fit_one(data, depth = "ignore")
  table <- build_oracle_table(data$x, "normal", TRUE)
  joint <- table$abundance %*% coef(fit)$Gamma + table$present %*% coef(fit)$Psi
  reduction <- predict(fit, data$x, "reduction")
  expect_equal(stats::cancor(reduction, joint)$cor, c(1, 1))
  expect_equal(crossprod(reduction) / 120, diag(2), ignore_attr = TRUE)

  separate <- predict(fit_one(data, depth = "ignore", reduction = "separate"), type = "reduction")
  centred <- table$abundance -
    table$present * rep(colSums(table$abundance) / colSums(table$present), each = 120)
  expect_equal(stats::cancor(separate[, 1:2], centred %*% coef(fit)$Gamma)$cor, c(1, 1))
  expect_equal(stats::cancor(separate, joint)$cor, c(1, 1))
})

test_that("given the outcome, the reduction does not depend on covariates", {
  data <- small_counts()
  age <- stats::rnorm(120) + as.numeric(data$y)
  fit <- fit_one(data, covariates = age)
  coefs <- coef(stats::lm(predict(fit, type = "reduction") ~ data$y + age))
  expect_equal(coefs[["age"]], 0)
  expect_error(predict(fit, data$x), class = "zipgm_error")
  logistic <- stats::glm(data$y ~ predict(fit, type = "reduction") + age, family = "binomial")
  expect_equal(
    predict(fit, data$x, covariates = age),
    stats::fitted(logistic),
    tolerance = 0.01,
    ignore_attr = TRUE
  )
})

test_that("the multinomial predictor agrees with nnet", {
  skip_if_not_installed("nnet")
  data <- small_counts(n = 300, classes = 4)
  fit <- fit_one(data)
  peer <- nnet::multinom(data$y ~ predict(fit, type = "reduction"), trace = FALSE)
  expect_equal(predict(fit), stats::fitted(peer), tolerance = 0.01, ignore_attr = TRUE)
  expect_equal(as.integer(predict(fit, type = "class")), max.col(predict(fit)))
})

test_that("the kernel estimators match their formulas", {
  data <- small_counts(classes = 0)
  smooth <- function(centres, bandwidth, reduction) {
    weights <- stats::dnorm(outer(reduction, centres, `-`) / bandwidth)
    drop(weights %*% data$y) / rowSums(weights)
  }
  fit <- fit_one(data)
  reduction <- predict(fit, type = "reduction")[, 1]
  inverse <- stats::lm(reduction ~ data$y)
  expect_equal(
    predict(fit),
    smooth(stats::fitted(inverse), sqrt(mean(inverse$residuals^2)), reduction),
    tolerance = 1e-6
  )
  expect_equal(
    predict(fit_one(data, bandwidth = "median")),
    smooth(reduction, stats::median(stats::dist(reduction)), reduction)
  )
})

test_that("calibration maximises the held-out likelihood under its priors", {
  set.seed(2)
  link <- matrix(stats::rnorm(600, sd = 3), 300)
  base <- matrix(stats::rnorm(600), 300)
  probabilities <- compute_class_probabilities(base + 0.4 * link + 0.5)
  y <- factor(apply(probabilities, 1, function(probability) sample(3, 1, prob = probability)))
  held_out <- list(
    links = array(c(base + link, base - link), c(300, 2, 2)), baseline = array(base, c(300, 2, 1))
  )
  found <- calibrate_classes(held_out, y, 1)
  for (point in 1:2) {
    loss <- function(x) {
      logits <- base + exp(x[1]) * c(1, -1)[point] * link + rep(x[-1], each = 300)
      exp(x[1]) - x[1] + sum(x[-1]^2) / 20 - sum(
        log(compute_class_probabilities(logits)[cbind(1:300, y)])
      )
    }
    best <- stats::optim(c(-1, 0, 0), loss, method = "BFGS", control = list(reltol = 1e-14))$par
    expect_equal(found$temperature[point], exp(best[1]), tolerance = 1e-2)
    expect_equal(found$link_shift[, point], best[-1], tolerance = 1e-3)
  }
  posterior <- function(t) log(t) - t - 30 * (t + 0.2)^2 / 2
  expect_equal(
    estimate_temperature_mode(c(-0.2, NaN), c(30, 0)),
    c(stats::optimize(posterior, c(0, 2), maximum = TRUE)$maximum, 1),
    tolerance = 1e-3
  )
})

test_that("discriminant analysis gives the posterior of normal classes", {
  set.seed(1)
  y <- factor(rep(1:3, c(500, 1000, 1500)))
  x <- scale(matrix(stats::rnorm(9000), 3000) + cbind(y == 2, y == 3, 0), scale = FALSE)
  inputs <- list(shared = x[, 1, drop = FALSE], scores = x[, -1], points = 1)
  coef <- fit_discriminant(inputs, y)$coef
  means <- rowsum(x, y) / tabulate(y)
  within <- crossprod(x - means[y, ]) / 3000
  density <- sapply(1:3, function(k) k * exp(-stats::mahalanobis(x, means[k, ], within) / 2))
  expect_equal(
    compute_class_probabilities(cbind(1, x) %*% coef[, , 1]), density / rowSums(density),
    tolerance = 2e-3, ignore_attr = TRUE
  )
})

test_that("new samples are transformed as in training, alone or together", {
  data <- small_counts()
  for (transform in c("log", "rclr", "alr", "none")) {
    for (zero_inflated in c(TRUE, FALSE)) {
      fit <- fit_one(data, transform = transform, zero_inflated = zero_inflated)
      shuffled <- cbind(extra = 99, data$x[5:1, 6:1])
      expect_equal(predict(fit, shuffled), predict(fit)[5:1])
      expect_equal(unname(predict(fit, data$x[7, ])), unname(predict(fit)[7]))
    }
  }
})

test_that("a sample with no reads gets the baseline, in training too", {
  data <- small_counts()
  data$x[3, ] <- 0
  expect_warning(fit <- fit_one(data), "s3", class = "zipgm_warning_empty_samples")
  expect_equal(predict(fit), predict(fit, data$x))
  expect_equal(predict(fit)[["s3"]], mean(data$y[-3] == "b"), tolerance = 1e-5)
})

test_that("counts above the truncation are capped and counted", {
  data <- small_counts()
  fit <- fit_one(data, family = "tpoisson", truncation = 5, depth = "ignore")
  expect_output(print(fit), paste("Capped", sum(data$x > 5)))
  expect_message(capped <- predict(fit, data$x), class = "zipgm_message_capped")
  expect_equal(capped, predict(fit, pmin(data$x, 5)))
})

test_that("the AUC is the proportion of concordant pairs, with ties as halves", {
  set.seed(1)
  scores <- matrix(sample(6, 90, replace = TRUE), 30)
  positive <- rep(c(TRUE, FALSE, FALSE), 10)
  pairs <- apply(scores, 2, function(x) mean(sign(outer(x[positive], x[!positive], `-`)) + 1) / 2)
  expect_equal(compute_auc(scores, positive), pairs)
  expect_true(is.nan(compute_auc(1:3, rep(TRUE, 3))))
})
