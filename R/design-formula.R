# A formula's expressions as plain data, so that a saved result has no code or environment of the
# caller's. A node is one of list(input =), a column's index; list(value =), a constant;
# list(name =), a symbol; and list(call =), the nodes of a call.

#' Parse a one-sided formula into its columns, variables and terms
#'
#' @param formula A formula.
#' @param frame A data frame: the sample data, or `NULL`.
#' @param arg A string: the argument's name.
#' @return A list. Each of `inputs` names a `column`. Each of `variables` has a `label` and an
#'   `expression`. Each of `terms` has a code for each variable: 0 if absent, 1 for contrasts and 2
#'   for all its levels.
#' @noRd
parse_formula_terms <- function(formula, frame, arg) {
  terms <- if (length(formula) == 2) {
    tryCatch(stats::terms(formula, allowDotAsName = TRUE), error = function(error) NULL)
  }
  if (is.null(terms)) {
    stop_zipgm(
      "argument", "{.arg {arg}} must be a one-sided formula, such as {.code ~ age + site}."
    )
  }
  formula_env <- environment(formula) %||% baseenv()
  columns <- character()
  as_node <- function(x, is_nested = TRUE) {
    if (is.call(x)) {
      callee <- build_function_node(x[[1]], formula_env, arg)
      return(list(call = c(list(callee), lapply(as.list(x)[-1], as_node))))
    }
    if (!is.symbol(x)) {
      return(list(value = x))
    }
    name <- as.character(x)
    constant <- if (is_nested && nzchar(name) && !name %in% names(frame)) get0(name, formula_env)
    # A value for each sample could be in any order, so it must come from the sample data.
    if (is.atomic(constant) && length(constant) %in% seq_len(NROW(frame) - 1)) {
      return(list(value = constant))
    }
    columns <<- union(columns, name)
    list(input = match(name, columns))
  }
  variables <- lapply(as.list(attr(terms, "variables"))[-1], function(x) {
    list(label = deparse1(x, backtick = FALSE), expression = as_node(x, is_nested = FALSE))
  })
  codes <- attr(terms, "factors")
  list(
    inputs = lapply(columns, function(column) list(column = column)), variables = variables,
    terms = lapply(seq_along(attr(terms, "term.labels")), function(term) unname(codes[, term]))
  )
}

#' Build the node of a function, which must belong to a package so that a saved result can find it
#'
#' @param head A symbol or call: the function position of a call in the formula.
#' @param formula_env The formula's environment.
#' @inheritParams parse_formula_terms
#' @noRd
build_function_node <- function(head, formula_env, arg) {
  if (rlang::is_call(head, "::")) {
    return(as_expression_node(head))
  }
  name <- deparse1(head, backtick = FALSE)
  is_reserved <- name %in% c("|", "||", "offset", "function", "$")
  definition <- if (!is_reserved) get0(name, formula_env, "function")
  namespace <- if (!is.null(definition)) environment(definition) %||% .BaseNamespaceEnv
  if (!isNamespace(namespace) || !identical(get0(name, namespace), definition)) {
    stop_zipgm("argument", c(
      "The formula in {.arg {arg}} cannot use {format_items(name)}.",
      i = if (name %in% c("|", "||")) {
        "There are no random effects in a formula. Give the subjects in {.arg groups}."
      } else {
        "It may use columns of the sample data, and functions of the packages that are attached."
      },
      i = "Add anything else to the sample data as a column."
    ))
  }
  package <- environmentName(namespace)
  as_expression_node(if (package == "base") head else call("::", as.name(package), head))
}

#' Convert an expression to a node
#'
#' @param x An expression, in which the symbol `.1` denotes the first input.
#' @noRd
as_expression_node <- function(x) {
  if (is.call(x)) {
    list(call = lapply(as.list(x), as_expression_node))
  } else if (!is.symbol(x)) {
    list(value = x)
  } else if (grepl("^[.][0-9]+$", x)) {
    list(input = as.integer(substring(x, 2)))
  } else {
    list(name = as.character(x))
  }
}

#' Build the expression that a node represents
#'
#' @param node A list.
#' @noRd
build_node_expression <- function(node) {
  switch(names(node),
    call = as.call(lapply(node$call, build_node_expression)),
    input = as.name(paste0(".", node$input)),
    name = as.name(node$name),
    value = node$value
  )
}

#' Get the indices of the inputs that a node reads
#'
#' @inheritParams build_node_expression
#' @noRd
get_node_inputs <- function(node) {
  unique(c(node[["input"]], unlist(lapply(node[["call"]], get_node_inputs))))
}

#' Compute one variable through `model.frame()`
#'
#' @inheritParams build_node_expression
#' @param inputs A list of columns, which may have `NULL` for those that the node does not read.
#' @param label A string: the variable as the user wrote it.
#' @return A list: the `values`, and the `node` with its estimated parameters, such as knots.
#' @noRd
evaluate_node <- function(node, inputs, label) {
  if (!is.null(node[["input"]])) {
    return(list(values = inputs[[node$input]], node = node))
  }
  names(inputs) <- paste0(".", seq_along(inputs))
  row_count <- max(lengths(inputs), 0)
  frame <- tryCatch(
    # Values outside a function's domain become NaN, and are reported later by sample.
    suppressWarnings({
      expression <- substitute_summaries(build_node_expression(node), inputs, row_count)
      formula <- stats::as.formula(call("~", expression), baseenv())
      stats::model.frame(formula, inputs, na.action = stats::na.pass)
    }),
    error = identity
  )
  if (!is.data.frame(frame) || nrow(frame) != row_count || length(frame) != 1) {
    reason <- if (is.data.frame(frame)) "It has no value for each sample." else frame$message
    stop_zipgm("argument", c("{format_items(label)} cannot be computed.", x = "{reason}"))
  }
  fitted_call <- attr(attr(frame, "terms"), "predvars")[[2]]
  list(values = frame[[1]], node = as_expression_node(fitted_call))
}

#' Replace each summary, such as `mean(age)`, with its value
#'
#' New samples would otherwise be centred at their own mean.
#'
#' @param expression A call.
#' @inheritParams evaluate_node
#' @param row_count The number of samples.
#' @noRd
substitute_summaries <- function(expression, inputs, row_count) {
  for (k in which(vapply(expression, is.call, TRUE))) {
    argument <- expression[[k]]
    if (any(all.vars(argument) %in% names(inputs))) {
      value <- eval(argument, inputs, baseenv())
      is_summary <- is.atomic(value) && NROW(value) != row_count
      expression[[k]] <-
        if (is_summary) value else substitute_summaries(argument, inputs, row_count)
    }
  }
  expression
}
