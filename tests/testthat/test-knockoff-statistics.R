test_that("W is the penalty at which a variable or its copy enters glmnet's path", {
  skip_if_not_installed("glmnet")
  withr::local_seed(1)
  for (family in c("gaussian", "binomial", "poisson", "multinomial")) {
    expect_equal(compare_entry_penalties(family, 101, 15, count = 12), rep(TRUE, 12))
    expect_equal(compare_entry_penalties(family, 50, 60, count = 20), rep(TRUE, 20))
  }
})

test_that("W of an ordinal outcome is the entry penalty in ordinalNet's path", {
  skip_if_not_installed("ordinalNet")
  withr::local_seed(2)
  for (family in c("adjacent", "cumulative")) {
    expect_equal(compare_entry_penalties(family, 60, 6, count = 4), rep(TRUE, 4))
    expect_equal(compare_entry_penalties(family, 24, 15, count = 3), rep(TRUE, 3))
  }
})

test_that("swapping a variable with its copy changes only the sign of its W", {
  withr::local_seed(5)
  for (family in setdiff(outcome_families, "cox")) {
    features <- simulate_knockoff_features(40, 30)
    outcome <- encode_knockoff_outcome(simulate_knockoff_outcome(features$x, family), family)
    copies <- features$x[sample(40), ]
    swap <- runif(30) < 0.5
    swapped <- features
    swapped$x[, swap] <- copies[, swap]
    swapped_copies <- replace(copies, swap[col(copies)], features$x[, swap])
    for (statistic in list(compute_entry_statistics, compute_group_statistics)) {
      w <- expand_statistics(statistic(features, outcome, pack_copies(copies)), 30)
      w_swapped <- expand_statistics(statistic(swapped, outcome, pack_copies(swapped_copies)), 30)
      expect_equal(w_swapped, ifelse(swap, -w, w), tolerance = 1e-3)
    }
  }
})

test_that("a variable that equals its copy has a negative W", {
  withr::local_seed(6)
  features <- simulate_knockoff_features(50, 6)
  for (family in c("gaussian", "binomial")) {
    outcome <- encode_knockoff_outcome(simulate_knockoff_outcome(features$x, family), family)
    for (statistic in list(compute_entry_statistics, compute_group_statistics)) {
      w <- statistic(features, outcome, pack_copies(features$x))$w
      expect_true(length(w) > 0 && all(w < 0))
    }
  }
})

test_that("stopping the path early does not change the selection", {
  withr::local_seed(7)
  shortened <- replicate(20, {
    features <- simulate_knockoff_features(100, 40)
    outcome <- encode_knockoff_outcome(drop(features$x[, 1:12] %*% rep(0.5, 12)) + rnorm(100))
    knockoffs <- list(permutations = draw_permutation_indices(1, 100))
    full <- expand_statistics(compute_entry_statistics(features, outcome, knockoffs), 40)
    vapply(list("knockoff+", "knockoff", 0.3), function(rule) {
      short <- expand_statistics(
        compute_entry_statistics(features, outcome, knockoffs, rule, fdr = 0.2), 40
      )
      select_variables <- function(w) which(w >= knockoff_threshold(w, rule, 0.2))
      expect_identical(select_variables(short), select_variables(full))
      sum(short != 0) < sum(full != 0)
    }, logical(1))
  })
  expect_true(all(rowMeans(shortened) > 0.5))
})

test_that("paths of every family converge on tiny, wide and tied designs", {
  withr::local_seed(8)
  for (case in seq_len(120)) {
    family <- outcome_families[case %% 6 + 1]
    features <- simulate_knockoff_features(sample(c(9, 30), 1), sample(c(5, 60), 1))
    y <- simulate_knockoff_outcome(features$x, family)
    if (case %% 4 == 0) {
      features$x[] <- scale(apply(features$x, 2, rank) <= 2)
    }
    knockoffs <- list(permutations = draw_permutation_indices(1, nrow(features$x)))
    statistics <- compute_entry_statistics(features, encode_knockoff_outcome(y, family), knockoffs)
    expect_true(statistics$converged == 1 && all(is.finite(statistics$w)))
  }
})

test_that("the group lasso meets its optimality conditions at the documented penalty", {
  withr::local_seed(9)
  features <- simulate_knockoff_features(120, 20)
  features$taxon <- c(rep(1:8, each = 2), 9:12)
  second <- duplicated(features$taxon)
  for (family in c("gaussian", "binomial", "poisson")) {
    outcome <- encode_knockoff_outcome(simulate_knockoff_outcome(features$x, family), family)
    # Copies of zeros leave the taxa's coefficients as the whole solution.
    fit <- compute_group_statistics(
      features, outcome, pack_copies(0 * features$x), tolerance = 1e-7
    )
    effects <- matrix(0, 2, 12)
    effects[, fit$taxon] <- fit$effect
    beta <- effects[cbind(1 + second, features$taxon)]
    link <- get(c(gaussian = "gaussian", binomial = "binomial", poisson = "quasipoisson")[family])
    residual <- outcome$y - fitted(glm(outcome$y ~ 1, link(), offset = features$x %*% beta))
    weights <- ifelse(second, contrast_weight, 1)
    gradient <- weights * drop(crossprod(features$x, residual)) / 120
    compute_group_norms <- function(v) sqrt(ave(v^2, features$taxon, FUN = sum))
    active <- compute_group_norms(beta) > 0
    expect_true(any(active) && !all(active))
    direction <- beta / weights / compute_group_norms(beta / weights)
    # With 24 groups and 120 samples, the penalty admits a fifth of the null groups.
    penalty <- qnorm(0.9) * sqrt(mean(residual^2) / 120)
    expect_equal(gradient[active], penalty * direction[active], tolerance = 1e-4)
    expect_lte(max(compute_group_norms(gradient)[!active]), penalty)
    standard_error <- sqrt(mean(residual^2) / 120)
    expect_equal(expand_statistics(fit, 12)[features$taxon], compute_group_norms(beta / weights) /
      standard_error,
      tolerance = 1e-4
    )
  }
})

test_that("the family follows from the outcome's type", {
  family <- function(...) encode_knockoff_outcome(...)$name
  expect_equal(family(c(1.5, 2, 4)), "gaussian")
  expect_equal(family(factor(1:2, ordered = TRUE)), "binomial")
  expect_equal(family(factor(1:3)), "multinomial")
  expect_equal(family(factor(1:3, ordered = TRUE)), "cumulative")
  expect_equal(encode_knockoff_outcome(c(5, 0, 2, 5), "adjacent")$y, c(2, 0, 1, 2))
  error_class <- "zipgm_error_outcome"
  expect_error(family(factor(1:3), "binomial"), "two classes", class = error_class)
  expect_error(family(c(1, -1, 2), "poisson"), "counts", class = error_class)
  expect_error(family(factor(c("a", "b")), "gaussian"), "numbers", class = error_class)
  expect_error(family(1:200 / 3, "adjacent"), class = "zipgm_error_size")
  expect_error(family(1:3, "probit"), "outcome_family", class = "zipgm_error_argument")
})
