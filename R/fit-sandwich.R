#' Sandwich covariance and intervals on the selected support
#'
#' Fits the selected taxa and edges again without their penalty, as `refit = TRUE` does, and gives
#' the sandwich covariance of those estimates. It is clustered by the fit's `groups`. The refit has
#' `outcome_weight = 0`, and takes the pseudo-likelihood in place of the normal likelihood.
#'
#' **Both ignore selection.** They are valid for a support fixed before the data were seen. For a
#' support chosen on the same samples the intervals are too narrow and too far from zero; use
#' [taxon_tests()] and [zipgm_network()] for error rates. They also need many more samples than any
#' one taxon has parameters.
#'
#' @inheritParams coef.zipgm
#' @param parm The parameters: names such as `"Theta[a,b]"`, types such as `"Gamma"`, or indices. By
#'   default, all that are free.
#' @param level A number between 0 and 1.
#' @return A matrix, in the parametrisation of [coef()][coef.zipgm]. Its attribute `estimate`
#'   contains the refitted values.
#' @references Koplin, E. L. (2023). *Reducción de dimensiones para datos composicionales en alta
#'   dimensión*. Doctoral thesis, Universidad Nacional del Litoral, (4.40).
#' @examples
#' fit <- zipgm(gut_example$counts, gut_example$samples$diagnosis,
#'   lambda_taxa = 0.3, lambda_edges = 0.8
#' )
#' confint(fit, "Gamma")
#' @importFrom stats vcov confint
#' @export
vcov.zipgm <- function(object, parm = NULL, ..., lambda_taxa = NULL, lambda_edges = NULL) {
  check_no_dots(...)
  object <- migrate_format(object)
  covariance <- compute_covariance_root(object, parm, lambda_taxa, lambda_edges)
  check_memory(8 * ncol(covariance$root)^2, "The covariance matrix")
  new_sandwich(crossprod(covariance$root), covariance$estimate)
}

#' @rdname vcov.zipgm
#' @export
confint.zipgm <- function(object, parm = NULL, level = 0.95, ..., lambda_taxa = NULL,
                          lambda_edges = NULL) {
  check_no_dots(...)
  object <- migrate_format(object)
  check_number(level, min = 1e-6, max = 1 - 1e-12)
  covariance <- compute_covariance_root(object, parm, lambda_taxa, lambda_edges)
  tails <- (1 + c(-level, level)) / 2
  limits <- covariance$estimate + outer(
    sqrt(colSums(covariance$root^2)), stats::qt(tails, covariance$df)
  )
  colnames(limits) <- paste(format(100 * tails, trim = TRUE, scientific = FALSE, digits = 3), "%")
  new_sandwich(limits, covariance$estimate)
}

#' A matrix whose print method warns that selection is ignored
#'
#' @param x A numeric matrix.
#' @param estimate A named numeric vector.
#' @noRd
new_sandwich <- function(x, estimate) {
  structure(x, estimate = estimate, class = c("zipgm_sandwich", class(x)))
}

#' @export
print.zipgm_sandwich <- function(x, ...) {
  print(x[, , drop = FALSE], ...)
  write_lines(paste(
    "These describe the support refitted without its penalty, and ignore its selection:",
    "they are too narrow if the same samples chose it."
  ))
  invisible(x)
}

#' Refitted coefficients, and a root of their covariance
#'
#' @param fit A `zipgm` object.
#' @inheritParams vcov.zipgm
#' @return A list: the named `estimate`, a matrix `root` with a column for each, and `df`.
#' @noRd
compute_covariance_root <- function(fit, parm, lambda_taxa, lambda_edges) {
  refit <- refit_support(fit, get_grid_index(fit, lambda_taxa, lambda_edges))
  point <- refit$point
  terms <- compute_sandwich_terms(refit$problem, point, point$effects != 0, TRUE, fit$design$groups)
  influence <- compute_influence(terms, length(flatten_point(point)$coef))
  flatten_parameters <- function(natural, m) {
    natural$edges <- aperm(array(natural$edges, c(m, ncol(point$edges), 4)), c(1, 3, 2))
    natural$offset <- NULL
    matrix(unlist(natural, use.names = FALSE), m)
  }
  # The map to coef() is affine, so its linear part maps the influences.
  root <- flatten_parameters(compute_natural_parameters(fit, point, influence), nrow(influence))
  estimate <- flatten_parameters(
    add_presence_offsets(fit, compute_natural_parameters(fit, point)), 1
  )
  labels <- colnames(root) <- build_coefficient_labels(fit, point)
  columns <- which(colSums(root != 0) > 0)
  columns <- columns[match_parameters(parm, labels[columns])]
  list(
    estimate = stats::setNames(c(estimate), labels)[columns], root = root[, columns, drop = FALSE],
    df = nrow(influence) - 1
  )
}

#' A fit's problem, and the refitted `point` at a row of its grid
#'
#' @param fit A `zipgm` object.
#' @param row An integer.
#' @noRd
refit_support <- function(fit, row) {
  scoring <- prepare_score_problem(fit)
  scoring$settings$refit <- TRUE
  support <- flatten_point(get_fit_coefficients(fit, row))
  point <- solve_single_point(
    scoring$problem, scoring$settings, list(lambda_taxa = 0, lambda_edges = 0),
    start = support, refit_only = TRUE
  )
  list(problem = scoring$problem, point = point)
}

#' A fit's `problem` and `settings`, with a loss that is the sum of the taxa's scores and no more
#'
#' @inheritParams refit_support
#' @noRd
prepare_score_problem <- function(fit) {
  settings <- utils::modifyList(fit$settings, list(
    tie = fit$tie, outcome_weight = 0, refit = FALSE, solver = "newton", tolerance = 1e-5,
    score = sub("^likelihood$", "pseudolikelihood", fit$settings$score)
  ))
  list(problem = prepare_problems(list(fit$design), settings)[[1]], settings = settings)
}

#' The minimum at one pair of penalties, as from `get_path_point()`
#'
#' @param problem A list from `prepare_problems()`.
#' @param settings A list from `read_fit_settings()`.
#' @param lambda A list with `lambda_taxa` and `lambda_edges`.
#' @param ... Further fields of the path; see `solve_paths()`.
#' @noRd
solve_single_point <- function(problem, settings, lambda, ...) {
  paths <- build_grid_paths(problem, list2DF(lambda), ...)
  point <- solve_paths(paths, settings, "Refitting")[[1]][[1]]
  if (point$status != "converged") {
    stop_zipgm("convergence", c(
      "The refit at this grid point did not converge: the solver {point$status}.",
      i = "Larger penalties or another {.arg score} may help."
    ))
  }
  point
}

#' The names of a point's natural parameters, in the order of `compute_covariance_root()`
#'
#' @inheritParams refit_support
#' @inheritParams compute_natural_parameters
#' @noRd
build_coefficient_labels <- function(fit, point) {
  taxa <- fit$features$taxa
  # The Ising model's only statistic is presence, which the thesis calls T.
  ising <- fit$settings$family == "ising"
  format_labels <- function(types, terms) {
    entries <- expand.grid(taxa, as.character(terms), if (ising) rev(types) else types)
    sprintf("%s[%s,%s]", entries[[3]], entries[[1]], entries[[2]])
  }
  endpoints <- matrix(taxa[point$endpoints], 2)
  c(
    sprintf("%s[%s]", rep(c("eta0", "xi0")[if (ising) 2:1 else 1:2], each = length(taxa)), taxa),
    format_labels(c("Gamma", "Psi"), fit$outcome$names),
    format_labels(c("eta_slopes", "xi_slopes"), names(fit$covariate_map$centre)),
    sprintf("Theta[%s,%s]", taxa, taxa),
    sprintf(
      "%s[%s,%s]", c("Theta", "Phi", "Phi", if (ising) "Theta" else "Lambda"),
      endpoints[c(1, 1, 2, 1), ], endpoints[c(2, 2, 1, 2), ]
    )
  )
}

#' The indices of the parameters that `parm` selects
#'
#' @inheritParams vcov.zipgm
#' @param labels A character vector.
#' @noRd
match_parameters <- function(parm, labels) {
  if (is.null(parm)) {
    return(seq_along(labels))
  }
  types <- c("eta0", "xi0", "Gamma", "Psi", "Theta", "Phi", "Lambda", "eta_slopes", "xi_slopes")
  choices <- if (is.character(parm)) c(labels, types) else if (is.numeric(parm)) seq_along(labels)
  if (is.null(choices) || !all(parm %in% choices)) {
    stop_zipgm("argument", c(
      "{.arg parm} must contain names, types or indices of free parameters.",
      i = "They are {format_items(labels)}."
    ))
  }
  if (is.numeric(parm)) {
    return(parm)
  }
  type <- sub("\\[.*", "", labels)
  as.integer(unlist(lapply(parm, function(name) which(labels == name | type == name))))
}
