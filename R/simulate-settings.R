# A setting is one distinct combination of outcome, covariates and library size. Samples with the
# same setting have the same distribution, so they can share chains.

#' The distinct settings of some samples
#'
#' @param model A `zipgm_model`.
#' @param n The number of samples, or `NULL` to take it from the other arguments.
#' @inheritParams simulate.zipgm_model
#' @return A list. `setting_index` is each sample's setting and `sizes` each setting's number of
#'   samples, largest first; `basis`, `eta` and `xi` have a column, and `totals` a value, for each.
#' @noRd
build_sample_settings <- function(model, n, y, covariates, depth) {
  parameters <- model$parameters
  samples <- n %||% max(
    vapply(list(y, covariates, depth, model$training$model_covariates), NROW, 1)
  )
  # A sample's natural parameters and draws, with their copies, peak at 2 to 4.2 numbers a taxon.
  check_memory(8 * 5 * samples * (length(model$taxa) + 2), "This many samples")
  inputs <- if (is.null(model$training)) {
    list(
      y = read_outcome_rows(y, ncol(parameters$Gamma)),
      covariates = read_numeric_rows(covariates, "covariates", parameters$eta_slopes),
      depth = read_library_sizes(depth, model$family == "fpoisson")
    )
  } else {
    read_fitted_inputs(model, n, y, covariates, depth)
  }
  distinct <- find_distinct_rows(recycle_rows(inputs, n))
  basis <- t(distinct$rows$y)
  covariates <- t(distinct$rows$covariates)
  list(
    setting_index = distinct$setting_index, sizes = distinct$sizes, basis = basis,
    eta = parameters$eta0 + parameters$Gamma %*% basis + parameters$eta_slopes %*% covariates,
    xi = parameters$xi0 + parameters$Psi %*% basis + parameters$xi_slopes %*% covariates -
      compute_presence_offsets(model, covariates),
    totals = c(distinct$rows$depth)
  )
}

#' Give matrices the same number of rows, by repeating those that have one
#'
#' @param inputs A list of matrices, named for the arguments that they came from.
#' @inheritParams build_sample_settings
#' @noRd
recycle_rows <- function(inputs, n = NULL) {
  rows <- vapply(inputs, nrow, 1L)
  n <- n %||% max(rows)
  mismatched <- names(rows)[rows != 1 & rows != n]
  if (length(mismatched) > 0) {
    stop_zipgm("argument", "{.arg {mismatched}} must have one value or row, or {n}: one a sample.")
  }
  lapply(inputs, function(x) unname(x)[rep_len(seq_len(nrow(x)), n), , drop = FALSE])
}

#' The rows f(y): numbers unchanged, and classes as centred indicators
#'
#' @inheritParams simulate.zipgm_model
#' @param width The number of functions of the outcome in the model.
#' @noRd
read_outcome_rows <- function(y, width) {
  if (is.character(y) || is.logical(y) || is.factor(y)) {
    indicators <- build_class_indicators(as.factor(y))
    y <- sweep(indicators, 2, colMeans(indicators))
  }
  read_numeric_rows(y %||% matrix(0, 1, width), "y", matrix(0, 0, width))
}

#' Check values that coefficients will multiply, and match their columns by name
#'
#' @param x `NULL`, or a numeric vector, matrix or data frame with a row for each sample.
#' @param arg A string: the argument's name.
#' @param coefficients A matrix with a column for each expected column.
#' @noRd
read_numeric_rows <- function(x, arg, coefficients) {
  x <- if (is.data.frame(x)) as.matrix(x) else x %||% matrix(0, 1, 0)
  if (!is_numeric_array(x) || NROW(x) == 0 || !all(is.finite(x))) {
    stop_zipgm("argument", "{.arg {arg}} must be finite numbers, with a value or row a sample.")
  }
  x <- as.matrix(x)
  expected_names <- colnames(coefficients)
  if (!is.null(expected_names) && !is.null(colnames(x))) {
    absent <- setdiff(expected_names, colnames(x))
    if (length(absent) > 0) {
      stop_zipgm("argument", "{.arg {arg}} lacks {format_items(absent)}.")
    }
    x <- x[, expected_names, drop = FALSE]
  }
  if (ncol(x) != ncol(coefficients)) {
    stop_zipgm(
      "argument", "{.arg {arg}} gives {ncol(x)} column{?s}; the model has {ncol(coefficients)}."
    )
  }
  x
}

#' Library sizes as a column: zero unless the model fixes them
#'
#' @inheritParams simulate.zipgm_model
#' @param is_required A flag.
#' @noRd
read_library_sizes <- function(depth, is_required) {
  if (!is_required && !is.null(depth)) {
    stop_zipgm("argument", "This model does not use {.arg depth}.")
  }
  is_valid <- is.numeric(depth) && length(depth) > 0 &&
    isTRUE(all(depth >= 0 & depth <= .Machine$integer.max & depth == round(depth)))
  if (is_required && !is_valid) {
    stop_zipgm("argument", "{.arg depth} must give library sizes: integers in [0, 2^31).")
  }
  matrix(as.double(depth %||% 0))
}

#' The distinct rows of column-bound matrices, most frequent first
#'
#' @param matrices A list of numeric matrices with the same number of rows.
#' @noRd
find_distinct_rows <- function(matrices) {
  keys <- do.call(cbind, matrices)
  sorted <- do.call(order, c(lapply(seq_len(ncol(keys)), function(k) keys[, k]), method = "radix"))
  changes <- keys[sorted[-1], , drop = FALSE] != keys[sorted[-nrow(keys)], , drop = FALSE]
  run <- cumsum(c(TRUE, rowSums(changes) > 0))
  by_frequency <- order(-tabulate(run))
  setting_index <- order(by_frequency)[run][order(sorted)]
  first <- match(seq_along(by_frequency), setting_index)
  list(
    rows = lapply(matrices, function(x) x[first, , drop = FALSE]),
    setting_index = setting_index, sizes = tabulate(setting_index)
  )
}
