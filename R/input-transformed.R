# A transformed table would be misread as abundances: square roots halve every log fold change. Each
# transformation is recognised by an invariant that abundances do not have.

inverse_transformations <- list(
  "roots, as from the Hellinger or arcsine transformation" = c(
    function(x) x^2, function(x) x * x^2, function(x) (x^2)^2,
    function(x) replace(sin(x)^2, x > 1.571, NA), function(x) replace(sin(x / 2)^2, x > 3.142, NA)
  ),
  logarithms = c(expm1, sinh, function(x) expm1(x * log(2)), function(x) expm1(x * log(10)))
)

#' Infer from their names what assays contain; `NA` for abundances
#'
#' @param assay_names A character vector.
#' @noRd
infer_assay_transformations <- function(assay_names) {
  type <- ifelse(has_role_word(assay_names, "log_assay"), "logarithms", "transformed values")
  description <- sprintf("%s (the assay %s)", type, quote_names(assay_names))
  ifelse(has_role_word(assay_names, c("log_assay", "transformed_assay")), description, NA)
}

#' Detect from its values how a table was transformed
#'
#' @param counts A `dgCMatrix`, samples by taxa, with finite values.
#' @param samples A list from `summarise_margin()`.
#' @return A plural noun phrase for messages, or `NULL` for abundances.
#' @noRd
detect_transformation <- function(counts, samples = summarise_margin(counts, 1)) {
  totals <- samples$totals
  max_value <- samples$range[2]
  if (samples$range[1] < 0) {
    return("negative values, such as logarithms or z-scores")
  }
  # The ranks of k values sum to k (k + 1) / 2, or to (k + 1) / 2 as fractions of k.
  compute_rank_total <- function(k) if (max_value > 1) k * (k + 1) / 2 else (k + 1) / 2
  is_in_rank_range <- max_value >= 1 & max_value <= max(counts@Dim)
  if (is_in_rank_range && has_margin_totals(counts, samples, compute_rank_total)) {
    return("ranks")
  }
  is_closed <- sum(totals > 0) > 2 && min(totals[totals > 0]) > 0.999 * max(totals)
  if (is_closed || !any(samples$is_fractional)) {
    return(NULL)
  }
  has_unit_maxima <- function(index) max(index) > 3 & all(index %in% index[counts@x == 1])
  if (has_margin_totals(counts, samples, identity) || max_value == 1 && any(
    has_unit_maxima(counts@i + 1L), has_unit_maxima(rep(seq_len(ncol(counts)), diff(counts@p)))
  )) {
    return("values that are scaled to a maximum or a mean of 1")
  }
  # Twenty samples, spread over the range of totals, bound the cost.
  rows <- order(totals)[sort(totals) > 0]
  rows <- rows[unique(round(seq(1, length(rows), length.out = 20)))]
  profiles <- Matrix::t(counts[rows, , drop = FALSE])
  is_inverse <- create_inverse_test(split(profiles@x, rep(seq_along(rows), diff(profiles@p))))
  is_match <- function(inverses) any(vapply(inverses, is_inverse, NA))
  Find(function(name) is_match(inverse_transformations[[name]]), names(inverse_transformations))
}

#' Test whether the totals of all samples, or of all taxa, follow from their numbers of non-zeros
#'
#' @inheritParams detect_transformation
#' @param compute_total A function from the number of non-zero entries to the expected total.
#' @noRd
has_margin_totals <- function(counts, samples, compute_total) {
  is_match <- function(margin, k = margin$nonzero_counts) {
    sum(k) > 20 && max(k) > 3 && all(abs(margin$totals - compute_total(k))[k > 0] < 1e-6)
  }
  is_match(samples) || is_match(summarise_margin(counts, 2))
}

#' Create a test of whether a function turns the values into counts or relative abundances
#'
#' @param profiles A list with the non-zero values of each sample.
#' @return A predicate of a function in `inverse_transformations`.
#' @noRd
create_inverse_test <- function(profiles) {
  # Counts are multiples of 1, and scaled counts are multiples of one read in each sample.
  is_lattice <- function(x, unit = min(x - c(0, x[-length(x)])), tolerance = 0.01) {
    steps <- round(x / unit)
    length(x) >= 5 && isTRUE(all(abs(x / unit - steps) < tolerance, steps >= 1, steps < 1e9)) &&
      !is.unsorted(steps, strictly = TRUE)
  }
  get_smallest <- function(x, count) utils::head(sort.int(unique(x), method = "quick"), count)
  values <- unlist(profiles, use.names = FALSE)
  fractions <- get_smallest(values[values != trunc(values)], 5)
  smallest <- lapply(utils::head(profiles, 5), get_smallest, 8)
  candidates <- Filter(function(x) length(x) == 8 && !is_lattice(x), smallest)
  totals <- vapply(profiles, sum, 1)
  maxima <- vapply(profiles, max, 1)
  tolerance <- if (length(totals) > 2) min((1 - min(totals) / max(totals)) / 5, 1e-2) else 0
  function(invert) {
    restored <- vapply(profiles, function(x) sum(invert(x)), 1)
    is_constant <- 1 - min(restored) / max(restored) < tolerance
    # If rare taxa were removed afterwards, the totals are just below 1, 100 or a million.
    ratios <- max(restored) / c(1, 100, 1e6)
    is_bounded <- any(ratios > 0.98 & ratios < 1.005, na.rm = TRUE) && all(
      stats::median(restored) > max(restored) / 2, abs(log(stats::median(restored / totals))) > 0.7
    )
    # A constant largest value, such as a kingdom at 100%, would dominate any convex inverse.
    isTRUE((is_constant | is_bounded) & !all(invert(maxima) > 0.9 * restored)) ||
      sum(vapply(candidates, function(x) is_lattice(invert(x)), NA)) > length(smallest) / 2 ||
      is_lattice(invert(fractions), 1, 0.04)
  }
}
