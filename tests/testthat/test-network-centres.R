test_that("estimated centres have the reported error variance, whichever taxa are present", {
  set.seed(1)
  centre <- rnorm(400)
  logs <- outer(centre, seq(-6, 6, length.out = 12), `+`) + rnorm(4800, sd = 0.5)
  design <- read_design(exp(logs) * rbinom(4800, 1, 0.7))
  table <- build_network_table(
    design, estimate_taxon_features(design, read_feature_settings(transform = "rclr"))
  )
  error <- table$centre - centre
  expect_equal(var(error) / mean(table$centre_variance), 1, tolerance = 0.2)
})

test_that("the shared centre leaves no negative correlation among few taxa", {
  set.seed(3)
  x <- exp(matrix(rnorm(3000 * 6), 3000) * rep(c(1, 1, 1, 2, 2, 0.7), each = 3000))
  x <- x * cbind(1, matrix(rbinom(15000, 1, 0.8), 3000))
  x <- x / rowSums(x)
  expect_equal(nrow(edge_table(zipgm_network(x, fdr = 0.05))), 0)
  centred <- (log(x + (x == 0)) - rowSums(log(x + (x == 0))) / rowSums(x > 0)) * (x > 0)
  expect_gt(nrow(edge_table(zipgm_network(centred, transform = "none"))), 3)
})

test_that("a loading is the derivative of the mean log count on log depth", {
  set.seed(4)
  rates <- exp(matrix(rnorm(3e5, c(-1.5, 0.5, 5)), ncol = 3, byrow = TRUE))
  counts <- array(rpois(length(rates), rates), dim(rates))
  thinned <- array(rbinom(length(counts), counts, 0.9), dim(counts))
  compute_mean_logs <- function(x) colSums(log(pmax(x, 1))) / colSums(x > 0)
  derivatives <- (compute_mean_logs(thinned) - compute_mean_logs(counts)) / log(0.9)
  expect_equal(estimate_depth_loadings(as(counts, "CsparseMatrix")), derivatives, tolerance = 0.05)
  expect_lt(derivatives[1], 0.5)
})

count_null_edges <- function(p, dominance, log_sd, depth) {
  abundance <- exp(matrix(rnorm(600 * p, c(dominance, seq(0, -5, length.out = p - 1)), log_sd), p))
  means <- t(abundance) / colSums(abundance) * depth * exp(rnorm(600, sd = 0.5))
  nrow(edge_table(zipgm_network(array(rpois(length(means), means), dim(means)), threads = 1)))
}

test_that("a dominant taxon induces no edges among few taxa", {
  set.seed(5)
  expect_lte(sum(replicate(5, count_null_edges(20, dominance = 2, log_sd = 1.2, depth = 1500))), 3)
  expect_lte(sum(replicate(5, count_null_edges(15, dominance = 2, log_sd = 1.2, depth = 700))), 3)
  expect_lte(sum(replicate(5, count_null_edges(15, dominance = 3, log_sd = 2, depth = 700))), 3)
})

test_that("the error of the effective depth induces no edges among highly variable taxa", {
  set.seed(6)
  expect_lte(sum(replicate(6, count_null_edges(60, dominance = 4, log_sd = 2.2, depth = 700))), 3)
})
