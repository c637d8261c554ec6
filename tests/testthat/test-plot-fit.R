test_that("every plot draws, for every kind of outcome and for an empty model", {
  for (classes in c(0, 2, 4)) {
    data <- small_counts(classes = classes)
    fit <- cv_zipgm(
      data$x,
      data$y,
      method = "graphical",
      folds = 3,
      lambda_taxa = c(50, 0.2),
      lambda_edges = c(5, 0.3),
      threads = 1
    )
    for (type in c("reduction", "network", "grid", "path", if (classes > 0) "roc", "calibration")) {
      expect_draws(plot(fit, type))
    }
    expect_draws(plot(fit, newdata = data$x[1:9, ]))
    expect_draws(plot(fit, lambda_taxa = 50))
  }
  expect_draws(plot(fit, axes = 1:3))
  expect_error(plot(fit, axes = 4), class = "zipgm_error_argument")
  expect_refused(plot(fit, "roc", newdata = data$x), pattern = "newdata")
  expect_refused(plot(fit, y = data$y), pattern = "newdata")
  expect_refused(plot(fit, "check", nsim = 3), pattern = "nsim")
  expect_draws(plot(zipgm(data$x)))
  expect_draws(plot(assess_zipgm(
    data$x,
    data$y,
    method = "graphical",
    folds = 2,
    inner_folds = 2,
    lambda_edges = 5,
    threads = 1
  )))
})

test_that("the reduction plot shows the reduction, with held-out samples marked", {
  data <- small_counts(classes = 3)
  fit <- zipgm(data$x[1:90, ], data$y[1:90], lambda_taxa = 0.05, lambda_edges = 0.4)
  drawn <- plot(fit, newdata = data$x[91:120, ], y = data$y[91:120])$data
  expect_equal(cbind(drawn$x, drawn$y), predict(fit, data$x, "reduction"), ignore_attr = TRUE)
  expect_equal(drawn$outcome, data$y)
  expect_equal(which(drawn$set == "new"), 91:120)
})

test_that("the area under the drawn ROC curve is the AUC", {
  set.seed(1)
  score <- round(stats::rnorm(60), 1)
  positive <- score + stats::rnorm(60) > 0
  curve <- compute_roc_curve(score, positive)
  expect_equal(
    sum(diff(curve$x) * (curve$y[-1] + curve$y[-nrow(curve)]) / 2), compute_auc(score, positive)
  )
})

test_that("a plot refuses a penalty that it would not read", {
  fit <- zipgm(gut_example$counts, gut_example$samples$diagnosis,
    lambda_taxa = c(0.4, 0.3), lambda_edges = 0.5, threads = 1
  )
  expect_error(plot(fit, "path", lambda_taxa = 0.3), "grid point", class = "zipgm_error_argument")
})

test_that("a tuned fit's plot does not separate classes under the null", {
  separation <- vapply(1:5, function(seed) {
    data <- small_counts(n = 50, p = 80, seed = seed)
    fit <- cv_zipgm(data$x, sample(data$y))
    vapply(list(plot(fit), plot(fit, held_out = FALSE)), function(drawn) {
      compute_auc(drawn$data$axis, drawn$data$outcome == "b")
    }, 1)
  }, numeric(2))
  expect_lt(mean(separation[1, ]), 0.65)
  expect_gt(mean(separation[2, ]), 0.85)
})

test_that("held-out scores lie on the final fit's axes", {
  data <- small_counts(n = 600, classes = 4)
  fit <- cv_zipgm(data$x, data$y)
  final <- predict(fit, type = "reduction")[fit$tuning$held_out$samples, ]
  drawn <- plot(fit)$data
  expect_equal(drawn$x, unname(final[, 1]), tolerance = 0.2)
})
