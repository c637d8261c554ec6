# The classes of a comparison of networks: matching their abundances, and their null model.

#' Thin each taxon until its expected read count is about equal in all classes
#'
#' A taxon with fewer reads has more zeros and more noise, which attenuates all its correlations. So
#' the classes get one distribution of depth, and then each taxon is thinned in the classes where
#' its relative abundance is greater. The second of two iterations corrects the first for curvature.
#'
#' @param design A list from `read_design()`, whose outcome is classes.
#' @noRd
thin_to_matched_abundance <- function(design) {
  check_memory(160 * length(design$counts@x), "Comparing the networks")
  design <- match_depths(design, design$y)
  reads <- thinned <- as_reads(design$counts, design$measurement)
  depth_model <- new_depth_model(reads, design$measurement)
  cell <- cbind(expand_to_entries(reads, seq_len(ncol(reads))), as.integer(design$y)[reads@i + 1L])
  regression <- build_class_regression(design)
  log_rate <- 0
  for (iteration in 1:2) {
    log_rate <- log_rate - estimate_log_excess(thinned, regression)
    log_rate <- log_rate - log_rate[cbind(seq_len(nrow(log_rate)), max.col(log_rate, "first"))]
    thinned <- Matrix::drop0(reduce_depth(depth_model, entry_rate = exp(round(log_rate, 6))[cell]))
  }
  log_retention <- compute_log_totals(thinned) - compute_log_totals(reads)
  design["log_depth"] <- list(if (!is.null(design$log_depth)) design$log_depth + log_retention)
  set_reads(design, thinned)
}

#' Build the matrices of the regression of any column on the covariates and the classes
#'
#' @inheritParams thin_to_matched_abundance
#' @return A list: orthonormal bases of the `covariates` and of the `classes` given them; and the
#'   matrices that give the classes' centred `effects` and their unadjusted `means`.
#' @noRd
build_class_regression <- function(design) {
  covariates <- build_adjustment_basis(get_design_covariates(design), max(get_unit_indices(design)))
  classes <- residualise_columns(build_class_indicators(design$y), covariates)
  decomposition <- qr(classes)
  if (decomposition$rank < ncol(classes)) {
    stop_confounded_classes()
  }
  effects <- cbind(0, classes %*% chol2inv(qr.R(decomposition)))
  indicators <- outer(as.integer(design$y), seq_len(nlevels(design$y)), `==`)
  list(
    covariates = covariates, classes = qr.Q(decomposition), effects = effects - rowMeans(effects),
    means = indicators / repeat_by_column(colSums(indicators), nrow(indicators))
  )
}

#' @noRd
stop_confounded_classes <- function() {
  stop_zipgm("covariates", c(
    "The groups of {.arg by} are completely confounded with {.arg covariates} or {.arg cohort}.",
    i = "Groups can only be compared where they have covariates, or a cohort, in common."
  ))
}

#' Estimate the log excess of each taxon's reads in each class, taxa by classes
#'
#' The classes' means of log(1 + reads) are compared, and divided by their derivative in the log
#' thinning rate. The precision-weighted mean over taxa is a common effect, as of a bloom. A taxon's
#' deviation from it is shrunk by the James-Stein factor, so that few reads are removed under the
#' null.
#'
#' @param reads A dgCMatrix.
#' @param model A list from `build_class_regression()`.
#' @noRd
estimate_log_excess <- function(reads, model) {
  logs <- derivatives <- reads
  logs@x <- log1p(reads@x)
  derivatives@x <- reads@x * log1p(1 / reads@x)
  project_columns <- function(x, on) as.matrix(Matrix::crossprod(x, on))
  derivative <- rowMeans(project_columns(derivatives, model$means))
  excess <- project_columns(logs, model$effects) / pmax(derivative, 1e-9)
  between <- rowSums(project_columns(logs, model$classes)^2)
  explained <- rowSums(project_columns(logs, model$covariates)^2) + between
  df <- max(nrow(reads) - ncol(model$covariates) - ncol(model$classes), 1)
  variance <- pmax(sum_column_entries(logs, logs@x^2) - explained, 1e-9) / df
  common_excess <- colSums(excess * derivative^2 / variance) / sum(derivative^2 / variance)
  shrinkage <- pmax(1 - ncol(model$classes) * variance / pmax(between, 1e-12), 0)
  shrinkage * excess + outer(1 - shrinkage, common_excess)
}

#' Build the fields of the C struct `ClassDesign`, and the samples' `contrasts`
#'
#' Each class is tested against the rest; of two, only the second. A cell is the samples of one unit
#' in one class. A unit that lies in one class (`is_single_class`) is a `member` of the tested class
#' with a `probability` that depends on its covariates. A unit in several classes contributes a
#' within-unit contrast, given by the `coefficient` of each cell, whose sign is symmetric under the
#' null.
#'
#' @inheritParams thin_to_matched_abundance
#' @noRd
build_class_design <- function(design) {
  n_classes <- nlevels(design$y)
  key <- (get_unit_indices(design) - 1) * n_classes + as.integer(design$y) - 1
  cells <- sort(unique(key))
  cell <- match(key, cells)
  unit <- cells %/% n_classes + 1
  size <- tabulate(cell)
  member <- outer(cells %% n_classes + 1, seq_len(n_classes), `==`) + 0
  basis <- build_adjustment_basis(get_design_covariates(design), max(unit))
  probability <- estimate_propensities(rowsum(basis, cell) / size, member)
  tested <- if (n_classes == 2) 2 else seq_len(n_classes)
  is_single_class <- tabulate(unit) == 1
  residual <- (member - probability)[, tested, drop = FALSE]
  within <- residual - (rowsum(residual * size, unit) / c(rowsum(size, unit)))[unit, , drop = FALSE]
  contrasts <- residual * is_single_class[unit] + within
  if (min(colSums(contrasts^2)) < 1e-4) {
    stop_confounded_classes()
  }
  # A split unit is a member with probability one half, which gives its contrast a random sign.
  select_unit_rows <- function(x, default) {
    x[!duplicated(unit), tested, drop = FALSE] * is_single_class + default * !is_single_class
  }
  unit_probability <- select_unit_rows(probability, 0.5)
  list(
    n_classes = n_classes, n_tested = length(tested), label = as.integer(design$y) - 1L,
    cell = cell - 1L, cell_label = as.integer(cells %% n_classes), cell_unit = as.integer(unit - 1),
    # The overlap weights of Li and Li (2019).
    cell_weight = rowSums(member / probability) / rowSums(1 / probability),
    coefficient = is_single_class[unit] + 2 * within, is_single_class = is_single_class + 0,
    member = select_unit_rows(member, 1), probability = unit_probability,
    logit = stats::qlogis(unit_probability), contrasts = contrasts[cell, , drop = FALSE]
  )
}

#' Estimate each row's probability of being in each class, by logistic regression
#'
#' @param basis A numeric matrix that includes the intercept.
#' @param member A matrix of indicators, with a column for each class.
#' @noRd
estimate_propensities <- function(basis, member) {
  apply(member, 2, function(in_class) {
    # A cohort that lacks a class has a probability of 0, of which glm.fit() warns.
    fit <- suppressWarnings(stats::glm.fit(basis, in_class, family = stats::binomial()))
    pmin(pmax(fit$fitted.values, 1e-8), 1 - 1e-8)
  })
}
