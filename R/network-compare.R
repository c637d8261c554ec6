#' Compare the networks of groups of samples
#'
#' Tests whether the networks of two or more groups differ at all, and finds the pairs of taxa whose
#' association differs. The expected proportion of false discoveries among those pairs is at most
#' `fdr`. The tests allow for groups that differ in size, in sequencing depth or in the abundance of
#' some taxa. Nothing is random, so there is no seed to set.
#'
#' A difference needs more samples than an edge. With under about 100 samples in a group, expect the
#' global test to have power, and few single pairs to be significant.
#'
#' @section Method:
#' A taxon with fewer reads has attenuated correlations. So the groups are first given one
#' distribution of sequencing depth, and each taxon is thinned in the groups where it is still more
#' abundant. `depth = "ignore"` skips this. Of three groups or more, one that is far shallower than
#' the rest, such as blanks, is excluded with a warning. One network is then fitted to all samples,
#' as by [zipgm_network()], with the groups adjusted for. For each pair, the partial correlation
#' given their neighbours in that network is compared between each group and the rest. The p-value
#' approximates that of permuting the labels of the samples, or of the subjects, given the
#' covariates. A subject who was sampled in several groups contributes a within-subject contrast.
#'
#' The pooled network's edges get most of the weight in the Benjamini-Hochberg procedure, since an
#' edge that is absent from one group is still detectable there. The global test combines the sum of
#' their squared differences with the strongest difference of any pair. `vignette("methods")` has
#' the equations.
#'
#' @inheritParams zipgm_network
#' @param x A table as for [microbiome_data()]; or a result of [cv_zipgm()] or [zipgm()], whose
#'   outcome then gives the groups.
#' @param by The groups to compare: the name of a column of the sample data, or a label for each
#'   sample. Any order among them is not used. Repeated samples of a subject belong in `groups`.
#' @param baseline `NULL`, or the group that differences are measured from. The default is the first
#'   level of `by`.
#' @return A `zipgm_comparison` object. Its `$global$p.value` tests whether the networks differ at
#'   all, and `$network` is the pooled network. [edge_table()][print.zipgm_comparison] gives the
#'   pairs that differ, the largest difference first:
#' * `from`, `to` and `kind`, as for every [table of edges][edge_table].
#' * `sign`: 1 if the partial correlation is higher than in the baseline, and -1 if it is lower.
#'   `strength` is the absolute value of `difference`.
#' * `strength_` and each group's name: the pair's partial correlation in that group, from -1 to 1.
#'   It is NA in a group that lacks one of the taxa.
#' * `level`: the group that differs most from the `baseline`.
#' * `difference`: the partial correlation in that group minus that in the baseline; its
#'   `std_error`; and `conf_low` and `conf_high`, a 95% interval. The differences that pass a test
#'   tend to be overestimated, and the interval does not allow for that.
#' * `p_value` and `q_value`, for any difference between the groups.
#' @seealso [print.zipgm_comparison()] for the methods, and `vignette("networks")`.
#' @examples
#' comparison <- compare_networks(gut_example$counts, gut_example$samples$diagnosis, threads = 1)
#' comparison
#' plot(comparison)
#' @export
compare_networks <- function(x, by = NULL, fdr = 0.1, ..., baseline = NULL, covariates = NULL,
                             groups = NULL, cohort = NULL, depth = NULL, transform = NULL,
                             min_prevalence = NULL, threads = NULL, samples = NULL, taxonomy = NULL,
                             rank = NULL, taxa_are_rows = NULL, na.action = "na.fail") {
  check_no_dots(...)
  check_fdr(fdr)
  local_threads(threads)
  study <- read_network_study(x, transform, min_prevalence, list(
    y = by, covariates = covariates, groups = groups, cohort = cohort, depth = depth,
    samples = samples, taxonomy = taxonomy, rank = rank, taxa_are_rows = taxa_are_rows,
    na.action = na.action
  ))
  design <- read_compared_classes(study$design, baseline)
  classes <- build_class_design(design)
  is_thinned <- design$adjust_depth && study$settings$transform != "none"
  pooled <- fit_network(
    if (is_thinned) thin_to_matched_abundance(design) else design, study$settings, fdr, threads,
    save_fits = TRUE
  )
  taxa <- pooled$features$taxa
  # The centred logs of two taxa are each other's negatives, in any group.
  if (length(taxa) < 2 + (study$settings$transform == "rclr")) {
    stop_zipgm(
      "no_taxa", "Too few taxa are left to compare their networks: only {format_items(taxa)}."
    )
  }
  tests <- test_differences(pooled, classes, threads)
  p_values <- c(edges = tests$edges_p_value, pairs = min(tests$q_value, 1))
  structure(list(
    global = list(p.value = min(2 * p_values, 1), parts = p_values),
    pairs = build_difference_table(tests, taxa, levels(design$y), length(classes$is_single_class)),
    fdr = fdr, network = pooled$network, by = design$outcome_name, sizes = c(table(design$y)),
    notes = c(
      describe_design(replace(design, "y", list(NULL))),
      if (is_thinned) "Each taxon was thinned to about the same abundance in every group.",
      design$notes
    ),
    format_version = format_version
  ), class = "zipgm_comparison")
}

# A correlation within fewer samples than this is 1 or -1 whatever the data, or nearly so.
min_group_size <- 5

#' Validate a design's outcome and make it unordered classes, the baseline first
#'
#' @param design A list from `read_design()`.
#' @inheritParams compare_networks
#' @noRd
read_compared_classes <- function(design, baseline) {
  if (is.null(design$y)) {
    stop_zipgm("argument", c(
      "{.arg by} is required: the groups whose networks are compared.",
      i = "For one network of all samples, use {.fn zipgm_network}."
    ))
  }
  if (!is.factor(design$y)) {
    stop_zipgm("outcome", c(
      "{.arg by} must be categorical, but it is a number or a time.",
      i = "Use {.fn factor} if its values are codes, or {.fn cut} to make groups."
    ))
  }
  design$y <- set_baseline(factor(design$y, ordered = FALSE), baseline)
  design <- exclude_shallow_classes(design)
  small <- levels(design$y)[tabulate(design$y) < min_group_size]
  if (length(small) > 0) {
    stop_zipgm("too_few_samples", c(
      "Each group needs {min_group_size} samples or more. Too small: {format_items(small)}.",
      i = "Merge the small groups of {.arg by}, or exclude their samples."
    ))
  }
  design
}

#' Build a row for each tested pair, the largest difference first
#'
#' @param tests A list from `test_differences()`.
#' @param taxa,classes Character vectors.
#' @param n_units The number of independent units.
#' @noRd
build_difference_table <- function(tests, taxa, classes, n_units) {
  rows <- seq_along(tests$from)
  strengths <- pmin(pmax(t(tests$correlation), -1), 1)
  strengths[is.na(strengths)] <- NA
  errors <- t(tests$error[-1, , drop = FALSE])
  differences <- strengths[, -1, drop = FALSE] - strengths[, 1]
  distance <- abs(differences) / (errors + 1e-9)
  level <- cbind(rows, max.col(replace(distance, is.na(distance), -1), "first"))
  difference <- differences[level]
  std_error <- replace(errors[level], is.na(difference), NA)
  margin <- stats::qt(0.975, max(n_units - length(classes), 1)) * std_error
  pairs <- c(
    list(
      from = taxa[tests$from], to = taxa[tests$to],
      kind = classify_edges(tests$contrast, t(tests$z[1:4, , drop = FALSE])),
      sign = sign(difference),
      strength = abs(difference)
    ),
    stats::setNames(as.list(as.data.frame(strengths)), get_strength_columns(classes)),
    list(
      level = classes[level[, 2] + 1], baseline = rep(classes[1], length(rows)),
      difference = difference, std_error = std_error,
      conf_low = pmax(difference - margin, -2), conf_high = pmin(difference + margin, 2),
      p_value = tests$p_value, q_value = tests$q_value
    )
  )
  list2DF(lapply(pairs, `[`, order(-pairs$strength)))
}

#' Get the names of the columns that contain each class's correlation
#'
#' @param classes A character vector.
#' @noRd
get_strength_columns <- function(classes) {
  paste0("strength_", classes)
}
