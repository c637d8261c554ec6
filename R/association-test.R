# Features are scored in chunks of about this many pairs, which bounds the memory of the cumulants.
pairs_per_chunk <- 2^17
# A score under this many standard deviations has p > 0.1, where the normal tail is adequate.
min_refined_deviate <- stats::qnorm(0.95)
# It is adequate too where the Cornish-Fisher correction of the deviate is under this.
max_ignored_correction <- 0.01
# The peak memory of the result and of sorting it.
bytes_per_pair <- 80
# With more pairs than this, garbage is collected between the steps that assemble the result.
min_collected_pairs <- 5e6

#' Which taxa are associated with which metabolites, or other features
#'
#' Tests every taxon against every column of a second table of the same samples, such as
#' metabolites, cytokines or clinical values. The q-values are adjusted over all the pairs together,
#' so at most a tenth of the pairs with `q_value <= 0.1` are expected to be false.
#'
#' Each pair gets the rank test of [taxon_tests()], given the covariates. Only the order of a
#' feature's values is used, so it needs no transformation, and its zeros are ties. A missing value
#' excludes that sample from that feature's tests alone. If `NA` denotes a value under the detection
#' limit, replace it with 0 first. With `cohort`, features and taxa are ranked within cohorts.
#'
#' Every two samples are compared at the same sequencing depth, so a feature that is correlated
#' with depth gives no false discoveries. A taxon's abundance is relative to the typical taxon,
#' unless you give `load` or `reference`.
#'
#' A diagnosis that changes both a taxon and a feature makes them associated. Give it in
#' `covariates` to find the associations within its classes.
#'
#' @inheritParams taxon_tests
#' @param x A table as for [microbiome_data()].
#' @param features A numeric matrix, data frame or `SummarizedExperiment`, with samples in either
#'   its rows or its columns; or a string that names an alternative experiment of `x`. The first
#'   assay of an experiment is used. Samples are matched by name, and those of `x` that it lacks are
#'   excluded with a warning. If either table has no sample names, they are matched by position.
#' @param min_prevalence `NULL`, or the proportion of samples in which a taxon must be present. By
#'   default it needs 5 samples. A feature needs 5 values that differ from its most frequent one.
#' @return A data frame of class `zipgm_associations`, with a row for each tested pair, the most
#'   significant first. The printout counts the taxa and features that could not be tested.
#'
#' | column | meaning |
#' |---|---|
#' | `taxon`, `feature` | The pair. |
#' | `statistic` | The test's z; positive where the taxon rises with the feature. |
#' | `effect_size` | The partial rank correlation, from -1 to 1. |
#' | `p_value` | Two-sided. Above 0.1 it is a normal approximation. |
#' | `q_value` | As in [taxon_tests()], over all the pairs. |
#' @seealso [print.zipgm_associations()] and [plot.zipgm_associations()] to read the result;
#'   [as_igraph()] for its bipartite network.
#'   `vignette("methods")` has the equations.
#' @examples
#' set.seed(1)
#' gut <- microbiome_data(gut_example$counts, gut_example$samples, gut_example$taxonomy)
#' # Simulated metabolites, each of which depends on one taxon
#' metabolites <- sqrt(prop.table(gut_example$counts, 1)[, 1:8]) * rlnorm(200 * 8)
#' colnames(metabolites) <- paste("metabolite", 1:8)
#'
#' pairs <- test_associations(gut, metabolites, covariates = ~ diagnosis, groups = "subject")
#' pairs
#' plot(pairs)
#' @export
test_associations <- function(x, features, ..., covariates = NULL, groups = NULL, cohort = NULL,
                              load = NULL, reference = NULL, depth = NULL, transform = NULL,
                              min_prevalence = NULL, threads = NULL, samples = NULL,
                              taxonomy = NULL, rank = NULL, taxa_are_rows = NULL,
                              na.action = "na.fail") {
  check_no_dots(...)
  local_threads(threads)
  check_number(min_prevalence, min = 0, max = 1, null = TRUE)
  transform <- check_choice(transform %||% "log", c("log", "none"), arg = "transform")
  design <- read_design(
    x, NULL, covariates, groups, depth, get_transform_scale(transform), samples, taxonomy, rank,
    taxa_are_rows, cohort = cohort, load = load, na.action = na.action
  )
  features <- read_features(if (!missing(features)) features, x, design)
  if (length(features$rows) < nrow(design$counts)) {
    design <- subset_design(design, features$rows)
    design["cohort"] <- list(if (!is.null(design$cohort)) droplevels(design$cohort))
  }
  check_subjects(design)
  design <- set_reference_taxa(design, reference)
  design[c("term", "min_prevalence", "notes")] <-
    list("features", min_prevalence, c(design$notes, features$notes))
  new_associations(score_associations(design, features$values, threads), design, features$values)
}

#' Score every testable taxon on every testable feature
#'
#' @param design A list from `read_design()`.
#' @param values A numeric matrix, samples by features.
#' @inheritParams taxon_tests
#' @return An environment, from which the large vectors can be released one at a time. It has the
#'   `taxon_reasons` and `feature_reasons` for not testing, and each tested pair's `statistic` and
#'   `effect_size`, with the taxa varying fastest.
#' @noRd
score_associations <- function(design, values, threads) {
  result <- new.env(parent = emptyenv())
  result$taxon_reasons <- find_untestable_reasons(design)
  taxa <- which(is.na(result$taxon_reasons))
  n <- nrow(values)
  check_memory(
    bytes_per_pair * length(taxa) * ncol(values) + 64 * n * (length(taxa) + ncol(values)),
    paste("Testing", format_thousands(as.double(length(taxa)) * ncol(values)), "pairs")
  )
  basis <- build_comparison_basis(c(design, list(others = matrix(0, n, 0))))
  directions <- compute_feature_directions(values, basis, design$cohort, threads)
  reasons <- find_untestable_features(values)
  reasons[is.na(reasons) & colSums(directions^2) == 0] <- "determined by the covariates"
  if (!anyNA(reasons)) {
    stop_zipgm("no_features", "No feature can be tested: {describe_reasons(reasons)}.")
  }
  result$feature_reasons <- reasons
  features <- which(is.na(reasons))
  observed_fraction <- colMeans(!is.na(values))
  scores <- compute_pairwise_scores(design, taxa, threads)
  strata <- build_strata(design, scores)
  indices <- seq_along(features)
  chunks <- split(indices, ceiling(indices / max(pairs_per_chunk / length(taxa), 32)))
  advance_progress <- local_progress("Testing pairs", length(chunks))
  statistic <- matrix(0, length(taxa), length(features))
  effect_size <- matrix(0, length(taxa), length(features))
  for (chunk in chunks) {
    score_design <- build_score_design(directions[, features[chunk], drop = FALSE], basis, strata)
    tests <- test_feature_chunk(
      score_features(scores, score_design, threads), observed_fraction[features[chunk]]
    )
    statistic[, chunk] <- tests$statistic
    effect_size[, chunk] <- tests$effect_size
    advance_progress()
  }
  dim(statistic) <- dim(effect_size) <- NULL
  result$statistic <- statistic
  result$effect_size <- effect_size
  result
}

#' Convert scores to a `statistic` and an `effect_size`, with the taxa varying fastest
#'
#' @param scores A list from `score_features()`, whose contrasts are the features.
#' @param observed_fraction A numeric vector: each feature's fraction of observed samples. Only that
#'   fraction of a taxon's sum of squares belongs in its correlation.
#' @noRd
test_feature_chunk <- function(scores, observed_fraction) {
  z <- scores$score / sqrt(scores$variance)
  refined <- which(abs(z) > min_refined_deviate)
  size <- abs(z[refined])
  shape <- abs(scores$kurtosis[refined]) + (scores$skewness[refined] * size)^2
  refined <- refined[shape * size * size * size / 24 > max_ignored_correction]
  z[refined] <- compute_permutation_deviates(lapply(scores, `[`, refined))
  correlation <- scores$score / scores$norm / sqrt(observed_fraction)
  # A taxon that the covariates determine has no residuals.
  correlation[is.na(correlation)] <- 0
  list(statistic = t(z), effect_size = pmin.int(pmax.int(t(correlation), -1), 1))
}

#' Assemble the result of `test_associations()`
#'
#' @param tests An environment from `score_associations()`.
#' @inheritParams score_associations
#' @noRd
new_associations <- function(tests, design, values) {
  taxa <- colnames(design$counts)[is.na(tests$taxon_reasons)]
  features <- colnames(values)[is.na(tests$feature_reasons)]
  prevalence <- diff(design$counts@p)[is.na(tests$taxon_reasons)] / nrow(values)
  # R would otherwise accumulate garbage of half the size of the result.
  collect_garbage <- if (length(tests$statistic) > min_collected_pairs) gc else function() NULL
  collect_garbage()
  tests$p_value <- 2 * stats::pnorm(-abs(tests$statistic))
  collect_garbage()
  tests$q_value <- compute_adaptive_q_values(tests$p_value, prevalence^prevalence_weight_power)
  collect_garbage()
  sorted <- order(tests$q_value, tests$p_value, method = "radix")
  columns <- c("statistic", "effect_size", "p_value", "q_value")
  for (name in columns) {
    tests[[name]] <- tests[[name]][sorted]
    collect_garbage()
  }
  table <- list2DF(c(
    list(
      taxon = taxa[(sorted - 1L) %% length(taxa) + 1L],
      feature = features[(sorted - 1L) %/% length(taxa) + 1L]
    ),
    mget(columns, tests)
  ))
  structure(
    table,
    class = c("zipgm_associations", "data.frame"), format_version = format_version,
    rows = length(sorted), taxonomy = design$taxonomy, notes = describe_test_design(design),
    measured_against = describe_reference(design),
    reasons = list(taxa = tests$taxon_reasons, features = tests$feature_reasons), features = values,
    design = c(
      design[names(design) %in% c("counts", "groups", "cohort", "source", "is_measured", "load")],
      list(are_reads = has_abundances(design))
    )
  )
}
