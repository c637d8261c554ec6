#' Three or more ordered classes; every method models one trend along them
#'
#' Predictions are still the classes' probabilities.
#'
#' @noRd
new_ordered_outcome <- function() {
  utils::modifyList(new_class_outcome(), list(
    describe = function(y, name) {
      extremes <- truncate_names(levels(y)[c(1, nlevels(y))], 40)
      paste0(
        name, " has ", nlevels(y), " ordered classes: effects are a trend from ", extremes[1],
        " to ", extremes[2], "."
      )
    },
    columns = function(y) cbind(as.double(y)),
    directions = compute_normal_scores,
    fit_basis = build_power_basis,
    knockoff_family = function(y) "cumulative"
  ))
}

#' Test whether a variable's classes are ordered, and more than two
#'
#' @param y A variable.
#' @noRd
is_trend <- function(y) {
  is.ordered(y) && nlevels(y) > 2
}
