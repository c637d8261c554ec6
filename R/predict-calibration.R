# A predictor fitted to the samples that made the reduction is overconfident. Held-out samples give
# each point a "temperature", which multiplies its link's distance from the baseline and so keeps
# the samples' order. Its Gamma(2, 1) prior peaks at 1, and keeps it over 0 however weak the signal.

#' The temperature, and a shift of each class's logit, at each point
#'
#' @param held_out A list from `predict_point_links()`.
#' @param y A factor: the same samples' outcomes.
#' @param threads `NULL` or an integer.
#' @noRd
calibrate_classes <- function(held_out, y, threads) {
  coef <- run_batch(C_fit_calibration, list(
    label = as.integer(y) - 1L, n_classes = nlevels(y), common = held_out$baseline,
    by_point = held_out$links, points = dim(held_out$links)[3]
  ), threads)
  list(temperature = coef[1, ], link_shift = coef[-1, , drop = FALSE])
}

#' The temperature at each point, by least squares
#'
#' @inheritParams calibrate_classes
#' @param y A numeric vector.
#' @noRd
calibrate_numbers <- function(held_out, y, threads) {
  offset <- compute_link_offsets(held_out)
  residual <- y - c(held_out$baseline)
  squares <- colSums(offset^2)
  coefficient <- colSums(offset * residual) / squares
  variance <- pmax(sum(residual^2) - coefficient^2 * squares, 1e-12 * sum(residual^2)) / length(y)
  list(temperature = estimate_temperature_mode(coefficient, squares / variance))
}

#' How far one column of links lies from the baseline: a matrix of samples by points
#'
#' @inheritParams calibrate_classes
#' @noRd
compute_link_offsets <- function(held_out) {
  matrix(held_out$links - c(held_out$baseline), ncol = dim(held_out$links)[3])
}

#' The mode of the temperature under its prior, given a normal estimate of it
#'
#' @param estimate,precision Numeric vectors.
#' @noRd
estimate_temperature_mode <- function(estimate, precision) {
  linear_term <- 1 - precision * estimate
  root <- sqrt(linear_term^2 + 4 * precision)
  mode <- ifelse(linear_term > 0, 2 / (linear_term + root), (root - linear_term) / (2 * precision))
  ifelse(is.finite(mode), mode, 1)
}

#' Calibrated links
#'
#' @param predicted A list from `predict_point_links()`.
#' @param calibration A list: a `temperature` for each point, and perhaps a `link_shift` for each
#'   link column and point.
#' @noRd
apply_calibration <- function(predicted, calibration) {
  baseline <- c(predicted$baseline)
  temperature <- repeat_by_column(calibration$temperature, length(baseline))
  shift <- repeat_by_column(calibration$link_shift %||% 0, nrow(predicted$links))
  baseline + (predicted$links - baseline) * temperature + shift
}
