#' How often each taxon and edge is selected over subsamples
#'
#' Splits the samples into random halves many times and fits each half at the fit's penalties. Of
#' the taxa and edges that a half selects, it retains as many of the strongest as `false_selections`
#' allows. A subject's samples stay together, and outcomes are balanced. Splits run through the
#' current [future::plan()].
#'
#' @section The bound:
#' If a half selects `q` of `p` candidates on average, the expected number of false selections among
#' those with a frequency of at least `t > 0.5` is at most `q^2 / (p (2t - 1))` (Meinshausen and
#' Buehlmann 2010). While `q / p` is under 0.58 the sharper bound of Shah and Samworth (2013) for
#' complementary halves is used. It assumes that false candidates are selected no more often than
#' the average one, and that how often both halves select one has a unimodal distribution.
#'
#' @param fit A result of [cv_zipgm()] or [zipgm()].
#' @param ... Must be empty.
#' @param subsamples An even integer: how many halves to fit.
#' @param threshold A number over 0.5 and at most 1: the frequency from which a candidate is stable.
#' @param false_selections A number: the bound on the expected number of false stable taxa,
#'   and on that of false stable edges. `NULL` retains all that a half selects; penalties tuned for
#'   prediction then give a large bound.
#' @param lambda_taxa,lambda_edges `NULL` for the chosen or only grid point, or another on the grid.
#' @param threads An integer; `NULL` uses [parallelly::availableCores()].
#' @return A `zipgm_stability` object. Its data frames `taxa` (every modelled taxon) and `edges`
#'   (those ever selected) give each one's `frequency`, whether it is `stable`, and the `bound` on
#'   false selections in the list that ends at it. `bounds` gives that bound at `threshold`.
#' @seealso [print.zipgm_stability()] for the methods; [taxon_tests()] and [zipgm_network()] for
#'   false discovery rates.
#' @references Meinshausen, N. and Buehlmann, P. (2010). Stability selection. *Journal of the Royal
#'   Statistical Society B* 72, 417-473.
#'
#'   Shah, R. D. and Samworth, R. J. (2013). Variable selection with error control: another look at
#'   stability selection. *Journal of the Royal Statistical Society B* 75, 55-80.
#' @examples
#' fit <- zipgm(gut_example$counts, gut_example$samples$diagnosis,
#'   lambda_taxa = 0.2, lambda_edges = 0.5, threads = 1
#' )
#' stability <- selection_stability(fit, subsamples = 20, threads = 1)
#' stability
#' plot(stability)
#' @export
selection_stability <- function(fit, ..., subsamples = 100, threshold = 0.9, false_selections = 1,
                                lambda_taxa = NULL, lambda_edges = NULL, threads = NULL) {
  check_no_dots(...)
  fit <- as_fit(fit)
  check_number(subsamples, min = 2, max = 1e5, integer = TRUE)
  check_number(threshold, min = 0.5, max = 1)
  check_number(false_selections, min = 0, null = TRUE)
  local_threads(threads)
  if (subsamples %% 2 != 0 || threshold == 0.5) {
    stop_zipgm("argument", "{.arg subsamples} must be even, and {.arg threshold} over 0.5.")
  }
  point <- get_grid_index(fit, lambda_taxa, lambda_edges)
  penalties <- fit$grid[point, c("lambda_taxa", "lambda_edges")]
  grid <- if (fit$settings$average) get_weighted_points(fit, point) else penalties
  settings <- replace(fit$settings, c("threads", "refit"), list(threads, FALSE))
  # Depth that is associated with the outcome would select the same taxa in every half.
  settings$matches_depths <- TRUE
  design <- set_prediction_template(fit$design)
  names <- fit$features$taxa
  p <- length(names)
  max_counts <- vapply(c(taxa = p, edges = choose(p, 2)), function(candidates) {
    compute_max_selections(false_selections %||% Inf, candidates, threshold, subsamples / 2)
  }, 1)
  halves <- unlist(recursive = FALSE, map_outer(
    seq_len(subsamples / 2), select_in_halves, "Subsampling",
    design = design, settings = settings, grid = grid, columns = fit$features$columns,
    max_counts = max_counts
  ))
  concatenate <- function(name) unlist(lapply(halves, `[[`, name))
  failure_count <- sum(!concatenate("converged"))
  if (failure_count > 0) {
    warn_zipgm("convergence", "{failure_count} of {subsamples} halves did not converge.")
  }
  pairs <- unique(concatenate("edges"))
  pair <- match(concatenate("edges"), pairs)
  pair_counts <- tabulate(pair, length(pairs))
  sums <- unname(rowsum(t(do.call(cbind, lapply(halves, `[[`, "interactions"))), pair))
  rank_candidates <- function(table, counts, candidates) {
    rank_by_frequency(table, counts / subsamples, candidates, threshold, subsamples / 2)
  }
  taxa <- rank_candidates(data.frame(taxon = names), tabulate(concatenate("taxa"), p), p)
  edges <- build_edge_frame(names, rbind(pairs %/% p, pairs %% p) + 1, t(sums / pair_counts))
  edges <- rank_candidates(edges[edge_columns], pair_counts, choose(p, 2))
  structure(c(penalties, list(
    taxa = append_taxonomy(taxa$table, fit$design$taxonomy), edges = edges$table,
    bounds = cbind(what = c("taxa", "edges"), rbind(taxa$summary, edges$summary)),
    taxonomy = fit$design$taxonomy, subsamples = subsamples, threshold = threshold,
    notes = describe_design(fit$design), format_version = format_version
  )), class = "zipgm_stability")
}

#' Split a design in two, and list what each half selects
#'
#' @param index Unused: the split's number.
#' @param design,settings Lists, as stored in a fit.
#' @param grid A data frame with `lambda_taxa` and `lambda_edges`: one row, or for an averaged fit
#'   one from `get_weighted_points()`.
#' @param columns An integer vector: the columns of the fit's taxa.
#' @param max_counts A numeric vector: the maximum numbers of `taxa` and `edges` to retain.
#' @return For each half, whether it `converged`, its `taxa` as indices in `columns`, and its
#'   `edges` as `(from - 1) * p + to - 1`, with a column of `interactions` for each.
#' @noRd
select_in_halves <- function(index, design, settings, grid, columns, max_counts) {
  half <- draw_random_halves(design)
  designs <- lapply(1:2, function(k) subset_design(design, which(half == k)))
  solve_halves <- if (settings$average) solve_ensemble_halves else solve_graphical_halves
  lapply(solve_halves(designs, settings, grid), function(point) {
    taxon_index <- match(point$columns, columns)
    endpoints <- matrix(taxon_index[point$endpoints] - 1, 2)
    pairs <- endpoints[1, ] * length(columns) + endpoints[2, ]
    select_strongest <- function(codes, squares, max_count) {
      candidates <- which(squares > 0 & !is.na(codes))
      utils::head(candidates[order(-squares[candidates])], max_count)
    }
    edges <- select_strongest(pairs, colSums(point$edges^2), max_counts[["edges"]])
    taxa <- select_strongest(taxon_index, colSums(point$effects^2, dims = 2), max_counts[["taxa"]])
    list(
      converged = point$status == "converged", taxa = taxon_index[taxa],
      edges = pairs[edges], interactions = point$edges[, edges, drop = FALSE]
    )
  })
}

#' Each design's point, as from `get_path_point()`, with its `status` and its taxa's `columns`
#'
#' @param designs A list of designs.
#' @inheritParams select_in_halves
#' @noRd
solve_graphical_halves <- function(designs, settings, grid) {
  problems <- prepare_problems(designs, settings)
  check_memory(estimate_grid_memory(problems, grid, settings$threads, Inf), "This fit")
  paths <- unlist(
    lapply(problems, build_grid_paths, grid, keep_definite = FALSE), recursive = FALSE
  )
  points <- unlist(solve_paths(paths, settings), recursive = FALSE)
  Map(function(problem, point) c(point, list(columns = problem$features$columns)), problems, points)
}

#' The same for an averaged fit
#'
#' @inheritParams solve_graphical_halves
#' @noRd
solve_ensemble_halves <- function(designs, settings, grid) {
  # Each half is prepared twice: for the elastic net, and for its network.
  check_memory(2 * estimate_ensemble_bytes(designs, settings), "This fit")
  problems <- lapply(designs, build_elastic_problem, settings)
  columns <- lapply(problems, function(problem) problem$features$columns)
  effects <- Map(function(path, columns) {
    get_path_effects(append_average_point(path, grid$weight), nrow(grid) + 1, length(columns))
  }, solve_elastic_paths(problems, grid, settings), columns)
  points <- solve_conditional_networks(
    designs, settings, effects, grid$lambda_edges[1], keep_definite = FALSE
  )
  Map(function(point, columns) c(point, list(columns = columns)), points, columns)
}

#' The rows of an averaged fit's grid that make one of its points, with their `weight`
#'
#' @inheritParams compute_reduction
#' @noRd
get_weighted_points <- function(fit, point) {
  grid <- fit$grid
  if (point != fit$chosen) {
    grid$weight <- as.double(seq_len(nrow(grid)) == point)
  }
  grid[grid$weight > 0, ]
}

#' The maximum selection size of a half for which the bound is at most `false_selections`
#'
#' @inheritParams rank_by_frequency
#' @noRd
compute_max_selections <- function(false_selections, candidates, threshold, pairs) {
  if (false_selections >= candidates) {
    return(candidates)
  }
  # The bound is at least selected^2 / (candidates * pairs).
  sizes <- seq_len(min(candidates, sqrt(false_selections * candidates * pairs)))
  sum(compute_selection_bound(threshold, sizes, candidates, pairs) <= false_selections)
}

#' Sort candidates by frequency, and bound the false ones
#'
#' @param table A data frame that names them.
#' @param frequency A numeric vector.
#' @param candidates,pairs Numbers: how many there were to select from, and of splits.
#' @inheritParams selection_stability
#' @noRd
rank_by_frequency <- function(table, frequency, candidates, threshold, pairs) {
  compute_bound <- function(level) compute_selection_bound(level, sum(frequency), candidates, pairs)
  table$frequency <- frequency
  table$stable <- frequency >= threshold
  table$bound <- compute_bound(frequency)
  table <- table[order(-frequency), ]
  rownames(table) <- NULL
  list(table = table, summary = data.frame(
    candidates = candidates, mean_selected = sum(frequency), stable = sum(table$stable),
    bound = compute_bound(threshold)
  ))
}

#' The bound on the expected false selections among candidates at least as frequent as each
#' `threshold`
#'
#' @param threshold A numeric vector. The bound is `NA` up to 0.5.
#' @param selected A numeric vector, recycled with it: how many a half selects on average.
#' @inheritParams rank_by_frequency
#' @noRd
compute_selection_bound <- function(threshold, selected, candidates, pairs) {
  rate <- selected / max(candidates, 1)
  step <- 1 / (2 * pairs)
  general <- 1 / (2 * threshold - 1)
  unimodal <- ifelse(
    threshold > 0.75,
    4 * (1 - threshold + step) / (1 + 2 * step), 1 / (2 * (2 * threshold - 1 - step))
  )
  applies <- rate <= 1 / sqrt(3) & threshold >= 0.5 + 2 * step &
    threshold > 0.5 + pmin(rate^2, step + 0.75 * rate^2)
  factor <- ifelse(applies, pmin(unimodal, general), general)
  pmin(factor * rate * selected, candidates) + ifelse(threshold > 0.5, 0, NA)
}
