# The model of `estimate_trajectories()`: which variable is time, which gives the classes, and the
# rows of the model matrix at any time.

#' A test's design, with a numeric outcome written as a formula of one term
#'
#' @param tests A `zipgm_tests` object.
#' @noRd
get_trajectory_design <- function(tests) {
  if (!inherits(tests, "zipgm_tests")) {
    stop_zipgm("argument", "{.arg tests} must be a result of {.fn taxon_tests}.")
  }
  design <- attr(tests, "design")
  if (is.null(design[["covariates"]])) {
    stop_zipgm("format", paste(
      "These tests were saved without the design that trajectories need.",
      "Run {.fn taxon_tests} again."
    ))
  }
  if (is.null(design$terms) && rlang::is_bare_double(design$y)) {
    template <- build_column_terms(design$outcome_name, NULL)
    fitted <- fit_variable(template$variables[[1]], list(design$y), rownames(design$counts))
    template$inputs[[1]]$form <- get_column_form(design$y)
    template$variables <- list(fitted$variable)
    design$terms <- list(template = template, variables = list(design$y), inputs = list(design$y))
    design["y"] <- list(NULL)
  }
  design
}

#' Select the time and the classes of a design
#'
#' Time is the numeric column that has a curve, or else one that varies within subjects. The classes
#' are those of a factor that interacts with it, or else of the first factor.
#'
#' @param design A list from `get_trajectory_design()`.
#' @param name `NULL`, or a string: the column that the user chose as time.
#' @return A list: the `input` that is time, its `name` and `values`; the `time_variables` that are
#'   computed from it; the `class_variable`, if any; and the largest `term` that contains them.
#' @noRd
select_trajectory_axes <- function(design, name = NULL) {
  template <- design$terms$template
  variables <- design$terms$variables
  is_factor <- vapply(variables, is.factor, TRUE)
  read <- lapply(template$variables, function(variable) get_node_inputs(variable$expression))
  is_number <- !vapply(design$terms$inputs, function(x) is_text(x) || is.logical(x), TRUE)
  candidates <- setdiff(which(is_number), unlist(read[is_factor]))
  if (length(candidates) == 0) {
    stop_zipgm("argument", c(
      "Trajectories need a tested term that is a number or a spline.",
      i = "Give {.fn taxon_tests} a formula such as {.code ~ treatment * splines::ns(day, 3)}."
    ))
  }
  columns <- vapply(template$inputs, `[[`, "", "column")
  has_curve <- candidates %in% unlist(read[vapply(variables, is.matrix, TRUE)])
  is_repeated <- vapply(
    design$terms$inputs[candidates], varies_within, TRUE, get_unit_indices(design)
  )
  input <- candidates[if (is.null(name)) {
    order(!has_curve, !is_repeated)[1]
  } else {
    find_column(name, columns[candidates], "at", "the numeric terms")
  }]
  uses_time <- vapply(read, is.element, TRUE, el = input)
  check_portable(list(variables = template$variables[uses_time]))
  has_time <- vapply(template$terms, function(term) any(term[uses_time] > 0), TRUE)
  interacts <- Reduce(`+`, template$terms[has_time]) > 0
  class_variable <- utils::head(which(is_factor)[order(!interacts[is_factor])], 1)
  order <- vapply(template$terms, function(term) sum(term > 0), 1)
  list(
    input = input, name = columns[input], values = design$terms$inputs[[input]],
    time_variables = which(uses_time), class_variable = class_variable,
    term = which.max(order * has_time)
  )
}

#' Read the times at which trajectories are estimated, in the type of the time column
#'
#' @inheritParams estimate_trajectories
#' @param axes A list from `select_trajectory_axes()`.
#' @noRd
read_trajectory_times <- function(at, axes) {
  if (length(at) == 0 || !is_plain_vector(at) || anyNA(at) || is_text(at)) {
    stop_zipgm("argument", "{.arg at} must be values of {format_items(axes$name)}.")
  }
  at <- sort(unique(as_trained_column(at, get_column_form(axes$values), "at", "`at`")))
  limits <- range(axes$values)
  if (at[1] < limits[1] || at[length(at)] > limits[2]) {
    stop_zipgm("argument", c(
      "{.arg at} must be within the observed range of {format_items(axes$name)}.",
      i = "That is from {format(limits[1])} to {format(limits[2])}."
    ))
  }
  at
}

#' Build the mean row of the model matrix if every sample had one time and one class
#'
#' @inheritParams select_trajectory_axes
#' @inheritParams read_trajectory_times
#' @param time One value of the time column.
#' @param level An integer: the class.
#' @noRd
build_target_row <- function(design, axes, time, level) {
  terms <- design$terms
  # Without other variables, all samples would have the same row.
  has_others <- length(terms$variables) > length(c(axes$time_variables, axes$class_variable)) ||
    length(terms$inputs) > 1 + length(axes$class_variable)
  rows <- if (has_others) seq_along(axes$values) else 1L
  inputs <- lapply(terms$inputs, select_rows, rows)
  inputs[[axes$input]][] <- time
  terms$variables <- lapply(terms$variables, select_rows, rows)
  terms$variables[axes$time_variables] <- lapply(
    terms$template$variables[axes$time_variables], compute_variable, inputs, as.character(rows)
  )
  for (j in axes$class_variable) {
    terms$variables[[j]][] <- levels(terms$variables[[j]])[level]
  }
  colMeans(build_tested_matrix(terms$template, terms$variables))
}
