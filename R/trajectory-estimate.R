# The curves are evaluated at this many equally spaced times.
trajectory_grid_size <- 30
default_trajectory_count <- 6

#' Abundances and fold changes over time
#'
#' A spline term of [taxon_tests()] gives a p-value, but no single effect. This gives the curves
#' behind it: each class's abundance along the numeric variable, and the fold change between the
#' classes at any of its values.
#'
#' The curves come from the regression that gives the table's fold changes, with the same reference
#' taxa and covariates. Their standard errors allow for the `groups`. Other tested variables are
#' averaged over the samples, on the log scale. The intervals are pointwise, and assume that the
#' formula can represent the curve, so give a spline enough degrees of freedom.
#'
#' A fitted abundance is the prevalence times the geometric mean where the taxon is present, so it
#' passes through the samples on a logarithmic axis. It is normalised to the reference taxa, and is
#' scaled to be a percentage in a typical sample. With a `load` it is absolute. Under
#' `transform = "none"` it is a mean, in the table's own unit.
#'
#' @param tests A result of [taxon_tests()] that has a numeric or spline term, or some of its rows.
#' @param taxa `NULL`, or a character vector of taxa, by their full names or printed labels. `NULL`
#'   takes the six with the smallest q-values for the largest term that contains the variable.
#' @param at `NULL` for 30 equally spaced values of the variable, or a vector of its values. If the
#'   formula has several numeric variables, a list such as `list(day = c(30, 365))` selects one.
#' @param ... Must be empty.
#' @inheritParams taxon_tests
#' @return A data frame of class `zipgm_trajectories`, with a row for each taxon, class and value.
#'
#' | column | meaning |
#' |---|---|
#' | `taxon`, `level`, `at` | The taxon, the class, and the value of the variable. |
#' | `abundance` | The fitted abundance. |
#' | `abundance_low`, `abundance_high` | Its 95% interval. |
#' | `baseline` | The class that `level` is compared with; `NA` for the baseline itself. |
#' | `log2_fold_change` | Of `level` against the baseline, at that value. |
#' | `estimate` | The same, or a difference under `transform = "none"`. |
#' | `std_error`, `conf_low`, `conf_high` | Of `estimate`. The interval is at 95%. |
#' @seealso [plot.zipgm_trajectories()], and `vignette("designs")` for a time course.
#'   `vignette("methods")` has the equations.
#' @examples
#' gut <- microbiome_data(gut_example$counts, gut_example$samples)
#' tests <- taxon_tests(gut, ~ diagnosis * splines::ns(age, 2), groups = "subject")
#' curves <- estimate_trajectories(tests, c("Fusobacterium", "Roseburia"), at = c(40, 60))
#' curves
#' plot(curves)
#' @export
estimate_trajectories <- function(tests, taxa = NULL, at = NULL, ..., threads = NULL) {
  check_no_dots(...)
  local_threads(threads)
  design <- get_trajectory_design(tests)
  tests <- migrate_format(tests)
  is_named <- rlang::is_bare_list(at, 1) && rlang::is_named(at)
  axes <- select_trajectory_axes(design, if (is_named) names(at))
  at <- if (is_named) at[[1]] else at
  limits <- range(axes$values)
  grid <- limits[1] + diff(limits) * seq(0, 1, length.out = trajectory_grid_size)
  at <- if (is.null(at)) grid else read_trajectory_times(at, axes)
  model <- build_trajectory_model(design, axes, tests, taxa, threads)
  curves <- evaluate_trajectories(model, design, axes, sort(unique(c(grid, at))), threads)
  curves <- add_intervals(curves, attr(tests, "scale"))[trajectory_columns]
  table <- `rownames<-`(curves[as.double(curves$at) %in% as.double(at), ], NULL)
  structure(
    table,
    class = c("zipgm_trajectories", "data.frame"), format_version = format_version,
    rows = nrow(table), curves = curves, points = model$points, scale = attr(tests, "scale"),
    labels = stats::setNames(
      build_taxon_labels(tests$taxon, get_taxonomy_columns(tests))[match(model$taxa, tests$taxon)],
      model$taxa
    ),
    variable = axes$name, class_variable = get_tested_names(design)[axes$class_variable],
    has_load = !is.null(design$load), measured_against = attr(tests, "measured_against")
  )
}

abundance_columns <- c("abundance", "abundance_low", "abundance_high")
trajectory_columns <- c(
  "taxon", "level", "at", abundance_columns, "baseline", "log2_fold_change", "estimate",
  "std_error", "conf_low", "conf_high"
)

#' Build what every contrast of the trajectories is estimated from
#'
#' @inheritParams build_target_row
#' @inheritParams estimate_trajectories
#' @return A list: the `taxa`, their matched `table` and their normalised `points`; the `comparison`
#'   and its `setup`; and the centred model matrix `x`, with its `centre` and decomposition.
#' @noRd
build_trajectory_model <- function(design, axes, tests, taxa, threads) {
  comparison <- build_comparisons(design)[[axes$term]]
  with_clades <- append_clade_counts(comparison)
  reasons <- find_untestable_reasons(with_clades)
  names <- colnames(with_clades$counts)
  taxa <- select_trajectory_taxa(tests, taxa, comparison$term, names, reasons)
  setup <- prepare_clade_tests(comparison, which(is.na(reasons)))
  table <- build_interaction_table(setup, comparison, threads)
  points <- stack_normalised_values(design, axes, taxa, table)
  x <- build_tested_matrix(design$terms$template, design$terms$variables)
  centre <- colMeans(x)
  x <- x - repeat_by_column(centre, nrow(x))
  with_clades[c("others", "is_smooth")] <- list(x[, 0], NULL)
  setup$basis <- build_comparison_basis(with_clades)
  # The errors are clustered at the level where the classes vary, whatever the interaction does.
  varying <- design$terms$variables[[c(axes$class_variable, axes$time_variables)[1]]]
  direction <- as.matrix(unclass(varying))[, 1, drop = FALSE] + 0
  setup$design <- build_score_design(direction, setup$basis, setup$strata)
  columns <- match(taxa, names[table$taxa])
  c(decompose_model_matrix(x), list(
    taxa = taxa, table = subset_matched_table(table, seq_len(nrow(x)), columns), points = points,
    comparison = with_clades, setup = setup, x = x, centre = centre
  ))
}

#' Decompose a centred model matrix
#'
#' @param x A numeric matrix.
#' @return A list: the `whitening`, which maps `x` to orthonormal columns; and the `null_space` of
#'   the coefficients that `x` does not determine.
#' @noRd
decompose_model_matrix <- function(x) {
  norms <- sqrt(colSums(x^2))
  norms[norms == 0] <- 1
  decomposition <- svd(x / repeat_by_column(norms, nrow(x)), nu = 0, nv = ncol(x))
  rank <- seq_len(sum(decomposition$d > 1e-8))
  vectors <- decomposition$v / norms
  list(
    whitening = vectors[, rank, drop = FALSE] / repeat_by_column(decomposition$d[rank], ncol(x)),
    null_space = vectors[, -rank, drop = FALSE]
  )
}

#' Select the taxa whose trajectories are estimated
#'
#' @inheritParams estimate_trajectories
#' @param term A string: the term that ranks the taxa.
#' @param names,reasons Character vectors: all taxa, and why each cannot be tested or else `NA`.
#' @noRd
select_trajectory_taxa <- function(tests, taxa, term, names, reasons) {
  if (is.null(taxa)) {
    ranked <- tests$taxon[order(tests$term != term, tests$q_value, tests$p_value)]
    taxa <- utils::head(intersect(ranked, names[is.na(reasons)]), default_trajectory_count)
    if (length(taxa) == 0) {
      stop_zipgm("argument", "There is no tested taxon among the rows of {.arg tests}.")
    }
  }
  taxa <- unique(resolve_taxa(taxa, tests$taxon, get_taxonomy_columns(tests)))
  reasons <- reasons[match(taxa, names)]
  if (!all(is.na(reasons))) {
    stop_zipgm("argument", c(
      "{.arg taxa} has taxa that were not tested: {format_items(taxa[!is.na(reasons)])}.",
      i = "They are {describe_reasons(reasons)}."
    ))
  }
  taxa
}

#' Stack some taxa's values, normalised to the reference, with each sample's time and class
#'
#' @inheritParams build_trajectory_model
#' @param table A list from `build_interaction_table()`.
#' @noRd
stack_normalised_values <- function(design, axes, taxa, table) {
  points <- stack_taxon_values(design, taxa)
  if (has_abundances(design) && is.null(design$load)) {
    log_totals <- compute_log_totals(as_reads(design$counts, design$measurement))
    log_factor <- log_totals + log(table$rate %||% 1) - table$offset
    points$value <- points$value * exp(log_factor - mean(log_factor))[points$sample]
  }
  points$at <- axes$values[points$sample]
  points$level <- get_trajectory_classes(design, axes)[points$sample]
  points$unit <- get_unit_indices(design)[points$sample]
  points
}

#' Get each sample's class, which is `"all"` if no factor was tested
#'
#' @inheritParams build_target_row
#' @noRd
get_trajectory_classes <- function(design, axes) {
  classes <- c(design$terms$variables[axes$class_variable], list(rep("all", length(axes$values))))
  factor(classes[[1]], ordered = FALSE)
}

#' Estimate one linear combination of the terms' coefficients, for each taxon
#'
#' The model matrix is rotated so that the combination is the coefficient of its first column. It
#' then gets the estimator and the cluster-robust error of every other fold change.
#'
#' @param model A list from `build_trajectory_model()`.
#' @param contrast A numeric vector: a weight for each column of `model$x`.
#' @inheritParams taxon_tests
#' @return A list of vectors: the `estimate`, its `std_error` and its `df`. They are `NA` if the
#'   design does not determine the combination.
#' @noRd
estimate_linear_combination <- function(model, contrast, threads) {
  rotated <- drop(crossprod(model$whitening, contrast))
  size <- sum(rotated^2)
  is_estimable <- max(abs(crossprod(model$null_space, contrast)), 0) < 1e-6
  if (!is_estimable || size < 1e-20) {
    zero <- rep(if (is_estimable) 0 else NA_real_, length(model$taxa))
    return(list(estimate = zero, std_error = zero, df = zero + 1))
  }
  complement <- qr.Q(qr(rotated), complete = TRUE)[, -1, drop = FALSE]
  comparison <- model$comparison
  comparison$tested <- model$x %*% (model$whitening %*% cbind(rotated / size, complement))
  effects <- estimate_regression_effects(model$table, model$setup, comparison, 1, threads)
  effects[c("estimate", "std_error", "df")]
}

#' Estimate each taxon's abundance at the mean row of the model matrix
#'
#' The regression gives ratios. Their common factor is the prevalence times the geometric mean of
#' the non-zero values over their fitted ratios. An arithmetic mean would follow the few largest.
#'
#' @inheritParams estimate_linear_combination
#' @return A list as from `estimate_linear_combination()`, on the same scale.
#' @noRd
estimate_central_abundances <- function(model, threads) {
  scores <- model$x %*% model$whitening
  coefficients <- vapply(seq_len(ncol(scores)), function(k) {
    estimate_linear_combination(model, drop(crossprod(model$x, scores[, k])), threads)$estimate
  }, numeric(length(model$taxa)))
  fitted <- tcrossprod(scores, matrix(coefficients, ncol = ncol(scores)))
  estimates <- vapply(seq_along(model$taxa), function(j) {
    points <- model$points[model$points$taxon == model$taxa[j], ]
    taxon_fitted <- fitted[points$sample, j]
    if (is.null(model$table$offset)) {
      residual <- points$value - taxon_fitted
      return(jackknife_sums(cbind(1, residual), points$unit, \(x) x[, 2] / x[, 1]))
    }
    is_present <- points$value > 0
    residual <- ifelse(is_present, log2(points$value) - taxon_fitted, 0)
    jackknife_sums(
      cbind(1, is_present, residual), points$unit, \(x) log2(x[, 2] / x[, 1]) + x[, 3] / x[, 2]
    )
  }, numeric(3))
  list(estimate = estimates[1, ], std_error = estimates[2, ], df = estimates[3, ])
}

#' Compute a function of column sums, its jackknife standard error, and its degrees of freedom
#'
#' @param x A numeric matrix with a row for each sample.
#' @param unit An integer vector: each sample's independent unit.
#' @param compute_statistic A function from a matrix of sums to a value for each of its rows.
#' @noRd
jackknife_sums <- function(x, unit, compute_statistic) {
  sums <- rowsum(x, unit)
  count <- nrow(sums)
  deleted <- compute_statistic(repeat_by_column(colSums(sums), count) - sums)
  std_error <- stats::sd(deleted) * (count - 1) / sqrt(count)
  unname(c(compute_statistic(t(colSums(sums))), std_error, count - 1))
}

#' Evaluate the abundances and the fold changes of every class at some times
#'
#' @inheritParams estimate_linear_combination
#' @inheritParams build_target_row
#' @param times A vector of the time column's type.
#' @noRd
evaluate_trajectories <- function(model, design, axes, times, threads) {
  levels <- levels(get_trajectory_classes(design, axes))
  central <- estimate_central_abundances(model, threads)
  invert_link <- if (has_abundances(design)) function(x) 2^x else identity
  rows <- lapply(seq_along(times), function(index) {
    targets <- lapply(seq_along(levels), \(k) build_target_row(design, axes, times[index], k))
    lapply(seq_along(levels), function(k) {
      shift <- estimate_linear_combination(model, targets[[k]] - model$centre, threads)
      variances <- cbind(shift$std_error, central$std_error)^2
      df <- rowSums(variances)^2 / rowSums(variances^2 / cbind(shift$df, central$df))
      margin <- stats::qt(0.975, df) * sqrt(rowSums(variances))
      link <- central$estimate + shift$estimate
      change <- if (k > 1) estimate_linear_combination(model, targets[[k]] - targets[[1]], threads)
      list2DF(lapply(length.out = length(link), FUN = rep, c(
        list(
          taxon = model$taxa, level = levels[k], at = times[index], abundance = invert_link(link),
          abundance_low = invert_link(link - margin), abundance_high = invert_link(link + margin),
          baseline = if (k > 1) levels[1] else NA_character_
        ),
        change %||% list(estimate = NA_real_, std_error = NA_real_, df = NA_real_)
      )))
    })
  })
  table <- do.call(rbind, unlist(rows, recursive = FALSE))
  table[order(match(table$taxon, model$taxa), match(table$level, levels)), ]
}
