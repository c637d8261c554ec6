test_that("with no edges the covariance is that of separate regressions", {
  withr::local_seed(1)
  y <- rep(0:1, 200)
  age <- stats::rnorm(400)
  subject <- rep(1:100, 4)
  rate <- exp(0.5 * y + 0.3 * age + stats::rnorm(100)[subject] / 2)
  x <- cbind(a = stats::rpois(400, rate), b = stats::rpois(400, 2))
  fit <- zipgm(x, y,
    covariates = data.frame(age), groups = subject, family = "poisson", zero_inflated = FALSE,
    transform = "none", lambda_taxa = 0, lambda_edges = Inf
  )
  regression <- stats::glm(x[, "a"] ~ I(y - 0.5) + I(age - mean(age)), family = "poisson")
  scores <- rowsum(stats::model.matrix(regression) * (x[, "a"] - regression$fitted.values), subject)
  expected <- crossprod(scores %*% stats::vcov(regression)) * 100 / 99 * 399 / 397
  covariance <- vcov(fit, c("eta0[a]", "Gamma[a,1]", "eta_slopes[a,age]"))
  expect_equal(c(covariance), c(expected), tolerance = 0.005)
  expect_equal(unname(attr(covariance, "estimate")), unname(coef(regression)), tolerance = 0.005)
})

test_that("the covariance agrees with the delete-a-group jackknife, for every estimator", {
  withr::local_seed(2)
  groups <- rep(1:8, 1000)
  for (estimator in list_estimators()) {
    fit <- fit_draws(estimator, 8000, groups = groups, refit = TRUE)
    covariance <- vcov(fit)
    labels <- rownames(covariance)
    estimate <- unname(attr(covariance, "estimate"))
    expect_equal(get_true_values(coef(fit), labels), estimate, tolerance = 0.005)
    left_out <- vapply(1:8, function(group) {
      study <- subset_design(fit$design, which(groups != group))
      problem <- prepare_problems(list(study), fit$settings)[[1]]
      solved <- solve_grids(list(problem), fit$grid, fit$settings, final = TRUE)$paths[[1]]
      get_true_values(coef(new_fit(study, fit$settings, problem, fit$grid, solved)), labels)
    }, numeric(length(labels)))
    ratios <- sqrt(diag(covariance) / (apply(left_out, 1, stats::var) * 7^2 / 8))
    expect_lt(max(abs(ratios - 1)), 0.1, label = estimator$kernel)
  }
})

test_that("a tuned fit's support is refitted as it stands", {
  fit <- withr::with_seed(3, cv_zipgm(gut_example$counts, gut_example$samples$diagnosis))
  coefficients <- coef(fit)$Gamma
  named <- sprintf(
    "Gamma[%s,%s]", rownames(coefficients)[coefficients != 0], colnames(coefficients)
  )
  expect_identical(rownames(confint(fit, "Gamma")), named)
})

test_that("only the selected support has intervals, and they say what they ignore", {
  fit_with <- function(refit) {
    zipgm(gut_example$counts, gut_example$samples$diagnosis,
      lambda_taxa = 0.3, lambda_edges = 0.8, refit = refit
    )
  }
  fit <- fit_with(refit = FALSE)
  intervals <- confint(fit, "Gamma", level = 0.9)
  coefficients <- coef(fit_with(refit = TRUE))$Gamma
  expect_equal(unname(rowMeans(intervals)), coefficients[coefficients != 0], tolerance = 1e-3)
  expect_identical(colnames(intervals), c("5 %", "95 %"))
  half_width <- unname(intervals[, 2] - intervals[, 1]) / 2
  errors <- sqrt(unname(diag(vcov(fit, "Gamma"))))
  expect_equal(half_width, stats::qt(0.95, nrow(fit$design$counts) - 1) * errors)
  expect_output(print(intervals), "ignore its\\s+selection")
  expect_refused(confint(fit, "Gamma[nothing,1]"))
  expect_refused(confint(fit, level = 1))
})
