build_design <- function(x, ...) {
  settings <- read_feature_settings(...)
  estimate_taxon_features(read_design(x, scale = get_transform_scale(settings$transform)), settings)
}

test_that("whitened statistics have mean 0 and identity covariance within a taxon", {
  z <- compute_whitened_statistics(build_design(small_counts()$x))
  expect_equal(colMeans(z), rep(0, 12))
  expect_equal(crossprod(z[, 3:4]) / 120, diag(2))
})

test_that("each transform is its formula", {
  x <- small_counts()$x
  abundance <- function(...) {
    design <- build_design(x, ...)
    design$values@x <- design$values@x + expand_to_entries(design$values, design$shift)
    as.matrix(design$values)
  }
  logs <- ifelse(x > 0, log(x), NA)
  filled <- log(pmax(x, 0.5))
  with_zeros <- function(values) replace(values, is.na(values), 0)
  expect_equal(abundance(), with_zeros(logs - log(rowSums(x))))
  expect_equal(abundance(transform = "rclr"), with_zeros(logs - rowMeans(logs, na.rm = TRUE)))
  expect_equal(abundance(transform = "alr", reference = "t2"), with_zeros(logs - filled[, 2])[, -2])
  expect_equal(abundance(transform = "rclr", zero_inflated = FALSE), filled - rowMeans(filled))
  raw <- ifelse(x > 0, x, NA)
  expect_equal(
    abundance(transform = "none", zero_inflated = FALSE, centre_nonzero = TRUE),
    with_zeros(sweep(raw, 2, colMeans(raw, na.rm = TRUE)))
  )
})

test_that("degenerate taxa lose a component or are excluded, and results keep the full width", {
  data <- small_counts()
  x <- cbind(
    data$x,
    always = 1 + data$x[, 1] * 0 + stats::rpois(120, 4),
    singletons = rep(0:1, each = 60),
    constant = 3,
    absent = 0,
    rare = c(2, 5, numeric(118))
  )
  for (family in c("normal", "poisson")) {
    fit <- zipgm(x, data$y, family = family, lambda_taxa = 0.01, lambda_edges = 0.2)
    expect_true(fit$grid$converged)
    expect_equal(fit$features$set_aside$reason, c("constant", "absent", "rare"))
    expect_output(print(fit), "1 absent, 1 constant and 1 under `min_prevalence`")
    coefs <- coef(fit)
    expect_equal(rownames(coefs$Theta), colnames(x))
    expect_equal(unname(attr(coefs, "parts")[c("always", "singletons"), ]), diag(2) == 1)
    expect_equal(
      c(coefs$Psi["always", ], coefs$Gamma["singletons", ], coefs$Gamma["rare", ]),
      c(0, 0, 0),
      ignore_attr = TRUE
    )
    expect_true(all(is.finite(unlist(lapply(coefs, as.matrix)))))
  }
  expect_error(zipgm(data$x, min_prevalence = 1), "6 under", class = "zipgm_error_no_taxa")
})

test_that("without zeros, the unpenalised normal fit is the inverse covariance", {
  set.seed(1)
  x <- matrix(stats::rnorm(400, 5), 100) %*% chol(0.5 + diag(4))
  coefs <- coef(zipgm(x, transform = "none", lambda_edges = 0, tolerance = 1e-9))
  precision <- solve(stats::cov(x) * 0.99)
  expect_equal(-as.matrix(coefs$Theta), precision, ignore_attr = TRUE, tolerance = 1e-6)
  expect_equal(coefs$eta0, drop(precision %*% colMeans(x)), ignore_attr = TRUE, tolerance = 1e-6)
})
