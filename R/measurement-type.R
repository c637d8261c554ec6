# What a table's values are, and so what sequencing depth does to them; see `vignette("methods")`.
#
#   "counts"    reads, perhaps rescaled and rounded. Less depth is binomial thinning.
#   "relative"  abundances with a detection limit. Less depth is censoring at a higher limit.
#   "values"    any other numbers. Depth does nothing.

#' Decide the measurement type of a table
#'
#' @param counts A dgCMatrix, samples by taxa, with no empty sample.
#' @param depth `NULL`, or a numeric vector: the library sizes that the user supplied.
#' @return A list: the `type`, and each sample's `unit`, which is the value of one read or else its
#'   detection limit. Counts also have the `min_count` that is reported reliably, the flag
#'   `is_exact`, and a `taxon_unit` if they were divided by lengths.
#' @noRd
read_measurement <- function(counts, depth = NULL) {
  rows <- summarise_rows(counts)
  limit <- rows$smallest
  if (all(limit == 1) && max(counts@x, 1) == 1) {
    return(list(type = "values"))
  }
  units <- if (any(rows$has_fraction == 1)) {
    find_read_units(counts, requires_all = TRUE)
  } else {
    list(smallest = limit, count = limit)
  }
  # Where a sample's smallest value is one read, zeros are frequent too.
  may_have_singletons <- prod(dim(counts)) - length(counts@x) >= nrow(counts)
  recover_exact_counts(counts, units) %||%
    (if (may_have_singletons) recover_rounded_counts(counts, limit)) %||%
    (if (may_have_singletons) recover_length_counts(counts, limit)) %||%
    list(type = "relative", unit = estimate_limits(counts, limit, depth))
}

#' Estimate each sample's detection limit
#'
#' A sample without zeros has reached no limit, and its smallest value tells only how even it is. If
#' most samples are so, all get the table's smallest proportion. Any limit above the true one is
#' valid, so a supplied depth can only raise it.
#'
#' @inheritParams recover_rounded_counts
#' @noRd
estimate_limits <- function(counts, smallest, depth) {
  totals <- sum_rows(counts)
  if (mean(count_present_taxa(counts) == ncol(counts)) > 0.5) {
    smallest <- pmax(totals * min((smallest / totals)[totals > 0]), smallest * (totals == 0))
  }
  if (is.null(depth)) {
    return(smallest)
  }
  read_value <- totals / depth
  pmax(smallest, read_value * stats::median(smallest / read_value))
}

#' Convert a table to units of one read, or of each sample's detection limit
#'
#' @inheritParams read_measurement
#' @param measurement A list from `read_measurement()`.
#' @noRd
as_reads <- function(counts, measurement) {
  if (is_rescaled(measurement)) {
    attr(counts, "x") <- divide_entries(
      counts, measurement$unit, measurement$taxon_unit, rounds = measurement$type == "counts"
    )
  }
  counts
}

#' Divide a table's non-zero entries by their units, up to the largest count
#'
#' @inheritParams read_measurement
#' @param unit,taxon_unit Numeric vectors for the samples and the taxa; the second may be `NULL`.
#' @param rounds A flag: round the results to positive integers.
#' @noRd
divide_entries <- function(counts, unit, taxon_unit = NULL, rounds = FALSE) {
  run_pass(C_divide_entries, c(pack_sparse(counts), list(
    row_divisor = as.double(unit), column_divisor = taxon_unit %||% rep(1, counts@Dim[2]),
    limit = size_limits$count, rounds = rounds
  )))
}

#' Test whether `as_reads()` changes a table
#'
#' @inheritParams as_reads
#' @noRd
is_rescaled <- function(measurement) {
  any(measurement$unit != 1, measurement$taxon_unit != 1)
}

#' Replace a design's table with one in units of `as_reads()`
#'
#' @param design A list from `read_design()`.
#' @param reads A dgCMatrix.
#' @noRd
set_reads <- function(design, reads) {
  design$counts <- reads
  design$measurement$unit[] <- 1
  design$measurement$taxon_unit <- NULL
  design
}

#' Describe the measurement type in a sentence; `NULL` for other numbers
#'
#' @inheritParams as_reads
#' @noRd
describe_measurement <- function(measurement) {
  switch(measurement$type,
    counts = paste0(
      "The values are ", if (is_rescaled(measurement)) "rescaled ", "read counts",
      if (measurement$min_count > 1) paste(", reliable from", measurement$min_count, "reads"), "."
    ),
    relative = "The values are relative abundances with a detection limit."
  )
}
