# Faults in how a file's header was read, and layouts that are not one feature or sample per row.

# What read.csv(), readr and readxl substitute for an empty column name.
placeholder_pattern <- "^(X(\\.[0-9]+)?|\\.\\.\\.[0-9]+|\\s*)$"

#' Test which column names denote identifiers
#'
#' @param column_names A character vector.
#' @noRd
is_id_column_name <- function(column_names) {
  has_role(column_names, "id") | grepl("([ ._-][Ii][Dd]|[a-z]I[Dd])$", column_names, perl = TRUE)
}

#' Drop blank rows, blank unnamed columns and any directive row, and check the header
#'
#' @param frame A plain data frame.
#' @param arg A string: the argument's name.
#' @noRd
trim_frame <- function(frame, arg) {
  is_empty <- grepl(paste0(placeholder_pattern, "|^V[0-9]+$"), names(frame), perl = TRUE)
  is_empty[is_empty] <- vapply(.subset(frame, is_empty), function(x) all(is_blank(x)), NA)
  is_blank_row <- !has_text_row_names(frame) | is_blank(rownames(frame))
  for (column in frame) {
    if (!any(is_blank_row)) break
    is_blank_row <- is_blank_row & is_blank(column)
  }
  frame <- subset_frame(frame, !is_blank_row, !is_empty)
  if (length(frame) > 0) check_header(drop_directive_row(frame), arg) else frame
}

#' Signal an error if a title or a row of data was read as the header
#'
#' @inheritParams trim_frame
#' @return `frame`.
#' @noRd
check_header <- function(frame, arg) {
  # Readers use different suffixes for repeated names.
  zero_pattern <- "^(X0(\\.0)?(\\.[12])?|0(\\.0)?(\\.\\.\\.[0-9]+)?)$"
  labels <- if (is_text(frame[[1]])) as_text(utils::head(frame[[1]], 5))
  has_words <- vapply(seq_along(labels), function(row) {
    arg == "x" && all(vapply(frame, function(x) is_text(x) && is.na(as_numbers(x[row])), NA))
  }, NA)
  is_header <- grepl("^((sample|otu|feature)id|cladename)$", normalise_name(labels)) |
    is_id_column_name(labels) & (names(frame)[1] == "V1" | has_words)
  evidence <- if (sum(grepl(placeholder_pattern, names(frame))) > max(1, length(frame) / 2 - 1)) {
    "Most of its columns have no name."
  } else if (sum(grepl(zero_pattern, names(frame), perl = TRUE)) > 2) {
    "Its column names are a row of counts."
  } else if (arg == "taxonomy" && any(grepl("^[dk](__|[:.])\\W?[A-Z]", names(frame)))) {
    "One of its column names is a lineage. If the file has no header, set `header = FALSE`."
  } else if (any(is_header)) {
    paste0("A row starts with ", format_items(labels[is_header][1]), ".")
  }
  if (!is.null(evidence)) {
    stop_zipgm("header", c(
      "The header of {.arg {arg}} seems to have been misread.",
      x = "{evidence}",
      i = "Read the file again with {.arg skip} for any title above the header, and with
           {.code comment.char = \"\"} if the header starts with #."
    ))
  }
  frame
}

#' Signal an error if the lines of a file were not split into columns
#'
#' @inheritParams trim_frame
#' @noRd
check_separator <- function(frame, arg) {
  lines <- if (length(frame) == 0) rownames(frame) else if (length(frame) == 1) as_text(frame[[1]])
  is_unsplit <- grepl("[\t,;]", lines)
  if (length(lines) > 0 && (mean(is_unsplit) > 0.5 || any(grepl("[\t,].*[\t,]", names(frame))))) {
    example <- c(lines[is_unsplit], names(frame))[1]
    stop_zipgm("separator", c(
      "{.arg {arg}} has one column, with lines such as {format_items(example)}.",
      i = "Read the file again with the right {.arg sep}, and {.arg skip} lines above its header."
    ))
  }
}

#' Drop the row that MetaPhlAn 2 or QIIME 2 writes under the header, and apply QIIME 2's types
#'
#' @inheritParams trim_frame
#' @noRd
drop_directive_row <- function(frame) {
  first_row <- vapply(Filter(is_text, unclass(frame)), function(column) as_text(column[1]), "")
  labels <- c(rownames(frame)[1], first_row)
  is_directive <- grepl("^\\s*#q2:types", labels, ignore.case = TRUE) |
    startsWith(labels, "#SampleID") & any(grepl("^(k__|unclassified$)", get_row_labels(frame)[2]))
  if (any(is_directive, na.rm = TRUE)) {
    types <- vapply(frame, function(column) normalise_name(as_text(column[1])), "")
    frame <- subset_frame(frame, seq_len(nrow(frame)) > 1)
    for (index in which(types %in% c("numeric", "categorical"))) {
      text <- as_text(frame[[index]])
      is_numeric <- types[index] == "numeric"
      frame[[index]] <- if (is_numeric) utils::type.convert(text, as.is = TRUE) else factor(text)
    }
  }
  frame
}

#' Get the row names of a data frame if they are text, or else its first column if that is
#'
#' @inheritParams trim_frame
#' @noRd
get_row_labels <- function(frame) {
  if (has_text_row_names(frame)) rownames(frame) else if (is_text(frame[[1]])) as_text(frame[[1]])
}

#' Signal an error for LEfSe's layout, in which the header or some rows contain sample variables
#'
#' @param frame A plain data frame, with the rows and columns that the user passed.
#' @noRd
check_not_lefse <- function(frame) {
  labels <- if (length(frame) > 2) get_row_labels(frame)
  has_label_column <- !has_text_row_names(frame)
  columns <- .subset(frame, seq_along(frame) > has_label_column)
  if (is.null(labels) || mean(grepl(placeholder_pattern, names(columns), perl = TRUE)) > 0.4) {
    return(invisible())
  }
  rows <- find_variable_rows(columns, labels)
  # Readers number repeated column names, so that "case", "case" becomes "case", "case.1".
  stems <- sub("[.]+[0-9]+$", "", names(columns), perl = TRUE)
  is_numbered <- !anyDuplicated(names(columns)) & (length(rows) > 0 | has_label_column) &
    (identical(make.unique(stems), names(columns)) | all(grepl("[.]{3}", names(columns))))
  classes <- if (is_numbered) stems else names(columns)
  has_class_header <- length(unique(classes)) <= length(classes) / 2
  # After a column of identifiers, "A" and "A.1" may be real names, and taxa may be repeated.
  is_plain <- has_role(names(frame)[1], if (is_numbered) "id" else "sample_id")
  lacks_variables <- all(grepl("^#(SampleID|q2)", labels[rows]))
  if (lacks_variables && (!has_class_header || is_plain)) {
    return(invisible())
  }
  has_repeats <- function(row) {
    anyDuplicated(vapply(columns, function(x) as_text(x[row]), ""), incomparables = c("", NA)) > 0
  }
  if (!has_class_header && !any(vapply(rows, has_repeats, NA))) {
    # A row of unique names is more probably the header, below a title.
    trim_frame(frame, "x")
  }
  line <- build_lefse_line(frame, rows, has_class_header, is_numbered)
  stop_zipgm("header", c(
    "{.arg x} has LEfSe's layout, with sample variables such as the class above the taxa.",
    x = if (has_class_header) "Its column names are classes: {format_items(unique(classes))}.",
    x = if (length(rows) > 0) "These rows are not abundances: {format_items(labels[rows])}.",
    i = "Split it into abundances and sample data with: {line}"
  ), line = line)
}

#' Build the line of code that splits a table `x` in LEfSe's layout
#'
#' @inheritParams check_not_lefse
#' @param rows An integer vector: the rows of sample variables.
#' @param has_class_header,is_numbered Flags: the column names are classes, numbered by a reader.
#' @noRd
build_lefse_line <- function(frame, rows, has_class_header, is_numbered) {
  has_label_column <- !has_text_row_names(frame)
  selector <- if (has_label_column) "-1" else ""
  header <- sprintf("colnames(x)[%s]", selector)
  ids <- sprintf("paste0(\"S\", 1:%d)", length(frame) - has_label_column)
  ids <- if (has_class_header) ids else header
  classes <- if (is_numbered) sprintf("sub(\"[.]+[0-9]+$\", \"\", %s)", header) else header
  variables <- c(
    if (has_class_header) paste("class =", classes),
    sprintf("%s = unlist(x[%d, %s])", make.names(get_row_labels(frame)[rows]), rows, selector),
    paste("row.names =", ids)
  )
  sprintf(
    "microbiome_data(`colnames<-`(%s, c(%s)), data.frame(%s), taxa_are_rows = TRUE)",
    if (length(rows) > 0) sprintf("x[-c(%s), ]", toString(rows)) else "x",
    toString(c(if (has_label_column) "\"taxon\"", ids)), toString(variables)
  )
}

#' Find the rows that have sample variables, at the top or bottom of a table with samples in columns
#'
#' @param columns A list: the columns of the samples.
#' @param labels A character vector: the labels of the rows.
#' @noRd
find_variable_rows <- function(columns, labels) {
  rows <- union(utils::head(seq_along(labels), 50), utils::tail(seq_along(labels), 10))
  is_text_row <- logical(length(rows))
  if (mean(vapply(columns, is_text, NA)) > 0.9) {
    text <- matrix(unlist(lapply(columns, function(x) as_text(x[rows]))), length(rows))
    is_text_row <- apply(text, 1, is_annotation_vector)
  }
  # Numeric variables are recognised by their labels, or by preceding a text row at the top.
  last_text_row <- max(0, rows[is_text_row & rows <= 3 * cumsum(is_text_row)])
  is_leading <- rows <= last_text_row | has_role(labels[rows], c("sample_variable", "sample_id")) |
    is_non_taxon(labels[rows]) & any(grepl("|", labels[rows], fixed = TRUE))
  if (!all(is_text_row)) rows[is_text_row | cumsum(!is_leading) == 0]
}

#' Signal an error for a long table, which has a row for each pair of a sample and a taxon
#'
#' @inheritParams trim_frame
#' @param is_annotation A logical vector from `is_annotation_column()`.
#' @noRd
check_not_long <- function(frame, is_annotation) {
  is_triplet <- length(frame) == 3 && any(is_annotation)
  value <- which(has_role(names(frame), "long_value"))
  value <- c(value, if (is_triplet || sum(!is_annotation) == 1) rev(which(!is_annotation)))
  if (length(value) == 0) {
    return(invisible())
  }
  keys <- setdiff(which(is_annotation | is_id_column_name(names(frame)) | is_triplet), value[1])
  keys <- Filter(function(key) !NROW(unique(frame[[key]])) %in% c(1, nrow(frame)), keys)
  is_sample <- has_role(names(frame), "sample_id")
  is_feature <- has_role(names(frame), "feature")
  keys <- keys[order(!is_sample[keys], has_role(names(frame)[keys], "taxon_id"), !is_feature[keys])]
  pairs <- if (length(keys) > 1) utils::combn(utils::head(keys, 6), 2, simplify = FALSE)
  is_unique_key <- function(pair) {
    !all(is_feature[pair] | is_standard_rank(names(frame)[pair])) &&
      !anyDuplicated(build_lineage_keys(frame[pair]))
  }
  # xtabs() sums the rows that repeat a pair, such as the variants of one genus.
  pair <- Find(is_unique_key, pairs) %||% if (any(is_sample[keys])) pairs[[1]]
  if (!is.null(pair)) {
    terms <- names(frame)[c(value[1], pair[order(is_feature[pair])])]
    terms <- ifelse(make.names(terms) == terms, terms, encodeString(terms, quote = "`"))
    line <- sprintf("xtabs(%s ~ %s + %s, x)", terms[1], terms[2], terms[3])
    stop_zipgm("long", c(
      "This is a long table, with a row for each pair of {terms[2]} and {terms[3]}.",
      i = "Make it wide, with samples in rows: {line}",
      i = "Then give any sample variables in {.arg samples}, and any ranks in {.arg taxonomy}."
    ), line = line)
  }
}
