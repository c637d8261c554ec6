#' Refuse a table whose zeros were replaced or shifted by a pseudocount
#'
#' Whether the pseudocount was added to every value or only to the zeros is not always decidable, so
#' it is not removed. Former zeros are tied at the minimum of their sample or taxon. Sampling cannot
#' make the minimum more frequent than the next value and yet give no zero.
#'
#' @inheritParams read_measurement
#' @noRd
check_no_pseudocount <- function(counts) {
  if (length(counts@x) < prod(dim(counts))) {
    return()
  }
  values <- matrix(counts@x, nrow(counts))
  for (margin in list(values, t(values))) {
    find_minima <- function(x) x == x[cbind(seq_len(nrow(x)), max.col(-x, "first"))] & x < Inf
    is_smallest <- find_minima(margin)
    next_counts <- rowSums(find_minima(replace(margin, is_smallest, Inf)))
    # A constant taxon, such as a spike-in, has no next value.
    varies <- next_counts > 0
    if (is_more_frequent(sum(rowSums(is_smallest)[varies] - 1), sum(next_counts[varies] - 1))) {
      stop_zipgm("pseudocount", c(
        "The table seems to have a pseudocount: it has no zeros, but
         {format_thousands(sum(is_smallest))} values are tied at a minimum such as
         {signif(min(values), 3)}.",
        i = "Give the table with its zeros, which show how deeply each sample was sequenced. If a
             constant was added, {.code x - min(x)} restores it.",
        i = "To analyse the values as they stand, set {.code transform = \"none\"}."
      ))
    }
  }
}
