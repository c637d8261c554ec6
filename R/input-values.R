#' Convert every column of a data frame to numbers; other text is an error
#'
#' @param frame A plain data frame.
#' @param ids A character vector or `NULL`: the row names.
#' @noRd
as_numeric_matrix <- function(frame, ids) {
  columns <- unname(unclass(frame))
  needs_conversion <- vapply(columns, is.object, NA) | !vapply(columns, is.numeric, NA) |
    lengths(columns) != nrow(frame)
  nested <- names(frame)[needs_conversion][!vapply(columns[needs_conversion], is_plain_vector, NA)]
  if (length(nested) > 0) {
    stop_zipgm("table", "The column {format_items(nested)} contains a list or a table.")
  }
  columns[needs_conversion] <- lapply(columns[needs_conversion], as_numbers)
  values <- unlist(columns, use.names = FALSE) %||% numeric()
  attributes(values) <- list(dim = dim(frame), dimnames = list(ids, names(frame)))
  is_text_entry <- if (anyNA(values)) is.na(values) & !unlist(lapply(frame, is_blank), FALSE, FALSE)
  if (any(is_text_entry)) {
    index <- which(is_text_entry, arr.ind = TRUE)
    example <- as_text(frame[[index[1, 2]]][index[1, 1]])
    columns <- names(frame)[unique(index[, 2])]
    stop_zipgm("text", c(
      "The table has text in place of abundances, in {format_items(columns)}.",
      x = "Row {format_items(ids[index[1, 1]] %||% index[1, 1])} contains {format_items(example)}.",
      i = if (grepl("^[-\\h,.'%]*[0-9][-0-9\\h,.'%]*$", example, perl = TRUE)) {
        "Save plain numbers, or tell the reader the file's decimal and thousands marks."
      } else {
        "Write plain numbers, with 0 for no reads. Remove any row of units, and move sample
         variables to {.arg samples}."
      }
    ), columns = columns)
  }
  values
}

#' Signal an error for counts such as 2.930 that were meant as 2930
#'
#' They show as integers mixed with numbers of up to three decimals, all from 1 to 1000. With fewer
#' decimals, as in 1.500, they must be much rarer than the halves among means of two counts.
#'
#' @param values A numeric vector: the non-zero entries.
#' @noRd
check_thousands_marks <- function(values) {
  is_in_range <- isTRUE(min(values, 1) >= 1 && max(values, 0) < 1000) && !is_integer_valued(values)
  has_decimals <- function(digits) abs(values - round(values, digits)) > 1e-9
  if (is_in_range && !any(has_decimals(3)) &&
    mean(has_decimals(0)) < if (any(has_decimals(2))) 0.9 else 0.25) {
    stop_zipgm("text", c(
      "Values such as {sprintf('%.3f', values[has_decimals(0)][1])} look like counts with a point
       for thousands.",
      i = "Save the table without thousands marks. If they are decimals, give a numeric matrix."
    ))
  }
}

#' Summarise the samples or the taxa of a table in one pass
#'
#' @param counts A `dgCMatrix`, samples by taxa.
#' @param margin 1 for samples, 2 for taxa.
#' @return A list: the `range` of the values and 0; and for each sample or taxon its `totals`,
#'   `nonzero_counts`, `is_fractional`, and a column of `sums`: the total and three projections.
#' @noRd
summarise_margin <- function(counts, margin) {
  result <- run_pass(C_summarise_margin, c(pack_sparse(counts), by_row = margin == 1))
  sums <- matrix(result$sums, 6)
  list(
    range = range(result$extremes), totals = sums[1, ], sums = sums[1:4, , drop = FALSE],
    nonzero_counts = sums[5, ], is_fractional = sums[6, ] > 0
  )
}

#' Signal an error for entries that cannot be abundances, and name the first three
#'
#' @param counts A `dgCMatrix`, samples by taxa.
#' @param summary A list from `summarise_margin()`, for the samples.
#' @inheritParams read_design
#' @noRd
check_values <- function(counts, summary, scale) {
  values <- counts@x
  stop_invalid <- function(is_invalid, problem, advice) {
    index <- utils::head(which(is_invalid), 3)
    examples <- sprintf(
      "%s for %s in %s", signif(values[index], 6),
      quote_names(colnames(counts)[findInterval(index - 1, counts@p)]),
      quote_names(rownames(counts)[counts@i[index] + 1L])
    )
    stop_zipgm("values", c(
      "The table has {problem} values in {sum(is_invalid)} entr{?y/ies}.",
      x = "{toString(c(examples, if (sum(is_invalid) > 3) '...'))}", i = advice
    ))
  }
  limit <- if (scale == "counts") size_limits$count else size_limits$value
  if (anyNA(summary$totals) && anyNA(values)) {
    stop_invalid(is.na(values), "missing", "If those taxa were not detected, set the entries to 0.")
  } else if (max(abs(summary$range)) > limit) {
    stop_invalid(abs(values) > limit, "infinite or too large", paste0("The limit is ", limit, "."))
  } else if (scale != "values" && summary$range[1] < 0) {
    stop_invalid(values < 0, "negative", "Give counts or relative abundances. Transformed values
      need {.code transform = \"none\"} and the normal family.")
  } else if (scale == "counts" && any(summary$is_fractional)) {
    stop_invalid(values != trunc(values), "fractional", "Count families need read counts. For
      proportions or percentages use the normal family.")
  }
}

#' Test whether every number is an integer
#'
#' @param x A numeric vector without missing values.
#' @noRd
is_integer_valued <- function(x) {
  all(x == trunc(x))
}

#' Signal an error if an operation needs abundances and the table has transformed values
#'
#' @param data A `microbiome_data` object, which is returned.
#' @param operation A string: the subject of the message, or `NULL` for the analysis.
#' @noRd
check_untransformed <- function(data, operation = NULL) {
  if (!is.null(data$transformation)) {
    stop_zipgm("values", c(
      "{operation %||% 'This analysis'} needs counts or relative abundances, but the table has
       {data$transformation}.",
      i = "Give the untransformed table. Select an assay with {.code microbiome_data(assay = )}.",
      i = if (is.null(operation)) "Or analyse these values with {.code transform = \"none\"}."
    ))
  }
  data
}
