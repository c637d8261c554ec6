# Samples are compared at matched depths. Depth is reduced in the deeper ones, by the mechanism that
# the measurement type implies, so no effect of depth has to be estimated.

# The samples' limits are estimates, so a taxon's smallest multiple of them understates its own
# limit.
taxon_limit_quantile <- 0.03

#' Construct the model by which `reduce_depth()` lowers a table's depths
#'
#' Abundances with a detection limit are censored. The limit of an entry is that of its sample times
#' a factor for its taxon, which allows for genomes and genes of different lengths. Up to twice the
#' limit, detection depends on whether the pipeline counts reads, rounds or applies a threshold. So
#' every sample is censored at a random point of that range, which makes the three alike.
#'
#' @param reads A dgCMatrix from `as_reads()`.
#' @inheritParams as_reads
#' @return A list: the `reads`, and either each entry's `uniform` draw and the `min_count`, or the
#'   `min_rate` at which each entry is still detected.
#' @noRd
new_depth_model <- function(reads, measurement) {
  uniform <- run_pass(C_hash_uniforms, pack_sparse(reads))
  if (measurement$type == "counts") {
    return(list(reads = reads, uniform = uniform, min_count = measurement$min_count))
  }
  censoring <- if (is.null(measurement$log_range)) estimate_censoring(reads) else measurement
  limit <- expand_to_entries(reads, censoring$limit) * exp(censoring$log_range * uniform)
  list(reads = reads, min_rate = limit / reads@x)
}

#' Estimate each taxon's detection `limit`, and the `log_range` above it where values are censored
#'
#' @inheritParams new_depth_model
#' @noRd
estimate_censoring <- function(reads) {
  sizes <- diff(reads@p)
  smallest <- compute_margin_quantiles(reads, 2, taxon_limit_quantile)
  # The true limit lies one spacing under the smallest value (Robson and Whitlock 1964).
  second <- compute_margin_quantiles(reads, 1, 0, lower_bound = 1)
  # A taxon without zeros has reached no limit.
  limit <- pmax(smallest, 1) / stats::median(second) * (sizes < nrow(reads))
  # Values that vary far less than reads do near a limit would all fall within the range.
  logs <- new_entry_transform(reads, row_offset = log(sum_rows(reads)), takes_log = TRUE)
  log_sd <- sqrt(sum(compute_entry_moments(logs)$squares) / max(sum(sizes - (sizes > 0)), 1))
  list(limit = limit, log_range = min(log(2), log_sd / 2))
}

#' Thin or censor a table to lower depths
#'
#' The result does not depend on the seed, or on the order or the names of samples and taxa. A lower
#' rate never gives a higher value.
#'
#' @param model A list from `new_depth_model()`.
#' @param rate A number, or one for each sample: the fraction of its depth that it retains.
#' @param entry_rate The same for each stored entry, in place of `rate`.
#' @inheritParams taxon_tests
#' @return A dgCMatrix with the entries of `model$reads`, so with stored zeros.
#' @noRd
reduce_depth <- function(model, rate, entry_rate = NULL, threads = 1L) {
  reads <- model$reads
  reads@x <- run_batch(C_reduce_depth, c(pack_sparse(reads), model, list(
    rate = as.double(entry_rate %||% rep_len(rate, nrow(reads))), by_entry = !is.null(entry_rate),
    censors = !is.null(model$min_rate)
  )), threads)
  reads
}

#' Compute the rates that give some groups one weighted distribution of depth
#'
#' Every quantile of log depth is lowered to the smallest among the groups.
#'
#' @param log_depth,weight Numeric vectors with a value for each sample; weights are positive.
#' @param group A vector: each sample's group.
#' @noRd
match_depth_quantiles <- function(log_depth, group, weight) {
  # round() is many times slower with `digits`.
  log_depth <- round(1e9 * log_depth) / 1e9
  group <- match(group, unique(group))
  sorted <- order(group, log_depth, method = "radix")
  params <- list(
    start = c(0L, cumsum(tabulate(group))), value = log_depth[sorted],
    weight = as.double(weight[sorted])
  )
  log_rate <- .Call(C_compute_quantile_shifts, params, NULL)
  replace(numeric(length(sorted)), sorted, exp(round(1e8 * log_rate) / 1e8))
}

#' Compute the rates at which no function of depth is associated with a contrast
#'
#' A score is the sum of a feature times the contrast. So depth cannot bias it once the samples with
#' positive and with negative weights have one weighted distribution of depth.
#'
#' @inheritParams match_depth_quantiles
#' @param contrast A numeric vector that sums to 0 in each cohort; a matrix of such columns, which
#'   are matched in turn; or a factor whose classes are all to be matched.
#' @param cohort `NULL`, or a factor: each cohort is matched separately.
#' @noRd
compute_matching_rates <- function(log_depth, contrast, cohort = NULL) {
  if (NCOL(contrast) > 1) {
    return(Reduce(function(rate, k) {
      rate * compute_matching_rates(log_depth + log(rate), contrast[, k], cohort)
    }, seq_len(ncol(contrast)), 1))
  }
  # With a class for each sample, all get the lowest depth.
  if (is.factor(contrast) && is.null(cohort) && !anyDuplicated(contrast)) {
    return(exp(round(min(log_depth) - log_depth, 8)))
  }
  group <- if (is.factor(contrast)) as.integer(contrast) else sign(contrast)
  weight <- if (is.factor(contrast)) rep(1, length(group)) else abs(contrast)
  rate <- rep(1, length(group))
  compared <- which(weight > 1e-8 * max(weight))
  for (rows in if (is.null(cohort)) list(compared) else split(compared, cohort[compared], TRUE)) {
    rate[rows] <- match_depth_quantiles(log_depth[rows], group[rows], weight[rows])
  }
  rate
}

#' Estimate the rates that reduce a table to depths that are matched along a contrast
#'
#' Counts that fall under `min_count` or a detection limit take more from a sample than its rate. So
#' the rates are corrected twice by the depths that they gave.
#'
#' @inheritParams reduce_depth
#' @inheritParams compute_matching_rates
#' @param get_log_depth A function of such a table.
#' @param log_depth `NULL` for that of the unreduced table, or depths that respond alike to rates.
#' @noRd
estimate_matching_rates <- function(model, contrast, cohort, get_log_depth = compute_log_totals,
                                    log_depth = NULL, threads = 1L) {
  is_proportional <- identical(model$min_count, 1)
  full_depth <- if (is.null(log_depth) || !is_proportional) get_log_depth(model$reads)
  log_depth <- log_depth %||% full_depth
  rate <- compute_matching_rates(log_depth, contrast, cohort)
  for (correction in if (!is_proportional) 1:2) {
    reads <- reduce_depth(model, rate, threads = threads)
    excess_loss <- pmax.int(full_depth + log(rate), 0) - get_log_depth(reads)
    rate <- compute_matching_rates(log_depth - excess_loss, contrast, cohort)
  }
  rate
}

#' Reduce a table at those rates
#'
#' @inheritParams estimate_matching_rates
#' @param ... Passed to `estimate_matching_rates()`.
#' @return A list: the `reads` from `reduce_depth()`, and each sample's `rate`.
#' @noRd
reduce_to_matched_depths <- function(model, ..., threads = 1L) {
  rate <- estimate_matching_rates(model, ..., threads = threads)
  list(reads = reduce_depth(model, rate, threads = threads), rate = rate)
}

#' Build the contrast of a design's outcome, for `compute_matching_rates()`
#'
#' @inheritParams match_depths
#' @noRd
build_outcome_contrast <- function(design) {
  directions <- build_outcome_directions(design$y)
  if (ncol(directions) > 1) {
    return(design$y)
  }
  qr.resid(qr(cbind(1, get_design_covariates(design), design$others)), directions[, 1])
}

#' Reduce a design's depths until they are not associated with its outcome
#'
#' @param design A list from `read_design()`.
#' @inheritParams compute_matching_rates
#' @return The design, with its table in units of `as_reads()`, and the new `log_depth`.
#' @noRd
match_depths <- function(design,
                         contrast = if (!is.null(design$y)) build_outcome_contrast(design)) {
  if (!design$adjust_depth || !has_abundances(design) || is.null(contrast)) {
    return(design)
  }
  reads <- as_reads(design$counts, design$measurement)
  # For exact counts, a supplied depth tells more than the total of the taxa in the table.
  is_supplied <- identical(design$template$depth$source, "stated")
  uses_supplied <- is_supplied && isTRUE(design$measurement$is_exact)
  matched <- reduce_to_matched_depths(
    new_depth_model(reads, design$measurement), contrast, design$cohort,
    log_depth = if (uses_supplied) design$log_depth
  )
  design <- set_reads(design, Matrix::drop0(matched$reads))
  log_depth <- if (is_supplied) {
    design$log_depth + log(matched$rate)
  } else {
    compute_log_totals(design$counts)
  }
  design["log_depth"] <- list(if (varies_in_depth(log_depth)) log_depth)
  design
}

#' Compute each sample's log total, which is its log depth in units of `as_reads()`
#'
#' @inheritParams new_depth_model
#' @noRd
compute_log_totals <- function(reads) {
  log(pmax(sum_rows(reads), 1))
}

#' Add to a design the depths that its rescaled table implies
#'
#' @inheritParams match_depths
#' @param convert A flag: replace the table by `as_reads()`.
#' @return The design. Rescaled counts get their `log_depth`. Relative abundances get the log depth
#'   of their `detection` limit, which depends on the rarest taxa too, so it is no plain covariate.
#' @noRd
add_inferred_depths <- function(design, convert = TRUE) {
  if (!design$adjust_depth || !is.null(design$log_depth) || !has_abundances(design)) {
    return(design)
  }
  reads <- as_reads(design$counts, design$measurement)
  if (convert) {
    design <- set_reads(design, reads)
  }
  log_depth <- compute_log_totals(reads)
  if (varies_in_depth(log_depth)) {
    design[[if (design$measurement$type == "counts") "log_depth" else "detection"]] <- log_depth
  }
  design
}
