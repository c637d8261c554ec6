#' Convert the user's sample data to a plain data frame, or `NULL` if it has no columns
#'
#' @param samples A data frame, S4 table, matrix or `NULL`.
#' @noRd
as_sample_frame <- function(samples) {
  frame <- if (!is.null(samples)) trim_frame(as_plain_frame(samples, "samples"), "samples")
  if (length(frame) > 0) frame
}

#' List the names or columns of an argument that may identify the samples, the most probable first
#'
#' @param frame A plain data frame for `samples`, or the value of another argument.
#' @param arg A string: the argument's name.
#' @return A list of character vectors. For `samples`, its attribute `is_declared` marks those that
#'   can only be identifiers, so that a failure to match them is an error.
#' @noRd
list_sample_ids <- function(frame, arg = "samples") {
  if (arg != "samples") {
    return(list(get_value_names(frame)))
  }
  is_first <- seq_along(frame) == 1
  is_unique <- vapply(frame, function(column) is_text(column) && !anyDuplicated(column), NA)
  is_declared <- has_role(names(frame), "sample_id") | normalise_name(names(frame)) == "id" |
    is_first & is_unique
  is_candidate <- (is_declared | is_unique | is_first | is_id_column_name(names(frame))) &
    vapply(frame, is_plain_vector, NA)
  ids <- c(list(get_explicit_row_names(frame)), lapply(.subset(frame, is_candidate), as_text))
  is_declared <- c(has_text_row_names(frame), is_declared[is_candidate])
  # Character row names come first, and integer ones last.
  ranking <- setdiff(order(!is_declared, !is_declared & seq_along(ids) == 1), which(!lengths(ids)))
  structure(unname(ids[ranking]), is_declared = unname(is_declared[ranking]))
}

#' Add sample data to a table, in the order of its samples
#'
#' @param data A `microbiome_data` object, which is returned.
#' @param frame A plain data frame.
#' @param warn A flag: warn of rows that match no sample of the table.
#' @noRd
attach_samples <- function(data, frame, warn) {
  sample_names <- rownames(data)
  candidates <- list_sample_ids(frame)
  is_declared <- attr(candidates, "is_declared")
  coverage <- vapply(candidates, function(ids) mean(sample_names %in% ids), 1)
  if (all(coverage < 1)) {
    keys <- normalise_name(sample_names)
    coverage <- vapply(candidates, function(ids) mean(keys %in% normalise_name(ids)), 1)
  }
  eligible <- which(data$named[["samples"]] & (is_declared | coverage > 0.5))
  ids <- unlist(candidates[eligible[which.max(coverage[eligible])]])
  if (!any(sample_names %in% ids)) {
    check_separator(frame, "samples")
    check_not_transposed(frame, data)
  }
  if (is.null(ids)) {
    check_length(nrow(frame), data, "samples")
    note <- "Sample data was matched by position, since there were no names to match."
    data$notes <- union(data$notes, note[any(data$named[["samples"]], is_declared)])
  } else if (!identical(ids, sample_names)) {
    rows <- match_samples(sample_names, ids, "samples")
    frame <- frame[rows, , drop = FALSE]
    extra <- unique(ids[-rows])
    if (warn && length(extra) > 0) {
      problem <- "These rows of {.arg samples} are not in the table: {format_items(extra)}."
      warn_zipgm("unmatched", problem, samples = extra)
    }
  }
  data$samples <- `attr<-`(frame, "row.names", sample_names)
  data
}

#' Signal an error for sample data with a column for each sample, and give the code that fixes it
#'
#' @inheritParams attach_samples
#' @noRd
check_not_transposed <- function(frame, data) {
  is_header <- function(ids) mean(normalise_name(ids) %in% normalise_name(names(frame))) > 0.5
  # Without this evidence, the table itself may have been read in the wrong orientation.
  if (is_header(rownames(data)) || nrow(frame) != nrow(data) && is_header(colnames(data))) {
    line <- if (has_text_row_names(frame)) {
      "type.convert(as.data.frame(t(samples)), as.is = TRUE)"
    } else {
      "type.convert(setNames(as.data.frame(t(samples[-1])), samples[[1]]), as.is = TRUE)"
    }
    stop_zipgm("transposed", c(
      "{.arg samples} seems to be transposed: it has a column for each sample, and needs a row.",
      i = "Transpose it with: {line}"
    ), line = line)
  }
}

#' Find the index in `ids` of each of the table's samples
#'
#' @param sample_names,ids Character vectors: the table's sample names, and those of an argument.
#' @param arg A string: that argument's name.
#' @noRd
match_samples <- function(sample_names, ids, arg) {
  rows <- match_labels(sample_names, ids)
  if (anyNA(rows)) {
    unmatched <- sample_names[is.na(rows)]
    extra <- setdiff(ids, ids[rows])
    # A profiler may add one suffix to all names, as in "S1_Abundance".
    suffixes <- substring(unmatched[1], nchar(c("", extra[startsWith(unmatched[1], extra)])) + 1)
    is_shared <- function(suffix) mean(unmatched %in% paste0(extra, suffix)) > 0.5
    suffix <- Find(is_shared, grep("^[ _.-]", suffixes, value = TRUE))
    hint <- c(describe_renaming(unmatched, extra), sprintf(
      "The table's names end in %1$s. Remove that with `sub(%1$s, \"\", names, fixed = TRUE)`.",
      encodeString(suffix, quote = "\"")
    ), "Give each sample's data under its name in the table.")[1]
    stop_zipgm("unmatched", c(
      "{length(unmatched)} sample{?s} of the table {?is/are} not in {.arg {arg}}:
       {format_items(unmatched)}.",
      x = if (length(extra) > 0) "Only in {.arg {arg}}: {format_items(extra)}.",
      i = "{hint}"
    ), samples = unmatched, spare = extra)
  }
  duplicates <- unique(ids[-rows][!is.na(match_labels(ids[-rows], sample_names))])
  if (length(duplicates) > 0) {
    stop_zipgm("names", "{.arg {arg}} repeats these samples: {format_items(duplicates)}.")
  }
  rows
}

#' Signal an error unless an argument has one element for each sample or taxon
#'
#' @param size A number: the argument's length.
#' @param data A `microbiome_data` object.
#' @param arg A string: the argument's name.
#' @param margin 1 for samples, 2 for taxa.
#' @noRd
check_length <- function(size, data, arg, margin = 1) {
  if (size != dim(data)[margin]) {
    noun <- c("sample", "taxon")[margin]
    stop_zipgm("length", c(
      "{.arg {arg}} has {size} entr{?y/ies}, but it needs one for each {noun}.",
      i = "The table was read as {nrow(data)} sample{?s} by {ncol(data)} tax{?on/a}."
    ))
  }
}
