#' A number; effects are per unit of it
#'
#' @noRd
new_numeric_outcome <- function() {
  list(
    describe = function(y, name) {
      limits <- vapply(range(y), function(limit) format_thousands(signif(limit, 3)), "")
      paste0(
        name, " is a number, from ", limits[1], " to ", limits[2],
        ": a positive effect means more where it is higher."
      )
    },
    columns = function(y) cbind(as.double(y)),
    directions = compute_normal_scores,
    effects = estimate_regression_effects,
    fit_basis = build_power_basis,
    strata = identity,
    measures = function(y) c("mse", "correlation"),
    prepare_predictor = build_kernel_nodes,
    fit_predictor = function(inputs, y, problem, settings) {
      if (settings$bandwidth == "median") {
        fit_median_kernel(inputs, y)
      } else {
        fit_model_kernel(inputs, problem$prepared)
      }
    },
    calibrate = calibrate_numbers,
    prediction_plots = list(calibration = plot_calibration),
    respond = function(links, y, type) c(links),
    knockoff_family = function(y) "gaussian"
  )
}

#' Build a basis of powers of the centred outcome
#'
#' @param y A numeric vector, or an ordered factor.
#' @param degree An integer: the highest power.
#' @noRd
build_power_basis <- function(y, degree) {
  y <- as.double(y)
  check_standard_deviations(max(abs(y - mean(y)))^degree[stats::var(y) > 0], "the outcome")
  list(origin = mean(y), names = c("y", paste0("y^", seq_len(degree)[-1], recycle0 = TRUE)))
}

#' Compute the outcome's normal scores, which are robust to outliers
#'
#' @inheritParams build_power_basis
#' @param basis Unused.
#' @noRd
compute_normal_scores <- function(y, basis) {
  # rank() is several times slower than the radix sort.
  by_value <- order(y, method = "radix")
  sorted <- as.double(y)[by_value]
  position <- findInterval(sorted, sorted) + findInterval(sorted, sorted, left.open = TRUE)
  cbind(replace(sorted, by_value, stats::qnorm(position / (2 * length(y)))))
}
