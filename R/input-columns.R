# Conversions between the classes in which readers and containers return tables and columns.

#' Test whether an object is one column of numbers, labels, flags or dates
#'
#' @param x Any object.
#' @noRd
is_plain_vector <- function(x) {
  typeof(x) %in% c("logical", "integer", "double", "character") && length(unclass(x)) == NROW(x)
}

#' Test which elements are missing or only white space
#'
#' @param column A column of a data frame.
#' @noRd
is_blank <- function(column) {
  if (!is.atomic(column) || !is.null(dim(column))) {
    return(logical(NROW(column)))
  }
  if (is_text(column)) is.na(column) | !grepl("\\S", as_text(column)) else is.na(column)
}

#' @rdname is_blank
#' @noRd
is_text <- function(column) {
  is.character(column) || is.factor(column)
}

#' Convert a column to character, without scientific notation for long integers
#'
#' @inheritParams is_blank
#' @noRd
as_text <- function(column) {
  if (is.double(column) && !is.object(column)) {
    return(replace(sprintf("%.15g", column), is.na(column), NA))
  }
  check_encoding(as.character(column))
}

#' Convert a column to character, with value labels such as haven's in place of their codes
#'
#' @inheritParams is_blank
#' @param codes A vector of codes that is named by their labels, or `NULL`.
#' @noRd
as_labels <- function(column, codes = attr(column, "labels", exact = TRUE)) {
  values <- if (is.null(codes)) column else replace(as.vector(unclass(column)), is.na(column), NA)
  ifelse(values %in% codes, names(codes)[match(values, codes)], as_text(values))
}

#' Convert a column to double, with `NA` for non-numeric text
#'
#' @inheritParams is_blank
#' @noRd
as_numbers <- function(column) {
  if (is.numeric(column) || is.logical(column)) {
    return(as.double(column))
  }
  suppressWarnings(as.double(trimws(as_text(column), whitespace = "[\\h\\v]")))
}

#' Decode a column whose class only changes how its values are stored
#'
#' @param column Any object, which is returned if it needs no decoding.
#' @noRd
as_plain_column <- function(column) {
  load_class_package(column)
  if (inherits(column, "Rle")) {
    rep(column@values, column@lengths)
  } else if (inherits(column, "POSIXlt")) {
    as.POSIXct(column)
  } else if (inherits(column, c("Duration", "Period"))) {
    as.difftime(as.numeric(column) / 86400, units = "days")
  } else {
    column
  }
}

#' Convert a tibble, data.table, S4 table or matrix to a base data frame with the same names
#'
#' @param x Such a table; any other object is an error.
#' @param arg A string: the argument's name.
#' @noRd
as_plain_frame <- function(x, arg = "x") {
  load_class_package(x)
  if (length(dim(x)) != 2) {
    stop_zipgm("argument", "{.arg {arg}} must be a data frame or a matrix, not {.cls {class(x)}}.")
  }
  if (is.matrix(x)) {
    x <- if (isS4(x)) methods::as(x, "matrix") else x
    columns <- lapply(seq_len(ncol(x)), function(column) unname(x[, column]))
    names(columns) <- colnames(x) %||% sprintf("V%d", seq_len(ncol(x)))
  } else {
    columns <- if (is.data.frame(x)) .subset(x, seq_along(x)) else as.list(x)
  }
  ids <- if (!is.data.frame(x)) rownames(x) else if (.row_names_info(x) > 0) attr(x, "row.names")
  names(columns) <- check_encoding(rlang::names2(columns))
  has_class <- vapply(columns, is.object, NA)
  columns[has_class] <- lapply(columns[has_class], as_plain_column)
  new_frame(columns, check_encoding(ids) %||% .set_row_names(nrow(x)))
}

#' Construct a data frame without repairing its names
#'
#' @param columns A named list of columns.
#' @param row_names A value for the attribute `row.names`.
#' @noRd
new_frame <- function(columns, row_names) {
  structure(columns, class = "data.frame", row.names = row_names)
}

#' Subset a data frame, keeping duplicate column names and automatic row names
#'
#' @param frame A data frame.
#' @param rows,columns Logical vectors.
#' @noRd
subset_frame <- function(frame, rows = TRUE, columns = TRUE) {
  result <- new_frame(.subset(frame, rep_len(columns, length(frame))), .row_names_info(frame, 0))
  result <- if (all(rows)) result else result[rows, , drop = FALSE]
  if (.row_names_info(frame) > 0) result else `rownames<-`(result, NULL)
}

#' Get the row names of a data frame, or `NULL` if they are automatic
#'
#' @param frame A data frame or `NULL`.
#' @noRd
get_explicit_row_names <- function(frame) {
  if (!is.null(frame) && .row_names_info(frame) > 0) rownames(frame)
}

#' Test for character row names, which unlike integer ones cannot be left over from subsetting
#'
#' @inheritParams subset_frame
#' @noRd
has_text_row_names <- function(frame) {
  is.character(.row_names_info(frame, 0))
}
