# Each type of outcome is a list of functions in a separate file, as a family is in stats. A
# result stores only the outcome's values, from which `get_outcome_type()` finds its type.
#
#   describe(y, name)        how it was read, and the direction of its effects, in a sentence
#   columns(y)               the numeric columns whose coefficients are its effects
#   directions(y, basis)     the columns that the score test uses, given that basis
#   effects(table, ...)      each taxon's effect, as `estimate_regression_effects()` gives it;
#                            where that is no fold change, `effect_scale` names its scale
#   fit_basis(y, degree)     plain data for `evaluate_outcome_basis()`: the thesis's f(y)
#   strata(y)                what folds and halves are balanced on: a factor or numbers
#   measures(y)              the names of the measures of prediction that suit it, the default first
#   prepare_predictor(problem)   optional: what its predictors share, as `problem$prepared`
#   fit_predictor(inputs, y, problem, settings)      see `fit_predictor()`
#   calibrate(held_out, y, threads)                  see `apply_calibration()`
#   prediction_plots         a named list of functions; see `plot_predictions()`
#   plotted(y)               optional: the `outcome` and `mark` that show it beside a reduction
#   respond(links, y, type)  links, samples by columns, as `predict()` returns them
#   knockoff_family(y)       the default regression of `knockoff_select()`

#' Get the type of an outcome that has been read
#'
#' @param y A result of `read_outcome()`.
#' @noRd
get_outcome_type <- function(y) {
  if (is_survival(y)) {
    new_survival_outcome()
  } else if (!is.factor(y)) {
    new_numeric_outcome()
  } else if (is_trend(y)) {
    new_ordered_outcome()
  } else {
    new_class_outcome()
  }
}

#' Build the outcome's numeric columns, or `NULL` where there is no outcome
#'
#' @inheritParams get_outcome_type
#' @noRd
build_outcome_columns <- function(y) {
  if (!is.null(y)) get_outcome_type(y)$columns(y)
}

#' Build an outcome's directions without covariates, or `NULL` where there is none
#'
#' @inheritParams get_outcome_type
#' @noRd
build_outcome_directions <- function(y) {
  if (!is.null(y)) get_outcome_type(y)$directions(y, matrix(1, NROW(y)))
}

#' Estimate f(y) from training outcomes (section 3.2.1), with each function centred
#'
#' @inheritParams get_outcome_type
#' @param degree An integer: the highest power.
#' @noRd
estimate_outcome_basis <- function(y, degree) {
  if (is.null(y)) {
    return(NULL)
  }
  basis <- get_outcome_type(y)$fit_basis(y, degree)
  basis$means <- numeric(length(basis$names))
  basis$means <- unname(colMeans(evaluate_outcome_basis(basis, y)))
  basis
}

#' Evaluate f(y), with a row for each outcome
#'
#' @param basis A list from `estimate_outcome_basis()`.
#' @param y Outcomes of the type that it was estimated from.
#' @noRd
evaluate_outcome_basis <- function(basis, y) {
  values <- if (!is.null(basis$levels)) {
    build_class_indicators(y)
  } else if (!is.null(basis$hazard)) {
    compute_martingale_residuals(basis, y)
  } else {
    centred <- as.double(y) - basis$origin
    do.call(cbind, c(list(centred), lapply(seq_along(basis$names)[-1], function(k) centred^k)))
  }
  colnames(values) <- basis$names
  values - repeat_by_column(basis$means, nrow(values))
}
