#' Convert the user's taxonomy to a data frame of character columns, or `NULL` if it has none
#'
#' @param taxonomy A matrix, data frame, S4 table, vector of lineages, or `NULL`.
#' @param has_ids A flag: its row names or first column may identify the taxa, which then become the
#'   result's row names.
#' @noRd
as_taxonomy_frame <- function(taxonomy, has_ids = TRUE) {
  if (is.null(taxonomy)) {
    return(NULL)
  }
  if (is.atomic(taxonomy) && is.null(dim(taxonomy)) && is_text(taxonomy)) {
    return(set_taxon_ids(split_lineages(as_text(taxonomy)), names(taxonomy)))
  }
  frame <- as_plain_frame(taxonomy, "taxonomy")
  frame <- if (has_ids) trim_frame(frame, "taxonomy") else frame
  ids <- get_explicit_row_names(frame)
  name <- names(frame)[1]
  has_ids <- has_ids & length(frame) > 1 & !has_text_row_names(frame) & !is_standard_rank(name)
  if (has_ids && (is_id_column_name(name) || !anyDuplicated(frame[[1]]))) {
    ids <- as_text(frame[[1]])
    frame <- frame[-1]
  }
  # A rank without any name is read from a file as a logical column.
  is_label <- vapply(frame, function(column) is_text(column) || all(is_blank(column)), NA)
  frame <- frame[is_label & !has_role(names(frame), c("taxon_id", "property"))]
  frame[] <- lapply(frame, as_text)
  frame <- expand_lineage_column(frame)
  frame[] <- lapply(frame, function(column) {
    labels <- unique(column)
    cleaned <- trimws(gsub("\"", "", labels, fixed = TRUE), whitespace = "[\\h\\v]")
    cleaned <- unify_labels(cleaned, fold_lookalikes(cleaned))
    is_unnamed <- grepl("^(([a-zA-Z]|sk|D_[0-9]+)?__|NA)?$", cleaned, perl = TRUE)
    replace(cleaned, is_unnamed, NA)[match(column, labels)]
  })
  if (length(frame) > 0) set_taxon_ids(frame, ids)
}

#' Give a taxonomy a column for each standard rank, if it encodes the ranks in another way
#'
#' @param frame A plain data frame of character columns.
#' @return A data frame. If columns were renamed, the attribute `aliases` maps their old names.
#' @noRd
expand_lineage_column <- function(frame) {
  keys <- normalise_name(names(frame))
  if (has_ranks(frame)) {
    return(frame[keys != "lineage"])
  }
  examples <- lapply(frame, function(x) restore_separators(utils::head(x[!is_blank(x)], 50)))
  contains <- function(regex) vapply(examples, function(x) any(grepl(regex, x, perl = TRUE)), NA)
  is_lineage <- contains("(__|^([dk]|domain|kingdom)[:=]).*[;|] ?[a-z]+(__|[:=])") |
    contains("^(Root[^;]*; ?)?(Bacteria|Archaea) ?([[(][0-9.%]+.)?[;|]") |
    has_role(names(frame), "lineage") & contains("[;|]|__|^[dkDK]:")
  is_rank <- has_role(names(frame), "rank") | keys == "ranklineage"
  is_level <- contains("^\\W*([dkpcofgs]|sk|D_\\d+)(__|:)") |
    grepl("^(rank|taxonomy|ta|level|l|v)?[0-9]$", keys)
  if (any(is_lineage)) {
    # SINTAX lists each lineage with confidence values, and again truncated at its cutoff.
    index <- which(is_lineage)[order(contains("\\([0-9.]+\\)")[is_lineage])[1]]
    ranks <- split_lineages(frame[[index]], .subset(frame, match("ranklineage", keys))[[1]])
    cbind(ranks, frame[!is_lineage & !is_rank & !keys %in% tolower(names(ranks))])
  } else if (sum(is_level) > 1) {
    rename_rank_columns(frame, is_level)
  } else if (any(is_rank) && "name" %in% keys) {
    expand_named_ranks(frame, frame[keys == "name"][[1]], frame[is_rank][[1]])
  } else {
    frame
  }
}

#' @param is_level A logical vector: the columns, such as `Rank1`, that each contain one rank.
#' @rdname expand_lineage_column
#' @noRd
rename_rank_columns <- function(frame, is_level) {
  columns <- lapply(frame[is_level], function(x) gsub("[\";|]", "", replace(x, is.na(x), "")))
  ranks <- split_lineages(do.call(paste, c(unname(columns), sep = ";")))
  ranks$Lineage <- NULL
  if (!has_ranks(ranks)) {
    return(frame)
  }
  aliases <- vapply(columns, function(column) {
    matches <- colSums(ranks == parse_lineage_entries(column)$name, na.rm = TRUE)
    if (max(matches) > 0) names(which.max(matches)) else NA_character_
  }, "")
  structure(cbind(ranks, frame[!is_level]), aliases = aliases[!is.na(aliases)])
}

#' @param names,ranks Character vectors: each row's name and rank, as Kraken and Bracken give them.
#' @rdname expand_lineage_column
#' @noRd
expand_named_ranks <- function(frame, names, ranks) {
  if (any(startsWith(names, "  "), na.rm = TRUE)) {
    # Kraken indents each name under its clade.
    depth <- (nchar(names) - nchar(trimws(names, "left"))) %/% 2
    entries <- paste0(get_rank_letter(ranks), "__", gsub("[;|]", " ", trimws(names)))
    extend_path <- function(path, row) c(utils::head(path, depth[row]), entries[row])
    paths <- Reduce(extend_path, seq_along(names), character(), accumulate = TRUE)
    return(split_lineages(vapply(paths[-1], paste, "", collapse = ";")))
  }
  rank <- rank_names[match(setdiff(get_rank_letter(ranks), "x"), rank_letters[-(1:2)])]
  if (length(rank) == 1 && !is.na(rank)) list2DF(stats::setNames(list(names), rank)) else frame
}

#' Test which column names are standard ranks
#'
#' @param x A character vector.
#' @noRd
is_standard_rank <- function(x) {
  tolower(x) %in% standard_ranks
}

#' Test whether a taxonomy has at least two standard ranks
#'
#' @param taxonomy A data frame or `NULL`.
#' @noRd
has_ranks <- function(taxonomy) {
  sum(is_standard_rank(names(taxonomy))) > 1
}

#' Validate identifiers, and set them as the row names of a taxonomy
#'
#' @param frame A data frame.
#' @param ids A character vector or `NULL`.
#' @noRd
set_taxon_ids <- function(frame, ids) {
  `rownames<-`(frame, check_identifiers(check_encoding(ids), "taxon"))
}

#' Add a taxonomy to a table, in the order of its taxa
#'
#' @param data A `microbiome_data` object, which is returned.
#' @param taxonomy A data frame from `as_taxonomy_frame()`.
#' @noRd
attach_taxonomy <- function(data, taxonomy) {
  taxa <- colnames(data)
  ids <- if (data$named[["taxa"]]) get_explicit_row_names(taxonomy)
  if (is.null(ids)) {
    check_length(nrow(taxonomy), data, "taxonomy", margin = 2)
  }
  rows <- match_labels(taxa, ids %||% taxa)
  unmatched <- taxa[is.na(rows)][!is_unassigned(taxa[is.na(rows)])]
  if (length(unmatched) > 0) {
    hint <- describe_renaming(unmatched, setdiff(ids, taxa))
    problem <- "{length(unmatched)} tax{?on is/a are} not in {.arg taxonomy}:
                {format_items(unmatched)}."
    if (!is.null(hint) || all(is.na(rows))) {
      hint <- hint %||% paste0("It has ", format_items(ids), ".")
      stop_zipgm("unmatched", c(problem, i = "{hint}"), taxa = unmatched)
    }
    warn_zipgm("unmatched", c(problem, i = "They count as unclassified."), taxa = unmatched)
  }
  data$rank_aliases <- attr(taxonomy, "aliases")
  data$taxonomy <- new_frame(lapply(taxonomy, `[`, rows), taxa)
  data$may_nest <- TRUE
  data
}

#' Append the ranks to a table of taxa
#'
#' @param table A data frame with a `taxon` column.
#' @param taxonomy A data frame with the taxa as row names, or `NULL`.
#' @noRd
append_taxonomy <- function(table, taxonomy) {
  rows <- match(table$taxon, rownames(taxonomy))
  for (rank in setdiff(names(taxonomy), c(names(table), ""))) {
    table[[rank]] <- taxonomy[[rank]][rows]
  }
  table
}
