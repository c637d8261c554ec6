#' Fit a zero-inflated graphical model over a grid of penalties
#'
#' Models the taxa given the outcome (Koplin 2023). Each taxon has a presence component and an
#' abundance component. Their coefficients on the outcome give the reduction, and their interactions
#' give the network. Most analyses start from [cv_zipgm()], which also chooses the penalties.
#'
#' @section The objective:
#' The fit minimises the mean negative log pseudo-likelihood, or another `score`, plus
#' `lambda_taxa` times the sum over taxa of the norm of their outcome coefficients, plus
#' `lambda_edges` times the sum over pairs of the norm of their interactions. Under the hierarchical
#' penalty a taxon's norm includes its interactions. Covariate coefficients carry a ridge of 1e-4,
#' and a refit's outcome coefficients and interactions one of 1e-3, each relative to the curvature
#' under independence.
#'
#' Fits lie in the parameter space: Poisson interactions of abundances are not positive, and the
#' normal family's `-Theta` is positive definite. Where that binds, the fit stops where the matrix,
#' scaled to a unit diagonal, has a smallest eigenvalue of 0.01.
#'
#' A taxon present in every sample has no presence component, and one whose non-zero values are all
#' equal has no abundance component. One with neither, or under `min_prevalence`, is excluded and
#' listed in `$design$set_aside`.
#'
#' @inheritParams microbiome_data
#' @param y The outcome: `NULL`, the name of a column of the sample data, or a value for each
#'   sample. Factors, text, logicals and 0/1 are classes, and other numbers are continuous. An
#'   ordered factor is a trend along its classes, and [survival::Surv()] gives a time to an event.
#' @param ... Must be empty.
#' @param baseline `NULL`, or a string: the class that effects are measured from. The default is the
#'   first level, as [factor()] orders them.
#' @param covariates `NULL`, a one-sided formula, column names, or a vector, matrix or data frame:
#'   what to adjust for, without penalty. A formula may contain interactions and functions of the
#'   columns, such as `I(age^2)`, `scale(bmi)` or `splines::ns(age, 3)`. With `cohort`, a column
#'   that some cohorts did not record at all is adjusted for in the others. Where it is missing, in
#'   new samples too, its terms take their training means.
#' @param na.action `na.fail` or `na.omit`, or the name of either. `na.fail` refuses a missing value
#'   in the outcome, the covariates or any other design variable. `na.omit` excludes those samples,
#'   and names them in a warning and in the printout.
#' @param groups `NULL`, a column's name, or a value for each sample: the subjects of repeated
#'   samples. Folds and tests then treat a subject as one unit. For nested units, give several
#'   columns or a data frame, the outermost first, as in `c("cage", "mouse")`.
#' @param cohort `NULL`, a column's name, or a value for each sample: the studies of a pooled table.
#'   Weights are estimated within cohorts, and predictions need no cohort. A taxon that a cohort's
#'   table, or a new one, does not list takes its training mean.
#' @param depth `"adjust"` to allow for sequencing depth, `"ignore"`, or the true library sizes of a
#'   filtered table, as numbers or a column's name. `NULL` adjusts, except under
#'   `transform = "none"`. The depths of relative abundances are inferred from their smallest
#'   values. Log depth is a covariate of each taxon where it varies, and [predict()][predict.zipgm]
#'   brings every sample to one depth.
#' @param family A string: `"normal"`, `"poisson"` or `"tpoisson"` (truncated), with or without
#'   zero inflation; or `"ising"`, `"sqpoisson"` or `"fpoisson"`.
#' @param zero_inflated A flag; `NULL` is `TRUE` wherever the family allows it.
#' @param score A string: the estimator; `NULL` is the family's default. Every zero-inflated model
#'   uses `"pseudolikelihood"`. Without zero inflation the normal family also has `"likelihood"` and
#'   `"score_matching"`, the Ising family `"ratio_matching"`, and the `"poisson"`,
#'   `"tpoisson"` and `"sqpoisson"` families `"local"`.
#' @param transform A string, for the non-zero values of the normal family: `"log"` of the relative
#'   abundance (the default), `"rclr"` for logs centred within the sample, `"alr"` for logs of the
#'   ratio to `reference`, or `"none"`. Under `"none"` any real values are data, rows of zeros too.
#' @param min_prevalence A number: the proportion of training samples in which a taxon must be
#'   present.
#' @param lambda_taxa,lambda_edges Numeric vectors of penalties. `NULL` gives 20 by 4 values, down
#'   from the smallest that give the empty model.
#' @param penalty A string: `"separate"`, or `"hierarchical"`, which lets only the taxa that it
#'   selects have edges.
#' @param scaling A string: the norms weigh coefficients by the sample covariance (`"robust"`), by
#'   the information under independence (`"fisher"`), or, without zero inflation, not at all
#'   (`"none"`).
#' @param tie A positive number: how many times harder to penalise a taxon's outcome coefficients
#'   across the direction in which presence and abundance rise together. `NULL` estimates it from
#'   the training samples.
#' @param outcome_weight A number: the weight with which the outcome's conditional distribution,
#'   given the taxa, joins the loss. It favours coefficients that predict well together.
#' @param refit A flag: whether to fit the selected taxa and edges again without their penalty.
#' @param basis An integer: the degree of the polynomial in a continuous or ordered outcome.
#' @param reduction A string: `"joint"`, or `"separate"` for axes of abundance and of presence.
#' @param bandwidth A string, for the Gaussian kernel that predicts a continuous outcome: the
#'   reduction's standard deviation given the outcome (`"model"`), or the `"median"` distance
#'   between training samples, as in Koplin (2023), which smooths far more.
#' @param pseudocount A number that replaces a zero under a logarithm; `NULL` is half the
#'   smallest non-zero training value, or 0.5 for counts.
#' @param reference A string: the reference taxon of `"alr"` and `"fpoisson"`; `NULL` is the most
#'   prevalent. It belongs to this model alone: it is unrelated to the `reference` of
#'   [taxon_tests()], which names spike-ins or other constant taxa and never reads a fit's.
#' @param truncation An integer: the largest count of the `"tpoisson"` family; `NULL` is the
#'   largest in training. Larger counts are capped at it.
#' @param centre_nonzero A flag, for the normal family without zero inflation or transform: whether
#'   to centre each taxon's non-zero values.
#' @param solver A string: `"newton"`, or the slower `"gradient"` and `"sdmm"` of Koplin (2023).
#'   The normal likelihood always uses `"gradient"`.
#' @param tolerance A number: the largest optimality residual accepted, in standard deviations of
#'   one sample's gradient.
#' @param threads An integer; `NULL` uses [parallelly::availableCores()]. The result does not
#'   depend on it.
#' @return A `zipgm` object. [tidy()] lists its grid with each point's convergence. Read a point
#'   with [coef()][coef.zipgm], [predict()][predict.zipgm], [plot()][plot.zipgm], [selected_taxa()]
#'   and [edge_table()].
#' @seealso `vignette("methods")` for the equations.
#' @references Koplin, E. L. (2023). *Reducción de dimensiones para datos composicionales en alta
#'   dimensión*. Doctoral thesis, Universidad Nacional del Litoral.
#' @examples
#' fit <- zipgm(gut_example$counts, gut_example$samples$diagnosis,
#'   lambda_taxa = c(0.3, 0.2), lambda_edges = 0.5, threads = 1
#' )
#' tidy(fit)
#' selected_taxa(fit, lambda_taxa = 0.2)
#' @export
zipgm <- function(
  x,
  y = NULL,
  ...,
  baseline = NULL,
  covariates = NULL,
  groups = NULL,
  cohort = NULL,
  depth = NULL,
  family = "normal",
  zero_inflated = NULL,
  score = NULL,
  transform = NULL,
  min_prevalence = 0.05,
  lambda_taxa = NULL,
  lambda_edges = NULL,
  penalty = "separate",
  scaling = "robust",
  tie = 1,
  outcome_weight = 0,
  refit = FALSE,
  basis = 1,
  reduction = "joint",
  bandwidth = "model",
  pseudocount = NULL,
  reference = NULL,
  truncation = NULL,
  centre_nonzero = FALSE,
  solver = "newton",
  tolerance = 1e-6,
  threads = NULL,
  samples = NULL,
  taxonomy = NULL,
  rank = NULL,
  taxa_are_rows = NULL,
  na.action = "na.fail"
) {
  check_no_dots(...)
  local_threads(threads)
  call <- read_call(x, y, mget(setdiff(names(formals()), c("x", "y", "..."))))
  problem <- prepare_problems(list(call$design), call$settings)[[1]]
  grid <- build_penalty_grid(problem, call$settings)
  path <- solve_grids(list(problem), grid, call$settings, final = TRUE)$paths[[1]]
  fit <- new_fit(call$design, call$settings, problem, add_solver_results(grid, path), path)
  warn_unconverged(fit$grid$status)
  fit
}

#' A grid with the solver's results at each point
#'
#' @param grid A data frame from `build_penalty_grid()` or `build_elastic_grid()`.
#' @param path Its solved path.
#' @param fold_paths A list of the folds' paths. A point has converged only if it did in them all.
#' @noRd
add_solver_results <- function(grid, path, fold_paths = list()) {
  status <- path$status
  for (other in fold_paths) {
    status <- ifelse(status == "converged", other$status, status)
  }
  list2DF(c(grid, list(
    n_taxa = path$n_taxa, n_edges = path$n_edges, objective = path$loss + path$penalty,
    residual = path$residual, converged = status == "converged", status = status
  )))
}

#' Assemble a fit, as plain data
#'
#' @param design A list from `read_design()`.
#' @param settings A list from `read_fit_settings()`.
#' @param problem A list from `prepare_problems()` or `build_elastic_problem()`.
#' @param grid A data frame from `add_solver_results()`.
#' @inheritParams add_solver_results
#' @noRd
new_fit <- function(design, settings, problem, grid, path) {
  features <- problem$features
  covariates <- build_model_covariates(problem$design, features)
  features$values <- NULL
  design$set_aside <- features$set_aside
  stored <- c("unpenalised", "n_taxa", "taxa", "effects", "n_edges", "endpoints", "edges")
  fit <- list(
    format_version = format_version, design = design,
    # A saved fit should not carry one machine's count of threads to another.
    settings = replace(settings, "threads", list(NULL)),
    features = features, grid = grid, path = path[intersect(stored, names(path))],
    chosen = if (nrow(grid) == 1) 1L, temperature = rep(1, nrow(grid)),
    outcome = problem$outcome, basis_map = problem$basis_map, model_covariates = covariates,
    covariate_map = estimate_whitening(covariates), offset_coef = problem$offset_coef,
    tie = problem$tie
  )
  prediction <- if (!is.null(design$y)) fit_predictors(problem, path, settings)
  structure(c(fit, prediction), class = "zipgm")
}

#' Warn about grid points that did not converge
#'
#' @param status A character vector of `"converged"`, `"stopped"` or `"diverged"`.
#' @noRd
warn_unconverged <- function(status) {
  failure_count <- sum(status != "converged")
  if (failure_count > 0) {
    warn_zipgm(
      "convergence",
      c(
        "The fit did not converge at {failure_count} of {length(status)} grid point{?s}.",
        i = if (any(status == "diverged")) {
          "At {sum(status == 'diverged')} the score diverged: it has no minimum there."
        },
        i = "{.fn tidy} lists them. Larger penalties or another {.arg score} may help."
      )
    )
  }
}
