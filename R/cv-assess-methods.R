#' Read an assessment
#'
#' @param x,object,fit A result of [assess_zipgm()], whose page describes the tables.
#' @param ... Must be empty.
#' @param what A string: which table to give.
#' @return `summary()` gives the scores, and `tidy()` any of the tables. `selected_taxa()` gives the
#'   taxa that some fold's model used: those in most folds first, and then the strongest.
#' @seealso [plot.zipgm_assessment()]
#' @examples
#' set.seed(1)
#' assessment <- assess_zipgm(gut_example$counts, gut_example$samples$diet, threads = 2)
#' summary(assessment)
#' tidy(assessment, what = "classes")
#' head(selected_taxa(assessment))
#' @export
print.zipgm_assessment <- function(x, ...) {
  check_no_dots(...)
  x <- migrate_format(x)
  write_lines(describe_assessment(x))
  if (!is.null(x$fold_names)) {
    print_scores(
      paste0("Each ", if (isTRUE(x$by_cohort)) "cohort" else "fold", "'s scores:"),
      x$folds[c("fold", "samples", unique(c(x$measure, x$scores$measure)))]
    )
  }
  if (NROW(x$classes) > 1) {
    print_scores(paste(
      "Each class against the rest. Its sensitivity is the proportion of its samples that are",
      "detected at a threshold that rejects", format_percent(x$specificity), "of the others:"
    ), x$classes)
  }
  invisible(x)
}

#' Print a table of scores under a title
#'
#' @param title A string.
#' @param table A data frame whose first column has names.
#' @noRd
print_scores <- function(title, table) {
  table[[1]] <- truncate_names(table[[1]], 28)
  write_lines(title)
  print_first_rows(table, 30)
}

#' @rdname print.zipgm_assessment
#' @export
summary.zipgm_assessment <- function(object, ...) {
  check_no_dots(...)
  migrate_format(object)$scores
}

#' @rdname print.zipgm_assessment
#' @export
tidy.zipgm_assessment <- function(
  x, ..., what = c("folds", "scores", "classes", "calibration", "transfer")
) {
  check_no_dots(...)
  requirements <- c(
    folds = NA, scores = NA, classes = "an outcome with classes",
    calibration = "an outcome that is not a survival time",
    transfer = "a table with two or more cohorts, and no groups that span them"
  )
  what <- check_choice(what, names(requirements))
  migrate_format(x)[[what]] %||% stop_zipgm("argument", c(
    "This assessment has no {.val {what}} table.",
    i = "It needs {requirements[[what]]}, and an assessment by this version of zipgm."
  ))
}

#' @rdname print.zipgm_assessment
#' @export
selected_taxa.zipgm_assessment <- function(fit, ...) {
  check_no_dots(...)
  fit <- migrate_format(fit)
  taxa <- fit$selection
  taxa <- taxa[order(-(taxa$strength %||% taxa$folds)), ]
  append_taxonomy(sort_nonzero_rows(taxa, taxa$folds), fit$taxonomy)
}
