# The score test of a centroid, computed from inner products. See `vignette("methods")`.

# A term that varies within fewer units is tested on the units of the next inner level.
min_cluster_count <- 4
# The test holds about this many matrices of samples by samples at its peak.
distance_copy_count <- 8

#' Test one distance for location and for dispersion
#'
#' @param gower A numeric matrix from `compute_gower_matrix()`.
#' @inheritParams test_index
#' @inheritParams compute_alpha_index
#' @return A list with some of the result's columns.
#' @noRd
test_distance <- function(gower, comparison, model, threads = 1L) {
  total <- sum(diag(gower))
  if (!(total > 0)) {
    return(list(type = "beta"))
  }
  strata <- build_strata(comparison, gower)
  location <- test_location(gower, comparison, model, strata, threads)
  has_sides <- ncol(model$directions) == 1
  sides <- if (has_sides) build_class_columns(comparison, 1L, 1L)[c("level", "baseline")]
  multiply <- function(x) multiply_symmetric(gower, x)
  c(location, sides, list(
    type = "beta", r_squared = sum(model$axes * multiply(model$axes)) / total,
    p_dispersion = test_dispersion(diag(gower), multiply, strata, comparison, model)
  ))
}

#' The `p_value` of a shift of the centroid, and for a term of one column its size
#'
#' @inheritParams test_distance
#' @inheritParams whiten_strata
#' @noRd
test_location <- function(gower, comparison, model, strata, threads = 1L) {
  clusters <- select_clusters(comparison, model, strata)
  basis <- build_gls_projection(strata, cbind(model$basis, clusters$outer_indicators))
  residuals <- model$directions - basis$columns %*% crossprod(basis$weights, model$directions)
  # Symmetric orthonormalisation treats all classes alike, whichever is the baseline.
  whitened <- whiten_strata(strata, residuals)
  decomposition <- svd(whitened, nu = 0)
  is_positive <- decomposition$d > 1e-7 * decomposition$d[1]
  axes <- decomposition$v[, is_positive, drop = FALSE]
  rotation <- axes %*% (t(axes) / decomposition$d[is_positive])
  weights <- compute_sample_weights(strata, whitened %*% rotation)
  residuals <- residuals %*% rotation
  statistic <- 0
  scaled <- NULL
  for (k in seq_len(ncol(weights))) {
    pairs <- compute_pair_scores(
      gower, weights[, k], residuals[, k], basis$columns, clusters$unit, scaled, threads
    )
    statistic <- statistic + sum(pairs$score_sums)
    scaled <- pairs$scaled %||% scaled
  }
  traces <- if (is.null(scaled)) 0 else compute_power_traces(scaled, threads)
  variance <- 2 * traces[1]
  if (!(sqrt(variance) > 1e-10 * mean(diag(gower)))) {
    return(list())
  }
  skewness <- 8 * traces[2] / variance^1.5
  df <- 8 / max(skewness, 0.01)^2
  has_size <- ncol(weights) == 1 && !is_survival(comparison$y) && !isTRUE(comparison$is_curve)
  c(
    list(p_value = stats::pchisq(df + statistic * sqrt(2 * df / variance), df, lower.tail = FALSE)),
    if (has_size) estimate_centroid_distance(pairs, sum(weights * comparison$tested))
  )
}

#' The traces of the square and of the cube of a symmetric matrix whose diagonal is zero
#'
#' This is the one step that is cubic in the number of units.
#'
#' @param matrix A numeric matrix.
#' @inheritParams test_distance
#' @noRd
compute_power_traces <- function(matrix, threads) {
  rowSums(run_batch(C_compute_power_traces, list(matrix = matrix, n = nrow(matrix)), threads))
}

#' The independent units of the test: those within which the term mostly varies, or the outermost
#'
#' @inheritParams test_location
#' @return A list: each sample's `unit`, and the `outer_indicators` of the units that contain them.
#' @noRd
select_clusters <- function(comparison, model, strata) {
  units <- c(get_nested_units(comparison), list(seq_len(nrow(model$basis))))
  fractions <- compute_stratum_fractions(build_score_design(model$directions, model$basis, strata))
  varying_level <- length(units) + 1 - which.max(colSums(fractions))
  level <- max(varying_level - 1, 1)
  if (max(units[[level]]) < min_cluster_count) {
    level <- varying_level
  }
  list(
    unit = units[[level]],
    outer_indicators = if (level > 1) build_class_indicators(factor(units[[level - 1]]))
  )
}

#' What each pair of units adds to the statistic of one direction
#'
#' @inheritParams test_distance
#' @param weights,residuals Numeric vectors: the direction's sample weights, and its residuals.
#' @param basis A numeric matrix of the columns to adjust for, which are orthonormal once whitened.
#' @param unit An integer vector: each sample's unit, from 1.
#' @param previous `NULL`, or the `scaled` scores of the earlier directions.
#' @return `NULL` if there are too few units. Otherwise a list: the `variance_factor` for the
#'   degrees of freedom that are lost, and the results of a `PairScoreProblem` in
#'   `src/diversity/location.h`, whose multiplier is its root.
#' @noRd
compute_pair_scores <- function(gower, weights, residuals, basis, unit, previous, threads) {
  contrast <- sqrt(pmax(drop(rowsum(weights * residuals, unit)), 0))
  is_used <- contrast > 1e-6 * max(contrast)
  contrast[!is_used] <- 0
  weights <- weights / replace(contrast, !is_used, Inf)[unit]
  decomposition <- svd(rowsum(basis * weights, unit), nv = 0)
  basis <- decomposition$u[, decomposition$d > 1e-6, drop = FALSE]
  count <- sum(is_used)
  df <- count - ncol(basis)
  dimension <- df * (df + 1) / 2 - count
  if (dimension < 2) {
    return(NULL)
  }
  kernel <- gower
  if (length(contrast) < length(unit)) {
    kernel <- unname(rowsum(t(rowsum(gower * weights, unit)) * weights, unit))
    weights <- rep(1, length(contrast))
  }
  variance_factor <- count * (count - 1) / 2 / dimension
  params <- list(
    kernel = kernel, weights = weights, contrast = contrast, basis = basis,
    kernel_factor = compute_centring_factor(
      diag(kernel) * weights^2, weights * multiply_symmetric(kernel, weights * basis), basis
    ),
    contrast_factor =
      compute_centring_factor(contrast^2, contrast %*% crossprod(contrast, basis), basis),
    previous = previous, multiplier = sqrt(variance_factor)
  )
  c(run_batch(C_compute_pair_scores, params, threads), variance_factor = variance_factor)
}

#' Project a symmetric matrix `K` on those with a zero diagonal that are orthogonal to a basis
#'
#' The projection is `M (K - diag(s)) M`, where `M` projects off the basis and
#' `(M * M) s = diag(M K M)`. That system is solved by conjugate gradients, without forming `M`.
#' With a constant basis this is the U-centring of Szekely and Rizzo (2014).
#'
#' @param diagonal,product The diagonal of `K`, a numeric vector, and the matrix `K B`.
#' @param basis A numeric matrix `B` of orthonormal columns, perhaps none.
#' @return The matrix `F` for which the projection is `K - F B' - B F'` off its diagonal.
#' @noRd
compute_centring_factor <- function(diagonal, product, basis) {
  # M K M = K - F B' - B F', with F = K B - B B' K B / 2.
  compute_factor <- function(product) product - basis %*% crossprod(basis, product) / 2
  project_diagonal <- function(diagonal, product) {
    diagonal - 2 * rowSums(compute_factor(product) * basis)
  }
  step <- residual <- project_diagonal(diagonal, product)
  tolerance <- 1e-24 * sum(diagonal^2)
  solution <- numeric(length(diagonal))
  for (iteration in seq_len(2 * length(diagonal))) {
    squared_norm <- sum(residual^2)
    if (squared_norm <= tolerance) break
    image <- project_diagonal(step, step * basis)
    size <- squared_norm / sum(step * image)
    solution <- solution + size * step
    residual <- residual - size * image
    step <- residual + sum(residual^2) / squared_norm * step
  }
  compute_factor(product - solution * basis)
}

#' The distance by which the centroid moves per unit of the tested column, and its 95% interval
#'
#' Its square is estimated without bias. The variance is that of the U-statistic's linear term.
#'
#' @param pairs A list from `compute_pair_scores()`.
#' @param scale A number: the norm of the tested column's whitened residuals.
#' @noRd
estimate_centroid_distance <- function(pairs, scale) {
  information <- pairs$information
  square <- sum(pairs$score_sums) / sum(information)
  unit_count <- sum(information)^2 / sum(information^2)
  variance <- 4 * pairs$variance_factor * sum((pairs$score_sums - square * information)^2)
  margin <- stats::qt(0.975, max(unit_count - 1, 1)) * sqrt(variance) / sum(information)
  squares <- square + c(estimate = 0, conf_low = -margin, conf_high = margin)
  as.list(sqrt(pmax(squares, 0)) / abs(scale))
}
