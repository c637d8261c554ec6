# How the taxon names, taxonomies and sample data of several tables are combined.

numbered_taxon_pattern <- "^(?i:z?otu|asv|denovo)[_ .-]?[0-9]+$"

#' Get the names under which each table's taxa are joined, as a list of character vectors
#'
#' An aggregated label is qualified only in tables that have a homonym, as in "Clostridium
#' (Lachnospiraceae)". Each lineage takes its longest label, so that it has the same in all tables.
#'
#' @inheritParams harmonise_units
#' @noRd
harmonise_taxon_labels <- function(tables) {
  labels <- unify_labels(unlist(lapply(tables, colnames), use.names = FALSE))
  keys <- unlist(use.names = FALSE, lapply(tables, function(data) {
    if (is.null(data[["rank"]])) rep(NA, ncol(data)) else build_lineage_keys(data$taxonomy)
  }))
  ranking <- order(-nchar(labels), labels, method = "radix")
  labels <- ifelse(is.na(keys), labels, labels[ranking][match(keys, keys[ranking])])
  split(labels, rep(factor(names(tables), names(tables)), vapply(tables, ncol, 1L)))
}

#' Signal an error for tables whose taxa cannot be matched
#'
#' @param data A joined `microbiome_data` object.
#' @param labels A list from `harmonise_taxon_labels()`.
#' @noRd
check_shared_taxa <- function(data, labels) {
  if (length(labels) > 1 && !data$named[["taxa"]]) {
    stop_zipgm("names", "Tables are joined by their taxa's names, so each table needs them.")
  }
  for (index in seq_along(labels)) {
    taxa <- labels[[index]]
    other_taxa <- unique(unlist(labels[-index]))
    if (length(other_taxa) > 0 && !any(taxa %in% other_taxa)) {
      hint <- describe_renaming(taxa, other_taxa)
      stop_zipgm("unmatched", c(
        "The table {format_items(names(labels)[index])} shares no taxon with the others.",
        x = "It has {format_items(taxa, 3)}; they have {format_items(other_taxa, 3)}.",
        i = if (!is.null(hint)) "{hint}",
        i = "Join OTUs at a {.arg rank}. If those are samples, set {.arg taxa_are_rows}."
      ), taxa = taxa)
    }
  }
}

#' Describe a join: the shared taxa, names that may be mismatched, and each table's notes
#'
#' @inheritParams check_shared_taxa
#' @param notes A named list of character vectors.
#' @noRd
describe_join <- function(data, notes) {
  is_shared <- colSums(!data$is_measured) == 0
  keys <- normalise_name(colnames(data)[!is_shared])
  similar <- colnames(data)[!is_shared][keys %in% keys[anyDuplicated(keys)]]
  is_numbered <- mean(grepl(numbered_taxon_pattern, colnames(data), perl = TRUE)) > 0.5
  # The numbers of taxa differ between the tables, and only that of the join matters.
  notes <- lapply(notes, function(x) sub("[0-9]+ taxa( to [0-9]+)? at rank", "taxa at rank", x))
  common_notes <- Reduce(intersect, notes)
  notes <- lapply(notes, setdiff, common_notes)
  c(
    cli::pluralize(
      "Joined {nrow(data$is_measured)} table{?s}, with {sum(is_shared)} of {ncol(data)} taxa in
       common."
    ),
    if (!all(is_shared)) "A taxon that a table does not list counts as not measured there.",
    if (length(similar) > 0) paste0("These names were not merged: ", format_items(similar), "."),
    if (nrow(data$is_measured) > 1 && is_numbered) {
      paste(
        "Names such as", format_items(colnames(data)[1]),
        "agree only between tables of one run of a pipeline. Join other tables at a `rank`."
      )
    },
    common_notes,
    sprintf("In %s: %s", quote_names(rep(names(notes), lengths(notes))), unlist(notes))
  )
}

#' Join taxonomies, taking each taxon's lineage from the first table that has one
#'
#' @inheritParams harmonise_units
#' @inheritParams check_shared_taxa
#' @param taxa A character vector: the joined table's taxa.
#' @noRd
join_taxonomies <- function(tables, labels, taxa) {
  frames <- lapply(tables, `[[`, "taxonomy")
  labels <- labels[lengths(frames) > 0]
  if (length(labels) == 0) {
    return(NULL)
  }
  ids <- unlist(labels, use.names = FALSE)
  stacked <- stack_frames(frames[lengths(frames) > 0], lengths(labels))$frame
  rows <- which(duplicated(ids) & grepl(numbered_taxon_pattern, ids, perl = TRUE))
  is_different <- stacked[rows, , drop = FALSE] != stacked[match(ids[rows], ids), , drop = FALSE]
  # Higher ranks are renamed between releases of a database, so the lowest shared one is compared.
  is_conflict <- vapply(asplit(is_different, 1), function(x) rev(c(NA, x[!is.na(x)]))[1], NA)
  if (isTRUE(mean(is_conflict, na.rm = TRUE) > 0.5)) {
    stop_zipgm("unmatched", c(
      "The tables give different lineages for {format_items(ids[rows][which(is_conflict)])}.",
      i = "They seem to number taxa separately. Join them at a {.arg rank}, such as {.val Genus}."
    ), taxa = ids[rows][which(is_conflict)])
  }
  set_taxon_ids(stacked[match(taxa, ids), , drop = FALSE], taxa)
}

#' Stack data frames whose columns may differ
#'
#' @param frames A named list of plain data frames or `NULL`.
#' @param sizes An integer vector: the number of rows for each.
#' @param ids A character vector or `NULL`: the row names.
#' @return A list: the `frame`, or `NULL` if it would have no column; and `notes`.
#' @noRd
stack_frames <- function(frames, sizes, ids = NULL) {
  all_names <- character()
  for (index in seq_along(frames)) {
    column_names <- make.unique(rlang::names2(frames[[index]]))
    matched_names <- vapply(column_names, function(name) {
      matches <- setdiff(all_names[find_matching_columns(name, all_names)], column_names)
      if (length(matches) == 1) matches else name
    }, "", USE.NAMES = FALSE)
    frames[index] <- list(stats::setNames(as.list(frames[[index]]), make.unique(matched_names)))
    all_names <- union(all_names, names(frames[[index]]))
  }
  segments <- lapply(stats::setNames(nm = all_names), function(name) {
    lapply(frames, function(frame) frame[[match(name, names(frame))]])
  })
  incomplete <- names(Filter(function(columns) any(lengths(columns) == 0), segments))
  mixed <- names(Filter(function(columns) {
    length(unique(vapply(Filter(function(x) !all(is_blank(x)), columns), is_text, NA))) > 1
  }, segments))
  columns <- lapply(segments, stack_column, sizes)
  list(frame = if (length(columns) > 0) new_frame(columns, ids %||% seq_len(sum(sizes))), notes = c(
    if (length(incomplete) > 0) paste0("Only some cohorts have ", format_items(incomplete), "."),
    if (length(mixed) > 0) paste("Only some cohorts write", format_items(mixed), "as text.")
  ))
}

#' Concatenate one column of several cohorts, in their common class or else as text
#'
#' The result is a factor only if one's levels cover all, since only text is checked for typos.
#'
#' @param segments A list of columns, with `NULL` where a cohort has none.
#' @inheritParams stack_frames
#' @noRd
stack_column <- function(segments, sizes) {
  has_values <- !vapply(segments, function(column) all(is_blank(column)), NA)
  rows <- replace(cumsum(rep(has_values, sizes)), !rep(has_values, sizes), NA)
  segments <- unname(segments[has_values])
  test_all <- function(predicate, ...) all(vapply(segments, predicate, NA, ...))
  if (length(segments) == 0) {
    return(rep(NA, length(rows)))
  }
  if (!test_all(function(column) is_plain_vector(column) || is_survival(column))) {
    # A nested table is not a variable, and is an error if it is ever used.
    return(vector("list", length(rows)))
  }
  if (test_all(inherits, c("Date", "POSIXct"))) {
    is_date <- test_all(inherits, "Date")
    segments <- lapply(segments, convert_date, to_date = is_date)
  }
  has_one_type <- length(unique(lapply(segments, function(x) attributes(unname(x[0]))))) == 1
  if (has_one_type && test_all(Negate(is.character)) || test_all(inherits, "difftime")) {
    return(do.call(c, segments)[rows])
  }
  text <- unlist(lapply(segments, as_labels), use.names = FALSE)[rows]
  template <- Find(function(x) is.factor(x) && all(text %in% c(levels(x), NA)), segments)
  if (is.null(template)) text else factor(text, levels(template), ordered = is.ordered(template))
}
