#' Read the design of a model that will predict
#'
#' @inheritParams read_call
#' @param family A string.
#' @param arguments A list with the data arguments of `zipgm()`, and `transform`.
#' @noRd
read_model_design <- function(x, y, family, arguments, folds) {
  # The raw values of the Ising and count families are still reads; only "none" says otherwise.
  scale <- get_transform_scale(arguments$transform)
  design <- read_design(
    x, y, arguments$covariates, arguments$groups, arguments$depth,
    scale = if (family %in% count_families) "counts" else scale, drop_empty = scale == "reads",
    samples = arguments$samples, taxonomy = arguments$taxonomy, rank = arguments$rank,
    taxa_are_rows = arguments$taxa_are_rows, baseline = arguments$baseline,
    cohort = arguments$cohort, folds = folds, na.action = arguments$na.action
  )
  check_portable(design$template$covariates)
  # A joined table's cohorts that are covariates are predictors, so none of them can be left out.
  if (is.null(arguments$cohort) && !is.null(design$cohort)) {
    residuals <- qr.resid(qr(cbind(1, design$covariates)), build_class_indicators(design$cohort))
    design["cohort"] <- list(if (max(abs(residuals)) > 1e-8) design$cohort)
  }
  design
}

#' Record in a design's template how a fit reads new samples
#'
#' @param design A list from `read_design()`.
#' @noRd
set_prediction_template <- function(design) {
  design$template$groups <- design$group_names[1]
  has_constant_depth <- !is.null(design$template$depth$constant)
  if (has_abundances(design) && (design$adjust_depth || has_constant_depth)) {
    design$template$depth$by_thinning <- TRUE
  }
  design$template$joined <- isTRUE(design$template$joined) || !is.null(design$cohort)
  design
}

#' The cohorts within which the outcome varies
#'
#' @inheritParams set_prediction_template
#' @noRd
find_informative_cohorts <- function(design) {
  if (!is.null(design$cohort)) {
    columns <- build_outcome_columns(design$y)
    differs <- rowSums(columns != columns[match(design$cohort, design$cohort), , drop = FALSE]) > 0
    as.character(unique(design$cohort[differs]))
  }
}

#' Refuse an outcome that is constant within every cohort
#'
#' @inheritParams set_prediction_template
#' @noRd
check_varies_in_cohorts <- function(design) {
  if (!is.null(design$cohort) && !is.null(design$y) && !length(find_informative_cohorts(design))) {
    stop_zipgm("confounded", c(
      "The outcome is constant within each {.arg cohort}, so it is confounded with the cohort.",
      i = "At least one cohort must have samples with different outcomes."
    ))
  }
}

#' The samples as a fit models them; the fit itself retains the user's table
#'
#' The graphical model needs a table of observed values, so its depths are matched by one draw. The
#' ensemble takes the expectation of that draw instead; see `build_elastic_problem()`.
#'
#' @inheritParams prepare_training_set
#' @param depths `NULL`, or a list from `read_training_depths()`.
#' @noRd
build_model_design <- function(design, settings, depths) {
  if (!is.null(design$fitted_table)) {
    return(replace(design, c("counts", "log_depth"), design$fitted_table))
  }
  if (is.null(depths) || !design$adjust_depth) {
    return(design)
  }
  is_supplied <- design$template$depth$source == "stated"
  log_depth <- if (is_supplied) design$log_depth else depths$log_depth
  if (isTRUE(settings$matches_depths) && !settings$average) {
    reads <- reduce_depth(new_depth_model(depths$reads, design$measurement), depths$rate)
    log_depth <- if (is_supplied) log_depth + log(depths$rate) else compute_log_totals(reads)
    design$counts <- restore_units(Matrix::drop0(reads), design)
  }
  # A detection limit depends on the rarest taxa too, so it is no plain covariate.
  is_known <- is_supplied || design$measurement$type == "counts"
  design["log_depth"] <- list(if (is_known && varies_in_depth(log_depth)) log_depth)
  design
}

#' Reads in the units of a design's table, in which `pseudocount` is given
#'
#' @param reads A dgCMatrix.
#' @inheritParams set_prediction_template
#' @noRd
restore_units <- function(reads, design) {
  if (is_rescaled(design$measurement)) {
    taxon_unit <- design$measurement$taxon_unit %||% rep(1, ncol(reads))
    reads@x <- reads@x * expand_to_entries(reads, taxon_unit)
    unit <- sum_rows(design$counts) / sum_rows(reads)
    reads@x <- reads@x * unit[reads@i + 1L]
  }
  reads
}

#' The columns on which the graphical model gives each taxon unpenalised coefficients
#'
#' A taxon that a joined table does not list is constant there. So once the tables are adjusted for,
#' its entries do not affect any coefficient or edge.
#'
#' @param design A list from `build_model_design()`.
#' @param features A list from `estimate_feature_constants()`.
#' @noRd
build_model_covariates <- function(design, features) {
  tables <- if (has_unmeasured_entries(design, features)) {
    build_class_indicators(
      factor(design$source, labels = paste("table", sort(unique(design$source))))
    )
  }
  cbind(get_design_covariates(design), tables, `(log depth)` = design$log_depth)
}

#' The inputs that every fitting method needs from one training set
#'
#' @inheritParams set_prediction_template
#' @param settings A list from `read_fit_settings()`.
#' @return A list: the `design` as modelled, its `depths`, `features` and `outcome` (see
#'   `estimate_outcome_basis()`), the whitened `basis` and `user_covariates`, and their
#'   whitenings `basis_map` and `user_whitening`.
#' @noRd
prepare_training_set <- function(design, settings) {
  depths <- read_training_depths(design, isTRUE(settings$matches_depths))
  design <- build_model_design(design, settings, depths)
  reason <- get_exclusion_reasons(design, settings$min_prevalence, partly_measured = TRUE)
  features <- estimate_feature_constants(design, settings, reason)
  check_limit(length(features$columns), "modelled_taxa", "taxa to model")
  n <- nrow(design$counts)
  outcome <- estimate_outcome_basis(design$y, settings$basis)
  f <- if (is.null(outcome)) matrix(0, n, 0) else evaluate_outcome_basis(outcome, design$y)
  basis_map <- estimate_whitening(f)
  if (settings$scaling == "none") {
    basis_map$map <- diag(ncol(f))
  }
  user_whitening <- estimate_whitening(design$covariates)
  problem <- list(
    design = design, depths = depths, features = features, outcome = outcome, n = n,
    scale = features$scale, basis_map = basis_map, basis = apply_whitening(basis_map, f),
    user_whitening = user_whitening,
    user_covariates = apply_whitening(user_whitening, design$covariates)
  )
  prepare_predictor <- if (!is.null(outcome)) get_outcome_type(design$y)$prepare_predictor
  c(problem, list(prepared = if (!is.null(prepare_predictor)) prepare_predictor(problem)))
}
