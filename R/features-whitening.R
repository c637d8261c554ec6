#' Estimate a map to uncorrelated columns of unit variance
#'
#' Directions in which the rows do not vary, as happens within a fold, are dropped.
#'
#' @param x A numeric matrix.
#' @return A list: `centre`, and `map`, by which the centred rows are multiplied.
#' @noRd
estimate_whitening <- function(x) {
  if (ncol(x) == 0) {
    return(list(centre = numeric(), map = matrix(0, 0, 0)))
  }
  centre <- colMeans(x)
  x <- x - repeat_by_column(centre, nrow(x))
  sd <- sqrt(colMeans(x^2))
  varies <- sd > 1e-10 * abs(centre)
  map <- matrix(0, ncol(x), sum(varies))
  if (sum(varies) == 1) {
    map[varies, ] <- 1 / sd[varies]
  } else if (any(varies)) {
    x <- x[, varies, drop = FALSE] / repeat_by_column(sd[varies], nrow(x))
    axes <- eigen(crossprod(x) / nrow(x), symmetric = TRUE)
    is_retained <- axes$values > 1e-10
    map[varies, ] <- t(t(axes$vectors) / sqrt(pmax(axes$values, 1e-10))) / sd[varies]
    map <- map[, is_retained, drop = FALSE]
  }
  list(centre = centre, map = map)
}

#' Apply a map from `estimate_whitening()`
#'
#' @param whitening A list from `estimate_whitening()`.
#' @param x A numeric matrix.
#' @noRd
apply_whitening <- function(whitening, x) {
  (x - repeat_by_column(whitening$centre, nrow(x))) %*% whitening$map
}

#' The coefficients of some columns on the covariates, given the outcome
#'
#' A covariate that is associated with the outcome then removes none of its signal.
#'
#' @param basis,covariates Numeric matrices of centred columns.
#' @param x A numeric matrix with the same rows.
#' @noRd
estimate_covariate_coefficients <- function(basis, covariates, x) {
  if (ncol(covariates) == 0) {
    return(matrix(0, 0, ncol(x)))
  }
  regressors <- cbind(basis, covariates)
  coefficients <- qr.coef(qr(crossprod(regressors), tol = 1e-12), crossprod(regressors, x))
  coefficients[is.na(coefficients)] <- 0
  unname(coefficients[ncol(basis) + seq_len(ncol(covariates)), , drop = FALSE])
}
