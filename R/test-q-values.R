#' The q-values of Benjamini and Hochberg, with weights (Genovese, Roeder and Wasserman 2006)
#'
#' @param p_values A numeric vector.
#' @param weights A numeric vector of positive weights, whose mean over all tests is 1.
#' @param test_count A number: all the tests, including any that are omitted because their p-value
#'   is 1.
#' @param block_size An integer: how many p-values are adjusted at a time.
#' @noRd
compute_weighted_q_values <- function(p_values, weights, test_count = length(p_values),
                                      block_size = 1e5) {
  # This is `p.adjust()` in blocks, since its copies of millions of p-values take gigabytes.
  q_values <- p_values / weights
  sorted <- order(q_values, decreasing = TRUE, na.last = NA)
  count <- length(sorted)
  bound <- 1
  for (offset in block_size * (seq_len(ceiling(count / block_size)) - 1)) {
    positions <- seq(offset + 1, min(offset + block_size, count))
    index <- sorted[positions]
    q_values[index] <- pmin(cummin(test_count / (count + 1 - positions) * q_values[index]), bound)
    bound <- min(q_values[index])
  }
  pmax(q_values, p_values)
}

#' The q-values of the marginal tests of one family
#'
#' They are the weighted ones times Storey's estimate of the proportion of unchanged taxa (Ramdas et
#' al. 2019). Correlated taxa move that estimate together, so it only extends a list that the
#' procedure without it has begun.
#'
#' @param p_values A numeric vector, with `NA` for a taxon that was not tested.
#' @param weights A numeric vector of positive weights, which must not depend on the outcome. They
#'   are recycled if no p-value is `NA`.
#' @noRd
compute_adaptive_q_values <- function(p_values, weights) {
  if (anyNA(p_values)) {
    is_tested <- !is.na(p_values)
    q_values <- compute_adaptive_q_values(p_values[is_tested], weights[is_tested])
    return(replace(p_values, is_tested, q_values))
  }
  weights <- weights / mean(weights)
  q_values <- compute_weighted_q_values(p_values, weights)
  pmax(estimate_null_proportion(p_values, weights) * q_values, min(q_values, 1), p_values)
}

#' Storey's estimate of the weighted proportion of null hypotheses
#'
#' @inheritParams compute_weighted_q_values
#' @noRd
estimate_null_proportion <- function(p_values, weights) {
  min(2 * (max(weights, 0) + sum(weights * (p_values > 0.5))) / length(p_values), 1)
}
