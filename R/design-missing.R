# Missing values of design variables. A covariate that a cohort did not record at all is constant
# there, so the cohort's intercept absorbs whatever value is imputed: the covariate is adjusted for
# in the other cohorts only. Any other missing value is an error, or excludes its sample.

#' Read `na.action`
#'
#' @param action The user's argument.
#' @return A flag: whether samples with a missing design variable are to be excluded.
#' @noRd
read_na_action <- function(action) {
  is_action <- function(name) {
    identical(action, name) || identical(action, getExportedValue("stats", name))
  }
  if (!is.null(action) && !is_action("na.fail") && !is_action("na.omit")) {
    stop_zipgm("argument", "{.arg na.action} must be {.code na.fail} or {.code na.omit}.")
  }
  is_action("na.omit")
}

#' Test which values of a column are missing, however its file encoded that
#'
#' @param values An atomic vector or a `Surv` object.
#' @noRd
is_missing_value <- function(values) {
  if (inherits(values, "haven_labelled")) {
    values <- decode_missing_codes(values)
  }
  if (!is_text(values)) {
    return(unname(is.na(values)))
  }
  text <- as_text(values)
  labels <- unique(text)
  text %in% labels[is_missing_label(labels, is.factor(values))]
}

#' Test which samples are in a cohort that has no value of a covariate, while another cohort has
#'
#' @param is_missing A logical vector with an element for each sample.
#' @param cohort `NULL`, or a vector of each sample's cohort.
#' @noRd
is_unrecorded <- function(is_missing, cohort) {
  is_missing & !is.null(cohort) & !all(is_missing) &
    !(cohort %||% is_missing) %in% cohort[!is_missing]
}

#' Exclude the samples that have a missing design variable, with a warning
#'
#' @inheritParams read_terms
#' @param arguments A named list of the arguments of `read_design()` that describe samples.
#' @return A list: the retained `rows`, the `omitted_rows`, and `notes` on those.
#' @noRd
omit_incomplete_rows <- function(data, rows, arguments) {
  find_missing <- function(columns) lapply(columns, function(x) is_missing_value(x)[rows])
  any_missing <- function(flags) Reduce(`|`, flags, logical(length(rows)))
  missing <- find_missing(list_design_columns(data, arguments))
  is_complete <- !any_missing(missing)
  if (length(arguments$covariates) > 0) {
    cohort <- resolve_sample_values(data, arguments$cohort, "cohort") %||% data$source
    columns <- read_term_columns(data, arguments$covariates, "covariates")$columns
    missing <- c(missing, lapply(find_missing(columns), function(is_missing) {
      is_exempt <- is_unrecorded(is_missing[is_complete], unclass(cohort)[rows][is_complete])
      is_missing & replace(is_complete, is_complete, !is_exempt)
    }))
  }
  is_omitted <- any_missing(missing)
  if (!any(is_omitted)) {
    return(list(rows = rows))
  }
  samples <- rownames(data$counts)[rows[is_omitted]]
  variables <- format_items(unique(names(Filter(any, missing))))
  if (sum(!is_omitted) < 3) {
    stop_zipgm("missing", c(
      "At least 3 complete samples are needed, but the table has {sum(!is_omitted)}.",
      x = "Values are missing in {variables}."
    ), samples = samples)
  }
  note <- paste0(
    "Excluded ", length(samples), " sample", if (length(samples) > 1) "s",
    " with a missing value of ", variables, ": ", format_items(samples), "."
  )
  warn_zipgm("incomplete_samples", "{note}", samples = samples)
  list(rows = rows[!is_omitted], omitted_rows = rows[is_omitted], notes = note)
}

#' List the design's columns other than the covariates, named by their column or their argument
#'
#' @inheritParams omit_incomplete_rows
#' @noRd
list_design_columns <- function(data, arguments) {
  if (identical(arguments$depth, "adjust") || identical(arguments$depth, "ignore")) {
    arguments$depth <- NULL
  }
  vectors <- arguments[!names(arguments) %in% c("terms", "groups", "covariates")]
  vectors <- Filter(Negate(is.null), vectors)
  columns <- Map(resolve_sample_values, list(data), vectors, names(vectors))
  is_named <- vapply(vectors, rlang::is_string, TRUE)
  names(columns) <- replace(names(vectors), is_named, unlist(vectors[is_named]))
  groups <- if (!is.null(arguments$groups)) resolve_group_columns(data, arguments$groups)
  c(
    columns, if (!is.null(arguments$terms)) read_term_columns(data, arguments$terms, "y")$columns,
    if (is.null(names(groups))) c(groups = groups) else groups
  )
}

#' Apply a function to the recorded samples, and give the others `NA`
#'
#' @param is_recorded A logical vector with an element for each sample.
#' @param compute A function from the indices of samples to a vector or a matrix of their values.
#' @noRd
map_recorded_rows <- function(is_recorded, compute) {
  rows <- which(is_recorded)
  select_rows(compute(rows), match(seq_along(is_recorded), rows))
}

#' Index a vector, or the rows of a matrix
#'
#' @param values A vector or a matrix.
#' @param index An integer vector, which may contain `NA`.
#' @noRd
select_rows <- function(values, index) {
  if (identical(index, seq_len(NROW(values)))) {
    return(values)
  }
  if (length(dim(values)) == 2) {
    return(values[index, , drop = FALSE])
  }
  `attr<-`(values[index], "codes", attr(values, "codes"))
}

#' Test which samples have all the inputs of a variable
#'
#' @inheritParams fit_variable
#' @noRd
has_inputs <- function(variable, inputs, samples) {
  is_present <- lapply(inputs[get_node_inputs(variable$expression)], Negate(is.na))
  Reduce(`&`, is_present, rep(TRUE, length(samples)))
}

#' Replace the missing entries of each column with one value
#'
#' @param x A numeric matrix.
#' @param values A numeric vector with an element for each column, or `NULL` if `x` is complete.
#' @noRd
impute_columns <- function(x, values) {
  if (anyNA(x)) replace(x, is.na(x), values[col(x)[is.na(x)]]) else x
}

#' Compute each column's mean over its recorded entries, or 0 if it has none
#'
#' @inheritParams impute_columns
#' @noRd
compute_recorded_means <- function(x) {
  unname(colSums(x, na.rm = TRUE) / pmax(colSums(!is.na(x)), 1))
}

#' Describe where the covariates that some cohorts did not record are adjusted for
#'
#' @param terms A list from `read_terms()`.
#' @param cohort A factor, or `NULL`.
#' @noRd
describe_unrecorded <- function(terms, cohort) {
  is_incomplete <- vapply(terms$inputs, anyNA, TRUE)
  columns <- vapply(terms$template$inputs[is_incomplete], `[[`, "", "column")
  unrecorded <- lapply(terms$inputs[is_incomplete], function(x) levels(factor(cohort[is.na(x)])))
  vapply(unique(unrecorded), function(cohorts) {
    paste0(
      "Adjusted for ", format_items(columns[vapply(unrecorded, identical, TRUE, cohorts)]), " in ",
      nlevels(cohort) - length(cohorts), " of ", nlevels(cohort), " cohorts; not recorded in ",
      format_items(cohorts), "."
    )
  }, "")
}
