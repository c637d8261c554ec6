#' Read the outcome: a factor, a `Surv` object, or numbers with more than two values
#'
#' @inheritParams check_complete
#' @param baseline `NULL`, or the class to put first.
#' @return A list: `y`, and the `template` by which new outcomes are read.
#' @noRd
read_outcome <- function(values, samples, baseline = NULL) {
  if (is_survival(values)) {
    y <- read_survival(values, samples)
    return(list(y = set_baseline(y, baseline), template = list(survival = TRUE)))
  }
  column <- read_column(values, samples, "The outcome")
  y <- set_baseline(as_tested_variable(column, samples, "The outcome"), baseline)
  template <- list(levels = levels(y), ordered = is.ordered(y), form = get_column_form(column))
  list(y = y, template = template)
}

#' Convert a column to a variable to test or predict: a factor, or numbers with more than two values
#'
#' @param column A vector from `read_column()`.
#' @inheritParams check_complete
#' @noRd
as_tested_variable <- function(column, samples, subject) {
  y <- as_variable(column, samples, subject)
  distinct <- unique(y)
  if (length(distinct) < 2) {
    stop_zipgm(
      "outcome", "{subject} must vary, but it is {format_items(distinct)} in every sample."
    )
  }
  if (is.character(column) && nlevels(y) > 2 && !anyNA(as_numbers(levels(y)))) {
    stop_zipgm("outcome", c(
      "{subject} has numbers stored as text: {format_items(levels(y))}.",
      i = "Convert it with {.fn as.numeric} for a trend, or with {.fn factor} for classes."
    ))
  }
  if (length(distinct) == 2 && !is.factor(y)) {
    y <- factor(y, sort(distinct), make.unique(as.character(column[match(sort(distinct), y)])))
  }
  check_limit(nlevels(y), "classes", "classes in the outcome", "Merge the rare classes.")
  if (nlevels(y) == length(y)) {
    stop_zipgm("outcome", c(
      "{subject} has a different label for every sample: {format_items(y)}.",
      i = "Is it a column of identifiers?"
    ))
  }
  y
}

#' Put the class that effects are measured from first
#'
#' @param y A variable.
#' @inheritParams read_outcome
#' @noRd
set_baseline <- function(y, baseline) {
  if (is.null(baseline)) {
    return(y)
  }
  if (!is.factor(y) || is_trend(y)) {
    stop_zipgm("argument", "{.arg baseline} needs an outcome of classes that have no order.")
  }
  is_label <- is.atomic(baseline) && length(baseline) == 1
  index <- if (is_label) match_labels(as.character(baseline), levels(y)) else NA
  if (is.na(index)) {
    stop_zipgm(
      "argument", "{.arg baseline} must be one of the classes: {format_items(levels(y), 15)}."
    )
  }
  factor(y, union(levels(y)[index], levels(y)), ordered = FALSE)
}

#' Refuse an outcome that has too few independent units in its classes
#'
#' @inheritParams get_outcome_type
#' @param design A list from `read_design()` for the same samples.
#' @noRd
check_replicated <- function(y, design) {
  units <- get_unit_indices(design)
  unit <- get_unit_nouns(design, "")[1]
  unit_plural <- get_unit_nouns(design)[1]
  if (is_survival(y) && length(unique(units[y[, "status"] == 1])) < 2) {
    stop_zipgm("outcome", c(
      "The survival outcome has {sum(y[, 'status'])} event{?s}, in fewer than two {unit_plural}.",
      i = "Check that the second argument of {.fn Surv} is 1 or {.code TRUE} for an event."
    ))
  }
  if (!is.factor(y)) {
    return(invisible())
  }
  unit_counts <- tabulate(y[!duplicated(as.integer(y) + nlevels(y) * units)], nlevels(y))
  singletons <- levels(y)[unit_counts == 1]
  if (nlevels(y) - length(singletons) < 2) {
    stop_zipgm("outcome", c(
      "The class {format_items(singletons[1])} has one {unit}.",
      i = "A comparison needs two classes with at least two {unit_plural} each."
    ), labels = singletons)
  }
  if (length(singletons) > 0) {
    warn_zipgm("lone_class", c(
      "Some classes of the outcome have one {unit}: {format_items(singletons)}.",
      i = "If a label is mistyped, correct it. Otherwise consider merging the class with another."
    ), labels = singletons)
  }
}

#' Read new outcomes as the training outcome was read
#'
#' @param template A design's `template`.
#' @inheritParams check_complete
#' @noRd
read_new_outcome <- function(template, values, samples) {
  if (isTRUE(template$survival) != is_survival(values)) {
    stop_zipgm(
      "outcome", "The outcome must be a {.cls Surv} object if, and only if, it was in training."
    )
  }
  if (is_survival(values)) {
    return(read_survival(values, samples))
  }
  values <- as_trained_column(values, template[["form"]], samples, "The outcome")
  y <- as_trained_variable(values, template$levels, samples, "The outcome")
  if (template$ordered) factor(y, template$levels, ordered = TRUE) else y
}
