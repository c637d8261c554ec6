#' Build the table that the network's C routines read
#'
#' @param design A list from `read_design()`.
#' @param features A list from `estimate_taxon_features()`.
#' @return The fields of `TaxonTable` but its covariates, and under `"rclr"` each sample's `centre`.
#' @noRd
build_network_table <- function(design, features) {
  values <- get_abundance_statistics(features)
  n <- nrow(values)
  centres <- list(values = values, variance = numeric(n))
  loading <- 1
  if (features$transform$transform == "rclr") {
    counts <- design$counts[, features$columns, drop = FALSE]
    loading <- estimate_depth_loadings(counts)
    centres <- estimate_sample_centres(counts, loading * features$has_abundance)
  }
  abundance_sd <- sqrt(sum_column_entries(values, centres$values@x^2) / diff(values@p))
  scale <- ifelse(abundance_sd > 0, 1 / abundance_sd, 0)
  units <- get_unit_indices(design)
  is_clustered <- max(units) < n
  list(
    start = values@p, row = values@i,
    abundance = centres$values@x * expand_to_entries(values, scale),
    group = if (is_clustered) units - 1L else integer(),
    n_groups = if (is_clustered) max(units) else 0,
    is_centred = any(centres$variance > 0), centre_variance = centres$variance,
    centre_loading = scale * loading, centre = centres[["centre"]]
  )
}

#' Build the covariates of the node regressions
#'
#' @inheritParams build_network_table
#' @param centre `NULL`, or one more covariate: the samples' centres. They measure effective depth,
#'   which is the depth of the taxa that do not dominate a sample.
#' @noRd
build_node_covariates <- function(design, centre = NULL) {
  # A rare taxon has few non-zero samples, so the splines get a quarter of the knots of a test.
  basis <- build_adjustment_basis(get_adjustment_columns(design), max(get_unit_indices(design)) / 4)
  covariates <- basis / basis[1, 1]
  loadings <- numeric(ncol(basis))
  residual <- if (!is.null(centre)) residualise_columns(cbind(centre), basis)
  # Scaling a residual that is only rounding error would inflate the centre's error variance.
  if (any(abs(residual %||% 0) > 1e-6)) {
    covariates <- cbind(covariates, residual / stats::sd(residual))
    loadings <- c(loadings, 1 / stats::sd(residual))
  }
  list(covariates = covariates, covariate_loading = loadings)
}

#' Estimate the derivative of each taxon's mean log non-zero count in the log depth
#'
#' Counts are truncated at one read, so the derivative of a rare taxon is below 1. Subtracting the
#' full centre would correlate it with whatever changes the centre. The derivative is that under
#' binomial thinning.
#'
#' @param counts A dgCMatrix. Relative abundances have no known truncation, and get 1.
#' @noRd
estimate_depth_loadings <- function(counts) {
  reads <- counts@x
  if (!is_integer_valued(reads)) {
    return(rep(1, ncol(counts)))
  }
  sizes <- diff(counts@p)
  mean_log <- expand_to_entries(counts, sum_column_entries(counts, log(reads)) / sizes)
  derivative <- ifelse(reads > 1, -reads * log1p(-1 / reads), -mean_log)
  pmin(pmax(sum_column_entries(counts, derivative) / sizes, 0.05), 1)
}

#' Centre each sample's logs by weighted least squares
#'
#' The unweighted mean of a sample's logs depends on which taxa are present, and its error is common
#' to all of them. This fits taxon and sample effects jointly, weighting taxa by their precision,
#' and returns the variance of each centre's error, for which the pair scores are corrected.
#'
#' @param counts A dgCMatrix of positive values.
#' @param loading A numeric vector: each taxon's coefficient on the centre, or 0 for one with no
#'   abundance component.
#' @return A list: the centred logs' `values`, and each sample's `centre` with its `variance`.
#' @noRd
estimate_sample_centres <- function(counts, loading) {
  values <- present <- counts
  present@x[] <- 1
  sizes <- diff(counts@p)
  rows <- counts@i + 1L
  entry_loadings <- expand_to_entries(counts, loading)
  subtract_means <- function(x) x - expand_to_entries(counts, sum_column_entries(counts, x) / sizes)
  values@x <- subtract_means(log(counts@x) * (entry_loadings > 0))
  # The first iteration weights all taxa equally. The last changes no centre by 1% of its error.
  variances <- rep(1, ncol(counts))
  centre <- 0
  for (iteration in 1:20) {
    # Each variance is shrunk towards the pooled variance, with a prior weight of five observations.
    pooled <- max(stats::weighted.mean(variances, sizes * (loading > 0)), 1e-12, na.rm = TRUE)
    precision <- (sizes + 5) / (sizes * variances + 5 * pooled)
    weight <- as.vector(present %*% (precision * loading^2))
    error <- ifelse(weight > 0, 1 / weight, 0)
    change <- as.vector(values %*% (precision * loading)) * error
    centre <- centre + change
    values@x <- subtract_means(values@x - change[rows] * entry_loadings)
    if (iteration > 1 && max(change^2 * weight) < 1e-4) break
    variances <- (sum_column_entries(values, values@x^2) + loading^2 *
      as.vector(error %*% present)) / sizes
  }
  list(values = values, variance = error, centre = centre)
}
