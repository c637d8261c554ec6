#' Exclude classes, such as blanks, whose depth would cost the others most of their data
#'
#' A regression on the classes, or a comparison of their networks, matches the depths of all classes
#' at once. The shallowest are excluded if that more than doubles the number of non-zero entries
#' after matching. The analysis is then conditional on the other classes, which is still valid.
#'
#' @param design A list from `read_design()`.
#' @noRd
exclude_shallow_classes <- function(design) {
  if (!design$adjust_depth || !has_abundances(design) || nlevels(design$y) < 3) {
    return(design)
  }
  log_depth <- compute_log_totals(as_reads(design$counts, design$measurement))
  # Thinning retains at least the fraction `rate` of the entries.
  if (mean(compute_matching_rates(log_depth, design$y, design$cohort)) >= 0.5) {
    return(design)
  }
  count_matched_entries <- function(design) length(match_depths(design)$counts@x)
  min_entry_count <- 2 * count_matched_entries(design)
  classes <- names(sort(tapply(log_depth, design$y, mean)))
  for (excluded in lapply(seq_len(length(classes) - 2), utils::head, x = classes)) {
    subset <- subset_design(design, !design$y %in% excluded)
    subset$y <- droplevels(subset$y)
    subset$cohort <- if (length(unique(subset$cohort)) > 1) droplevels(subset$cohort)
    subset$groups <- if (!is.null(design$groups)) get_unit_indices(subset)
    if (count_matched_entries(subset) > min_entry_count) {
      note <- paste0(
        "Excluded the samples of ", join_words(truncate_names(excluded, 40), 6),
        ": matching their sequencing depth would remove over half of the non-zero values."
      )
      warn_zipgm("shallow_class", "{note}", classes = excluded)
      subset$notes <- c(subset$notes, note)
      return(subset)
    }
  }
  design
}
