# Distances between samples, and their ordination.

max_ordination_axes <- 4

#' Gower's matrix of one distance: the inner products of the centred samples
#'
#' @param measure A string that names a row of `beta_measures`, or a list from `read_distance()`.
#' @inheritParams compute_alpha_index
#' @noRd
compute_gower_matrix <- function(measure, table, threads) {
  pairs <- if (is.list(measure)) {
    index <- measure$index[table$rows]
    list(input = as.double(as.matrix(measure$distance)[index, index]))
  } else {
    compute_sample_pairs(measure, table, threads)
  }
  gower <- run_pass(C_build_gower_matrix, list(
    input = pairs$input, type = pairs$type %||% 0,
    offsets = pairs$offsets %||% numeric(nrow(table$values))
  ))
  # Only a sample of zeros, which `transform = "none"` allows, has no proportions.
  if (is.na(gower[1])) {
    stop_zipgm("table", c(
      "The distance {.val {measure}} is not defined for samples whose values are all 0.",
      i = "Remove those samples."
    ))
  }
  gower
}

#' The product of a symmetric matrix with some columns, on the threads of the current call
#'
#' @param matrix,x A numeric matrix, and a numeric matrix or vector.
#' @noRd
multiply_symmetric <- function(matrix, x) {
  local_one_blas_thread()
  run_pass(C_multiply_symmetric, list(matrix = matrix, n = nrow(matrix), x = x))
}

#' A built-in distance between all pairs of samples, or the sums that it follows from
#'
#' The three default distances are functions of one sum over taxa for each pair of samples. That
#' kernel is vectorised, and ecodive's is not: it would take nearly all the time of a call.
#'
#' @param name A string: a row of `beta_measures`.
#' @inheritParams compute_alpha_index
#' @return The `input` of a `GowerProblem` in `src/diversity/gower.h`, and as needed its `type` and
#'   `offsets`.
#' @noRd
compute_sample_pairs <- function(name, table, threads) {
  values <- table$values
  sum_pairs <- function(entries, is_minimum) {
    values@x <- entries
    params <- c(pack_sparse(Matrix::t(values)), is_minimum = is_minimum)
    run_batch(C_sum_sample_pairs, params, threads, "Computing distances")
  }
  switch(name,
    bray = list(input = sum_pairs(divide_entries(values, sum_rows(values)), TRUE), type = 1),
    jaccard = list(input = sum_pairs(rep(1, length(values@x)), FALSE), type = 2),
    aitchison = {
      has_zeros <- length(values@x) < prod(dim(values))
      values@x <- if (has_zeros) log1p(values@x / min(values@x, 1)) else log(values@x)
      offsets <- sum_rows(values) / sqrt(ncol(values))
      list(input = sum_pairs(values@x, FALSE), type = 3, offsets = offsets)
    },
    list(input = as.matrix(call_ecodive(beta_measures[name, "method"], table, threads)))
  )
}

#' The principal coordinates: the samples' `points`, and each axis's `fraction` of the variance
#'
#' @inheritParams test_distance
#' @noRd
compute_ordination <- function(gower) {
  total <- sum(diag(gower))
  count <- min(max_ordination_axes, nrow(gower) - 1)
  if (!(total > 0)) {
    return(list(points = matrix(0, nrow(gower), count), fraction = numeric(count)))
  }
  decomposition <- RSpectra::eigs_sym(
    function(x, args) multiply_symmetric(gower, x) / total, count,
    which = "LA", opts = list(tol = 1e-8), n = nrow(gower)
  )
  fraction <- pmax(decomposition$values, 0)
  # Each axis points to its longer tail, whatever the order of the samples.
  scale <- sqrt(fraction * total) * ifelse(colSums(decomposition$vectors^3) < 0, -1, 1)
  list(points = decomposition$vectors * repeat_by_column(scale, nrow(gower)), fraction = fraction)
}
