# Without the sandwich there is no design effect, which leaves the cumulants of permutation.
get_score_cumulants <- function(feature, y, groups = NULL) {
  strata <- build_strata(list(counts = cbind(y), groups = groups))
  design <- build_score_design(cbind(as.double(y)), matrix(1, length(y)), strata)
  design$coefficients[[1]]$noise[] <- -1e6
  scores <- score_features(cbind(feature), design, are_ranks = FALSE)
  c(scores$variance, scores$skewness, scores$kurtosis)
}

compute_cumulants <- function(scores) {
  variance <- mean(scores^2)
  c(variance, mean(scores^3) / variance^1.5, mean(scores^4) / variance^2 - 3)
}

test_that("the plain-R test of the methods vignette agrees with the package", {
  set.seed(1)
  y <- rep(0:1, c(45, 25))
  age <- rnorm(70, y / 2)
  log_fold <- outer(y, rep(c(1.5, -1.5, 0), c(4, 3, 33))) + outer(age, rnorm(40, 0, 0.3))
  noise <- matrix(rnorm(2800, rep(seq(0, -3, length.out = 40), each = 70), 0.8 + 0.4 * y), 70)
  x <- matrix(rpois(2800, prop.table(exp(log_fold + noise), 1) * runif(70, 90, 130 + 40 * y)), 70)
  uniforms <- sparse <- as_sparse_matrix(x)
  uniforms@x <- run_pass(C_hash_uniforms, pack_sparse(sparse))
  expected <- run_reference_test(x, y, age, as.matrix(uniforms))
  tests <- taxon_tests(x, y, covariates = age)
  tests <- tidy(tests)[match(paste0("taxon_", 1:40), tests$taxon), ]
  expect_gte(sum(expected$q_value < 0.1), 4)
  expect_equal(log(tests$p_value), log(expected$p_value), tolerance = 1e-5)
  expect_equal(tests$q_value, expected$q_value, tolerance = 1e-5)
})

test_that("the cumulants are those of all permutations", {
  feature <- c(0, 0, 0, 0, 0, 0, 0, 0, 0.3, 1, 1.2, 4)
  actual <- get_score_cumulants(feature, 1:12 <= 4)
  exact <- compute_cumulants(combn(12, 4, function(rows) sum(feature[rows] - mean(feature))))
  expect_equal(actual[c(1, 3)], exact[c(1, 3)])
  # The third has a leverage correction, which allows for covariates.
  expect_equal(actual[2], exact[2], tolerance = 0.1)
})

test_that("within subjects, the cumulants are those of permuting each subject's samples", {
  set.seed(2)
  subject <- rep(1:3, each = 5)
  feature <- rexp(15)^2
  by_subject <- lapply(split(feature - ave(feature, subject), subject), combn, 2, sum)
  expect_equal(
    get_score_cumulants(feature, rep(c(1, 1, 0, 0, 0), 3), subject),
    compute_cumulants(rowSums(expand.grid(by_subject)))
  )
})

test_that("features that vary only where the contrast does not leave the others' scores alone", {
  set.seed(5)
  subject <- rep(1:30, each = 7)
  y <- c(rep(0:1, 70), rep(0.3, 70))
  features <- matrix(rexp(210 * 20), 210) + y * matrix(rnorm(600), 30)[subject, ]
  uninformed <- matrix(rexp(210 * 20), 210) * (subject > 20)
  strata <- build_strata(list(counts = features, groups = subject), features)
  design <- build_score_design(cbind(y), matrix(1, 210), strata)
  design$coefficients[[2]]$noise[] <- -1e6
  expect_equal(
    score_features(cbind(features, uninformed), design)$variance[1:20],
    c(score_features(features, design)$variance)
  )
})

test_that("whitening the strata is generalised least squares", {
  set.seed(3)
  mouse <- rep(1:12, rep(2:4, 4))
  cage <- rep(1:4, 1:4 + c(1, 0, 1, 0))[mouse]
  features <- matrix(rnorm(160), 4)[cage, ] + matrix(rnorm(480), 12)[mouse, ] + rnorm(36 * 40)
  design <- list(counts = features, groups = cage, inner_groups = list(mouse))
  strata <- build_strata(design, features)
  correlations <- attr(strata, "correlations")
  covariance <- correlations[1] * outer(cage, cage, `==`) +
    diff(correlations) * outer(mouse, mouse, `==`) + (1 - correlations[2]) * diag(36)
  whitening <- whiten_strata(strata, diag(36))
  expect_equal(correlations, c(1, 2) / 3, tolerance = 0.2)
  expect_equal(crossprod(whitening), solve(covariance), ignore_attr = TRUE)
  expect_equal(
    compute_sample_weights(strata, diag(nrow(whitening))), t(whitening), ignore_attr = TRUE
  )
  score_design <- build_score_design(features[, 1, drop = FALSE], matrix(1, 36), strata)
  expect_equal(
    residualise_features(features, score_design),
    residualise_columns(whitening %*% features, score_design$basis),
    ignore_attr = TRUE
  )
})

test_that("Pearson's curves give the tails of a beta and of a normal distribution", {
  expect_equal(compute_pearson_deviates(c(-2, 3), c(0, 0), c(0, 0)), c(-2, 3), tolerance = 1e-3)
  # A correlation among 12 normal observations has the kurtosis -6 / 13.
  t <- 0.7 * sqrt(10 / (1 - 0.7^2))
  expect_equal(compute_pearson_deviates(0.7 * sqrt(11), 0, -6 / 13), qnorm(pt(t, 10)))
})

test_that("the prior of the variances is limma's", {
  skip_if_not_installed("limma")
  set.seed(4)
  variance <- 0.5 * rf(9, 4, 6)
  prior <- estimate_variance_prior(variance, rep(4, 9), 1:9)
  expected <- limma::squeezeVar(variance, 4)
  expect_equal(c(prior$df, prior$variance[1]), c(expected$df.prior, expected$var.prior))
})

test_that("three samples an arm give discoveries, and their rate is controlled", {
  set.seed(5)
  y <- rep(0:1, each = 3)
  runs <- replicate(100, {
    means <- exp(matrix(rnorm(360, 5, 0.6), 6) + outer(y, rep(c(2.2, -2.2, 0), c(4, 4, 52))))
    tests <- taxon_tests(matrix(rpois(360, means), 6), y, threads = 1)
    is_true <- selected_taxa(tests)$taxon %in% paste0("taxon_", 1:8)
    c(sum(!is_true) / max(length(is_true), 1), sum(is_true) / 8)
  })
  expect_level(runs[1, ])
  expect_gt(mean(runs[2, ]), 0.75)
})

test_that("the rate is controlled when a small class has twice the standard deviation", {
  set.seed(6)
  y <- 1:90 <= 20
  expect_level(replicate(100, {
    x <- matrix(rnorm(90 * 20, 9), 90) + matrix(rnorm(90 * 20, 0, 1.7), 90) * y
    any(taxon_tests(x, y, transform = "none", threads = 1)$q_value <= 0.1)
  }))
})

test_that("a design that cannot give a discovery says so", {
  set.seed(7)
  x <- simulate_community(40, 60)
  expect_match(printed(taxon_tests(x, 1:40 <= 2)), "cannot give a discovery unless at least")
  expect_no_match(printed(taxon_tests(x, 1:40 <= 20)), "cannot give")
  expect_match(
    printed(global_test(x[1:6, ], gl(2, 3), permutations = 99)), "about 0.1. So it cannot"
  )
})
