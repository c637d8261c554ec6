# Prevalences are binned by factors of sqrt(2).
prevalence_bin_count <- 9

#' Stratify all pairs of taxa by traits that are independent of their test under the null
#'
#' The traits are the logs of the two taxa's prevalences; their relatedness, which is minus the log
#' of the proportion of pairs that are as closely related; and whether a short path connects them.
#'
#' @param features A list from `estimate_taxon_features()`.
#' @param taxonomy `NULL`, or a data frame with the taxa as row names.
#' @param graph A matrix from `build_neighbour_graph()`: the taxa's neighbours.
#' @inheritParams build_pair_graph
#' @return A list: each stratum's `traits` and `size`, and the `stratum` of each given pair.
#' @noRd
stratify_pairs <- function(features, taxonomy, graph, from, to) {
  present <- diff(features$values@p)
  bin <- pmin(round(2 * log2(max(present) / present)), prevalence_bin_count - 1)
  clades <- number_nested_clades(features$taxa, taxonomy)
  unconnected_count <- prevalence_bin_count^2 * length(clades)
  get_stratum <- function(from, to) {
    common_ranks <- Reduce(`+`, lapply(clades, function(clade) clade[from] == clade[to]))
    1 + bin[from] + prevalence_bin_count * (bin[to] + prevalence_bin_count * (common_ranks - 1))
  }
  # Ordered pairs within each clade, by their two bins.
  pair_counts <- vapply(clades, function(clade) {
    p <- length(clade)
    members <- matrix(tabulate(clade + p * bin, p * prevalence_bin_count), p)
    c(crossprod(members) - diag(colSums(members)))
  }, numeric(prevalence_bin_count^2))
  connected <- find_connected_pairs(
    graph, from, to, function(from, to) tabulate(get_stratum(from, to), unconnected_count)
  )
  stratum_counts <- pair_counts - cbind(pair_counts[, -1, drop = FALSE], 0)
  size <- c(stratum_counts - connected$counts, connected$counts) / 2
  levels <- expand.grid(
    first = seq_len(prevalence_bin_count) - 1, second = seq_len(prevalence_bin_count) - 1,
    relatedness = log(sum(pair_counts[, 1]) / colSums(pair_counts)), connected = 0:1,
    KEEP.OUT.ATTRS = FALSE
  )[size > 0, ]
  list(
    traits = cbind(
      rarer = -log(2) / 2 * pmax(levels$first, levels$second),
      commoner = -log(2) / 2 * pmin(levels$first, levels$second),
      relatedness = levels$relatedness, connected = levels$connected
    ),
    size = size[size > 0],
    stratum = cumsum(size > 0)[get_stratum(from, to) + unconnected_count * connected$connected]
  )
}

#' Number each taxon's clade at every rank; the first clade contains all taxa
#'
#' With no taxonomy, species' names still give their genus.
#'
#' @param taxa A character vector.
#' @inheritParams stratify_pairs
#' @return A list of integer vectors. A taxon with no name at a rank is a singleton from there on.
#' @noRd
number_nested_clades <- function(taxa, taxonomy) {
  species <- "^(s_+)?([A-Z][a-z]+)[_ ][a-z].*"
  ranks <- lapply(taxonomy, `[`, match(taxa, rownames(taxonomy)))
  if (length(ranks) == 0) {
    ranks <- list(ifelse(grepl(species, taxa), sub(species, "\\2", taxa), NA))
  }
  clades <- list(rep(1L, length(taxa)))
  for (names in Filter(function(names) !all(is.na(names)), ranks)) {
    key <- clades[[length(clades)]] * as.double(length(taxa)) + match(names, names)
    key[is.na(names)] <- -which(is.na(names))
    clades <- c(clades, list(match(key, key)))
  }
  clades
}

#' Find the pairs that a path of two or three edges connects, other than an edge between them
#'
#' @inheritParams stratify_pairs
#' @param count_pairs A function of some such pairs, `from` and `to`, whose results are added up.
#' @return A list: the flag `connected` for each given pair, and the `counts` over all ordered
#'   pairs.
#' @noRd
find_connected_pairs <- function(graph, from, to, count_pairs) {
  graph <- graph * 1
  p <- ncol(graph)
  degree <- diff(graph@p)
  connected <- logical(length(from))
  counts <- 0
  for (taxa in split_taxon_blocks(p, p)) {
    adjacent <- graph[, taxa, drop = FALSE]
    two_step_walks <- graph %*% adjacent
    # Walks of three steps include those that traverse an edge at either endpoint twice.
    adjacent@x <- degree[adjacent@i + 1L] + expand_to_entries(adjacent, degree[taxa]) - 1
    walks <- two_step_walks + graph %*% two_step_walks - adjacent
    endpoints <- list(walks@i + 1L, expand_to_entries(walks, taxa))
    endpoints <- lapply(endpoints, `[`, walks@x > 0 & endpoints[[1]] != endpoints[[2]])
    counts <- counts + count_pairs(endpoints[[1]], endpoints[[2]])
    in_block <- which(to >= taxa[1] & to <= max(taxa))
    keys <- encode_pairs(endpoints[[1]], endpoints[[2]], p)
    connected[in_block] <- encode_pairs(from[in_block], to[in_block], p) %in% keys
  }
  list(connected = connected, counts = counts)
}
