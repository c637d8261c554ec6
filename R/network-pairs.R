# The network's tests. Each taxon is regressed on a few neighbours; a pair's statistic is the mean
# of its two score tests, one from each end.

# In the order of `Contrast` in src/network/table.h. `from` and `to` are the components that each
# needs, `reverse` is the same contrast from the other endpoint, and `prior` is its initial weight.
edge_contrasts <- data.frame(
  from = c("abundance", "abundance", "presence", "presence", "both"),
  to = c("abundance", "presence", "abundance", "presence", "both"),
  reverse = c(1, 3, 2, 4, 5),
  prior = c(0.15, 0.05, 0.05, 0.25, 0.5)
)

#' Test every pair of taxa that might be an edge
#'
#' @inheritParams build_network_table
#' @inheritParams score_pairs
#' @return A list: the pairs `from` < `to`; the matrices of `score_pairs()`; the fields of
#'   `compute_pair_q_values()`; the `table`, with each taxon's `neighbours`; and the nodes'
#'   `covariates`.
#' @noRd
test_pairs <- function(design, features, threads, save_fits) {
  table <- build_network_table(design, features)
  covariates <- build_node_covariates(design)
  p <- length(features$taxa)
  # Centred logs sum to zero, so half the taxa are always excluded from a regression.
  limit <- min(nrow(design$counts) %/% 8, if (table$is_centred) (p - 1) %/% 2)
  # About one taxon in four gets a false neighbour. More would cost power, fewer would leave bias.
  threshold <- stats::qnorm(0.03 / p, lower.tail = FALSE)
  params <- c(table, covariates, threshold = threshold, limit = limit)
  search <- run_batch(C_find_neighbours, params, threads, "Finding neighbours", p)
  selected <- lapply(search, function(taxa) matrix(taxa + 1L, ncol = p))
  table$neighbours <- search$neighbours
  scores <- score_pairs(
    c(table, covariates), build_neighbour_graph(do.call(rbind, selected)), threads, save_fits
  )
  is_testable <- find_testable_contrasts(features, scores$from, scores$to)
  strata <- stratify_pairs(
    features, design$taxonomy, build_neighbour_graph(selected$neighbours), scores$from, scores$to
  )
  tests <- compute_pair_q_values(scores$z, is_testable, strata)
  if (!is.null(table[["centre"]] %||% design$detection)) {
    is_retested <- tests$q_value <= max_retested_q
    scores <- retest_at_effective_depth(scores, is_retested, table, design, features, threads)
    first <- tests
    tests <- compute_pair_q_values(scores$z * repeat_by_column(is_retested, 5), is_testable, strata)
    tests$p_value[!is_retested] <- first$p_value[!is_retested]
    tests$contrast[!is_retested] <- first$contrast[!is_retested]
  }
  c(scores, tests, list(table = table, covariates = covariates))
}

#' Find the contrasts whose components both taxa of each pair have, contrasts by pairs
#'
#' @inheritParams build_network_table
#' @inheritParams build_pair_graph
#' @noRd
find_testable_contrasts <- function(features, from, to) {
  has_component <- rbind(
    abundance = features$has_abundance, presence = features$has_presence, both = TRUE
  )
  is_testable <- unname(
    has_component[edge_contrasts$from, from, drop = FALSE] &
      has_component[edge_contrasts$to, to, drop = FALSE]
  )
  is_testable[5, ] <- colSums(is_testable) > 2
  is_testable
}

#' Average each pair's two score tests, with the pairs sorted by `from` and then `to`
#'
#' @param params A list: the fields of `TaxonTable`, and each taxon's `neighbours`.
#' @param pairs A matrix from `build_pair_graph()`.
#' @inheritParams zipgm_network
#' @param save_fits A flag: also return the coefficients of the nodes' `fits`.
#' @return A list: `from`, `to`, and matrices, contrasts by pairs, of `z`, `correlation` and its
#'   `error`. That is the error which agrees with z, so it allows for rare taxa as z does.
#' @noRd
score_pairs <- function(params, pairs, threads, save_fits = FALSE) {
  node <- expand_to_entries(pairs, seq_len(ncol(pairs)))
  partner <- pairs@i + 1L
  forward <- which(node < partner)
  backward <- order(partner, node)[forward]
  params <- c(params, list(first_partner = pairs@p, partners = pairs@i, save_fits = save_fits))
  result <- run_batch(C_score_partners, params, threads, "Testing pairs", ncol(pairs))
  directed <- matrix(result$scores, 10)
  average_endpoints <- function(values) {
    reversed <- values[edge_contrasts$reverse, backward, drop = FALSE]
    (values[, forward, drop = FALSE] + reversed) / 2
  }
  z <- directed[1:5, , drop = FALSE]
  correlation <- directed[6:10, , drop = FALSE]
  list(
    from = node[forward], to = partner[forward], z = average_endpoints(z),
    correlation = average_endpoints(correlation), fits = result$fits,
    error = average_endpoints(replace(abs(correlation / z), z == 0, 0)) / average_endpoints(z != 0)
  )
}

#' Build the symmetric sparse adjacency matrix of some pairs
#'
#' @param from,to Integer vectors of taxa.
#' @param p The number of taxa.
#' @noRd
build_pair_graph <- function(from, to, p) {
  Matrix::sparseMatrix(c(from, to), c(to, from), dims = c(p, p))
}

#' Build the symmetric graph that joins each taxon to those in its column of `selected`
#'
#' @param selected An integer matrix with a column for each taxon, and 0 in unused entries.
#' @noRd
build_neighbour_graph <- function(selected) {
  build_pair_graph(col(selected)[selected > 0], selected[selected > 0], ncol(selected))
}

#' Encode each unordered pair as one number
#'
#' @inheritParams build_pair_graph
#' @noRd
encode_pairs <- function(from, to, p) {
  pmin.int(from, to) + as.double(p) * pmax.int(from, to)
}
