# A direction from the centroid is unstable near it, so no distance counts as less than this
# fraction of the root mean square there.
min_relative_distance <- 0.1

#' The p-value of Levene's test on the distances to the fitted centroids (Anderson 2006)
#'
#' Where samples are skewed about their centroid, its error changes all their distances. Subtracting
#' each residual's projection on the mean direction removes that to first order, as a median would.
#'
#' @param diagonal A numeric vector: the diagonal of Gower's matrix, which for an index is the outer
#'   product of its centred values.
#' @param multiply A function that multiplies that matrix by its argument.
#' @inheritParams whiten_strata
#' @inheritParams test_index
#' @noRd
test_dispersion <- function(diagonal, multiply, strata, comparison, model) {
  fit <- build_gls_projection(strata, cbind(model$basis, model$directions))
  residualise <- function(x) x - fit$columns %*% crossprod(fit$weights, x)
  products <- multiply(fit$weights)
  squares <- pmax(diagonal - rowSums(fit$columns * (products + residualise(products))), 0)
  if (mean(squares) <= 1e-12 * mean(diagonal)) {
    return(NA_real_)
  }
  scale <- sqrt(mean(squares))
  inverse <- 1 / pmax(sqrt(squares), min_relative_distance * scale) / length(squares)
  projection <- residualise(multiply(inverse - fit$weights %*% crossprod(fit$columns, inverse)))
  inflation <- 1 / pmax(1 - rowSums(fit$columns^2), 1 / length(squares))
  feature <- round((sqrt(squares) - projection) * sqrt(inflation) / scale, 7)
  design <- build_score_design(model$directions, model$basis, build_strata(comparison, feature))
  scores <- score_features(feature, design, are_ranks = FALSE)
  if (!any(is.finite(scores$variance))) {
    return(NA_real_)
  }
  # The residuals of a class of m samples have only m - 1 degrees of freedom.
  weights <- compute_sample_weights(design$strata, design$contrasts)^2
  scores$variance <- scores$variance * colSums(weights * inflation) / pmax(colSums(weights), 1e-300)
  # The mean of a unit's distances is less skewed than one of them, so units of unequal size are not
  # exchangeable. The permutation distribution's shape may therefore only raise the p-value.
  z <- pmin(abs(compute_permutation_deviates(scores)), abs(scores$score) / sqrt(scores$variance))
  2 * stats::pnorm(-combine_deviates(z))
}
