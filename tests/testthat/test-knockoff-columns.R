build_test_features <- function(input_design, method = "group", transform = "log") {
  build_knockoff_features(
    input_design, read_knockoff_options(method, 0.1, "knockoff+", 1, transform, 0.05)
  )
}

test_that("a taxon's columns are its statistics, adjusted, rotated and standardised", {
  input_design <- read_design(gut_example$counts, covariates = gut_example$samples$age)
  design <- build_test_features(input_design)
  statistics <- compute_whitened_statistics(
    estimate_taxon_features(input_design, read_feature_settings())
  )
  adjusted <- unname(residuals(lm(statistics ~ design$unpenalised - 1)))
  expect_lt(
    max(abs(crossprod(cbind(input_design$covariates, input_design$log_depth), design$x))), 1e-8
  )
  mixed <- adjusted[, 2 * design$taxon - 1] * rep(design$loadings[1, ], each = 200) +
    adjusted[, 2 * design$taxon] * rep(design$loadings[2, ], each = 200)
  expect_equal(design$x, mixed)
  same_taxon <- outer(design$taxon, design$taxon, "==")
  expect_equal(crossprod(design$x) / 200 * same_taxon, diag(ncol(design$x)))
  plain <- read_design(gut_example$counts, depth = "ignore")
  expect_equal(
    build_test_features(plain, "revisited")$x,
    build_test_features(plain)$x[, !duplicated(design$taxon)]
  )
})

test_that("in a taxon's level, a zero is two standard deviations below the non-zero mean", {
  x <- cbind(a = rep(c(0, 4, 6), 20), b = rep(c(0, 1), 30), c = 1:60)
  features <- build_test_features(read_design(x, scale = "values"), transform = "none")
  expect_equal(features$taxon, c(1, 1, 2, 3))
  expect_equal(
    unname(diag(cor(features$x[, -2], replace(x, x[, 1] == 0 & col(x) == 1, 3)))), rep(1, 3)
  )
})

test_that("rare, constant and collinear taxa are excluded by name", {
  withr::local_seed(1)
  age <- rnorm(50)
  x <- cbind(kept = rnorm(50), absent = 0, rare = c(1, numeric(49)), flat = 0.1, aged = 2 * age + 9)
  input_design <- read_design(x, covariates = age, scale = "values")
  for (method in c("group", "revisited")) {
    design <- build_test_features(input_design, method, "none")
    expect_equal(design$taxa, "kept")
    expect_equal(design$set_aside$taxon, c("absent", "rare", "flat", "aged"))
    for (columns in list(2:3, 4:5)) {
      excluded <- read_design(x[, columns], covariates = age, scale = "values")
      expect_error(build_test_features(excluded, method, "none"), class = "zipgm_error_no_taxa")
    }
  }
})

test_that("samples are permuted among those of similar depth", {
  withr::local_seed(2)
  depth <- rnorm(100)
  permutations <- draw_permutation_indices(50, 100, log_depth = depth)
  expect_true(all(apply(permutations, 2, sort) == 1:100))
  quartile <- ceiling(rank(depth) / 25)
  expect_true(all(quartile[permutations] == quartile))
  expect_lt(mean(permutations == 1:100), 0.06)
})

test_that("each subject is permuted as a block, with one sign", {
  withr::local_seed(3)
  subject <- sample(rep(1:12, rep(1:4, 3)))
  permutations <- draw_permutation_indices(200, 30, subject)
  is_blockwise <- apply(permutations, 2, function(rows) {
    source <- unique(cbind(subject, subject[abs(rows)], sign(rows)))
    nrow(source) == 12 && !anyDuplicated(source[, 2])
  })
  expect_true(all(is_blockwise))
  expect_equal(mean(permutations > 0), 0.5, tolerance = 0.1)
})
