test_that("subsets and row summaries equal those of Matrix", {
  set.seed(1)
  x <- Matrix::rsparsematrix(9, 7, 0.3, rand.x = function(n) sample(c(1:5, 2.5), n, TRUE))
  dimnames(x) <- list(letters[1:9], LETTERS[1:7])
  for (rows in list(rep(TRUE, 9), 1:9 %% 3 > 0, 1:9 == 9, logical(9))) {
    for (columns in list(1:7, c(6, 2, 2), integer())) {
      # Versions of Matrix differ in the names of an empty dimension.
      subsets <- list(subset_sparse(x, rows, columns), x[rows, columns, drop = FALSE])
      subsets <- lapply(subsets, function(subset) c(pack_sparse(subset), unlist(dimnames(subset))))
      expect_identical(subsets[[1]], subsets[[2]])
    }
  }
  dense <- unname(as.matrix(x))
  expect_identical(sum_rows(x), rowSums(dense))
  expect_equal(summarise_rows(x), list(
    smallest = apply(dense, 1, function(row) if (any(row > 0)) min(row[row > 0]) else 1),
    has_fraction = sign(rowSums(dense == 2.5))
  ))
})

test_that("depths are left as they are if no sample has a weight", {
  expect_identical(compute_matching_rates(log(1:3), numeric(3)), rep(1, 3))
})

test_that("the quantiles of a margin are its order statistics, with ties too", {
  set.seed(1)
  for (values in list(stats::runif(400), round(stats::runif(400), 1), rep(3, 400))) {
    table <- cbind(matrix(values * (stats::runif(400) > 0.3), 100), 0)
    for (probability in c(0, 0.1, 0.99)) {
      select_value <- function(x, divisor, bound) {
        c(sort((x / divisor)[x > bound]), 1)[1 + floor(probability * sum(x > bound))]
      }
      sparse <- as_sparse_matrix(table)
      expect_identical(
        compute_margin_quantiles(sparse, 2, probability), apply(table, 2, select_value, 1, 0)
      )
      expect_identical(
        compute_margin_quantiles(sparse, 1, probability, 1:5 / 2, lower_bound = 0.2),
        apply(table, 1, select_value, 1:5 / 2, 0.2)
      )
    }
  }
})

test_that("offsets are subtracted from the stored entries, or from their logs", {
  dense <- matrix(c(0, 2, 5, 3, 0, 7), 3)
  x <- Matrix::Matrix(dense, sparse = TRUE)
  offsets <- outer(c(1, 2, 4), c(10, 20), `+`)
  entries <- new_entry_transform(x, 1:2, c(1, 2, 4), c(10, 20))
  expect_equal(transform_entries(entries)@x, (dense - offsets)[dense > 0])
  x[3, 2] <- 1e-320
  expect_equal(transform_entries(new_entry_transform(x, 2L, takes_log = TRUE))@x, log(c(3, 1e-320)))
})

test_that("the moments of transformed entries are those of each column", {
  set.seed(1)
  dense <- cbind(matrix(stats::rpois(63, 2), 21), 4, 0)
  offset <- stats::rnorm(21)
  columns <- c(5L, 3L, 4L, 1L)
  entries <- new_entry_transform(as_sparse_matrix(dense), columns, offset, takes_log = TRUE)
  logs <- lapply(columns[-1], function(j) (log(dense[, j]) - offset)[dense[, j] > 0])
  expect_equal(compute_entry_moments(entries), list(
    mean = c(0, sapply(logs, mean)), squares = c(0, sapply(logs, function(x) sum((x - mean(x))^2))),
    varies = c(0, 1, 1, 1), input_varies = c(0, 1, 0, 1)
  ))
})
