#' Estimate a network of taxa with false discovery rate control
#'
#' Finds the pairs of taxa that are positively or negatively associated, given the other taxa, the
#' covariates and sequencing depth. Two taxa that only depend on a third get no edge, and neither do
#' taxa whose relative abundances are correlated only because they sum to one. The expected
#' proportion of false edges is at most `fdr`. Nothing is random, so there is no seed to set.
#'
#' Do not compare the lists of edges of two groups: they differ widely even under the null.
#' [compare_networks()] tests what differs.
#'
#' @section Method:
#' Each taxon's presence and abundance are regressed on up to 20 neighbours, which are selected
#' stepwise. A pair then gets a score test from each endpoint, with a saddlepoint approximation that
#' is valid for rare taxa too. A dominant taxon reduces the reads of rare ones, so an edge must also
#' be significant given the depth of the rest of the community, against an empirical null.
#'
#' The q-values come from a weighted Benjamini-Hochberg procedure over all pairs. Pairs of common
#' taxa and of related taxa are edges far more often than others, so they get more weight, which is
#' estimated from the table. Supply the `taxonomy` if you have it, since it increases the power.
#' Without one, species' names such as `Bacteroides_ovatus` still give the genus.
#' `vignette("methods")` has the equations.
#'
#' @inheritParams zipgm
#' @param x A table as for [microbiome_data()], or a result of [cv_zipgm()] or [zipgm()]. A fit
#'   supplies its data, covariates, subjects, cohorts and depth, and its outcome is adjusted for.
#' @param fdr A number between 0 and 1: the false discovery rate.
#' @param cohort `NULL`, or the study that each sample of a pooled table comes from, as values or a
#'   column's name. It is adjusted for.
#' @param transform A string, for the non-zero values: `"rclr"` for logs centred within the sample,
#'   `"log"` of the relative abundance, or `"none"`. Relative abundances are dependent even where
#'   absolute abundances are not, and `"log"` finds those edges too. `NULL` is `"rclr"`, or `"none"`
#'   for a fit that had it.
#' @param depth `"adjust"`, `"ignore"` or the true library sizes, as for [zipgm()]. In a table of
#'   relative abundances, each sample's smallest non-zero value estimates its depth.
#' @param min_prevalence A number: the proportion of samples in which a taxon must be present.
#'   `NULL` is 0.05, or the value of a fit.
#' @return A `zipgm_network` object, which stores every pair that it scored.
#'   [edge_table()][print.zipgm_network] gives the edges, the strongest first:
#' * `from`, `to`, `kind`, `sign` and `strength`, as for every [table of edges][edge_table].
#' * `p_value` and `q_value`. A pair with more weight has a smaller q-value for the same p-value.
#' * `abundance`, `presence`, `presence_abundance` and `abundance_presence`: the partial
#'   correlations between the components of the two taxa, with that of `from` named first.
#' * `estimate`: the partial correlation that was tested, from -1 to 1, which is `sign` times
#'   `strength`; and its `std_error`.
#' @seealso [print.zipgm_network()] for the methods, [node_table()] for hubs and modules, and
#'   `vignette("networks")`.
#' @examples
#' network <- zipgm_network(gut_example$counts, taxonomy = gut_example$taxonomy, threads = 1)
#' network
#' head(edge_table(network))
#' plot(network)
#' @export
zipgm_network <- function(x, fdr = 0.1, ..., covariates = NULL, groups = NULL, cohort = NULL,
                          depth = NULL, transform = NULL, min_prevalence = NULL, threads = NULL,
                          samples = NULL, taxonomy = NULL, rank = NULL, taxa_are_rows = NULL,
                          na.action = "na.fail") {
  check_no_dots(...)
  check_fdr(fdr)
  local_threads(threads)
  study <- read_network_study(x, transform, min_prevalence, list(
    covariates = covariates, groups = groups, cohort = cohort, depth = depth, samples = samples,
    taxonomy = taxonomy, rank = rank, taxa_are_rows = taxa_are_rows, na.action = na.action
  ))
  network <- fit_network(study$design, study$settings, fdr, threads)$network
  if (inherits(x, "zipgm") && !is.null(x$chosen) && !is.null(study$design$y)) {
    network$selected <- selected_taxa(x)$taxon
  }
  network
}

#' Read the `design` and the `settings` of a network, from a table or a fit
#'
#' @inheritParams zipgm_network
#' @param design_args A named list of the arguments of `read_design()` that the user may give.
#' @noRd
read_network_study <- function(x, transform, min_prevalence, design_args) {
  if (!is.null(transform)) {
    check_choice(transform, c("rclr", "log", "none"))
  }
  if (inherits(x, "zipgm")) {
    x <- migrate_format(x)
    is_compositional <- x$design$template$drop_empty
    names(design_args)[names(design_args) == "y"] <- "by"
    design <- get_fitted_design(
      x, c(design_args, transform = if (!is_compositional) setdiff(transform, "none"))
    )
    transform <- transform %||% if (is_compositional) "rclr" else "none"
    min_prevalence <- min_prevalence %||% x$settings$min_prevalence
  } else {
    transform <- transform %||% "rclr"
    design <- read_design(
      x, design_args$y, design_args$covariates, design_args$groups, design_args$depth,
      get_transform_scale(transform),
      design_args$samples, design_args$taxonomy, design_args$rank, design_args$taxa_are_rows,
      design_args$baseline, design_args$cohort, na.action = design_args$na.action
    )
  }
  check_subjects(design)
  settings <- read_feature_settings(
    transform = transform, min_prevalence = min_prevalence %||% 0.05
  )
  list(design = design, settings = settings)
}

#' Test the pairs of a design, with its outcome adjusted for
#'
#' @inheritParams estimate_taxon_features
#' @inheritParams score_pairs
#' @return A list: the `network`; the `tests` of `test_pairs()`; and the `features` that they read.
#' @noRd
fit_network <- function(design, settings, fdr, threads, save_fits = FALSE) {
  adjusted <- add_inferred_depths(design, convert = settings$transform != "none")
  adjusted$covariates <- cbind(design$covariates, build_outcome_columns(design$y))
  features <- estimate_taxon_features(adjusted, settings)
  check_limit(length(features$columns), "modelled_taxa", "taxa to model")
  check_memory(100 * length(features$values@x) + 2e4 * length(features$taxa), "The network")
  tests <- test_pairs(adjusted, features, threads, save_fits)
  outcome <- if (!is.null(design$y)) {
    name <- format_outcome_label(design$outcome_name)
    paste0("Adjusted for ", name, " too, so a common association with it induces no edge.")
  }
  network <- structure(list(
    pairs = build_pair_table(tests, features$taxa), fdr = fdr, taxa = features$taxa,
    set_aside = features$set_aside, taxonomy = design$taxonomy, n_samples = nrow(design$counts),
    selected = NULL, freedom = max(get_unit_indices(design)) - ncol(tests$covariates$covariates),
    design = design, settings = settings[c("transform", "min_prevalence")],
    notes = c(describe_design(replace(design, "y", list(NULL))), outcome, design$notes),
    format_version = format_version
  ), class = "zipgm_network")
  list(network = network, tests = tests, features = features)
}

#' Build a row for each scored pair, the strongest first
#'
#' @param tests A list from `test_pairs()`.
#' @param taxa A character vector.
#' @noRd
build_pair_table <- function(tests, taxa) {
  best <- cbind(tests$contrast, seq_along(tests$contrast))
  estimate <- tests$correlation[best]
  sign <- ifelse(estimate < 0, -1, 1)
  correlations <- t(tests$correlation)
  std_error <- tests$error[best]
  pairs <- list(
    from = taxa[tests$from], to = taxa[tests$to],
    kind = classify_edges(tests$contrast, t(tests$z[1:4, , drop = FALSE]) * sign), sign = sign,
    strength = abs(estimate), p_value = tests$p_value, q_value = tests$q_value,
    abundance = correlations[, 1], presence = correlations[, 4],
    presence_abundance = correlations[, 3],
    abundance_presence = correlations[, 2], estimate = estimate,
    std_error = replace(std_error, !is.finite(std_error), NA)
  )
  list2DF(lapply(pairs, `[`, order(-pairs$strength)))
}

#' Classify edges; a combined contrast takes the `kind` of its component with the largest signed z
#'
#' @param contrast An integer vector: rows of `edge_contrasts`.
#' @param signed_z A numeric matrix, pairs by the first four contrasts.
#' @noRd
classify_edges <- function(contrast, signed_z) {
  component <- ifelse(contrast < 5, contrast, max.col(signed_z, "first"))
  component_edge_kinds[component]
}
