#' Aggregate a table to one taxonomic rank
#'
#' @param data A `microbiome_data` object, which is returned.
#' @param rank A string, or `NULL` to leave the taxa unchanged.
#' @noRd
aggregate_to_rank <- function(data, rank) {
  if (!is.null(rank) && !rlang::is_string(rank)) {
    stop_zipgm("argument", "{.arg rank} must be one string, such as {.val Genus}.")
  }
  rank <- as.list(data$rank_aliases)[[rank %||% ""]] %||% rank
  if (isTRUE(data$may_nest)) {
    data$may_nest <- NULL
    data <- resolve_nesting(data, rank)
  }
  if (is.null(rank)) {
    return(data)
  }
  data["taxonomy"] <- list(data$taxonomy %||% parse_name_lineages(colnames(data)))
  if (is.null(data[["rank"]])) {
    check_no_sample_variables(data, is_strict = TRUE)
  }
  aggregate_taxa(data, rank)
}

#' Exclude some taxa of a table
#'
#' @inheritParams aggregate_to_rank
#' @param is_excluded A logical vector.
#' @param note `NULL`, or a string that is added to the notes if any taxon is excluded.
#' @noRd
exclude_taxa <- function(data, is_excluded, note = NULL) {
  if (any(is_excluded)) {
    check_table_size(nrow(data), sum(!is_excluded))
    data$counts <- data$counts[, !is_excluded, drop = FALSE]
    data["taxonomy"] <- list(data$taxonomy[!is_excluded, , drop = FALSE])
    data$is_measured <- data$is_measured[, !is_excluded, drop = FALSE]
    data$tips <- data$tips[!is_excluded]
    data$notes <- c(data$notes, note)
  }
  data
}

#' Sum the taxa of a table by group, and update its measurement mask, members and tips
#'
#' @inheritParams aggregate_to_rank
#' @inheritParams sum_columns
#' @noRd
merge_taxa <- function(data, group, labels) {
  if (!is.null(data$tips)) {
    # The most abundant member that has a tip represents its group.
    ranking <- order(is.na(data$tips), -Matrix::colSums(data$counts), data$tips, method = "radix")
    data$tips <- data$tips[ranking][match(seq_along(labels), group[ranking])]
  }
  data$counts <- sum_columns(data$counts, group, labels)
  if (!is.null(data$is_measured)) {
    data$is_measured <- as.matrix(sum_columns(data$is_measured + 0, group, labels)) > 0
  }
  if (!is.null(data$members)) {
    data$members[] <- group[data$members]
  }
  data
}

#' Sum the columns of a table by group
#'
#' @param counts A `dgCMatrix`.
#' @param group An integer vector: each column's group, or `NA` to exclude it.
#' @param labels A character vector: the groups' names.
#' @noRd
sum_columns <- function(counts, group, labels) {
  columns <- which(!is.na(group))
  membership <- Matrix::sparseMatrix(
    columns, group[columns],
    x = 1, dims = c(length(group), length(labels)), dimnames = list(NULL, labels)
  )
  as_sparse_matrix(counts %*% membership)
}

#' Sum the taxa that share a lineage down to a rank
#'
#' @inheritParams aggregate_to_rank
#' @noRd
aggregate_taxa <- function(data, rank) {
  if (is.null(data$taxonomy)) {
    stop_zipgm("column", "{.arg rank} needs a taxonomy; give one in {.arg taxonomy}.")
  }
  ranks <- select_ranks(data$taxonomy, rank)
  rank <- names(ranks)[length(ranks)]
  if (identical(rank, data$rank)) {
    return(data)
  }
  if (all(is.na(ranks[[rank]]))) {
    stop_zipgm("ranks", "The taxonomy names no taxon at the rank {format_items(rank)}.")
  }
  keys <- build_lineage_keys(ranks)
  if (anyDuplicated(keys)) {
    check_untransformed(data, "Summing taxa to a `rank`")
  }
  group <- match(keys, unique(keys))
  ranks <- ranks[!duplicated(keys), , drop = FALSE]
  labels <- build_lineage_labels(ranks)
  data$members <- data$members %||% stats::setNames(seq_along(group), colnames(data$counts))
  note <- sprintf("Aggregated %d taxa to %d at rank %s.", length(group), length(labels), rank)
  data <- merge_taxa(data, group, labels)
  data$taxonomy <- set_taxon_ids(ranks, labels)
  data[c("rank", "notes")] <- list(rank, c(data$notes, note))
  data
}

#' Select the columns of a taxonomy from its highest rank down to `rank`
#'
#' @param taxonomy A data frame.
#' @param rank A string.
#' @noRd
select_ranks <- function(taxonomy, rank) {
  position <- match(tolower(names(taxonomy)), standard_ranks)
  if ("Lineage" %in% names(taxonomy) && all(is.na(position))) {
    stop_zipgm("ranks", c(
      "The ranks are ambiguous in lineages such as {format_items(rev(taxonomy$Lineage)[1])}.",
      x = "They have no prefixes, such as g__, and do not run from kingdom to species in 7 steps.",
      i = "Give a {.arg taxonomy} with a column for each rank.",
      i = "For taxpasta, add the option --add-rank-lineage."
    ))
  }
  if (tolower(rank) %in% standard_ranks[1:3] && !tolower(rank) %in% tolower(names(taxonomy))) {
    rank <- c(names(taxonomy)[position %in% 1:3], rank)[1]
  }
  last <- find_column(rank, names(taxonomy), "rank", "the taxonomy")
  # Standard ranks have a known order, whatever the order of the columns.
  columns <- order(replace(position, position > position[last], NA), na.last = NA)
  taxonomy[if (is.na(position[last])) seq_len(last) else columns]
}

#' Build one string for each lineage, which is equal only for equal lineages
#'
#' @param ranks A data frame from `select_ranks()`.
#' @noRd
build_lineage_keys <- function(ranks) {
  do.call(paste, c(unname(as.list(ranks)), sep = "\r"))
}

#' Build readable, unique names for distinct lineages
#'
#' @inheritParams build_lineage_keys
#' @noRd
build_lineage_labels <- function(ranks) {
  ranks <- as.matrix(ranks)
  last <- ncol(ranks)
  higher <- replace(ranks, col(ranks) == last, NA)
  ancestor <- higher[cbind(seq_len(nrow(ranks)), max.col(!is.na(higher), "last"))]
  labels <- ranks[, last]
  is_epithet <- tolower(colnames(ranks)[last]) == "species" & grepl("^[a-z]+$", labels)
  labels <- ifelse(is_epithet & !is.na(ancestor), paste(ancestor, labels), labels)
  unclassified <- ifelse(is.na(ancestor), "Unclassified", paste("Unclassified", ancestor))
  labels <- ifelse(is.na(labels), unclassified, labels)
  for (rows in Filter(function(rows) length(rows) > 1, split(seq_along(labels), labels))) {
    # Homonyms are qualified by the lowest rank that distinguishes the most of them.
    name_counts <- apply(ranks[rows, , drop = FALSE], 2, function(names) length(unique(names)))
    qualifier <- ranks[rows, max(which(name_counts == max(name_counts)))]
    labels[rows] <- paste0(labels[rows], ifelse(is.na(qualifier), "", paste0(" (", qualifier, ")")))
  }
  make.unique(unname(labels), sep = " #")
}
