# The Benjamini-Hochberg procedure is weighted (Genovese, Roeder and Wasserman 2006) towards the
# types of pair that are more often edges. The weights start from a prior that was estimated on real
# tables, and are then updated from this table's discoveries.

# The prior means and standard deviations of the coefficients of a pair's log discovery rate on its
# traits. The means are near the medians that inst/bench/network-weights.R estimates.
trait_prior <- data.frame(
  trait = c("rarer", "commoner", "relatedness", "connected"),
  mean = c(1.2, -0.2, 0.9, 0), sd = c(0.4, 0.4, 0.3, 1)
)
# The prior weight of positive edges. In that script they are 75% to 100% of the discoveries.
positive_prior <- 0.85
# This proportion of the weight is uniform, so that no type of pair has a weight near 0.
uniform_weight_proportion <- 0.1
# Weights are estimated from the discoveries at this rate, whatever the user's `fdr`.
weight_training_fdr <- 0.1
# They converge within this many iterations. With no discovery in the first, the prior is used.
weight_iterations <- 3

#' Compute the q-values of pairs from their signed contrasts
#'
#' A pair's p-value is a weighted Bonferroni bound over its ten signed contrasts. Pairs that were
#' not scored count with a p-value of 1.
#'
#' @param z A matrix, contrasts by pairs.
#' @param is_testable A matrix from `find_testable_contrasts()`.
#' @param strata A list from `stratify_pairs()`.
#' @return A list: the `p_value`, `q_value` and best `contrast` of each pair, and the traits'
#'   estimated `coefficients`.
#' @noRd
compute_pair_q_values <- function(z, is_testable, strata) {
  signed <- row(z) + 5 * (z < 0)
  tails <- stats::pnorm(-abs(z))
  prior <- c(outer(edge_contrasts$prior, c(positive_prior, 1 - positive_prior)))
  contrast_weights <- prior
  coefficients <- trait_prior$mean
  for (iteration in seq_len(weight_iterations)) {
    total <- drop(crossprod(is_testable, contrast_weights[1:5] + contrast_weights[6:10]))
    tests <- select_best_contrasts(tails / (contrast_weights[signed] * is_testable))
    tests$p_value <- pmin(tests$p_value * total, 1)
    rate <- exp(drop(strata$traits %*% coefficients))
    weights <- uniform_weight_proportion + (1 - uniform_weight_proportion) * rate /
      stats::weighted.mean(rate, strata$size)
    tests$q_value <-
      compute_weighted_q_values(tests$p_value, weights[strata$stratum], round(sum(strata$size)))
    discoveries <- which(tests$q_value <= weight_training_fdr)
    if (iteration == weight_iterations || length(discoveries) == 0) break
    counts <- matrix(tabulate(signed[cbind(tests$contrast[discoveries], discoveries)], 10), 5)
    contrast_weights <- estimate_proportions(c(apply(counts, 2, symmetrise_mixed_counts)), prior)
    stratum_counts <- tabulate(strata$stratum[discoveries], length(rate))
    coefficients <- fit_trait_coefficients(stratum_counts, strata)
  }
  c(tests, list(coefficients = coefficients))
}

#' Select each pair's minimum weighted `p_value` and its `contrast`
#'
#' @param bounds A matrix, contrasts by pairs.
#' @noRd
select_best_contrasts <- function(bounds) {
  bounds[is.na(bounds)] <- Inf
  contrast <- max.col(-t(bounds), ties.method = "first")
  list(p_value = bounds[cbind(contrast, seq_along(contrast))], contrast = contrast)
}

#' Make counts by contrast invariant to the order of the two taxa
#'
#' @param counts A numeric vector, whose second and third entries are the mixed contrasts.
#' @noRd
symmetrise_mixed_counts <- function(counts) {
  replace(counts, 2:3, mean(counts[2:3]))
}

#' Estimate the weight of each type of test from its number of discoveries
#'
#' The prior always has at least a fifth of the weight, so that no type has a weight near 0.
#'
#' @param discoveries,prior Numeric vectors; the second sums to 1.
#' @param prior_count A number: the prior's weight, in discoveries.
#' @noRd
estimate_proportions <- function(discoveries, prior, prior_count = 10) {
  proportions(discoveries + prior * (prior_count + sum(discoveries) / 4))
}

#' Find the posterior mode of a Poisson regression of the strata's discoveries on their traits
#'
#' @param discoveries A numeric vector: the number in each stratum.
#' @inheritParams compute_pair_q_values
#' @noRd
fit_trait_coefficients <- function(discoveries, strata) {
  coefficients <- trait_prior$mean
  for (iteration in 1:25) {
    expected <- strata$size * exp(drop(strata$traits %*% coefficients))
    expected <- expected * sum(discoveries) / sum(expected)
    means <- colSums(strata$traits * expected) / sum(discoveries)
    traits <- strata$traits - repeat_by_column(means, length(discoveries))
    step <- drop(solve(
      crossprod(traits, traits * expected) + diag(1 / trait_prior$sd^2),
      crossprod(traits, discoveries) - (coefficients - trait_prior$mean) / trait_prior$sd^2
    ))
    coefficients <- coefficients + step / max(1, abs(step))
    if (max(abs(step)) < 1e-3) break
  }
  coefficients
}
