# The conditional test's score: the sum over samples of a taxon's two residuals times the outcome's.

# Most real changes move presence and abundance together, so the rest of a taxon's squared score
# counts for only this much.
orthogonal_weight <- 0.5

#' The CR2 correction of residuals (Bell and McCaffrey 2002)
#'
#' Residuals `P y` have covariance `P^2` when `y` is white. Each unit's rows are multiplied by the
#' inverse square root of its block of `P^2`.
#'
#' @param x A numeric matrix of residuals.
#' @param covariances A numeric vector: those blocks, one after another.
#' @param units An integer vector from `get_unit_indices()`.
#' @noRd
compute_cr2_residuals <- function(x, covariances, units) {
  invert_root <- function(values) (values > 1e-10) / sqrt(pmax(values, 1e-10))
  if (max(units) == length(units)) {
    return(x * invert_root(covariances))
  }
  rows <- split(seq_along(units), units)
  blocks <- split(covariances, rep(seq_along(rows), lengths(rows)^2))
  for (unit in seq_along(rows)) {
    unit_rows <- rows[[unit]]
    decomposition <- eigen(matrix(blocks[[unit]], length(unit_rows)), symmetric = TRUE)
    rotated <- crossprod(decomposition$vectors, x[unit_rows, , drop = FALSE])
    x[unit_rows, ] <- decomposition$vectors %*% (rotated * invert_root(decomposition$values))
  }
  x
}

#' What the conditional test needs of the outcome
#'
#' @param comparison An element of `build_comparisons()`.
#' @return A list: the adjustment `basis`, `units`, the outcome's `contrasts` (its directions'
#'   residuals on the basis), and their `outcome_sd`: standard deviations up to a factor.
#' @noRd
encode_conditional_outcome <- function(comparison) {
  basis <- build_comparison_basis(comparison)
  directions <- build_comparison_directions(comparison, basis)
  contrasts <- residualise_columns(directions, basis)
  outcome_sd <- array(1, dim(contrasts))
  if (all(directions %in% 0:1)) {
    proportion <- rep(colMeans(directions > 0), each = nrow(directions))
    probability <- pmin(
      pmax((directions > 0) - contrasts, proportion / 10), 1 - (1 - proportion) / 10
    )
    outcome_sd <- sqrt(probability * (1 - probability))
  }
  list(
    basis = basis, units = get_unit_indices(comparison), contrasts = contrasts,
    outcome_sd = outcome_sd
  )
}

#' Studentised score tests of some taxa
#'
#' The sandwich variance is too small when a rare taxon happens to miss a small class, and the
#' model's when variances differ between samples. Each test takes the less significant of the two.
#'
#' @param outcome A list from `encode_conditional_outcome()`.
#' @param ridge A list from `fit_conditional_ridge()`.
#' @param column An integer vector: the outcome's column to describe for each taxon.
#' @inheritParams taxon_tests
#' @return A list with a value for each taxon: `p_value`; that column's `z_abundance` and
#'   `z_presence`; and the fraction of its variance that the other taxa leave `unexplained`.
#' @noRd
run_studentised_tests <- function(outcome, ridge, column, threads = 1L) {
  combined <- ridge$combined
  p <- ncol(combined)
  scores <- crossprod(ridge$taxon_residuals, outcome$contrasts)
  variances <- run_batch(C_compute_score_variances, list(
    p = p, columns = ncol(scores), group = outcome$units - 1L, n_groups = max(outcome$units),
    outcome = compute_cr2_residuals(ridge$outcome_residuals, ridge$unit_covariances, outcome$units),
    outcome_sd = outcome$outcome_sd, residuals = ridge$taxon_residuals,
    taxon_coefficients = ridge$coefficients,
    # Where the taxa separate the classes, all that is left of it is the ridge's bias.
    min_noise = 1e-4 * colMeans(outcome$contrasts^2)
  ), threads)
  scores <- matrix(scores, 2)
  noise <- variances$noise
  variances <- lapply(variances[c("sandwich", "model")], matrix, nrow = 3)
  p_values <- matrix(do.call(pmax, lapply(variances, compute_pair_p_values, scores, combined)), p)
  index <- seq_len(p) + p * (column - 1)
  diagonal <- do.call(pmax, variances)[c(1, 3), index, drop = FALSE]
  z <- ifelse(diagonal > 0, scores[, index, drop = FALSE] / sqrt(diagonal), NA_real_)
  list(
    p_value = exp(combine_log_p_values(t(log(p_values)))), z_abundance = z[1, ],
    z_presence = z[2, ],
    unexplained = noise[index] / colMeans(outcome$contrasts^2)[column]
  )
}

#' P-values of pairs of scores, favouring the direction in which both move together
#'
#' The statistic is the square of the combined score's z plus `orthogonal_weight` times that of the
#' rest.
#'
#' @param variance A matrix, 3 by the tests: first variance, covariance, second variance.
#' @param scores A matrix, 2 by the tests.
#' @param combined A matrix with 2 rows, recycled over tests.
#' @noRd
compute_pair_p_values <- function(variance, scores, combined) {
  along <- combined[1, ] * variance[1, ] + combined[2, ] * variance[2, ]
  across <- combined[1, ] * variance[2, ] + combined[2, ] * variance[3, ]
  combined_variance <- combined[1, ] * along + combined[2, ] * across
  combined_square <- (
    combined[1, ] * scores[1, ] + combined[2, ] * scores[2, ]
  )^2 / combined_variance
  determinant <- variance[1, ] * variance[3, ] - variance[2, ]^2
  rest_square <- (across * scores[1, ] - along * scores[2, ])^2 / (combined_variance * determinant)
  p_values <- ifelse(
    determinant > 1e-8 * variance[1, ] * variance[3, ],
    exp(
      compute_log_weighted_tail(
        combined_square + orthogonal_weight * rest_square, orthogonal_weight
      )
    ),
    stats::pchisq(combined_square, 1, lower.tail = FALSE)
  )
  ifelse(combined_variance > 0, p_values, 1)
}

#' The log probability that `a^2 + weight * b^2` is as large, for independent normal `a` and `b`
#'
#' It is an average, over directions, of the tail of chi-square on two degrees of freedom.
#'
#' @param squares A numeric vector: the observed sums.
#' @param weight A number from 0 to 1.
#' @noRd
compute_log_weighted_tail <- function(squares, weight) {
  angles <- (1:16 - 0.5) * pi / 32
  scale <- cos(angles)^2 + weight * sin(angles)^2
  -squares / 2 + log(rowMeans(exp(outer(c(squares), 1 - 1 / scale) / 2)))
}
