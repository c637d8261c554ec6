# The reads behind a table that a pipeline rescaled.

# Among reads, `estimate_missing_entries()` has expectation 1 at most. Pipelines' thresholds on
# reads are 10 or less.
max_missing_entries <- 2
max_median_minimum <- 20

#' Recover reads, or reads times a factor for each sample; otherwise `NULL`
#'
#' @inheritParams read_measurement
#' @param units A list from `find_read_units()`.
#' @noRd
recover_exact_counts <- function(counts, units) {
  unit <- units$smallest / units$count
  if (!all(is.finite(unit))) {
    return(NULL)
  }
  measurement <- list(type = "counts", unit = unit, is_exact = TRUE)
  reads <- as_reads(counts, measurement)
  smallest <- round(units$smallest / unit)
  measurement$min_count <- estimate_min_count(reads@x, min(smallest))
  if (!is_rounded(reads, unit) && !has_sample_limits(reads, smallest, measurement$min_count)) {
    measurement
  }
}

#' Recover rescaled reads that were then rounded; otherwise `NULL`
#'
#' A sample's smallest value is then one read. Where that value is the table's last digit, rounding
#' has decided which of the rarest taxa are seen, so counts are reliable from 2.
#'
#' @inheritParams read_measurement
#' @param smallest A numeric vector: each sample's smallest value.
#' @noRd
recover_rounded_counts <- function(counts, smallest) {
  if (has_count_peak(divide_entries(counts, smallest), 2)) {
    min_count <- 1 + is_power_of_ten(min(smallest))
    list(type = "counts", unit = smallest, is_exact = FALSE, min_count = min_count)
  }
}

#' Recover reads that were divided by each taxon's length; otherwise `NULL`
#'
#' Singletons form the lower envelope of the table, which is a product of a sample's and a taxon's
#' factor. It is fitted by alternating lower deciles, and then by a median polish of the
#' singletons. A taxon that has no singleton gets too large a factor, so counts are reliable from 2.
#'
#' @inheritParams recover_rounded_counts
#' @noRd
recover_length_counts <- function(counts, smallest) {
  unit <- smallest
  for (iteration in 1:3) {
    unit <- compute_margin_quantiles(counts, 1, 0.1, compute_margin_quantiles(counts, 2, 0.1, unit))
  }
  taxon_unit <- compute_margin_quantiles(counts, 2, 0.1, unit)
  compute_singleton_medians <- function(margin) {
    # The lower bound on the negated ratios selects those that round to one read.
    counts@x <- -divide_entries(counts, unit, taxon_unit)
    abs(compute_margin_quantiles(counts, margin, 0.5, lower_bound = -1.5))
  }
  for (iteration in 1:10) {
    unit <- unit * compute_singleton_medians(1)
    taxon_unit <- taxon_unit * compute_singleton_medians(2)
    if (!has_count_peak(divide_entries(counts, unit, taxon_unit), 1)) {
      return(NULL)
    }
  }
  unit <- find_singleton_values(counts, 1, find_singleton_values(counts, 2, unit))
  taxon_unit <- find_singleton_values(counts, 2, unit)
  if (has_count_peak(divide_entries(counts, unit, taxon_unit), 2)) {
    list(type = "counts", unit = unit, taxon_unit = taxon_unit, is_exact = FALSE, min_count = 2)
  }
}

#' Find the value of one read in each sample or taxon, given the factors of the other margin
#'
#' The smallest value may come from a factor that is too large, as in a sample without singletons.
#' All counts would then be doubled, and thinning would remove too few. So, as in
#' `estimate_min_count()`, a value that is under half as frequent as the next is skipped.
#'
#' @inheritParams compute_margin_quantiles
#' @noRd
find_singleton_values <- function(counts, margin, divisor) {
  group <- if (margin == 1) counts@i + 1L else expand_to_entries(counts, seq_len(ncol(counts)))
  ratios <- counts
  value <- compute_margin_quantiles(counts, margin, 0, divisor)
  for (iteration in 1:4) {
    units <- if (margin == 1) list(value, divisor) else list(divisor, value)
    ratios@x <- divide_entries(counts, units[[1]], units[[2]])
    count_near <- function(ratio) {
      tabulate(group[ratios@x > 0.999 * ratio & ratios@x <= 1.24 * ratio], length(value))
    }
    next_ratio <- compute_margin_quantiles(ratios, margin, 0, lower_bound = 1.24)
    value <- value * ifelse(count_near(next_ratio[group]) > 2 * count_near(1), next_ratio, 1)
  }
  value
}

#' Compute an order statistic of the non-zero entries of each sample or taxon; 1 if it has none
#'
#' @inheritParams read_measurement
#' @param margin 1 for samples, 2 for taxa.
#' @param probability A number from 0, for the minimum, to under 1.
#' @param divisor A numeric vector for the other margin, which divides the entries first.
#' @param lower_bound A number: only the entries above it count.
#' @noRd
compute_margin_quantiles <- function(counts, margin, probability,
                                     divisor = rep(1, counts@Dim[3 - margin]), lower_bound = -Inf) {
  run_batch(C_compute_group_quantiles, c(pack_sparse(counts), list(
    by_row = margin == 1, divisor = divisor, probability = probability, lower_bound = lower_bound
  )))
}

#' Test whether values in units of a supposed read are far more often near a count than near 1.5
#'
#' @param ratios A numeric vector.
#' @param count 1 or 2.
#' @noRd
has_count_peak <- function(ratios, count) {
  ratios <- ratios[ratios < 2.25]
  is_more_frequent(sum(abs(ratios - count) < 0.24), sum(abs(ratios - 1.5) < 0.24), 2)
}

#' Find each sample's `smallest` value, and the `count` of reads that it equals, or 0 if none fits
#'
#' @inheritParams read_measurement
#' @param requires_all A flag: after the first sample that is not made of reads, give 0 to the rest.
#' @noRd
find_read_units <- function(counts, requires_all = FALSE) {
  .Call(C_find_read_units, c(pack_sparse(Matrix::t(counts)), requires_all = requires_all), NULL)
}

#' Estimate the smallest count that the pipeline reports reliably
#'
#' Denoisers drop singletons, and profilers drop counts under a threshold. Sampling alone does not
#' make a small count less than half as frequent as the next.
#'
#' @param reads A numeric vector of positive integers.
#' @param smallest A number: their minimum.
#' @noRd
estimate_min_count <- function(reads, smallest) {
  params <- list(counts = reads, smallest = smallest, n_bins = 100)
  frequency <- run_pass(C_tabulate_counts, params)
  is_reliable <- frequency[1:99] > 0 & !is_more_frequent(frequency[2:100], frequency[1:99], 2)
  smallest - 1 + which.max(is_reliable)
}

#' Test whether the samples of an integer table have different detection limits, unlike reads
#'
#' That is so after scaling and rounding, as in counts per million. It shows in one of three ways:
#' no count is small, a sample lacks the small counts that others have, or the smallest count is
#' missing from more samples than sampling explains.
#'
#' @param reads A dgCMatrix of integers.
#' @param smallest A numeric vector: each sample's smallest.
#' @param min_count A number from `estimate_min_count()`.
#' @noRd
has_sample_limits <- function(reads, smallest, min_count) {
  is_raised <- smallest > min_count
  if (!any(is_raised)) {
    return(FALSE)
  }
  # Among reads, each small count is the smallest possible one with about the same probability.
  small_count <- tabulate(reads@i[reads@x <= 3 * min_count] + 1L, nrow(reads))
  expected <- (1 - sum(reads@x <= min_count) / sum(small_count))^small_count
  stats::median(smallest) > max_median_minimum ||
    estimate_missing_entries(reads, smallest) > max_missing_entries ||
    sum(is_raised - expected) > 4 * sqrt(1 + sum(expected * (1 - expected)))
}

#' Estimate the mean number of entries that a sample would be expected to have under its smallest
#'
#' The table's entries under that value are scaled by the sample's fraction of those just above it.
#'
#' @inheritParams has_sample_limits
#' @noRd
estimate_missing_entries <- function(reads, smallest) {
  is_low <- which(reads@x <= 2 * max(smallest))
  values <- reads@x[is_low]
  low_values <- sort(values)
  under <- findInterval(smallest, low_values, left.open = TRUE)
  row <- reads@i[is_low] + 1L
  low_count <- pmax(tabulate(row[values <= 2 * smallest[row]], nrow(reads)) - 1, 0)
  mean(under * low_count / pmax(findInterval(2 * smallest, low_values) - under, 1))
}

#' Test whether one Poisson count exceeds `ratio` times another by over three standard errors
#'
#' @param first,second,ratio Numeric vectors.
#' @noRd
is_more_frequent <- function(first, second, ratio = 1) {
  first - ratio * second > 3 * sqrt(first + ratio^2 * second)
}

#' Test whether the integers of a table are the last digits of rounded proportions, and not reads
#'
#' Rarefied samples have one total, or less once taxa are filtered out; rounding scatters the totals
#' to both sides.
#'
#' @inheritParams has_sample_limits
#' @param unit A numeric vector: the value of the integer 1 in each sample.
#' @noRd
is_rounded <- function(reads, unit) {
  totals <- sum_rows(reads)
  if (any(unit != 1)) {
    return(any(totals != totals[1]) && mean(is_power_of_ten(unit)) > 0.5)
  }
  excess <- totals / 10^round(log10(stats::median(totals))) - 1
  max(excess) > 0 && max(excess) < 0.05 && stats::median(excess) > -0.05
}

#' Test which numbers are powers of 10
#'
#' @param x A numeric vector of positive values.
#' @noRd
is_power_of_ten <- function(x) {
  abs(log10(x) - round(log10(x))) < 1e-6
}
