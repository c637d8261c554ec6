#' Whether alpha and beta diversity change with an outcome
#'
#' Tests the diversity within samples (alpha) and the distances between them (beta), for every
#' design that [taxon_tests()] takes. Each test of location has a test of dispersion beside it.
#' [plot.zipgm_diversity()] draws the indices, the ordination and the composition.
#'
#' @section Sequencing depth:
#' Give the table as it was counted, without rarefying it. Depths are first matched between the
#' compared samples. All samples are then thinned to the 10th percentile of those depths, and the
#' shallower ones are retained. Relative abundances are censored at a common detection limit
#' instead. No result depends on the seed or on the order of the samples. With `depth = "ignore"`,
#' the measures are those of the table as it stands.
#'
#' @section The tests:
#' An **index** is tested as a taxon is, by its ranks. For two classes of independent samples, that
#' is close to Wilcoxon's test.
#'
#' A **distance** is tested for a shift of the centroid, which is the question of PERMANOVA. Unlike
#' PERMANOVA, the test stays valid with repeated samples, and when a small class is more dispersed
#' than a large one. Its null distribution is analytic, so there are no permutations. The price is
#' power when a class of under ten units is compared with a much larger one.
#'
#' The **dispersion** is the mean distance to the centroid, or an index's mean absolute deviation.
#' Samples with more variable log abundances are less even, which truly moves the Bray-Curtis
#' centroid. It does not move Aitchison's, so that distance best separates location from dispersion.
#'
#' @section Measures:
#' | name | meaning |
#' |---|---|
#' | `"richness"`, `"chao1"` | The number of taxa that are observed, and Chao's estimate of all. |
#' | `"shannon"`, `"pielou"` | Shannon's entropy in nats, and its ratio to the log of richness. |
#' | `"simpson"`, `"inverse_simpson"` | 1 minus, and 1 over, the sum of squared proportions. |
#' | `"faith"` | Faith's phylogenetic diversity, with the path to the root. |
#' | `"bray"`, `"hellinger"` | The Bray-Curtis and Hellinger distances of the proportions. |
#' | `"jaccard"` | Jaccard's distance of presence and absence. |
#' | `"aitchison"` | The Euclidean distance of centred log-ratios. Zeros get a pseudocount of 1. |
#' | `"euclidean"` | The Euclidean distance of the values, such as your own log-ratios. |
#' | `"unifrac"`, `"weighted_unifrac"` | Unweighted UniFrac, and weighted UniFrac as in QIIME 2. |
#' | `"normalized_unifrac"` | Weighted UniFrac scaled from 0 to 1, as in phyloseq. |
#'
#' @inheritParams taxon_tests
#' @inheritParams microbiome_data
#' @param alpha `NULL` for no index, or a character vector of indices. If the table has a tree, the
#'   default also has `"faith"`.
#' @param beta `NULL` for no distance, a character vector of distances, a `dist` object, or a list
#'   of names and named `dist` objects. A `dist` is matched to the samples by its labels, and is
#'   tested as it stands. If the table has a tree, the default also has `"unifrac"` and
#'   `"weighted_unifrac"`.
#' @param transform `NULL` for counts or relative abundances; `"none"` for other values, whose
#'   measures are computed as they stand.
#' @return A data frame of class `zipgm_diversity`, with a row for each measure and term.
#'
#' | column | meaning and unit |
#' |---|---|
#' | `measure`, `term` | The index or distance, and the term or contrast that was tested. |
#' | `estimate` | Of an index: its mean in `level` minus that in `baseline`, or its slope. |
#' | | Of a distance: that between two classes' centroids, or per unit of a number. |
#' | `conf_low`, `conf_high` | The 95% interval of `estimate`. |
#' | `r_squared` | The term's fraction of the total sum of squares, given the rest of the design. |
#' | `p_value` | Of the test of location. |
#' | `p_dispersion` | Of the test of dispersion. |
#' | `level`, `baseline` | The compared classes: of several, the one that differs most. |
#' | `type` | `"alpha"` or `"beta"`. |
#'
#' For a time to an event, the estimate of an index is the log hazard ratio per standard deviation
#' of its rank. A distance has no estimate for such a time, nor for a term of several columns. The
#' p-values are not adjusted for the number of measures or contrasts. They are `NA` where a measure
#' is constant, or there are too few independent units.
#' @seealso [global_test()] tests the taxa's own scores together, without a distance.
#'   `vignette("methods")` has the equations.
#' @examples
#' gut <- microbiome_data(gut_example$counts, gut_example$samples, gut_example$taxonomy)
#' diversity <- test_diversity(gut, "diagnosis", covariates = ~ age, groups = "subject")
#' diversity
#' plot(diversity, "ordination", measures = "bray")
#' @export
test_diversity <- function(x, y = NULL, ..., alpha = c("richness", "shannon", "simpson"),
                           beta = c("bray", "jaccard", "aitchison"), covariates = NULL,
                           groups = NULL, cohort = NULL, baseline = NULL, contrasts = NULL,
                           depth = NULL, transform = NULL, tree = NULL, threads = NULL,
                           samples = NULL, taxonomy = NULL, rank = NULL, taxa_are_rows = NULL,
                           na.action = "na.fail") {
  check_no_dots(...)
  local_threads(threads)
  design <- read_test_design(x, y, mget(c(test_data_arguments, "tree")), NULL)
  design <- set_tested_baseline(design, baseline, as_classes = !is.null(contrasts))
  if (!is.null(design$tree)) {
    alpha <- if (missing(alpha)) c(alpha, "faith") else alpha
    beta <- if (missing(beta)) c(beta, "unifrac", "weighted_unifrac") else beta
  }
  run_diversity_tests(design, contrasts, read_diversity_measures(design, alpha, beta), threads)
}

#' The result of `test_diversity()` for a design that has been read
#'
#' @param design A list from `read_test_design()`.
#' @param measures A list from `read_diversity_measures()`.
#' @inheritParams test_diversity
#' @noRd
run_diversity_tests <- function(design, contrasts, measures, threads) {
  if (length(measures$beta) > 0) {
    check_memory(8 * distance_copy_count * nrow(design$counts)^2, "The distance matrix")
  }
  evaluate <- function(comparison, is_tested, is_plotted) {
    evaluate_diversity(comparison, measures, is_tested, is_plotted, get_thread_count(threads))
  }
  terms <- lapply(build_comparisons(design), function(term) {
    evaluate(term, is_tested = is.null(contrasts), is_plotted = TRUE)
  })
  tests <- if (!is.null(contrasts)) {
    lapply(build_comparisons(design, contrasts), evaluate, is_tested = TRUE, is_plotted = FALSE)
  }
  new_diversity_tests(tests %||% terms, terms, design)
}

#' Compute every measure at one comparison's matched depths, and test it
#'
#' @inheritParams build_comparison_basis
#' @inheritParams run_diversity_tests
#' @param is_tested,is_plotted Flags: whether to compute the tests, and the ordinations.
#' @return A list: the `term` and its `family`, the `rows` of the result, each sample's `alpha`
#'   indices, the `ordinations` and the common `depth`.
#' @noRd
evaluate_diversity <- function(comparison, measures, is_tested, is_plotted, threads) {
  model <- build_diversity_model(comparison)
  table <- build_diversity_table(comparison, model)
  alpha <- lapply(measures$alpha, compute_alpha_index, table, threads)
  beta <- lapply(measures$beta, function(measure) {
    gower <- compute_gower_matrix(measure, table, threads)
    list(
      row = if (is_tested) test_distance(gower, comparison, model, threads),
      ordination = if (is_plotted) compute_ordination(gower)
    )
  })
  rows <- c(if (is_tested) lapply(alpha, test_index, comparison, model), lapply(beta, `[[`, "row"))
  list(
    term = comparison$term, family = comparison$family, rows = rows, alpha = alpha,
    ordinations = lapply(beta, `[[`, "ordination"), depth = table$depth
  )
}

#' The columns that all measures of a comparison are regressed on
#'
#' @inheritParams build_comparison_basis
#' @return A list of numeric matrices: the adjustment `basis`, the tested `directions`, and the
#'   orthonormal `axes` that these add to the covariates as linear terms, which define R squared.
#' @noRd
build_diversity_model <- function(comparison) {
  basis <- build_comparison_basis(comparison)
  directions <- build_comparison_directions(comparison, basis)
  linear <- build_orthonormal_basis(
    cbind(basis[, 1], get_design_covariates(comparison), comparison$others)
  )
  list(
    basis = basis, directions = directions,
    axes = build_orthonormal_basis(residualise_columns(directions, linear))
  )
}

#' Test one index of alpha diversity, as a table of one taxon whose values are no abundances
#'
#' @param index A numeric vector with a value for each sample.
#' @inheritParams build_comparison_basis
#' @param model A list from `build_diversity_model()`.
#' @return A list with some of the result's columns.
#' @noRd
test_index <- function(index, comparison, model) {
  centred <- index - mean(index)
  if (all(index == index[1])) {
    return(list(type = "alpha"))
  }
  comparison$counts <- as_sparse_matrix(matrix(index, dimnames = list(NULL, "index")))
  comparison$measurement <- list(type = "values")
  comparison[c("is_measured", "source")] <- NULL
  setup <- prepare_marginal_tests(comparison, 1L)
  marginal <- run_marginal_tests(setup, comparison, 1L)
  effects <- estimate_effects(marginal, setup, comparison, 1L)
  margin <- stats::qt(0.975, effects$df) * effects$std_error
  multiply <- function(x) centred %*% crossprod(centred, x)
  c(build_class_columns(comparison, 1L, marginal$column)[c("level", "baseline")], list(
    type = "alpha", estimate = effects$estimate, conf_low = effects$estimate - margin,
    conf_high = effects$estimate + margin, p_value = 2 * stats::pnorm(-abs(marginal$z)),
    r_squared = sum(crossprod(model$axes, centred)^2) / sum(centred^2),
    p_dispersion = test_dispersion(centred^2, multiply, setup$strata, comparison, model)
  ))
}

#' A projection by generalised least squares: the fitted values are `columns %*% t(weights) %*% y`
#'
#' @inheritParams whiten_strata
#' @return A list: the `columns`, which span `x` and are orthonormal once whitened, and their sample
#'   `weights`.
#' @noRd
build_gls_projection <- function(strata, x) {
  decomposition <- qr(whiten_strata(strata, x))
  rank <- seq_len(decomposition$rank)
  inverse <- backsolve(qr.R(decomposition)[rank, rank, drop = FALSE], diag(length(rank)))
  list(
    columns = x[, decomposition$pivot[rank], drop = FALSE] %*% inverse,
    weights = compute_sample_weights(strata, qr.Q(decomposition)[, rank, drop = FALSE])
  )
}
