#' Replace the middle of long strings with an ellipsis
#'
#' @param x A character vector.
#' @param width A number, or one for each string: the maximum number of characters.
#' @param head_width Likewise: the number of characters before the ellipsis.
#' @noRd
elide_middle <- function(x, width, head_width = (width - 2) %/% 2) {
  is_long <- (nchar(x) > width) %in% TRUE
  suffixes <- substring(x, nchar(x) - (width - head_width - 3) + 1)
  replace(x, is_long, paste0(trimws(substr(x, 1, head_width)), "...", trimws(suffixes))[is_long])
}

#' Shorten the names of classes, terms or cohorts, retaining the substrings in which they differ
#'
#' @param x A character vector.
#' @param width A number: the maximum number of characters.
#' @noRd
truncate_names <- function(x, width) {
  if (!any(nchar(x) > width, na.rm = TRUE)) {
    return(x)
  }
  head_widths <- 0:(width - 3)
  head_widths <- head_widths[order(abs(head_widths - (width - 2) %/% 2))]
  candidates <- lapply(head_widths, elide_middle, x = x, width = width)
  labels <- candidates[[which.max(lengths(lapply(candidates, unique)))]]
  # Names that differ only in their middle are shown from the first difference.
  for (label in unique(labels[duplicated(labels) & !duplicated(x)])) {
    index <- which(labels == label)
    has_difference <- function(n) length(unique(substr(x[index], 1, n))) > 1
    start <- max(Position(has_difference, seq_len(max(nchar(x[index])))) - 2, 1)
    labels[index] <- paste0("...", elide_middle(substring(x[index], start), width - 3, width - 6))
  }
  labels
}

#' Quote names for a message, so that white space is visible
#'
#' @param x A character vector.
#' @noRd
quote_names <- function(x) {
  elide_middle(encodeString(x, quote = "\""), 60, 38)
}

#' Format the first few of some names or numbers as one string
#'
#' @param x An atomic vector.
#' @param max_count A number: how many to show.
#' @noRd
format_items <- function(x, max_count = 5) {
  items <- utils::head(x, max_count)
  paste0(
    paste(if (is.numeric(x)) items else quote_names(as.character(items)), collapse = ", "),
    if (length(x) > max_count) paste(" and", length(x) - max_count, "more")
  )
}

#' Format a number with a thousands separator
#'
#' @param x A number.
#' @noRd
format_thousands <- function(x) {
  # If the decimal mark is a comma, the separator is a space.
  format(x, big.mark = if (getOption("OutDec") == ",") " " else ",", scientific = 12, trim = TRUE)
}

#' Join words as a list in prose: "a, b and c"
#'
#' @param x A character vector.
#' @inheritParams format_items
#' @noRd
join_words <- function(x, max_count = Inf) {
  if (length(x) > max_count) {
    x <- c(x[seq_len(max_count)], paste(length(x) - max_count, "more"))
  }
  paste0(toString(x[-length(x)]), if (length(x) > 1) " and ", x[length(x)])
}

#' Print paragraphs, wrapped to the console's width
#'
#' @param ... Character vectors, with a paragraph in each element.
#' @noRd
write_lines <- function(...) {
  writeLines(strwrap(c(...), exdent = 2))
}

#' Print the first rows of a table, with labels in place of taxon names
#'
#' @param table A data frame.
#' @param n An integer: the maximum number of rows.
#' @param taxonomy `NULL`, or a data frame with the taxa as row names.
#' @noRd
print_first_rows <- function(table, n, taxonomy = NULL) {
  rows <- utils::head(table, n)
  columns <- intersect(c("taxon", "from", "to"), names(rows))
  if (nrow(rows) > 0) {
    rows[columns] <- lapply(rows[columns], build_taxon_labels, taxonomy)
    print(rows, digits = 2, row.names = FALSE)
  }
  if (nrow(table) > n) {
    write_lines(paste("and", nrow(table) - n, "more."))
  }
}

#' Describe in a sentence which taxa a result excluded, and why
#'
#' @param excluded A data frame with a `reason` for each taxon.
#' @noRd
describe_excluded_taxa <- function(excluded) {
  if (length(excluded$reason) > 0) {
    paste0("Taxa excluded: ", describe_reasons(excluded$reason), ".")
  }
}

#' Describe how many taxa were excluded for each reason
#'
#' @param reason A character vector, with `NA` for a taxon that was retained.
#' @noRd
describe_reasons <- function(reason) {
  counts <- table(reason)
  join_words(
    paste(format_thousands(c(counts)), sub("^rare$", "under `min_prevalence`", names(counts)))
  )
}
