# Dependence is modelled within blocks of at most this many taxa, so that the copies' time and
# memory are linear in the number of taxa beyond it.
max_block_taxa <- 600

#' Draw simultaneous knockoff copies that preserve the covariance between taxa
#'
#' The copies have the means and covariances of Gaussian knockoffs (Gimenez and Zou 2019). Their
#' noise is each taxon's permuted values, so that a rare taxon has copies as sparse as itself.
#'
#' @param features A list from `build_knockoff_features()`, in the order of `order_by_dependence()`.
#' @param design A list from `read_design()`.
#' @param copies The number of copies.
#' @inheritParams knockoff_network
#' @param is_network A flag: also return the update that removes one taxon from the others' copies.
#' @return A list. `copies` has `copy_count` copies side by side, times `get_column_scales()`, as
#'   padded single-precision columns in an integer vector. With `is_network`, adding
#'   `resampling_shift[, c] %o% update_weights[, c]` to each unscaled copy for taxon j's columns c
#'   gives copies that are conditionally independent of j.
#' @noRd
draw_model_x_copies <- function(features, design, copies, threads = 1, is_network = FALSE) {
  n <- nrow(features$x)
  p <- max(features$taxon)
  sizes <- tabulate(ceiling(features$taxon * ceiling(p / max_block_taxa) / p))
  draw_permutations <- function(copies) {
    draw_permutation_indices(p * copies, n, design$groups, design$log_depth)
  }
  # Fitting noise would make copies resemble their taxa, at a cost in power. So the graphical
  # lasso's penalty admits about one null neighbour of a column for every 40 samples.
  z <- stats::qnorm(pmin(0.5, n / sizes / 40) / 2, lower.tail = FALSE)
  params <- list(
    x = features$x, noise = features$x, taxon = features$taxon, n_copies = copies, sizes = sizes,
    permutations = draw_permutations(copies), penalty = pmin(0.5, z / sqrt(n)),
    column_scale = get_column_scales(features)
  )
  result <- run_batch(C_draw_copies, params, threads, "Drawing knockoff copies", length(sizes))
  if (!is_network) {
    return(list(copies = result$copies, copy_count = copies))
  }
  upper <- Matrix::bdiag(lapply(result$matrices, function(x) Matrix::drop0(Matrix::triu(x, 1))))
  precision <- upper + Matrix::t(upper) + Matrix::Diagonal(x = result$diagonal)
  list(
    copies = result$copies, copy_count = copies,
    resampling_shift = compute_resampling_shifts(features, precision, draw_permutations(1)),
    update_weights = methods::as(
      Matrix::drop0(-result$separation * precision, 1e-3), "generalMatrix"
    )
  )
}

#' Resample each taxon given the others, and subtract its observed columns
#'
#' Copies are linear in the table, and those of a table with one taxon resampled are conditionally
#' independent of that taxon.
#'
#' @inheritParams draw_model_x_copies
#' @param precision A sparse matrix: that of the columns.
#' @param permutations A matrix from `draw_permutation_indices()`, with a column for each taxon.
#' @noRd
compute_resampling_shifts <- function(features, precision, permutations) {
  x <- features$x
  rows <- permutations[, features$taxon, drop = FALSE]
  noise <- sign(rows) * x[c(abs(rows) + nrow(x) * (col(rows) - 1))]
  is_same_taxon <- Matrix::crossprod(Matrix::sparseMatrix(features$taxon, seq_len(ncol(x)), x = 1))
  variance <- Matrix::solve(Matrix::forceSymmetric(precision * is_same_taxon), sparse = TRUE)
  root <- Matrix::chol(Matrix::forceSymmetric(variance))
  as.matrix(noise %*% root - x %*% (precision %*% variance))
}

#' Order the taxa so that consecutive blocks contain strongly correlated ones
#'
#' The order is that in which Prim's algorithm adds them to a maximum spanning tree of their
#' absolute correlations.
#'
#' @param x A matrix with a standardised column for each taxon.
#' @noRd
order_by_dependence <- function(x) {
  run_batch(C_order_by_spanning_tree, list(n = nrow(x), x = x), 1, "Grouping taxa", ncol(x))
}

#' Draw the fixed-design knockoffs of Barber and Candes (2015)
#'
#' @inheritParams draw_model_x_copies
#' @noRd
draw_fixed_design_copies <- function(features, design, threads = 1) {
  if (anyDuplicated(design$groups) > 0) {
    stop_zipgm("design", c(
      "Fixed-design knockoffs need independent samples, and {.arg groups} has repeated subjects.",
      i = "Use the default {.arg method}, which permutes subjects."
    ))
  }
  x <- features$x
  n <- nrow(x)
  p <- ncol(x)
  used <- ncol(features$unpenalised) + p
  if (n < used + p) {
    stop_zipgm("design", c(
      "Fixed-design knockoffs of {p} tax{?on/a} need {used + p} samples, and there are {n}.",
      i = "Use the default {.arg method}, which works with any number of taxa."
    ))
  }
  decomposition <- qr(cbind(features$unpenalised, x, matrix(stats::rnorm(n * p), n)), tol = 1e-5)
  dependent <- decomposition$pivot[-seq_len(decomposition$rank)] - ncol(features$unpenalised)
  if (any(dependent <= p)) {
    stop_zipgm("design", c(
      "{format_items(features$taxa[dependent[dependent <= p]])}: a linear function of other taxa.",
      i = "Fixed-design knockoffs need independent columns. Use the default {.arg method}."
    ))
  }
  params <- list(
    x = x, noise = sqrt(n) * qr.qy(decomposition, rbind(matrix(0, used, p), diag(1, n - used, p))),
    taxon = rep(1L, p), n_copies = 1, sizes = p, permutations = seq_len(n), penalty = NULL,
    precision = chol2inv(chol(crossprod(x) / n)), column_scale = rep(1, p)
  )
  run_batch(C_draw_copies, params, threads, "Drawing knockoff copies", 1)$copies
}
