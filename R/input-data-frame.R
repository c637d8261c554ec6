# Each column of a data frame is an identifier, an annotation, a sample variable or an abundance.

#' Unpack a data frame of abundances
#'
#' @param frame A plain data frame.
#' @return A list as from `unpack_table()`.
#' @noRd
unpack_frame <- function(frame) {
  check_memory(16 * prod(dim(frame)), "Reading the table")
  check_not_lefse(frame)
  frame <- trim_frame(frame, "x")
  check_separator(frame, "x")
  # mothur names its samples in `Group`, between two columns that describe the OTU definition.
  if (any(has_role(names(frame), "otu_count"))) {
    keys <- normalise_name(names(frame))
    if (length(unique(unlist(frame[keys == "label"]))) > 1) {
      stop_zipgm("table", "The table stacks several OTU definitions. Keep one {.field label}.")
    }
    names(frame)[keys == "group"] <- "sample"
    frame <- subset_frame(frame, columns = !has_role(keys, "otu_count") & keys != "label")
  }
  if (any(dim(frame) == 0)) {
    stop_zipgm("table", "The table is empty: it has no {if (length(frame)) 'rows' else 'columns'}.")
  }
  is_annotation <- is_annotation_column(frame)
  check_not_long(frame, is_annotation)
  # QIIME 2's level CSV has the sample data in the columns after the lineages.
  is_level_csv <- normalise_name(names(frame)[1]) == "index" &&
    any(grepl(paste0(rank_prefix_pattern, "|;"), names(frame)))
  is_id <- seq_along(frame) %in% if (is_level_csv) 1 else find_id_column(frame, is_annotation)
  is_variable <- !is_id & is_non_taxon(names(frame), has_lineages = is_level_csv)
  is_variable <- is_variable & (is_level_csv || any(is_variable & is_annotation))
  table <- extract_annotation(frame, is_annotation & !is_id & !is_variable, is_id)
  abundances <- subset_frame(frame, columns = !(is_id | is_annotation | is_variable))
  table$values <- as_sparse_matrix(as_numeric_matrix(abundances, table$ids))
  if (any(is_variable)) {
    table$samples <- `rownames<-`(frame[is_variable], check_identifiers(table$ids, "sample"))
    table$notes <- paste0("Read ", format_items(names(frame)[is_variable]), " as sample data.")
  }
  table
}

#' Test which columns contain identifiers or annotation, and not abundances
#'
#' @inheritParams unpack_frame
#' @noRd
is_annotation_column <- function(frame) {
  is_annotation <- is_standard_rank(names(frame)) | grepl("[ ._-][Ii][Dd]$", names(frame)) |
    has_role(names(frame), c("sample_id", "other_id", "taxon_id", "annotation"))
  is_numeric <- vapply(frame, is.numeric, NA, USE.NAMES = FALSE)
  undecided <- which(!is_annotation & !is_numeric)
  is_annotation[undecided] <- has_role(names(frame)[undecided], c("lineage", "statistic")) |
    vapply(.subset(frame, undecided), is_annotation_vector, NA, mean(is_numeric) > 0.5)
  replace(is_annotation, 1, is_annotation[1] || has_leading_ids(frame))
}

#' Test whether a vector contains words, dates or flags
#'
#' Counts with a few comments, or with "n.d." for zero, are not annotation. They are reported later.
#'
#' @inheritParams is_blank
#' @param is_table_numeric A flag: most columns are numeric, so a logical one is not presence data.
#' @noRd
is_annotation_vector <- function(column, is_table_numeric = FALSE) {
  if (!is_text(column)) {
    is_flag <- is.logical(column) && is_table_numeric && !all(is.na(column))
    return(is_flag || inherits(column, c("Date", "POSIXct", "difftime")))
  }
  text <- as_text(column)[unique(round(seq(1, length(column), length.out = 1000)))]
  text <- tolower(text[!is_blank(text)])
  is_word <- grepl("[[:alpha:]]", text) & is.na(as_numbers(text)) &
    !grepl("^[-0-9 ,.]+e[-+]?[0-9]+$|^\\W*n\\W?[ad]\\W*$", text)
  isTRUE(mean(is_word | grepl(date_pattern, text, perl = TRUE)) > 0.9)
}

#' Find the index of the column that identifies the rows; none if row names do
#'
#' @inheritParams check_not_long
#' @noRd
find_id_column <- function(frame, is_annotation) {
  columns <- which(is_annotation)
  columns <- columns[vapply(.subset(frame, columns), is_plain_vector, NA)]
  values <- lapply(.subset(frame, columns), as_text)
  if (has_text_row_names(frame)) {
    return(columns[vapply(values, identical, NA, rownames(frame))])
  }
  labels <- names(frame)[columns]
  is_declared <- has_role(labels, "sample_id") |
    grepl("^(z?otu|asv|feature|motu|id|function|pathway)(id)?$", normalise_name(labels))
  has_id_name <- is_id_column_name(labels)
  is_unique <- vapply(values, function(ids) !anyDuplicated(ids) && !any(is_blank(ids)), NA)
  is_constant <- vapply(values, function(ids) length(unique(ids)) == 1, NA) & any(is_unique)
  # A first column that must be the identifiers is used even with duplicates, to report those.
  is_usable <- is_unique & (has_id_name | !has_role(labels, "annotation")) |
    columns == 1 & !is_constant & (is_declared | length(columns) == 1 & has_leading_ids(frame))
  ranking <- order(!is_declared, columns != 1, !has_id_name, has_role(labels, "taxon_id"))
  utils::head(columns[ranking][is_usable[ranking]], 1)
}

#' Extract the `ids` and the annotation of the rows, and what they imply about the orientation
#'
#' @inheritParams unpack_frame
#' @param is_annotation,is_id Logical vectors: the annotation columns, and the identifier column.
#' @return A list as from `unpack_table()`, without `values`.
#' @noRd
extract_annotation <- function(frame, is_annotation, is_id) {
  labels <- names(frame)
  # write.csv() and pandas write row numbers in an unnamed first column.
  is_annotation[1] <- is_annotation[1] &&
    !(is.numeric(frame[[1]]) && grepl(placeholder_pattern, labels[1]))
  is_taxonomic <- is_standard_rank(labels) | has_role(labels, "lineage") | tolower(labels) == "name"
  annotation <- if (any(is_annotation)) {
    taxonomy <- `rownames<-`(frame[is_annotation | is_id & is_taxonomic], NULL)
    as_taxonomy_frame(taxonomy, has_ids = FALSE)
  }
  id_name <- labels[is_id][1]
  ids <- if (any(is_id)) {
    as_text(frame[[which(is_id)[1]]])
  } else if (!has_text_row_names(frame) && has_ranks(annotation)) {
    build_lineage_labels(select_ranks(annotation, find_lowest_rank(annotation, "Strain")))
  } else {
    get_explicit_row_names(frame)
  }
  # Kraken indents its names, and gives the identifier 0 to the unclassified reads.
  ids[ids %in% "0" & has_role(id_name, "taxon_id")] <- "unclassified"
  list(
    ids = if (any(is_id) && any(has_role(labels[is_annotation], "rank"))) trimws(ids) else ids,
    id_name = id_name, is_frame = TRUE, annotation = annotation,
    annotation_names = labels[is_annotation],
    container_flag = if (any(has_role(labels[is_annotation], c("lineage", "taxon_id")))) TRUE,
    header_flag = if (has_ranks(annotation)) TRUE
  )
}

#' Test whether the first column contains identifiers; an ambiguous numeric column is an error
#'
#' @inheritParams unpack_frame
#' @noRd
has_leading_ids <- function(frame) {
  column <- frame[[1]]
  name <- names(frame)[1]
  if (length(frame) < 2 || !is_plain_vector(column)) {
    return(FALSE)
  }
  if (has_text_row_names(frame)) {
    return(identical(as_text(column), rownames(frame)))
  }
  is_unique <- !anyDuplicated(column)
  # fread() names an unnamed first column V1.
  is_unnamed <- grepl(placeholder_pattern, name) | name == "V1" & !grepl("^V\\d", names(frame)[2])
  is_label <- is_text(column) & any(mean(is.na(as_numbers(column))) > 0.5, grepl("^0\\d", column))
  if (is_id_column_name(name) || all(is_unique, is_unnamed | is_label)) {
    return(TRUE)
  }
  is_index <- function(x) isTRUE(all(length(x) >= 10, diff(x) > 0, is_integer_valued(x)))
  if (all(is_unique, is_text(column), is.numeric(frame[[2]])) ||
    is_index(as_numbers(column)) && !is_index(as_numbers(frame[[2]]))) {
    stop_zipgm("table", c(
      "The first column, {format_items(name)}, could be identifiers or counts.",
      i = "Name it {.val id} if it has identifiers; otherwise give a numeric matrix."
    ))
  }
  FALSE
}
