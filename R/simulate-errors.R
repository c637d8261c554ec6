#' Compare a selection with a known model
#'
#' The false positive rate is the proportion of truly null taxa, or pairs, that were selected. The
#' false negative rate is the proportion of the true ones that were missed. A rate with nothing to
#' count is 0.
#'
#' The oracle is the grid point that someone who knew the truth would pick. It shows what the path
#' could give, apart from how well cross-validation chooses on it.
#'
#' @param fit A result of [zipgm()], [cv_zipgm()] or [kliep()], or any other result with a
#'   [selected_taxa()] or [edge_table()] method.
#' @param truth A [zipgm_model()], whose taxa include those that `fit` selects.
#' @param oracle `"fnr"` takes the lowest false negative rate for taxa among the points whose false
#'   positive rate is at most `bound`, as the thesis's results do. `"fpr"` takes the lowest false
#'   positive rate among those whose false negative rate is under `bound`, as its text says. Ties go
#'   to the lower other rate, and then to the fewer errors in edges.
#' @param bound A number from 0 to 1.
#' @return A data frame of `taxa_fpr`, `taxa_fnr`, `edges_fpr` and `edges_fnr`, which are `NA` for
#'   what `fit` does not select. A fit with a grid has a row for each point, with its penalties, and
#'   the flags `chosen` and `oracle`. Only a point that converged can be the oracle. The average
#'   that [cv_zipgm()] makes is a last row, with no `lambda_taxa`.
#' @references Koplin, E. L. (2023). *Reducción de dimensiones para datos composicionales en alta
#'   dimensión*. Doctoral thesis, Universidad Nacional del Litoral, Table 7.1.
#' @examples
#' truth <- zipgm_model("normal", rep(0, 10), Gamma = c(1, 1, rep(0, 8)))
#' y <- rep(0:1, 100)
#' fit <- zipgm(simulate(truth, seed = 1, y = y), y, transform = "none")
#' subset(selection_errors(fit, truth), oracle)
#' @export
selection_errors <- function(fit, truth, oracle = c("fnr", "fpr"), bound = 0.1) {
  truth <- as_model(truth)
  oracle <- check_choice(oracle, c("fnr", "fpr"))
  check_number(bound, min = 0, max = 1)
  if (!inherits(fit, "zipgm")) {
    selection <- list(
      taxa = call_method_if_defined("selected_taxa", fit),
      edges = call_method_if_defined("edge_table", fit)
    )
    # A network's selected taxa are those with an edge, which says nothing of the outcome.
    if (inherits(fit, "knockoff_network")) {
      selection$taxa <- NULL
    }
    if (is.null(selection$taxa) && is.null(selection$edges)) {
      stop_zipgm("argument", "{.arg fit} must be a result that selects taxa or edges.")
    }
    return(
      compute_error_rates(
        selection$taxa$taxon, selection$edges$from, selection$edges$to, get_true_support(truth)
      )
    )
  }
  fit <- migrate_format(fit)
  support <- get_true_support(truth)
  taxa <- fit$features$taxa
  errors <- do.call(rbind, lapply(seq_len(nrow(fit$grid)), function(row) {
    point <- get_fit_coefficients(fit, row)
    selected <- colSums(matrix(point$effects != 0, ncol = length(taxa))) > 0
    compute_error_rates(
      taxa[selected], taxa[point$endpoints[1, ]], taxa[point$endpoints[2, ]], support
    )
  }))
  rows <- seq_len(nrow(errors))
  cbind(
    fit$grid[c("lambda_taxa", "lambda_edges")], errors,
    chosen = rows %in% fit$chosen,
    oracle = rows %in% find_oracle_index(errors, fit$grid$converged, oracle, bound)
  )
}

#' The value of a generic, or `NULL` if it has no method for `x`
#'
#' @param generic A string: the name of one of this package's generics.
#' @param x Any object.
#' @noRd
call_method_if_defined <- function(generic, x) {
  methods <- lapply(class(x), function(class) utils::getS3method(generic, class, TRUE, topenv()))
  method <- Find(Negate(is.null), methods)
  if (!is.null(method)) method(x)
}

#' A model's `taxa`, the indices of the `selected` ones, and its `edges` as numbered pairs
#'
#' @param truth A `zipgm_model`.
#' @noRd
get_true_support <- function(truth) {
  pairs <- find_interacting_pairs(truth$parameters)
  list(
    taxa = truth$taxa, selected = match(selected_taxa(truth)$taxon, truth$taxa),
    edges = encode_pairs(pairs$from, pairs$to, length(truth$taxa))
  )
}

#' One row of error rates
#'
#' @param selected,from,to Character vectors of taxa, or `NULL` for what was not selected on.
#' @param support A list from `get_true_support()`.
#' @noRd
compute_error_rates <- function(selected, from, to, support) {
  unknown <- setdiff(c(selected, from, to), support$taxa)
  if (length(unknown) > 0) {
    stop_zipgm("unmatched", "{.arg truth} has no taxon {format_items(unknown)}.", taxa = unknown)
  }
  get_index <- function(taxa) match(taxa, support$taxa)
  compute_rates <- function(selection, true, possible) {
    error_counts <- c(sum(!selection %in% true), sum(!true %in% selection))
    error_counts / pmax(c(possible - length(true), length(true)), 1)
  }
  p <- length(support$taxa)
  taxa <-
    if (!is.null(selected)) compute_rates(get_index(selected), support$selected, p) else c(NA, NA)
  pairs <- encode_pairs(get_index(from), get_index(to), p)
  edges <- if (!is.null(from)) compute_rates(pairs, support$edges, choose(p, 2)) else c(NA, NA)
  data.frame(taxa_fpr = taxa[1], taxa_fnr = taxa[2], edges_fpr = edges[1], edges_fnr = edges[2])
}

#' The oracle's row, or `NA` if no point is within the bound
#'
#' @param errors A data frame of error rates.
#' @param converged A logical vector.
#' @inheritParams selection_errors
#' @noRd
find_oracle_index <- function(errors, converged, oracle, bound) {
  allowed <- converged & if (oracle == "fnr") errors$taxa_fpr <= bound else errors$taxa_fnr < bound
  ranking <- order(
    errors[[paste0("taxa_", oracle)]], errors$taxa_fpr + errors$taxa_fnr,
    errors$edges_fpr + errors$edges_fnr
  )
  ranking[allowed[ranking]][1]
}
