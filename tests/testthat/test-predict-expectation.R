# The `value` and `presence` of the entries that `reads` stores.
read_stored_entries <- function(entries, reads, threads = 1) {
  products <- multiply_entries(entries, diag(nrow(reads)), threads)
  lapply(products, function(x) t(x)[as.matrix(reads) > 0])
}

test_that("the expectation under thinning matches sums over the binomial distribution", {
  sizes <- c(1, 2, 7, 19, 31, 32, 40, 300, 5000)
  reads <- Matrix::Matrix(matrix(sizes, 5, 9, byrow = TRUE), sparse = TRUE)
  rate <- c(1, 0.999, 0.6, 0.2, 0.003)
  cases <- list(
    list(h = log, transform = "log"), list(h = sqrt, transform = "none", family = "sqpoisson"),
    list(h = function(k) pmin(k, 60), transform = "none", family = "tpoisson", truncation = 60)
  )
  for (case in cases) {
    for (min_count in c(1, 2, 10, 35)) {
      depths <- list(reads = reads, scale = list(min_count = min_count))
      entries <- new_expected_entries(depths, 1:9, rbind(rate, rev(rate)), case)
      actual <- read_stored_entries(entries, reads)
      compute_exact <- function(rate, h) {
        mapply(function(size, rate) {
          counts <- seq_len(size)[seq_len(size) >= min_count]
          sum(stats::dbinom(counts, size, rate) * h(counts))
        }, reads@x, rate)
      }
      exact <- compute_exact(rate, case$h)
      expect_lt(max(abs(actual$value - exact) / pmax(exact, 1)), 2e-3)
      expect_lt(max(abs(actual$presence - compute_exact(rate, sign))), 2e-4)
      reducer <- list(
        n_taxa = rep(1L, 9), taxa = 1:9, effects = rep(c(1, 0), 9), n_basis = 1, n_components = 1
      )
      features <- list(centre = numeric(18), scale = rep(1, 18))
      expect_equal(
        compute_raw_scores(reducer, features, entries, NULL, 1)$deficits,
        rbind(0, colMeans(matrix(exact - compute_exact(rev(rate), case$h), 5))),
        tolerance = 1e-3
      )
    }
  }
})

test_that("the expectation under censoring is the mean of reduce_depth()", {
  set.seed(1)
  design <- read_design(encodings$noisy(simulate_community(200, 60)))
  reads <- as_reads(design$counts, design$measurement)
  rate <- stats::runif(200, 0.1, 1)
  drawn <- reduce_depth(new_depth_model(reads, design$measurement), rate)@x
  depths <- list(reads = reads, scale = estimate_censoring(reads))
  entries <- new_expected_entries(depths, 1:60, rbind(rate), list(transform = "log"))
  actual <- read_stored_entries(entries, reads)
  is_certain <- actual$presence %in% 0:1
  expect_equal(actual$value[is_certain], ifelse(drawn > 0, log(drawn), 0)[is_certain])
  for (rows in split(which(!is_certain), actual$presence[!is_certain] > 0.5)) {
    expect_lt(abs(mean(actual$presence[rows] - (drawn[rows] > 0))), 1.5 / sqrt(length(rows)))
  }
})

test_that("at rate 1, each family's statistics are the observed ones", {
  data <- small_counts()
  rate <- stats::runif(nrow(data$x))
  models <- list(
    list(), list(transform = "rclr"), list(transform = "alr"), list(zero_inflated = FALSE),
    list(transform = "rclr", zero_inflated = FALSE), list(family = "tpoisson", truncation = 9),
    list(family = "sqpoisson"), list(family = "ising"), list(family = "poisson")
  )
  for (model in models) {
    fit <- do.call(zipgm, c(list(data$x, data$y, lambda_taxa = 0.01, lambda_edges = 9), model))
    depths <- read_sample_depths(fit$reducer$depth_scale, fit$design)
    compute_scores <- function(entries) {
      compute_raw_scores(fit$reducer, fit$features, entries, NULL, 1)
    }
    actual <- compute_scores(build_expected_features(fit$features, depths, rbind(1, rate)))
    expected <- compute_scores(build_observed_entries(fit$design, fit$features))$scores
    expect_equal(actual$scores, expected)
    thinned <- compute_scores(build_expected_features(fit$features, depths, rate))$scores
    expect_equal(actual$deficits, rbind(0, colMeans(expected - thinned)))
  }
})

test_that("a fractional count is thinned as the nearest integer, and its log retains the ratio", {
  sizes <- c(0.3, 1.4, 6.7, 31.4, 31.6, 65.2)
  reads <- Matrix::Matrix(matrix(sizes, 2, 6, byrow = TRUE), sparse = TRUE)
  read_entries <- function(reads) {
    depths <- list(reads = reads)
    entries <- new_expected_entries(depths, 1:6, cbind(1, 0.1), list(transform = "log"))
    read_stored_entries(entries, reads)
  }
  rounded <- pmax(round(reads), 1)
  expected <- read_entries(as_sparse_matrix(rounded))
  expected$value <- expected$value + expected$presence * log(reads@x / c(as.matrix(rounded)))
  expect_equal(read_entries(reads), expected)
})

test_that("blocks of samples and threads give each entry the expectation that it has alone", {
  set.seed(1)
  reads <- Matrix::Matrix(stats::rnbinom(1100 * 400, mu = 30, size = 0.1), 1100, sparse = TRUE)
  scale <- list(limit = rep(c(NA, 2), 200), log_range = 0.5)
  rate <- stats::runif(1100)
  checked <- c(1, 512, 513, 1024, 1025, 1100)
  multiply_rows <- function(rows, threads) {
    depths <- list(reads = reads[rows, , drop = FALSE], scale = scale)
    entries <- new_expected_entries(depths, 1:400, rbind(rate[rows]), list(transform = "log"))
    multiply_entries(entries, outer(rows, checked, `==`) + 0, threads)
  }
  expect_equal(multiply_rows(1:1100, threads = 2), multiply_rows(checked, threads = 1))
})

test_that("the scores of many points are the whitened statistics times their coefficients", {
  data <- small_counts(n = 1100, p = 12)
  design <- read_design(data$x)
  features <- estimate_taxon_features(design, read_feature_settings())
  taxa <- lapply(c(0, 12, 1:5), function(count) sort(sample(12L, count)))
  effects <- lapply(lengths(taxa), function(count) array(stats::rnorm(6 * count), c(2, 3, count)))
  reducer <- list(
    n_taxa = lengths(taxa), taxa = unlist(taxa), effects = unlist(effects), n_basis = 3,
    n_components = 1
  )
  statistics <- compute_whitened_statistics(features)
  expected <- Map(function(taxa, effects) {
    statistics[, rbind(2 * taxa - 1, 2 * taxa)] %*% matrix(aperm(effects, c(1, 3, 2)), ncol = 3)
  }, taxa, effects)
  actual <- compute_raw_scores(reducer, features, new_entry_table(features$values), design, 2)
  expect_equal(actual$scores, do.call(cbind, expected))
})

test_that("losses are linear in log depth between the grid's points, and constant beyond them", {
  grid <- list(log_depths = c(5, 4, 2), losses = cbind(c(0, 1, 7), c(0, -2, 3)))
  log_depth <- c(9, 5, 4.2, 4, 3, 2, -1)
  interpolate <- function(y) stats::approx(grid$log_depths, y, log_depth, rule = 2)$y
  expected <- rbind(apply(grid$losses, 2, interpolate), 0)
  expect_equal(interpolate_losses(grid, c(log_depth, NA)), expected)
})
