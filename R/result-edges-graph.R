node_test_columns <- c("log2_fold_change", "effect_size", "statistic", "q_value")

#' Convert a network to igraph, for export to Cytoscape or Gephi
#'
#' Makes an undirected graph with a vertex for every modelled taxon, including those with no edge.
#' `igraph::write_graph(graph, "network.graphml", "graphml")` saves it for other programs. GraphML
#' has no missing text, so a rank that is not known is an empty string here.
#'
#' @inheritParams edge_table
#' @param tests `NULL`, or a result of [taxon_tests()]. Each taxon then carries its
#'   `log2_fold_change`, `effect_size`, `statistic` and `q_value`. If several terms were tested,
#'   each name ends in its term.
#' @return An `igraph` object. Its edges carry the columns of [edge_table()], and a `weight`, which
#'   is their `strength`. Its vertices carry the taxon's full `name`, a short `label`, its `module`
#'   (see [node_table()]) and its taxonomy; and, for a fit with an outcome, whether it was
#'   `selected`.
#' @seealso [print.zipgm_associations()] for the bipartite network of taxa and features.
#' @examples
#' network <- zipgm_network(gut_example$counts, taxonomy = gut_example$taxonomy, threads = 1)
#' graph <- as_igraph(network)
#' igraph::vertex_attr_names(graph)
#' @export
as_igraph <- function(fit, ..., tests = NULL) {
  UseMethod("as_igraph")
}

#' @export
as_igraph.default <- function(fit, ..., tests = NULL) {
  edges <- edge_table(fit, ...)
  metadata <- get_edge_metadata(edges)
  vertices <- data.frame(
    taxon = metadata$taxa, label = build_taxon_labels(metadata$taxa, metadata$taxonomy),
    module = find_modules(edges)
  )
  vertices$selected <- if (!is.null(metadata$selected)) metadata$taxa %in% metadata$selected
  vertices <- append_taxonomy(append_tests(vertices, tests), metadata$taxonomy)
  edge_data <- as.data.frame(edges)
  edge_data$weight <- get_edge_weights(edges)
  graph <- build_edge_graph(edges)
  igraph::vertex_attr(graph) <- c(
    list(name = metadata$taxa),
    as_graphml_columns(vertices[!names(vertices) %in% c("taxon", "name")])
  )
  igraph::edge_attr(graph) <- as_graphml_columns(edge_data[-(1:2)])
  graph
}

#' Convert columns to the types that GraphML reads back unchanged
#'
#' @param table A data frame.
#' @noRd
as_graphml_columns <- function(table) {
  lapply(table, function(column) {
    if (is.numeric(column) || is.logical(column) && anyNA(column)) {
      as.double(column)
    } else if (is.logical(column)) {
      column
    } else {
      replace(as.character(column), is.na(column), "")
    }
  })
}

#' Build the graph of a table of edges, with no attributes and its taxa as vertices in order
#'
#' @param edges A table from `new_edge_table()`.
#' @param taxa A character vector that contains all their endpoints.
#' @noRd
build_edge_graph <- function(edges, taxa = get_edge_metadata(edges)$taxa) {
  endpoints <- match(c(rbind(edges$from, edges$to)), taxa)
  igraph::make_graph(endpoints, n = length(taxa), directed = FALSE)
}

#' Get the edges' strengths, or 1 for each if any is unknown
#'
#' @inheritParams build_edge_graph
#' @noRd
get_edge_weights <- function(edges) {
  if (anyNA(edges$strength)) rep(1, nrow(edges)) else edges$strength
}

#' Find each taxon's module, numbered from the largest; NA for a taxon that is in none
#'
#' Modularity is defined for non-negative weights, so negative edges are excluded. The method of
#' Clauset, Newman and Moore (2004) is deterministic.
#'
#' @inheritParams build_edge_graph
#' @noRd
find_modules <- function(edges) {
  taxa <- get_edge_metadata(edges)$taxa
  edges <- edges[!edges$sign %in% -1 & get_edge_weights(edges) > 0, ]
  if (nrow(edges) == 0) {
    return(rep(NA_integer_, length(taxa)))
  }
  graph <- igraph::set_edge_attr(
    build_edge_graph(edges, taxa), "weight", value = get_edge_weights(edges)
  )
  graph <- igraph::simplify(graph)
  membership <- as.integer(igraph::membership(igraph::cluster_fast_greedy(graph)))
  sizes <- tabulate(membership)
  by_size <- order(-sizes, -rowsum(igraph::strength(graph), membership))
  match(membership, by_size[sizes[by_size] > 1])
}

#' Append the taxa's tests to a table of taxa
#'
#' @param table A data frame with a `taxon` column.
#' @inheritParams as_igraph
#' @noRd
append_tests <- function(table, tests) {
  if (is.null(tests)) {
    return(table)
  }
  if (!is.data.frame(tests) || !all(c("taxon", "q_value") %in% names(tests))) {
    stop_zipgm("argument", "{.arg tests} must be a result of {.fn taxon_tests}.")
  }
  if (nrow(tests) > 0 && nrow(table) > 0 && !any(table$taxon %in% tests$taxon)) {
    stop_zipgm("unmatched", c(
      "{.arg tests} has none of the network's taxa. It has {format_items(unique(tests$taxon))}.",
      i = "Make both from the same table, at the same {.arg rank}."
    ))
  }
  term <- as.character(tests[["term"]] %||% rep("", nrow(tests)))
  for (name in unique(term)) {
    rows <- which(term == name)
    rows <- rows[match(table$taxon, tests$taxon[rows])]
    for (column in intersect(node_test_columns, names(tests))) {
      table[[if (all(term == name)) column else paste0(column, "_", name)]] <- tests[[column]][rows]
    }
  }
  table
}
