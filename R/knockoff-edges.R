#' Join the neighbourhoods that the node regressions select into edges
#'
#' Each negative statistic estimates `1 / copies` false neighbours. A false edge needs one false
#' neighbour under "or" and two under "and".
#'
#' @param directed A data frame: the `w` and `sign` of each `taxon` in each `node`'s regression.
#' @param p The number of taxa.
#' @param options A list from `read_knockoff_options()`.
#' @inheritParams knockoff_network
#' @return A list: the `edges`, and the `threshold`, which is one number or one for each node.
#' @noRd
join_neighbourhoods <- function(directed, p, options, combine) {
  node <- directed$node
  taxon <- directed$taxon
  w <- directed$w
  reverse_w <- w[match(taxon + as.double(p) * node, node + as.double(p) * taxon)]
  reverse_w[is.na(reverse_w)] <- 0
  # Each pair is represented by the direction with the larger statistic.
  is_stronger <- w > 0 & (w > reverse_w | w == reverse_w & node < taxon)
  strength <- if (combine == "and") reverse_w else w
  threshold <- if (is_fdr_rule(options$rule)) {
    ratio <- options$fdr * options$copies * if (combine == "and") 2 else 1
    find_fdr_threshold(strength[is_stronger & strength > 0], -w[w < 0], options$rule, ratio)
  } else if (is.numeric(options$rule)) {
    options$rule
  } else {
    unname(vapply(split(w, factor(node, seq_len(p))), knockoff_threshold, 1, options$rule))
  }
  node_threshold <- rep_len(threshold, p)
  selection_count <- (w >= node_threshold[node]) + (reverse_w >= node_threshold[taxon])
  rows <- which(is_stronger & selection_count >= if (combine == "and") 2 else 1)
  rows <- rows[order(-strength[rows])]
  is_forward <- node < taxon
  edges <- list(
    from = pmin(node, taxon), to = pmax(node, taxon), sign = directed$sign, w = strength,
    w_from = ifelse(is_forward, w, reverse_w), w_to = ifelse(is_forward, reverse_w, w)
  )
  list(edges = list2DF(lapply(edges, `[`, rows)), threshold = threshold)
}

#' Filter candidate edges by their q-values, with the false discovery rate controlled in the subset
#'
#' At a cutoff q, the expected number of false discoveries is q times the number of discoveries. All
#' of them may be candidates, so it is divided by the number of retained candidates (Katsevich et
#' al. 2023).
#'
#' @param edges A data frame with `from` < `to`, as indices into the character vector `taxa`.
#' @param tested_edges A table of edges with a `q_value` of at most `fdr`.
#' @param fdr A number.
#' @noRd
filter_candidate_edges <- function(edges, tested_edges, taxa, fdr) {
  keys <- paste(match(tested_edges$from, taxa), match(tested_edges$to, taxa))
  q_values <- tested_edges$q_value[match(paste(edges$from, edges$to), keys)]
  cutoffs <- sort(q_values)
  expected_false <- cutoffs * findInterval(cutoffs, sort(tested_edges$q_value))
  cutoff <- max(cutoffs[expected_false <= fdr * findInterval(cutoffs, cutoffs)], -1)
  list2DF(lapply(edges, `[`, which(q_values <= cutoff)))
}

#' Add each edge's `kind` and `strength`: the largest partial correlation of its components, given
#' the neighbours of both endpoints
#'
#' @inheritParams filter_candidate_edges
#' @param features A list from `build_knockoff_features()`.
#' @noRd
add_partial_correlations <- function(edges, features) {
  nodes <- unique(c(edges$from, edges$to))
  from <- match(edges$from, nodes)
  to <- match(edges$to, nodes)
  values <- features$values[, nodes, drop = FALSE]
  values@x <- values@x - expand_to_entries(values, Matrix::colSums(values) / diff(values@p))
  components <- do.call(cbind, lapply(list(c(1, 0), c(0, 1)), function(weights) {
    weights <- rep(weights, length(nodes))
    standardise_sparse_columns(values, seq_along(nodes), weights, features$unpenalised)$x
  }))
  neighbours <- split(c(rbind(to, from)), c(rbind(from, to)))
  # Edges have many neighbours in common, so one Gram matrix is faster while it is small.
  products <- if (ncol(components) <= 2000) crossprod(components)
  correlations <- vapply(seq_along(from), function(k) {
    endpoints <- c(from[k], to[k])
    # The edges are sorted by strength, and each neighbour takes two degrees of freedom.
    adjusted <- setdiff(
      unlist(lapply(neighbours[endpoints], utils::head, nrow(components) %/% 16)), endpoints
    )
    columns <- c(outer(c(0, length(nodes)), c(adjusted, endpoints), `+`))
    gram <- products[columns, columns] %||% crossprod(components[, columns])
    diag(gram) <- diag(gram) + 1e-6 * nrow(components)
    last <- ncol(gram) - 3:0
    c(stats::cov2cor(crossprod(chol(gram)[last, last]))[1:2, 3:4])
  }, numeric(4))
  component <- max.col(t(correlations) * edges$sign, "first")
  edges$kind <- component_edge_kinds[component]
  edges$strength <- abs(correlations[cbind(component, seq_along(component))])
  edges
}
