# Some profilers list clades beside their members, or functions beside their strata. The names
# determine the nesting, and one level is retained, so that no read is counted twice.

#' Reduce a newly read table to one level, and parse any taxonomy in its names
#'
#' @inheritParams aggregate_to_rank
#' @noRd
resolve_nesting <- function(data, rank) {
  taxa <- colnames(data)
  functions <- parse_strata(taxa)
  if (!is.null(functions)) {
    note <- "Used the community totals, and excluded %d rows that stratify them by species."
    return(exclude_taxa(data, functions %in% taxa, sprintf(note, sum(functions %in% taxa))))
  }
  # Names without ranks, such as paths of NCBI identifiers, yield to a taxonomy with ranks.
  parsed <- parse_name_lineages(taxa)
  parsed <- if (length(parsed) > 1 || !has_ranks(data$taxonomy)) parsed
  paths <- if (is.null(data[["rank"]])) build_lineage_paths(parsed %||% data$taxonomy)
  parents <- detect_stacked_parents(data, paths)
  if (!is.null(parents)) {
    data$taxonomy <- parsed %||% data$taxonomy
    return(unstack_ranks(data, parents, rank, has_lineage_names = !is.null(parsed)))
  }
  data["taxonomy"] <- list(data$taxonomy %||% if (length(parsed) > 1) parsed)
  check_single_rank(data)
  if (is.null(data$transformation)) {
    check_not_derived(data$counts, 2)
  }
  if (any(is_standard_rank(names(data$taxonomy)))) {
    data$taxonomy$Lineage <- NULL
  }
  data
}

#' Get the function of each name such as `"PWY-1|g__A.s__A_b"`, or `NA`; `NULL` without such strata
#'
#' @param taxa A character vector.
#' @noRd
parse_strata <- function(taxa) {
  if (any(grepl("[.]g__", taxa, perl = TRUE))) {
    # make.names() replaces the `|` with a dot.
    taxa <- sub("^((?!.*__.*[.]g__|.__)[^|]*?)[.](g__|unclassified$)", "\\1|\\2", taxa, perl = TRUE)
  }
  is_split <- grepl("|", taxa, fixed = TRUE)
  strata <- utils::head(taxa[is_split], 1000)
  pattern <- paste0(rank_prefix_pattern, "|^[0-9]+$|", top_rank_pattern)
  is_lineage <- !any(is_split) || any(grepl("[|].*[|]", utils::head(strata, 50), perl = TRUE)) ||
    all(grepl(pattern, trimws(sub("[|].*", "", strata, perl = TRUE)), perl = TRUE))
  if (!is_lineage) ifelse(is_split, sub("[|].*", "", taxa, perl = TRUE), NA)
}

#' Build each lineage as one string that ends at its last rank; `NULL` if none can be nested
#'
#' @param taxonomy A data frame or `NULL`.
#' @noRd
build_lineage_paths <- function(taxonomy) {
  paths <- taxonomy[["Lineage"]]
  if (is.null(paths) && length(taxonomy) > 1) {
    ranks <- select_ranks(taxonomy, find_lowest_rank(taxonomy, "Strain"))
    if (anyNA(ranks[[length(ranks)]])) {
      ranks <- lapply(unname(ranks), function(names) replace(names, is.na(names), ""))
      paths <- do.call(paste, c(ranks, sep = ";"))
    }
  }
  # Lineages with equal numbers of entries cannot contain each other.
  depth <- nchar(gsub("[^;|]+", "", c(stats::na.omit(paths), "")[1], perl = TRUE))
  if (!all(grepl(sprintf("^(?:[^;|]++[;|]){%d}[^;|]++$", depth), paths, perl = TRUE))) {
    sub("(?s)^\\s*+(.*[^;|\\s])?.*", "\\1", paths, perl = TRUE)
  }
}

#' Find the lowest standard rank with any name, down to `limit`; or else the last column
#'
#' @inheritParams build_lineage_paths
#' @param limit A string: a standard rank.
#' @noRd
find_lowest_rank <- function(taxonomy, limit) {
  ranks <- names(taxonomy)[!vapply(taxonomy, function(names) all(is.na(names)), NA)]
  level <- match(tolower(ranks), standard_ranks[seq_len(match(tolower(limit), standard_ranks))])
  c(ranks[which.max(level)], utils::tail(names(taxonomy), 1))[1]
}

#' Find the index of each lineage's nearest ancestor in the table, or `NA`
#'
#' @param paths A character vector from `build_lineage_paths()`.
#' @noRd
find_parents <- function(paths) {
  drop_last_rank <- function(x) sub("(?s)^(?:(.*)[;|])?.*", "\\1", x, perl = TRUE)
  prefixes <- drop_last_rank(paths)
  distinct <- setdiff(prefixes, c("", NA))
  parents <- match(prefixes, paths, incomparables = c("", NA))
  while (length(distinct) > 0 && anyNA(parents[prefixes %in% distinct])) {
    shorter <- drop_last_rank(distinct)
    prefixes <- shorter[match(prefixes, distinct)]
    parents <- ifelse(is.na(parents), match(prefixes, paths, incomparables = c("", NA)), parents)
    distinct <- setdiff(shorter, "")
  }
  parents
}

#' Sum some taxa over every clade that contains them, as a dense matrix of samples by clades
#'
#' @param counts A `dgCMatrix`.
#' @param parents An integer vector from `find_parents()`.
#' @param members,clades Integer vectors: the columns to sum, and those of the clades.
#' @noRd
sum_over_clades <- function(counts, parents, members, clades) {
  check_memory(48 * nrow(counts) * length(clades), "Separating the ranks")
  pairs <- matrix(0L, 0, 2)
  ancestors <- parents[members]
  while (!all(is.na(ancestors))) {
    pairs <- rbind(pairs, cbind(members, match(ancestors, clades))[ancestors %in% clades, ])
    ancestors <- parents[ancestors]
  }
  size <- c(ncol(counts), length(clades))
  as.matrix(counts %*% Matrix::sparseMatrix(pairs[, 1], pairs[, 2], x = 1, dims = size))
}

#' Return `find_parents()` if the values of clades include their members, and otherwise `NULL`
#'
#' A complete tree written with `|` is MetaPhlAn's layout, whatever its values. Elsewhere a
#' truncated lineage may have only the reads without a lower rank. It is then often smaller than its
#' members, which a total almost never is.
#'
#' @inheritParams aggregate_to_rank
#' @inheritParams find_parents
#' @noRd
detect_stacked_parents <- function(data, paths) {
  is_duplicate <- duplicated(paths)
  parents <- if (!all(is.na(paths)) && mean(is_duplicate) <= 0.5) find_parents(paths)
  clades <- unique(parents[!is.na(parents)])
  if (length(clades) == 0 || mean(paths[clades] %in% paths[is_duplicate]) > 0.1) {
    return(NULL)
  }
  depth <- nchar(gsub("[^;|]+", "", paths, perl = TRUE))
  steps <- (depth - depth[parents])[which(depth > min(depth, na.rm = TRUE))]
  trusts_names <- !is.null(data$transformation) || any(grepl("|", paths, fixed = TRUE))
  is_stacked <- trusts_names && mean(steps %in% 1) > 0.9
  if (!is_stacked && mean(is.na(steps)) <= 0.5) {
    sums <- sum_over_clades(data$counts, parents, setdiff(which(!is_duplicate), clades), clades)
    ratios <- (as.matrix(data$counts[, clades, drop = FALSE]) / sums)[sums > 0]
    # A single level of clades that merely exceed their members is not evidence of stacking.
    is_stacked <- isTRUE(mean(ratios > 0.9 & (ratios < 1.1 | any(!is.na(parents[clades])))) > 0.9)
  }
  duplicates <- colnames(data)[which(paths == setdiff(paths[is_duplicate], c(NA, ""))[1])]
  if (is_stacked && length(duplicates) > 0) {
    stop_zipgm("ranks", c(
      "The table stacks several ranks, and {format_items(duplicates)} have the same lineage.",
      i = "Add the rank that distinguishes them, such as the strain, or keep the rows of one rank."
    ), taxa = duplicates)
  }
  if (is_stacked) parents
}

#' Retain one rank of a stacked table, and the reads that were assigned only to a higher rank
#'
#' @inheritParams aggregate_to_rank
#' @inheritParams sum_over_clades
#' @param has_lineage_names A flag: the taxa are named by their lineages.
#' @noRd
unstack_ranks <- function(data, parents, rank, has_lineage_names) {
  taxa <- colnames(data)
  ranks <- select_ranks(data$taxonomy, rank %||% find_lowest_rank(data$taxonomy, "Species"))
  rank <- names(ranks)[length(ranks)]
  has_rank <- !is.na(ranks[[rank]])
  is_retained <- has_rank & !has_rank[parents] %in% TRUE
  clades <- which(!has_rank)
  if (length(clades) > 0 && is.null(data$transformation)) {
    remainders <- compute_clade_remainders(data$counts, parents, which(is_retained), clades)
    data$counts <- cbind(data$counts[, has_rank, drop = FALSE], remainders)
    data$counts <- data$counts[, order(order(!has_rank)), drop = FALSE]
    is_retained[clades] <- diff(remainders@p) > 0
  }
  has_remainders <- any(is_retained[clades])
  notes <- c(data$notes, paste0(
    "The table stacks several ranks, so only its ", sum(is_retained & has_rank), " taxa at rank ",
    rank, " are used.", if (has_remainders) " Reads assigned only to higher ranks are unclassified."
  ))
  data <- aggregate_taxa(exclude_taxa(data, !is_retained), rank)
  # New tables will name their taxa by lineage too.
  lineages <- taxa[is_retained & has_rank & (has_lineage_names | grepl(rank_prefix_pattern, taxa))]
  colnames(data$counts)[data$members[lineages]] <- lineages
  rownames(data$taxonomy) <- colnames(data)
  data[c("members", "notes")] <- list(if (!has_remainders) data$members, notes)
  data
}

#' Compute what each clade has beyond its members, as a `dgCMatrix` of samples by clades
#'
#' Real tables do not add up exactly. An excess therefore counts only if it is above the rounding
#' error, and only up to the excess of the parent clade.
#'
#' @inheritParams sum_over_clades
#' @noRd
compute_clade_remainders <- function(counts, parents, members, clades) {
  totals <- as.matrix(counts[, clades, drop = FALSE])
  excess <- pmax(totals - sum_over_clades(counts, parents, members, clades), 0)
  tolerance <- 0 * totals
  fractions <- utils::head(counts@x[counts@x != trunc(counts@x)], 1e4)
  if (length(fractions) > 0) {
    digits <- Find(function(n) mean(abs(fractions - round(fractions, n)) < 1e-12) > 0.9, 1:6)
    term_counts <- sum_over_clades((counts != 0) + 0, parents, members, clades)
    tolerance <- 1e-5 * totals + (term_counts > 0) * (term_counts + 1) * 10^-(digits %||% Inf) / 2
  }
  excess[excess <= tolerance] <- 0
  parents <- match(parents[clades], clades)
  level <- which(is.na(parents))
  while (length(level <- which(parents %in% level)) > 0) {
    bound <- excess[, parents[level]]
    is_within <- bound > 0 & excess[, level] <= bound + tolerance[, parents[level]]
    excess[, level] <- ifelse(is_within, excess[, level], bound)
  }
  remainders <- excess - as.matrix(sum_columns(excess, parents, colnames(excess)))
  as_sparse_matrix(remainders * (remainders > tolerance + (length(fractions) > 0) * totals / 100))
}

#' Signal an error for taxa of several ranks without lineages that relate them
#'
#' A column of ranks is decisive. Prefixes alone may mark reads without a lower rank, unless three
#' ranks each contain nearly all the reads.
#'
#' @inheritParams aggregate_to_rank
#' @noRd
check_single_rank <- function(data) {
  column <- names(data$taxonomy)[has_role(names(data$taxonomy), "rank")]
  has_column <- length(column) > 0
  if (has_ranks(data$taxonomy) || !has_column && !grepl("^[a-z]__[^;|]*$", colnames(data)[1])) {
    return(invisible())
  }
  ranks <- if (has_column) data$taxonomy[[column[1]]] else sub("__.*", "", colnames(data))
  totals <- rowsum(Matrix::colSums(data$counts), get_rank_letter(ranks))
  totals <- totals[rownames(totals) != "x"]
  if (if (has_column) length(totals) > 1 else sum(totals > 0.8 * max(totals, 0)) > 2) {
    stop_zipgm("ranks", c(
      "The table mixes the ranks {format_items(unique(ranks))}, without lineages that relate them.",
      i = "If higher ranks include the reads of lower ones, keep the rows of one rank.",
      i = if (has_column) "If not, add lineages or remove the column {format_items(column)}."
    ))
  }
}
