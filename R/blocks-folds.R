#' Assign each sample to a fold
#'
#' User-supplied folds are retained. Otherwise they are drawn, stratified by the outcome, with a
#' subject's samples together.
#'
#' @param design A list from `read_design()`.
#' @param folds The number of folds, read only if the design has no `folds`.
#' @return An integer vector of folds numbered from 1.
#' @noRd
make_folds <- function(design, folds) {
  unit <- get_unit_indices(design)
  if (!is.null(design$folds)) {
    return(read_fold_labels(design$folds, unit))
  }
  check_number(folds, min = 2, integer = TRUE)
  if (max(unit) < 2) {
    stop_zipgm("folds", "Cross-validation needs at least two {.arg groups}, but there is one.")
  }
  folds <- min(folds, max(unit))
  strata <- get_outcome_type(design$y)$strata(design$y)
  if (max(unit) == length(unit)) {
    fold <- integer(length(unit))
    fold[order(strata, stats::runif(length(unit)))] <-
      assign_sorted_folds(length(unit), folds, reshuffle = !is.factor(strata))
    return(fold)
  }
  strata <- if (is.factor(strata)) strata else ceiling(4 * rank(strata) / length(unit))
  balance_groups(unclass(table(unit, strata)), folds)[unit]
}

#' Assign sorted samples to folds, in rounds of one sample per fold
#'
#' @param n,folds Integers.
#' @param reshuffle A flag: draw a new order for each round, so no fold always gets the lowest.
#' @noRd
assign_sorted_folds <- function(n, folds, reshuffle) {
  rounds <- if (reshuffle) ceiling(n / folds) else 1
  rep_len(.Call(C_draw_permutations, list(length = folds, count = rounds), NULL), n)
}

#' Assign groups, largest first, to the fold with the smallest proportions of their strata
#'
#' @param counts A matrix of samples, groups by strata.
#' @inheritParams assign_sorted_folds
#' @noRd
balance_groups <- function(counts, folds) {
  proportions <- t(counts) / pmax(colSums(counts), 1)
  totals <- matrix(0, nrow(proportions), folds)
  fold <- integer(nrow(counts))
  for (group in order(-rowSums(counts), stats::runif(nrow(counts)))) {
    fold[group] <- order(colSums(totals * proportions[, group]), colSums(totals))[1]
    totals[, fold[group]] <- totals[, fold[group]] + proportions[, group]
  }
  fold
}

#' Check and number the user's folds
#'
#' @param ids A vector of fold labels.
#' @param unit An integer vector: each sample's subject.
#' @noRd
read_fold_labels <- function(ids, unit) {
  fold <- as.integer(factor(ids))
  if (max(fold) < 2) {
    stop_zipgm("folds", "{.arg folds} must name at least two folds.")
  }
  split_count <- length(unique(unit[fold != fold[match(unit, unit)]]))
  if (split_count > 0) {
    stop_zipgm("folds", c(
      "{.arg folds} splits {split_count} of the {.arg groups}, which leaks their outcomes.",
      i = "Keep each group in one fold, or give {.arg folds} as a count."
    ))
  }
  fold
}

#' Draw a random half, 1 or 2, for each sample
#'
#' Units are paired by outcome, and each pair is split at random. Folds also balance the sizes of
#' subjects, so they would vary too little between draws.
#'
#' @param design A list from `read_design()`.
#' @noRd
draw_random_halves <- function(design) {
  units <- get_unit_indices(design)
  n <- max(units)
  if (n < 6) {
    stop_zipgm("too_few_samples", "Subsampling needs 6 samples or subjects, but there are {n}.")
  }
  strata <- if (is.null(design$y)) {
    numeric(length(units))
  } else {
    get_outcome_type(design$y)$strata(design$y)
  }
  half <- integer(n)
  half[order(strata[!duplicated(units)], stats::runif(n))] <-
    assign_sorted_folds(n, 2, reshuffle = TRUE)
  half[units]
}
