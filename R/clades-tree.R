# The clades of a taxonomy, as a tree whose leaves are the table's own taxa.

# The rank of taxa that are finer than every rank of their taxonomy, such as OTUs.
lowest_rank_name <- "Taxon"

#' The rank that a table is read at, for a `rank` argument that may name several
#'
#' @inheritParams taxon_tests
#' @noRd
select_lowest_rank <- function(rank) {
  if (is.null(rank) || identical(rank, "all")) {
    return(NULL)
  }
  if (!is.character(rank) || length(rank) == 0 || anyNA(rank) || "all" %in% rank) {
    stop_zipgm("argument", "{.arg rank} must be {.val all}, or name ranks such as {.val Genus}.")
  }
  position <- match(tolower(rank), standard_ranks)
  rank[if (anyNA(position)) length(rank) else which.max(position)]
}

#' A design with the `clades` that `rank` asks for, if it is `"all"` or several ranks
#'
#' @param design A list from `read_test_design()`, at the rank of `select_lowest_rank()`.
#' @inheritParams taxon_tests
#' @noRd
set_tested_clades <- function(design, rank, hypothesis) {
  if (length(rank) < 2 && !identical(rank, "all")) {
    return(design)
  }
  if (hypothesis != "marginal") {
    stop_zipgm("argument", c(
      "The conditional test needs one {.arg rank}, because a clade is the sum of its members.",
      i = "Give one rank, or use {.code hypothesis = \"marginal\"}."
    ))
  }
  if (design$template$allow_negative) {
    stop_zipgm("argument", c(
      "Clades are sums of abundances, so they cannot be tested with {.code transform = \"none\"}.",
      i = "Give the counts or relative abundances, with {.arg load} for absolute effects."
    ))
  }
  taxonomy <- design$taxonomy %||% parse_name_lineages(colnames(design$counts))
  if (is.null(taxonomy)) {
    stop_zipgm("column", "{.arg rank} needs a taxonomy; give one in {.arg taxonomy}.")
  }
  ranks <- if (length(rank) == 1) list_taxonomy_ranks(taxonomy) else rank
  if (length(ranks) == 0) {
    # This reports why the lineages have no ranks.
    select_ranks(taxonomy, "Genus")
  }
  is_member <- diff(design$counts@p) > 0 & !seq_len(ncol(design$counts)) %in% design$reference
  # A taxon that one source table does not list would distinguish that table's samples.
  if (!is_source_adjusted(design)) {
    is_member <- is_member & count_measured_samples(design) == nrow(design$counts)
  }
  design$clades <- build_clade_tree(colnames(design$counts), taxonomy, ranks, is_member)
  design
}

#' The distinct clades at some ranks of a taxonomy
#'
#' Groups with the same members are one node. It is the table's own taxon if there is one member,
#' and otherwise takes the lowest rank that has a name. A group of all taxa is the root, not a node.
#'
#' @param taxa A character vector.
#' @param taxonomy A data frame with a row for each of `taxa`.
#' @param ranks A character vector of its columns.
#' @param is_member A logical vector: the taxa that clades contain.
#' @return A list. `nodes` is a data frame of the taxa and then the clades, with each one's name in
#'   `taxon`, its `rank`, the `top_rank` that has the same members, and the row of its `parent`.
#'   `taxonomy` has their lineages, and `membership` is a dgCMatrix of taxa by clades. `ranks` are
#'   in order from the highest, and end with that of the taxa.
#' @noRd
build_clade_tree <- function(taxa, taxonomy, ranks, is_member) {
  members <- which(is_member)
  lineages <- lapply(ranks, function(rank) select_ranks(taxonomy, rank))
  lineages <- lineages[match(sort(unique(lengths(lineages))), lengths(lineages))]
  levels <- lapply(lineages, group_lineages, members)
  groups <- do.call(rbind, lapply(levels, `[[`, "groups"))
  groups$top_rank <- groups$rank[match(groups$key, groups$key)]
  ranks <- unique(groups$rank)
  ranks <- c(ranks, if (any(levels[[length(levels)]]$groups$size > 1)) lowest_rank_name)
  ranking <- order(!groups$is_named, ifelse(groups$is_named, -1, 1) * groups$depth)
  distinct <- groups[sort(ranking[!duplicated(groups$key[ranking])]), ]
  clades <- distinct[distinct$size > 1 & distinct$size < length(members), ]
  paths <- do.call(cbind, lapply(levels, function(level) match(level$keys, clades$key)))
  nodes <- data.frame(
    taxon = c(taxa, qualify_clade_names(clades, taxa)),
    rank = c(rep(ranks[length(ranks)], length(taxa)), clades$rank),
    top_rank = c(rep(ranks[length(ranks)], length(taxa)), clades$top_rank),
    parent = link_parents(cbind(paths + length(taxa), members), length(taxa) + nrow(clades))
  )
  nodes$top_rank[distinct$first[distinct$size == 1]] <- distinct$top_rank[distinct$size == 1]
  membership <- Matrix::sparseMatrix(
    members[row(paths)[!is.na(paths)]], paths[!is.na(paths)],
    x = 1, dims = c(length(taxa), nrow(clades)), use.last.ij = TRUE,
    dimnames = list(NULL, nodes$taxon[-seq_along(taxa)])
  )
  # A clade has the lineage of its first member, down to its own rank.
  depth <- match(names(taxonomy), names(lineages[[length(lineages)]]), length(taxonomy) + 1)
  taxonomy <- taxonomy[c(seq_along(taxa), clades$first), , drop = FALSE]
  taxonomy[outer(c(rep(Inf, length(taxa)), clades$depth), depth, `<`)] <- NA
  rownames(taxonomy) <- nodes$taxon
  list(nodes = nodes, taxonomy = taxonomy, membership = membership, ranks = ranks)
}

#' Group some taxa by their lineages down to one rank
#'
#' Groups are nested, so one is identified at every rank by a key of its first member and its size.
#'
#' @param lineage A data frame from `select_ranks()`.
#' @param members An integer vector of its rows.
#' @return A list: a data frame of the `groups`, and the `keys` of each member's group.
#' @noRd
group_lineages <- function(lineage, members) {
  keys <- build_lineage_keys(lineage)
  distinct <- !duplicated(keys)
  labels <- build_lineage_labels(lineage[distinct, , drop = FALSE])[match(keys, keys[distinct])]
  first <- members[match(keys[members], keys[members])]
  size <- tabulate(first, nrow(lineage))
  rows <- unique(first)
  groups <- data.frame(
    taxon = labels[rows], rank = names(lineage)[length(lineage)], depth = length(lineage),
    is_named = !is.na(lineage[[length(lineage)]][rows]), first = rows, size = size[rows],
    key = paste(rows, size[rows])
  )
  list(groups = groups, keys = groups$key[match(first, rows)])
}

#' Each node's parent, or `NA` under the root
#'
#' @param paths An integer matrix with each taxon's nodes from the top down, or `NA` for none.
#' @param node_count An integer.
#' @noRd
link_parents <- function(paths, node_count) {
  parent <- rep(NA_integer_, node_count)
  ancestor <- rep(NA_integer_, nrow(paths))
  for (node in asplit(paths, 2)) {
    rows <- which(!is.na(node) & !(node == ancestor) %in% TRUE)
    parent[node[rows]] <- ancestor[rows]
    ancestor[rows] <- node[rows]
  }
  parent
}

#' The names of clades, with their ranks where another clade or a taxon has the same name
#'
#' @param clades A data frame with `taxon` and `rank`.
#' @inheritParams build_clade_tree
#' @noRd
qualify_clade_names <- function(clades, taxa) {
  names <- clades$taxon
  is_shared <- names %in% c(taxa, names[duplicated(names)])
  names[is_shared] <- sprintf("%s (%s)", names, tolower(clades$rank))[is_shared]
  make.unique(c(taxa, names), sep = " #")[-seq_along(taxa)]
}

#' The columns of a taxonomy that are ranks and name some taxon, from the highest
#'
#' @param taxonomy `NULL`, or a data frame.
#' @noRd
list_taxonomy_ranks <- function(taxonomy) {
  names <- names(Filter(function(column) !all(is.na(column)), taxonomy))
  position <- match(tolower(names), standard_ranks)
  if (all(is.na(position))) setdiff(names, "Lineage") else names[order(position, na.last = NA)]
}
