#' Read the units that samples are nested in, and number them in order of appearance
#'
#' @param columns A list with each level's values for the samples in use, the outermost first.
#' @inheritParams check_complete
#' @param y `NULL`, or the outcome from `read_outcome()`.
#' @return A list: the outermost `groups`, a list of the `inner_groups`, and the `group_names` of
#'   all levels, which are `NULL` unless the columns have names.
#' @noRd
read_groups <- function(columns, samples, y) {
  units <- lapply(unname(columns), function(values) {
    labels <- read_labels(values, samples, "`groups`")
    match(labels, unique(labels))
  })
  if (is.factor(y) && identical(units[[1]], match(y, unique(y)))) {
    stop_not_subjects("are the classes of the outcome, so each class would be one subject")
  }
  for (level in seq_along(units)[-1]) {
    check_nested(units[[level - 1]], units[[level]], names(columns)[level - 1:0])
  }
  list(groups = units[[1]], inner_groups = units[-1], group_names = names(columns))
}

#' Resolve the values of each level of `groups`, as a list that is named if they are columns
#'
#' @param data A `microbiome_data` object.
#' @param groups The user's argument: column names, a data frame, or a value for each sample.
#' @noRd
resolve_group_columns <- function(data, groups) {
  if (is.data.frame(groups) && ncol(groups) > 1) {
    frame <- as_plain_frame(groups)
    groups <- lapply(stats::setNames(seq_along(frame), names(frame)), function(k) frame[k])
  } else if (is.character(groups) && length(groups) < min(nrow(data$counts), 5)) {
    names(groups) <- groups
  } else {
    groups <- list(groups)
  }
  lapply(groups, resolve_sample_values, data = data, arg = "groups")
}

#' Refuse an inner unit that occurs in several outer ones
#'
#' @param outer,inner Integer vectors: each sample's unit at two consecutive levels.
#' @param names A character vector: the names of those levels.
#' @noRd
check_nested <- function(outer, inner, names) {
  if (!varies_within(outer, inner)) {
    return()
  }
  if (!varies_within(inner, outer)) {
    stop_zipgm("groups", c(
      "{.arg groups} must list the outermost unit first, but {.val {names[2]}} contains
       {.val {names[1]}}."
    ))
  }
  stop_zipgm("groups", c(
    "{.val {names[2]}} is not nested in {.val {names[1]}}: one value of it occurs in several.",
    i = "If the two are crossed, keep the one with more units in {.arg groups}, and give the other
         in {.arg covariates} or as {.arg cohort}.",
    i = "If the inner units are only numbered anew in each outer one, make their names unique with
         {.fn paste}."
  ))
}

#' Get the units of each level that has repeated members, the outermost first and numbered from 1
#'
#' @inheritParams get_unit_indices
#' @noRd
get_nested_units <- function(design) {
  units <- lapply(c(list(design$groups), design$inner_groups), function(x) match(x, unique(x)))
  counts <- vapply(units, function(unit) max(unit, 0), 1)
  units[counts > 0 & counts < c(counts[-1], nrow(design$counts))]
}

#' Describe the units of each level, as in "30 units of mouse, nested in 6 units of cage"
#'
#' @inheritParams get_unit_indices
#' @noRd
describe_units <- function(design) {
  counts <- lengths(lapply(c(list(design$groups), design$inner_groups), unique))
  paste(rev(paste(counts, get_unit_nouns(design))), collapse = ", nested in ")
}

#' Get the noun for the units of each level, the outermost first
#'
#' @inheritParams get_unit_indices
#' @param suffix A string: `"s"` for the plural, or `""`.
#' @noRd
get_unit_nouns <- function(design, suffix = "s") {
  names <- design$group_names
  if (is.null(design$groups)) {
    paste0("sample", suffix)
  } else if (is.null(names) || identical(tolower(names), "subject")) {
    paste0(if (is.null(names)) "group" else "subject", suffix)
  } else {
    paste0("unit", suffix, " of ", truncate_names(names, 40))
  }
}

#' Read labels that only identify blocks of samples, as a factor
#'
#' @inheritParams check_complete
#' @noRd
read_labels <- function(values, samples, subject) {
  if (inherits(values, "haven_labelled")) {
    values <- read_labelled(values, subject)
  }
  check_complete(values, samples, subject)
  if (is.double(values)) {
    # factor() alone would merge long numbers.
    distinct <- sort(unique(values))
    values <- factor(match(values, distinct), labels = make.unique(as_text(distinct)))
  }
  as_classes(values, subject)
}

#' Refuse `groups` that cannot be the subjects of a test
#'
#' @inheritParams get_unit_indices
#' @noRd
check_subjects <- function(design) {
  subject_count <- length(unique(design$groups))
  if (subject_count %in% 1:2) {
    stop_not_subjects(paste("has only", c("one value", "two values")[subject_count]))
  }
}

#' Signal that `groups` does not identify subjects
#'
#' @param reason A string that follows the argument's name.
#' @noRd
stop_not_subjects <- function(reason) {
  stop_zipgm("groups", c(
    "{.arg groups} {reason}.",
    i = "It is only for repeated samples: the subject, cage or household of each.",
    i = "The arms of a study are the outcome, or one of the {.arg covariates}."
  ))
}

#' Get each sample's independent unit, numbered from 1: its subject, or else itself
#'
#' @param design A list from `read_design()`.
#' @noRd
get_unit_indices <- function(design) {
  units <- design$groups %||% seq_len(NROW(design$counts %||% design$y))
  match(units, unique(units))
}

#' Read the cohorts of a pooled table
#'
#' @inheritParams check_complete
#' @noRd
read_cohorts <- function(values, samples) {
  cohort <- read_labels(values, samples, "`cohort`")
  if (nlevels(cohort) < 2) {
    stop_zipgm(
      "cohort",
      "{.arg cohort} needs two studies or more, but has only {format_items(levels(cohort))}."
    )
  }
  check_limit(nlevels(cohort), "classes", "cohorts", "Subjects belong in {.arg groups}.")
  factor(cohort, ordered = FALSE)
}

#' Refuse a column of subjects whose names repeat between joined tables
#'
#' Studies often number their subjects from 1, but a subject can also be in two runs.
#'
#' @param design A list from `read_design()`.
#' @param groups The user's argument. User-supplied values are not checked.
#' @noRd
check_subjects_by_table <- function(design, groups) {
  if (rlang::is_string(groups) && varies_within(design$source, design$groups)) {
    stop_zipgm("groups", c(
      "Some names in {.val {groups}} occur in several of the joined tables, so it is not clear
       whether they are the same subjects.",
      i = "If they are different, give {.code groups = paste(x$samples$cohort, x$samples$subject)},
           with your table and column.",
      i = "If they are the same, give the values themselves: {.code groups = x$samples$subject}."
    ))
  }
}

#' Test whether any block of samples, such as a subject's, has more than one value
#'
#' @param x,block Vectors with a value for each sample.
#' @noRd
varies_within <- function(x, block) {
  any(x != x[match(block, block)])
}
