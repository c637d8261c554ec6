#' Estimate from training rows which taxa enter, and how their statistics are whitened
#'
#' A taxon's statistics are `scale * (c(T - shift * nu, nu) - centre)`. With zero inflation `shift`
#' is the mean of the non-zero values, which makes the two uncorrelated. A constant statistic has
#' scale 0.
#'
#' @param design A list from `read_design()`.
#' @param settings A list from `read_feature_settings()`.
#' @param reason A character vector: why each taxon is excluded beforehand, or `NA`.
#' @noRd
estimate_feature_constants <- function(design, settings, reason) {
  counts <- design$counts
  n <- nrow(counts)
  transform <- estimate_transform(counts, settings)
  nonzero_count <- diff(counts@p)
  reason[transform$reference] <- "reference"
  candidates <- which(is.na(reason))
  moments <- compute_taxon_moments(build_abundance_entries(transform, counts, candidates), settings)

  # Logs of equal counts vary only with the sample's total, which says nothing about the taxon.
  counts_vary <- moments$input_varies | !settings$zero_inflated & nonzero_count[candidates] < n
  has_abundance <- moments$varies & counts_vary & settings$family != "ising"
  has_presence <- nonzero_count[candidates] < n &
    (settings$zero_inflated | settings$family == "ising")
  is_retained <- has_abundance | has_presence
  reason[candidates[!is_retained]] <- "constant"
  if (!any(is_retained)) {
    stop_no_taxa(reason, settings$min_prevalence, n)
  }
  taxa <- colnames(counts)[candidates]
  check_standard_deviations(moments$sd[1, has_abundance], taxa[has_abundance])
  scale <- replace(1 / moments$sd, !rbind(has_abundance, has_presence), 0)
  excluded <- which(!is.na(reason))
  list(
    transform = transform,
    columns = candidates[is_retained],
    taxa = taxa[is_retained],
    has_abundance = has_abundance[is_retained],
    has_presence = has_presence[is_retained],
    set_aside = list2DF(list(taxon = colnames(counts)[excluded], reason = reason[excluded])),
    shift = moments$shift[is_retained],
    centre = moments$centre[, is_retained, drop = FALSE],
    scale = scale[, is_retained, drop = FALSE]
  )
}

#' Those constants, and the `values` of the training rows
#'
#' @inheritParams estimate_feature_constants
#' @noRd
estimate_taxon_features <- function(design, settings, reason = NULL) {
  reason <- reason %||% get_exclusion_reasons(design, settings$min_prevalence)
  features <- estimate_feature_constants(design, settings, reason)
  c(features, list(values = compute_feature_values(features, design$counts)))
}

unmeasured_reason <- "not measured in every cohort"

#' Why each taxon is too scarce to model: `"absent"`, `"rare"`, `unmeasured_reason` or `NA`
#'
#' @inheritParams estimate_feature_constants
#' @param min_prevalence A number: a proportion of the samples in which the taxon was measured.
#' @param partly_measured A flag: keep the taxa that only some cohorts' tables list. It is for
#'   methods that read `design$is_measured`; any other would take those entries for zeros.
#' @noRd
get_exclusion_reasons <- function(design, min_prevalence, partly_measured = FALSE) {
  nonzero_count <- diff(design$counts@p)
  measured_count <- count_measured_samples(design)
  reason <- rep(NA_character_, length(nonzero_count))
  reason[nonzero_count < min_prevalence * measured_count - 1e-9] <- "rare"
  reason[nonzero_count == 0] <- "absent"
  reason[measured_count < if (partly_measured) 1 else nrow(design$counts)] <- unmeasured_reason
  reason
}

#' Means and standard deviations, with divisor n, of each taxon's two statistics
#'
#' @param entries A list from `build_abundance_entries()`.
#' @inheritParams estimate_feature_constants
#' @noRd
compute_taxon_moments <- function(entries, settings) {
  n <- entries$n_rows
  entry_count <- diff(entries$start)[entries$columns + 1L]
  prevalence <- entry_count / n
  moments <- compute_entry_moments(entries)
  # Shifting a column with no zeros is free, and keeps sums of its values accurate.
  is_shifted <- settings$zero_inflated | entry_count == n
  squares <- moments$squares + (!is_shifted) * entry_count * (1 - prevalence) * moments$mean^2
  list(
    shift = is_shifted * moments$mean,
    centre = rbind((!is_shifted) * prevalence * moments$mean, prevalence, deparse.level = 0),
    sd = sqrt(rbind(squares / n, prevalence * (1 - prevalence))),
    varies = moments$varies | !is_shifted & squares > 0, input_varies = moments$input_varies
  )
}

#' Refuse values whose fourth powers, or their inverses, overflow a double
#'
#' @param sd A numeric vector of standard deviations.
#' @param taxa A character vector of their names.
#' @noRd
check_standard_deviations <- function(sd, taxa) {
  if (!isTRUE(max(sd, 1) <= 1e60 && min(sd, 1) >= 1e-60)) {
    extreme <- taxa[!is.finite(sd) | sd > 1e60 | sd < 1e-60]
    stop_zipgm("extreme_values", c(
      "The values of {.val {extreme}} have a standard deviation outside 1e-60 to 1e60.",
      i = "Rescale the table."
    ), taxa = extreme)
  }
}

#' Refuse a table of which no taxon is left
#'
#' @param reason A character vector: why each taxon was excluded.
#' @param min_prevalence A number.
#' @param n The number of training samples.
#' @noRd
stop_no_taxa <- function(reason, min_prevalence, n) {
  removed <- table(factor(reason, c("absent", "rare", "constant", "reference", unmeasured_reason)))
  stop_zipgm("no_taxa", c(
    "No taxon is left to model in {n} training sample{?s}.",
    x = "{removed[['rare']]} under {.arg min_prevalence} = {min_prevalence}.",
    x = "{removed[['absent']]} all zero; {removed[['constant']]} constant.",
    x = if (removed[["reference"]] > 0) "1 used as the reference.",
    x = if (removed[[unmeasured_reason]] > 0) "{removed[[unmeasured_reason]]} {unmeasured_reason}.",
    i = "Lower {.arg min_prevalence}, or check the table."
  ), removed = removed)
}

#' The `values` of new rows, with the constants estimated from the training rows
#'
#' @param features A list from `estimate_feature_constants()`.
#' @param counts A dgCMatrix with the training table's columns.
#' @noRd
compute_feature_values <- function(features, counts) {
  transform <- features$transform
  entries <- build_abundance_entries(transform, counts, features$columns)
  has_zeros <- diff(entries$start)[entries$columns + 1L] < entries$n_rows
  # A taxon with no zeros in training has no presence statistic to absorb the shift, so a new zero
  # counts as its mean under zero inflation, and as the value 0 without.
  is_filled <- !transform$zero_inflated && transform$family != "ising"
  if (is_filled && any(features$shift[has_zeros] != 0)) {
    entries <- new_entry_transform(fill_zeros(transform_entries(entries), 0))
  }
  entries$column_offset <- entries$column_offset + features$shift
  transform_entries(entries)
}

#' Whitened statistics as a dense matrix: abundance and presence of each taxon in turn
#'
#' @inheritParams compute_feature_values
#' @param values A dgCMatrix from `compute_feature_values()`.
#' @noRd
compute_whitened_statistics <- function(features, values = features$values) {
  n <- nrow(values)
  centre <- features$centre
  scale <- features$scale
  statistics <- `dim<-`(repeat_by_column(-centre * scale, n), c(n, length(centre)))
  taxon <- expand_to_entries(values, seq_len(ncol(values)))
  abundance <- values@i + 1 + 2 * n * (taxon - 1)
  statistics[abundance] <- (values@x - centre[1, ][taxon]) * scale[1, ][taxon]
  statistics[abundance + n] <- ((1 - centre[2, ]) * scale[2, ])[taxon]
  statistics
}
