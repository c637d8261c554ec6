# The rows of tests of taxa, with the labels that printouts, plots and the report give them.

display_columns <- c(
  "label", "direction", "is_significant", "is_conditional", "comparison", "positive", "negative",
  "panel"
)

#' The rows of some tests, with the columns from which every display is built
#'
#' @param tests A `zipgm_tests` object in the current format.
#' @inheritParams print.zipgm_tests
#' @param width A number: the maximum length of a class's name.
#' @return A data frame that also has each taxon's `label`; its `direction`, 1 or -1; the flags
#'   `is_significant` and `is_conditional`; the columns of `label_comparisons()`; and its `panel`,
#'   which is a factor of the comparisons that were tested.
#' @noRd
build_display_table <- function(tests, fdr, width = 40) {
  table <- tidy(tests)
  table$label <- build_taxon_labels(table$taxon, get_taxonomy_columns(table))
  # `effect_size` has this sign, and results of format 2 have only the statistic.
  table$direction <- ifelse(table$statistic < 0, -1, 1)
  table$is_significant <- (table$q_value <= fdr) %in% TRUE
  table$is_conditional <- (table$q_conditional <= fdr) %in% TRUE
  labels <- label_comparisons(table, attr(tests, "design"), width)
  table[names(labels)] <- labels
  rows <- order(match(table$term, table$term), table$level)
  rows <- rows[!is.na(table$p_marginal[rows])]
  table$panel <- factor(table$comparison, unique(table$comparison[rows]))
  table
}

#' The columns of a table of tests that contain the taxonomy
#'
#' @param table A data frame of tests.
#' @noRd
get_taxonomy_columns <- function(table) {
  strip_attributes(table)[setdiff(names(table), taxon_columns)]
}

#' Split a table of tests by term, in the order of the terms
#'
#' @inheritParams get_taxonomy_columns
#' @noRd
split_by_term <- function(table) {
  split(table, factor(table$term, unique(table$term)))
}

#' Whether each row's estimate is a bound, because one class lacks the taxon
#'
#' @inheritParams get_taxonomy_columns
#' @noRd
is_bound <- function(table) {
  is.infinite(table$conf_low) | is.infinite(table$conf_high)
}

#' Name what each row's effect compares, and what each sign means
#'
#' @inheritParams get_taxonomy_columns
#' @param design The fields of a design that the tests store, or `NULL`.
#' @inheritParams build_display_table
#' @return A data frame of strings: `comparison`, `positive` and `negative`.
#' @noRd
label_comparisons <- function(table, design, width) {
  labels <- data.frame(comparison = table$term, positive = table$term, negative = table$term)
  for (rows in split(seq_len(nrow(table)), table$term)) {
    labels[rows, ] <- label_term(table[rows, ], design, width)
  }
  # Two variables may have the same classes, such as yes and no.
  first_term <- table$term[match(labels$comparison, labels$comparison)]
  is_shared <- labels$comparison %in% labels$comparison[table$term != first_term]
  labels$comparison[is_shared] <- paste0(table$term, ": ", labels$comparison)[is_shared]
  labels
}

#' As `label_comparisons()`, for the rows of one term
#'
#' @param term A data frame: those rows.
#' @inheritParams label_comparisons
#' @noRd
label_term <- function(term, design, width) {
  name <- format_outcome_label(term$term[1])
  index <- match(term$term[1], get_tested_names(design))
  y <- if (!is.na(index)) get_tested_variables(design)[[index]]
  label_trend <- function(unit, along = name) {
    list(
      paste("per", unit, "of", name), paste("increasing with", along),
      paste("decreasing with", along)
    )
  }
  if (any(!is.na(term$baseline))) {
    classes <- matrix(truncate_names(c(term$level, term$baseline), width), ncol = 2)
    list(
      paste(classes[, 1], "against", classes[, 2]),
      paste("higher in", classes[, 1], "than in", classes[, 2]),
      paste("higher in", classes[, 2], "than in", classes[, 1])
    )
  } else if (is_survival(y)) {
    list("per SD of rank", "with a higher hazard", "with a lower hazard")
  } else if (is_trend(y)) {
    endpoints <- truncate_names(levels(y)[c(1, nlevels(y))], width)
    label_trend("step", paste0(name, " (", endpoints[1], " to ", endpoints[2], ")"))
  } else if (is.numeric(y) && NCOL(y) == 1) {
    label_trend(
      get_variable_unit(design$terms$template$variables[[index]]$form %||% design$template$form)
    )
  } else {
    column <- strip_variable_names(term$level, design)
    list(
      ifelse(is.na(column), name, paste("interaction", column)),
      "with a positive effect", "with a negative effect"
    )
  }
}

#' Name an interaction's columns by their classes, so that `"dietketo:age"` becomes `"keto:age"`
#'
#' @param columns A character vector.
#' @inheritParams label_comparisons
#' @noRd
strip_variable_names <- function(columns, design) {
  names <- get_tested_names(design)[vapply(get_tested_variables(design), is.factor, TRUE)]
  labels <- paste0(":", columns)
  for (name in names[order(-nchar(names))]) {
    # The tab keeps a class from being taken for another variable's name.
    labels <- gsub(paste0(":", name), ":\t", labels, fixed = TRUE)
  }
  replace(substring(gsub(":\t", ":", labels, fixed = TRUE), 2), is.na(columns), NA)
}

#' The unit of a numeric variable: that of a date or a duration, and otherwise `"unit"`
#'
#' @param form `NULL`, or a list from `get_column_form()`.
#' @noRd
get_variable_unit <- function(form) {
  switch(
    form$type %||% "number", date = , time = "day", duration = sub("s$", "", form$units), "unit"
  )
}

#' The name of the scale of `estimate`
#'
#' @param tests A `zipgm_tests` object.
#' @param hazard_name A string. Axes show log hazard ratios, and `format_estimates()` hazard ratios.
#' @noRd
get_estimate_name <- function(tests, hazard_name = "log hazard ratio") {
  switch(attr(tests, "scale"), fold = "log2 fold change", difference = "Difference", hazard_name)
}
