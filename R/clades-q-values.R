#' The q-values that control the false discovery rate over all tests, and within each rank
#'
#' At a rate `alpha`, the p-filter (Barber and Ramdas 2017) rejects the largest set that meets
#' Benjamini and Hochberg's condition both as a whole and within every rank. These sets are nested,
#' so removing the test that needs the highest rate, again and again, gives every q-value. Weights
#' and null proportions are as in `compute_adaptive_q_values()`.
#'
#' @inheritParams compute_adaptive_q_values
#' @param rank A character vector: each test's rank.
#' @noRd
compute_multirank_q_values <- function(p_values, weights, rank) {
  tested <- order(rank, p_values / weights, na.last = NA, method = "radix")
  p <- p_values[tested]
  weights <- weights[tested]
  layers <- split(seq_along(p), factor(rank[tested], unique(rank[tested])))
  # The expected number of null tests that are as extreme, and the rate at which a list begins.
  describe_layer <- function(rows) {
    weights <- weights[rows] / mean(weights[rows])
    list(
      expected = p[rows] / weights * length(rows) * estimate_null_proportion(p[rows], weights),
      min_rate = min(compute_weighted_q_values(p[rows], weights))
    )
  }
  overall <- describe_layer(seq_along(p))
  within <- unlist(use.names = FALSE, lapply(layers, function(rows) {
    layer <- describe_layer(rows)
    pmax(layer$expected / seq_along(rows), layer$min_rate, overall$min_rate)
  }))
  first <- vapply(layers, min, 1L, USE.NAMES = FALSE)
  last <- first + lengths(layers, use.names = FALSE) - 1L
  q_values <- numeric(length(p))
  q_value <- 1
  for (count in rev(seq_along(p))) {
    rates <- pmax.int(within[last], overall$expected[last] / count)
    layer <- which.max(rates)
    q_value <- min(q_value, rates[layer])
    q_values[last[layer]] <- q_value
    if (last[layer] > first[layer]) {
      last[layer] <- last[layer] - 1L
    } else {
      first <- first[-layer]
      last <- last[-layer]
    }
  }
  replace(p_values, tested, pmax(q_values, p))
}
