#' Align the taxa of new data with those of the training table
#'
#' @inheritParams read_new_design
#' @param data A `microbiome_data` object, which is returned. For a fit to joined tables, its
#'   `is_measured` marks the training taxa that it measured.
#' @noRd
align_training_taxa <- function(template, data, missing_taxa) {
  if (template$drop_empty) {
    check_untransformed(data, "This fit")
  }
  if (identical(colnames(data), template$taxa) && is.null(data$is_measured)) {
    return(data)
  }
  allows_unmeasured <- isTRUE(template$joined) && missing_taxa == "error"
  matching <- match_by_lineage(template, data) %||% match_by_name(template, data)
  data <- if (allows_unmeasured) add_measurement_mask(matching$data) else matching$data
  is_partial <- count_measured_samples(data) < nrow(data) & !is.na(matching$column)
  unmatched <- c(matching$unmatched, colnames(data)[is_partial])
  hint <- describe_renaming(unmatched, as.character(matching$extra))
  if (length(unmatched) > 0 && (missing_taxa == "error" && !allows_unmeasured || !is.null(hint))) {
    hint <- hint %||% "If they were not detected in the new samples, set `missing_taxa = \"zero\"`."
    stop_zipgm("missing_taxa", c(
      "The new table lacks {length(unmatched)} of the training taxa: {format_items(unmatched)}.",
      i = "{hint}"
    ), taxa = unmatched)
  }
  fields <- c("taxonomy", "rank", "members", if (!allows_unmeasured) c("source", "is_measured"))
  data[fields] <- list(NULL)
  data$named[["taxa"]] <- TRUE
  merge_taxa(data, unname(matching$column), template$taxa)
}

#' Match new taxa to those of an aggregated fit by lineage; `NULL` if they have none
#'
#' Lineages take precedence over labels, which depend on the other taxa in a table.
#'
#' @inheritParams align_training_taxa
#' @return A list: the `data` at the fit's rank, the training `column` of each of its taxa, and the
#'   names that are only in training (`unmatched`) or only in the new table (`extra`).
#' @noRd
match_by_lineage <- function(template, data) {
  if (is.null(template$rank) || all(template$taxa %in% colnames(data))) {
    return(NULL)
  }
  taxonomy <- data$taxonomy %||% parse_name_lineages(colnames(data))
  ranks <- c(names(taxonomy), names(data$rank_aliases))
  if (!normalise_name(template$rank) %in% normalise_name(ranks)) {
    return(NULL)
  }
  data <- aggregate_to_rank(data, template$rank)
  column <- match_labels(build_lineage_keys(data$taxonomy), template$lineages)
  column <- ifelse(is.na(column), match(colnames(data), replace(template$taxa, column, NA)), column)
  # A table without unclassified reads in some clade has no row for them.
  is_unmatched <- !seq_along(template$taxa) %in% column & !endsWith(template$lineages, "\rNA")
  unmatched <- template$taxa[is_unmatched]
  if (!all(is.na(column))) list(data = data, column = column, unmatched = unmatched)
}

#' Match new taxa to the fit's taxa or their members by name, or by position if those had none
#'
#' @inheritParams align_training_taxa
#' @return A list as from `match_by_lineage()`.
#' @noRd
match_by_name <- function(template, data) {
  taxa <- colnames(data)
  columns <- template$members
  if (sum(taxa %in% names(columns)) <= sum(taxa %in% template$taxa)) {
    columns <- stats::setNames(seq_along(template$taxa), template$taxa)
  }
  expected <- names(columns)
  index <- match_labels(taxa, expected)
  if (data$named[["taxa"]] && !all(is.na(index))) {
    unmatched <- expected[!seq_along(expected) %in% index]
    extra <- taxa[is.na(index)]
    return(list(data = data, column = columns[index], unmatched = unmatched, extra = extra))
  }
  if (template$named || length(taxa) != length(expected)) {
    hint <- if (template$named) describe_renaming(expected, taxa)
    stop_zipgm("missing_taxa", c(
      "The new table's {length(taxa)} tax{?on/a} cannot match the fit's {length(columns)}.",
      i = if (template$named) "The fit has {format_items(expected)}.",
      i = "The new table has {if (data$named[['taxa']]) format_items(taxa) else 'no taxon names'}.",
      i = if (!is.null(hint)) "{hint}",
      i = if (!is.null(template$rank)) "Add lineages with {.code microbiome_data(taxonomy = )}."
    ), taxa = expected)
  }
  list(data = data, column = columns)
}
