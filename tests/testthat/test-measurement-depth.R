reads <- methods::as(gut_example$counts, "CsparseMatrix")

thin_reads <- function(x, rate) {
  Matrix::drop0(reduce_depth(new_depth_model(x, list(type = "counts", min_count = 1)), rate))
}

test_that("thinning is binomial, for small counts and large", {
  sizes <- c(1, 3, 20, 90, 5000)
  n <- 20000
  # The last column gives every sample a key of its own.
  x <- methods::as(
    cbind(matrix(sizes, n, 5, byrow = TRUE), 1.01^(1:n %% 1000), 1:n), "CsparseMatrix"
  )
  for (rate in c(0.1, 0.45, 0.9)) {
    thinned <- as.matrix(thin_reads(x, rep(rate, n)))
    for (j in 1:5) {
      kept <- 0:sizes[j]
      expect_lt(
        max(abs(stats::ecdf(thinned[, j])(kept) - stats::pbinom(kept, sizes[j], rate))), 0.015
      )
    }
    expect_lt(max(abs(stats::cor(thinned[, 1:5]) - diag(5))), 0.03)
  }
})

test_that("thinning follows from the table alone, in any order, and is monotone in the rate", {
  withr::local_seed(1)
  rate <- stats::runif(nrow(reads))
  rows <- sample(nrow(reads))
  taxa <- sample(ncol(reads))
  state <- .Random.seed
  thinned <- thin_reads(reads, rate)
  expect_identical(.Random.seed, state)
  expect_identical(thin_reads(reads[rows, taxa], rate[rows]), thinned[rows, taxa])
  expect_gte(min(thinned - thin_reads(reads, rate * 0.8)), 0)
})

test_that("matching gives both sides of a contrast one weighted distribution of depth", {
  withr::local_seed(1)
  contrast <- stats::rnorm(4000)
  contrast <- contrast - mean(contrast)
  log_depth <- stats::rnorm(4000, 8 + contrast / 2, ifelse(contrast > 0, 2, 0.5))
  matched <- log_depth + log(compute_matching_rates(log_depth, contrast))
  expect_equal(sum(contrast * matched), 0, tolerance = 1e-4)
  for (threshold in 5:9) {
    expect_lt(abs(sum(contrast * (matched > threshold))) / sum(abs(contrast)), 0.002)
  }
})

test_that("classes of one size get the smaller of each order statistic, within cohorts", {
  depth <- c(10, 40, 90, 20, 30, 100, 7, 7, 7, 9)
  rate <- compute_matching_rates(
    log(depth), factor(c(1, 1, 1, 2, 2, 2, 1, 1, 2, 2)), factor(rep(1:2, c(6, 4)))
  )
  expect_equal(depth * rate, c(10, 30, 90, 10, 30, 90, 7, 7, 7, 7), tolerance = 1e-6)
})

test_that("every encoding of a table has as many detections in both classes once matched", {
  withr::local_seed(1)
  counts <- simulate_community(400, 150)
  y <- gl(2, 200)
  shallow <- counts
  shallow[y == 2, ] <- stats::rbinom(200 * 150, counts[y == 2, ], 0.25)
  proportions <- prop.table(counts, 1)
  tables <- c(lapply(encodings, function(encode) encode(shallow)), list(
    threshold = proportions * (proportions > ifelse(y == 2, 4e-3, 1e-3) * exp(
      stats::rnorm(400) / 4
    ))
  ))
  count_detections <- function(x) tapply(Matrix::rowSums(x > 0), y, mean)
  expect_lt(diff(log(count_detections(shallow))), -0.2)
  for (name in names(tables)) {
    matched <- match_depths(read_design(tables[[name]], y))$counts
    expect_lt(abs(diff(log(count_detections(matched)))), 0.04, label = name)
  }
  expect_equal(as.matrix(match_depths(read_design(shallow, y, depth = "ignore"))$counts), shallow)
})

test_that("one zero in a deep table does not make the uneven samples' values zeros", {
  set.seed(11)
  y <- gl(2, 100)
  x <- round(1e5 * prop.table(exp(matrix(rnorm(6000, 0, 0.6 * as.integer(y)), 200)), 1)) + 30
  x[1, 1] <- 0
  expect_lte(sum(match_depths(read_design(x, y))$counts == 0), 2)
})
