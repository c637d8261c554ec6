# How a fit reads the depth of any sample. The measurement type of the training table is applied to
# one sample at a time, so no prediction depends on the other new samples.

#' The training samples' reads and depths; `NULL` if the fit does not reduce depths
#'
#' @param design A list from `read_design()`.
#' @param matches_depths A flag: whether to match the depths along the outcome.
#' @return A list from `read_sample_depths()`, with the fields of `match_outcome_depths()`.
#' @noRd
read_training_depths <- function(design, matches_depths) {
  template <- design$template$depth
  if (!isTRUE(template$by_thinning)) {
    return(NULL)
  }
  measurement <- design$measurement
  is_supplied <- template$source == "stated" || !is.null(template$constant)
  is_rescaled_table <- is_rescaled(measurement)
  totals <- if (is_rescaled_table || measurement$type == "relative") sum_rows(design$counts)
  scale <- c(measurement[names(measurement) != "unit"], list(
    is_supplied = is_supplied, uses_supplied = is_supplied && isTRUE(measurement$is_exact),
    constant = template$constant, median_total = if (is_rescaled_table) stats::median(totals)
  ))
  if (is_supplied && measurement$type == "relative") {
    # As in estimate_limits(): the median number of reads at a sample's smallest value.
    depth <- exp(template$constant %||% design$log_depth)
    scale$smallest_reads <-
      stats::median(summarise_rows(design$counts)$smallest * depth / totals)
  }
  depths <- read_sample_depths(scale, design, is_rescaled_table)
  if (measurement$type == "relative") {
    depths$scale <- c(scale, estimate_censoring(depths$reads))
  }
  is_matched <- matches_depths && design$adjust_depth && !is.null(design$y)
  c(depths, if (is_matched) match_outcome_depths(design, depths) else list(rate = 1, weight = 1))
}

#' Some samples' reads and log depths, on the scale of the training samples
#'
#' @param scale A list: the training table's measurement, less its samples' units, and what
#'   `read_training_depths()` adds to it.
#' @param samples A list from `read_design()` or `read_new_design()`.
#' @param may_be_rescaled A flag: `FALSE` if the values are known to be reads.
#' @return A list: the `scale`, the `reads`, their `totals`, and `log_depth`, which is `NA` where it
#'   is ignored.
#' @noRd
read_sample_depths <- function(scale, samples, may_be_rescaled = TRUE) {
  is_new <- is.null(samples$template)
  supplied <- if (is_new || samples$template$depth$source == "stated") samples$log_depth
  log_size <- supplied %||% if (!is.null(scale$constant)) rep(scale$constant, nrow(samples$counts))
  reads <- samples$counts
  replaces_totals <- !scale$is_supplied && !all(is.na(log_size))
  if (replaces_totals) {
    reads <- scale_to_depths(reads, exp(log_size), scale)
  } else if (may_be_rescaled) {
    reads <- as_reads(reads, c(scale, list(unit = estimate_sample_units(reads, scale, log_size))))
  }
  totals <- sum_rows(reads)
  log_depth <- if (replaces_totals || scale$uses_supplied) log_size else log(pmax.int(totals, 1))
  log_depth[is.na(log_size)] <- NA
  list(scale = scale, reads = reads, totals = totals, log_depth = log_depth)
}

#' The scale on which samples are scored, given that on which the weights are estimated
#'
#' An inexact table does not show whether its smallest values behave as reads or end at a detection
#' limit. Depth predicts the outcome only if both the weights and the scores depend on it. So the
#' weights assume a limit, as the tests do, and the scores assume reads: either being right is
#' enough. A taxon with no zeros has reached no limit under either assumption.
#'
#' @inheritParams read_sample_depths
#' @noRd
build_scoring_scale <- function(scale) {
  if (!is.null(scale) && !isTRUE(scale$is_exact)) {
    scale$min_count <- 1
    scale$limit <- if (scale$type == "relative") ifelse(scale$limit > 0, NA_real_, 0)
  }
  scale
}

#' Each sample's `unit` of `read_measurement()`, from that sample alone
#'
#' @param counts A dgCMatrix.
#' @inheritParams read_sample_depths
#' @param log_depth `NULL`, or a numeric vector: the log library sizes that the user supplied.
#' @noRd
estimate_sample_units <- function(counts, scale, log_depth) {
  rows <- summarise_rows(counts)
  if (isTRUE(scale$is_exact)) {
    if (!any(rows$has_fraction == 1)) {
      return(rep(1, nrow(counts)))
    }
    units <- find_read_units(counts)
    return(ifelse(rows$has_fraction, units$smallest / pmax(units$count, 1), 1))
  }
  if (!is.null(scale$taxon_unit)) {
    return(compute_margin_quantiles(counts, 1, singleton_quantile, scale$taxon_unit))
  }
  if (is.null(scale$smallest_reads)) {
    return(rows$smallest)
  }
  pmax(rows$smallest, scale$smallest_reads * sum_rows(counts) / exp(log_depth), na.rm = TRUE)
}

# The quantile of a sample's values at which recover_length_counts() expects its singletons.
singleton_quantile <- 0.1

#' The reads of new samples whose `depth` the user supplied, for a fit that took it from its table
#'
#' @inheritParams estimate_sample_units
#' @param depth A numeric vector.
#' @noRd
scale_to_depths <- function(counts, depth, scale) {
  if (!isTRUE(scale$is_exact)) {
    stop_zipgm("depth", c(
      "{.arg depth} cannot be used, because the fit's table had no exact read counts.",
      i = "Omit {.arg depth}, or supply it for the training samples too."
    ))
  }
  unit <- ifelse(summarise_rows(counts)$has_fraction, sum_rows(counts) / depth, 1)
  counts@x <- pmin(counts@x / unit[counts@i + 1L], size_limits$count)
  counts
}

#' Match the training samples' depths along the outcome
#'
#' @inheritParams read_training_depths
#' @param depths A list from `read_sample_depths()`.
#' @return A list: each sample's `rate`, and the `weight` of its outcome. That is 1, except in a
#'   class that is too shallow to be matched. Its taxa differ from the others' through depth, so it
#'   gets the ratio of the standard errors of counts at the matched depth and at its depth.
#' @noRd
match_outcome_depths <- function(design, depths) {
  contrast <- build_outcome_contrast(design)
  log_depth <- depths$log_depth
  strata <- design$cohort
  is_unmatched <- if (is.factor(contrast)) find_unmatched_classes(log_depth, contrast)[contrast]
  if (any(is_unmatched)) {
    # A class in a separate stratum is matched with no other.
    strata <- factor(paste(as.integer(strata), as.integer(contrast) * is_unmatched))
  }
  rate <- if (identical(depths$scale$min_count, 1)) {
    compute_matching_rates(log_depth, contrast, strata)
  } else {
    model <- new_depth_model(depths$reads, depths$scale)
    estimate_matching_rates(model, contrast, strata, log_depth = log_depth)
  }
  weight <- rep(1, length(rate))
  if (any(is_unmatched)) {
    deficit <- mean((log_depth + log(rate))[!is_unmatched]) - stats::ave(log_depth, contrast)
    weight[is_unmatched] <- pmin(exp(-deficit[is_unmatched] / 2), 1)
  }
  list(rate = rate, weight = weight)
}

#' Which classes, such as blanks, are too shallow for the others to be matched to them
#'
#' The number of taxa that a sample shows grows as its log depth (Fisher's log series). So the
#' matched classes maximise their number of samples times their smallest mean log depth. At least
#' two classes are always matched.
#'
#' @param log_depth A numeric vector.
#' @param y A factor.
#' @return A logical vector with a value for each class.
#' @noRd
find_unmatched_classes <- function(log_depth, y) {
  class_depth <- vapply(split(log_depth, y), mean, 1)
  by_depth <- order(-class_depth, na.last = NA)
  sample_counts <- cumsum(tabulate(y, nlevels(y))[by_depth])
  matched_count <- max(which.max(sample_counts * class_depth[by_depth]), 2)
  seq_len(nlevels(y)) %in% by_depth[-seq_len(matched_count)]
}
