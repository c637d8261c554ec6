# A comparison is a design with one term to test. Beside a design's fields it has:
#   term, family   its label, and that of the term within which q-values are adjusted
#   tested         the term's numeric columns, whose coefficients are its effects
#   others         the columns of the other terms that it is adjusted for
#   is_smooth      which of those are numbers that may get a spline, as covariates do
#   y              its variable, if the term is one class, number or time; otherwise NULL
#   is_interaction whether its null is true on one scale only, as an interaction's is
#   classes        for a contrast or a factor, each sample's class; `weights` are the contrast's

#' Read a formula of terms to test
#'
#' @inheritParams read_terms
#' @noRd
read_tested <- function(data, terms, rows) {
  tested <- read_terms(data, terms, rows, "y")
  if (length(tested$template$terms) == 0) {
    stop_zipgm("argument", "The formula in {.arg y} has no term to test.")
  }
  tested$variables <- Map(function(values, variable) {
    if (NCOL(values) > 1) {
      # A curve's trend is that of the column that it was made from.
      input <- tested$inputs[[get_node_inputs(variable$expression)[1]]]
      return(structure(values, along = if (!is_text(input)) as_days(input)))
    }
    column <- variable$expression[["input"]]
    column <- if (is.null(column)) values else tested$inputs[[column]]
    y <- as_tested_variable(column, rownames(data)[rows], format_variable_name(variable$label))
    # A number stays one, so that its effect is per unit even where it has two values.
    if (is.factor(values)) y else values
  }, tested$variables, tested$template$variables)
  as_columns <- function(x) if (is.factor(x)) build_class_indicators(x) else x
  c(tested, list(columns = do.call(cbind, lapply(tested$variables, as_columns))))
}

#' Get a design's tested variables, as a list
#'
#' @inheritParams set_tested_baseline
#' @noRd
get_tested_variables <- function(design) {
  design$terms$variables %||% list(design$y)
}

#' Get the names of `get_tested_variables()`
#'
#' @inheritParams set_tested_baseline
#' @noRd
get_tested_names <- function(design) {
  unlist(lapply(design$terms$template$variables, `[[`, "label")) %||% design$outcome_name
}

#' Set the first level of a design's tested classes to `baseline`
#'
#' @param design A list from `read_design()`.
#' @param baseline `NULL`, or a vector of classes. For a formula it may name their variables.
#' @param as_classes A flag: take ordered classes as having no order.
#' @noRd
set_tested_baseline <- function(design, baseline, as_classes) {
  as_unordered <- function(y) if (as_classes && is.ordered(y)) factor(y, ordered = FALSE) else y
  if (is.null(design$terms)) {
    design$y <- set_baseline(as_unordered(design$y), baseline)
    return(design)
  }
  variables <- lapply(design$terms$variables, as_unordered)
  labels <- get_tested_names(design)
  for (k in seq_along(baseline)) {
    name <- rlang::names2(baseline)[k]
    has_baseline <- vapply(variables, has_levels, TRUE, as.character(baseline[[k]])[1])
    j <- which(has_baseline & (name == "" | labels == name))
    if (length(j) != 1) {
      stop_zipgm("argument", c(
        "{.arg baseline} must be a class of one tested variable, but {format_items(baseline[[k]])}
         is a class of {length(j)}.",
        i = "Name its variable, as in {.code baseline = c(treatment = \"placebo\")}."
      ))
    }
    variables[[j]] <- set_baseline(variables[[j]], baseline[[k]])
  }
  for (j in which(vapply(variables, is.factor, TRUE))) {
    design$terms$template$variables[[j]]$form <- get_column_form(variables[[j]])
  }
  design$terms$variables <- variables
  design
}

#' Build the comparisons that a design and its contrasts specify
#'
#' @inheritParams set_tested_baseline
#' @inheritParams taxon_tests
#' @noRd
build_comparisons <- function(design, contrasts = NULL) {
  terms <- if (is.null(design$terms)) {
    list(build_variable_comparison(design, design$y, design$outcome_name))
  } else {
    build_term_comparisons(design)
  }
  if (!is.null(contrasts)) {
    splits <- vapply(terms, function(term) has_contrasts(term$classes, contrasts), TRUE)
    if (!any(splits)) {
      stop_zipgm("argument", c(
        "{.arg contrasts} needs a tested variable of classes.",
        i = if (is.matrix(contrasts)) "Its columns must be named by that variable's classes."
      ))
    }
    terms <- unlist(recursive = FALSE, Map(function(term, split) {
      if (split) build_contrast_comparisons(term, contrasts, length(terms) > 1) else list(term)
    }, terms, splits))
  }
  lapply(terms, select_estimable_columns)
}

#' Build the comparison of one variable
#'
#' @inheritParams set_tested_baseline
#' @param y A variable as from `read_outcome()`.
#' @param label A string.
#' @param others A numeric matrix, or `NULL`.
#' @noRd
build_variable_comparison <- function(design, y, label, others = NULL) {
  has_classes <- is.factor(y) && !is_trend(y)
  design[c("y", "term", "family", "tested", "others", "is_interaction", "classes")] <-
    list(y, label, label, build_outcome_columns(y), others, FALSE, if (has_classes) y)
  design
}

#' Build a comparison for each term of a formula, adjusted for the terms that do not contain it
#'
#' @inheritParams set_tested_baseline
#' @noRd
build_term_comparisons <- function(design) {
  template <- design$terms$template
  variables <- design$terms$variables
  design$terms <- NULL
  lapply(variables, function(y) if (!is.matrix(y)) check_replicated(y, design))
  columns <- build_tested_matrix(template, variables)
  inputs <- lapply(template$variables, function(variable) get_node_inputs(variable$expression))
  Map(function(term, k, label) {
    contains <- vapply(template$terms, function(other) all(other[term > 0] > 0), TRUE)
    is_other <- !contains[attr(columns, "term")]
    others <- columns[, is_other, drop = FALSE]
    # The spline of a variable would absorb any other function of it.
    design$is_smooth <- vapply(template$terms, function(other) {
      sum(other > 0) == 1 && !is.matrix(variables[[which(other > 0)]]) &&
        !all(unlist(inputs[term > 0]) %in% unlist(inputs[other > 0]))
    }, TRUE)[attr(columns, "term")][is_other]
    operands <- variables[term > 0]
    if (length(operands) == 1 && !is.matrix(operands[[1]])) {
      return(build_variable_comparison(design, operands[[1]], label, others))
    }
    design[c("term", "family", "tested", "others", "is_interaction", "is_curve", "along")] <- list(
      label, label, columns[, attr(columns, "term") == k, drop = FALSE], others,
      length(operands) > 1, any(vapply(operands, is.matrix, TRUE)), attr(operands[[1]], "along")
    )
    design
  }, template$terms, seq_along(template$terms), get_term_labels(template))
}

#' Build the columns of all tested terms, with an ordered factor as a trend
#'
#' @inheritParams build_term_matrix
#' @noRd
build_tested_matrix <- function(template, variables) {
  for (j in which(vapply(variables, is_trend, TRUE))) {
    template$variables[[j]]$form$levels <- NULL
    variables[[j]] <- as.double(variables[[j]])
  }
  build_term_matrix(template, variables)
}

#' Build an orthonormal basis of a comparison's covariates
#'
#' @param comparison An element of `build_comparisons()`.
#' @noRd
build_comparison_basis <- function(comparison) {
  others <- comparison$others %||% comparison$tested[, 0, drop = FALSE]
  is_smooth <- seq_len(ncol(others)) %in% which(comparison$is_smooth %||% FALSE)
  covariates <- cbind(get_design_covariates(comparison), others[, is_smooth, drop = FALSE])
  # A covariate has as many independent values as the innermost level at which it varies.
  unit_count <- rep(nrow(covariates), ncol(covariates))
  for (unit in rev(get_nested_units(comparison))) {
    unit_count[!apply(covariates, 2, varies_within, unit)] <- max(unit)
  }
  build_adjustment_basis(
    covariates, unit_count, others[, !is_smooth, drop = FALSE], comparison$tested
  )
}

#' Build the columns that the score test of a comparison uses
#'
#' @inheritParams build_comparison_basis
#' @param basis A matrix from `build_comparison_basis()`.
#' @noRd
build_comparison_directions <- function(comparison, basis) {
  tested <- comparison$tested
  if (!is.null(comparison$y)) {
    return(get_outcome_type(comparison$y)$directions(comparison$y, basis))
  }
  if (comparison$is_interaction) {
    return(add_baseline_direction(tested))
  }
  # A curve's directions are its trend, and then what each of its columns adds.
  along <- comparison$along %||% tested[, 1]
  decomposition <- qr(cbind(1, qr.fitted(qr(cbind(1, tested)), along), tested))
  axes <- qr.Q(decomposition)[, seq_len(decomposition$rank)[-1], drop = FALSE]
  axes * sqrt(nrow(axes)) * if (sum(axes[, 1] * along) < 0) -1 else 1
}

#' Select a comparison's estimable columns; a confounded term is an error
#'
#' @inheritParams build_comparison_basis
#' @noRd
select_estimable_columns <- function(comparison) {
  check_subjects(comparison)
  find_estimable <- function(adjusted) {
    columns <- find_independent_columns(cbind(adjusted, comparison$tested))
    columns <- columns - if (is.null(adjusted)) 0 else ncol(adjusted)
    columns[columns > 0]
  }
  adjusted <- cbind(get_design_covariates(comparison), comparison$others)
  columns <- find_estimable(adjusted)
  if (length(columns) < if (is.null(comparison$y)) 1 else ncol(comparison$tested)) {
    cohorts <- if (!is.null(comparison$cohort)) build_class_indicators(comparison$cohort)
    by_cohort <- !is.null(cohorts) && length(find_estimable(cohorts)) < length(find_estimable(NULL))
    stop_zipgm("confounded", c(
      "The effect of {format_items(comparison$term)} is confounded with that of
       {if (by_cohort) 'the cohorts' else 'the other terms and the covariates'}.",
      i = if (by_cohort) "It must vary within at least one cohort.",
      i = if (!by_cohort) "Remove the term that determines it, or merge classes that never meet."
    ))
  }
  comparison$tested <- comparison$tested[, columns, drop = FALSE]
  units <- get_unit_indices(comparison)
  select_constant <- function(x) x[, colSums(x != x[match(units, units), ]) == 0, drop = FALSE]
  between <- select_constant(cbind(adjusted, comparison$tested))
  if (ncol(select_constant(comparison$tested)) > 0 && qr(cbind(1, between))$rank >= max(units)) {
    stop_zipgm("confounded", c(
      "The effect of {format_items(comparison$term)} is confounded with the differences
       between {if (anyDuplicated(units)) 'subjects' else 'samples'}.",
      i = "There are {max(units)}, which is too few for the terms that are constant within them."
    ))
  }
  comparison
}
