# A dominant taxon reduces the reads of rare ones, which correlates their zeros with it and with
# each other. Adjusting for effective depth removes such edges, but induces false ones with the
# dominant taxa. So a pair is tested both ways, and the weaker result is retained: an
# intersection-union test.

# A pair whose first test gives a q-value over this is not tested again, and is no edge at any rate.
max_retested_q <- 0.5
# The empirical null is estimated from about this many pairs, for a standard error of 0.05.
null_pair_count <- 600
# In a sample with fewer taxa than this, the centre follows the dominant taxon. So richness is
# adjusted for too, if more than `max_sparse_proportion` of the samples are that sparse. Without it,
# 15% of the very uneven null tables of 15 taxa in inst/bench/network-errors.R get an edge.
sparse_sample_richness <- 10
max_sparse_proportion <- 0.1

#' Replace the scores of some pairs by those given effective depth, where these are weaker
#'
#' @param scores A list from `score_pairs()`.
#' @param is_retested A logical vector: the pairs to test again.
#' @param table A list from `build_network_table()`, with each taxon's `neighbours`.
#' @inheritParams test_pairs
#' @noRd
retest_at_effective_depth <- function(scores, is_retested, table, design, features, threads) {
  if (!any(is_retested)) {
    return(scores)
  }
  # The centre of relative abundances is already in units of their detection limit.
  if (is.null(table[["centre"]])) {
    design$log_depth <- design$detection
  }
  richness <- count_present_taxa(design$counts[, features$columns, drop = FALSE])
  if (mean(richness < sparse_sample_richness) > max_sparse_proportion) {
    design$covariates <- cbind(design$covariates, log1p(pmin(richness, sparse_sample_richness)))
  }
  params <- c(table, build_node_covariates(design, table[["centre"]]))
  second <- score_debiased_pairs(
    params, features, scores$from[is_retested], scores$to[is_retested], threads
  )
  first <- scores$z[, is_retested]
  is_weaker <- sign(first) * second$z < abs(first) & !is.na(second$error)
  second$z <- second$z * (first * second$z > 0)
  for (name in c("z", "correlation", "error")) {
    scores[[name]][, is_retested][is_weaker] <- second[[name]][is_weaker]
  }
  # A contrast that the further covariate leaves untestable is not significant.
  scores$z[, is_retested][is.na(second$error)] <- 0
  scores
}

#' Score some pairs, and subtract the median of an empirical null
#'
#' Effective depth is measured with error, which leaves a small positive correlation between all
#' taxa. Most pairs are not edges, so their median z estimates that bias.
#'
#' @inheritParams score_pairs
#' @inheritParams build_network_table
#' @inheritParams build_pair_graph
#' @return The matrices of `score_pairs()`, for the given pairs.
#' @noRd
score_debiased_pairs <- function(params, features, from, to, threads) {
  p <- length(features$taxa)
  present <- diff(features$values@p)
  # Each taxon is paired with those at fixed offsets in order of prevalence.
  taxa <- order(-present, signif(Matrix::colSums(features$values^2), 8))
  offsets <- unique(ceiling(seq(1, p %/% 2, length.out = ceiling(null_pair_count / p) + 2)))
  null_pairs <- list(rep(taxa, length(offsets)), taxa[outer(seq_len(p) - 1, offsets, `+`) %% p + 1])
  scores <- score_pairs(
    params, build_pair_graph(c(from, null_pairs[[1]]), c(to, null_pairs[[2]]), p), threads
  )
  select_pairs <- function(from, to) {
    index <- match(encode_pairs(from, to, p), encode_pairs(scores$from, scores$to, p))
    lapply(scores[c("z", "correlation", "error")], function(x) x[, index, drop = FALSE])
  }
  z <- select_pairs(null_pairs[[1]], null_pairs[[2]])$z
  # Common taxa show the most bias, and get the most weight in the tests.
  prevalence <- pmin(present[null_pairs[[1]]], present[null_pairs[[2]]])
  weights <- (z != 0) * repeat_by_column(prevalence, 5)
  contrasts <- list(1, 2:3, 2:3, 4, 5)
  bias <- vapply(contrasts, function(k) compute_weighted_median(z[k, ], weights[k, ]), 1)
  scores <- select_pairs(from, to)
  excess <- pmax(pmin(scores$z, bias), 0)
  scores$z <- scores$z - excess
  scores$correlation <- scores$correlation - excess * scores$error
  scores
}

#' Compute the lower weighted median, or 0 if all weights are 0
#'
#' @param x,weights Numeric vectors.
#' @noRd
compute_weighted_median <- function(x, weights) {
  sorted <- order(x)
  x[sorted][which.max(cumsum(weights[sorted]) >= sum(weights) / 2)] * any(weights > 0)
}
