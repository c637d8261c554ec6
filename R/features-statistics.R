# A taxon's combined score counts an absence as an abundance this many standard deviations under its
# mean.
combined_presence_weight <- 2

#' Consecutive sets of taxa whose dense statistics take about 30 MB each
#'
#' @param n,p The numbers of samples and taxa.
#' @noRd
split_taxon_blocks <- function(n, p) {
  size <- max(2e6 %/% n, 1)
  lapply(seq(1, p, by = size), function(first) first:min(first + size - 1, p))
}

#' Each taxon's centred abundance, in the entries where it is present
#'
#' @param features A list from `estimate_taxon_features()`.
#' @noRd
get_abundance_statistics <- function(features) {
  values <- features$values
  values@x <- values@x * expand_to_entries(values, features$has_abundance)
  values
}
