# The one score test: a matrix of features by a matrix of contrasts. See `vignette("methods")`.

#' Each feature's score on each contrast, with the cumulants of its null distribution
#'
#' @param features A numeric matrix or dgCMatrix, samples by features.
#' @param design A list from `build_score_design()`.
#' @inheritParams taxon_tests
#' @param are_ranks A flag: whether each feature is a function of its own ranks.
#' @return A list of matrices, contrasts by features: the `score`, its `variance`, `skewness` and
#'   excess `kurtosis`, the `df` of that variance, and the `norm` that makes it a correlation.
#' @noRd
score_features <- function(features, design, threads = 1L, are_ranks = TRUE) {
  params <- c(
    pack_score_features(features, design), design[c("coefficients", "df")],
    list(n_contrasts = ncol(design$contrasts), are_ranks = are_ranks)
  )
  run_batch(C_score_features, params, threads, "Testing", ncol(features))
}

#' Features and what adjusts them, as the C code reads them
#'
#' @inheritParams score_features
#' @noRd
pack_score_features <- function(features, design) {
  table <- if (is.matrix(features)) {
    list(n_rows = nrow(features), start = NULL, value = features)
  } else {
    pack_sparse(features)
  }
  c(table, list(strata = pack_score_strata(design$strata), basis = design$basis))
}

#' The features' whitened residuals, as a matrix
#'
#' @inheritParams score_features
#' @noRd
residualise_features <- function(features, design, threads = 1L) {
  run_batch(C_residualise_features, pack_score_features(features, design), threads)
}

#' The normal deviates of some scores under their permutation distribution
#'
#' @param scores A list from `score_features()`.
#' @noRd
compute_permutation_deviates <- function(scores) {
  compute_pearson_deviates(scores$score / sqrt(scores$variance), scores$skewness, scores$kurtosis)
}

#' The normal deviate with the same two-sided tail, by Pearson's curves (Zhou and Wright 2015)
#'
#' @param z,skewness,kurtosis Numeric arrays of one shape: a standardised score, and the skewness
#'   and excess kurtosis of its null distribution.
#' @noRd
compute_pearson_deviates <- function(z, skewness, kurtosis) {
  squared <- skewness^2
  # A few carriers in a small class give a step function, whose tail a smooth curve of the same
  # moments underestimates. No distribution has a kurtosis under the squared skewness less 2.
  kurtosis <- pmax(kurtosis + squared, squared - 1.9)
  # Beta distributions end at the gamma distribution; any further kurtosis is left to Student's.
  excess <- pmax(kurtosis - 1.5 * squared, 0)
  kurtosis <- pmin(kurtosis, 1.5 * squared - 1e-3)
  size <- 3 * (kurtosis - squared + 2) / (1.5 * squared - kurtosis)
  mean <- (1 - skewness * (size + 2) / sqrt(squared * (size + 2)^2 + 16 * (size + 1))) / 2
  distance <- abs(z) * sqrt(mean * (1 - mean) / (size + 1))
  tail <- stats::pbeta(mean + distance, size * mean, size * (1 - mean), lower.tail = FALSE) +
    stats::pbeta(mean - distance, size * mean, size * (1 - mean))
  # The beta distribution has bounded support, but no permutation is rarer than this.
  deviate <- pmin(-stats::qnorm(pmin(tail, 1) / 2), sqrt(2) * abs(z))
  heavy <- which(excess > 0.01)
  df <- 4 + 6 / excess[heavy]
  deviate[heavy] <- convert_t_to_normal(deviate[heavy] * sqrt(df / (df - 2)), df)
  sign(z) * deviate
}

#' The normal deviate with the same tail as Student's `t` on `df` degrees of freedom
#'
#' @param t,df Numeric arrays.
#' @noRd
convert_t_to_normal <- function(t, df) {
  -sign(t) * stats::qnorm(stats::pt(-abs(t), df, log.p = TRUE), log.p = TRUE)
}

#' The standard errors of partial correlations on Fisher's scale that some deviates imply
#'
#' @inheritParams compute_permutation_deviates
#' @param z A numeric array of the scores' deviates.
#' @noRd
compute_fisher_std_errors <- function(scores, z) {
  # A correlation of 1 would leave no interval.
  correlation <- pmin(abs(scores$score) / scores$norm, 0.999)
  std_error <- c(
    ifelse(abs(z) > 1e-3, atanh(correlation) / abs(z), sqrt(scores$variance) / scores$norm)
  )
  replace(std_error, !is.finite(std_error), NA)
}

#' The unsigned deviate of Simes's combination of the two-sided tests in each column
#'
#' @param z A numeric matrix of deviates.
#' @noRd
combine_deviates <- function(z) {
  if (nrow(z) == 1) {
    return(abs(c(z)))
  }
  log_p <- combine_log_p_values(log(2) + stats::pnorm(-abs(z), log.p = TRUE))
  -stats::qnorm(log_p - log(2), log.p = TRUE)
}

#' Simes's combination of the p-values in each column, on the log scale
#'
#' @param log_p A numeric matrix, in which `NA` is a test that could not be made.
#' @noRd
combine_log_p_values <- function(log_p) {
  count <- nrow(log_p)
  sorted <- matrix(log_p[order(col(log_p), log_p)], count)
  bounds <- sorted + log(repeat_by_column(colSums(!is.na(log_p)), count) / seq_len(count))
  do.call(pmin, c(lapply(seq_len(count), function(k) bounds[k, ]), 0, na.rm = TRUE))
}
