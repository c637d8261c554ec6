# The tests of a comparison. A pair's dependence is the mean product of its two taxa's residuals in
# the pooled network. Under the null, those products are independent of the classes.

# The mean z of a pooled edge under the alternative: about the minimum that one class can detect.
alternative_edge_z <- 3
# The prior weight of the pooled network's edges. The rest is uniform over all pairs, since an edge
# whose sign differs between classes cancels when they are pooled.
pooled_edge_prior <- 0.5
# The prior weights of the contrasts: those of `edge_contrasts`, and one that adds the
# abundance-abundance and presence-presence products.
difference_prior <- c(0.15, 0.05, 0.05, 0.2, 0.4, 0.15)
# The global test sums over at most this many of the most probable edges, and three for each taxon.
max_summed_edges <- 1000
# The tested classes nominate at most this many partners of a taxon together, and 40 each. So the
# number of tests, classes times pairs, is linear in the classes.
max_scanned_partners <- 200

#' Test every pair that might differ between the classes
#'
#' @param pooled A list from `fit_network()`.
#' @param classes A list from `build_class_design()`.
#' @inheritParams zipgm_network
#' @return A list: the pairs `from` < `to`, with their `p_value`, `q_value` and best `contrast`;
#'   `z`, contrasts by pairs; that contrast's `correlation` and `error`, classes by pairs; and
#'   `edges_p_value`, for the pooled network's edges together.
#' @noRd
test_differences <- function(pooled, classes, threads) {
  tests <- pooled$tests
  p <- length(pooled$features$taxa)
  check_memory(32 * length(classes$label) * p, "Comparing the networks")
  params <- c(tests$table, tests$covariates, classes, tests["fits"])
  scan <- run_batch(C_scan_differences, params, threads, "Scanning for differences", p)
  probabilities <- estimate_edge_probabilities(tests, pooled$features)
  probable <- order(-colSums(probabilities))
  probable <- probable[colSums(probabilities)[probable] > 0.01 | seq_along(probable) <= 3 * p]
  ranked <- matrix(scan$candidates + 1L, ncol = p * classes$n_tested)
  ranked <- utils::head(ranked, ceiling(max_scanned_partners / classes$n_tested))
  candidates <- Matrix::triu(build_neighbour_graph(matrix(ranked, ncol = p)))
  from <- c(tests$from[probable], candidates@i + 1L)
  to <- c(tests$to[probable], expand_to_entries(candidates, seq_len(p)))
  is_new <- !duplicated(encode_pairs(from, to, p))
  pairs <- list(from = from[is_new], to = to[is_new])
  check_memory((900 + 100 * classes$n_classes) * sum(is_new), "Comparing the networks")
  score_differences <- function(rows, contrast = NULL, tested = NULL) {
    run_batch(C_score_differences, c(params, list(
      residuals = scan$residuals, from = pairs$from[rows] - 1L, to = pairs$to[rows] - 1L,
      contrast = if (!is.null(contrast)) contrast - 1L, tested = tested - 1L
    )), threads, "Testing differences", length(rows))
  }
  z <- score_differences(seq_along(pairs$from))$values
  edge_weights <- cbind(
    probabilities[, probable, drop = FALSE], matrix(0, 6, ncol(z) - length(probable))
  )
  is_testable <- find_testable_differences(pooled$features, pairs)
  differences <- compute_difference_q_values(
    z, classes$n_tested, edge_weights, is_testable, choose(p, 2)
  )
  # An edge with no evidence of a difference is described by the contrast that makes it an edge.
  edge_contrast <- max.col(t(edge_weights), "first")
  unchanged <- which(differences$q_value > max_retested_q & colSums(edge_weights) > 0.5)
  differences$contrast[unchanged] <- edge_contrast[unchanged]
  estimates <- score_differences(seq_along(pairs$from), differences$contrast)
  summed <- seq_len(min(length(probable), 3 * p, max_summed_edges))
  check_memory(48 * length(classes$label) * length(summed), "Comparing the networks")
  p_values <- vapply(seq_len(classes$n_tested), function(class) {
    scores <- score_differences(summed, edge_contrast[summed], class)
    compute_sum_p_value(scores, colSums(edge_weights)[summed], threads)
  }, 1)
  c(pairs, differences, list(
    z = z, correlation = estimates$values, error = estimates$details,
    edges_p_value = min(classes$n_tested * p_values, 1)
  ))
}

#' Estimate the probability that each pair is an edge of the pooled network through each contrast
#'
#' Under the null it is independent of the class in which an edge is stronger, so it may weight
#' tests.
#'
#' @param tests A list from `test_pairs()`.
#' @param features A list from `estimate_taxon_features()`.
#' @noRd
estimate_edge_probabilities <- function(tests, features) {
  p <- length(features$taxa)
  z <- abs(rbind(tests$z, (tests$z[1, ] + tests$z[4, ]) / sqrt(2)))
  prior_odds <- max(sum(tests$q_value <= weight_training_fdr), p / 4) / choose(p, 2)
  ratios <- exp(pmin(alternative_edge_z * z, 600) - alternative_edge_z^2 / 2) / 2
  ratios <- ratios * find_testable_differences(features, tests)
  contrast_weights <- difference_prior
  for (iteration in seq_len(weight_iterations)) {
    odds <- prior_odds * contrast_weights * ratios
    probabilities <- odds / repeat_by_column(1 + colSums(odds), 6)
    contrast_weights <- estimate_contrast_weights(probabilities)
  }
  probabilities
}

#' Estimate the proportion of a table's edges that each contrast has
#'
#' @param probabilities A matrix from `estimate_edge_probabilities()`.
#' @noRd
estimate_contrast_weights <- function(probabilities) {
  estimate_proportions(symmetrise_mixed_counts(rowSums(probabilities)), difference_prior)
}

#' Find the contrasts of a difference whose components each pair has
#'
#' @inheritParams estimate_edge_probabilities
#' @param pairs A list with `from` and `to`.
#' @noRd
find_testable_differences <- function(features, pairs) {
  is_testable <- find_testable_contrasts(features, pairs$from, pairs$to)
  rbind(is_testable, is_testable[1, ] & is_testable[4, ])
}

#' Compute the q-values of differences, with the weight divided between the pooled edges and all
#' pairs
#'
#' @param z A matrix, contrasts by pairs: the largest |z| of a class.
#' @param n_tested The number of classes that were tested.
#' @param edge_weights A matrix like `z`, from `estimate_edge_probabilities()`.
#' @param is_testable A matrix from `find_testable_differences()`.
#' @param n_pairs The number of all pairs.
#' @noRd
compute_difference_q_values <- function(z, n_tested, edge_weights, is_testable, n_pairs) {
  tails <- 2 * n_tested * stats::pnorm(-z)
  prior <- c(pooled_edge_prior, (1 - pooled_edge_prior) * estimate_contrast_weights(edge_weights))
  edge_weights <- edge_weights * n_pairs / max(sum(edge_weights), 1e-300)
  contrast_weights <- matrix(rep(prior, ncol(z)), 7)
  for (iteration in seq_len(weight_iterations)) {
    uniform <- is_testable * contrast_weights[-1, , drop = FALSE]
    from_edges <- edge_weights * repeat_by_column(contrast_weights[1, ], 6)
    uniform_scale <- (1 - contrast_weights[1, ]) / colSums(uniform)
    weights <- from_edges + uniform * repeat_by_column(uniform_scale, 6)
    tests <- select_best_contrasts(tails / weights)
    tests$p_value <- pmin(tests$p_value * colSums(weights), 1)
    tests$q_value <- compute_weighted_q_values(tests$p_value, colSums(weights), n_pairs)
    discoveries <- which(tests$q_value <= weight_training_fdr)
    if (iteration == weight_iterations || length(discoveries) == 0) break
    best <- cbind(tests$contrast[discoveries], discoveries)
    as_edge <- from_edges[best] / weights[best]
    types <- apply(diag(6), 2, symmetrise_mixed_counts)[, best[, 1], drop = FALSE]
    counts <- rbind(as_edge, types * repeat_by_column(1 - as_edge, 6))
    # Differences are few, so the prior is weak, and each discovery is left out of its weights.
    estimate_weights <- function(counts) estimate_proportions(counts, prior, prior_count = 4)
    contrast_weights[] <- estimate_weights(rowSums(counts))
    contrast_weights[, discoveries] <- apply(rowSums(counts) - counts, 2, estimate_weights)
  }
  tests
}

#' Compute the p-value of a weighted sum of the edges' squared z, for one class
#'
#' Edges that have taxa in common are dependent. The null distribution is that of flipping the sign
#' of each unit's scores, whose first three moments have closed forms.
#'
#' @param scores A list: the edges' z as `values`, and the units' terms in them as `details`.
#' @param weights A numeric vector with a value for each edge.
#' @inheritParams zipgm_network
#' @noRd
compute_sum_p_value <- function(scores, weights, threads) {
  local_blas_threads(get_thread_count(threads))
  terms <- scores$details * repeat_by_column(sqrt(weights), nrow(scores$details))
  compute_sign_flip_tail(sum(weights * scores$values^2), terms)
}
