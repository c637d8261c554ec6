#' Approximate the sign-flip tail probability of the squared norm of a sum of rows
#'
#' The first three cumulants are exact, and are matched to a shifted and scaled chi-squared
#' distribution.
#'
#' @param statistic A number: the observed squared norm.
#' @param rows A numeric matrix.
#' @noRd
compute_sign_flip_tail <- function(statistic, rows) {
  # Both Gram matrices give the same traces, so the one that takes fewer operations is used.
  is_wide <- nrow(rows) <= 1.3 * ncol(rows)
  gram <- if (is_wide) tcrossprod(rows) else crossprod(rows)
  squared_gram <- crossprod(gram)
  squared_norms <- if (is_wide) diag(gram) else rowSums(rows^2)
  squared_products <- if (is_wide) diag(squared_gram) else rowSums(rows %*% gram * rows)
  variance <- 2 * (sum(squared_products) - sum(squared_norms^2))
  if (variance <= 1e-9 * sum(squared_norms)^2) {
    return(1)
  }
  third_cumulant <- 8 * (
    sum(squared_gram * gram) - 3 * sum(squared_products * squared_norms) + 2 * sum(squared_norms^3)
  )
  df <- 8 / max(third_cumulant / variance^1.5, 1e-3)^2
  z <- (statistic - sum(squared_norms)) / sqrt(variance)
  tail <- stats::pchisq(df + z * sqrt(2 * df), df, lower.tail = FALSE)
  # The observed signs and their negation bound the p-value from below.
  max(tail, 2^(1 - nrow(rows)))
}
