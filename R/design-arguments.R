#' Resolve an argument that is a column's name or a value for each sample
#'
#' @param data A `microbiome_data` object.
#' @param value A string, a vector, a table of one column, or `NULL`.
#' @param arg A string: the argument's name.
#' @return An unnamed vector in the table's order, or `NULL`.
#' @noRd
resolve_sample_values <- function(data, value, arg) {
  if (is.null(value)) {
    return(NULL)
  }
  rows <- TRUE
  value <- as_plain_column(value)
  if (rlang::is_string(value) &&
    (nrow(data$counts) > 1 || is_column_reference(value, data$samples))) {
    value <- data$samples[[find_column(value, names(data$samples), arg)]]
  } else if (is.atomic(value) || is.data.frame(value)) {
    rows <- match_sample_order(data, value, arg)
  }
  if (is.data.frame(value) && length(value) == 1) {
    value <- as_plain_column(value[[1]])
  }
  if (is_survival(value) && arg == "y") {
    return(value[rows])
  }
  if (!is_plain_vector(value)) {
    stop_zipgm("argument", paste(
      "{.arg {arg}} must be a vector with a value for each sample, or name such a column of",
      "the sample data; it is {.cls {class(value)}}."
    ))
  }
  unname(value[seq_along(value)][rows])
}

#' Find the indices that put values in the table's order, by name if they have the samples' names
#'
#' @param data A `microbiome_data` object.
#' @param value A vector, matrix or data frame.
#' @param arg A string: the argument's name.
#' @noRd
match_sample_order <- function(data, value, arg) {
  sample_names <- rownames(data$counts)
  ids <- if (data$named[["samples"]]) get_value_names(value)
  if (identical(ids, sample_names)) {
    return(seq_along(sample_names))
  }
  # Names such as a look-up's keys or a model's row numbers are not sample names.
  is_positional <- is.null(ids) ||
    identical(ids, as.character(seq_along(sample_names))) && !all(sample_names %in% ids) ||
    !any(normalise_name(ids) %in% normalise_name(sample_names))
  if (!is_positional) {
    return(match_samples(sample_names, ids, arg))
  }
  check_length(NROW(value), data, arg)
  seq_along(sample_names)
}

#' Get the names or row names of a vector, matrix or data frame, or `NULL`
#'
#' @param value A vector, matrix or data frame.
#' @noRd
get_value_names <- function(value) {
  if (is.data.frame(value)) {
    return(get_explicit_row_names(value))
  }
  check_encoding(if (is.null(dim(value))) names(value) else rownames(value))
}

#' Find the indices of the columns that a name can denote
#'
#' Case, separators between words and the renaming of `read.csv()` are ignored. Other symbols
#' are not: "CD4+" is not "CD4-", nor is "dose 1.5" "dose 15".
#'
#' @param name A string.
#' @param columns A character vector.
#' @noRd
find_matching_columns <- function(name, columns) {
  exact <- which(columns == check_encoding(name))
  if (length(exact) > 0 || length(columns) == 0) {
    return(exact)
  }
  build_key <- function(x) {
    x <- normalise_text(x)
    x <- gsub("(?<=\\pL)(-(?=\\pL)|[.](?=\\w))|(?<=[0-9])[.](?=\\pL)", "", x, perl = TRUE)
    x <- gsub("(?<=[0-9])[\\h_]+(?=[0-9])", ",", x, perl = TRUE)
    tolower(gsub("[\\h\\v_]", "", x, perl = TRUE))
  }
  is_renamed <- function(x, original) {
    tolower(x) == tolower(make.names(original)) | x == gsub(" ", ".", original, fixed = TRUE)
  }
  # Readers number the columns whose names coincide after renaming.
  is_numbered <- is_renamed(sub("[.][0-9]+$", "", columns), name) & make.names(name) != name
  is_similar <- build_key(columns) == build_key(name)
  which(is_similar | is_renamed(columns, name) | is_renamed(name, columns) | is_numbered)
}

#' Find a column by its name
#'
#' @inheritParams find_matching_columns
#' @param arg,source Strings for the message: the argument, and the table that was searched.
#' @return The column's index.
#' @noRd
find_column <- function(name, columns, arg, source = "the sample data") {
  matches <- find_matching_columns(name, columns)
  if (length(matches) != 1) {
    count <- if (length(matches) == 0) "no" else "more than one"
    distance <- utils::adist(normalise_name(name), normalise_name(columns))
    nearest <- columns[union(matches, which(distance == min(distance, nchar(name) %/% 4)))]
    stop_zipgm("column", c(
      "{.arg {arg}} names {format_items(name)}, but there is {count} such column in {source}.",
      i = if (length(nearest) > 0) "Did you mean {format_items(nearest)}?",
      i = if (length(columns) > 0) "The columns are {format_items(columns, 15)}.",
      i = if (length(columns) == 0) "Give the values themselves, or a table in {.arg samples}."
    ), column = name)
  }
  matches
}

#' Test whether an argument names columns of the sample data, rather than being values
#'
#' @param value The argument.
#' @param samples A data frame or `NULL`.
#' @noRd
is_column_reference <- function(value, samples) {
  is.character(value) && is.null(dim(value)) && length(value) <= length(samples) &&
    !anyDuplicated(value) &&
    all(normalise_name(check_encoding(value)) %in% normalise_name(names(samples)))
}
