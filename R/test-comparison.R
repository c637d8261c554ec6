# A taxon in fewer samples cannot have a small p-value. In a smaller study, half the samples suffice
# for the marginal test.
min_nonzero_count <- c(marginal = 5, conditional = 10)
# Common taxa can show a change more easily, so the q-values weight each by this power of
# prevalence.
prevalence_weight_power <- 1 / 4

#' The number of samples in which the marginal test needs a taxon to be present
#'
#' @param sample_count An integer.
#' @noRd
get_min_nonzero_count <- function(sample_count) {
  min(min_nonzero_count[["marginal"]], max(sample_count %/% 2, 2))
}

#' Why a comparison cannot test each taxon, or `NA` where it can
#'
#' @inheritParams build_comparison_basis
#' @noRd
find_untestable_reasons <- function(comparison) {
  # A taxon that some table does not measure can be tested only within cohorts.
  by_table <- is_source_adjusted(comparison)
  reason <- get_exclusion_reasons(comparison, max(comparison$min_prevalence, 0), by_table)
  counts <- comparison$counts
  present <- diff(counts@p)
  if (has_abundances(comparison) && is.null(comparison$load) && sum(present > 0) == 1) {
    stop_zipgm("no_taxa", c(
      "The table holds reads of one taxon only, and reads mean something only beside other taxa.",
      i = "Test the whole table, and then pick the taxon's row. For values that are not reads, use
           {.code transform = \"none\"}."
    ))
  }
  min_count <- get_min_nonzero_count(nrow(counts))
  reason[is.na(reason) & present < min_count] <- paste("in under", min_count, "samples")
  varies <- compute_entry_moments(new_entry_transform(counts))$varies
  is_constant <- present == nrow(counts) & !varies
  reason[is.na(reason) & is_constant] <- "constant"
  reason[comparison$reference] <- "reference"
  if (!anyNA(reason)) {
    stop_zipgm("no_taxa", c(
      "No taxon can be tested against {format_items(comparison$term)}.",
      x = "Of the {ncol(counts)}: {describe_reasons(reason)}."
    ))
  }
  reason
}

#' Both tests of one comparison, and its effects
#'
#' @inheritParams build_comparison_basis
#' @inheritParams taxon_tests
#' @return A list: the `columns` of its rows of the table, the `weights` of its marginal p-values,
#'   each cohort's effects `by_cohort`, its `family`, and a `note` on what it can discover.
#' @noRd
test_comparison <- function(comparison, threads) {
  without_clades <- comparison
  comparison <- append_clade_counts(comparison)
  reason <- find_untestable_reasons(comparison)
  taxa <- which(is.na(reason))
  counts <- comparison$counts
  setup <- prepare_clade_tests(without_clades, taxa)
  marginal <- run_marginal_tests(setup, comparison, threads)
  pooled <- if (!is.null(comparison$cohort)) {
    estimate_pooled_effects(marginal, setup, comparison, threads)
  }
  z <- marginal$z
  get_effect_size <- function(margin) tanh((z + margin) * marginal$fisher_std_error)
  weights <- vapply(marginal$tables, function(table) c(table$reference, 0 * z)[seq_along(z)], z)
  tested <- c(
    list(
      p_marginal = 2 * stats::pnorm(-abs(z)), statistic = z, column = marginal$column,
      effect_size = get_effect_size(0), effect_size_low = get_effect_size(stats::qnorm(0.025)),
      effect_size_high = get_effect_size(stats::qnorm(0.975))
    ),
    pooled$effects %||% estimate_effects(marginal, setup, comparison, threads),
    build_class_columns(comparison, taxa, marginal$column)
  )
  columns <- lapply(tested, `[`, match(seq_along(reason), taxa))
  is_reference <- matrix(weights, length(z))[cbind(seq_along(z), marginal$column)] > 0.5
  taxon_columns <- columns$column[seq_len(ncol(without_clades$counts))]
  conditional <- compute_conditional_columns(without_clades, taxon_columns, threads)
  columns <- c(columns, lapply(conditional, `length<-`, ncol(counts)), list(
    rank = comparison$clades$nodes$rank, top_rank = comparison$clades$nodes$top_rank,
    taxon = colnames(counts), term = rep(comparison$term, ncol(counts)), reason = reason,
    n_present = diff(counts@p),
    reference = seq_along(reason) %in% c(comparison$reference, taxa[is_reference])
  ))
  list(
    columns = columns, family = comparison$family,
    weights = (diff(counts@p) / nrow(counts))^prevalence_weight_power,
    by_cohort = if (!is.null(pooled)) cbind(pooled$by_cohort, term = comparison$term),
    note = if (min(tested$p_marginal) * length(z) > 0.1) {
      describe_min_p_value(compute_min_p_value(setup, comparison), comparison$term, length(z))
    }
  )
}

#' The class that each taxon's effects describe, and its prevalence there and in the baseline
#'
#' @inheritParams prepare_marginal_tests
#' @param column An integer vector: each taxon's tested column.
#' @noRd
build_class_columns <- function(comparison, taxa, column) {
  classes <- comparison$classes
  if (is.null(classes)) {
    named <- is.null(comparison$y) && !isTRUE(comparison$is_curve)
    return(list(
      level = if (named) colnames(comparison$tested)[column] else NA_character_[column],
      baseline = NA_character_[column]
    ))
  }
  present <- count_present_entries(subset_sparse(comparison$counts, columns = taxa), classes)
  measured <- if (is.null(comparison$is_measured)) {
    tabulate(classes, nlevels(classes))
  } else {
    unclass(table(classes, factor(comparison$source, seq_len(nrow(comparison$is_measured))))) %*%
      comparison$is_measured[, taxa, drop = FALSE]
  }
  prevalence <- unname(present / measured)
  weights <- comparison$weights
  if (length(weights) > 2) {
    side <- function(sign) colSums(prevalence * pmax(sign * weights, 0)) / sum(pmax(weights, 0))
    name_side <- function(sign) paste(levels(classes)[sign * weights > 0], collapse = " + ")
    return(list(
      level = rep(name_side(1), length(column)), baseline = rep(name_side(-1), length(column)),
      prevalence = side(1), prevalence_baseline = side(-1),
      absent_in_class = side(1) == 0 | side(-1) == 0
    ))
  }
  level_prevalence <- prevalence[cbind(column + 1, seq_along(column))]
  list(
    level = levels(classes)[column + 1], baseline = rep(levels(classes)[1], length(column)),
    prevalence = level_prevalence, prevalence_baseline = prevalence[1, ],
    absent_in_class = level_prevalence == 0 | prevalence[1, ] == 0
  )
}
