# `value` can be squared and summed without overflow; doubles represent all integers up to `count`.
size_limits <- list(
  samples = 1e6, taxa = 5e6, dense_entries = 2e9, nonzero_entries = 5e8, modelled_taxa = 5e4,
  likelihood_taxa = 2000, classes = 100, covariates = 500, value = 1e100, count = 2^53
)

size_reduction_advice <- paste(
  "Aggregate with {.arg rank}, filter rare taxa (for a fit, raise {.arg min_prevalence})",
  "or use fewer samples."
)

#' Signal an error for a size above its documented limit
#'
#' @param size A number.
#' @param limit A string: a name in `size_limits`.
#' @param noun A string: what is counted, in the plural.
#' @param advice A cli template: the remedy.
#' @noRd
check_limit <- function(size, limit, noun, advice = size_reduction_advice) {
  if (size > size_limits[[limit]]) {
    stop_zipgm("size", c(
      "There are {format_thousands(size)} {noun}; the limit is
       {format_thousands(size_limits[[limit]])}.",
      i = advice
    ))
  }
}

#' Signal an error for an empty or oversized table
#'
#' @param sample_count,taxon_count Numbers.
#' @noRd
check_table_size <- function(sample_count, taxon_count) {
  if (sample_count == 0 || taxon_count == 0) {
    stop_zipgm(
      "table", "The table is empty: it has {sample_count} sample{?s} and {taxon_count} tax{?on/a}."
    )
  }
  check_limit(sample_count, "samples", "samples")
  check_limit(taxon_count, "taxa", "taxa")
}
