#' Whether the community as a whole is associated with an outcome
#'
#' A permutation test of all taxa together, given the covariates, with the proportion of their
#' variation that the outcome explains. [test_diversity()] tests the same question on distances.
#'
#' Every taxon gets the rank score of [taxon_tests()], at matched sequencing depths. The mean of the
#' squared scores detects many small changes, and the largest detects a few; the p-value is that of
#' whichever is more extreme.
#'
#' The outcome is permuted among samples whose covariates predict a similar outcome. With `groups`,
#' an outcome that is constant within subjects is permuted among the subjects, once their numbers of
#' samples have been matched between the classes. Otherwise the signs of whole subjects are flipped,
#' which for matched pairs is the swap within pairs. The permutations are random, and run through
#' the current [future::plan()]. `vignette("methods")` has the equations.
#'
#' @inheritParams taxon_tests
#' @param permutations An integer. The smallest p-value is one over this plus one.
#' @param min_prevalence `NULL` for 0.05, or the proportion of samples in which a taxon must be
#'   present.
#' @return An `htest`. `p.value` has a value for each term. So has `estimate`: the proportion of a
#'   taxon's variation that the term explains, averaged over taxa, once the rest is adjusted for.
#'   `by_chance` is its mean under the null hypothesis. `statistic` holds the mean and the largest
#'   score, `p_values` the p-value of each on its own, and `null` their values under each
#'   permutation; for several terms, these are within `terms`.
#'
#'   `tidy()` gives a row for each term, `summary()` a row for each term and statistic, and `plot()`
#'   a ggplot of the statistics against their permutations.
#' @examples
#' set.seed(1)
#' test <- global_test(gut_example$counts, "diagnosis",
#'   samples = gut_example$samples, groups = "subject", permutations = 199
#' )
#' test
#' plot(test)
#' @export
global_test <- function(x, y = NULL, ..., permutations = 999, covariates = NULL, groups = NULL,
                        cohort = NULL, depth = NULL, transform = NULL, min_prevalence = NULL,
                        threads = NULL, samples = NULL, taxonomy = NULL, rank = NULL,
                        taxa_are_rows = NULL, na.action = "na.fail") {
  check_no_dots(...)
  if (inherits(x, "zipgm") && is.numeric(y) && length(y) == 1) {
    stop_zipgm("argument", "{.arg y} is the outcome. Write {.code permutations = {y}}.")
  }
  local_threads(threads)
  check_number(permutations, min = 1, max = 1e6, integer = TRUE)
  design <- read_test_design(x, y, mget(test_data_arguments), min_prevalence)
  terms <- lapply(build_comparisons(design), test_community, permutations, threads)
  new_global_test(terms, permutations, design)
}

#' The permutation test of one term
#'
#' @inheritParams build_comparison_basis
#' @inheritParams global_test
#' @noRd
test_community <- function(comparison, permutations, threads) {
  comparison <- match_unit_sizes(comparison)
  comparison$min_prevalence <- c(comparison$min_prevalence, default_min_prevalence)[1]
  taxa <- which(is.na(find_untestable_reasons(comparison)))
  setup <- prepare_marginal_tests(comparison, taxa)
  size <- length(setup$design$contrasts)
  batch <- max(min(2e6 %/% size, 512), 1)
  entry_count <- length(setup$source$values@x) * ncol(setup$design$contrasts)
  check_memory(
    40 * (entry_count + batch * size + nrow(setup$basis) * length(taxa)), "The global test"
  )
  problem <- build_permutation_problem(setup, threads)
  explained <- problem[c("estimate", "by_chance")]
  if (comparison$is_interaction) {
    problem <- build_sign_flip_problem(setup, comparison, threads)
  }
  observed <- compute_community_statistics(problem, problem$observed, threads)
  counts <- diff(unique(c(seq(0, permutations, by = batch), permutations)))
  null <- do.call(rbind, map_outer(
    counts, draw_community_statistics, "Permuting", problem = problem, threads = threads
  ))
  # Rounding must not break the tie with a permutation that changes nothing.
  tails <- apply(rbind(observed, null), 2, function(x) {
    1 - findInterval(x * (1 - 1e-6), sort(x), left.open = TRUE) / length(x)
  })
  smallest <- pmin(tails[, 1], tails[, 2])
  c(explained, list(
    term = comparison$term, statistic = observed[1, ], p.value = mean(smallest <= smallest[1]),
    p_values = tails[1, ], null = null, n_taxa = length(taxa),
    note = describe_min_p_value(compute_min_tail(null[, 1]), comparison$term, 1, 0.05),
    method = paste0("Permutation test of the community (", problem$scheme, ")")
  ))
}

#' What the permutations need
#'
#' @inheritParams run_marginal_tests
#' @return A list: the score `design` and its `observed` contrasts; for each direction, the taxa's
#'   rank scores as `features` of unit null variance, and the `dispersion` of each whitened row; the
#'   fraction of variance that is explained (`estimate`), and its null mean (`by_chance`).
#' @noRd
build_permutation_problem <- function(setup, threads) {
  design <- setup$design
  weights <- compute_sample_weights(design$strata, design$contrasts)
  axes <- build_orthonormal_basis(design$contrasts)
  directions <- lapply(seq_len(ncol(weights)), function(k) {
    features <- build_matched_table(
      setup$source, setup$source$eligible, weights[, k], threads
    )$scores
    contrast <- select_contrast(design, k)
    precision <- 1 / c(score_features(features, contrast, threads)$variance)
    params <- c(pack_score_features(features, contrast), list(axes = axes, precision = precision))
    residuals <- run_batch(C_summarise_residuals, params, threads)
    features@x <- features@x * expand_to_entries(features, sqrt(precision))
    list(
      features = pack_sparse(features), dispersion = rowSums(residuals$dispersion),
      explained = mean((colSums(residuals$products^2) / residuals$squares)[residuals$squares > 0])
    )
  })
  is_within <- colMeans(compute_stratum_fractions(design))[length(design$strata)] < 0.5
  list(
    design = design, directions = directions, observed = asplit(design$contrasts, 2),
    estimate = max(mean(vapply(directions, `[[`, 1, "explained")), 0, na.rm = TRUE),
    by_chance = ncol(axes) / (nrow(setup$basis) - ncol(setup$basis)),
    scheme = describe_permutations(setup, flips_signs = is_within)
  )
}

#' As `build_permutation_problem()` for an interaction, whose units' scores change sign
#'
#' @inheritParams run_marginal_tests
#' @noRd
build_sign_flip_problem <- function(setup, comparison, threads) {
  table <- build_interaction_table(setup, comparison, threads)
  scores <- compute_interaction_scores(table, setup, comparison, threads)
  unit_count <- nrow(scores$scores)
  norms <- replace(sqrt(colSums(scores$scores^2)), is.na(scores$variances), Inf)
  standardised <- scores$scores / repeat_by_column(pmax(norms, 1e-300), unit_count)
  direction <- rep_len(seq_len(ncol(standardised) / ncol(table$values)), ncol(standardised))
  directions <- lapply(unique(direction), function(k) {
    features <- Matrix::drop0(standardised[, direction == k, drop = FALSE])
    list(features = pack_sparse(methods::as(features, "generalMatrix")))
  })
  list(
    directions = directions, observed = rep(list(rep(1, unit_count)), length(directions)),
    scheme = describe_permutations(setup, flips_signs = TRUE)
  )
}

#' The scheme of the permutations, in a few words
#'
#' @inheritParams run_marginal_tests
#' @param flips_signs A flag.
#' @noRd
describe_permutations <- function(setup, flips_signs) {
  paste0(
    if (length(setup$units) > 0) "units" else "samples",
    if (flips_signs) "' signs flipped" else " permuted"
  )
}

#' Both statistics under some random permutations
#'
#' @param count An integer: how many.
#' @param problem A list from `build_permutation_problem()` or `build_sign_flip_problem()`.
#' @inheritParams taxon_tests
#' @noRd
draw_community_statistics <- function(count, problem, threads) {
  contrasts <- if (is.null(problem$design)) {
    signs <- sample(c(-1, 1), length(problem$observed[[1]]) * count, replace = TRUE)
    rep(list(matrix(signs, ncol = count)), length(problem$observed))
  } else {
    permute_contrasts(problem$design, count, threads = threads)
  }
  compute_community_statistics(problem, contrasts, threads)
}

#' The mean and the largest of the taxa's statistics, for some versions of the contrasts
#'
#' Each version is studentised by the mean of the taxa's sandwich variances. So units of unequal
#' variance, such as subjects with unequal numbers of visits, may be permuted (Janssen 1997).
#'
#' @inheritParams draw_community_statistics
#' @param contrasts A list with a matrix for each direction, whitened rows by versions.
#' @return A matrix with a row for each version.
#' @noRd
compute_community_statistics <- function(problem, contrasts, threads) {
  taxon_count <- length(problem$directions[[1]]$features$start) - 1
  directions <- Map(function(direction, contrast) {
    contrast <- as.matrix(contrast)
    if (!is.null(problem$design)) {
      variance <- drop(direction$dispersion %*% contrast^2) / taxon_count
      variance[variance < 1e-12 * mean(variance) | variance == 0] <- Inf
      contrast <- compute_sample_weights(problem$design$strata, contrast)
      contrast <- contrast / repeat_by_column(sqrt(variance), nrow(contrast))
    }
    c(direction$features, list(weights = t(contrast)))
  }, problem$directions, contrasts)
  params <- list(directions = directions, count = nrow(directions[[1]]$weights))
  statistics <- run_batch(C_summarise_permutations, params, threads)
  cbind(mean = statistics[, 1] / taxon_count, largest = statistics[, 2])
}
