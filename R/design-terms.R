#' Read terms as a model matrix without an intercept
#'
#' @param data A `microbiome_data` object.
#' @param terms A one-sided formula, column names, or a vector, matrix or data frame.
#' @param rows An integer vector: the samples in use.
#' @param arg A string: the argument's name.
#' @param cohort `NULL`, or a factor for those samples. An input that some cohorts did not record is
#'   then `NA` in them, and is marked `is_optional`.
#' @return A list: the `inputs` (the columns that were read), the `variables` computed from them,
#'   and a `template` of plain data from which `build_term_matrix()` makes the matrix.
#' @noRd
read_terms <- function(data, terms, rows, arg, cohort = NULL) {
  parsed <- read_term_columns(data, terms, arg)
  template <- parsed$template
  samples <- rownames(data$counts)[rows]
  inputs <- unname(Map(function(values, column) {
    map_recorded_rows(!is_unrecorded(is_missing_value(values)[rows], cohort), function(index) {
      read_column(unname(values[rows[index]]), samples[index], format_variable_name(column))
    })
  }, parsed$columns, names(parsed$columns)))
  template$inputs <- Map(function(input, values) {
    c(input, form = list(get_column_form(values)), is_optional = if (anyNA(values)) TRUE)
  }, template$inputs, inputs)
  fitted <- lapply(template$variables, fit_variable, inputs, samples)
  template$variables <- lapply(fitted, `[[`, "variable")
  widths <- lengths(lapply(template$variables, get_variable_column_names, 2))
  check_limit(
    sum(vapply(template$terms, function(term) prod(widths[term > 0]), 1)),
    "covariates", "covariate columns", "Is one an identifier? Subjects belong in {.arg groups}."
  )
  list(inputs = inputs, variables = lapply(fitted, `[[`, "values"), template = template)
}

#' Parse terms into a `template`, and get the `columns` of its inputs for all samples
#'
#' @inheritParams read_terms
#' @noRd
read_term_columns <- function(data, terms, arg) {
  frame <- build_term_frame(data, terms)
  template <- if (inherits(terms, "formula")) {
    parse_formula_terms(terms, frame, arg)
  } else {
    build_column_terms(if (is_sample_data_reference(terms, data)) terms, frame)
  }
  columns <- lapply(template$inputs, get_input_values, frame, arg)
  names(columns) <- vapply(template$inputs, `[[`, "", "column")
  list(template = template, columns = columns)
}

#' Format a variable's name as the subject of a sentence
#'
#' @param label A string.
#' @noRd
format_variable_name <- function(label) {
  paste("The variable", format_items(label))
}

#' Test whether terms refer to the sample data, rather than being values
#'
#' @inheritParams read_terms
#' @noRd
is_sample_data_reference <- function(terms, data) {
  inherits(terms, "formula") || is_column_reference(terms, data$samples) ||
    is.character(terms) && is.null(dim(terms)) && length(terms) != nrow(data$counts)
}

#' Build the data frame of the terms' columns, in the order of the samples
#'
#' @inheritParams read_terms
#' @noRd
build_term_frame <- function(data, terms) {
  if (is.null(terms) || is_sample_data_reference(terms, data)) {
    return(data$samples)
  }
  if (length(dim(terms)) == 2) {
    frame <- as_plain_frame(terms)
    frame <- frame[match_sample_order(data, frame, "covariates"), , drop = FALSE]
  } else {
    columns <- if (rlang::is_bare_list(terms)) terms else list(covariate = terms)
    columns <- lapply(columns, resolve_sample_values, data = data, arg = "covariates")
    frame <- as_plain_frame(list2DF(columns))
  }
  names(frame)[names(frame) == ""] <- paste0("V", which(names(frame) == ""))
  frame
}

#' Build a template as `parse_formula_terms()` does, with one term for each column
#'
#' @param columns A character vector, or `NULL` for all the columns of `frame`, by position.
#' @param frame A data frame from `build_term_frame()`.
#' @noRd
build_column_terms <- function(columns, frame) {
  labels <- unname(columns %||% names(frame))
  indices <- seq_along(labels)
  positions <- if (is.null(columns)) indices
  list(
    inputs = lapply(indices, function(j) list(column = labels[j], position = positions[j])),
    variables = lapply(indices, function(j) list(label = labels[j], expression = list(input = j))),
    terms = lapply(indices, function(j) as.integer(indices == j))
  )
}

#' Get the column that an input denotes
#'
#' @param input An element of a template's `inputs`.
#' @inheritParams build_column_terms
#' @inheritParams read_terms
#' @noRd
get_input_values <- function(input, frame, arg) {
  values <- frame[[input$position %||% find_column(input$column, names(frame), arg)]]
  if (!is_plain_vector(values)) {
    stop_zipgm("argument", "{format_variable_name(input$column)} must be numbers or labels.")
  }
  values
}

#' Compute a variable on the training samples, and record how to compute it on others
#'
#' @param variable An element of a template's `variables`.
#' @param inputs A list of columns.
#' @param samples A character vector: the samples' names.
#' @return A list: the `values`, and the `variable` with its `form`, its expression with estimated
#'   parameters (`fitted`), and whether that is `portable` to other samples.
#' @noRd
fit_variable <- function(variable, inputs, samples) {
  rows <- which(has_inputs(variable, inputs, samples))
  index <- match(seq_along(samples), rows)
  inputs <- lapply(inputs, select_rows, rows)
  samples <- samples[rows]
  computed <- evaluate_node(variable$expression, inputs, variable$label)
  if (inherits(computed$values, "Surv")) {
    stop_zipgm("outcome", c(
      "Survival times cannot be a term of a formula, as {.val {variable$label}} is.",
      i = "Give the {.cls Surv} object itself as {.arg y}, and other terms as {.arg covariates}."
    ))
  }
  values <- as_variable(computed$values, samples, format_variable_name(variable$label))
  variable$fitted <- computed$node
  variable$form <- get_column_form(if (is.factor(values)) values else computed$values)
  if (NCOL(computed$values) > 1) {
    variable$form$columns <- colnames(computed$values) %||% seq_len(ncol(computed$values))
    dim(values) <- dim(computed$values)
  }
  # A value that depends on the other samples, such as a rank, is undefined for a new sample.
  is_reproduced <- function(row) {
    recomputed <- compute_variable(variable, lapply(inputs, `[`, row), samples[row])
    isTRUE(all.equal(as.double(recomputed), as.double(as.matrix(unclass(values))[row, ])))
  }
  variable$portable <- is.null(computed$node[["call"]]) || tryCatch(
    all(vapply(unique(round(seq(1, length(samples), length.out = 5))), is_reproduced, TRUE)),
    zipgm_error = function(error) FALSE
  )
  list(values = select_rows(values, index), variable = variable)
}

#' Compute a variable as it was computed in training; it is `NA` where an input is
#'
#' @inheritParams fit_variable
#' @noRd
compute_variable <- function(variable, inputs, samples) {
  form <- variable$form
  map_recorded_rows(has_inputs(variable, inputs, samples), function(rows) {
    values <- if (length(rows) > 0) {
      evaluate_node(variable$fitted, lapply(inputs, select_rows, rows), variable$label)$values
    } else {
      matrix(0, 0, max(length(form$columns), 1))
    }
    subject <- format_variable_name(variable$label)
    result <- as_trained_variable(values, form$levels, samples[rows], subject)
    if (NCOL(values) > 1) matrix(result, ncol = ncol(values)) else result
  })
}

#' Get the names of a variable's columns in a term
#'
#' @inheritParams fit_variable
#' @param code 1 for contrasts with the first class, or 2 for every class.
#' @noRd
get_variable_column_names <- function(variable, code) {
  levels <- variable$form$levels
  suffixes <- if (length(levels) > 1) utils::tail(levels, length(levels) - (code == 1))
  paste0(variable$label, suffixes %||% variable$form$columns)
}

#' Expand variables into the columns of their terms, through `model.matrix()`
#'
#' Names and labels never enter the formula, so they stay text.
#'
#' @param template A template from `read_terms()`.
#' @param variables A list of factors, numeric vectors and matrices.
#' @return A matrix, whose attribute `term` gives each column's term.
#' @noRd
build_term_matrix <- function(template, variables) {
  names <- paste0("v", seq_along(variables))
  variables <- lapply(variables, function(x) if (nlevels(x) == 1) as.double(x) else x)
  labels <- vapply(template$terms, function(term) paste(names[term > 0], collapse = ":"), "")
  # Naming all variables first fixes their order, whichever terms remain.
  all_variables <- paste0("(", paste(names, collapse = " + "), ")")
  formula <- stats::reformulate(c(paste(all_variables, "-", all_variables), labels))
  terms <- stats::terms(formula, keep.order = TRUE)
  attr(terms, "factors")[] <- unlist(template$terms)
  frame <- stats::model.frame(terms, stats::setNames(variables, names), na.action = stats::na.pass)
  contrasts <- lapply(Filter(is.factor, frame), function(x) "contr.treatment")
  x <- stats::model.matrix(terms, frame, if (length(contrasts) > 0) contrasts)
  columns <- lapply(template$terms, function(term) {
    factor_names <- Map(get_variable_column_names, template$variables[term > 0], term[term > 0])
    Reduce(function(a, b) c(outer(a, b, paste, sep = ":")), factor_names)
  })
  structure(
    matrix(x[, -1], nrow(x), dimnames = list(NULL, unlist(columns))), term = attr(x, "assign")[-1]
  )
}

#' Get the terms as the user wrote them
#'
#' @inheritParams build_term_matrix
#' @noRd
get_term_labels <- function(template) {
  labels <- vapply(template$variables, `[[`, "", "label")
  vapply(template$terms, function(term) paste(labels[term > 0], collapse = ":"), "")
}

#' Describe each variable with its type, and then list the interactions
#'
#' @inheritParams build_term_matrix
#' @noRd
describe_terms <- function(template) {
  descriptions <- vapply(template$variables, function(variable) {
    paste0(variable$label, " (", describe_form(variable$form), ")")
  }, "")
  is_interaction <- vapply(template$terms, function(term) sum(term > 0) > 1, TRUE)
  c(descriptions, get_term_labels(template)[is_interaction])
}
