# The bootstrap of held-out predictions, which needs no further fit (Tsamardinos, Greasidou and
# Borboudakis 2018).

# The Monte Carlo error of a 95% interval's bounds is then about 10% of its half-width.
bootstrap_resample_count <- 200

#' How often each sample is drawn in each resample: a raw matrix of resamples by samples
#'
#' A subject's samples are drawn together. The draws are fixed, and do not change the user's seed.
#'
#' @param units An integer vector: each sample's subject, from 1.
#' @param has_out_of_bag A flag: append a row for each resample, with 1 for the samples not drawn.
#' @noRd
draw_bootstrap_weights <- function(units, has_out_of_bag = FALSE) {
  local_seed(1)
  .Call(C_draw_resamples, list(
    units = units, n_units = max(units), n_resamples = bootstrap_resample_count,
    has_out_of_bag = has_out_of_bag
  ), NULL)
}

#' A measure in each resample, at each point, as `score_by_fold()` takes it
#'
#' @inheritParams score_links
#' @param truth A list: the samples' `y` and `fold`.
#' @return A matrix: resamples by points. It is `NaN` where a resample cannot be scored.
#' @noRd
score_resamples <- function(measure, links, truth, weights) {
  total <- total_weight <- 0
  uses_ranks <- get_measure_property(measure, "uses_ranks")
  for (rows in if (uses_ranks) split(seq_along(truth$fold), truth$fold)) {
    fold_weights <- weights[, rows, drop = FALSE]
    score <- score_links(measure, links[rows, , , drop = FALSE], truth$y[rows], fold_weights)
    is_missing <- is.na(score)
    score[is_missing] <- 0
    size <- c(compute_weighted_sums(rep(1, length(rows)), fold_weights)) * !is_missing
    total <- total + size * score
    total_weight <- total_weight + size
  }
  if (any(total_weight > 0)) total / total_weight else score_links(measure, links, truth$y, weights)
}

#' A score with its 95% interval, from the quantiles of its centred resamples
#'
#' @param score A number.
#' @param resampled A numeric vector.
#' @inheritParams score_links
#' @noRd
compute_score_interval <- function(measure, score, resampled) {
  bounds <- stats::quantile(
    c(resampled) - mean(resampled, na.rm = TRUE), c(0.025, 0.975),
    na.rm = TRUE, names = FALSE
  )
  values <- pmin(
    pmax(score + c(0, bounds), get_measure_property(measure, "min")),
    get_measure_property(measure, "max")
  )
  stats::setNames(values, c("score", "conf_low", "conf_high"))
}
