#' Plot a fit
#'
#' @inheritParams predict.zipgm
#' @param x A result of [zipgm()] or [cv_zipgm()].
#' @param type A string; `NULL` is the first that the fit allows.
#'
#'   * `"reduction"`: the samples in the reduction. A tuned fit places each sample by the model of
#'     the fold that held it out, because training samples separate even without signal. `newdata`
#'     adds other samples.
#'   * `"network"`: the edges, with the selected taxa marked.
#'   * `"grid"`: the held-out score over the grid, or the model's size if the fit was not tuned.
#'   * `"path"`: each taxon's strength as `lambda_taxa` falls.
#'   * `"roc"`, `"calibration"` and `"survival"`: the held-out predictions of a tuned fit, as in
#'     [plot.zipgm_assessment()].
#'   * `"check"`: each taxon's proportion of zeros, mean and standard deviation (of log counts, for
#'     a count family), and the rank correlations of the 50 most prevalent taxa, in tables simulated
#'     from the fit against the data. A good fit lies on the diagonals, but the penalty shrinks
#'     correlations towards zero.
#' @param ... For `"reduction"`, the `covariates`, `depth`, `samples` and `missing_taxa` of
#'   `newdata`, as for [predict()][predict.zipgm]; and `held_out = FALSE` to place the training
#'   samples by the final model. For `"network"`, the arguments of
#'   [plot.zipgm_edges()]. For `"check"`, the number of `replicates` (10), and the
#'   `seed`, `burn_in`, `thin` and `threads` of [simulate()][simulate.zipgm_model].
#' @param newdata `NULL`, or a table of held-out samples.
#' @param y `NULL`, or the outcome of `newdata`, as values or a column's name.
#' @param axes An integer vector: the axes of the reduction to draw. More than two give a panel for
#'   each pair.
#' @return A ggplot object.
#' @examples
#' set.seed(1)
#' fit <- cv_zipgm(gut_example$counts, gut_example$samples$diet, threads = 2)
#' plot(fit)
#' plot(fit, "grid")
#' @export
plot.zipgm <- function(
  x,
  type = NULL,
  ...,
  newdata = NULL,
  y = NULL,
  axes = NULL,
  lambda_taxa = NULL,
  lambda_edges = NULL
) {
  x <- migrate_format(x)
  has_point <- !is.null(c(x$chosen, lambda_taxa, lambda_edges))
  default <- if (!has_point) {
    "grid"
  } else if (is.null(x$design$y)) {
    "network"
  } else {
    "reduction"
  }
  types <- c("reduction", "network", "grid", "path", prediction_plot_types, "check")
  type <- check_choice(type %||% default, types, arg = "type")
  if (!type %in% c("reduction", "network", "check")) {
    check_no_dots(...)
  }
  if (type != "reduction" && !is.null(newdata %||% y %||% axes)) {
    stop_zipgm("argument", "Only the reduction takes {.arg newdata}, {.arg y} and {.arg axes}.")
  }
  unused_penalties <- c(lambda_taxa, if (type != "path") lambda_edges)
  if (type %in% c("grid", "path", prediction_plot_types) && !is.null(unused_penalties)) {
    stop_zipgm("argument", "The {.val {type}} plot is not drawn at a user-supplied grid point.")
  }
  if (type %in% prediction_plot_types && is.null(x$tuning)) {
    stop_zipgm(
      "argument",
      "The {.val {type}} plot needs held-out predictions, from {.fn cv_zipgm}."
    )
  }
  call_at_point <- function(accessor) {
    accessor(x, lambda_taxa = lambda_taxa, lambda_edges = lambda_edges)
  }
  switch(
    type,
    reduction = plot_reduction(x, call_at_point(get_grid_index), newdata, y, axes, ...),
    network = plot(call_at_point(edge_table), ...),
    grid = plot_grid(x),
    path = plot_path(x, lambda_edges),
    check = plot_check(x, call_at_point(get_grid_index), ...),
    plot_predictions(type, x$tuning$held_out, "Held-out folds, used for tuning")
  )
}
