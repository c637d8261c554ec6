# Reads are relative, so a change is measured against a reference: the taxa that show no change, or
# what the user knows to be constant.

# A taxon whose root mean square relative abundance is over this is no reference, since its bloom
# shows more in the other taxa's reads than in its own. At this value, a fourfold rise costs the
# others over a third of their reads.
max_reference_abundance <- 0.2
# The means of the deviates of taxa that change, and the number of unchanged taxa in the prior.
alternative_means <- c(-4, -2, 2, 4)
prior_null_count <- 10

#' What every matched table of a comparison starts from
#'
#' @inheritParams build_comparison_basis
#' @param taxa An integer vector: the taxa to test.
#' @return A list: the `taxa`, their `values` and the `cohort`. Abundances are in units of
#'   `as_reads()`, and also have the depth `model`, each sample's `other_reads`, and either the
#'   `known` log depth of the reference or which taxa are `eligible` for it.
#' @noRd
build_table_source <- function(comparison, taxa) {
  if (!has_abundances(comparison)) {
    values <- comparison$counts[, taxa, drop = FALSE]
    return(list(values = values, taxa = taxa, cohort = comparison$cohort))
  }
  reads <- as_reads(comparison$counts, comparison$measurement)
  totals <- sum_rows(reads)
  values <- if (length(taxa) == ncol(reads)) reads else reads[, taxa, drop = FALSE]
  known <- if (!is.null(comparison$load)) {
    log(totals / comparison$load)
  } else if (!is.null(comparison$reference)) {
    compute_log_totals(reads[, comparison$reference, drop = FALSE])
  }
  mean_square <- sum_column_entries(values, divide_entries(values, totals)^2) / nrow(values)
  is_dominant <- mean_square > max_reference_abundance^2 &
    rank(-mean_square, ties.method = "max") <= length(taxa) / 4
  list(
    values = values, taxa = taxa, cohort = comparison$cohort, known = known,
    eligible = if (is.null(known)) as.double(!is_dominant),
    other_reads = pmax(totals - sum_rows(values), 0),
    model = if (comparison$adjust_depth) new_depth_model(values, comparison$measurement)
  )
}

#' A table whose samples can be compared along a contrast
#'
#' @param source A list from `build_table_source()`.
#' @param reference `NULL`, or a numeric vector: each taxon's weight in the reference, from 0 to 1.
#' @inheritParams compute_matching_rates
#' @inheritParams taxon_tests
#' @return A list: the `values` at matched depths, with stored zeros; each taxon's rank `scores`;
#'   the `reference`; and for abundances each sample's `offset`, the log depth of its reference,
#'   and the `rate` by which its depth was reduced, if it was.
#' @noRd
build_matched_table <- function(source, reference, contrast, threads = 1L) {
  table <- c(source[c("values", "taxa")], list(reference = reference))
  scale <- rep(1, nrow(source$values))
  if (!is.null(source$other_reads)) {
    weight <- reference %||% rep(1, ncol(source$values))
    get_log_depth <- function(reads) log1p(as.vector(reads %*% weight))
    offset <- source$known %||% log1p(as.vector(source$values %*% weight) + source$other_reads)
    if (!is.null(source$model)) {
      matched <- reduce_to_matched_depths(
        source$model, contrast, source$cohort, get_log_depth, offset, threads = threads
      )
      table[c("values", "rate")] <- matched[c("reads", "rate")]
      offset <- offset + log(matched$rate)
    }
    table$offset <- if (is.null(source$known)) {
      refine_offsets(table$values, weight, offset, source$cohort)
    } else {
      offset
    }
    scale <- exp(mean(table$offset) - table$offset)
  }
  table$scores <- compute_rank_scores(table$values, scale, source$cohort, threads)
  table
}

#' Each sample's log depth as its reference taxa show it
#'
#' Their sum follows the few largest. So it is moved by the mean distance of their logs from their
#' means, in which a taxon counts by its weight, its prevalence and its precision.
#'
#' @param reads A dgCMatrix from `as_reads()`.
#' @param weight A numeric vector: each taxon's weight in the reference.
#' @param initial A numeric vector: the log of each sample's weighted sum.
#' @inheritParams rank_entries
#' @noRd
refine_offsets <- function(reads, weight, initial, cohort = NULL) {
  params <- list(weight = weight, initial = initial)
  run_pass(C_refine_offsets, c(pack_sparse(reads), pack_strata(cohort, nrow(reads)), params))
}

#' Each taxon's weight in the reference: its local false discovery rate (Efron 2004)
#'
#' If under half of the taxa are unchanged, the reference is not identified. The weights then rise
#' towards equal ones, as for two body sites that share no taxon.
#'
#' @param z A numeric vector of deviates that are standard normal under the null.
#' @noRd
estimate_reference_weights <- function(z) {
  means <- c(0, alternative_means)
  # Beyond 10, every likelihood ratio against the null is already over 1e13.
  likelihood <- exp(outer(pmin(pmax(z, -10), 10), means) - repeat_by_column(means^2 / 2, length(z)))
  prior <- prior_null_count * (means == 0)
  proportion <- c(0.8, rep(0.05, 4))
  for (iteration in 1:30) {
    inverse_density <- 1 / drop(likelihood %*% proportion)
    proportion <- (
      proportion * drop(inverse_density %*% likelihood) + prior
    ) / sum(length(z), prior)
  }
  signif(pmax(proportion[1] / drop(likelihood %*% proportion), 1 - 2 * proportion[1]), 8)
}
