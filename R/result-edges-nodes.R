#' The taxa of a network: hubs and modules
#'
#' Gives each taxon's centrality and module in a network. A module is a set of taxa with more
#' positive edges among themselves than to the rest. It is found by the method of Clauset et al.
#' (2004), with edges weighted by their strength.
#'
#' Any network can be cut into modules, so ask for `subsamples` before you interpret one. The
#' network is then made again from random subsamples, each with 80% of the samples (or of the
#' subjects), and every module is matched to the most similar one there. Hennig (2007) reads a mean
#' similarity over 0.75 as a stable cluster, and one under 0.5 as a dissolved one.
#'
#' @param network A result that has edges, or a table of them; see [edge_table()].
#' @param ... Passed to [edge_table()].
#' @inheritParams as_igraph
#' @return A data frame with a row for each modelled taxon, the best connected first:
#' * `taxon`.
#' * `degree`: its number of edges.
#' * `strength`: the sum of their strengths.
#' * `centrality`: how near it is to all other taxa, from 0 (no edge) to 1 (an edge to each). It is
#'   the mean of one over the number of edges between the two, known as harmonic centrality.
#' * `betweenness`: the proportion of shortest paths between other taxa that pass through it.
#' * `module`: a number, from 1 for the largest. It is NA for a taxon with no positive edge.
#' * `module_stability`, with `subsamples`: the mean Jaccard similarity of its module, from 0 to 1.
#' * The columns of `tests`, and the taxonomy.
#' @references Clauset, A., Newman, M. E. J. and Moore, C. (2004). Finding community structure in
#'   very large networks. *Physical Review E* 70, 066111.
#'
#'   Hennig, C. (2007). Cluster-wise assessment of cluster stability. *Computational Statistics &
#'   Data Analysis* 52, 258-271.
#' @examples
#' network <- zipgm_network(gut_example$counts, threads = 1)
#' head(node_table(network))
#' @export
node_table <- function(network, ..., tests = NULL) {
  UseMethod("node_table")
}

#' @export
node_table.default <- function(network, ..., tests = NULL) {
  edges <- edge_table(network, ...)
  metadata <- get_edge_metadata(edges)
  graph <- build_edge_graph(edges)
  other_count <- length(metadata$taxa) - 1
  table <- data.frame(
    taxon = metadata$taxa, degree = as.integer(igraph::degree(graph)),
    strength = as.double(igraph::strength(graph, weights = get_edge_weights(edges))),
    centrality = igraph::harmonic_centrality(graph) / max(other_count, 1),
    betweenness = igraph::betweenness(graph) / max(choose(max(other_count, 0), 2), 1),
    module = find_modules(edges)
  )
  table <- table[order(-table$degree, -table$strength), ]
  rownames(table) <- NULL
  append_taxonomy(append_tests(table, tests), metadata$taxonomy)
}

#' @inheritParams build_edge_graph
#' @noRd
count_degrees <- function(edges, taxa) {
  tabulate(match(c(edges$from, edges$to), taxa), length(taxa))
}

#' Tabulate the taxa that have `edges`, by decreasing degree
#'
#' @inheritParams build_edge_graph
#' @noRd
tabulate_connected_taxa <- function(edges) {
  metadata <- get_edge_metadata(edges)
  degree <- count_degrees(edges, metadata$taxa)
  table <- append_taxonomy(data.frame(taxon = metadata$taxa, edges = degree), metadata$taxonomy)
  sort_nonzero_rows(table, degree)
}
