#' Read the covariates
#'
#' @inheritParams read_terms
#' @param covariates `NULL`, or terms for `read_terms()`.
#' @param outcome A numeric matrix: the columns of the outcome, or `NULL`.
#' @return A list: `matrix`, `notes`, a `template` of plain data for new samples and, if the matrix
#'   has estimated parameters such as knots or imputed means, the `inputs` that they come from.
#' @noRd
read_covariates <- function(data, covariates, rows, outcome, cohort) {
  terms <- if (length(covariates) > 0) read_terms(data, covariates, rows, "covariates", cohort)
  if (length(terms$template$terms) == 0) {
    return(list(matrix = matrix(0, length(rows), 0)))
  }
  columns <- build_term_matrix(terms$template, terms$variables)
  means <- if (anyNA(columns)) compute_recorded_means(columns)
  columns <- impute_columns(columns, means)
  retained <- find_independent_columns(columns)
  if (length(retained) >= length(rows) - 1) {
    stop_zipgm("covariates", c(
      "There are {length(retained)} covariate columns for {length(rows)} samples.",
      i = "Is one of {format_items(colnames(columns))} an identifier?
           Subjects belong in {.arg groups}."
    ))
  }
  matrix <- columns[, retained, drop = FALSE]
  if (!is.null(outcome)) {
    check_confounding(terms, matrix, attr(columns, "term")[retained], outcome)
  }
  dropped <- colnames(columns)[setdiff(seq_len(ncol(columns)), retained)]
  notes <- NULL
  if (length(dropped) > 0) {
    notes <- paste0("Dropped constant or redundant covariates: ", format_items(dropped), ".")
    warn_zipgm("covariates", "{notes}", covariates = dropped)
  }
  template <- drop_unused_terms(terms$template, attr(columns, "term"), retained)
  template$imputed <- means[retained]
  is_fitted <- vapply(template$variables, function(x) !identical(x$fitted, x$expression), TRUE)
  list(
    matrix = matrix, notes = c(notes, describe_unrecorded(terms, cohort)),
    template = template, inputs = if (any(is_fitted) || !is.null(means)) terms$inputs
  )
}

#' Remove the terms whose columns were all dropped, so that new data need not have them
#'
#' @inheritParams build_term_matrix
#' @param term,retained Integer vectors: each column's term, and the retained columns.
#' @noRd
drop_unused_terms <- function(template, term, retained) {
  used <- unique(term[retained])
  template$columns <- match(retained, which(term %in% used))
  needed <- Reduce(`+`, template$terms[used], numeric(length(template$variables))) > 0
  template$terms <- lapply(template$terms[used], `[`, needed)
  template$variables <- template$variables[needed]
  used_inputs <- get_node_inputs(list(call = lapply(template$variables, `[[`, "expression")))
  template$inputs[!seq_along(template$inputs) %in% used_inputs] <- list(NULL)
  template
}

#' Find the columns that are neither constant nor combinations of earlier ones
#'
#' @param x A numeric matrix.
#' @noRd
find_independent_columns <- function(x) {
  means <- colMeans(x)
  centred <- x - rep(means, each = nrow(x))
  scale <- colMeans(abs(centred))
  varying <- unname(which(scale > 1e-12 * abs(means) & scale > 1 / size_limits$value))
  if (length(varying) < 2) {
    return(varying)
  }
  decomposition <- qr(centred[, varying] / rep(scale[varying], each = nrow(x)))
  varying[seq_along(varying) %in% decomposition$pivot[seq_len(decomposition$rank)]]
}

#' Refuse covariates that determine the outcome: as a term, inside one, or in combination
#'
#' @param terms A list from `read_terms()`.
#' @param x A numeric matrix of independent columns.
#' @param term An integer vector: each column's term.
#' @inheritParams read_covariates
#' @noRd
check_confounding <- function(terms, x, term, outcome) {
  outcome <- outcome[, find_independent_columns(outcome), drop = FALSE]
  find_aliased <- function(x) {
    independent <- find_independent_columns(cbind(outcome, x)) - ncol(outcome)
    setdiff(find_independent_columns(x), independent)
  }
  # A column that is itself a term is checked with the rest, in `x`.
  is_main <- Reduce(`+`, Filter(function(term) sum(term > 0) == 1, terms$template$terms), 0) > 0
  direct <- unlist(lapply(terms$template$variables[is_main], function(x) x$expression[["input"]]))
  indirect <- Filter(function(j) {
    values <- terms$inputs[[j]]
    if (!is_text(values) && !is.logical(values)) {
      return(length(find_aliased(cbind(as.double(values)))) > 0)
    }
    classes <- factor(values)
    nlevels(classes) %in% 2:size_limits$classes &&
      length(find_aliased(build_class_indicators(classes))) > 0
  }, setdiff(which(!vapply(terms$inputs, anyNA, TRUE)), direct))
  confounded <- unique(c(
    vapply(terms$template$inputs[indirect], `[[`, "", "column"),
    get_term_labels(terms$template)[term[find_aliased(x)]]
  ))
  if (length(confounded) > 0) {
    stop_zipgm("covariates", c(
      "The covariate {format_items(confounded[1])} determines the outcome, alone or with others.",
      i = "Remove every term that contains it from {.arg covariates}.",
      i = "To test an interaction, give {.fn taxon_tests} a formula as {.arg y}."
    ), covariates = confounded)
  }
}

#' Refuse covariates that could not be computed for a new sample
#'
#' @inheritParams build_term_matrix
#' @noRd
check_portable <- function(template) {
  for (variable in Filter(function(variable) !variable$portable, template$variables)) {
    stop_zipgm("covariates", c(
      "{format_variable_name(variable$label)} depends on which other samples there are.",
      i = "A fit must compute it for new samples too. Add it to the sample data as a column."
    ))
  }
}

#' Read the covariates of new samples, in the training columns
#'
#' @param template A template from `read_covariates()`, or `NULL`.
#' @inheritParams read_covariates
#' @noRd
read_new_covariates <- function(template, data, covariates) {
  samples <- rownames(data$counts)
  if (is.null(template) && length(covariates) > 0) {
    stop_zipgm("argument", "This fit has no {.arg covariates}, so new samples cannot have any.")
  }
  if (length(template$terms) == 0) {
    return(matrix(0, length(samples), 0))
  }
  frame <- build_term_frame(data, covariates)
  needed <- unlist(lapply(template$inputs, `[[`, "column"))
  if (is.null(frame)) {
    stop_zipgm("covariates", c(
      "The fit uses the covariates {format_items(needed)}, so new samples need them too.",
      i = "Give them in {.arg covariates}, or as columns of {.arg samples}."
    ))
  }
  if (identical(names(frame), "covariate") && length(needed) == 1) {
    names(frame) <- needed
  }
  inputs <- lapply(template$inputs, function(input) {
    if (!is.null(input)) {
      values <- get_input_values(input["column"], frame, "covariates")
      subject <- format_variable_name(input$column)
      is_recorded <- !(isTRUE(input$is_optional) & is_missing_value(values))
      if (!any(is_recorded)) {
        return(rep(NA, length(samples)))
      }
      map_recorded_rows(is_recorded, function(rows) {
        as_trained_column(select_rows(values, rows), input$form, samples[rows], subject)
      })
    }
  })
  impute_columns(build_covariate_matrix(template, inputs, samples), template$imputed)
}

#' Build the covariates' columns from a template; a term is `NA` where one of its inputs is
#'
#' @inheritParams build_term_matrix
#' @inheritParams fit_variable
#' @noRd
build_covariate_matrix <- function(template, inputs, samples) {
  variables <- lapply(template$variables, compute_variable, inputs, samples)
  build_term_matrix(template, variables)[, template$columns, drop = FALSE]
}
