# Shared by the applications of chapter 8 of Koplin (2023). Source common.R first.

# The arguments of zipgm() for a model named as in the thesis, such as "Poisson-zipGM". The normal
# models read log ratios (2.9), and no model adjusts for depth. `...` replaces any of them.
build_model_arguments <- function(model, ...) {
  family <- tolower(sub("-.*", "", model))
  arguments <- list(
    family = family, zero_inflated = grepl("-zipGM", model),
    transform = if (family == "normal") if (grepl("log proportions", model)) "log" else "alr",
    penalty = "hierarchical", scaling = "fisher", refit = TRUE, tie = 1, outcome_weight = 0,
    depth = "ignore", tolerance = 1e-3, threads = 1
  )
  utils::modifyList(arguments, list(...))
}

# zipgm() or cv_zipgm() on a list of `arguments`, of which `...` replaces any. Grid points that
# do not converge are marked in the fit and never chosen, so their warning is not repeated.
fit_with_arguments <- function(fitter, x, y, arguments, ...) {
  arguments$method <- if (identical(fitter, cv_zipgm)) "graphical"
  suppressWarnings(
    do.call(fitter, c(list(x, y), utils::modifyList(arguments, list(...)))),
    classes = "zipgm_warning_convergence"
  )
}

# The smallest penalties that select nothing: `edges`, and `taxa` at the given `lambda_edges`.
compute_max_penalties <- function(x, y, arguments, lambda_edges = 1e100) {
  call <- zipgm:::read_call(x, y, arguments)
  problem <- zipgm:::prepare_problems(list(call$design), call$settings)[[1]]
  params <- list(problem = problem, lambda_edges = lambda_edges)
  zipgm:::run_batch(zipgm:::C_compute_max_penalties, params, threads = 1)
}

# Each sample's fold, stratified by the factor `y`.
draw_stratified_folds <- function(y, folds) {
  zipgm:::make_folds(list(y = y), folds)
}

# A fit's edges, strongest first, as indices `from` < `to` among the names `taxa`.
get_edge_indices <- function(fit, taxa, ...) {
  edges <- edge_table(fit, ...)
  endpoints <- list(match(edges$from, taxa), match(edges$to, taxa))
  data.frame(from = do.call(pmin, endpoints), to = do.call(pmax, endpoints))
}

# Stacks the data frames in a list column of `table`, each beside its row's `keys`.
unnest_column <- function(table, column, keys) {
  rows <- rep(seq_len(nrow(table)), vapply(table[[column]], nrow, 1L))
  data.frame(table[rows, keys, drop = FALSE], do.call(rbind, table[[column]]), row.names = NULL)
}

# The distinct rows of `table`, with the number of `folds` in which each was found.
count_folds <- function(table) {
  stats::aggregate(list(folds = rep(1L, nrow(table))), table, sum)
}
