# Every sample is scored as if it had one target depth: the median of the matched training samples.
# A deeper one is reduced to it in expectation, so no draw is made. A shallower one gets back the
# mean score that the training samples lose when they are reduced to its depth.

# The depths at which that loss is measured, as fractions of the target. It is interpolated linearly
# in log depth. Most new samples lie in the first intervals, which are the shortest.
depth_grid_fractions <- 1 / c(1, 2, 5, 15, 60, 500)

#' The training samples at the target depth, and the loss of their mean score under it
#'
#' A sample that is shallower than a grid point is unchanged there, so each interval's derivative
#' comes from the samples that are deep enough for it.
#'
#' @inheritParams build_expected_features
#' @param depths A list from `read_training_depths()`.
#' @param compute_scores A function from an entry table to a result of `compute_raw_scores()`.
#' @param min_log_depth A number: the grid ends with its first point under this.
#' @return A list: the decreasing `log_depths`, a row of `losses` for each, and the samples'
#'   `scores` at the first.
#' @noRd
estimate_depth_losses <- function(features, depths, compute_scores, min_log_depth) {
  log_depth <- depths$log_depth
  grid <- stats::median(log_depth + log(depths$rate)) + log(depth_grid_fractions)
  grid <- grid[c(TRUE, grid[-length(grid)] > min_log_depth)]
  raw <-
    compute_scores(build_expected_features(features, depths, compute_target_rates(log_depth, grid)))
  mean_log_depth <- vapply(grid, function(target) sum(pmin.int(log_depth, target)), 1) /
    length(log_depth)
  losses <- deficits <- raw$deficits
  for (k in seq_along(grid)[-1]) {
    derivative <- (deficits[k, ] - deficits[k - 1, ]) / (mean_log_depth[k - 1] - mean_log_depth[k])
    losses[k, ] <- losses[k - 1, ] + derivative * (grid[k - 1] - grid[k])
  }
  list(log_depths = grid, losses = losses, scores = raw$scores)
}

#' The rates that reduce the deeper samples to each target: a matrix of targets by samples
#'
#' @param log_depth,target Numeric vectors of log depths.
#' @noRd
compute_target_rates <- function(log_depth, target) {
  rate <- pmin.int(exp(target - repeat_by_column(log_depth, length(target))), 1, na.rm = TRUE)
  `dim<-`(pmax.int(rate, .Machine$double.xmin), c(length(target), length(log_depth)))
}

#' The losses of samples of some depths, as a matrix with a row for each
#'
#' @param depth_grid A list with the `log_depths` and `losses` of `estimate_depth_losses()`.
#' @inheritParams compute_target_rates
#' @noRd
interpolate_losses <- function(depth_grid, log_depth) {
  .Call(C_interpolate_losses, c(depth_grid, list(log_depth = as.double(log_depth))), NULL)
}

#' The entry table of the modelled taxa's expected statistics under `reduce_depth()`
#'
#' For exact counts at rate 1, these are the values of `compute_feature_values()`.
#'
#' @param features A list from `estimate_feature_constants()`.
#' @param depths A list from `read_sample_depths()`.
#' @param rate A numeric vector with a value for each sample, or a matrix with such rows. The
#'   entries are those at the first.
#' @noRd
build_expected_features <- function(features, depths, rate) {
  transform <- features$transform
  rate <- if (is.matrix(rate)) rate else matrix(rate, 1, length(depths$totals))
  offsets <- compute_log_offsets(transform, depths, rate)
  if (transform$zero_inflated || transform$family == "ising") {
    return(new_expected_entries(
      depths, features$columns, rate, transform, offsets$denominator, features$shift
    ))
  }
  # A zero then has the value of the pseudocount.
  zero <- offsets$zero + 0 * rate
  entries <- new_expected_entries(depths, features$columns, rate, transform, zero)
  entries$base <- list(sample = zero - offsets$denominator, taxon = -features$shift)
  entries
}

#' The entry table of some taxa's expected presence, and log, count or square root
#'
#' @inheritParams build_expected_features
#' @param columns An integer vector of taxa.
#' @param rate,sample_offset Numeric matrices of rates by samples.
#' @param transform A list from `estimate_transform()`.
#' @param taxon_offset A numeric vector. Both offsets are subtracted where a taxon is detected.
#' @noRd
new_expected_entries <- function(depths, columns, rate, transform, sample_offset = 0 * rate,
                                 taxon_offset = numeric(length(columns))) {
  scale <- depths$scale
  is_log <- transform$transform != "none"
  if (is_log && !is.null(scale$taxon_unit)) {
    taxon_offset <- taxon_offset - log(scale$taxon_unit[columns])
  }
  new_entry_table(depths$reads, columns, list(
    statistic = if (is_log) 0 else 1 + (transform$family == "sqpoisson"),
    truncation = transform$truncation %||% Inf,
    log_limit = if (is.null(scale$limit)) rep(NaN, length(columns)) else log(scale$limit[columns]),
    log_range = scale$log_range %||% 0, min_count = scale$min_count %||% 1, n_rates = nrow(rate),
    rate = rate, sample_offset = sample_offset, taxon_offset = taxon_offset
  ))
}

#' The log of each sample's pseudocount (`zero`) and `denominator`, in reads, at each rate
#'
#' @inheritParams new_expected_entries
#' @return A list of two matrices like `rate`; the first may be one number. The denominators are the
#'   expectations of `compute_log_denominators()`.
#' @noRd
compute_log_offsets <- function(transform, depths, rate) {
  if (transform$transform == "none") {
    return(list(zero = 0, denominator = 0 * rate))
  }
  reads <- depths$reads
  taxon_unit <- depths$scale$taxon_unit
  totals <- if (is.null(taxon_unit)) depths$totals else as.vector(reads %*% taxon_unit)
  log_total <- log(rate * repeat_by_column(replace(totals, totals < 1e-300, 1), nrow(rate)))
  # A rescaled table's pseudocount is a proportion of its total.
  median_total <- depths$scale$median_total
  zero <- log(transform$pseudocount) +
    if (is.null(median_total)) 0 else log_total - log(median_total)
  if (transform$transform == "log") {
    return(list(zero = zero, denominator = log_total))
  }
  is_ratio <- transform$transform == "alr"
  columns <- if (is_ratio) transform$reference else seq_len(ncol(reads))
  log_sum <- present <- rate
  for (k in seq_len(nrow(rate))) {
    entries <- new_expected_entries(depths, columns, rate[k, , drop = FALSE], transform)
    sums <- sum_sample_entries(entries)
    log_sum[k, ] <- sums[, 1]
    present[k, ] <- sums[, 2]
  }
  filled <- if (is_ratio || !transform$zero_inflated) length(columns) - present else 0
  denominator <- (log_sum + filled * zero) / pmax(present + filled, .Machine$double.eps)
  list(zero = zero, denominator = denominator)
}
