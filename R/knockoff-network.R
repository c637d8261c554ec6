#' A network from knockoff regressions
#'
#' Regresses each taxon on all the others and their knockoff copies, and joins the taxa that select
#' each other.
#'
#' # Methods
#'
#' * `"group"`, the default, uses the copies and the statistic of [knockoff_select()], with the
#'   taxon's presence and abundance as a joint response. One threshold, pooled over all taxa,
#'   controls the false discovery rate of the edges at `fdr`.
#'
#'   Copies cannot distinguish a true edge from one that the unit-sum constraint induces. So under
#'   `"rclr"` the knockoffs only select candidate edges, and the tests of [zipgm_network()] decide
#'   among those. Their cutoff is lowered until the rate is controlled in that subset, by the rule
#'   of Katsevich et al. (2023). The guarantee is then that of those tests.
#' * `"revisited"` is the method of Karmann et al. (2019). A taxon's abundances are grouped into
#'   ordered classes, of which zero is the lowest, and are fitted by adjacent-category regression
#'   against row-permuted copies. Each taxon gets a separate change-point threshold. It has no error
#'   guarantee.
#'
#' With either method, the rules `"knockoff+"` and `"knockoff"` give one pooled threshold, and
#' `"stats"` and `"gaps"` give one for each taxon.
#'
#' @inheritParams knockoff_select
#' @param method `"group"` or `"revisited"`.
#' @param rule A rule of [knockoff_threshold()] or a numeric threshold. The default is
#'   `"knockoff+"`, and `"gaps"` for the revisited method, where `"stats"` keeps far more false
#'   edges.
#' @param copies The number of simultaneous copies of the `"group"` method; 2 by default.
#' @param combine `"and"` joins two taxa if each selects the other; `"or"`, if either does.
#' @param classes For the revisited method, the number of classes of about equal size for the
#'   non-zero abundances. A taxon with no more distinct values than that keeps them.
#' @param transform As for [knockoff_select()]. The default is `"rclr"`, since relative abundances
#'   induce false edges.
#' @param depth `"adjust"`, `"ignore"` or the library sizes, as for [zipgm_network()].
#' @param threads The number of threads; by default, all available. Results do not depend on it.
#' @return A list of class `knockoff_network`. [edge_table()] gives the edges, with the largest
#'   knockoff statistic first. Their `strength` is a partial correlation, given the taxa that either
#'   end is joined to. `w` is the edge's statistic, and `w_from` and `w_to` are those from the
#'   regressions of its two taxa. [selected_taxa()] gives the taxa that have an edge, and `tidy()`
#'   every statistic that is not zero. `plot()` draws the network or, with `what = "statistics"`,
#'   the sorted W.
#' @references Katsevich, E., Sabatti, C. and Bogomolov, M. (2023). Filtering the rejection set
#'   while preserving false discovery rate control. *Journal of the American Statistical
#'   Association* 118, 165-176.
#'
#'   See [knockoff_select()] for the knockoffs, and `vignette("methods")` for the equations.
#' @examples
#' set.seed(1)
#' x <- simulate_thinned(200, taxon_graph(12, "chain"))
#' network <- knockoff_network(x, transform = "none", threads = 1)
#' network
#' edge_table(network)
#' @export
knockoff_network <- function(x, method = c("group", "revisited"), fdr = 0.1, rule = NULL,
                             combine = c("and", "or"), copies = NULL, classes = 3,
                             covariates = NULL, groups = NULL, transform = "rclr", depth = NULL,
                             min_prevalence = 0.05, samples = NULL, taxonomy = NULL, rank = NULL,
                             taxa_are_rows = NULL, threads = NULL, cohort = NULL,
                             na.action = "na.fail") {
  method <- check_choice(method, c("group", "revisited"))
  options <- read_knockoff_options(
    method, fdr, rule, copies, transform, min_prevalence,
    default_copies = 2, default_rule = "gaps", has_fdr = !missing(fdr)
  )
  combine <- check_choice(combine, c("and", "or"))
  check_number(classes, min = 2, max = size_limits$classes - 1, integer = TRUE)
  check_used(classes = !missing(classes) && method == "group", .because = "The method is \"group\"")
  local_threads(threads)
  design <- read_design(
    x, NULL, covariates, groups, depth, get_transform_scale(options$settings$transform),
    samples = samples, taxonomy = taxonomy, rank = rank, taxa_are_rows = taxa_are_rows,
    cohort = cohort, na.action = na.action
  )
  check_subjects(design)
  adjusted <- add_inferred_depths(design, convert = FALSE)
  adjusted["log_depth"] <- list(adjusted$log_depth %||% adjusted$detection)
  features <- build_knockoff_features(adjusted, options)
  p <- length(features$taxa)
  if (p < 2) {
    stop_zipgm(
      "no_taxa", "A network needs two taxa, and only {format_items(features$taxa)} is left."
    )
  }
  statistics <- regress_in_canonical_order(features, design, function(features) {
    compute_node_statistics(features, adjusted, options, classes, threads)
  }, is_blocked = method == "group", is_network = TRUE)
  directed <- c(statistics[c("node", "taxon", "w")], list(sign = sign(statistics$effect[1, ])))
  directed <- list2DF(lapply(directed, `[`, order(directed$node, directed$taxon)))
  joined <- join_neighbourhoods(directed, p, options, combine)
  edges <- joined$edges
  is_tested <- method == "group" && is_fdr_rule(options$rule) &&
    options$settings$transform == "rclr"
  if (is_tested && nrow(edges) > 0) {
    network <- fit_network(design, options$settings, fdr, threads)$network
    edges <- filter_candidate_edges(edges, edge_table(network, fdr = fdr), features$taxa, fdr)
    removed_count <- nrow(joined$edges) - nrow(edges)
    design$notes <- c(design$notes, if (removed_count > 0) {
      cli::pluralize("Removed {removed_count} possibly compositional edge{?s}.")
    })
  }
  result <- new_knockoff_result(
    "knockoff_network", design, features, options,
    if (method == "group") "gaussian" else "adjacent",
    statistics,
    edges = add_partial_correlations(edges, features), threshold = joined$threshold,
    directed = directed,
    combine = combine
  )
  if (is_tested) {
    result$guarantee <- paste0(
      "The false discovery rate is at most ", fdr, ", by the tests of zipgm_network() among the ",
      "candidate edges of the knockoffs."
    )
  }
  result
}

#' Compute the statistics of each taxon's regression on the others
#'
#' @inheritParams draw_model_x_copies
#' @param options A list from `read_knockoff_options()`.
#' @inheritParams knockoff_network
#' @noRd
compute_node_statistics <- function(features, design, options, classes, threads) {
  if (options$method == "group") {
    knockoffs <- draw_model_x_copies(features, design, options$copies, threads, is_network = TRUE)
    return(compute_group_statistics(features, NULL, knockoffs, threads))
  }
  knockoffs <- list(
    permutations = draw_permutation_indices(length(features$taxa), nrow(features$x), design$groups)
  )
  stopping_rule <- if (is.numeric(options$rule)) options$rule
  outcome <- discretise_abundances(features$values, classes)
  compute_entry_statistics(features, outcome, knockoffs, stopping_rule, threads = threads)
}

#' Discretise each taxon's abundances into ordered classes, with absence the lowest
#'
#' @param values A dgCMatrix whose stored entries are the non-zero observations.
#' @inheritParams knockoff_network
#' @return An outcome for `run_regressions()`.
#' @noRd
discretise_abundances <- function(values, classes) {
  n <- nrow(values)
  y <- vapply(seq_len(ncol(values)), function(j) {
    entries <- (values@p[j] + 1):values@p[j + 1]
    nonzero <- values@x[entries]
    if (length(unique(nonzero)) > classes) {
      # Mid-ranks keep equal values together, and never put all values in one class.
      nonzero <- floor(classes * (rank(nonzero) - 0.5) / length(nonzero))
    }
    class <- replace(rep(-Inf, n), values@i[entries] + 1, nonzero)
    match(class, sort(unique(class))) - 1
  }, numeric(n))
  list(kernel = "adjacent", y = y, widths = as.integer(apply(y, 2, max) + 1), scale = 1)
}
