#' Classes with no order; effects are measured from the first
#'
#' @noRd
new_class_outcome <- function() {
  list(
    describe = function(y, name) {
      paste0(name, " has ", nlevels(y), " classes: ", describe_class_direction(levels(y)), ".")
    },
    columns = build_class_indicators,
    directions = function(y, basis) add_baseline_direction(build_class_indicators(y)),
    effects = estimate_regression_effects,
    fit_basis = function(y, degree) list(levels = levels(y), names = levels(y)[-1]),
    strata = identity,
    measures = function(y) c(if (nlevels(y) == 2) "auc", "deviance", "accuracy"),
    fit_predictor = fit_classifier,
    calibrate = calibrate_classes,
    prediction_plots = list(roc = plot_roc, calibration = plot_calibration),
    respond = convert_class_links,
    knockoff_family = function(y) if (nlevels(y) == 2) "binomial" else "multinomial"
  )
}

#' Describe the direction of effects, such as "cancer against normal"
#'
#' @param classes A character vector, the baseline first.
#' @noRd
describe_class_direction <- function(classes) {
  classes <- truncate_names(classes, 40)
  paste0(
    join_words(classes[-1], 6), if (length(classes) > 2) ", each", " against ", classes[1]
  )
}

#' Build indicators of all classes but the first
#'
#' @param y A factor.
#' @noRd
build_class_indicators <- function(y) {
  classes <- levels(y)[-1]
  is_member <- as.integer(y) == repeat_by_column(seq_along(classes) + 1L, length(y))
  matrix(as.double(is_member), length(y), length(classes), dimnames = list(NULL, classes))
}

#' Append the sum of the class indicators, which contrasts the baseline with the other classes
#'
#' @param indicators A numeric matrix. A single column is returned unchanged.
#' @noRd
add_baseline_direction <- function(indicators) {
  if (ncol(indicators) > 1) cbind(indicators, rowSums(indicators)) else indicators
}

#' Convert logits against the first class to classes or their probabilities
#'
#' @param links A numeric matrix, samples by all classes but the first.
#' @param y A factor: the training outcome.
#' @param type `"response"` or `"class"`.
#' @noRd
convert_class_links <- function(links, y, type) {
  probabilities <- compute_class_probabilities(links)
  if (type == "class") {
    return(factor(levels(y)[max.col(probabilities, "first")], levels(y), ordered = is.ordered(y)))
  }
  colnames(probabilities) <- levels(y)
  if (nlevels(y) == 2) probabilities[, 2] else probabilities
}
