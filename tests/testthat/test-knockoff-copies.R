# The largest change in a moment of the given order when taxon j is swapped with a copy.
compute_swap_error <- function(x, copies, taxon, j, copy, power = 1) {
  joint <- cbind(x, copies)
  columns <- which(taxon == j)
  order <- seq_len(ncol(joint))
  order[c(columns, columns + copy * ncol(x))] <- c(columns + copy * ncol(x), columns)
  moments <- crossprod(cbind(1, joint^power), joint) / nrow(x)
  max(abs(moments - moments[c(1, order + 1), order]))
}

draw_copy_matrix <- function(inputs, copies) {
  unpack_copies(draw_model_x_copies(inputs$features, inputs$design, copies)$copies, inputs$features)
}

test_that("swapping a taxon with a copy leaves the distribution unchanged, unlike a Gibbs draw", {
  withr::local_seed(1)
  inputs <- build_copy_inputs(simulate_thinned(30000, taxon_graph(4), 0.7, midpoint = -100))
  x <- inputs$features$x
  copies <- draw_copy_matrix(inputs, 3)
  for (j in 1:4) {
    expect_lt(compute_swap_error(x, copies, 1:4, j, copy = j %% 3 + 1), 0.04)
  }
  expect_lt(max(diag(cor(x, copies[, 1:4]))), 0.8)
  gibbs <- x
  for (j in 1:4) {
    fit <- lm(x[, j] ~ x[, -j])
    gibbs[, j] <- fitted(fit) + rnorm(30000, sd = sigma(fit))
  }
  expect_gt(compute_swap_error(x, gibbs, 1:4, 2, copy = 1), 0.15)
})

test_that("presence and abundance swap together in a table with zeros", {
  withr::local_seed(2)
  inputs <- build_copy_inputs(simulate_thinned(30000, taxon_graph(4), 0.7))
  design <- inputs$features
  expect_equal(design$taxon, rep(1:4, each = 2))
  copies <- draw_copy_matrix(inputs, 2)
  for (j in 1:4) {
    expect_lt(compute_swap_error(design$x, copies, design$taxon, j, copy = 2), 0.04)
  }
})

test_that("copies of independent rare taxa have their skewness", {
  withr::local_seed(3)
  inputs <- build_copy_inputs(matrix(rbinom(4 * 5000, 1, 0.05), 5000))
  copies <- draw_copy_matrix(inputs, 4)
  expect_equal(colMeans(copies^3), rep(colMeans(inputs$features$x^3), 4), tolerance = 0.02)
})

test_that("a node's copies are conditionally independent of it given the other taxa", {
  withr::local_seed(4)
  inputs <- build_copy_inputs(simulate_thinned(30000, taxon_graph(4), 0.7, midpoint = -100))
  x <- inputs$features$x
  knockoffs <- draw_model_x_copies(inputs$features, inputs$design, 1, is_network = TRUE)
  knockoffs$copies <- unpack_copies(knockoffs$copies, inputs$features)
  without <- (knockoffs$copies +
    knockoffs$resampling_shift[, 2] %o% knockoffs$update_weights[, 2])[, -2]
  unexplained <- residuals(lm(x[, 2] ~ x[, -2]))
  expect_gt(max(abs(cor(unexplained, knockoffs$copies[, -2]))), 0.2)
  expect_lt(max(abs(cor(unexplained, without))), 0.025)
  expect_lt(compute_swap_error(x[, -2], without, 1:3, 2, copy = 1), 0.04)
})

draw_block_copies <- function(x, copies, penalty = NULL, precision = NULL) {
  run_batch(C_draw_copies, list(
    x = x, noise = x, taxon = seq_len(ncol(x)), n_copies = copies, sizes = ncol(x),
    permutations = rep(seq_len(nrow(x)), ncol(x) * copies), penalty = penalty,
    precision = precision,
    column_scale = rep(1, ncol(x))
  ))
}

test_that("the precision matrix is the graphical lasso's", {
  skip_if_not_installed("glasso")
  withr::local_seed(5)
  x <- simulate_knockoff_features(25, 40)$x
  expected <- glasso::glasso(cor(x), 0.2, thr = 1e-10, penalize.diagonal = FALSE)$wi
  result <- draw_block_copies(x, 1, penalty = 0.2)
  is_upper <- upper.tri(expected)
  expect_lt(max(abs(result$matrices[[1]][is_upper] - expected[is_upper])), 0.02)
  expect_equal(result$diagonal, diag(expected), tolerance = 0.005)
})

test_that("the separations maximise the entropy", {
  for (covariance in list(0.8^abs(outer(1:5, 1:5, "-")), diag(0.02, 5) + 0.98)) {
    compute_loss <- function(d) {
      values <- eigen(4 * covariance - 3 * diag(d), only.values = TRUE)$values
      if (min(d, values) <= 0) Inf else -3 * sum(log(d)) - sum(log(values))
    }
    best <- optim(rep(0.01, 5), compute_loss, control = list(maxit = 5000, reltol = 1e-12))
    separation <- draw_block_copies(diag(5), 3, precision = solve(covariance))$separation
    expect_lt(compute_loss(separation), best$value + 0.05)
  }
})

test_that("correlated taxa are consecutive in the order of the blocks", {
  withr::local_seed(6)
  cluster <- sample(rep(1:4, 5))
  x <- scale(matrix(rnorm(400), 100)[, cluster] + rnorm(2000, sd = 0.5))
  taxa <- order_by_dependence(x)
  expect_setequal(taxa, 1:20)
  expect_equal(rle(cluster[taxa])$lengths, rep(5, 4))
})

test_that("fixed-design copies have exactly the Gram matrix of Barber and Candes", {
  withr::local_seed(7)
  x <- simulate_knockoff_features(40, 15)$x
  input_design <- read_design(x, covariates = rnorm(40), scale = "values")
  design <- build_knockoff_features(
    input_design, read_knockoff_options("fixed", 0.1, "knockoff+", 1, "none", 0)
  )
  copies <- unpack_copies(draw_fixed_design_copies(design, input_design), design)
  gram <- crossprod(design$x)
  expect_equal(crossprod(copies), gram, tolerance = 1e-6)
  difference <- gram - crossprod(design$x, copies)
  expect_equal(difference, diag(diag(difference)), tolerance = 1e-5)
  expect_gt(min(diag(difference)), 0)
  expect_lt(max(abs(crossprod(design$unpenalised, copies))), 1e-5)
})
